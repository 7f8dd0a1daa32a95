//! The bypasses and the unresolved loads that come of one file's imports and loaders.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::origins::{Origin, origins};
use super::reexports::test_package_exports;
use crate::detect::modules::guarded::LAUNCHERS;
use crate::detect::modules::{FileId, Link, Target, View};
use crate::detect::pattern;
use crate::detect::project::package_of_path;
use crate::detect::scripts::needs;
use crate::detect::summary::{Action, Effect, Place, Summarizer};
use crate::detect::syntax::Dialect;
use crate::detect::values::Evaluator;
use crate::detect::values::flow::graph::{Definition, SiteId, TokenKind};
use crate::detect::values::flow::{Flow, Importers, Question, Scope};
use crate::detect::values::fold::{self, load_targets};
use crate::detect::values::objects::Reader;
use crate::detect::values::term::{FunctionId, Kind, Limit, LoaderKind, NodeId, Term, TokenId};
use crate::model::{Span, path};

/// A specifier that is larger than this, after it has come from another file, is the work of a program and not of a wrapper.
const MAX_HANDED_ON_SIZE: u32 = 16;

/// A load of a guarded package.
#[derive(Clone, Debug)]
pub struct Bypass {
    /// The specifier, or the call of a wrapper.
    pub span: Span,
    /// The package, with any subpath.
    pub target: String,
    /// For the test package: the launcher that is taken, or `*` for all.
    pub launcher: Option<String>,
    pub is_require: bool,
    /// The exports that a static import names.
    pub names: Vec<String>,
    /// Where the parts of a computed target came from.
    pub origins: Vec<Origin>,
}

/// A load whose target cannot be bounded.
#[derive(Clone, Debug)]
pub struct Unresolved {
    pub span: Span,
    /// What is known of the target.
    pub target: String,
    /// The limit at which it was widened, in words that follow "it".
    pub limit: Option<String>,
    /// The `guardlint-needs` comment that settles it, by file and place.
    pub comment: Option<(String, Span)>,
}

pub enum Finding {
    Bypass(Bypass),
    Unresolved(Unresolved),
    Unreadable(Span, String),
}

/// The summaries of a file's loads, and of those that call its wrappers. A script runs in its package's folder.
pub fn summarize<'a>(view: View<'a>, importers: Importers<'a>, file: FileId) -> Summarizer<'a> {
    let project = &view.modules().project;
    let package = project.packages.nearest(path::parent(view.modules().path(file)));
    let folder = project.index.absolute(package.map_or("", |package| &package.dir));
    let flow = Flow::new(Scope::new(view, Question::Loads, Some(importers)), &[file]);
    Summarizer::new(Evaluator::new(flow, folder, true), may_name_package).run(&[])
}

/// Whether a caller could make an effect the load of a package. `./locales/${name}.js` stays in its folder.
fn may_name_package(eval: &mut Evaluator<'_>, effect: &Effect) -> bool {
    let Action::Load { specifier, .. } = &effect.action else { return true };
    let is_open = |text: &Arc<str>| {
        let stem = path::without_extension(path::file_name(text));
        let lacks_package = package_of_path(text).is_some_and(|(name, _)| !pattern::is_exact(name));
        !pattern::is_exact(text) && (!pattern::is_exact(stem) || stem == "index" || lacks_package)
    };
    let has_crossed = effect.origin().file != effect.trail.place.file;
    (!has_crossed || specifier.size() <= MAX_HANDED_ON_SIZE) && eval.sketch(specifier).texts().iter().any(is_open)
}

fn is_other_language(file: &str) -> bool {
    Dialect::of_path(file).is_none() && !path::extension(file).is_empty()
}

pub fn findings(done: Summarizer<'_>, seed: FileId) -> Vec<(FileId, Finding)> {
    let Summarizer { eval, functions, .. } = done;
    let mut functions: Vec<_> = functions.into_iter().collect();
    functions.sort_unstable_by_key(|&(function, _)| function);
    let mut finder = Finder { eval, found: Vec::new(), echoes: Vec::new() };
    for (function, summary) in functions {
        summary.closed.iter().for_each(|effect| finder.add(function, effect, false));
        summary.open.iter().for_each(|effect| finder.add(function, effect, true));
    }
    for (package, span) in test_package_exports(&finder.eval.flow, seed) {
        finder.launcher(seed, span, &package, "*");
    }
    let Finder { mut found, mut echoes, .. } = finder;
    let warned = found.iter().filter_map(|(file, finding)| match finding {
        Finding::Unresolved(load) => Some(Place { file: *file, span: load.span }),
        _ => None,
    });
    let warned: FxHashSet<Place> = warned.collect();
    echoes.retain(|(load, _)| !warned.contains(load));
    found.extend(echoes.into_iter().map(|(_, echo)| echo));
    found
}

