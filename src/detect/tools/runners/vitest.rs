//! Vitest: its config, its projects, and browser mode.

use super::files::{
    filters, flag_plugins, or_defaults, select, set_up_files, strings_or_default, test_environment, test_files,
};
use super::vitest_projects::{CONFIGS, VitestProject, listed_projects, project_names, project_root, projects_in};
use crate::config::name_matches;
use crate::detect::modules::configs::{find_config, find_data_config};
use crate::detect::pattern;
use crate::detect::pattern::glob::{self, Globs};
use crate::detect::shell::{Args, FlagGrammar, Process, is_among};
use crate::detect::tools::action::owned;
use crate::detect::tools::edges::{Edges, Runtime};
use crate::detect::tools::plugins::{self, Host};
use crate::detect::tools::{aliases, configs, configured, environment};
use crate::detect::values::setting::Setting;
use crate::model::{limits, path};

/// A flag whose value is optional, such as `--silent` or `-u`, is in neither list.
const GRAMMAR: FlagGrammar<'_> = FlagGrammar {
    valued: "-c --config -r --root --dir -p --project --workspace --exclude -t --testNamePattern --reporter --reporters \
        --outputFile* --mode --environment --pool --shard --maxWorkers --minWorkers --maxConcurrency --testTimeout \
        --hookTimeout --teardownTimeout --slowTestThreshold --bail --retry --configLoader --execArgv --attachmentsDir \
        --browser.name --browser.provider --coverage.provider --coverage.reporter --coverage.include --coverage.exclude \
        --coverage.reportsDirectory --tagsFilter --sequence.seed",
    switches: "--run -w --watch --ui --open --coverage --coverage.enabled --globals --dom --isolate --fileParallelism \
        --passWithNoTests --logHeapUsage --allowOnly --hideSkippedTests --typecheck --typecheck.only --typecheck.enabled \
        --color --clearScreen --standalone --browser.enabled --browser.headless --sequence.shuffle --sequence.concurrent \
        --disableConsoleIntercept --dangerouslyIgnoreUnhandledErrors --expandSnapshotDiff --printConsoleTrace --filesOnly",
    lists: "",
};
const SUBCOMMANDS: &str = "run watch dev bench list typecheck related";
const INCLUDE: [&str; 1] = ["**/*.{test,spec}.?(c|m)[jt]s?(x)"];
const BENCHMARKS: [&str; 1] = ["**/*.{bench,benchmark}.?(c|m)[jt]s?(x)"];
/// The keys of `test` that the general rule for plugins does not apply to.
const NOT_PLUGINS: &str = "globalSetup setupFiles environment execArgv env provide typecheck";

/// What the command line asks for.
struct Call<'a> {
    args: Args<'a>,
    filters: Vec<&'a str>,
    is_bench: bool,
    /// The names that some project certainly has. Vitest refuses a second project of the same name.
    taken: Vec<String>,
    process: &'a Process,
    runtime: &'a Runtime,
}

impl Call<'_> {
    /// What the flags say of browser mode, if they say anything.
    fn browser_flag(&self) -> Option<bool> {
        let flags =
            self.args.flags.iter().filter(|(name, _)| is_among(name, "--browser --browser.enabled --no-browser"));
        flags.map(|&(name, value)| name != "--no-browser" && !matches!(value, Some("false" | "no"))).next_back()
    }

    fn selects(&self, names: &[String]) -> bool {
        let (excluded, wanted): (Vec<&str>, Vec<&str>) =
            self.args.values("-p --project").into_iter().partition(|name| name.starts_with('!'));
        let may_fit = |filter: &str| {
            names.iter().any(|name| match pattern::is_exact(name) {
                true => name_matches(&pattern::show(filter).to_lowercase(), &name.to_lowercase()),
                false => !self.taken.iter().any(|taken| taken == filter),
            })
        };
        let is_excluded =
            excluded.iter().any(|filter| names.first().is_some_and(|name| name_matches(&filter[1..], name)));
        (wanted.is_empty() || wanted.into_iter().any(may_fit)) && !is_excluded
    }
}

