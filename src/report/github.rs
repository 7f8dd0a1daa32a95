//! GitHub Actions annotations.

use super::diagnostics::{closing, is_listed};
use super::output::{escape, escape_lines};
use crate::model::{CheckReport, Diagnostic, Range, path};

/// A workflow command. Nothing in its values can end it, or start another.
pub fn annotation(level: &str, properties: &[(&str, &str)], message: &str) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    // GitHub has no encoding for other control characters, so they are spelled out.
    let property =
        |(key, value): &(&str, &str)| format!("{key}={}", escape(&data(value)).replace(':', "%3A").replace(',', "%2C"));
    format!("::{level} {}::{}\n", properties.iter().map(property).collect::<Vec<_>>().join(","), data(message))
}

/// `folder` is the root's path in GitHub's checkout.
pub fn check(report: &CheckReport, folder: &str, verbose: bool) -> String {
    let listed = report.diagnostics.iter().filter(|diagnostic| is_listed(diagnostic, verbose));
    // The closing lines go to the log as they are, so they must hold no text of the user's.
    let closing = closing(&CheckReport { baselined: Vec::new(), ..report.clone() }, verbose);
    listed.map(|diagnostic| of_diagnostic(diagnostic, folder)).chain([closing]).collect()
}

fn of_diagnostic(diagnostic: &Diagnostic, folder: &str) -> String {
    let Range { start, end } = diagnostic.location.range;
    let file = path::join(folder, &diagnostic.location.file);
    let title = format!("guardlint {}", diagnostic.rule);
    let [line, end_line, column, end_column] = [start.line, end.line, start.column, end.column].map(|n| n.to_string());
    let mut properties = vec![("file", file.as_str()), ("line", &line), ("endLine", &end_line)];
    // GitHub takes columns only within one line.
    if start.line == end.line {
        properties.extend([("col", column.as_str()), ("endColumn", &end_column)]);
    }
    properties.push(("title", &title));
    // The log shows the message alone, so it names the place too.
    let message = format!("{}:{line}:{column}: {}", escape(&file), escape_lines(&diagnostic.full_message()));
    annotation(&diagnostic.severity.to_string(), &properties, &message)
}
