//! Jobs in the background, and ways to look at their processes.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process, kill_process_group};
use serde_json::Value;

use crate::support::{Ran, Repo, Run, wait_until};

/// The Linux code, and the code for every other Unix.
pub const BOTH_PATHS: [&str; 2] = ["BROWSER_SLOT_PORTABLE=0", "BROWSER_SLOT_PORTABLE=1"];

/// `browser-slot` with one slot. `settings` are `NAME=value` variables and `--flags`.
pub fn slot(repo: &Repo, settings: &[&str]) -> Command {
    let (flags, variables): (Vec<&str>, Vec<&str>) = settings.iter().partition(|setting| setting.starts_with("--"));
    let mut command = repo.command("env");
    // A test run in the background inherits an ignored SIGINT.
    command.args(["--default-signal", "BROWSER_SLOTS=1"]).args(variables).arg("browser-slot").args(flags);
    command
}

pub fn run(repo: &Repo, settings: &[&str], script: &str) -> Ran {
    slot(repo, settings).args(["sh", "-c", script]).ran()
}

pub fn status(repo: &Repo) -> Value {
    slot(repo, &["--status", "--format=json"]).ran().exits(0).json()
}

pub fn pids(repo: &Repo, role: &str) -> Vec<u32> {
    status(repo)[role].as_array().unwrap().iter().map(|member| member["pid"].as_u64().unwrap() as u32).collect()
}

/// A `browser-slot` in a process group of its own. It is killed when a test drops it.
pub struct Job(Option<Child>);

impl Job {
    pub fn start(repo: &Repo, settings: &[&str], script: &str) -> Self {
        let mut command = slot(repo, settings);
        command.args(["sh", "-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self(Some(command.process_group(0).spawn().unwrap()))
    }

    /// Holds a slot until `finish`.
    pub fn holding(repo: &Repo, settings: &[&str]) -> Self {
        let job = Self::start(repo, settings, "cat");
        wait_until("it holds a slot", || pids(repo, "holders").contains(&job.pid()));
        job
    }

    pub fn waiting(repo: &Repo, settings: &[&str], script: &str) -> Self {
        let job = Self::start(repo, settings, script);
        wait_until("it is in the queue", || pids(repo, "waiters").contains(&job.pid()));
        job
    }

    pub fn pid(&self) -> u32 {
        self.0.as_ref().unwrap().id()
    }

    pub fn signal_group(&self, signal: Signal) {
        let _ = kill_process_group(as_pid(self.pid()), signal);
    }

    /// Closes its stdin, and waits for its end.
    pub fn finish(mut self) -> Ran {
        let mut child = self.0.take().unwrap();
        drop(child.stdin.take());
        wait_until("the job ends", || child.try_wait().unwrap().is_some());
        child.wait_with_output().unwrap().into()
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

fn as_pid(pid: u32) -> Pid {
    Pid::from_raw(pid as i32).unwrap()
}

pub fn signal(pid: u32, signal: Signal) {
    kill_process(as_pid(pid), signal).unwrap();
}

/// The state letter and the parent.
fn stat(pid: u32) -> Option<(char, u32)> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    Some((fields.next()?.parse().ok()?, fields.next()?.parse().ok()?))
}

pub fn is_alive(pid: u32) -> bool {
    stat(pid).is_some_and(|(state, _)| !matches!(state, 'Z' | 'X'))
}

pub fn is_stopped(pid: u32) -> bool {
    stat(pid).is_some_and(|(state, _)| state == 'T')
}

/// Parents come before their children.
pub fn descendants(root: u32) -> Vec<u32> {
    let all = std::fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let parents: Vec<(u32, u32)> = all.filter_map(|pid| Some((pid, stat(pid)?.1))).collect();
    let (mut found, mut next) = (vec![root], 0);
    while let Some(&pid) = found.get(next) {
        found.extend(parents.iter().filter(|(_, parent)| *parent == pid).map(|(child, _)| child));
        next += 1;
    }
    found.split_off(1)
}

/// The ids that a script has written to `file`, once there are `count`.
pub fn written_pids(repo: &Repo, file: &str, count: usize) -> Vec<u32> {
    let read = || std::fs::read_to_string(repo.path(file)).unwrap_or_default();
    wait_until("the script has started its processes", || read().matches('\n').count() >= count);
    read().lines().map(|pid| pid.parse().unwrap()).collect()
}
