//! What the walk found, arranged for look-ups that need no system call.

use std::cell::LazyCell;
use std::hash::BuildHasher;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use hashbrown::HashTable;
use ignore::gitignore::Gitignore;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::read;
use super::walk::{EntryKind, Walked, read_rules};
use crate::detect::pattern::glob::{self, Globs};
use crate::model::{Memo, path};

pub struct Index {
    pub root_dir: PathBuf,
    /// The root's absolute path.
    pub root: String,
    /// Sorted.
    pub files: Vec<String>,
    /// The place of each in `files`, by the hash of its path.
    positions: OnceLock<HashTable<usize>>,
    /// All paths as one text, and where each starts.
    all_paths: OnceLock<(String, Vec<usize>)>,
    others: FxHashMap<String, EntryKind>,
    /// The symlinks and whatever was ignored, sorted.
    unwalked: Vec<String>,
    /// The symlinks, sorted.
    pub links: Vec<String>,
    /// Files that are read from here and not from the disk. They may lie outside the root.
    pub supplied: FxHashMap<String, Arc<str>>,
    /// Each file is read from the disk once, so all stages see the same bytes.
    texts: Texts,
    first_lines: Texts,
    /// The `.gitignore` of each folder.
    rules: Memo<String, Gitignore>,
    /// The files that match a glob, by its folder and the rest.
    matches: Memo<(String, String), Vec<String>>,
}

/// An error is kept by its parts, since it cannot be cloned.
type Texts = Memo<String, Result<Arc<str>, (io::ErrorKind, String)>>;

fn read_once(texts: &Texts, file: &str, read: impl FnOnce() -> io::Result<Arc<str>>) -> io::Result<Arc<str>> {
    let outcome = texts.get_by(file, || read().map_err(|error| (error.kind(), error.to_string())));
    outcome.clone().map_err(|(kind, message)| io::Error::new(kind, message))
}

fn with_prefix<'p>(sorted: &'p [String], prefix: &str) -> &'p [String] {
    let rest = &sorted[sorted.partition_point(|file| file.as_str() < prefix)..];
    &rest[..rest.partition_point(|file| file.starts_with(prefix))]
}

pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

impl Index {
    pub(super) fn new(root: &Path, found: Walked) -> Self {
        let unwalked = found.others.iter().filter(|(_, kind)| *kind == EntryKind::Unwalked);
        let mut unwalked: Vec<String> = unwalked.map(|(entry, _)| entry.clone()).collect();
        unwalked.sort_unstable();
        unwalked.retain(|entry| found.files.binary_search(entry).is_err());
        let worktrees = found.worktrees.into_iter().map(|dir| (dir, EntryKind::Unwalked));
        let others = found.others.into_iter().chain(worktrees).collect();
        let (files, links, supplied) = (found.files, found.links, FxHashMap::default());
        Self {
            root_dir: root.to_owned(),
            root: slashed(root),
            files,
            positions: OnceLock::new(),
            all_paths: OnceLock::new(),
            others,
            unwalked,
            links,
            supplied,
            texts: Memo::default(),
            first_lines: Memo::default(),
            rules: Memo::default(),
            matches: Memo::default(),
        }
    }

    /// Takes `text` for the file at an absolute path, as for one that a command is about to write.
    pub fn supply(&mut self, absolute: &str, text: &str) {
        let file = self.relative(absolute).to_owned();
        if let (None, Err(at)) = (self.kind(&file), self.files.binary_search(&file)) {
            self.files.insert(at, file.clone());
            (self.positions, self.all_paths, self.matches) = Default::default();
            self.others.extend(path::ancestors(path::parent(&file)).map(|dir| (dir.to_owned(), EntryKind::Dir)));
        }
        self.supplied.insert(file, text.into());
    }

    pub fn disk_path(&self, file: &str) -> PathBuf {
        self.root_dir.join(file)
    }

    pub fn absolute(&self, file: &str) -> String {
        path::resolve(&self.root, file)
    }

