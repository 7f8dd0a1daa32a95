//! The programs that guardlint knows. Any other makes a script unknown, until `[commands]` names it.

use super::row::Does::{self, *};
use super::row::{BROWSER, ProgramRow, row, wraps};
use super::{
    bun, configurable, launchers, managers, monorepos, partial, readers, releases, runtimes, task_runners, terminals,
    version_managers, wrappers,
};
use crate::detect::tools::action::{ActionCondition, PUBLISH, TestRunner};

/// The rows, under their headings in the manual.
pub static SECTIONS: &[(&str, &[ProgramRow])] = &[
    ("Runtimes and shells", RUNTIMES),
    ("Package managers and task runners", MANAGERS),
    ("Release tools", RELEASES),
    ("Wrappers", WRAPPERS),
    ("Test runners", TEST_RUNNERS),
    ("Browsers and their drivers", BROWSERS),
    ("Tools that execute a config file", CONFIGURABLE),
    ("App frameworks", partial::APPS),
    ("Clouds, containers and databases", partial::SERVICES),
    ("Other languages", partial::LANGUAGES),
    ("Tools that read, and run what a flag or a config names", readers::EXTENSIBLE),
    ("Shell builtins and file utilities", readers::UTILITIES),
    ("Native programs that only read, write or talk to a service", readers::NATIVE),
    ("Packages that only read, write or talk to a service", readers::PACKAGES),
];

/// The sections whose programs get no preload from `NODE_OPTIONS`, or read that variable for themselves.
pub static WITHOUT_NODE: &[&[ProgramRow]] =
    &[RUNTIMES, WRAPPERS, partial::LANGUAGES, readers::UTILITIES, readers::NATIVE];
/// The sections whose programs pick no code by themselves.
pub static NO_TOOLS: &[&[ProgramRow]] = &[RUNTIMES, MANAGERS, WRAPPERS, readers::UTILITIES];

#[rustfmt::skip]
static RUNTIMES: &[ProgramRow] = &[
    row("node nodejs tsx esno esmo esr jiti swc-node sucrase-node oxnode tsm tsimp zx edge-runtime node-dev",
        Parses("runs a file or inline code, with its preloads; `--test` runs test files, `--run` a script", runtimes::node)),
    row("ts-node ts-node-esm ts-node-script ts-node-transpile-only ts-node-dev tsnd",
        Parses("as `node`, with the preloads of the tsconfig", runtimes::ts_node)),
    row("babel-node", Parses("as `node`, with Babel's plugins and aliases", runtimes::babel_node)),
    row("vite-node", Parses("as `node`, with the aliases of `vite.config`", runtimes::vite_node)),
    row("deno", Parses("runs a file, a task or test files", runtimes::deno)),
    row("sh bash dash ash", Parses("runs a shell file, or the text after `-c`", wrappers::shell)),
    row("zsh ksh", Parses("as `bash -O lastpipe`", wrappers::korn_shell)),
    row("cmd", Parses("runs the command after `/c`", wrappers::windows_shell)),
    row("powershell pwsh", Parses("unknown, except for a `-Command` that only works on files and processes", wrappers::powershell)),
    row("nodemon", Parses("runs a file, or the command in `--exec`", runtimes::nodemon)),
    row("find", Parses("runs the command in `-exec`", wrappers::find)),
    row("xargs", Parses("runs a command with unknown arguments", wrappers::xargs)),
    row("glob", Parses("runs the command in `-c` on the files that fit", wrappers::glob)),
    row("command", Parses("runs a command, unless it only looks it up", wrappers::command)),
    row("tsc-watch", Parses("runs the commands in `--onSuccess` and its like", wrappers::on_success)),
    row("git", Parses("runs a command with `bisect run` and `rebase --exec`; unknown with `filter-branch`, `hook` or an alias in `-c`", wrappers::git)),
    row("onchange chokidar watch", Parses("runs a command when files change", wrappers::watcher)),
];

