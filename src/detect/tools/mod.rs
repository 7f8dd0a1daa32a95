//! What each third-party program runs: from a script or a command to the scripts, shell files and JavaScript beyond it.
//!
//! `programs` turns a command's words into `Action`s, with no I/O. `dispatch` hands each action to the file that finds
//! its edges in the repo.

mod action;
mod aliases;
mod commands;
mod configs;
mod configured;
mod containers;
mod databases;
mod dispatch;
mod edges;
mod entries;
mod environment;
mod filters;
mod generated;
mod git_hooks;
mod loader_hooks;
mod mentioned;
mod node;
mod outputs;
mod packages;
mod plugins;
mod preview;
pub mod programs;
mod python;
mod reads;
mod recipes;
mod runners;
mod substitutes;
mod tasks;
mod utilities;
mod variables;

use std::sync::Arc;

use action::INSTALL;
use edges::{Edges, Runtime};

use crate::detect::modules::{Resolution, Role, Target};
use crate::detect::pattern;
use crate::detect::project::Project;
use crate::detect::shell::{Invocation, Process};
use crate::detect::values::made::Code;

pub use environment::env_files_with_options;
pub use git_hooks::hook_names;
pub use mentioned::{MAY_LOAD, named_driver, named_file};
pub use node::{Absent, MadeContent, MadeFile, Picker, ToolContext, ToolEdge, ToolNode};
pub use plugins::is_only_read;
pub use preview::{Preview, Wrapped, unwrap};
pub use reads::{is_behind_link, place_of_glob};
pub use substitutes::may_substitute;

/// A command that code starts.
#[derive(Clone, Copy, Debug)]
pub enum SpawnedCommand<'a> {
    Words(&'a [String]),
    /// Text for a shell.
    Line(&'a str),
}

/// The file and the line at which something is done.
pub type SourceLine<'a> = (&'a str, u32);

