//! The results of the checks, as they are reported, and the exit that they lead to.

use std::fmt;

use serde::{Serialize, Serializer};

use super::geometry::{Axis, Printed, Rect};
use super::request::Rule;
use crate::model::Exit;

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Pass,
    Unknown,
    Fail,
    /// The selector matched nothing.
    Missing,
    /// The page did not load.
    NotMeasured,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "pass",
            Self::Unknown => "unknown",
            Self::Fail => "fail",
            Self::Missing => "missing",
            Self::NotMeasured => "not-measured",
        })
    }
}

impl Serialize for Outcome {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// How to find an element again.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Element {
    pub selector: String,
    /// The frames to enter first, from the outermost.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<String>,
    /// Where a text in the element is meant: how that text begins.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.selector)?;
        self.text.iter().try_for_each(|text| write!(f, " “{text}”"))?;
        self.frames.iter().rev().try_for_each(|frame| write!(f, " in the frame {frame}"))
    }
}

#[derive(Debug, Serialize)]
pub struct Issue {
    #[serde(flatten)]
    pub element: Element,
    pub message: String,
    pub measured: Printed,
    pub expected: Printed,
    pub unit: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub axis: Option<Axis>,
    /// What it was measured against.
    pub related: Vec<Element>,
    /// The element's own comes first.
    pub rects: Vec<Rect>,
    /// A few words for the picture.
    #[serde(skip)]
    pub label: String,
}

/// Something that could not be judged.
#[derive(Debug, Serialize)]
pub struct Unknown {
    #[serde(flatten)]
    pub element: Element,
    pub reason: Doubt,
    pub message: String,
    pub rects: Vec<Rect>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Doubt {
    NothingToMeasure,
    InexactClip,
    Rotated,
    ClosedShadowRoot,
    CrossOriginFrame,

    CutShort,
    AxeIncomplete,
    AxeError,
}

#[derive(Debug, Serialize)]
pub struct Excluded {
    #[serde(flatten)]
    pub element: Element,
    pub reason: Exclusion,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exclusion {
    Hidden,
    ZeroArea,
    OutOfFlow,
    ScreenReaderOnly,
    /// Inside a clipping box that has no width or no height.
    Collapsed,
    /// Wholly where the page cannot be scrolled to.
    OffScreen,
}

impl fmt::Display for Exclusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Hidden => "hidden",
            Self::ZeroArea => "zero-area",
            Self::OutOfFlow => "out-of-flow",
            Self::ScreenReaderOnly => "screen-reader-only",
            Self::Collapsed => "collapsed",
            Self::OffScreen => "off-screen",
        })
    }
}

impl Serialize for Exclusion {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// One match of a check's selector.
#[derive(Debug, Serialize)]
pub struct Match {
    #[serde(flatten)]
    pub element: Element,
    pub outcome: Outcome,
    pub rect: Option<Rect>,
}

/// A list that keeps its first entries and counts the rest.
#[derive(Debug, Serialize)]
#[serde(transparent)]
pub struct Bounded<T> {
    pub kept: Vec<T>,
    #[serde(skip)]
    pub omitted: usize,
}

impl<T> Bounded<T> {
    pub const LIMIT: usize = 50;

    /// `entry` is built only if it is kept.
    pub fn push(&mut self, entry: impl FnOnce() -> T) {
        if self.kept.len() < Self::LIMIT { self.kept.push(entry()) } else { self.omitted += 1 }
    }

