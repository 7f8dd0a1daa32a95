//! The wait for a slot. A waiter watches the one before it; only the first watches the holders and reads memory.

use std::fs::File;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use super::memory::Memory;
use super::queue::{Entry, Lock, Place, Queue, Role};
use crate::process::{sys, table};
use crate::slot::{Member, MemoryUse, Notice, Refusal, Request, Settings, Shortage};

/// A browser needs about 2 s to reach its size; until then, free memory does not show it.
const RESERVED_FOR: Duration = Duration::from_secs(5);
const HIGHEST_DEFAULT_FLOOR_MB: u64 = 2500;
/// A leaver wakes its watcher at once. These are for what wakes nobody: freed memory, and a waiter that is stopped.
const FIRST_LOOKS_EVERY: Duration = Duration::from_millis(100);
const OTHERS_LOOK_EVERY: Duration = Duration::from_secs(1);
const LEAST_WAIT_FOR_LOCK: Duration = Duration::from_secs(30);

/// What keeps us out for now.
struct Obstacle {
    shortage: Shortage,
    /// The FIFOs of those whose leaving may change it.
    watched: Vec<File>,
    look_again: Duration,
}

/// The time spent on one kind of shortage.
struct Patience {
    limit: Duration,
    spent: Duration,
    told: bool,
}

impl Patience {
    fn left(&self) -> Duration {
        self.limit.saturating_sub(self.spent)
    }
}

pub fn wait(queue: &Queue, member: &Member, request: &Request) -> Result<Place, Refusal> {
    let settings = request.settings;
    let [mut for_slot, mut for_memory] =
        [settings.lock_wait, settings.mem_wait].map(|limit| Patience { limit, spent: Duration::ZERO, told: false });
    let mut ticket: Option<Place> = None;
    loop {
        let started = Instant::now();
        let entries = if ticket.is_some() { queue.entries()? } else { Vec::new() };
        // If someone emptied the folder, our number no longer means anything.
        ticket = ticket.filter(|ticket| entries.contains(&ticket.entry));
        // A waiter takes the lock only when its way looks clear.
        let seen = ticket.as_ref().map(|ticket| obstacle(queue, &entries, Some(ticket), settings, None));
        let obstacle = match seen.transpose()?.flatten() {
            Some(obstacle) => obstacle,
            None => {
                let lock = queue.lock(for_slot.left().max(LEAST_WAIT_FOR_LOCK))?;
                let entries = queue.entries()?;
                let Some(obstacle) = obstacle(queue, &entries, ticket.as_ref(), settings, Some(&lock))? else {
                    check_disk(settings)?;
                    return queue.add(Role::Holder, member, &entries, &lock);
                };
                if ticket.is_none() {
                    ticket = Some(queue.add(Role::Waiter, member, &entries, &lock)?);
                }
                obstacle
            }
        };

        let shortage = obstacle.shortage;
        let patience = if matches!(shortage, Shortage::Slot { .. }) { &mut for_slot } else { &mut for_memory };
        let (limit, left) = (patience.limit, patience.left());
        let holders = || queue.live_entries().map(|entries| queue.members(&entries, Role::Holder));
        if left.is_zero() {
            return Err(Refusal::WaitedTooLong { shortage, limit, holders: holders()? });
        }
        if !std::mem::replace(&mut patience.told, true) {
            (request.notify)(Notice::Waiting { shortage, limit, holders: holders()? });
        }
        if table::is_portable() {
            // Systems differ in what `poll` says of a FIFO.
            std::thread::sleep(left.min(FIRST_LOOKS_EVERY));
        } else {
            sys::wait_for_any(obstacle.watched.iter().map(File::as_fd), left.min(obstacle.look_again));
        }
        patience.spent += started.elapsed();
    }
}

/// With the lock, it also sweeps the dead entries that it meets.
fn obstacle(
    queue: &Queue,
    entries: &[Entry],
    ticket: Option<&Place>,
    settings: &Settings,
    lock: Option<&Lock>,
) -> Result<Option<Obstacle>, Refusal> {
    let watch = |entry: Entry| {
        let watched = queue.watch(entry)?;
        if let (None, Some(lock)) = (&watched, lock) {
            queue.sweep(entry, lock);
        }
        Ok(watched)
    };
    let (mut holders, mut watched) = (Vec::new(), Vec::new());
    for &entry in entries.iter().filter(|entry| entry.role == Role::Holder) {
        if let Some(fifo) = watch(entry)? {
            holders.push(entry);
            watched.push(fifo);
        }
    }
    let no_slot = |ahead| Shortage::Slot { slots: settings.slots, held: holders.len(), ahead };

    let is_ahead = |entry: &&Entry| entry.role == Role::Waiter && ticket.is_none_or(|ticket| **entry < ticket.entry);
    let ahead: Vec<_> = entries.iter().filter(is_ahead).collect();
    for (index, &&entry) in ahead.iter().enumerate().rev() {
        // A waiter stopped by Ctrl-Z keeps its place, but holds nobody up.
        if let Some(fifo) = watch(entry)?.filter(|_| !table::is_stopped(entry.pid)) {
            let shortage = no_slot(index + 1);
            return Ok(Some(Obstacle { shortage, watched: vec![fifo], look_again: OTHERS_LOOK_EVERY }));
        }
    }

    let shortage = if holders.len() >= settings.slots {
        Some(no_slot(0))
    } else {
        Some(memory_use(settings, &holders)).filter(|memory| !memory.has_room()).map(Shortage::Memory)
    };
    Ok(shortage.map(|shortage| Obstacle { shortage, watched, look_again: FIRST_LOOKS_EVERY }))
}

pub fn memory_use(settings: &Settings, live: &[Entry]) -> MemoryUse {
    let Memory { total, free } = Memory::read();
    let (total_mb, free_mb) = (total >> 20, free >> 20);
    let new_holders = live.iter().filter(|entry| entry.role == Role::Holder && entry.age() < RESERVED_FOR).count();
    MemoryUse {
        total_mb,
        free_mb,
        reserved_mb: settings.mem_reserve_mb.saturating_mul(new_holders as u64),
        floor_mb: settings.mem_floor_mb.unwrap_or((total_mb / 10).min(HIGHEST_DEFAULT_FLOOR_MB)),
    }
}

fn check_disk(settings: &Settings) -> Result<(), Refusal> {
    let floor_mb = settings.disk_floor_mb;
    if floor_mb == 0 {
        return Ok(());
    }
    let dir = Some(std::env::temp_dir()).filter(|dir| !dir.as_os_str().is_empty()).unwrap_or_else(|| "/tmp".into());
    match sys::free_bytes(&dir).map(|bytes| bytes >> 20) {
        Ok(free_mb) if free_mb >= floor_mb => Ok(()),
        Ok(free_mb) => Err(Refusal::LowDisk { dir, free_mb, floor_mb }),
        Err(error) => Err(Refusal::Folder { dir, problem: error.to_string(), variable: "TMPDIR" }),
    }
}
