//! Which tests are worth working out. To pass one over is always safe: then the code under it may run.

use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::Flow;
use super::flow::graph::{ARGV, Definition, Key};
use super::library;
use super::term::{Input, Kind, NodeId, TokenId};

/// The nodes from which a node's value is made, as far as they are awake.
fn sources(flow: &Flow<'_>, node: NodeId, found: &mut Vec<NodeId>) {
    found.extend(&flow[node].inputs);
    match &flow[node].definition {
        Definition::Fold(_, operands) | Definition::Compound(_, operands) => found.extend(operands),
        Definition::Test(value) | Definition::Data(value, _) => found.push(*value),
        Definition::Member(object, key) => {
            found.extend([*object].into_iter().chain(if let Key::Computed(key) = key { Some(*key) } else { None }))
        }
        Definition::Call(site) | Definition::PlainCall(site) => {
            found.extend(flow[*site].args.iter().map(|part| part.node()).chain([flow[*site].callee]));
        }
        Definition::Object(token) => found.extend(flow[*token].contents),
        _ => {}
    }
    // `if (arg === '--full') isFull = true`
    let changes = if let Definition::Cell(token, _) = flow[node].definition {
        &flow[token].writes[..]
    } else {
        &flow[node].writes
    };
    for write in changes.iter().take(MAX_SOURCES).map(|&write| &flow[write]) {
        let (body, exprs) = (flow[write.function].body, &flow[write.function].exprs);
        let tests = body.into_iter().flat_map(|body| {
            std::iter::successors(write.context.condition, |&inner| body[inner].outer.condition).map(|id| body[id].test)
        });
        found.extend(tests.map(|test| exprs[test.0 as usize]));
    }
}

/// How many of a test's sources are looked at, the nearest first.
const MAX_SOURCES: usize = 1000;

/// Whether some source of `start` fits. Nodes for which none does are added to `unrelated`.
fn has_source(
    flow: &Flow<'_>,
    start: NodeId,
    unrelated: &mut FxHashSet<NodeId>,
    fits: impl Fn(NodeId) -> Option<bool>,
) -> bool {
    let (mut seen, mut found, mut next) = (FxHashSet::default(), vec![start], 0);
    while let Some(&node) = found.get(next) {
        next += 1;
        if unrelated.contains(&node) || !seen.insert(node) {
            continue;
        }
        match fits(node) {
            Some(true) => return true,
            _ if found.len() > MAX_SOURCES => {
                unrelated.insert(start);
                return false;
            }
            None => sources(flow, node, &mut found),
            Some(false) => {}
        }
    }
    unrelated.extend(seen);
    false
}

/// The answers so far. All the calls under a test ask about it.
#[derive(Default)]
pub struct Relevance {
    on_arguments: FxHashSet<NodeId>,
    not_on_arguments: FxHashSet<NodeId>,
    on_element: FxHashMap<NodeId, bool>,
}

impl Relevance {
    /// Whether a node may depend on the arguments of the process, or on which module is the main one.
    pub fn may_depend_on_arguments(&mut self, flow: &Flow<'_>, node: NodeId) -> bool {
        let depends = self.on_arguments.contains(&node)
            || has_source(flow, node, &mut self.not_on_arguments, |node| is_process_input(flow, node).then_some(true));
        self.on_arguments.extend(depends.then_some(node));
        depends
    }

    /// Whether a node may depend on the element that a loop of its own function is at.
    pub fn may_depend_on_element(&mut self, flow: &Flow<'_>, start: NodeId) -> bool {
        let function = flow[start].function;
        let fits = |node: NodeId| match flow[node].definition {
            _ if flow[node].function != function => Some(false),
            Definition::Element(_) => Some(true),
            Definition::Parameter(_) => Some(flow[function].syntax.is_some_and(|syntax| syntax.is_loop_body)),
            _ => None,
        };
        *self.on_element.entry(start).or_insert_with(|| has_source(flow, start, &mut FxHashSet::default(), fits))
    }
}

fn is_process_input(flow: &Flow<'_>, node: NodeId) -> bool {
    let parses = |&token: &TokenId| flow.library_term(token).is_some_and(library::gives_arguments);
    let is_input = match flow[node].definition {
        Definition::Constant(ref value) => *value.kind() == Kind::Process(Input::MainModule),
        // `Deno.args`
        Definition::Member(object, Key::Named("args" | "main")) => {
            flow[object].tokens.iter().any(|&token| flow.library_term(token).is_some())
        }
        // What a command line parser calls back gets the options.
        Definition::Parameter(_) => {
            flow[flow[flow[node].function].token].has_escaped
                && flow.library_calls.iter().any(|(token, _)| parses(token))
        }
        _ => false,
    };
    is_input || flow[node].tokens.iter().any(|token| *token == ARGV || parses(token))
}
