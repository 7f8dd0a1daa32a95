//! Child processes, the system calls that they need, and the channel on which they report.

pub mod events;
