//! Wakes functions. One that sleeps is not parsed and has no nodes, so the text alone must say which ones matter.

use std::cell::OnceCell;

use super::build::Builder;
use super::graph::*;
use super::scope::Interest;
use super::{bodies, budget};
use crate::detect::modules::{FileId, Target};
use crate::detect::shell::is_among;
use crate::detect::syntax::scan::{self, Hit, HitKind, is_word_byte};
use crate::detect::syntax::{ParseError, word_offsets};
use crate::detect::values::term::{FunctionId, NodeId};

pub fn wake(graph: &mut Graph<'_>, function: FunctionId) {
    if std::mem::replace(&mut graph[function].is_awake, true) {
        return;
    }
    let (file, syntax) = (graph[function].file, graph[function].syntax);
    let facts = graph.scope.view.source(file).map_err(String::clone).and_then(|source| {
        let body = syntax.map_or_else(|| source.top_level(), |function| source.body(function));
        Ok((source, body.map_err(|error| error.to_string())?))
    });
    graph.awake_files.extend(syntax.is_none().then_some(file));
    match facts {
        Ok((source, body)) => {
            let before = graph.nodes.len();
            bodies::build(graph, function, source, body);
            budget::spend(graph, file, graph.nodes.len() - before);
            if syntax.is_none() && graph.scope.question.sees_spawns() {
                let unread = graph.scope.unread(file).map(|unread| unread.why.to_owned());
                let reasons = source.is_partial().then(|| ParseError::TooLarge.to_string()).into_iter().chain(unread);
                reasons.for_each(|reason| graph.add_event(function, Event::Unreadable(reason)));
            }
        }
        Err(reason) => {
            graph.add_event(function, Event::Unreadable(reason));
            // What it gives is not known.
            let mut b = Builder::new(graph, function, Default::default(), Default::default());
            b.give_back(UNKNOWN);
            if syntax.is_none() {
                let module = b.graph.module(file);
                let (namespace, required) = (module.namespace, module.required);
                b.define(namespace, None, UNKNOWN);
                b.assign(required, Change::Assign, UNKNOWN);
            }
        }
    }
    graph.work.push_back(Work::Bind(function));
    if graph.scope.view.linker.is_exhaustive && graph.scope.is_searched(file) {
        graph[function].inner.clone().into_iter().for_each(|inner| wake(graph, inner));
    }
}

pub fn wake_module(graph: &mut Graph<'_>, file: FileId) -> FunctionId {
    let top = graph.module(file).top;
    wake(graph, top);
    top
}

/// Wakes every function in `function` that holds one of the sorted offsets.
fn wake_around(graph: &mut Graph<'_>, function: FunctionId, offsets: &[u32]) {
    wake(graph, function);
    for at in 0..graph[function].inner.len() {
        let inner = graph[function].inner[at];
        let span = graph[inner].syntax.map(|syntax| syntax.span).unwrap_or_default();
        let from = &offsets[offsets.partition_point(|&offset| offset < span.start)..];
        if let within @ [_, ..] = &from[..from.partition_point(|&offset| offset < span.end)] {
            wake_around(graph, inner, within);
        }
    }
}

pub fn wake_places(graph: &mut Graph<'_>, file: FileId, offsets: &[u32]) {
    if !offsets.is_empty() {
        let top = graph.module(file).top;
        wake_around(graph, top, offsets);
    }
}

/// Wakes the code of a file that has a word.
pub fn wake_word(graph: &mut Graph<'_>, file: FileId, word: &str) {
    if let Some(source) = graph.scope.view.source(file).ok().filter(|it| it.has_word(word) && graph.scope.enters(file))
    {
        wake_places(graph, file, &source.mentions(word, source.whole()).collect::<Vec<_>>());
    }
}

/// Wakes the code that sets a variable by a computed name: `process.env[name] = value`.
pub fn wake_computed_variables(graph: &mut Graph<'_>, file: FileId) {
    let Some(source) = graph.scope.view.source(file).ok().filter(|_| graph.scope.enters(file)) else { return };
    let is_assigned = |&at: &usize| {
        let after = source.text[at..].split_once(']').map_or("", |(_, after)| after.trim_start());
        after.trim_start_matches(['?', '|']).strip_prefix('=').is_some_and(|value| !value.starts_with('='))
    };
    let places = memchr::memmem::find_iter(source.text.as_bytes(), "env[").filter(is_assigned);
    wake_places(graph, file, &places.map(|at| at as u32).collect::<Vec<_>>());
}

/// Which mentions of a name matter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mentions {
    /// Those that may give it another value.
    Assigning,
    /// Those that may change its object, or hand it on.
    Changing,
    All,
}

impl Mentions {
    pub fn of(interest: Interest) -> Self {
        if interest == Interest::Writes { Self::Changing } else { Self::All }
    }

