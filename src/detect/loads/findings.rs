//! The bypasses and the unresolved loads that come of one file's imports and loaders.

use std::sync::Arc;

use super::origins::{Origin, origins};
use super::reexports::test_package_exports;
use super::slicing::SummaryMap;
use crate::detect::modules::guarded::LAUNCHERS;
use crate::detect::modules::{FileId, FileSpan, Link, Target, View};

use crate::detect::pattern;
use crate::detect::scripts::needs;
use crate::detect::summary::{Effect, EffectKind, Procedure};
use crate::detect::syntax::scan::{Hit, HitKind};
use crate::detect::syntax::{Dialect, is_in_expression};
use crate::detect::values::Evaluator;
use crate::detect::values::flow::graph::{RUNTIME, SiteId};

use crate::detect::values::fold::{self, load_targets};
use crate::detect::values::objects::TermReader;
use crate::detect::values::term::{FunctionId, Kind, Limit, LoaderKind, NodeId, Term};
use crate::model::{Span, path};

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

fn is_other_language(file: &str) -> bool {
    Dialect::of_path(file).is_none() && !path::extension(file).is_empty()
}

/// What the summaries of a `seed` file's loads come to, in that file and in those that call its wrappers.
pub fn findings(eval: &mut Evaluator<'_>, summaries: &SummaryMap, seed: FileId) -> Vec<(FileId, Finding)> {
    let mut finder = Finder { eval, seed, found: Vec::new() };
    for (&procedure, summary) in summaries {
        summary.closed.iter().chain(&summary.open).for_each(|effect| finder.add(procedure, effect));
    }
    for (package, span) in test_package_exports(finder.eval.flow, seed) {
        finder.launcher(seed, span, &package, "*");
    }
    finder.found
}

/// The bypasses in a component's markup, which is not parsed: `{#await import('playwright')}`.
pub fn in_markup(view: &View<'_>, file: FileId) -> Vec<(FileId, Finding)> {
    let Ok(source) = view.source(file) else { return Vec::new() };
    let is_vue = path::extension(view.modules().path(file)) == "vue";
    let bypass = |link: &Link| {
        let (before, rest) = source.text.split_at(link.at as usize);
        let [Target::Guarded(target)] = &link.targets[..] else { return None };
        (source.is_markup(link.at) && rest.starts_with("import(") && is_in_expression(before, is_vue)).then_some(())?;
        let &Hit { kind: HitKind::Literal(text), .. } = source.loads().iter().find(|hit| hit.at == link.at)? else {
            return None;
        };
        let (span, target) = (Span { start: text.start - 1, end: text.end + 1 }, target.clone());
        Some(Bypass { span, target, launcher: None, is_require: false, names: Vec::new(), origins: Vec::new() })
    };
    view.links(file).plain.iter().filter_map(bypass).map(|bypass| (file, Finding::Bypass(bypass))).collect()
}

struct Finder<'e, 'a> {
    eval: &'e mut Evaluator<'a>,
    seed: FileId,
    found: Vec<(FileId, Finding)>,
}

impl Finder<'_, '_> {
    fn add(&mut self, procedure: Procedure, effect: &Effect) {
        let function = if let Procedure::Function(function) = procedure { function } else { RUNTIME };
        let FileSpan { file, span } = effect.origin();
        self.eval.start_target();
        let view = self.eval.flow.view.clone();
        match &effect.action {
            _ if view.is_guard(file) && !matches!(effect.action, EffectKind::Unreadable(_)) => {}
            EffectKind::Import(target) if effect.trail.below.is_none() => self.import(function, span, target),
            EffectKind::Load { .. } => self.load(function, effect),
            EffectKind::Launch { package, export } => {
                // The import itself is reported where it names the launcher, and the export where it hands all on.
                let imports = self.eval.flow[function].body.into_iter().flat_map(|body| &body.imports);
                let is_imported = imports.flat_map(|import| &import.names).any(|imported| *imported.name == **export);
                // Any other file gets the package from a module that hands it on, and that one is reported.

                if !is_imported && span != Span::default() && file == self.seed {
                    self.launcher(file, span, package, export);
                }
            }
            // The lint covers JavaScript and TypeScript, even where a value has led it to a `.marko` file.
            EffectKind::Unreadable(_) if is_other_language(view.modules().path(file)) => {}
            EffectKind::Unreadable(reason) => {
                self.found.push((file, Finding::Unreadable(Span::default(), reason.clone())))
            }
            // An export is followed into the files that import it. Another file's own loaders are judged with that file.
            EffectKind::Lose(_) if self.eval.flow.users.contains(&function) => {}
            EffectKind::Lose(_) if file != self.seed && !view.links(file).computed.is_empty() => {}
            EffectKind::Lose(_) => {
                let unresolved =
                    Unresolved { span, target: "*".to_owned(), limit: None, comment: self.comment(effect) };
                self.found.push((file, Finding::Unresolved(unresolved)));
            }
            _ => {}
        }
    }

