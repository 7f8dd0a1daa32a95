//! The baseline: old findings pass, and new ones fail.

use crate::support::Repo;
use crate::{BYPASS, check, fixture, guarded, places};

const FILE: &str = "guardlint-baseline.json";

fn with_baseline() -> Repo {
    let repo = guarded();
    repo.write("a.mjs", BYPASS).write("sub/b.mjs", BYPASS);
    repo.guardlint(&["check", "--write-baseline"]).exits(0).stderr_has("2 findings");
    repo
}

#[test]
fn a_finding_may_move_but_not_multiply() {
    let repo = with_baseline();
    repo.write("a.mjs", "\n\nconst { firefox } = await import('playwright')\n");
    let report = check(&repo, &["--deny-warnings"], 0);
    assert_eq!((&report["summary"]["baselined"], &report["baselined"][0]["file"]), (&2.into(), &"a.mjs".into()));

    repo.write("a.mjs", format!("{BYPASS}import 'playwright'\nimport 'playwright-core'\n")).write("c.mjs", BYPASS);
    assert_eq!(places(&check(&repo, &[], 1)), ["bypass a.mjs:2", "bypass a.mjs:3", "bypass c.mjs:1"]);
    assert_eq!(check(&repo, &["--no-baseline"], 1)["summary"]["errors"], 5);
}

#[test]
fn a_mended_finding_leaves_an_unused_entry_until_it_is_pruned() {
    let repo = with_baseline();
    assert_eq!(places(&check(&repo, &["--fix", "sub"], 0)), [format!("unused-allow {FILE}:5")]);
    assert!(places(&check(&repo, &["a.mjs"], 0)).is_empty());
    check(&repo, &["--deny-warnings"], 1);

    repo.write("new.mjs", BYPASS);
    assert_eq!(places(&check(&repo, &["--prune-baseline"], 1)), ["bypass new.mjs:1"]);
    assert!(repo.read(FILE).contains("a.mjs") && !repo.read(FILE).contains("b.mjs"));
}

#[test]
fn what_was_not_looked_at_keeps_its_entries_and_never_passes() {
    let repo = with_baseline();
    let before = repo.read(FILE);
    repo.sh("cd sub && guardlint check --write-baseline .").exits(0);
    assert_eq!(repo.read(FILE), before);

    repo.sh("rm a.mjs && mkfifo a.mjs").exits(0);
    assert_eq!(places(&check(&repo, &["--write-baseline"], 75)), ["unreadable a.mjs:1"]);
    assert_eq!(repo.read(FILE), before);
    repo.write(FILE, r#"{"version": 1, "entries": [{"rule": "unreadable", "file": "a.mjs", "target": ""}]}"#);
    check(&repo, &["a.mjs"], 75);

    let empty = Repo::new();
    empty.guardlint(&["check", "--write-baseline"]).exits(75);
    assert!(!empty.path(FILE).exists());
}

#[test]
fn a_broken_file_is_an_error_with_its_line_and_a_newer_one_is_left_alone() {
    let repo = with_baseline();
    let good = repo.read(FILE);
    for (from, to) in [("    {", "<<<<<<< ours\n{"), ("\"file\"", "\"path\"")] {
        repo.write(FILE, good.replacen(from, to, 1)).guardlint(&["check"]).exits(2).stderr_has(&format!("{FILE}:4: "));
    }
    repo.guardlint(&["check", "--write-baseline"]).exits(0);
    assert_eq!(repo.read(FILE), good);

    let newer = r#"{"version": 2, "files": {}}"#;
    repo.write(FILE, newer).guardlint(&["check", "--write-baseline"]).exits(2).stderr_has("upgrade guardlint");
    assert_eq!(repo.read(FILE), newer);
}

#[test]
fn the_first_version_is_still_read_and_written() {
    let repo = fixture("baseline-v1");
    let frozen = repo.read(FILE);
    assert_eq!(check(&repo, &["--deny-warnings"], 0)["summary"]["baselined"], 3);
    repo.write(FILE, format!("\u{FEFF}{}", frozen.replace('\n', "\r\n")));
    check(&repo, &["--deny-warnings"], 0);
    repo.guardlint(&["check", "--write-baseline"]).exits(0);
    assert_eq!(repo.read(FILE), frozen);
}
