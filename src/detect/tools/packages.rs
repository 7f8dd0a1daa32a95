//! The edges of package scripts, and of the package managers that run them.

use std::collections::BTreeSet;

use super::action::{Fallback, INSTALL, PACK, PUBLISH, PackageRun, PackageSelection, Work};
use super::edges::{Edges, Runtime};
use super::node::{Absent, ToolNode};
use super::{configs, entries, environment, filters, programs};
use crate::config::{self, FILE_NAME, name_matches};
use crate::detect::pattern;
use crate::detect::pattern::glob::Globs;
use crate::detect::pattern::regex::JsRegex;
use crate::detect::project::{Package, Script};
use crate::detect::shell::{Process, is_among, with_args};
use crate::model::{NO_REASON, Needs, path};

/// Set for a script that runs without its hooks. npm has a variable of this name for the same purpose.
const NO_HOOKS: &str = "npm_config_ignore_scripts";

fn package_at<'a>(edges: &Edges<'a>, at: usize) -> &'a Package {
    &edges.project.packages.all[at]
}

pub fn script(edges: &mut Edges<'_>, at: usize, index: usize, process: &Process) {
    let (config, id) = (&edges.project.config, edges.project.packages.script_id((at, index)));
    let gate = config.gate(&id);
    let gate = gate.needs.map(|needs| (needs, gate.reason.unwrap_or_default()));
    let gate = gate.filter(|(needs, reason)| *needs != Needs::Headless || reason.trim() != NO_REASON);
    // An override vouches for the script as it is written, and not with whatever arguments a caller adds.
    let Some((needs, reason)) = gate.filter(|(needs, _)| *needs == Needs::Browser || process.args.is_empty()) else {
        return edges.add(ToolNode::Detected(at, index), None, None);
    };
    (edges.file, edges.line) =
        (FILE_NAME.to_owned(), config.line_of(&["gates", config.gate_key(&id, "needs"), "needs"]));
    let to = match needs {
        Needs::Browser => ToolNode::Browser,
        Needs::Headless => ToolNode::Overridden,
        Needs::Unknown => ToolNode::Unknown(None),
    };
    edges.add(to, None, Some(format!("`{id}` is {needs} by the override in [gates]: {reason}")));
}

pub fn script_with_hooks(edges: &mut Edges<'_>, at: usize, index: usize, process: &Process) {
    let package = package_at(edges, at);
    let Script { name, command, line } = &package.scripts[index];
    (edges.file, edges.line) = (package.file(), *line);
    let has_hooks = process.variable(NO_HOOKS) != Some("true");
    let process = &mut process.clone();
    environment::read_manager_options(edges, &package.dir, process);
    // The shell hands the script's text on, and that is read below.
    if let Some(shell) = environment::file_in_setting(edges, &package.dir, ["script-shell", "scriptShell"]) {
        edges.command(&[edges.project.index.absolute(&shell), "-c".to_owned(), "true".to_owned()], process, None);
    }
    if !has_hooks {
        process.set_variable(NO_HOOKS, "false");
    }
    for (key, value) in
        package.json["config"].as_object().into_iter().flatten().filter(|_| command.contains("npm_package_config_"))
    {
        process.set_variable(&format!("npm_package_config_{key}"), value.as_str().unwrap_or(pattern::ANY_TEXT));
    }
    for hook in ["pre", "post"]
        .into_iter()
        .filter(|_| has_hooks)
        .filter_map(|when| package.script_index(&format!("{when}{name}")))
    {
        let step = format!("has the hook `{}`", package.scripts[hook].name);
        edges.add(ToolNode::Script(at, hook), Some(&process.with_args(&[])), Some(step));
    }
    // Only for a command that asks, since each variable makes a process of its own.
    if command.contains("run-script-os") || command.contains("npm_lifecycle_event") {
        process.set_variable("npm_lifecycle_event", name);
    }
    let wired = &package.json["wireit"][name];
    // With Yarn it may be spelled `yarn run -TB wireit`.
    let is_wired = command.split(' ').next_back() == Some("wireit") && wired.is_object();
    let command = if is_wired { wireit(edges, at, wired, process) } else { command };
    let line = with_args(command, &process.args);
    if !command.trim().is_empty() {
        edges.shell_text(&line, &process.with_args(&[]));
    }
}