#[rustfmt::skip]
static MANAGERS: &[ProgramRow] = &[
    row("npm", Parses("runs scripts, their hooks and bins, in the packages that its flags select", managers::npm)),
    row("pnpm pn", Parses("as `npm`, with filters and shorthand", managers::pnpm)),
    row("yarn yarnpkg jlpm", Parses("as `npm`, with `workspace`, `workspaces` and shorthand", managers::yarn)),
    row("bun", Parses("as `npm`; also runs a file, or test files", bun::bun)),
    row("npx pnpx pnx bunx nlx", Parses("runs a bin", managers::npx)),
    row("vp", BySubcommand(&[
        ("run", Parses("runs a script, or a task of `vite.config`, in the packages that its flags select", managers::vite_plus_run)),
        ("exec", Like("pnpm exec")), ("dlx", Like("npx")), ("node", Like("node")), ("test", Like("vitest")),
        ("dev", Like("vite dev")), ("build", Like("vite build")), ("preview", Like("vite preview")),
        ("pack", All(&[RunsConfig("vite.config"), RunsSettings("vite.config", "", "pack.onSuccess")])),
        ("lint fmt format check", RunsConfig("vite.config")),
        ("install i add remove update", Installs),
        ("config cache", Reads)])),
    row("vpr", Like("vp run")),
    row("vpx", Like("npx")),
    row("nr", Parses("runs a script", managers::nr)),
    row("run", Parses("runs a script, as Yarn's built-in does", managers::nr)),
    row("ni nci", ByFlag("--ignore-scripts", &Reads, &Installs)),
    row("is-ci is-ci-cli", Parses("runs the scripts that it is given", task_runners::named_scripts)),
    row("run-script-os", Parses("runs the calling script's variants for each system", task_runners::script_for_system)),
    row("npm-run-all npm-run-all2 run-s run-p", Parses("runs the scripts that fit its patterns", task_runners::run_all)),
    row("concurrently conc", Parses("runs each argument as a command, or as `npm:` scripts", task_runners::concurrently)),
    row("start-server-and-test start-test server-test", Parses("runs each script or command", task_runners::start_test)),
    row("turbo", Parses("runs tasks, and those that they depend on", monorepos::turbo)),
    row("nx", All(&[Parses("runs targets, and those that they depend on", monorepos::nx),
        LoadsSettings("nx", "nx", "plugins plugins.plugin")])),
    row("lerna", Parses("runs a script or a command in packages", monorepos::lerna)),
    row("manypkg", Parses("runs a script or a command in packages", monorepos::manypkg)),
    row("moon", Parses("runs tasks, and those that they depend on", monorepos::moon)),
    row("moonx", Like("moon run")),
    row("make gmake", Parses("runs the recipes of its goals and their prerequisites", task_runners::make)),
    row("just", Parses("runs recipes and their dependencies", task_runners::just)),
    row("grunt", Parses("executes the Gruntfile, and runs its tasks", task_runners::grunt)),
    row("gulp", Parses("executes the gulpfile, with all its tasks", task_runners::gulp)),
    row("lefthook", Parses("`run` runs the jobs of a hook", task_runners::lefthook)),
    row("lint-staged", Parses("runs the commands in its config", task_runners::lint_staged)),
    row("guardlint", Parses("`layout` **starts a browser**; `run` runs the scripts that it selects", task_runners::guardlint)),
];

