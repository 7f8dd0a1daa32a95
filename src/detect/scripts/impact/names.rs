//! Which parts of a workspace a text names: by a package's name, or by a path or an alias that leads into it.
//!
//! One scan serves type imports, style sheets, pages and configs alike. It may find too much.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::settings::{is_config, is_tsconfig};
use super::words::{is_word_byte, step_at, text_of, words};
use crate::detect::project::{Changes, EntryKind, Project, parse_json, split_package};
use crate::detect::shell::is_among;
use crate::model::{ChainStep, path};

/// How much of the text before a short name is looked at.
const CONTEXT_BYTES: usize = 400;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RepoPart {
    /// A workspace package, by its index.
    Member(usize),
    /// A file or a folder that lies in no member.
    Shared(String),
}

pub struct Names<'a> {
    project: &'a Project,
    is_member: Vec<bool>,
    /// The members by their names, those that they had before the change, and those of their programs.
    by_name: FxHashMap<String, Vec<usize>>,
    /// The members by the last part of their name or folder, as in `--filter web` and `join(apps, 'web')`.
    by_short_name: FxHashMap<&'a str, Vec<usize>>,
    /// The `paths` of the shared tsconfigs, each with the places that it leads to.
    aliases: FxHashMap<String, Vec<String>>,
    /// The same for those with a `*`, by what stands before it.
    prefix_aliases: Vec<(String, Vec<String>)>,
}

impl<'a> Names<'a> {
    pub fn new(project: &'a Project, changes: &Changes) -> Self {
        let packages = &project.packages;
        // No word leads into a folder such as `my app`, so that one counts as shared.
        let is_member = |at: usize| {
            let dir = &packages.all[at].dir;
            let workspace = packages.workspace(dir).filter(|(root, _)| root != dir);
            workspace.is_some_and(|(_, members)| members.binary_search(&at).is_ok()) && dir.bytes().all(is_word_byte)
        };
        let (by_name, by_short_name, aliases, prefix_aliases) = Default::default();
        let is_member = (0..packages.all.len()).map(is_member).collect();
        let mut names = Self { project, is_member, by_name, by_short_name, aliases, prefix_aliases };
        for (at, package) in packages.all.iter().enumerate().filter(|&(at, _)| names.is_member[at]) {
            let former = changes.former_names.get(&project.index.absolute(&package.file())).into_iter().flatten();
            let bins = package.bins().into_iter().map(|(name, _)| name);
            // Tools add the start themselves: `extends: 'house'` is `eslint-config-house`, and `import 'a'` takes `@types/a`.
            let short = ["-config-", "-plugin-", "-preset-", "@types/"]
                .iter()
                .find_map(|start| package.name()?.split_once(start));
            let nx = project.index.read(&path::join(&package.dir, "project.json")).ok().and_then(parse_json);
            let short = short.map(|(_, name)| name).or(nx.as_ref().and_then(|nx| nx["name"].as_str()));
            let bins = bins.chain(short.map(str::to_owned));
            for name in package.name().map(str::to_owned).into_iter().chain(former.cloned()).chain(bins) {
                names.by_name.entry(name).or_default().push(at);
            }
            for name in package.name().into_iter().chain([&*package.dir]) {
                names.by_short_name.entry(path::file_name(name)).or_default().push(at);
            }
        }
        for file in project.index.files.iter().filter(|file| is_tsconfig(file)) {
            if names.member_around(file).is_none() {
                names.add_aliases(file);
            }
        }
        names
    }

    fn add_aliases(&mut self, tsconfig: &str) {
        let json = self.project.index.read(tsconfig).ok().and_then(parse_json).unwrap_or_default();
        let options = &json["compilerOptions"];
        let base = path::join(path::parent(tsconfig), options["baseUrl"].as_str().unwrap_or_default());
        if self.members_under(&base).next().is_some() && base != path::parent(tsconfig) {
            self.prefix_aliases.push((String::new(), vec![format!("{base}/*")]));
        }
        for (alias, targets) in options["paths"].as_object().into_iter().flatten() {
            let targets = targets.as_array().into_iter().flatten().filter_map(|target| target.as_str());
            // An inherited `baseUrl` is mostly the root.
            let targets = targets.flat_map(|target| [path::join(&base, target), path::normalize(target)]);
            // A word starts after the `~` of `~/*`, and after the `#` of `#ui`.
            let alias = alias.rsplit(|c: char| c.is_ascii() && !is_word_byte(c as u8)).next().unwrap_or_default();
            match alias.split_once('*') {
                Some((start, _)) => self.prefix_aliases.push((start.to_owned(), targets.collect())),
                None => self.aliases.entry(alias.to_owned()).or_default().extend(targets),
            }
        }
    }

