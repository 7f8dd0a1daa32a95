//! Walks all that one gate runs and reads, until it meets a change that affects the gate.

use std::collections::BTreeSet;
use std::ops::ControlFlow::{self, Break, Continue};

use super::changed::Changed;
use super::doubts::Doubt;
use super::imports::{ModuleImpact, ModuleImpacts};
use super::packages::PackageImpact;
use super::places::{CountedPaths, Places};
use crate::config::{Config, FILE_NAME, Gate};
use crate::detect::modules::{Entry, FileId, Target, View};
use crate::detect::pattern;
use crate::detect::scripts::code::step_at;
use crate::detect::scripts::graph::{Edge, ScriptGraph, Vertex};
use crate::detect::scripts::imports::ImportWalk;
use crate::detect::scripts::search::{Search, SearchVisit};
use crate::detect::tools::{ToolNode, is_behind_link};
use crate::model::{ChainStep, path};

/// What all gates share.
pub struct Shared<'a> {
    pub graph: ScriptGraph<'a>,
    pub changed: &'a Changed<'a>,
    pub places: Places<'a>,
    pub packages: PackageImpact<'a>,
    pub modules: ModuleImpacts,
}

/// Breaks with the chain to a changed file.
type Flow = ControlFlow<Vec<ChainStep>>;
/// Gives the steps from the gate to where the walk stands. Most are never asked for.
type Way<'w> = &'w dyn Fn() -> Vec<ChainStep>;

pub struct Trace<'a> {
    shared: &'a Shared<'a>,
    gate: Gate,
    /// The folders of the packages in which it runs something.
    folders: BTreeSet<&'a str>,
    /// The steps to the first doubt, once the gate is known to be open.
    pub doubt: Option<Vec<ChainStep>>,
    /// The steps to a page that the gate's `inputs` speak for.
    page: Option<Vec<ChainStep>>,
    /// The steps to a read of a path that is only partly known.
    partial_read: Option<Vec<ChainStep>>,
    /// The absolute places that it reads.
    reads: BTreeSet<&'a str>,
    /// Its shell files, and the modules of the walks that have ended.
    files: Vec<&'a str>,
}

impl<'a> Trace<'a> {
    pub fn new(shared: &'a Shared<'a>, gate: Gate) -> Self {
        let (folders, reads, files) = Default::default();
        Self { shared, gate, folders, doubt: None, page: None, partial_read: None, reads, files }
    }

    /// The chain from `start` to a changed file.
    pub fn chain(&mut self, start: &[Edge]) -> Option<Vec<ChainStep>> {
        let (mut search, mut imports, mut chain) = (Search::new(self.shared.graph), ImportWalk::default(), None);
        // A test runner makes a gate open, and so what its tests load counts already.
        search.skips_tests = self.gate.affected_by.is_empty();
        let too_many = search.walk(start, |search, visit| {
            self.meet(visit, &mut imports, &|| search.chain(visit)).map_break(|found| chain = Some(found))
        });
        if let Some(last) = too_many {
            self.folders.insert("");
            self.doubt.get_or_insert_with(|| search.chain(last));
        }
        let modules = &self.shared.graph.linker.modules;
        self.files.extend(imports.files.into_iter().map(|file| modules.path(file)));
        chain.or_else(|| self.when_open()).or_else(|| self.by_partial_read()).or_else(|| self.by_page())
    }

    fn when_open(&self) -> Option<Vec<ChainStep>> {
        let (doubt, places) = (self.doubt.as_ref()?, self.folders.iter().chain(&self.files).copied());
        Some([doubt.clone(), self.shared.packages.chain(&self.gate.affected_by, places)?].concat())
    }

    /// `join('docs', link)` leaves its folder only by a `../`, and that has to stand in some text that the gate has.
    fn by_partial_read(&self) -> Option<Vec<ChainStep>> {
        let (way, places) = (self.partial_read.as_ref()?, &self.shared.places);
        let in_code = || self.files.iter().find_map(|file| places.named_in(file, CountedPaths::Climbing));
        Some([way.clone(), self.reads.iter().find_map(|place| places.named_from(place)).or_else(in_code)?].concat())
    }

    /// A driver opens the files that it is given, as in `page.addScriptTag({ path: 'probe.js' })`.
    fn by_page(&self) -> Option<Vec<ChainStep>> {
        let way = self.page.as_ref()?;
        Some(
            [way.clone(), self.files.iter().find_map(|file| self.shared.places.named_in(file, CountedPaths::Quoted))?]
                .concat(),
        )
    }

