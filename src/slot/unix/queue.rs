//! The queue as files in a folder.
//!
//! Each waiter and each holder keeps a FIFO open, and counts only while it does: a crash leaves nothing that others
//! must wait for. Its name, `NUMBER-PID-MILLIS.wait` or `.hold`, is all that admission needs. A JSON file beside it
//! says what it runs. Releases that share a machine share this layout, so it must not change.

use std::fs::{File, Permissions, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::folder::unusable;
use crate::process::sys::fifo;
use crate::process::sys::signals::{self, Deferred};
use crate::slot::{Member, Refusal};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Waiter,
    Holder,
}

/// Entries sort in the order of their making.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub number: u64,
    pub pid: u32,
    millis: u64,
    pub role: Role,
}

impl Entry {
    fn parse(name: &str) -> Option<Self> {
        let (stem, role) = match name.split_once('.')? {
            (stem, "wait") => (stem, Role::Waiter),
            (stem, "hold") => (stem, Role::Holder),
            _ => return None,
        };
        let (number, rest) = stem.split_once('-')?;
        let (pid, millis) = rest.split_once('-')?;
        Some(Self { number: number.parse().ok()?, pid: pid.parse().ok()?, millis: millis.parse().ok()?, role })
    }

    fn name(self) -> String {
        let Self { number, pid, millis, role } = self;
        format!("{number}-{pid}-{millis}.{}", if role == Role::Waiter { "wait" } else { "hold" })
    }

    pub fn age(self) -> Duration {
        // If the clock was set back, an old entry must not look new until it catches up.
        Duration::from_millis(now_millis().abs_diff(self.millis))
    }
}

/// Our own entry. Dropping it gives the place up.
pub struct Place {
    pub entry: Entry,
    pub fifo: PathBuf,
    _open: File,
}

impl Drop for Place {
    fn drop(&mut self) {
        remove(&self.fifo);
    }
}

/// While it lives, no other process adds an entry.
pub struct Lock {
    _file: File,
    /// Ctrl-Z at this moment would stop the whole queue.
    _signals: Deferred,
}

pub struct Queue<'a> {
    dir: &'a Path,
}

impl<'a> Queue<'a> {
    pub fn new(dir: &'a Path) -> Self {
        Self { dir }
    }

    /// Takes the lock, which is only ever held for a moment. `limit` ends the wait for a process stopped in it.
    pub fn lock(&self, limit: Duration) -> Result<Lock, Refusal> {
        let path = self.dir.join("lock");
        let file = match create_readable(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => File::open(&path),
            created => created,
        };
        let file = file.map_err(|error| unusable(self.dir, error))?;
        let (started, mut pause) = (Instant::now(), Duration::from_micros(50));
        loop {
            let deferred = signals::defer();
            match file.try_lock() {
                Ok(()) => return Ok(Lock { _file: file, _signals: deferred }),
                Err(TryLockError::WouldBlock) if started.elapsed() < limit => drop(deferred),
                Err(TryLockError::WouldBlock) => return Err(unusable(self.dir, "a stopped process holds its lock")),
                Err(TryLockError::Error(error)) => return Err(unusable(self.dir, error)),
            }
            std::thread::sleep(pause);
            pause = (pause * 2).min(Duration::from_millis(10));
        }
    }

    /// Every entry, live or not, oldest first.
    pub fn entries(&self) -> Result<Vec<Entry>, Refusal> {
        let names = std::fs::read_dir(self.dir).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let names = names.map_err(|error| unusable(self.dir, error))?;
        let mut entries: Vec<_> = names.iter().filter_map(|file| Entry::parse(file.file_name().to_str()?)).collect();
        entries.sort_unstable();
        Ok(entries)
    }

    pub fn live_entries(&self) -> Result<Vec<Entry>, Refusal> {
        let live = |entry| self.watch(entry).map(|watched| watched.map(|_| entry)).transpose();
        self.entries()?.into_iter().filter_map(live).collect()
    }

    /// A file that wakes `wait_for_any` when the entry's owner leaves, or `None` if it has left.
    pub fn watch(&self, entry: Entry) -> Result<Option<File>, Refusal> {
        fifo::watch(&self.dir.join(entry.name())).map_err(|error| unusable(self.dir, error))
    }

    /// Removes what a killed process left. Without the lock, an entry that is being made would look the same.
    pub fn sweep(&self, entry: Entry, _: &Lock) {
        remove(&self.dir.join(entry.name()));
    }

    /// Adds an entry for this process after `entries`, which were read under the same lock.
    pub fn add(&self, role: Role, member: &Member, entries: &[Entry], _: &Lock) -> Result<Place, Refusal> {
        let number = entries.last().map_or(1, |last| last.number.saturating_add(1));
        let entry = Entry { number, pid: std::process::id(), millis: now_millis(), role };
        let path = self.dir.join(entry.name());
        let open = fifo::create(&path).map_err(|error| unusable(self.dir, error))?;
        // The record is only for people to read, so a full disk does not stop the command here.
        let _ = create_readable(&record_of(&path)).and_then(|mut file| file.write_all(&serde_json::to_vec(member)?));
        Ok(Place { entry, fifo: path, _open: open })
    }

    pub fn members(&self, entries: &[Entry], role: Role) -> Vec<Member> {
        let member = |entry: &Entry| {
            let record = std::fs::read(record_of(&self.dir.join(entry.name()))).unwrap_or_default();
            let member = serde_json::from_slice(&record).unwrap_or_default();
            Member { pid: entry.pid, seconds: entry.age().as_secs(), ..member }
        };
        entries.iter().filter(|entry| entry.role == role).map(member).collect()
    }
}

/// Whatever the umask, since a named folder may be shared. The folder's own mode keeps others out.
fn create_readable(path: &Path) -> io::Result<File> {
    let file = File::create_new(path)?;
    file.set_permissions(Permissions::from_mode(0o644))?;
    Ok(file)
}

fn record_of(fifo: &Path) -> PathBuf {
    fifo.with_extension("json")
}

fn remove(fifo: &Path) {
    // Whoever sweeps finds the record by its FIFO, so the FIFO goes last.
    let _ = std::fs::remove_file(record_of(fifo));
    let _ = std::fs::remove_file(fifo);
}

fn now_millis() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_names_that_releases_share_stay_as_they_are() {
        let entry = Entry { number: 12, pid: 345, millis: 1_700_000_000_000, role: Role::Holder };
        assert_eq!(entry.name(), "12-345-1700000000000.hold");
        assert_eq!(Entry::parse("12-345-1700000000000.hold"), Some(entry));
        assert_eq!(Entry::parse("12-345-1700000000000.wait"), Some(Entry { role: Role::Waiter, ..entry }));
        assert_eq!(["lock", "1-2-3.json", "notes.hold"].map(Entry::parse), [None; 3]);
    }
}
