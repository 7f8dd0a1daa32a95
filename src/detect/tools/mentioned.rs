//! What a tool may run besides what its row says: the code that its data configs name, git's hooks, and a bundle's entries.
//!
//! These edges are only suspicions. One that leads to a browser makes a script unknown, and any other has no say.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

use super::edges::{Edges, Runtime};
use super::node::Picker;
use super::substitutes::is_code;
use super::{commands, configs, entries, environment, git_hooks, plugins, programs};
use crate::detect::modules::configs::find_config;
use crate::detect::modules::{Modules, Resolved, Role, Target, guarded};
use crate::detect::pattern::{self, glob};
use crate::detect::shell::{Process, is_among};
use crate::detect::syntax::Dialect;
use crate::detect::values::setting::Setting;
use crate::model::{LineIndex, path};

/// How the step starts in which a config names a package that may start a browser.
pub const MAY_LOAD: &str = "may let";

const DATA_EXTENSIONS: &str = "json jsonc json5 yaml yml toml";
const TEXT_EXTENSIONS: &str = "css scss less ini cfg conf prisma";
const BUNDLERS: &str = "esbuild rollup rolldown tsup tsdown webpack rspack ncc build";

/// The tools of other languages, with the endings of the files in which a project gives them commands to run.
const BUILD_SCRIPTS: [(&str, &str); 5] = [
    ("cargo wasm-pack napi tauri cargo-tauri", "build.rs"),
    ("node-gyp node-gyp-build prebuildify prebuild-install electron-rebuild", ".gyp .gypi"),
    ("dotnet", "proj .targets .props"),
    ("pod pod-install", "Podfile .podspec"),
    ("uv poetry pdm pipenv", "setup.py build.py"),
];

pub fn edges(edges: &mut Edges<'_>, picker: &Picker, process: &Process) {
    match picker {
        Picker::Tool { words, .. } => {
            let name = programs::program_name(&words[0]);
            for call in git_hooks::calls_of(name, &words[1..]) {
                git_hooks::of_git(edges, &call, process);
                if git_hooks::hook_names(&call).contains(&"pre-commit") {
                    tool(edges, &["pre-commit".to_owned()], process);
                }
            }
            match name {
                "git" => git_settings(edges, words, process),
                "npm" | "pnpm" | "lerna" => {}
                "yarn" => yarn_plugins(edges, process),
                _ => {
                    tool(edges, words, process);
                    build_scripts(edges, name, process);
                }
            }
        }
        Picker::Variable { name, value } => {
            let file = edges.located(process, value);
            match edges.project.index.position(&file) {
                Some(_) => may_run(edges, &file, &format!("names {file} in {name}, so it may be run"), process),
                None if value.contains(' ') => edges.shell_text(value, process),
                None => {}
            }
        }
        Picker::Copy { source, target } => {
            may_run(edges, source, &format!("puts {source} in place of {target}"), process)
        }
        Picker::Text { text, target } => {
            let file = edges.project.index.absolute(target);
            entries::text_as_module(edges, text, &file, Role::Library, &Runtime::new(process));
            edges.reword(0, &format!("writes code over {target}"));
        }
        Picker::EnvFiles => {
            for file in environment::env_files_with_options(edges.project, process) {
                let (first, mut runtime) = (edges.found.len(), Runtime::new(process));
                environment::read_env_file(edges, &edges.project.index.absolute(&file), &mut runtime.process);
                environment::start(edges, &runtime);
                edges.line = line_of(&edges.project.index.read(&file).unwrap_or_default(), "NODE_OPTIONS");
                edges.file = file;
                edges.reword(first, "may be loaded, and gives later Node processes a preload");
            }
        }
        Picker::Library { .. } | Picker::Edit { .. } => {}
        Picker::Bundler { guessed_source } => bundle_entries(edges, guessed_source, process),
    }
}

/// The source file that a string names from the first of `dirs` that has one. Build output stands for its source.
pub fn named_file(modules: &Modules, dirs: &[&str], text: &str) -> Option<String> {
    let index = &modules.project.index;
    // A URL is cut at its colon, which leaves `//host/file`.
    let is_path = text.contains('/') && !text.starts_with("//")
        || Dialect::of_path(text).is_some()
        || path::extension(text) == "sh";
    // Vite takes `/src/a.ts` from its own root.
    let text = index.relative(text).trim_start_matches('/');
    dirs.iter().filter(|_| is_path && pattern::is_exact(text)).find_map(|dir| {
        let place = path::resolve(&index.absolute(dir), text);
        match index.relative(&place) {
            file if path::is_absolute(file) => None,
            file if index.position(file).is_some() => is_code(file).then(|| file.into()),
            // These are read as folders far more often than they are loaded by their index.
            folder
                if modules.project.packages.at(folder).is_some()
                    || is_among(path::file_name(folder), "src lib dist") =>
            {
                None
            }
            _ => match modules.resolve_entry(&place) {
                Resolved::File(file) if Dialect::of_path(&file).is_some() => Some(file),
                _ => None,
            },
        }
    })
}

