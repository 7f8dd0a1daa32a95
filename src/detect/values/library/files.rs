//! The names that read or change files.

use super::names::split;
use crate::detect::shell::is_among;
use crate::detect::values::made;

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

pub(super) fn find_file_use(name: &str) -> Option<FileUse> {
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
