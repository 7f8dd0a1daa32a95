//! A file that gets at Playwright around the guard can start a browser without a slot.

use crate::graph::{Bypass, FileLoads, Graph, Origin};
use crate::model::{Diagnostic, LineIndex, Location, Related, Rule, Severity, path};
use crate::syntax::Dialect;

pub static RULE: Rule =
    Rule { id: "bypass", severity: Severity::Error, summary: "A file other than the guard loads a guarded package" };

pub fn check(graph: &Graph, loads: &FileLoads, lines: &LineIndex) -> impl Iterator<Item = Diagnostic> {
    loads.bypasses.iter().map(move |bypass| {
        let message = match bypass.launcher.as_deref() {
            None => format!("`{}` is loaded around the guard", bypass.target),
            Some("*") => format!("the launchers of `{}` are handed on around the guard", bypass.target),
            Some(launcher) => format!("the launcher `{launcher}` is taken from `{}`, around the guard", bypass.target),
        };
        let related = |origin: &Origin| {
            let other_lines = (origin.file != loads.file).then(|| LineIndex::new(&origin.text));
            let location =
                Location::new(&origin.file, &origin.text, other_lines.as_ref().unwrap_or(lines), origin.span);
            Related { location, message: origin.note.clone() }
        };
        let location = Location::new(&loads.file, &loads.text, lines, bypass.span);
        let diagnostic = Diagnostic::new(&RULE, location, message, help(graph.guards(), &loads.file, bypass));
        Diagnostic {
            target: bypass.target.clone(),
            related: bypass.origins.iter().map(related).collect(),
            ..diagnostic
        }
    })
}

/// The guard file that a load should name instead: for `require` a CommonJS one, if there is one.
pub fn guard_for(guards: &[String], is_require: bool) -> Option<&str> {
    let mut code =
        guards.iter().map(String::as_str).filter(|guard| Dialect::of_path(guard) != Some(Dialect::Declarations));
    code.clone().find(|guard| (path::extension(guard) == "cjs") == is_require).or(code.next())
}

fn help(guards: &[String], file: &str, bypass: &Bypass) -> String {
    let Some(guard) = guard_for(guards, bypass.is_require) else {
        return "no guard is configured: run `guardlint init` to write one, and load Playwright from it".to_owned();
    };
    let named =
        bypass.names.iter().map(String::as_str).filter(|name| !matches!(*name, "*" | "default")).collect::<Vec<_>>();
    let names = match bypass.launcher.as_deref() {
        Some(launcher) if launcher != "*" => launcher.to_owned(),
        _ if named.is_empty() => "chromium".to_owned(),
        _ => named.join(", "),
    };
    let specifier = path::specifier(file, guard).replace('\'', "\\'");
    match bypass.is_require {
        true => format!("load the guard instead: const {{ {names} }} = require('{specifier}')"),
        false => format!("import the guard instead: import {{ {names} }} from '{specifier}'"),
    }
}
