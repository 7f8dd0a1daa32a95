//! The system's table of processes: from `/proc` on Linux, and through `sysinfo` on any Unix.

use std::ffi::OsStr;

use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

/// Names one process for good: its id may be used again, but not with the same start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity {
    pub pid: u32,
    pub started: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub identity: Identity,
    pub parent: u32,
    pub stopped: bool,
    /// Its environment holds the entry that was asked for.
    pub marked: bool,
}

/// Whether the portable code runs: on every Unix but Linux, and on Linux when a test asks for it.
pub fn is_portable() -> bool {
    !cfg!(target_os = "linux") || std::env::var_os("BROWSER_SLOT_PORTABLE").is_some_and(|value| value == "1")
}

pub fn from_proc() -> Vec<Row> {
    // A `/proc` from another pid namespace names other processes by our numbers.
    if std::fs::read_link("/proc/self").map_or(true, |link| link != *std::process::id().to_string()) {
        return Vec::new();
    }
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| row_from_proc(entry.file_name().to_str()?.parse().ok()?)).collect()
}

pub fn row_from_proc(pid: u32) -> Option<Row> {
    parse_stat(pid, &String::from_utf8_lossy(&std::fs::read(format!("/proc/{pid}/stat")).ok()?))
}

fn parse_stat(pid: u32, stat: &str) -> Option<Row> {
    // The name in brackets may itself hold brackets and spaces.
    let mut fields = stat.rsplit_once(')')?.1.split_ascii_whitespace();
    let stopped = fields.next()? == "T";
    let parent = fields.next()?.parse().ok()?;
    let started = fields.nth(17)?.parse().ok()?;
    Some(Row { identity: Identity { pid, started }, parent, stopped, marked: false })
}

/// The living processes, each marked if its environment holds `mark`, which is `NAME=value`.
pub fn from_sysinfo(mark: &OsStr) -> Vec<Row> {
    let Some(system) = load(ProcessesToUpdate::All, UpdateKind::Always) else { return Vec::new() };
    let living = system.processes().values().filter(|process| process.status() != ProcessStatus::Zombie);
    living
        .map(|process| Row {
            identity: Identity { pid: process.pid().as_u32(), started: process.start_time() },
            parent: process.parent().map_or(0, sysinfo::Pid::as_u32),
            stopped: process.status() == ProcessStatus::Stop,
            marked: process.environ().iter().any(|entry| entry == mark),
        })
        .collect()
}

/// Whether a process is suspended, as by Ctrl-Z.
pub fn is_stopped(pid: u32) -> bool {
    if !is_portable() {
        return row_from_proc(pid).is_some_and(|row| row.stopped);
    }
    let pid = sysinfo::Pid::from_u32(pid);
    let Some(system) = load(ProcessesToUpdate::Some(&[pid]), UpdateKind::Never) else { return false };
    system.process(pid).is_some_and(|process| process.status() == ProcessStatus::Stop)
}

fn load(which: ProcessesToUpdate, environ: UpdateKind) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(
        which,
        true,
        ProcessRefreshKind::nothing().without_tasks().with_environ(environ),
    );
    Some(system)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_pose_as_the_fields_after_it() {
        let stat = "7 (a) S 1 (b) T 42 7 7 0 -1 4194304 90 0 0 0 0 0 0 0 20 0 1 0 555 1000 10";
        let row = parse_stat(7, stat).unwrap();
        assert_eq!((row.parent, row.stopped, row.identity.started), (42, true, 555));
    }
}
