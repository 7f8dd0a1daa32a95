//! The two sides of a fix: what a file takes from each guarded package that it loads, and what a guard offers.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::effects::Action;
use super::eval::{Env, Evaluator, File, Item, LoaderKind, Value};
use super::sources::{FileId, Parsed};
use super::targets::Target;
use super::{Graph, Purpose};
use crate::model::{Span, path, pattern};
use crate::project::LoadMode;
use crate::shell::Process;
use crate::syntax::scan::{self, HitKind};
use crate::syntax::{CallId, Dialect, EXPORTS, ExprId, ExprKind, Key, Module, Source};

/// A load that can only lead to guarded packages, and that no wrapper stands before.
#[derive(Debug)]
pub struct LoadSite {
    /// The specifier, or the expression that gives it.
    pub span: Span,
    /// With any subpath.
    pub targets: Vec<String>,
    /// The file that a relative specifier would start from, where that is known.
    pub base: Option<String>,
    pub is_require: bool,
    /// None for a static import.
    pub call: Option<Span>,
    pub uses: Vec<Use>,
}

impl LoadSite {
    pub fn is_static(&self) -> bool {
        self.call.is_none()
    }
}

#[derive(Debug)]
pub struct Use {
    pub span: Span,
    /// It is taken from the default export.
    pub is_of_default: bool,
    /// None where the module goes out of sight as a whole.
    pub name: Option<String>,
}

/// What a module, or its default export, is known to hold.
#[derive(Clone, Debug, Default)]
pub struct Offered {
    pub names: BTreeSet<String>,
    /// Guarded packages whose every export it hands on.
    pub packages: BTreeSet<String>,
}

#[derive(Debug)]
pub struct GuardInterface {
    pub named: Offered,
    pub default: Option<Offered>,
    /// The names that Node shows an ES module, should the guard be CommonJS: those that it finds without running it.
    pub plain_names: BTreeSet<String>,
    /// The guard and every file that it may load.
    pub files: Vec<String>,
    /// The guarded packages that those load by name.
    pub wraps: BTreeSet<String>,
}

/// How many re-exports in a row are followed.
const MAX_DEPTH: usize = 8;

impl Graph {
    /// The load sites of a text that stands in for `file`. A call is looked at only if its first argument `is_wanted`.
    pub fn load_sites(
        &self,
        file: &str,
        text: &str,
        dialect: Dialect,
        is_wanted: impl Fn(Span) -> bool,
    ) -> Vec<LoadSite> {
        let Ok(module) = Source::new(text, dialect, self.forms).parse(false) else { return Vec::new() };
        let parsed = Parsed::new(self.file_id(file), file, text.into(), module, None);
        let (module, readers) = (&parsed.module, Readers::new(&parsed.module, text));
        let site = |(at, kind): (usize, &ExprKind)| {
            let site = match *kind {
                ExprKind::Import(import) => {
                    let import = &module[import];
                    let mode = LoadMode::of(import.is_require);
                    LoadSite {
                        span: import.span,
                        targets: vec![self.guarded_name(self.target(file, &import.specifier, mode))?],
                        base: Some(file.to_owned()),
                        is_require: import.is_require,
                        call: None,
                        uses: Vec::new(),
                    }
                }
                ExprKind::Call(call) => {
                    let span = Some(module[*module[call].args.first()?].span).filter(|&span| is_wanted(span))?;
                    self.call_site(File(&parsed), call, span)?
                }
                _ => return None,
            };
            Some(LoadSite { uses: readers.uses(module, ExprId(at as u32)), ..site })
        };
        module.exprs.iter().map(|expr| &expr.kind).enumerate().filter_map(site).collect()
    }

