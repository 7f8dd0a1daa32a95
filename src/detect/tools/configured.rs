//! Tools whose config holds command lines or names modules, such as the `hooks` of release-it.

use super::action::{ActionCondition, InConfig, owned};
use super::edges::{Edges, Runtime};
use super::{configs, environment};
use crate::config::name_matches;
use crate::detect::modules::configs::find_data_config;
use crate::detect::modules::guarded::LAUNCHING_PLUGINS;
use crate::detect::modules::{Role, Target, generated};
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::shell::{Args, Process, ProcessNote, with_args};
use crate::detect::values::setting::Setting;
use crate::model::path;

/// The things in a setting, through lists at any depth.
pub fn flattened(setting: &Setting) -> Vec<&Setting> {
    let things = setting.listed().into_iter();
    things.flat_map(|thing| if matches!(thing, Setting::List(_)) { flattened(thing) } else { vec![thing] }).collect()
}

/// The things at a dotted path whose keys may hold `*`. What a package supplies is left out.
pub fn at_path<'s>(config: &'s Setting, path: &str) -> Vec<&'s Setting> {
    let step = |found: Vec<&'s Setting>, wanted: &str| {
        let entries = found.into_iter().flat_map(flattened).flat_map(Setting::entries);
        entries
            .filter(|(key, _)| !pattern::is_exact(key) || name_matches(wanted, key))
            .map(|(_, value)| value)
            .collect()
    };
    let found = path.split_terminator('.').fold(vec![config], step).into_iter().flat_map(flattened);
    found.filter(|thing| !matches!(thing, Setting::ThirdParty(_))).collect()
}

/// All of a tool's configs in the nearest folder that has one. Tauri merges several, by platform.
fn files(edges: &Edges<'_>, place: &InConfig, process: &Process) -> Vec<String> {
    let in_dir = |dir| -> Vec<String> {
        let stems = place.files.split_ascii_whitespace();
        stems.filter_map(|stem| find_data_config(&edges.project.index, dir, stem)).collect()
    };
    let here = edges.located(process, ".");
    match &place.named {
        Some(file) => vec![edges.located(process, file)],
        None => path::ancestors(&here).map(in_dir).find(|files| !files.is_empty()).unwrap_or_default(),
    }
}

fn read(edges: &mut Edges<'_>, place: &InConfig, process: &Process) -> Setting {
    let (project, here) = (edges.project, edges.located(process, "."));
    let mut files = files(edges, place, process);
    files.retain(|file| configs::run(edges, file, process));
    let in_manifest = project.packages.nearest(&here).map(|package| Setting::from(&package.json[place.manifest_key]));
    Setting::either(files.iter().map(|file| configs::read(edges, file, process)).chain(in_manifest))
}

/// None where it may hold or not.
pub fn holds(edges: &mut Edges<'_>, condition: ActionCondition, words: &[String], process: &Process) -> Option<bool> {
    match condition {
        ActionCondition::Variable(name) => {
            process.variable(name).map_or(Some(false), |value| pattern::is_exact(value).then_some(!value.is_empty()))
        }
        ActionCondition::Value(name, value) => Some(process.variable(name) == Some(value)),
        ActionCondition::Switch(files, paths) => {
            let named = Args::parse(words, "-c --config").value("-c --config").filter(|file| file.contains('.'));
            let place = InConfig { named: named.map(str::to_owned), files, manifest_key: "", paths };
            let config = read(edges, &place, process).called();
            let is_on = |(table, key): (&str, &str)| {
                let mut entries = at_path(&config, table).into_iter().flat_map(Setting::entries);
                entries.any(|(own, value)| own == key && value.truth() != Some(false))
            };
            Some(paths.split(' ').filter_map(|path| path.rsplit_once('.')).any(is_on))
        }
        ActionCondition::Dependency(names) => {
            let (packages, here) = (&edges.project.packages, edges.located(process, "."));
            let mut declared = packages.around(&here).flat_map(|at| packages.all[at].dependencies());
            let is_wanted = |(name, _)| names.split_ascii_whitespace().any(|wanted| name_matches(wanted, name));
            Some(declared.any(is_wanted)).filter(|_| pattern::is_exact(&here))
        }
        ActionCondition::Setting(files, manifest_key, paths) => {
            let named = Args::parse(words, "-c --config").value("-c --config").filter(|file| file.contains('.'));
            let config =
                read(edges, &InConfig { named: named.map(str::to_owned), files, manifest_key, paths }, process);
            let found: Vec<&Setting> = paths.split(' ').flat_map(|path| at_path(&config, path)).collect();
            (!found.contains(&&Setting::Unknown)).then_some(!found.is_empty())
        }
    }
}

pub fn launching_plugin(edges: &mut Edges<'_>, is_build: bool, words: &[String], process: &mut Process) {
    let is_declared =
        |name: &&'static str| holds(edges, ActionCondition::Dependency(name), words, process) == Some(true);
    let Some(plugin) = LAUNCHING_PLUGINS.into_iter().find(is_declared) else { return };
    process.set_note(ProcessNote::OnlyBuilds, "");
    if !is_build || holds(edges, ActionCondition::Switch("vite.config", "build.watch"), words, process) != Some(false) {
        edges.browser(format!("runs {}, in which {plugin} starts a browser", edges.quoted(words)));
    }
}