pub fn vitest(edges: &mut Edges<'_>, words: &[String], runtime: &Runtime) {
    let process = &runtime.process;
    let args = Args::cautious(words, &GRAMMAR);
    if args.subcommand() == "init" {
        return;
    }
    let is = |subcommand| args.subcommand() == subcommand || args.doubtful.first() == Some(&subcommand);
    let operands = args.operands.iter().copied().skip(usize::from(is_among(args.subcommand(), SUBCOMMANDS)));
    // The operands of `related` are source files, and any test may import them.
    let filters = filters(operands.filter(|_| !is("related")), &args);
    let mut call = Call { filters, is_bench: is("bench"), taken: Vec::new(), args, process, runtime };
    let root = edges.located(process, call.args.value("-r --root").unwrap_or("."));
    let file = match call.args.value("-c --config") {
        Some(named) => {
            let in_root = path::join(&root, named);
            Some(if edges.project.index.is_file(&in_root) { in_root } else { edges.located(process, named) })
        }
        None => path::ancestors(&root).find_map(|dir| find_config(&edges.project.index, dir, CONFIGS)),
    };
    let config = file.as_ref().map_or(Setting::Unset, |file| configs::load(edges, file, runtime));
    let own_root = if call.args.has("-r --root") { root.clone() } else { project_root(edges, &config, &root) };
    let top = VitestProject { file, root: own_root, config };
    let mut listed = listed_projects(&top);
    if listed.is_empty() {
        let named = call.args.value("--workspace").map(|file| edges.located(process, file));
        let dir = top.file.as_deref().map_or(top.root.as_str(), path::parent);
        let workspace =
            named.or_else(|| find_data_config(&edges.project.index, dir, "vitest.workspace vitest.projects"));
        let workspace = workspace.map(|file| configs::load(edges, &file, runtime)).unwrap_or_default();
        listed = workspace.listed().into_iter().cloned().collect();
    }
    let projects = projects_in(edges, &top, &listed, limits::PROJECT_DEPTH, runtime);
    let host = Host { tool: "vitest", dir: &top.root, runtime };
    flag_plugins(edges, host, &call.args, &GRAMMAR, "--reporter --reporters --pool --coverage.reporter");
    if projects.is_empty() {
        return run_project(edges, &top, &call);
    }
    let global_set_up = top.config.at("test.globalSetup").strings();
    set_up_files(edges, &global_set_up, &top.root, runtime);
    // These hold for the whole run. The rest of the root's config counts only in a project that inherits it.
    let shared = ["reporters", "coverage", "sequence"].map(|key| (key.to_owned(), top.config.get("test").get(key)));
    plugins::config(edges, host, &Setting::Table(shared.into()), "");
    call.taken = projects.iter().filter_map(|it| Some(it.config.at("test.name").exact_text()?.to_owned())).collect();
    for project in &projects {
        run_project(edges, project, &call);
    }
}

fn run_project(edges: &mut Edges<'_>, project: &VitestProject, call: &Call<'_>) {
    let test = project.config.get("test");
    if !call.selects(&project_names(edges, project, &test)) {
        return;
    }
    let files = selected_tests(edges, project, &test, call);
    if let Some(file) = &project.file {
        configs::run(edges, file, call.process);
    }
    if files.is_empty() && !call.filters.is_empty() {
        return;
    }
    let enabled = test.at("browser.enabled");
    let enabled: Vec<&Setting> =
        enabled.options().into_iter().filter(|item| !matches!(item, Setting::ThirdParty(_))).collect();
    let place = project.file.as_ref().map_or(String::new(), |file| format!(" in {file}"));
    match call.browser_flag() {
        Some(true) => return edges.browser("runs Vitest with `--browser`".to_owned()),
        None if enabled.iter().any(|item| item.truth() == Some(true)) => {
            return edges.browser(format!("runs Vitest with browser mode on{place}"));
        }
        None if enabled.iter().any(|item| item.truth().is_none()) => {
            edges.unknown(format!("runs Vitest, and whether browser mode is on{place} cannot be determined"));
        }
        _ => {}
    }
    let pools = test.get("poolMatchGlobs");
    let is_browser = |pool: &&Setting| pool.exact_text() == Some("browser");
    if configured::flattened(&pools).iter().chain([&&test.get("pool")]).any(is_browser) {
        edges.unknown(format!("runs Vitest, which may give some tests to the pool `browser`{place}"));
    }
    let flags = [test.get("execArgv").strings(), owned(&call.args.values("--execArgv"))].concat();
    let pools = test.get("poolOptions");
    let of_pools = pools.entries().into_iter().flat_map(|(_, pool)| pool.get("execArgv").strings());
    let runtime =
        environment::with_node_flags(edges, &flags.into_iter().chain(of_pools).collect::<Vec<_>>(), call.runtime);
    let mut runtime = environment::with_vite_config(edges, &project.config, &project.root, &runtime);
    let env = test.get("env");
    runtime.process.doubt_variables(|name| name != "VITEST" && !env.get(name).is_unset());
    let runtime = &runtime.resolving(|resolution| aliases::add_mocks(edges.modules, resolution, &project.root));
    let set_up = [test.get("globalSetup").strings(), test.get("setupFiles").strings()].concat();
    set_up_files(edges, &set_up, &project.root, runtime);
    let host = Host { tool: "vitest", dir: &project.root, runtime };
    plugins::config(edges, host, &test, NOT_PLUGINS);
    configs::follow_in(edges, configs::POSTCSS, &project.root, runtime);
    let mut named = [test.get("environment").strings(), owned(&call.args.values("--environment"))].concat();
    // Each is a pair of a glob and an environment.
    let by_glob = test.get("environmentMatchGlobs");
    named.extend(by_glob.listed().into_iter().filter_map(|pair| pair.certain_strings().into_iter().nth(1)));
    for name in named.into_iter().chain(own_environments(edges, &project.root, &files)) {
        test_environment(edges, host, &name);
    }
    test_files(edges, &files.iter().map(String::as_str).collect::<Vec<_>>(), runtime);
}