    /// The comment at a load, or at a call of a wrapper on the way to it.
    fn comment(&self, effect: &Effect) -> Option<(String, Span)> {
        let view = &self.eval.flow.view;
        let at = |FileSpan { file, span }| {
            let (name, source) = (view.modules().path(file), view.source(file).ok()?);
            let comments = needs::find(name, &source.text);
            Some((name.to_owned(), needs::covering(&comments, source.line(span))?.span))
        };
        effect
            .levels()
            .filter_map(|level| {
                at(level.trail.place).or_else(|| at(FileSpan { span: self.span_of(level), ..level.trail.place }))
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
        let (flow, modules) = (&self.eval.flow, self.eval.flow.view.modules());
        let file = flow[function].file;
        let import = flow[function].body.and_then(|body| body.imports.iter().find(|import| import.span == span));
        let (Some(import), Ok(source), Some(name)) =
            (import, flow.view.source(file), modules.guarded_name(target.clone()))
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
        let (loader, specifier, view) = (self.eval.sketch(loader), self.eval.sketch(specifier), &self.eval.flow.view);
        let widened = specifier.limit().map_or_else(Term::never, |limit| Kind::Widened(limit).into());
        let of_text = |text: Arc<str>| {
            let widened = if pattern::is_exact(&text) { Term::never() } else { widened.clone() };
            load_targets(view, &loader, &Term::text(text.clone()).or(widened))
                .into_iter()
                .map(move |target| (text.clone(), target))
        };
        specifier.texts().into_iter().flat_map(of_text).collect()
    }

    fn is_guarded(&mut self, loader: &Term, specifier: &Term) -> bool {
        self.targets(loader, specifier).iter().any(|(_, target)| matches!(target, Target::Guarded(_)))
    }

    /// The specifier as one level of an effect has it. A call that turned out to be a load has it as its first argument.
    fn specifier_at(&mut self, level: &Effect) -> Option<Term> {
        match &level.action {
            EffectKind::Load { specifier, .. } => Some(specifier.clone()),
            EffectKind::Call { frame, .. } => Some(fold::argument(self.eval, frame, 1)),
            _ => None,
        }
    }

    fn load(&mut self, function: FunctionId, effect: &Effect) {
        let is_open = effect.is_open();
        let EffectKind::Load { loader, specifier, .. } = &effect.action else { return };
        let levels: Vec<&Effect> = effect.levels().collect();
        let specifier = if is_open || specifier.symbols().all(|symbol| !symbol.is_pick()) {
            specifier.clone()
        } else {
            Term::when(effect.condition.clone(), specifier.clone())
        };
        if specifier.has_picks() && self.eval.sketch(&specifier).is_never() {
            return;
        }
        let limit = self.eval.sketch(&specifier).limit();
        for (text, target) in self.targets(loader, &specifier) {
            match target {
                Target::Guarded(target) => {
                    // It is reported where the package is first named.
                    let mut names_it = |level: &&&Effect| {
                        self.specifier_at(level).is_some_and(|specifier| self.is_guarded(loader, &specifier))
                    };
                    let lowest = levels[1..].iter().rfind(&mut names_it).copied();
                    let is_named_here = self.is_named_at(loader, effect.trail.site);
                    for level in lowest.into_iter().chain((lowest.is_none() || is_named_here).then_some(effect)) {
                        let (is_require, origins) =
                            (*loader.kind() == Kind::Loader(LoaderKind::Require), origins(self.eval, level, &text));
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
                Target::Unbounded
                    if self.is_judged_here(effect.origin()) && !(is_open && self.is_called(function, &specifier)) =>
                {
                    let span = self.span_of(levels[levels.len() - 1]);
                    let finding = match limit {
                        Some(limit @ Limit::TextLength) => {
                            Finding::Unreadable(span, format!("the target of this load {}", limit.reason()))
                        }
                        _ => Finding::Unresolved(Unresolved {
                            span,
                            target: self.eval.flow.view.modules().shown(&text),
                            limit: limit.map(Limit::reason),
                            comment: self.comment(effect),
                        }),
                    };
                    self.found.push((effect.origin().file, finding));
                }
                _ => {}
            }
        }
    }

    /// Whether a load is the seed's own, or is made with a loader from there. Any other is judged with its own file.
    fn is_judged_here(&self, FileSpan { file, span }: FileSpan) -> bool {
        file == self.seed
            || !self.eval.flow.view.links(file).computed.iter().any(|at| (span.start..span.end).contains(at))
    }

    /// Whether something calls a function, and each other that has a say in a specifier. Those calls are judged in its place.
    fn is_called(&self, function: FunctionId, specifier: &Term) -> bool {
        let flow = self.eval.flow;
        specifier
            .frames()
            .chain([function])
            .all(|owner| !flow[owner].callers.is_empty() || flow[flow[owner].token].has_escaped)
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
