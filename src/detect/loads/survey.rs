//! The loads of every file of the repo: scan them all, and summarize only those in which a load may matter.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::findings::{Bypass, Finding, Unresolved, findings, in_markup};
use super::slicing::{self, Importer};
use crate::detect::modules::guarded::LAUNCHERS;
use crate::detect::modules::{FileId, Importers, Linker, Replacement, Target, View, scanned_loads};
use crate::detect::reach::{Nodes, Reach};
use crate::detect::summary;
use crate::detect::syntax::{Dialect, Source, scan};
use crate::detect::values::Question;
use crate::model::{Span, path};

#[derive(Clone, Debug, Default)]
pub struct FileLoads {
    pub file: String,
    pub text: Arc<str>,
    pub bypasses: Vec<Bypass>,
    pub unresolved: Vec<Unresolved>,
    /// Why the file, or the load at this place, could not be read.
    pub unreadable: Option<(Span, String)>,
}

pub struct LoadSurvey {
    /// The source files, by their place in the index.
    pub sources: Vec<usize>,
    /// Only files with something to report, sorted.
    pub files: Vec<FileLoads>,
    /// The source files that mention one of our comments, by their place in the index.
    pub with_comments: Vec<usize>,
    importers: Importers<Importer>,
    /// The files with a load that may matter.
    seeds: Vec<FileId>,
}

/// What the scan keeps of a file.
#[derive(Default)]
struct Scanned {
    position: usize,
    imports: Vec<(FileId, Importer)>,
    has_comment: bool,
    is_seed: bool,
}

pub fn survey(linker: &Linker) -> LoadSurvey {
    let (modules, view) = (&linker.modules, linker.view(Default::default()));
    let files = &modules.project.index.files;
    let scanned: Vec<Scanned> =
        (0..files.len()).into_par_iter().with_max_len(16).filter_map(|at| scan_file(&view, at)).collect();
    let places = |is_wanted: fn(&Scanned) -> bool| {
        scanned.iter().filter(|file| is_wanted(file)).map(|file| file.position).collect::<Vec<_>>()
    };
    let (sources, with_comments, seeds) =
        (places(|_| true), places(|file| file.has_comment), places(|file| file.is_seed));
    let importers: Importers<Importer> = scanned.into_iter().flat_map(|file| file.imports).collect();
    let nodes = Nodes::default();
    let reach = Reach::new(view.clone(), &nodes);
    let seeds: Vec<FileId> = seeds.into_iter().map(|at| modules.file_id(&files[at])).collect();
    // A large file takes long, so it must not be left for last.
    let mut by_size: Vec<(usize, FileId)> = seeds.iter().copied().enumerate().collect();
    by_size.sort_by_cached_key(|&(_, seed)| Reverse(view.source(seed).map_or(0, |source| source.text.len())));
    let examined = |(at, seed)| (at, examine(&reach, seed, |file| importers.of(file).to_vec()));
    let found: BTreeMap<usize, _> = by_size.into_iter().par_bridge().map(examined).collect();
    let files = by_file(&view, found.into_values().flatten());
    LoadSurvey { sources, files, with_comments, importers, seeds }
}

fn examine(reach: &Reach<'_>, seed: FileId, importers: impl Fn(FileId) -> Vec<Importer>) -> Vec<(FileId, Finding)> {
    let sites = summary::sites(&reach.view, seed, Question::Loads);
    let mut found = in_markup(&reach.view, seed);
    if !sites.is_empty() {
        found.extend(slicing::analyse(reach, seed, &sites, importers, |eval, summaries| {
            findings(eval, summaries, seed)
        }));
    }
    found
}

/// The loads of a text that stands in for a file, such as an editor's unsaved one.
pub fn loads_in(linker: &Linker, survey: &LoadSurvey, replacement: &Replacement) -> FileLoads {
    let file = replacement.file;
    let view = linker.view(Default::default()).with(replacement);
    let importers = |imported| {
        let others = survey.importers.of(imported).iter().copied().filter(|other| other.file != file);
        others.chain([Importer { file, names_guarded: true }]).collect()
    };
    // A wrapper in a file that this one imports may be called here.
    let mut seeds = view.import_closure(file);
    seeds.retain(|&seed| seed == file || !view.links(seed).computed.is_empty() && survey.seeds.contains(&seed));
    let nodes = Nodes::default();
    let reach = Reach::new(view.clone(), &nodes);
    let found = seeds.into_iter().flat_map(|seed| examine(&reach, seed, importers)).filter(|(place, _)| *place == file);
    by_file(&view, found).pop().unwrap_or_else(|| empty(&view, file))
}

