//! Runs the jobs, each on a thread of its own. One loop decides what starts and hears what ends.

use std::sync::mpsc;

use super::context::{Access, Context};
use super::gate::{Job, Step};
use super::results::GateResult;
use super::schedule::{BrowserHealth, Lane, Schedule};
use super::{Phase, Progress};

enum Message<'a> {
    Entered(&'a str, Phase),
    Ended(Lane, std::thread::Result<(Step<'a>, BrowserHealth)>),
}

pub fn run_all<'a>(context: &Context, jobs: Vec<Job<'a>>, progress: &mut dyn FnMut(Progress)) -> Vec<GateResult> {
    let browser_jobs = if matches!(context.access, Access::Inherited) { 1 } else { context.options.browser_jobs };
    let mut schedule = Schedule::new(context.options.headless_jobs, browser_jobs);
    jobs.into_iter().for_each(|job| schedule.push(job.lane(), job));
    let mut results = Vec::new();
    let (sender, messages) = mpsc::channel();
    std::thread::scope(|scope| {
        loop {
            while let Some((lane, job)) = schedule.start_next() {
                let (sender, id) = (sender.clone(), job.id());
                scope.spawn(move || {
                    let enter = |phase| _ = sender.send(Message::Entered(id, phase));
                    // A bug in one job must end the run, not leave it waiting for that job.
                    let ended = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| job.run(context, &enter)));
                    let _ = sender.send(Message::Ended(lane, ended));
                });
            }
            if schedule.is_idle() {
                return;
            }
            match messages.recv().expect("this thread holds a sender") {
                Message::Entered(id, phase) => progress(Progress::Entered { id, phase }),
                Message::Ended(lane, ended) => {
                    let (step, health) = ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                    schedule.finish(lane, health);
                    if schedule.has_stalled() {
                        context.note_stalled();
                    }
                    match step {
                        Step::NeedsSlot(job) => {
                            progress(Progress::Entered { id: job.id(), phase: Phase::Tripped });
                            schedule.push(Lane::Browser, *job);
                        }
                        Step::Done(result) => {
                            progress(Progress::Finished(&result));
                            results.push(*result);
                        }
                    }
                }
            }
        }
    });
    results
}
