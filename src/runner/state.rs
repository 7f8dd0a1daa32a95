//! Digests of the work tree, which tell whether an earlier result still holds.
//!
//! They cover paths and content and no times, so two checkouts of one commit agree.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rayon::prelude::*;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use super::paths::show_path;
use crate::process::files::SCRATCH_PREFIX;

/// Ends each line of a QA document that a run wrote.
pub const QA_LINE_MARK: &str = "<!-- guardlint -->";

/// The digest of each file, by its path from the root.
pub struct FileDigests(BTreeMap<String, u128>);

impl FileDigests {
    /// Every file that is not ignored, or that git tracks, but for the reports of other runs.
    pub fn of_work_tree(root: &Path) -> Self {
        let mut files = not_ignored(root);
        files.extend(tracked(root));
        Self::of_files(root, files.into_par_iter().filter(|path| !is_written_by_a_run(path)))
    }

    pub fn of_files(root: &Path, files: impl IntoParallelIterator<Item = PathBuf>) -> Self {
        Self(files.into_par_iter().filter_map(|path| Some((show_path(root, &path), digest_file(&path)?))).collect())
    }

    pub fn digest(&self, excludes: &[String]) -> String {
        let mut hasher = Xxh3::new();
        for (path, digest) in self.0.iter().filter(|(path, _)| !excludes.contains(path)) {
            hasher.update(path.as_bytes());
            hasher.update(&[0]);
            hasher.update(&digest.to_le_bytes());
        }
        format!("{:032x}", hasher.digest128())
    }
}

fn not_ignored(root: &Path) -> BTreeSet<PathBuf> {
    // Rules above the root belong to something else if there is no git repo, or one that ignores the whole root.
    let in_git = root.ancestors().any(|dir| dir.join(".git").exists());
    let by_git = in_git.then(|| walk(root, true)).filter(|paths| paths.iter().any(|path| path.is_file()));
    by_git.unwrap_or_else(|| walk(root, false))
}

fn walk(root: &Path, in_git: bool) -> BTreeSet<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(root);
    walk.hidden(false).ignore(false).require_git(in_git).parents(in_git).git_global(in_git).current_dir(root);
    walk.filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        name != ".git" && name != "node_modules" && !name.starts_with(SCRATCH_PREFIX)
    });
    walk.build().flatten().map(ignore::DirEntry::into_path).collect()
}

fn tracked(root: &Path) -> Vec<PathBuf> {
    let listed = Command::new("git").args(["ls-files", "-z"]).current_dir(root).stdin(Stdio::null()).output();
    let names = listed.map(|listed| listed.stdout).unwrap_or_default();
    String::from_utf8_lossy(&names).split_terminator('\0').map(|name| root.join(name)).collect()
}

/// Shards that share a folder do not know each other's reports by name, so these are known by what they hold.
fn is_written_by_a_run(path: &Path) -> bool {
    const LOOKED_AT: u64 = 64 * 1024;
    let start = || {
        let mut start = Vec::new();
        path.is_file().then(|| File::open(path)?.take(LOOKED_AT).read_to_end(&mut start))?.ok()?;
        Some(String::from_utf8_lossy(&start).into_owned())
    };
    let holds = |test: fn(&str) -> bool| start().is_some_and(|start| test(&start));
    // `--format json > FILE` makes the file before the run starts, and fills it after.
    let is_or_will_be = |test| holds(test) || holds(str::is_empty);
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("json") => is_or_will_be(|text| text.starts_with("{\n  \"version\": 1,\n  \"verdict\": ")),
        Some("xml") => {
            is_or_will_be(|text| text.lines().nth(1).is_some_and(|l| l.starts_with("<testsuites name=\"guardlint\"")))
        }
        Some("md") => holds(is_qa_document),
        _ => false,
    }
}

/// A sample in a code block, as in a manual, makes no QA document.
pub fn is_qa_document(text: &str) -> bool {
    let mut is_code = false;
    text.lines().any(|line| {
        is_code ^= line.starts_with("```") || line.starts_with("~~~");
        !is_code && line.starts_with("- ") && line.ends_with(QA_LINE_MARK)
    })
}

/// `None` for what is gone, and for folders, FIFOs and their like.
fn digest_file(path: &Path) -> Option<u128> {
    let link = fs::read_link(path).ok().map(|target| xxh3_128(target.as_os_str().as_encoded_bytes()));
    let Some(metadata) = fs::metadata(path).ok().filter(Metadata::is_file) else { return link };
    let mut hasher = Xxh3::new();
    hasher.update(&[u8::from(is_executable(&metadata))]);
    if File::open(path).and_then(|mut file| io::copy(&mut file, &mut hasher)).is_err() {
        hasher.update(format!("unreadable {} {:?}", metadata.len(), metadata.modified().ok()).as_bytes());
    }
    Some(hasher.digest128() ^ link.unwrap_or(0))
}

#[cfg(unix)]
fn is_executable(metadata: &Metadata) -> bool {
    std::os::unix::fs::PermissionsExt::mode(&metadata.permissions()) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &Metadata) -> bool {
    false
}
