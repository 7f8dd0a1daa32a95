//! The strings of a source file that name or fit what may start a browser: a file, a package or a command.

use std::cell::LazyCell;

use super::candidates::Candidates;
use super::claims;
use super::scan::stem;
use super::words::{data_file, folders, meant, without_base, words};
use crate::detect::modules::{FileId, LoadMode, Modules, Target, guarded};
use crate::detect::pattern::glob::{self, Globs};
use crate::detect::shell::is_among;
use crate::detect::syntax::Dialect;
use crate::detect::syntax::scan::is_word_byte;
use crate::detect::tools::{named_driver, programs};
use crate::model::path;

#[derive(Clone)]
pub enum Named {
    File(String),
    /// A stray that lies in a folder, or is the config of a name.
    Gathered(String),
    /// A stray that fits a glob.
    Fitting(String),
    /// A test, or a file that only tests import, that fits a glob.
    Tested(String),
    /// Any file in a folder or a glob of migrations.
    Migration(String),
    Package(String),
    Command(String),
    /// A data file, which stands for all that its own strings name.
    Data(String),
}

/// What stands before a plain word such as `puppeteer` where that is taken for a package.
const DRIVER_KEYS: [&str; 6] = [".require(", "driver:", "engine:", "renderer:", "launcher:", "adapter:"];
/// What stands before a specifier that is turned into a path. The last is the end of `createRequire(…).resolve(`.
const RESOLVERS: [&str; 3] = ["meta.resolve(", "require.resolve(", ").resolve("];

/// Parts of the words near a folder or a glob whose files a tool runs, whether or not something imports them too.
const MIGRATING: [&str; 5] = ["migrat", "Migrat", "seeds", "seeder", "seed."];

/// What the strings of a data file name.
pub fn in_data(modules: &Modules, candidates: &Candidates, file: FileId) -> Vec<(u32, Named)> {
    let path = modules.path(file);
    let mut text = modules.project.index.text_in_passing(path).unwrap_or_default().to_string();
    // YAML needs no quotes, and a word is found by the quote after it.
    if is_among(path::extension(path), "yml yaml") {
        text = text.replace(": ", ": \"").replace("- ", "- \"").replace(['\n', '\r', ',', '[', ']'], "\"\n");
    }
    let mut found = named(modules, candidates, file, &text);
    found.retain(|(_, named)| !matches!(named, Named::Data(_)));
    found
}