    pub fn total(&self) -> usize {
        self.kept.len() + self.omitted
    }
}

impl<T> Default for Bounded<T> {
    fn default() -> Self {
        Self { kept: Vec::new(), omitted: 0 }
    }
}

/// How axe-core sorted the targets.
#[derive(Debug, Serialize)]
pub struct AxeCounts {
    pub version: String,
    pub passes: usize,
    pub violations: usize,
    pub incomplete: usize,
}

#[derive(Debug, Default, Serialize)]
pub struct Findings {
    pub issues: Bounded<Issue>,
    pub unknown: Bounded<Unknown>,
    pub excluded: Bounded<Excluded>,
    pub matches: Bounded<Match>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub axe: Option<AxeCounts>,
    #[serde(skip)]
    pub cut_short: bool,
}

impl Findings {
    pub fn outcome(&self) -> Outcome {
        match (self.matches.total(), self.issues.total(), self.unknown.total()) {
            (0, ..) => Outcome::Missing,
            (_, 0, 0) => Outcome::Pass,
            (_, 0, _) => Outcome::Unknown,
            _ => Outcome::Fail,
        }
    }
}

/// One rule on one selector, for one page at one viewport.
#[derive(Debug, Serialize)]
pub struct Check {
    pub page: String,
    pub viewport: String,
    pub rule: Rule,
    pub selector: String,
    pub outcome: Outcome,
    /// Why it was not measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(flatten)]
    pub findings: Findings,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Verdict {
    pub exit: Exit,
    /// Set where an exit of 2 means only that target sizes could not be judged.
    pub only_unknown_targets: bool,
    /// Why the run must not be taken for a measurement, whatever its exit.
    pub not_measured: Vec<String>,
}

impl Verdict {
    pub fn new(checks: &[Check], gated: &[Rule]) -> Self {
        let any = |outcome| checks.iter().any(|check| check.outcome == outcome);
        let any_gated = |outcome, rule| {
            gated.contains(&rule) && checks.iter().any(|check| check.outcome == outcome && check.rule == rule)
        };
        let (exit, only_unknown_targets) = if any(Outcome::Missing) {
            (Exit::Usage, false)
        } else if Rule::ALL.into_iter().any(|rule| any_gated(Outcome::Fail, rule)) {
            (Exit::Fail, false)
        } else if any_gated(Outcome::Unknown, Rule::TargetSize) {
            (Exit::Usage, true)
        } else if any(Outcome::NotMeasured) {
            (Exit::NotMeasured, false)
        } else {
            (Exit::Pass, false)
        };

        let unloaded: Vec<_> = checks.iter().filter_map(|check| Some((&check.page, check.reason.as_ref()?))).collect();
        // One cause, such as a missing browser, is told once, and not for every page.
        let tell = |same: &[(&String, &String)]| match (same[0], same[same.len() - 1]) {
            ((first, reason), (last, _)) if first == last => format!("{first}: {reason}"),
            ((_, reason), _) => reason.clone(),
        };
        let mut not_measured: Vec<String> = unloaded.chunk_by(|a, b| a.1 == b.1).map(tell).collect();
        if checks.iter().any(|check| check.findings.cut_short) {
            not_measured.push("a scan was cut short; raise --max-nodes, or check a narrower selector".into());
        } else if checks.iter().all(|check| check.outcome == Outcome::Unknown) {
            not_measured.push("every check is unknown".into());
        }
        Self { exit, only_unknown_targets, not_measured }
    }
}

#[cfg(test)]
mod tests {
    use Outcome::*;
    use Rule::*;

    use super::*;

    fn check(rule: Rule, outcome: Outcome) -> Check {
        let (page, viewport, selector) = Default::default();
        Check { page, viewport, rule, selector, outcome, reason: None, findings: Findings::default() }
    }

    fn verdict(results: &[(Rule, Outcome)], gated: &[Rule]) -> Verdict {
        Verdict::new(&results.iter().map(|&(rule, outcome)| check(rule, outcome)).collect::<Vec<_>>(), gated)
    }

    #[test]
    fn the_first_cause_decides_the_exit() {
        let results = [(Gap, Missing), (Gap, Fail), (TargetSize, Unknown), (Gap, NotMeasured), (Clip, Unknown)];
        let from = |first: usize| verdict(&results[first..], &Rule::ALL);
        assert_eq!([0, 1, 2, 3, 4].map(|first| from(first).exit as u8), [2, 1, 2, 75, 0]);
        assert_eq!([0, 1, 2, 3].map(|first| from(first).only_unknown_targets), [false, false, true, false]);
    }

    #[test]
    fn only_gated_rules_fail_but_a_missing_selector_always_counts() {
        assert_eq!(verdict(&[(Gap, Fail), (TargetSize, Unknown)], &[Align]).exit, Exit::Pass);
        assert_eq!(verdict(&[(Gap, Missing)], &[]).exit, Exit::Usage);
        assert_eq!(verdict(&[(Gap, NotMeasured)], &[]).exit, Exit::NotMeasured);
    }

    #[test]
    fn nothing_but_unknowns_is_no_measurement() {
        assert_eq!(verdict(&[(Gap, Unknown), (Clip, Unknown)], &Rule::ALL).not_measured, ["every check is unknown"]);
        assert!(verdict(&[(Gap, Unknown), (Clip, Pass)], &Rule::ALL).not_measured.is_empty());
    }
}
