//! What is known of Node's library, the globals and common packages, by name.
//!
//! A name is `module:member.member`, such as `path:join`. Globals have no module: `:JSON.parse`.

use std::cell::RefCell;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::term::{Input, Kind, LoaderKind, MADE, Term};
use super::{lists, made};
use crate::detect::modules::guarded;
use crate::detect::pattern;
use crate::detect::shell::is_among;
use crate::detect::syntax::Convention::{self, *};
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

/// Packages that parse a command line, and call back for a subcommand.
pub const COMMAND_LINE_MODULES: [&str; 6] =
    ["commander", "@commander-js/extra-typings", "cac", "yargs", "yargs/yargs", "citty"];

/// Where a process of Grunt keeps the tasks that it runs. No program can name this variable.
pub const GRUNT_TASKS: &str = "=tasks";

/// What calling a name does, as far as it is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behaviour {
    /// `pure::call` computes its result from plain data.
    Pure,
    /// As `Pure`, and the result is an object that the code may go on to change.
    MakesData,
    /// The flow has a model of it, since values pass through it.
    Modelled,
    /// It gives its first argument back, and may call what that holds: `defineConfig`.
    Passes,
    /// It makes code from its arguments. It may call the plugins among them, and changes nothing.
    Compiles,
    /// It only looks at its arguments.
    Looks,
    /// It may call a function that it is given, but only a test's stand-in would call a spawner.
    Tests,
    /// Nothing is known, so its arguments escape.
    Opaque,
}

/// What the flow asks of a name, at each of its uses.
#[derive(Clone, Copy)]
struct Traits {
    behaviour: Behaviour,
    file_use: Option<FileUse>,
    is_notable: bool,
    may_change_arguments: bool,
}

fn traits(name: &str) -> Traits {
    thread_local!(static KNOWN: RefCell<FxHashMap<Box<str>, Traits>> = RefCell::default());
    KNOWN.with_borrow(|known| known.get(name).copied()).unwrap_or_else(|| {
        let (behaviour, file_use) = (find_behaviour(name), find_file_use(name));
        let is_notable = behaviour != Behaviour::Opaque || file_use.is_some() || has_own_rule(name);
        let found = Traits { behaviour, file_use, is_notable, may_change_arguments: !leaves_arguments(name) };
        KNOWN.with_borrow_mut(|known| *known.entry(name.into()).or_insert(found))
    })
}

pub fn behaviour(name: &str) -> Behaviour {
    traits(name).behaviour
}