pub fn wired(edges: &mut Edges<'_>, at: usize, name: &str, process: &Process) {
    edges.file = package_at(edges, at).file();
    let process = &mut process.clone();
    let command = wireit(edges, at, &package_at(edges, at).json["wireit"][name], process);
    edges.shell_text(command, process);
}

/// Adds a wireit script's dependencies, sets its variables, and gives its command.
fn wireit<'j>(edges: &mut Edges<'_>, at: usize, wired: &'j serde_json::Value, process: &mut Process) -> &'j str {
    let dependencies = wired["dependencies"].as_array().into_iter().flatten();
    for name in dependencies.filter_map(|dependency| dependency.as_str().or(dependency["script"].as_str())) {
        let (dir, name) = name.split_once(':').filter(|_| name.starts_with('.')).unwrap_or(("", name));
        let owner = edges.project.packages.at(&path::join(&package_at(edges, at).dir, dir));
        let process = process.with_args(&[]);
        // A dependency need not be among the scripts.
        if let Some(owner) = owner.filter(|&owner| {
            package_at(edges, owner).json["wireit"][name].is_object()
                && package_at(edges, owner).script_index(name).is_none()
        }) {
            let process = process.in_dir(&edges.project.index.absolute(&package_at(edges, owner).dir));
            edges.add(ToolNode::Wired(owner, name.to_owned()), Some(&process), Some(format!("needs `{name}` first")));
        } else if !owner.is_some_and(|owner| run_script(edges, owner, name, &process)) {
            edges.unknown(format!("depends on `{name}`, which is no script"));
        }
    }
    for (name, value) in wired["env"].as_object().into_iter().flatten() {
        process.set_variable(name, value.as_str().or(value["default"].as_str()).unwrap_or(pattern::ANY_TEXT));
    }
    wired["command"].as_str().unwrap_or_default()
}

/// Runs a package's scripts that fit `name`, which may hold wildcards. False where there is none.
pub fn run_script(edges: &mut Edges<'_>, at: usize, name: &str, process: &Process) -> bool {
    // pnpm takes a regular expression. One that cannot be read may fit any script.
    match name.strip_prefix('/').and_then(|name| name.rsplit_once('/')).filter(|(_, flags)| flags.len() <= 1) {
        Some((source, _)) => {
            let regex = JsRegex::of_literal(name).filter(|_| pattern::is_exact(source));
            run_scripts(edges, at, process, |script| regex.as_ref().is_none_or(|regex| regex.may_match(script)))
        }
        None => run_scripts(edges, at, process, |script| pattern::matches(name, script)),
    }
}

pub fn run_scripts(edges: &mut Edges<'_>, at: usize, process: &Process, fits: impl Fn(&str) -> bool) -> bool {
    let (package, before) = (package_at(edges, at), edges.found.len());
    for (index, script) in package.scripts.iter().enumerate().filter(|(_, script)| fits(&script.name)) {
        let process = process.in_dir(&edges.project.index.absolute(&package.dir));
        let step = format!("runs the script `{}`", package.script_id(&script.name));
        edges.add(ToolNode::Script(at, index), Some(&process), Some(step));
    }
    edges.found.len() > before
}

/// Runs those of the scripts `names` that a package has.
pub fn run_hooks(edges: &mut Edges<'_>, at: usize, names: &str, process: &Process) {
    run_scripts(edges, at, process, |name| is_among(name, names));
    let (index, dir) = (&edges.project.index, &package_at(edges, at).dir);
    if names == INSTALL && index.position(&path::join(dir, "binding.gyp")).is_some() {
        edges.shell_text("node-gyp rebuild", &process.in_dir(&index.absolute(dir)));
    }
}

