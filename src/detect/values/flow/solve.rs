//! The worklist. It passes each token on by each use of its node, once. It ends because sets only grow.

use super::build::Builder;
use super::callees::{call, call_inherited_static, call_missing_method};
use super::graph::*;
use super::methods;
use crate::detect::pattern::ANY_TEXT;
use crate::detect::syntax::Context;
use crate::detect::values::library;
use crate::detect::values::term::{Kind, NodeId, ObjectClass, Term, TokenId};

pub fn solve(graph: &mut FlowGraph<'_>) {
    while !graph.work.is_empty() {
        while let Some(work) = graph.work.pop_front() {
            match work {
                SolverTask::Tokens(node) => pass_on(graph, node),
                SolverTask::Use(node, used, count) => {
                    (0..count as usize).for_each(|at| apply(graph, used, graph[node].tokens[at]))
                }
                SolverTask::Cell(cell) => connect_cell(graph, cell),
            }
        }
        for site in (0..graph.sites.len() as u32).map(SiteId) {
            call_missing_method(graph, site);
            call_inherited_static(graph, site);
        }
    }
}

fn pass_on(graph: &mut FlowGraph<'_>, node: NodeId) {
    while let Some(&token) = graph[node].tokens.get(graph[node].passed as usize) {
        graph[node].passed += 1;
        if matches!(node, ESCAPED | LENT | LOST) {
            sink(graph, token, node);
        }
        for at in 0..graph[node].uses.len() {
            apply(graph, graph[node].uses[at], token);
        }
    }
}

fn apply(graph: &mut FlowGraph<'_>, used: Use, token: TokenId) {
    let class = match graph[token].kind {
        TokenKind::Object(class) | TokenKind::Function(_, class) => Some(class),
        _ => None,
    };
    match used {
        Use::Copy(to)
            if class == Some(ObjectClass::Getter) && matches!(graph[to].definition, Definition::Member(..)) =>
        {
            call_getter(graph, to, token)
        }
        Use::Copy(to) => graph.hold(to, token),
        Use::Read(member) => {
            if let Definition::Member(object, key) = graph[member].definition {
                if class.is_some_and(ObjectClass::is_collection) && is_detached_method(graph, member, key) {
                    let mut b = Builder::new(graph, graph[member].function, graph[member].span, Context::default());
                    b.lose(object);
                    graph.hold(member, UNFOLLOWED);
                }
                read(graph, token, if let FlowKey::Named(name) = key { name } else { ALL_KEYS }, member);
            }
        }
        Use::Iterate(list) if let (Some(ObjectClass::Map), Some(pair)) = (class, graph[token].contents) => {
            graph.copy(pair, list)
        }
        Use::Flatten(list) if !class.is_some_and(ObjectClass::is_list) => graph.hold(list, token),
        Use::Iterate(list) | Use::Contents(list) | Use::Flatten(list) => match class {
            Some(class) if class.is_collection() => read(graph, token, ELEMENTS, list),
            _ if matches!(graph[token].kind, TokenKind::Data) => read(graph, token, ELEMENTS, list),
            // The repo's own classes may have methods of these names.
            _ if matches!(used, Use::Contents(_))
                && (class.is_some()
                    || !graph[list].is_list && !matches!(graph[list].definition, Definition::Fold(..))) => {}
            Some(ObjectClass::Plain)
                if graph[token].properties.iter().any(|(key, _)| *key == Some(FlowKey::Named("length"))) =>
            {
                read(graph, token, ALL_KEYS, list);
            }
            _ => graph.hold(list, if token == UNFOLLOWED { token } else { OPAQUE }),
        },
        Use::Changed(write) => change(graph, token, class, write),
        Use::Callee(site) => call(graph, site, token),
        Use::Delegate(heir) if !graph[heir].delegates.contains(&token) => {
            graph[heir].delegates.push(token);
            if graph[heir].prototype.is_none() {
                run_getters(graph, token, graph[heir].node);
            }

            graph[heir].cells.clone().into_iter().for_each(|(key, cell)| inherit(graph, heir, token, key, cell));
        }
        Use::Receiver(_) | Use::Delegate(_) | Use::Stored | Use::Argument(_) => {}
    }
}

