//! What a shell may hold at one place in a script, over all the ways that lead there.

mod folders;
mod join;
mod locals;
mod parts;
mod sets;

pub use parts::{Arguments, FIELD_BREAK, FunctionBody, ShellState, Variable};
