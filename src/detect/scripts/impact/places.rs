//! What it means for a gate that it reads a file, a folder or a pattern.

use percent_encoding::percent_decode_str;
use rustc_hash::FxHashSet;

use super::changed::{Changed, lies_at};
use super::doubts::Doubt;
use super::words::{step_at, text_of, words};
use crate::detect::pattern;
use crate::detect::project::{EntryKind, Project, package_of_path};
use crate::detect::tools::is_behind_link;
use crate::model::{ChainStep, Memo, path};

/// As many symlinks in a row as Linux follows.
const MAX_LINKS: usize = 40;

/// The answers are shared by all gates. Each place is an absolute path that may hold wildcards.
pub struct Places<'a> {
    project: &'a Project,
    changed: &'a Changed<'a>,
    behind_links: Memo<String, Vec<String>>,
    changes: Memo<String, Option<ChainStep>>,
    named_from_places: Memo<String, Option<Vec<ChainStep>>>,
    named_from_files: Memo<(String, CountedPaths), Option<Vec<ChainStep>>>,
}

/// Which paths in a text count.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum CountedPaths {
    /// Those with `../`.
    Climbing,
    Quoted,
}

impl<'a> Places<'a> {
    pub fn new(project: &'a Project, changed: &'a Changed<'a>) -> Self {
        let (behind_links, changes, named_from_places, named_from_files) = Default::default();
        Self { project, changed, behind_links, changes, named_from_places, named_from_files }
    }

    /// Whether a place may be any file of a package, as `join(root, name)` may.
    fn is_unbounded(&self, place: &str) -> bool {
        let folder = self.project.index.relative(pattern::prefix(place).trim_end_matches('/'));
        place.starts_with(pattern::ANY) || place.ends_with(pattern::ANY) && self.project.packages.at(folder).is_some()
    }

    pub fn change(&self, place: &str) -> Option<ChainStep> {
        let find = || match self.is_unbounded(place) {
            false => {
                self.with_targets(place).iter().cloned().chain(climbed(place)).find_map(|place| self.changed.at(&place))
            }
            // `${root}/styles/a.css` is known by its end.
            true => Some(place)
                .filter(|place| pattern::suffix(place).contains('/'))
                .and_then(|place| self.changed.at(place)),
        };
        self.changes.get(place.to_owned(), find).clone()
    }

    /// The doubt about a place, with words that follow its name.
    pub fn doubt(&self, place: &str) -> Option<(Doubt, &'static str)> {
        let (index, packages) = (&self.project.index, &self.project.packages);
        if self.is_unbounded(place) {
            let doubt = if place.starts_with(pattern::ANY) { Doubt::Anywhere } else { Doubt::Other };
            return Some((doubt, "may be any file"));
        }
        self.with_targets(place).iter().map(|place| index.relative(place)).find_map(|file| {
            match package_of_path(file) {
                Some((name, _)) if !pattern::is_exact(name) || name.starts_with('@') && !name.contains('/') => {
                    Some((Doubt::Anywhere, "may lead into any workspace package"))
                }
                Some((name, _)) => packages.linked(name).map(|_| (Doubt::Other, "may lead into a workspace package")),
                None if path::ancestors(file).any(|part| path::file_name(part) == ".git") => {
                    Some((Doubt::Anywhere, "is part of git's history"))
                }
                None if path::is_absolute(file) || is_behind_link(index, file) => None,
                None => (index.kind(file) == Some(EntryKind::Unwalked) && index.position(file).is_none()
                    || index.would_ignore(file))
                .then_some((Doubt::BuildOutput, "is ignored by git, and may be built from any file")),
            }
        })
    }

    /// A place, what it means as part of a URL, and where the symlinks in it and on the way to it lead.
    fn with_targets(&self, place: &str) -> &[String] {
        self.behind_links.get(place.to_owned(), || {
            let (mut all, mut seen, mut next) = (vec![place.to_owned()], FxHashSet::default(), 0);
            let index = &self.project.index;
            let in_url =
                index.relative(place).split(['?', '#']).next().filter(|file| !path::file_name(file).is_empty());
            let in_url = in_url.map(|file| index.absolute(&percent_decode_str(file).decode_utf8_lossy()));
            all.extend(in_url.filter(|file| file != place));
            for _ in 0..MAX_LINKS {
                let targets: Vec<String> = all[next..].iter().flat_map(|place| self.targets(place)).collect();
                next = all.len();
                all.extend(targets.into_iter().filter(|target| seen.insert(target.clone())));
            }
            all
        })
    }

    fn targets(&self, place: &str) -> Vec<String> {
        let index = &self.project.index;
        let (place, start) = (index.relative(place), index.relative(pattern::prefix(place)));
        let target = |link: &String| {
            let is_inside = link.starts_with(start) && (!pattern::is_exact(place) || lies_at(link, place));
            let rest = path::strip_dir(place, link).or(is_inside.then_some(""))?;
            Some(index.absolute(&path::join(&index.link_target(link)?, rest)))
        };
        index.links.iter().filter_map(target).collect()
    }

    /// The steps to a changed file that a path with `../` names, in a file at a place. A link checker follows such paths.
    pub fn named_from(&self, place: &str) -> Option<Vec<ChainStep>> {
        let index = &self.project.index;
        let in_place = |place: &String| {
            let files = index.starting_with(index.relative(pattern::prefix(place))).iter();
            let mut files = files.filter(|file| lies_at(&index.absolute(file), place));
            files.find_map(|file| self.named_in(file, CountedPaths::Climbing))
        };
        self.named_from_places.get(place.to_owned(), || self.with_targets(place).iter().find_map(in_place)).clone()
    }

    /// The steps to a changed file that a path in the text of `file` names.
    pub fn named_in(&self, file: &str, paths: CountedPaths) -> Option<Vec<ChainStep>> {
        let find = || {
            let text = text_of(&self.project.index, file).ok()?;
            let mut named = words(&text).filter(|&(at, word)| match paths {
                CountedPaths::Climbing => word.contains("../"),
                CountedPaths::Quoted => text[..at].ends_with(['\'', '"', '`', '}']),
            });
            named.find_map(|(at, word)| {
                // The name in `../+page.svelte` starts with what ends a word.
                let whole = text[at..].split(|c: char| c.is_whitespace() || "'\"`)".contains(c)).next();
                let word = whole.filter(|_| word.ends_with("../")).unwrap_or(word);
                self.changed.named_by(word).map(|change| vec![step_at(file, &text, word), change])
            })
        };
        self.named_from_files.get((file.to_owned(), paths), find).clone()
    }
}

/// What `a/b/*/c.txt` is where its wildcard stands for `..` or `../..`.
fn climbed(place: &str) -> impl Iterator<Item = String> {
    let parts = pattern::prefix(place).strip_suffix('/').zip(pattern::suffix(place).strip_prefix('/'));
    let parts = parts.filter(|_| !pattern::is_exact(place));
    parts.into_iter().flat_map(|(dir, rest)| path::ancestors(dir).map(move |above| path::join(above, rest)))
}
