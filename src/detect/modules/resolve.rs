//! A specifier to the file or the package that it names.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use oxc_resolver::{ResolveContext, ResolveError, ResolveOptions, ResolverGeneric, TsConfig, TsconfigDiscovery};
use percent_encoding::percent_decode_str;

use super::build_output::BuildOutput;
use super::overlay::Overlay;
use crate::detect::project::{EntryKind, Index, Packages, package_of_path, slashed, split_package};
use crate::detect::syntax::Dialect;
use crate::model::{Memo, path};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Resolved {
    /// A file, by its real path.
    File(String),
    /// A third-party package. The subpath is empty for its main entry.
    Package {
        name: String,
        subpath: String,
    },
    /// A module of the runtime, without `node:`.
    Builtin(String),
    /// JSON, a style sheet, an image: nothing that runs. By its path, where that is known.
    Data(String),
    Missing,
}

/// Which conditions of `exports` and `imports` are tried first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LoadMode {
    Import,
    Require,
}

impl LoadMode {
    pub fn of(is_require: bool) -> Self {
        if is_require { Self::Require } else { Self::Import }
    }
}

const DATA_EXTENSIONS: [&str; 36] = [
    "json", "json5", "jsonc", "yaml", "yml", "toml", "csv", "txt", "html", "xml", "css", "scss", "sass", "less",
    "styl", "svg", "png", "jpg", "jpeg", "gif", "webp", "avif", "ico", "woff", "woff2", "ttf", "otf", "mp3", "mp4",
    "wav", "glsl", "graphql", "gql", "sql", "md", "wasm",
];

pub struct Resolver {
    index: Arc<Index>,
    packages: Arc<Packages>,
    pub build_output: Arc<BuildOutput>,
    plain: ByMode,
    /// By the conditions that a process adds.
    conditional: Memo<Vec<String>, ByMode>,
    /// The tsconfig that lists each file.
    tsconfigs: Memo<String, Result<Option<Arc<TsConfig>>, ResolveError>>,
    mapping_dirs: Memo<String, bool>,
    scopes: Memo<String, String>,
    /// By a path, and whether it is written as a folder.
    files: Memo<(String, bool), Resolved>,
    /// Bare specifiers, by all that their answer depends on.
    resolved: Memo<String, Resolved>,
}

struct ByMode {
    import: ResolverGeneric<Overlay>,
    require: ResolverGeneric<Overlay>,
}

/// What a process changes in the rules.
#[derive(Clone, Copy, Default)]
pub struct Rules<'a> {
    pub conditions: &'a [String],
    /// In place of the one that lists the file.
    pub tsconfig: Option<&'a str>,
}

impl Resolver {
    pub fn new(index: &Arc<Index>, packages: &Arc<Packages>) -> Self {
        let strings = |list: &[&str]| list.iter().map(|&item| item.to_owned()).collect::<Vec<_>>();
        let options = |condition| ResolveOptions {
            tsconfig: Some(TsconfigDiscovery::Auto),
            condition_names: strings(&["node", condition, "module-sync", "svelte"]),
            extensions: strings(&[
                ".js", ".ts", ".tsx", ".mjs", ".cjs", ".jsx", ".mts", ".cts", ".json", ".vue", ".d.ts",
            ]),
            extension_alias: vec![
                (".js".into(), strings(&[".js", ".ts", ".tsx", ".jsx", ".d.ts"])),
                (".jsx".into(), strings(&[".jsx", ".tsx"])),
                (".mjs".into(), strings(&[".mjs", ".mts"])),
                (".cjs".into(), strings(&[".cjs", ".cts"])),
            ],
            main_fields: strings(&["main", "module"]),
            modules: vec![index.absolute("node_modules")],
            builtin_modules: true,
            node_path: false,
            ..ResolveOptions::default()
        };
        let build_output = Arc::new(BuildOutput::new(index, packages));
        let import =
            ResolverGeneric::new_with_file_system(Overlay::new(index, packages, &build_output), options("import"));
        let require = import.clone_with_options(options("require"));
        Self {
            index: index.clone(),
            packages: packages.clone(),
            build_output,
            plain: ByMode { import, require },
            conditional: Memo::default(),
            tsconfigs: Memo::default(),
            mapping_dirs: Memo::default(),
            scopes: Memo::default(),
            files: Memo::default(),
            resolved: Memo::default(),
        }
    }

