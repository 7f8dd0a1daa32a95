//! Finds the repo's files: all but `.git`, `node_modules`, its other worktrees and what `.gitignore` names, plus all
//! that git tracks.

use std::path::{Path, PathBuf};

use std::sync::Mutex;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::checkout::{Checkout, git_in};
use super::read::{on_disk, read_text};
use crate::model::path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Dir,
    /// A symlink, or something ignored: only the disk knows what it is.
    Unwalked,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unreadable {
    pub path: String,
    pub reason: String,
}

#[derive(Default)]
pub struct Walked {
    /// Sorted. FIFOs and the like are among them, so that reading them can be refused aloud.
    pub files: Vec<String>,
    /// Folders that were walked, symlinks, and whatever was ignored.
    pub others: Vec<(String, EntryKind)>,
    /// The repo's other worktrees. `others` has them as folders, but they were not entered.
    pub worktrees: Vec<String>,
    /// Symlinks, other than `node_modules`.
    pub links: Vec<String>,
    pub unreadable: Vec<Unreadable>,
    pub notices: Vec<String>,
}

/// The `.gitignore` files from a folder up to the root.
struct Ignores<'a> {
    dir: &'a str,
    rules: Gitignore,
    outer: Option<&'a Ignores<'a>>,
}

/// Where a walk starts, and where it may go.
struct Bounds<'a> {
    root: &'a Path,
    checkout: Checkout,
    named: &'a [PathBuf],
}

impl Bounds<'_> {
    fn leaves_out(&self, dir: &str) -> bool {
        let place = self.root.join(dir);
        !dir.is_empty()
            && self.checkout.has_sibling_at(&place)
            && !self.named.iter().any(|named| named.starts_with(&place))
    }
}

/// `named` holds real paths.
pub fn walk(root: &Path, named: &[PathBuf]) -> Walked {
    let found = Mutex::new(Walked::default());
    let tracked = std::thread::scope(|scope| {
        let git = scope.spawn(|| tracked_files(root));
        walk_dir(&Bounds { root, checkout: Checkout::around(root), named }, "", None, &found);
        git.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    let mut found = found.into_inner().unwrap_or_else(std::sync::PoisonError::into_inner);
    found.files.sort_unstable();
    match tracked {
        Ok(list) => add_tracked(root, &list, &mut found),
        Err(error) => found.notices.push(format!("ignored files that git tracks were not read: {error}")),
    }
    found.links.sort_unstable();
    found.unreadable.sort_unstable();
    found
}

/// The files of `root` that lie in no nested checkout, sorted.
pub fn own_files(root: &Path) -> Vec<String> {
    let Walked { mut files, others, .. } = walk(root, &[]);
    let entries = others.iter().map(|(entry, _)| entry);
    let checkouts: Vec<&str> = entries.filter_map(|entry| entry.strip_suffix("/.git")).collect();
    files.retain(|file| checkouts.iter().all(|dir| path::strip_dir(file, dir).is_none()));
    files
}

fn walk_dir(bounds: &Bounds, dir: &str, outer: Option<&Ignores<'_>>, found: &Mutex<Walked>) {
    let root = bounds.root;
    let lock = || found.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    let entries = match list(&root.join(dir)) {
        Ok(entries) => entries,
        Err(error) => return lock().unreadable.push(Unreadable { path: dir.to_owned(), reason: error.to_string() }),
    };
    if entries.iter().any(|(name, _)| name == ".git") && bounds.leaves_out(dir) {
        return lock().worktrees.push(dir.to_owned());
    }
    let has_rules = entries.iter().any(|(name, _)| name == ".gitignore");
    let own = has_rules.then(|| Ignores { dir, rules: read_rules(&root.join(dir).join(".gitignore")), outer });
    let ignores = own.as_ref().or(outer);
    let links = entries.iter().filter(|(name, kind)| *kind == EntryKind::Unwalked && name != "node_modules");
    let mut links: Vec<String> = links.map(|(name, _)| path::join(dir, name)).collect();
    let (mut files, mut others) = (Vec::new(), Vec::new());
    for (name, kind) in entries {
        let is_skipped = matches!(&name[..], ".git" | "node_modules");
        let path = if dir.is_empty() { name } else { [dir, "/", &name].concat() };
        match kind {
            _ if is_skipped || is_ignored(ignores, &path, kind == EntryKind::Dir) => {
                others.push((path, EntryKind::Unwalked))
            }
            EntryKind::File => files.push(path),
            kind => others.push((path, kind)),
        }
    }
    rayon::scope(|scope| {
        for (path, _) in others.iter().filter(|(_, kind)| *kind == EntryKind::Dir) {
            scope.spawn(move |_| walk_dir(bounds, path, ignores, found));
        }
    });
    let mut found = lock();
    found.links.append(&mut links);
    found.files.append(&mut files);
    found.others.append(&mut others);
}

fn list(dir: &Path) -> std::io::Result<Vec<(String, EntryKind)>> {
    let entries = std::fs::read_dir(on_disk(dir))?.map(|entry| {
        let entry = entry?;
        let kind = match entry.file_type() {
            Ok(kind) if kind.is_dir() => EntryKind::Dir,
            Ok(kind) if kind.is_symlink() => EntryKind::Unwalked,
            _ => EntryKind::File,
        };
        Ok((entry.file_name().into_string().unwrap_or_else(|name| name.to_string_lossy().into_owned()), kind))
    });
    entries.collect()
}

/// Like git, this passes over a file or a line that it cannot read. That can only add files.
pub(super) fn read_rules(file: &Path) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    for line in read_text(file).unwrap_or_default().split(['\n', '\r']) {
        let _ = builder.add_line(None, line);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

fn is_ignored(ignores: Option<&Ignores<'_>>, file: &str, is_dir: bool) -> bool {
    let matches = std::iter::successors(ignores, |ignores| ignores.outer)
        .map(|ignores| ignores.rules.matched(path::strip_dir(file, ignores.dir).unwrap_or(file), is_dir));
    matches.into_iter().find(|found| !found.is_none()).is_some_and(|found| found.is_ignore())
}

/// The NUL-separated paths in git's index; none outside a git repo.
pub fn tracked_files(root: &Path) -> Result<Vec<u8>, String> {
    let is_repo = |git: &Path| git.is_file() || git.join("HEAD").exists();
    if !root.ancestors().any(|dir| is_repo(&dir.join(".git"))) {
        return Ok(Vec::new());
    }
    let output = git_in(root)
        .args(["-c", "core.fsmonitor=false", "ls-files", "-z"])
        .output()
        .map_err(|error| format!("cannot run git: {error}"))?;
    let complaint = || String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or("git failed").to_owned();
    if output.status.success() { Ok(output.stdout) } else { Err(complaint()) }
}

fn add_tracked(root: &Path, list: &[u8], found: &mut Walked) {
    let list = String::from_utf8_lossy(list);
    // Both lists are sorted, so one pass finds the files that the walk left out.
    let mut walked = found.files.iter().peekable();
    let left_out = list.split_terminator('\0').filter(|&file| {
        while walked.next_if(|seen| seen.as_str() < file).is_some() {}
        walked.peek().is_none_or(|seen| *seen != file)
    });
    let is_file = |file: &&str| root.join(file).symlink_metadata().is_ok_and(|metadata| metadata.is_file());
    let tracked: Vec<String> = left_out.filter(is_file).map(str::to_owned).collect();
    if !tracked.is_empty() {
        found.files.extend(tracked);
        found.files.sort();
        found.files.dedup();
    }
}
