//! What a JavaScript runtime does before it runs a file, by its flags, its variables and its own config.

use std::collections::BTreeSet;

use super::action::owned;
use super::edges::{Edges, Runtime};
use super::node::Picker;
use super::plugins::{self, Host};
use super::programs::{BUN, NODE, program_name};
use super::{aliases, configs, loader_hooks};
use crate::detect::modules::Role;
use crate::detect::modules::configs::find_data_config;
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::project::{Index, Project, parse_yaml};
use crate::detect::shell::{Args, Process, ProcessNote, is_among};
use crate::detect::values::library::GRUNT_TASKS;
use crate::detect::values::setting::Setting;
use crate::model::path;

/// The variables of an env file that decide what runs. Any other is data, and cannot vouch for anything.
const RUNTIME_VARIABLES: [&str; 3] = ["NODE_OPTIONS", "NODE_PATH", "BUN_OPTIONS"];

/// The value of `NAME=value` in an env file or an .npmrc.
fn assigned<'t>(text: &'t str, name: &str) -> Option<&'t str> {
    let lines = text
        .contains(name)
        .then_some(text)?
        .split(['\n', '\r'])
        .filter_map(|line| line.trim().trim_start_matches("export ").split_once('='));
    let value = lines.filter(|(key, _)| key.trim() == name).map(|(_, value)| value.trim()).next_back()?;
    Some(value.split(" #").next()?.trim_matches(['"', '\'', '`']))
}

fn append(process: &mut Process, name: &str, value: &str) {
    let separator = if name == "NODE_PATH" { ":" } else { " " };
    match process.variable(name) {
        Some(old) if old.contains(value) => {}
        Some(old) => process.set_variable(name, &[old, value].join(separator)),
        None => process.set_variable(name, value),
    }
}

/// Takes the variables of an env file. One that is not there is as unknown as the rest of the environment.
pub fn read_env_file(edges: &Edges<'_>, file: &str, process: &mut Process) {
    let text = edges.project.index.read(&edges.located(process, file)).unwrap_or_default();
    for name in RUNTIME_VARIABLES {
        assigned(&text, name).into_iter().for_each(|value| append(process, name, value));
    }
}

/// The env files that set `NODE_OPTIONS`, in the package of a process or in a folder above it.
pub fn env_files_with_options(project: &Project, process: &Process) -> Vec<String> {
    let (index, here) = (&project.index, project.index.relative(&process.cwd));
    let has_options = |file: &&String| {
        (path::file_name(file).starts_with(".env") || file.ends_with(".env"))
            && assigned(&index.read(file).unwrap_or_default(), "NODE_OPTIONS").is_some()
    };
    let find = || index.containing(".env").into_iter().filter(has_options).cloned().collect::<Vec<String>>();
    let package = |dir: &str| project.packages.nearest(dir).map(|package| &package.dir);
    let is_near = |dir: &str| path::ancestors(here).any(|above| above == dir) || package(dir) == package(here);
    project.remember("env files", find).iter().filter(|file| is_near(path::parent(file))).cloned().collect()
}

/// Notes that a process may load any env file near it.
pub fn may_load_env_files(edges: &mut Edges<'_>, process: &Process) {
    if !env_files_with_options(edges.project, process).is_empty() {
        edges.picks(Picker::EnvFiles, &[], process);
    }
}

/// Takes the options for Node that a package manager gives every script of the package in `dir`.
pub fn read_manager_options(edges: &Edges<'_>, dir: &str, process: &mut Process) {
    let all = edges.project.remember(&["node options in ", dir].concat(), || {
        path::ancestors(dir).flat_map(|dir| manager_options(&edges.project.index, dir)).collect::<Vec<String>>()
    });
    all.iter().for_each(|options| append(process, "NODE_OPTIONS", options));
}

fn manager_options(index: &Index, dir: &str) -> Vec<String> {
    let read = |name: &str| {
        Some(path::join(dir, name)).filter(|file| index.is_file(file)).and_then(|file| index.read(&file).ok())
    };
    let pnpm = read("pnpm-workspace.yaml").map(|text| text.replace("nodeOptions:", "node-options="));
    let yarnrc =
        read(".yarnrc.yml").filter(|text| text.contains("injectEnvironmentFiles")).and_then(|text| parse_yaml(&text));
    let listed = yarnrc.map(|config| Setting::from(&config["injectEnvironmentFiles"]).strings()).unwrap_or_default();
    let env_files = listed.iter().map(|file| file.trim_end_matches('?')).chain([".env.yarn"]);
    let places = env_files
        .map(|file| (read(file), "NODE_OPTIONS"))
        .chain([(read(".npmrc"), "node-options"), (pnpm, "node-options")]);
    places.filter_map(|(text, name)| Some(assigned(&text?, name)?.to_owned())).collect()
}