    /// Whether the mention of a name between two texts may be one of these.
    fn fit(self, before: &str, after: &str) -> bool {
        const READING_METHODS: &str = "includes has get join map filter find findIndex some every forEach indexOf slice concat \
            flatMap reduce at keys values entries test";
        let reads_member = || {
            let member = after.trim_start().strip_prefix("?.").or(after.trim_start().strip_prefix('.'))?;
            let (key, rest) = member.split_at(member.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '$')?);
            let is_read = rest.starts_with(['.', ')', ';', '?'])
                && !rest.starts_with("??")
                && !rest.starts_with("?.(")
                && !before.ends_with("delete ");
            Some(
                is_read && !is_among(key, "push add set __proto__")
                    || rest.starts_with('(') && is_among(key, READING_METHODS),
            )
        };
        match self {
            Self::Assigning => !after.starts_with(['.', '(', '[']),
            Self::Changing => !(before.ends_with("...") || before.ends_with(" of ") || reads_member() == Some(true)),
            Self::All => true,
        }
    }
}

/// Wakes the functions that name a variable.
pub fn wake_mentions(graph: &mut Graph<'_>, node: NodeId, which: Mentions) {
    let function = graph[node].function;
    let Definition::Variable(variable) = &mut graph[node].definition else { return };
    let Variable { name, scope, may_be_assigned } = *variable;
    variable.may_be_assigned &= which == Mentions::Changing;
    if name.is_empty() || which == Mentions::Assigning && !may_be_assigned || graph[function].inner.is_empty() {
        return;
    }
    let Ok(source) = graph.scope.view.source(graph[function].file) else { return };
    // `super.name()` and `super()` use `this` too.
    let words = [name].into_iter().chain((name == "this").then_some("super"));
    let mut offsets: Vec<u32> = words.flat_map(|word| source.mentions(word, scope)).collect();
    offsets.retain(|&at| {
        !source.is_property_name(at)
            && which.fit(&source.text[..at as usize], source.text.get(at as usize + name.len()..).unwrap_or_default())
    });
    offsets.sort_unstable();
    wake_around(graph, function, &offsets);
}

/// The part of a module that is followed. It decides whether an `import { a, b }` is woken.
#[derive(Clone, Copy)]
pub enum Exported<'n> {
    Anything,
    /// The object that `require` gives for an ES module, which such an import never sees.
    Namespace,
    /// One export, where the importer has such a mention of it.
    Name(&'n str, Mentions),
}

/// Wakes the places that import a file, and may get at what is followed.
pub fn wake_importers(graph: &mut Graph<'_>, file: FileId, followed: Exported<'_>) {
    for importer in graph.scope.importers(file) {
        let view = graph.scope.view.clone();
        let Some(source) = view.source(importer).ok().filter(|_| graph.scope.enters(importer)) else { continue };
        let has_name = OnceCell::new();
        let takes_it = |at: u32| {
            let takes_names = scan::lists_names(&source.text, at);
            let (name, which) = match followed {
                Exported::Name(name, which) if takes_names && name != "default" => (name, which),
                Exported::Namespace => return !takes_names,
                _ => return true,
            };
            if !has_name.get_or_init(|| source.has_word(name)) {
                return false;
            }
            let (text, end) = (&*source.text, at as usize);
            let start = text[..end].rfind('{').unwrap_or_default();
            let is_plain_import =
                text[..start].trim_end().ends_with("import") && word_offsets(&text[start..end], "as").next().is_none();
            let fits = |at: usize| {
                !is_plain_import || !(start..end).contains(&at) && which.fit(&text[..at], &text[at + name.len()..])
            };
            !name.bytes().all(is_word_byte) || word_offsets(text, name).any(fits)
        };
        // The lint has not linked its importers yet, and most of those of a barrel take other names.
        let is_taken = |hit: &Hit| matches!(hit.kind, HitKind::Literal(_)) && takes_it(hit.at);
        if !graph.scope.question.follows_calls() && !source.loads().iter().any(is_taken) {
            continue;
        }
        let links = view
            .links(importer)
            .plain
            .iter()
            .filter(|link| link.targets.contains(&Target::File(file)) && takes_it(link.at));
        let places: Vec<u32> = links.map(|link| link.at).collect();
        wake_places(graph, importer, &places);
    }
}

/// Wakes the imports by which a file that joins late gets at something that is followed already.
pub fn wake_followed_imports(graph: &mut Graph<'_>, file: FileId) {
    let is_followed = |target: &Target| {
        let module = if let Target::File(file) = target { graph.modules.get(file) } else { None };
        module.is_some_and(|module| {
            graph[module.top].has_effects
                || graph[module.namespace].interest.max(graph[module.required].interest) > Interest::None
        })
    };
    let links = graph.scope.view.links(file).plain.iter().filter(|link| link.targets.iter().any(is_followed));
    wake_places(graph, file, &links.map(|link| link.at).collect::<Vec<_>>());
}
