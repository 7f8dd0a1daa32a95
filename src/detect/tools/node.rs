//! What the search from a script to a browser walks: nodes, and the edges between them.

use std::sync::Arc;

use super::action::{Recipes, TaskRunner};
use crate::detect::modules::{Entry, Modules, Role};
use crate::detect::shell::Process;
use crate::detect::values::made::Code;
use crate::detect::values::setting::Setting;
use crate::model::ChainStep;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ToolNode {
    Browser,
    /// With the program that `[commands]` could settle, if one is the cause.
    Unknown(Option<String>),
    /// The config says that no browser lies beyond.
    Overridden,
    /// A script as its package manager runs it, by package and index: with its hooks, unless the config overrides it.
    Script(usize, usize),
    /// The same without the override.
    Detected(usize, usize),
    /// The install hooks of several packages. Every install in a workspace comes to the same ones.
    InstallHooks(Vec<usize>),
    Task(Task),
    /// A run of make, just or grunt. It is a node because recipes start their own tool again.
    Recipes(Recipes),
    /// An entry of a package's `wireit` section that is no script.
    Wired(usize, String),
    /// A task of Vite+ in a package's Vite config.
    ViteTask(usize, String),
    ShellFile(String),
    /// A file or a folder that is read, by an absolute path that may hold wildcards.
    Reads(String),
    /// The same for one that is made, removed or entered, so that only its being there matters. `dir/.` needs the folder.
    Touches(String),
    /// What is run is not in the repo. It is unknown, unless the same script turns out to make it.
    Absent(Absent),
    /// What is read cannot be told, so the package in which the process runs counts as a whole.
    WorksOnPackage,
    /// A third party that may pick code to run. It has no edges, and the rules in `scripts/picks` look at it.
    Picks(Picker),
    /// JavaScript. Its edges are not for this folder to give.
    Code(Entry),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Picker {
    /// A command, and whether its row says that it executes any of the repo's code.
    Tool { words: Vec<String>, executes_code: bool },
    /// A variable or a flag that a program is given, and whose value may be a command or a file for it to run.
    Variable { name: String, value: String },
    /// A copy that replaces a file of the repo. Whatever runs that file then runs the `source`.
    Copy { source: String, target: String },
    /// The same for a text that is written over the file.
    Text { text: String, target: String },
    /// An edit of the repo's code whose result is not known. The path is absolute, and may hold wildcards.
    Edit { target: String },
    /// Something that may take `NODE_OPTIONS` from an env file, for the programs that it starts.
    EnvFiles,
    /// One of the repo's published packages, which loads some module for the package that uses it.
    Library { package: usize },
    /// Whatever makes a file that is run before it is built. Its source was guessed from its name.
    Bundler { guessed_source: String },
}

/// Each path is absolute, and may hold wildcards.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Absent {
    Module {
        path: String,
        role: Role,
    },
    /// The manifest of a folder in which a manager installs. What the command adds may be a package of the repo.
    Manifest {
        dir: String,
        may_add_own: bool,
    },
}

/// A task of a monorepo tool in one project.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Task {
    pub runner: TaskRunner,
    pub dir: String,
    pub name: String,
    pub with_dependencies: bool,
}

#[derive(Clone, Debug)]
pub struct ToolEdge {
    pub to: ToolNode,
    /// A new process. Without one, the node runs in the same.
    pub process: Option<Process>,
    /// None for a link that a reader need not see. The file is empty in code that has none of its own.
    pub step: Option<ChainStep>,
}

#[derive(Clone, Copy)]
pub struct ToolContext<'a> {
    pub modules: &'a Modules,
    /// Whether there are edges to what is only read.
    pub notes_reads: bool,
    /// The default export of a JavaScript config file, as this process would see it.
    pub configs: &'a (dyn Fn(&str, &Process) -> Setting + Sync),
}

/// A file or a folder that a script makes.
#[derive(Clone, Debug)]
pub struct MadeFile {
    /// Absolute. It may hold wildcards.
    pub path: String,
    pub content: MadeContent,
}

/// Each path is absolute, and may hold wildcards.
#[derive(Clone, Debug)]
pub enum MadeContent {
    /// Shared, since one long text may go to any of many paths.
    Text(Arc<Code>),
    /// A copy of this file or folder.
    Copy(String),
    /// Any file in it is made from these entries, and from all that they import.
    Bundle(Vec<String>),
    /// Each file in it is compiled from its namesake somewhere in this folder.
    Compiled(String),
    Unknown,
}
