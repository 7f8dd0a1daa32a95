//! What a flow graph is asked, and which files it may look at for the answer.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::detect::modules::{FileId, Link, Target, Unread, View};
use crate::detect::syntax::scan;
use crate::detect::values::library;
use crate::detect::values::term::{Kind, LoaderKind, Term};
use crate::model::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Question {
    /// What running some files loads and starts.
    Runs,
    /// The same, and which files that reads.
    Reads,
    /// What one file's own code loads and starts, whatever other files do with its exports.
    Alone,
    /// What one file's loaders load, whoever calls them.
    Loads,
    /// What a module exports.
    Exports,
}

impl Question {
    /// Whether an effect counts only where running code gets to it.
    pub fn follows_calls(self) -> bool {
        matches!(self, Self::Runs | Self::Reads)
    }

    pub fn sees_spawns(self) -> bool {
        self.follows_calls() || self == Self::Alone
    }
}

/// How far the effects of a program are followed towards its start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Look {
    /// As far as `budget.rs` allows. There may be more effects than it finds.
    First,
    Full,
}

/// What a file's own loads and spawns come to, whoever calls them.
#[derive(Default)]
pub struct Inertness {
    /// They come to nothing, apart from loading `loads`.
    pub is_inert: bool,
    pub loads: Vec<FileId>,
    /// The spawns that start nothing that matters.
    pub spawns: Vec<Span>,
}

/// Gives a file's inertness, or none where that is not worth working out.
pub type Judge<'a> = &'a (dyn Fn(FileId) -> Option<&'a Inertness> + Sync);

/// How closely a token is followed. Code that only handles tokens of no interest stays asleep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    #[default]
    None,
    /// Every write to it must be seen.
    Writes,
    /// So must every read and call, since something in it is followed.
    Uses,
    /// It can have an effect, or holds something that can.
    Hot,
}

/// Gives the files of the repo that may import a file.
pub type Importers<'a> = &'a (dyn Fn(FileId) -> Vec<FileId> + Sync);

pub struct Scope<'a> {
    pub view: View<'a>,
    pub question: Question,
    pub look: Look,
    /// The files that the flow starts with.
    starts: FxHashSet<FileId>,
    /// Where any file of the repo may take part, and not just those that the first ones load.
    repo: Option<Importers<'a>>,
    /// The files that may be loaded, and the importers of each.
    pub files: Vec<FileId>,
    importers: FxHashMap<FileId, Vec<FileId>>,
    /// Those of them from which some import leads to a seed.
    hot_files: FxHashSet<FileId>,
    judge: Option<Judge<'a>>,
    judged: FxHashMap<FileId, &'a Inertness>,
}

impl<'a> Scope<'a> {
    pub fn new(view: View<'a>, question: Question, repo: Option<Importers<'a>>) -> Self {
        Self {
            view,
            question,
            look: Look::Full,
            starts: FxHashSet::default(),
            repo,
            files: Vec::new(),
            importers: FxHashMap::default(),
            hot_files: FxHashSet::default(),
            judge: None,
            judged: FxHashMap::default(),
        }
    }

    pub fn judged_by(self, judge: Judge<'a>) -> Self {
        Self { judge: Some(judge), ..self }
    }

    pub fn with_look(self, look: Look) -> Self {
        Self { look, ..self }
    }

    pub fn start_with(&mut self, files: &[FileId]) {
        self.starts.extend(files);
    }

    pub fn starts_with(&self, file: FileId) -> bool {
        self.starts.contains(&file)
    }

    /// Takes in a file with all that it may load, and gives the files that are new.
    pub fn add(&mut self, file: FileId) -> Vec<FileId> {
        if self.repo.is_some() {
            let added = Vec::from_iter((!self.files.contains(&file)).then_some(file));
            self.files.extend(&added);
            return added;
        }
        let (mut added, mut next, mut pending) = (self.view.extend(file, &mut self.importers), 0, Vec::new());
        while let Some(&file) = added.get(next) {
            next += 1;
            let has_seeds = self.has_seeds(file);
            let judged = self.judge.filter(|_| has_seeds).and_then(|judge| judge(file));
            self.judged.extend(judged.map(|judged| (file, judged)));
            let computed = judged.filter(|judged| judged.is_inert).map_or(&[][..], |judged| &judged.loads);
            for &loaded in computed {
                added.extend(self.view.extend(loaded, &mut self.importers));
                self.importers.entry(loaded).or_default().push(file);
            }
            let loads_hot_file =
                self.view.links(file).files.iter().chain(computed).any(|&loaded| self.is_hot_file(loaded));
            let is_live = has_seeds && !judged.is_some_and(|judged| judged.is_inert) || self.unread(file).is_some();
            pending.extend((is_live || loads_hot_file || self.view.source(file).is_err()).then_some(file));
        }
        self.files.extend(&added);
        while let Some(file) = pending.pop() {
            if self.hot_files.insert(file) {
                pending.extend(&self.importers[&file]);
            }
        }
        added
    }

    pub fn has(&self, file: FileId) -> bool {
        if self.repo.is_some() { self.files.contains(&file) } else { self.importers.contains_key(&file) }
    }