/// The environments that test files name in a comment. Such a name can only mean a package `vitest-environment-NAME`.
fn own_environments(edges: &Edges<'_>, root: &str, files: &[String]) -> Vec<String> {
    let packages = &edges.project.packages;
    let declared = packages.around(root).flat_map(|at| packages.all[at].dependencies()).map(|(name, _)| name);
    let names = declared.chain(packages.linked_names()).filter_map(|name| name.strip_prefix("vitest-environment-"));
    let is_named = |name: &&str| {
        let mark = format!("-environment {name}");
        files.iter().any(|file| edges.project.index.read(file).is_ok_and(|text| text.contains(&mark)))
    };
    let mut names: Vec<String> = names.filter(is_named).map(str::to_owned).collect();
    names.sort_unstable();
    names
}

fn selected_tests(edges: &Edges<'_>, project: &VitestProject, test: &Setting, call: &Call<'_>) -> Vec<String> {
    let dir = match (call.args.value("--dir"), test.get("dir").defined().exact_text()) {
        (Some(dir), _) => edges.located(call.process, dir),
        (None, Some(dir)) => edges.project.index.relative(&path::resolve(&project.root, dir)).to_owned(),
        (None, None) => project.root.clone(),
    };
    let (settings, defaults) =
        if call.is_bench { (test.get("benchmark"), BENCHMARKS) } else { (test.clone(), INCLUDE) };
    let included = or_defaults(strings_or_default(settings.get("include")), &defaults);
    let mut excluded = settings.get("exclude").certain_strings();
    excluded
        .extend(call.args.values("--exclude").into_iter().filter(|glob| pattern::is_exact(glob)).map(str::to_owned));
    let mut files = select(edges, &dir, &included, &excluded);
    let has_tests = |file: &&str| edges.project.index.read(file).is_ok_and(|text| text.contains("import.meta.vitest"));
    files
        .extend(select(edges, &dir, &settings.get("includeSource").strings(), &excluded).into_iter().filter(has_tests));
    let fits = |file: &str, filter: &str| {
        let filter =
            filter.rsplit_once(':').filter(|(_, line)| line.parse::<u32>().is_ok()).map_or(filter, |(file, _)| file);
        let (inside, from_here) = (path::strip_dir(file, &dir).unwrap_or(file), edges.located(call.process, filter));
        let is_expanded =
            glob::is_glob(filter) && (filter.starts_with(pattern::ANY) || Globs::new([&from_here]).covers(file));
        is_expanded
            || file.starts_with(&from_here)
            || !pattern::is_exact(filter)
            || inside.to_lowercase().contains(&filter.trim_start_matches("./").to_lowercase())
    };
    files.retain(|file| call.filters.is_empty() || call.filters.iter().any(|filter| fits(file, filter)));
    files.into_iter().map(str::to_owned).collect()
}
