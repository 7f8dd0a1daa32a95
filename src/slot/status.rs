//! Who is in the queue, and what the machine has left.

use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize)]
pub struct Status {
    pub dir: String,
    pub slots: usize,
    /// Oldest first.
    pub holders: Vec<Member>,
    /// In the order in which they will be served.
    pub waiters: Vec<Member>,
    pub memory: MemoryUse,
}

/// A holder or a waiter. Other releases read it from the queue folder, so every field has a default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Member {
    pub pid: u32,
    pub command: Vec<String>,
    pub cwd: String,
    /// For how long it has held, or waited.
    pub seconds: u64,
    /// Its limit in seconds, if it has one.
    pub max_hold: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct MemoryUse {
    pub total_mb: u64,
    pub free_mb: u64,
    /// Set aside for holders whose browser may not have grown yet.
    pub reserved_mb: u64,
    pub floor_mb: u64,
}

impl MemoryUse {
    pub fn has_room(self) -> bool {
        self.free_mb >= self.floor_mb.saturating_add(self.reserved_mb)
    }
}
