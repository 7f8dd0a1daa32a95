//! What is known of Node's library, the globals and common packages, by name.
//!
//! A name is `module:member.member`, such as `path:join`. Globals have no module: `:JSON.parse`.

mod behaviour;
mod files;
mod members;
mod names;
mod runners;

pub use behaviour::*;
pub use files::*;
pub use members::*;
pub use names::*;
pub use runners::*;