/// The package that a string names, if that may start a browser. A plain word such as `critical` is too often something else.
pub fn named_driver(modules: &Modules, from: &str, text: &str) -> Option<Target> {
    let is_name = text.contains(['-', '@']) && text.starts_with(|c: char| c == '@' || c.is_ascii_lowercase());
    match () {
        () if !is_name => None,
        () if guarded::is_driver(text) => Some(Target::Driver(text.to_owned())),
        () if modules.project.packages.is_declared(path::parent(from), text) => modules.doubt(from, text),
        () => None,
    }
}

fn tool(edges: &mut Edges<'_>, words: &[String], process: &Process) {
    let (project, name) = (edges.project, programs::program_name(&words[0]));
    let (index, here) = (&project.index, edges.located(process, "."));
    let package = project.packages.nearest(&here);
    let is_own = |file: &&String| {
        is_named_after(file, name)
            && is_config(file)
            && project.packages.nearest(path::parent(file)).map(|it| &it.dir) == package.map(|it| &it.dir)
    };
    // A tool also looks for its config in the folders above its own, and may be given any other folder.
    let own_configs =
        || index.under(package.map_or(&here, |it| &it.dir)).iter().filter(is_own).cloned().collect::<Vec<String>>();
    let mut files = project.remember(&format!("configs of {name} in {here}"), own_configs).to_vec();
    let in_flags = flag_values(words).map(|(_, value)| edges.located(process, value));
    files.extend(in_flags.filter(|file| index.position(file).is_some() && is_config(file)));
    // The drivers' own configs import them, and their rows know which subcommands load those.
    if !programs::runs_config(name) && !edges.modules.guarded.can_launch(name) {
        let config = find_config(index, &here, &format!("{name}.config {name}-config .{name}rc {name}rc"));
        // `ng serve --proxy-config proxy.mjs`
        let named = flag_values(words)
            .filter(|(flag, _)| flag.ends_with("config"))
            .map(|(_, file)| edges.located(process, file));
        let named: Vec<String> = named.filter(|file| is_code(file) && index.position(file).is_some()).collect();
        for config in config.into_iter().chain(named) {
            (edges.file, edges.line) = (config.clone(), 1);
            may_run(edges, &config, &format!("is a config that {name} may execute"), process);
        }
    }
    for file in files {
        let text = index.read(&file).unwrap_or_default();
        let strings = match configs::read(edges, &file, process) {
            Setting::Unknown => text.lines().filter(|line| !is_comment(line)).map(str::to_owned).collect(),
            config => running_strings(&config),
        };
        named_in(edges, name, (&file, &text), &strings, process);
    }
    // simple-git-hooks only installs the commands in its settings.
    if let Some(package) = package.filter(|_| name != "simple-git-hooks")
        && let Some(settings) = package.json.get(name).filter(|settings| settings.is_object())
    {
        let (file, strings) = (package.file(), running_strings(&settings.into()));
        named_in(edges, name, (&file, &index.read(&file).unwrap_or_default()), &strings, process);
    }
}

/// Many of git's settings hold a command: `git -c core.pager='node a.js'`, `git config filter.a.clean 'node a.js'`.
fn git_settings(edges: &mut Edges<'_>, words: &[String], process: &Process) {
    let in_flags = words.windows(2).filter(|pair| pair[0] == "-c").filter_map(|pair| Some(pair[1].split_once('=')?.1));
    let stored = words.last().filter(|_| words.iter().any(|word| word == "config")).map(String::as_str);
    in_flags.chain(stored).filter(|value| is_command_line(value)).for_each(|line| edges.shell_text(line, process));
}

/// Whether a text starts with a runtime, a package manager or a program that starts a browser, and has arguments.
fn is_command_line(text: &str) -> bool {
    let has_flag = || text.contains(" -");
    let starts = |first| programs::starts_commands(first) || has_flag() && programs::starts_browser(first);
    text.split_once(' ').is_some_and(|(first, _)| starts(first))
}