fn find_behaviour(name: &str) -> Behaviour {
    let (module, member) = split(name);
    let global = if module.is_empty() { member.split('.').next().unwrap_or_default() } else { "" };
    let is = |names| is_among(member, names);
    match module {
        _ if made::is_compiler(name) => Behaviour::Compiles,
        "vm" if member == "createContext" => Behaviour::Modelled,
        "path" | "url" | "mlly" | "os" | "yargs/helpers" | "slash" | "es-main" => Behaviour::Pure,
        "process" if member == "cwd" => Behaviour::Pure,
        "process" if is("getBuiltinModule nextTick") => Behaviour::Modelled,
        "citty" if member == "defineCommand" => Behaviour::Modelled,
        "tslib" if is("__importStar __importDefault") => Behaviour::Modelled,
        "fs" if is("readdirSync readdir glob globSync readJsonSync readJson readJSON readJSONSync") => {
            Behaviour::MakesData
        }
        "fs" if is(
            "readFileSync readFile realpathSync realpath realpathSync.native mkdtempSync mkdtemp existsSync",
        ) =>
        {
            Behaviour::Pure
        }
        "glob" | "minimist" | "mri" | "meow" => Behaviour::MakesData,
        "util" if member == "parseArgs" => Behaviour::MakesData,
        "util" if is("promisify deprecate") => Behaviour::Modelled,
        "module" if member == "createRequire" => Behaviour::Modelled,
        "jiti" if member.is_empty() || member == "createJiti" => Behaviour::Modelled,
        "proxyquire" if is("noCallThru callThru noPreserveCache preserveCache") => Behaviour::Modelled,
        "lodash" | "lodash-es" if is("merge assign extend defaults defaultsDeep") => Behaviour::Modelled,
        "bun" if is("fileURLToPath pathToFileURL") => Behaviour::Pure,
        "vite" if member == "normalizePath" => Behaviour::Pure,
        "" | "timers" if is("setTimeout setInterval setImmediate queueMicrotask") => Behaviour::Modelled,
        "" if member == "JSON.parse" => Behaviour::MakesData,
        "" if is("URL Number String String.raw JSON.stringify Deno.cwd Deno.execPath decodeURI decodeURIComponent") => {
            Behaviour::Pure
        }
        "" if is(
            "Object.assign Object.keys Object.values Object.entries Object.fromEntries Object.create Object.freeze \
             Object.seal Object.preventExtensions Object.defineProperty Object.defineProperties Object.setPrototypeOf \
             Object.getPrototypeOf Object.getOwnPropertyNames Object.getOwnPropertyDescriptor \
             Object.getOwnPropertyDescriptors Object.groupBy Object Array \
             Array.from Array.fromAsync Array.of Array.isArray Set WeakSet Map WeakMap WeakRef Proxy Symbol Symbol.for Boolean \
             structuredClone Promise Promise.resolve Promise.all Promise.race Promise.any Promise.allSettled Promise.try \
             Promise.withResolvers Promise.reject Reflect.apply Reflect.construct Reflect.get Reflect.set Reflect.ownKeys \
             Reflect.defineProperty Reflect.setPrototypeOf Reflect.getPrototypeOf",
        ) =>
        {
            Behaviour::Modelled
        }
        "" if is_among(global, "console Math Number Date RegExp Buffer parseInt parseFloat")
            || is("Object.is Object.hasOwn Object.isFrozen Reflect.has Object.prototype") =>
        {
            Behaviour::Looks
        }
        "events" if member.is_empty() || member == "EventEmitter" => Behaviour::Looks,
        "util" if is("inspect format isDeepStrictEqual") => Behaviour::Looks,
        "util" if is("callbackify _extend") => Behaviour::Opaque,
        _ if is_among(module, "util assert assert/strict test bun:test vitest @jest/globals chai sinon")
            || is_among(global, "expect jest vi test it describe") =>
        {
            Behaviour::Tests
        }
        _ if member.starts_with("define") || member.ends_with("Config") || member == "defu" => Behaviour::Passes,
        "next/jest" | "next/jest.js" | "ts-jest" => Behaviour::Modelled,
        _ => Behaviour::Opaque,
    }
}

pub fn split(name: &str) -> (&str, &str) {
    let end = name.bytes().position(|byte| byte == b'(').unwrap_or(name.len());
    name[..end].bytes().rposition(|byte| byte == b':').map_or(("", name), |colon| (&name[..colon], &name[colon + 1..]))
}

/// What importing a builtin or a package gives.
pub fn module(name: &str) -> Term {
    let canonical = match name {
        "" => return Term::unknown(),
        "path/posix" | "path/win32" | "pathe" | "upath" => "path",
        "fs/promises" | "fs-extra" | "graceful-fs" => "fs",
        "fast-glob" | "globby" | "tinyglobby" => "glob",
        other => other,
    };
    Term::external(&format!("{canonical}:"))
}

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

pub fn loader(kind: LoaderKind, base: &str) -> Term {
    Term::new(Kind::Loader(kind), [Term::text(base)])
}

/// A loader of all the modules in the folder that it is given.
pub fn folder_loader() -> Term {
    Term::new(Kind::Loader(LoaderKind::Plugin), [Term::text(""), Term::text("folder")])
}