#[rustfmt::skip]
static RELEASES: &[ProgramRow] = &[
    row("changeset", Parses("`publish` runs the publishing hooks; any other loads the changelog module of its config", releases::changeset)),
    row("bumpp", Parses("runs the version hooks, and the command in `--execute`", releases::bump)),
    row("semantic-release", Parses("runs the version and publishing hooks, and the commands and plugins of its config", releases::semantic_release)),
    row("np", Parses("as `semantic-release`, after the script `test`", releases::np)),
    row("release-it", Parses("as `semantic-release`, with the `hooks` of its config", releases::release_it)),
    row("standard-version commit-and-tag-version", Parses("runs the `scripts` of its config", releases::standard_version)),
    row("changelogen", Parses("executes its config; `--publish` runs the publishing hooks", releases::changelogen)),
    row("changelogithub", RunsConfig("changelogithub.config")),
    row("clean-publish", All(&[RunsScripts(PUBLISH), RunsFlags("--before-script")])),
    row("pkg-pr-new", Parses("runs the packing hooks", releases::packs)),
    row("attw", ByFlag("-P --pack", &Parses("runs the packing hooks", releases::packs), &Reads)),
    row("vsce ovsx", BySubcommand(&[("package pack publish ls", RunsScripts("vscode:prepublish")), ("*", Reads)])),
];

#[rustfmt::skip]
pub static WRAPPERS: &[ProgramRow] = &[
    row("env", Parses("runs the command in its arguments", wrappers::env)),
    row("cross-env cross-env-shell exec nohup setsid caffeinate chronic unbuffer builtin cross-var xvfb-maybe \
         dbus-run-session arch pkgx runitor", wraps("")),
    row("time", wraps("-f --format -o --output")),
    row("corepack", BySubcommand(&[("enable disable prepare install pack cache hydrate", Reads), ("use up", Installs),
        ("*", Like("npx"))])),
    row("volta", BySubcommand(&[("run", wraps("--node --npm --pnpm --yarn --env")), ("install pin list which", Reads)])),
    row("mise rtx", Parses("`exec` runs the command after `--`, or in `-c`; a task is unknown", version_managers::mise)),
    row("nvm", Parses("`exec` runs a command, and `run` runs Node", version_managers::nvm)),
    row("fnm", BySubcommand(&[("exec", wraps("--using --log-level --fnm-dir --arch")),
        ("use install uninstall env list ls current default alias", Reads)])),
    row("n nvs", BySubcommand(&[("exec", Wraps { valued: "", operands: 1 })])),
    row("conda mamba micromamba", BySubcommand(&[("run", All(&[Unreadable, wraps("-n --name -p --prefix")]))])),
    row("asdf nodenv rbenv pyenv", BySubcommand(&[("exec", wraps("")), ("current list which where version versions", Reads)])),
    row("direnv", BySubcommand(&[("exec", All(&[Unreadable, Wraps { valued: "", operands: 1 }])), ("allow deny status", Reads)])),
    row("devbox pixi", BySubcommand(&[("run", All(&[Unreadable, wraps("-c --config -e --env --environment --manifest-path")]))])),
    row("nix nix-shell", Parses("unknown, and runs the command in `--command` or `--run`", version_managers::nix)),
    row("tmux", Parses("runs the command of a new session, window or pane, and the text of `send-keys`", terminals::tmux)),
    row("screen", Parses("runs the command in its arguments", terminals::screen)),
    row("script", Parses("runs the command in `-c`, or after its file", terminals::script)),
    row("hyperfine", Parses("runs each argument as a command", wrappers::hyperfine)),
    row("ssh", Parses("runs nothing on this machine, except for `localhost` and its `ProxyCommand` and `LocalCommand`", wrappers::ssh)),
    row("sudo doas", All(&[ChangesVariables, wraps("-u --user -g --group -p --prompt")])),
    row("nice ionice stdbuf", wraps("-n --adjustment -c --class -i -o -e")),
    row("timeout gtimeout taskset", Wraps { valued: "-s --signal -k --kill-after", operands: 1 }),
    row("flock", ByFlag("-c --command", &RunsFlags("-c --command"), &Wraps { valued: "-w --wait --timeout -E", operands: 1 })),
    row("xvfb-run", wraps("-n --server-num -s --server-args -f --auth-file -e --error-file -p -w")),
    row("dotenv dotenv-cli dotenv-flow", Parses("runs the command in its arguments", wrappers::dotenv)),
    row("env-cmd", All(&[ChangesVariables, Parses("runs the command in its arguments", wrappers::dotenv)])),
    row("dotenvx", Parses("runs the command after `run`", wrappers::dotenv)),
    row("doppler infisical op", All(&[ChangesVariables, Parses("runs the command after `run`", wrappers::dotenv)])),
    row("c8 nyc", Parses("runs the command in its arguments, unless it only reports", wrappers::coverage)),
    row("browser-slot", Parses("runs the command in its arguments", task_runners::browser_slot)),
    row("aws-vault chamber cronitor", BySubcommand(&[("exec", Wraps { valued: "-d --duration --region", operands: 1 })])),
    row("envchain", Wraps { valued: "", operands: 1 }),
    row("sops", BySubcommand(&[("exec-env", Wraps { valued: "", operands: 1 }), ("encrypt decrypt", Reads)])),
    row("railway varlock bws phase teller", BySubcommand(&[("run", wraps("-s --service -e --env --environment --app --project-id"))])),
    row("datadog-ci", BySubcommand(&[("trace", wraps("--name --tags")), ("sourcemaps junit tag measure", Reads)])),
    row("retry", wraps("-n --retries -t --times -d --delay --min-timeout --max-timeout --factor")),
    row("nx-cloud", BySubcommand(&[("record", wraps("")), ("start-ci-run stop-all-agents login logout fix-ci", Reads)])),
    row("chromatic", ByFlag("-d --storybook-build-dir", &Reads, &Parses("runs the script that builds Storybook", launchers::chromatic))),
    row("argos", BySubcommand(&[("exec", wraps("")), ("upload finalize skip", Reads)])),
    row("percy", BySubcommand(&[("snapshot storybook exec exec:start", BROWSER), ("*", Reads)])),
];

