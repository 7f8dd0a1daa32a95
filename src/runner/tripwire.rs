//! Arms the tripwire in a gate's environment, and listens on the side channel.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::Command;

use tempfile::{NamedTempFile, TempDir};

use super::outcome::Signals;
use crate::js;
use crate::process::events;
use crate::process::files::SCRATCH_PREFIX;

const HOOK: &str = "tripwire/tripwire.cjs";
/// No event of ours is this long.
const LONGEST_LINE: u64 = 1024 * 1024;

/// The hook's files, in a private folder that lasts as long as the run.
pub struct Tripwire {
    dir: TempDir,
}

impl Tripwire {
    pub fn install() -> io::Result<Self> {
        let dir = TempDir::with_prefix(SCRATCH_PREFIX)?;
        for (file, text) in [(HOOK, js::TRIPWIRE), ("guard/core.cjs", js::GUARD_CORE)] {
            let path = dir.path().join(file);
            fs::create_dir_all(path.parent().unwrap_or(dir.path()))?;
            fs::write(path, text)?;
        }
        Ok(Self { dir })
    }

    /// Spares npm the work that it would repeat for every gate and that nobody would see: the look for a newer npm,
    /// and a debug log that the next ten gates would rotate away. The hook keeps the log settings from the script.
    pub fn lighten_npm(&self, command: &mut Command) {
        command.env("npm_config_update_notifier", "false");
        let is_about_logs = |name: OsString| name.to_string_lossy().to_lowercase().starts_with("npm_config_logs_");
        if !std::env::vars_os().any(|(name, _)| is_about_logs(name)) {
            // With a limit of 0, npm would also empty the user's own folder of logs.
            command
                .env("npm_config_logs_max", "0")
                .env("npm_config_logs_dir", self.dir.path().join(".guardlint-no-logs"));
        }
    }

    /// Preloads the hook ahead of the user's own options, and opens a channel for this one command.
    pub fn arm(&self, command: &mut Command) -> io::Result<Channel> {
        let hook = self.dir.path().join(HOOK);
        for (variable, ours) in [("NODE_OPTIONS", node_option(&hook)), ("BUN_OPTIONS", bun_option(&hook))] {
            let theirs = std::env::var_os(variable).filter(|options| !options.is_empty());
            command
                .env(variable, [ours.into()].into_iter().chain(theirs).collect::<Vec<OsString>>().join(" ".as_ref()));
        }
        let file = NamedTempFile::new_in(&self.dir)?;
        command.env(events::VARIABLE, file.path());
        Ok(Channel {
            reader: BufReader::new(file.reopen()?),
            line: Vec::new(),
            signals: Signals::default(),
            _file: file,
        })
    }
}

fn node_option(hook: &Path) -> String {
    format!("--require {}", quoted(&hook.to_string_lossy()))
}

/// Bun takes quotes off only when they surround the whole word.
fn bun_option(hook: &Path) -> String {
    quoted(&format!("--preload={}", hook.display()))
}

/// Quotes only where it must, since some tools split these variables at spaces and pass the words on.
fn quoted(word: &str) -> String {
    if !word.contains(|c: char| c.is_whitespace() || "\"'\\".contains(c)) {
        return word.to_owned();
    }
    format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\""))
}

pub struct Channel {
    reader: BufReader<File>,
    /// What has come of a line so far.
    line: Vec<u8>,
    signals: Signals,
    _file: NamedTempFile,
}

impl Channel {
    /// All that has been said up to now. Lines that are no event are passed over.
    pub fn signals(&mut self) -> &Signals {
        while self.reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut self.line).is_ok_and(|count| count > 0) {
            if self.line.ends_with(b"\n") || self.line.len() as u64 >= LONGEST_LINE {
                serde_json::from_slice(&self.line).into_iter().for_each(|event| self.signals.note(event));
                self.line.clear();
            }
        }
        &self.signals
    }
}
