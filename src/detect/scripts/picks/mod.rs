//! Code that a third party picks. These two rules stand behind the table of programs, so that a missing row costs an
//! `unknown` and never a wrong `headless`.
//!
//! - *Named*: a string in a tool's config, or one that is handed to a package, may run the file or the driver that it names.
//! - *Unclaimed*: a file that exports something, and that nothing imports or runs, may be run by any tool of its package.
//!
//! Both matter only for files that reach a browser. `candidates` finds those, `strings` finds where code names them, and
//! `handed` says whether such a string gets to a package. They are asked only about a script that is headless without them.

mod candidates;
mod claims;
mod handed;
mod inputs;
mod pages;
mod parsed;
mod scan;
mod strings;
mod words;

use std::cell::LazyCell;
use std::ops::{ControlFlow, Range};
use std::sync::OnceLock;

use candidates::Candidates;
use handed::{HandedReader, Receiver};
use rustc_hash::{FxHashMap, FxHashSet};
use strings::Named;

use super::code::step_at;
use super::graph::{Edge, ScriptGraph, Vertex};
use super::refine;
use super::search::{Cleared, Goal, Search, SearchVisit};

use crate::detect::modules::{Entry, FileId, FileSpan, Role, Target, View, guarded};
use crate::detect::pattern::ANY_TEXT;
use crate::detect::project::split_package;
use crate::detect::reach::{FilePart, Marks, PartId, Reach};
use crate::detect::shell::{Process, ProcessNote, is_among};
use crate::detect::syntax::{DeclarationKind, Source};
use crate::detect::tools::{self, Picker, ToolNode};
use crate::model::{ChainStep, Memo, Span, limits, path};

/// Packages that find a config by a name, and execute it.
const CONFIG_LOADERS: &str =
    "cosmiconfig lilconfig c12 unconfig @antfu/load-config bunfig rc-config-loader rechoir liftoff";
/// Libraries that find migrations in a folder by convention, and execute them.
const MIGRATORS: &str = "knex umzug @mikro-orm/migrations node-pg-migrate db-migrate migrate-mongo";
/// The same for routes or commands.
const FOLDER_LOADERS: &str = "egg sails \
    @strapi/strapi @adonisjs/core @oclif/core hexo nitropack actionhero express-file-routing @nuxt/test-utils @nuxt/kit \
    moleculer @loopback/boot loopback-boot @midwayjs/bootstrap thinkjs @sapphire/framework";
/// Tools whose rows know all that they pick, or whose functions run only what they are handed.
const MODELLED: &str = "vitest jest jest-cli mocha ava tsx ts-node jiti rollup rolldown";
/// These execute only configs and plugins, so they pick no route or migration.
const LINTERS: &str = "eslint eslint_d prettier stylelint commitlint oxlint oxfmt markdownlint markdownlint-cli2";
/// Parts of the names of the functions with which a tool's package starts its work.
const VERBS: &str = "build serve run load start dev preview lint generate compile transform resolveconfig";

/// A library, a call of it, and the command that picks the same code.
const PROGRAM_CALLS: [(&str, &str, [&str; 2]); 3] = [
    ("simple-git", ".commit(", ["git", "commit"]),
    ("simple-git", "git.push(", ["git", "push"]),
    ("Bun.", "Bun.build(", ["bun", "build"]),
];

/// A place at which a third party may come to a browser.
#[derive(Clone)]
pub struct Pick {
    /// The steps after the script's own. The last is the cause.
    pub steps: Vec<ChainStep>,
    /// The cause is a whole file, so a comment anywhere in it settles it.
    pub is_whole_file: bool,
    condition: Option<Condition>,
}

/// What must hold of a process for a pick to count there.
#[derive(Clone)]
enum Condition {
    Sets(String),
    MayServe,
}

impl Condition {
    fn holds(&self, process: &Process) -> bool {
        match self {
            Self::Sets(name) => process.variable(name).is_some(),
            Self::MayServe => process.note(ProcessNote::OnlyBuilds).is_none(),
        }
    }
}

