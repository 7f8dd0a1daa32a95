//! The command with which the browser seat finishes a run.

use std::path::{Path, PathBuf};

use crate::config::PackageManager;
use crate::model::{Needs, Outcome};
use crate::report::output::command_line;
use crate::runner::{Run, show_path};

/// How this run was called. The paths are absolute.
pub struct Call<'a> {
    pub root: &'a Path,
    pub cwd: &'a Path,
    pub selectors: &'a [String],
    pub resumed: &'a [PathBuf],
    pub report: Option<&'a Path>,
    pub qa_doc: Option<&'a Path>,
}

/// `None` when every browser gate was measured.
pub fn command(run: &Run, call: &Call) -> Option<String> {
    let left = run.gates.iter().filter(|gate| gate.needs == Needs::Browser && gate.outcome == Outcome::NotMeasured);
    let left: Vec<String> = left.map(|gate| gate.id.clone()).collect();
    if left.is_empty() {
        return None;
    }
    // Typed anywhere but at the root, it is spelled so that it works from every folder.
    let at_root = call.cwd == call.root;
    let spell = |path: &Path| match if at_root { show_path(call.root, path) } else { path.display().to_string() } {
        dashed if dashed.starts_with('-') => format!("./{dashed}"),
        plain => plain,
    };
    let flag = |name: &str, path: Option<&Path>| path.map(|path| [name.to_owned(), spell(path)]).into_iter().flatten();

    let mut flags: Vec<String> = flag("--root", Some(call.root).filter(|_| !at_root)).collect();
    // With no report to take the headless results from, the QA document needs them measured again.
    let repeats_the_call = call.report.is_none() && (call.qa_doc.is_some() || !call.resumed.is_empty());
    let selectors = if repeats_the_call {
        flags.extend(call.resumed.iter().flat_map(|path| flag("--resume", Some(path))));
        call.selectors
    } else if call.report.is_some() {
        flags.extend(flag("--resume", call.report).chain(flag("--report", call.report)));
        &[]
    } else {
        &left[..]
    };
    flags.extend(flag("--qa-doc", call.qa_doc));
    if let Some(shard) = run.shard.filter(|_| repeats_the_call || call.report.is_some()) {
        flags.extend(["--shard".to_owned(), shard.to_string()]);
    }
    let words = if selectors.iter().any(|selector| selector.starts_with('-')) {
        [&flags, &["--".to_owned()][..], selectors].concat()
    } else {
        [selectors, &flags].concat()
    };
    let program = PackageManager::detect(call.root, call.root).spell_binary("guardlint", call.root);
    Some(format!("{program} run {}", command_line(&words)))
}