/// Whether a collection's method is taken to be called later, where no model can see it: `const add = list.push.bind(list)`.
fn is_detached_method(graph: &FlowGraph<'_>, member: NodeId, key: FlowKey<'_>) -> bool {
    let is_kept = |used: &Use| matches!(used, Use::Receiver(_) | Use::Copy(_) | Use::Argument(_) | Use::Stored);
    matches!(key, FlowKey::Named(name) if (0..3).any(|args| methods::is_of_collections(name, args)))
        && !graph[member].tokens.contains(&UNFOLLOWED)
        && !graph[member].uses.iter().any(|used| matches!(used, Use::Receiver(site) if graph[*site].is_replaced))
        && graph[member].uses.iter().any(is_kept)
}

fn is_index(key: &str) -> bool {
    key == ALL_KEYS || key == ANY_KEY || key.bytes().all(|byte| byte.is_ascii_digit())
}

/// Sends `token[key]` to a node.
fn read<'a>(graph: &mut FlowGraph<'a>, token: TokenId, key: &'a str, to: NodeId) {
    match graph[token].kind.clone() {
        TokenKind::Primitive => graph.hold(to, OPAQUE),
        TokenKind::Opaque | TokenKind::Data => graph.hold(to, token),
        TokenKind::Library(object) => {
            let key = if key.starts_with('\0') { ANY_TEXT } else { key };

            if library::is_argv(&object, key) {
                return graph.hold(to, ARGV);
            }
            let (members, is_launcher) = graph.library_members.get(&(token, key)).cloned().unwrap_or_else(|| {
                let is_launcher = matches!(object.kind(), Kind::External(name) if library::may_be_launcher(name, key));
                let members =
                    library::coarse_member(&object, key).alternatives().iter().map(|it| graph.library(it)).collect();
                graph.library_members.entry((token, key)).or_insert((members, is_launcher)).clone()
            });
            graph.launcher_reads.extend(is_launcher.then_some((to, token)));
            members.into_iter().for_each(|member| graph.hold(to, member));
        }
        TokenKind::Object(class) if class.is_collection() && matches!(key, "length" | "size") => {
            graph.hold(to, PRIMITIVE)
        }
        kind => {
            // The constructor of a function makes code from text, so what it is given gets out of sight.
            if key == "constructor" && matches!(kind, TokenKind::Function(..)) {
                graph.hold(to, OPAQUE);
            }
            let is_list = matches!(kind, TokenKind::Object(class) if class.is_list());
            let key = if is_list && is_index(key) { ELEMENTS } else { key };
            let cell = graph.cell(token, key);
            graph.copy(cell, to);
        }
    }
}

/// Sends a delegate's property to the cell of its heir.
fn inherit<'a>(graph: &mut FlowGraph<'a>, heir: TokenId, delegate: TokenId, key: &'a str, cell: NodeId) {
    let is_absent = match graph[delegate].kind {
        TokenKind::Primitive => true,
        TokenKind::Namespace(file) => {
            key == "default" && matches!(graph[heir].kind, TokenKind::Namespace(_))
                || !key.starts_with('\0') && !graph.view.may_export(file, key)
        }
        _ => false,
    };
    // A literal's own property hides that of a prototype, and that of a spread before it.
    let is_hidden =
        || graph[heir].properties.iter().rev().map_while(|(own, _)| *own).any(|own| own == FlowKey::Named(key));
    if !is_absent
        && key != ANY_KEY
        && (key == "default"
            || graph[heir].writes.iter().any(|&write| graph[write].change == Change::Delegate)
            || !is_hidden())
    {
        read(graph, delegate, key, cell);
    }
}