/// Each with the offset of its string.
pub fn named(modules: &Modules, candidates: &Candidates, file: FileId, text: &str) -> Vec<(u32, Named)> {
    let (from, mut found) = (modules.path(file), Vec::new());
    let has_migrations = |text: &str| MIGRATING.iter().any(|part| text.contains(part));
    let may_migrate =
        ["igrat", "seed"].iter().any(|part| memchr::memmem::find(text.as_bytes(), part.as_bytes()).is_some());
    for (at, word) in words(text) {
        if let Some(data) = data_file(modules, from, text, (at, word)) {
            found.push((at as u32, Named::Data(data)));
        }
        let is_migration = may_migrate
            && text[..at].ends_with(['\'', '"', '`'])
            && has_migrations(&text[text.floor_char_boundary(at.saturating_sub(80))..at + word.len()]);
        let before = text[..at].trim_end_matches(['\'', '"', '`']).trim_end();
        // `importFrom(folder, 'playwright')`. Other drivers have names such as `critical`.
        let is_argument = matches!(word, "playwright" | "puppeteer") && text[at + word.len() + 1..].starts_with(')');
        let is_chosen =
            is_argument || before.ends_with([':', '(']) && DRIVER_KEYS.iter().any(|key| before.ends_with(key));
        if before.ends_with("name:") || before.ends_with('(') {
            let is_near =
                |config: &&String| *config != from && folders(modules, config)[1] == folders(modules, from)[1];
            let configs = candidates.configs(word).filter(is_near);
            found.extend(configs.map(|config| (at as u32, Named::File(config.clone()))));
        }
        let is_plain = word.bytes().all(is_word_byte) && !is_migration && !candidates.stray_names.contains(word);
        // `runner.import('/a.js')` is a method like any other.
        let is_load = ["from", "import", "import(", " require("].iter().any(|load| before.ends_with(load))
            && !before.ends_with(".import(");
        // `import.meta.resolve('@acme/tools/server')` gives a path that no word spells.
        if RESOLVERS.iter().any(|call| before.ends_with(call))
            && let Target::File(resolved) = modules.target(from, word, LoadMode::Import)
        {
            found.push((at as u32, Named::File(modules.path(resolved).to_owned())));
        }
        if is_plain && !is_chosen || is_load {
            continue;
        }
        if is_chosen && (guarded::is_driver(word) || modules.guarded.is_guarded(word))
            || named_driver(modules, from, word).is_some()
        {
            found.push((at as u32, Named::Package(word.to_owned())));
        }
        let namesakes = candidates.by_stem.get(stem(word)).filter(|_| word.contains(['.', '/']));
        let exact = namesakes.map(|files| meant(modules, from, text, (at, word), files)).unwrap_or_default();
        let word = without_base(word).trim_start_matches('/');
        let is_start = word.ends_with('/')
            && text[at..].split_once(['\'', '"']).is_some_and(|(_, rest)| rest.trim_start().starts_with('+'));
        let (others, kind): (_, fn(String) -> Named) = match word.contains('*') {
            false
                if let Some((start, _)) = word.split_once("${").or(is_start.then_some((word, "")))
                    && start.contains('/') =>
            {
                let mut files = starting_with(modules, from, start, &candidates.outside_tests);
                files.retain(|file| has_later_parts(word, file));
                (files, Named::File)
            }
            true if is_migration => (fitting(modules, from, word, &candidates.outside_tests), Named::Migration),
            true if word.contains(['/', '.']) && !text[..at].ends_with(' ') => {
                // `src/**/*.ts` stands in all kinds of options. What a package loads, it picks by folder or by a test's name.
                let is_narrow = !word.starts_with('*') && !word.contains("**") || claims::is_test(word);
                let tested = fitting(modules, from, word, if is_narrow { &candidates.tested } else { &[] });
                let tested = tested.into_iter().filter(|file| *file != from);
                let others = tested.filter(|file| candidates.strays.binary_search(file).is_err());
                found.extend(others.map(|file| (at as u32, Named::Tested(file.clone()))));
                (fitting(modules, from, word, &candidates.strays), Named::Fitting)
            }
            true => continue,
            false if !word.contains(char::is_alphanumeric) => continue,
            false if is_migration => (gathered(modules, from, word, &candidates.outside_tests), Named::Migration),
            false if !candidates.stray_names.contains(path::file_name(word.trim_end_matches('/'))) => {
                (Vec::new(), Named::File)
            }
            false => (gathered(modules, from, word, &candidates.strays), Named::Gathered),
        };
        let is_other = |file: &&String| *file != from;
        found.extend(exact.into_iter().filter(is_other).map(|file| (at as u32, Named::File(file.clone()))));
        found.extend(others.into_iter().filter(is_other).map(|file| (at as u32, kind(file.clone()))));
    }
    found.extend(command_lines(text));
    found.sort_by_key(|(at, _)| *at);
    found
}

/// The strays that fit a glob such as `steps/*.js`.
fn fitting<'s>(modules: &Modules, from: &str, word: &str, strays: &'s [String]) -> Vec<&'s String> {
    let globs = LazyCell::new(|| Globs::new([modules.project.index.split_glob("", word).1]));
    let [own, package, _] = folders(modules, from).map(|dir| modules.project.index.split_glob(dir, word));
    let fits = |stray: &str, (base, rest): &(String, &str)| {
        path::strip_dir(stray, base).is_some_and(|inner| stray.ends_with(glob::ending(rest)) && globs.may_match(inner))
    };
    strays.iter().filter(|stray| fits(stray, &own) || fits(stray, &package)).collect()
}