    fn call_site(&self, file: File<'_>, call: CallId, span: Span) -> Option<LoadSite> {
        let package = self.project.packages.nearest(path::parent(&file.path));
        let process = Process::sketch(self.project.index.absolute(package.map_or("", |package| &package.dir)));
        let effects = self.effects(file, call, Some(&process));
        let (mut targets, mut loaders) = (Vec::new(), Vec::new());
        for effect in &effects {
            let Action::Load { loader, specifiers } = &effect.action else { return None };
            if effect.calls.len() > 1 || effect.wrapper().is_some() {
                return None;
            }
            for target in specifiers.iter().flat_map(|specifier| self.targets(&loader.base, specifier, loader.mode())) {
                targets.push(self.guarded_name(target)?);
            }
            loaders.push(loader);
        }
        let (first, index) = (loaders.first().filter(|_| !targets.is_empty())?, &self.project.index);
        let is_one_load = loaders.iter().all(|loader| loader.kind == first.kind);
        let base = index.relative(&first.base);
        let is_known = pattern::is_exact(base) && !path::is_absolute(base) && !index.is_dir(base);
        (is_one_load && matches!(first.kind, LoaderKind::Import | LoaderKind::Require)).then(|| LoadSite {
            span,
            targets,
            base: (is_known && loaders.iter().all(|loader| loader == first)).then(|| base.to_owned()),
            is_require: first.kind == LoaderKind::Require,
            call: Some(file.module[call].span),
            uses: Vec::new(),
        })
    }

    fn guarded_name(&self, target: Target) -> Option<String> {
        match target {
            Target::Guarded(name) => Some(name),
            Target::Partial(name, _) if self.guarded.is_test_package(&name) => Some(name),
            _ => None,
        }
    }

    /// None where the file cannot be read.
    pub fn guard_interface(&self, guard: &str) -> Option<GuardInterface> {
        // The lint's graph passes over files that name no guarded package, and a guard's helpers are such files.
        Self::new(self.project.clone(), Purpose::Classify, true).read_interface(guard)
    }

    fn read_interface(&self, guard: &str) -> Option<GuardInterface> {
        let id = self.file_id(guard);
        let module = &self.parsed(id).ok()?.module;
        let mut eval = Evaluator::new(self, None);
        let mut named = Offered::default();
        self.add_offered(&mut eval, &Item::Exports(id).into(), MAX_DEPTH, &mut named);
        let default = assigned_names(module).any(|name| name == "default").then(|| {
            let (mut default, value) = (Offered::default(), eval.export(id, "default"));
            self.add_offered(&mut eval, &value, MAX_DEPTH, &mut default);
            default
        });
        let literals = module[EXPORTS].values.iter().flat_map(|&value| match module.kind(value) {
            ExprKind::Object(properties) => &properties[..],
            _ => &[],
        });
        let plain = literals.take_while(|property| matches!(module.kind(property.value), ExprKind::Binding(_)));
        let plain = plain.filter_map(|property| property.key.as_ref()?.name());
        let plain_names = assigned_names(module).chain(plain).map(str::to_owned).collect();
        let (files, wraps) = self.loaded_by(id);
        Some(GuardInterface { named, default, plain_names, files, wraps })
    }

    fn add_offered<'a>(&'a self, eval: &mut Evaluator<'a>, value: &Value<'a>, depth: usize, offered: &mut Offered) {
        for item in value.items().iter().filter(|_| depth > 0) {
            let (file, properties, env, spread) = match item {
                Item::External(name) => {
                    let package = name.strip_suffix(":default").or(name.strip_suffix(':')).unwrap_or_default();
                    if self.guarded.is_guarded(package) || self.guarded.is_test_package(package) {
                        offered.packages.insert(package.to_owned());
                    }
                    continue;
                }
                Item::Exports(id) => {
                    let Ok(parsed) = self.parsed(*id) else { continue };
                    let exports = &parsed.module[EXPORTS];
                    (File(parsed), &exports.members[..], Env::default(), &exports.values[..])
                }
                Item::Object(file, properties, env) => (*file, *properties, env.clone(), &[][..]),
                Item::Assigned(file, binding, env) => {
                    (*file, &file.0.module[*binding].members[..], env.clone(), &[][..])
                }
                _ => continue,
            };
            let names = properties.iter().filter_map(|property| property.key.as_ref()?.name());
            offered.names.extend(names.map(str::to_owned));
            let unnamed = properties.iter().filter(|property| property.key.is_none()).map(|property| &property.value);
            for &expr in unnamed.chain(spread) {
                let expr = if let ExprKind::Spread(inner) = *file.module.kind(expr) { inner } else { expr };
                let value = eval.eval(file, expr, &env);
                self.add_offered(eval, &value, depth - 1, offered);
            }
        }
    }

    /// The files, itself among them, and the guarded packages that a file may load at any depth.
    fn loaded_by(&self, start: FileId) -> (Vec<String>, BTreeSet<String>) {
        let (mut open, mut seen, mut packages) = (vec![start], FxHashSet::from_iter([start]), BTreeSet::new());
        while let Some(id) = open.pop() {
            let Ok((text, _)) = self.text(id) else { continue };
            for hit in scan::loads(text) {
                let HitKind::Literal(span) = hit.kind else { continue };
                match self.target(self.path(id), &text[span.range()], hit.mode(text)) {
                    Target::File(import) => open.extend(seen.insert(import).then_some(import)),
                    other => packages.extend(self.guarded_name(other)),
                }
            }
        }
        (seen.into_iter().map(|id| self.path(id).to_owned()).collect(), packages)
    }
}

