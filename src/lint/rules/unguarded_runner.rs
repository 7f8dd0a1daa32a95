//! Test runners launch browsers with no import to lint. Only their config can have the guard stop them.

use crate::detect::Detector;
use crate::detect::loads::{self, BrowserRunner, RunnerConfig};
use crate::model::{Diagnostic, LineIndex, Location, Rule, Severity, path};

pub static RULE: Rule = Rule {
    id: "unguarded-runner",
    severity: Severity::Warning,
    summary: "The config of a test runner that launches browsers does not run the guard",
};

/// The graph knows only the saved file, so an `unsaved` text that differs from it is not judged.
pub fn check(detector: &Detector, file: &str, unsaved: Option<&str>) -> Option<Diagnostic> {
    let RunnerConfig { text, span, runner } = loads::unguarded_runner(detector.scripts(), file)
        .filter(|config| unsaved.is_none_or(|text| *config.text == *text))?;
    let guard = |is_set_up| {
        let found = detector.guards().iter().find(|guard| path::file_name(guard).contains("setup") == is_set_up);
        found.map(|guard| path::specifier(file, guard))
    };
    let help = match (runner, guard(true)) {
        (BrowserRunner::Web, _) => guard(false)
            .map_or("run `guardlint init`, and import the guard here".to_owned(), |guard| {
                format!("add import '{guard}'")
            }),
        (BrowserRunner::Playwright, Some(set_up)) => format!("add globalSetup: '{set_up}'"),
        (BrowserRunner::Vitest, Some(set_up)) => format!("add to `test`: globalSetup: '{set_up}'"),
        (_, None) if detector.guards().is_empty() => {
            "run `guardlint init`, and name the set-up file that it writes in `globalSetup`".to_owned()
        }
        (_, None) => "name a file in `globalSetup` that has the guard check for a slot".to_owned(),
    };
    let runner = match runner {
        BrowserRunner::Playwright => "Playwright test",
        BrowserRunner::Vitest => "Vitest's browser mode",
        BrowserRunner::Web => "Web Test Runner",
    };
    let location = Location::new(file, &text, &LineIndex::new(&text), span);
    Some(Diagnostic::new(&RULE, location, format!("{runner} can launch a browser here without a slot"), help))
}