    pub fn importers(&self, file: FileId) -> Vec<FileId> {
        self.repo.map_or_else(|| self.importers.get(&file).cloned().unwrap_or_default(), |importers| importers(file))
    }

    pub fn is_hot_file(&self, file: FileId) -> bool {
        self.hot_files.contains(&file)
    }

    /// Whether the flow looks into a file. What the guard does is known already.
    pub fn enters(&self, file: FileId) -> bool {
        self.question == Question::Exports || !self.view.is_guard(file)
    }

    /// Whether the exhaustive path reads all of a file for seeds, in place of the scan.
    pub fn is_searched(&self, file: FileId) -> bool {
        self.question.follows_calls() || self.question != Question::Exports && self.files.first() == Some(&file)
    }

    pub fn is_harmless_spawn(&self, file: FileId, call: Span) -> bool {
        self.judged.get(&file).is_some_and(|judged| judged.spawns.contains(&call))
    }

    /// The offsets in a file at which an effect may start, in order.
    pub fn seeds(&self, file: FileId) -> Vec<u32> {
        let is_inert =
            |judged: &&Inertness| judged.is_inert && !judged.loads.iter().any(|&loaded| self.is_hot_file(loaded));
        let mut seeds = if self.judged.get(&file).is_some_and(is_inert) { Vec::new() } else { self.own_seeds(file) };
        seeds.extend(self.unread(file).map(|unread| unread.at));
        seeds.sort_unstable();
        seeds
    }

    /// The first place at which a file has others run in a way that is not followed, if they may have effects.
    pub fn unread(&self, file: FileId) -> Option<&'a Unread> {
        let matters = |unread: &&Unread| unread.file.is_none_or(|run| self.is_hot_file(run));
        (self.question.sees_spawns() && self.enters(file)).then(|| self.view.links(file))?.unread.iter().find(matters)
    }

    fn own_seeds(&self, file: FileId) -> Vec<u32> {
        if self.question == Question::Exports || !self.enters(file) {
            return Vec::new();
        }
        let (links, Ok(source)) = (self.view.links(file), self.view.source(file)) else { return Vec::new() };
        let matters = |link: &Link, target: &Target| match target {
            Target::File(file) => self.view.is_guard(*file) && self.is_effect(target),
            // `import { it } from 'node:test'` takes nothing that runs other files.
            Target::Harmless(name) if self.is_followed_package(target) => scan::imported_words(&source.text, link.at)
                .is_none_or(|mut words| words.any(|word| self.is_followed_export(name, word))),
            _ => self.is_effect(target) || self.is_followed_package(target),
        };
        let is_seed =
            |link: &&Link| link.targets.iter().any(|target| matters(link, target)) && source.may_be_code(link.at);
        let imports = links.plain.iter().filter(is_seed);
        let spawns = if self.question.sees_spawns() { &links.spawns[..] } else { &[] };
        imports.map(|link| link.at).chain(links.computed.iter().chain(spawns).copied()).collect()
    }

    /// Whether loading the target may be an effect in itself.
    pub fn is_effect(&self, target: &Target) -> bool {
        match target {
            Target::Guarded(_) => true,
            Target::Partial(name, _) => {
                self.view.modules().guarded.is_test_package(name) && self.question == Question::Loads
            }
            _ if !self.question.sees_spawns() => false,
            Target::File(file) => self.is_hot_file(*file) || self.view.is_guard(*file),
            Target::Harmless(_) | Target::Data(_) => false,
            _ => true,
        }
    }

    /// Whether the target is a package whose exports can have effects.
    pub fn is_followed_package(&self, target: &Target) -> bool {
        matches!(target, Target::Harmless(name) | Target::Partial(name, _) if self.interest_in(&library::module(name)) > Interest::None)
    }

    fn is_followed_export(&self, module: &str, name: &str) -> bool {
        self.interest_in(&library::member(&library::module(module), name)) > Interest::None
    }

    pub fn has_seeds(&self, file: FileId) -> bool {
        !self.own_seeds(file).is_empty()
    }

    /// How closely a value of the runtime or of a package is followed.
    pub fn interest_in(&self, value: &Term) -> Interest {
        let is_hot = match (value.kind(), self.question) {
            (_, Question::Exports) | (Kind::Loader(LoaderKind::Resolve), _) => false,
            (Kind::Loader(kind), Question::Loads) => matches!(kind, LoaderKind::Import | LoaderKind::Require),
            (Kind::External(name), _) if library::leads_to_loader(name) => return Interest::Uses,
            (Kind::External(name), Question::Loads) => {
                let is_test_package = |module| self.view.modules().guarded.is_test_package(module);
                return if name.strip_suffix(':').is_some_and(is_test_package) {
                    Interest::Uses
                } else {
                    Interest::None
                };
            }
            (_, Question::Loads) => false,
            (Kind::External(name), question) => {
                let is_hot_module = |module| library::runs_code(module) || library::launchers(module).is_some();
                name.strip_suffix(':').is_some_and(is_hot_module)
                    || question == Question::Reads && library::reads_files(name)
            }
            _ => true,
        };
        if is_hot { Interest::Hot } else { Interest::None }
    }
}
