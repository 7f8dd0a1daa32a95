//! What a call does with each token that reaches its callee: a function of the repo, a part of a library, or code that is not read.

use super::build::Builder;
use super::graph::*;
use super::{builtins, modules};
use crate::detect::modules::FileSpan;
use crate::detect::syntax::{CallStyle, Convention, ExprKind, Operator};
use crate::detect::values::library::{self, Behaviour};
use crate::detect::values::term::{
    FramePosition, FunctionId, Kind, LoaderKind, MADE, NodeId, ObjectClass, Op, Term, TokenId,
};
use crate::model::limits;

pub fn call(graph: &mut FlowGraph<'_>, site: SiteId, callee: TokenId) {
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
pub fn call_missing_method(graph: &mut FlowGraph<'_>, site: SiteId) {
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

/// A parent that is not read makes instances of the class that its method is called on: `Report.findOne()`, `Steps.from(list)`.
pub fn call_inherited_static(graph: &mut FlowGraph<'_>, site: SiteId) {
    let Site { function, span, context, callee, receiver, .. } = graph[site];
    let is_unescaped_heir = |&token: &TokenId| {
        matches!(graph[token], Token { kind: TokenKind::Function(..), prototype: Some(_), has_escaped: false, .. })
    };
    let is_foreign = |&token: &TokenId| matches!(graph[token].kind, TokenKind::Opaque | TokenKind::Library(_));
    if matches!(graph[callee].definition, Definition::Member(..))
        && graph[callee].tokens.iter().any(is_foreign)
        && let Some(class) = graph[receiver].tokens.iter().copied().find(is_unescaped_heir)
    {
        let mut b = Builder::new(graph, function, span, context);
        let class = b.holding(Definition::Tokens, class);
        b.escape(class);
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
