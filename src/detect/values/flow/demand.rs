//! Keeps the answers true although most functions sleep, and most tokens stay where they are made.
//!
//! Backwards, a *wanted* node wakes whatever can add a token to it. Forwards, a *tracked* token wakes wherever it can go.
//! Each of those can lead to more of both. All that one value leads to is its *slice*, and one that grows too large is widened.

use super::budget;
use super::build::Builder;
use super::graph::*;
use super::scope::{Interest, Look, Question};
use super::wake::{Exported, Mentions, wake, wake_importers, wake_mentions, wake_module, wake_word};
use crate::detect::syntax::{CallStyle, Context};
use crate::detect::values::term::{FunctionId, NodeId, Op, TokenId};
use crate::model::limits;

pub fn want(graph: &mut Graph<'_>, node: NodeId) {
    graph.slice = graph[node].slice;
    let is_boundary = matches!(graph[node].definition, Definition::Parameter(_) | Definition::Result(_));
    let is_open = is_boundary
        || matches!(graph[node].definition, Definition::Cell(token, _) if is_made(graph, token) && graph[token].interest == Interest::None);
    graph.admit_all(node);
    if is_open && !has_room(graph, node, is_boundary) {
        return graph.hold(node, UNFOLLOWED);
    }
    for at in 0..graph[node].inputs.len() {
        graph.want(graph[node].inputs[at]);
    }
    match graph[node].definition {
        Definition::Variable(_) => wake_mentions(graph, node, Mentions::Assigning),
        Definition::Parameter(_) => graph.track(graph[graph[node].function].token, Interest::Uses),
        Definition::Result(function) => wake(graph, function),
        Definition::Required(file) => _ = wake_module(graph, file),
        Definition::Member(object, _) => graph.want(object),
        Definition::Fold(Op::Iterate | Op::Column(_) | Op::Flatten | Op::Lookup, ref operands) => {
            graph.want(operands[0])
        }
        Definition::Call(site) => graph.want(graph[site].callee),
        Definition::Cell(token, _) => {
            match graph[token].kind {
                TokenKind::Namespace(file) => _ = wake_module(graph, file),
                _ => graph.track(token, Interest::Writes),
            }
            graph[token].delegate_nodes.clone().into_iter().for_each(|delegate| graph.want(delegate));
        }
        _ => {}
    }
}

/// Whether the current slice can grow. A parameter or a result, which `is_boundary`, counts to its size.
fn has_room(graph: &mut Graph<'_>, node: NodeId, is_boundary: bool) -> bool {
    if budget::stops_at(graph, node) {
        return false;
    }
    let limit =
        if graph.is_tangled() || graph.scope.question == Question::Loads { limits::SLICE / 4 } else { limits::SLICE };
    let size = &mut graph.slice_sizes[graph.slice.0 as usize];
    *size += u32::from(is_boundary);
    graph.sliced += u32::from(is_boundary && *size <= limit);
    *size <= limit
}

/// Whether a token has a place at which it is made, and so can be lost.
fn is_made(graph: &Graph<'_>, token: TokenId) -> bool {
    token > UNFOLLOWED && matches!(graph[token].kind, TokenKind::Object(_) | TokenKind::Function(..) | TokenKind::Data)
}

pub fn track(graph: &mut Graph<'_>, token: TokenId, interest: Interest) {
    if graph[token].interest >= interest || interest == Interest::Hot && budget::passes_over(graph, token) {
        return;
    }
    if token == ARGV && graph[token].interest == Interest::None {
        graph.scope.files.clone().into_iter().for_each(|file| wake_word(graph, file, "argv"));
    }
    let (slice, held) = (graph.slice, &mut graph[token]);
    let was_moving = held.is_moving();
    (held.interest, held.slice, held.is_dropped) = (interest, slice, false);
    if graph[token].aliases > limits::ALIASES || is_made(graph, token) && !has_room(graph, graph[token].node, false) {
        return lose(graph, token);
    }
    for at in 0..graph[token].holders.len() {
        let holder = graph[token].holders[at];
        if !was_moving && !graph[token].is_dropped {
            graph.work.push_back(Work::Release(holder, token));
        }
        follow(graph, holder, token);
    }
}

