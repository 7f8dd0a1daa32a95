//! All the files that some entries may load, as far as their plain imports tell.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::needs;
use crate::detect::modules::{Entry, FileId, Target, View};
use crate::detect::syntax::{Source, word_offsets};

/// Fewer files than this are not worth handing to another thread.
pub const MIN_BATCH: usize = 8;

const DRIVERS: [&str; 4] = ["playwright", "puppeteer", "cypress", "chromium"];
/// What stands before such a name in a command line, and seldom in a sentence.
const COMMAND_STARTS: [&str; 11] = ["'", "\"", "`", ".bin/", "&& ", "npx ", "bunx ", "pnpm ", "yarn ", "exec ", "dlx "];

/// The entries, and then what they load. Files that are equally far from them are linked side by side.
pub fn files(view: &View<'_>, entries: &[Entry]) -> Vec<FileId> {
    let mut seen = FxHashSet::default();
    let mut files: Vec<FileId> = entries.iter().map(|entry| entry.file).filter(|&file| seen.insert(file)).collect();
    let mut done = 0;
    while done < files.len() {
        let batch = files[done..].par_iter().with_min_len(MIN_BATCH).filter(|&&file| !view.is_guard(file));
        let loaded: Vec<&[FileId]> = batch.map(|&file| &view.links(file).files[..]).collect();
        done = files.len();
        files.extend(loaded.into_iter().flatten().filter(|&&file| seen.insert(file)));
    }
    files
}

/// Whether a file imports or names a driver, or has a comment that may settle a place.
pub fn hints_at_browser(view: &View<'_>, file: FileId) -> bool {
    let is_driver = |target: &Target| matches!(target, Target::Guarded(_) | Target::Driver(_) | Target::Partial(..));
    let names_driver = |source: &Source| {
        let is_named = |at: usize| {
            source.may_be_code(at as u32) || COMMAND_STARTS.iter().any(|start| source.text[..at].ends_with(start))
        };
        DRIVERS.iter().any(|name| word_offsets(&source.text, name).any(is_named))
    };
    view.is_guard(file)
        || view.links(file).plain.iter().flat_map(|link| &link.targets).any(is_driver)
        || view.source(file).is_ok_and(|source| names_driver(source) || source.text.contains(needs::MARKER))
}
