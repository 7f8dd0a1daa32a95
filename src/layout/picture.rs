//! What `--screenshot` draws for one page at one viewport: marks on the photo, and a legend beside it.

use serde::Serialize;

use super::geometry::Rect;
use super::outcome::{Check, Outcome};

#[derive(Debug, Serialize)]
pub struct Panel {
    title: String,
    legend: Vec<Line>,
    marks: Vec<Mark>,
}

#[derive(Debug, Serialize)]
struct Line {
    outcome: Outcome,
    text: String,
    heading: bool,
}

#[derive(Debug, Serialize)]
struct Mark {
    outcome: Outcome,
    label: String,
    rects: Vec<Rect>,
    container: bool,
}

impl Panel {
    /// `checks` are those of one visit. A number ties each mark to its line of the legend.
    pub fn new(checks: &[Check]) -> Self {
        let title = checks.first().map(|check| format!("{} at {}", check.page, check.viewport)).unwrap_or_default();
        let (mut legend, mut marks, mut number) = (Vec::new(), Vec::new(), 0);
        for check in checks {
            let Check { rule, selector, outcome, findings, .. } = check;
            let mut say = |outcome, text, heading| legend.push(Line { outcome, text, heading });
            say(*outcome, format!("{rule} {selector}: {outcome}"), true);
            if let Some(reason) = &check.reason {
                say(*outcome, reason.clone(), false);
            }
            marks.extend(findings.matches.kept.iter().map(|found| Mark {
                outcome: found.outcome,
                label: format!("{rule}: {}", found.outcome),
                rects: Vec::from_iter(found.rect),
                container: true,
            }));

            let issues = findings
                .issues
                .kept
                .iter()
                .map(|it| (Outcome::Fail, it.label.as_str(), &it.element, &it.message, &it.rects));
            let unknown = findings
                .unknown
                .kept
                .iter()
                .map(|it| (Outcome::Unknown, "unknown", &it.element, &it.message, &it.rects));
            for (outcome, label, element, message, rects) in issues.chain(unknown) {
                number += 1;
                say(outcome, format!("[{number}] {element}: {message}"), false);
                marks.push(Mark {
                    outcome,
                    label: format!("[{number}] {label}"),
                    rects: rects.clone(),
                    container: false,
                });
            }
            let omitted = findings.issues.omitted + findings.unknown.omitted + findings.matches.omitted;
            if omitted > 0 {
                say(*outcome, format!("{omitted} more are not drawn"), false);
            }
        }
        // Where one container has several results, the worst is drawn last, on top.
        marks.sort_by_key(|mark| (!mark.container, mark.outcome));
        Self { title, legend, marks }
    }
}
