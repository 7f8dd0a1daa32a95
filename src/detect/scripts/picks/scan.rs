//! One scan of all source files: which of them load a browser or may start a command, and who imports whom.

use rayon::prelude::*;

use crate::detect::modules::{FileId, Importers, Target, View, guarded, scanned_loads};
use crate::detect::syntax::Dialect;
use crate::detect::values::library;
use crate::model::path;

pub struct Scanned<'a> {
    pub file: &'a str,
    pub loads_browser: bool,
    /// It imports a spawner.
    pub spawns: bool,
    pub has_computed_load: bool,
    /// The files that it imports, each with whether that is as a macro.
    imports: Vec<(FileId, bool)>,
}

pub struct RepoScan<'a> {
    pub files: Vec<Scanned<'a>>,
    /// Each with whether it imports the file as a macro, which only a bundler runs.
    pub importers: Importers<(&'a str, bool)>,
}

/// The part of a name by which a string can mean a file: `audit` for `./audit.config.mjs` and for `.auditrc.js`.
pub fn stem(file: &str) -> &str {
    let name = path::file_name(file.trim_end_matches('/')).trim_start_matches('.');
    name.split(['.', '?']).next().unwrap_or_default().trim_end_matches("rc")
}

/// All the stems by which a file can be meant. An index is also meant by its folder.
pub fn stems(file: &str) -> Vec<&str> {
    if stem(file) == "index" { vec!["index", stem(path::parent(file))] } else { vec![stem(file)] }
}

impl<'a> RepoScan<'a> {
    pub fn new(view: &View<'a>) -> Self {
        let all = view.modules().project.index.files.par_iter();
        let sources = all.filter(|file| Dialect::of_path(file).is_some_and(|it| it != Dialect::Declarations));
        let files: Vec<Scanned<'a>> = sources.filter_map(|file| scan_file(view, file)).collect();
        let imports =
            files.iter().flat_map(|by| by.imports.iter().map(|&(file, is_macro)| (file, (by.file, is_macro))));
        Self { importers: imports.collect(), files }
    }
}

fn scan_file<'a>(view: &View<'_>, file: &'a str) -> Option<Scanned<'a>> {
    let (modules, text) = (view.modules(), view.modules().project.index.text_in_passing(file).ok()?);
    let spawns = text.contains("Bun.") || text.contains("Deno.");
    let mut found = Scanned { file, loads_browser: false, spawns, has_computed_load: false, imports: Vec::new() };
    for (at, targets) in scanned_loads(view, file, &text) {
        let Some(targets) = targets else {
            found.has_computed_load = true;
            continue;
        };
        let (before, after) = text.split_at(at as usize);
        let line =
            before[before.floor_char_boundary(before.len().saturating_sub(200))..].rsplit('\n').next()?.trim_start();
        if line.starts_with("//") || line.starts_with("* ") {
            continue;
        }
        for target in targets {
            match target {
                Target::File(imported) => found.imports.push((imported, is_macro(modules.path(imported), after))),
                Target::Guarded(_) | Target::Driver(_) => found.loads_browser = true,
                Target::Partial(_, exports) => found.loads_browser |= exports.iter().any(|name| text.contains(name)),
                Target::Harmless(name) if guarded::is_launching_plugin(&name) => found.loads_browser = true,
                Target::Harmless(name) => found.spawns |= name != "test" && library::runs_code(&name),
                _ => {}
            }
        }
    }

    Some(found)
}

/// Whether the text of an import takes a file for a macro. Babel marks one by the file's name, and Bun by an attribute.
fn is_macro(file: &str, import: &str) -> bool {
    let line = import[..import.floor_char_boundary(200)].lines().next().unwrap_or_default();
    [".macro", "/macro", "/macro/index"].iter().any(|end| path::without_extension(file).ends_with(end))
        || line.contains("macro") && line.split_once("type:").is_some_and(|(_, kind)| kind.contains("macro"))
}