    pub fn resolve(&self, from: &str, specifier: &str, mode: LoadMode, rules: Rules<'_>) -> Resolved {
        let specifier =
            if specifier.contains('\\') { Cow::Owned(specifier.replace('\\', "/")) } else { specifier.into() };
        let (specifier, query) = specifier.split_once('?').unwrap_or((&specifier, ""));
        if matches!(query, "raw" | "url")
            || DATA_EXTENSIONS.contains(&path::extension(specifier)) && !is_bare_name(specifier)
        {
            // `./theme.css` may well be `theme.css.ts`.
            return match self.resolve_plain(from, specifier, mode, rules) {
                Resolved::File(file) if query.is_empty() && Dialect::of_path(&file).is_some() => Resolved::File(file),
                Resolved::File(file) | Resolved::Data(file) => Resolved::Data(file),
                _ if path::is_relative(specifier) => Resolved::Data(path::join(path::parent(from), specifier)),
                _ => Resolved::Data(specifier.to_owned()),
            };
        }
        match specifier.split_once(':').filter(|_| !path::is_absolute(specifier) && !specifier.starts_with(['.', '#']))
        {
            Some(("node", name)) => Resolved::Builtin(name.to_owned()),
            Some(("file", rest)) => self.resolve_path(&path::normalize(&percent_decode_str(rest).decode_utf8_lossy())),
            Some(("npm" | "jsr", rest)) => self.package(from, rest.trim_start_matches('/')),
            Some(("http" | "https", rest)) => match rest.trim_start_matches('/').split_once('/') {
                Some(("esm.sh" | "esm.run" | "unpkg.com" | "cdn.skypack.dev", rest)) => self.package(from, rest),
                Some(("cdn.jsdelivr.net", rest)) if let Some(rest) = rest.strip_prefix("npm/") => {
                    self.package(from, rest)
                }
                Some(("deno.land", rest)) => self.package(from, rest.trim_start_matches("x/")),
                _ => Resolved::Missing,
            },
            Some(("data", _)) => Resolved::Missing,
            // `bun:test`, `virtual:routes`, `astro:content`: the runtime's or the bundler's own.
            Some(_) => Resolved::Builtin(specifier.to_owned()),
            None if specifier.starts_with("/@") => Resolved::Builtin(specifier.to_owned()),
            None => self.resolve_plain(from, specifier, mode, rules),
        }
    }

    pub fn resolve_path(&self, absolute: &str) -> Resolved {
        self.resolve_plain("package.json", absolute, LoadMode::Require, Rules::default())
    }

    /// Whether the file's tsconfig keeps `import { type A } from './a'` as `import {} from './a'`.
    pub fn keeps_inline_type_imports(&self, file: &str) -> bool {
        match self.tsconfig(file, Rules::default()) {
            Ok(tsconfig) => tsconfig.is_some_and(|tsconfig| {
                let options = &tsconfig.compiler_options;
                options.verbatim_module_syntax == Some(true)
                    || options.preserve_value_imports == Some(true)
                    || options.imports_not_used_as_values.as_ref().is_some_and(|value| value != "remove")
            }),
            Err(_) => true,
        }
    }

    pub fn jsx_import_source(&self, file: &str) -> Option<String> {
        self.tsconfig(file, Rules::default()).ok()??.compiler_options.jsx_import_source.clone()
    }

    fn tsconfig(&self, from: &str, rules: Rules<'_>) -> Result<Option<Arc<TsConfig>>, ResolveError> {
        match rules.tsconfig {
            Some(file) => self.plain.import.resolve_tsconfig(self.index.disk_path(file)).map(Some),
            None => self.tsconfigs.get_by(from, || self.plain.import.find_tsconfig(self.index.disk_path(from))).clone(),
        }
    }