/// What a name that nothing declares means in the file at the absolute path `file`.
pub fn global(name: &str, file: &str) -> Term {
    match name {
        "__filename" => Term::text(file),
        "__dirname" => Term::text(path::parent(file)),
        "require" | "__non_webpack_require__" => loader(LoaderKind::Require, file),
        "import" => loader(LoaderKind::Import, file),
        "import.meta" => Term::new(Kind::External(":import.meta".into()), [Term::text(file)]),
        "undefined" => Term::undefined(),
        "process" | "path" | "fs" => module(name),
        "Bun" => module("bun"),
        "globalThis" | "global" | "window" | "self" => Term::external(":"),
        _ => spawner(&format!(":{name}")).unwrap_or_else(|| Term::external(&format!(":{name}"))),
    }
}

/// A member of an `External`, a `Loader` or a `Spawner`. The key may hold wildcards.
pub fn member(object: &Term, key: &str) -> Term {
    let file = || object.operand(0).clone();
    let name = match (object.kind(), key) {
        (Kind::External(name), _) => &**name,
        (Kind::Loader(_), "resolve" | "esmResolve") => return Term::new(Kind::Loader(LoaderKind::Resolve), [file()]),
        (Kind::Loader(LoaderKind::Require), "main") => return Term::external("module:prototype"),
        (Kind::Loader(LoaderKind::Import), "defer" | "source") | (Kind::Loader(LoaderKind::Tool), "import") => {
            return object.clone();
        }
        (Kind::Spawner(Template), "sync" | "s" | "raw") => return object.clone(),
        (Kind::Spawner(Template), "cwd") => return Term::external("process:chdir"),
        _ => return Term::unknown(),
    };
    let input = |input| Term::from(Kind::Process(input));
    match (name, key) {
        (MADE, _) => made::member(object, key),
        (made::COMPILED, "call" | "apply" | "bind" | "runInThisContext" | "runInContext" | "runInNewContext") => {
            object.clone()
        }
        (made::COMPILED, _) => Term::unknown(),
        (":import.meta", "url") => Term::of_texts(file().texts().iter().map(|file| format!("file://{file}"))),
        (":import.meta", "filename" | "path") => file(),
        (":import.meta", "dirname" | "dir") => Term::of_texts(file().texts().iter().map(|file| path::parent(file))),
        (":import.meta", "resolve") => Term::new(Kind::Loader(LoaderKind::Resolve), [file()]),
        (":import.meta", "require") => Term::new(Kind::Loader(LoaderKind::Require), [file()]),
        (":import.meta", "glob") => Term::new(Kind::Loader(LoaderKind::Glob), [file()]),
        (":import.meta", _) => Term::unknown(),
        (module, "default" | "posix" | "win32" | "promises" | "Module") if module.ends_with(':') && module != ":" => {
            object.clone()
        }
        (":", "process" | "Bun" | "globalThis") => global(key, ""),
        (":", "require") => loader(LoaderKind::Require, ""),
        ("module:", "_load") | ("module:prototype", "require") => loader(LoaderKind::Require, ""),
        ("module:", "register") | ("pino:", "transport") => loader(LoaderKind::Plugin, ""),
        ("proxyquire:", "load") | ("esmock:", "strict") | ("tsx/esm/api:", "tsImport") => loader(LoaderKind::Tool, ""),
        // `fs[name]` may be any of its readers.
        ("fs:", _) if !pattern::is_exact(key) => Term::external("fs:*"),
        ("path:", "sep") => Term::text("/"),
        // The flags of this process have had their say where it was started.
        ("process:", "execArgv") => lists::list([]),
        ("process:", "execPath" | "argv0") => input(Input::Runtime),
        ("process:", "platform") => platform(),
        (":Deno", "args") => input(Input::Arguments),
        ("bun:Glob", "scan" | "scanSync") if !object.operands().is_empty() => {
            Term::new(Kind::External("bun:Glob.scan".into()), [object.operand(0).clone()])
        }
        ("bun:Glob", _) => Term::unknown(),
        ("bun:", "env") => Term::external("process:env"),
        ("bun:", "main") => input(Input::MainModule),
        ("process:env", "npm_execpath") => Term::text("node_modules/.bin/npm"),
        ("process:env", "npm_node_execpath") => Term::text("node"),
        ("process:env", "PWD" | "INIT_CWD") => input(Input::Folder),
        ("process:env", "PATHEXT") => Term::text(".EXE;.CMD;.BAT"),
        ("process:env", "ComSpec" | "COMSPEC") => Term::text("cmd.exe"),
        ("process:env", _) if pattern::is_exact(key) => input(Input::Variable(key.into())),
        (module, _) if !pattern::is_exact(key) && module.strip_suffix(':').is_some_and(starts_processes) => {
            Kind::Spawner(Argv).into()
        }
        _ if launcher(name).is_some() && name.contains('.') => object.clone(),
        _ if is_command_line(name) && name.len() < 400 => Term::external(&format!("{name}.{key}").replace(":.", ":")),
        _ if name.matches('.').count() >= 3 || !pattern::is_exact(key) && launchers(split(name).0).is_none() => {
            Term::unknown()
        }
        _ => {
            let member = format!("{name}{}{key}", if name.ends_with(':') { "" } else { "." });
            spawner(&member).unwrap_or_else(|| Term::external(&member))
        }
    }
}

