//! Gives each function its effects, callees first. Functions that call each other are done again until nothing is new.
//!
//! An effect that depends on the function's call is *open*, and is taken over by each caller. Any other is *closed*, and stays.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::{self, Summaries};
use super::effect::{Action, Effect, Place, Trail};
use crate::detect::modules::{FileId, LoadMode, Target, View};
use crate::detect::pattern;
use crate::detect::syntax::{Import, ImportId};
use crate::detect::values::flow::Question;
use crate::detect::values::flow::graph::{Definition, Event, Key, SiteId};
use crate::detect::values::objects::{Reader, in_context};
use crate::detect::values::term::{FunctionId, Kind, LoaderKind, NodeId, Term, TokenId};
use crate::detect::values::{Evaluator, fold, library};

/// How many open forms of one effect a function keeps. Further ones count for all its calls at once.
const MAX_VARIANTS: usize = 16;
/// The same for all its loads and spawns together, and for all the uses of functions and objects that it is given.
const MAX_OPEN: usize = 48;
const MAX_OPEN_USES: usize = 8;
/// The size of such a use, and through how many callers it is taken over.
const MAX_USE_SIZE: u32 = 96;
const MAX_USE_DEPTH: usize = 4;

#[derive(Default)]
pub struct FunctionSummary {
    pub open: Vec<Effect>,
    pub closed: Vec<Effect>,
    seen: FxHashSet<(Action, Term, Place, Option<Place>)>,
    variants: FxHashMap<Place, usize>,
    /// The events, by their places in their functions' lists, that have taken over its open effects.
    dependents: Vec<(FunctionId, usize)>,
    /// The events that need not be done again, each with the heat that its site had then.
    done: FxHashMap<usize, u32>,
}

pub struct Summarizer<'a> {
    pub eval: Evaluator<'a>,
    pub functions: FxHashMap<FunctionId, FunctionSummary>,
    /// The files that computed loads have been linked to.
    pub links: Vec<(SiteId, Target)>,
    /// Whether an open effect is worth asking its function's callers about.
    is_lifted: fn(&mut Evaluator<'a>, &Effect) -> bool,
    queue: VecDeque<FunctionId>,
    queued: FxHashSet<FunctionId>,
    /// The events that are being done, the innermost last.
    active: Vec<(FunctionId, usize)>,
}

impl<'a> Summaries<'a> for Summarizer<'a> {
    fn evaluator(&mut self) -> &mut Evaluator<'a> {
        &mut self.eval
    }

    fn require(&mut self, function: FunctionId) {
        if !self.functions.contains_key(&function) {
            self.enqueue(function);
        }
    }

    fn open_effects(&mut self, function: FunctionId) -> Vec<Effect> {
        if !self.functions.contains_key(&function) {
            self.summarize(function);
        }
        let summary = self.functions.entry(function).or_default();
        if let Some(&caller) = self.active.last().filter(|&caller| summary.dependents.last() != Some(caller)) {
            summary.dependents.push(caller);
        }
        summary.open.clone()
    }
}

