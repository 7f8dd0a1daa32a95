//! From install to a green gate: fixes, the baseline, ignores, editors, CI formats, the npm package and the manual.
#![cfg(unix)]

mod manual;
#[path = "../support/mod.rs"]
mod support;

use support::{Repo, Run, bin_dir, node_modules, project_path};

/// A copy of fixtures/NAME, as it is once guardlint and Playwright are installed from npm.
fn installed(name: &str) -> Repo {
    let repo = Repo::new();
    repo.command("cp").arg("-R").arg(project_path(&format!("fixtures/{name}/."))).arg(".").ran().exits(0);
    std::fs::create_dir_all(repo.path("node_modules/.bin")).unwrap();
    let link = |from: std::path::PathBuf, to: String| std::os::unix::fs::symlink(from, repo.path(&to)).unwrap();
    for package in ["playwright", "axe-core"] {
        link(node_modules().join(package), format!("node_modules/{package}"));
    }
    for binary in ["guardlint", "browser-slot"] {
        link(bin_dir().join(binary), format!("node_modules/.bin/{binary}"));
    }
    repo
}
