//! Which gates a run has to start, and which results it takes over or can give at once.

use std::collections::BTreeSet;

use super::gate::Job;
use super::inputs::Inputs;
use super::results::{Cause, GateResult, Run};
use super::resume::{History, Recalled};
use super::server::ServerPool;
use super::{Options, Repo};
use crate::config::select;
use crate::model::UsageError;

/// The gates that the verdict covers.
pub struct Scope<'a> {
    pub selections: BTreeSet<Vec<String>>,
    /// Sorted, each with whether this call selects it.
    gates: Vec<(&'a str, bool)>,
}

impl<'a> Scope<'a> {
    /// What is named and what the reports covered. `callers` are the scripts that this run was started by.
    pub fn new(repo: &Repo<'a>, options: &Options, callers: &[String]) -> Result<Self, UsageError> {
        let ids: Vec<&str> = repo.scripts.iter().map(|script| script.id.as_str()).collect();
        let (mut selections, mut covered) = (BTreeSet::new(), BTreeSet::new());
        for selectors in options.reports.iter().flat_map(selections_of) {
            match select(repo.config, &selectors, &ids) {
                Ok(chosen) => {
                    covered.extend(chosen);
                    selections.insert(selectors);
                }
                // The scripts have changed since, and this call says which of them matter now.
                Err(_) if !options.selectors.is_empty() => {}
                Err(error) => {
                    let message = format!("--resume: a report's selection no longer holds: {}", error.message);
                    return Err(UsageError::new(message).with_help("name the scripts to run, before --resume"));
                }
            }
        }
        // A script such as "check:all": "guardlint run 'check:*'" would start itself without end.
        let is_caller = |id: &str| callers.iter().any(|caller| caller == id);
        let mut named = covered.clone();
        if !options.selectors.is_empty() || selections.is_empty() {
            named = select(repo.config, &options.selectors, &ids)?.into_iter().collect();
            let typed = if options.selectors.is_empty() { &["@default".to_owned()][..] } else { &options.selectors };
            let left_out = named.iter().filter(|id| is_caller(id)).map(|id| format!("!{id}"));
            selections.insert(typed.iter().cloned().chain(left_out).collect());
            covered.extend(&named);
        }
        covered.retain(|id| !is_caller(id));
        if covered.is_empty() {
            return Err(UsageError::new("the selection holds only the script that started this run")
                .with_help("select the gates that it should run"));
        }
        let in_shard = covered.into_iter().enumerate().filter(|(at, _)| options.shard.is_none_or(|s| s.holds(*at)));
        Ok(Self { selections, gates: in_shard.map(|(_, id)| (id, named.contains(id))).collect() })
    }
}

/// A report that does not say how its gates were selected stands for those gates.
fn selections_of(report: &Run) -> BTreeSet<Vec<String>> {
    if report.selections.is_empty() && !report.gates.is_empty() {
        return BTreeSet::from([report.gates.iter().map(|gate| gate.id.clone()).collect()]);
    }
    report.selections.clone()
}

#[derive(Default)]
pub struct Plan<'a> {
    pub jobs: Vec<Job<'a>>,
    pub settled: Vec<GateResult>,
    /// How many of the jobs have a result that is out of date.
    pub stale: usize,
}

impl<'a> Plan<'a> {
    pub fn new(repo: &Repo<'a>, options: &Options, scope: &Scope, history: &History) -> Result<Self, UsageError> {
        let (mut plan, mut servers) = (Self::default(), ServerPool::default());
        // A merge must show a shard that is missing, not quietly do its work.
        let merges_shards = history.is_only_shards() && options.shard.is_none();
        for script in repo.scripts {
            let Ok(at) = scope.gates.binary_search_by_key(&script.id.as_str(), |&(id, _)| id) else { continue };
            let is_named = scope.gates[at].1;
            let mut job = Job::new(repo, script, &mut servers)?;
            let inputs_state = || Some(Inputs::find(repo.root, &job.settings, &options.own_files)?.digest(repo.root));
            let recalled = history.recall(&script.id, inputs_state);
            if let Recalled::Unmeasured(earlier) = recalled {
                job.learn_from(earlier);
            }
            let why = match recalled {
                Recalled::Measured(earlier) => {
                    plan.settled.push(GateResult { resumed: true, optional: job.settings.optional, ..earlier.clone() });
                    continue;
                }
                Recalled::Absent if merges_shards => Cause::NoShard.because("give --resume the report of every shard"),
                Recalled::Absent | Recalled::Unmeasured(_) if !is_named => {
                    Cause::NotSelected.because("no report measured it, and this run did not select it")
                }
                _ => {
                    plan.stale += usize::from(matches!(recalled, Recalled::Stale));
                    plan.jobs.push(job);
                    continue;
                }
            };
            plan.settled.push(job.into_result(&why.into()));
        }
        Ok(plan)
    }
}
