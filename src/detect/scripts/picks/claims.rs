//! Which of the files that nothing imports have a user all the same.

use std::ops::ControlFlow;

use aho_corasick::AhoCorasick;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::handed::HandedReader;
use super::scan::{RepoScan, Scanned, stem};
use super::words::{folders, meant, words};
use crate::detect::modules::{FileId, Modules, View};
use crate::detect::scripts::graph::ScriptGraph;
use crate::detect::scripts::search::{Cleared, Goal, Search};
use crate::detect::shell::{Process, is_among};
use crate::detect::syntax::word_offsets;
use crate::detect::tools::{self, ToolNode, named_file, programs};
use crate::model::path;

/// Those of the `unimported` files that are no test, no program, no entry of a package, and that no command line names.
pub fn strays(modules: &Modules, mut unimported: Vec<&str>) -> Vec<String> {
    let is_entry = |file: &str| {
        let Some(package) = modules.project.packages.nearest(path::parent(file)) else { return false };
        let mut entries = ["main", "module", "exports", "bin"].into_iter().flat_map(|key| strings(&package.json[key]));
        entries.any(|entry| named_file(modules, &[&package.dir], entry).as_deref() == Some(file))
    };
    unimported.retain(|file| {
        let text = modules.project.index.read(file).unwrap_or_default();
        !(modules.is_guard(file) || is_test(file) || is_driver_config(file) || is_program(&text) || is_entry(file))
    });
    if !unimported.is_empty() {
        let started = started_in_text(modules, &unimported);
        unimported.retain(|file| !started.contains(file));
    }
    unimported.sort_unstable();
    unimported.into_iter().map(str::to_owned).collect()
}

/// The strays that export something, and that no code which can run a file names.
pub fn unclaimed(reader: &HandedReader<'_, '_>, scan: &RepoScan<'_>, strays: &[String]) -> Vec<String> {
    let view = reader.view;
    let mut left: Vec<String> =
        strays.iter().filter(|file| !is_among_tests(view.modules(), file) && exports(view, file)).cloned().collect();
    if !left.is_empty() {
        let (by_stem, by_folder) = (by_name(&left, stem), by_name(&left, |file| path::file_name(path::parent(file))));
        let [stems, folders] = [&by_stem, &by_folder].map(|by_name| AhoCorasick::new(by_name.keys()).ok());
        let may_claim = |by: &&Scanned<'_>| {
            let text = view.modules().project.index.text_in_passing(by.file).unwrap_or_default();
            let has = |names: &Option<AhoCorasick>| names.as_ref().is_none_or(|names| names.is_match(&*text));
            has(&stems) || by.has_computed_load && has(&folders)
        };
        let claims =
            scan.files.par_iter().filter(may_claim).flat_map(|by| claimed_by(reader, by, &by_stem, &by_folder));
        let claimed: FxHashSet<String> = claims.collect();
        left.retain(|file| !claimed.contains(file));
    }
    left
}

type ByName = FxHashMap<String, Vec<String>>;

fn by_name(files: &[String], name: fn(&str) -> &str) -> ByName {
    let mut found = ByName::default();
    files.iter().for_each(|file| found.entry(name(file).to_owned()).or_default().push(file.clone()));
    found
}

fn claimed_by(reader: &HandedReader<'_, '_>, by: &Scanned<'_>, by_stem: &ByName, by_folder: &ByName) -> Vec<String> {
    let modules = reader.view.modules();
    let text = modules.project.index.text_in_passing(by.file).unwrap_or_default();
    let runs_files = by.spawns || by.has_computed_load || is_driver_config(by.file);
    let mut claimed: Vec<&String> = Vec::new();
    for (at, word) in words(&text) {
        if let Some(files) = word.contains(['.', '/']).then(|| by_stem.get(stem(word))).flatten() {
            let named = meant(modules, by.file, &text, (at, word), files);
            if !named.is_empty() && (runs_files || reader.follow(modules.file_id(by.file), at as u32).is_some()) {
                claimed.extend(named);
            }
        }
        // A runner loads the files of a folder: `./gates/${name}.mjs`, or `join(root, 'gates', name)`.
        let folder = by.has_computed_load.then(|| word.split_once("/$").map_or(word, |(folder, _)| folder));
        if let Some((folder, files)) = folder.and_then(|it| Some((it, by_folder.get(path::file_name(it))?))) {
            let places = folders(modules, by.file).map(|dir| path::resolve(dir, folder));
            claimed.extend(files.iter().filter(|file| places.iter().any(|place| place == path::parent(file))));
        }
    }
    claimed.into_iter().filter(|file| *file != by.file).cloned().collect()
}

