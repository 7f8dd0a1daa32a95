//! A `package.json` that does not parse.

use crate::support::Repo;
use crate::{LOAD, classes, repo_running};

const BROKEN: [&str; 5] =
    ["", "[]", "{\"scripts\": {\"a\": \"b\",}}", "{\"scripts\": \"b\"}", "{\n<<<<<<< HEAD\n\"name\": \"a\"\n}"];

#[test]
fn a_nested_one_is_named_and_the_rest_is_listed() {
    for text in BROKEN.map(str::to_owned).into_iter().chain(["[".repeat(100_000)]) {
        let repo = repo_running("node a.mjs");
        repo.write("a.mjs", LOAD).write("packages/bad/package.json", text);
        let listed = repo.guardlint(&["list"]).exits(0).stderr_has("packages/bad/package.json:");
        assert_eq!(listed.stdout, "go\n");
    }
}

#[test]
fn a_script_that_leads_into_one_is_unknown() {
    let repo = repo_running("cd packages/bad && npm run a");
    repo.write("packages/bad/package.json", BROKEN[2]);
    assert_eq!(classes(&repo), ["go unknown"]);
}

#[test]
fn one_at_the_root_is_a_wrong_call() {
    for text in BROKEN {
        let repo = Repo::new();
        repo.write("package.json", text).write("a.mjs", "");
        for command in ["check", "list"] {
            assert_eq!(repo.guardlint(&[command]).exits(2).stderr_has("package.json:").stdout, "");
        }
    }
}

#[test]
fn the_error_names_the_line_whatever_ends_it() {
    for line_end in ["\n", "\r\n", "\r"] {
        let repo = Repo::new();
        repo.write("package.json", ["{", "\"name\": \"a\",", "version: 1", "}"].join(line_end));
        repo.guardlint(&["list"]).exits(2).stderr_has("package.json:3:");
    }
}