    fn meet(&mut self, visit: SearchVisit<'_>, imports: &mut ImportWalk, way: Way<'_>) -> Flow {
        let Shared { graph, changed, places, .. } = self.shared;
        let (linker, project) = (graph.linker, &graph.linker.modules.project);
        let here = project.index.relative(&graph.process(visit.process).cwd);
        let here = if pattern::is_exact(here) { project.packages.nearest(here).map_or("", |own| &own.dir) } else { "" };
        let end =
            |change: Option<ChainStep>| change.map_or(Continue(()), |change| Break([way(), vec![change]].concat()));
        end(visit.edge.step.as_ref().and_then(|step| changed.file(&step.file)))?;
        match graph.vertex(visit.edge.to) {
            Vertex::Tool(node @ (ToolNode::Unknown(_) | ToolNode::Overridden | ToolNode::WorksOnPackage)) => {
                // What is gone cannot be traced any more, and `affected-by` must not hide it.
                if !self.gate.affected_by.is_empty() {
                    end(changed.deleted_code().filter(|_| *node == ToolNode::Unknown(None)))?;
                    end(changed.deleted_config(&graph.process(visit.process).cwd))?;
                }
                self.folders.insert(here);
                self.suspect(Doubt::Other, way)
            }
            Vertex::Tool(ToolNode::Browser) => {
                for guard in linker.modules.guards() {
                    self.follow(imports, &linker.view(Default::default()), linker.modules.file_id(guard), way)?;
                }
                self.suspect(Doubt::Page, way)
            }
            Vertex::Tool(ToolNode::Reads(place)) => {
                end(places.change(place))?;
                // A path that is made from a link's target starts in another folder than the traced one.
                let resolves = |step: &ChainStep| {
                    let text = project.index.text(&step.file).unwrap_or_default();
                    text.contains("realpath") || text.contains("readlink")
                };
                if is_behind_link(&project.index, place) && visit.edge.step.as_ref().is_some_and(resolves) {
                    self.suspect(Doubt::Other, way)?;
                }
                self.read(place, way)
            }
            Vertex::Tool(ToolNode::Touches(place)) => end(changed.existence_of(place)),
            Vertex::Tool(ToolNode::ShellFile(file)) => {
                end(changed.file(file))?;
                self.files.push(file);
                self.read_unchanged(&project.index.absolute(file), way)
            }
            &Vertex::Tool(ToolNode::Script(at, index)) => {
                self.folders.insert(&project.packages.all[at].dir);
                self.declared(&project.packages.script_id((at, index)), way)?;
                end(changed.settings_of(&project.packages.all[at].file()))
            }
            Vertex::Tool(ToolNode::Code(entry)) => {
                self.folders.insert(here);
                self.code(imports, visit, entry, way)
            }
            _ => Continue(()),
        }
    }

    /// The files that the config names for a script.
    fn declared(&self, id: &str, way: Way<'_>) -> Flow {
        let config = &self.shared.graph.linker.modules.project.config;
        let gate = config.gate(id);
        let keys = [("inputs", &gate.inputs), ("made-from", &gate.made_from), ("affected-by", &gate.affected_by)];
        for (key, globs) in keys.into_iter().filter(|(_, globs)| !globs.is_empty()) {
            if let Some(change) = self.shared.changed.covered_by(globs) {
                let step = config_step(config, id, key, format!("`{id}` has it in its `{key}`"));
                return Break([way(), vec![step, change]].concat());
            }
        }
        Continue(())
    }

    fn read(&mut self, place: &'a str, way: Way<'_>) -> Flow {
        if !place.starts_with(pattern::ANY) && self.reads.insert(place) && !pattern::is_exact(place) {
            self.partial_read.get_or_insert_with(way);
        }
        self.read_unchanged(place, way)
    }

    fn read_unchanged(&mut self, place: &str, way: Way<'_>) -> Flow {
        let Some((doubt, reason)) = self.shared.places.doubt(place) else { return Continue(()) };
        self.suspect(doubt, &|| {
            let mut steps = way();
            steps.last_mut().into_iter().for_each(|last| last.step += &format!(", which {reason}"));
            steps
        })
    }

    fn code(&mut self, imports: &mut ImportWalk, visit: SearchVisit<'_>, entry: &Entry, way: Way<'_>) -> Flow {
        let graph = self.shared.graph;
        let view = graph.linker.view(entry.resolution.clone());
        self.follow(imports, &view, entry.file, way)?;
        let program = graph.program(visit.edge.to, &graph.process(visit.process).cwd);
        for load in program.into_iter().flat_map(|(_, program)| &program.loads) {
            // The graph has an edge for any other target.
            if let Target::File(file) = load.target {
                let step = || step_at(&view, load.place, format!("loads {}", view.modules().path(file)));
                self.follow(imports, &view, file, &|| [way(), vec![step()]].concat())?;
            }
        }
        Continue(())
    }

    fn follow(&mut self, imports: &mut ImportWalk, view: &View<'_>, start: FileId, way: Way<'_>) -> Flow {
        let Shared { changed, places, modules, .. } = self.shared;
        imports.follow(view, start, |file, way_on| {
            let module = modules.get((file, view.number), || ModuleImpact::new(view, changed, places, file));
            if let Some(change) = &module.change {
                return Break([way(), way_on(), change.clone()].concat());
            }
            let mut doubts = module.doubts.iter();
            doubts.try_for_each(|(doubt, step)| {
                self.suspect(*doubt, &|| [way(), way_on(), vec![step.clone()]].concat())
            })?;
            Continue(module.imports.iter().copied())
        })
    }

    /// Makes the gate open, unless its settings answer the doubt.
    fn suspect(&mut self, doubt: Doubt, way: Way<'_>) -> Flow {
        let (gate, index) = (&self.gate, self.shared.changed.index);
        let names_sources = !gate.after.is_empty() || !gate.made_from.is_empty();
        // Git sees no change in inputs such as `dist/**`.
        let is_seen =
            |glob: &String| !index.glob("", glob).is_empty() || !index.under(&path::normalize(glob)).is_empty();
        match doubt {
            // The root names every package, so this doubt takes the place of an earlier one.
            Doubt::Anywhere if self.folders.insert("") => {
                self.doubt = None;
                return self.suspect(Doubt::Other, way);
            }
            _ if self.doubt.is_some() => {}
            Doubt::BuildOutput if names_sources => {}
            Doubt::Page if self.page.is_some() => {}
            Doubt::Page if !gate.inputs.is_empty() && (names_sources || gate.inputs.iter().all(is_seen)) => {
                self.page = Some(way());
            }
            _ => {
                self.doubt = Some(way());
                return self.when_open().map_or(Continue(()), Break);
            }
        }
        Continue(())
    }
}

/// A step at a key of a gate's settings.
pub fn config_step(config: &Config, id: &str, key: &str, step: String) -> ChainStep {
    ChainStep { file: FILE_NAME.to_owned(), line: config.line_of(&["gates", config.gate_key(id, key), key]), step }
}
