//! Entries that run alike, and so share one program. A group says how closely that is looked at, and works it out.

use rayon::prelude::*;

use super::configs::Configs;
use super::{closure, inert, plain_imports};
use crate::detect::modules::{Entry, FileId, Memo, Role, View};
use crate::detect::summary::Program;
use crate::detect::values::flow::{Inertness, Look, Question, Scope};
use crate::model::{Step, limits};

/// To judge a program's only entry is to do some of its work twice. That pays for a bundle, in which effects spread far.
const MIN_JUDGED_ENTRY_BYTES: usize = 64 << 10;

/// These numbers depend on the order in which threads come to things, so nothing may be sorted by them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GroupId(usize);

/// What has been worked out about all groups.
#[derive(Default)]
pub struct Groups {
    entries: Memo<Vec<Entry>, Vec<Entry>>,
    closures: Memo<GroupId, Vec<FileId>>,
    hints: Memo<GroupId, bool>,
    plain_browsers: Memo<GroupId, Option<(usize, Vec<Step>)>>,
    inertness: Memo<(FileId, usize), Inertness>,
    programs: Memo<(GroupId, Question, Look, String), Program>,
}

impl Groups {
    pub fn id(&self, entries: Vec<Entry>) -> GroupId {
        GroupId(self.entries.intern(entries))
    }

    pub fn entries(&self, id: GroupId) -> &[Entry] {
        self.entries.interned(id.0)
    }

    /// The program under a number that `Group::program` has given.
    pub fn program(&self, number: usize) -> Option<&Program> {
        self.programs.at(number)
    }
}

pub struct Group<'a> {
    pub id: GroupId,
    pub view: View<'a>,
    pub all: &'a Groups,
    pub configs: &'a Configs,
    pub question: Question,
    /// A first look is enough, if the group is large and hints at no browser.
    pub allows_first_look: bool,
}

impl<'a> Group<'a> {
    fn entries(&self) -> &'a [Entry] {
        self.all.entries(self.id)
    }

    /// The files that it may load. To find them starts parallel work, so no `Memo::get` may be the first to ask.
    fn files(&self) -> &'a [FileId] {
        self.all.closures.get_eagerly(self.id, || closure::files(&self.view, self.entries()))
    }

    fn is_large(&self) -> bool {
        self.files().len() > self.entries().len() + limits::SMALL_PROGRAM
    }

    pub fn look(&self) -> Look {
        let has_hint = || self.files().iter().any(|&file| closure::hints_at_browser(&self.view, file));
        let is_enough = self.allows_first_look && self.is_large() && !self.all.hints.get(self.id, has_hint);
        if is_enough { Look::First } else { Look::Full }
    }

    /// A test runner counts as reading its whole package, so its tests' own reads add little.
    fn question(&self) -> Question {
        if self.entries()[0].role == Role::Test { Question::Runs } else { self.question }
    }

    /// None where it is not worth working out.
    fn inertness(&self, file: FileId) -> Option<&'a Inertness> {
        let is_small = || self.view.source(file).is_ok_and(|source| source.text.len() < MIN_JUDGED_ENTRY_BYTES);
        let is_alone = matches!(self.entries(), [only] if only.file == file) && is_small();
        let judge =
            || self.configs.with_context(self.view.linker, false, |context| inert::judge(&self.view, context, file));
        (self.question() == Question::Runs && !is_alone)
            .then(|| self.all.inertness.get((file, self.view.number), judge))
    }

    /// Works its program out ahead of its use. The files of a large one are judged side by side.
    pub fn prepare(&self, folder: &str) {
        if self.is_large() {
            let scope = Scope::new(self.view.clone(), Question::Runs, None);
            let files = self.files().par_iter().with_min_len(closure::MIN_BATCH);
            files.filter(|&&file| scope.has_seeds(file)).for_each(|&file| _ = self.inertness(file));
        }
        self.program(folder);
    }

    /// Its program in a folder, with the number of that.
    pub fn program(&self, folder: &str) -> (usize, &'a Program) {
        let (question, look, judge) = (self.question(), self.look(), |file| self.inertness(file));
        let key = (self.id, question, look, folder.to_owned());
        let scope = || Scope::new(self.view.clone(), question, None).with_look(look).judged_by(&judge);
        let summarize = || Program::new(scope(), self.entries(), folder);
        (self.all.programs.number(key.clone()), self.all.programs.get(key, summarize))
    }

    /// The first entry whose plain imports lead to a browser, by its place, with the steps from there.
    pub fn plain_browser(&self) -> Option<&'a (usize, Vec<Step>)> {
        let (view, files) = (&self.view, self.files());
        let find = || {
            self.configs.with_context(view.linker, false, |context| {
                plain_imports::to_browser(view, context, self.entries(), files)
            })
        };
        self.all.plain_browsers.get(self.id, find).as_ref()
    }
}
