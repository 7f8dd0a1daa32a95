//! The general rule for tools: a path or a package that a tool's flags or config name may run, unless it is only read.

use std::sync::LazyLock;

use super::edges::{Edges, Runtime};
use crate::detect::modules::FileId;
use crate::detect::modules::{Role, Target, guarded};
use crate::detect::pattern::{self, glob};
use crate::detect::project::split_package;
use crate::detect::shell::is_among;
use crate::detect::syntax::Dialect;
use crate::detect::values::setting::Setting;
use crate::model::{Memo, path};

/// Parts of the names of flags and keys under which a tool takes code to run.
const RUNNING: &str = "plugin preset extend loader parser processor format reporter require import preload addon integration \
    theme environment transform resolver runner sequencer serializer setup syntax adapter middleware";
/// Those among them that have no built-in choices, as reporters and formats have.
const ONLY_CODE: &str = "plugin require import preload runner resolver sequencer serializer setup";
/// Parts of the keys under which a tool takes folders and globs of modules, all of which it runs.
const GATHERING: &str = "schema entities migration seed";
const PLACE_NAMES: &str = "directory dir folder path pathts glob";
const RUNNING_NAMES: &str = "use modules ui env r filter";

/// The same for files that a tool only reads or writes, and for names that it only compares.
const READING: &str = "entry entries input include exclude ignore external alias mapper content paths pattern trigger deps \
    dedupe packages globals define output chunk match regex roots threshold coveragefrom filename filepath warmup dependenc";
const READING_NAMES: &str = "files file name lib ssr stories project projects workspace workspaces main documents \
    index src source from to i o f d out outfile dts browser shared exposes inject format formats";

fn is_named(key: &str, parts: &str, names: &str) -> bool {
    let key = key.to_lowercase().replace(['-', '_'], "");
    is_among(&key, names) || parts.split_ascii_whitespace().any(|part| key.contains(part))
}

/// `externalPlugins` names code, though `external` does not.
pub fn is_only_read(key: &str) -> bool {
    kind_of(key).is_only_read
}

/// What a tool does with the value of a flag or a key, by its name.
struct KeyKind {
    is_only_read: bool,
    is_running: bool,
    is_gathering: bool,
}

fn kind_of(key: &str) -> &'static KeyKind {
    // The configs of a monorepo have the same keys over and over.
    static KNOWN: LazyLock<Memo<String, KeyKind>> = LazyLock::new(Memo::default);
    let names_code = || {
        ["plugin", "loader", "reporter"].iter().any(|ending| key.to_lowercase().trim_end_matches('s').ends_with(ending))
    };
    KNOWN.get_by(key, || KeyKind {
        is_only_read: is_named(key, READING, READING_NAMES) && !names_code(),
        is_running: is_named(key, RUNNING, RUNNING_NAMES),
        is_gathering: is_named(key, GATHERING, ""),
    })
}

/// As in `plugins: { './mine.js': options }`.
fn has_modules_as_keys(tool: &str, key: &str) -> bool {
    key == "plugins" && is_among(tool, "postcss remark rehype")
        || tool == "textlint" && is_among(key, "rules filters plugins")
}

/// A place where a tool takes names.
#[derive(Clone, Copy)]
pub struct Host<'a> {
    /// The word with which its plugins' packages start: `eslint`.
    pub tool: &'a str,
    /// The folder from which it resolves them.
    pub dir: &'a str,
    pub runtime: &'a Runtime,
}

/// The tool to which the first of some config names belongs: `eslint` for `.eslintrc` and for `eslint.config`.
pub fn tool_of(names: &str) -> &str {
    let name = names.trim_start_matches('.').split(['.', '/', ' ']).next().unwrap_or_default();
    name.strip_suffix("rc").unwrap_or(name)
}

/// Loads what the value of a flag names.
pub fn flag(edges: &mut Edges<'_>, host: Host<'_>, flag: &str, value: &str) {
    if is_named(flag, "rulesdir", "") {
        name_in(edges, host, true, &format!("./{value}/{}.js", pattern::ANY));
    }
    // `-f` is ESLint's formatter, and `--file` where Rollup writes.
    if is_among(flag, "-f --format") || !is_only_read(flag) {
        let is_running = kind_of(flag).is_running || is_among(flag, "-f -p -u");
        if value == pattern::ANY_TEXT && is_named(flag, ONLY_CODE, "") {
            edges.load(Target::Unbounded, &format!("lets {} load", host.tool), Role::Library, host.runtime);
        }
        value.split(',').for_each(|name| _ = name_in(edges, host, is_running, name));
    }
}

