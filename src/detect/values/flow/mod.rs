//! The flow: which functions, objects, loaders and spawners each expression may hold.
//!
//! It is an inclusion-based points-to analysis, by field and without contexts, that runs on demand. `bodies`, `methods` and
//! `builtins` write the constraints, `solve` works them off, and `demand` and `wake` decide which code has to be read.

mod bodies;
mod budget;
mod build;
mod builtins;
mod demand;
pub mod graph;
mod methods;
mod modules;
mod order;
mod parts;
mod scope;
mod solve;
mod wake;

use std::ops::Deref;

use rustc_hash::FxHashMap;

use super::lists;
use super::term::{Class, FunctionId, Input, Kind, NodeId, Term, TokenId};
use crate::detect::modules::{FileId, Target};
use crate::detect::syntax::{CallStyle, Context};
use crate::model::{Span, limits};
use build::Builder;
use graph::{ARGV, Event, Graph, LOST, RUNTIME, SiteId, UNDEFINED, Usage};
pub use scope::{Importers, Inertness, Interest, Look, Question, Scope};

/// A flow graph that is solved whenever it can be read.
pub struct Flow<'a> {
    graph: Graph<'a>,
    /// It goes up when code joins the program late, so that earlier answers may be out of date.
    pub growth: usize,
    /// Some file of the program has the word `NODE_OPTIONS`.
    pub names_node_options: bool,
    /// How many of the scope's files have been searched for changes to the process.
    searched_files: usize,
    /// For each word, in how many of the files that are awake it has been woken.
    woken_words: FxHashMap<String, usize>,
    any_uses: FxHashMap<(TokenId, Usage), FunctionId>,
}

impl<'a> Deref for Flow<'a> {
    type Target = Graph<'a>;

    fn deref(&self) -> &Graph<'a> {
        &self.graph
    }
}

impl<'a> Flow<'a> {
    /// The flow of some files, of which there is at least one, and of what they load.
    pub fn new(mut scope: Scope<'a>, files: &[FileId]) -> Self {
        scope.start_with(files);
        let mut flow = Self {
            graph: Graph::new(scope, files[0]),
            growth: 0,
            names_node_options: false,
            searched_files: 0,
            woken_words: FxHashMap::default(),
            any_uses: FxHashMap::default(),
        };
        let mut b = Builder::new(&mut flow.graph, RUNTIME, Span::default(), Context::default());
        let [runtime, main, rest] =
            [Input::Runtime, Input::MainModule, Input::Arguments].map(|input| Term::from(Kind::Process(input)));
        // `node -e` puts no file among them.
        let main = if b.graph.scope.view.modules().is_inline(files[0]) { lists::many(main) } else { main };
        let words = b.constant(lists::list([runtime, main, lists::spread(rest)]));
        b.as_list(words);
        b.fill(ARGV, words);
        flow.add_files(files);
        flow
    }

    /// Takes in more files, and wakes the places where an effect may start.
    pub fn add_files(&mut self, files: &[FileId]) {
        if files.iter().all(|&file| self.scope.has(file)) {
            return;
        }
        let graph = &mut self.graph;
        let awake = graph.awake_files.len();
        let added: Vec<FileId> = files.iter().flat_map(|&file| graph.scope.add(file)).collect();
        for file in added.into_iter().filter(|&file| graph.scope.enters(file)).collect::<Vec<_>>() {
            let seeds = graph.scope.seeds(file);
            wake::wake_places(graph, file, &seeds);
            if graph.scope.view.linker.is_exhaustive || graph.scope.view.source(file).is_err() {
                wake::wake_module(graph, file);
            }
            wake::wake_followed_imports(graph, file);
            if graph[ARGV].interest > Interest::None {
                wake::wake_word(graph, file, "argv");
            }
        }
        self.growth += graph.awake_files.len() - awake;
        self.solve();
        while self.is_tangled() && self.scope.question.follows_calls() && demand::untangle(&mut self.graph) {
            self.solve();
        }
    }

    fn solve(&mut self) {
        let graph = &mut self.graph;
        solve::solve(graph);
        while graph.scope.question.follows_calls() && !graph.eventful.is_empty() {
            std::mem::take(&mut graph.eventful).into_iter().for_each(|function| demand::heat(graph, function));
            solve::solve(graph);
        }
    }

