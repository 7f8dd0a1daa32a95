//! The graph from scripts to browsers. It is built as it is searched, and shared by all scripts.
//!
//! `tools` gives the edges of commands. An entry that is no suspect has none. Any other leads into its refined program or, where
//! that is too large, into the graph of declarations.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::code::{self, Lead, Memos, ProgramRun, step_at};
use super::configs::Configs;
use super::process::{self, Launch};
use super::proof::Proofs;
use super::suspects::{self, Suspects};
use super::{mentions, refine, written};
use crate::detect::modules::{Entry, FileSpan, Linker, Resolution, Role, Target};
use crate::detect::reach::{Marks, PartId, Reach};
use crate::detect::shell::Process;
use crate::detect::summary::{Effect, EffectKind, Procedure, Program, mocks};
use crate::detect::tools::{self, ToolContext, ToolNode};
use crate::detect::values::Question;
use crate::model::{ChainStep, Memo, Span, limits};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Vertex {
    Tool(ToolNode),
    /// A procedure of the program with a number.
    Function {
        start: StartId,
        program: u32,
        procedure: Procedure,
    },
    /// A node of the graph of declarations.
    Declaration {
        start: StartId,
        node: PartId,
    },
}

/// How the code of a vertex was started.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Start {
    launch: Launch,
    resolution: Arc<Resolution>,
    /// What the test that runs has replaced.
    mocks: Vec<Target>,
}

/// These numbers depend on the order in which threads come to things, so nothing may be sorted by them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VertexId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ProcessId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StartId(u32);

#[derive(Clone)]
pub struct Edge {
    pub to: VertexId,
    /// A new process. Without one, the vertex runs in the same.
    pub process: Option<ProcessId>,
    /// The effect that it comes from. The calls on its trail are steps before `step`.
    pub effect: Option<Effect>,
    pub step: Option<ChainStep>,
    /// The node that mentions the one that it leads to. Its step is worked out only if it is shown.
    mention: Option<PartId>,
}

impl Edge {
    pub fn is_step(&self) -> bool {
        self.step.is_some() || self.mention.is_some()
    }

    pub fn in_process(&self, process: ProcessId) -> Self {
        Self { process: Some(process), ..self.clone() }
    }
}

#[derive(Default)]
pub struct GraphCaches {
    pub configs: Configs,
    suspects: suspects::SuspectCache,
    proofs: Proofs,
    process_changes: Marks,
    entry_proofs: Memo<VertexId, Option<Vec<ChainStep>>>,
    programs: Memo<(VertexId, Question, String), Option<Program>>,
    vertices: Memo<Vertex>,
    processes: Memo<Process>,
    starts: Memo<Start>,
    memos: Memos,
    /// By entry and folder.
    outputs: Memo<(Entry, String), Vec<tools::MadeFile>>,
    /// The process is left out where the edges do not depend on it.
    edges: Memo<(VertexId, Question, bool, Option<ProcessId>), Vec<Edge>>,
    sizes: Memo<(VertexId, Question), Option<u32>>,
}

#[derive(Clone, Copy)]
pub struct ScriptGraph<'a> {
    pub linker: &'a Linker,
    pub caches: &'a GraphCaches,
    pub question: Question,
    /// It refines no entry, so its answer is cheap and can only overstate.
    pub is_coarse: bool,
}

