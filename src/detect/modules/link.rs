//! Linking: for each file, the modules that its plain specifiers lead to. It is done once, from the byte scan.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::files::FileId;
use super::resolution::Resolution;
use super::resolve::LoadMode;
use super::targets::{Modules, Target};
use super::unread::{self, Unread};
use crate::detect::syntax::scan::{self, Hit, HitKind};
use crate::detect::syntax::{Dialect, NameHash, Source};
use crate::model::{Memo, Slots, Span};

/// A place that may load a plain specifier. Where the outline cannot tell comments from code, it may be none.
pub struct Link {
    pub at: u32,
    pub specifier: Box<str>,
    pub mode: LoadMode,
    pub targets: Vec<Target>,
}

#[derive(Default)]
pub struct Links {
    pub plain: Vec<Link>,
    /// Where a computed load, or a loader that gets another name, may be.
    pub computed: Vec<u32>,
    /// Where a spawner that needs no import may be.
    pub spawns: Vec<u32>,
    /// The files among the targets, each once.
    pub files: Vec<FileId>,
    pub names_node_options: bool,
    pub names_chdir: bool,
    /// As with `dotenv.config({ override: true })`, which replaces the variables that the script has set.
    pub overrides_environment: bool,

    pub unread: Vec<Unread>,
}

impl Links {
    /// The plain loads in a span.
    pub fn within(&self, span: Span) -> &[Link] {
        let rest = &self.plain[self.plain.partition_point(|link| link.at < span.start)..];
        &rest[..rest.partition_point(|link| link.at < span.end)]
    }
}

/// The sources and links of all files that have been looked at.
pub struct Linker {
    pub modules: Modules,
    /// Parse whole files, and look for loads and spawns in all of each.
    pub is_exhaustive: bool,
    sources: Slots<Result<Box<Source>, String>>,
    resolutions: Memo<Arc<Resolution>>,
    /// Their numbers by address, since comparing two long lists of aliases is slow. Each entry keeps its address in use.
    resolution_numbers: Memo<usize, (Arc<Resolution>, u32)>,
    plain: Arc<Resolution>,
    /// Most files are seen by the plain resolution alone, and asked about very often.
    plain_links: Slots<Box<Links>>,
    links: Memo<(FileId, u32), Links>,
    /// Of the files that have an `export *`.
    exports: Memo<(FileId, u32), Option<FxHashSet<NameHash>>>,
    computed: Memo<(u32, String, String, LoadMode), Vec<Target>>,
}

/// A text that stands in for a file, such as an editor's unsaved one.
pub struct Replacement {
    pub file: FileId,
    source: Source,
    links: Links,
}

/// The number of the resolution of a process that adds no rules.
const PLAIN: u32 = u32::MAX;

/// The repo's modules as one process sees them.
#[derive(Clone)]
pub struct View<'a> {
    pub linker: &'a Linker,
    pub resolution: &'a Arc<Resolution>,
    /// It stands for the resolution.
    pub number: u32,
    replacement: Option<&'a Replacement>,
}

impl Linker {
    pub fn new(modules: Modules, is_exhaustive: bool) -> Self {
        Self {
            modules,
            is_exhaustive,
            sources: Slots::default(),
            resolutions: Memo::default(),
            resolution_numbers: Memo::default(),
            plain: Arc::default(),
            plain_links: Slots::default(),
            links: Memo::default(),
            exports: Memo::default(),
            computed: Memo::default(),
        }
    }

    /// All views of equal resolutions share one copy of it.
    pub fn view(&self, resolution: Arc<Resolution>) -> View<'_> {
        if resolution == self.plain {
            return View { linker: self, number: PLAIN, resolution: &self.plain, replacement: None };
        }
        let intern = || (resolution.clone(), self.resolutions.number(resolution.clone()));
        let number = self.resolution_numbers.get(Arc::as_ptr(&resolution) as usize, intern).1;
        View { linker: self, number, resolution: self.resolutions.key(number), replacement: None }
    }

    /// Keeps a source that has been read for another purpose, with its outline.
    pub fn keep(&self, file: FileId, source: Source) {
        self.sources.result(file.index()).get_or_init(|| Ok(source.into()));
    }

    pub fn replacement(&self, file: &str, text: &str, dialect: Dialect) -> Replacement {
        let (file, source) = (self.modules.file_id(file), Source::new(text.into(), dialect, self.is_exhaustive));
        Replacement { file, links: self.view(Arc::default()).link(file, &source), source }
    }
}

impl<'a> View<'a> {
    pub fn with(self, replacement: &'a Replacement) -> Self {
        Self { replacement: Some(replacement), ..self }
    }

    pub fn is_replaced(&self, file: FileId) -> bool {
        self.replacement.is_some_and(|replacement| replacement.file == file)
    }