    /// False where no tsconfig in or above a folder changes where a specifier leads. It is slow to find which lists a file.
    fn may_map(&self, dir: &str) -> bool {
        fn maps(tsconfig: &TsConfig) -> bool {
            let options = &tsconfig.compiler_options;
            options.paths.is_some()
                || options.base_url.is_some()
                || !tsconfig.references.is_empty()
                || !tsconfig.diagnostics().is_empty()
        }
        let has_own = |dir: &Path| {
            let files = ["tsconfig.json", "jsconfig.json"].map(|name| dir.join(name));
            let mut files = files.iter().filter(|file| self.index.is_file(self.index.relative(&slashed(file))));
            files.any(|file| self.plain.import.resolve_tsconfig(file).ok().is_none_or(|own| maps(&own)))
        };
        *self.mapping_dirs.get_by(dir, || match self.index.disk_path(dir) {
            place if dir.is_empty() || path::is_absolute(dir) => place.ancestors().any(has_own),
            place => self.may_map(path::parent(dir)) || has_own(&place),
        })
    }

    /// The absolute paths that `paths` and `baseUrl` give for a bare specifier, which may hold wildcards.
    pub fn tsconfig_paths(&self, from: &str, specifier: &str, rules: Rules<'_>) -> Vec<String> {
        let tsconfig = self.tsconfig(from, rules).ok().flatten();
        let paths = tsconfig.map(|tsconfig| tsconfig.resolve_path_alias_or_base_url(specifier));
        paths.iter().flatten().map(|path| slashed(path)).collect()
    }

