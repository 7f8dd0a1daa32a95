//! All the repo's packages, and the workspaces that tie them together.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use yaml_rust2::Yaml;

use super::index::Index;
use super::manifest::{MANIFESTS, Package};
use super::specifier::split_package;
use super::workspace::{Workspace, pnpm_settings};
use crate::model::{UsageError, path};

#[derive(Default)]
pub struct Packages {
    /// Sorted by folder.
    pub all: Vec<Package>,
    /// Each `package.json` that cannot be read, with an error that names it.
    pub broken: Vec<(String, String)>,
    /// The folder of each workspace, with its members.
    workspaces: FxHashMap<String, Workspace>,
    by_dir: FxHashMap<String, usize>,
    by_name: FxHashMap<String, Vec<usize>>,
    dependencies: Vec<Vec<usize>>,
    dependents: Vec<Vec<usize>>,
    /// The programs that the linked packages and the root's install, each with its file and its package.
    bins: FxHashMap<String, Vec<(String, usize)>>,
    /// The packages that an install would link into `node_modules`, by the name they get there.
    linked: FxHashMap<String, usize>,
    /// The version ranges in pnpm's catalogs, by the catalog's and the dependency's name.
    catalogs: FxHashMap<(String, String), String>,
}

impl Packages {
    /// Every script, as the index of its package and its own index there.
    pub fn script_places(&self) -> Vec<(usize, usize)> {
        let packages = self.all.iter().enumerate();
        packages.flat_map(|(at, package)| (0..package.scripts.len()).map(move |index| (at, index))).collect()
    }

    pub fn script_id(&self, (at, index): (usize, usize)) -> String {
        self.all[at].script_id(&self.all[at].scripts[index].name)
    }

    pub(super) fn read(index: &Index) -> Result<Self, UsageError> {
        let files: Vec<&String> = index.files.iter().filter(|file| is_manifest(index, file)).collect();
        let read = |file: &&String| {
            let text = index.read(file).map_err(|error| format!("{file}: {error}"));
            text.and_then(|text| Package::parse(file, &text)).map_err(|error| ((*file).clone(), error))
        };
        let (mut all, broken): (Vec<Package>, Vec<(String, String)>) = files
            .par_iter()
            .map(read)
            .partition_map(|result| result.map_or_else(rayon::iter::Either::Right, rayon::iter::Either::Left));
        if let Some((_, error)) = broken.iter().find(|(file, _)| file == "package.json") {
            return Err(UsageError::new(error).with_help("mend the JSON; no script can be listed without it"));
        }
        all.sort_unstable_by(|a, b| a.dir.cmp(&b.dir));
        let by_dir = all.iter().enumerate().map(|(at, package)| (package.dir.clone(), at)).collect();
        let mut packages = Self { all, broken, by_dir, ..Self::default() };
        for (at, name) in packages.all.iter().enumerate().filter_map(|(at, package)| Some((at, package.name()?))) {
            packages.by_name.entry(name.to_owned()).or_default().push(at);
        }
        packages.find_workspaces(index);
        packages.link();
        Ok(packages)
    }

    fn find_workspaces(&mut self, index: &Index) {
        let declares = |file: &&String| matches!(path::file_name(file), "pnpm-workspace.yaml" | "lerna.json");
        let mut roots: Vec<&str> = index.files.iter().filter(declares).map(|file| path::parent(file)).collect();
        roots.extend(
            self.all
                .iter()
                .filter(|package| package.json.get("workspaces").is_some())
                .map(|package| package.dir.as_str()),
        );
        roots.sort_unstable();
        roots.dedup();
        let broken: Vec<&str> = self.broken.iter().map(|(file, _)| file.as_str()).collect();
        for root in roots {
            let (pnpm, own) = (pnpm_settings(index, root), self.at(root).map(|at| &self.all[at]));
            self.catalogs.extend(catalogs(&pnpm));
            let Some(workspace) = Workspace::read(index, root, own, &pnpm, &self.all, &broken) else { continue };
            for (name, member) in
                workspace.members.iter().filter_map(|&member| Some((self.all[member].name()?, member)))
            {
                self.linked.entry(name.to_owned()).or_insert(member);
            }
            self.workspaces.insert(root.to_owned(), workspace);
        }
    }

    fn link(&mut self) {
        self.dependents = vec![Vec::new(); self.all.len()];
        for (at, package) in self.all.iter().enumerate() {
            let mut dependencies = Vec::new();
            for (name, range) in package.dependencies() {
                let target = match range.split_once(':') {
                    Some(("file" | "link" | "portal" | "workspace", dir)) if !dir.starts_with(['*', '^', '~']) => {
                        let renamed = dir.rsplit_once('@').and_then(|(real, _)| self.linked(real));
                        renamed.or_else(|| self.at(&path::join(&package.dir, dir)).filter(|&other| other != at))
                    }
                    Some(("workspace", _)) if !self.linked.contains_key(name) => self.named(name).first().copied(),
                    _ => None,
                };
                if let Some(target) = target {
                    self.linked.entry(name.to_owned()).or_insert(target);
                }
                let real = range.strip_prefix("npm:").map_or(name, |real| split_package(real).0);
                let members = self.workspace(&package.dir).map_or(&[][..], |(_, members)| members);
                dependencies.extend(self.named(real).iter().filter(|other| members.binary_search(other).is_ok()));
                dependencies.extend(target);
            }
            dependencies.sort_unstable();
            dependencies.dedup();
            dependencies.iter().for_each(|&other: &usize| self.dependents[other].push(at));
            self.dependencies.push(dependencies);
        }
        let owners = self.linked.values().copied().chain(self.at(""));
        for at in owners.collect::<BTreeSet<_>>() {
            for (name, file) in self.all[at].bins() {
                self.bins.entry(name).or_default().push((file, at));
            }
        }
    }