/// The package that holds the process's folder, or each that it may be.
fn nearest_packages(edges: &Edges<'_>, process: &Process) -> Vec<usize> {
    let project = edges.project;
    match project.index.relative(&process.cwd) {
        dir if path::is_absolute(dir) || dir.starts_with(pattern::ANY) => Vec::new(),
        dir if pattern::is_exact(dir) => {
            project.packages.around(dir).take(1).filter(|_| project.index.is_dir(dir)).collect()
        }
        dir => {
            (0..project.packages.all.len()).filter(|&at| pattern::matches(dir, &package_at(edges, at).dir)).collect()
        }
    }
}

/// The members that filters select. A member that cannot be read makes the script unknown, unless only others are named.
pub fn members(edges: &mut Edges<'_>, dir: &str, filters: &[String], with_root: bool) -> Vec<usize> {
    let packages = &edges.project.packages;
    let is_name = |filter: &String| !packages.named(filter.trim_matches(['{', '}'])).is_empty();
    match packages.unread_in_workspace(dir) {
        Some(file) if filters.is_empty() || !filters.iter().all(is_name) => {
            edges.unknown(format!("selects from a workspace whose {file} cannot be read"));
        }
        _ => {}
    }
    filters::select_packages(edges.project, dir, filters, with_root)
}

/// Whether a settings file in the folder `dir` has a key that starts so, and is not false.
fn has_setting(edges: &Edges<'_>, dir: &str, name: &str, key: &str) -> bool {
    let index = &edges.project.index;
    let text = Some(path::join(dir, name)).filter(|file| index.is_file(file)).and_then(|file| index.text(&file).ok());
    text.is_some_and(|text| {
        text.contains(key) && text.lines().any(|line| line.trim_start().starts_with(key) && !line.contains("false"))
    })
}

/// Whether pnpm's or npm's settings add the root to each run over the whole workspace.
fn includes_root(edges: &Edges<'_>, root: &str) -> bool {
    has_setting(edges, root, ".npmrc", "include-workspace-root")
        || has_setting(edges, root, "pnpm-workspace.yaml", "includeWorkspaceRoot")
}

/// Whether npm's `workspace` or `workspaces` is set other than by a flag.
fn selects_members(edges: &Edges<'_>, root: &str, process: &Process) -> bool {
    let is_set = |name| process.variable(name).is_some_and(|value| value != "false");
    ["npm_config_workspace", "npm_config_workspaces"].into_iter().any(is_set)
        || ["workspace=", "workspace =", "workspaces=", "workspaces ="]
            .iter()
            .any(|key| has_setting(edges, root, ".npmrc", key))
}

fn selected(edges: &mut Edges<'_>, selection: &PackageSelection, process: &Process) -> Vec<usize> {
    let (packages, dir) = (&*edges.project.packages, edges.located(process, "."));
    let root = packages.workspace(&dir).map(|(root, _)| root);
    match selection {
        PackageSelection::Nearest if root.is_some_and(|root| root == dir && selects_members(edges, root, process)) => {
            members(edges, &dir, &[], true)
        }
        PackageSelection::Nearest => nearest_packages(edges, process),
        PackageSelection::Folder(folder) => packages.at(&edges.located(process, folder)).into_iter().collect(),
        PackageSelection::Linked => {
            let own = root.map_or(packages.around(&dir).next(), |root| packages.at(root));
            selected(edges, &PackageSelection::Installed, process).into_iter().filter(|&at| Some(at) != own).collect()
        }
        PackageSelection::WorkspaceRoot => packages.at(root.unwrap_or_default()).into_iter().collect(),
        PackageSelection::Members { filters, with_root } => {
            members(edges, &dir, filters, *with_root || root.is_some_and(|root| includes_root(edges, root)))
        }
        PackageSelection::Installed => {
            let mut all = nearest_packages(edges, process);
            let is_inside = |&at: &usize| {
                packages.workspace(&dir).is_some_and(|(root, members)| {
                    package_at(edges, at).dir == root || members.binary_search(&at).is_ok()
                })
            };
            if all.iter().any(is_inside) {
                all = members(edges, &dir, &[], true);
            }
            filters::reachable(&all, |at| packages.dependencies(at))
                .into_iter()
                .chain(all)
                .collect::<BTreeSet<_>>()
                .into_iter()
                .collect()
        }
    }
}

