//! The outcome table, row by row.

use std::time::{Duration, SystemTime};

use super::*;

#[test]
fn exit_codes_and_skip_lines() {
    let repo = repo(
        &[
            ("coloured", r"printf '\033[33mA11Y-2\033[0m: SK'; sleep 0.2; printf 'IP no GPU'"),
            ("exit-124", "exit 124"),
            ("exit-75", "exit 75"),
            ("excuses", "echo 'A: SKIP'; echo ENOSPC NOT MEASURED; exit 3"),
            ("killed", "kill -9 $$"),
            ("lookalike", "echo 'A: SKIPPED 2'; echo 'a: SKIP'"),
            ("on-stderr", "printf working; sleep 0.1; echo 'A: NOT MEASURED' >&2"),
        ],
        "",
    );
    let report = repo.report("*", 1);
    assert_gates(
        &report,
        &[
            "coloured skipped 1",
            "excuses fail 1",
            "exit-124 timeout 1",
            "exit-75 could-not-look 1",
            "killed fail 1",
            "lookalike pass 1",
            "on-stderr skipped 1",
        ],
    );
    assert_eq!((&report["version"], &report["verdict"]), (&json!(1), &json!("FAILED")));
    assert_eq!(gate(&report, "coloured")["reason"], "skipped: A11Y-2: SKIP no GPU");
    assert_eq!([&gate(&report, "excuses")["exit"], &gate(&report, "killed")["exit"]], [3, 137]);
}

#[test]
fn an_optional_gate_does_not_block_but_can_fail() {
    let config = "gates.optional.optional = true\ngates.fails.optional = true";
    let repo = repo(&[("optional", "exit 75"), ("required", "exit 75"), ("fails", "exit 1")], config);
    assert_eq!(repo.report("optional", 0)["verdict"], "COMPLETE");
    assert_eq!(repo.report("optional required", 75)["verdict"], "BLOCKED");
    assert_eq!(repo.report("fails", 1)["verdict"], "FAILED");
}

#[test]
fn the_timeout_stops_headless_and_browser_gates() {
    let report = repo(&[("browser", "sleep 600"), ("headless", "sleep 600")], "").report("* --timeout 0.5", 75);
    assert_gates(&report, &["browser timeout 1", "headless timeout 1"]);
    assert_eq!(gate(&report, "headless")["exit"], Value::Null);
}

#[test]
fn max_hold_from_the_config_is_not_measured() {
    let repo = repo(&[("slow", "sleep 600")], "[gates.slow]\nneeds = 'browser'\nreason = 'test'\nmax-hold = 1");
    assert_has(&gate(&repo.report("slow", 75), "slow")["reason"], "max hold");
}

#[test]
fn browser_gates_need_the_seat_and_no_headless_flag() {
    let repo = repo(&[("browser", "test -p \"$BROWSER_SLOT\""), ("lint", "true")], "seat-variable = 'SEAT'");
    let report = repo.report("*", 75);
    assert_gates(&report, &["browser no-seat 0", "lint pass 1"]);
    let unmeasured = gate(&report, "browser");
    assert_eq!(
        [&unmeasured["needs"], &unmeasured["exit"], &unmeasured["ms"]],
        [&json!("browser"), &json!(null), &json!(0)]
    );

    repo.runner("browser").env("SEAT", "1").ran().exits(0);
    let report = repo.runner("browser --headless --format json").env("SEAT", "1").ran().exits(75).json();
    assert_gates(&report, &["browser headless-run 0"]);
}

#[test]
fn a_gate_that_gets_no_slot_is_not_measured() {
    let repo = repo(&[("browser", "true"), ("own-slot", "$SLOT true || exit 1")], "");
    let mut holder = hold_the_slot(&repo);
    let ran = repo.runner("* --format json").env("BROWSER_LOCK_WAIT", "0").env("SLOT", "browser-slot").ran();
    holder.wait().unwrap();
    let report = ran.exits(75).json();
    assert_gates(&report, &["browser no-slot 0", "own-slot no-slot 1"]);
    assert_has(&gate(&report, "browser")["reason"], "1 of 1 held");
}

#[test]
fn inputs_must_be_there_and_fresh() {
    let repo = repo(&[("grade", "true")], "[gates.grade]\ninputs = ['out/**']\nmade-from = ['src/**']");
    let write_at = |file, second| {
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(second);
        std::fs::File::open(repo.write(file, "").path(file)).unwrap().set_modified(time).unwrap();
    };
    repo.write(".gitignore", "out");
    assert_eq!(gate(&repo.report("grade", 75), "grade")["reason"], "missing inputs: no file matches out/**");

    write_at("src/old.js", 1);
    write_at("out/page.png", 2);
    write_at("src/new.js", 3);
    let report = repo.report("grade", 75);
    assert_gates(&report, &["grade stale-inputs 0"]);
    assert_has(&gate(&report, "grade")["reason"], "src/new.js is newer than out/page.png");

    write_at("out/page.png", 3);
    repo.report("grade", 0);
}

#[test]
fn a_machine_that_cannot_start_a_gate_has_not_failed_it() {
    let repo = repo(&[("browser", "true"), ("lint", "true")], "");
    for (variable, value) in [("PATH", support::bin_dir().to_owned()), ("TMPDIR", repo.outside("missing"))] {
        let report = repo.runner("* --format json").env(variable, value).ran().exits(75).json();
        assert_gates(&report, &["browser cannot-start 0", "lint cannot-start 0"]);
    }
}

#[test]
fn layouts_exit_2_is_not_measured_only_when_an_unknown_target_size_alone_caused_it() {
    let layout = |selector| format!("guardlint layout page.html --browser-path \"$CHROMIUM\" --target-size {selector}");
    let scripts = [
        ("missing", layout(".bar --align .nothing")),
        ("then-fails", layout(".bar") + "; exit 1"),
        ("unknown", layout(".bar")),
    ];
    let repo = repo(&scripts.each_ref().map(|(id, line)| (*id, line.as_str())), "");
    repo.write(
        "page.html",
        std::fs::read(support::project_path("fixtures/pages/target-size-incomplete.html")).unwrap(),
    );
    assert_gates(&repo.report("*", 1), &["missing fail 1", "then-fails fail 1", "unknown could-not-look 1"]);
}

#[test]
fn npm_runs_the_roots_own_script_whatever_its_workspaces_setting() {
    let repo = repo(&[], "");
    repo.write("package.json", r#"{"workspaces": ["web"], "scripts": {"gate": "exit 3"}}"#);
    repo.write("web/package.json", r#"{"scripts": {"gate": "exit 0"}}"#).write(".npmrc", "workspaces=true\n");
    assert_gates(&repo.report("gate", 1), &["gate fail 1"]);
}
