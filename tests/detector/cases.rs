//! Runs fixtures/cases. The format is described in fixtures/README.md.

use std::collections::BTreeSet;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use rayon::prelude::*;
use serde_json::Value;

use crate::support::{Repo, project_path};

const GUARD: &str = "import * as pw from 'playwright'\nexport const { chromium, firefox, webkit, devices } = pw\n";

struct Case {
    repo: Repo,
    key: String,
    files: Vec<String>,
}

impl Case {
    fn unpack(file: &Path) -> Self {
        let text = std::fs::read_to_string(file).unwrap();
        let mut sections = vec![("", String::new())];
        for line in text.split_inclusive('\n') {
            match line.strip_prefix("-- ").and_then(|line| line.strip_suffix(" --\n")) {
                Some(name) => sections.push((name, String::new())),
                None => sections.last_mut().unwrap().1 += line,
            }
        }
        let repo = Repo::new();
        repo.write("guardlint.toml", "guard = \"lib/guard.mjs\"\n").write("lib/guard.mjs", GUARD);
        for (name, content) in &sections[1..] {
            let (name, target) = name.split_once(" -> ").map_or((*name, None), |(name, target)| (name, Some(target)));
            let path = repo.write(name, content).path(name);
            let mode = if content.starts_with("#!") { 0o755 } else { 0o644 };
            std::fs::set_permissions(&path, std::fs::Permissions::from_mode(mode)).unwrap();
            if let Some(target) = target {
                std::fs::remove_file(&path).unwrap();
                symlink(target, &path).unwrap();
            }
        }
        let files = sections[1..].iter().map(|(name, _)| name.to_string()).collect();
        Self { repo, files, key: sections.swap_remove(0).1 }
    }

    fn wanted(&self, label: &str) -> BTreeSet<&str> {
        let lines = self.key.lines().skip(1).filter_map(|line| line.strip_prefix(label)?.strip_prefix(": "));
        lines.flat_map(str::split_whitespace).collect()
    }

    fn misses(&self) -> Vec<String> {
        let mut misses = Vec::new();
        let ran = self.repo.guardlint(&["check", "--format", "json"]);
        let (report, wanted) = (ran.json(), self.wanted("bypass"));
        if files_with(&report, "bypass") != wanted {
            misses.push(format!("the bypasses are {:?}, not {wanted:?}", files_with(&report, "bypass")));
        }
        if !self.wanted("unresolved").is_subset(&files_with(&report, "unresolved-load")) {
            misses.push("an unresolved load has no warning".to_owned());
        }
        if ran.code != Some(i32::from(!wanted.is_empty())) {
            misses.push(format!("check exited {:?}", ran.code));
        }
        if self.repo.guardlint(&["check", "--format", "json", "--exhaustive"]).stdout != ran.stdout {
            misses.push("check differs from check --exhaustive".to_owned());
        }
        for flags in [&["list", "--format", "json"][..], &["list", "--format", "json", "--exhaustive"]] {
            let listed = self.repo.guardlint(flags).exits(0).json();
            for class in ["browser", "headless", "unknown"] {
                for id in self.wanted(class) {
                    let script = listed["scripts"].as_array().unwrap().iter().find(|script| script["id"] == id);
                    if script.is_none_or(|script| script["needs"] != class) {
                        misses.push(format!("{flags:?}: {id} is not {class}: {script:?}"));
                    }
                }
            }
        }
        self.lengthen();
        if places(&self.repo.guardlint(&["check", "--format", "json"]).json()) != places(&report) {
            misses.push("check differs once the files are long enough to be cut".to_owned());
        }
        misses
    }

    /// Ends each source file with so many harmless statements that only a cut of it is parsed.
    fn lengthen(&self) {
        let is_script = |file: &&String| {
            ["js", "mjs", "cjs", "ts", "mts", "cts"].iter().any(|end| file.ends_with(&format!(".{end}")))
        };
        for file in self.files.iter().filter(is_script).filter(|file| !file.contains(" -> ")) {
            self.repo.write(file, self.repo.read(file) + &";console.log(1 + 1)\n".repeat(200));
        }
    }
}

fn places(report: &Value) -> Vec<[&Value; 3]> {
    let diagnostics = report["diagnostics"].as_array().unwrap().iter();
    diagnostics.map(|diagnostic| ["rule", "file", "range"].map(|key| &diagnostic[key])).collect()
}

fn files_with<'a>(report: &'a Value, rule: &str) -> BTreeSet<&'a str> {
    let diagnostics = report["diagnostics"].as_array().unwrap().iter().filter(|diagnostic| diagnostic["rule"] == rule);
    diagnostics.map(|diagnostic| diagnostic["file"].as_str().unwrap()).collect()
}

#[test]
fn every_case_gets_the_answers_of_its_key_on_both_paths() {
    let files: Vec<_> =
        std::fs::read_dir(project_path("fixtures/cases")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(files.len() > 300, "only {} cases were found", files.len());
    let misses = files.par_iter().flat_map_iter(|file| {
        let name = file.file_stem().unwrap().display().to_string();
        Case::unpack(file).misses().into_iter().map(move |miss| format!("{name}: {miss}\n"))
    });
    assert_eq!(misses.collect::<String>(), "");
}
