//! Turns the facts of one function, or of a module's top level, into nodes.

mod calls;
mod exprs;
mod statements;

pub use exprs::build;
