//! Who imports whom, for a pass that scans every file of the repo and keeps none.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::files::FileId;
use super::link::{View, mode_of};
use super::targets::{Modules, Target};
use crate::detect::syntax::scan::{self, Hit, HitKind};

/// The places in a file's text where a load can be, in code or not. Each has its targets, or None where it is computed.
pub fn scanned_loads(view: &View<'_>, file: &str, text: &str) -> impl Iterator<Item = (u32, Option<Vec<Target>>)> {
    scan::loads(text).into_iter().filter_map(move |hit| match hit.kind {
        HitKind::Literal(span) => Some((hit.at, Some(view.targets(file, &text[span.range()], mode_of(hit, text))))),
        HitKind::Computed | HitKind::Loader => Some((hit.at, None)),
        HitKind::Mention => None,
    })
}

/// For each file, what the pass has noted of those that import it.
pub struct Importers<T>(FxHashMap<FileId, Vec<T>>);

impl<T> Importers<T> {
    pub fn of(&self, file: FileId) -> &[T] {
        self.0.get(&file).map_or(&[], |importers| importers)
    }
}

/// From pairs of an imported file and its importer. Those of one importer stand together.
impl<T: PartialEq> FromIterator<(FileId, T)> for Importers<T> {
    fn from_iter<I: IntoIterator<Item = (FileId, T)>>(imports: I) -> Self {
        let mut by_file: FxHashMap<FileId, Vec<T>> = FxHashMap::default();
        for (file, importer) in imports {
            let importers = by_file.entry(file).or_default();
            importers.extend((importers.last() != Some(&importer)).then_some(importer));
        }
        Self(by_file)
    }
}

impl Modules {
    /// The files that a file's plain specifiers lead to, by the scan alone. It serves where no `View` is at hand.
    pub fn scanned_imports(&self, file: FileId) -> Arc<Vec<FileId>> {
        let from = self.path(file);
        self.project.remember(&format!("imports of {from}"), || {
            let text = self.project.index.text(from).unwrap_or_default();
            let imported = |hit: Hit| {
                let HitKind::Literal(span) = hit.kind else { return None };
                let target = self.target(from, &text[span.range()], mode_of(hit, &text));
                if let Target::File(file) = target { Some(file) } else { None }
            };
            scan::loads(&text).into_iter().filter_map(imported).collect()
        })
    }

    /// The `pending` files and all that they import at any distance, but for those that are `seen`.
    pub fn scanned_closure(&self, mut pending: Vec<FileId>, seen: &mut FxHashSet<FileId>) -> Vec<FileId> {
        let mut found = Vec::new();
        while let Some(file) = pending.pop() {
            if seen.insert(file) {
                found.push(file);
                pending.extend(self.scanned_imports(file).iter());
            }
        }
        found
    }
}
