//! What a specifier means for the question of browsers.

use std::sync::Arc;

use super::files::{FileId, Files};
use super::generated::Generated;
use super::guarded::{self, Guarded, LAUNCHERS};
use super::lockfile::Lockfiles;
use super::mappings::Mappings;
use super::mdx;
use super::resolve::{LoadMode, Resolved, Resolver, Rules};
use crate::detect::pattern::{self, ANY};
use crate::detect::project::{Package, Project, split_package};
use crate::detect::syntax::{Dialect, Grammar};
use crate::model::{Memo, path};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    File(FileId),
    /// A guarded package, with any subpath.
    Guarded(String),
    /// Another package that starts a browser.
    Driver(String),
    /// A package that starts a browser only through these exports.
    Partial(String, &'static [&'static str]),
    /// A builtin without `node:`, or any other package with its subpath. Empty where the name is not known.
    Harmless(String),
    /// JSON or another asset, by its path from the root.
    Data(String),
    /// What cannot be looked at, in words that follow "imports ".
    Unknown(String),
    /// A file that is not there, and that no source is known for.
    Missing(String),
    /// It could be anything.
    Unbounded,
}

/// A grammar, a shader or the like, which a bundler's plugin turns into data. Other languages that can import are not.
fn is_asset(file: &str) -> bool {
    Dialect::of_path(file).is_none()
        && !matches!(
            path::extension(file),
            "" | "es6" | "gs" | "mdx" | "coffee" | "civet" | "marko" | "gjs" | "gts" | "res"
        )
}

/// Whether a specifier is a package's name or an alias, and not a path.
pub(super) fn is_bare(specifier: &str) -> bool {
    !path::is_relative(specifier) && !path::is_absolute(specifier) && !specifier.starts_with(ANY)
}

pub struct Modules {
    pub project: Arc<Project>,
    pub guarded: Guarded,
    /// The guard's files, by their real paths.
    guards: Vec<String>,
    /// The folders of the repo's own copies of Vitest's browser providers.
    providers: Vec<String>,
    files: Files,
    pub(super) resolver: Resolver,
    pub(super) mappings: Mappings,
    pub(super) lockfiles: Lockfiles,
    generated: Generated,
    /// The files that each path with wildcards may mean.
    pub(super) matched: Memo<String, Vec<Target>>,
}

impl Modules {
    pub fn new(project: Arc<Project>) -> Self {
        let real = |guard: &String| project.index.real(project.index.relative(&project.index.absolute(guard)));
        let is_provider = |package: &&Package| package.name().is_some_and(|name| name.starts_with("@vitest/browser"));
        Self {
            guarded: Guarded::new(&project.config),
            guards: project.config.guard.iter().map(real).collect(),
            providers: project.packages.all.iter().filter(is_provider).map(|package| package.dir.clone()).collect(),
            files: Files::new(&project.index),
            resolver: Resolver::new(&project.index, &project.packages),
            lockfiles: Lockfiles::default(),
            generated: Generated::default(),
            matched: Memo::default(),
            mappings: Mappings::new(&project),
            project,
        }
    }

    pub fn file_id(&self, path: &str) -> FileId {
        self.files.id(path, None)
    }

    /// Code that is in no file of the repo, and runs as if it were at `path`.
    pub fn inline_id(&self, path: &str, code: &str) -> FileId {
        self.files.id(path, Some(code))
    }

    pub fn path(&self, id: FileId) -> &str {
        self.files.path(id)
    }

    pub fn is_inline(&self, id: FileId) -> bool {
        self.files.inline(id).is_some()
    }

    /// The text of a file.
    pub fn read(&self, id: FileId) -> Result<(Arc<str>, Dialect), String> {
        let file = self.path(id);
        if let Some(code) = self.files.inline(id) {
            return Ok((code.clone(), Dialect::of_path(file).unwrap_or(Dialect::Script(Grammar::JavaScript))));
        }
        let text = self.project.index.text(file).map_err(|error| error.to_string())?;
        if path::extension(file) == "mdx" {
            return Ok((mdx::code_of(&text).into(), Dialect::Script(Grammar::JavaScript)));
        }
        let plain = matches!(path::extension(file), "" | "es6" | "gs").then_some(Dialect::Script(Grammar::JavaScript));
        let dialect = Dialect::of(file, &text).or(plain);
        Ok((text, dialect.ok_or("it is not JavaScript or TypeScript")?))
    }

    pub fn guards(&self) -> &[String] {
        &self.guards
    }

    pub fn is_guard(&self, file: &str) -> bool {
        self.guards.iter().any(|guard| guard == file)
    }

