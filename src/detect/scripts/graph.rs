//! The graph from scripts to browsers. It is built as it is searched, and shared by all scripts.

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{self, Lead, Memos, Run, step_at};
use super::configs::Configs;
use super::group::{Group, GroupId, Groups};
use super::process;
use crate::detect::modules::{Entry, Linker, Memo, Role};
use crate::detect::shell::Process;
use crate::detect::summary::{Action, Effect, Program};
use crate::detect::tools::{self, Context, Node};
use crate::detect::values::flow::{Look, Question};
use crate::detect::values::term::FunctionId;
use crate::model::Step;

/// How many test files share one flow graph. They load much the same modules, and a graph is solved by one thread.
const GROUP_SIZE: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Vertex {
    Tool(Node),
    /// One of a group of entries, by its place there.
    Entry(GroupId, usize),
    /// A function of a group's program in a folder. `mocking` is the place of a test that replaces modules.
    Function {
        group: GroupId,
        program: usize,
        function: FunctionId,
        mocking: Option<usize>,
    },
}

/// These numbers depend on the order in which threads come to things, so nothing may be sorted by them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VertexId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ProcessId(usize);

#[derive(Clone)]
pub struct Edge {
    pub to: VertexId,
    /// A new process. Without one, the vertex runs in the same.
    pub process: Option<ProcessId>,
    /// The effect that it comes from. The calls on its trail are steps before `step`.
    pub effect: Option<Effect>,
    pub step: Option<Step>,
}

/// All that the edges of a vertex depend on. The look counts for an entry, and the process for most vertices.
type EdgesKey = (VertexId, Question, Option<Look>, Option<ProcessId>);

#[derive(Default)]
pub struct Caches {
    pub configs: Configs,
    groups: Groups,
    vertices: Memo<Vertex, Vertex>,
    processes: Memo<Process, Process>,
    memos: Memos,
    /// By whether the search allows a first look, and whether it enters code.
    pub quiet_tasks: Memo<(VertexId, ProcessId, bool, bool), bool>,
    edges: Memo<EdgesKey, Vec<Edge>>,
}

#[derive(Clone, Copy)]
pub struct Graph<'a> {
    pub linker: &'a Linker,
    pub caches: &'a Caches,
    pub question: Question,
    pub allows_first_look: bool,
}