#[rustfmt::skip]
static TEST_RUNNERS: &[ProgramRow] = &[
    row("vitest", All(&[RunsTests(TestRunner::Vitest), ByFlag("--ui", &ByFlag("--no-open --run", &Reads, &OpensPage), &Reads)])),
    row("rstest", RunsTests(TestRunner::Rstest)),
    row("jest", RunsTests(TestRunner::Jest)),
    row("mocha _mocha ts-mocha", RunsTests(TestRunner::Mocha)),
    row("ava", RunsTests(TestRunner::Ava)),
    row("jasmine", RunsTests(TestRunner::Jasmine)),
    row("tap", RunsTests(TestRunner::Tap)),
    row("uvu", RunsTests(TestRunner::Uvu)),
    row("tape qunit lab", RunsTests(TestRunner::Plain)),
    row("borp", If(ActionCondition::Setting(".borp", "borp", "files reporters"), &Unreadable, &RunsTests(TestRunner::Plain))),
    row("react-scripts craco", All(&[Parses("`test` runs Jest", launchers::react_scripts), BySubcommand(&[("start", OPENS_PAGE), ("*", Reads)])])),
];

/// With Vitest or Jest for a builder, the tests run in Node.
const ANGULAR_TESTS: Does = If(
    ActionCondition::Dependency("karma* @vitest/browser* @web/test-runner"),
    &BROWSER,
    &If(ActionCondition::Dependency("vitest jest"), &Unreadable, &BROWSER),
);
const ANGULAR_CODE: Does = LoadsSettings(
    "angular",
    "angular",
    "projects.*.*.*.options.*WebpackConfig.path projects.*.*.*.options.extraWebpackConfig projects.*.*.*.options.plugins",
);