fn collect(context: ToolContext<'_>, (file, line): SourceLine<'_>, find: impl FnOnce(&mut Edges<'_>)) -> Vec<ToolEdge> {
    let mut edges = Edges::new(context, file, line);
    find(&mut edges);
    let (found, outputs) = dispatch::finish(edges);
    let outputs = |absent: &Absent| [outputs.clone(), outputs_of_scripts(context, absent)].concat();
    found.into_iter().flat_map(|edge| with_outputs(context, edge, outputs)).collect()
}

/// An edge to what is absent, replaced by those to what it is made from. `outputs` is asked only where that may help.
pub fn with_outputs(
    context: ToolContext<'_>,
    edge: ToolEdge,
    outputs: impl FnOnce(&Absent) -> Vec<MadeFile>,
) -> Vec<ToolEdge> {
    // What a generator reads is not traced, so for `--changed` the doubt stands.
    let (ToolNode::Absent(absent), Some(step), Some(process), false) =
        (&edge.to, &edge.step, &edge.process, context.notes_reads)
    else {
        return vec![edge];
    };
    let mut edges = Edges::new(context, &step.file, step.line);
    if !generated::is_identifiable(absent) || !generated::run(&mut edges, absent, &outputs(absent), process) {
        return vec![edge];
    }
    dispatch::finish(edges).0
}

/// The files that a command makes.
pub fn outputs_of(context: ToolContext<'_>, command: SpawnedCommand<'_>, process: &Process) -> Vec<MadeFile> {
    let mut edges = Edges::new(context, "", 1);
    start(&mut edges, command, process);
    dispatch::finish(edges).1
}

/// What the other scripts of its package build in the place of an absent module.
fn outputs_of_scripts(context: ToolContext<'_>, absent: &Absent) -> Vec<MadeFile> {
    let project = &context.modules.project;
    let Absent::Module { path, .. } = absent else { return Vec::new() };
    let Some(package) = project.packages.nearest(project.index.relative(path)).filter(|_| pattern::is_exact(path))
    else {
        return Vec::new();
    };
    let process = Process::new(project.index.absolute(&package.dir));
    let builds = package.scripts.iter().filter(|script| outputs::may_name_output(&script.command));
    builds.flat_map(|script| outputs_of(context, SpawnedCommand::Line(&script.command), &process)).collect()
}

fn start(edges: &mut Edges<'_>, command: SpawnedCommand<'_>, process: &Process) {
    match command {
        SpawnedCommand::Words(words) => edges.command(words, process, None),
        SpawnedCommand::Line(text) => edges.shell_text(text, process),
    }
}

/// The edges of evaluating a text that has the code of some files in it.
pub fn code_edges(context: ToolContext<'_>, place: SourceLine<'_>, code: &Code, process: &Process) -> Vec<ToolEdge> {
    collect(context, place, |edges| {
        generated::code(edges, code, &process.locate(entries::INLINE), Role::Library, &Runtime::new(process))
    })
}

/// As `load_edges`, for a target that is not at the absolute `path` where it was looked for.
pub fn absent_edges(
    context: ToolContext<'_>,
    place: SourceLine<'_>,
    verb: &str,
    target: Target,
    path: &str,
    process: &Process,
) -> Vec<ToolEdge> {
    collect(context, place, |edges| edges.load_from(path, target, verb, Role::Library, &Runtime::new(process)))
}

/// The edges of a node in a process. `Code` and the three ends have none here.
pub fn node_edges(context: ToolContext<'_>, node: &ToolNode, process: &Process) -> Vec<ToolEdge> {
    collect(context, ("", 1), |edges| match *node {
        ToolNode::Browser
        | ToolNode::Unknown(_)
        | ToolNode::Overridden
        | ToolNode::Reads(_)
        | ToolNode::WorksOnPackage
        | ToolNode::Code(_) => {}
        ToolNode::Picks(_) | ToolNode::Touches(_) | ToolNode::Absent(_) => {}
        ToolNode::Script(package, index) => packages::script(edges, package, index, process),
        ToolNode::Detected(package, index) => packages::script_with_hooks(edges, package, index, process),
        ToolNode::InstallHooks(ref all) => all.iter().for_each(|&at| packages::run_hooks(edges, at, INSTALL, process)),
        ToolNode::ViteTask(package, ref name) => configured::vite_task(edges, package, name, process),
        ToolNode::Task(ref task) => tasks::task(edges, task, process),
        ToolNode::Recipes(ref run) => recipes::edges(edges, run, process),
        ToolNode::Wired(package, ref name) => packages::wired(edges, package, name, process),
        ToolNode::ShellFile(ref file) => commands::shell_file(edges, file, process),
    })
}

/// The edges of what a third party may run besides what is traced.
pub fn mentioned_edges(context: ToolContext<'_>, picker: &Picker, process: &Process) -> Vec<ToolEdge> {
    collect(context, ("", 1), |edges| mentioned::edges(edges, picker, process))
}

/// The edges of starting `command`. `process` has the child's folder and variables.
pub fn spawn_edges(
    context: ToolContext<'_>,
    place: SourceLine<'_>,
    command: SpawnedCommand<'_>,
    process: &Process,
) -> Vec<ToolEdge> {
    collect(context, place, |edges| start(edges, command, process))
}

/// The edges of one simple command that a user has typed.
pub fn invocation_edges(context: ToolContext<'_>, Invocation { words, process, input }: &Invocation) -> Vec<ToolEdge> {
    collect(context, ("(command)", 1), |edges| edges.command(words, process, input.as_deref()))
}

/// The id of the script to which all of `edges` lead, if it gets no arguments.
pub fn sole_script(project: &Project, edges: &[ToolEdge]) -> Option<String> {
    match edges.iter().filter(|edge| !matches!(edge.to, ToolNode::Picks(_))).collect::<Vec<_>>()[..] {
        [ToolEdge { to: ToolNode::Script(package, index), process: Some(process), .. }] if process.args.is_empty() => {
            Some(project.packages.script_id((*package, *index)))
        }
        _ => None,
    }
}

/// The edges of loading `target` in the same process. `verb` starts the step: "imports", "loads".
pub fn load_edges(
    context: ToolContext<'_>,
    place: SourceLine<'_>,
    verb: &str,
    target: Target,
    role: Role,
    resolution: &Arc<Resolution>,
) -> Vec<ToolEdge> {
    let runtime = Runtime { process: Process::new(String::new()), resolution: resolution.clone() };
    let edges = collect(context, place, |edges| edges.load(target, verb, role, &runtime));
    edges.into_iter().map(|edge| ToolEdge { process: None, ..edge }).collect()
}

/// The edges of a file that the user asks about: a module with all that it exports, or a program.
pub fn file_edges(context: ToolContext<'_>, file: &str, process: &Process) -> Vec<ToolEdge> {
    collect(context, (file, 1), |edges| commands::loaded_or_run(edges, file, process))
}

/// Whether a command may be a call of git for which the repo has a hook.
pub fn may_run_hook(context: ToolContext<'_>, command: SpawnedCommand<'_>) -> bool {
    let words: Vec<String> = match command {
        SpawnedCommand::Words(words) => words.to_vec(),
        SpawnedCommand::Line(text) => text.split_whitespace().map(str::to_owned).collect(),
    };
    let calls = words.split(|word| programs::program_name(word) == "git").skip(1);
    let mut edges = Edges::new(context, "", 1);
    calls.for_each(|call| git_hooks::of_git(&mut edges, call, &Process::new(String::new())));
    edges.found.iter().any(|found| !matches!(found, edges::Found::Edge(ToolEdge { to: ToolNode::Unknown(_), .. })))
}