    /// The packages that have this name.
    pub fn named(&self, name: &str) -> &[usize] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The repo's packages that a package depends on directly.
    pub fn dependencies(&self, at: usize) -> &[usize] {
        &self.dependencies[at]
    }

    /// The published packages that one depends on, directly or through other published ones.
    pub fn published_behind(&self, at: usize) -> BTreeSet<usize> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![at]);
        while let Some(at) = pending.pop() {
            pending.extend(self.dependencies[at].iter().filter(|&&it| self.all[it].is_published() && found.insert(it)));
        }
        found
    }

    pub fn dependents(&self, at: usize) -> &[usize] {
        &self.dependents[at]
    }

    /// A file that cannot be read, and that may hide a member of the workspace around `dir`.
    pub fn unread_in_workspace(&self, dir: &str) -> Option<&str> {
        path::ancestors(dir).find_map(|dir| self.workspaces.get(dir))?.unread.as_deref()
    }

    /// The package whose folder is `dir`.
    pub fn at(&self, dir: &str) -> Option<usize> {
        match self.all.first() {
            Some(first) if dir.is_empty() => first.dir.is_empty().then_some(0),
            _ => self.by_dir.get(dir).copied(),
        }
    }

    /// The packages that hold the folder `dir`, nearest first.
    pub fn around<'a>(&'a self, dir: &'a str) -> impl Iterator<Item = usize> + 'a {
        path::ancestors(dir).filter_map(|dir| self.at(dir))
    }

    pub fn nearest(&self, dir: &str) -> Option<&Package> {
        self.around(dir).next().map(|at| &self.all[at])
    }

    /// Whether a package around the folder `dir` has `name` among its dependencies.
    pub fn is_declared(&self, dir: &str, name: &str) -> bool {
        self.around(dir).any(|at| self.all[at].declares(name))
    }

    /// The folder and the members of the nearest workspace that holds `dir`.
    pub fn workspace(&self, dir: &str) -> Option<(&str, &[usize])> {
        let found = path::ancestors(dir).find_map(|dir| self.workspaces.get_key_value(dir));
        found.map(|(root, workspace)| (root.as_str(), workspace.members.as_slice()))
    }

    pub fn linked(&self, name: &str) -> Option<usize> {
        self.linked.get(name).copied()
    }

    /// The files of the repo that the program `name` may be in `dir`. Among namesakes, that of a dependency comes first.
    pub fn bins(&self, dir: &str, name: &str) -> Vec<&str> {
        let all = self.bins.get(name).map_or(&[][..], Vec::as_slice);
        let is_used_by = |user: usize, at: usize| at == user || self.dependencies[user].contains(&at);
        let user = self.around(dir).find(|&user| all.iter().any(|&(_, at)| is_used_by(user, at)));
        all.iter().filter(|&&(_, at)| user.is_none_or(|user| is_used_by(user, at))).map(|(file, _)| &**file).collect()
    }

    pub fn linked_names(&self) -> impl Iterator<Item = &str> {
        self.linked.keys().map(String::as_str)
    }

    /// The version range of the dependency `name` in `dir`, through pnpm's catalogs.
    fn range<'a>(&'a self, dir: &str, name: &str) -> Option<&'a str> {
        let range = self.around(dir).find_map(|at| self.all[at].range(name))?;
        let catalog =
            range.strip_prefix("catalog:").map(|catalog| if catalog.is_empty() { "default" } else { catalog });
        catalog.map_or(Some(range), |catalog| Some(self.catalogs.get(&(catalog.to_owned(), name.to_owned()))?))
    }

    /// The package that `name` stands for in `dir`, where a dependency installs it under an `npm:` alias.
    pub fn alias_of<'a>(&'a self, dir: &str, name: &str) -> Option<&'a str> {
        Some(split_package(self.range(dir, name)?.strip_prefix("npm:")?).0)
    }

    /// The major version of the dependency `name` in `dir`, where its range allows only one: `^5.1.0`.
    pub fn major_version(&self, dir: &str, name: &str) -> Option<u32> {
        let range = self.range(dir, name).filter(|range| !range.contains(' '))?;
        range.trim_start_matches(['^', '~']).split('.').next()?.parse().ok()
    }
}

/// pnpm also takes a manifest in YAML or JSON5, where a folder has no package.json.
fn is_manifest(index: &Index, file: &str) -> bool {
    let has = |dir: &str, name: &str| index.position(&path::join(dir, name)).is_some();
    let (dir, name) = (path::parent(file), path::file_name(file));
    let is_first = || MANIFESTS.into_iter().find(|name| has(dir, name)) == Some(name);
    let uses_pnpm = || path::ancestors(dir).any(|dir| has(dir, "pnpm-workspace.yaml") || has(dir, "pnpm-lock.yaml"));
    MANIFESTS.contains(&name) && !file.contains("node_modules/") && (name == MANIFESTS[0] || is_first() && uses_pnpm())
}

fn catalogs(pnpm: &Yaml) -> impl Iterator<Item = ((String, String), String)> {
    fn entries(map: &Yaml) -> impl Iterator<Item = (&str, &Yaml)> {
        map.as_hash().into_iter().flatten().filter_map(|(key, value)| Some((key.as_str()?, value)))
    }
    let catalogs = entries(&pnpm["catalogs"]).chain([("default", &pnpm["catalog"])]);
    catalogs.flat_map(|(catalog, ranges)| {
        entries(ranges)
            .filter_map(move |(name, range)| Some(((catalog.to_owned(), name.to_owned()), range.as_str()?.to_owned())))
    })
}