/// Loads what a config names, but for its top-level keys `skipped`. Gives the data files that it extends.
pub fn config(edges: &mut Edges<'_>, host: Host<'_>, config: &Setting, skipped: &str) -> Vec<String> {
    let mut extended = Vec::new();
    let top = config.entries().into_iter().filter(|(key, _)| !is_among(key, skipped));
    let mut pending: Vec<(&str, &Setting)> = top.rev().collect();
    while let Some((key, setting)) = pending.pop() {
        // ESLint's `rules` is a table of options. webpack's is a list, and names loaders.
        let is_options = key == "rules" && matches!(setting, Setting::Table(_)) && !has_modules_as_keys(host.tool, key);
        if is_options || is_only_read(key) || (host.tool, key) == ("size-limit", "path") {
            continue;
        }
        let &KeyKind { is_running, is_gathering, .. } = kind_of(key);
        for thing in setting.listed() {
            match thing {
                Setting::Text(name) if name == pattern::ANY_TEXT && is_named(key, ONLY_CODE, "") => {
                    edges.load(Target::Unbounded, &format!("lets {} load", host.tool), Role::Library, host.runtime);
                }
                Setting::Text(name) if is_gathering && let files @ [_, ..] = &gathered(edges, host, name)[..] => {
                    for &file in files {
                        edges.load(
                            Target::File(file),
                            &format!("lets {} load", host.tool),
                            Role::Library,
                            host.runtime,
                        );
                    }
                }
                Setting::Text(name) => {
                    extended.extend(name_in(edges, host, is_running, name).filter(|_| key == "extends"))
                }
                Setting::List(_) => pending.push((key, thing)),
                Setting::Function(result) => pending.push((key, result)),
                Setting::Table(_) | Setting::Merged(_) => {
                    for (inner, value) in thing.entries() {
                        if has_modules_as_keys(host.tool, key) || is_running && guarded::is_driver(inner) {
                            name_in(edges, host, true, inner);
                        }
                        // Jest's `transform` has regexes for keys, and Knex has `migrations: { directory }`.
                        let is_place = is_gathering && is_named(inner, "", PLACE_NAMES);
                        pending.push((if key == "transform" || is_place { key } else { inner }, value));
                    }
                }
                _ => {}
            }
        }
    }
    extended
}

/// The modules in a folder or a glob, from the config's folder or from the tool's own.
fn gathered(edges: &Edges<'_>, host: Host<'_>, text: &str) -> Vec<FileId> {
    let (index, here) = (&edges.project.index, edges.located(&host.runtime.process, "."));
    let glob = if glob::is_glob(text) { text.to_owned() } else { format!("{text}/**") };
    let dirs =
        [host.dir, &here].into_iter().filter(|_| pattern::is_exact(text) && text.contains(char::is_alphanumeric));
    let files = dirs.flat_map(|dir| index.glob(dir, &glob)).filter(|file| Dialect::of_path(file).is_some());
    files.map(|file| edges.modules.file_id(file)).collect()
}

/// Loads the code that `text` names, if it names any. Gives the path where it is a data file.
fn name_in(edges: &mut Edges<'_>, host: Host<'_>, is_running: bool, text: &str) -> Option<String> {
    let index = &edges.project.index;
    let text = text.replace("<rootDir>", &index.absolute(host.dir));
    // `--import=./a.js` in a list of arguments, or `./a.js={options}`.
    let text = text.split(['=', '?']).find(|part| !part.starts_with('-'))?.trim_start_matches("file://");
    let is_path = path::is_relative(text) || path::is_absolute(text) || Dialect::of_path(text).is_some();
    let place = path::resolve(&index.absolute(host.dir), text);
    let targets = match is_path {
        _ if text.is_empty() || text.contains(['\n', '|']) => Vec::new(),
        true if !pattern::is_exact(text) && is_running => edges.modules.file_targets(&place),
        _ if glob::is_glob(text) || !is_running && index.is_dir(index.relative(&place)) => Vec::new(),
        true => vec![edges.modules.tool_target(host.dir, text)],
        false => packages(edges, host, is_running, text),
    };
    if !is_running && guarded::is_driver(text) && text.contains(['-', '@']) {
        edges.unknown(format!("may let {} load {text}, which drives a browser", host.tool));
    }
    let mut data = None;
    for target in targets {
        match target {
            Target::Data(file) => data = Some(file),
            Target::Missing(_) if !is_running || Dialect::of_path(text).is_none() => {}
            Target::Guarded(_) | Target::Partial(..) => {}
            Target::Driver(_) | Target::Unknown(_) if !is_running => {}
            target => edges.load(target, &format!("lets {} load", host.tool), Role::Library, host.runtime),
        }
    }
    data
}

/// The packages that a bare name may mean: `cards`, `eslint-plugin-cards` or `@acme/eslint-plugin`.
fn packages(edges: &Edges<'_>, host: Host<'_>, is_running: bool, text: &str) -> Vec<Target> {
    let packages = &edges.project.packages;
    let text = text.trim_start_matches("plugin:").trim_start_matches("module:");
    let name = split_package(text).0;
    let (scope, short) = if name.starts_with('@') { name.split_once('/').unwrap_or((name, "")) } else { ("", name) };
    // A plain word is too often something else: `target: 'web'`, or ESLint's `plugins: ['puppeteer']`.
    let is_package = name.contains(['-', '@']) || is_running && packages.linked(name).is_some();
    let is_known = packages.linked(name).is_some() || is_running || text != name;
    let mut names = Vec::from_iter((is_known && (is_package || text != name && !is_running)).then_some(text));
    if is_running {
        let declared = packages.around(host.dir).flat_map(|at| packages.all[at].dependencies()).map(|(name, _)| name);
        names.extend(packages.linked_names().chain(declared).filter(|other| {
            let (own_scope, rest) = other.split_once('/').unwrap_or(("", other));
            let fits = short.is_empty() || rest.strip_suffix(short).is_some_and(|prefix| prefix.ends_with('-'));
            own_scope == scope && rest.starts_with(host.tool) && fits
        }));
    }
    names.sort_unstable();
    names.dedup();
    let targets = names.into_iter().map(|name| edges.modules.tool_target(host.dir, name));
    targets.filter(|target| !matches!(target, Target::Missing(_))).collect()
}
