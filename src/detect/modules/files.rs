//! Gives each file, and each piece of inline code, a number.

use std::sync::Arc;

use crate::detect::project::Index;
use crate::model::{Memo, Span};

/// The numbers depend on the order in which threads come to the files, so nothing may be sorted by them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(u32);

impl FileId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A span of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileSpan {
    pub file: FileId,
    pub span: Span,
}

/// A file that the walk found has its place in the index for a number. The others come after those.
pub struct Files {
    index: Arc<Index>,
    /// Each path, with the text of `node -e`, which has no file.
    others: Memo<(String, Option<Arc<str>>)>,
}

impl Files {
    pub fn new(index: &Arc<Index>) -> Self {
        Self { index: index.clone(), others: Memo::default() }
    }

    pub fn id(&self, path: &str, inline: Option<&str>) -> FileId {
        let other = || self.index.files.len() as u32 + self.others.number((path.to_owned(), inline.map(Arc::from)));
        FileId(self.index.position(path).filter(|_| inline.is_none()).map_or_else(other, |at| at as u32))
    }

    fn other(&self, id: FileId) -> Option<&(String, Option<Arc<str>>)> {
        Some(self.others.key(id.0.checked_sub(self.index.files.len() as u32)?))
    }

    pub fn path(&self, id: FileId) -> &str {
        self.other(id).map_or_else(|| &self.index.files[id.index()], |(path, _)| path)
    }

    pub fn inline(&self, id: FileId) -> Option<&Arc<str>> {
        self.other(id)?.1.as_ref()
    }
}
