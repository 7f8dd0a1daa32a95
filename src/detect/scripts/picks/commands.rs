//! What the tool of a command picks, and what a program may hand on of its arguments.

use super::embedded::STYLE_COMPILERS;
use super::handed::may_run;
use super::pick::Pick;
use super::reaching::Picks;
use super::{inputs, words};

use crate::detect::modules::{Entry, FileId, Role, Target, guarded};
use crate::detect::pattern::glob::Globs;
use crate::detect::shell::{Process, is_among};
use crate::detect::tools::{self, Picker, ToolNode};
use crate::detect::values::library::runs_code;
use crate::model::{ChainStep, path};

/// These execute only configs and plugins, so they pick no route or migration.
const LINTERS: &str = "eslint eslint_d prettier stylelint commitlint oxlint oxfmt markdownlint markdownlint-cli2";
/// The places from which some tools and libraries run files that the rule for unclaimed files misses: those that export
/// nothing, and those that something else imports too.
const CONVENTIONS: [(&str, &str); 5] = [
    ("knex umzug migrations node-pg-migrate db-migrate migrate-mongo", "**/{migration,migrations,seeds,seeders}/*"),
    ("hexo hexo-cli", "{scripts,themes/*/scripts}/**"),
    (
        "nuxt nuxi nitro nitropack",
        "{,app/,src/,server/,shared/}{components,composables,layouts,middleware,plugins,utils}/**",
    ),
    ("next astro", "{,src/}pages/**"),
    ("gatsby", "gatsby-{node,ssr}.*"),
];
/// What stands in the text of a module that may load an env file.
const ENV_LOADERS: [&str; 6] = ["dotenv", "loadEnv", "'.env", "\".env", "`.env", "/.env"];

impl<'a> Picks<'a> {
    pub(super) fn of_picker(self, picker: &Picker, process: &Process) -> Vec<Pick> {
        let mut picks = Vec::new();
        for edge in self.graph.with_context(|context| tools::mentioned_edges(context, picker, process)) {
            let is_doubtful_package = matches!(edge.to, ToolNode::Unknown(None))
                && edge.step.as_ref().is_some_and(|step| step.step.starts_with(tools::MAY_LOAD));
            if is_doubtful_package || self.leads_to_browser(vec![edge.clone()]) {
                let step =
                    edge.step.map(|step| ChainStep { step: step.step + ", and that can start a browser", ..step });
                picks.push(Pick::new(step));
            }
        }
        let Picker::Tool { words, executes_code } = picker else { return picks };
        let (index, tool) = (&self.graph.linker.modules.project.index, tools::programs::program_name(&words[0]));
        if is_among(tool, STYLE_COMPILERS) {
            picks.extend(self.embedded(tool, index.relative(&process.cwd)));
        }
        if *executes_code {
            if !is_among(tool, LINTERS) {
                picks.extend(self.of_picker(&Picker::EnvFiles, process));
            }
            let places = words[1..].iter().map(|word| process.locate(word)).chain([process.cwd.clone()]);
            let dirs: Vec<String> = places.map(|place| index.relative(&place).to_owned()).collect();
            let dirs = dirs.iter().filter(|dir| !path::is_absolute(dir) && index.is_dir(dir));
            picks.extend(dirs.flat_map(|dir| self.picked_by(tool, dir)));
        }
        picks
    }

    /// Whether a process's package has a driver among its dependencies, or it, one of those or the `library` has a file that reaches a browser.
    pub(super) fn has_browser_to_load(self, library: usize, process: &Process) -> bool {
        let modules = &self.graph.linker.modules;
        let packages = &modules.project.packages;
        let Some(own) = packages.around(modules.project.index.relative(&process.cwd)).next() else { return true };
        let is_driver = |name: &str| {
            modules.guarded.is_guarded(name)
                || guarded::is_driver(name)
                || modules.doubt(&packages.all[own].file(), name).is_some()
        };
        let behind = packages.published_behind(own);
        let is_near = |file: &&String| {
            packages.around(path::parent(file)).next().is_some_and(|at| {
                at == own || at == library || behind.contains(&at) || packages.dependencies(own).contains(&at)
            })
        };
        packages.all[own].dependencies().any(|(name, _)| is_driver(name))
            || self.candidates().outside_tests.iter().filter(is_near).any(|file| self.reaches_browser(file))
    }