/// Those of the sorted `files` that a path such as `src/${name}.ts` may be, by the part before its first placeholder.
fn starting_with<'s>(modules: &Modules, from: &str, start: &str, files: &'s [String]) -> Vec<&'s String> {
    let mut starts =
        folders(modules, from).map(|dir| path::resolve(dir, &format!("{start}*")).replace('*', "")).to_vec();
    starts.dedup();
    let fitting = |start: String| {
        files[files.partition_point(|file| *file < start)..].iter().take_while(move |file| file.starts_with(&start))
    };
    starts.into_iter().filter(|start| start.contains('/')).flat_map(fitting).collect()
}

/// Whether a file's path has the text between the placeholders of a template: `.dev` for `./${name}.dev${ending}`.
fn has_later_parts(template: &str, file: &str) -> bool {
    let mut parts = template.split("${").skip(1).filter_map(|part| part.split_once('}')).map(|(_, text)| text);
    // A source has another extension than its output, and a folder stands for its index.
    let may_differ = |text: &str| text.contains(['/', '{', '}']) || Dialect::of_path(&format!("a{text}")).is_some();
    parts.all(|text| may_differ(text) || file.contains(text))
}

/// The strays that lie in the folder `steps`, or that are the config of the name `audit`.
fn gathered<'s>(modules: &Modules, from: &str, word: &str, strays: &'s [String]) -> Vec<&'s String> {
    let name = path::file_name(word.trim_end_matches('/'));
    let fits = |stray: &&String| {
        let is_config = stem(stray) == word && (stray.contains(".config.") || stray.contains("rc."));
        let mut above = path::ancestors(path::parent(stray)).take(2).filter(|dir| path::file_name(dir) == name);
        is_config && folders(modules, stray)[1] == folders(modules, from)[1]
            || above.any(|folder| folders(modules, from).iter().any(|dir| path::resolve(dir, word) == folder))
    };
    strays.iter().filter(|stray| stray.contains(name)).filter(fits).collect()
}

/// The strings that start as a command line does, such as `npx playwright test`, and rows of them such as `'npm', ['test']`.
fn command_lines(text: &str) -> impl Iterator<Item = (u32, Named)> {
    memchr::memchr3_iter(b'\'', b'"', b'`', text.as_bytes()).filter_map(|at| {
        let (quote, rest) = (char::from(text.as_bytes()[at]), &text[at + 1..]);
        if let Some(start) = text[..at].strip_suffix('(').and_then(command_of_callee) {
            let own = rest.split([quote, '\n']).next()?;
            return Some((at as u32 + 1, Named::Command(format!("{start} {own}"))));
        }
        let (program, after) =
            rest.split_at(rest.bytes().take_while(|&byte| byte.is_ascii_lowercase() || byte == b'-').count());
        (programs::starts_commands(program) || matches!(program, "cd" | "cross-env" | "make" | "nx" | "turbo"))
            .then_some(())?;
        let line = match after.strip_prefix(quote) {
            Some(after) => {
                let list = after.strip_prefix(',')?.trim_start().trim_start_matches("args:").trim_start();
                // `['playwright', 'puppeteer']` is a list of packages.
                let is_row = list.starts_with('[') || list.starts_with(quote) && !programs::starts_browser(program);
                let list = list.split([']', ')', '}']).next().filter(|_| is_row)?;
                let args: Vec<&str> = list.split(quote).skip(1).step_by(2).collect();
                (!args.is_empty()).then(|| format!("{program} {}", args.join(" ")))?
            }
            None => after.starts_with(' ').then(|| rest.split([quote, '\n']).next())??.to_owned(),
        };
        Some((at as u32 + 1, Named::Command(line)))
    })
}

/// The command that a task library puts before its argument, by the name at the end of a text: `npmRun('e2e')`.
fn command_of_callee(before: &str) -> Option<&str> {
    let name = &before[before.len() - before.bytes().rev().take_while(|&byte| is_word_byte(byte)).count()..];
    match name {
        "npmRun" | "npmScript" | "runScript" | "runNpmScript" => Some("npm run"),
        "npm" | "npx" | "pnpm" | "yarn" | "bunx" => Some(name),
        _ => None,
    }
}