    /// A value as people read it, with paths relative to the root.
    pub fn shown(&self, text: &str) -> String {
        const MAX_CHARS: usize = 120;
        let text = self.project.index.relative(text.trim_start_matches("file://"));
        if (1..=MAX_CHARS).contains(&text.len()) && text.is_ascii() {
            return text.to_owned();
        }
        let mut shown: String = text.chars().take(MAX_CHARS).map(|c| if c == ANY { '*' } else { c }).collect();
        shown += if shown.is_empty() {
            "."
        } else if text.chars().nth(MAX_CHARS).is_some() {
            "…"
        } else {
            ""
        };
        shown
    }

    /// Whether `import { type A } from './a'` still loads `./a` in this file, as under `verbatimModuleSyntax`.
    pub fn keeps_inline_type_imports(&self, file: &str) -> bool {
        self.resolver.keeps_inline_type_imports(file)
    }

    pub fn jsx_import_source(&self, file: &str) -> Option<String> {
        self.resolver.jsx_import_source(file)
    }

    /// The file that a runtime given the absolute `entry` would start with.
    pub fn resolve_entry(&self, entry: &str) -> Resolved {
        self.resolver.resolve_path(entry)
    }

    /// The patterns for the sources from which files that match `pattern` would be built.
    pub fn source_patterns(&self, pattern: &str) -> Vec<String> {
        self.resolver.build_output.source_stems(pattern)
    }

    /// The path that `require.resolve` gives, near enough to load it or to find its package.
    pub fn resolved_path(&self, from: &str, specifier: &str) -> String {
        let index = &self.project.index;
        if path::is_relative(specifier) || path::is_absolute(specifier) || specifier.starts_with(pattern::ANY) {
            return path::resolve(path::parent(&index.absolute(from)), specifier);
        }
        let (name, subpath) = split_package(specifier);
        let resolved = pattern::is_exact(specifier).then(|| self.resolve(from, specifier, LoadMode::Require));
        let installed = |name: &str, subpath: &str| {
            index.absolute(&format!("node_modules/{name}/{}", if subpath.is_empty() { "index.js" } else { subpath }))
        };
        match (resolved, self.project.packages.linked(name)) {
            _ if self.guarded.is_guarded(name) => installed(name, subpath),
            (Some(Resolved::File(file)), _) => index.absolute(&file),
            (Some(Resolved::Package { name, subpath }), _) => installed(&name, &subpath),
            (_, Some(linked)) => index.absolute(&path::join(&self.project.packages.all[linked].dir, subpath)),
            _ => installed(name, subpath),
        }
    }

    /// Where a module leads that a tool in `dir` is given. Tools take `test/setup.js` for a path before a package.
    pub fn tool_target(&self, dir: &str, module: &str) -> Target {
        let from = path::join(dir, "package.json");
        let as_path = is_bare(module).then(|| self.target(&from, &format!("./{module}"), LoadMode::Import));
        let is_file = |target: &Target| matches!(target, Target::File(_));
        as_path.filter(is_file).unwrap_or_else(|| self.target(&from, module, LoadMode::Import))
    }

    /// Whether any manifest of the repo has this condition in its `exports` or `imports`. No other changes an answer.
    pub fn has_condition(&self, name: &str) -> bool {
        self.mappings.has_condition(&self.project, name)
    }

    pub fn resolve(&self, from: &str, specifier: &str, mode: LoadMode) -> Resolved {
        self.resolver.resolve(from, specifier, mode, Rules::default())
    }

    /// Where a specifier without wildcards leads in a process that adds no rules.
    pub fn target(&self, from: &str, specifier: &str, mode: LoadMode) -> Target {
        let mapped = self.mappings.imported(&self.project, None, from, specifier).into_iter().next();
        let mapped =
            mapped.filter(|_| !self.project.packages.is_declared(path::parent(from), split_package(specifier).0));
        self.target_by(Rules::default(), from, mapped.as_deref().unwrap_or(specifier), mode)
    }