/// Stops following a token. Its properties and its parameters may hold anything, and if it is hot it escapes where it is made.
pub fn lose(graph: &mut Graph<'_>, token: TokenId) {
    if std::mem::replace(&mut graph[token].is_dropped, true) {
        return;
    }
    graph.hold(LOST, token);
    graph[token].cells.clone().into_iter().for_each(|(_, cell)| graph.hold(cell, UNFOLLOWED));
    if graph[token].interest == Interest::Hot && !budget::try_cut_short(graph) {
        graph.dropped += 1;
        escape_where_made(graph, token);
    }
}

/// In a tangle, the place at which an object escapes is shared by many. The call that makes the object says more about
/// whether that happens. False where no such object is left.
pub fn untangle(graph: &mut Graph<'_>) -> bool {
    let is_left = |&token: &TokenId| {
        let held = &graph[token];
        held.interest == Interest::Hot
            && held.has_escaped
            && !held.escapes_where_made
            && graph[graph[held.node].function].parent.is_some()
    };
    let left: Vec<TokenId> = (0..graph.tokens.len() as u32).map(TokenId).filter(is_left).collect();
    left.iter().for_each(|&token| escape_where_made(graph, token));
    !left.is_empty()
}

pub fn escape_where_made(graph: &mut Graph<'_>, token: TokenId) {
    if std::mem::replace(&mut graph[token].escapes_where_made, true) {
        return;
    }
    let made = graph[token].node;
    let mut b = Builder::new(graph, graph[made].function, graph[made].span, Context::default());
    let alone = b.holding(Definition::Object(token), token);
    b.graph[alone].interest = Interest::Hot;
    b.graph.hold(ESCAPED, token);
    b.escape(alone);
}

/// Wakes whatever can take a token from this node.
pub fn follow(graph: &mut Graph<'_>, node: NodeId, token: TokenId) {
    let (before, interest) = (graph[node].interest, graph[token].interest);
    if before >= interest || graph[token].is_dropped || node == ESCAPED || node == LOST {
        return;
    }
    graph.slice = graph[token].slice;
    let is_boundary = matches!(graph[node].definition, Definition::Parameter(_) | Definition::Result(_));
    let stops = if is_boundary { !has_room(graph, node, true) } else { budget::stops_at(graph, node) };
    if stops && is_made(graph, token) {
        return lose(graph, token);
    }
    (graph[node].interest, graph[node].slice) = (interest, graph.slice);
    let of_holder = interest.max(Interest::Uses);
    match graph[node].definition {
        Definition::Variable(_) if before < Interest::Uses => wake_mentions(graph, node, Mentions::of(interest)),
        Definition::Result(function) => graph.track(graph[function].token, of_holder),
        Definition::Required(file) if before == Interest::None => {
            let is_namespace = matches!(graph[token].kind, TokenKind::Namespace(own) if own == file)
                && graph.scope.view.source(file).is_ok_and(|source| !source.text.contains("module.exports"));
            wake_importers(graph, file, if is_namespace { Exported::Namespace } else { Exported::Anything });
        }
        Definition::Cell(_, "constructor") if interest == Interest::Hot && graph.scope.look == Look::First => {
            budget::try_cut_short(graph);
        }
        // Holding an instance is no way to call all that its class can do.
        Definition::Cell(token, "constructor") => graph.track(token, Interest::Uses),
        // Any file can read a global, so what is stored there has escaped already.
        Definition::Cell(GLOBAL, _) => {}
        Definition::Cell(token, key) => {
            graph.track(token, of_holder);
            if let (TokenKind::Namespace(file), Interest::None | Interest::Writes) = (&graph[token].kind, before) {
                let followed =
                    if key == ALL_KEYS { Exported::Anything } else { Exported::Name(key, Mentions::of(interest)) };
                wake_importers(graph, *file, followed);
                graph[token].barrels.clone().into_iter().for_each(|barrel| _ = graph.cell(barrel, key));
            }
        }
        _ => {}
    }
    for at in 0..graph[node].uses.len() {
        follow_use(graph, node, graph[node].uses[at]);
    }
}

