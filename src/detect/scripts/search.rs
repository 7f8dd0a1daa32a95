//! Walks the graph from a start, the shortest chains first.

use std::cell::Cell;
use std::collections::VecDeque;
use std::ops::ControlFlow;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code;
use super::graph::{Edge, Graph, ProcessId, Vertex, VertexId};
use super::group::GroupId;
use crate::detect::modules::Role;
use crate::detect::shell::Process;
use crate::detect::tools::Node;
use crate::model::{Step, limits};

#[derive(Clone, Copy)]
pub struct Visit<'g> {
    pub edge: &'g Edge,
    pub process: ProcessId,
    /// The index of the visit that led here.
    from: Option<usize>,
    /// How many spawns on the way have built on their own process's arguments or variables.
    derivations: u32,
    /// A test on the way has started a process.
    is_under_test: bool,
}

/// Past so many processes for one script or file, their variables widen. Past the second number their arguments do too.
const MAX_VARIANTS: usize = 16;
const MAX_STARTS: usize = 512;

/// The processes in which a script or a file has been started.
#[derive(Default)]
struct Starts {
    processes: FxHashSet<ProcessId>,
    last: Option<ProcessId>,
}

pub struct Search<'g> {
    pub graph: Graph<'g>,
    visits: Vec<Visit<'g>>,
    /// For each main module, a process that covers those in which it has been started by way of two derivations.
    started: FxHashMap<GroupId, ProcessId>,
    starts: FxHashMap<VertexId, Starts>,
    /// Without it, the search ends at each entry.
    pub enters_code: bool,
    /// Whether it need not go on from a task that another task needs.
    skips: fn(&Search<'_>, &Visit<'_>) -> bool,
    skips_inner_suites: Cell<bool>,
    /// It has entered a program that may have more effects than were found.
    pub is_cut_short: bool,
}

impl<'g> Search<'g> {
    pub fn new(graph: Graph<'g>) -> Self {
        Self {
            graph,
            visits: Vec::new(),
            started: FxHashMap::default(),
            starts: FxHashMap::default(),
            enters_code: true,
            skips: |_, _| false,
            skips_inner_suites: Cell::new(false),
            is_cut_short: false,
        }
    }

    pub fn of_commands(graph: Graph<'g>) -> Self {
        Self { enters_code: false, ..Self::new(graph) }
    }

    pub fn skipping(self, skips: fn(&Search<'_>, &Visit<'_>) -> bool) -> Self {
        Self { skips, ..self }
    }

    /// A new search that goes as far as this one.
    pub fn another(&self) -> Self {
        Self { enters_code: self.enters_code, ..Self::new(self.graph) }
    }

    /// From now on, test suites that a test starts are shown but not entered. A test of a Git hook may start every
    /// suite of the repo, once for each runner.
    pub fn skip_inner_suites(&self) {
        self.skips_inner_suites.set(true);
    }

    fn enters(&self, visit: &Visit<'g>) -> bool {
        let Vertex::Entry(group, _) = *self.graph.vertex(visit.edge.to) else { return true };
        let is_inner_suite = visit.is_under_test && self.graph.entries(group)[0].role == Role::Test;
        self.enters_code && !(is_inner_suite && self.skips_inner_suites.get())
    }

