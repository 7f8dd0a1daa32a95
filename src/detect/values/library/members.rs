//! The value of each global, and of each member of a name.

use super::behaviour::{Behaviour, behaviour};
use super::names::{is_command_line, module, split};
use super::runners::{launcher, launchers, loader, spawner, starts_processes};
use crate::detect::pattern;
use crate::detect::syntax::Convention::*;
use crate::detect::values::term::{Input, Kind, LoaderKind, MADE, Term};
use crate::detect::values::{lists, made};
use crate::model::path;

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
        (Kind::Spawner(Template), "env") => return Term::external("process:env"),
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
        ("bun:" | "shelljs:", "env") => Term::external("process:env"),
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
