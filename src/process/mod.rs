//! Child processes, the system calls that they need, and the channel on which they report.

#[cfg(unix)]
pub mod descendants;
pub mod events;
#[cfg(unix)]
pub mod sys;
#[cfg(unix)]
pub mod table;