/// The packages that have a script, where the process is in some folder of a workspace: `join(root, member)`.
fn owners_anywhere(edges: &Edges<'_>, script: &str, process: &Process) -> Vec<usize> {
    let (index, packages) = (&edges.project.index, &edges.project.packages);
    let is_anywhere = process.cwd == path::join(&index.root, pattern::ANY_TEXT) && packages.workspace("").is_some();
    let has_script = |&at: &usize| packages.all[at].script_index(script).is_some();
    // Yarn runs a program of that name in the other packages, and a manifest that cannot be read may have the script too.
    let is_plain = is_anywhere && packages.broken.is_empty() && programs::actions(script, &[]).is_none();
    if is_plain { (0..packages.all.len()).filter(has_script).collect() } else { Vec::new() }
}

/// Whether the process's folder is not known, or is one of the repo's that a build has yet to write.
fn is_unread_folder(edges: &Edges<'_>, process: &Process) -> bool {
    let dir = edges.located(process, ".");
    !pattern::is_exact(&dir) || !path::is_absolute(&dir) && !edges.project.index.is_dir(&dir)
}

/// Whether the process's folder is not known, and is neither a temporary one nor has a name of its own, as `*/dist` has.
fn may_be_any_package(edges: &Edges<'_>, process: &Process) -> bool {
    !process.cwd.starts_with(pattern::TEMPORARY) && edges.located(process, ".").ends_with(pattern::ANY)
}

/// What `start` and `restart` run in a package that has no such script. False for any other name.
fn default_script(edges: &mut Edges<'_>, at: usize, name: &str, process: &Process) -> bool {
    let server = path::join(&package_at(edges, at).dir, "server.js");
    match name {
        "start" if edges.project.index.is_file(&server) => {
            run_scripts(edges, at, &process.with_args(&[]), |name| is_among(name, "prestart poststart"));
            edges.shell_text(&with_args("node server.js", &process.args), process);
            true
        }
        "restart" => {
            run_scripts(edges, at, &process.with_args(&[]), |name| is_among(name, "prerestart stop postrestart"));
            run_script(edges, at, "start", process) || default_script(edges, at, "start", process)
        }
        _ => false,
    }
}

/// Whether what a manager is told to install may be a folder or an archive, and no package of a registry.
pub fn may_be_local(spec: &str) -> bool {
    !pattern::is_exact(spec)
        || spec.starts_with('/')
        || ["./", "file:", "link:", ".tgz"].iter().any(|it| spec.contains(it))
}

