//! The files that a command may read without running them. Only `--changed` asks.
//!
//! A program that is not listed here may read any file, and so makes its gate open.

use super::action::{Action, PackageRun, Work};
use super::edges::Edges;
use super::programs;
use crate::detect::pattern::{self, ANY_TEXT, glob};
use crate::detect::shell::{Args, Process, Reading, is_among};
use crate::model::path;

const READ_NOTHING: &str = ": true false echo printf exit return break continue set unset export local let read trap \
    shopt umask ulimit wait sleep kill mkdir mktemp date seq pwd basename dirname expr tr type which clear tput uname nproc";
/// They read the files and folders that their arguments name.
const READ_ARGUMENTS: &str = "[ [[ test cat cp mv rm rmdir unlink ls touch chmod stat du file tree readlink realpath \
    head tail tee wc sort uniq cut sed grep egrep fgrep rg find diff cmp comm join paste column fold nl rev tac jq \
    base64 xxd od hexdump gzip gunzip zcat cksum md5sum sha1sum sha256sum sha512sum shasum";
/// They may make what their arguments name, and so need its folder.
const MAKE_ARGUMENTS: &str = "mkdir mktemp tee cp mv touch sort flock";
/// The flags of a search whose value is no place to search in.
const SEARCH_FLAGS: &str = "--exclude --exclude-dir --include -g --glob --ignore-file --ignore";
/// They read what the code that they run reads.
const RUNTIMES: &str = "node nodejs tsx sh bash zsh dash ksh ash";
/// The same, where they run anything. `bun build` does not.
const LAUNCHERS: &str = "npm pnpm pn yarn yarnpkg bun deno npx pnpx pnx bunx nlx nr run corepack npm-run-all \
    npm-run-all2 run-s run-p concurrently conc env cross-env cross-env-shell exec command xargs nohup setsid time \
    timeout nice flock xvfb-run browser-slot";

/// Notes what a program of the table reads. `actions` are what it runs.
pub fn of_program(edges: &mut Edges<'_>, words: &[String], actions: &[Action], process: &Process) {
    let Some((program, args)) = words.split_first().filter(|_| edges.context.notes_reads) else { return };
    let name = programs::program_name(program);
    needs_folder(edges, &process.cwd);
    for file in args.iter().filter(|arg| is_among(name, MAKE_ARGUMENTS) && !arg.starts_with('-')) {
        edges.touches(&process.locate(file), format!("makes {}", edges.modules.shown(file)));
    }
    let here = edges.located(process, ".");
    for dir in path::ancestors(&here).filter(|_| name == "rg") {
        for rules in [".gitignore", ".ignore", ".rgignore"].map(|file| path::join(dir, file)) {
            edges.reads(&edges.project.index.absolute(&rules), format!("goes by {rules}"));
        }
    }
    let passes_on = |action: &Action| match action {
        Action::Package(PackageRun { work, .. }) => !matches!(work, Work::Lifecycle(_)),
        Action::Start
        | Action::ChangeDir(_)
        | Action::SetVariable(..)
        | Action::SetNote(..)
        | Action::Unset(_)
        | Action::DoubtVariables
        | Action::EnvFile(_)
        | Action::Load(_) => false,

        _ => true,
    };
    let is_traced = match name {
        _ if is_among(name, READ_NOTHING) && !args.iter().any(|arg| arg == "nocaseglob") => return,
        "git" => return of_git(edges, words, process),
        _ if actions.iter().any(|action| matches!(action, Action::Tests(..))) => false,
        _ if is_among(name, LAUNCHERS) && actions.iter().any(passes_on) => return,
        _ => is_among(name, RUNTIMES) || is_among(name, READ_ARGUMENTS) && !reads_more(edges, name, args, process),
    };
    if !is_traced {
        edges.works_on_package(words, process);
    }
    // A runtime's own flow says what becomes of an argument that is not known.
    let is_left_to_code = |arg: &str| is_among(name, RUNTIMES) && !actions.is_empty() && arg.starts_with(pattern::ANY);
    let given = args.iter().map(String::as_str).filter(|&arg| !is_left_to_code(arg) && (name, arg) != ("jq", "."));
    for value in given.filter_map(path_in) {
        // The shell has expanded a utility's globs already. A tool expands its own.
        let is_glob = !is_traced && !value.contains(char::is_whitespace);
        let place = if is_glob { place_of_glob(&process.cwd, value) } else { process.locate(value) };
        edges.reads(&place, format!("is given {}", edges.modules.shown(value)));
    }
}

