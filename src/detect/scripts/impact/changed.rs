//! Looks changed files up. No look-up goes through all of them, and each answer is the last step of a chain.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::settings;
use crate::detect::pattern::{self, glob::Globs};
use crate::detect::project::{Index, Project};
use crate::detect::shell::is_among;
use crate::detect::syntax::Dialect;
use crate::model::{ChainStep, path};

pub struct Changed<'a> {
    pub index: &'a Index,
    /// Absolute and sorted.
    files: &'a [String],
    /// For an absolute folder, a changed file that has a say in how all code below it runs.
    settings: FxHashMap<String, &'a str>,
    /// For the absolute path of a config, a changed file that it extends.
    extending: FxHashMap<String, &'a str>,
    /// The deleted files, by what a specifier needs to spell of them.
    deleted: FxHashMap<&'a str, &'a str>,
    /// The first deleted file that was code, and one deleted config of each absolute folder.
    deleted_code: Option<&'a str>,
    deleted_configs: FxHashMap<&'a str, &'a str>,
    /// The deleted files, and the folders that have gone with them, each with one such file.
    gone: BTreeMap<&'a str, &'a str>,
    /// Each way to end the path of a changed file, such as `b/c.txt` for `a/b/c.txt`, with that file. Sorted.
    endings: Vec<(&'a str, &'a str)>,
}

impl<'a> Changed<'a> {
    pub fn new(project: &'a Project, files: &'a [String]) -> Self {
        let (index, all) = (&*project.index, files.iter().map(String::as_str));
        let extending = settings::extending(project, files);
        let configs = extending.iter().map(|(config, &file)| (config.as_str(), file));
        let settings = configs.chain(all.clone().map(|file| (file, file)));
        let settings =
            settings.filter_map(|(config, file)| Some((settings::folder_ruled_by(config)?.to_owned(), file)));
        let deleted = all.clone().filter(|file| index.kind(index.relative(file)).is_none());
        let mut endings = Vec::from_iter(all.flat_map(|file| {
            let first = file.len() - index.relative(file).len();
            let starts = file.match_indices('/').map(|(at, _)| at + 1).filter(move |&start| start >= first);
            starts.map(move |start| (&file[start..], file))
        }));
        endings.sort_unstable();
        let folders = deleted.clone().flat_map(|file| {
            let above = path::ancestors(path::parent(file)).take_while(|dir| index.kind(index.relative(dir)).is_none());
            above.chain([file]).map(move |place| (place, file))
        });
        let gone = folders.collect();
        let is_code = |file: &&str| Dialect::of_path(file).is_some() || is_among(path::extension(file), "json sh");
        let deleted_code = deleted.clone().find(is_code);
        let configs = deleted.clone().filter(|file| settings::is_config(file));
        let deleted_configs = configs.map(|file| (path::parent(file), file)).collect();
        let (settings, deleted) = (settings.collect(), deleted.map(|file| (stem(file), file)).collect());
        Self { index, files, settings, extending, deleted, deleted_code, deleted_configs, gone, endings }
    }

    pub fn step(&self, absolute: &str) -> ChainStep {
        let file = self.index.relative(absolute);
        let step = if self.index.kind(file).is_none() { "was deleted" } else { "has changed" };
        ChainStep { file: file.to_owned(), line: 1, step: step.to_owned() }
    }

