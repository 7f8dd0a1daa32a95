//! `guardlint layout` as a package script, under `list` and `run`.

use serde_json::json;

use crate::support::{self, Repo, project_path};

#[test]
fn it_needs_a_browser_and_each_of_its_ends_is_the_right_outcome() {
    let repo = Repo::with_node_modules();
    let script = |page: &str, flags: &str| {
        repo.write(page, std::fs::read(project_path("fixtures/pages").join(page)).unwrap());
        format!("guardlint layout {page} {flags} --timeout 300 --browser-path '{}'", support::chromium().display())
    };
    let scripts = json!({
        "a-even": script("gap-rtl.html", "--gap .row"),
        "b-uneven": script("gap-three-items.html", "--gap .row"),
        "c-all-unknown": script("gap-two-items.html", "--gap .row"),
        "d-unknown-target": script("target-size-incomplete.html", "--target-size .bar --clip .bar"),
        "e-also-missing": script("target-size-incomplete.html", "--target-size .bar --clip .gone"),
        "f-then-missing": script("target-size-incomplete.html", "--target-size .bar") + "; " + &script("gap-rtl.html", "--gap .gone"),
    });
    repo.write("package.json", json!({"scripts": scripts}).to_string());
    assert_eq!(repo.guardlint(&["list"]).exits(0).stdout.lines().count(), 6);

    let report = repo.guardlint(&["run", "*", "--format", "json"]).exits(1).json();
    let ends: Vec<_> =
        report["gates"].as_array().unwrap().iter().map(|gate| [&gate["outcome"], &gate["exit"]]).collect();
    let expected =
        json!([["pass", 0], ["fail", 1], ["not-measured", 0], ["not-measured", 2], ["fail", 2], ["fail", 2]]);
    assert_eq!(json!(ends), expected, "{report:#}");
}
