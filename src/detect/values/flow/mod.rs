//! The flow: which functions, objects, loaders and spawners each expression of a slice may hold.
//!
//! It is an inclusion-based points-to analysis, by field and without contexts. `bodies`, `methods` and `builtins` write the
//! constraints of the code in the slice, `unread` those of all other code, and `solve` works them off.

mod bodies;
mod build;
mod builtins;
mod callees;
pub mod graph;
mod methods;
mod modules;
mod order;
mod parts;
mod solve;
mod unread;

use std::ops::Deref;

use super::lists;
use super::term::{FunctionId, Input, Kind, ObjectClass, Term};
use crate::detect::modules::{FileId, Target, View};
use crate::detect::reach::{Coverage, FileSlice, Slice};
use crate::detect::syntax::{Context, FunctionKind, ParseError};
use crate::model::Span;
use build::Builder;
use graph::{ARGV, FlowGraph, RUNTIME, UNKNOWN};

/// A flow graph that is solved, and can only be read.
pub struct Flow<'a>(FlowGraph<'a>);

impl<'a> Deref for Flow<'a> {
    type Target = FlowGraph<'a>;

    fn deref(&self) -> &FlowGraph<'a> {
        &self.0
    }
}

impl<'a> Flow<'a> {
    /// The flow of a slice, in a process that starts with the file `first`.
    pub fn new(view: View<'a>, slice: &'a Slice, first: FileId) -> Self {
        let mut graph = FlowGraph::new(view, slice, first);
        fill_argv(&mut graph, first);
        slice.files.iter().for_each(|part| graph.module(part.file).is_read = true);
        for part in &slice.files {
            let mut pending = vec![graph.module(part.file).top];
            while let Some(function) = pending.pop() {
                add_body(&mut graph, function, part);
                pending.extend(graph[function].inner.iter().rev());
            }
        }
        slice.exposed.iter().for_each(|exposed| unread::expose(&mut graph, exposed));
        for &file in &slice.libraries {
            let user = graph.add_function(file, None, None, ObjectClass::Function, Span::default());
            let mut b = Builder::new(&mut graph, user, Span::default(), Context::default());
            let exports = modules::module_value(&mut b, &Target::File(file), false);
            b.escape(exports);
            graph.users.push(user);
        }
        solve::solve(&mut graph);
        Self(graph)
    }
}

fn fill_argv(graph: &mut FlowGraph<'_>, first: FileId) {
    let mut b = Builder::new(graph, RUNTIME, Span::default(), Context::default());
    let [runtime, main, rest] =
        [Input::Runtime, Input::MainModule, Input::Arguments].map(|input| Term::from(Kind::Process(input)));
    // `node -e` puts no file among them.
    let main = if b.graph.view.modules().is_inline(first) { lists::many(main) } else { main };
    let words = b.constant(lists::list([runtime, main, lists::spread(rest)]));
    b.as_list(words);
    b.fill(ARGV, words);
}

/// Adds the constraints of a function, or of a module's top level.
fn add_body(graph: &mut FlowGraph<'_>, function: FunctionId, part: &FileSlice) {
    let (source, syntax) = (graph.view.source(part.file), graph[function].syntax);
    let body = source.map_err(String::clone).and_then(|source| {
        match syntax.map(|syntax| (syntax, part.coverage(syntax.span))) {
            None => source.top_level().map(Some).map_err(|error| error.to_string()),
            Some((syntax, Coverage::Read)) => source.body(syntax).map(Some).map_err(|error| error.to_string()),
            // The fields of a class stand outside its methods, so they are parsed already.
            Some((syntax, Coverage::Unread)) if syntax.kind == FunctionKind::Initializer => {
                Ok(source.body(syntax).ok())
            }
            Some((syntax, Coverage::Unread)) => {
                unread::stand_in(graph, function, source, syntax);
                Ok(None)
            }
            Some((_, Coverage::Unreachable)) => Ok(None),
        }
    });
    match (source, body) {
        (Ok(source), Ok(Some(body))) => {
            bodies::build(graph, function, source, body);
            let is_partial = syntax.is_none() && source.is_partial();
            graph[function].parse_error = is_partial.then(|| ParseError::TooLarge.to_string());
        }
        (_, Err(reason)) => {
            graph[function].parse_error = Some(reason);
            let mut b = Builder::new(graph, function, Span::default(), Context::default());
            b.give_back(UNKNOWN);
            if syntax.is_none() {
                modules::leave_open(&mut b, part.file, UNKNOWN);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::graph::{Definition, TokenKind};
    use super::*;
    use crate::detect::modules::Linker;

    /// Whether the object in the variable `it` is lost, where only the functions that have a word are read.
    fn is_lost(text: &str, read: &str) -> bool {
        let (_folder, linker) = Linker::of_files(&[("main.mjs", text)]);
        let file = linker.modules.file_id("main.mjs");
        let read = text.match_indices(read).map(|(at, word)| Span::new(at, at + word.len())).collect();
        let slice = Slice { files: vec![FileSlice::new(file, read)], ..Slice::default() };
        let flow = Flow::new(linker.view(Default::default()), &slice, file);
        let variable = flow.nodes.iter().find(|node| matches!(node.definition, Definition::Variable("it"))).unwrap();
        let object = variable.tokens.iter().find(|&&token| matches!(flow[token].kind, TokenKind::Object(_))).unwrap();
        flow[*object].is_lost
    }

    #[test]
    fn a_function_that_is_not_read_may_change_all_that_it_mentions_or_is_given() {
        assert!(is_lost("const it = {}\nfunction show() { console.log(it.name) }", "const"));
        assert!(is_lost("const it = {}\nfunction show(value) {}\nshow([it])", "const"));
        assert!(is_lost("const it = { show() { this.shown = true } }\nit.show()", "const"));
    }

    #[test]
    fn a_function_that_is_read_or_has_no_way_to_an_object_does_not_lose_it() {
        assert!(!is_lost("const it = {}\nfunction show() { console.log(it.name) }", "console"));
        assert!(!is_lost("const it = {}\nfunction show(other) { /* it */ console.log(other.it, 'see it') }", "const "));
    }
}
