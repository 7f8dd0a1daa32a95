//! The package managers' command lines.

use super::bins::bin_of_package;
use super::readings::Flags;
use crate::detect::pattern;
use crate::detect::shell::{Args, is_among};
use crate::detect::tools::action::{
    Action, DESKTOP, Fallback, INSTALL, PACK, PUBLISH, PackageRun, PackageSelection, UNREADABLE, VERSION, Work, hooks,
    line_of, owned,
};

const NOTHING: Work = Work::Lifecycle("");

/// What the subcommands that all managers share run. None for any other word.
fn builtin(subcommand: &str, has_operands: bool) -> Option<Work> {
    Some(match subcommand {
        "test" | "t" | "tst" => Work::Script("test".into()),
        "start" | "stop" | "restart" => Work::Script(subcommand.into()),
        "publish" => Work::Lifecycle(PUBLISH),
        "version" if !has_operands => NOTHING,
        "version" => Work::Lifecycle(VERSION),
        "pack" => Work::Lifecycle(PACK),
        "create" => Work::Program("create".into()),
        _ if is_among(subcommand, INSTALLS) => Work::Lifecycle(INSTALL),
        _ => return None,
    })
}

const INSTALLS: &str = "install i ci clean-install add remove rm uninstall un update up upgrade upgrade-interactive dedupe link rebuild rb";