/// The part of an argument that may be a path: all of it, or `a` in `--file=a` and `-fa`.
fn path_in(arg: &str) -> Option<&str> {
    let attached = || arg.split_once('=').map(|(_, value)| value).or(arg.strip_prefix("-f"));
    if arg.starts_with('-') { attached() } else { Some(arg) }.filter(|value| !value.is_empty())
}

/// Whether a utility reads files that its arguments do not name: its folder, or those in a list.
fn reads_more(edges: &Edges<'_>, name: &str, args: &[String], process: &Process) -> bool {
    let has_flag = |letters: &[char]| args.iter().any(|arg| arg.starts_with('-') && arg.contains(letters));
    let names_place = |skipped| {
        let mut operands = Args::parse(args, SEARCH_FLAGS).operands.into_iter().skip(skipped);
        operands.any(|arg| edges.project.index.kind(&edges.located(process, arg)).is_some())
    };
    match name {
        "ls" | "du" | "tree" => !names_place(0),
        "find" => args.first().is_none_or(|first| first.starts_with(['-', '(', '!'])),
        "rg" => !names_place(1),
        "jq" => has_flag(&['f', 'L']) || args.iter().any(|arg| arg.contains("include") || arg.contains("import")),
        // Its command `r` reads a file.
        "sed" => {
            let mut parts = args.iter().flat_map(|arg| arg.split(|c: char| !c.is_alphabetic() && c != ' '));
            has_flag(&['f']) || parts.any(|part| ["r ", "R "].iter().any(|start| part.trim_start().starts_with(start)))
        }
        "grep" | "egrep" | "fgrep" => has_flag(&['r', 'R']) && !names_place(1),
        _ => name.ends_with("sum") && has_flag(&['c']) || args.iter().any(|arg| arg.starts_with("--files0-from")),
    }
}

/// Git's history and its index span the whole repo, in whichever package it runs.
fn of_git(edges: &mut Edges<'_>, words: &[String], process: &Process) {
    let args = Args::parse(&words[1..], "-C -c");
    if args.subcommand() != "rev-parse" || !args.has("--show-toplevel --show-cdup --show-prefix") {
        edges.works_on_package(words, &process.in_dir(&edges.project.index.root));
    }
}

/// An absolute pattern that fits all that a glob does in the folder `dir`.
pub fn place_of_glob(dir: &str, text: &str) -> String {
    let fitting = match text.find(['{', '[', '?', '(']).filter(|_| glob::is_glob(text)) {
        Some(at) if text[at..].contains("../") || text[at..].starts_with("{/") => return ANY_TEXT.to_owned(),
        Some(at) => pattern::of_glob(text[..at].trim_end_matches(['+', '@', '!'])) + ANY_TEXT,
        None => pattern::of_glob(text),
    };
    // `*.md` lies in the folder, whereas a start that is not known may be an absolute path.
    if text.starts_with(pattern::ANY) || path::is_absolute(text) {
        path::normalize(&fitting)
    } else {
        path::join(dir, &fitting)
    }
}

/// Notes the files that a shell itself looks at or writes, and the folders that it enters.
pub fn of_shell(edges: &mut Edges<'_>, reading: &Reading) {
    for (dir, word) in &reading.looked_at {
        edges.reads(&place_of_glob(dir, word), format!("looks at {}", edges.modules.shown(word)));
    }
    for (file, _) in &reading.redirected {
        edges.touches(file, format!("writes {}", edges.modules.shown(file)));
    }
    reading.entered.iter().for_each(|dir| needs_folder(edges, dir));
}

fn needs_folder(edges: &mut Edges<'_>, dir: &str) {
    if !edges.project.index.is_dir(edges.project.index.relative(dir)) {
        edges.touches(&format!("{dir}/."), format!("works in {}", edges.modules.shown(dir)));
    }
}
