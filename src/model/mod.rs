//! The vocabulary that every other part shares. It does no I/O.

mod chain;
mod exit;
mod span;

pub use chain::{Classification, Needs, ScriptVerdict, Step};
pub use exit::{Exit, Outcome, UsageError};
pub use span::{LineIndex, Position, Range, Span};