impl<'a> Summarizer<'a> {
    pub fn new(eval: Evaluator<'a>, is_lifted: fn(&mut Evaluator<'a>, &Effect) -> bool) -> Self {
        Self {
            eval,
            functions: FxHashMap::default(),
            links: Vec::new(),
            is_lifted,
            queue: VecDeque::new(),
            queued: FxHashSet::default(),
            active: Vec::new(),
        }
    }

    /// Summarizes the functions and all that they run, and where no calls are followed every function with an event.
    /// A computed load can bring in new files, and then all is done again.
    pub fn run(mut self, roots: &[FunctionId]) -> Self {
        let mut roots = roots.to_vec();
        loop {
            let size = self.eval.flow.growth;
            roots.iter().for_each(|&root| self.enqueue(root));
            loop {
                let mut eventful = self.eval.flow.take_eventful();
                if self.queue.is_empty() {
                    eventful.extend(self.unseen_loaders());
                }
                roots.extend(&eventful);
                eventful.into_iter().for_each(|function| self.enqueue(function));
                let Some(function) = self.queue.pop_front() else { break };
                self.queued.remove(&function);
                self.summarize(function);
            }
            if self.eval.flow.scope.question != Question::Alone {
                self.link();
            }
            if self.eval.flow.scope.question.follows_calls() {
                self.eval.flow.wake_process_changes();
            }
            if self.eval.flow.growth == size && self.queue.is_empty() {
                return self;
            }
            roots.extend(&self.queue);
            self = Self { eval: self.eval.forget(), functions: FxHashMap::default(), ..self };
        }
    }

    /// The functions with effects in files that were judged to have none. One that has woken for the sake of a value may load a
    /// module that changes it: `require(join(dir, 'defaults.js'))(options)`.
    fn unseen_loaders(&self) -> Vec<FunctionId> {
        let flow = &self.eval.flow;
        let is_unseen = |&function: &FunctionId| {
            flow[function].has_effects
                && !flow.scope.is_hot_file(flow[function].file)
                && !self.functions.contains_key(&function)
        };
        let count = if flow.scope.question.follows_calls() { flow.functions.len() as u32 } else { 0 };
        (0..count).map(FunctionId).filter(is_unseen).collect()
    }

    /// The closed loads, by the order of their functions.
    fn loads(&self) -> Vec<Effect> {
        let mut functions: Vec<_> = self.functions.iter().collect();
        functions.sort_unstable_by_key(|&(&function, _)| function);
        let effects = functions.into_iter().flat_map(|(_, summary)| &summary.closed);
        effects.filter(|effect| matches!(effect.action, Action::Load { .. })).cloned().collect()
    }

    /// Has each computed load give the modules that it may load. One without effects may still call or change what it is given.
    fn link(&mut self) {
        let mut linked: FxHashSet<(SiteId, Target)> = self.links.iter().cloned().collect();
        for effect in self.loads() {
            let Action::Load { loader, specifier, site } = &effect.action else { continue };
            let &Kind::Loader(kind @ (LoaderKind::Import | LoaderKind::Require | LoaderKind::Tool)) = loader.kind()
            else {
                continue;
            };
            self.eval.start_target();
            let [loader, specifier] = [loader, specifier].map(|term| self.eval.sketch(term));
            let targets = fold::load_targets(&self.eval.flow.scope.view, &loader, &specifier);
            let is_single = targets.len() == 1;
            for target in targets.into_iter().filter(|target| linked.insert((*site, target.clone()))) {
                let flow = &mut self.eval.flow;
                if let (Target::File(file), true) = (&target, flow.scope.question.follows_calls() || is_single) {
                    flow.add_files(&[*file]);
                }
                if flow.scope.is_followed_package(&target) || matches!(target, Target::File(_)) {
                    flow.link(*site, &target, kind == LoaderKind::Require);
                }
                if let Target::File(file) = target {
                    self.enter_module(file);
                }
                self.links.push((*site, target));
            }
        }
    }

    /// A linked file's top level runs too, so it is a root from now on.
    fn enter_module(&mut self, file: FileId) {
        if self.eval.flow.scope.is_hot_file(file) {
            let top = self.eval.flow.top_level(file);
            self.enqueue(top);
        }
    }

    fn enqueue(&mut self, function: FunctionId) {
        if self.queued.insert(function) {
            self.queue.push_back(function);
        }
    }

    fn summarize(&mut self, function: FunctionId) {
        let open_before = self.functions.entry(function).or_default().open.len();
        let mut events: Vec<(usize, Event)> = self.eval.flow[function].events.iter().cloned().enumerate().collect();
        events.sort_by_key(|(_, event)| self.place_of(function, event).span);
        let outer_target = self.eval.start_target();
        for (at, event) in events {
            let heat = if let Event::Call(site) = event { self.eval.flow[site].heat } else { 0 };
            if self.functions.entry(function).or_default().done.insert(at, heat) == Some(heat) {
                continue;
            }
            self.active.push((function, at));
            self.eval.start_target();
            let trail = Arc::new(Trail { place: self.place_of(function, &event), site: None, below: None });
            let always = |action| Effect { action, condition: Kind::Bool(true).into(), trail: trail.clone() };
            let effects = match event {
                Event::Call(site) => calls::effects(self, site),
                Event::AnyUse(site, token, usage) => calls::of_any_use(self, site, token, usage),
                Event::Import(import) => self.imports(function, import, &trail),
                Event::Export(node, package) => self.launchers(node, package).into_iter().map(always).collect(),
                Event::Unreadable(reason) => vec![always(Action::Unreadable(reason))],
            };
            effects.into_iter().for_each(|effect| self.add(function, effect));
            self.active.pop();
        }
        self.eval.resume_target(outer_target);
        let summary = self.functions.entry(function).or_default();
        if summary.open.len() > open_before {
            for (dependent, event) in std::mem::take(&mut summary.dependents) {
                self.functions.entry(dependent).or_default().done.remove(&event);
                self.enqueue(dependent);
            }
            // `const lazy = (name) => () => import(name)` loads for whoever calls `lazy`, whether or not they go on.
            let is_closure = self.functions[&function]
                .open
                .iter()
                .any(|effect| effect.terms().iter().all(|term| term.frames().all(|frame| frame != function)));
            self.eval.flow.heat(function, is_closure && self.eval.flow.scope.question == Question::Loads);
        }
    }

    fn add(&mut self, function: FunctionId, effect: Effect) {
        let (is_open, origin) = (effect.is_open(), effect.origin());
        let key = (effect.action.clone(), effect.condition.clone(), origin, (!is_open).then_some(effect.trail.place));
        if effect.condition.truth() == Some(false) || !self.functions.entry(function).or_default().seen.insert(key) {
            return;
        }
        let (terms, flow) = (effect.terms(), &self.eval.flow);
        // A full look may tell where it leads.
        if flow.budget.is_cut_short && terms.iter().any(Term::has_widened) {
            return;
        }
        // The objects that a loop is over can be read only as long as the flow graph is there.
        if !is_open && terms.iter().any(|term| term.has_heap() && term.has_picks()) {
            let cases = fold::split(&mut self.eval, terms, &|_, _| true);
            return cases.into_iter().for_each(|case| self.add(function, effect.with_terms(case)));
        }
        let summary = self.functions.entry(function).or_default();
        if !is_open {
            return summary.closed.push(effect);
        }
        let variants = summary.variants.entry(origin).or_default();
        *variants += 1;
        let is_use = |effect: &Effect| matches!(effect.action, Action::Call { .. } | Action::Escape { .. });
        let alike = summary.open.iter().filter(|other| is_use(other) == is_use(&effect)).count();
        let size: u32 = terms.iter().map(Term::size).sum();
        let has_room = *variants <= MAX_VARIANTS
            && !terms.iter().any(Term::has_widened)
            && match is_use(&effect) {
                true => {
                    !self.eval.flow.is_tangled()
                        && alike < MAX_OPEN_USES
                        && size <= MAX_USE_SIZE
                        && effect.levels().nth(MAX_USE_DEPTH).is_none()
                }
                false if self.eval.flow.is_tangled() => alike < MAX_OPEN_USES && size <= MAX_USE_SIZE,
                false => alike < MAX_OPEN,
            };
        match effect.trail.site {
            _ if !(self.is_lifted)(&mut self.eval, &effect) => {
                let terms: Vec<Term> = effect.terms().iter().map(|term| self.eval.sketch(term)).collect();
                self.add(function, effect.with_terms(terms));
            }
            Some(_) if !has_room && self.eval.flow.try_cut_short() => {}
            Some(site) if !has_room => {
                calls::grounded(self, &effect, site).into_iter().for_each(|effect| self.add(function, effect))
            }
            _ => self.functions.entry(function).or_default().open.push(effect),
        }
    }

    fn place_of(&self, function: FunctionId, event: &Event) -> Place {
        let flow = &self.eval.flow;
        let span = match event {
            Event::Call(site) | Event::AnyUse(site, ..) => flow[*site].span,
            Event::Import(import) => flow[function].body.map(|body| body[*import].span).unwrap_or_default(),
            Event::Export(node, _) => flow[*node].span,
            Event::Unreadable(_) => flow[flow[function].result].span,
        };
        Place { file: flow[function].file, span }
    }

    fn imports(&mut self, function: FunctionId, import: ImportId, trail: &Arc<Trail>) -> Vec<Effect> {
        let (file, view) = (self.eval.flow[function].file, self.eval.flow.scope.view.clone());
        let Some(body) = self.eval.flow[function].body else { return Vec::new() };
        let import = &body[import];
        let mut targets = view.plain_targets(file, &import.specifier, LoadMode::of(import.is_require));
        targets.retain(|target| self.eval.flow.scope.is_effect(target) && is_kept(&view, file, import, target));
        let condition = self.eval.condition(function, import.context);
        for target in &targets {
            if let Target::File(file) = *target
                && !self.eval.flow.modules.get(&file).is_some_and(|module| self.functions.contains_key(&module.top))
            {
                self.enter_module(file);
            }
        }
        targets
            .into_iter()
            .map(|target| Effect { action: Action::Import(target), condition: condition.clone(), trail: trail.clone() })
            .collect()
    }

    /// The exports that start a browser among those that a node reads from a package.
    fn launchers(&mut self, node: NodeId, package: TokenId) -> Vec<Action> {
        let Some(Kind::External(name)) = self.eval.flow.library_term(package).map(|term| term.kind().clone()) else {
            return Vec::new();
        };
        let keys = match self.eval.flow[node].definition {
            Definition::Member(_, Key::Computed(key)) => {
                let key = self.eval.term(key);
                let key = in_context(&mut self.eval, &key, &[]);
                self.eval.sketch(&key)
            }
            Definition::Member(_, Key::Named(key)) | Definition::Cell(_, key) if !key.starts_with('\0') => {
                Term::text(key)
            }
            _ => Term::unknown(),
        };
        let (package, flow) = (library::split(&name).0, &self.eval.flow);
        // `import { chromium } from '@playwright/test'` takes nothing where the name is only a type.
        let function = &flow[flow[node].function];
        let import = function.body.and_then(|body| {
            body.imports.iter().find(|import| import.call.is_none() && import.span.start > flow[node].span.start)
        });
        let import =
            import.filter(|import| import.names.iter().any(|imported| Some(&*imported.name) == keys.as_text()));
        let source = flow.scope.view.source(function.file).ok();
        let is_type = import
            .zip(source)
            .is_some_and(|(import, source)| source.value_names(import).all(|name| Some(name) != keys.as_text()));
        let exports = library::launchers(package).unwrap_or_default().iter();
        let mut taken =
            exports.filter(|export| !is_type && keys.texts().iter().any(|key| pattern::matches(key, export)));
        taken
            .next()
            .map(|&export| Action::Launch { package: package.into(), export: export.into() })
            .into_iter()
            .collect()
    }
}

/// Whether an import is left in the code that runs. TypeScript drops one that takes only types.
pub fn is_kept(view: &View<'_>, file: FileId, import: &Import, target: &Target) -> bool {
    let (modules, Ok(source)) = (view.modules(), view.source(file)) else { return true };
    let keeps_types = || {
        source.has_types()
            && (view.resolution.only_strips_types || modules.keeps_inline_type_imports(modules.path(file)))
    };
    if import.has_only_marked_types {
        return keeps_types();
    }
    let has_known_types = source.has_types()
        && match target {
            Target::Guarded(name) => modules.guarded.has_only_lowercase_values(name),
            Target::Partial(name, _) => modules.guarded.is_test_package(name),
            _ => false,
        };
    let is_value = |name: &str| !has_known_types || !name.starts_with(char::is_uppercase);
    import.names.is_empty() || source.value_names(import).any(is_value) || keeps_types()
}
