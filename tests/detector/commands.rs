//! What the three commands print, and how they exit.

use serde_json::json;

use crate::support::{Repo, Run};

const GUARD: &str = "export * from 'playwright'\nif (!process.env.BROWSER_SLOT) process.exit(75)\n";

fn repo() -> Repo {
    let repo = Repo::new();
    let scripts =
        "{\n\"scripts\": {\n\"shot\": \"node gates/shot.mjs\",\n\"sum\": \"echo 2\",\n\"embed\": \"php x.php\"\n}}";
    repo.write("guardlint.toml", "guard = \"lib/guard.mjs\"\n")
        .write("lib/guard.mjs", GUARD)
        .write("package.json", scripts);
    repo.write("gates/shot.mjs", "import { chromium } from '../lib/guard.mjs'\n");
    repo
}

fn rules(repo: &Repo) -> Vec<String> {
    let report = repo.guardlint(&["check", "--format", "json"]).json();
    let diagnostics = report["diagnostics"].as_array().unwrap().iter();
    diagnostics
        .map(|found| format!("{} {}", found["rule"].as_str().unwrap(), found["file"].as_str().unwrap()))
        .collect()
}

#[test]
fn a_bypass_has_its_range_in_characters_and_the_import_to_write() {
    let repo = repo();
    repo.write("gates/deep/a.mjs", "\n/* é */ import { webkit } from 'playwright'\n");
    let ran = repo.guardlint(&["check", "--format", "json"]).exits(1);
    assert!(ran.stdout.starts_with("{\n  \"version\": 1,\n  \"outcome\": \"fail\""));
    let report = ran.json();
    let found = &report["diagnostics"][0];
    assert_eq!(found["range"], json!({"start": {"line": 2, "column": 32}, "end": {"line": 2, "column": 44}}));
    assert_eq!((&found["rule"], &found["severity"]), (&json!("bypass"), &json!("error")));
    assert!(found["help"].as_str().unwrap().contains("import { webkit } from '../../lib/guard.mjs'"));
    assert_eq!([&report["summary"]["files"], &report["summary"]["errors"]], [3, 1]);
}

#[test]
fn a_computed_path_shows_where_its_parts_came_from() {
    let repo = repo();
    repo.write("names.mjs", "export const DRIVER = 'playwright'\n");
    repo.write("a.mjs", "import { DRIVER } from './names.mjs'\nawait import(`${DRIVER}-core`)\n");
    let ran = repo.guardlint(&["check"]).exits(1);
    ran.stdout_has("a.mjs:2:14").stdout_has("names.mjs:1:14").stdout_has("`DRIVER` may be `playwright`");
}

#[test]
fn unresolved_loads_are_one_count_until_verbose() {
    let repo = repo();
    repo.write("a.mjs", "import(process.argv[2])\nimport(process.env.X)\nimport(`./locales/${process.env.X}.json`)\n");
    assert!(!repo.guardlint(&["check"]).exits(0).stdout_has("2 loads").stdout.contains("a.mjs"));
    repo.guardlint(&["check", "--verbose"]).exits(0).stdout_has("a.mjs:2:8");
    repo.guardlint(&["check", "--deny-warnings"]).exits(1);
}

#[test]
fn colour_is_off_when_piped_and_no_color_beats_forcing_it() {
    let repo = repo();
    repo.write("a.mjs", "import 'playwright'\n");
    let is_coloured = |line: &str| repo.sh(line).exits(1).stdout.contains('\x1b');
    assert!(!is_coloured("FORCE_COLOR= guardlint check"));
    assert!(is_coloured("NO_COLOR= FORCE_COLOR=1 guardlint check"));
    assert!(!is_coloured("NO_COLOR=1 FORCE_COLOR=1 guardlint check"));
}

#[test]
fn no_source_is_not_measured_but_a_named_file_with_nothing_to_lint_passes() {
    let repo = Repo::new();
    repo.write("notes.md", "require('playwright')");
    repo.guardlint(&["check"]).exits(75).stdout_has("NOT MEASURED");
    repo.guardlint(&["check", "notes.md"]).exits(0);
    repo.guardlint(&["check", "absent.js"]).exits(2).stderr_has("absent.js");
    repo.guardlint(&["check", "--formt", "json"]).exits(2).stderr_has("--format");
}