impl Pick {
    fn new(steps: impl IntoIterator<Item = ChainStep>) -> Self {
        Self { steps: Vec::from_iter(steps), is_whole_file: false, condition: None }
    }

    fn of_whole_file(file: &str, step: &str) -> Self {
        Self { is_whole_file: true, ..Self::new([ChainStep { file: file.to_owned(), line: 1, step: step.to_owned() }]) }
    }
}

/// A pick with the declarations of its file that lead to it.
type Held = (Range<u32>, Pick);

/// What has been worked out for all scripts.
#[derive(Default)]
pub struct PickCache {
    candidates: OnceLock<Candidates>,
    started: OnceLock<FxHashSet<FileId>>,
    strings: Memo<FileId, Vec<(u32, Named)>>,
    in_data: Memo<FileId, Vec<(u32, Named)>>,
    in_files: Memo<FileId, Vec<Held>>,
    reaching: Memo<String, bool>,
    /// By folder and command line.
    starting: Memo<(String, String), bool>,
    marks: Marks,
    without_pick: Cleared,
    /// For the coarse graph, and for the refined one.
    without_browser: [Cleared; 2],
}

#[derive(Clone, Copy)]
pub struct Picks<'a> {
    pub graph: ScriptGraph<'a>,
    pub known: &'a PickCache,
}

impl<'a> Picks<'a> {
    /// Shows `meet` each pick that running `start` comes to, with the chain to it.
    pub fn walk(self, start: &'a [Edge], mut meet: impl FnMut(Vec<ChainStep>, &Pick) -> ControlFlow<()>) {
        Search::sharing(self.graph, Goal::Browser, &self.known.without_pick).walk(start, |search, visit| {
            self.at(visit).iter().try_for_each(|pick| meet(search.chain_on(visit, &pick.steps), pick))
        });
    }

    fn at(self, visit: SearchVisit<'a>) -> Vec<Pick> {
        match self.graph.vertex(visit.edge.to) {
            Vertex::Tool(ToolNode::Picks(Picker::Library { package })) => {
                let may_load = self.has_browser_to_load(*package, self.graph.process(visit.process));
                Vec::from_iter(may_load.then(|| Pick::new([])))
            }
            Vertex::Tool(ToolNode::Picks(picker)) => self.of_picker(picker, self.graph.process(visit.process)),
            Vertex::Tool(ToolNode::Code(entry)) => {
                let (process, mut picks) = (self.graph.process(visit.process), self.of_entry(entry));
                picks.retain(|pick| pick.condition.as_ref().is_none_or(|condition| condition.holds(process)));
                if entry.role == Role::Main {
                    picks.extend(self.of_inputs(entry.file, process));
                }
                picks
            }
            _ => Vec::new(),
        }
    }