    pub fn modules(&self) -> &'a Modules {
        &self.linker.modules
    }

    pub fn source(&self, file: FileId) -> Result<&'a Source, &'a String> {
        if let Some(replacement) = self.replacement.filter(|replacement| replacement.file == file) {
            return Ok(&replacement.source);
        }
        let linker = self.linker;
        let read =
            || linker.modules.read(file).map(|(text, dialect)| Source::new(text, dialect, linker.is_exhaustive).into());
        linker.sources.result(file.index()).get_or_init(read).as_deref()
    }

    pub fn links(&self, file: FileId) -> &'a Links {
        if let Some(replacement) = self.replacement.filter(|replacement| replacement.file == file) {
            return &replacement.links;
        }
        let link = || self.source(file).map(|source| self.link(file, source)).unwrap_or_default();
        match self.number {
            PLAIN => self.linker.plain_links.result(file.index()).get_or_init(|| link().into()),
            number => self.linker.links.get((file, number), link),
        }
    }

    /// Where a specifier leads from the file `base`. Both may hold wildcards.
    pub fn targets(&self, base: &str, specifier: &str, mode: LoadMode) -> Vec<Target> {
        self.modules().targets(self.resolution, base, specifier, mode)
    }

    /// As `targets`, for what is asked again and again.
    pub fn computed_targets(&self, base: &str, specifier: &str, mode: LoadMode) -> &'a [Target] {
        self.linker
            .computed
            .get((self.number, base.into(), specifier.into(), mode), || self.targets(base, specifier, mode))
    }

    /// Where a plain specifier of `file` leads.
    pub fn plain_targets(&self, file: FileId, specifier: &str, mode: LoadMode) -> Vec<Target> {
        let known = self.links(file).plain.iter().find(|link| *link.specifier == *specifier && link.mode == mode);
        known.map_or_else(|| self.targets(self.modules().path(file), specifier, mode), |link| link.targets.clone())
    }

    /// False only where the file surely has no export of this name, of its own or by `export *`.
    pub fn may_export(&self, file: FileId, name: &str) -> bool {
        let Ok(own) = self.source(file).map(Source::declarations) else { return true };
        if name == "default" || own.has_open_exports || !own.exported(name).is_empty() {
            return true;
        }
        let has_it =
            |names: &Option<FxHashSet<NameHash>>| names.as_ref().is_none_or(|all| all.contains(&NameHash::of(name)));
        match self.replacement {
            _ if own.stars.is_empty() => false,
            Some(_) => has_it(&self.all_exports(file)),
            None => has_it(self.linker.exports.get((file, self.number), || self.all_exports(file))),
        }
    }

    /// The names that a file exports, of its own or by `export *`. None where there may be others.
    fn all_exports(&self, file: FileId) -> Option<FxHashSet<NameHash>> {
        let (mut names, mut pending, mut seen) = (FxHashSet::default(), vec![file], FxHashSet::from_iter([file]));
        while let Some(file) = pending.pop() {
            let declarations = Some(self.source(file).ok()?.declarations()).filter(|found| !found.has_open_exports)?;
            names.extend(declarations.exported_names());
            let stars = declarations.stars.iter().map(|&star| declarations.all[star as usize].span);
            for target in stars.flat_map(|star| self.links(file).within(star)).flat_map(|link| &link.targets) {
                let &Target::File(other) = target else { return None };
                pending.extend(seen.insert(other).then_some(other));
            }
        }
        Some(names)
    }

    /// A file and all that it may import by a plain specifier.
    pub fn import_closure(&self, file: FileId) -> Vec<FileId> {
        let (mut files, mut seen, mut next) = (vec![file], FxHashSet::from_iter([file]), 0);
        while let Some(&file) = files.get(next) {
            next += 1;
            files.extend(self.links(file).files.iter().filter(|&&loaded| seen.insert(loaded)));
        }
        files
    }

    pub fn is_guard(&self, file: FileId) -> bool {
        !self.modules().guards().is_empty() && self.modules().is_guard(self.modules().path(file))
    }

    fn link(&self, file: FileId, source: &Source) -> Links {
        let (path, text) = (self.modules().path(file), &*source.text);
        if Dialect::of_path(path) == Some(Dialect::Declarations) {
            return Links::default();
        }
        let traits = source.traits();
        let mut links = Links {
            names_node_options: traits.names_node_options,
            names_chdir: traits.names_chdir,
            spawns: traits.spawns.clone(),
            ..Links::default()
        };
        for &hit in source.loads() {
            let specifier = match hit.kind {
                HitKind::Literal(span) if scan::is_unindented_statement(text, hit.at) || source.may_be_code(hit.at) => {
                    Some(Cow::from(&text[span.range()]))
                }
                HitKind::Computed | HitKind::Loader if source.may_be_code(hit.at) => {
                    links.computed.push(hit.at);
                    source.escaped_specifier(hit.at).map(Cow::from)
                }
                // An example in a doc comment often imports the whole library.
                _ => None,
            };
            let (Some(specifier), mode) = (specifier, mode_of(hit, text)) else { continue };
            let is_text = matches!(hit.kind, HitKind::Literal(span) if asks_for_text(&text[span.end as usize..]));
            let targets = match is_text {
                true => self.targets(path, &format!("{specifier}?raw"), mode),
                false => self.targets(path, &specifier, mode),
            };
            for target in &targets {
                if let Target::File(loaded) = target {
                    links.files.extend((!links.files.contains(loaded)).then_some(*loaded));
                }
            }
            links.plain.push(Link { at: hit.at, specifier: specifier.into(), mode, targets });
        }
        links.overrides_environment = links.plain.iter().any(|link| link.specifier.contains("dotenv"))
            && ["override", "overload"].iter().any(|key| source.mentions(key, source.whole()).next().is_some());
        let imports = |package: &str| links.plain.iter().any(|link| link.specifier.starts_with(package));
        links.overrides_environment |= unread::forks_with_variables(source, imports);
        // These put `exec` on the global object.
        if imports("shelljs/make") || imports("shelljs/global") {
            links.spawns.extend(source.mentions("exec", source.whole()));
        }
        let resolve = |specifier: &str| {
            let targets = self.targets(path, specifier, LoadMode::Import);
            targets.into_iter().find_map(|target| if let Target::File(file) = target { Some(file) } else { None })
        };
        let implied = match path.rsplit('.').next() {
            Some("vue") => unread::component_script(text, resolve),
            Some("jsx" | "tsx") => {
                unread::jsx_runtime(text, self.modules().jsx_import_source(path).as_deref(), resolve)
            }
            _ => None,
        };
        let found = [
            unread::subcommands(source, imports),
            unread::browser_option(source, imports),
            unread::module_made_by_hand(source, imports),
            traits.names_exec_argv.then(|| unread::runtime_flags(source)).flatten(),
            traits.names_exports.then(|| unread::exports_of_importer(source)).flatten(),
            traits.names_debugger_url.then(|| unread::debugger_connection(source)).flatten(),
            implied,
        ];

        let in_markup = links.plain.iter().filter(|link| source.is_markup(link.at));
        let in_markup = in_markup.flat_map(|link| unread::markup_load(source, link.at, &link.targets));
        links.unread = found.into_iter().flatten().chain(in_markup).collect();
        for file in links.unread.iter().filter_map(|unread| unread.file) {
            links.files.extend((!links.files.contains(&file)).then_some(file));
        }
        links
    }
}

