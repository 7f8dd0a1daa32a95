//! `guardlint layout`, with real Playwright, axe-core and Chromium.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod pages;

use serde_json::Value;
use support::{Ran, Repo, Run};

/// Runs `guardlint layout` with a time limit that a busy machine will not reach, unless `args` set one.
fn layout(repo: &Repo, args: &[&str]) -> Ran {
    let mut command = repo.command("guardlint");
    command.arg("layout").args(args).arg("--browser-path").arg(support::chromium());
    if !args.contains(&"--timeout") {
        command.args(["--timeout", "300"]);
    }
    command.ran()
}

fn layout_json(repo: &Repo, args: &[&str]) -> Ran {
    layout(repo, &[args, &["--format", "json"]].concat())
}

fn checks(ran: &Ran) -> Vec<Value> {
    ran.json()["checks"].as_array().unwrap().clone()
}
