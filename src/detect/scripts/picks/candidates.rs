//! The files that may reach a browser. It is a cheap guess from the scan, and a search confirms each one that comes to matter.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::claims;
use super::handed::{HandedCache, HandedReader};
use super::scan::{RepoScan, Scanned, stem, stems};
use super::words::words;
use crate::detect::modules::{Modules, View};
use crate::detect::scripts::graph::ScriptGraph;
use crate::detect::syntax::word_offsets;
use crate::model::path;

/// A file that starts commands, and has one of these words, may start a browser by that.
const BROWSER_WORDS: [&str; 7] = ["playwright", "puppeteer", "cypress", "chrome", "chromium", "firefox", "lighthouse"];

#[derive(Default)]
pub struct Candidates {
    /// They, and all files that may start a command, by each stem that can mean them.
    pub by_stem: FxHashMap<String, Vec<String>>,
    /// Those that are there for no test runner. Sorted.
    pub outside_tests: Vec<String>,
    /// Those that nothing imports, and that no command line names. A glob or a folder names only those of them that no
    /// script runs.
    pub strays: Vec<String>,
    /// Those that nothing imports but tests. Sorted.
    pub tested: Vec<String>,
    /// The stems of the strays, and the names of the two folders above each.
    pub stray_names: FxHashSet<String>,
    /// The strays that export something, and that no code names. Sorted.
    pub unclaimed: Vec<String>,
}

impl Candidates {
    /// Those that are a config of this name: `audit.config.js` and `.auditrc.js` for `audit`.
    pub fn configs(&self, name: &str) -> impl Iterator<Item = &String> + use<'_> {
        self.by_stem.get(name).into_iter().flatten().filter(|file| file.contains(".config.") || file.contains("rc."))
    }

    pub fn new(graph: ScriptGraph<'_>, handed: &HandedCache) -> Self {
        let view = graph.linker.view(Default::default());
        let scan = RepoScan::new(&view);
        let direct = scan.files.iter().filter(|it| it.loads_browser).map(|it| it.file);
        let mut closure = Closure { modules: view.modules(), scan: &scan, files: BTreeSet::new(), roots: Vec::new() };
        closure.add(direct.chain(view.modules().guards().iter().map(String::as_str)).collect());
        let runners: Vec<&Scanned<'_>> = scan.files.iter().filter(|it| it.spawns || it.has_computed_load).collect();
        closure.add(naming_a_browser(&view, &runners, &closure.files));

        let mut found = Self::default();
        let shell_files = view.modules().project.index.files.iter().filter(|file| path::extension(file) == "sh");
        let others = runners.iter().map(|it| it.file).chain(shell_files.map(String::as_str));
        for file in closure.files.iter().copied().chain(others).collect::<BTreeSet<_>>() {
            stems(file).into_iter().for_each(|stem| found.by_stem.entry(stem.into()).or_default().push(file.into()));
        }
        found.outside_tests = closure
            .files
            .iter()
            .filter(|file| !claims::is_for_tests(view.modules(), file))
            .map(|&file| file.into())
            .collect();
        let is_only_tested = |file: &&&str| {
            scan.importers
                .of(view.modules().file_id(file))
                .iter()
                .all(|(by, _)| claims::is_for_tests(view.modules(), by))
        };
        found.tested = closure.files.iter().filter(is_only_tested).map(|&file| file.into()).collect();
        found.strays = claims::strays(view.modules(), closure.roots);
        for stray in &found.strays {
            let above = path::ancestors(path::parent(stray)).take(2).map(path::file_name);
            found.stray_names.extend(above.chain([stem(stray)]).map(str::to_owned));
        }
        found.unclaimed = claims::unclaimed(&HandedReader::new(&view, handed), &scan, &found.strays);
        found
    }
}

/// Some files with all that import them, at any distance.
struct Closure<'c, 'a> {
    modules: &'a Modules,
    scan: &'c RepoScan<'a>,
    files: BTreeSet<&'a str>,
    /// Those that nothing imports, other than a macro's import or a route's test.
    roots: Vec<&'a str>,
}

impl<'a> Closure<'_, 'a> {
    fn add(&mut self, mut pending: Vec<&'a str>) {
        while let Some(file) = pending.pop() {
            if self.files.insert(file) {
                let importers = self.scan.importers.of(self.modules.file_id(file));
                let is_root = importers.iter().all(|&(by, is_macro)| is_macro || claims::tests_route(by, file));
                self.roots.extend(is_root.then_some(file));
                pending.extend(importers.iter().filter(|(_, is_macro)| !is_macro).map(|&(by, _)| by));
            }
        }
    }
}

/// Those of the `runners` whose text has the name of a browser, or of a file that loads one.
fn naming_a_browser<'a>(view: &View<'_>, runners: &[&Scanned<'a>], loading: &BTreeSet<&str>) -> Vec<&'a str> {
    let names: FxHashSet<&str> = loading.iter().map(|file| stem(file)).filter(|&stem| stem != "index").collect();
    let names_one = |runner: &&&Scanned<'a>| {
        let text = view.modules().project.index.text_in_passing(runner.file).unwrap_or_default();
        let mut paths = words(&text).filter(|(_, word)| word.contains('.'));
        runner.spawns && BROWSER_WORDS.iter().any(|word| word_offsets(&text, word).next().is_some())
            || paths.any(|(_, word)| names.contains(stem(word)))
    };
    runners.par_iter().filter(names_one).map(|runner| runner.file).collect()
}