    /// Shows each edge to `meet` as it is found. Gives the visit at which there were too many processes, if there were.
    pub fn walk(
        &mut self,
        start: &'g [Edge],
        mut meet: impl FnMut(&Self, Visit<'g>) -> ControlFlow<()>,
    ) -> Option<Visit<'g>> {
        let outside = self.graph.process_id(Process::new(self.graph.linker.modules.project.index.root.clone()));
        let (mut seen, mut processes, mut prepared) =
            (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
        // An edge without a step adds no length, so it goes to the front.
        let mut queue = VecDeque::new();
        let mut found: Vec<Visit<'g>> = start
            .iter()
            .map(|edge| Visit {
                edge,
                process: edge.process.unwrap_or(outside),
                from: None,
                derivations: 0,
                is_under_test: false,
            })
            .collect();
        loop {
            found.iter().try_for_each(|&visit| meet(self, visit)).continue_value()?;
            found.retain(|visit| self.enters(visit));
            found.retain(|visit| seen.insert((visit.edge.to, visit.process)));
            found.iter().rev().filter(|visit| visit.edge.step.is_none()).for_each(|&visit| queue.push_front(visit));
            queue.extend(found.iter().filter(|visit| visit.edge.step.is_some()));
            let visit = queue.pop_front()?;
            if processes.insert(visit.process) && processes.len() > limits::PROCESSES {
                return Some(visit);
            }
            if let Vertex::Entry(group, _) = *self.graph.vertex(visit.edge.to) {
                if !prepared.contains(&group) {
                    self.prepare([&visit].into_iter().chain(&queue), &mut prepared);
                }
                self.is_cut_short |=
                    self.graph.group(group).program(&self.graph.process(visit.process).cwd).1.is_cut_short;
            }
            self.visits.push(visit);
            found = self.graph.edges(visit.edge.to, visit.process).iter().map(|edge| self.next(visit, edge)).collect();
            if matches!(self.graph.vertex(visit.edge.to), Vertex::Tool(Node::Task(_))) {
                found.retain(|needed| !(self.skips)(self, needed));
            }
        }
    }

    /// Summarizes the next few programs side by side. That work is lost when a browser is found first.
    fn prepare<'v>(&self, visits: impl Iterator<Item = &'v Visit<'g>>, prepared: &mut FxHashSet<GroupId>)
    where
        'g: 'v,
    {
        let groups = visits.take(1024).filter_map(|visit| match *self.graph.vertex(visit.edge.to) {
            Vertex::Entry(group, _) if prepared.insert(group) => Some((group, visit.process)),
            _ => None,
        });
        let groups: Vec<_> = groups.take(2 * rayon::current_num_threads()).collect();
        let graph = self.graph;
        groups
            .par_iter()
            .with_max_len(1)
            .for_each(|&(group, process)| graph.group(group).prepare(&graph.process(process).cwd));
    }

    /// When processes start one another again with what they were given, what differs between their starts widens.
    fn next(&mut self, from: Visit<'g>, edge: &'g Edge) -> Visit<'g> {
        let is_derived = edge.process.is_some() && edge.effect.as_ref().is_some_and(code::is_derived);
        let (mut process, derivations) =
            (edge.process.unwrap_or(from.process), from.derivations + u32::from(is_derived));
        if let Vertex::Entry(group, place) = *self.graph.vertex(edge.to)
            && self.graph.entries(group)[place].role == Role::Main
            && derivations > 1
        {
            let earlier = *self.started.entry(group).or_insert(process);
            if earlier != process {
                process = self.graph.process_id(self.graph.process(process).widened(self.graph.process(earlier)));
                self.started.insert(group, process);
            }
        }
        process = self.among_others(edge.to, process);
        let is_in_test = matches!(*self.graph.vertex(from.edge.to), Vertex::Function { group, .. } if self.graph.entries(group)[0].role == Role::Test);
        let is_under_test = from.is_under_test || is_in_test && edge.process.is_some();
        Visit { edge, process, from: Some(self.visits.len() - 1), derivations, is_under_test }
    }

    /// A test suite starts the same script with hundreds of different variables. Past a few, those that differ widen.
    fn among_others(&mut self, vertex: VertexId, process: ProcessId) -> ProcessId {
        if matches!(
            self.graph.vertex(vertex),
            Vertex::Function { .. }
                | Vertex::Tool(Node::Unknown(_) | Node::Browser | Node::Reads(_) | Node::WorksOnPackage)
        ) {
            return process;
        }
        let (graph, starts) = (self.graph, self.starts.entry(vertex).or_default());
        if starts.processes.contains(&process) {
            return process;
        }
        let mut wide = process;
        if let Some(last) = starts.last.filter(|_| starts.processes.len() >= MAX_VARIANTS) {
            let own = graph.process(process);
            let covering = own.widened(graph.process(last));
            wide = graph.process_id(if starts.processes.len() >= MAX_STARTS {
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
    pub fn browser_at(&self, visit: Visit<'g>) -> Option<Vec<Step>> {
        match *self.graph.vertex(visit.edge.to) {
            Vertex::Tool(Node::Browser) => Some(self.chain(visit)),
            Vertex::Entry(group, place) => {
                let (_, steps) = self.graph.group(group).plain_browser().filter(|(first, _)| *first == place)?;
                Some(self.chain_on(visit, steps))
            }
            _ => None,
        }
    }

    /// The steps from the start to a visit.
    pub fn chain(&self, last: Visit<'g>) -> Vec<Step> {
        self.chain_on(last, &[])
    }

    /// The same, and then some more.
    pub fn chain_on(&self, last: Visit<'g>, more: &[Step]) -> Vec<Step> {
        let mut way: Vec<Visit<'_>> =
            std::iter::successors(Some(last), |visit| visit.from.map(|from| self.visits[from])).collect();
        way.reverse();
        let mut steps: Vec<Step> =
            way.iter().flat_map(|visit| self.graph.steps(visit.edge)).chain(more.iter().cloned()).collect();
        for at in 1..steps.len() {
            if steps[at].file.is_empty() {
                (steps[at].file, steps[at].line) = (steps[at - 1].file.clone(), steps[at - 1].line);
            }
        }
        steps
    }
}
