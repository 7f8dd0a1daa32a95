//! One file for each rule.

pub mod bypass;
pub mod unguarded_runner;
pub mod unreadable;
pub mod unresolved_load;
pub mod weak_guard;
