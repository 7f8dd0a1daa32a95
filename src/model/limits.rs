//! Where guardlint stops looking. Past a limit the answer is `unreadable` or `unknown`, never a pass.

use std::time::Duration;

/// The largest file that is read.
pub const READ_BYTES: u64 = 128 << 20;
/// The most text of one file that is handed to the parser.
pub const PARSE_BYTES: usize = 6 << 20;
/// The most shifts and reductions in one parse. Each costs about 100 bytes, and dense text takes several for a byte.
pub const PARSE_STEPS: usize = 5_000_000;
/// Texts of this size are parsed one at a time, so that memory does not grow with the number of cores.
pub const PARSE_ALONE_BYTES: usize = 2 << 20;
/// The most time for all parses of one file.
pub const PARSE_TIME: Duration = Duration::from_secs(8);
/// The deepest syntax tree, in JavaScript or in a shell script.
pub const NESTING: usize = 5000;
/// The most steps that the evaluator spends on one load or spawn.
pub const EVALUATION_STEPS: u32 = 1_000_000;
/// The longest string that the evaluator builds.
pub const TEXT_BYTES: usize = 64 << 10;
/// The stack of a worker thread. It holds `NESTING` levels in an unoptimised build; only what is used is paged in.
pub const STACK_BYTES: usize = 128 << 20;
