//! The files that a command may read without running them. Only `--changed` asks.
//!
//! A program that is not listed here or in `utilities` may read any file, and so makes its gate open.

use super::action::{Action, PackageRun, Work};
use super::edges::Edges;
use super::{programs, substitutes, utilities};
use crate::detect::pattern::{self, ANY_TEXT, glob};
use crate::detect::project::Index;
use crate::detect::shell::{Args, Process, Reading, is_among};
use crate::model::path;

const READ_NOTHING: &str = ": true false echo printf exit return break continue set unset export local let read trap \
    shopt umask ulimit wait sleep kill mkdir mktemp seq pwd basename dirname expr tr clear tput uname nproc";
/// They may make what their arguments name, and so need its folder.
const MAKE_ARGUMENTS: &str = "mkdir mktemp tee cp mv touch sort flock";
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
    let has_config = name == "rg" && process.variable("RIPGREP_CONFIG_PATH").is_some();
    if has_config || process.variables().any(|(name, value)| substitutes::holds_command(name, value)) {
        edges.works_on_package(words, process);
    }
    for dir in
        process.variable("PATH").into_iter().flat_map(|list| list.split(':')).filter(|dir| pattern::is_exact(dir))
    {
        edges.touches(&process.locate(&path::join(dir, name)), format!("looks for {name} on its PATH"));
    }
    if name == "xargs" {
        for list in Args::leading(args, "-I -n -P -L -d -s -E -a").values("-a --arg-file") {
            edges.reads(&process.locate(list), format!("is given {}", edges.modules.shown(list)));
        }
    }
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
    let of_utility = utilities::paths(name, args);
    let is_traced = match name {
        _ if is_among(name, READ_NOTHING) && !args.iter().any(|arg| arg == "nocaseglob") => return,
        "git" => return of_git(edges, words, process),
        _ if actions.iter().any(|action| matches!(action, Action::Tests(..))) => false,
        _ if is_among(name, LAUNCHERS) && actions.iter().any(passes_on) => return,
        _ => is_among(name, RUNTIMES) || of_utility.is_some(),
    };
    if !is_traced {
        edges.works_on_package(words, process);
    }
    // A runtime's own flow says what becomes of an argument that is not known.
    let is_left_to_code = |arg: &str| is_among(name, RUNTIMES) && !actions.is_empty() && arg.starts_with(pattern::ANY);
    let given = args.iter().map(String::as_str).filter(|&arg| !is_left_to_code(arg));
    let paths = of_utility.unwrap_or_else(|| given.filter_map(path_in).collect());
    for value in paths.into_iter().filter(|value| !value.is_empty()) {
        climbs(edges, &process.cwd, value);
        // The shell has expanded a utility's globs already. A tool expands its own.
        let is_glob = !is_traced && !value.contains(char::is_whitespace);
        let place = if is_glob { place_of_glob(&process.cwd, value) } else { process.locate(value) };
        edges.reads(&place, format!("is given {}", edges.modules.shown(value)));
    }
}

/// The part of an argument that may be a path: all of it, or `a` in `--file=a` and `-fa`.
fn path_in(arg: &str) -> Option<&str> {
    let attached = || arg.split_once('=').map(|(_, value)| value).or(arg.strip_prefix("-f"));
    if arg.starts_with('-') { attached() } else { Some(arg) }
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
        climbs(edges, dir, word);
        edges.reads(&place_of_glob(dir, word), format!("looks at {}", edges.modules.shown(word)));
    }
    for (file, _) in &reading.redirected {
        edges.touches(file, format!("writes {}", edges.modules.shown(file)));
    }
    reading.entered.iter().for_each(|dir| needs_folder(edges, dir));
}

/// The system goes through the `a` of `a/../b`, which the folded path no longer shows.
fn climbs(edges: &mut Edges<'_>, dir: &str, word: &str) {
    if let Some((through, _)) = word.split_once("/..").filter(|(through, _)| pattern::is_exact(through)) {
        needs_folder(edges, &path::resolve(dir, through));
    }
}

fn needs_folder(edges: &mut Edges<'_>, dir: &str) {
    let (index, shown) = (&edges.project.index, edges.modules.shown(dir));
    if !index.is_dir(index.relative(dir)) {
        edges.touches(&format!("{dir}/."), format!("works in {shown}"));
    } else if is_behind_link(index, dir) {
        edges.reads(ANY_TEXT, format!("may leave the symlink {shown} for another folder"));
    }
}

/// Whether an absolute path is a symlink of the repo, or leads through one.
pub fn is_behind_link(index: &Index, place: &str) -> bool {
    path::ancestors(index.relative(place))
        .any(|part| index.links.binary_search_by(|link| link.as_str().cmp(part)).is_ok())
}
