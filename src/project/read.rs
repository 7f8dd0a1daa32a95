//! Reads a file as text, without hanging on a FIFO or swallowing a huge file.

use std::fs::OpenOptions;
use std::io::{Error, Read, Result};
use std::path::Path;

use crate::config::decode;
use crate::model::limits;

pub fn read_text(file: &Path) -> Result<String> {
    read_start(file, None)
}

/// The text of the first `limit` bytes, or of all of them.
pub fn read_start(file: &Path, limit: Option<u64>) -> Result<String> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, rustix::fs::OFlags::NONBLOCK.bits().cast_signed());
    let opened = options.read(true).open(file)?;
    let metadata = opened.metadata()?;
    let length = metadata.len().min(limit.unwrap_or(u64::MAX));
    if !metadata.is_file() {
        return Err(Error::other("it is not a regular file"));
    }
    if length > limits::READ_BYTES {
        return Err(Error::other(format!("it is larger than {} MB", limits::READ_BYTES >> 20)));
    }
    let mut bytes = Vec::with_capacity(length as usize);
    opened.take(length).read_to_end(&mut bytes)?;
    Ok(decode(bytes).0)
}
