//! Things in a repo that are not plain files, or do not stay.

use std::os::unix::fs::symlink;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::Repo;
use crate::{LOAD, check, classes, places, repo_running};

#[test]
fn symlink_loops_end() {
    let repo = repo_running("node dir/up/dir/up/a.mjs");
    repo.write("a.mjs", format!("import './self.mjs'\nimport './ping/x.mjs'\n{LOAD}")).write("dir/b.mjs", "");
    let links = [("dir/up", ".."), ("self.mjs", "self.mjs"), ("ping", "pong"), ("pong", "ping"), ("gone.mjs", "none")];
    for (link, target) in links.into_iter().chain([("node_modules", "."), ("dir/tsconfig.json", "tsconfig.json")]) {
        symlink(target, repo.path(link)).unwrap();
    }
    assert_eq!(check(&repo, 1), ["bypass a.mjs:3:14"]);
    assert_eq!(classes(&repo), ["go browser"]);
}

#[test]
fn a_script_that_runs_a_symlink_loop_is_unknown() {
    let repo = repo_running("node self.mjs");
    symlink("self.mjs", repo.path("self.mjs")).unwrap();
    assert_eq!(classes(&repo), ["go unknown"]);
}

#[test]
fn a_fifo_is_never_waited_for() {
    for command in ["node pipe.mjs", "node a.mjs", "sh pipe.sh", ". ./pipe.sh", "./pipe", "node < pipe.mjs"] {
        let repo = repo_running(command);
        repo.write("a.mjs", "import './pipe.mjs'\nimport 'pkg'\n");
        repo.sh("mkdir -p dir node_modules/pkg && mkfifo pipe.mjs pipe.sh pipe .gitignore").exits(0);
        repo.sh("mkfifo tsconfig.json dir/package.json node_modules/pkg/package.json pnpm-workspace.yaml").exits(0);
        assert_eq!(check(&repo, 75), ["unreadable pipe.mjs:1:1"]);
        assert_eq!(classes(&repo), ["go unknown"], "{command}");
    }
}

#[test]
fn a_fifo_for_the_config_or_the_manifest_is_a_wrong_call() {
    for file in ["guardlint.toml", "package.json"] {
        let repo = Repo::new();
        repo.sh(&format!("mkfifo {file}")).exits(0);
        repo.guardlint(&["check"]).exits(2).stderr_has(file).stderr_has("not a regular file");
    }
}

#[test]
fn files_that_vanish_during_a_run_cost_no_finding() {
    let repo = repo_running("node a.mjs");
    repo.write("a.mjs", format!("import './tmp/0/0.mjs'\n{LOAD}"));
    let is_over = AtomicBool::new(false);
    let runs = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                for n in 0..200 {
                    repo.write(&format!("tmp/{}/{n}.mjs", n % 10), "import './1.mjs'\n");
                }
                std::fs::remove_dir_all(repo.path("tmp")).unwrap();
            }
        });
        let run = |_| (repo.guardlint(&["check", "--format", "json"]), repo.guardlint(&["list"]));
        let runs: Vec<_> = (0..8).map(run).collect();
        is_over.store(true, Ordering::Relaxed);
        runs
    });
    for (checked, listed) in runs {
        let mut found = places(&checked.exits(1).json());
        found.retain(|place| !place.starts_with("unreadable tmp"));
        assert_eq!(found, ["bypass a.mjs:2:14"]);
        assert_eq!(listed.exits(0).stdout, "go\n");
    }
}

#[test]
fn a_tracked_file_that_was_deleted_is_not_missed() {
    let repo = Repo::new();
    repo.write("a.mjs", "").write("gone.mjs", LOAD);
    repo.sh("git init -q && git add . && rm gone.mjs").exits(0);
    assert_eq!(check(&repo, 0), [""; 0]);
}

// Other systems refuse such names.
#[cfg(target_os = "linux")]
#[test]
fn names_that_are_not_utf8_are_read() {
    use std::os::unix::ffi::OsStrExt;

    let repo = Repo::new();
    let path = |name: &[u8]| repo.root().join(std::ffi::OsStr::from_bytes(name));
    std::fs::create_dir(path(b"\xE9t\xE9")).unwrap();
    std::fs::write(path(b"\xE9t\xE9/caf\xE9.mjs"), LOAD).unwrap();
    assert_eq!(check(&repo, 1), ["bypass \u{FFFD}t\u{FFFD}/caf\u{FFFD}.mjs:1:14"]);

    // Two names that read the same cannot be told apart.
    std::fs::write(path(b"\xE9t\xE9/caf\xE8.mjs"), "").unwrap();
    assert!(check(&repo, 75).iter().all(|place| place.starts_with("unreadable")));
}
