//! The small process that stands between the runner and each command, and leaves nothing of that command behind.
//!
//! The runner holds the other end of its stdin, and closes it to stop the command. So a runner that is killed outright
//! stops its gates too.

#[cfg(unix)]
mod unix;
#[cfg(not(unix))]
mod windows;

use std::ffi::OsString;
use std::io;
use std::process::{Command, Stdio};

#[cfg(unix)]
pub use unix::keep;
#[cfg(not(unix))]
pub use windows::keep;

/// The hidden subcommand of `guardlint` that calls `keep`.
pub const SUBCOMMAND: &str = "gate-exec";

#[derive(clap::Args)]
pub struct Order {
    /// Keep what the command leaves in the background when it exits 0, until stdin closes
    #[arg(long)]
    linger: bool,
    program: OsString,
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

/// A command that runs a keeper. The arguments added to it are the program to keep, and its own.
pub fn command(linger: bool) -> io::Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg(SUBCOMMAND).args(linger.then_some("--linger")).arg("--").stdin(Stdio::piped());
    Ok(command)
}