fn connect_cell(graph: &mut FlowGraph<'_>, cell: NodeId) {
    let Definition::Cell(token, key) = graph[cell].definition else { return };
    let earlier = graph[token].cells.partition_point(|&(_, other)| other < cell);
    let others: Vec<(&str, NodeId)> = match key {
        ANY_KEY | ALL_KEYS => graph[token].cells[..earlier].to_vec(),
        _ => [ANY_KEY, ALL_KEYS].into_iter().filter_map(|key| Some((key, *graph.cells.get(&(token, key))?))).collect(),
    };
    for (other_key, other) in others.into_iter().filter(|&(_, other)| other < cell) {
        match (key, other_key) {
            _ if [key, other_key].iter().any(|key| key.starts_with("set ") || *key == "__proto__") => {}
            ("constructor" | "prototype" | ELEMENTS, _) | (_, "constructor" | "prototype" | ELEMENTS) => {}
            (ANY_KEY, _) | (_, ALL_KEYS) => graph.copy(cell, other),
            _ => graph.copy(other, cell),
        }
    }
    if key == "__proto__" {
        graph[token].delegate_nodes.clone().into_iter().for_each(|prototype| graph.copy(prototype, cell));
        graph.hold(cell, OPAQUE);
    } else if key.starts_with("set ") && key != ALL_SETTERS {
        let all = graph.cell(token, ALL_SETTERS);
        graph.copy(cell, all);
    }
    graph[token].delegates.clone().into_iter().for_each(|delegate| inherit(graph, token, delegate, key, cell));
    if key != "constructor" {
        graph.sinks_of(token).for_each(|sink| graph.copy(cell, sink));
    }
    if graph[token].may_hold_anything() {
        graph.hold(cell, UNFOLLOWED);
    }
    let is_defined = || graph[token].properties.iter().any(|(own, _)| *own == Some(FlowKey::Named(key)));
    if key == "prototype" && matches!(graph[token].kind, TokenKind::Function(..)) && !is_defined() {
        let mut b = Builder::new(graph, graph[cell].function, graph[cell].span, Context::default());
        let prototype = b.object(&[(Some(FlowKey::Named("constructor")), b.graph[token].node)]);
        b.define(token, Some(FlowKey::Named(key)), prototype);
    }
}

/// A token has reached `ESCAPED`, `LENT` or `LOST`, and so has all that can be got from it.
fn sink(graph: &mut FlowGraph<'_>, token: TokenId, sink: NodeId) {
    let held = &mut graph[token];
    match (sink, &held.kind) {
        // A package changes data, such as a callback's result. It has no use for the properties of a function or of a module.
        (LENT, &TokenKind::Function(function, _)) => return graph.copy(graph[function].result, LENT),
        (LENT, TokenKind::Namespace(_)) => return,
        (LENT, _) => held.is_lent = true,
        (LOST, _) => held.is_lost = true,
        _ => held.has_escaped = true,
    }
    let cells: Vec<NodeId> =
        held.cells.iter().filter(|(key, _)| *key != "constructor").map(|&(_, cell)| cell).collect();
    let mut contents = [&cells[..], &held.delegate_nodes].concat();
    if let TokenKind::Function(function, _) = held.kind {
        contents.push(graph[function].result);
        let given = if sink == LOST { UNFOLLOWED } else { OPAQUE };
        graph[function].parameters.clone().into_iter().for_each(|(_, parameter)| graph.hold(parameter, given));
    }
    if sink == LOST && graph[token].may_hold_anything() {
        cells.into_iter().for_each(|cell| graph.hold(cell, UNFOLLOWED));
    }
    contents.into_iter().for_each(|node| graph.copy(node, sink));
}

fn call_getter(graph: &mut FlowGraph<'_>, member: NodeId, getter: TokenId) {
    let Definition::Member(object, _) = graph[member].definition else { return };
    let is_called = |input: &NodeId| matches!(graph[*input].definition, Definition::Call(_));
    if let Some(Definition::Call(site)) =
        graph[member].inputs.iter().copied().find(is_called).map(|call| graph[call].definition.clone())
    {
        return graph.hold(graph[site].callee, getter);
    }
    let mut b = Builder::new(graph, graph[member].function, graph[member].span, Context::default());
    let callee = b.holding(Definition::Tokens, getter);
    let result = b.call(callee, object, Vec::new());
    graph.copy(result, member);
}