    pub(super) fn target_by(&self, rules: Rules<'_>, from: &str, specifier: &str, mode: LoadMode) -> Target {
        let (name, subpath) = split_package(specifier);
        match self.resolver.resolve(from, specifier, mode, rules) {
            Resolved::Data(file) => Target::Data(file),
            _ if guarded::is_runner_api(specifier) || self.is_copy_of_tool(name, from) => {
                Target::Harmless(specifier.to_owned())
            }
            Resolved::File(file) if self.is_guard(&file) || self.is_aliased_to(specifier, &file) => {
                Target::File(self.file_id(&file))
            }
            Resolved::File(file) if self.is_browser_provider(&file) && !self.is_browser_provider(from) => {
                Target::Harmless(String::new())
            }
            _ if self.guarded.is_guarded(name) || self.guarded.is_test_package(specifier) => {
                self.package_target(from, name, subpath)
            }
            Resolved::File(file) if is_asset(&file) => Target::Data(file),
            Resolved::File(file) => Target::File(self.file_id(&file)),
            Resolved::Package { name, subpath } => self.package_target(from, &name, &subpath),
            Resolved::Builtin(name) => Target::Harmless(name),
            Resolved::Missing if guarded::is_driver(name) => Target::Driver(name.to_owned()),
            Resolved::Missing if self.is_generated(rules, from, specifier) => Target::Harmless(String::new()),
            Resolved::Missing => {
                match is_bare(specifier).then(|| self.resolver.broken_config(from, specifier, rules)) {
                    Some(Some(file)) => {
                        Target::Unknown(format!("a module that {file} may map, and that file does not parse"))
                    }
                    _ => Target::Missing(specifier.to_owned()),
                }
            }
        }
    }

    /// Whether a specifier that leads to no file leads into the folder of a third-party generator.
    fn is_generated(&self, rules: Rules<'_>, from: &str, specifier: &str) -> bool {
        let (index, packages) = (&self.project.index, &self.project.packages);
        let places = if is_bare(specifier) {
            let (name, subpath) = split_package(specifier);
            let in_workspace = packages.linked(name).map(|at| path::join(&packages.all[at].dir, subpath));
            self.resolver.tsconfig_paths(from, specifier, rules).into_iter().chain(in_workspace).collect()
        } else {
            vec![path::resolve(path::parent(from), specifier)]
        };
        places.iter().any(|place| self.generated.holds(index, index.relative(place)))
    }

    /// Whether `name` is the repo's own copy of a well-known tool, and `from` lies outside its package.
    pub fn is_copy_of_tool(&self, name: &str, from: &str) -> bool {
        let packages = &self.project.packages;
        packages.linked(name).is_some_and(|at| {
            guarded::is_tool(name)
                && packages.all[at].json.get("bin").is_some()
                && packages.around(path::parent(from)).next() != Some(at)
        })
    }

    /// Whether an alias leads a package's own name to `file`. A workspace copy, or a namesake under `baseUrl`, is none.
    fn is_aliased_to(&self, specifier: &str, file: &str) -> bool {
        let name = split_package(specifier).0;
        self.guarded.is_guarded(name)
            && self.project.packages.linked(name).is_none()
            && !path::without_extension(file).trim_end_matches("/index").ends_with(specifier)
    }

    /// A Vitest config imports its provider whether or not a selected project uses it.
    fn is_browser_provider(&self, file: &str) -> bool {
        self.providers.iter().any(|dir| path::strip_dir(file, dir).is_some())
    }

    pub(super) fn package_target(&self, from: &str, name: &str, subpath: &str) -> Target {
        let whole = path::join(name, subpath);
        if self.guarded.is_test_package(&whole) {
            Target::Partial(whole, &LAUNCHERS)
        } else if self.guarded.is_guarded(name) {
            Target::Guarded(whole)
        } else if guarded::is_driver(name) {
            Target::Driver(name.to_owned())
        } else if guarded::is_command(name, subpath) {
            Target::Unknown(format!("{whole}, which runs that tool's command"))
        } else if let Some(exports) = guarded::launching_exports(name) {
            Target::Partial(name.to_owned(), exports)
        } else if matches!(path::without_extension(path::file_name(subpath)), "playwright" | "puppeteer")
            && !guarded::is_passive(name)
        {
            // The driver is an optional peer of the package, and this is the entry that needs it.
            Target::Unknown(format!("{whole}, which is named after a browser driver"))
        } else {
            self.doubt(from, name).unwrap_or(Target::Harmless(whole))
        }
    }

    /// The unknown that a package is for the file `from`, if it depends on a driver.
    pub fn doubt(&self, from: &str, name: &str) -> Option<Target> {
        self.lockfiles.doubt(&self.project, &self.guarded, from, name).map(Target::Unknown)
    }

    /// The guarded package, or the test package, that a target is.
    pub fn guarded_name(&self, target: Target) -> Option<String> {
        match target {
            Target::Guarded(name) => Some(name),
            Target::Partial(name, _) if self.guarded.is_test_package(&name) => Some(name),
            _ => None,
        }
    }
}