/// The file of the repo that a package manager's setting names for the package in `dir`, as `script-shell` does. `names` are
/// its spellings in an .npmrc and in pnpm-workspace.yaml.
pub fn file_in_setting(edges: &Edges<'_>, dir: &str, names: [&str; 2]) -> Option<String> {
    let find = || find_file_in_setting(&edges.project.index, dir, names);
    Option::clone(&edges.project.remember(&[names[0], " in ", dir].concat(), find))
}

fn find_file_in_setting(index: &Index, dir: &str, names: [&str; 2]) -> Option<String> {
    let places = [(".npmrc", names[0]), (".yarnrc", names[0]), ("pnpm-workspace.yaml", names[1])];
    path::ancestors(dir).flat_map(|dir| places.map(|place| (dir, place))).find_map(|(dir, (file, name))| {
        let file = Some(path::join(dir, file)).filter(|file| index.is_file(file))?;
        let text = index.text(&file).ok().filter(|text| text.contains(name))?;
        let value = text.split(['\n', '\r']).find_map(|line| line.trim().strip_prefix(name))?.split(" #").next()?;
        Some(path::resolve(dir, value.trim_matches([' ', '=', ':', '"', '\''])))
            .filter(|file| index.position(file).is_some())
    })
}

/// Forgets what held only for the runtime that starts another program.
pub fn for_new_program(process: &Process) -> Process {
    let mut process = process.clone();
    [ProcessNote::Engine, ProcessNote::RuntimeFlags, ProcessNote::OnlyBuilds]
        .into_iter()
        .for_each(|note| process.remove_note(note));
    process.remove_variable(GRUNT_TASKS);
    process
}

fn flags_of(process: &Process) -> Vec<String> {
    let inherited = match process.note(ProcessNote::Engine) {
        Some("bun") => process.variable("BUN_OPTIONS"),
        Some("deno") => None,
        _ => process.variable("NODE_OPTIONS"),
    };
    let inherited = inherited.unwrap_or_default().split_whitespace().map(|word| word.replace(['"', '\''], ""));
    inherited.chain(process.note(ProcessNote::RuntimeFlags).unwrap_or_default().lines().map(str::to_owned)).collect()
}

/// The runtime of the command `words`, where that may be Node on TypeScript with no compiler among its preloads.
pub fn with_type_stripping(words: &[String], runtime: &Runtime) -> Runtime {
    const COMPILERS: &str = "tsx ts-node tsm tsimp swc esbuild babel jiti sucrase oxc";
    let Some((program, args)) = words.split_first() else { return runtime.clone() };
    let flags = flags_of(&runtime.process);
    let preloads = Args::cautious(&flags, &NODE).values("-r --require --import --loader --experimental-loader");
    let is_compiler = |module: &&str| COMPILERS.split(' ').any(|name| module.contains(name));
    // `node --test` finds TypeScript files by itself.
    let has_types = args.iter().any(|word| is_among(path::extension(word), "ts mts cts"))
        || args.iter().all(|word| word.starts_with('-'));
    if is_among(program_name(program), "node nodejs") && has_types && !preloads.iter().any(is_compiler) {
        runtime.resolving(|resolution| resolution.only_strips_types = true)
    } else {
        runtime.clone()
    }
}

