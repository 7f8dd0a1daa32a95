//! The code that a flow analysis reads.
//!
//! Any slice gives a sound answer, since the flow assumes the worst of all code outside it: that code may call and change
//! whatever it can name. So the choice of a slice costs or gains precision and time, and nothing else.

use crate::detect::modules::{FileId, FileSpan, Target};
use crate::detect::syntax::Name;
use crate::model::Span;

#[derive(Clone, Default)]
pub struct Slice {
    /// The files whose top level is read.
    pub files: Vec<FileSlice>,
    /// What files outside the slice import from those in it.
    pub exposed: Vec<Exposed>,
    /// The files whose exports a tool may call, as it does with a config or a plugin.
    pub libraries: Vec<FileId>,
    /// What a test has replaced with a factory.
    pub mocks: Vec<Target>,
    /// What the computed loads are known to load.
    pub links: Vec<Linked>,
    /// The code outside the slice that mentions `env`, and so may set a variable.
    pub unread_environment: Vec<FileSpan>,
    /// An env file may replace any variable.
    pub overrides_environment: bool,
}

#[derive(Clone)]
pub struct FileSlice {
    pub file: FileId,
    /// A function is read if it overlaps one of these. They are sorted, and apart from one another.
    pub read: Vec<Span>,
    /// The definitions that nothing reaches, sorted.
    pub unreachable: Vec<Span>,
}

#[derive(Clone)]
pub struct Exposed {
    pub module: Target,
    /// None for all its exports.
    pub export: Option<Name>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Linked {
    /// The call that loads it.
    pub place: FileSpan,
    pub target: Target,
    pub is_require: bool,
}

/// What an evaluation has asked for, and so where a larger slice may give a better answer.
#[derive(Clone, Default)]
pub struct Gaps {
    /// The top-level names that it has read, and the functions outside the slice that had a say.
    pub places: Vec<FileSpan>,
    /// The exports that it has read of files outside the slice. None stands for all.
    pub exports: Vec<(FileId, Option<Name>)>,
    /// Something with effects was handed to code outside the slice.
    pub hide_effects: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    Read,
    /// It may run, and is not read.
    Unread,
    Unreachable,
}

impl Slice {
    /// The slice that has all of some files.
    pub fn whole(files: &[FileId]) -> Self {
        let whole = |&file| FileSlice::new(file, vec![Span { start: 0, end: u32::MAX }]);
        Self { files: files.iter().map(whole).collect(), ..Self::default() }
    }

    /// What is exposed of a file that any other may import.
    pub fn all_exports(file: FileId) -> Vec<Exposed> {
        vec![Exposed { module: Target::File(file), export: None }]
    }
}

impl FileSlice {
    pub fn new(file: FileId, read: Vec<Span>) -> Self {
        let mut part = Self { file, read: Vec::new(), unreachable: Vec::new() };
        part.add(&read);
        part
    }

    /// Has more of the file read.
    pub fn add(&mut self, spans: &[Span]) {
        self.read.extend(spans.iter().filter(|span| span.start < span.end));
        self.read.sort_unstable();
        self.read.dedup_by(|next, last| {
            let overlaps = next.start <= last.end;
            last.end = if overlaps { last.end.max(next.end) } else { last.end };
            overlaps
        });
    }

    pub fn coverage(&self, function: Span) -> Coverage {
        let overlaps = |spans: &[Span]| {
            spans
                .get(spans.partition_point(|span| span.end <= function.start))
                .is_some_and(|span| span.start < function.end)
        };
        match () {
            () if overlaps(&self.unreachable) => Coverage::Unreachable,
            () if overlaps(&self.read) => Coverage::Read,
            () => Coverage::Unread,
        }
    }
}
