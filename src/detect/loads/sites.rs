//! What a file takes from each guarded package that it loads, which a fix has to know.

use rustc_hash::FxHashSet;

use super::slicing::{self, SummaryMap};
use crate::detect::modules::{FileId, Linker, LoadMode, Replacement};
use crate::detect::pattern;
use crate::detect::reach::{Nodes, Reach};
use crate::detect::summary::{self, EffectKind};
use crate::detect::syntax::{ExprKind, Operator};
use crate::detect::values::flow::Flow;
use crate::detect::values::flow::graph::{self, Change, Definition, FlowKey, SiteId};
use crate::detect::values::fold::{base_file, load_targets};
use crate::detect::values::term::{FunctionId, Kind, LoaderKind, NodeId, Op, Term};
use crate::detect::values::{Evaluator, Question};
use crate::model::{Span, path};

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
    pub uses: Vec<LoadUse>,
}

impl LoadSite {
    pub fn is_static(&self) -> bool {
        self.call.is_none()
    }
}

#[derive(Debug)]
pub struct LoadUse {
    pub span: Span,
    /// It is taken from the default export.
    pub is_of_default: bool,
    /// None where the module goes out of sight as a whole.
    pub name: Option<String>,
}

/// The load sites of a text that stands in for a file.
pub fn load_sites(linker: &Linker, replacement: &Replacement) -> Vec<LoadSite> {
    let nodes = Nodes::default();
    let (reach, file) = (Reach::new(linker.view(Default::default()).with(replacement), &nodes), replacement.file);
    let read = |spans: &[Span]| {
        slicing::analyse(&reach, file, spans, |_| Vec::new(), |eval, summaries| sites_of(eval, summaries, file))
    };
    // Most loads name what they take on the spot. Only a module that goes out of sight needs the rest of the file read.
    let near = read(&summary::sites(&reach.view, file, Question::Loads));
    let is_in_sight = near.iter().flat_map(|site| &site.uses).all(|used| used.name.is_some());
    if is_in_sight { near } else { read(&[Span { start: 0, end: u32::MAX }]) }
}

fn sites_of(eval: &mut Evaluator<'_>, summaries: &SummaryMap, file: FileId) -> Vec<LoadSite> {
    let flow = eval.flow;
    let (view, modules) = (&flow.view, flow.view.modules());
    let mut loads: Vec<(SiteId, Option<(Term, Term)>)> = Vec::new();
    for summary in summaries.values() {
        for effect in summary.closed.iter().chain(&summary.open) {
            if let EffectKind::Load { loader, specifier, .. } = &effect.action
                && let Some(site) = effect.levels().last().and_then(|level| level.trail.site)
            {
                let is_own = effect.trail.below.is_none() && !effect.is_open();
                loads.push((site, is_own.then(|| (loader.clone(), specifier.clone()))));
            }
        }
    }
    loads.sort_by_key(|&(site, _)| site);
    let mut sites = Vec::new();
    for group in loads.chunk_by(|a, b| a.0 == b.0) {
        let Some(own) = group.iter().map(|(_, load)| load.clone()).collect::<Option<Vec<_>>>() else { continue };
        let own: Vec<[Term; 2]> =
            own.iter().map(|(loader, specifier)| [loader, specifier].map(|term| eval.sketch(term))).collect();
        let targets = own.iter().flat_map(|[loader, specifier]| load_targets(view, loader, specifier));
        let targets: Option<Vec<String>> = targets.map(|target| modules.guarded_name(target)).collect();
        let loader = &own[0][0];
        let site = &flow[group[0].0];
        let (Some(targets), Some(span), true) =
            (targets, specifier_span(flow, site.function, site.span), flow[site.function].file == file)
        else {
            continue;
        };
        if own.iter().any(|[other, _]| other.kind() != loader.kind()) {
            continue;
        }
        let base = match &loader.operand(0).texts()[..] {
            [base] if own.iter().all(|[other, _]| other == loader) => Some(base_file(view, base)),
            _ => None,
        };
        sites.push(LoadSite {
            span,
            targets,
            base: base.filter(|base| {
                pattern::is_exact(base) && !path::is_absolute(base) && !modules.project.index.is_dir(base)
            }),
            is_require: *loader.kind() == Kind::Loader(LoaderKind::Require),
            call: Some(site.span),
            uses: uses(flow, site.result),
        });
    }

    for function in flow.functions.iter().filter(|function| function.file == file) {
        let Some(body) = function.body else { continue };
        for (expr, &node) in body.exprs.iter().zip(&function.exprs) {
            let ExprKind::Import(import) = expr.kind else { continue };
            let import = &body[import];
            let targets = view.plain_targets(file, &import.specifier, LoadMode::of(import.is_require));
            let targets: Option<Vec<String>> = targets.into_iter().map(|target| modules.guarded_name(target)).collect();
            // A `require` that is some other function is among the calls above.
            if let Some(targets) = targets.filter(|_| !matches!(flow[node].definition, Definition::Call(_))) {
                let (call, base) = (import.call.map(|(span, _)| span), Some(modules.path(file).to_owned()));
                let uses = if call.is_none() && import.names.is_empty() { Vec::new() } else { uses(flow, node) };
                sites.push(LoadSite { span: import.span, targets, base, is_require: import.is_require, call, uses });
            }
        }
    }
    sites.sort_by_key(|site| site.span);
    sites
}

