//! The one detector: what reaches a browser, and by which chain. `docs/architecture.md` gives the order of its folders.
//!
//! `check`, `list`, `why`, `run`, `hook` and the language server all ask a `Detector`, and differ only in what they ask.

pub mod loads;
pub mod modules;
pub mod pattern;
pub mod project;
mod reach;
pub mod scripts;
pub mod shell;
mod summary;
pub mod syntax;
pub mod tools;
mod tree;
mod values;

use std::sync::{Arc, OnceLock};

use crate::model::limits;
use modules::{Linker, Modules};
use project::Project;
use scripts::Scripts;

/// A repo, with all that has been worked out about it so far.
pub struct Detector {
    pub linker: Linker,
    scripts: scripts::Caches,
}

impl std::ops::Deref for Detector {
    type Target = Modules;

    fn deref(&self) -> &Modules {
        &self.linker.modules
    }
}

impl Detector {
    /// An exhaustive one parses all that it reaches, and trusts no scan.
    pub fn new(project: Arc<Project>, is_exhaustive: bool) -> Self {
        Self { linker: Linker::new(Modules::new(project), is_exhaustive), scripts: scripts::Caches::default() }
    }

    pub fn scripts(&self) -> Scripts<'_> {
        Scripts { linker: &self.linker, caches: &self.scripts }
    }
}

/// Runs `work` on the detector's threads, whose stacks hold the deepest source that it reads.
pub fn on_workers<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static POOL: OnceLock<Option<rayon::ThreadPool>> = OnceLock::new();
    let build = || rayon::ThreadPoolBuilder::new().stack_size(limits::STACK_BYTES).build().ok();
    match POOL.get_or_init(build) {
        Some(pool) => pool.install(work),
        None => work(),
    }
}