#[test]
fn paths_are_relative_to_the_root_from_any_folder() {
    let repo = repo();
    repo.write("gates/a.mjs", "import 'playwright'\n").write("b.mjs", "import 'playwright'\n");
    let ran = repo.sh("cd gates && guardlint check a.mjs").exits(1).stdout_has("gates/a.mjs:1:8");
    assert!(!ran.stdout.contains("b.mjs"));
    repo.sh("cd gates && guardlint why shot.mjs").exits(0).stdout_has("gates/shot.mjs: browser");
}

#[test]
fn an_ignored_file_is_read_once_git_tracks_it() {
    let repo = repo();
    repo.write(".gitignore", "out\n").write("out/a.mjs", "import 'playwright'\n");
    repo.sh("git init --quiet && guardlint check").exits(0);
    repo.sh("git add --force out/a.mjs && guardlint check").exits(1).stdout_has("out/a.mjs");
}

#[test]
fn a_guard_is_weak_unless_it_or_an_import_reads_the_variable() {
    let repo = repo();
    assert_eq!(rules(&repo), [""; 0]);
    repo.write("lib/guard.mjs", "// BROWSER_SLOT\nimport './slot.mjs'\nexport * from 'playwright'\n")
        .write("lib/slot.mjs", "");
    assert_eq!(rules(&repo), ["weak-guard lib/guard.mjs"]);
    repo.write("lib/slot.mjs", "const { BROWSER_SLOT } = process.env\n");
    assert_eq!(rules(&repo), [""; 0]);
    repo.write("guardlint.toml", "guard = [\"lib/guard.mjs\", \"lib/gone.mjs\"]\n");
    assert_eq!(rules(&repo), ["weak-guard guardlint.toml"]);
}

#[test]
fn a_runner_config_is_unguarded_until_its_set_up_reaches_the_guard() {
    let repo = repo();
    repo.write("setup.mjs", "import './lib/guard.mjs'\n").write("other.mjs", "");
    repo.write("vite.config.mjs", "export default { test: { browser: { enabled: false } } }");
    let write = |set_up: &str| {
        repo.write("playwright.config.ts", format!("export default defineConfig({{ globalSetup: './{set_up}' }})"));
        let project = "{ test: { browser: { enabled: true } } }";
        repo.write(
            "vitest.config.mjs",
            format!("export default {{ test: {{ globalSetup: ['{set_up}'], projects: [{project}] }} }}"),
        );
    };
    write("other.mjs");
    assert_eq!(rules(&repo), ["unguarded-runner playwright.config.ts", "unguarded-runner vitest.config.mjs"]);
    write("setup.mjs");
    assert_eq!(rules(&repo), [""; 0]);
}

#[test]
fn web_test_runner_with_playwright_has_to_import_the_guard() {
    let repo = repo();
    let config = "import { playwrightLauncher } from '@web/test-runner-playwright'\n\
                  export default { browsers: [playwrightLauncher()] }";
    repo.write("web-test-runner.config.mjs", config).write("other/web-test-runner.config.mjs", "export default {}");
    assert_eq!(rules(&repo), ["unguarded-runner web-test-runner.config.mjs"]);
    let report = repo.guardlint(&["check", "--format", "json"]).json();
    assert_eq!(report["diagnostics"][0]["help"], "add import './lib/guard.mjs'");
    repo.write("web-test-runner.config.mjs", format!("import './lib/guard.mjs'\n{config}"));
    assert_eq!(rules(&repo), [""; 0]);
}