fn specifier_span(flow: &Flow<'_>, function: FunctionId, call: Span) -> Option<Span> {
    let body = flow[function].body?;
    let plain =
        body.imports.iter().find(|import| import.call.is_some_and(|(span, _)| span == call)).map(|import| import.span);
    plain.or_else(|| Some(body[body.calls.iter().find(|own| own.span == call)?.args.first()?.value].span))
}

/// What is taken from the module that a node gives, through the variables, `||` and `then` that it passes.
fn uses(flow: &Flow<'_>, module: NodeId) -> Vec<LoadUse> {
    let (mut uses, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![(module, false)]);
    while let Some((node, is_of_default)) = pending.pop() {
        if !seen.insert((node, is_of_default)) {
            continue;
        }
        let mut take =
            |span, name: Option<&str>| uses.push(LoadUse { span, is_of_default, name: name.map(str::to_owned) });
        let is_written = |read: NodeId| {
            flow[read].uses.is_empty()
                && flow.writes.iter().any(|write| write.target == node && matches!(write.change, Change::Store(_)))
        };
        if flow[node].uses.is_empty() && !matches!(flow[node].definition, Definition::Variable(_)) {
            take(flow[node].span, None);
        }
        for used in &flow[node].uses {
            match *used {
                graph::Use::Copy(to) => match flow[to].definition {
                    Definition::Variable(_)
                    | Definition::Earlier(..)
                    | Definition::Parameter(_)
                    | Definition::Fold(Op::Js(Operator::Or | Operator::Coalesce | Operator::Default), _) => {
                        pending.push((to, is_of_default));
                    }
                    _ => take(flow[node].span, None),
                },
                graph::Use::Read(member) => match flow[member].definition {
                    Definition::Member(_, FlowKey::Named("then")) => {}
                    Definition::Member(_, FlowKey::Named("default")) if !is_of_default => {
                        take(flow[member].span, Some("default"));
                        pending.push((member, true));
                    }
                    Definition::Member(_, FlowKey::Named(name))
                        if !matches!(name, "catch" | "finally") && !is_written(member) =>
                    {
                        take(flow[member].span, Some(name))
                    }
                    _ => take(flow[member].span, None),
                },
                graph::Use::Receiver(_) => {}
                // Only a callback that is written in place takes the module in sight: `import('x').then((module) => …)`.
                graph::Use::Argument(site)
                    if flow[site].span.contains(flow[flow[site].callee].span)
                        && matches!(flow[flow[site].callee].definition, Definition::Object(_)) => {}
                graph::Use::Argument(site) => take(flow[site].span, None),
                _ => take(flow[node].span, None),
            }
        }
    }
    uses
}
