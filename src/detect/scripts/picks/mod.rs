//! Code that a third party picks. These two rules stand behind the table of programs, so that a missing row costs an
//! `unknown` and never a wrong `headless`.
//!
//! - *Named*: a string in a tool's config, or one that is handed to a package, may run the file or the driver that it names.
//! - *Unclaimed*: a file that exports something, and that nothing imports or runs, may be run by any tool of its package.
//!
//! Both matter only for files that reach a browser. `candidates` finds those, `strings` finds where code names them, and
//! `handed` says whether such a string gets to a package. They are asked only about a script that is headless without them.

mod candidates;
mod claims;
mod commands;
mod embedded;
mod handed;
mod inputs;
mod libraries;
mod named;
mod pages;
mod parsed;
mod pick;
mod reaching;
mod scan;
mod strings;
mod words;

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use pick::{Held, Pick};
pub use reaching::{PickCache, Picks};

use super::graph::{Edge, Vertex};
use super::refine;
use super::search::{Cleared, Goal, Search, SearchVisit};

use crate::detect::modules::{Entry, FileId, Role};
use crate::detect::pattern;
use crate::detect::reach::{FilePart, PartId, Reach};
use crate::detect::tools::{Picker, ToolNode};
use crate::model::ChainStep;

impl<'a> Picks<'a> {
    /// Shows `meet` each pick that running `start` comes to, with the chain to it.
    pub fn walk(self, start: &'a [Edge], mut meet: impl FnMut(Vec<ChainStep>, &Pick) -> ControlFlow<()>) {
        let mut has_edit = false;
        Search::sharing(self.graph, Goal::Browser, &self.known.without_pick).walk(start, |search, visit| {
            // Whether an edit matters depends on the rest of the script, so no such walk may clear anything for others.
            has_edit = self.edit_at(visit).is_some();
            if has_edit {
                return ControlFlow::Break(());
            }
            self.at(visit).iter().try_for_each(|pick| meet(search.chain_on(visit, &pick.steps), pick))
        });
        if has_edit {
            let run = self.files_run_by(start);
            Search::sharing(self.graph, Goal::Browser, &Cleared::default()).walk(start, |search, visit| {
                let edited = self.edit_at(visit).and_then(|edit| run.iter().find(|file| pattern::matches(edit, file)));
                let index = &self.graph.linker.modules.project.index;
                let step = "is edited by the script that runs it, so its code cannot be determined";
                let edit = edited.map(|file| Pick::of_whole_file(index.relative(file), step));
                self.at(visit).iter().chain(&edit).try_for_each(|pick| meet(search.chain_on(visit, &pick.steps), pick))
            });
        }
    }

    fn edit_at(self, visit: SearchVisit<'_>) -> Option<&'a str> {
        match self.graph.vertex(visit.edge.to) {
            Vertex::Tool(ToolNode::Picks(Picker::Edit { target })) if !target.starts_with(pattern::ANY) => Some(target),
            _ => None,
        }
    }

    /// The absolute paths of the modules and shell files that `start` may run.
    fn files_run_by(self, start: &'a [Edge]) -> BTreeSet<String> {
        let (modules, mut files) = (&self.graph.linker.modules, BTreeSet::new());
        Search::sharing(self.graph, Goal::Browser, &Cleared::default()).walk(start, |_, visit| {
            match self.graph.vertex(visit.edge.to) {
                Vertex::Tool(ToolNode::ShellFile(file)) => files.extend([file.as_str()]),
                Vertex::Tool(ToolNode::Code(entry)) => {
                    let loaded = self.graph.linker.view(entry.resolution.clone()).import_closure(entry.file);
                    files.extend(loaded.into_iter().map(|file| modules.path(file)));
                }
                _ => {}
            }
            ControlFlow::Continue(())
        });
        files.into_iter().map(|file| modules.project.index.absolute(file)).collect()
    }

    fn at(self, visit: SearchVisit<'a>) -> Vec<Pick> {
        match self.graph.vertex(visit.edge.to) {
            Vertex::Tool(ToolNode::Picks(Picker::Library { package })) => {
                let may_load = self.has_browser_to_load(*package, self.graph.process(visit.process));
                Vec::from_iter(may_load.then(|| Pick::new([])))
            }
            Vertex::Tool(ToolNode::Picks(picker)) => self.of_picker(picker, self.graph.process(visit.process)),
            Vertex::Tool(ToolNode::Code(entry)) => {
                let (process, mut picks) = (self.graph.process(visit.process), self.of_entry(entry));
                picks.retain(|pick| pick.condition.as_ref().is_none_or(|condition| condition.holds(process)));
                picks.extend(self.of_env_loader(entry, process));
                if entry.role == Role::Main {
                    picks.extend(self.of_inputs(entry.file, process));
                }
                picks
            }
            _ => Vec::new(),
        }
    }

    fn of_entry(self, entry: &Entry) -> Vec<Pick> {
        let reach = Reach::new(self.graph.linker.view(entry.resolution.clone()), &self.graph.caches.configs.nodes);
        let leads = |node| {
            self.known.marks.leads(&reach, node, |node| (!self.in_file(reach.file(node)).is_empty()).then_some(true))
        };
        let may_lead = |node: PartId| leads(reach.node(reach.file(node), FilePart::File));
        if !leads(reach.node(entry.file, FilePart::File)) {
            return Vec::new();
        }
        let reached = reach.reached(&refine::roots(&reach, entry), may_lead);
        let held = |node: PartId| -> Vec<Pick> {
            let &FilePart::Declaration(index) = reach.part(node) else { return Vec::new() };
            let all = self.in_file(reach.file(node));
            all.iter().filter(|(holders, _)| holders.contains(&index)).map(|(_, pick)| pick.clone()).collect()
        };
        reached.into_iter().flat_map(held).collect()
    }

    fn in_file(self, file: FileId) -> &'a [Held] {
        self.known.in_files.get_unlocked(file, || {
            [
                self.handed_strings(file),
                self.imported_tools(file),
                self.called_programs(file),
                self.own_releases(file),
                self.opened_pages(file),
            ]
            .concat()
        })
    }
}