    pub fn member_around(&self, place: &str) -> Option<usize> {
        self.project.packages.around(place).find(|&at| self.is_member[at])
    }

    /// The members in a folder, at any depth.
    pub fn members_under(&self, dir: &str) -> impl Iterator<Item = usize> {
        let (all, start) = (&self.project.packages.all, if dir.is_empty() { String::new() } else { format!("{dir}/") });
        let first = all.partition_point(|package| package.dir < start);
        (first..all.len()).take_while(move |&at| all[at].dir.starts_with(&start)).filter(|&at| self.is_member[at])
    }

    pub fn part_at(&self, place: &str) -> RepoPart {
        self.member_around(place).map_or_else(|| RepoPart::Shared(place.to_owned()), RepoPart::Member)
    }

    /// What a file names, each part with the step that says where.
    pub fn in_file(&self, file: &str) -> Vec<(RepoPart, ChainStep)> {
        // `join(dir, '..', 'b')` and `..\b` are both `../b`.
        static JOINT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"\.\.(?:['"`]\s*,\s*['"`]|\\+)"#).expect("the pattern is valid"));
        let Ok(written) = text_of(&self.project.index, file) else {
            let step = "cannot be read, so it may name any package".to_owned();
            return vec![(RepoPart::Shared(String::new()), ChainStep { file: file.to_owned(), line: 1, step })];
        };
        let own = self.member_around(file);
        let inherited = own.is_none().then(|| inherited_part(file, &written)).flatten();
        let text = JOINT.replace_all(inherited.as_deref().unwrap_or(&written), "../");
        let (mut found, mut seen_words) = (Vec::new(), FxHashSet::default());
        let mut seen_parts = FxHashSet::from_iter(own.map(RepoPart::Member));
        for (at, word) in words(&text) {
            // `${apps}/web/a.txt` and `apps + '/web/a.txt'`
            let is_joined = || ["}", "+ '", "+ \""].iter().any(|joint| text[..at].ends_with(joint));
            let rest = word.strip_prefix('/').filter(|rest| rest.contains('/') && rest.contains('.') && is_joined());
            let short = self.by_short_name.get(rest.unwrap_or(word).split('/').next().unwrap_or(word));
            let short = short.filter(|_| rest.is_some() || selects_package(&text[..at])).into_iter().flatten();
            let mut parts: Vec<RepoPart> = short.copied().map(RepoPart::Member).collect();
            // `pnpm -w dev` in a package's config runs a script of the root, and that may use any package.
            let leaves = is_among(word, "-w -r --workspace-root --recursive") && text[..at].ends_with("pnpm ");
            parts.extend(
                (leaves && own.is_some() && file.contains(".config.")).then(|| RepoPart::Shared(String::new())),
            );
            if seen_words.insert(word) {
                parts.extend(self.by_word(word));
                parts.extend(self.by_path(file, own, word));
            }
            parts.retain(|part| seen_parts.insert(part.clone()));
            found.extend(parts.into_iter().map(|part| (part, step_at(file, &written, word))));
        }
        for (word, levels) in climbs(&text).filter(|_| own.is_some()) {
            let above = path::ancestors(path::parent(file)).nth(levels).unwrap_or_default();
            let parts = self.parts_at(above, true).into_iter().filter(|part| seen_parts.insert(part.clone()));
            found.extend(parts.map(|part| (part, step_at(file, &written, word))));
        }
        found
    }

    /// What a word names as a package's name or as an alias.
    fn by_word(&self, word: &str) -> Vec<RepoPart> {
        // pnpm's filters may have dots around a name, and a `*` in it.
        let name = split_package(word.rsplit("node_modules/").next().unwrap_or(word).trim_matches('.')).0;
        let mut parts: Vec<RepoPart> =
            self.by_name.get(name).into_iter().flatten().copied().map(RepoPart::Member).collect();
        if let Some((start, _)) = name.split_once('*').filter(|(start, _)| start.starts_with('@')) {
            let mut fitting = Vec::from_iter(self.by_name.iter().filter(|(name, _)| name.starts_with(start)));
            fitting.sort_unstable();
            parts.extend(fitting.into_iter().flat_map(|(_, members)| members).copied().map(RepoPart::Member));
        }
        parts.extend(self.aliases.get(word).into_iter().flatten().flat_map(|place| self.parts_at(place, true)));
        for (rest, targets) in
            self.prefix_aliases.iter().filter_map(|(start, to)| Some((word.strip_prefix(start)?, to)))
        {
            let places = targets.iter().map(|target| path::normalize(&target.replacen('*', rest, 1)));
            parts.extend(places.flat_map(|place| self.parts_at(&place, false)));
        }
        parts
    }

    /// What a word names as a path: from its file, from its package, or from the top.
    fn by_path(&self, file: &str, own: Option<usize>, word: &str) -> Vec<RepoPart> {
        if !word.contains('/') && word != ".." && (own.is_some() || !word.contains('.')) {
            return Vec::new();
        }
        let (packages, dir) = (&self.project.packages, path::parent(file));
        // A variable may stand before the first slash, as in `${root}/packages/*`.
        let fixed = word.split_once('*').map_or(word, |(start, _)| path::parent(start)).trim_start_matches('/');
        if path::normalize(fixed).is_empty() {
            return Vec::new();
        }
        // A config at the top lists all packages, as in `projects: ['packages/*']`. That ties none to another.
        let takes_many = own.is_some() || !is_config(file) || self.members_under(dir).next().is_none();
        let mut parts = self.parts_at(&path::join(dir, fixed), takes_many);
        let in_package = path::join(packages.nearest(dir).map_or("", |package| &package.dir), fixed);
        if fixed.starts_with("..") {
            // In `src/a.ts`, `from '..'` means the package itself.
            parts.extend(self.parts_at(&in_package, takes_many && word.contains('*')));
        } else if own.is_none() || self.project.index.kind(&in_package).is_none() {
            let tops = [packages.workspace(dir).map_or("", |(root, _)| root), ""];
            parts.extend(tops.into_iter().flat_map(|top| self.parts_at(&path::join(top, fixed), takes_many)));
        }
        parts
    }

    /// What lies at a path that may lack its extension. A folder with members in it counts only with `takes_many`.
    pub fn parts_at(&self, place: &str, takes_many: bool) -> Vec<RepoPart> {
        let index = &self.project.index;
        if let Some(member) = self.member_around(place) {
            return vec![RepoPart::Member(member)];
        }
        match index.kind(place) {
            Some(EntryKind::Dir) if !takes_many && self.members_under(place).next().is_some() => Vec::new(),
            Some(EntryKind::Unwalked) => vec![self.part_at(&index.real(place))],
            Some(_) => vec![RepoPart::Shared(place.to_owned())],
            None => {
                let namesakes = index.starting_with(&format!("{}.", path::without_extension(place)));
                namesakes.iter().map(|file| self.part_at(file)).collect()
            }
        }
    }
}