#[test]
fn list_prints_ids_and_keeps_the_counts_on_stderr() {
    let repo = repo();
    let ran = repo.guardlint(&["list"]).exits(0).stderr_has("1 browser, 1 headless, 1 unknown");
    assert_eq!(ran.stdout, "shot\n");
    assert_eq!(repo.guardlint(&["list", "--needs", "unknown"]).stdout, "embed\n");
    assert_eq!(repo.guardlint(&["list", "--all"]).stdout.lines().count(), 3);
    let chain = json!([
        {"file": "package.json", "line": 3, "step": "runs gates/shot.mjs"},
        {"file": "gates/shot.mjs", "line": 1, "step": "imports the guard"},
    ]);
    let shot = json!({"id": "shot", "command": "node gates/shot.mjs", "needs": "browser", "chain": chain});
    assert_eq!(repo.guardlint(&["list", "--format", "json"]).json()["scripts"][1], shot);
}

#[test]
fn why_gives_the_shortest_chain_with_its_source_lines() {
    let repo = repo();
    repo.write("gates/long.mjs", "import './shot.mjs'\n")
        .write("both.mjs", "import './gates/long.mjs'\nimport './gates/shot.mjs'\n");
    let ran = repo.guardlint(&["why", "--command", "node both.mjs"]).exits(0);
    assert!(
        !ran.stdout_has("both.mjs:2: imports gates/shot.mjs")
            .stdout_has("import { chromium } from")
            .stdout
            .contains("long")
    );
    repo.guardlint(&["why", "shto"]).exits(2).stderr_has("did you mean `shot`?");
}

#[test]
fn the_lines_that_why_offers_settle_the_script_and_show_as_an_override() {
    for (command, section) in [("php x.php", "[commands]"), ("node $ENTRY", "[gates]")] {
        let repo = repo();
        repo.write("package.json", json!({"scripts": {"a:b": command, "all": "npm run a:b"}}).to_string());
        let settle = repo.guardlint(&["why", "a:b", "--format", "json"]).json()["settle"].as_str().unwrap().to_owned();
        repo.write("guardlint.toml", settle.replace("<reason>", "it only prints"));
        for id in ["a:b", "all"] {
            repo.guardlint(&["why", id])
                .stdout_has(&format!("{id}: headless"))
                .stdout_has(&format!("override in {section}"));
        }
    }
}

#[test]
fn the_output_is_the_same_on_any_number_of_threads() {
    let repo = repo();
    for index in 0..40 {
        let next = (index * 7 + 1) % 40;
        let text = format!(
            "import {{ load as next }} from './{next}.mjs'\nexport const load = (name) => import(name)\nnext('playwright')\n"
        );
        repo.write(&format!("p/{index}.mjs"), text);
        repo.write(
            &format!("p/{index}/package.json"),
            json!({"scripts": {"a": format!("node ../{index}.mjs")}}).to_string(),
        );
    }
    for command in ["check", "list"] {
        let output = |threads| {
            repo.command("guardlint").args([command, "--format", "json"]).env("RAYON_NUM_THREADS", threads).ran().stdout
        };
        assert!(output("1").contains("p/39.mjs"));
        assert_eq!(output("1"), output("8"));
    }
}

#[test]
fn without_a_lockfile_the_installed_manifests_show_which_package_depends_on_a_driver() {
    let repo = Repo::new();
    let optional = json!({"puppeteer": {"optional": true}});
    for (folder, manifest) in [
        ("cards", json!({"dependencies": {"kit": "1", "shots": "1"}})),
        ("cards/node_modules/shots", json!({"dependencies": {"cards": "1", "puppeteer": "1"}})),
        ("kit", json!({"peerDependencies": {"puppeteer": "*"}, "peerDependenciesMeta": optional})),
    ] {
        repo.write(&format!("node_modules/{folder}/package.json"), manifest.to_string());
    }
    let scripts = json!({"cards": "node gates/cards.mjs", "kit": "node gates/kit.mjs"});
    repo.write("package.json", json!({"scripts": scripts, "dependencies": {"cards": "1", "kit": "1"}}).to_string());
    repo.write("gates/cards.mjs", "import 'cards'").write("gates/kit.mjs", "import 'kit'").write("bun.lockb", [0, 1]);
    let listed = repo.guardlint(&["list", "--format", "json"]).exits(0).json();
    assert_eq!([&listed["scripts"][0]["needs"], &listed["scripts"][1]["needs"]], ["unknown", "headless"]);
    repo.guardlint(&["why", "cards"]).stdout_has("cards, which as installed depends on puppeteer");
}
