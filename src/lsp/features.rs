//! What is known of a document, in the protocol's words. No I/O.

use serde_json::{Value, json};

use super::document::{Document, Range};
use super::workspace::BrowserScript;
use crate::lint::fix;
use crate::lint::rules::unreadable;
use crate::model::{Diagnostic, Edit, LineIndex, Severity, Span, UsageError};

pub const QUICK_FIX: &str = "quickfix";
pub const FIX_ALL: &str = "source.fixAll.guardlint";

const ERROR: u8 = 1;
const WARNING: u8 = 2;
const HINT: u8 = 4;

#[derive(Default)]
pub struct Analysis {
    pub diagnostics: Vec<Diagnostic>,
    pub scripts: Vec<BrowserScript>,
    /// What kept the document from being checked.
    pub obstacle: Option<UsageError>,
}

impl Analysis {
    pub fn diagnostics(&self, document: &Document) -> Value {
        let findings = self.diagnostics.iter().map(|diagnostic| finding(document, diagnostic));
        let scripts = self.scripts.iter().map(|script| {
            let message = format!("`{}` needs a browser, so run it with browser-slot\n{}", script.id, chain(script));
            diagnostic(document, script.span, HINT, "browser-script", &message)
        });
        findings.chain(scripts).chain(self.obstacle.iter().map(|error| obstacle(document, error))).collect()
    }

    pub fn inlay_hints(&self, document: &Document, shown: Range) -> Value {
        let hints = self.scripts.iter().filter_map(|script| {
            let range = Some(document.range(script.span)).filter(|range| range.shares_line_with(shown))?;
            Some(json!({ "position": range.end, "label": "browser", "paddingLeft": true, "tooltip": chain(script) }))
        });
        hints.collect()
    }

    /// The fixes on the selected lines, and one for the whole file. `only` narrows them by kind.
    pub fn code_actions(&self, uri: &str, document: &Document, selected: Range, only: Option<&[String]>) -> Value {
        let action = |title: &str, kind: &str, edits: Vec<&Edit>| {
            let edits = edits.iter().map(|edit| json!({ "range": document.range(edit.span), "newText": edit.text }));
            json!({ "title": title, "kind": kind, "edit": { "changes": { uri: edits.collect::<Value>() } } })
        };
        let is_asked = |kind: &str| {
            only.map(|only| only.iter().any(|asked| kind == asked || kind.starts_with(&format!("{asked}."))))
        };
        let mut actions: Vec<Value> = Vec::new();
        for diagnostic in self.diagnostics.iter().filter(|_| is_asked(QUICK_FIX) != Some(false)) {
            let is_selected = document.range(diagnostic.location.span).shares_line_with(selected);
            if let Some(fix) = diagnostic.fix.as_ref().filter(|_| is_selected) {
                let mut quick = action(&fix.message, QUICK_FIX, fix.edits.iter().collect());
                quick["diagnostics"] = json!([finding(document, diagnostic)]);
                quick["isPreferred"] = true.into();
                actions.push(quick);
            }
        }
        actions.dedup_by(|a, b| a["edit"] == b["edit"]);
        let all = fix::edits(&self.diagnostics);
        if !all.is_empty() && is_asked(FIX_ALL).unwrap_or(all.len() > 1 && !actions.is_empty()) {
            actions.push(action("Load the guard throughout this file", FIX_ALL, all));
        }
        actions.into()
    }
}

fn diagnostic(document: &Document, span: Span, severity: u8, code: &str, message: &str) -> Value {
    let range = document.range(span);
    json!({ "range": range, "severity": severity, "code": code, "source": "guardlint", "message": message })
}

fn finding(document: &Document, found: &Diagnostic) -> Value {
    let severity = if found.severity == Severity::Error { ERROR } else { WARNING };
    diagnostic(document, found.location.span, severity, found.rule.id, &found.full_message())
}

/// An error that names a line of this very document stands on that line. Any other says that nothing was checked.
fn obstacle(document: &Document, error: &UsageError) -> Value {
    let (text, name) = (document.text(), document.path.file_name().unwrap_or_default().to_string_lossy());
    let line = error.message.strip_prefix(&format!("{name}:")).and_then(|rest| rest.split(':').next()?.parse().ok());
    match line {
        Some(line) => {
            diagnostic(document, LineIndex::new(text).line_span(text, line), ERROR, "config", &error.to_string())
        }
        None => diagnostic(document, Span::default(), WARNING, unreadable::RULE.id, &format!("not checked: {error}")),
    }
}

fn chain(script: &BrowserScript) -> String {
    let steps = script.chain.iter().map(|step| format!("{}:{} {}", step.file, step.line, step.step));
    steps.collect::<Vec<_>>().join("\n")
}
