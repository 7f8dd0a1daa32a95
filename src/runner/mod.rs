//! `guardlint run`: runs scripts as gates, gives each one of three outcomes, and the run a verdict.
//!
//! `plan` says what must run and `dispatch` runs it. A `gate` makes each `attempt`, which `outcome` judges. It prints
//! nothing: the caller hears of `Progress`, and gets a `Run`.

mod attempt;
mod callers;
mod capture;
mod child;
mod context;
mod destination;
mod dispatch;
mod gate;
mod inputs;
mod interrupt;
pub mod keeper;
mod outcome;
mod paths;
mod plan;
mod probe;
mod results;
mod resume;
mod schedule;
mod server;
mod shard;
mod skip;
mod state;
mod tripwire;

use std::path::Path;
use std::time::{Duration, Instant};

pub use destination::Destination;
pub use interrupt::Interrupt;
pub use paths::{normalise, show_path};
pub use results::{Cause, GateResult, Run, Verdict};
pub use resume::read_report;
pub use shard::Shard;
pub use state::{QA_LINE_MARK, is_qa_document};

use crate::config::Config;
use crate::model::{ScriptVerdict, UsageError};
use crate::process::events::{self, Event};
use crate::slot;
use context::Context;
use plan::{Plan, Scope};
use resume::History;
use state::FileDigests;

pub struct Repo<'a> {
    pub root: &'a Path,
    pub config: &'a Config,
    /// Sorted by id.
    pub scripts: &'a [ScriptVerdict],
}

pub struct Options {
    pub selectors: Vec<String>,
    pub headless: bool,
    pub headless_jobs: usize,
    pub browser_jobs: usize,
    pub timeout: Option<Duration>,
    pub budget: Option<Duration>,
    /// When the budget began.
    pub started: Instant,
    pub shard: Option<Shard>,
    /// The reports to resume.
    pub reports: Vec<Run>,
    /// Whether a later run may resume this one, which costs a read of the work tree.
    pub resumable: bool,
    /// The reports and the QA document that this run reads or writes, from the root.
    pub own_files: Vec<String>,
    pub qa_doc: Option<String>,
}

pub enum Progress<'a> {
    /// How many gates are to run, and how many of those because their earlier result is stale.
    Planned {
        gates: usize,
        stale: usize,
    },
    Entered {
        id: &'a str,
        phase: Phase,
    },
    Finished(&'a GateResult),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    WaitingForServer,
    WaitingForSlot,
    /// Counted from 1.
    Attempt(usize),
    /// Stopped by the tripwire, to be run again in a slot.
    Tripped,
}

pub fn run(
    repo: &Repo,
    options: &Options,
    interrupt: &Interrupt,
    progress: &mut dyn FnMut(Progress),
) -> Result<Run, UsageError> {
    let scope = Scope::new(repo, options, &callers::ids(repo))?;
    // Taken first, so that an edit made while the gates run makes their results stale.
    let tree = (options.resumable || !options.reports.is_empty()).then(|| FileDigests::of_work_tree(repo.root));
    let history = History::new(&options.reports, tree.as_ref(), &options.own_files);
    let Plan { jobs, settled: mut gates, stale } = Plan::new(repo, options, &scope, &history)?;

    progress(Progress::Planned { gates: jobs.len(), stale });
    gates.extend(dispatch::run_all(&Context::new(repo, options, interrupt), jobs, progress));
    gates.sort_by(|a, b| a.id.cmp(&b.id));

    let run = Run {
        verdict: Verdict::of(&gates),
        gates,
        selections: scope.selections,
        shard: options.shard,
        state: tree.map(|tree| tree.digest(&options.own_files)),
        state_excludes: options.own_files.clone(),
        qa_doc: options.qa_doc.clone(),
    };
    ask_the_outer_run_for_a_slot(&run);
    Ok(run)
}

/// A run that is itself a gate, and was given no slot, trips like any other gate. A failure needs no second run.
fn ask_the_outer_run_for_a_slot(run: &Run) {
    let wanted_one = run.gates.iter().find(|gate| matches!(gate.cause, Some(Cause::NoSlot | Cause::NoSeat)));
    if let Some(gate) = wanted_one.filter(|_| slot::is_withheld() && run.verdict != Verdict::Failed) {
        events::append(&Event::Refused { reason: format!("{} needs a browser", gate.id) });
    }
}