#[rustfmt::skip]
static BROWSERS: &[ProgramRow] = &[
    row("playwright playwright-core patchright",
        Parses("**starts a browser**, except with `install`, `install-deps`, `uninstall`, `merge-reports`, `clear-cache` \
                and `test --list`; `trace` only with `snapshot`; `cli` as `playwright-cli`", launchers::playwright)),
    row("playwright-cli", Parses("**starts a browser** with `open`, `attach`, `show` and `tray`; `close`, `list` and their like \
                run none of the repo's code; any other command drives an open session, and is unknown", launchers::playwright_cli)),
    row("agent-browser", StartsBrowser { unless: "close quit exit install upgrade session skills" }),
    row("cypress", StartsBrowser { unless: "install cache version info help" }),
    row("karma", StartsBrowser { unless: "init stop completion" }),
    row("wdio", StartsBrowser { unless: "config install" }),
    row("lhci", StartsBrowser { unless: "assert upload healthcheck server wizard open" }),
    row("backstop", StartsBrowser { unless: "init approve openReport" }),
    row("web-test-runner wtr test-storybook lighthouse unlighthouse unlighthouse-ci nightwatch testcafe protractor codeceptjs \
         testem pa11y pa11y-ci axe mmdc decktape react-snap loki storycap playwright-test playwright-mcp pw-test \
         mocha-headless-chrome mochify zuul airtap taiko tach tachometer \
         chromedriver geckodriver msedgedriver safaridriver phantomjs casperjs slimerjs \
         browsertime sitespeed.io pageres capture-website website-screenshot md-to-pdf md2pdf pagedjs-cli wkhtmltopdf \
         wkhtmltoimage storyshots lost-pixel critical estimo browserless chrome-devtools-mcp \
         electron-mocha vscode-test vscode-test-web", BROWSER),
    row("electron", If(ActionCondition::Variable("ELECTRON_RUN_AS_NODE"), &Like("node"), &BROWSER)),
    row("size-limit", If(ActionCondition::Dependency("@size-limit/time @size-limit/preset-app @size-limit/preset-big-lib"), &BROWSER,
        &All(&[RunsConfig(".size-limit"), ByFlag("--why", &OpensPage, &Reads)]))),
    row("remotion remotionb", BySubcommand(&[("render still compositions benchmark gpu", BROWSER),
        ("bundle", RunsConfig("remotion.config")), ("studio preview", OpensPage), ("upgrade versions browser add", Reads)])),
    row("chrome chromium chromium-browser google-chrome google-chrome-stable google-chrome-beta chrome-headless-shell \
         chromium-headless-shell headless_shell firefox firefox-esr msedge microsoft-edge brave-browser", BROWSER),
    row("web-ext wxt", StartsBrowser { unless: "build zip lint sign prepare clean submit" }),
    row("puppeteer", BySubcommand(&[("browsers/launch launch", BROWSER), ("browsers install clear list", Reads)])),
    row("ng", BySubcommand(&[
        ("test t", ANGULAR_TESTS), ("e2e e", BROWSER), ("run deploy", Unreadable), ("lint", Runs("eslint .")),
        ("serve s dev", All(&[ANGULAR_CODE, ByFlag("-o --open", &OpensPage,
            &If(ActionCondition::Switch("angular", "projects.*.*.serve.options.open"), &OpensPage, &Reads))])),
        ("build b", ANGULAR_CODE), ("*", Reads)])),
    row("ember", BySubcommand(&[("test t exam", BROWSER), ("try:each try:one try:ember", Unreadable), ("*", RunsConfig("ember-cli-build"))])),
    row("marp slidev", Parses("**starts a browser** to export a PDF or pictures; otherwise unknown", launchers::slides)),
    row("open open-cli opener xdg-open start", OpensPage),
];

const OPENS_PAGE: Does = If(ActionCondition::Value("BROWSER", "none"), &Reads, &OpensPage);
const OPENS_UNASKED: Does = ByFlag("--no-open --ci --smoke-test", &Reads, &OPENS_PAGE);

const TSDOWN_MEMBERS: Does = RunsFiles("**/tsdown.config.*");