/// `process.platform`. It is a pick, so that `isWindows ? 'cmd' : 'sh'` goes with `isWindows ? '/c' : '-c'`.
pub fn platform() -> Term {
    Term::pick(u32::MAX, Term::of_texts(["linux", "darwin", "win32", "freebsd"]))
}

/// As `member`, for the flow, which has one token for all that lies under a name whose behaviour is settled.
pub fn coarse_member(object: &Term, key: &str) -> Term {
    match object.kind() {
        Kind::External(name) if is_command_line(name) && name.contains('(') => object.clone(),
        Kind::External(name) if is_command_line(name) && !name.ends_with(':') => chained(name),
        Kind::External(name)
            if !name.ends_with(':')
                // To make an emitter runs nothing, but its methods call the listeners.
                && split(name).0 != "events"
                && !matches!(behaviour(name), Behaviour::Opaque | Behaviour::Modelled | Behaviour::Passes) =>
        {
            object.clone()
        }
        _ => member(object, key),
    }
}

/// What the flow takes a call of an assertion or of a command line parser to give.
pub fn chained(name: &str) -> Term {
    Term::external(&if is_command_line(name) { format!("{}:()", split(name).0) } else { ":expect".to_owned() })
}

/// Whether the flow has to tell a name from any other value of a package.
pub fn is_notable(name: &str) -> bool {
    traits(name).is_notable
}

fn has_own_rule(name: &str) -> bool {
    name.ends_with(':')
        || is_among(name, "process:env module:prototype :import.meta :Deno :JSON :Reflect util:promisify")
        || name.starts_with("vm:")
        || name == MADE
        || made::has_model(name)
        || is_command_line(name)
        || changes_folder(name)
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

pub fn leads_to_loader(name: &str) -> bool {
    is_among(name, "module: module:createRequire module:prototype jiti: jiti:createJiti")
}

pub fn changes_folder(name: &str) -> bool {
    is_among(name, "process:chdir zx:cd zx/core:cd shelljs:cd shelljs:pushd :cd :pushd :Deno.chdir")
}

pub fn is_argv(object: &Term, key: &str) -> bool {
    key == "argv" && matches!(object.kind(), Kind::External(name) if matches!(&**name, "process:" | "bun:"))
}

/// Whether a value is something that reads the process's arguments by itself.
pub fn gives_arguments(value: &Term) -> bool {
    matches!(value.kind(), Kind::External(name) if is_among(name, "util:parseArgs meow:") || is_command_line(name))
}

/// Whether a name is of a package about which nothing is known.
pub fn is_of_package(name: &str) -> bool {
    let module = split(name).0;
    !module.is_empty() && !nodejs_built_in_modules::is_nodejs_builtin_module(module) && !leaves_arguments(name)
}

/// Whether a function with no model may change what it is given, or hand it on to code that does, as a stream may.
pub fn may_change_arguments(name: &str) -> bool {
    traits(name).may_change_arguments
}

fn leaves_arguments(name: &str) -> bool {
    const MODULES: &str = "bun test glob buffer crypto dns fs http https net os path process readline tty url zlib";
    const GLOBALS: &str = "Deno fetch Intl JSON String URL URLSearchParams TextDecoder TextEncoder";
    match split(name) {
        ("", member) => is_among(member.split('.').next().unwrap_or_default(), GLOBALS),
        (module, _) => is_among(module, MODULES) || runs_code(module) || is_command_line(name),
    }
}

/// Whether reading `key` of a name may give an export that starts a browser.
pub fn may_be_launcher(name: &str, key: &str) -> bool {
    name.strip_suffix(':')
        .and_then(launchers)
        .is_some_and(|exports| exports.iter().any(|export| pattern::matches(key, export)))
}

/// What a function does with the path in its first argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FileUse {
    Reads,
    /// It makes, removes or changes it, and can fail by whether it is there.
    Touches,
    /// It fills it with its second argument.
    Writes,
    /// It reads it, and makes the path in its second argument from it.
    Copies,
    /// The argument is the options of a bundler.
    Bundles,
}

