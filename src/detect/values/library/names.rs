//! The names themselves, and the few that the flow treats apart.

use crate::detect::shell::is_among;
use crate::detect::values::term::{Kind, Term};

/// Packages that parse a command line, and call back for a subcommand.
pub const COMMAND_LINE_MODULES: [&str; 6] =
    ["commander", "@commander-js/extra-typings", "cac", "yargs", "yargs/yargs", "citty"];

/// Where a process of Grunt keeps the tasks that it runs. No program can name this variable.
pub const GRUNT_TASKS: &str = "=tasks";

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

pub fn leads_to_loader(name: &str) -> bool {
    is_among(name, "module: module:createRequire module:prototype jiti: jiti:createJiti")
}

pub fn changes_folder(name: &str) -> bool {
    is_among(name, "process:chdir zx:cd zx/core:cd shelljs:cd shelljs:pushd :cd :pushd :Deno.chdir")
}

pub fn makes_url(name: &str) -> bool {
    matches!(split(name).1, "URL" | "pathToFileURL")
}

pub fn is_argv(object: &Term, key: &str) -> bool {
    key == "argv" && matches!(object.kind(), Kind::External(name) if matches!(&**name, "process:" | "bun:"))
}

/// Whether a value is something that reads the process's arguments by itself.
pub fn gives_arguments(value: &Term) -> bool {
    matches!(value.kind(), Kind::External(name) if is_among(name, "util:parseArgs meow:") || is_command_line(name))
}

pub fn is_command_line(name: &str) -> bool {
    COMMAND_LINE_MODULES.contains(&split(name).0)
}