fn assigned_names(module: &Module) -> impl Iterator<Item = &str> {
    module[EXPORTS].members.iter().filter_map(|member| member.key.as_ref()?.name())
}

/// Whether the name that stands before `rest` is being written, which the module does not tell from a read.
fn is_assigned(rest: &str) -> bool {
    rest.trim_start().strip_prefix('=').is_some_and(|after| !after.starts_with('='))
}

/// One thing that happens to the value of an expression.
enum Reader<'m> {
    Member(&'m str, ExprId),
    /// These expressions have the same value.
    Aliases(Vec<ExprId>),
}

/// For each expression, what is done with it in sight.
struct Readers<'m>(FxHashMap<ExprId, Vec<Reader<'m>>>);

impl<'m> Readers<'m> {
    fn new(module: &'m Module, text: &str) -> Self {
        let mut readers: FxHashMap<ExprId, Vec<Reader<'m>>> = FxHashMap::default();
        let mut add = |expr, reader| readers.entry(expr).or_default().push(reader);
        let mut mentions = vec![Vec::new(); module.bindings.len()];
        for (expr, kind) in (0..).map(ExprId).zip(module.exprs.iter().map(|expr| &expr.kind)) {
            match *kind {
                ExprKind::Binding(_) if is_assigned(&text[module[expr].span.end as usize..]) => {}
                ExprKind::Binding(binding) => mentions[binding.0 as usize].push(expr),
                ExprKind::Member(object, Key::Named(ref name)) => add(object, Reader::Member(name, expr)),
                ExprKind::Not(tested) => add(tested, Reader::Aliases(Vec::new())),
                ExprKind::Or(left, right) => {
                    [left, right].into_iter().for_each(|side| add(side, Reader::Aliases(vec![expr])))
                }
                ExprKind::Parameter(function, 0) => {
                    module[function].receives.into_iter().for_each(|promise| add(promise, Reader::Aliases(vec![expr])))
                }
                _ => {}
            }
        }
        // The first binding is the exports, and what goes there is out of sight.
        for (binding, mentions) in module.bindings.iter().zip(mentions).skip(1) {
            binding.values.iter().for_each(|&value| add(value, Reader::Aliases(mentions.clone())));
        }
        Self(readers)
    }

    /// What is taken from the module that `namespace` gives.
    fn uses(&self, module: &Module, namespace: ExprId) -> Vec<Use> {
        let is_bare_import =
            matches!(*module.kind(namespace), ExprKind::Import(import) if module[import].names.is_empty());
        let (mut uses, mut seen) = (Vec::new(), FxHashSet::default());
        let mut open = if is_bare_import { Vec::new() } else { vec![(namespace, false)] };
        while let Some((expr, is_of_default)) = open.pop() {
            if !seen.insert((expr, is_of_default)) {
                continue;
            }
            let mut take = |at: ExprId, name: Option<&str>| {
                uses.push(Use { span: module[at].span, is_of_default, name: name.map(str::to_owned) })
            };
            let readers = self.0.get(&expr).map_or(&[][..], Vec::as_slice);
            let is_followed = readers.iter().any(|reader| matches!(reader, Reader::Aliases(_)));
            if readers.is_empty() {
                take(expr, None);
            }
            for reader in readers {
                match *reader {
                    Reader::Aliases(ref aliases) => open.extend(aliases.iter().map(|&alias| (alias, is_of_default))),
                    Reader::Member("then", _) if is_followed => {}
                    Reader::Member("then" | "catch" | "finally", member) => take(member, None),
                    Reader::Member("default", member) if !is_of_default => {
                        take(member, Some("default"));
                        open.push((member, true));
                    }
                    Reader::Member(name, member) => take(member, Some(name)),
                }
            }
        }
        uses
    }
}