/// Runs the task of this name in a package's Vite config, if that has one, after those that it depends on.
pub fn vite_task(edges: &mut Edges<'_>, package: usize, name: &str, process: &Process) {
    let project = edges.project;
    let Some(file) = find_data_config(&project.index, &project.packages.all[package].dir, "vite.config") else {
        return;
    };
    configs::run(edges, &file, process);
    let tasks = configs::read(edges, &file, process).called().at("run.tasks");
    for task in flattened(&tasks.get(name)) {
        let is_table = matches!(task, Setting::Table(_) | Setting::Merged(_));
        let own = |key| if is_table { task.get(key) } else { Setting::Unset };
        for needed in flattened(&own("dependsOn")) {
            // `{ task: 'build', from: 'dependencies' }` counts for every package.
            let (flags, names) = match needed {
                Setting::Table(_) => (&["vp", "run", "-r"][..], needed.get("task").strings()),
                _ => (&["vp", "run"][..], needed.strings()),
            };
            for name in names {
                edges.command(&[owned(flags), vec![name]].concat(), &process.with_args(&[]), None);
            }
        }
        let mut inside = process.in_dir(own("cwd").strings().first().map_or(".", String::as_str));
        // A task that is cached gets only the variables that it lists.
        inside.doubt_variables(|_| true);
        for line in if is_table { task.get("command").strings() } else { task.strings() } {
            edges.shell_text(&with_args(&line, &process.args), &inside.with_args(&[]));
        }
    }
}

pub fn commands_in_config(edges: &mut Edges<'_>, place: &InConfig, process: &Process) {
    let config = read(edges, place, process);
    if place.files == "firebase" {
        return firebase_hooks(edges, place, &config, process);
    }
    run_commands(edges, place.paths.split(' ').flat_map(|path| at_path(&config, path)), process);
}

/// They run in the config's folder, with that of their own target in `RESOURCE_DIR`.
fn firebase_hooks(edges: &mut Edges<'_>, place: &InConfig, config: &Setting, process: &Process) {
    let file = files(edges, place, process).pop();
    let mut process =
        file.map_or(process.clone(), |file| process.in_dir(&edges.project.index.absolute(path::parent(&file))));
    process.set_variable("PROJECT_DIR", &process.cwd.clone());
    for (kind, targets) in flattened(config).into_iter().flat_map(Setting::entries) {
        for target in flattened(targets) {
            let folder = match kind {
                "functions" => target.get("source"),
                "hosting" => target.get("public"),
                _ => Setting::Text(".".to_owned()),
            };
            let default = if kind == "functions" && folder.is_unset() { "functions" } else { ANY_TEXT };
            process.set_variable("RESOURCE_DIR", &process.locate(folder.exact_text().unwrap_or(default)));
            let hooks = place.paths.split(' ').flat_map(|path| at_path(target, path.trim_start_matches("*.")));
            run_commands(edges, hooks, &process);
        }
    }
}

fn run_commands<'s>(edges: &mut Edges<'_>, commands: impl Iterator<Item = &'s Setting>, process: &Process) {
    for command in commands {
        match command {
            Setting::Text(line) => edges.shell_text(line, &process.with_args(&[])),
            // The code of a function counts with the config that holds it.
            Setting::Function(_) | Setting::Bool(_) => {}
            _ => edges.shell_text(ANY_TEXT, process),
        }
    }
}

pub fn modules_in_config(edges: &mut Edges<'_>, place: &InConfig, runtime: &Runtime) {
    let (config, files) = (read(edges, place, &runtime.process), files(edges, place, &runtime.process));
    for module in place.paths.split(' ').flat_map(|path| at_path(&config, path)) {
        match module {
            Setting::Text(module) => {
                // Some tools take a path from the config's folder, and others from their own.
                let dirs = files.iter().filter(|_| pattern::is_exact(module)).map(|file| path::parent(file));
                let mut beside = dirs.map(|dir| edges.modules.tool_target(dir, module));
                match beside.find(|target| matches!(target, Target::File(_))) {
                    Some(target) => edges.load(target, "loads", Role::Library, runtime),
                    None => environment::load(edges, module, "loads", runtime),
                }
            }
            Setting::Unknown => edges.unknown("loads a module from its config that cannot be determined".to_owned()),
            _ => {}
        }
    }
}

/// Runs the generators that are commands, in every schema of the package.
pub fn prisma_generators(edges: &mut Edges<'_>, process: &Process) {
    let (project, here) = (edges.project, edges.located(process, "."));
    let dir = project.packages.nearest(&here).map_or("", |package| &package.dir);
    for file in project.index.under(dir).iter().filter(|file| path::extension(file) == "prisma") {
        let schema = project.index.read(file).unwrap_or_default();
        for generator in generated::prisma_generators(&schema) {
            let is_own_bin = generator.provider.is_some_and(|name| !project.packages.bins("", name).is_empty());
            if is_own_bin || !generator.is_package() {
                edges.shell_text(generator.provider.unwrap_or(ANY_TEXT), &process.with_args(&[]));
            }
        }
    }
}
