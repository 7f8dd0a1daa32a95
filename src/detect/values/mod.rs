//! What JavaScript values may be.
//!
//! `flow` finds which objects and functions reach each expression of a slice, and `events` which of its calls may matter to a
//! `Question`. `evaluate` reads both as `term`s, which `fold` works out with what `library` knows of Node. Terms keep apart what
//! the flow merges: each call of a function has its own.

mod argv;
pub mod command_line;
mod disk;
mod evaluate;
mod events;
mod fields;
pub mod flow;
pub mod fold;
pub mod frames;
mod kind;
pub mod library;
pub mod lists;
pub mod made;
mod methods;
pub mod objects;
mod operators;
mod paths;
mod pure;
mod question;
mod relevance;
mod rewritten;
pub mod setting;
mod sites;
pub mod term;

pub use evaluate::Evaluator;
pub use events::{Events, FlowEvent};
pub use question::Question;
pub use sites::sites;
