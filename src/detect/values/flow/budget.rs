//! How much of other files a flow may wake before it gives up.
//!
//! A flow starts with some files, and all others are *foreign* to it. It wakes those to work out values, and to find the callers
//! of what has effects. Either can spread through a whole library. A value that is given up on widens. Only a first look gives
//! up on callers, and it then notes that it was cut short.

use super::graph::*;
use super::scope::{Look, Question};
use crate::detect::modules::FileId;
use crate::detect::values::term::{FunctionId, NodeId, TokenId};
use crate::model::limits;

/// Notes that a function of a file has woken, with so many nodes.
pub fn spend(graph: &mut Graph<'_>, file: FileId, nodes: usize) {
    // A table of constants is large, and leads nowhere.
    const MAX_LINT_COST: usize = 500;
    if !graph.scope.starts_with(file) {
        let nodes = if graph.scope.question == Question::Loads { nodes.min(MAX_LINT_COST) } else { nodes };
        let Budget { on_calls, on_values, is_for_value, .. } = &mut graph.budget;
        *if *is_for_value { on_values } else { on_calls } += nodes;
    }
    if has_strayed(graph) {
        try_cut_short(graph);
    }
}

/// Whether values have been traced through so much foreign code that the rest of them widen.
pub fn has_strayed(graph: &Graph<'_>) -> bool {
    let Budget { on_calls, on_values, .. } = graph.budget;
    match (graph.scope.question, graph.scope.look) {
        (Question::Alone, _) => on_calls + on_values > limits::FOREIGN_NODES,
        (Question::Loads, _) | (_, Look::First) => on_values > limits::FOREIGN_NODES,
        _ => false,
    }
}

/// Whether the loaders that a function makes are followed. The lint has a flow for each file, so one that has strayed need not
/// work out the loads of others too. What they give is then not followed either.
pub fn follows_loaders_of(graph: &Graph<'_>, function: FunctionId) -> bool {
    graph.scope.question.follows_calls() || graph.scope.has(graph[function].file) || !has_strayed(graph)
}

fn is_foreign(graph: &Graph<'_>, node: NodeId) -> bool {
    !graph.scope.starts_with(graph[graph[node].function].file)
}

fn has_spent_on_calls(graph: &Graph<'_>) -> bool {
    graph.scope.look == Look::First && graph.budget.on_calls > limits::FOREIGN_NODES
}

/// Whether the slice that is being solved has to stop at a node.
pub fn stops_at(graph: &mut Graph<'_>, node: NodeId) -> bool {
    let is_spent = if graph.budget.is_for_value { has_strayed(graph) } else { has_spent_on_calls(graph) };
    let stops = is_spent && is_foreign(graph, node);
    if stops {
        try_cut_short(graph);
    }
    stops
}

/// Tries to pass something over, which only a first look may. False in a full one.
pub fn try_cut_short(graph: &mut Graph<'_>) -> bool {
    graph.budget.is_cut_short |= graph.scope.look == Look::First;
    graph.budget.is_cut_short
}

/// Whether a first look leaves a token that can have effects. What `new` makes leads to all that its methods touch, so it is
/// never followed. The rest of the files that the flow starts with always is, so each test gets to its own loads and spawns.
pub fn passes_over(graph: &mut Graph<'_>, token: TokenId) -> bool {
    let is_instance = matches!(graph[token].kind, TokenKind::Object(_)) && graph[token].prototype.is_some();
    (is_instance || has_spent_on_calls(graph) && is_foreign(graph, graph[token].node)) && try_cut_short(graph)
}
