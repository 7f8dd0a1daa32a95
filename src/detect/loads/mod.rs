//! What the lint and its fixes ask: which loads of each file reach a guarded package, and which cannot be bounded.

mod findings;

mod interface;
mod origins;
mod reexports;
mod set_up;
mod sites;
mod slicing;
mod survey;

pub use findings::Bypass;
pub use interface::{GuardInterface, Offered, guard_interface};
pub use origins::Origin;
pub use set_up::{BrowserRunner, RunnerConfig, reads_variable, unguarded_runner};
pub use sites::{LoadSite, LoadUse, load_sites};
pub use survey::{FileLoads, LoadSurvey, loads_in, survey};
