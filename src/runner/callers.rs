//! The scripts that a run was started by, which it must not start again.

use std::path::Path;
use std::process::Command;

use super::Repo;

/// Holds a JSON list of `[root, id]`: the gates of the runs above this one.
const VARIABLE: &str = "GUARDLINT_CALLERS";

/// The ids in this repo of the gates above this run, and of the package script that started it.
pub fn ids(repo: &Repo) -> Vec<String> {
    let root = repo.root.to_string_lossy();
    let above = inherited().into_iter().filter(|(their_root, _)| *their_root == root).map(|(_, id)| id);
    above.chain(own_script(repo)).collect()
}

/// Tells any run below `command` that it is inside the gate `id`.
pub fn announce(command: &mut Command, root: &Path, id: &str) {
    let mut callers = inherited();
    callers.push((root.to_string_lossy().into_owned(), id.to_owned()));
    command.env(VARIABLE, serde_json::json!(callers).to_string());
}

fn inherited() -> Vec<(String, String)> {
    std::env::var(VARIABLE).ok().and_then(|list| serde_json::from_str(&list).ok()).unwrap_or_default()
}

fn own_script(repo: &Repo) -> Option<String> {
    let name = std::env::var("npm_lifecycle_event").ok()?;
    let dir = dunce::canonicalize(Path::new(&std::env::var_os("npm_package_json")?).parent()?).ok()?;
    let script = repo.scripts.iter().find(|script| script.name == name && repo.root.join(&script.dir) == dir)?;
    Some(script.id.clone())
}