fn yarn_plugins(edges: &mut Edges<'_>, process: &Process) {
    let (index, here) = (&edges.project.index, edges.located(process, "."));
    for file in
        path::ancestors(&here).map(|dir| path::join(dir, ".yarnrc.yml")).filter(|it| index.position(it).is_some())
    {
        let (text, plugins) =
            (index.read(&file).unwrap_or_default(), configs::read(edges, &file, process).get("plugins"));
        named_in(edges, "yarn", (&file, &text), &running_strings(&plugins), process);
        let paths: Vec<String> = plugins.listed().iter().flat_map(|plugin| plugin.get("path").strings()).collect();
        named_in(edges, "yarn", (&file, &text), &paths, process);
    }
}

/// The commands that the build scripts of another language may start. Those are not parsed, so any row of words counts.
fn build_scripts(edges: &mut Edges<'_>, tool: &str, process: &Process) {
    let (index, here) = (&edges.project.index, edges.located(process, "."));
    let Some((_, endings)) = BUILD_SCRIPTS.iter().find(|(tools, _)| is_among(tool, tools)) else { return };
    let is_script = |file: &&String| endings.split(' ').any(|ending| file.ends_with(ending));
    for file in index.under(&here).iter().filter(is_script) {
        let text = index.read(file).unwrap_or_default();
        let code =
            text.lines().filter(|line| !is_comment(line)).flat_map(|line| line.split(|c: char| "<>{}&|!".contains(c)));
        let is_word = |word: &&str| !word.is_empty() && !is_among(word, ".arg .args");
        let words: Vec<String> = code.flat_map(words_of).filter(is_word).map(str::to_owned).collect();
        for (at, word) in words.iter().enumerate() {
            if programs::starts_commands(word) || programs::starts_browser(word) {
                (edges.file, edges.line) = (file.clone(), line_of(&text, word));
                let dirs = [path::parent(file), &here].map(|dir| process.in_dir(&index.absolute(dir)));
                dirs.iter().for_each(|process| edges.command(&words[at..words.len().min(at + 4)], process, None));
            }
        }
    }
}

/// The flags with the words that may be their values, but for the switches that formatters put before their operands.
fn flag_values(words: &[String]) -> impl Iterator<Item = (&str, &str)> {
    let is_valued = |flag: &str| flag.starts_with('-') && !is_among(flag, "-- --check --write --fix -w -l");
    let pairs = words.windows(2).map(|pair| pair[1].split_once('=').unwrap_or((&pair[0], &pair[1])));
    pairs.filter(move |(flag, _)| is_valued(flag))
}

/// Whether a file may hold settings. A manifest, a tsconfig, a lockfile and a list of ignored files name code that no tool runs for that.
fn is_config(file: &str) -> bool {
    let (name, extension) = (path::file_name(file), path::extension(file));
    let has_format =
        is_among(extension, DATA_EXTENSIONS) || is_among(extension, TEXT_EXTENSIONS) || name.ends_with("rc");
    has_format
        && !["package.json", "tsconfig", "lock.", "ignore", "baseline", "suppressions"]
            .iter()
            .any(|part| name.contains(part))
}

/// `buf.gen.yaml`, `.env-cmdrc`, `.cargo/config.toml` and `schema.prisma` are named after their tools, and `buffer.json` is not.
fn is_named_after(file: &str, tool: &str) -> bool {
    let tool = match tool {
        "ng" => "angular",
        "mdbook" => "book",
        "git-cliff" => "cliff",
        _ => tool.trim_end_matches("-cli"),
    };
    let rest = path::file_name(file).trim_start_matches('.').strip_prefix(tool);
    let is_whole = |rest: &str| rest.starts_with(['.', '-']) || rest.starts_with("rc") || rest.starts_with("config");
    let folder = path::file_name(path::parent(file)).strip_prefix('.');
    let is_in_folder = folder == Some(tool) && path::file_name(file).starts_with("config");
    rest.is_some_and(is_whole) && !file.contains(".github/") || is_in_folder || path::extension(file) == tool
}

fn is_comment(line: &str) -> bool {
    ["#", "//", "/*", "*", ";", "@source"].iter().any(|opener| line.trim_start().starts_with(opener))
}

/// The strings of a config. Under the keys whose files a tool only reads, just the command lines count.
fn running_strings(config: &Setting) -> Vec<String> {
    let (mut strings, mut pending) = (Vec::new(), vec![(config, false)]);
    while let Some((setting, is_read)) = pending.pop() {
        match setting {
            Setting::Text(text) if !is_read || is_command_line(text) => strings.push(text.clone()),
            Setting::List(_) => {
                // `[npm, run, cards]` is a command.
                strings.extend(Some(setting.strings().join(" ")).filter(|line| !is_read && is_command_line(line)));
                pending.extend(setting.listed().into_iter().map(|item| (item, is_read)));
            }
            Setting::Table(entries) => pending.extend(entries.iter().map(|(key, value)| {
                // Angular and its like have `projects` and `options` around everything else.
                let is_read = is_read || plugins::is_only_read(key) && key != "projects";
                (value, is_read && key != "command")
            })),
            _ => {}
        }
    }
    strings
}

fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "\"'`=,;:()[]".contains(c)).filter(|word| !glob::is_glob(word))
}

fn line_of(text: &str, part: &str) -> u32 {
    let at = memchr::memmem::find(text.as_bytes(), part.as_bytes()).unwrap_or(0);
    LineIndex::new(&text[..at]).line(at as u32)
}

fn named_in(edges: &mut Edges<'_>, tool: &str, (file, text): (&str, &str), strings: &[String], process: &Process) {
    let here = edges.located(process, ".");
    let mut seen = FxHashSet::default();
    for string in strings.iter().filter(|&string| seen.insert(string)) {
        // A report that is named after its tool has many thousands of strings, so only those that name something are looked for.
        let line = LazyCell::new(|| line_of(text, string));
        let go_there = |edges: &mut Edges<'_>| (edges.file, edges.line) = (file.to_owned(), *line);
        if is_command_line(string) {
            // Its row knows which of its subcommands run the commands in its config.
            if programs::runs_settings(tool) {
                continue;
            }
            go_there(edges);
            edges.shell_text(string, process);
        }
        for word in words_of(string) {
            if let Some(named) = named_file(edges.modules, &[path::parent(file), &here], word) {
                go_there(edges);
                may_run(edges, &named, &format!("names {named}, which {tool} may run"), process);
            } else if let Some(driver) = named_driver(edges.modules, file, word) {
                go_there(edges);
                edges.load(driver, &format!("{MAY_LOAD} {tool} load"), Role::Library, &Runtime::new(process));
            }
        }
    }
}

/// The edges of a file that is loaded or run, all with the same step.
fn may_run(edges: &mut Edges<'_>, file: &str, step: &str, process: &Process) {
    let first = edges.found.len();
    // A tool gives a shell file arguments of its own.
    let args = Vec::from_iter(Dialect::of_path(file).is_none().then(|| pattern::ANY_TEXT.to_owned()));
    commands::loaded_or_run(edges, file, &process.with_args(&args));
    edges.reword(first, step);
}

/// The entries that the package's scripts and configs give to bundlers, unless the guess is among them.
fn bundle_entries(edges: &mut Edges<'_>, guessed_source: &str, process: &Process) {
    let (modules, index) = (edges.modules, &edges.project.index);
    let Some(package) = edges.project.packages.nearest(path::parent(guessed_source)) else { return };
    let commands = package.scripts.iter().flat_map(|script| script.command.split(['&', ';']));
    let bundles = |command: &&str| {
        command.contains("bun build") || words_of(command).any(|word| word != "build" && is_among(word, BUNDLERS))
    };
    let mut texts = vec![(package.file(), commands.filter(bundles).collect::<Vec<_>>().join("\n"))];
    for config in BUNDLERS.split(' ').filter_map(|tool| find_config(index, &package.dir, &format!("{tool}.config"))) {
        let text = index.read(&config).unwrap_or_default();
        let lines = text.lines().filter(|line| !line.starts_with("import ") && !line.contains("require("));
        texts.push((config, lines.collect::<Vec<_>>().join("\n")));
    }
    // Vite's config and a script that calls a bundler name much else, so only their lines about entries count.
    let builders =
        package.scripts.iter().filter(|script| script.name.contains("build") || script.name.contains("bundle"));
    let builders = builders.flat_map(|script| words_of(&script.command)).map(|word| path::resolve(&package.dir, word));
    for file in builders.filter(|file| is_code(file) && index.position(file).is_some()).chain(find_config(
        index,
        &package.dir,
        "vite.config",
    )) {
        let text = index.read(&file).unwrap_or_default();
        let lines = text.lines().filter(|line| ["entry", "input:", "ssr:"].iter().any(|key| line.contains(key)));
        texts.push((file, lines.collect::<Vec<_>>().join("\n")));
    }
    let mut entries = Vec::new();
    for (file, text) in &texts {
        let is_source =
            |word: &&str| word.contains("src/") || index.position(&path::resolve(&package.dir, word)).is_some();
        let named = words_of(text).filter(is_source).filter(|word| !word.contains(".config."));
        entries.extend(named.filter_map(|word| Some((file, word, named_file(modules, &[&package.dir], word)?))));
    }
    if entries.iter().all(|(.., entry)| entry != guessed_source) {
        for (file, word, entry) in entries {
            (edges.file, edges.line) = (file.clone(), line_of(&index.read(file).unwrap_or_default(), word));
            may_run(edges, &entry, &format!("bundles {entry}, which may become the file that is run"), process);
        }
    }
}
