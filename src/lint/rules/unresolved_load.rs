//! A load whose target comes from arguments, variables or data may be anything, Playwright included.

use crate::graph::FileLoads;
use crate::model::{Diagnostic, LineIndex, Location, Rule, Severity};

pub static RULE: Rule =
    Rule { id: "unresolved-load", severity: Severity::Warning, summary: "The target of a load cannot be bounded" };

pub fn check(loads: &FileLoads, lines: &LineIndex) -> impl Iterator<Item = Diagnostic> {
    loads.unresolved.iter().map(move |load| {
        let known = if load.target == "*" { String::new() } else { format!(" beyond `{}`", load.target) };
        let message = format!("the target of this load cannot be determined{known}");
        let help = "name a folder or list the choices in the source, as in `./plugins/${name}.mjs`";
        let location = Location::new(&loads.file, &loads.text, lines, load.span);
        Diagnostic { target: load.target.clone(), ..Diagnostic::new(&RULE, location, message, help) }
    })
}
