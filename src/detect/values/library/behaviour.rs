//! What a call of each name does with its arguments.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::files::{FileUse, find_file_use};
use super::names::{changes_folder, is_command_line, split};
use super::runners::runs_code;
use crate::detect::shell::is_among;
use crate::detect::values::made;
use crate::detect::values::term::{Kind, MADE, Term};

/// The methods of an emitter that take a listener and give the emitter back.
const LISTENING: &str = "on once off addListener removeListener prependListener prependOnceListener";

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
        "util" if is("promisify deprecate inherits") => Behaviour::Modelled,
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
             Reflect.defineProperty Reflect.deleteProperty Reflect.setPrototypeOf Reflect.getPrototypeOf",
        ) =>
        {
            Behaviour::Modelled
        }
        "" if is_among(global, "console Math Number Date RegExp Buffer parseInt parseFloat")
            || is("Object.is Object.hasOwn Object.isFrozen Reflect.has Object.prototype") =>
        {
            Behaviour::Looks
        }
        "events" if member.split_once("prototype.").is_some_and(|(_, method)| is_among(method, LISTENING)) => {
            Behaviour::Modelled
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

/// Whether the flow has to tell a name from any other value of a package.
pub fn is_notable(name: &str) -> bool {
    traits(name).is_notable
}

fn has_own_rule(name: &str) -> bool {
    name.ends_with(':')
        || is_among(name, "process:env module:prototype :import.meta :Deno :JSON :Reflect util:promisify")
        || name.starts_with("vm:")
        || name.starts_with("events:") && name.ends_with("prototype")
        || name == MADE
        || made::has_model(name)
        || is_command_line(name)
        || changes_folder(name)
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

/// A module of such functions counts as a reader.
pub fn file_use(name: &str) -> Option<FileUse> {
    traits(name).file_use
}

pub fn uses_files(name: &str) -> bool {
    file_use(name).is_some()
}

pub fn is_user_of_files(value: &Term) -> bool {
    matches!(value.kind(), Kind::External(name) if uses_files(name))
}