/// A spread runs the getters of what it copies: `{ ...lazy }`.
fn run_getters(graph: &mut FlowGraph<'_>, object: TokenId, copy: NodeId) {
    let is_getter = |value: NodeId| matches!(graph[value].definition, Definition::Object(token) if matches!(graph[token].kind, TokenKind::Function(_, ObjectClass::Getter)));
    let keys: Vec<FlowKey<'_>> =
        graph[object].properties.iter().filter_map(|&(key, value)| key.filter(|_| is_getter(value))).collect();
    for key in keys {
        let mut b = Builder::new(graph, graph[copy].function, graph[copy].span, Context::default());
        let object = b.holding(Definition::Tokens, object);
        b.read(object, key);
    }
}

fn change(graph: &mut FlowGraph<'_>, token: TokenId, class: Option<ObjectClass>, id: WriteId) {
    let Some(class) = class else { return change_outside(graph, token, id) };
    let write = graph[id];
    let key = match write.change {
        Change::Store(FlowKey::Named(name)) if !class.is_list() || !is_index(name) => name,
        Change::Store(_) if class.is_list() => ELEMENTS,
        Change::Store(_) => ANY_KEY,
        Change::Delegate => {
            graph[token].writes.push(id);
            return graph.delegate(token, write.value);
        }
        Change::Set(_) if class == ObjectClass::Map => ELEMENTS,
        Change::Set(_) => return,
        _ if class.is_list() => ELEMENTS,
        _ => return,
    };
    graph[token].writes.push(id);
    let cell = graph.cell(token, key);
    graph.copy(write.value, cell);
    if let Change::Set(key) = write.change {
        graph.copy(key, cell);
    }
}

/// A write to something that the repo's code did not make.
fn change_outside(graph: &mut FlowGraph<'_>, token: TokenId, id: WriteId) {
    let Write { function, span, context, change, value, .. } = graph[id];
    let mut b = Builder::new(graph, function, span, context);
    match (b.graph[token].kind.clone(), change) {
        (TokenKind::Primitive, _) => return,
        (TokenKind::Library(object), Change::Store(FlowKey::Named(key))) if library::is_argv(&object, key) => {
            let (argv, list) = (b.graph[ARGV].node, b.iterate(value));
            b.change(argv, Change::Rearrange, list);
        }
        // `process.env = { ...process.env, NAME: 'a' }` sets that variable, and any other object may lack each of them.
        (TokenKind::Library(object), Change::Store(FlowKey::Named("env")))
            if library::member(&object, "env") == Term::external("process:env") =>
        {
            let environment = b.constant(Term::external("process:env"));
            let listed = if let Definition::Object(it) = b.graph[value].definition {
                b.graph[it].properties.clone()
            } else {
                Vec::new()
            };
            let is_old =
                |node: NodeId| matches!(b.graph[node].definition, Definition::Member(_, FlowKey::Named("env")));
            if !listed.iter().any(|&(key, value)| key.is_none() && is_old(value)) {
                b.change(environment, Change::Store(FlowKey::Computed(UNKNOWN)), UNDEFINED);
            }
            for (key, value) in listed {
                key.map(|key| b.change(environment, Change::Store(key), value));
            }
        }
        (TokenKind::Library(object), _) => {
            b.graph.library_writes.push((token, id));
            // The environment holds copies, as text.
            if object != Term::external("process:env") && change != Change::Store(FlowKey::Named("env")) {
                b.lend(value);
            }
        }
        (TokenKind::Data, _) => b.graph[token].writes.push(id),
        _ if token == UNFOLLOWED => b.graph.copy(value, LOST),
        _ if token == PACKAGE => b.lend(value),
        _ => {}
    }
    b.escape(value);
}