/// Whether a switch is on for certain. `--ignore-scripts=false` and `--ignore-scripts=$X` are not.
fn is_on(args: &[&Args<'_>], name: &str) -> bool {
    let is_own = |flag: &str| flag == name || flag.strip_prefix("--no-") == name.strip_prefix("--");
    let last = args.iter().flat_map(|args| &args.flags).rfind(|(flag, _)| is_own(flag));
    last.is_some_and(|&(flag, value)| flag == name && value.is_none_or(|value| value == "true"))
}

fn finish(
    args: &[&Args<'_>],
    dir_flags: &str,
    selection: PackageSelection,
    work: Work,
    rest: &[String],
) -> Vec<Action> {
    // A subcommand with hooks reads its flags wherever they stand.
    let own = if matches!(work, Work::Lifecycle(_)) { Args::parse(rest, dir_flags) } else { Args::default() };
    let args = &[args, &[&own]].concat();
    let value = |flags| args.iter().filter_map(|args| args.value(flags)).next_back();
    let skips_hooks = is_on(args, "--ignore-scripts");
    let (selection, work) = match (selection, work) {
        (selection, Work::Lifecycle(_)) if skips_hooks => (selection, NOTHING),
        (_, Work::Lifecycle(INSTALL)) => (PackageSelection::Installed, Work::Lifecycle(INSTALL)),
        other => other,
    };
    let options = value("--node-options").map(|options| Action::SetVariable("NODE_OPTIONS".into(), options.into()));
    let shell =
        value("--script-shell").filter(|shell| !is_among(crate::model::path::file_name(shell), "sh bash zsh dash"));
    let run = PackageRun {
        selection,
        work,
        args: rest.to_vec(),
        if_present: is_on(args, "--if-present"),
        with_hooks: true,
        is_by_pnpm: false,
    };
    let before = [value(dir_flags).map(|dir| Action::ChangeDir(dir.to_owned())), options, shell.map(|_| UNREADABLE)];
    before.into_iter().flatten().chain([Action::Package(run)]).collect()
}

/// The program that `npx name@version` runs.
fn program(word: &str) -> Work {
    let name = word.get(1..).and_then(|tail| tail.find('@')).map_or(word, |at| &word[..=at]);
    Work::Program(bin_of_package(name))
}

fn without_dashes(words: &[String]) -> &[String] {
    if words.first().is_some_and(|first| first == "--") { &words[1..] } else { words }
}

fn by_name(name: &str, fallback: Fallback) -> Work {
    Work::ScriptOrProgram { name: name.to_owned(), fallback }
}

/// A script that has the name of a subcommand which only some versions of the manager have.
fn namesake(mut actions: Vec<Action>, selection: PackageSelection, name: &str, rest: &[String]) -> Vec<Action> {
    actions.push(Action::Package(PackageRun {
        selection,
        if_present: true,
        ..PackageRun::script(name, without_dashes(rest))
    }));
    actions
}

const NPM: Flags = Flags {
    program: "npm",
    valued: "-w --workspace --prefix -C --package -c --call --registry --loglevel --cache --tag --userconfig --globalconfig \
             --omit --include --script-shell --pack-destination --access --node-options --otp --preid -m --message --only \
             --install-strategy --audit-level --depth --location --scope --cpu --os --libc --before --tag-version-prefix",
    switches: "-s --silent -q --quiet -d --verbose -y --yes --no -f --force -g --global --if-present --ignore-scripts \
               --workspaces -ws --ws --include-workspace-root -iwr --foreground-scripts --offline --prefer-offline \
               --prefer-online --legacy-peer-deps --json --color --dry-run --production --ignore-existing --bun -b",
    subcommands: "run run-script exec x",
};

/// The subcommands of npm that run none of the repo's scripts.
const NPM_INERT: &str = "access adduser audit bin cache completion config c deprecate dist-tag dist-tags doctor \
    explain why find-dupes fund get help help-search init ll la login logout ls list org outdated owner ping pkg prefix \
    profile prune query root sbom search s set shrinkwrap star stars team token trust undeprecate \
    unlink unpublish unstar view v info show whoami";

fn npm_run(args: &Args<'_>, work: Work, rest: &[String]) -> Vec<Action> {
    // npm takes a name or a folder, and does not say which.
    let filters = args.values("-w --workspace").into_iter().flat_map(|name| [name.to_owned(), format!("{{{name}}}")]);
    let filters: Vec<String> = filters.collect();
    let may_be_on = |names| args.flags.iter().any(|&(flag, value)| is_among(flag, names) && value != Some("false"));
    let selection = match filters.is_empty() && !may_be_on("--workspaces -ws --ws") {
        true => PackageSelection::Nearest,
        false => PackageSelection::members(filters),
    };
    let with_root = selection != PackageSelection::Nearest && may_be_on("--include-workspace-root -iwr");
    let mut actions = finish(&[args], "--prefix -C", selection, work, rest);
    if let Some(Action::Package(run)) = actions.last_mut() {
        run.with_hooks = !is_on(&[args], "--ignore-scripts");
        let at_root = PackageRun { selection: PackageSelection::WorkspaceRoot, if_present: true, ..run.clone() };
        actions.extend(with_root.then_some(Action::Package(at_root)));
    }
    actions
}

pub fn npm(words: &[String]) -> Vec<Action> {
    // npm lets a switch take `true` or `false` as the next word.
    let is_value = |flag: &String, next: &String| {
        flag.starts_with("--") && flag != "--" && !flag.contains('=') && is_among(next, "true false")
    };
    let words: Vec<String> = words.chunk_by(is_value).map(|pair| pair.join("=")).collect();
    let args = Args::parse(&words, NPM.valued);
    let all = [owned(&args.operands), args.rest.to_vec()].concat();
    let (subcommand, rest) = all.split_first().map_or(("", &[][..]), |(first, rest)| (first.as_str(), rest));
    let run = |work, rest| npm_run(&args, work, rest);
    let actions = match (subcommand, rest.split_first()) {
        _ if args.has("-h --help") => Vec::new(),
        ("run" | "run-script" | "rum" | "urn", Some((name, rest))) => run(Work::Script(name.clone()), rest),
        ("exec" | "x", _) if let Some(line) = args.value("-c --call") => run(Work::Line(line.to_owned()), &[]),
        ("exec" | "x", Some((name, rest))) => run(program(name), rest),
        ("" | "run" | "run-script", _) => Vec::new(),
        // A later command may run the script that `npm pkg set scripts.a=LINE` adds.
        ("pkg", _) => rest
            .iter()
            .filter_map(|word| word.strip_prefix("scripts")?.split_once('='))
            .map(|(_, line)| line_of(line))
            .collect(),
        ("install-test" | "it" | "install-ci-test" | "cit", _) => {
            [vec![Action::Command(owned(&["npm", "install"]))], run(Work::Script("test".into()), &[])].concat()
        }
        // `npm pack ./dir` runs the hooks of that folder's package.
        ("pack" | "publish", Some((spec, _))) if !spec.ends_with(".tgz") => {
            let mut actions = run(builtin(subcommand, true).unwrap_or(NOTHING), &[]);
            actions.insert(actions.len() - 1, Action::ChangeDir(spec.trim_start_matches("file:").to_owned()));
            if spec.starts_with('@') || spec.contains('@') && !spec.contains('/') { Vec::new() } else { actions }
        }
        // With packages to add or remove, npm runs the hooks of the folders that it links, and not the package's own.
        (_, Some(_)) if is_among(subcommand, "install i add remove rm uninstall un update up link") => {
            let folders = rest
                .iter()
                .map(|spec| spec.trim_start_matches("file:"))
                .filter(|spec| spec.contains('/') && !spec.starts_with('@') && !spec.contains(':'));
            let named = folders.map(|dir| PackageSelection::Folder(dir.to_owned()));
            let has_hooks = !is_on(&[&args], "--ignore-scripts");
            let dir = args.value("--prefix -C").map(|dir| Action::ChangeDir(dir.to_owned()));
            let linked = named.chain((!args.has("-g --global")).then_some(PackageSelection::Linked));
            dir.into_iter().chain(linked.filter(|_| has_hooks).map(|selection| hooks(selection, INSTALL))).collect()
        }
        ("audit", Some((action, _))) if action == "fix" => run(Work::Lifecycle(INSTALL), &[]),
        ("init", Some(_)) | ("explore", _) => vec![UNREADABLE],
        _ if let Some(work) = builtin(subcommand, !rest.is_empty()) => run(work, rest),
        ("docs" | "home" | "repo" | "bugs", _) => vec![DESKTOP],
        _ if is_among(subcommand, NPM_INERT) => Vec::new(),
        _ if !pattern::is_exact(subcommand) => vec![Action::Opaque("has a subcommand that is not known")],
        // A runner that starts `npm_execpath` may be written for another manager's shorthand.
        _ => run(Work::Script(subcommand.to_owned()), rest),
    };
    [NPM.other_readings(&words), actions].concat()
}

pub fn npx(words: &[String]) -> Vec<Action> {
    let words: Vec<String> = words
        .iter()
        .enumerate()
        .map(|(at, word)| {
            let is_own = word == "-p" && Args::leading(&words[..at], &format!("-p {}", NPM.valued)).rest.is_empty();
            if is_own { "--package".to_owned() } else { word.clone() }
        })
        .collect();
    let args = Args::leading(&words, NPM.valued);
    let actions = match (args.value("-c --call"), args.rest.split_first()) {
        (Some(line), _) => npm_run(&args, Work::Line(line.to_owned()), &[]),
        (None, Some((name, rest))) => npm_run(&args, program(name), rest),
        (None, None) => Vec::new(),
    };
    [Flags { program: "npx", subcommands: "", ..NPM }.other_readings(&words), actions].concat()
}

pub fn nr(words: &[String]) -> Vec<Action> {
    let args = Args::leading(words, "-C");
    if args.has("-r --filter -F") {
        return pnpm(&[&["run".to_owned()], words].concat());
    }
    let Some((name, rest)) = args.rest.split_first() else { return Vec::new() };
    let selection =
        if args.has("-T --top-level") { PackageSelection::WorkspaceRoot } else { PackageSelection::Nearest };
    let flags = Flags {
        program: "nr",
        valued: "-C",
        switches: "-T --top-level -B --binaries-only --if-present",
        subcommands: "",
    };
    [
        flags.other_readings(words),
        finish(&[&args], "-C", selection, by_name(name, Fallback::Yarn), without_dashes(rest)),
    ]
    .concat()
}

const PNPM: Flags = Flags {
    program: "pnpm",
    valued: "-F --filter --filter-prod -C --dir --prefix --workspace-concurrency --reporter --loglevel --package --resume-from \
             --test-pattern --changed-files-ignore-pattern --registry --tag --access --pack-destination --store-dir \
             --allow-build --publish-branch --otp --script-shell --node-options",
    switches: "-r --recursive -w --workspace-root -s --silent -c --shell-mode -g --global --parallel --sequential --stream \
               --aggregate-output --if-present --bail --sort --reverse --color --include-workspace-root --ignore-workspace \
               --ignore-scripts --fail-if-no-match --report-summary --use-stderr --reporter-hide-prefix --prod --offline \
               --prefer-offline --frozen-lockfile --force --json",
    subcommands: "run run-script exec dlx recursive multi m pm",
};

/// The subcommands of every pnpm that run none of the repo's scripts.
const PNPM_INERT: &str = "audit bin config c get set env exec fetch help import init licenses list ls ll outdated patch \
    patch-commit patch-remove prune root store unlink why view info v show login logout whoami owner dist-tag \
    deprecate unpublish pkg ping access token prefix";
/// Those that only some versions have, or that give way to a script.
const PNPM_VERSIONED: &str = "approve-builds ignored-builds bugs cache change clean docs doctor home peers repo runtime sbom \
    search self-update setup stage deploy rebuild rb ci";

pub fn pnpm(words: &[String]) -> Vec<Action> {
    let before = Args::leading(words, PNPM.valued);
    let Some((subcommand, rest)) = before.rest.split_first() else { return Vec::new() };
    if is_among(subcommand, "recursive multi m pm") {
        let flag = (subcommand != "pm").then(|| "-r".to_owned());
        let flags = &words[..words.len() - before.rest.len()];
        return vec![Action::Command([&["pnpm".to_owned()], flags, flag.as_slice(), rest].concat())];
    }
    if is_among(subcommand, "it install-test") {
        let flags = &words[..words.len() - before.rest.len()];
        return ["install", "test"].iter().flat_map(|step| pnpm(&[flags, &owned(&[step])].concat())).collect();
    }
    let is_explicit = is_among(subcommand, "run run-script exec dlx");
    let has_operands = !Args::parse(rest, PNPM.valued).operands.is_empty();
    let built_in = builtin(if subcommand == "deploy" { "install" } else { subcommand }, has_operands);
    // What follows the name of a script is the script's, with `test` and `start` too.
    let after = match built_in {
        Some(Work::Lifecycle(_)) => Args::parse(rest, PNPM.valued),
        _ if is_explicit => Args::leading(rest, PNPM.valued),
        _ => Args::default(),
    };
    let has = |flags| before.has(flags) || after.has(flags);
    let (work, own_args) = match (subcommand.as_str(), after.rest.split_first(), built_in) {
        ("exec" | "dlx", Some(_), _) if has("-c --shell-mode") => (Work::Line(after.rest.join(" ")), &[][..]),
        ("exec" | "dlx", Some((name, rest)), _) => (program(name), rest),
        (_, Some((name, rest)), _) if is_explicit => (Work::Script(name.clone()), without_dashes(rest)),
        _ if is_explicit || has("-g --global") => (NOTHING, &[][..]),
        (_, _, Some(work)) => (work, without_dashes(rest)),
        _ if is_among(subcommand, PNPM_INERT) || is_among(subcommand, PNPM_VERSIONED) => (NOTHING, rest),
        _ => (by_name(subcommand, Fallback::Program), without_dashes(rest)),
    };
    let mut filters = owned(&[&before, &after].map(|args| args.values("-F --filter --filter-prod")).concat());
    filters.extend(
        after
            .operands
            .first()
            .filter(|_| subcommand == "publish" && filters.is_empty())
            .filter(|spec| !spec.ends_with(".tgz"))
            .map(|dir| format!("{{{dir}}}")),
    );
    // pnpm leaves the root out only where it runs a script or a program in all members, or in all but some.
    let with_root = has("--include-workspace-root")
        || matches!(work, Work::Lifecycle(_))
        || filters.iter().any(|filter| !filter.starts_with('!'));
    let is_recursive = !filters.is_empty() || has("-r --recursive --parallel");
    let selection = match has("-w --workspace-root") {
        _ if is_recursive => PackageSelection::Members { filters, with_root },
        true => PackageSelection::WorkspaceRoot,
        false => PackageSelection::Nearest,
    };
    let mut actions = finish(&[&before, &after], "-C --dir --prefix", selection.clone(), work, own_args);
    if let Some(Action::Package(run)) = actions.last().filter(|_| is_recursive && has("-w --workspace-root")) {
        actions.push(Action::Package(PackageRun {
            selection: PackageSelection::WorkspaceRoot,
            if_present: true,
            ..run.clone()
        }));
    }
    if is_among(subcommand, PNPM_VERSIONED) {
        actions = namesake(actions, selection, subcommand, rest);
    }
    if subcommand == "restart" {
        let flags = &words[..words.len() - before.rest.len()];
        let step = |name| pnpm(&[flags, &owned(&["run", "--if-present", name])].concat());
        actions = [step("stop"), actions, step("start")].concat();
    }
    for action in &mut actions {
        if let Action::Package(run) = action {
            run.is_by_pnpm = true;
        }
    }
    [PNPM.other_readings(words), actions].concat()
}

/// `vp run` selects as pnpm does, and also takes `package#task`.
pub fn vite_plus_run(words: &[String]) -> Vec<Action> {
    const FLAGS: Flags = Flags {
        program: "vp run",
        valued: "-F --filter --log --concurrency-limit",
        switches: "-r --recursive -t --transitive -w --workspace-root -v --verbose --cache --parallel --fail-if-no-match \
                   --ignore-depends-on --last-details",
        subcommands: "",
    };
    let args = Args::leading(words, FLAGS.valued);
    let Some((task, rest)) = args.rest.split_first() else { return vec![UNREADABLE] };
    let (package, task) = task.rsplit_once('#').map_or((None, task.as_str()), |(package, task)| (Some(package), task));
    let mut filters = owned(&[args.values("-F --filter"), Vec::from_iter(package)].concat());
    if args.has("-t --transitive") {
        filters.iter_mut().for_each(|filter| *filter += "...");
    }
    let is_many = !filters.is_empty() || args.has("-r --recursive -t --transitive");
    let selections = [
        is_many.then_some(PackageSelection::Members { filters, with_root: true }),
        args.has("-w --workspace-root").then_some(PackageSelection::WorkspaceRoot),
        (!is_many && !args.has("-w --workspace-root")).then_some(PackageSelection::Nearest),
    ];
    let work = if pattern::is_exact(task) { by_name(task, Fallback::ViteTask) } else { Work::Script(task.to_owned()) };
    let run = |selection| finish(&[], "", selection, work.clone(), without_dashes(rest));
    FLAGS.other_readings(words).into_iter().chain(selections.into_iter().flatten().flat_map(run)).collect()
}

const YARN: Flags = Flags {
    program: "yarn",
    valued: "workspace --cwd --include --exclude --from -j --jobs --mutex --registry --network-timeout --network-concurrency \
             --package --cache-folder --modules-folder --use-yarnrc --require",
    switches: "-s --silent -q --quiet -v --verbose -T --top-level -B --binaries-only -A --all -R --recursive -W --worktree \
               -p --parallel -t --topological --topological-dev -i --interlaced -n --dry-run --since --json --offline \
               --prefer-offline --frozen-lockfile --immutable --pure-lockfile --ignore-scripts --ignore-engines \
               --non-interactive --production --force --inspect --inspect-brk",
    subcommands: "run exec dlx workspaces foreach",
};

/// The subcommands that Yarn 1 and later ones both have, and that run none of the repo's scripts.
const YARN_INERT: &str = "bin cache config help info init unlink why";
/// Those that only one of them has.
const YARN_VERSIONED: &str = "access audit autoclean check generate-lock-entry global import licenses list login logout outdated \
    owner policies tag team versions constraints explain npm patch patch-commit plugin search set stage unplug \
    dedupe rebuild up upgrade publish";

pub fn yarn(words: &[String]) -> Vec<Action> {
    [YARN.other_readings(words), yarn_in(words, PackageSelection::Nearest, 0)].concat()
}

fn yarn_in(words: &[String], selection: PackageSelection, depth: usize) -> Vec<Action> {
    let before = Args::leading(words, YARN.valued);
    let Some((subcommand, rest)) = before.rest.split_first() else {
        let installs = !before.has("-v --version -h --help");
        return finish(&[&before], "--cwd", selection, if installs { Work::Lifecycle(INSTALL) } else { NOTHING }, &[]);
    };
    let after = Args::leading(rest, &format!("{} {}", YARN.valued, if subcommand == "dlx" { "-p" } else { "" }));
    let is_top = before.has("-T --top-level") || after.has("-T --top-level") && subcommand == "run";
    let selection = if is_top { PackageSelection::WorkspaceRoot } else { selection };
    let nested = |dir: Option<&str>, words, selection| {
        let dirs = before.value("--cwd").into_iter().chain(dir).map(|dir| Action::ChangeDir(dir.to_owned()));
        if depth < 4 { dirs.chain(yarn_in(words, selection, depth + 1)).collect() } else { vec![UNREADABLE] }
    };
    let (work, own_args) = match (subcommand.as_str(), after.rest.split_first()) {
        ("workspace", Some((name, rest))) => return nested(None, rest, PackageSelection::members(vec![name.clone()])),
        ("workspaces", Some((action, _))) if action == "run" => {
            return nested(None, after.rest, PackageSelection::members(Vec::new()));
        }
        ("workspaces", Some((action, rest))) if action == "foreach" => {
            let args = Args::leading(rest, YARN.valued);
            return if args.has("-n --dry-run") {
                Vec::new()
            } else {
                nested(None, args.rest, foreach_selection(&args))
            };
        }
        ("workspaces", Some((action, _))) if action == "focus" => (Work::Lifecycle(INSTALL), &[][..]),
        ("workspaces", _) | ("run", None) => return Vec::new(),
        ("run", Some((name, rest))) if after.has("-B --binaries-only") => (program(name), rest),
        ("run", Some((name, rest))) => (by_name(name, Fallback::Yarn), without_dashes(rest)),
        ("exec", Some((line, []))) => (Work::Line(line.clone()), &[][..]),
        ("exec" | "dlx", Some((name, rest))) => (program(name), rest),
        ("npm", Some((action, rest))) if action == "publish" => (Work::Lifecycle(PUBLISH), rest),
        // `yarn ./packages/web build`
        (dir, Some(_)) if dir.starts_with('.') => return nested(Some(dir), rest, selection),
        (name, _)
            if is_among(name, "install add remove link upgrade-interactive pack version create start stop restart")
                || is_among(name, YARN_VERSIONED) =>
        {
            (builtin(name, true).unwrap_or(NOTHING), without_dashes(rest))
        }
        (name, _) if is_among(name, YARN_INERT) => return Vec::new(),
        (name, _) => (by_name(name, Fallback::Yarn), without_dashes(rest)),
    };
    let own_flags = if subcommand == "run" { &after } else { &before };
    let mut actions = finish(&[&before, own_flags], "--cwd", selection.clone(), work, own_args);
    actions.splice(0..0, own_flags.values("--require").into_iter().map(|module| Action::Load(module.to_owned())));
    actions.extend((subcommand == "constraints").then_some(Action::Files("yarn.config")));
    // Yarn 1 sets a new version as it publishes.
    actions.extend((subcommand == "publish").then(|| hooks(selection.clone(), VERSION)));
    if is_among(subcommand, YARN_VERSIONED) { namesake(actions, selection, subcommand, rest) } else { actions }
}

/// The root is a workspace too. `--include` and `--exclude` take names and folders.
fn foreach_selection(args: &Args<'_>) -> PackageSelection {
    let with_folders = |flag, start: &str, end: &str| -> Vec<String> {
        let names = args.values(flag).into_iter();
        names.flat_map(|name| [format!("{start}{name}{end}"), format!("{start}{{./{name}}}{end}")]).collect()
    };
    let mut filters = with_folders("--include", "", "");
    // `--recursive` follows dependencies, and with `--since` dependents.
    if filters.is_empty() && args.has("-R --recursive") && !args.has("--since") {
        filters = with_folders("--from", "", "...");
        filters.extend(filters.is_empty().then(|| "{.}...".to_owned()));
    }
    filters.extend(with_folders("--exclude", "!", ""));
    PackageSelection::Members { filters, with_root: true }
}

/// Bun as a package manager. `bun::bun` has taken the flags of the runtime.
pub fn bun(words: &[String]) -> Vec<Action> {
    const VALUED: &str = "-F --filter";
    let before = Args::leading(words, VALUED);
    let Some((subcommand, rest)) = before.rest.split_first() else { return Vec::new() };
    let after = if subcommand == "run" { Args::leading(rest, VALUED) } else { Args::default() };
    let filters = owned(&[&before, &after].map(|args| args.values("-F --filter")).concat());
    let is_recursive = !filters.is_empty() || before.has("--workspaces") || after.has("--workspaces");
    let selection = if is_recursive { PackageSelection::members(filters) } else { PackageSelection::Nearest };
    let named = |name: &String| by_name(name, Fallback::File);
    let runs_each = [&before, &after].iter().any(|args| args.has("--parallel --sequential"));
    let (work, rest) = match (subcommand.as_str(), after.rest.split_first()) {
        _ if runs_each => {
            let names = Args::parse(if subcommand == "run" { rest } else { before.rest }, VALUED).operands;
            let work = |name: &str| named(&name.replace('*', pattern::ANY_TEXT));
            let runs = names.into_iter().flat_map(|name| finish(&[], "", selection.clone(), work(name), &[]));
            return runs.collect();
        }
        ("run", Some((name, rest))) => (named(name), without_dashes(rest)),
        _ if is_recursive => (named(subcommand), rest),
        ("pm", _) if let [action, rest @ ..] = rest => (
            builtin(if action == "trust" { "install" } else { action }, true)
                .filter(|_| action != "test")
                .unwrap_or(NOTHING),
            rest,
        ),
        ("x", _) => return npx(rest),
        ("exec", _) => (Work::Line(rest.join(" ")), &[][..]),
        ("run" | "build", _) => return Vec::new(),
        (name, _)
            if is_among(
                name,
                "install i ci add remove rm update upgrade outdated audit link unlink pm publish init create",
            ) =>
        {
            (builtin(name, !Args::parse(rest, "").operands.is_empty()).unwrap_or(Work::Lifecycle("")), rest)
        }
        _ => (named(subcommand), without_dashes(rest)),
    };
    finish(&[&before, &after], "--cwd", selection, work, rest)
}