/// Loads the preloads, and gives the runtime with the resolution that its flags and variables ask for.
pub fn start(edges: &mut Edges<'_>, runtime: &Runtime) -> Runtime {
    let mut runtime = runtime.clone();
    let engine = runtime.process.note(ProcessNote::Engine).unwrap_or("node").to_owned();
    let grammar = if engine == "bun" { &BUN } else { &NODE };
    if runtime.process.note(ProcessNote::RuntimeFlags) == Some(ANY_TEXT) {
        edges.unknown(format!("runs {engine} with more flags than guardlint reads"));
    }
    for file in Args::cautious(&flags_of(&runtime.process), grammar).values("--env-file --env-file-if-exists") {
        read_env_file(edges, file, &mut runtime.process);
    }
    let words = flags_of(&runtime.process);
    let args = Args::cautious(&words, grammar);
    runtime.process.remove_note(ProcessNote::RuntimeFlags);
    let mut preloads = args.values("-r --require --import --experimental-loader --preload --test-global-setup");
    // Bun's `--loader` maps an extension to a kind of file.
    preloads.extend(args.values("--loader").into_iter().filter(|_| engine == "node"));
    let mut preloads = owned(&preloads);
    if engine == "bun" {
        let bunfig = configs::bunfig(edges, args.value("-c --config"), &runtime.process);
        preloads.extend(bunfig.at(if args.has("--test") { "test.preload" } else { "preload" }).strings());
    }
    if engine == "bun" || preloads.iter().any(|module| module.contains("env")) {
        may_load_env_files(edges, &runtime.process);
    }
    let overrides = runtime.process.variable("DOTENV_CONFIG_OVERRIDE").is_some()
        || runtime.process.args.iter().any(|word| word.starts_with("dotenv_config_override"));
    runtime.process.doubt_variables(|_| overrides);
    let runtime = with_resolution(edges, &args, &engine, runtime);
    let runtime = with_hooks(edges, &preloads, &runtime);
    let (process, here) = (&runtime.process, edges.located(&runtime.process, "."));
    preloads.iter().for_each(|module| load(edges, module, "loads", &runtime));
    let host = Host { tool: &engine, dir: &here, runtime: &runtime };
    for &(flag, value) in &args.flags {
        if flag.ends_with("-reporter") || is_among(flag, "--transpiler --presets --plugins") || !grammar.lists(flag) {
            value.into_iter().for_each(|value| plugins::flag(edges, host, flag, value));
        }
    }
    let default = args.has("--experimental-default-config-file").then_some("node.config.json");
    if let Some(file) = args.value("--experimental-config-file").or(default) {
        configs::follow(edges, &edges.located(process, file), "node", &runtime);
    }
    runtime
}

/// Starts the worker of a test runner, which gets these flags for Node.
pub fn with_node_flags(edges: &mut Edges<'_>, flags: &[String], runtime: &Runtime) -> Runtime {
    if flags.is_empty() {
        return runtime.clone();
    }
    let mut worker = runtime.clone();
    worker.process.set_note(ProcessNote::RuntimeFlags, &flags.join("\n"));
    start(edges, &worker)
}

/// The runtime with the aliases that the loader hooks among these preloads bring.
pub fn with_hooks(edges: &mut Edges<'_>, preloads: &[String], runtime: &Runtime) -> Runtime {
    if preloads.iter().any(|module| module.starts_with("ts-node/")) {
        ts_node_preloads(edges, None, runtime);
    }
    let here = edges.located(&runtime.process, ".");
    let mut runtime = runtime.clone();
    for module in preloads.iter().filter(|module| pattern::is_exact(module) && pattern::is_exact(&here)) {
        runtime = runtime.resolving(|resolution| loader_hooks::add(edges, resolution, &here, module));
    }
    if preloads.iter().any(|module| module.contains("babel")) {
        with_babel(edges, None, &here, &runtime)
    } else {
        runtime
    }
}

/// Loads the modules in the `ts-node` section of the tsconfig.
pub fn ts_node_preloads(edges: &mut Edges<'_>, named: Option<&str>, runtime: &Runtime) {
    let (index, process) = (&edges.project.index, &runtime.process);
    let named = named.or(process.variable("TS_NODE_PROJECT")).map(|file| edges.located(process, file));
    let here = edges.located(process, ".");
    let nearest =
        || path::ancestors(&here).map(|dir| path::join(dir, "tsconfig.json")).find(|file| index.is_file(file));
    let Some(file) = named.or_else(nearest) else { return };
    let tsconfig = configs::with_extended(index, &file, |file| configs::read(edges, file, process));
    for module in tsconfig.at("ts-node.require").certain_strings() {
        edges.load(edges.modules.tool_target(path::parent(&file), &module), "preloads", Role::Library, runtime);
    }
}

