//! A refusal ends what the process started, and nothing else.

use crate::support::Repo;
use crate::{REFUSAL, guarded_repo};

/// Starts each of its arguments in a shell, waits until each has written a pid, and asks for a browser.
const GATE: &str = "
    const { spawn } = require('node:child_process'), fs = require('node:fs');
    const { chromium } = require('./lib/playwright-guarded.cjs');
    const scripts = process.argv.slice(2);
    fs.writeFileSync('started', '');
    for (const script of scripts) spawn('sh', ['-c', script], { stdio: 'ignore', detached: true }).unref();
    const timer = setInterval(() => {
      if (fs.readFileSync('started', 'utf8').split('\\n').length <= scripts.length) return;
      clearInterval(timer);
      chromium.launch();
    }, 10);";

/// Those of the pids in `file` that still run. It ends them, so that a failure leaves nothing behind.
fn survivors(repo: &Repo, file: &str) -> Vec<String> {
    let is_running =
        |pid: &&str| std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "));
    let found: Vec<_> = repo.read(file).lines().filter(is_running).map(str::to_owned).collect();
    found.iter().for_each(|pid| drop(repo.sh(&format!("kill -KILL {pid}"))));
    found
}

#[test]
fn servers_that_the_gate_started_are_ended() {
    let repo = guarded_repo();
    repo.write("gate.cjs", GATE);
    repo.write("polite.sh", "trap 'touch told; exit' TERM; sleep 600 & echo $! >> started; wait");
    repo.write("deaf.sh", "trap '' TERM; env -i sleep 600 & echo $! >> started; wait");
    repo.write("daemon.sh", "(setsid sleep 600 & echo $! > daemon); cat daemon >> started");
    for (runtime, daemon) in [("node", "'sh daemon.sh'"), ("bun", ""), ("BROWSER_SLOT_PORTABLE=1 node", "")] {
        repo.sh(&format!("{runtime} gate.cjs 'sh polite.sh' 'sh deaf.sh' {daemon}")).exits(75).stderr_has(REFUSAL);
        assert_eq!(survivors(&repo, "started"), [""; 0], "{runtime}");
        std::fs::remove_file(repo.path("told")).expect("TERM comes first");
    }
}

#[test]
fn a_child_from_the_first_second_of_a_bun_gate_is_ended() {
    let repo = guarded_repo();
    // Bun rounds the machine's uptime up, so that is furthest off at the start of a second.
    let gate = "const fs = require('node:fs');
        Bun.sleepSync(50);
        fs.writeFileSync('started', `${require('node:child_process').spawn('sleep', ['600'], { stdio: 'ignore' }).pid}`);
        const { chromium } = require('./lib/playwright-guarded.cjs');
        while (parseFloat(fs.readFileSync('/proc/uptime', 'utf8')) % 1 > 0.1) Bun.sleepSync(5);
        Bun.sleepSync(20);
        chromium.launch();";
    repo.write("gate.cjs", gate).sh("bun gate.cjs").exits(75).stderr_has(REFUSAL);
    assert_eq!(survivors(&repo, "started"), [""; 0]);
}

#[test]
fn a_child_that_the_gate_only_inherited_is_left_alone() {
    let repo = guarded_repo();
    repo.write("gate.cjs", GATE).sh("sleep 600 > /dev/null 2>&1 & echo $! > bystander; exec node gate.cjs").exits(75);
    assert_eq!(survivors(&repo, "bystander").len(), 1);
}

#[test]
fn a_worker_ends_only_what_its_own_thread_started() {
    let repo = guarded_repo();
    let main = "const other = require('node:child_process').spawn('sleep', ['600'], { stdio: 'ignore' });
        other.unref();
        require('node:fs').writeFileSync('bystander', String(other.pid));
        new (require('node:worker_threads').Worker)('./gate.cjs', { argv: ['echo $$ >> started; exec sleep 600'] });";
    repo.write("gate.cjs", GATE).write("main.cjs", main).sh("node main.cjs").stderr_has(REFUSAL);
    assert_eq!([survivors(&repo, "started").len(), survivors(&repo, "bystander").len()], [0, 1]);
}