/// Whether what follows a specifier is an attribute such as `with { type: 'text' }`, by which the module does not run.
fn asks_for_text(after: &str) -> bool {
    let attributes = after.get(1..).unwrap_or_default().trim_start_matches(' ').strip_prefix("with");
    let kind = attributes.and_then(|rest| rest.trim_start_matches([' ', '{']).strip_prefix("type:"));
    kind.and_then(|rest| rest.split(['\'', '"']).nth(1)).is_some_and(|kind| matches!(kind, "text" | "bytes"))
}

pub(super) fn mode_of(hit: Hit, text: &str) -> LoadMode {
    LoadMode::of(text.as_bytes()[hit.at as usize..].starts_with(b"require"))
}

#[cfg(test)]
impl Linker {
    /// A linker for a new folder with these files. The folder lasts as long as the first value.
    pub fn of_files(files: &[(&str, &str)]) -> (tempfile::TempDir, Self) {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [("package.json", "{}")].iter().chain(files) {
            let file = folder.path().join(name);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, text).unwrap();
        }
        let root = folder.path().canonicalize().unwrap();
        let project = crate::detect::project::Project::open(&root, Default::default()).unwrap();
        (folder, Self::new(Modules::new(project.into()), false))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_come_from_the_scan_and_pass_over_examples_in_comments() {
        let text = "import { a } from './b.mjs'\nif (a) {}\nrequire('./b.mjs')\nimport * as all from 'playwright'\nimport(a)\n\
                    /**\n * import { c } from './c.mjs'\n */";
        let (_folder, linker) = Linker::of_files(&[("a.mjs", text), ("b.mjs", ""), ("c.mjs", "")]);
        let [a, b] = ["a.mjs", "b.mjs"].map(|file| linker.modules.file_id(file));
        let links = linker.view(Default::default()).links(a);
        let plain: Vec<_> = links.plain.iter().map(|link| link.targets.clone()).collect();
        let (file, guarded) = (vec![Target::File(b)], vec![Target::Guarded("playwright".into())]);
        assert_eq!(plain, [file.clone(), file, guarded]);
        assert_eq!((&links.files[..], links.computed.len()), (&[b][..], 1));
    }
}