struct Finder<'a> {
    eval: Evaluator<'a>,
    found: Vec<(FileId, Finding)>,
    /// Warnings at far callers that come of a limit, each with its load. After `this[name]()` in a constructor, every use of
    /// the class has one, so they count only where the load has no warning itself.
    echoes: Vec<(Place, (FileId, Finding))>,
}

impl<'a> Finder<'a> {
    fn add(&mut self, function: FunctionId, effect: &Effect, is_open: bool) {
        let Place { file, span } = effect.origin();
        self.eval.start_target();
        let view = self.eval.flow.scope.view.clone();
        match &effect.action {
            _ if view.is_guard(file) && !matches!(effect.action, Action::Unreadable(_)) => {}
            Action::Import(target) if effect.trail.below.is_none() => self.import(function, span, target),
            Action::Load { .. } => self.load(function, effect, is_open),
            Action::Launch { package, export } => {
                // The import itself is reported where it names the launcher, and the export where it hands all on.
                let imports = self.eval.flow[function].body.into_iter().flat_map(|body| &body.imports);
                let is_imported = imports.flat_map(|import| &import.names).any(|imported| *imported.name == **export);
                // Any other file gets the package from a module that hands it on, and that one is reported.
                let is_seed = self.eval.flow.scope.files.first() == Some(&file);
                if !is_imported && span != Span::default() && is_seed {
                    self.launcher(file, span, package, export);
                }
            }
            // The lint covers JavaScript and TypeScript, even where a value has led it to a `.marko` file.
            Action::Unreadable(_) if is_other_language(view.modules().path(file)) => {}
            Action::Unreadable(reason) => self.found.push((file, Finding::Unreadable(Span::default(), reason.clone()))),
            Action::Lose(_) => {
                let unresolved =
                    Unresolved { span, target: "*".to_owned(), limit: None, comment: self.comment(effect) };
                self.found.push((file, Finding::Unresolved(unresolved)));
            }
            _ => {}
        }
    }

    /// The comment at a load, or at a call of a wrapper on the way to it.
    fn comment(&self, effect: &Effect) -> Option<(String, Span)> {
        let view = &self.eval.flow.scope.view;
        let at = |Place { file, span }| {
            let (name, source) = (view.modules().path(file), view.source(file).ok()?);
            let comments = needs::find(name, &source.text);
            Some((name.to_owned(), needs::covering(&comments, source.line(span))?.span))
        };
        effect
            .levels()
            .filter_map(|level| {
                at(level.trail.place).or_else(|| at(Place { span: self.span_of(level), ..level.trail.place }))
            })
            .last()
    }

    fn launcher(&mut self, file: FileId, span: Span, package: &str, export: &str) {
        let is_package = |link: &&Link| {
            link.targets.iter().any(|target| matches!(target, Target::Partial(name, _) if name == package))
        };
        let is_require = self
            .eval
            .flow
            .scope
            .view
            .links(file)
            .plain
            .iter()
            .find(is_package)
            .is_some_and(|link| link.mode == LoaderKind::Require.mode());
        let bypass = Bypass {
            span,
            target: package.to_owned(),
            launcher: Some(export.to_owned()),
            is_require,
            names: Vec::new(),
            origins: Vec::new(),
        };
        self.found.push((file, Finding::Bypass(bypass)));
    }