    fn view(self) -> View<'a> {
        self.graph.linker.view(Default::default())
    }

    fn candidates(self) -> &'a Candidates {
        self.known.candidates.get_or_init(|| on_other_threads(|| Candidates::new(self.graph)))
    }

    /// Whether a stray may be there for a tool. It is asked last, since it takes a search from every script of the repo.
    fn is_left_to_tools(self, stray: &str) -> bool {
        let started = || self.known.started.get_or_init(|| on_other_threads(|| claims::started_by_scripts(self.graph)));
        self.reaches_browser(stray) && !started().contains(&self.graph.linker.modules.file_id(stray))
    }

    fn of_picker(self, picker: &Picker, process: &Process) -> Vec<Pick> {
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
    fn has_browser_to_load(self, library: usize, process: &Process) -> bool {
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

    /// The files in the usual folders for migrations under `dir`. A library runs them all, whoever imports them too.
    fn migrations(self, dir: &str) -> Vec<Pick> {
        let is_migration = |file: &&String| {
            is_among(path::file_name(path::parent(file)), "migration migrations seeds seeders")
                && words::folders(&self.graph.linker.modules, file)[1] == dir
                && self.reaches_browser(file)
        };
        let files = self.candidates().outside_tests.iter().filter(is_migration);
        files.map(|file| Pick::of_whole_file(file, "can start a browser, and lies in a folder of migrations")).collect()
    }

    fn of_entry(self, entry: &Entry) -> Vec<Pick> {
        let reach = Reach::new(self.graph.linker.view(entry.resolution.clone()), &self.graph.caches.configs.nodes);
        let leads = |node| {
            self.known.marks.leads(&reach, node, |node| (!self.in_file(reach.file(node)).is_empty()).then_some(true))
        };
        let may_lead = |node: PartId| leads(reach.node(reach.file(node), FilePart::File));
        if !leads(reach.node(entry.file, FilePart::File)) {
            return Vec::new();
        }
        let reached = reach.reached(&refine::roots(&reach, entry), may_lead);
        let held = |node: PartId| -> Vec<Pick> {
            let &FilePart::Declaration(index) = reach.part(node) else { return Vec::new() };
            let all = self.in_file(reach.file(node));
            all.iter().filter(|(holders, _)| holders.contains(&index)).map(|(_, pick)| pick.clone()).collect()
        };
        reached.into_iter().flat_map(held).collect()
    }

    /// In `node load.js src/shot.js`, the program may hand that path to any package that it uses.
    fn of_inputs(self, main: FileId, process: &Process) -> Vec<Pick> {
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

    fn in_file(self, file: FileId) -> &'a [Held] {
        self.known.in_files.get_unlocked(file, || {
            [
                self.handed_strings(file),
                self.imported_tools(file),
                self.called_programs(file),
                self.own_releases(file),
                self.opened_pages(file),
            ]
            .concat()
        })
    }

    fn strings(self, file: FileId) -> &'a [(u32, Named)] {
        self.known.strings.get_unlocked(file, || {
            let view = self.view();
            let named = |source: &Source| strings::named(view.modules(), self.candidates(), file, &source.text);
            let mut found = view.source(file).map(named).unwrap_or_default();
            // Most strings that start as a command does are sentences, such as `node ${id} is unknown`.
            let runs_code = |edge: &tools::ToolEdge| !matches!(edge.to, ToolNode::Unknown(_) | ToolNode::Absent(_));
            found.retain(|(_, named)| match named {
                Named::Command(line) => self.command_edges(line, view.modules().path(file)).iter().any(runs_code),
                _ => true,
            });
            found
        })
    }

    /// Most data names nothing. A large file is searched only once it is known to get to a package.
    fn may_name_code(self, data: &str) -> bool {
        let on_disk = self.graph.linker.modules.project.index.disk_path(data).metadata();
        on_disk.is_ok_and(|file| file.len() > 64 << 10) || !self.in_data(data).is_empty()
    }

    fn in_data(self, file: &str) -> &'a [(u32, Named)] {
        let modules = &self.graph.linker.modules;
        let file = modules.file_id(file);
        self.known.in_data.get_unlocked(file, || strings::in_data(modules, self.candidates(), file))
    }

    fn handed_strings(self, file: FileId) -> Vec<Held> {
        let view = self.view();
        let Ok(source) = view.source(file) else { return Vec::new() };
        let (mut handed, mut readers) = (Vec::new(), [HandedReader::new(&view), HandedReader::of_data(&view)]);
        let reader_for = |named: &Named| usize::from(matches!(named, Named::Data(_)));
        // Data is followed through every call, which is slow, and most programs have no package that could run what it names.
        let takes_data = LazyCell::new(|| handed::has_receiver_of_data(&view, file));
        let is_followed = |(_, named): &&(u32, Named)| match named {
            Named::Data(data) => *takes_data && self.may_name_code(data),
            _ => true,
        };
        for (at, named) in self.strings(file).iter().filter(is_followed) {
            let reader = &mut readers[reader_for(named)];
            handed.extend(reader.follow(file, *at).map(|handover| (*at, named.clone(), handover)));
        }
        for &imported in &view.links(file).files {
            let mut by_name = FxHashMap::default();
            for (at, named) in self.strings(imported).iter().filter(is_followed) {
                let name = view.source(imported).ok().and_then(|other| constant_at(other, *at));

                // A constant is followed through each of its importers, so it pays to ask first whether it matters. A data file
                // may name too much for that.
                let matters = |name: &&str| {
                    source.text.contains(name)
                        && (matches!(named, Named::Data(_)) || self.browser_in(named, file).is_some())
                };
                let Some(name) = name.filter(matters) else { continue };
                let reader = reader_for(named);
                let handovers =
                    by_name.entry((name, reader)).or_insert_with(|| readers[reader].follow_name(file, name)).clone();
                handed.extend(handovers.into_iter().map(|handover| (handover.at, named.clone(), handover)));
            }
        }
        let (mut held, mut last) = (Vec::new(), None);
        for (at, named, handover) in handed {
            // One browser is enough for a glob that fits many files.
            if last == Some(at) {
                continue;
            }
            let receiver = match (&handover.receiver, &named) {
                (Receiver::Code(name), _) => name.clone(),
                // A tool's row has followed the paths and the packages in its config.
                (Receiver::Tool, Named::Fitting(_) | Named::Migration(_)) => "its tool".to_owned(),
                (Receiver::Copy(target), Named::File(_) | Named::Gathered(_)) => {
                    format!("whatever runs its copy {target}")
                }
                _ => continue,
            };
            let Some(name) = self.browser_in(&named, file) else { continue };
            let text = format!("hands {name}, which can start a browser, to {receiver}");
            last = Some(at);
            held.push((source.declarations().at(handover.at), Pick::new([self.step(file, at, text)])));
        }
        held
    }

    /// What a string in `file` names, as people read it, if that can start a browser.
    fn browser_in(self, named: &Named, file: FileId) -> Option<String> {
        match named {
            Named::File(name) | Named::Migration(name) => self.reaches_browser(name).then(|| name.clone()),
            Named::Gathered(name) | Named::Fitting(name) => self.is_left_to_tools(name).then(|| name.clone()),
            Named::Command(line) => {
                self.starts_browser(line, self.graph.linker.modules.path(file)).then(|| format!("`{line}`"))
            }
            Named::Package(name) => Some(name.clone()),
            Named::Data(data) => {
                let name = self.in_data(data).iter().find_map(|(_, named)| self.browser_in(named, file))?;
                Some(format!("{name} from {data}"))
            }
        }
    }

    /// A tool's functions pick what its command does: its config, and the unclaimed files.
    fn imported_tools(self, file: FileId) -> Vec<Held> {
        let view = self.view();
        let (Ok(source), project) = (view.source(file), &view.modules().project) else { return Vec::new() };
        let dir = project.packages.nearest(path::parent(view.modules().path(file))).map_or("", |package| &package.dir);
        let mut held = Vec::new();
        for link in &view.links(file).plain {
            let [Target::Harmless(package)] = &link.targets[..] else { continue };
            let is_loader = is_among(package, CONFIG_LOADERS)
                || [MIGRATORS, FOLDER_LOADERS].iter().any(|names| is_among(split_package(package).0, names));
            let (is_tool, config) = (is_loader || guarded::is_tool(package), self.config_of(package, file, dir));
            if !is_tool && config.is_none() || is_among(package, MODELLED) {
                continue;
            }
            let declarations = source.declarations();
            let users = declarations.at(link.at).filter(|&index| match &declarations.all[index as usize].kind {
                DeclarationKind::Import => false,
                DeclarationKind::Binding(Some(name)) => is_loader || starts_work(name),
                _ => true,
            });
            for index in users {
                let tool = tools::programs::bin_of_package(package);

                let of_config = config.map(|config| {
                    let text = format!("uses {package}, which may execute {config}, and that can start a browser");
                    Pick::new([self.step(file, link.at, text)])
                });
                let migrations = is_among(split_package(package).0, MIGRATORS).then(|| self.migrations(dir));
                let others = is_tool.then(|| self.unclaimed(&tool, dir)).into_iter().chain(migrations).flatten().map(
                    |mut pick| {
                        pick.steps
                            .insert(0, self.step(file, link.at, format!("uses {package}, which picks files to run")));
                        pick
                    },
                );
                held.extend(of_config.into_iter().chain(others).map(|pick| (index..index + 1, pick)));
            }
        }
        held
    }

    /// An example that installs a release of one of the repo's packages gets much the same code as the repo has.
    fn own_releases(self, file: FileId) -> Vec<Held> {
        let view = self.view();
        let (modules, mut held) = (view.modules(), Vec::new());
        let packages = &modules.project.packages;
        for link in &view.links(file).plain {
            let [Target::Harmless(module)] = &link.targets[..] else { continue };
            let (name, subpath) = split_package(module);
            let own = packages.named(name).iter().map(|&at| &packages.all[at]);
            for package in own.filter(|package| package.is_published() && !guarded::is_tool(name)) {
                // A package can import itself by name only if it has `exports`.
                let source = [module.clone(), format!("./{subpath}")].into_iter().find_map(|specifier| {
                    match modules.target(&package.file(), &specifier, link.mode) {
                        Target::File(source) => Some(modules.path(source)),
                        _ => None,
                    }
                });
                if let Some(source) = source.filter(|source| self.reaches_browser(source)) {
                    let text = format!("uses a release of {module}, whose source {source} can start a browser");
                    held.extend(self.held_at(file, link.at, Pick::new([self.step(file, link.at, text)])));
                }
            }
        }
        held
    }

    fn opened_pages(self, file: FileId) -> Vec<Held> {
        let view = self.view();
        let openings = view.source(file).map(|source| pages::openings(&view, file, source)).unwrap_or_default();
        let held = |pages::Opening { at, package, switch }| {
            let text = format!("uses {package}, which may hand a page to the desktop's own browser");
            self.held_at(
                file,
                at,
                Pick { condition: switch.map(Condition::Sets), ..Pick::new([self.step(file, at, text)]) },
            )
        };
        let mut plugins = view.links(file).plain.iter().filter(|link| *link.specifier == *guarded::EXTENSION_PLUGIN);
        let of_plugin = plugins.find_map(|link| {
            let text = format!("uses {}, which starts a browser if Vite serves or watches", link.specifier);
            let pick = Pick { condition: Some(Condition::MayServe), ..Pick::new([self.step(file, link.at, text)]) };
            self.held_at(file, link.at, pick)
        });
        openings.into_iter().filter_map(held).chain(of_plugin).collect()
    }

    /// A pick with the declarations at an offset. None in a comment, or in prose.
    fn held_at(self, file: FileId, at: u32, pick: Pick) -> Option<Held> {
        let source = self.view().source(file).ok().filter(|source| source.may_be_code(at))?;
        Some((source.declarations().at(at), pick))
    }

    /// What the `PROGRAM_CALLS` in a file pick.
    fn called_programs(self, file: FileId) -> Vec<Held> {
        let view = self.view();
        let Ok(source) = view.source(file) else { return Vec::new() };
        let mut held = Vec::new();
        for (_, call, command) in PROGRAM_CALLS.iter().filter(|(library, ..)| source.text.contains(library)) {
            let picker =
                Picker::Tool { words: command.map(str::to_owned).to_vec(), executes_code: command[0] == "bun" };
            for at in source.text.match_indices(call).map(|(at, _)| at as u32).filter(|&at| source.may_be_code(at)) {
                let picks = self.of_picker(&picker, &self.process_for(view.modules().path(file)));
                held.extend(picks.into_iter().map(|pick| (source.declarations().at(at), pick)));
            }
        }
        held
    }

    /// The config in `dir` that is named after a package and can start a browser: `babel.config.js` for `@babel/core`.
    fn config_of(self, package: &str, importer: FileId, dir: &str) -> Option<&'a String> {
        let bin = tools::programs::bin_of_package(package);
        let names = bin.split('-').chain([&*bin]).chain(package.strip_prefix('@').map(path::parent));
        let mut files = names.filter(|name| !is_among(name, MODELLED)).flat_map(|name| self.candidates().configs(name));
        files.find(|config| {
            path::parent(config) == dir
                && *config != self.graph.linker.modules.path(importer)
                && self.reaches_browser(config)
        })
    }

    fn step(self, file: FileId, at: u32, text: String) -> ChainStep {
        let place = FileSpan { file, span: Span { start: at, end: at } };
        step_at(&self.view(), place, text)
    }

    fn reaches_browser(self, file: &str) -> bool {
        *self.known.reaching.get_unlocked(file.to_owned(), || {
            let process = self.process_for(file).with_args(&[ANY_TEXT.to_owned()]);
            self.imports_extension_plugin(file)
                || self.leads_to_browser(self.graph.with_context(|context| tools::file_edges(context, file, &process)))
        })
    }

    fn imports_extension_plugin(self, file: &str) -> bool {
        let view = self.view();
        let imports = |file| view.links(file).plain.iter().any(|link| *link.specifier == *guarded::EXTENSION_PLUGIN);
        view.modules().project.packages.is_declared(path::parent(file), guarded::EXTENSION_PLUGIN)
            && view.import_closure(view.modules().file_id(file)).into_iter().any(imports)
    }

    /// Whether a command line that stands in `file` does.
    fn starts_browser(self, line: &str, file: &str) -> bool {
        let key = (self.process_for(file).cwd, line.to_owned());
        *self.known.starting.get_unlocked(key, || self.leads_to_browser(self.command_edges(line, file)))
    }

    fn command_edges(self, line: &str, file: &str) -> Vec<tools::ToolEdge> {
        let (command, process) = (tools::SpawnedCommand::Line(line), self.process_for(file));
        self.graph.with_context(|context| tools::spawn_edges(context, (file, 1), command, &process))
    }

    fn process_for(self, file: &str) -> Process {
        let modules = &self.graph.linker.modules;
        Process::new(modules.project.index.absolute(words::folders(modules, file)[1]))
    }

    /// The coarse graph is asked first, since it is cheap and can only overstate.
    fn leads_to_browser(self, start: Vec<tools::ToolEdge>) -> bool {
        let start = self.graph.adopt(start);
        [true, false].into_iter().zip(&self.known.without_browser).all(|(is_coarse, cleared)| {
            Search::sharing(ScriptGraph { is_coarse, ..self.graph }, Goal::Browser, cleared).finds_browser(&start)
        })
    }
}

/// The name of the top-level variable in whose value an offset lies.
fn constant_at(source: &Source, at: u32) -> Option<&str> {
    let declaration = &source.declarations().all[source.declarations().at(at).next()? as usize];
    let name = &source.text[declaration.name.range()];
    (declaration.kind == DeclarationKind::Statement && !name.is_empty()).then_some(name)
}

/// Whether an export of a tool's package may start its work, as `createServer` does. `defineConfig` and types do not.
fn starts_work(export: &str) -> bool {
    let is_function = export.starts_with(char::is_lowercase) && !export.starts_with("define") && export != "loadEnv";
    is_among(export, "default ESLint Eleventy webpack")
        || is_function && VERBS.split(' ').any(|verb| export.to_lowercase().contains(verb))
}

/// Runs parallel work while this thread only waits. A worker that waited in its own pool would take up another script, and
/// that one would wait for the same result for ever.
fn on_other_threads<T: Send>(work: impl Fn() -> T + Sync) -> T {
    let Ok(pool) = rayon::ThreadPoolBuilder::new().stack_size(limits::STACK_BYTES).build() else { return work() };
    let result = std::thread::scope(|scope| scope.spawn(|| pool.install(&work)).join());
    result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
