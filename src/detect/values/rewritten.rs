//! The files that a package's code writes, so that the repo does not say what code will find when it reads or lists them.
//!
//! Only the text is searched, since this is asked while a value is worked out.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use rustc_hash::FxHashSet;

use crate::detect::modules::Modules;
use crate::detect::pattern::ANY;
use crate::detect::project::Package;
use crate::detect::syntax::Dialect;
use crate::detect::syntax::word_offsets;
use crate::model::{limits, path};

/// The start of a call that writes to its first argument, or copies to its second.
static VERB: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u:\b)(?:copy|cp|rename|write|output|save)[A-Za-z]*\(").expect("the pattern is valid")
});

/// Whether the code of a package around `file` may write it. A manifest is taken as it stands.
pub fn is_rewritten(modules: &Modules, file: &str) -> bool {
    let (packages, name) = (&modules.project.packages, path::file_name(file));
    let mut scripts = packages.around(path::parent(file)).flat_map(|at| &packages.all[at].scripts);
    name != "package.json"
        && (scripts.any(|script| command_writes(&script.command, name)) || !targets(modules, file).is_empty())
}

/// The names of the modules that the code of a package around the folder `dir` may write into it.
pub fn written_modules(modules: &Modules, dir: &str) -> Vec<String> {
    let targets = if modules.project.index.under(dir).is_empty() || dir.is_empty() {
        Arc::default()
    } else {
        targets(modules, dir)
    };
    let strings = targets.iter().flat_map(|target| target.split(['\'', '"', '`']).skip(1).step_by(2));
    let names = strings.map(path::file_name).filter(|name| Dialect::of_path(name).is_some());
    // `${name}.js`
    names.map(|name| name.rsplit_once('}').map_or(name.to_owned(), |(_, end)| format!("{ANY}{end}"))).collect()
}

/// The text of each target of a write that names a file or a folder, in the code of the packages around it.
fn targets(modules: &Modules, place: &str) -> Arc<Vec<String>> {
    let project = &modules.project;
    project.remember(&format!("writes of {place}"), || {
        let mut found = Vec::new();
        for package in project.packages.around(place).map(|at| &project.packages.all[at]) {
            for text in project.remember(&format!("writers of {}", package.dir), || writers(modules, package)).iter() {
                found.extend(targets_in(text, path::file_name(place)));
            }
        }
        found.sort_unstable();
        found
    })
}

/// The texts that may write a file, among a package's own source files and those that its scripts come to by imports.
fn writers(modules: &Modules, package: &Package) -> Vec<Arc<str>> {
    let (index, packages) = (&modules.project.index, &modules.project.packages);
    let is_own = |file: &&String| packages.nearest(path::parent(file)).is_some_and(|own| own.dir == package.dir);
    let own = index.under(&package.dir).iter().filter(|file| Dialect::of_path(file).is_some()).filter(is_own);
    let words = package.scripts.iter().flat_map(|script| script.command.split([' ', '"', '\'', ';']));
    let named = words.filter(|word| Dialect::of_path(word).is_some()).map(|word| path::resolve(&package.dir, word));
    let named = named.filter(|file| index.position(file).is_some()).map(|file| modules.file_id(&file));
    let imported = modules.scanned_closure(named.collect(), &mut FxHashSet::default());
    let files: BTreeSet<&str> =
        own.map(String::as_str).chain(imported.iter().map(|&file| modules.path(file))).collect();
    files.into_iter().filter_map(|file| index.text_in_passing(file).ok()).filter(|text| VERB.is_match(text)).collect()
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

/// The targets of the writes in a text that have `name` in a string, or a variable that is given such a string.
fn targets_in(text: &str, name: &str) -> Vec<String> {
    let is_whole = |&at: &usize| {
        text[..at].ends_with(['\'', '"', '`', '/']) && text[at + name.len()..].starts_with(['\'', '"', '`', '/'])
    };
    let places = memchr::memmem::find_iter(text.as_bytes(), name).filter(is_whole);
    let holder = |at: usize| {
        let statement = text[..at].rsplit(['\n', ';']).take(2).find_map(|line| line.rsplit_once(" = "))?.0;
        statement.rsplit([' ', '\t', '.']).next().filter(|holder| !holder.is_empty())
    };
    let words: Vec<&str> = places.flat_map(|at| holder(at).into_iter().chain([name])).collect();
    if words.is_empty() {
        return Vec::new();
    }
    let targets =
        VERB.find_iter(text).filter_map(|call| argument(&text[call.end()..], usize::from(is_copy(call.as_str()))));
    targets
        .filter(|target| words.iter().any(|word| word_offsets(target, word).next().is_some()))
        .map(str::to_owned)
        .collect()
}

fn is_copy(call: &str) -> bool {
    call.starts_with(['c', 'r'])
}

/// One of the arguments with which a text starts.
fn argument(text: &str, position: usize) -> Option<&str> {
    let mut depth = 0;
    let is_end = |c: char| {
        depth += i32::from("([{".contains(c)) - i32::from(")]}".contains(c));
        depth < 0 || depth == 0 && c == ','
    };
    text[..text.floor_char_boundary(limits::LOOKAHEAD_BYTES)].split(is_end).nth(position)
}