fn with_resolution(edges: &Edges<'_>, args: &Args<'_>, engine: &str, mut runtime: Runtime) -> Runtime {
    let (modules, process) = (edges.modules, runtime.process.clone());
    let own = args.values("-C --conditions").into_iter().flat_map(|names| names.split(','));
    let own: Vec<String> = own.chain((engine != "node").then_some(engine)).map(str::to_owned).collect();
    let own: Vec<String> = own.into_iter().filter(|name| modules.has_condition(name)).collect();
    let outer = process.note(ProcessNote::OuterConditions).unwrap_or_default().split_whitespace();
    let all: BTreeSet<&str> = outer.chain(own.iter().map(String::as_str)).collect();
    if !all.is_empty() {
        runtime.process.set_note(ProcessNote::OuterConditions, &Vec::from_iter(all).join(" "));
    }
    let variables = ["TSX_TSCONFIG_PATH", "TS_NODE_PROJECT"].into_iter().filter_map(|name| process.variable(name));
    let tsconfig = args.value("--tsconfig --tsconfig-override -P --project").into_iter().chain(variables).next();
    let import_map = args.value("--import-map").or(args.value("-c --config").filter(|_| engine == "deno"));
    runtime.resolving(|resolution| {
        let outer = process.note(ProcessNote::OuterConditions).unwrap_or_default().split_whitespace();
        aliases::add_conditions(modules, resolution, outer.map(str::to_owned).filter(|name| !own.contains(name)));
        resolution.conditions.extend(own);
        if let Some(table) = process.variable("JITI_ALIAS") {
            aliases::add_table(resolution, table, &edges.located(&process, "."));
        }
        let dirs = process.variable("NODE_PATH").unwrap_or_default().split([':', ';']);
        let dirs = dirs.filter(|dir| !dir.is_empty() && pattern::is_exact(dir)).map(|dir| edges.located(&process, dir));
        resolution.search_dirs.extend(dirs);
        resolution.tsconfig = tsconfig.map(|file| edges.located(&process, file)).or(resolution.tsconfig.take());
        resolution.import_map = import_map.map(|file| edges.located(&process, file));
    })
}

/// A module that a tool loads, named by a path or as a package.
pub fn load(edges: &mut Edges<'_>, module: &str, verb: &str, runtime: &Runtime) {
    let dir = edges.project.index.relative(&runtime.process.cwd);
    let targets = match pattern::is_exact(module) && pattern::is_exact(dir) {
        true => edges.modules.tool_targets(&runtime.resolution, dir, module),
        false => edges.modules.file_targets(&runtime.process.locate(module)),
    };
    targets.into_iter().for_each(|target| edges.load(target, verb, Role::Library, runtime));
}

/// Executes the Babel configs that hold in `dir` and the one that is `named`, and gives the runtime with their aliases.
pub fn with_babel(edges: &mut Edges<'_>, named: Option<&str>, dir: &str, runtime: &Runtime) -> Runtime {
    let project = edges.project;
    let mut layers = Vec::from_iter(named.map(|file| (configs::follow(edges, file, "babel", runtime), dir)));
    for dir in path::ancestors(dir) {
        let files =
            ["babel.config", ".babelrc"].into_iter().filter_map(|name| find_data_config(&project.index, dir, name));
        layers.extend(files.map(|file| (configs::follow(edges, &file, "babel", runtime), dir)));
        layers.extend(configs::follow_manifest(edges, "babel", dir, runtime).map(|config| (config, dir)));
    }
    runtime.resolving(|resolution| layers.iter().for_each(|(config, dir)| aliases::add_babel(resolution, config, dir)))
}

/// Executes the Vite config that is `named` or in the process's folder, and gives the runtime with its aliases.
pub fn with_vite(edges: &mut Edges<'_>, named: Option<&str>, runtime: &Runtime) -> Runtime {
    let dir = edges.located(&runtime.process, ".");
    let file = named.map(|file| edges.located(&runtime.process, file));
    let file = file.or_else(|| find_data_config(&edges.project.index, &dir, "vite.config"));
    let config = file.map(|file| configs::follow(edges, &file, "vite", runtime)).unwrap_or_default();
    with_vite_config(edges, &config, &dir, runtime)
}

/// The runtime with the aliases of a Vite config whose root is `dir`. SvelteKit's plugin adds those of its own config.
pub fn with_vite_config(edges: &mut Edges<'_>, config: &Setting, dir: &str, runtime: &Runtime) -> Runtime {
    let svelte = find_data_config(&edges.project.index, dir, "svelte.config");
    let svelte = svelte.map(|file| configs::load(edges, &file, runtime)).unwrap_or_default();
    runtime.resolving(|resolution| {
        aliases::add_vite(edges.modules, resolution, config, dir);
        aliases::add_svelte(resolution, &svelte, dir);
    })
}
