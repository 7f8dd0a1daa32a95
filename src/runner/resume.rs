//! `--resume`: reads earlier reports, and says which of their results still hold.

use std::path::Path;

use super::results::{GateResult, Run};
use super::state::FileDigests;
use crate::config::decode;
use crate::model::{Outcome, UsageError};

const VERSION: u64 = 1;

pub fn read_report(path: &Path) -> Result<Run, UsageError> {
    let wrong = |why: String, help| UsageError::new(format!("--resume {}: {why}", path.display())).with_help(help);
    let corrupt = |why: &dyn std::fmt::Display| {
        wrong(format!("it is not a run report: {why}"), "name a file that `guardlint run --report FILE` wrote")
    };
    let bytes = std::fs::read(path)
        .map_err(|error| wrong(error.to_string(), "name the reports after --resume, and any scripts before it"))?;
    let text = decode(bytes).0;

    #[derive(serde::Deserialize)]
    struct Envelope {
        version: u64,
    }
    match serde_json::from_str::<Envelope>(&text).map_err(|error| corrupt(&error))?.version {
        VERSION => serde_json::from_str(&text).map_err(|error| corrupt(&error)),
        0 => Err(corrupt(&"there is no version 0")),
        newer => Err(wrong(
            format!("its version is {newer}, which is newer than the {VERSION} that this guardlint reads"),
            "upgrade guardlint, or run without --resume",
        )),
    }
}

/// What the reports know of one gate.
#[derive(Debug)]
pub enum Recalled<'a> {
    /// A pass or a failure that still holds.
    Measured(&'a GateResult),
    Unmeasured(&'a GateResult),
    Stale,
    /// No report has it.
    Absent,
}

/// Earlier reports, each with whether it was made from the work tree as it is now.
pub struct History<'a>(Vec<(&'a Run, bool)>);

impl<'a> History<'a> {
    /// `excludes` are the files that this run reads as reports or writes.
    pub fn new(reports: &'a [Run], tree: Option<&FileDigests>, excludes: &[String]) -> Self {
        let is_fresh = |report: &Run| {
            // A file that only this run names was either there already, and so counted then, or has been written since.
            let both = [&report.state_excludes, excludes].concat();
            let fits = |excludes: &[String]| tree.is_some_and(|tree| Some(tree.digest(excludes)) == report.state);
            fits(&both) || fits(&report.state_excludes)
        };
        Self(reports.iter().map(|report| (report, is_fresh(report))).collect())
    }

    /// Where reports disagree, a failure outranks a pass.
    pub fn recall(&self, id: &str, inputs_state: impl FnOnce() -> Option<String>) -> Recalled<'a> {
        let of_gate =
            |&(run, fresh): &(&'a Run, bool)| run.gates.iter().filter(|g| g.id == id).map(move |g| (g, fresh));
        let results: Vec<(&GateResult, bool)> = self.0.iter().flat_map(of_gate).collect();
        if results.is_empty() {
            return Recalled::Absent;
        }
        let inputs_state = inputs_state();
        let holding = |outcome| {
            let holds = |gate: &GateResult| outcome == Outcome::NotMeasured || gate.inputs_state == inputs_state;
            results.iter().find(|(gate, fresh)| *fresh && gate.outcome == outcome && holds(gate)).map(|(gate, _)| *gate)
        };
        let measured = holding(Outcome::Fail).or_else(|| holding(Outcome::Pass)).map(Recalled::Measured);
        measured.or_else(|| holding(Outcome::NotMeasured).map(Recalled::Unmeasured)).unwrap_or(Recalled::Stale)
    }

    pub fn is_only_shards(&self) -> bool {
        !self.0.is_empty() && self.0.iter().all(|(report, _)| report.shard.is_some())
    }
}
