//! The names that start a process, load a module or launch a browser.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::names::split;
use crate::detect::modules::guarded;
use crate::detect::pattern;
use crate::detect::shell::is_among;
use crate::detect::syntax::Convention::{self, *};
use crate::detect::values::term::{Kind, LoaderKind, Term};
use crate::model::path;

/// A module, how some of its exports take a command, and those exports. The empty name is the module itself.
const SPAWNERS: &[(&str, Convention, &[&str])] = &[
    ("child_process", Argv, &["spawn", "spawnSync", "execFile", "execFileSync"]),
    ("child_process", Line, &["exec", "execSync"]),
    ("child_process", Fork, &["fork"]),
    ("worker_threads", Worker, &["Worker"]),
    ("cluster", Worker, &["setupPrimary", "setupMaster"]),
    ("execa", Argv, &["", "execa", "execaSync", "sync"]),
    ("execa", Line, &["execaCommand", "execaCommandSync", "command", "commandSync", "shell"]),
    ("execa", Fork, &["execaNode", "node"]),
    ("execa", Template, &["$"]),
    ("tinyexec", Argv, &["x", "exec", "xSync", "execSync"]),
    ("cross-spawn", Argv, &["", "spawn", "sync"]),
    ("nano-spawn", Argv, &[""]),
    ("foreground-child", Argv, &["", "foregroundChild"]),
    ("node-pty", Argv, &["spawn"]),
    ("@modelcontextprotocol/sdk/client/stdio.js", List, &["StdioClientTransport"]),
    ("@modelcontextprotocol/sdk/client/stdio", List, &["StdioClientTransport"]),
    ("@npmcli/promise-spawn", Argv, &[""]),
    ("@expo/spawn-async", Argv, &[""]),
    ("@actions/exec", Argv, &["exec", "getExecOutput"]),
    ("shelljs", Line, &["exec"]),
    ("concurrently", Line, &["", "concurrently"]),
    ("piscina", Worker, &["", "Piscina"]),
    ("tinypool", Worker, &["", "Tinypool"]),
    ("jest-worker", Worker, &["Worker"]),
    ("workerpool", Worker, &["pool"]),
    ("threads", Worker, &["Worker"]),
    ("web-worker", Worker, &[""]),
    ("synckit", Worker, &["createSyncFn"]),
    ("test", Fork, &["run"]),
    ("vitest/node", Vitest, &["startVitest", "createVitest"]),
    ("zx", Template, &["$"]),
    ("zx/core", Template, &["$"]),
    ("dax-sh", Template, &["", "$"]),
    ("bun", Template, &["$"]),
    ("bun", List, &["spawn", "spawnSync"]),
    ("bun", WebView, &["WebView"]),
    ("vm", Code, &["runInThisContext", "Script", "compileFunction", "SourceTextModule"]),
    ("require-from-string", Code, &[""]),
    ("module-from-string", Code, &["requireFromString", "importFromString", "importFromStringSync"]),
    ("", Code, &["eval"]),
    ("", Function, &["Function"]),
    ("", Template, &["$"]),
    ("", Worker, &["Worker"]),
    ("", Argv, &["Deno.Command", "spawnSync", "execFile", "execFileSync"]),
    ("", Line, &["exec", "execSync"]),
    ("", List, &["Deno.run"]),
    // What these run is not read from their arguments, so they come out as unknown.
    ("child_process", Unread, &["ChildProcess"]),
    ("npm-run-all", Unread, &[""]),
    ("npm-run-all2", Unread, &[""]),
    ("@npmcli/run-script", Unread, &[""]),
    ("bree", Unread, &[""]),
    ("shelljs", Unread, &["cmd"]),
    ("mlly", Unread, &["loadModule", "evalModule"]),
    ("nypm", Unread, &["runScript", "dlx"]),
    ("open", Unread, &["", "openApp"]),
    ("opener", Unread, &[""]),
    ("opn", Unread, &[""]),
    ("better-opn", Unread, &[""]),
    ("gulp-open", Unread, &[""]),
    ("require-all", Unread, &[""]),
    ("require-directory", Unread, &[""]),
    ("@fastify/autoload", Unread, &[""]),
    ("mocha", Unread, &["", "Mocha"]),
    ("jest", Unread, &["run", "runCLI"]),
    ("jest-cli", Unread, &["run"]),
    ("@jest/core", Unread, &["runCLI"]),
    ("jasmine", Unread, &[""]),
    ("@japa/runner", Unread, &["run"]),
    ("@cucumber/cucumber/api", Unread, &["runCucumber", "loadSupport"]),
    ("pm2", Unread, &["start"]),
];

