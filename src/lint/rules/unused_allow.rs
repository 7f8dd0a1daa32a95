//! An excuse that nothing needs any more would let the next bypass in unseen.

use crate::config::{self, Config};
use crate::graph::{Graph, Purpose};
use crate::lint::baseline::{self, Baseline, Entry};
use crate::lint::ignores::Ignore;
use crate::model::{Diagnostic, LineIndex, Location, Rule, Severity};

pub static RULE: Rule = Rule {
    id: "unused-allow",
    severity: Severity::Warning,
    summary: "An allow, inline ignore, baseline entry or `needs` override no longer changes anything",
};

fn in_config(config: &Config, key: &[&str], target: String, message: String, help: &str) -> Diagnostic {
    let lines = LineIndex::new(&config.source);
    let location = Location::new(config::FILE_NAME, &config.source, &lines, config.span_of(key));
    Diagnostic { target, ..Diagnostic::new(&RULE, location, message, help) }
}

pub fn of_allow(config: &Config, index: usize) -> Diagnostic {
    let paths = config.allow[index].paths.join(", ");
    let message = format!("no finding needs the allow for `{paths}`");
    in_config(
        config,
        &["allow", &index.to_string(), "paths"],
        paths,
        message,
        "remove this [[allow]], or correct its paths",
    )
}

pub fn of_ignore(ignore: &Ignore) -> Diagnostic {
    let (message, help) = ignore.fault.clone().unwrap_or_else(|| {
        (format!("there is no `{}` here to ignore", ignore.rule), "remove it, or put it right above its finding".into())
    });
    Diagnostic { target: ignore.rule.clone(), ..Diagnostic::new(&RULE, ignore.location.clone(), message, help) }
}

/// `left` of the entry's findings are gone.
pub fn of_entry(baseline: &Baseline, lines: &LineIndex, entry: &Entry, left: usize) -> Diagnostic {
    let (rule, file) = (&entry.rule, &entry.file);
    let target = if entry.target.is_empty() { String::new() } else { format!(" of `{}`", entry.target) };
    let message = match entry.count - left {
        0 => format!("the baseline holds a `{rule}`{target} that {file} no longer has"),
        found => format!("the baseline holds {} × `{rule}`{target}, and {file} has only {found}", entry.count),
    };
    let location = Location::new(baseline::FILE_NAME, &baseline.source, lines, entry.span);
    let help = "run `guardlint check --prune-baseline`, and commit the file";
    Diagnostic { target: file.clone(), ..Diagnostic::new(&RULE, location, message, help) }
}

/// The `needs` overrides that agree with the detector, or that name no script.
pub fn of_overrides(graph: &Graph) -> Vec<Diagnostic> {
    let (project, config) = (&graph.project, &graph.project.config);
    let mut scripts = None;
    let unused = config.gates.iter().filter_map(|(id, gate)| {
        let needs = gate.needs?;
        let scripts = scripts.get_or_insert_with(|| Graph::new(project.clone(), Purpose::Classify, false));
        let (message, help) = match scripts.script(id, false) {
            Some(script) if script.class.needs == needs => {
                (format!("`{id}` is found to be {needs} without this override"), "remove `needs` and its `reason`")
            }
            // A package.json that cannot be read may hold the script.
            None if project.packages.broken.is_empty() => (
                format!("`needs` is set for `{id}`, which is no script"),
                "remove it, or correct the id: `guardlint list --all` shows every one",
            ),
            _ => return None,
        };
        Some(in_config(config, &["gates", id, "needs"], id.clone(), message, help))
    });
    unused.collect()
}
