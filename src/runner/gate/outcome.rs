//! The outcome table: from what was seen of one attempt to how it ended.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::Exit;
use crate::runner::command::signals::Signals;
use crate::runner::record::results::{Cause, Ending, Unmeasured};
use crate::runner::server::Loss;

pub const NOT_MEASURED: i32 = Exit::NotMeasured as i32;
const USAGE: i32 = Exit::Usage as i32;
/// What `timeout` gives.
const TIMED_OUT: i32 = 124;
/// What a shell gives for KILL.
const KILLED: i32 = 137;

/// All that decides an attempt. Its output has no say, but for a SKIP line or a test runner's summary.
#[derive(Clone, Debug)]
pub struct Observed {
    /// The exit code, or why the runner stopped it.
    pub end: Result<i32, Unmeasured>,
    pub skip_line: Option<String>,
    pub signals: Signals,
    /// The kernel killed some process for lack of memory while the script ran.
    pub memory_ran_out: bool,
    /// A fault of the machine or the checkout, with which no failure can be laid on the gate.
    pub handicap: Option<Unmeasured>,
    /// What became of the gate's server while the script ran.
    pub server_loss: Option<Loss>,
}

/// Whether a failed gate says that its port was taken, in the words of Node, the system, Vite or Playwright Test.
pub fn lacked_a_port(output: &str) -> bool {
    static TAKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"EADDRINUSE|[:\]] [Aa]ddress already in use|[Pp]ort \d+ is already in use|http\S+ is already used, make sure")
            .expect("the pattern is valid")
    });
    TAKEN.is_match(output)
}

pub fn judge(observed: &Observed) -> Ending {
    let ending = judge_script(observed);
    let Some(loss) = &observed.server_loss else { return ending };
    match (&ending, loss) {
        // A gate may shut its server down as its last step, and a server that crashes under a test is the code's fault.
        (Ending::NotMeasured(_), _) | (_, Loss::Closed) | (Ending::Fail(_), Loss::Crashed(_)) => ending,
        _ => Cause::NoServer.because(format_args!("{loss} while it ran")).into(),
    }
}

fn judge_script(observed: &Observed) -> Ending {
    let Observed { end, skip_line, signals, .. } = observed;
    let why = match (end, &signals.refused, signals.without_a_browser()) {
        (Err(stop), ..) if matches!(stop.cause, Cause::Interrupted | Cause::TempFolder) => stop.clone(),
        (_, Some(refusal), _) => Cause::Refused.because(refusal),
        (_, _, Some(why)) => why,
        (Err(stop), ..) => stop.clone(),
        (&Ok(code), ..) => {
            return match judge_exit(code, signals.tests_skipped.as_deref().or(skip_line.as_deref()), signals) {
                Ending::Fail(reason) => excuse(code, observed).map_or(Ending::Fail(reason), Ending::NotMeasured),
                Ending::Pass => signals.browser_left_out().map_or(Ending::Pass, Ending::NotMeasured),
                ending => ending,
            };
        }
    };
    why.into()
}

/// Why a failure may not be the gate's own.
fn excuse(code: i32, Observed { signals, memory_ran_out, handicap, .. }: &Observed) -> Option<Unmeasured> {
    // The kernel does not tell us its victim, so a process of the gate must have died of KILL as well.
    let starved = (*memory_ran_out && (code == KILLED || signals.killed))
        .then(|| Cause::OutOfMemory.because("the kernel killed it; free some memory, or lower --jobs"));
    starved.or_else(|| signals.missing_browser()).or_else(|| handicap.clone())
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

    /// The reason that an attempt gets, up to its colon. An event is `NAME`, or `NAME BROWSER`, or `NAME BROWSER absent`
    /// with the reason of a browser that is not installed. `oom` is the kernel's.
    fn ending(end: Result<i32, Cause>, skips: bool, events: &[&str]) -> String {
        let mut signals = Signals::default();
        for event in events.iter().filter(|event| **event != "oom") {
            let words: Vec<&str> = event.split(' ').collect();
            let reason = if words.len() == 3 { "Executable doesn't exist at /a" } else { "why" };
            let event = serde_json::json!({"event": words[0], "browser": words.get(1), "reason": reason});
            signals.note(serde_json::from_value(event).unwrap());
        }
        let (end, skip_line) = (end.map_err(|cause| cause.because("")), skips.then(|| "A: SKIP".into()));
        let memory_ran_out = events.contains(&"oom");
        let observed = Observed { end, skip_line, signals, memory_ran_out, handicap: None, server_loss: None };
        judge(&observed).reason().map_or("pass".into(), |reason| reason.split(':').next().unwrap().into())
    }

    #[test]
    fn only_a_port_that_is_in_use_counts() {
        assert!(lacked_a_port("Error: Port 5173 is already in use"));
        assert!(lacked_a_port("Error: http://localhost:3000 is already used, make sure that nothing is running"));
        assert!(lacked_a_port("OSError: [Errno 98] Address already in use"));
        assert!(!lacked_a_port("expected 'Email is already in use' to be 'Welcome'"));
        assert!(!lacked_a_port("Email address already in use"));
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
            (Ok(0), false, &["tests-skipped"], "skipped"),
            (Ok(1), false, &["tests-skipped"], "exit 1"),
            (Ok(137), false, &["oom"], "out of memory"),
            (Ok(1), false, &["oom", "killed"], "out of memory"),
            (Ok(1), false, &["oom"], "exit 1"),
            (Ok(0), false, &["oom", "killed"], "pass"),
            (Ok(0), false, &["launch-failed a absent"], "browser not installed"),
            (Ok(1), false, &["launch-failed a absent", "launch-failed a"], "browser never started"),
            (Ok(1), false, &["launched a", "launch-failed b absent"], "browser not installed"),
            (Ok(1), false, &["launch-failed b absent", "launched a"], "browser not installed"),
            (Ok(1), false, &["launch-failed a absent", "launched a"], "exit 1"),
            (Ok(0), false, &["launched a", "launch-failed b absent"], "browser not installed"),
            (Ok(0), false, &["launched a", "launch-failed a absent"], "browser not installed"),
            (Ok(0), false, &["launch-failed a absent", "launched a"], "pass"),
            (Ok(0), false, &["launch-failed b", "launched a"], "could not look"),
            (Ok(0), false, &["launched a", "launch-failed a"], "pass"),
            (Ok(1), false, &["launched a", "launch-failed b absent", "test-failed"], "exit 1"),
            (Ok(1), false, &["launch-failed a absent", "launched a", "test-failed a absent"], "browser not installed"),
            (Ok(1), false, &["launched a", "test-failed a absent"], "exit 1"),
        ] {
            assert_eq!(ending(end, skips, events), expected, "{end:?} {skips} {events:?}");
        }
    }
}
