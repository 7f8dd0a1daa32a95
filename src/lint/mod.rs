//! The rules, and the outcome that their diagnostics add up to.

pub mod rules;

use rayon::prelude::*;

use crate::graph::{FileLoads, Graph};
use crate::model::{CheckReport, Diagnostic, LineIndex, Outcome, Severity, Summary, path};
use crate::project::glob::Globs;
use rules::{bypass, unguarded_runner, unreadable, unresolved_load, weak_guard};

#[derive(Default)]
pub struct Options {
    /// Files and folders to report on, relative to the root. None means the whole repo.
    pub paths: Vec<String>,
    pub deny_warnings: bool,
}

pub fn check(graph: &Graph, options: &Options) -> CheckReport {
    let project = &graph.project;
    let excluded = Globs::new(&project.config.exclude);
    let is_named = |file: &str| {
        options.paths.is_empty() || options.paths.iter().any(|named| path::strip_dir(file, named).is_some())
    };
    let is_reported = |file: &str| is_named(file) && !excluded.covers(file);
    let survey = graph.survey();
    let sources = survey.sources.iter().map(|&at| project.index.files[at].as_str());
    let sources: Vec<&str> = sources.filter(|file| is_reported(file)).collect();

    let mut diagnostics: Vec<Diagnostic> = survey
        .files
        .par_iter()
        .filter(|loads| is_reported(&loads.file))
        .flat_map_iter(|loads| of_loads(graph, loads))
        .collect();
    diagnostics.par_extend(sources.par_iter().filter_map(|file| unguarded_runner::check(graph, file)));
    let of_repo = weak_guard::check(graph).into_iter().chain(unreadable::check_project(project));
    diagnostics.extend(of_repo.filter(|diagnostic| is_reported(&diagnostic.location.file)));
    report(diagnostics, sources.len(), options)
}

/// The diagnostics for one file's loads.
pub fn of_loads(graph: &Graph, loads: &FileLoads) -> Vec<Diagnostic> {
    let lines = LineIndex::new(&loads.text);
    let mut diagnostics: Vec<Diagnostic> = unreadable::check(loads, &lines).into_iter().collect();
    if !graph.is_guard(&loads.file) {
        diagnostics.extend(bypass::check(graph, loads, &lines));
        diagnostics.extend(unresolved_load::check(loads, &lines));
    }
    diagnostics
}

fn report(mut diagnostics: Vec<Diagnostic>, files: usize, options: &Options) -> CheckReport {
    diagnostics.sort_by(|a, b| {
        (&a.location.file, a.location.range, a.rule.id).cmp(&(&b.location.file, b.location.range, b.rule.id))
    });
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error).count();
    let summary = Summary { files, errors, warnings: diagnostics.len() - errors };
    let unread = diagnostics.iter().filter(|diagnostic| *diagnostic.rule == unreadable::RULE).count();
    let outcome = if errors > unread || options.deny_warnings && summary.warnings > 0 {
        Outcome::Fail
    } else if unread > 0 || files == 0 && options.paths.is_empty() {
        Outcome::NotMeasured
    } else {
        Outcome::Pass
    };
    CheckReport { outcome, diagnostics, summary }
}
