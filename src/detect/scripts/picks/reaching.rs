//! Whether a file or a command that a third party may run leads to a browser.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

use super::candidates::Candidates;
use super::handed::HandedCache;
use super::pick::{Held, Pick};
use super::strings::Named;
use super::{claims, words};

use crate::detect::modules::{FileId, FileSpan, View, guarded};
use crate::detect::pattern::ANY_TEXT;
use crate::detect::reach::Marks;
use crate::detect::scripts::code::step_at;
use crate::detect::scripts::graph::ScriptGraph;
use crate::detect::scripts::search::{Cleared, Goal, Search};
use crate::detect::shell::Process;
use crate::detect::tools;
use crate::model::{ChainStep, Memo, Span, limits, path};

/// What has been worked out for all scripts.
#[derive(Default)]
pub struct PickCache {
    candidates: OnceLock<Candidates>,
    started: OnceLock<FxHashSet<FileId>>,
    pub(super) handed: HandedCache,
    pub(super) strings: Memo<FileId, Vec<(u32, Named)>>,
    pub(super) in_data: Memo<FileId, Vec<(u32, Named)>>,
    pub(super) in_files: Memo<FileId, Vec<Held>>,
    /// By extensions and package.
    pub(super) embedded: Memo<(&'static str, String), Vec<Pick>>,
    reaching: Memo<String, bool>,
    /// By folder and command line.
    starting: Memo<(String, String), bool>,
    pub(super) marks: Marks,
    pub(super) without_pick: Cleared,
    /// For the coarse graph, and for the refined one.
    without_browser: [Cleared; 2],
}

#[derive(Clone, Copy)]
pub struct Picks<'a> {
    pub graph: ScriptGraph<'a>,
    pub known: &'a PickCache,
}

impl<'a> Picks<'a> {
    pub(super) fn view(self) -> View<'a> {
        self.graph.linker.view(Default::default())
    }

    pub(super) fn candidates(self) -> &'a Candidates {
        self.known.candidates.get_or_init(|| on_other_threads(|| Candidates::new(self.graph, &self.known.handed)))
    }

    /// Whether a stray may be there for a tool. It is asked last, since it takes a search from every script of the repo.
    pub(super) fn is_left_to_tools(self, stray: &str) -> bool {
        let started = || self.known.started.get_or_init(|| on_other_threads(|| claims::started_by_scripts(self.graph)));
        self.reaches_browser(stray) && !started().contains(&self.graph.linker.modules.file_id(stray))
    }

    pub(super) fn step(self, file: FileId, at: u32, text: String) -> ChainStep {
        let place = FileSpan { file, span: Span { start: at, end: at } };
        step_at(&self.view(), place, text)
    }

    pub(super) fn reaches_browser(self, file: &str) -> bool {
        *self.known.reaching.get_unlocked(file.to_owned(), || {
            let process = self.process_for(file).with_args(&[ANY_TEXT.to_owned()]);
            self.imports_launching_plugin(file)
                || self.leads_to_browser(self.graph.with_context(|context| tools::file_edges(context, file, &process)))
        })
    }

    fn imports_launching_plugin(self, file: &str) -> bool {
        let view = self.view();
        let imports = |file| view.links(file).plain.iter().any(|link| guarded::is_launching_plugin(&link.specifier));
        guarded::LAUNCHING_PLUGINS
            .iter()
            .any(|name| view.modules().project.packages.is_declared(path::parent(file), name))
            && view.import_closure(view.modules().file_id(file)).into_iter().any(imports)
    }

    /// Whether a command line that stands in `file` does.
    pub(super) fn starts_browser(self, line: &str, file: &str) -> bool {
        let key = (self.process_for(file).cwd, line.to_owned());
        *self.known.starting.get_unlocked(key, || self.leads_to_browser(self.command_edges(line, file)))
    }

    pub(super) fn command_edges(self, line: &str, file: &str) -> Vec<tools::ToolEdge> {
        let (command, process) = (tools::SpawnedCommand::Line(line), self.process_for(file));
        self.graph.with_context(|context| tools::spawn_edges(context, (file, 1), command, &process))
    }

    pub(super) fn process_for(self, file: &str) -> Process {
        let modules = &self.graph.linker.modules;
        Process::new(modules.project.index.absolute(words::folders(modules, file)[1]))
    }

    /// The coarse graph is asked first, since it is cheap and can only overstate.
    pub(super) fn leads_to_browser(self, start: Vec<tools::ToolEdge>) -> bool {
        let start = self.graph.adopt(start);
        [true, false].into_iter().zip(&self.known.without_browser).all(|(is_coarse, cleared)| {
            Search::sharing(ScriptGraph { is_coarse, ..self.graph }, Goal::Browser, cleared).finds_browser(&start)
        })
    }
}

/// Runs parallel work while this thread only waits. A worker that waited in its own pool would take up another script, and
/// that one would wait for the same result for ever.
fn on_other_threads<T: Send>(work: impl Fn() -> T + Sync) -> T {
    let Ok(pool) = rayon::ThreadPoolBuilder::new().stack_size(limits::STACK_BYTES).build() else { return work() };
    let result = std::thread::scope(|scope| scope.spawn(|| pool.install(&work)).join());
    result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