/// `words` are those of the manager's command.
pub fn package_run(edges: &mut Edges<'_>, run: &PackageRun, words: &[String], process: &Process) {
    let project = edges.project;
    if run.is_by_pnpm {
        configs::run_above(edges, ".pnpmfile", &Runtime::new(process).inside_tool());
        if let Some(file) = environment::file_in_setting(edges, &edges.located(process, "."), ["pnpmfile"; 2]) {
            configs::run(edges, &file, process);
        }
    }
    let command = |name: &String| [std::slice::from_ref(name), &run.args].concat();
    let packages = match (&run.selection, &run.work) {
        (_, Work::Lifecycle("")) => return,
        (_, Work::Lifecycle(INSTALL)) if !project.counts_install_hooks => return,
        (PackageSelection::Nearest, Work::Program(name)) => return edges.command(&command(name), process, None),
        (PackageSelection::Nearest, Work::Line(text)) => return edges.shell_text(text, process),
        (PackageSelection::Nearest, Work::Script(name) | Work::ScriptOrProgram { name, .. })
            if let owners @ [_, ..] = &owners_anywhere(edges, name, process)[..] =>
        {
            owners.to_vec()
        }
        (selection, _) => selected(edges, selection, process),
    };
    let is_one = !matches!(run.selection, PackageSelection::Members { .. });
    let mut process = process.with_args(&run.args);
    if !run.with_hooks {
        process.set_variable(NO_HOOKS, "true");
    }
    let inside = |at: usize| process.in_dir(&project.index.absolute(&project.packages.all[at].dir));
    let (plain, mut without) = (process.with_args(&[]), Vec::new());
    if run.selection == PackageSelection::Installed && run.work == Work::Lifecycle(INSTALL) && packages.len() > 1 {
        let step = format!("runs {}, with the install hooks of its packages", edges.quoted(words));
        return edges.add(ToolNode::InstallHooks(packages), Some(&plain.in_dir(&project.index.root)), Some(step));
    }
    for &at in &packages {
        match &run.work {
            Work::ScriptOrProgram { name, fallback: Fallback::ViteTask } => {
                if !run_script(edges, at, name, &process) {
                    let step = format!("runs the task `{}`", package_at(edges, at).script_id(name));
                    edges.add(ToolNode::ViteTask(at, name.clone()), Some(&inside(at)), Some(step));
                }
            }
            Work::Script(name) | Work::ScriptOrProgram { name, .. } => {
                let has_run = name != pattern::ANY_TEXT
                    && (run_script(edges, at, name, &process) || default_script(edges, at, name, &inside(at)));
                without.extend((!has_run).then_some(at));
            }
            Work::Lifecycle(PUBLISH) if !is_one && package_at(edges, at).json["private"] == true => {}
            Work::Lifecycle(names) => run_hooks(edges, at, names, &plain),
            Work::Program(name) => edges.command(&command(name), &inside(at), None),
            Work::Line(text) => edges.shell_text(text, &inside(at)),
        }
    }
    let has_run = without.len() < packages.len();
    match &run.work {
        // What a release script packs or publishes in a folder that it works out is one of the repo's own packages.
        Work::Lifecycle(names @ (PACK | PUBLISH)) if packages.is_empty() && may_be_any_package(edges, &process) => {
            for at in members(edges, "", &[], true) {
                run_scripts(edges, at, &plain, |name| is_among(name, names));
            }
        }
        Work::Lifecycle(names) if packages.is_empty() && is_unread_folder(edges, &process) => {
            let may_add_own = words.iter().skip(1).any(|word| may_be_local(word));
            let manifest = ToolNode::Absent(Absent::Manifest { dir: process.cwd.clone(), may_add_own });
            let to = if *names == INSTALL { manifest } else { ToolNode::Unknown(None) };
            edges.add(to, Some(&process), Some("runs the hooks of a package that cannot be found".to_owned()));
        }
        Work::ScriptOrProgram { name, fallback: Fallback::Yarn } if name.contains(':') && !without.is_empty() => {
            let dir = edges.located(&process, ".");
            let owners = filters::select_packages(project, &dir, &[], true);
            // Yarn takes another workspace's script only where just one has that name.
            match owners
                .into_iter()
                .filter(|&at| project.packages.all[at].script_index(name).is_some())
                .collect::<Vec<_>>()[..]
            {
                [owner] => _ = run_script(edges, owner, name, &process),
                _ if has_run || !is_one => {}
                _ => edges.unknown(format!("runs the script `{}`, which cannot be found", edges.modules.shown(name))),
            }
        }
        Work::Lifecycle(_) => {}
        // The folder may be any of several, and only some of those have the script.
        Work::ScriptOrProgram { name, .. } if has_run && is_one && programs::actions(name, &[]).is_some() => {
            without.iter().for_each(|&at| edges.command(&command(name), &inside(at), None));
        }
        _ if has_run => {}
        Work::ScriptOrProgram { name, fallback: Fallback::File } if name.contains(['/', '.']) => {
            entries::entry(edges, name, &Runtime::new(&process))
        }
        Work::ScriptOrProgram { name, .. } if pattern::is_exact(name) && !packages.is_empty() => {
            packages.iter().for_each(|&at| edges.command(&command(name), &inside(at), None));
        }
        Work::Script(name) if pattern::is_exact(name) && !packages.is_empty() && (run.if_present || !is_one) => {}
        // npm and pnpm fail and run nothing. `$npm_execpath` may be Yarn though, which would run a program of that name.
        Work::Script(name)
            if pattern::is_exact(name)
                && !packages.is_empty()
                && words.first().is_some_and(|manager| is_among(manager, "npm pnpm"))
                && project.packages.broken.is_empty()
                && programs::actions(name, &[]).is_none()
                && !project.packages.is_declared(&package_at(edges, packages[0]).dir, name) => {}
        Work::Script(name) | Work::ScriptOrProgram { name, .. } | Work::Program(name) | Work::Line(name) => {
            let why = if packages.is_empty() { "in a package that cannot be found" } else { "which cannot be found" };
            edges.unknown(format!("runs the script `{}`, {why}", edges.modules.shown(name)));
        }
    }
}

