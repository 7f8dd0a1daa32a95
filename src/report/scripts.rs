//! Scripts' classes and chains as text.

use super::diagnostics::plural;
use super::output::{escape, escape_lines};
use crate::model::{Classification, Needs, ScriptVerdict, Step};

fn painted(needs: Needs, width: usize, colour: bool) -> String {
    let code = match needs {
        Needs::Browser => 35,
        Needs::Headless => 32,
        Needs::Unknown => 33,
    };
    if colour { format!("\x1b[1;{code}m{needs:width$}\x1b[0m") } else { format!("{needs:width$}") }
}

pub fn ids(scripts: &[ScriptVerdict], needs: Needs) -> String {
    scripts
        .iter()
        .filter(|script| script.class.needs == needs)
        .map(|script| format!("{}\n", escape(&script.id)))
        .collect()
}

pub fn counts(scripts: &[ScriptVerdict]) -> String {
    let count = |needs| scripts.iter().filter(|script| script.class.needs == needs).count();
    let [browser, headless, unknown] = [Needs::Browser, Needs::Headless, Needs::Unknown].map(count);
    format!("{}: {browser} browser, {headless} headless, {unknown} unknown\n", plural(scripts.len(), "script"))
}

/// Every script, with the last step of its chain.
pub fn table(scripts: &[ScriptVerdict], colour: bool) -> String {
    let width = scripts.iter().map(|script| escape(&script.id).chars().count()).max().unwrap_or(0).min(60);
    let rows = scripts.iter().map(|script| {
        let reason = script
            .class
            .chain
            .last()
            .map_or(String::new(), |last| format!("{}:{} {}", last.file, last.line, last.step));
        let row =
            format!("{}  {:width$}  {}", painted(script.class.needs, 8, colour), escape(&script.id), escape(&reason));
        row.trim_end().to_owned() + "\n"
    });
    rows.collect()
}

/// The class of `subject`, and its chain with the source line of each step.
pub fn explanation(
    subject: &str,
    class: &Classification,
    source_line: impl Fn(&Step) -> Option<String>,
    colour: bool,
) -> String {
    const SHOWN_CHARS: usize = 160;
    let mut text = format!("{}: {}\n", escape(subject), painted(class.needs, 0, colour));
    if class.chain.is_empty() {
        text += "\n  All that it runs was traced, and none of it can start a browser.\n";
    }
    for step in &class.chain {
        text += &format!("\n  {}:{}: {}\n", escape(&step.file), step.line, escape(&step.step));
        if let Some(line) = source_line(step).filter(|line| !line.trim().is_empty()) {
            let shown: String = line.trim().replace('\t', " ").chars().take(SHOWN_CHARS).collect();
            text += &format!("    │ {}{}\n", escape(&shown), if shown.len() < line.trim().len() { "…" } else { "" });
        }
    }
    if let Some(settle) = &class.settle {
        text += "\nTo settle it, add this to guardlint.toml (with \"browser\" if it does start one):\n\n";
        text.extend(escape_lines(settle).lines().map(|line| format!("  {line}\n")));
    }
    text
}