    fn import(&mut self, function: FunctionId, span: Span, target: &Target) {
        let (flow, modules) = (&self.eval.flow, self.eval.flow.scope.view.modules());
        let file = flow[function].file;
        let import = flow[function].body.and_then(|body| body.imports.iter().find(|import| import.span == span));
        let (Some(import), Ok(source), Some(name)) =
            (import, flow.scope.view.source(file), modules.guarded_name(target.clone()))
        else {
            return;
        };
        let is_test = matches!(target, Target::Partial(..));
        let has_known_types = source.has_types() && (is_test || modules.guarded.has_only_lowercase_values(&name));
        let values =
            source.value_names(import).filter(|name| !has_known_types || !name.starts_with(char::is_uppercase));
        let names: Vec<String> = values.map(str::to_owned).collect();
        let launcher = names.iter().find(|name| is_test && LAUNCHERS.contains(&name.as_str())).cloned();
        if !is_test || launcher.is_some() {
            let bypass =
                Bypass { span, target: name, launcher, is_require: import.is_require, names, origins: Vec::new() };
            self.found.push((file, Finding::Bypass(bypass)));
        }
    }

    /// Where a specifier leads with the loader of an effect, whoever calls it.
    fn targets(&mut self, loader: &Term, specifier: &Term) -> Vec<(Arc<str>, Target)> {
        let (loader, specifiers) = (self.eval.sketch(loader), self.eval.sketch(specifier).texts());
        let view = &self.eval.flow.scope.view;
        let of_text = |text: Arc<str>| {
            load_targets(view, &loader, &Term::text(text.clone())).into_iter().map(move |target| (text.clone(), target))
        };
        specifiers.into_iter().flat_map(of_text).collect()
    }

    fn is_guarded(&mut self, loader: &Term, specifier: &Term) -> bool {
        self.targets(loader, specifier).iter().any(|(_, target)| matches!(target, Target::Guarded(_)))
    }

    /// The specifier as one level of an effect has it. A call that turned out to be a load has it as its first argument.
    fn specifier_at(&mut self, level: &Effect) -> Option<Term> {
        match &level.action {
            Action::Load { specifier, .. } => Some(specifier.clone()),
            Action::Call { frame, .. } => Some(fold::argument(&mut self.eval, frame, 1)),
            _ => None,
        }
    }

    fn load(&mut self, function: FunctionId, effect: &Effect, is_open: bool) {
        let Action::Load { loader, specifier, .. } = &effect.action else { return };
        // What is handed to other code is reported where it is written.
        let levels: Vec<&Effect> = effect.levels().collect();
        let first = levels
            .iter()
            .rposition(|level| level.trail.below.as_ref().is_some_and(|below| below.is_handed_on))
            .map_or(0, |at| at + 1);
        let specifier = if is_open || specifier.symbols().all(|symbol| !symbol.is_pick()) {
            specifier.clone()
        } else {
            Term::when(effect.condition.clone(), specifier.clone())
        };
        if specifier.has_picks() && self.eval.sketch(&specifier).is_never() {
            return;
        }
        let limit = self.eval.sketch(&specifier).limit();
        let mut targets = self.targets(loader, &specifier);
        // `./plugins/${name}` is taken to stay in its folder, but not where the search for `name` was given up.
        if matches!(limit, Some(Limit::Sources | Limit::Aliases | Limit::Depth | Limit::TermSize))
            && targets.iter().all(|(_, target)| *target != Target::Unbounded)
        {
            let open = self.eval.sketch(&specifier).texts().into_iter().find(|text| !pattern::is_exact(text));
            targets.extend(open.map(|text| (text, Target::Unbounded)));
        }
        for (text, target) in targets {
            match target {
                Target::Guarded(target) => {
                    // It is reported where the package is first named.
                    let mut names_it = |level: &&&Effect| {
                        self.specifier_at(level).is_some_and(|specifier| self.is_guarded(loader, &specifier))
                    };
                    let lowest = levels[1..].iter().rfind(&mut names_it).copied();
                    let is_named_here = self.is_named_at(loader, effect.trail.site);
                    for level in lowest.into_iter().chain((lowest.is_none() || is_named_here).then_some(effect)) {
                        let (is_require, origins) = (
                            *loader.kind() == Kind::Loader(LoaderKind::Require),
                            origins(&mut self.eval, level, &text),
                        );
                        let bypass = Bypass {
                            span: self.span_of(level),
                            target: target.clone(),
                            launcher: None,
                            is_require,
                            names: Vec::new(),
                            origins,
                        };
                        self.found.push((level.trail.place.file, Finding::Bypass(bypass)));
                    }
                }
                Target::Unbounded => {
                    let (level, place) = (levels[first], levels[first].trail.place);
                    let span = self.span_of(level);
                    // A wrapper with callers out of sight has its own warning. Only its nearest callers repeat it.
                    let is_far = levels.len() > first + 2 && levels[first + 1].trail.place.file != place.file;
                    let finding = match limit {
                        Some(limit @ Limit::TextLength) => {
                            Finding::Unreadable(span, format!("the target of this load {}", limit.reason()))
                        }
                        _ if is_open && self.has_all_callers_in_sight(function, &specifier)
                            || is_far && self.is_wrapper_warned(&levels[first + 1..]) =>
                        {
                            continue;
                        }
                        _ => Finding::Unresolved(Unresolved {
                            span,
                            target: self.eval.flow.scope.view.modules().shown(&text),
                            limit: limit.map(Limit::reason),
                            comment: self.comment(level),
                        }),
                    };
                    if is_far
                        && matches!(finding, Finding::Unresolved(Unresolved { limit: Some(_), comment: None, .. }))
                    {
                        let load = Place { span: self.span_of(levels[levels.len() - 1]), ..effect.origin() };
                        self.echoes.push((load, (place.file, finding)));
                    } else {
                        self.found.push((place.file, finding));
                    }
                }
                _ => {}
            }
        }
    }

