//! What a command does, as far as its words tell.

use crate::detect::shell::ProcessNote;

/// One thing that a command does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// It starts a browser.
    Browser,
    /// It runs what cannot be read, for this reason.
    Opaque(&'static str),
    /// What follows runs in this folder, or with this variable.
    ChangeDir(String),
    SetVariable(String, String),
    SetNote(ProcessNote, String),
    /// What follows runs without the variables that fit this pattern.
    Unset(String),
    /// What follows may find any variable changed or gone, as under `sudo`.
    DoubtVariables,
    /// What Vite does if the package has a plugin that starts a browser.
    LaunchingPlugin {
        is_build: bool,
    },
    Command(Vec<String>),
    /// Shell text, with its positional parameters.
    Line(String, Vec<String>),
    ShellFile(String, Vec<String>),
    /// A JavaScript file as the main module, with its arguments.
    Entry(String, Vec<String>),
    /// A module that a tool loads and may use all of, by specifier or by path.
    Load(String),
    /// The first of these config files that exists, with any JavaScript extension.
    Config(&'static str),
    /// The same in each of these words that is a folder. Linters also take those in the folders below.
    ConfigsIn(&'static str, Vec<String>),
    /// The file, or the folder, that a flag names in place of those config files.
    NamedConfig(&'static str, String),
    /// The files that a tool executes by convention: paths without an extension, and globs.
    Files(&'static str),

    /// The generators of the package's Prisma schemas.
    PrismaGenerators,
    /// A flag whose value may name code. `tool` has the names of the tool's config files, if it has any.
    Plugin {
        tool: &'static str,
        flag: String,
        value: String,
    },
    /// A runtime starts, and loads its preloads.
    Start,
    /// What follows resolves with the aliases of the Vite config or of the Babel config, which may be named.
    WithVite(Option<String>),
    WithBabel(Option<String>),
    /// The modules in the `ts-node` section of the tsconfig, which may be named.
    TsNodePreloads(Option<String>),
    /// What follows runs with the variables of this file.
    EnvFile(String),
    CommandsInConfig(InConfig),
    ModulesInConfig(InConfig),
    Inline(String, Vec<String>),
    /// What nodemon runs: the `exec` of its config where there is one, else Node, with these arguments.
    Nodemon {
        config: Option<String>,
        args: Vec<String>,
    },
    /// A shell or a runtime that reads its program from standard input.
    Input {
        is_shell: bool,
    },
    Package(PackageRun),
    /// The package's scripts that fit a pattern. By segment, `*` stops at a colon and `**` does not.
    Scripts {
        pattern: String,
        by_segment: bool,
        args: Vec<String>,
    },
    /// A script of this name if there is one, else a command line.
    ScriptOrLine(String),
    Tasks(Tasks),
    Recipes(Recipes),
    /// lint-staged, with the config that a flag names.
    StagedFiles(Option<String>),
    /// The jobs of this hook of lefthook.
    GitHook(String),
    Python(Python),
    /// What Docker Compose starts from these files, or from its default ones.
    Compose(Vec<String>),
    /// The first actions where the condition may hold, and the second where it may not.
    If(ActionCondition, Vec<Action>, Vec<Action>),
    Tests(TestRunner, Vec<String>),
    /// `guardlint run` with these selectors.
    Gates(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ActionCondition {
    /// A command on the way has set this variable.
    Variable(&'static str),
    /// The nearest package, or one above it, depends on a package that fits one of these names with `*`.
    Dependency(&'static str),
    /// The tool's config has one of these settings: its files, its key in package.json, and the paths.
    Setting(&'static str, &'static str, &'static str),
    /// The tool's config, by its files, spells out one of these settings, and not as `false`.
    Switch(&'static str, &'static str),
    /// A command on the way has given this variable this value.
    Value(&'static str, &'static str),
}

/// Some settings of a tool's config.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InConfig {
    /// The file that a flag names.
    pub named: Option<String>,
    pub files: &'static str,
    pub manifest_key: &'static str,
    /// The dotted paths of the settings, with spaces between. A key may hold `*`: `hooks.*`.
    pub paths: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestRunner {
    Vitest,
    Rstest,
    Jest,
    Mocha,
    Ava,
    Node,
    Bun,
    Deno,
    Jasmine,
    Tap,
    Uvu,
    /// A runner that takes test files, folders or globs, and looks in `test` without any.
    Plain,
}

pub const UNREADABLE: Action = Action::Opaque("runs code that guardlint cannot read");
pub const DESKTOP: Action = Action::Opaque("may hand a page to the desktop's own browser");

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PackageRun {
    pub selection: PackageSelection,
    pub work: Work,
    pub args: Vec<String>,
    /// A package without the script is no error.
    pub if_present: bool,
    pub with_hooks: bool,
    /// pnpm executes its `.pnpmfile` first, whatever the work is.
    pub is_by_pnpm: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PackageSelection {
    /// The package that holds the current folder.
    Nearest,
    WorkspaceRoot,
    /// Those whose hooks an install runs: the whole workspace, and the folders that it depends on.
    Installed,
    /// The same without the package at the top.
    Linked,
    /// The package in a folder, from the current one.
    Folder(String),
    /// The workspace's members that fit these filters, written as pnpm does. With none, all of them.
    Members {
        filters: Vec<String>,
        with_root: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Work {
    Script(String),
    /// A script if there is one of this name, else a program.
    ScriptOrProgram {
        name: String,
        fallback: Fallback,
    },
    Program(String),
    Line(String),
    /// Whichever of these scripts exist.
    Lifecycle(&'static str),
}

/// What a manager tries before a program, where the package has no such script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fallback {
    Program,
    /// Bun runs a file.
    File,
    /// Yarn looks for a name with a colon in the whole workspace.
    Yarn,
    /// Vite+ runs a task of its config.
    ViteTask,
}

impl PackageRun {
    pub fn script(name: &str, args: &[String]) -> Self {
        Self {
            selection: PackageSelection::Nearest,
            work: Work::Script(name.to_owned()),
            args: args.to_vec(),
            if_present: false,
            with_hooks: true,
            is_by_pnpm: false,
        }
    }
}

impl PackageSelection {
    pub fn members(filters: Vec<String>) -> Self {
        Self::Members { filters, with_root: false }
    }
}

pub const INSTALL: &str =
    "pnpm:devPreinstall preinstall install postinstall prepublish preprepare prepare postprepare dependencies";
pub const PACK: &str = "prepack prepare postpack";
pub const PUBLISH: &str = "prepublish prepublishOnly prepack prepare postpack publish postpublish";
pub const VERSION: &str = "preversion version postversion";

/// Whichever of these scripts the selected packages have.
pub fn hooks(selection: PackageSelection, names: &'static str) -> Action {
    Action::Package(PackageRun { selection, work: Work::Lifecycle(names), ..PackageRun::script("", &[]) })
}

/// A run of a tool whose file lists recipes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Recipes {
    Make { files: Vec<String>, operands: Vec<String>, is_dry: bool },
    Just { file: Option<String>, working_dir: Option<String>, operands: Vec<String> },
    Grunt { file: Option<String>, tasks: Vec<String> },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Python {
    File(String),
    Module(String),
    Code(String),
    /// The program is on standard input.
    Input,
    /// What pytest finds in these files and folders.
    Tests(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TaskRunner {
    Turbo,
    Nx,
    Moon,
    Deno,
}

/// Tasks for a monorepo tool, which also runs the tasks that they depend on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tasks {
    pub runner: TaskRunner,
    pub names: Vec<String>,
    /// In the runner's own syntax.
    pub filters: Vec<String>,
    pub args: Vec<String>,
    pub with_dependencies: bool,
}

/// A command that may start with `NAME=value` words.
pub fn wrapped(words: &[String]) -> Vec<Action> {
    let words = words.strip_prefix(&["--".to_owned()]).unwrap_or(words);
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let assignments = words.iter().map_while(|word| word.split_once('=').filter(|(name, _)| is_name(name)));
    let mut actions: Vec<Action> =
        assignments.map(|(name, value)| Action::SetVariable(name.into(), value.into())).collect();
    match &words[actions.len()..] {
        [] => {}
        [line] if line.contains(' ') => actions.push(line_of(line)),
        command => actions.push(Action::Command(command.to_vec())),
    }
    actions
}

pub fn line_of(text: &str) -> Action {
    Action::Line(text.to_owned(), Vec::new())
}

pub fn owned(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}
