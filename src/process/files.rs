//! Writes a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Starts the name of each temporary file of ours.
pub const SCRATCH_PREFIX: &str = ".guardlint-tmp-";

/// Writes or replaces a file atomically. A symlink stays, and so does the mode.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = target(path);
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    // Made as any new file is, since a temporary file's own mode would hide it from other users.
    let mut file = tempfile::Builder::new().prefix(SCRATCH_PREFIX).make_in(folder, |path| File::create_new(path))?;
    if let Ok(metadata) = path.metadata() {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(&path).map(drop).map_err(|failed| failed.error)
}

/// The file that `replace` would write.
pub fn target(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}
