//! One start of a script: its command and environment, and the watch kept over it.

use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use super::capture::Output;
use super::child::{Child, TICK};
use super::context::{Access, Context};
use super::outcome::{NOT_MEASURED, Observed};
use super::results::{Cause, Unmeasured};
use super::schedule::Lane;
use super::tripwire::{Channel, Tripwire};
use super::{Phase, callers, keeper};
use crate::config::{DEFAULT_SLOT_VARIABLE, PackageManager};
use crate::model::ScriptVerdict;
use crate::slot;

/// A shorter wait for a slot is not worth a word.
const NOTABLE_WAIT: Duration = Duration::from_secs(1);

pub struct Launch<'a> {
    pub context: &'a Context<'a>,
    pub script: &'a ScriptVerdict,
    pub lane: Lane,
    /// Counted from 1.
    pub number: usize,
    pub enter: &'a dyn Fn(Phase),
}

pub struct Finished {
    pub observed: Observed,
    pub output: Output,
    pub time: Duration,
}

impl Launch<'_> {
    /// An error means that the script was never started.
    pub fn run(&self) -> Result<Finished, Unmeasured> {
        let cannot_start = |error: io::Error| Cause::CannotStart.because(error);
        let tripwire = self.context.tripwire.as_ref().map_err(Clone::clone)?;
        let mut command = self.command(tripwire).map_err(cannot_start)?;
        let mut channel = tripwire.arm(&mut command).map_err(cannot_start)?;
        let mut child = Child::spawn(command).map_err(cannot_start)?;
        if self.queues() {
            self.await_admission(&mut child, &mut channel)?;
        }
        (self.enter)(Phase::Attempt(self.number));
        let started = Instant::now();
        let end = self.watch(&mut child, &mut channel, started);
        let time = started.elapsed();
        let (output, skip_line) = child.finish();
        let mut signals = channel.signals().clone();
        signals.admitted |= self.lane == Lane::Browser;
        Ok(Finished { observed: Observed { end, skip_line, signals }, output, time })
    }

    fn queues(&self) -> bool {
        self.lane == Lane::Browser && matches!(self.context.access, Access::Queue)
    }

    fn command(&self, tripwire: &Tripwire) -> io::Result<Command> {
        let (repo, script) = (self.context.repo, self.script);
        let dir = repo.root.join(&script.dir);
        let manager = PackageManager::detect(&dir, repo.root);
        if which::which(manager.program()).is_err() {
            return Err(io::Error::other(format!("{manager}, the repo's package manager, is not on PATH; install it")));
        }
        let mut command = keeper::command(false)?;
        if self.lane == Lane::Browser {
            command.arg(std::env::current_exe()?).args(["slot-exec", "--root"]).arg(repo.root);
        } else if !matches!(self.context.access, Access::Queue) {
            // It may neither share the run's slot with a browser gate, nor queue behind it for another.
            command.env_remove(repo.config.slot_variable()).env_remove(DEFAULT_SLOT_VARIABLE).env(slot::WITHHELD, "1");
        }
        command.args([manager.program(), "run"]);
        if manager == PackageManager::Npm && script.dir.is_empty() {
            // With `workspaces=true` in its config, npm would run the members' scripts in place of the root's.
            command.arg("--workspaces=false");
        }
        command.args(script.name.starts_with('-').then_some("--")).arg(&script.name);
        command.current_dir(dir);
        if manager == PackageManager::Npm {
            tripwire.lighten_npm(&mut command);
        }
        callers::announce(&mut command, repo.root, &script.id);
        Ok(command)
    }

    /// The wait counts for neither the gate's time nor its timeout.
    fn await_admission(&self, child: &mut Child, channel: &mut Channel) -> Result<(), Unmeasured> {
        let mut unannounced = Some(Instant::now());
        loop {
            let exit = child.wait(TICK);
            let signals = channel.signals();
            if signals.admitted {
                return Ok(());
            }
            self.context.reason_not_to_start(self.lane).map_or(Ok(()), Err)?;
            if exit.is_some() {
                return Err(Cause::NoSlot.because(signals.not_measured.clone().unwrap_or_else(|| child.last_lines())));
            }
            if unannounced.take_if(|since| since.elapsed() >= NOTABLE_WAIT).is_some() {
                (self.enter)(Phase::WaitingForSlot);
            }
        }
    }

    /// The exit code, or the reason to stop the script.
    fn watch(&self, child: &mut Child, channel: &mut Channel, started: Instant) -> Result<i32, Unmeasured> {
        loop {
            match (child.wait(TICK), self.context.interruption()) {
                // A signal that was sent to every process can reach the script, or its keeper, first.
                (None | Some(NOT_MEASURED | 129..), Some(interruption)) => return Err(interruption),
                (Some(code), _) => return Ok(code),
                (None, None) => {}
            }
            if let Some(refusal) = &channel.signals().refused {
                return Err(Cause::Refused.because(refusal));
            }
            if let Some(limit) = self.context.options.timeout.filter(|&limit| started.elapsed() >= limit) {
                return Err(
                    Cause::Timeout.because(format_args!("stopped at the --timeout of {} s", limit.as_secs_f64()))
                );
            }
        }
    }
}
