//! What the tool of a command picks, and what a program may hand on of its arguments.

use super::pick::Pick;
use super::reaching::Picks;
use super::{inputs, words};

use crate::detect::modules::{FileId, guarded};
use crate::detect::shell::{Process, is_among};
use crate::detect::tools::{self, Picker, ToolNode};
use crate::model::{ChainStep, path};

/// These execute only configs and plugins, so they pick no route or migration.
const LINTERS: &str = "eslint eslint_d prettier stylelint commitlint oxlint oxfmt markdownlint markdownlint-cli2";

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
        if let Picker::Tool { words, executes_code: true } = picker {
            let index = &self.graph.linker.modules.project.index;
            let places = words[1..].iter().map(|word| process.locate(word)).chain([process.cwd.clone()]);
            let dirs: Vec<String> = places.map(|place| index.relative(&place).to_owned()).collect();
            let dirs = dirs.iter().filter(|dir| !path::is_absolute(dir) && index.is_dir(dir));
            picks.extend(dirs.flat_map(|dir| self.unclaimed(tools::programs::program_name(&words[0]), dir)));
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

    /// The unclaimed files that a tool may pick in the package around `dir`.
    pub(super) fn unclaimed(self, tool: &str, dir: &str) -> Vec<Pick> {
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

    /// The files in the usual folders for migrations under `dir`. A library runs them all, whoever imports them too.
    pub(super) fn migrations(self, dir: &str) -> Vec<Pick> {
        let is_migration = |file: &&String| {
            is_among(path::file_name(path::parent(file)), "migration migrations seeds seeders")
                && words::folders(&self.graph.linker.modules, file)[1] == dir
                && self.reaches_browser(file)
        };
        let files = self.candidates().outside_tests.iter().filter(is_migration);
        files.map(|file| Pick::of_whole_file(file, "can start a browser, and lies in a folder of migrations")).collect()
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
