//! What code reads from the repo: folders, globs and JSON files.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::lists;
use super::rewritten::{is_rewritten, written_modules};
use super::term::{Kind, Term};
use crate::detect::modules::Modules;
use crate::detect::pattern::glob::Globs;
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::project::{Index, parse_json};
use crate::detect::shell::is_among;
use crate::detect::syntax::Dialect;
use crate::model::{limits, path};

/// A JSON file's value stands for its text too, so that `JSON.parse` has only to pass it on.
pub fn read_json(modules: &Modules, file: &str) -> Term {
    let index = &modules.project.index;
    let text = || index.position(file).filter(|_| file.ends_with(".json")).and_then(|_| index.read(file).ok());
    let read = || match text().filter(|text| text.len() <= limits::TEXT_BYTES).and_then(parse_json) {
        Some(json) if is_rewritten(modules, file) => of_json(&json).or(Term::unknown()),
        Some(json) => of_json(&json),
        None => Term::unknown(),
    };
    Term::clone(&modules.project.remember(&format!("json {file}"), read))
}

/// Data in which each record may have anything under these keys.
pub fn with_unknown_keys(data: &Term, keys: &Term) -> Term {
    data.each(&mut |data| {
        let inner = Term::new(
            data.kind().clone(),
            data.operands().iter().map(|part| with_unknown_keys(part, keys)).collect::<Vec<_>>(),
        );
        let added = keys.alternatives().iter().map(|key| lists::many(lists::pair(key.clone(), Term::unknown())));
        match inner.kind() {
            Kind::Record => Term::new(
                Kind::Record,
                [lists::list([lists::spread(inner.operand(0).clone())].into_iter().chain(added))],
            ),
            _ => inner,
        }
    })
}

fn of_json(json: &Json) -> Term {
    match json {
        Json::Null => Kind::Null.into(),
        Json::Bool(value) => Kind::Bool(*value).into(),
        Json::Number(number) => number.as_i64().map_or_else(Term::unknown, Term::number),
        Json::String(text) => Term::text(text.as_str()),
        Json::Array(elements) => lists::list(elements.iter().map(of_json)),
        Json::Object(members) => {
            lists::record(members.iter().map(|(key, value)| (Term::text(key.as_str()), of_json(value))))
        }
    }
}

/// `readdirSync(dirs, options)`.
pub fn list_folder(modules: &Modules, dirs: &Term, options: &Term) -> Term {
    let is_on = |name| lists::option(options, name).truth() == Some(true);
    let (with_types, is_recursive) = (is_on("withFileTypes"), is_on("recursive"));
    // A function that walks a tree lists the same folders at each depth, and in each gate.
    let entries = dirs.texts().into_iter().map(|dir| {
        let list = || entries(modules, &path::normalize(&dir), with_types, is_recursive);
        Term::clone(&modules.project.remember(&format!("{with_types} {is_recursive} {dir}"), list))
    });
    lists::any_number_of(entries.collect())
}

/// A folder that the repo does not have may hold anything when the code runs.
fn entries(modules: &Modules, absolute: &str, with_types: bool, is_recursive: bool) -> Term {
    let index = &modules.project.index;
    let dir = index.relative(absolute);
    let mut names = match is_recursive {
        true => {
            let files = index.under(dir).iter().filter_map(|file| path::strip_dir(file, dir));
            let folders: BTreeSet<&str> = files.clone().flat_map(|file| path::ancestors(path::parent(file))).collect();
            let folders = folders.into_iter().filter(|folder| !folder.is_empty());
            files.map(|file| (file, false)).chain(folders.map(|folder| (folder, true))).collect()
        }
        false => index.entries(dir),
    };
    if names.is_empty() && index.position(dir).is_none() {
        return Term::unknown();
    }
    let unwalked = unwalked_code(index, dir).filter(|(name, _)| is_recursive || !name.contains('/'));
    let written = written_modules(modules, dir);
    names.extend(unwalked);
    names.extend(written.iter().map(|name| (name.as_str(), false)));
    // The files of an ignored folder are not known.
    let has_unknown = is_recursive && unwalked_code(index, dir).any(|(_, is_dir)| is_dir);
    let typed = |name: &str, is_dir: bool| {
        let (file, test) = (path::join(absolute, name), |holds| Term::new(Kind::Returns, [Kind::Bool(holds).into()]));
        let members = [
            ("name", Term::text(path::file_name(name))),
            ("parentPath", Term::text(path::parent(&file))),
            ("path", Term::text(path::parent(&file))),
            ("isDirectory", test(is_dir)),
            ("isFile", test(!is_dir)),
        ];
        lists::record(members.map(|(key, value)| (Term::text(key), value)))
    };
    let entries =
        names.into_iter().map(|(name, is_dir)| if with_types { typed(name, is_dir) } else { Term::text(name) });
    entries.chain(has_unknown.then(Term::unknown)).collect()
}

