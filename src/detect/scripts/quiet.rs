//! The tasks of a monorepo from which a search would find nothing. Each script that depends on one passes it over, so the work
//! does not grow with the square of the workspaces.

use std::ops::ControlFlow;

use rustc_hash::FxHashSet;

use super::graph::{Edge, ProcessId, Vertex, VertexId};
use super::search::{Search, Visit};
use crate::detect::tools::Node;

/// Whether the task that a visit comes to is quiet, as are all those that it needs. Any other vertex is not.
pub fn is_quiet(search: &Search<'_>, visit: &Visit<'_>) -> bool {
    is_task(search, visit.edge) && task_is_quiet(search, visit.edge.to, visit.process, &mut FxHashSet::default())
}

fn is_task(search: &Search<'_>, edge: &Edge) -> bool {
    matches!(search.graph.vertex(edge.to), Vertex::Tool(Node::Task(_)))
}

/// A task that leads into a cycle is never quiet, so the answer is the same whichever task is asked about first.
fn task_is_quiet(
    search: &Search<'_>,
    task: VertexId,
    process: ProcessId,
    open: &mut FxHashSet<(VertexId, ProcessId)>,
) -> bool {
    let graph = search.graph;
    *graph.caches.quiet_tasks.get_eagerly((task, process, graph.allows_first_look, search.enters_code), || {
        let edges = graph
            .edges(task, process)
            .iter()
            .map(|edge| Edge { process: edge.process.or(Some(process)), ..edge.clone() });
        let (needed, own): (Vec<Edge>, Vec<Edge>) = edges.partition(|edge| is_task(search, edge));
        // One that is come to again is still open, since the memo has the answer for any other.
        open.insert((task, process))
            && finds_nothing(search.another(), &own)
            && needed.iter().all(|edge| task_is_quiet(search, edge.to, edge.process.unwrap_or(process), open))
    })
}

fn finds_nothing<'g>(mut search: Search<'g>, start: &'g [Edge]) -> bool {
    let mut has_found = false;
    let too_many = search.walk(start, |search, visit| {
        has_found = match search.graph.vertex(visit.edge.to) {
            Vertex::Tool(Node::Unknown(_) | Node::Overridden) => search.enters_code,
            _ => is_task(search, visit.edge) || search.browser_at(visit).is_some(),
        };
        if has_found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    !has_found && too_many.is_none() && !search.is_cut_short
}
