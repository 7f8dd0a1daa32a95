//! The JSON files that a package's scripts write, so that their text in the repo does not say what code will read.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use crate::detect::modules::{FileId, Modules};
use crate::detect::project::Package;
use crate::detect::syntax::Dialect;
use crate::detect::syntax::word_offsets;
use crate::model::path;

/// The argument that says where a call writes: the first, or what follows the source of a copy.
static TARGET: LazyLock<Regex> = LazyLock::new(|| {
    let argument = r"(?:[^,()]|\((?:[^()]|\([^()]*\))*\))*";
    let source =
        format!(r"(?-u:\b)(?:(?:copy|cp|rename)[A-Za-z]*\({argument},|(?:write|output|save)[A-Za-z]*\()({argument})");
    Regex::new(&source).expect("the pattern is valid")
});

/// Whether a script of a package around `file` may write it. A manifest is taken as it stands.
pub fn is_rewritten(modules: &Modules, file: &str) -> bool {
    let (project, name) = (&modules.project, path::file_name(file));
    let in_package = |at: usize| {
        let package = &project.packages.all[at];
        let programs = project.remember(&format!("programs of {}", package.dir), || programs(modules, package));
        package.scripts.iter().any(|script| command_writes(&script.command, name))
            || programs
                .iter()
                .any(|&program| project.index.text(modules.path(program)).is_ok_and(|text| code_writes(&text, name)))
    };
    name != "package.json"
        && *project
            .remember(&format!("writes of {file}"), || project.packages.around(path::parent(file)).any(in_package))
}

/// The source files that a package's scripts name, and those that they import directly.
fn programs(modules: &Modules, package: &Package) -> FxHashSet<FileId> {
    let words = package.scripts.iter().flat_map(|script| script.command.split([' ', '"', '\'', ';']));
    let named = words.filter(|word| Dialect::of_path(word).is_some()).map(|word| path::resolve(&package.dir, word));
    let named = named.filter(|file| modules.project.index.position(file).is_some()).map(|file| modules.file_id(&file));
    named.flat_map(|file| [&modules.scanned_imports(file)[..], &[file]].concat()).collect()
}

/// `> plan.json`, or `cp full.json plan.json`.
fn command_writes(command: &str, name: &str) -> bool {
    let is_file = |word: &str| path::file_name(word.trim_matches(['"', '\''])) == name;
    let writes = |simple: &str| {
        let words: Vec<&str> = simple.split_whitespace().collect();
        simple.split('>').skip(1).filter_map(|rest| rest.split_whitespace().next()).any(is_file)
            || matches!(words[..], ["cp" | "mv" | "tee", .., last] if is_file(last))
    };
    command.contains(name) && command.split(['&', '|', ';']).any(writes)
}

/// Whether the target of a write has the file's name, or a variable that is given that name.
fn code_writes(text: &str, name: &str) -> bool {
    let places = text.match_indices(name).filter(|&(at, _)| text[..at].ends_with(['\'', '"', '`', '/']));
    let holder = |(at, _): (usize, &str)| {
        let declared = text[..at].rsplit_once(" = ").map_or("", |(before, _)| before);
        declared.rsplit([' ', '\t', '\n', '.']).next().filter(|holder| !holder.is_empty())
    };
    let words: Vec<&str> = places.flat_map(|place| holder(place).into_iter().chain([name])).collect();
    let names_it = |target: &str| words.iter().any(|word| word_offsets(target, word).next().is_some());
    !words.is_empty() && TARGET.captures_iter(text).any(|call| names_it(&call[1]))
}