/// A module of such functions counts as a reader.
pub fn file_use(name: &str) -> Option<FileUse> {
    traits(name).file_use
}

fn find_file_use(name: &str) -> Option<FileUse> {
    let (module, member) = split(name);
    let starts_with = |starts: &str| starts.split(' ').any(|start| member.starts_with(start));
    match module {
        "fs" if starts_with("close constants mkdtemp") || is_among(member, "write writeSync writev") => None,
        "fs" if starts_with("write append output") => Some(FileUse::Writes),
        "fs" if starts_with("cp copy rename move symlink link") => Some(FileUse::Copies),
        "fs" if starts_with("mk rm remove unlink ensure empty chmod createWrite") => Some(FileUse::Touches),
        "bun" if member == "write" => Some(FileUse::Writes),
        "" if starts_with("Deno.write") => Some(FileUse::Writes),
        _ if made::writes_bundle(name) => Some(FileUse::Bundles),
        "fs" | "glob" | "chokidar" | "dotenv" | "dotenv/config" => Some(FileUse::Reads),
        "bun" if is_among(member, "file Glob") => Some(FileUse::Reads),
        "process" if member == "loadEnvFile" => Some(FileUse::Reads),
        "" if starts_with("Deno.read Deno.open Deno.stat") => Some(FileUse::Reads),
        _ => None,
    }
}

pub fn uses_files(name: &str) -> bool {
    file_use(name).is_some()
}

/// Whether a module of Node or a package opens no file, or only by reads and spawns that are traced.
pub fn has_traced_reads(module: &str) -> bool {
    const TRACED: &str = "assert async_hooks buffer child_process console constants crypto events fs module os path \
        perf_hooks process punycode querystring readline stream string_decoder test timers tty url util vm worker_threads zlib \
        fs-extra graceful-fs glob fast-glob globby tinyglobby execa tinyexec cross-spawn nano-spawn pathe upath slash \
        chalk picocolors kleur colorette ansis ansi-colors yoctocolors strip-ansi ora commander cac minimist mri \
        yaml js-yaml json5 jsonc-parser smol-toml gray-matter marked markdown-it parse5 acorn acorn-walk \
        zod valibot ajv ajv-formats semver minimatch picomatch micromatch lodash lodash-es tslib tsx p-limit diff chai pngjs pixelmatch";
    is_among(crate::detect::project::split_package(module).0, TRACED)
}

pub fn is_user_of_files(value: &Term) -> bool {
    matches!(value.kind(), Kind::External(name) if uses_files(name))
}

pub fn is_command_line(name: &str) -> bool {
    COMMAND_LINE_MODULES.contains(&split(name).0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spawner_is_found_by_any_way_to_its_name() {
        let by_default = member(&member(&module("child_process"), "default"), "execSync");
        assert_eq!(by_default.kind(), &Kind::Spawner(Line));
        assert_eq!(member(&member(&global("globalThis", ""), "Bun"), "spawn").kind(), &Kind::Spawner(List));
        assert_eq!(member(&module("child_process"), pattern::ANY_TEXT).kind(), &Kind::Spawner(Argv));
    }
}