    /// What a tool may pick in the package around `dir` with no string that says so.
    pub(super) fn picked_by(self, tool: &str, dir: &str) -> Vec<Pick> {
        let embedded = if is_among(tool, LINTERS) { Vec::new() } else { self.embedded(tool, dir) };
        [self.unclaimed(tool, dir), self.in_conventional_places(tool, dir), embedded].concat()
    }

    fn unclaimed(self, tool: &str, dir: &str) -> Vec<Pick> {
        let packages = &self.graph.linker.modules.project.packages;
        // A manifest without scripts, such as that of a layer, does not take its folder out of the package above.
        let owner = |dir: &str| packages.around(dir).find(|&at| !packages.all[at].scripts.is_empty());
        let own = owner(dir);
        let may_pick = |file: &&String| {
            owner(path::parent(file)) == own
                && (!is_among(tool, LINTERS)
                    || file.contains(tool)
                    || file.contains("rules")
                    || file.contains("plugin"))
                && self.is_left_to_tools(file)
        };
        let step = "can start a browser and nothing imports or runs it, so it may be there for a tool to pick";
        self.candidates().unclaimed.iter().filter(may_pick).map(|file| Pick::of_whole_file(file, step)).collect()
    }

    fn in_conventional_places(self, tool: &str, dir: &str) -> Vec<Pick> {
        let Some((_, glob)) = CONVENTIONS.iter().find(|(tools, _)| is_among(tool, tools)) else { return Vec::new() };
        let (modules, places) = (&self.graph.linker.modules, Globs::new([glob]));
        let is_picked = |file: &&String| {
            path::strip_dir(file, dir).is_some_and(|inner| places.matches(inner))
                && words::folders(modules, file)[1].len() <= dir.len()
                && self.reaches_browser(file)
        };
        let step = format!("can start a browser, and lies where {tool} looks for code");
        self.candidates().outside_tests.iter().filter(is_picked).map(|file| Pick::of_whole_file(file, &step)).collect()
    }

    /// A program that loads an env file hands its `NODE_OPTIONS` to the programs that it starts. A set-up file or a config
    /// does so for other code.
    pub(super) fn of_env_loader(self, entry: &Entry, process: &Process) -> Vec<Pick> {
        let view = self.view();
        if tools::env_files_with_options(&view.modules().project, process).is_empty() {
            return Vec::new();
        }
        let files = view.import_closure(entry.file);
        let loads = |&file: &FileId| {
            view.source(file).is_ok_and(|source| ENV_LOADERS.iter().any(|mark| source.text.contains(mark)))
        };
        let starts_programs = |target: &Target| matches!(target, Target::Harmless(name) if runs_code(name) || may_run(name, &[]) && !name.contains("env"));
        let mut targets = files.iter().flat_map(|&file| &view.links(file).plain).flat_map(|link| &link.targets);
        let matters = files.iter().any(loads) && (entry.role != Role::Main || targets.any(starts_programs));
        if matters { self.of_picker(&Picker::EnvFiles, process) } else { Vec::new() }
    }

    /// In `node load.js src/shot.js`, the program may hand that path to any package that it uses.
    pub(super) fn of_inputs(self, main: FileId, process: &Process) -> Vec<Pick> {
        let view = self.view();
        let given = inputs::given_files(view.modules(), main, process);
        if given.is_empty() {
            return Vec::new();
        }
        let Some((file, at, package)) = inputs::runner(&view, main) else { return Vec::new() };
        let pick = |given: &String| {
            let text = format!("uses {package}, which may be handed {given}, and that can start a browser");
            Pick::new([self.step(file, at, text)])
        };
        given.iter().filter(|given| self.reaches_browser(given)).map(pick).collect()
    }
}
