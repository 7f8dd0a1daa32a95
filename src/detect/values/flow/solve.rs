//! The worklist. It passes each token on by each use of its node, once. It ends because sets only grow.

use super::build::Builder;
use super::graph::*;
use super::{builtins, methods, modules};
use crate::detect::modules::FileSpan;
use crate::detect::pattern::ANY_TEXT;
use crate::detect::syntax::{CallStyle, Context, Convention, ExprKind, Operator};
use crate::detect::values::library::{self, Behaviour};
use crate::detect::values::term::{
    FramePosition, FunctionId, Kind, LoaderKind, MADE, NodeId, ObjectClass, Op, Term, TokenId,
};
use crate::model::limits;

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
        (0..graph.sites.len() as u32).for_each(|site| call_missing_method(graph, SiteId(site)));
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
                if matches!(class, Some(ObjectClass::Array | ObjectClass::Set | ObjectClass::Map))
                    && is_detached_method(graph, member, key)
                {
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
        Use::Flatten(list) if !matches!(class, Some(ObjectClass::Array | ObjectClass::Set)) => graph.hold(list, token),
        Use::Iterate(list) | Use::Contents(list) | Use::Flatten(list) => match class {
            Some(ObjectClass::Array | ObjectClass::Set | ObjectClass::Map) => read(graph, token, ELEMENTS, list),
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
        TokenKind::Object(ObjectClass::Array | ObjectClass::Set | ObjectClass::Map)
            if matches!(key, "length" | "size") =>
        {
            graph.hold(to, PRIMITIVE)
        }
        kind => {
            // The constructor of a function makes code from text, so what it is given gets out of sight.
            if key == "constructor" && matches!(kind, TokenKind::Function(..)) {
                graph.hold(to, OPAQUE);
            }
            let key = if matches!(kind, TokenKind::Object(ObjectClass::Array | ObjectClass::Set)) && is_index(key) {
                ELEMENTS
            } else {
                key
            };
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
            ("constructor" | "prototype" | ELEMENTS, _) | (_, "constructor" | "prototype" | ELEMENTS) => {}
            (ANY_KEY, _) | (_, ALL_KEYS) => graph.copy(cell, other),
            _ => graph.copy(other, cell),
        }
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
        // A package changes data. It has no use for the properties of a function or of a module.
        (LENT, TokenKind::Function(..) | TokenKind::Namespace(_)) => return,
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
    let write = graph[id];
    let key = match (write.change, class) {
        (_, None) => return change_outside(graph, token, id),
        (Change::Store(FlowKey::Named(name)), _)
            if !matches!(class, Some(ObjectClass::Array | ObjectClass::Set)) || !is_index(name) =>
        {
            name
        }
        (Change::Store(_), Some(ObjectClass::Array | ObjectClass::Set)) | (Change::Set(_), Some(ObjectClass::Map)) => {
            ELEMENTS
        }
        (Change::Store(_), _) => ANY_KEY,
        (Change::Delegate, _) => {
            graph[token].writes.push(id);
            return graph.delegate(token, write.value);
        }
        (Change::Set(_), _) => return,
        (_, Some(ObjectClass::Array | ObjectClass::Set)) => ELEMENTS,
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

fn call(graph: &mut FlowGraph<'_>, site: SiteId, callee: TokenId) {
    let result = graph[site].result;
    match graph[callee].kind.clone() {
        TokenKind::Function(function, _) => {
            graph[site].targets.push(function);
            graph[function].callers.push(site);
            graph.copy(graph[function].result, result);
            if graph[site].style == CallStyle::New {
                graph.copy(graph[site].receiver, result);
            }
            bind(graph, site, function);
        }
        TokenKind::Library(value) => call_library(graph, site, callee, &value),
        TokenKind::Opaque if callee == UNFOLLOWED => {
            graph.hold(result, UNFOLLOWED);
            hand_arguments_to(graph, site, LOST);
            call_opaque(graph, site);
        }
        TokenKind::Opaque if callee == PACKAGE => {
            hand_arguments_to(graph, site, LENT);
            // What a package makes has methods that are the package's too.
            if graph[site].models.is_empty() {
                graph.hold(result, PACKAGE);
            }
            call_opaque(graph, site);
        }
        TokenKind::Opaque | TokenKind::Data => call_opaque(graph, site),
        _ => {}
    }
}

fn call_opaque(graph: &mut FlowGraph<'_>, site: SiteId) {
    if graph[site].models.is_empty() {
        graph.hold(graph[site].result, OPAQUE);
    }
    if !std::mem::replace(&mut graph[site].is_opaque, true) {
        hand_arguments_to(graph, site, ESCAPED);
        if hands_back(graph, site) {
            hand_arguments_to(graph, site, LOST);
        }
    }
}

fn hand_arguments_to(graph: &mut FlowGraph<'_>, site: SiteId, sink: NodeId) {
    graph[site].escaping().collect::<Vec<_>>().into_iter().for_each(|node| graph.copy(node, sink));
}

/// Whether a call gives its arguments to other code of the repo, which may change them: `bus.emit('config', config)`.
fn hands_back(graph: &FlowGraph<'_>, site: SiteId) -> bool {
    let Ok(source) = graph.view.source(graph[graph[site].function].file) else { return false };
    let mentions = |word, span| source.mentions(word, span).next().is_some();
    match &graph[graph[site].callee].definition {
        Definition::Member(_, FlowKey::Named("emit" | "emitAsync" | "emitSerial" | "callHook" | "enterWith")) => true,
        Definition::Member(_, FlowKey::Named("run")) => {
            graph[site].args.len() > 1 && mentions("AsyncLocalStorage", source.whole())
        }
        _ => graph[site].style == CallStyle::New && mentions("CustomEvent", graph[site].span),
    }
}

fn call_library(graph: &mut FlowGraph<'_>, site: SiteId, callee: TokenId, value: &Term) {
    let result = graph[site].result;
    let called = library::called(value);
    if matches!(called.kind(), Kind::Loader(kind) if *kind != LoaderKind::Resolve) {
        link(graph, site);
    }
    let Kind::External(name) = called.kind() else {
        if matches!(*called.kind(), Kind::Spawner(convention) if may_configure(graph, site, convention)) {
            let spawner = graph.library(&called);
            graph.hold(result, spawner);
        }
        return call_opaque(graph, site);
    };
    if library::is_command_line(name) || library::changes_folder(name) {
        graph.library_calls.push((callee, site));
    }
    let behaviour = library::behaviour(name);
    if matches!(behaviour, Behaviour::Modelled | Behaviour::Passes | Behaviour::MakesData) {
        let Site { function, span, context, model_depth, .. } = graph[site];
        // A model's own call may reach the same builtin, without end: `setTimeout(...[setTimeout, run])`.
        if model_depth >= limits::MODEL_DEPTH {
            return call(graph, site, UNFOLLOWED);
        }
        let earlier_sites = graph.sites.len();
        let mut b = Builder::new(graph, function, span, context);
        let model = builtins::model(&mut b, name, site);
        b.add_model(site, model);
        graph.sites[earlier_sites..].iter_mut().for_each(|made| made.model_depth = model_depth + 1);
    }
    if &**name == ":JSON.stringify" {
        let Site { function, span, context, .. } = graph[site];
        builtins::model(&mut Builder::new(graph, function, span, context), name, site);
    }
    let is_stubbing = matches!(
        graph[graph[site].callee].definition,
        Definition::Member(_, FlowKey::Named("spyOn" | "stub" | "replace" | "replaceProperty"))
    );
    if behaviour == Behaviour::Tests && is_stubbing || library::split(name).0 == "vm" {
        hand_arguments_to(graph, site, LENT);
    }
    match behaviour {
        Behaviour::Modelled => {}
        Behaviour::Compiles => {
            let made = graph.library(&Term::external(MADE));
            graph.hold(result, made);
            call_opaque(graph, site);
        }
        Behaviour::Looks => graph.hold(result, OPAQUE),
        // Only a callback can be called, and that is never the first argument.
        Behaviour::Pure | Behaviour::MakesData => {
            graph[site].modelled_args = graph[site].modelled_args.max(usize::from(graph[site].targets.is_empty()));
            call_opaque(graph, site);
        }
        // `expect(a).toBe(b)` and `program.command(a).action(b)` stay what they are along the chain.
        _ if behaviour == Behaviour::Tests || library::is_command_line(name) => {
            let chained = graph.library(&library::chained(name));
            graph.hold(result, chained);
            call_opaque(graph, site);
        }
        Behaviour::Opaque if library::may_change_arguments(name) => call(graph, site, PACKAGE),
        _ => call_opaque(graph, site),
    }
}

/// Has a computed load give the modules that it is known to load. Until those are known, it may give any of the repo's.
fn link(graph: &mut FlowGraph<'_>, site: SiteId) {
    let Site { function, span, context, result, .. } = graph[site];
    let place = FileSpan { file: graph[function].file, span };
    let mut links = graph.slice.links.iter().filter(|linked| linked.place == place).peekable();
    if links.peek().is_none() {
        graph.hold(result, UNFOLLOWED);
    }
    for linked in links {
        let module =
            modules::module_value(&mut Builder::new(graph, function, span, context), &linked.target, linked.is_require);
        graph.copy(module, result);
    }
}

/// Whether a call may be one like `$({ cwd })`, which gives another spawner.
fn may_configure(graph: &FlowGraph<'_>, site: SiteId, convention: Convention) -> bool {
    let is_text = |node: NodeId| {
        matches!(
            graph[node].definition,
            Definition::Literal(ExprKind::Text(_)) | Definition::Fold(Op::Js(Operator::Concat), _)
        )
    };
    graph[site].style == CallStyle::Plain
        && matches!(convention, Convention::Template | Convention::Argv | Convention::Fork)
        && matches!(graph[site].args[..], [ListPart::One(only)] if !is_text(only))
}

/// A method that is not there, on an object that has escaped, may be one that other code has added.
fn call_missing_method(graph: &mut FlowGraph<'_>, site: SiteId) {
    let has_escaped =
        |token: &TokenId| [*token].iter().chain(&graph[*token].delegates).any(|&token| graph[token].has_escaped);
    let is_missing = graph[graph[site].callee].tokens.is_empty() && graph[site].models.is_empty();
    let is_method = matches!(graph[graph[site].callee].definition, Definition::Member(_, key) if !matches!(key, FlowKey::Named(name) if name.starts_with("set ")));
    let is_plain = |token: &&TokenId| {
        matches!(graph[**token].kind, TokenKind::Object(ObjectClass::Plain) | TokenKind::Function(..))
    };
    if is_missing && is_method && graph[graph[site].receiver].tokens.iter().filter(is_plain).any(has_escaped) {
        graph.hold(graph[site].callee, OPAQUE);
    }
}

/// Sends a call's arguments to the parameters. From a spread on, any argument may be at any place.
fn bind(graph: &mut FlowGraph<'_>, site: SiteId, function: FunctionId) {
    let certain = graph[site].args.iter().take_while(|part| matches!(part, ListPart::One(_))).count();
    for at in 0..graph[function].parameters.len() {
        let (position, parameter) = graph[function].parameters[at];
        let range = match position {
            FramePosition::At(0) => {
                graph.copy(graph[site].receiver, parameter);
                continue;
            }
            FramePosition::At(number) if number as usize <= certain => number as usize - 1..number as usize,
            FramePosition::At(number) | FramePosition::From(number) => {
                certain.min(number as usize - 1)..graph[site].args.len()
            }
        };
        range.for_each(|arg| graph.copy(graph[site].args[arg].node(), parameter));
    }
}