fn empty(view: &View<'_>, file: FileId) -> FileLoads {
    let text = view.source(file).map(|source| source.text.clone()).unwrap_or_default();
    FileLoads { file: view.modules().path(file).to_owned(), text, ..FileLoads::default() }
}

fn by_file(view: &View<'_>, found: impl Iterator<Item = (FileId, Finding)>) -> Vec<FileLoads> {
    let mut files: BTreeMap<&str, FileLoads> = BTreeMap::new();
    let is_walked = |file: FileId| {
        view.modules().project.index.position(view.modules().path(file)).is_some() || view.is_replaced(file)
    };
    for (file, finding) in found.filter(|(file, _)| is_walked(*file)) {
        let loads = files.entry(view.modules().path(file)).or_insert_with(|| empty(view, file));
        match finding {
            Finding::Bypass(bypass) => loads.bypasses.push(bypass),
            Finding::Unresolved(load) => loads.unresolved.push(load),
            Finding::Unreadable(span, reason) => _ = loads.unreadable.get_or_insert((span, reason)),
        }
    }
    for loads in files.values_mut() {
        loads.bypasses.sort_by(|a, b| (a.span, &a.target).cmp(&(b.span, &b.target)));
        loads.bypasses.dedup_by_key(|bypass| bypass.span);
        loads.unresolved.sort_by(|a, b| (a.span, &a.comment, &a.target).cmp(&(b.span, &b.comment, &b.target)));
        loads.unresolved.dedup_by(|a, b| (a.span, &a.comment) == (b.span, &b.comment));
    }
    files.into_values().collect()
}

/// None where the file is no source file.
fn scan_file(view: &View<'_>, position: usize) -> Option<Scanned> {
    let (modules, is_exhaustive) = (view.modules(), view.linker.is_exhaustive);
    let (index, plain) = (&modules.project.index, Scanned { position, ..Scanned::default() });
    let file = &index.files[position];
    let dialect = match Dialect::of_path(file) {
        _ if is_yarns_own(file) => return None,
        Some(Dialect::Declarations) => return Some(plain),
        Some(dialect) => dialect,
        None if path::extension(file).is_empty() => match index.read_first_line(file) {
            Ok(line) => Dialect::of_shebang(&line)?,
            Err(error) => {
                return (error.kind() == std::io::ErrorKind::PermissionDenied)
                    .then_some(Scanned { is_seed: true, ..plain });
            }
        },
        None => return None,
    };
    let Ok(text) = index.read_afresh(file) else { return Some(Scanned { is_seed: true, ..plain }) };
    let importer = Importer { file: modules.file_id(file), names_guarded: modules.guarded.is_named_in(&text) };
    let (mut imports, mut places) = (Vec::new(), Vec::new());
    for (at, targets) in scanned_loads(view, file, &text) {
        places.extend(targets.is_none().then_some(at));
        for target in targets.into_iter().flatten() {
            match target {
                Target::File(imported) => imports.push((imported, importer)),
                // A test file names no launcher as a rule, and then it need not be parsed.
                Target::Partial(..) if !may_take_launcher(&text, at) => {}
                Target::Harmless(name) if name == "module" && text.contains("_load") => places.push(at),
                target => places.extend(modules.guarded_name(target).map(|_| at)),
            }
        }
    }
    let has_comment = memchr::memmem::find(text.as_bytes(), b"guardlint-").is_some();

    let is_seed = is_exhaustive
        || !places.is_empty() && {
            let source = Source::new(text, dialect, false);
            let has_code = places.iter().any(|&at| source.may_be_code(at));
            if has_code {
                view.linker.keep(importer.file, source);
            }
            has_code
        };
    Some(Scanned { position, imports, has_comment, is_seed })
}

/// Yarn has repos commit its own code, which is a third party's as that in `node_modules` is.
fn is_yarns_own(file: &str) -> bool {
    let is_in = |folder| file.strip_suffix(path::file_name(file)).is_some_and(|dir| dir.ends_with(folder));
    is_in(".yarn/releases/")
        || file.starts_with(".yarn/sdks/")
        || file.starts_with(".yarn/plugins/@yarnpkg/")
        || matches!(path::file_name(file), ".pnp.cjs" | ".pnp.js" | ".pnp.loader.mjs")
}