    /// The root-relative form of a normalised absolute path; one outside the root stays as it is.
    pub fn relative<'a>(&self, absolute: &'a str) -> &'a str {
        path::strip_dir(absolute, &self.root).unwrap_or(absolute)
    }

    pub fn position(&self, file: &str) -> Option<usize> {
        let hash_at = |&at: &usize| FxBuildHasher.hash_one(self.files[at].as_str());
        let positions = self.positions.get_or_init(|| {
            let mut positions = HashTable::with_capacity(self.files.len());
            (0..self.files.len()).for_each(|at| _ = positions.insert_unique(hash_at(&at), at, hash_at));
            positions
        });
        positions.find(FxBuildHasher.hash_one(file), |&at| self.files[at] == file).copied()
    }

    /// What the walk knows of a path. None means that nothing is there.
    pub fn kind(&self, file: &str) -> Option<EntryKind> {
        if self.supplied.contains_key(file) {
            return Some(EntryKind::File);
        } else if path::is_absolute(file) {
            return Some(EntryKind::Unwalked);
        }
        let kind_of =
            |known: &str| if known.is_empty() { Some(EntryKind::Dir) } else { self.others.get(known).copied() };
        let nearest = path::ancestors(file).find_map(|known| Some((known, kind_of(known)?)));
        match nearest {
            Some((known, EntryKind::Dir)) if known.len() < file.len() => self.position(file).map(|_| EntryKind::File),
            found => found.map(|(_, kind)| kind),
        }
    }

    pub fn is_file(&self, file: &str) -> bool {
        self.kind(file).is_some_and(|kind| {
            kind == EntryKind::File || kind == EntryKind::Unwalked && self.disk_path(file).is_file()
        })
    }

    pub fn is_dir(&self, dir: &str) -> bool {
        self.kind(dir)
            .is_some_and(|kind| kind == EntryKind::Dir || kind == EntryKind::Unwalked && self.disk_path(dir).is_dir())
    }

    /// The path with every symlink resolved, as far as it exists.
    pub fn real(&self, file: &str) -> String {
        let real =
            (self.kind(file) == Some(EntryKind::Unwalked)).then(|| dunce::canonicalize(self.disk_path(file)).ok());
        real.flatten().map_or_else(|| file.to_owned(), |real| self.relative(&slashed(&real)).to_owned())
    }

    /// Where a symlink points, whether or not anything is there.
    pub fn link_target(&self, link: &str) -> Option<String> {
        let target = slashed(&std::fs::read_link(self.disk_path(link)).ok()?);
        Some(self.relative(&path::resolve(path::parent(&self.absolute(link)), &target)).to_owned())
    }

    /// The files whose path starts with `prefix`.
    pub fn starting_with(&self, prefix: &str) -> &[String] {
        with_prefix(&self.files, prefix)
    }

    /// The files whose path has `part` in it. One search through all paths is much quicker than one in each.
    pub fn containing(&self, part: &str) -> Vec<&String> {
        let (text, starts) = self.all_paths.get_or_init(|| {
            let starts = self.files.iter().scan(0, |at, file| Some(std::mem::replace(at, *at + file.len() + 1)));
            (self.files.join("\0"), starts.collect())
        });
        let places = memchr::memmem::find_iter(text.as_bytes(), part);
        let mut found: Vec<usize> =
            places.filter_map(|at| starts.partition_point(|&start| start <= at).checked_sub(1)).collect();
        found.dedup();
        found.into_iter().map(|at| &self.files[at]).collect()
    }

    /// False only where the path of no file, walked or not, starts with `prefix`.
    pub fn may_start(&self, prefix: &str) -> bool {
        let has_one = |sorted: &[String]| {
            sorted
                .get(sorted.partition_point(|file| file.as_str() < prefix))
                .is_some_and(|file| file.starts_with(prefix))
        };
        has_one(&self.files) || has_one(&self.unwalked) || self.kind(path::parent(prefix)) == Some(EntryKind::Unwalked)
    }

    /// The ignored entries of walked folders whose path starts with `prefix`. Code that lists a folder finds them too.
    pub fn ignored(&self, prefix: &str) -> impl Iterator<Item = &String> + use<'_> {
        with_prefix(&self.unwalked, prefix).iter().filter(|entry| self.links.binary_search(entry).is_err())
    }

    /// Whether git would ignore a path at which nothing is yet, as it does `dist` before a build.
    pub fn would_ignore(&self, file: &str) -> bool {
        let by_rules_of = |dir: &str| {
            let rules = self.rules.get_by(dir, || read_rules(&self.disk_path(dir).join(".gitignore")));
            let inner = path::strip_dir(file, dir).unwrap_or(file);
            path::ancestors(inner).any(|part| !part.is_empty() && rules.matched(part, true).is_ignore())
        };
        self.kind(file).is_none() && path::ancestors(path::parent(file)).any(by_rules_of)
    }

    /// The ignored entries and the symlinks in `dir`, at any depth.
    pub fn unwalked_under(&self, dir: &str) -> &[String] {
        if dir.is_empty() { &self.unwalked } else { with_prefix(&self.unwalked, &[dir, "/"].concat()) }
    }

    /// The files in `dir`, at any depth.
    pub fn under(&self, dir: &str) -> &[String] {
        if dir.is_empty() { &self.files } else { self.starting_with(&[dir, "/"].concat()) }
    }

    /// The names in a folder, each with whether it is a folder too.
    pub fn entries(&self, dir: &str) -> Vec<(&str, bool)> {
        let inside = self.under(dir).iter().filter_map(|file| path::strip_dir(file, dir));
        let mut entries: Vec<_> =
            inside.map(|rest| rest.split_once('/').map_or((rest, false), |(name, _)| (name, true))).collect();
        entries.dedup();
        entries
    }

    /// The files that match a glob that is relative to the folder `dir`.
    pub fn glob(&self, dir: &str, glob: &str) -> Vec<&str> {
        let (base, rest) = self.split_glob(dir, glob);
        if rest.is_empty() {
            return self.position(&base).map(|at| self.files[at].as_str()).into_iter().collect();
        }
        // To compile a glob costs more than to rule out thousands of files by their ending.
        let (ending, globs) = (glob::ending(rest), LazyCell::new(|| Globs::new([rest])));
        let fits = |file: &&String| {
            file.ends_with(ending) && path::strip_dir(file, &base).is_some_and(|inner| globs.may_match(inner))
        };
        let find = || {
            let ignored = self.ignored(&base).filter(fits).filter(|file| self.is_file(file));
            self.under(&base).iter().filter(fits).chain(ignored).cloned().collect()
        };
        self.matches.get((base.clone(), rest.to_owned()), find).iter().map(String::as_str).collect()
    }

    /// A glob's fixed folder, relative to the root, and what is left of the glob. Only that rest may hold magic.
    pub fn split_glob<'g>(&self, dir: &str, glob: &'g str) -> (String, &'g str) {
        let (dir, glob) = path::strip_dir(glob, &self.root).map_or((dir, glob), |inside| ("", inside));
        let fixed = glob::base(glob);
        (path::resolve(dir, fixed), glob[fixed.len()..].trim_start_matches('/'))
    }

    pub fn text(&self, file: &str) -> io::Result<Arc<str>> {
        read_once(&self.texts, file, || self.read_afresh(file))
    }

    /// A copy of a file's text.
    pub fn read(&self, file: &str) -> io::Result<String> {
        self.text(file).map(|text| String::from(&*text))
    }

    /// The text as it is now. It is not kept, which suits a pass over every file of the repo.
    pub fn read_afresh(&self, file: &str) -> io::Result<Arc<str>> {
        self.supplied.get(file).cloned().map_or_else(|| read::read_shared(&self.disk_path(file)), Ok)
    }

    /// As `text`, for one of several passes over every file. A large text is not kept, since its memory costs more than to
    /// open it again.
    pub fn text_in_passing(&self, file: &str) -> io::Result<Arc<str>> {
        const KEPT_BYTES: usize = 8 << 10;
        if self.texts.result(self.texts.number_by(file)).get().is_some() {
            return self.text(file);
        }
        let text = self.read_afresh(file)?;
        if text.len() <= KEPT_BYTES { read_once(&self.texts, file, || Ok(text)) } else { Ok(text) }
    }

    /// As `read`, for a file that may hold bytes which are no text.
    pub fn read_any(&self, file: &str) -> io::Result<String> {
        read::read_start(&self.disk_path(file), None)
    }

    /// Enough of a file to hold its `#!` line.
    pub fn read_first_line(&self, file: &str) -> io::Result<String> {
        let read =
            || self.supplied.get(file).cloned().map_or_else(|| read::read_start(&self.disk_path(file), Some(512)), Ok);
        read_once(&self.first_lines, file, read).map(|text| text.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_once_whether_or_not_that_works() {
        let folder = tempfile::tempdir().unwrap();
        let (index, write) =
            (Index::new(folder.path(), Walked::default()), |file, text| std::fs::write(folder.path().join(file), text));
        write("a", "first").unwrap();
        assert!(index.read("a").is_ok() && index.read("b").is_err());
        write("a", "second").and(write("b", "late")).unwrap();
        assert_eq!(index.read("a").unwrap(), "first");
        assert_eq!(index.read("b").unwrap_err().kind(), io::ErrorKind::NotFound);
    }
}
