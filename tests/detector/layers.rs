//! A folder of src, and one of src/detect, imports only from the rows above its own. Those of src/detect, and some others,
//! have no cycle among their files either.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::support::project_path;

const CRATE: &[&[&str]] = &[
    &["model"],
    &["config", "process", "js", "npm"],
    &["detect", "slot"],
    &["lint", "runner", "layout", "init"],
    &["report", "hook"],
    &["lsp", "cli"],
    &["bin"],
];

const DETECTOR: &[&[&str]] = &[
    &["pattern", "tree"],
    &["project", "syntax", "shell"],
    &["modules"],
    &["reach"],
    &["values"],
    &["summary"],
    &["tools"],
    &["scripts"],
    &["loads"],
];

fn rust_text(path: &Path) -> String {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| rust_text(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|extension| extension == "rs") => std::fs::read_to_string(path).unwrap(),
        Err(_) => String::new(),
    }
}

/// Checks the folders of `dir`, which the code names with `prefix`. Gives the number of imports that it saw.
fn check_rows(dir: &str, prefix: &str, rows: &[&[&str]]) -> usize {
    let row = |folder: &str| {
        rows.iter().position(|row| row.contains(&folder)).unwrap_or_else(|| panic!("{dir}/{folder} is in no row"))
    };
    let folders = std::fs::read_dir(project_path(dir)).unwrap().map(|entry| entry.unwrap().path());
    let mut imports = 0;
    for path in folders.filter(|path| path.is_dir()) {
        let folder = path.file_name().unwrap().to_str().unwrap();
        let text = rust_text(&path);
        for after in text.split(prefix).skip(1) {
            // `crate::{a, b}` names several.
            let names = after
                .strip_prefix('{')
                .map_or(vec![after], |list| list.split('}').next().unwrap().split(", ").collect());
            for used in names.into_iter().map(|name| name.split(|c: char| !c.is_ascii_lowercase()).next().unwrap()) {
                // `guardlint lsp` is a subcommand, so the command line has to start the server.
                let is_allowed = used == folder || row(used) < row(folder) || (folder, used) == ("cli", "lsp");
                assert!(is_allowed, "{dir}/{folder} imports from {dir}/{used}");
                imports += 1;
            }
        }
    }
    imports
}

#[test]
fn imports_point_up() {
    let imports = check_rows("src", "crate::", CRATE);
    assert!(imports > 100, "only {imports} imports were found");
}

#[test]
fn imports_point_up_in_the_detector() {
    let imports = check_rows("src/detect", "crate::detect::", DETECTOR);
    assert!(imports > 10, "only {imports} imports were found");
}

/// The text of each module at or below `module`, by a path such as `crate::lint::fix`, without its unit tests.
fn modules(module: &str) -> BTreeMap<String, String> {
    let path = project_path(&module.replacen("crate", "src", 1).replace("::", "/"));
    let file = if path.is_dir() { path.join("mod.rs") } else { path.with_extension("rs") };
    let text = std::fs::read_to_string(file).unwrap().split("#[cfg(test)]\nmod tests").next().unwrap().to_owned();
    static DECLARED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"mod (\w+);").unwrap());
    let below = DECLARED.captures_iter(&text).flat_map(|child| modules(&format!("{module}::{}", &child[1])));
    below.chain([(module.to_owned(), text.clone())]).collect()
}

/// The modules that one declares, or names by a path from `crate` or `super`.
fn imports<'a>(module: &str, all: &'a BTreeMap<String, String>) -> BTreeSet<&'a str> {
    static NAMED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b(?:(crate::)|((?:super::)+))((?:\w+::)*)(\{[^;]*|\w+)|mod (\w+);").unwrap());
    let paths = NAMED.captures_iter(&all[module]).flat_map(|found| {
        let part = |index| found.get(index).map_or("", |part| part.as_str());
        let above = module.rsplitn(part(2).matches("super").count() + 1, "::").last().unwrap();
        let start = format!("{}::{}{}", if part(1).is_empty() { above } else { "crate" }, part(3), part(5));
        let items = part(4).trim_matches(['{', '}']).split(',').map(|item| item.split(" as ").next().unwrap().trim());
        let items = items.filter(|item| !item.is_empty() || !part(5).is_empty());
        items.map(|item| format!("{start}{item}::")).collect::<Vec<_>>()
    });
    let owner = |path: String| all.keys().rfind(|known| path.starts_with(&format!("{known}::")));
    paths.filter_map(owner).map(String::as_str).filter(|&used| used != module).collect()
}

/// The modules that are in a cycle, or import one that is.
fn entangled(all: &BTreeMap<String, String>) -> Vec<&str> {
    let mut left: BTreeMap<&str, _> = all.keys().map(|module| (module.as_str(), imports(module, all))).collect();
    while let Some((&leaf, _)) = left.iter().find(|(_, used)| used.iter().all(|used| !left.contains_key(used))) {
        left.remove(leaf);
    }
    left.into_keys().collect()
}

#[test]
fn files_form_no_cycle() {
    // `tree` is a single file.
    let detector = DETECTOR
        .concat()
        .into_iter()
        .filter(|&folder| folder != "tree")
        .map(|folder| format!("crate::detect::{folder}"));
    for folder in
        &detector.chain(["lint", "lsp", "layout"].map(|folder| format!("crate::{folder}"))).collect::<Vec<_>>()
    {
        let mut all = modules(folder);
        assert_eq!(entangled(&all), [""; 0], "there is a cycle among these");
        all.values_mut().next_back().unwrap().push_str(&format!("use {folder}::{{Anything}};"));
        assert!(entangled(&all).contains(&folder.as_str()), "a cycle would go unseen");
    }
}
