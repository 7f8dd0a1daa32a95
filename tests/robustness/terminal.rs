//! What a repo holds cannot drive the terminal, and a reader that leaves early changes no verdict.

use std::process::Stdio;

use serde_json::json;

use crate::support::{Ran, Repo, Run};
use crate::{LOAD, check, repo_running};

const CONTROLS: &str = "\x1b[2J\x07\u{9b}\u{202E}";

#[track_caller]
fn assert_harmless(ran: &Ran) {
    let output = [&*ran.stdout, &*ran.stderr].concat();
    assert!(output.contains("[2J"), "the name is not shown: {output:?}");
    assert!(!output.contains(|c: char| c.is_control() && c != '\n' || c == '\u{202E}'), "{output:?}");
    assert!(!output.lines().any(|line| line.starts_with("::forged")), "{output:?}");
}

#[test]
fn control_characters_in_names_and_source_are_escaped() {
    let repo = Repo::new();
    let (file, id) = (format!("a{CONTROLS}\n::forged.mjs"), format!("go{CONTROLS}\n::forged"));
    repo.write(&file, format!("/* {CONTROLS} */ import('playwright/{CONTROLS}'); import(x + '{CONTROLS}')\n"));
    let scripts = json!({ &id: format!("node '{file}'"), "odd": format!("'{CONTROLS}'") });
    repo.write("package.json", json!({ "scripts": scripts }).to_string());
    repo.write(&format!("b{CONTROLS}\n::forged/package.json"), "{");

    assert_harmless(&repo.guardlint(&["check", "--verbose"]).exits(1));
    assert_harmless(&repo.guardlint(&["check", "--verbose", "--format", "github"]).exits(1));
    for args in [&["list"][..], &["list", "--all"], &["why", &id], &["why", &file], &["why", "odd"]] {
        assert_harmless(&repo.guardlint(args).exits(0));
    }
    assert_harmless(&repo.guardlint(&["why", &format!("no{CONTROLS}")]).exits(2));
    // JSON has escapes of its own, and keeps the real name.
    assert!(check(&repo, 1)[0].starts_with(&format!("bypass {file}:1:")));
}

#[test]
fn a_closed_pipe_keeps_the_exit_code() {
    let repo = repo_running("node a.mjs");
    repo.write("a.mjs", LOAD);
    for (args, exit) in [(&["check"][..], 1), (&["check", "--format", "json"], 1), (&["list"], 0), (&["why", "go"], 0)]
    {
        let closed = || Stdio::from(std::io::pipe().unwrap().1);
        let ran = repo.command("guardlint").args(args).stdout(closed()).ran().exits(exit);
        assert!(!ran.stderr.contains("pipe"), "{}", ran.stderr);
        repo.command("guardlint").args(args).stdout(closed()).stderr(closed()).ran().exits(exit);
    }
}
