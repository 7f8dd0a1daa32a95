//! Python is judged by its imports. A driver makes it `browser`, and any module that can start something leaves it unknown.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::action::Python;
use super::edges::Edges;
use super::entries::existing;
use super::node::ToolNode;
use super::programs::program_name;
use crate::detect::pattern;
use crate::detect::shell::{Process, is_among};
use crate::model::path;

const DRIVERS: &str = "playwright pytest_playwright patchright selenium seleniumbase seleniumwire pyppeteer splinter helium \
    undetected_chromedriver nodriver zendriver pydoll camoufox DrissionPage botasaurus browser_use crawl4ai html2image";

/// Modules of Python's own library that start nothing, but for the functions in `RUNNING`.
const HARMLESS: &str = "__future__ argparse base64 collections csv dataclasses datetime difflib fnmatch functools glob hashlib \
    html io itertools json math os pathlib random re secrets shlex shutil socket statistics string struct sys tempfile textwrap \
    time tomllib typing unicodedata urllib uuid xml zipfile";
/// How the names start by which such code can still run other code.
const RUNNING: [&str; 12] = [
    "exec",
    "eval",
    "system",
    "popen",
    "spawn",
    "posix_spawn",
    "startfile",
    "fork",
    "getattr",
    "modules",
    "__import__",
    "__builtins__",
];

/// Whether inline code imports only harmless modules, and has no other way to run anything.
fn is_harmless(edges: &Edges<'_>, code: &str, dir: &str) -> bool {
    let (imports, names) = (imports(code), code.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let is_known = |(_, module): &(u32, String)| {
        let package = module.split('.').next().unwrap_or_default();
        is_among(package, HARMLESS) && local_files(edges, &[dir], package).is_empty()
    };
    // An import in the middle of a line, as after `if a:`, has not been read.
    let mut statements = code.split([';', '\n']).map(str::trim_start).filter(|it| it.contains("import "));
    imports.iter().all(is_known)
        && statements.all(|it| it.starts_with("import ") || it.starts_with("from "))
        && !code.lines().any(|line| line.trim_start().starts_with([pattern::ANY, '$']))
        && !names.into_iter().any(|name| RUNNING.iter().any(|start| name.starts_with(start)))
}

/// The modules that a text imports, each with its line. `from a import b` gives `a` and `a.b`.
fn imports(text: &str) -> Vec<(u32, String)> {
    static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:(?:try|else): *)?(?:from +([A-Za-z0-9_.]+) +)?import +\(?([A-Za-z0-9_., *]*)")
            .expect("it is a constant")
    });
    let (mut found, mut is_in_string) = (Vec::new(), false);
    for (number, line) in (1..).zip(text.lines()) {
        let statements = line.split(';').filter(|statement| statement.contains("import "));
        let statements = statements.filter_map(|statement| IMPORT.captures(statement.trim_start()));
        for import in statements.filter(|_| !is_in_string && !line.trim_start().starts_with('#')) {
            let names = import[2].split(',').filter_map(|name| name.split_whitespace().next());
            match import.get(1).map(|from| from.as_str()) {
                Some(from) => found.extend(
                    names.map(|name| format!("{from}.{name}")).chain([from.to_owned()]).map(|name| (number, name)),
                ),
                None => found.extend(names.map(|name| (number, name.to_owned()))),
            }
        }
        let marks = ["\"\"\"", "'''"].into_iter().filter(|mark| line.contains(mark));
        is_in_string ^= marks.flat_map(|mark| line.matches(mark)).count() % 2 == 1;
    }
    found
}

/// The repo's files that a dotted name may mean from any of these folders.
fn local_files(edges: &Edges<'_>, dirs: &[&str], module: &str) -> Vec<String> {
    let up = "../".repeat((module.len() - module.trim_start_matches('.').len()).saturating_sub(1));
    let stems =
        dirs.iter().map(|dir| path::join(dir, &format!("{up}{}", module.trim_start_matches('.').replace('.', "/"))));
    let files = stems.flat_map(|stem| [".py", "/__init__.py", "/__main__.py"].map(|end| format!("{stem}{end}")));
    files.filter(|file| edges.project.index.is_file(file)).collect()
}

pub fn edges(edges: &mut Edges<'_>, run: &Python, words: &[String], process: &Process, input: Option<&str>) {
    let (index, here) = (&edges.project.index, edges.located(process, "."));
    let is_test = |file: &&String| {
        let name = path::file_name(file);
        name.starts_with("test_") && name.ends_with(".py") || name.ends_with("_test.py") || name == "conftest.py"
    };
    let (mut files, code) = match run {
        Python::File(file) => (existing(edges, &process.locate(file)), None),
        Python::Module(module) => (local_files(edges, &[&here], module), None),
        Python::Code(code) => (Vec::new(), Some(code.as_str())),
        Python::Input => (Vec::new(), input),
        Python::Tests(paths) => {
            let paths = paths.iter().map(|given| edges.located(process, given.split("::").next().unwrap_or_default()));
            let found = paths.flat_map(|given| match index.is_file(&given) {
                true => vec![given],
                false => index.under(&given).iter().filter(is_test).cloned().collect(),
            });
            (found.collect(), None)
        }
    };
    if code.is_some_and(|code| is_harmless(edges, code, &here)) {
        return;
    }
    let start = files.first().map_or(here.clone(), |file| path::parent(file).to_owned());
    let place = (edges.file.clone(), edges.line);
    let (mut modules, mut own, mut next) = (Arc::new(imports(code.unwrap_or_default())), None::<String>, 0);
    loop {
        for &(line, ref module) in modules.iter() {
            let beside = own.as_deref().map_or(here.as_str(), path::parent);
            let local =
                local_files(edges, &[beside, &start, &here][..if module.starts_with('.') { 1 } else { 3 }], module);
            let package = module.split('.').next().unwrap_or_default();
            if is_among(package, DRIVERS) && local_files(edges, &[&start], package).is_empty() {
                (edges.file, edges.line) = own.map_or(place.clone(), |file| (file, line));
                edges.browser(format!("imports {package}, which drives a browser"));
                (edges.file, edges.line) = place;
                return;
            }
            files.extend(local.into_iter().filter(|file| !files.contains(file)).collect::<Vec<_>>());
        }
        let Some(file) = files.get(next) else { break };
        let read = || imports(&index.text(file).unwrap_or_default());
        (modules, own, next) =
            (edges.project.remember(&format!("Python in {file}"), read), Some(file.clone()), next + 1);
    }
    let program = program_name(words.first().map_or("python", String::as_str)).to_owned();
    let step = format!("runs `{program}`, a program that guardlint cannot read");
    edges.add(ToolNode::Unknown(Some(program)), None, Some(step));
}
