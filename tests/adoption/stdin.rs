//! `--stdin-filename`.

use crate::support::{Ran, Repo};
use crate::{BYPASS, configure, guarded, places};

fn piped(repo: &Repo, text: &str, args: &str) -> Ran {
    std::fs::write(repo.outside("stdin"), text).unwrap();
    repo.sh(&format!("guardlint check --stdin-filename {args} < ../stdin"))
}

#[test]
fn the_text_stands_in_for_the_file() {
    let repo = guarded();
    configure(&repo, "exclude = ['vendor/**']\n");
    repo.write("saved.mjs", BYPASS).write("load.mjs", "export const load = (name) => import(name)");
    piped(&repo, "", "saved.mjs").exits(0);
    let through_wrapper = "import { load } from '../load.mjs'\nload('playwright')";
    assert_eq!(
        places(&piped(&repo, through_wrapper, "new/a.mjs --format json").exits(1).json()),
        ["bypass new/a.mjs:2"]
    );
    for passes in ["vendor/a.mjs", "notes.md", "lib/playwright-guarded.mjs"] {
        piped(&repo, BYPASS, passes).exits(0);
    }
    repo.guardlint(&["check", "--write-baseline"]).exits(0);
    piped(&repo, BYPASS, "saved.mjs -").exits(0);
}

#[test]
fn a_fix_goes_to_stdout_and_not_to_the_disk() {
    let repo = guarded();
    repo.write("a.mjs", "// saved");
    let fixed = piped(&repo, &format!("\u{FEFF}{BYPASS}"), "a.mjs --fix").exits(0).stderr_has("1 fixed");
    assert_eq!(fixed.stdout, "\u{FEFF}import { chromium } from './lib/playwright-guarded.mjs'\n");
    assert_eq!(piped(&repo, "clean()", "a.mjs --fix").exits(0).stdout, "clean()");
    piped(&repo, BYPASS, "a.mjs --diff").exits(1).stdout_has("+++ b/a.mjs");
    assert_eq!(repo.read("a.mjs"), "// saved");
}

#[test]
fn flags_that_cannot_go_together_are_refused() {
    let repo = guarded();
    for args in ["a.mjs lib", "a.mjs --write-baseline", "a.mjs --fix --format json", "../outside.mjs"] {
        assert_eq!(piped(&repo, BYPASS, args).exits(2).stdout, "");
    }
}
