//! Where guardlint stops looking. Past a limit the answer is `unreadable` or `unknown`, never a pass.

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
/// The most operations in a term that still waits for a caller or a process.
pub const TERM_SIZE: u32 = 1536;
/// The most parts of a list or a choice that is known in full.
pub const DATA_SIZE: u32 = 65_536;
/// The longest row of values of which each is made from the next, and of calls and reads among those.
pub const TERM_DEPTH: usize = 3000;
pub const CALL_DEPTH: usize = 300;
/// The longest row of builtins of which each calls the next, as `Reflect.apply` may call `setTimeout`.
pub const MODEL_DEPTH: u32 = 3;
/// The most expressions, calls and reads from which one target is made, apart from those that others share.
pub const TERM_SOURCES: u64 = 5000;
/// The most parameters, results and properties in which one object or function is followed.
pub const ALIASES: u32 = 400;
/// Past so many, calls of an object's methods are no longer told apart by who passed the object.
pub const SHARED_ALIASES: u32 = 24;
/// As `ALIASES`, for places that hold more than `TOKENS` others too.
pub const CROWDED_ALIASES: u32 = 16;
/// With more lost objects that can have effects, a program's callbacks are no longer told apart by who passed them.
pub const TANGLE: u32 = 24;
/// One such object is enough where so many nodes of other files than the entries have been woken for the sake of effects.
pub const TANGLE_NODES: usize = 6000;
/// The most nodes of other files that are woken to follow objects for one file's loads and spawns, or in a first look.
pub const FOREIGN_NODES: usize = 1500;
/// A program that may load no more files than this, besides its entries, always gets a full look.
pub const SMALL_PROGRAM: usize = 32;
/// The most parameters and results through which one value, and all that holds it, is followed.
pub const SLICE: u32 = 64;
/// The most objects and functions of no interest that one expression holds.
pub const TOKENS: usize = 32;
/// The longest string that is worked out.
pub const TEXT_BYTES: usize = 64 << 10;
/// The most different processes that are followed from one script.
pub const PROCESSES: usize = 20_000;
/// The stack of a worker thread. It holds `NESTING` levels in an unoptimised build; only what is used is paged in.
pub const STACK_BYTES: usize = 128 << 20;