pub fn follow_use(graph: &mut Graph<'_>, node: NodeId, used: Use) {
    let interest = graph[node].interest;
    graph.slice = graph[node].slice;
    match used {
        _ if interest == Interest::None => {}
        Use::Stored(write) => graph.want(graph[write].target),
        Use::Delegate(heir) if interest >= Interest::Uses => graph.track(heir, interest),
        Use::Argument(site) | Use::Receiver(site) => {
            let callee = graph[site].callee;
            match (used, &graph[callee].definition) {
                // In `object.method()` only the tracked object's own method matters, and `want_method` asks for that.
                (Use::Receiver(_), Definition::Member(object, Key::Named(_))) if *object == node => {
                    graph.admit_all(callee)
                }
                _ => graph.want(callee),
            }
            graph[site].wakes |= matches!(used, Use::Argument(_)) || graph[site].style != CallStyle::Plain;
            graph[site].targets.clone().into_iter().for_each(|target| wake_callee(graph, site, target));
            if interest == Interest::Hot {
                graph.unanswered.push(site);
                notice_escape(graph, site);
            }
        }
        _ => {}
    }
}

/// Asks for the method that a site calls on a tracked token.
pub fn want_method(graph: &mut Graph<'_>, site: SiteId, token: TokenId) {
    let is_object =
        matches!(graph[token].kind, TokenKind::Object(_) | TokenKind::Function(..) | TokenKind::Namespace(_));
    if let Definition::Member(_, Key::Named(name)) = graph[graph[site].callee].definition
        && is_object
        && graph[token].is_moving()
    {
        let method = graph.cell(token, name);
        graph.slice = graph[token].slice;
        graph.want(method);
    }
}

/// Wakes a function that a site calls, if a tracked token can get into it that way.
pub fn wake_callee(graph: &mut Graph<'_>, site: SiteId, function: FunctionId) {
    let uses_this = || {
        let text = graph[function].syntax.zip(graph.scope.view.source(graph[function].file).ok());
        text.is_none_or(|(syntax, source)| {
            ["this", "super"].iter().any(|word| source.mentions(word, syntax.span).next().is_some())
        })
    };
    if !graph[function].is_awake
        && (graph[site].wakes || graph[graph[site].receiver].interest > Interest::None && uses_this())
    {
        wake(graph, function);
    }
}

/// A call is an event if it hands something hot to code that is not read.
pub fn notice_escape(graph: &mut Graph<'_>, site: SiteId) {
    if graph[site].is_opaque && graph[site].escaping().any(|node| graph[node].interest == Interest::Hot) {
        heat_site(graph, site);
    }
}

pub fn heat_site(graph: &mut Graph<'_>, site: SiteId) {
    graph[site].heat += 1;
    match graph[site].heat {
        1 => graph.add_event(graph[site].function, Event::Call(site)),
        _ => graph.eventful.push(graph[site].function),
    }
}

/// Makes every call of the function an event, or every import of a module whose top level it is.
pub fn heat(graph: &mut Graph<'_>, function: FunctionId) {
    let is_passed_over = graph[function].parent.is_some() && budget::passes_over(graph, graph[function].token);
    if is_passed_over || std::mem::replace(&mut graph[function].has_effects, true) {
        return;
    }
    let file = graph[function].file;
    if let Some(module) = graph.modules.get_mut(&file).filter(|module| module.top == function) {
        std::mem::take(&mut module.imports)
            .into_iter()
            .for_each(|(importer, import)| graph.add_event(importer, Event::Import(import)));
        return wake_importers(graph, file, Exported::Anything);
    }
    graph.start_slice();
    // The lint warns of a wrapper that escapes where it is written, so it need not follow what holds one into other code.
    graph.track(
        graph[function].token,
        if graph.scope.question == Question::Loads { Interest::Uses } else { Interest::Hot },
    );
    graph[function].callers.clone().into_iter().for_each(|site| heat_site(graph, site));
}
