//! guardlint finds, guards and runs the scripts of a JavaScript repo that need a browser.
//!
//! The commands are the product; this library only gives the binaries their entry points.
//! `docs/architecture.md` has the code map.

mod cli;
mod config;
mod graph;
mod init;
mod js;
mod layout;
mod lint;
mod lsp;
mod model;
mod process;
mod project;
mod report;
mod runner;
mod shell;
mod slot;
mod syntax;

pub use cli::{browser_slot_main, guardlint_main};

/// What the targets under tests/.fuzz drive.
#[cfg(fuzzing)]
pub mod internals {
    pub use crate::config::{Config, decode};
    pub use crate::graph::{Graph, Purpose, Survey, on_workers};
    pub use crate::model::{Needs, Span};
    pub use crate::project::Project;
    pub use crate::syntax::{Dialect, script_blocks};
}
