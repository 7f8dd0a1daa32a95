//! Command text to invocations. It does no I/O.

mod args;
mod builtins;
mod command;
mod conditions;
mod control;
mod functions;
mod interpret;
mod interpreter;
#[cfg(all(test, unix))]
mod oracle;
mod outline;
mod output;
mod process;
mod script;
mod state;
mod variables;
mod words;

pub use args::{Args, FlagGrammar, is_among, locates};
pub use interpret::{Reading, outline, read};
pub use interpreter::{Invocation, Surroundings};
pub use outline::{CommandSite, LineOutline};
pub use process::{Process, ProcessNote};
pub use words::found_files;

/// A word as a shell would have to be given it.
pub fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || !c.is_ascii() || "-_./:@=,+%".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// A command line with further arguments.
pub fn with_args(line: &str, args: &[String]) -> String {
    args.iter().fold(line.to_owned(), |line, arg| line + " " + &quote(arg))
}
