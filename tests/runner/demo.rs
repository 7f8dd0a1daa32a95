//! The demo repo's `gates:pre` script.

use super::*;

#[test]
fn gates_pre_fails_on_the_bypass_and_is_complete_once_that_is_mended() {
    let repo = Repo::with_node_modules();
    repo.command("cp").arg("-R").arg(support::project_path("fixtures/demo/.")).arg(".").ran().exits(0);
    let gates_pre = |flags: &[&str], code| {
        let mut npm = repo.command("npm");
        npm.args(["run", "--silent", "gates:pre", "--", "--format", "json"]).args(flags);
        npm.env("CHROMIUM", support::chromium()).ran().exits(code).json()
    };
    let report = gates_pre(&["--headless"], 1);
    assert_gates(
        &report,
        &[
            "check:browser-gates-guarded fail 1",
            "check:links pass 1",
            "check:print headless-run 0",
            "check:render headless-run 0",
        ],
    );
    assert_has(&gate(&report, "check:browser-gates-guarded")["runs"][0]["output"], "gates/print.mjs");

    let bypass = "../node_modules/playwright/index.mjs";
    repo.write("gates/print.mjs", repo.read("gates/print.mjs").replace(bypass, "../lib/playwright-guarded.mjs"));
    assert_eq!(gates_pre(&[], 0)["verdict"], "COMPLETE");
    repo.guardlint(&["list"]).exits(0).stdout_has("gates:pre\n");
}