    /// A tsconfig or a manifest that does not parse, and that may say where the bare `specifier` leads.
    pub fn broken_config(&self, from: &str, specifier: &str, rules: Rules<'_>) -> Option<String> {
        let name = split_package(specifier).0;
        let tsconfig = self.tsconfig(from, rules);
        let errors: Vec<&ResolveError> = match &tsconfig {
            Ok(tsconfig) => tsconfig.iter().flat_map(|found| found.diagnostics()).map(|fault| &fault.error).collect(),
            Err(error) => vec![error],
        };
        let mut tsconfigs = errors.into_iter().filter_map(|error| match error {
            ResolveError::TsconfigLoadFailed { path, .. } => Some(self.index.relative(&slashed(path)).to_owned()),
            _ => None,
        });
        let may_map = |file: &String| {
            let Ok(text) = self.index.read(file) else { return true };
            let has_mappings = ["paths", "baseUrl", "extends", "references"].iter().any(|key| text.contains(key));
            has_mappings && (text.contains(name) || !self.packages.is_declared(path::parent(from), name))
        };
        // It may be the manifest of the package itself, or one that gives the name to another package.
        let may_define = |file: &&String| {
            let text: String = self.index.read(file).unwrap_or_default().split_whitespace().collect();
            let is_around = path::strip_dir(from, path::parent(file)).is_some();
            let renames = |protocol| text.contains(&format!(r#""{name}":"{protocol}:"#));
            text.contains(&format!(r#""name":"{name}""#))
                || is_around && ["npm", "file", "link"].map(renames).contains(&true)
        };
        tsconfigs.find(may_map).or_else(|| self.packages.broken.iter().map(|(file, _)| file).find(may_define).cloned())
    }

    fn with_conditions(&self, conditions: &[String]) -> &ByMode {
        if conditions.is_empty() {
            return &self.plain;
        }
        let add = |plain: &ResolverGeneric<Overlay>| {
            let mut options = plain.options().clone();
            options.condition_names.extend_from_slice(conditions);
            plain.clone_with_options(options)
        };
        self.conditional
            .get_by(conditions, || ByMode { import: add(&self.plain.import), require: add(&self.plain.require) })
    }

    fn resolve_plain(&self, from: &str, specifier: &str, mode: LoadMode, rules: Rules<'_>) -> Resolved {
        if path::is_relative(specifier) || path::is_absolute(specifier) {
            return self.resolve_file(from, specifier, mode);
        }
        // Two files of one folder may belong to different tsconfigs.
        let may_map = rules.tsconfig.is_some() || self.may_map(path::parent(from));
        let tsconfig = if may_map { self.tsconfig(from, rules) } else { Ok(None) };
        let owner = match &tsconfig {
            Ok(found) => found.as_ref().map(|found| found.path().to_string_lossy()).unwrap_or_default(),
            Err(error) => error.to_string().into(),
        };
        let kind = if mode == LoadMode::Import { "import" } else { "require" };
        let key = [self.scope(from), specifier, kind, &owner, &rules.conditions.join(" ")].join("\0");
        let resolve = || {
            let (resolvers, tsconfig) = (self.with_conditions(rules.conditions), tsconfig.ok().flatten());
            let ask = |mode| self.ask(from, specifier, mode, resolvers, tsconfig.as_deref());
            match ask(mode).or_else(|| ask(LoadMode::of(mode == LoadMode::Import))) {
                Some(Resolved::Package { .. }) if self.broken_config(from, specifier, rules).is_some() => {
                    Resolved::Missing
                }
                Some(resolved) => resolved,
                None => self.guess(from, specifier),
            }
        };
        self.resolved.get(key, resolve).clone()
    }

    fn resolve_file(&self, from: &str, specifier: &str, mode: LoadMode) -> Resolved {
        if let Some(file) = self.beside(from, specifier) {
            return Resolved::File(file);
        }
        let place = path::resolve(path::parent(from), specifier);
        let resolve =
            || self.ask(from, specifier, mode, &self.plain, None).unwrap_or_else(|| self.found_package(from, &place));
        // Which package a path into `node_modules` means depends on the aliases of the importer's manifest.
        if place.contains("node_modules") {
            return resolve();
        }
        self.files.get((place.clone(), specifier.ends_with(['/', '.'])), resolve).clone()
    }

    /// A folder in all of which a bare specifier means what it does in the file `from`. As a rule that is its package's.
    fn scope(&self, from: &str) -> &str {
        self.scopes.get_by(path::parent(from), || self.find_scope(path::parent(from)).to_owned())
    }

    fn find_scope<'f>(&'f self, dir: &'f str) -> &'f str {
        // A manifest that is ignored or broken is not among the packages, and still has a say.
        let has_other_manifest = |dir: &str| self.index.kind(&path::join(dir, "package.json")).is_some();
        let package = self.packages.nearest(dir).map_or("", |package| &package.dir);
        let mut between = path::ancestors(dir).take_while(|dir| dir.len() > package.len());
        if between.any(has_other_manifest) { dir } else { package }
    }

    fn ask(
        &self,
        from: &str,
        specifier: &str,
        mode: LoadMode,
        resolvers: &ByMode,
        tsconfig: Option<&TsConfig>,
    ) -> Option<Resolved> {
        let resolver = if mode == LoadMode::Import { &resolvers.import } else { &resolvers.require };
        let file = self.index.disk_path(from);
        let dir = file.parent().unwrap_or(&file);
        let mapped =
            tsconfig.map(|_| resolver.resolve_with_context(dir, specifier, tsconfig, &mut ResolveContext::default()));
        // Whatever is wrong with a tsconfig, the runtime's own rules still hold.
        match mapped.and_then(Result::ok).map_or_else(|| resolver.resolve(dir, specifier), Ok) {
            Ok(found) => Some(self.found(from, &slashed(found.path()))),
            Err(ResolveError::Builtin { resolved, .. }) => {
                Some(Resolved::Builtin(resolved.trim_start_matches("node:").into()))
            }
            Err(_) => None,
        }
    }

    /// The common case without the resolver: a relative specifier that names a walked file, or its TypeScript twin.
    fn beside(&self, from: &str, specifier: &str) -> Option<String> {
        let file = path::is_relative(specifier).then(|| path::join(path::parent(from), specifier))?;
        let (stem, endings) = match path::extension(&file) {
            _ if specifier.ends_with(['/', '.']) => return None,
            "js" => (path::without_extension(&file), &[".js", ".ts"][..]),
            _ => (file.as_str(), &["", ".js", ".ts", ".tsx"][..]),
        };
        let mut found = String::with_capacity(stem.len() + 4);
        let is_walked = endings.iter().any(|ending| {
            found.clear();
            found.extend([stem, ending]);
            self.index.position(&found).is_some() && self.index.kind(&found) == Some(EntryKind::File)
        });
        (is_walked && !found.contains("node_modules/")).then_some(found)
    }

    fn found(&self, from: &str, absolute: &str) -> Resolved {
        let file = self.index.relative(absolute);
        if package_of_path(file).is_some() {
            self.found_package(from, file)
        } else if DATA_EXTENSIONS.contains(&path::extension(file)) {
            Resolved::Data(file.to_owned())
        } else if self.index.is_file(file) {
            Resolved::File(file.to_owned())
        } else {
            self.build_output.source_of(file).map_or(Resolved::Missing, Resolved::File)
        }
    }

    fn found_package(&self, from: &str, file: &str) -> Resolved {
        package_of_path(file)
            .map_or(Resolved::Missing, |(name, subpath)| self.package(from, &path::join(name, subpath)))
    }

    fn package(&self, from: &str, specifier: &str) -> Resolved {
        let (name, subpath) = split_package(specifier);
        if DATA_EXTENSIONS.contains(&path::extension(subpath)) {
            return Resolved::Data(format!("node_modules/{name}/{subpath}"));
        }
        // `~/x` and `@/x` are aliases, not packages.
        if name.starts_with(['~', '$']) || name.starts_with("@/") {
            return self.guess(from, &path::join(name, subpath.trim_end_matches("index.js")));
        }
        let subpath = if path::without_extension(subpath) == "index" { "" } else { subpath };
        let name = self.packages.alias_of(path::parent(from), name).unwrap_or(name);
        Resolved::Package { name: name.to_owned(), subpath: subpath.to_owned() }
    }

    /// What a bare specifier that does not resolve means by the common conventions.
    fn guess(&self, from: &str, specifier: &str) -> Resolved {
        let (name, subpath) = split_package(specifier);
        let own = self.packages.nearest(path::parent(from));
        let own_dir = own.map_or("", |package| &package.dir);
        let linked = self.packages.linked(name).map(|at| &self.packages.all[at]);
        let (dir, roots, rest): (&str, &[&str], &str) = match specifier.split_once('/').unwrap_or((specifier, "")) {
            ("@" | "~" | "~~" | "@@", rest) => (own_dir, &["src", "", "app"], rest),
            ("$lib", rest) => (own_dir, &["src/lib"], rest),
            ("$app" | "$env" | "$service-worker", _) => return Resolved::Builtin(specifier.to_owned()),
            // An example app that is called `vite` depends on the real one.
            _ if own.is_some_and(|own| {
                own.name() == Some(name) && own.range(name).is_some_and(|range| !range.contains(':'))
            }) =>
            {
                return self.package(from, specifier);
            }
            _ => match linked.or(own.filter(|own| own.name() == Some(name))) {
                Some(package) => (&package.dir, &["src", ""], subpath),
                None => return Resolved::Missing,
            },
        };
        let source = roots.iter().find_map(|root| {
            let file = path::join(&path::join(dir, root), rest);
            let exact = self.index.position(&file).map(|_| file.clone());
            exact
                .or_else(|| self.build_output.source_file(&file))
                .or_else(|| self.build_output.source_file(path::without_extension(&file)))
        });
        source.map_or(Resolved::Missing, Resolved::File)
    }
}

/// A package such as `normalize.css` or `highlight.js`, whose name only looks like a file's.
fn is_bare_name(specifier: &str) -> bool {
    !specifier.starts_with(['.', '/']) && split_package(specifier).1.is_empty() && !specifier.starts_with(['@', '#'])
}
