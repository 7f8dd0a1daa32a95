//! Input as people save it, input past the limits, and generated input: none of it may crash guardlint or pass wrongly.

mod encodings;
mod fast_path;
#[cfg(unix)]
mod file_system;
mod generated;
mod limits;
mod manifests;
mod properties;
#[path = "../support/mod.rs"]
mod support;
#[cfg(unix)]
mod terminal;

use serde_json::{Value, json};
use support::Repo;

const LOAD: &str = "await import('playwright')\n";

/// A repo whose one script, `go`, runs `command`.
fn repo_running(command: &str) -> Repo {
    let repo = Repo::new();
    repo.write("package.json", json!({ "scripts": { "go": command } }).to_string());
    repo
}

/// Each diagnostic as `RULE FILE:LINE:COLUMN`.
fn places(report: &Value) -> Vec<String> {
    let show = |found: &Value| {
        let (rule, file) = (found["rule"].as_str().unwrap(), found["file"].as_str().unwrap());
        format!("{rule} {file}:{}:{}", found["range"]["start"]["line"], found["range"]["start"]["column"])
    };
    report["diagnostics"].as_array().unwrap().iter().map(show).collect()
}

#[track_caller]
fn check(repo: &Repo, exit: i32) -> Vec<String> {
    places(&repo.guardlint(&["check", "--format", "json"]).exits(exit).json())
}

#[track_caller]
fn scripts(repo: &Repo) -> Vec<Value> {
    repo.guardlint(&["list", "--format", "json"]).exits(0).json()["scripts"].as_array().unwrap().clone()
}

/// Each script as `ID NEEDS`.
#[track_caller]
fn classes(repo: &Repo) -> Vec<String> {
    let show = |script: &Value| format!("{} {}", script["id"].as_str().unwrap(), script["needs"].as_str().unwrap());
    scripts(repo).iter().map(show).collect()
}