/// False where the import whose `from` is at an offset lists its names, and the text has no launcher's.
fn may_take_launcher(text: &str, at: u32) -> bool {
    let clause = text[..at as usize].rsplit_once("port").map_or(text, |(_, clause)| clause);
    !scan::lists_names(text, at)
        || !clause.trim_start().starts_with('{')
        || clause.contains(['/', '\\'])
        || clause.contains("default")
        || LAUNCHERS.iter().any(|launcher| clause.contains(launcher))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrapper_is_judged_at_each_of_its_callers_in_other_files() {
        let (_folder, linker) = Linker::of_files(&[
            ("load.mjs", "export const load = (name) => import(name)"),
            ("loud.mjs", "import { load } from './load.mjs'\nload('playwright')"),
            ("quiet.mjs", "import { load } from './load.mjs'\nload('left-pad')"),
        ]);
        let found = survey(&linker).files;
        let with_bypass: Vec<&str> = found.iter().filter(|it| !it.bypasses.is_empty()).map(|it| &*it.file).collect();
        assert_eq!(with_bypass, ["loud.mjs"]);
        assert!(found.iter().all(|it| it.file != "quiet.mjs"));
    }

    #[test]
    fn a_loader_is_followed_into_its_importers_however_many_files_have_the_same_name() {
        let loader = "import { createRequire } from 'node:module'\nexport const load = createRequire(import.meta.url)";
        let names: Vec<[String; 2]> = (0..60).map(|at| [format!("{at}/load.mjs"), format!("{at}/main.mjs")]).collect();
        let text = "import { load } from './load.mjs'\nload('node:os')";
        let files = names.iter().flat_map(|[load, main]| [(&**load, loader), (&**main, text)]);
        let (_folder, linker) = Linker::of_files(&files.collect::<Vec<_>>());
        assert!(survey(&linker).files.is_empty());
    }

    #[test]
    fn a_target_that_a_module_of_any_size_may_change_by_a_computed_path_never_passes_in_silence() {
        for filler in [1, 5000] {
            let changer = format!(
                "const {{ options }} = await import('./' + 'options.mjs')\noptions.driver = 'playwright'\n{}",
                "console.log(1)\n".repeat(filler)
            );
            let (_folder, linker) = Linker::of_files(&[
                (
                    "options.mjs",
                    "export const options = { driver: 'left-pad' }\nexport const load = () => import(options.driver)",
                ),
                ("changer.mjs", &changer),
                ("main.mjs", "import './changer.mjs'\nimport { load } from './options.mjs'\nload()"),
            ]);
            assert!(survey(&linker).files.iter().any(|it| it.file == "options.mjs"), "with {filler} more lines");
        }
    }

    #[test]
    fn yarns_own_code_is_not_judged() {
        let names =
            [".pnp.cjs", ".yarn/plugins/own.cjs", ".yarn/releases/yarn-4.4.1.cjs", "site/.yarn/releases/yarn.cjs"];
        let (_folder, linker) = Linker::of_files(&names.map(|name| (name, "require(process.env.NAME)")));
        let warned: Vec<String> = survey(&linker).files.into_iter().map(|it| it.file).collect();
        assert_eq!(warned, [".yarn/plugins/own.cjs"]);
    }

    #[test]
    fn an_open_load_is_reported_once_at_the_load() {
        let plugins = "import { load } from './load.mjs'\nconst use = (name, way) => way(name)\n\
                       export const add = (name) => use(name, load)";
        let main = "import { add } from './plugins.mjs'\nconst grow = (name) => grow(name + 'x') || name\n\
                    add(grow(process.env.A))";
        let (_folder, linker) = Linker::of_files(&[
            ("load.mjs", "export const load = (name) => import(name)"),
            ("plugins.mjs", plugins),
            ("main.mjs", main),
        ]);
        let warned: Vec<String> = survey(&linker).files.into_iter().map(|it| it.file).collect();
        assert_eq!(warned, ["load.mjs"]);
    }

    #[test]
    fn a_value_from_another_language_leaves_its_load_open_and_its_file_unjudged() {
        let (_folder, linker) =
            Linker::of_files(&[("main.cjs", "require(require('./page.marko').name)"), ("page.marko", "<div/>")]);
        let found: Vec<_> = survey(&linker).files.into_iter().map(|it| (it.file, it.unresolved.len())).collect();
        assert_eq!(found, [("main.cjs".to_owned(), 1)]);
    }
}