impl<'a> Graph<'a> {
    pub fn vertex(&self, id: VertexId) -> &'a Vertex {
        self.caches.vertices.interned(id.0)
    }

    pub fn process(&self, id: ProcessId) -> &'a Process {
        self.caches.processes.interned(id.0)
    }

    pub fn process_id(&self, process: Process) -> ProcessId {
        ProcessId(self.caches.processes.intern(process))
    }

    pub fn entries(&self, group: GroupId) -> &'a [Entry] {
        self.caches.groups.entries(group)
    }

    pub fn group(&self, id: GroupId) -> Group<'a> {
        let Self { linker, caches, question, allows_first_look } = *self;
        let view = linker.view(self.entries(id)[0].resolution.clone());
        Group { id, view, all: &caches.groups, configs: &caches.configs, question, allows_first_look }
    }

    fn edge(&self, to: Vertex, step: Option<Step>) -> Edge {
        Edge { to: VertexId(self.caches.vertices.intern(to)), process: None, effect: None, step }
    }

    pub fn with_context<T>(&self, find: impl FnOnce(Context<'_>) -> T) -> T {
        self.caches.configs.with_context(self.linker, self.question == Question::Reads, find)
    }

    /// Edges as `tools` gives them. Test files that run alike are put into groups.
    pub fn adopt(&self, edges: Vec<tools::Edge>) -> Vec<Edge> {
        let processes: Vec<_> =
            edges.iter().map(|edge| edge.process.clone().map(|process| self.process_id(process))).collect();
        let mut kinds = FxHashMap::default();
        let mut alike: Vec<Vec<(usize, &Entry)>> = Vec::new();
        for (at, edge) in edges.iter().enumerate() {
            if let Node::Code(entry) = &edge.to {
                let kind = (entry.role, &entry.resolution, processes[at], (entry.role == Role::Main).then_some(at));
                let place = *kinds.entry(kind).or_insert(alike.len());
                alike.resize_with(alike.len().max(place + 1), Vec::new);
                alike[place].push((at, entry));
            }
        }
        let mut vertices: Vec<Option<Vertex>> = vec![None; edges.len()];
        for members in &alike {
            // A config has a program of its own, which other scripts can share.
            let size = if members[0].1.role == Role::Test || members.len() > 8 { GROUP_SIZE } else { 1 };
            for group in members.chunks(size) {
                let id = self.caches.groups.id(group.iter().map(|(_, entry)| (*entry).clone()).collect());
                group.iter().enumerate().for_each(|(place, &(at, _))| vertices[at] = Some(Vertex::Entry(id, place)));
            }
        }
        let adopted = edges.into_iter().zip(vertices).zip(processes);
        adopted
            .map(|((edge, vertex), process)| Edge {
                process,
                ..self.edge(vertex.unwrap_or(Vertex::Tool(edge.to)), edge.step)
            })
            .collect()
    }

    pub fn edges(&self, id: VertexId, process_id: ProcessId) -> &'a [Edge] {
        let (vertex, process) = (self.vertex(id), self.process(process_id));
        let effects = |program, function| {
            self.caches.groups.program(program).and_then(|program: &Program| program.effects.get(function))
        };
        let relevant = match vertex {
            Vertex::Tool(
                Node::Browser | Node::Unknown(_) | Node::Overridden | Node::Reads(_) | Node::WorksOnPackage,
            ) => return &[],
            Vertex::Function { program, function, .. } => match effects(*program, function) {
                Some(effects) if effects.iter().any(|effect| matches!(effect.action, Action::Spawn(_))) => {
                    Some(process_id)
                }
                Some(effects) if !effects.iter().all(code::is_fixed) => {
                    Some(self.process_id(process::as_seen_by(effects, process)))
                }
                _ => None,
            },
            _ => Some(process_id),
        };
        let look = if let Vertex::Entry(group, _) = *vertex { Some(self.group(group).look()) } else { None };
        self.caches.edges.get((id, self.question, look, relevant), || match *vertex {
            // An override says what a script needs, and not what it reads.
            Vertex::Tool(Node::Script(at, index)) if self.question == Question::Reads => {
                vec![self.edge(Vertex::Tool(Node::Detected(at, index)), None)]
            }
            Vertex::Tool(ref node) => {
                self.adopt(self.with_context(|context| tools::node_edges(context, node, process)))
            }
            Vertex::Entry(group, place) => {
                let (program, Program { roots, .. }) = self.group(group).program(&process.cwd);
                let Some(root) = roots.get(place) else { return Vec::new() };
                let mocking = (!root.mocks.is_empty()).then_some(place);
                root.functions
                    .iter()
                    .map(|&function| self.edge(Vertex::Function { group, program, function, mocking }, None))
                    .collect()
            }
            Vertex::Function { group, program, function, mocking } => {
                self.function_edges(group, program, function, mocking, process)
            }
        })
    }

    fn function_edges(
        &self,
        group: GroupId,
        number: usize,
        function: FunctionId,
        mocking: Option<usize>,
        process: &Process,
    ) -> Vec<Edge> {
        let (Some(program), entries) = (self.caches.groups.program(number), self.entries(group)) else {
            return Vec::new();
        };
        let mocks = mocking.map_or(&[][..], |place| &program.roots[place].mocks);
        let view = self.group(group).view;
        self.with_context(|context| {
            let run = Run { view, context, program, entries, process, mocks, memos: &self.caches.memos };
            let of_effect = |effect: &Effect| {
                let (mut edges, mut outward) = (Vec::new(), Vec::new());
                for lead in run.leads(effect) {
                    match lead {
                        Lead::Function(function, step) => {
                            edges.push(self.edge(Vertex::Function { group, program: number, function, mocking }, step))
                        }
                        Lead::Edge(edge) => outward.push(edge),
                    }
                }
                edges.extend(self.adopt(outward));
                let mut seen = FxHashSet::default();
                edges.retain(|edge| seen.insert((edge.to, edge.process)));
                edges.iter_mut().for_each(|edge| edge.effect = Some(effect.clone()));
                edges
            };
            program.effects.get(&function).into_iter().flatten().flat_map(of_effect).collect()
        })
    }

    /// The steps that a reader sees of an edge.
    pub fn steps(&self, edge: &Edge) -> Vec<Step> {
        let view = self.linker.view(Default::default());
        let calls = edge.effect.iter().flat_map(Effect::levels).filter_map(|level| {
            let below = level.trail.below.as_ref().filter(|below| !below.name.is_empty())?;
            Some(step_at(
                &view,
                level.trail.place,
                format!("{} `{}`", if below.is_handed_on { "uses" } else { "calls" }, below.name),
            ))
        });
        calls.chain(edge.step.clone()).collect()
    }
}
