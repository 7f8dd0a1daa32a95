//! The outcome table: from what was seen of one attempt to how it ended.

use super::results::{Cause, Ending, Unmeasured};
use crate::model::Exit;
use crate::process::events::Event;

pub const NOT_MEASURED: i32 = Exit::NotMeasured as i32;
const USAGE: i32 = Exit::Usage as i32;
/// What `timeout` gives.
const TIMED_OUT: i32 = 124;

/// What the side channel said during one attempt.
#[derive(Clone, Debug, Default)]
pub struct Signals {
    pub admitted: bool,
    pub launched: bool,
    pub refused: Option<String>,
    pub launch_failed: Option<String>,
    pub not_measured: Option<String>,
    pub misused: bool,
}

impl Signals {
    pub fn note(&mut self, event: Event) {
        match event {
            Event::Admitted => self.admitted = true,
            Event::Launched => self.launched = true,
            Event::Misused => self.misused = true,
            Event::Refused { reason } => _ = self.refused.get_or_insert(reason),
            Event::LaunchFailed { reason } => self.launch_failed = Some(reason),
            Event::NotMeasured { reason } => _ = self.not_measured.get_or_insert(reason),
        }
    }

    pub fn reached_for_a_browser(&self) -> bool {
        self.launched || self.launch_failed.is_some() || self.refused.is_some()
    }
}

/// All that decides an attempt. Its output has no say, but for the SKIP line.
#[derive(Clone, Debug)]
pub struct Observed {
    /// The exit code, or why the runner stopped it.
    pub end: Result<i32, Unmeasured>,
    pub skip_line: Option<String>,
    pub signals: Signals,
}

pub fn judge(Observed { end, skip_line, signals }: &Observed) -> Ending {
    let stall = signals.launch_failed.as_ref().filter(|_| !signals.launched);
    let why = match (end, &signals.refused, stall) {
        (Err(stop), ..) if stop.cause == Cause::Interrupted => stop.clone(),
        (_, Some(refusal), _) => Cause::Refused.because(refusal),
        (_, _, Some(failure)) => Cause::Stalled.because(failure),
        (Err(stop), ..) => stop.clone(),
        (&Ok(code), ..) => return judge_exit(code, skip_line.as_deref(), signals),
    };
    why.into()
}

fn judge_exit(code: i32, skip_line: Option<&str>, signals: &Signals) -> Ending {
    let why = match (code, &signals.not_measured, skip_line) {
        (_, Some(reason), _) if !signals.admitted => Cause::NoSlot.because(reason),
        (USAGE, ..) if signals.misused => return Ending::Fail(format!("exit {code}")),
        // With any other code, something else in the script has failed.
        (0 | USAGE | NOT_MEASURED | TIMED_OUT, Some(reason), _) => Cause::CouldNotLook.because(reason),
        (0, _, None) => return Ending::Pass,
        (0, _, Some(line)) => Cause::Skipped.because(line),
        (NOT_MEASURED, _, Some(line)) => Cause::CouldNotLook.because(format_args!("exit {code}, {line}")),
        (NOT_MEASURED, _, None) => Cause::CouldNotLook.because(format_args!("exit {code}")),
        (TIMED_OUT, ..) => Cause::Timeout.because(format_args!("exit {code}")),
        _ => return Ending::Fail(format!("exit {code}")),
    };
    why.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The reason that an attempt gets, up to its colon.
    fn ending(end: Result<i32, Cause>, skips: bool, events: &[&str]) -> String {
        let mut signals = Signals::default();
        for event in events {
            signals.note(serde_json::from_value(serde_json::json!({"event": event, "reason": "why"})).unwrap());
        }
        let end = end.map_err(|cause| cause.because(""));
        let reason = judge(&Observed { end, skip_line: skips.then(|| "A: SKIP".into()), signals }).reason();
        reason.map_or("pass".into(), |reason| reason.split(':').next().unwrap().into())
    }

    #[test]
    fn the_table() {
        for (end, skips, events, expected) in [
            (Ok(0), false, &[][..], "pass"),
            (Ok(0), true, &[], "skipped"),
            (Ok(1), true, &[], "exit 1"),
            (Ok(2), false, &[], "exit 2"),
            (Ok(137), false, &[], "exit 137"),
            (Ok(75), false, &[], "could not look"),
            (Ok(124), false, &[], "timed out"),
            (Err(Cause::Timeout), false, &["launched"], "timed out"),
            (Ok(0), false, &["refused"], "refused a browser"),
            (Ok(1), false, &["launched", "refused"], "refused a browser"),
            (Err(Cause::Interrupted), false, &["refused", "launch-failed"], "interrupted"),
            (Ok(0), false, &["launch-failed"], "browser never started"),
            (Ok(1), false, &["launch-failed"], "browser never started"),
            (Ok(0), false, &["launch-failed", "launched"], "pass"),
            (Ok(1), false, &["launched", "launch-failed"], "exit 1"),
            (Ok(1), false, &["not-measured"], "no slot"),
            (Ok(2), false, &["admitted", "launched", "not-measured"], "could not look"),
            (Ok(2), false, &["admitted", "launched", "not-measured", "misused"], "exit 2"),
            (Ok(1), false, &["admitted", "launched", "not-measured"], "exit 1"),
        ] {
            assert_eq!(ending(end, skips, events), expected, "{end:?} {skips} {events:?}");
        }
    }
}