    fn after<T>(&mut self, ask: impl FnOnce(&mut Graph<'a>) -> T) -> T {
        let answer = ask(&mut self.graph);
        self.solve();
        answer
    }

    /// Wakes what reads the arguments in the files that have effects, and in those that they import. Conditions on the
    /// arguments are found only in code that is awake.
    pub fn wake_arguments(&mut self) {
        let mut files: Vec<FileId> =
            self.functions.iter().filter(|function| function.has_effects).map(|function| function.file).collect();
        files.dedup();
        files.extend(files.clone().into_iter().flat_map(|file| &self.scope.view.links(file).files));
        self.after(|graph| files.into_iter().for_each(|file| wake::wake_word(graph, file, "argv")));
    }

    /// Completes a node's tokens.
    pub fn want(&mut self, node: NodeId) {
        self.for_value(|graph| graph.want(node));
    }

    /// Asks for something on behalf of a term, in a slice of its own.
    fn for_value(&mut self, ask: impl FnOnce(&mut Graph<'a>)) {
        self.graph.start_slice();
        let outer = std::mem::replace(&mut self.graph.budget.is_for_value, true);
        self.after(ask);
        self.graph.budget.is_for_value = outer;
    }

    /// Whether so many objects are no longer followed that a long search would end at one of them. The lint has no hot
    /// objects, so there all count.
    pub fn has_lost_much(&self) -> bool {
        self.is_tangled()
            || budget::has_strayed(self)
            || self.scope.question == Question::Loads && self[LOST].tokens.len() > limits::TANGLE as usize
    }

    /// Whether a file's own loads and spawns depend so much on other files that only a program's flow can judge them.
    pub fn has_given_up(&self) -> bool {
        self.scope.question == Question::Alone && budget::has_strayed(self)
    }

    /// Tries to leave out an effect that stands for many calls at once, which only a first look may. False in a full one.
    pub fn try_cut_short(&mut self) -> bool {
        budget::try_cut_short(&mut self.graph)
    }

    /// Completes the writes to a variable.
    pub fn want_writes(&mut self, variable: NodeId) {
        self.after(|graph| wake::wake_mentions(graph, variable, wake::Mentions::Assigning));
    }

    /// Completes the writes to an object, and with `Interest::Uses` the calls of a function.
    pub fn track(&mut self, token: TokenId, interest: Interest) {
        if self[token].interest < interest {
            self.for_value(|graph| graph.track(token, interest));
        }
    }

    /// Makes sure that a token's property is there, if the language gives it one.
    pub fn touch(&mut self, token: TokenId, key: &'a str) {
        self.after(|graph| graph.cell(token, key));
    }

    pub fn wake(&mut self, function: FunctionId) {
        self.after(|graph| wake::wake(graph, function));
    }

    /// Wakes the code that has a word, in the files that are awake.
    pub fn wake_word(&mut self, word: &str) {
        let done = self.woken_words.get(word).copied().unwrap_or(0);
        if done < self.awake_files.len() {
            let files = self.awake_files[done..].to_vec();
            self.woken_words.insert(word.to_owned(), self.awake_files.len());
            self.after(|graph| files.into_iter().for_each(|file| wake::wake_word(graph, file, word)));
        }
    }

    /// Wakes the code that may set `NODE_OPTIONS` or the folder, in the files that have joined since this was last done.
    pub fn wake_process_changes(&mut self) {
        let (nodes, graph) = (self.graph.nodes.len(), &mut self.graph);
        let (view, files) = (graph.scope.view.clone(), graph.scope.files.clone());
        let added = &files[std::mem::replace(&mut self.searched_files, files.len())..];
        let was_named = self.names_node_options;
        self.names_node_options |= added.iter().any(|&file| view.links(file).names_node_options);
        for &file in added {
            let links = view.links(file);
            let words =
                [("NODE_OPTIONS", links.names_node_options), ("chdir", links.names_chdir), ("cd", links.names_cd)];
            words
                .into_iter()
                .filter(|&(_, is_named)| is_named)
                .for_each(|(word, _)| wake::wake_word(graph, file, word));
        }
        if self.names_node_options {
            if was_named { added } else { &files }.iter().for_each(|&file| wake::wake_computed_variables(graph, file));
        }
        self.solve();
        // In `env.NODE_OPTIONS = flags` the object may be the process's own.
        let writes = self.properties.get("NODE_OPTIONS").map(|(writes, _)| writes.clone()).unwrap_or_default();
        writes.into_iter().for_each(|write| self.want(self[write].target));
        self.growth += usize::from(self.nodes.len() > nodes || self.names_node_options != was_named);
    }

    /// A function whose effects are those of using a token so, from wherever.
    pub fn any_use(&mut self, token: TokenId, usage: Usage) -> FunctionId {
        let graph = &mut self.graph;
        *self.any_uses.entry((token, usage)).or_insert_with(|| {
            let (made_in, span) = (graph[graph[token].node].function, graph[graph[token].node].span);
            let function = graph.add_function(graph[made_in].file, None, None, Class::Function, span);
            let site = Builder::new(graph, function, span, Context::default()).site(
                UNDEFINED,
                UNDEFINED,
                Vec::new(),
                CallStyle::Plain,
            );
            (graph[function].is_awake, graph[function].has_effects) = (true, true);
            graph[function].events.push(Event::AnyUse(site, token, usage));
            function
        })
    }

    /// Wakes all of a file.
    pub fn wake_all(&mut self, file: FileId) {
        let mut pending = vec![self.top_level(file)];
        while let Some(function) = pending.pop() {
            self.wake(function);
            pending.extend(&self[function].inner);
        }
    }

    /// Whether something that a module exports is followed into the files that import it.
    pub fn is_followed_from_outside(&self, module: &graph::Module<'_>) -> bool {
        self[module.namespace].interest.max(self[module.required].interest) > Interest::None
    }

    /// Makes every call of a function an event, and if it `escapes` the place that makes it too.
    pub fn heat(&mut self, function: FunctionId, escapes: bool) {
        self.after(|graph| {
            if escapes && !graph[function].has_effects {
                demand::escape_where_made(graph, graph[function].token);
            }
            demand::heat(graph, function);
        });
    }

    /// The functions that have got an event since this was last asked.
    pub fn take_eventful(&mut self) -> Vec<FunctionId> {
        std::mem::take(&mut self.graph.eventful)
    }

    /// A file's top level, which may be asleep.
    pub fn top_level(&mut self, file: FileId) -> FunctionId {
        self.after(|graph| graph.module(file).top)
    }

    /// The node of what loading a target gives.
    pub fn module_value(&mut self, target: &Target, is_require: bool) -> NodeId {
        self.after(|graph| {
            modules::module_value(
                &mut Builder::new(graph, RUNTIME, Span::default(), Context::default()),
                target,
                is_require,
            )
        })
    }

    /// Has a computed load give the module of a target.
    pub fn link(&mut self, site: SiteId, target: &Target, is_require: bool) {
        let module = self.module_value(target, is_require);
        let is_quiet = matches!(*target, Target::File(file) if !self.scope.is_hot_file(file));
        let before = self.tracked_moves;
        self.after(|graph| graph.copy(module, graph[site].result));
        self.growth += usize::from(!is_quiet || self.tracked_moves != before);
    }

    /// A function that hands all that a file exports to code that is not read, as a tool does with a plugin.
    pub fn user_of(&mut self, file: FileId) -> FunctionId {
        let namespace = self.module_value(&Target::File(file), false);
        self.after(|graph| {
            let user = graph.add_function(file, None, None, Class::Function, Span::default());
            graph[user].is_awake = true;
            Builder::new(graph, user, Span::default(), Context::default()).escape(namespace);
            user
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::modules::Linker;

    /// The names of the functions that are awake, and of those that have effects, when the first file runs.
    fn awake_and_hot(files: &[(&str, &str)]) -> [Vec<String>; 2] {
        let (_folder, linker) = Linker::of_files(files);
        let scope = Scope::new(linker.view(Default::default()), Question::Runs, None);
        let flow = Flow::new(scope, &[linker.modules.file_id(files[0].0)]);
        [false, true].map(|must_be_hot| {
            let found = flow.functions.iter().filter(|it| it.is_awake && (it.has_effects || !must_be_hot));
            let mut names: Vec<String> = found.filter_map(|it| Some(it.syntax?.name.to_string())).collect();
            names.sort();
            names
        })
    }

    #[test]
    fn only_functions_on_the_way_of_a_spawner_wake() {
        let main =
            "import { run, sum } from './lib.mjs'\nfunction start() { run('a') }\nfunction count() { sum(1, 2) }";
        let lib = "import { exec } from 'node:child_process'\nexport function run(line) { exec(line) }\n\
                   export function sum(a, b) { return a + b }";
        assert_eq!(awake_and_hot(&[("main.mjs", main), ("lib.mjs", lib)]), [["run", "start"], ["run", "start"]]);
    }

    #[test]
    fn a_function_that_is_handed_a_spawner_has_effects_only_if_it_calls_it() {
        let main = "import { exec } from 'node:child_process'\nfunction calls(it) { it('a') }\nfunction keeps(it) { return 1 }\n\
                    calls(exec); keeps(exec)";
        assert_eq!(awake_and_hot(&[("main.mjs", main)])[1], ["calls"]);
    }
}
