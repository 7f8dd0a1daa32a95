//! A folder of src imports only from the rows above its own.

use std::path::Path;

use crate::support::project_path;

const ROWS: [&[&str]; 8] = [
    &["model"],
    &["config", "syntax", "shell", "process", "js", "npm"],
    &["project", "slot"],
    &["graph"],
    &["lint", "runner", "layout", "init"],
    &["report"],
    &["lsp", "cli"],
    &["bin"],
];

fn row(folder: &str) -> usize {
    ROWS.iter().position(|row| row.contains(&folder)).unwrap_or_else(|| panic!("src/{folder} is in no row"))
}

fn rust_text(path: &Path) -> String {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| rust_text(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|extension| extension == "rs") => std::fs::read_to_string(path).unwrap(),
        Err(_) => String::new(),
    }
}

#[test]
fn imports_point_up() {
    let folders = std::fs::read_dir(project_path("src")).unwrap().map(|entry| entry.unwrap().path());
    let mut imports = 0;
    for path in folders.filter(|path| path.is_dir()) {
        let folder = path.file_name().unwrap().to_str().unwrap();
        let text = rust_text(&path);
        for after in text.split("crate::").skip(1) {
            // `crate::{a, b}` names several.
            let names = after
                .strip_prefix('{')
                .map_or(vec![after], |list| list.split('}').next().unwrap().split(", ").collect());
            for used in names.into_iter().map(|name| name.split(|c: char| !c.is_ascii_lowercase()).next().unwrap()) {
                // `guardlint lsp` is a subcommand, so the command line has to start the server.
                let is_allowed = used == folder || row(used) < row(folder) || (folder, used) == ("cli", "lsp");
                assert!(is_allowed, "src/{folder} imports from src/{used}");
                imports += 1;
            }
        }
    }
    assert!(imports > 100, "only {imports} imports were found");
}
