//! Where guardlint stops looking. Each limit is a size, and passing one never makes a script headless or a check pass.
//!
//! `docs/reference/limits.md` has the table for users.

/// The largest file that is read.
pub const READ_BYTES: u64 = 128 << 20;
/// The most text of one file that is handed to the parser.
pub const PARSE_BYTES: usize = 6 << 20;
/// The most shifts and reductions in one parse. Each costs about 100 bytes, and dense text takes several for a byte.
pub const PARSE_STEPS: usize = 5_000_000;
/// Texts of this size are parsed one at a time, so that memory does not grow with the number of cores.
pub const PARSE_ALONE_BYTES: usize = 2 << 20;
/// The deepest syntax tree, in JavaScript or in a shell script.
pub const NESTING: usize = 5000;
/// The longest load, opening tag or run of comments that is looked through without a parser. Without a bound, a line of many
/// keywords and `//` would be read once for each of them.
pub const LOOKAHEAD_BYTES: usize = 16 << 10;
/// The most lines of `---` that are tried as the end of a component's front matter.
pub const FENCES: usize = 16;
/// The stack of a worker thread. It holds `NESTING` levels in an unoptimised build; only what is used is paged in.
pub const STACK_BYTES: usize = 128 << 20;

/// The most code, in words, that one flow analysis reads. A larger program is judged by what it mentions.
pub const SLICE_WORDS: u32 = 10_000;
/// The most words of a helper, with all that it needs, that are read although it leads to no load or spawn.
pub const HELPER_WORDS: u32 = 2000;
/// A program of no more words than this, besides those on the way to a load or a spawn, is read whole at once.
pub const SMALL_WORDS: u32 = 600;
/// The most pairs of an expression and an object or function that it may hold, in one flow analysis.
pub const POINTS_TO: usize = 20_000;
/// A model of a builtin calls back into the same few builtins, so a deeper row of them can only repeat itself.
pub const MODEL_DEPTH: u32 = 3;
/// The most operations that are worked out for one slice in all.
pub const SLICE_TERMS: u64 = 40_000;

/// The most expressions and operations from which one target is made, apart from those that earlier targets share.
pub const TERM_SOURCES: u64 = 10_000;
/// The most operations in a value that still waits for a caller or a process.
pub const TERM_SIZE: u32 = 1536;
/// The same for a condition, and for what a closure or a callback takes along.
pub const CONTEXT_SIZE: u32 = 96;
/// The most parts of a list or a choice that is known in full.
pub const DATA_SIZE: u32 = 65_536;
/// The longest string that is worked out, and the largest JSON file that is read as a value.
pub const TEXT_BYTES: usize = 256 << 10;
/// The longest row of values of which each is made from the next.
pub const TERM_DEPTH: usize = 3000;
/// The most levels of a recursion that are told apart: in calls, in objects, and in shells inside one another.
pub const RECURSION: usize = 12;
/// The most variants of one thing that are told apart: the calls of a function, its effects, or a command's arguments.
pub const VARIANTS: usize = 48;

/// The most alternatives that a set of strings keeps before it is widened to one pattern.
pub const ALTERNATIVES: usize = 1024;
/// The most `!(…)` in a glob that are told apart. Each doubles the regex, and the later ones fit any name.
pub const GLOB_NEGATIONS: usize = 4;
/// A pattern without a known folder that fits more files than this says too little about which is meant.
pub const LOOSE_MATCHES: usize = 8;
/// The most aliases of one loader hook.
pub const ALIASES: usize = 256;

/// The most nodes of a shell script or a Gruntfile that are evaluated.
pub const SCRIPT_NODES: usize = 200_000;
/// The rounds of a shell's loop, or the levels of its recursion, after which a value that still changes may be anything.
pub const SHELL_ROUNDS: usize = 4;
/// The most commands into which a line is multiplied, where several of its words have a choice of values.
pub const COMBINATIONS: usize = 64;
/// The most commands, wrappers and shells that are read one inside another, and the deepest value in a Gruntfile.
pub const COMMAND_DEPTH: usize = 64;
/// The most arguments of a process. A script that calls itself with ever more of them stops growing here.
pub const ARGUMENTS: usize = 1024;
/// The longest word that may be a path. A longer one is data, such as an inlined picture.
pub const WORD_BYTES: usize = 2048;
/// The most variables, includes or prerequisites of make or just that are followed one inside another.
pub const RECIPE_DEPTH: usize = 200;
/// The most text that all expansions of one run of make or just may produce.
pub const RECIPE_BYTES: usize = 16 << 20;
/// The most files that one Makefile includes.
pub const INCLUDES: usize = 256;
/// How deep Vitest projects that list further projects are followed.
pub const PROJECT_DEPTH: usize = 3;

/// With more suspects than this that start together, a script that is unknown already has only some of them refined.
pub const SUITE: usize = 8;
/// The most different processes, or targets of make, that are followed from one script.
pub const PROCESSES: usize = 20_000;
/// The most different variables, and the most different arguments, with which one script starts the same file.
pub const ENVIRONMENTS: usize = 16;
pub const ARGUMENT_LISTS: usize = 512;
