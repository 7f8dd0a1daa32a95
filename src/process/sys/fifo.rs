//! A FIFO as a sign of life: it opens for writing only while someone has it open for reading.

use std::ffi::CString;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

/// Makes a FIFO that is live until the file is closed in every process that has it. `exec` closes it.
#[expect(unsafe_code)]
pub fn create(path: &Path) -> io::Result<File> {
    let c_path = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: `c_path` ends in NUL and outlives the call. rustix has no `mkfifo` for macOS.
    if unsafe { libc::mkfifo(c_path.as_ptr(), 0o600) } != 0 {
        return Err(io::Error::last_os_error());
    }
    let fifo = File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOFOLLOW).open(path)?;
    // Whoever may enter the folder may see that it is live, and only its owner can make it so.
    fifo.set_permissions(Permissions::from_mode(0o622))?;
    Ok(fifo)
}

/// Opens a FIFO that is live. The file wakes `wait_for_any` when it no longer is.
pub fn watch(path: &Path) -> io::Result<Option<File>> {
    let opened = path.metadata().and_then(|metadata| {
        let open = || File::options().write(true).custom_flags(libc::O_NONBLOCK).open(path);
        metadata.file_type().is_fifo().then(open).transpose()
    });
    match opened {
        Err(error) if matches!(error.raw_os_error(), Some(libc::ENXIO | libc::ENOENT)) => Ok(None),
        other => other,
    }
}