pub fn matching_scripts(edges: &mut Edges<'_>, wanted: &str, by_segment: bool, process: &Process) {
    // concurrently writes `lint:*(!fix)` to leave some out.
    let (wanted, unless) = wanted.strip_suffix(')').and_then(|start| start.split_once("(!")).unwrap_or((wanted, ""));
    let globs = Globs::new([wanted.replace(':', "/")]);
    let fits = |name: &str| {
        let fits = if by_segment { globs.matches(&name.replace(':', "/")) } else { name_matches(wanted, name) };
        (fits || name == wanted) && (unless.is_empty() || !unless.split('|').any(|part| name.contains(part)))
    };
    let packages = if wanted == pattern::ANY_TEXT { Vec::new() } else { nearest_packages(edges, process) };
    if packages.iter().filter(|&&at| run_scripts(edges, at, process, fits)).count() == 0
        && (packages.is_empty() || !wanted.contains('*'))
    {
        edges.unknown(format!("runs the script `{}`, which cannot be found", edges.modules.shown(wanted)));
    }
}

pub fn script_or_line(edges: &mut Edges<'_>, text: &str, process: &Process) {
    if !nearest_packages(edges, process).into_iter().any(|at| run_script(edges, at, text, process)) {
        edges.shell_text(text, process);
    }
}

/// The scripts that `guardlint run` selects, and the servers that it starts for them.
pub fn gates(edges: &mut Edges<'_>, selectors: &[String], process: &Process) {
    let (config, places) = (&edges.project.config, edges.project.packages.script_places());
    let ids: Vec<String> = places.iter().map(|&place| edges.project.packages.script_id(place)).collect();
    let chosen =
        match config::select_with_prerequisites(config, selectors, &ids.iter().map(String::as_str).collect::<Vec<_>>())
        {
            Ok(chosen) => chosen,
            Err(error) => return edges.unknown(format!("runs `guardlint run`, but {}", pattern::show(&error.message))),
        };
    let mut chosen = chosen.into_iter().peekable();
    for (&(at, index), id) in places.iter().zip(&ids).filter(|(_, id)| chosen.next_if_eq(&id.as_str()).is_some()) {
        let process = process.with_args(&[]).in_dir(&edges.project.index.absolute(&package_at(edges, at).dir));
        edges.add(ToolNode::Script(at, index), Some(&process), Some(format!("runs the gate `{id}`")));
        for server in config.gate(id).servers {
            edges.shell_text(&server.command, &process);
        }
    }
}