    /// The paths from the root.
    pub fn all(&self) -> impl Iterator<Item = &'a str> {
        self.files.iter().map(|file| self.index.relative(file))
    }

    /// The first that some globs of the config cover. Those that start with `!` take files away.
    pub fn covered_by(&self, globs: &[String]) -> Option<ChainStep> {
        let (wanted, unwanted) = (Globs::new(globs.iter().filter(|glob| !glob.starts_with('!'))), left_out_by(globs));
        let fits = |file: &&str| (!wanted.is_sound || wanted.covers(file)) && !unwanted.covers(file);
        self.all().find(fits).map(|file| self.step(file))
    }

    /// A file itself, a symlink or a submodule on the way to it, or a config that it extends.
    pub fn file(&self, file: &str) -> Option<ChainStep> {
        let absolute = self.index.absolute(file);
        let is_changed = |place: &&str| self.files.binary_search_by(|known| known.as_str().cmp(place)).is_ok();
        let found = path::ancestors(&absolute).find(is_changed).or_else(|| self.extending.get(&absolute).copied());
        found.map(|place| self.step(place))
    }

    /// What lies at or under an absolute path, which may hold wildcards and lack its extension.
    pub fn at(&self, place: &str) -> Option<ChainStep> {
        let start = pattern::prefix(place);
        let rest = &self.files[self.files.partition_point(|file| file.as_str() < start)..];
        let inside = rest.iter().take_while(|file| file.starts_with(start)).find(|file| lies_at(file, place));
        inside.map(|file| self.step(file)).or_else(|| self.file(place))
    }

    /// A change by which an absolute path, or the folder that holds it, may have come or gone.
    pub fn existence_of(&self, place: &str) -> Option<ChainStep> {
        if pattern::is_exact(place) {
            let gone = path::ancestors(path::parent(place)).find_map(|dir| self.gone.get(dir));
            return gone.map(|file| self.step(file)).or_else(|| self.at(place));
        }
        let start = path::parent(pattern::prefix(place));
        let mut gone = self.gone.range(start..).take_while(|(gone, _)| gone.starts_with(start));
        let found = gone.find(|(gone, _)| [place, path::parent(place)].iter().any(|it| pattern::matches(it, gone)));
        found.map(|(_, file)| self.step(file))
    }

    /// A manifest, a lockfile or a config that holds for a file.
    pub fn settings_of(&self, file: &str) -> Option<ChainStep> {
        path::ancestors(&self.index.absolute(file)).find_map(|dir| self.settings.get(dir)).map(|file| self.step(file))
    }

    /// A deleted file that a specifier meant before it came to mean `file`: `a.js`, where `a/index.ts` is left.
    pub fn predecessor_of(&self, file: &str) -> Option<ChainStep> {
        self.deleted.get(stem(&self.index.absolute(file))).map(|file| self.step(file))
    }

    /// A deleted file that may be what a gate now fails to find.
    pub fn deleted_code(&self) -> Option<ChainStep> {
        self.deleted_code.map(|file| self.step(file))
    }

    /// A deleted config that a tool would have found from an absolute folder.
    pub fn deleted_config(&self, dir: &str) -> Option<ChainStep> {
        path::ancestors(dir).find_map(|dir| self.deleted_configs.get(dir)).map(|file| self.step(file))
    }

    /// A file that a path may lead to from some folder: `../assets` names `web/assets/logo.png`.
    pub fn named_by(&self, word: &str) -> Option<ChainStep> {
        let named = path::normalize(word.rsplit("../").next()?.split('*').next()?.trim_matches('/'));
        // A link to `a.html` may mean `a.md`, and an import of `a.js` may mean `a.ts`.
        let named = named.strip_suffix(".html").or(named.strip_suffix(".js")).unwrap_or(&named);
        let named = Some(named.trim_end_matches('.')).filter(|named| !named.is_empty())?;
        let rest = &self.endings[self.endings.partition_point(|(ending, _)| *ending < named)..];
        let mut rests = rest.iter().map_while(|(ending, file)| Some((ending.strip_prefix(named)?, file)));
        rests.find(|(rest, _)| !rest.starts_with(char::is_alphanumeric)).map(|(_, file)| self.step(file))
    }
}

/// The globs of a list that start with `!`.
pub fn left_out_by(globs: &[String]) -> Globs {
    Globs::certain(globs.iter().filter_map(|glob| glob.strip_prefix('!')))
}

pub fn lies_at(file: &str, place: &str) -> bool {
    path::ancestors(file).chain([path::without_extension(file)]).any(|part| pattern::matches(place, part))
}

fn stem(file: &str) -> &str {
    path::without_extension(file).trim_end_matches("/index")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_is_a_file_a_folder_or_a_pattern() {
        for place in ["/r/data/a.json", "/r/data/a", "/r/data", &pattern::of_glob("/r/*/a.json")] {
            assert!(lies_at("/r/data/a.json", place), "{place}");
        }
        assert!(!lies_at("/r/database/a.json", "/r/data"));
    }
}
