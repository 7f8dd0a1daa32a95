//! Walks the graph from a start. What is cheap comes first: commands, then single entries, and last the tests of large suites.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code;
use super::graph::{Edge, ProcessId, ScriptGraph, Vertex, VertexId};
use crate::detect::modules::Role;
use crate::detect::shell::Process;
use crate::detect::tools::ToolNode;
use crate::detect::values::Question;
use crate::model::{ChainStep, limits};

#[derive(Clone, Copy)]
pub struct SearchVisit<'g> {
    pub edge: &'g Edge,
    pub process: ProcessId,
    /// The index of the visit that led here.
    from: Option<usize>,
    /// How many spawns on the way have built on their own process's arguments or variables.
    derivations: u32,
    /// It is one of many suspects that are started together, as the tests of a large suite are.
    is_one_of_many: bool,
}

impl SearchVisit<'_> {
    fn key(&self) -> Key {
        (self.edge.to, self.process)
    }
}

/// A vertex in a process.
type Key = (VertexId, ProcessId);

/// The vertices from which a whole search has found nothing. Later searches pass them over, so that the work does not grow with
/// the square of a monorepo's workspaces, or with that of a suite's tests.
#[derive(Default)]
pub struct Cleared(Mutex<FxHashSet<Key>>);

impl Cleared {
    fn lock(&self) -> MutexGuard<'_, FxHashSet<Key>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// What the searches that look only for browsers have found to lead to none.
#[derive(Default)]
pub struct WithoutBrowser {
    coarse: Cleared,
    /// Hundreds of scripts that are unknown may start the same large program.
    refined: Cleared,
}

/// What a search is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Goal {
    /// A browser in a command or behind certain imports. It ends at each entry.
    Proof,
    /// Any browser.
    Browser,
    /// Any browser, and anything unknown.
    Class,
}

/// How many entries are worked out side by side. That work is lost when a browser is found first.
const BATCH: usize = 4;

/// The processes in which a script or a file has been started.
#[derive(Default)]
struct Starts {
    processes: FxHashSet<ProcessId>,
    last: Option<ProcessId>,
}

pub struct Search<'g> {
    pub graph: ScriptGraph<'g>,
    /// It neither shows nor enters the test files that a runner starts.
    pub skips_tests: bool,
    visits: Vec<SearchVisit<'g>>,
    /// For each main module, a process that covers those in which it has been started by way of two derivations.
    started: FxHashMap<VertexId, ProcessId>,
    starts: FxHashMap<VertexId, Starts>,
    goal: Goal,
    cleared: Option<&'g Cleared>,
    without_browser: Option<&'g WithoutBrowser>,
    /// Only a browser can still change the class.
    is_unknown: Cell<bool>,
    /// Each edge that has been met, by its two ends.
    edges: Vec<(Key, Key)>,
}

impl<'g> Search<'g> {
    pub fn new(graph: ScriptGraph<'g>) -> Self {
        Self {
            graph,
            skips_tests: false,
            visits: Vec::new(),
            started: FxHashMap::default(),
            starts: FxHashMap::default(),
            goal: Goal::Class,
            cleared: None,
            without_browser: None,
            is_unknown: Cell::new(false),
            edges: Vec::new(),
        }
    }

    /// A search that passes over what earlier ones with the same goal have `cleared`.
    pub fn sharing(graph: ScriptGraph<'g>, goal: Goal, cleared: &'g Cleared) -> Self {
        Self { goal, cleared: Some(cleared), ..Self::new(graph) }
    }

    pub fn knowing(self, without_browser: &'g WithoutBrowser) -> Self {
        Self { without_browser: Some(without_browser), ..self }
    }

    /// From now on, one of many entries is refined only if its coarse answer has a browser.
    pub fn look_only_for_browsers(&self) {
        self.is_unknown.set(true);
    }

    fn enters(&self, visit: &SearchVisit<'g>) -> bool {
        let is_cleared = |cleared: &Cleared| cleared.lock().contains(&visit.key());
        (self.goal != Goal::Proof || self.graph.entry(visit.edge.to).is_none())
            && !self.cleared.is_some_and(is_cleared)
            && !self.once_unknown().is_some_and(|known| is_cleared(&known.refined))
    }