/// The ignored entries and the symlinks under `dir` that may be code or hold some, each with whether it is a folder. What
/// tools leave behind is passed over, so that a class does not depend on whether they have run.
fn unwalked_code<'i>(index: &'i Index, dir: &str) -> impl Iterator<Item = (&'i str, bool)> {
    const OUTPUT: &str =
        "node_modules dist build lib out esm cjs coverage target tmp temp logs test-results playwright-report";
    index.unwalked_under(dir).iter().filter_map(move |entry| {
        let (name, inside) = (path::file_name(entry), path::strip_dir(entry, dir)?);
        let is_file = Dialect::of_path(name).is_some() || path::extension(name) == "sh";
        let is_dir = !is_file && !name.starts_with('.') && !is_among(name, OUTPUT) && index.is_dir(entry);
        (is_file || is_dir).then_some((inside, is_dir))
    })
}

/// `globSync(globs, options)` in the absolute folder `cwd`.
pub fn list_glob(modules: &Modules, given: &Term, options: &Term, cwd: &Term) -> Term {
    let index = &modules.project.index;
    let globs = given
        .each(&mut |given| if *given.kind() == Kind::List { lists::elements(given) } else { given.clone() })
        .texts();
    // No file under node_modules is known, but the glob says which package is meant.
    if globs.iter().all(|glob| glob.contains("node_modules/")) {
        return lists::any_number_of(Term::of_texts(globs.iter().map(|glob| pattern::of_glob(glob))));
    }
    let Some(cwd) = cwd.exact_text().map(path::normalize) else { return lists::any_number_of(Term::unknown()) };
    let may_be_on = |name| lists::option(options, name).alternatives().iter().any(|value| value.truth() != Some(false));
    // These make a glob fit more files than it spells.
    if ["matchBase", "baseNameMatch", "nocase"].into_iter().any(may_be_on)
        || !lists::option(options, "caseSensitiveMatch").is_never()
    {
        return lists::any_number_of(Term::unknown());
    }
    let is_absolute = lists::option(options, "absolute").truth() == Some(true);
    let (may_be_absolute, may_add_dot) = (may_be_on("absolute"), may_be_on("dotRelative"));
    let spellings = |wanted: &str, file: String| {
        let relative = (!is_absolute && !path::is_absolute(wanted)).then(|| path::relative(&cwd, &file));
        // Some libraries keep the `./` of a glob, which makes each match a specifier.
        let dotted =
            relative.as_ref().filter(|_| wanted.starts_with("./") || may_add_dot).map(|file| format!("./{file}"));
        [(relative.is_none() || may_be_absolute).then_some(file), relative, dotted].into_iter().flatten()
    };
    let found = globs.iter().filter(|glob| !glob.starts_with('!')).flat_map(|wanted| match pattern::is_exact(wanted) {
        false => vec![ANY_TEXT.to_owned()],
        true => {
            let matches = glob_matches(index, index.relative(&cwd), wanted);
            let unwalked = unwalked_matches(modules, index.relative(&cwd), wanted);
            let files = matches.into_iter().chain(unwalked.iter().map(String::as_str));
            files.flat_map(|file| spellings(wanted, index.absolute(file))).collect()
        }
    });
    let found = Term::of_texts(found);
    lists::any_number_of(if found.is_never() { Term::unknown() } else { found })
}

/// The files that fit a glob, and the folders unless it ends in an extension.
fn glob_matches<'i>(index: &'i Index, dir: &str, glob: &str) -> Vec<&'i str> {
    let mut found = index.glob(dir, glob);
    if !path::file_name(glob).contains('.') && !glob.contains("**") {
        found.extend(index.glob(dir, &path::join(glob, "*")).into_iter().map(path::parent));
    }
    found
}

/// The symlinks and the written modules that fit a glob, and a wildcard in each folder that it enters and the walk did not.
fn unwalked_matches(modules: &Modules, dir: &str, glob: &str) -> Vec<String> {
    let index = &modules.project.index;
    let (base, rest) = index.split_glob(dir, glob);
    let fits = |glob: &str, inside: &str| Globs::new([glob]).may_match(inside);
    let found = |(inside, is_dir): (&str, bool)| {
        let entry = path::join(&base, inside);
        let mut folders = path::ancestors(path::parent(rest)).filter(|folder| !folder.is_empty());
        match is_dir {
            true => (rest.starts_with("**") || folders.any(|folder| fits(folder, inside)))
                .then(|| path::join(&entry, ANY_TEXT)),
            false => (index.links.contains(&entry) && fits(rest, inside)).then_some(entry),
        }
    };
    let written = written_modules(modules, &base).into_iter().filter(|name| fits(rest, name));
    unwalked_code(index, &base).filter_map(found).chain(written.map(|name| path::join(&base, &name))).collect()
}