/// Other modules whose functions load a file that the importer names.
const LOADING_MODULES: [&str; 5] = ["jiti", "tsx/esm/api", "module", "pino", "require-dir"];

/// Modules that are themselves a function which loads its first argument, as `require` would.
const LOADERS: &str = "proxyquire rewire esmock import-fresh";

/// Whether a module can start a process.
pub fn starts_processes(module: &str) -> bool {
    !module.is_empty() && SPAWNERS.iter().any(|(name, ..)| *name == module)
}

/// Whether a module can start a process, or load a file that the importer names.
pub fn runs_code(module: &str) -> bool {
    starts_processes(module) || LOADING_MODULES.contains(&module) || is_among(module, LOADERS)
}

/// The spawner that a name stands for.
pub fn spawner(name: &str) -> Option<Term> {
    // These have no row, since few importers of their modules start anything. The scan finds the words.
    if matches!(name, "process:execve" | "module:runMain") {
        return Some(Kind::Spawner(Unread).into());
    }
    static BY_NAME: LazyLock<FxHashMap<String, Convention>> = LazyLock::new(|| {
        let names = |&(module, convention, members): &(&'static str, Convention, &'static [&str])| {
            members.iter().map(move |member| (format!("{module}:{member}"), convention))
        };
        SPAWNERS.iter().flat_map(names).collect()
    });
    BY_NAME.get(name).map(|&convention| Kind::Spawner(convention).into())
}

/// The export that a name is or lies under, if that export starts a browser: `run` for `cypress:run`.
pub fn launcher(name: &str) -> Option<&'static str> {
    let (module, member) = split(name);
    let export = member.split('.').next()?;
    launchers(module)?.iter().copied().find(|launcher| pattern::matches(export, launcher))
}

/// The exports through which a package starts a browser, if only some do.
pub fn launchers(module: &str) -> Option<&'static [&'static str]> {
    let is_test_package =
        matches!(path::without_extension(module), "@playwright/test" | "@playwright/test/index" | "playwright/test")
            || module.starts_with("@playwright/experimental-ct-");
    if is_test_package { Some(&guarded::LAUNCHERS) } else { guarded::launching_exports(module) }
}

/// Whether reading `key` of a name may give an export that starts a browser.
pub fn may_be_launcher(name: &str, key: &str) -> bool {
    name.strip_suffix(':')
        .and_then(launchers)
        .is_some_and(|exports| exports.iter().any(|export| pattern::matches(key, export)))
}

pub fn loader(kind: LoaderKind, base: &str) -> Term {
    Term::new(Kind::Loader(kind), [Term::text(base)])
}

/// A loader of all the modules in the folder that it is given.
pub fn folder_loader() -> Term {
    Term::new(Kind::Loader(LoaderKind::Plugin), [Term::text(""), Term::text("folder")])
}

/// What calling a value amounts to. Some modules are functions too.
pub fn called(value: &Term) -> Term {
    match value.kind() {
        Kind::External(name) if &**name == "pino:" => loader(LoaderKind::Plugin, ""),
        Kind::External(name) if &**name == "require-dir:" => folder_loader(),
        Kind::External(name) if name.strip_suffix(':').is_some_and(|module| is_among(module, LOADERS)) => {
            loader(LoaderKind::Tool, "")
        }
        Kind::External(name) => spawner(name).unwrap_or_else(|| value.clone()),
        _ => value.clone(),
    }
}
