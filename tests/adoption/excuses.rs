//! `[[allow]]`, inline ignores and `unused-allow`.

use crate::support::Repo;
use crate::{BYPASS, check, places};

/// The diagnostics of one file, as `rule:line`.
fn found_in(file: &str, text: &str) -> String {
    let repo = Repo::new();
    let report = repo.write(file, text).guardlint(&["check", "--format", "json"]).json();
    places(&report).join(" ").replace(&format!(" {file}"), "")
}

#[test]
fn an_ignore_covers_the_next_statement_or_its_own_line() {
    for text in [
        "// IGNORE\nimport 'playwright'",
        "// IGNORE\r\n// more words\r\nimport {\r\n  chromium,\r\n} from 'playwright'",
        "// IGNORE\rimport 'playwright'",
        "import 'playwright' // IGNORE",
        "/* IGNORE */ import 'playwright'",
        "/**\n * IGNORE\n */\nimport 'playwright'",
        "function f() {\n  // IGNORE\n  return require('playwright')\n}",
        "await import(\n  // IGNORE\n  'playwright'\n)",
        "// guardlint-ignore bypass, unresolved-load: both\nrequire('playwright'), require(process.argv[2])",
    ] {
        assert_eq!(found_in("a.js", &text.replace("IGNORE", "guardlint-ignore bypass: see http://x")), "", "{text}");
    }
    assert_eq!(
        found_in("a.vue", "<p>é</p>\n<script>\n// guardlint-ignore bypass: why\nimport 'playwright'\n</script>"),
        ""
    );
}

#[test]
fn an_ignore_covers_nothing_else() {
    for (text, found) in [
        ("// IGNORE\nimport 'playwright'\nimport 'playwright'", "bypass:3"),
        ("import 'playwright' // IGNORE\nimport 'playwright'", "bypass:2"),
        ("// IGNORE\nfunction f() {\n  require('playwright')\n}", "unused-allow:1 bypass:3"),
        ("// IGNORE\nrequire(process.argv[2])", "unused-allow:1 unresolved-load:2"),
        ("// IGNORE", "unused-allow:1"),
        ("const text = `\n// IGNORE\n`; require('playwright')", "bypass:3"),
        ("require('playwright'), '// IGNORE'", "bypass:1"),
        ("// write IGNORE\nimport 'playwright'", "bypass:2"),
    ] {
        assert_eq!(found_in("a.js", &text.replace("IGNORE", "guardlint-ignore bypass: why")), found, "{text}");
    }
}

#[test]
fn a_faulty_ignore_has_no_effect_and_says_so() {
    for (comment, words) in [
        ("// guardlint-ignore bypass", "gives no reason"),
        ("/* guardlint-ignore bypass: */", "gives no reason"),
        ("// guardlint-ignore bypass because", "gives no reason"),
        ("// guardlint-ignore", "names no rule"),
        ("// guardlint-ignore-next-line bypass: why", "names no rule"),
        ("// guardlint-ignore bypas: why", "did you mean `bypass`?"),
        ("// guardlint-ignore unreadable: why", "no rule that can be ignored"),
    ] {
        Repo::new().write("a.mjs", format!("{comment}\n{BYPASS}")).guardlint(&["check"]).exits(1).stdout_has(words);
    }
}

#[test]
fn an_allow_covers_its_paths_and_is_reported_once_it_covers_nothing() {
    let allow = |paths: &str| format!("[[allow]]\npaths = [{paths}]\nreason = 'shown to readers'\n");
    let repo = Repo::new();
    repo.write("guardlint.toml", allow("'docs/**', 'later/**'") + &allow("'gone/**'"));
    repo.write("docs/a/b.mjs", BYPASS).write("docsy.mjs", BYPASS);
    assert_eq!(places(&check(&repo, &[], 1)), ["bypass docsy.mjs:1", "unused-allow guardlint.toml:5"]);
    assert!(places(&check(&repo, &["docs"], 0)).is_empty());

    repo.sh("rm docsy.mjs && mkdir gone && mkfifo gone/a.mjs").exits(0);
    assert_eq!(places(&check(&repo, &[], 75)), ["unreadable gone/a.mjs:1"]);
}

#[test]
fn a_needs_override_that_changes_nothing_is_reported() {
    let gate = |id: &str| format!("[gates.{id}]\nneeds = 'headless'\nreason = 'why'\n");
    let repo = Repo::new();
    repo.write("package.json", r#"{"scripts": {"plain": "node a.mjs", "opaque": "make"}}"#).write("a.mjs", "");
    repo.write("guardlint.toml", ["plain", "opaque", "gone"].map(gate).concat());
    assert_eq!(places(&check(&repo, &[], 0)), ["unused-allow guardlint.toml:2", "unused-allow guardlint.toml:8"]);
}
