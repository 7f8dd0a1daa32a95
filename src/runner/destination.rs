//! A file that a run writes at its end, whole or not at all.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::paths::normalise;
use crate::model::UsageError;
use crate::process::files::{self, SCRATCH_PREFIX};

pub struct Destination {
    flag: &'static str,
    /// Absolute.
    pub path: PathBuf,
}

impl Destination {
    /// Fails now if the file could not be written later, when it would cost the whole run.
    pub fn new(flag: &'static str, named: &Path) -> Result<Self, UsageError> {
        let destination = Self { flag, path: normalise(named) };
        if destination.path.is_dir() {
            return Err(destination.error(&"it is a folder"));
        }
        if !destination.is_stream() {
            let target = files::target(&destination.path);
            let folder = target.ancestors().skip(1).find(|folder| folder.exists()).unwrap_or(&target);
            NamedTempFile::with_prefix_in(SCRATCH_PREFIX, folder).map_err(|error| destination.error(&error.kind()))?;
        }
        Ok(destination)
    }

    /// What it holds now: nothing, if it is not there yet.
    pub fn read(&self) -> Result<Vec<u8>, UsageError> {
        match if self.is_stream() { Ok(Vec::new()) } else { fs::read(&self.path) } {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(self.error(&error)),
            Ok(bytes) if bytes.contains(&0) => Err(self.error(&"it is not UTF-8 text, and an update would spoil it")),
            Ok(bytes) => Ok(bytes),
        }
    }

    pub fn write(&self, bytes: &[u8]) -> Result<(), UsageError> {
        let written = if self.is_stream() { fs::write(&self.path, bytes) } else { files::replace(&self.path, bytes) };
        written.map_err(|error| self.error(&error))
    }

    /// A device or a pipe, which must not be replaced.
    pub fn is_stream(&self) -> bool {
        self.path.metadata().is_ok_and(|metadata| !metadata.is_file())
    }

    fn error(&self, why: &dyn std::fmt::Display) -> UsageError {
        UsageError::new(format!("{}: cannot write {}: {why}", self.flag, self.path.display()))
            .with_help("name a text file in a folder that you may write to")
    }
}