#[rustfmt::skip]
static CONFIGURABLE: &[ProgramRow] = &[
    row("vite", Parses("executes its config: `vite.config`; as a server, unknown where that has `server.open`", configurable::vite)),
    row("eslint eslint_d", All(&[RunsConfig("eslint.config .eslintrc"), ByFlag("--inspect-config", &OpensPage, &Reads)])),
    row("prettier", RunsConfig("prettier.config .prettierrc")),
    row("stylelint", RunsConfig("stylelint.config .stylelintrc")),
    row("commitlint", RunsConfig("commitlint.config .commitlintrc")),
    row("rollup", RunsConfig("rollup.config")),
    row("rolldown", RunsConfig("rolldown.config")),
    row("webpack-dev-server", Like("webpack serve")),
    row("webpack webpack-cli", RunsConfig("webpack.config webpack.config.babel .webpack/webpack.config .webpack/webpackfile")),
    row("rspack rsbuild rslib", RunsConfig("rspack.config rsbuild.config rslib.config")),
    row("tsup tsup-node", RunsConfig("tsup.config")),
    row("tsdown", All(&[RunsConfig("tsdown.config"), ByFlag("-W --workspace", &TSDOWN_MEMBERS,
        &If(ActionCondition::Setting("tsdown.config", "tsdown", "workspace"), &TSDOWN_MEMBERS, &Reads))])),
    row("unbuild obuild", RunsConfig("build.config")),
    row("babel", RunsConfig("babel.config .babelrc")),
    row("postcss", RunsConfig("postcss.config")),
    row("tailwindcss tailwind", RunsConfig("tailwind.config")),
    row("next", BySubcommand(&[("lint", All(&[RunsConfig("next.config"), Runs("eslint .")])),
        ("dev start -", All(&[RunsConfig("next.config"), RunsFiles("instrumentation src/instrumentation")])),
        ("experimental-test", BROWSER), ("*", RunsConfig("next.config"))])),
    row("nuxt nuxi", BySubcommand(&[("test", Runs("vitest run")),
        ("*", All(&[RunsConfig("nuxt.config"), RunsFiles("modules/*.* modules/*/index.*")]))])),
    row("astro", BySubcommand(&[("db", Unreadable),
        ("*", All(&[RunsConfig("astro.config"), RunsFiles("src/content.config src/content/config")]))])),
    row("svelte-kit svelte-check svelte-package", RunsConfig("svelte.config")),
    row("remix react-router", All(&[RunsConfig("vite.config remix.config react-router.config"), RunsFiles("app/routes")])),
    row("docusaurus", All(&[RunsConfig("docusaurus.config"), BySubcommand(&[("start serve", OPENS_UNASKED), ("*", Reads)])])),
    row("vitepress", All(&[Parses("executes its config: `.vitepress/config`", configurable::vitepress),
        RunsFiles("**/*.{data,paths}.{js,mjs,ts,mts}")])),
    row("eleventy", All(&[RunsConfig("eleventy.config .eleventy"), RunsFiles("**/_data/** **/*.{11ty,11tydata}.*")])),
    row("gatsby", All(&[RunsConfig("gatsby-node gatsby-config"), RunsFiles("plugins/*/gatsby-node.*")])),
    row("start-storybook", Like("storybook dev")),
    row("storybook build-storybook", All(&[RunsConfig(".storybook/main"), RunsFiles("vite.config"),
        BySubcommand(&[("dev", OPENS_UNASKED), ("*", Reads)])])),
    row("drizzle-kit", RunsConfig("drizzle.config")),
    row("graphql-codegen", All(&[RunsConfig("codegen"), RunsSettings("codegen", "codegen", "hooks.* generates.*.hooks.*")])),
    row("wds web-dev-server", All(&[RunsConfig("web-dev-server.config"), ByFlag("-o", &OpensPage, &Reads),
        If(ActionCondition::Switch("web-dev-server.config", ".open"), &OpensPage, &Reads)])),
    row("cem custom-elements-manifest", RunsConfig("custom-elements-manifest.config")),
    row("lingui", RunsConfig("lingui.config")),
    row("svgr", RunsConfig("svgr.config .svgrrc")),
    row("knip", RunsConfig("knip.config knip")),
];