    fn once_unknown(&self) -> Option<&'g WithoutBrowser> {
        self.without_browser.filter(|_| self.is_unknown.get())
    }

    fn is_worth_refining(&self, visit: &SearchVisit<'g>) -> bool {
        let Some(known) = self.once_unknown().filter(|_| visit.is_one_of_many) else {
            return true;
        };
        let start = [visit.edge.in_process(visit.process)];
        Search::sharing(ScriptGraph { is_coarse: true, ..self.graph }, Goal::Browser, &known.coarse)
            .finds_browser(&start)
    }

    /// Whether `start` leads to a browser, or to more processes than are followed.
    pub fn finds_browser(mut self, start: &'g [Edge]) -> bool {
        let mut has_browser = false;
        let too_many = self
            .walk(start, |search, visit| {
                has_browser = search.browser_at(visit).is_some();
                if has_browser { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })
            .is_some();
        has_browser || too_many
    }

    /// The entries of a suite that are suspects. Where those are many, the smallest come first, whatever their names.
    fn suspects_among(&self, mut suite: Vec<SearchVisit<'g>>) -> Vec<SearchVisit<'g>> {
        let graph = self.graph;
        self.side_by_side(&suite, |graph, visit| _ = graph.cost(visit.edge.to));
        suite.retain(|visit| graph.cost(visit.edge.to).is_some());
        if suite.len() > limits::SUITE {
            suite.iter_mut().for_each(|visit| visit.is_one_of_many = true);
            suite.sort_by_cached_key(|visit| graph.cost(visit.edge.to));
        }
        suite
    }

    /// Notes the vertices from which a search that has come to its end met nothing that it looks for.
    fn note_cleared(&self) {
        if let Some(known) = self.once_unknown() {
            return known.refined.lock().extend(self.visits.iter().map(SearchVisit::key));
        }
        let Some(cleared) = self.cleared else { return };
        let has_say =
            |key: &Key| matches!(self.graph.vertex(key.0), Vertex::Tool(ToolNode::Unknown(_) | ToolNode::Overridden));
        let mut pending: Vec<Key> =
            self.edges.iter().map(|&(_, to)| to).filter(|to| self.goal == Goal::Class && has_say(to)).collect();
        let (mut sources, mut leading): (FxHashMap<Key, Vec<Key>>, FxHashSet<Key>) = Default::default();
        self.edges
            .iter()
            .filter(|_| !pending.is_empty())
            .for_each(|&(from, to)| sources.entry(to).or_default().push(from));
        while let Some(key) = pending.pop() {
            if leading.insert(key) {
                pending.extend(sources.get(&key).into_iter().flatten());
            }
        }
        let clear = self.visits.iter().map(SearchVisit::key).filter(|key| !leading.contains(key));
        cleared.lock().extend(clear);
    }

    /// Shows each edge to `meet` as it is found. Gives the visit at which there were too many processes, if there were.
    pub fn walk(
        &mut self,
        start: &'g [Edge],
        mut meet: impl FnMut(&Self, SearchVisit<'g>) -> ControlFlow<()>,
    ) -> Option<SearchVisit<'g>> {
        let outside = self.graph.process_id(Process::new(self.graph.linker.modules.project.index.root.clone()));
        let (mut seen, mut processes, mut prepared) =
            (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
        // An edge without a step adds no length, so it goes to the front.
        let mut queue = VecDeque::new();
        let (mut entries, mut suites): (VecDeque<SearchVisit<'g>>, VecDeque<Vec<SearchVisit<'g>>>) = Default::default();
        let mut found: Vec<SearchVisit<'g>> = start
            .iter()
            .map(|edge| SearchVisit {
                edge,
                process: edge.process.unwrap_or(outside),
                from: None,
                derivations: 0,
                is_one_of_many: false,
            })
            .collect();
        loop {
            if self.skips_tests {
                found.retain(|visit| self.graph.entry(visit.edge.to).is_none_or(|entry| entry.role != Role::Test));
            }
            for batch in found.chunks(16 * BATCH) {
                self.side_by_side(batch, |graph, visit| _ = graph.proof(visit.edge.to));
                batch.iter().try_for_each(|&visit| meet(self, visit)).continue_value()?;
            }
            found.retain(|visit| self.enters(visit));
            found.retain(|visit| seen.insert(visit.key()));
            let started: Vec<SearchVisit<'g>> =
                found.extract_if(.., |visit| self.graph.entry(visit.edge.to).is_some()).collect();
            if started.len() > limits::SUITE && self.graph.question == Question::Runs {
                // Tests that import a driver come first, since a browser in one of them spares all work on the others.
                let (likely, others) = started.into_iter().partition(|visit| self.graph.imports_browser(visit.edge.to));
                suites.extend([likely, others]);
            } else {
                entries.extend(started);
            }
            found.iter().rev().filter(|visit| !visit.edge.is_step()).for_each(|&visit| queue.push_front(visit));
            queue.extend(found.iter().filter(|visit| visit.edge.is_step()));
            while queue.is_empty()
                && entries.is_empty()
                && let Some(suite) = suites.pop_front()
            {
                entries.extend(self.suspects_among(suite));
            }
            let Some(visit) = queue.pop_front().or_else(|| entries.pop_front()) else {
                self.note_cleared();
                return None;
            };
            if processes.insert(visit.process) && processes.len() > limits::PROCESSES {
                return Some(visit);
            }
            if !self.is_worth_refining(&visit) {
                found.clear();
                continue;
            }
            if self.graph.entry(visit.edge.to).is_some() && !self.is_unknown.get() && !prepared.contains(&visit.key()) {
                let mut batch: Vec<SearchVisit<'g>> =
                    [&visit].into_iter().chain(&entries).take(BATCH).copied().collect();
                batch.retain(|visit| prepared.insert(visit.key()));
                self.side_by_side(&batch, |graph, visit| _ = graph.edges(visit.edge.to, visit.process));
            }
            self.visits.push(visit);
            found = self.graph.edges(visit.edge.to, visit.process).iter().map(|edge| self.next(visit, edge)).collect();
            self.edges.extend(found.iter().map(|next| (visit.key(), next.key())));
        }
    }

    /// Works something out for the entries among some visits, ahead of its use.
    fn side_by_side(&self, visits: &[SearchVisit<'g>], work: impl Fn(ScriptGraph<'g>, &SearchVisit<'g>) + Sync) {
        let graph = self.graph;
        let entries: Vec<&SearchVisit<'g>> =
            visits.iter().filter(|visit| graph.entry(visit.edge.to).is_some()).collect();
        if entries.len() > 1 {
            entries.par_iter().with_max_len(1).for_each(|visit| work(graph, visit));
        }
    }

    /// When processes start one another again with what they were given, what differs between their starts widens.
    fn next(&mut self, from: SearchVisit<'g>, edge: &'g Edge) -> SearchVisit<'g> {
        let is_derived = edge.process.is_some() && edge.effect.as_ref().is_some_and(code::is_derived);
        let (mut process, derivations) =
            (edge.process.unwrap_or(from.process), from.derivations + u32::from(is_derived));
        if self.graph.entry(edge.to).is_some_and(|entry| entry.role == Role::Main) && derivations > 1 {
            let earlier = *self.started.entry(edge.to).or_insert(process);
            if earlier != process {
                process = self.graph.process_id(self.graph.process(process).widened(self.graph.process(earlier)));
                self.started.insert(edge.to, process);
            }
        }
        process = self.among_others(edge.to, process);

        SearchVisit { edge, process, from: Some(self.visits.len() - 1), derivations, is_one_of_many: false }
    }

    /// A test suite starts the same script with hundreds of different variables. Past a few, those that differ widen.
    fn among_others(&mut self, vertex: VertexId, process: ProcessId) -> ProcessId {
        if matches!(
            self.graph.vertex(vertex),
            Vertex::Function { .. }
                | Vertex::Declaration { .. }
                | Vertex::Tool(
                    ToolNode::Unknown(_)
                        | ToolNode::Browser
                        | ToolNode::Reads(_)
                        | ToolNode::Touches(_)
                        | ToolNode::WorksOnPackage
                )
        ) {
            return process;
        }
        let (graph, starts) = (self.graph, self.starts.entry(vertex).or_default());
        if starts.processes.contains(&process) {
            return process;
        }
        let mut wide = process;
        if let Some(last) = starts.last.filter(|_| starts.processes.len() >= limits::ENVIRONMENTS) {
            let own = graph.process(process);
            let covering = own.widened(graph.process(last));
            wide = graph.process_id(if starts.processes.len() >= limits::ARGUMENT_LISTS {
                covering
            } else {
                covering.with_args(&own.args)
            });
        }
        starts.processes.insert(wide);
        starts.last = Some(wide);
        wide
    }

    /// The chain to a browser that a visit is, or that its entry plainly imports.
    pub fn browser_at(&self, visit: SearchVisit<'g>) -> Option<Vec<ChainStep>> {
        match *self.graph.vertex(visit.edge.to) {
            Vertex::Tool(ToolNode::Browser) => Some(self.chain(visit)),
            _ => Some(self.chain_on(visit, self.graph.proof(visit.edge.to)?)),
        }
    }

    /// The steps from the start to a visit.
    pub fn chain(&self, last: SearchVisit<'g>) -> Vec<ChainStep> {
        self.chain_on(last, &[])
    }

    /// The same, and then some more.
    pub fn chain_on(&self, last: SearchVisit<'g>, more: &[ChainStep]) -> Vec<ChainStep> {
        let mut way: Vec<SearchVisit<'_>> =
            std::iter::successors(Some(last), |visit| visit.from.map(|from| self.visits[from])).collect();
        way.reverse();
        let mut steps: Vec<ChainStep> =
            way.iter().flat_map(|visit| self.graph.steps(visit.edge)).chain(more.iter().cloned()).collect();
        for at in 1..steps.len() {
            if steps[at].file.is_empty() {
                (steps[at].file, steps[at].line) = (steps[at - 1].file.clone(), steps[at - 1].line);
            }
        }
        steps
    }
}
