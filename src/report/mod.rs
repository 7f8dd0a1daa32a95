//! Results to text, JSON and the other formats. Users' text is escaped here, and nowhere earlier.

pub mod init;
pub mod layout;
pub mod output;
pub mod slot;
