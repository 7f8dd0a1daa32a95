//! The effects of functions and modules: what they load, start and read, as terms over their parameters.
//!
//! `calls` gives the effects of one call, and `worklist` those of each function. A `Program` is what is left of that once the
//! flow graph is gone. Its terms still hold the folder, the arguments and the variables of the process as symbols.

mod actions;
mod calls;
mod commands;
mod effect;
mod folders;
mod mocks;
mod subcommands;
mod worklist;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::detect::modules::{Entry, FileId, Role, Target};
use crate::detect::values::Evaluator;
use crate::detect::values::flow::graph::SiteId;
use crate::detect::values::flow::{Flow, Scope};
use crate::detect::values::term::FunctionId;
pub use commands::{Command, LOOSE_ARGUMENTS, started};
pub use effect::{Action, Effect, Place, Spawn};
pub use worklist::{Summarizer, is_kept};

/// Some entries that run alike, with all that they load.
#[derive(Default)]
pub struct Program {
    /// For each entry.
    pub roots: Vec<Root>,
    /// The closed effects of each function that has any.
    pub effects: FxHashMap<FunctionId, Vec<Effect>>,
    /// The top level of each module that may have effects.
    pub top_levels: FxHashMap<FileId, FunctionId>,
    /// The files whose exports the flow has followed from a computed load.
    pub links: FxHashSet<(SiteId, FileId)>,
    /// It comes of a first look, which has passed something over.
    pub is_cut_short: bool,
}

#[derive(Default)]
pub struct Root {
    /// The entry's top level, and what uses its exports.
    pub functions: Vec<FunctionId>,
    /// What its test replaces with a factory.
    pub mocks: Vec<Target>,
}

impl Program {
    pub fn new(scope: Scope<'_>, entries: &[Entry], folder: &str) -> Self {
        let view = scope.view.clone();
        let files: Vec<FileId> = entries.iter().map(|entry| entry.file).collect();
        let mut flow = Flow::new(scope, &files);
        if !flow.functions.iter().any(|function| function.has_effects) {
            return Self { is_cut_short: flow.budget.is_cut_short, ..Self::default() };
        }
        if entries[0].role == Role::Main {
            flow.wake_arguments();
        }
        flow.wake_process_changes();
        let mut root = |entry: &Entry| {
            if !flow.scope.is_hot_file(entry.file) {
                return Root::default();
            }
            let user = (entry.role == Role::Library).then(|| flow.user_of(entry.file));
            let mut mocks = if entry.role == Role::Test { mocks::replaced(&view, entry.file) } else { Vec::new() };
            mocks.retain(|target| flow.scope.is_effect(target));
            Root { functions: [flow.top_level(entry.file)].into_iter().chain(user).collect(), mocks }
        };
        let roots: Vec<Root> = entries.iter().map(&mut root).collect();
        let mut eval = Evaluator::new(flow, folder.to_owned(), entries.len() == 1);
        eval.has_arguments = entries[0].role == Role::Main;
        let functions: Vec<FunctionId> = roots.iter().flat_map(|root| root.functions.clone()).collect();
        let done = Summarizer::new(eval, |_, _| true).run(&functions);
        let file_of = |(site, target): &(SiteId, Target)| {
            if let Target::File(file) = target { Some((*site, *file)) } else { None }
        };
        Self {
            roots,
            top_levels: done
                .eval
                .flow
                .modules
                .iter()
                .filter(|(file, _)| done.eval.flow.scope.is_hot_file(**file))
                .map(|(&file, module)| (file, module.top))
                .collect(),
            is_cut_short: done.eval.flow.budget.is_cut_short,
            links: done.links.iter().filter_map(file_of).collect(),
            effects: done.functions.into_iter().map(|(function, summary)| (function, summary.closed)).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::modules::Linker;
    use crate::detect::values::flow::Question;

    /// The specifiers of the closed loads in a program of one file, each with the number of calls above it.
    fn loads(text: &str) -> Vec<(String, usize)> {
        let (_folder, linker) = Linker::of_files(&[("main.mjs", text)]);
        let entry =
            Entry { file: linker.modules.file_id("main.mjs"), role: Role::Main, resolution: Default::default() };
        let scope = Scope::new(linker.view(Default::default()), Question::Runs, None);
        let program = Program::new(scope, &[entry], &linker.modules.project.index.root);
        let load = |effect: &Effect| match &effect.action {
            Action::Load { specifier, .. } => {
                Some((specifier.as_text().unwrap_or("open").to_owned(), effect.levels().count() - 1))
            }
            _ => None,
        };
        let mut found: Vec<_> = program.effects.values().flatten().filter_map(load).collect();
        found.sort();
        found
    }

    #[test]
    fn each_caller_takes_over_an_open_effect_with_its_own_arguments() {
        let text = "const load = (name) => import('left-' + name)\nconst twice = (name) => load(name + name)\nload('a'); twice('b')";
        assert_eq!(loads(text), [("left-a".to_owned(), 1), ("left-bb".to_owned(), 2)]);
    }

    #[test]
    fn a_closed_effect_stays_with_its_function_however_often_that_is_called() {
        let text = "const name = 'left-' + 'pad'\nconst load = () => import(name)\nload(); load(); load()";
        assert_eq!(loads(text), [("left-pad".to_owned(), 0)]);
    }

    #[test]
    fn recursion_widens_the_target_and_keeps_the_effect() {
        let text = "const load = (name) => { import(name); load(name + 'x') }\nload('a')";
        let found = loads(text);
        assert!(found.iter().any(|(name, _)| name == "a"), "{found:?}");
        assert!(found.iter().any(|(name, _)| name == "open" || !crate::detect::pattern::is_exact(name)), "{found:?}");
    }
}