/// The calls that go up from a file's own folder as `..` does, each with how far: `dirname(__dirname)`, `.parent.parent`.
fn climbs(text: &str) -> impl Iterator<Item = (&str, usize)> {
    static CLIMB: LazyLock<Regex> = LazyLock::new(|| {
        let calls = r"dirname\((?:[a-z.]*dirname\()*(?:(?<folder>__dirname|import\.meta\.dirname|here|HERE)\))?";
        let of_python = r"__file__\)(?:\.[a-z]+\(\))?(?:(?:\.parent)+(?-u:\b)|\.parents\[(?<levels>[0-9])\])";
        Regex::new(&format!("{calls}|{of_python}")).expect("the pattern is valid")
    });
    CLIMB.captures_iter(text).filter_map(|found| {
        let word = found.get_match().as_str();
        let steps = word.matches("dirname(").count() + word.matches(".parent").count();
        let counted = steps - usize::from(found.name("folder").is_none());
        let levels = found.name("levels").map_or(Some(counted), |levels| levels.as_str().parse().ok())?;
        (levels > 0).then_some((word, levels))
    })
}

/// The text of a shared manifest or tsconfig, without the keys that do not hold for the packages below it. An alias names
/// a package only where it is used.
fn inherited_part(file: &str, text: &str) -> Option<String> {
    let is_known = is_tsconfig(file) || path::file_name(file) == "package.json";
    let mut json = is_known.then(|| parse_json(text.to_owned()))??;
    json.as_object_mut()?.retain(|key, _| !is_among(key, "scripts workspaces references"));
    if let Some(options) = json.get_mut("compilerOptions").and_then(|options| options.as_object_mut()) {
        options.remove("paths");
    }
    Some(json.to_string())
}

/// Whether a short name such as `web` means a package after this text. Elsewhere it is only a word.
fn selects_package(before: &str) -> bool {
    static SELECTING: LazyLock<Regex> = LazyLock::new(|| {
        let part_of_path = r#"(?:join|resolve)\([^\n]*['"`]|(?:join|resolve)\([^)]*['"`]|[\w)'"] ?/ ?['"]"#;
        let argument = r#"(?:[ '"]--?[A-Za-z][A-Za-z-]*|workspace|cd|(?:nx|moon) [a-z:-]+)[ =,'"]+"#;
        let implicit = r#"implicitDependencies[^\]]*""#;
        Regex::new(&format!("(?:{part_of_path}|{argument}|{implicit})$")).expect("the pattern is valid")
    });
    SELECTING.is_match(&before[before.floor_char_boundary(before.len().saturating_sub(CONTEXT_BYTES))..])
}