    fn is_wrapper_warned(&self, levels: &[&Effect]) -> bool {
        levels.iter().all(|level| matches!(level.action, Action::Load { .. }))
    }

    /// Whether each function that has a say in a specifier is only called by name, in its own file.
    fn has_all_callers_in_sight(&self, function: FunctionId, specifier: &Term) -> bool {
        let flow = &self.eval.flow;
        let is_exported = |token: TokenId| {
            let mut tokens = vec![token];
            let mut next = 0;
            while let Some(&token) = tokens.get(next) {
                next += 1;
                for &holder in &flow[token].holders {
                    match flow[holder].definition {
                        Definition::Required(_) => return true,
                        Definition::Cell(owner, _) if matches!(flow[owner].kind, TokenKind::Namespace(_)) => {
                            return true;
                        }
                        Definition::Cell(owner, _) if !tokens.contains(&owner) => tokens.push(owner),
                        Definition::Result(owner) if !tokens.contains(&flow[owner].token) => {
                            tokens.push(flow[owner].token)
                        }
                        _ => {}
                    }
                }
            }
            false
        };
        // What `bind` gives is no wrapper that anyone wrote.
        let is_in_sight = |owner: FunctionId| {
            !flow[flow[owner].token].has_escaped && flow[owner].syntax.is_none()
                || (!flow[flow[owner].token].has_escaped || owner != function)
                    && !flow[owner].callers.is_empty()
                    && !flow[flow[owner].token].is_lost
                    && !is_exported(flow[owner].token)
        };
        specifier
            .frames()
            .chain([function])
            .filter(|&owner| specifier.frames().any(|frame| frame == owner))
            .all(is_in_sight)
    }

    /// Whether one of a call's own arguments names a guarded package.
    fn is_named_at(&mut self, loader: &Term, site: Option<SiteId>) -> bool {
        let args: Vec<NodeId> =
            site.into_iter().flat_map(|site| self.eval.flow[site].args.iter().map(|part| part.node())).collect();
        args.into_iter().any(|arg| {
            let value = self.eval.term(arg).keep(|value| value.exact_text().is_some_and(|text| !text.starts_with('.')));
            !value.is_never() && self.is_guarded(loader, &value)
        })
    }

    /// The specifier of a load, or the whole call of a wrapper.
    fn span_of(&self, level: &Effect) -> Span {
        let (flow, span) = (&self.eval.flow, level.trail.place.span);
        let body =
            level.trail.site.filter(|_| level.trail.below.is_none()).and_then(|site| flow[flow[site].function].body);
        let specifier = body.and_then(|body| {
            let written = body
                .calls
                .iter()
                .find(|call| call.span == span)
                .and_then(|call| call.args.first())
                .map(|arg| body[arg.value].span);
            written.or_else(|| {
                body.imports
                    .iter()
                    .find(|import| import.call.is_some_and(|(call, _)| call == span))
                    .map(|import| import.span)
            })
        });
        specifier.unwrap_or(span)
    }
}