impl<'a> ScriptGraph<'a> {
    pub fn vertex(&self, id: VertexId) -> &'a Vertex {
        self.caches.vertices.key(id.0)
    }

    pub fn entry(&self, id: VertexId) -> Option<&'a Entry> {
        if let Vertex::Tool(ToolNode::Code(entry)) = self.vertex(id) { Some(entry) } else { None }
    }

    pub fn process(&self, id: ProcessId) -> &'a Process {
        self.caches.processes.key(id.0)
    }

    pub fn process_id(&self, process: Process) -> ProcessId {
        ProcessId(self.caches.processes.number(process))
    }

    pub fn with_context<T>(&self, find: impl FnOnce(ToolContext<'_>) -> T) -> T {
        self.caches.configs.with_context(self.linker, self.question == Question::Reads, find)
    }

    fn edge(&self, to: Vertex, step: Option<ChainStep>) -> Edge {
        Edge { to: VertexId(self.caches.vertices.number(to)), process: None, effect: None, step, mention: None }
    }

    /// Edges as `tools` gives them.
    pub fn adopt(&self, edges: Vec<tools::ToolEdge>) -> Vec<Edge> {
        let adopt = |tools::ToolEdge { mut to, process, step }| {
            if let ToolNode::Absent(_) = to {
                return self.edge(Vertex::Tool(ToolNode::Unknown(None)), step);
            }
            if let ToolNode::Code(entry) = &mut to {
                entry.resolution = self.linker.view(entry.resolution.clone()).resolution.clone();
            }
            Edge { process: process.map(|process| self.process_id(process)), ..self.edge(Vertex::Tool(to), step) }
        };
        edges.into_iter().map(adopt).collect()
    }

    fn suspects(&self, start: &Start) -> Suspects<'a> {
        // A test runner counts as reading its whole package, so its tests' own reads add little.
        let question = if start.launch.role == Role::Test { Question::Runs } else { self.question };
        let reach = Reach::new(self.linker.view(start.resolution.clone()), &self.caches.configs.nodes);
        Suspects { reach, question, known: &self.caches.suspects, configs: &self.caches.configs }
    }

    /// How an entry starts, but for its mocks, for which it has to be parsed.
    fn start_of(entry: &Entry) -> Start {
        let launch = Launch {
            role: entry.role,
            main: (entry.role != Role::Library).then_some(entry.file),
            may_have_changed: false,
        };
        Start { launch, resolution: entry.resolution.clone(), mocks: Vec::new() }
    }

    fn mocks(&self, entry: &Entry) -> Vec<Target> {
        let replaced = || mocks::replaced(&self.linker.view(entry.resolution.clone()), entry.file);
        if entry.role == Role::Test { replaced() } else { Vec::new() }
    }

    /// The steps from a vertex to a browser, if it is an entry that certainly imports one.
    pub fn proof(&self, id: VertexId) -> Option<&'a [ChainStep]> {
        let (entry, proofs) = (self.entry(id)?, &self.caches.proofs);
        let find = || {
            let reach = self.imports_browser(id).then(|| self.suspects(&Self::start_of(entry)).reach)?;
            self.with_context(|context| proofs.find(&reach, context, entry.file, &self.mocks(entry)))
        };
        self.caches.entry_proofs.get(id, find).as_deref()
    }

    /// Whether a vertex is an entry whose imports lead to a load of a driver, which may or may not happen.
    pub fn imports_browser(&self, id: VertexId) -> bool {
        let imports =
            |entry: &Entry| self.caches.proofs.may_exist(&self.suspects(&Self::start_of(entry)).reach, entry.file);
        self.entry(id).is_some_and(imports)
    }

    /// How much code has to be read to refine a vertex, if it is an entry and a suspect. Of one that is too large, none is.
    pub fn cost(&self, id: VertexId) -> Option<u32> {
        let entry = self.entry(id)?;
        *self.caches.sizes.get((id, self.question), || {
            let suspects = self.suspects(&Self::start_of(entry));
            let is_suspect = refine::roots(&suspects.reach, entry).into_iter().any(|root| suspects.has(root));
            is_suspect.then(|| refine::size(&suspects, entry).unwrap_or(0))
        })
    }

    /// The refined program of an entry with its number. None where the entry is no suspect, or is too large.
    pub fn program(&self, id: VertexId, folder: &str) -> Option<(u32, &'a Program)> {
        let entry = self.cost(id).and(self.entry(id))?;
        let suspects = self.suspects(&Self::start_of(entry));
        let key = (id, suspects.question, folder.to_owned());
        let program =
            self.caches.programs.get(key.clone(), || refine::program(&suspects, entry, folder, &self.mocks(entry)));
        Some((self.caches.programs.number(key), program.as_ref()?))
    }

    pub fn edges(&self, id: VertexId, process_id: ProcessId) -> &'a [Edge] {
        let (vertex, process) = (self.vertex(id), self.process(process_id));
        let effects = self.effects(vertex);
        let relevant = match vertex {
            Vertex::Tool(
                ToolNode::Browser
                | ToolNode::Unknown(_)
                | ToolNode::Overridden
                | ToolNode::Reads(_)
                | ToolNode::Touches(_)
                | ToolNode::WorksOnPackage,
            ) => return &[],
            Vertex::Tool(_) => Some(process_id),
            _ if effects.iter().any(|effect| matches!(effect.action, EffectKind::Spawn(_))) => Some(process_id),
            _ if effects.iter().all(|effect| code::is_fixed(effect)) => None,
            _ => Some(self.process_id(process::as_seen_by(effects.iter().flat_map(|it| it.terms()), process))),
        };
        self.caches.edges.get((id, self.question, self.is_coarse && self.entry(id).is_some(), relevant), || {
            match *vertex {
                // An override says what a script needs, and not what it reads.
                Vertex::Tool(ToolNode::Script(at, index)) if self.question == Question::Reads => {
                    vec![self.edge(Vertex::Tool(ToolNode::Detected(at, index)), None)]
                }
                Vertex::Tool(ToolNode::Code(ref entry)) => self.entry_edges(id, entry, process),
                Vertex::Tool(ref node) => {
                    self.adopt(self.with_context(|context| tools::node_edges(context, node, process)))
                }
                Vertex::Function { start, program, .. } => self.effect_edges(start, Some(program), &effects, process),
                Vertex::Declaration { start, node } => {
                    [self.effect_edges(start, None, &effects, process), self.mention_edges(start, node)].concat()
                }
            }
        })
    }

    fn numbered_program(&self, number: u32) -> Option<&'a Program> {
        self.caches.programs.result(number).get()?.as_ref()
    }

    fn effects(&self, vertex: &Vertex) -> Vec<&'a Effect> {
        match *vertex {
            Vertex::Tool(_) => Vec::new(),
            Vertex::Function { program, procedure, .. } => self
                .numbered_program(program)
                .and_then(|program| program.effects.get(&procedure))
                .into_iter()
                .flatten()
                .collect(),
            Vertex::Declaration { start, node } => self.suspects(self.caches.starts.key(start.0)).effects(node),
        }
    }

    fn entry_edges(&self, id: VertexId, entry: &Entry, process: &Process) -> Vec<Edge> {
        let suspects = self.suspects(&Self::start_of(entry));
        let mut roots = refine::roots(&suspects.reach, entry);
        roots.retain(|&root| suspects.has(root));
        if roots.is_empty() {
            return Vec::new();
        }
        let mut start = Start { mocks: self.mocks(entry), ..Self::start_of(entry) };
        if !self.is_coarse
            && let Some((program, Program { roots, .. })) = self.program(id, &process.cwd)
        {
            let start = StartId(self.caches.starts.number(start));
            return roots
                .iter()
                .map(|&procedure| self.edge(Vertex::Function { start, program, procedure }, None))
                .collect();
        }
        let text = format!(
            "takes more than {} words of code, {} aliases or {} operations to follow, so all that it mentions counts",
            limits::SLICE_WORDS,
            limits::POINTS_TO,
            limits::SLICE_TERMS
        );
        let step = step_at(&suspects.reach.view, FileSpan { file: entry.file, span: Span::default() }, text);
        start.launch.may_have_changed =
            mentions::may_change_process(&suspects.reach, &self.caches.process_changes, entry);
        // The coarse graph may overstate, so there any file may be the main module, and all programs share its vertices.
        if self.is_coarse && entry.role == Role::Main {
            start.launch.main = None;
        }
        let start = StartId(self.caches.starts.number(start));
        let process = self.is_coarse.then(|| self.process_id(process::blurred(process)));
        let edge = |node| Edge { process, ..self.edge(Vertex::Declaration { start, node }, Some(step.clone())) };
        roots.into_iter().map(edge).collect()
    }

    /// The edges to the suspects that a node mentions or imports.
    fn mention_edges(&self, id: StartId, node: PartId) -> Vec<Edge> {
        let start = self.caches.starts.key(id.0);
        let suspects = self.suspects(start);
        let reach = &suspects.reach;
        // Outside its own file no test is the main module, so all tests share the vertices there.
        let outside = match start.launch {
            Launch { role: Role::Test, main: Some(_), .. } => StartId(
                self.caches.starts.number(Start { launch: Launch { main: None, ..start.launch }, ..start.clone() }),
            ),
            _ => id,
        };
        let is_followed = |&&to: &&PartId| !start.mocks.contains(&Target::File(reach.file(to))) && suspects.has(to);
        let edge = |&to: &PartId| {
            let start = if reach.file(to) == reach.file(node) { id } else { outside };
            Edge { mention: Some(node), ..self.edge(Vertex::Declaration { start, node: to }, None) }
        };
        reach.edges(node).iter().filter(is_followed).map(edge).collect()
    }

    fn effect_edges(&self, id: StartId, number: Option<u32>, effects: &[&Effect], process: &Process) -> Vec<Edge> {
        let Start { launch, resolution, mocks } = self.caches.starts.key(id.0);
        let (view, program) =
            (self.linker.view(resolution.clone()), number.and_then(|number| self.numbered_program(number)));
        self.with_context(|context| {
            let outputs = |absent: &tools::Absent, effect: &Effect| {
                // A config or a plugin does not write the modules that it plainly imports.
                let is_too_late = launch.role == Role::Library && matches!(effect.action, EffectKind::Import(_));
                let own = program.filter(|_| !is_too_late).and_then(|program| program.start.clone());
                let made_by = |(entry, folder): (Entry, String)| {
                    let suspects = Suspects { question: Question::Writes, ..self.suspects(&Self::start_of(&entry)) };
                    self.caches
                        .outputs
                        .get((entry.clone(), folder.clone()), || written::outputs(&suspects, context, &entry, &folder))
                        .clone()
                };
                own.into_iter().chain(written::generators(context.modules, absent)).flat_map(made_by).collect()
            };
            let run = ProgramRun {
                outputs: &outputs,
                view,
                context,
                program,
                launch,
                process,
                mocks,
                memos: &self.caches.memos,
            };
            let of_effect = |effect: &&Effect| {
                let (mut edges, mut outward) = (Vec::new(), Vec::new());
                for lead in run.leads(effect) {
                    match lead {
                        Lead::Function(procedure, step) => edges.extend(
                            number.map(|program| self.edge(Vertex::Function { start: id, program, procedure }, step)),
                        ),
                        Lead::Edge(edge) => outward.push(edge),
                    }
                }
                edges.extend(self.adopt(outward));
                let mut seen = FxHashSet::default();
                edges.retain(|edge| seen.insert((edge.to, edge.process)));
                edges.iter_mut().for_each(|edge| edge.effect = Some((*effect).clone()));
                edges
            };
            effects.iter().flat_map(of_effect).collect()
        })
    }

    /// The steps that a reader sees of an edge.
    pub fn steps(&self, edge: &Edge) -> Vec<ChainStep> {
        let view = self.linker.view(Default::default());
        let calls = edge.effect.iter().flat_map(Effect::levels).filter_map(|level| {
            let below = level.trail.below.as_ref().filter(|below| !below.name.is_empty())?;
            let verb = if below.is_handed_on { "uses" } else { "calls" };
            (level.trail.place.span != Span::default())
                .then(|| step_at(&view, level.trail.place, format!("{verb} `{}`", below.name)))
        });
        let mention = edge.mention.and_then(|from| {
            let &Vertex::Declaration { start, node } = self.vertex(edge.to) else { return None };
            mentions::step(&self.suspects(self.caches.starts.key(start.0)).reach, from, node)
        });
        calls.chain(edge.step.clone()).chain(mention).collect()
    }
}
