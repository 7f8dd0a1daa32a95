//! The effects of one program, from the flow of its slice.

use rustc_hash::{FxHashMap, FxHashSet};

use super::effect::{Effect, EffectKind, Procedure};
use super::worklist::summarize;
use crate::detect::modules::{Entry, FileId, FileSpan, Role, Target, View};
use crate::detect::reach::{Gaps, Linked, Slice};
use crate::detect::values::flow::Flow;
use crate::detect::values::flow::graph::{Change, FlowKey, WriteId};
use crate::detect::values::fold::load_targets;
use crate::detect::values::term::{Kind, LoaderKind, Term, TokenId};
use crate::detect::values::{Evaluator, Events, Question};

#[derive(Default)]
pub struct Program {
    /// The entry that it was made for, and the folder in which that runs.
    pub start: Option<(Entry, String)>,
    /// The entry's top level, and what uses its exports.
    pub roots: Vec<Procedure>,
    /// The closed effects of each procedure that has any.
    pub effects: FxHashMap<Procedure, Vec<Effect>>,
    /// The top level of each module in the slice.
    pub top_levels: FxHashMap<FileId, Procedure>,
    /// The computed loads whose modules the flow has followed.
    pub links: Vec<Linked>,
    /// What its computed loads may load.
    pub loads: Vec<Linked>,
    /// It may set or delete a variable, so that its children do not get those that it was given.
    pub may_change_environment: bool,
    pub gaps: Gaps,
}

impl Program {
    /// The calls at the places `harmless` are passed over. None where the slice is past a limit.
    pub fn new(
        view: &View<'_>,
        slice: &Slice,
        entry: &Entry,
        question: Question,
        folder: &str,
        harmless: &[FileSpan],
    ) -> Option<Self> {
        let flow = Some(Flow::new(view.clone(), slice, entry.file)).filter(|flow| !flow.is_full())?;
        let events = Events::new(&flow, question, harmless);
        let mut eval = Evaluator::new(&flow, &events, question, folder);
        eval.is_main = entry.role == Role::Main;
        let top_level = |file: &FileId| flow.modules.get(file).filter(|module| module.is_read).map(|module| module.top);
        let roots: Vec<_> = top_level(&entry.file).into_iter().chain(flow.users.iter().copied()).collect();
        let linked = slice
            .links
            .iter()
            .filter_map(|link| if let Target::File(file) = &link.target { top_level(file) } else { None });
        let summaries = summarize(&mut eval, roots.iter().copied().chain(linked));
        (!eval.is_full()).then_some(())?;
        let mut seen = FxHashSet::default();
        let closed = summaries.values().flat_map(|summary| &summary.closed);
        let loads =
            closed.flat_map(|effect| loads(&mut eval, effect)).filter(|load| seen.insert(load.clone())).collect();
        let environment = Term::external("process:env");
        // zx has its own in `$.env`.
        let changes_environment = |&(token, write): &(TokenId, WriteId)| {
            flow.library_term(token) == Some(&environment) || flow[write].change == Change::Store(FlowKey::Named("env"))
        };
        Some(Self {
            start: Some((entry.clone(), folder.to_owned())),
            roots: roots.into_iter().map(Procedure::Function).collect(),
            top_levels: slice
                .files
                .iter()
                .filter_map(|part| Some((part.file, Procedure::Function(top_level(&part.file)?))))
                .collect(),
            links: slice.links.clone(),
            loads,
            gaps: eval.gaps,
            effects: summaries.into_iter().map(|(procedure, summary)| (procedure, summary.closed)).collect(),
            may_change_environment: slice.overrides_environment
                || !slice.unread_environment.is_empty()
                || flow.library_writes.iter().any(changes_environment),
        })
    }
}

impl Program {
    /// Whether calls that depend on nothing about the process lead to a load of a driver. No larger slice can change that.
    pub fn loads_driver(&self, view: &View<'_>) -> bool {
        let is_driver = |target: &Target| match *target {
            Target::File(file) => view.is_guard(file),
            _ => matches!(target, Target::Guarded(_) | Target::Driver(_)),
        };
        let is_direct = |effect: &&Effect| {
            effect.terms().iter().all(|term| !term.has_symbols() && !term.has_gap())
                && effect.levels().all(|level| level.trail.below.as_ref().is_none_or(|below| !below.is_handed_on))
        };
        let (mut pending, mut seen) = (self.roots.clone(), FxHashSet::default());
        while let Some(procedure) = pending.pop() {
            for effect in
                self.effects.get(&procedure).filter(|_| seen.insert(procedure)).into_iter().flatten().filter(is_direct)
            {
                match &effect.action {
                    EffectKind::Enter(callee @ Procedure::Function(_)) => pending.push(*callee),
                    EffectKind::Import(target) if is_driver(target) => return true,
                    EffectKind::Import(Target::File(file)) => pending.extend(self.top_levels.get(file)),
                    EffectKind::Load { loader, specifier, .. }
                        if load_targets(view, loader, specifier).iter().any(is_driver) =>
                    {
                        return true;
                    }
                    EffectKind::Launch { export, .. } if &**export != "*" => return true,
                    _ => {}
                }
            }
        }
        false
    }
}

/// The modules that an effect may load.
pub fn loads(eval: &mut Evaluator<'_>, effect: &Effect) -> Vec<Linked> {
    let EffectKind::Load { loader, specifier, place } = &effect.action else { return Vec::new() };
    let &Kind::Loader(kind @ (LoaderKind::Import | LoaderKind::Require | LoaderKind::Tool)) = loader.kind() else {
        return Vec::new();
    };
    eval.start_target();
    let [loader, specifier] = [loader, specifier].map(|term| eval.sketch(term));
    let view = &eval.flow.view;
    let targets = load_targets(view, &loader, &specifier).into_iter();
    let linked = |target: Target| {
        kind.requires().iter().map(move |&is_require| Linked { place: *place, target: target.clone(), is_require })
    };
    targets.flat_map(linked).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::modules::Linker;

    /// The specifiers of the closed loads in a program of one file, each with the number of calls above it.
    fn loads(text: &str) -> Vec<(String, usize)> {
        let (_folder, linker) = Linker::of_files(&[("main.mjs", text)]);
        let entry = Entry {
            file: linker.modules.file_id("main.mjs"),
            role: Role::Main,
            resolution: Default::default(),
            same_process: [].into(),
        };
        let (view, slice) = (linker.view(Default::default()), Slice::whole(&[entry.file]));
        let program =
            Program::new(&view, &slice, &entry, Question::Runs, &linker.modules.project.index.root, &[]).unwrap();
        let load = |effect: &Effect| match &effect.action {
            EffectKind::Load { specifier, .. } => {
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