/// Those of `files` that a script, a shell file, a Makefile or a CI job gives to a runtime, as in `node tools/a.mjs`.
fn started_in_text<'f>(modules: &Modules, files: &[&'f str]) -> Vec<&'f str> {
    let (index, packages) = (&modules.project.index, &modules.project.packages);
    let in_text = |from: &str, text: &str| -> Vec<&'f str> {
        let lines = text.lines().filter(|line| line.split([' ', '\t', '(', '"']).any(programs::starts_commands));
        let words =
            lines.flat_map(|line| line.split([' ', '"', '\'', ';', ')', '\\'])).filter(|word| word.contains('.'));
        let started = |word: &str| {
            // The folder in `$ROOT/tools/a.mjs` is taken for one of the usual three.
            let word = word.strip_prefix('$').and_then(|rest| rest.split_once('/')).map_or(word, |(_, rest)| rest);
            let is_meant = |file: &&str| {
                file.ends_with(path::file_name(word))
                    && folders(modules, from).iter().any(|dir| path::resolve(dir, word) == *file)
            };
            files.iter().copied().find(is_meant)
        };
        words.filter_map(started).collect()
    };
    let has_commands = |file: &&String| {
        path::extension(file) == "sh" || path::file_name(file) == "Makefile" || file.starts_with(".github/workflows/")
    };
    let in_files =
        index.files.iter().filter(has_commands).flat_map(|it| in_text(it, &index.read(it).unwrap_or_default()));
    let scripts = packages.all.iter().flat_map(|package| package.scripts.iter().map(move |script| (package, script)));
    scripts.flat_map(|(package, script)| in_text(&package.file(), &script.command)).chain(in_files).collect()
}

/// The entries that each script comes to, up to its first browser.
pub fn started_by_scripts(graph: ScriptGraph<'_>) -> FxHashSet<FileId> {
    let (modules, cleared) = (&graph.linker.modules, Cleared::default());
    let of_script = |(at, index): (usize, usize)| {
        let process = Process::new(modules.project.index.absolute(&modules.project.packages.all[at].dir));
        let start = graph.adopt(vec![tools::ToolEdge {
            to: ToolNode::Detected(at, index),
            process: Some(process),
            step: None,
        }]);
        let mut files = Vec::new();
        Search::sharing(graph, Goal::Proof, &cleared).walk(&start, |search, visit| {
            files.extend(graph.entry(visit.edge.to).map(|entry| entry.file));
            if search.browser_at(visit).is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        files
    };
    modules.project.packages.script_places().into_par_iter().flat_map(of_script).collect()
}

fn strings(json: &Value) -> Vec<&str> {
    match json {
        Value::Object(table) => table.values().flat_map(strings).collect(),
        Value::Array(list) => list.iter().flat_map(strings).collect(),
        _ => Vec::from_iter(json.as_str()),
    }
}

/// A tool picks a route, a migration or what Nuxt imports by itself, whether or not a test imports it too. Some names are only
/// ever those of routes.
pub fn tests_route(importer: &str, file: &str) -> bool {
    let lies_in = |folders| path::parent(file).split('/').any(|folder| is_among(folder, folders));
    (is_test(importer) || is_among(stem(file), "route page +server +page"))
        && (lies_in("app pages routes api migrations seeds composables") || file.contains("server/utils/"))
        && !lies_in("test tests __tests__ e2e")
}

/// Whether a file lies in its package's folder of tests. It is then there for a test runner, and its row knows what that picks.
fn is_among_tests(modules: &Modules, file: &str) -> bool {
    let inside = path::strip_dir(file, folders(modules, file)[1]).unwrap_or(file);
    inside.contains("__tests__/") || inside.split_once('/').is_some_and(|(top, _)| is_among(top, "test tests e2e"))
}

pub fn is_for_tests(modules: &Modules, file: &str) -> bool {
    is_test(file) || is_driver_config(file) || is_among_tests(modules, file)
}

pub fn is_test(file: &str) -> bool {
    [".test.", ".spec.", "_test.", ".cy.", ".e2e."].iter().any(|mark| path::file_name(file).contains(mark))
}

/// `playwright.config.ts` is for a program that counts as a browser anyway.
fn is_driver_config(file: &str) -> bool {
    path::file_name(file).contains(".conf") && programs::starts_browser(stem(file))
}

/// Whether a file is written to be run by hand.
fn is_program(text: &str) -> bool {
    text.starts_with("#!") || ["import.meta.main", "require.main", "process.argv[1]"].iter().any(|it| text.contains(it))
}

/// A component or a page is itself what it exports.
fn exports(view: &View<'_>, file: &str) -> bool {
    view.source(view.modules().file_id(file)).is_ok_and(|source| {
        let is_exported = |word| {
            word_offsets(&source.text, word).any(|at| {
                let (before, after) = (&source.text[..at], source.text[at + word.len()..].trim_start());
                let is_in_path = before.ends_with('-')
                    || after.starts_with(['-', '/'])
                    || word == "export" && after.starts_with(['\'', '"', '`', '.']);
                source.may_be_code(at as u32) && !after.starts_with("{}") && !is_in_path
            })
        };
        source.is_markup(0) || ["export", "exports"].into_iter().any(is_exported)
    })
}
