//! Programs that are known in part. With a subcommand that its row lacks, a program cannot be read.

use super::configurable;
use super::row::Does::{self, *};
use super::row::{BROWSER, ProgramRow, row, wraps};
use super::{docker, other_languages as languages, wrappers};
use crate::detect::tools::action::{Action, ActionCondition};

const METRO: Does = All(&[RunsConfig("app.config"), RunsConfig("metro.config"), RunsConfig("babel.config .babelrc")]);
const FORGE: Does =
    All(&[RunsConfig("forge.config"), LoadsSettings("forge.config", "config", "forge forge.hooks.* hooks.*")]);
const TAURI_FILES: &str = "src-tauri/tauri.conf src-tauri/tauri.linux.conf src-tauri/tauri.macos.conf src-tauri/tauri.windows.conf \
    src-tauri/Tauri tauri.conf Tauri";
const TAURI_HOOKS: Does =
    RunsSettings(TAURI_FILES, "tauri", "build.beforeBuildCommand build.beforeBundleCommand build.before-b*-command");
const NEST_FILES: &str = "nest-cli .nest-cli nest";
const NEST_BUILD: Does = All(&[RunsFiles("webpack.config"), LoadsFlags("--webpackPath")]);
const NEST_START: Does =
    If(ActionCondition::Setting(NEST_FILES, "nest", "entryFile projects"), &Unreadable, &Runs("node dist/main"));
const PAYLOAD_CONFIG: Does = RunsFiles("**/payload.config.*");
const SANITY: Does = RunsFiles("sanity.cli sanity.config");
const OPERAND: Does = Parses("runs its operand", configurable::config_in_operand);
const CAPACITOR_HOOKS: &str = "capacitor:copy:before capacitor:copy:after capacitor:update:before capacitor:update:after \
    capacitor:sync:before capacitor:sync:after";
const EAS_HOOKS: &str =
    "eas-build-pre-install eas-build-post-install eas-build-on-success eas-build-on-error eas-build-on-complete";

#[rustfmt::skip]
pub static APPS: &[ProgramRow] = &[
    row("expo expo-cli", BySubcommand(&[
        ("start -", All(&[METRO, ByFlag("--web -w", &OpensPage, &Reads)])),
        ("export export:embed export:web prebuild config run:ios run:android", METRO),
        ("lint", Runs("eslint .")),
        ("install", Installs),
        ("customize whoami logout serve", Reads)])),
    row("expo-doctor", RunsConfig("app.config")),
    row("eas eas-cli", BySubcommand(&[
        ("build", All(&[METRO, ByFlag("--local", &All(&[RunsScripts(EAS_HOOKS), Installs]), &Reads)])),
        ("update submit deploy config env:pull env:list build:list build:version:get build:version:set metadata:push whoami", METRO)])),
    row("react-native rnc-cli", BySubcommand(&[
        ("start bundle run-android run-ios run-macos run-windows build-android build-ios codegen config",
            All(&[METRO, RunsConfig("react-native.config")])),
        ("info doctor clean log-android log-ios", Reads)])),
    row("cap capacitor", BySubcommand(&[
        ("sync copy update add build run", All(&[RunsConfig("capacitor.config"), RunsScripts(CAPACITOR_HOOKS)])),
        ("open ls doctor init", RunsConfig("capacitor.config"))])),
    row("electron-builder", All(&[
        RunsConfig("electron-builder electron-builder.config"),
        LoadsSettings("electron-builder electron-builder.config", "build",
            "extends before* after* artifactBuild* onNodeModuleFile electronDist msiProjectCreated appxManifestCreated \
             win.sign win.signtoolOptions.sign mac.sign mas.sign masDev.sign")])),
    row("electron-forge", BySubcommand(&[("start", BROWSER), ("package make publish", FORGE)])),
    row("electron-vite", BySubcommand(&[("build", RunsConfig("electron.vite.config")), ("dev serve preview -", BROWSER)])),
    row("electronmon", BROWSER),
    row("tauri cargo-tauri", BySubcommand(&[
        ("build bundle android/build ios/build", ByFlag("-c --config", &Unreadable, &TAURI_HOOKS)),
        ("icon info signer add remove migrate - android/init ios/init", Reads)])),
    row("nest", BySubcommand(&[
        ("build", NEST_BUILD),
        ("start", ByFlag("--entryFile -e --exec -c --config", &Unreadable, &All(&[NEST_BUILD, NEST_START]))),
        ("generate g info -", Reads)])),
    row("stencil", BySubcommand(&[
        ("build docs", All(&[RunsConfig("stencil.config"), ByFlag("--serve", &ByFlag("--no-open", &Reads, &OpensPage), &Reads)])),
        ("test", ByFlag("--e2e --screenshot", &BROWSER, &Unreadable)),
        ("generate g", Reads)])),
    row("vue-cli-service", BySubcommand(&[
        ("build inspect", RunsConfig("vue.config")),
        ("serve", All(&[RunsConfig("vue.config"), ByFlag("--open", &OpensPage,
            &If(ActionCondition::Switch("vue.config", "devServer.open"), &OpensPage, &Reads))])),
        ("lint", Runs("eslint .")), ("test:e2e", BROWSER)])),
    row("remix-serve react-router-serve", Like("node")),
    row("nitro nitropack", BySubcommand(&[("build prepare", RunsConfig("nitro.config"))])),
    row("vinxi", BySubcommand(&[("build dev", RunsConfig("app.config"))])),
    row("marko-run", BySubcommand(&[("build dev -", RunsConfig("vite.config"))])),
    row("qwik", BySubcommand(&[
        ("build", All(&[
            RunsScripts("build.types build.client build.lib build.server build.preview build.static ssg lint"),
            Runs("run-s 'prebuild.*' 'postbuild.*'")])), ("help -", Reads)])),
    row("vite-ssg", BySubcommand(&[("build", RunsConfig("vite.config"))])),
    row("quasar", BySubcommand(&[("build prepare", RunsConfig("quasar.config quasar.conf")), ("clean info", Reads)])),
    row("rspress", BySubcommand(&[("build dev preview -", RunsConfig("rspress.config"))])),
    row("vuepress", BySubcommand(&[("build dev", RunsConfig(".vuepress/config vuepress.config"))])),
    row("nuxt-module-build", BySubcommand(&[("build prepare -", All(&[RunsConfig("build.config"), RunsConfig("nuxt.config")]))])),
    row("opennextjs-cloudflare", BySubcommand(&[
        ("build", If(ActionCondition::Setting("open-next.config", "open-next", "buildCommand"), &Unreadable, &Runs("npm run build"))),
        ("deploy upload", Runs("wrangler deploy")),
        ("preview", Runs("wrangler dev"))])),
    row("payload", If(ActionCondition::Variable("PAYLOAD_CONFIG_PATH"), &Unreadable, &BySubcommand(&[
        ("run", Like("tsx")),
        ("build", All(&[PAYLOAD_CONFIG, If(ActionCondition::Dependency("next"), &Runs("next build"), &Runs("vite build"))])),
        ("generate:types generate:importmap generate:db-schema migrate:create -", PAYLOAD_CONFIG),
        ("migrate migrate:status migrate:down migrate:refresh migrate:reset migrate:fresh",
            All(&[PAYLOAD_CONFIG, RunsFiles("**/migrations/*.*")])),
        ("info", Reads)]))),
    row("medusa", BySubcommand(&[
        ("build develop start db:migrate db:generate db:setup db:rollback db:sync-links user", RunsConfig("medusa-config")),
        ("exec", All(&[RunsConfig("medusa-config"), OPERAND]))])),
    row("sanity", BySubcommand(&[("build dev start deploy schema typegen graphql dataset documents", SANITY), ("exec", All(&[SANITY, OPERAND]))])),
    row("keystone", BySubcommand(&[("build dev start postinstall -", RunsConfig("keystone"))])),
    row("strapi", BySubcommand(&[("build start ts:generate-types export import", RunsFiles("config/*.* src/index"))])),
    row("tinacms", BySubcommand(&[("build dev audit", All(&[RunsFiles("tina/config .tina/config"), RunsFlags("-c --command")]))])),
    row("umi", BySubcommand(&[("build dev setup preview", RunsConfig(".umirc config/config"))])),
    row("blitz", BySubcommand(&[("build dev start codegen", Like("next build"))])),
    row("jupyter", BySubcommand(&[("labextension/list labextension/develop labextension/build labextension/watch kernelspec", Reads)])),
];

const WRANGLER_BUILD: Does = RunsSettings("wrangler", "wrangler", "build.command env.*.build.command");
/// A local Worker with a browser binding gets a local Chrome.
const WRANGLER_BROWSER: Does =
    If(ActionCondition::Setting("wrangler", "wrangler", "browser env.*.browser"), &BROWSER, &Reads);
const PRISMA_SEED: Does = RunsSettings("prisma.config .config/prisma", "prisma", "seed migrations.seed");
const PRISMA_GENERATORS: Does =
    Parses("runs the generators of its schema that are commands", |_| vec![Action::PrismaGenerators]);
/// A folder of another name is left to the rule for unclaimed files.
const MIGRATIONS: Does = RunsFiles("**/{migration,migrations,seeds,seeders}/*.*");
const IMAGES: &str = "build buildx pull push tag login logout stop kill rm rmi down ps images image logs inspect info version \
    volume network cp save load config port system manifest context builder";

#[rustfmt::skip]
pub static SERVICES: &[ProgramRow] = &[
    row("docker podman", BySubcommand(&[
        ("compose", Like("docker-compose")),
        ("run", Parses("unknown, except for the image of a well-known database, queue or proxy", docker::run)),
        ("exec", Parses("unknown, except for the client of a well-known database", docker::exec)),
        ("container/inspect container/ls container/rm container/stop", Reads),
        (IMAGES, Reads)])),
    row("docker-compose podman-compose", BySubcommand(&[
        ("up start restart create run exec", Parses("as `docker run`, for every service", docker::compose)),
        ("- build pull push stop kill rm down ps images logs version cp config port ls top", Reads)])),
    row("kubectl", BySubcommand(&[("get describe logs apply delete create rollout scale config port-forward diff kustomize", Reads)])),
    row("helm", BySubcommand(&[("lint template package dependency dep repo push pull list status install upgrade uninstall", Reads)])),
    row("terraform tofu", BySubcommand(&[("init fmt validate output show version", Reads)])),
    row("wrangler", BySubcommand(&[
        ("pages/dev", All(&[Parses("runs the command after `--`", wrappers::after_dashes), WRANGLER_BROWSER])),
        ("dev", All(&[WRANGLER_BUILD, WRANGLER_BROWSER])),
        ("deploy publish versions build types", WRANGLER_BUILD),
        ("login docs", OpensPage),
        ("*", Reads)])),
    row("firebase", BySubcommand(&[
        ("emulators:exec", wraps("--only --project -P --import --export-on-exit -c --config")),
        ("deploy hosting:channel:deploy", All(&[RunsSettings("firebase", "firebase", "*.predeploy *.postdeploy"),
            // With a `source`, it builds the site with whichever framework it finds there.
            If(ActionCondition::Setting("firebase", "firebase", "hosting.source"), &Unreadable, &Reads)])),
        ("login open", OpensPage),
        ("emulators:start serve functions:shell", Unreadable),
        ("*", Reads)])),
    row("netlify ntl", BySubcommand(&[
        ("dev:exec", wraps("--context")),
        ("deploy build", ByFlag("--no-build", &Reads, &All(&[
            // Without one, the command comes from the site's settings on the service.
            If(ActionCondition::Setting("netlify", "netlify", "build.command"), &Reads, &Unreadable),
            RunsSettings("netlify", "netlify", "build.command context.*.command"),
            LoadsSettings("netlify", "netlify", "plugins.package context.*.plugins.package")]))),
        ("link unlink status env:list env:get env:set env:import sites:list functions:list", Reads)])),
    row("vercel vc", BySubcommand(&[
        ("env/run", wraps("-e --environment")),
        ("build", All(&[RunsSettings("vercel", "vercel", "buildCommand installCommand"), RunsScripts("vercel-build now-build build")])),
        ("deploy - env dns pull link alias ls list logs inspect promote rollback domains whoami project", Reads)])),
    row("serverless sls", BySubcommand(&[("deploy package remove info logs print", All(&[
        RunsConfig("serverless"), LoadsSettings("serverless", "serverless", "plugins plugins.modules")]))])),
    row("cdk", BySubcommand(&[("synth synthesize deploy diff destroy ls list bootstrap watch -",
        ByFlag("-a --app", &RunsFlags("-a --app"), &RunsSettings("cdk", "cdk", "app build")))])),
    row("fly flyctl", BySubcommand(&[("deploy status logs secrets scale releases machine machines apps volumes ips certs checks proxy mpg", Reads)])),
    row("gh", BySubcommand(&[
        ("browse auth/login", OpensPage),
        ("api cache secret variable", Reads),
        // With `run`, `-w` may name a workflow.
        ("run", ByFlag("--web", &OpensPage, &Reads)),
        ("auth gist issue label pr release repo search workflow", ByFlag("--web -w", &OpensPage, &Reads))])),
    row("supabase", BySubcommand(&[
        ("- gen db migration link start stop status init secrets projects config inspect test/db test/new \
          functions/deploy functions/new functions/list", Reads)])),
    row("ollama", BySubcommand(&[("list ls ps pull rm stop serve", Reads)])),
    row("prisma", BySubcommand(&[
        ("db/seed", PRISMA_SEED),
        ("migrate/dev migrate/reset", All(&[PRISMA_SEED, PRISMA_GENERATORS])),
        ("generate db/push", All(&[RunsConfig("prisma.config"), PRISMA_GENERATORS])),
        ("studio", OpensPage),
        ("format validate version migrate db -", RunsConfig("prisma.config"))])),
    row("knex", All(&[RunsConfig("knexfile"), MIGRATIONS])),
    row("sequelize sequelize-cli", All(&[RunsConfig(".sequelizerc"), RunsFiles("config/config"), MIGRATIONS])),
    row("kysely", All(&[RunsConfig("kysely.config"), MIGRATIONS])),
    row("mikro-orm", All(&[RunsConfig("mikro-orm.config src/mikro-orm.config"), MIGRATIONS])),
    row("typeorm typeorm-ts-node-commonjs typeorm-ts-node-esm", All(&[LoadsFlags("-d --dataSource"), MIGRATIONS])),
    row("node-pg-migrate", All(&[LoadsFlags("-f --config-file"), MIGRATIONS])),
    row("convex", BySubcommand(&[("deploy dev", RunsFlags("--cmd --run-sh --start")), ("codegen run env import export logs data", Reads)])),
    row("pm2", BySubcommand(&[("stop delete kill list ls status logs flush save", Reads)])),
    row("stripe", BySubcommand(&[("listen trigger fixtures logs", Reads)])),
    row("shopify", BySubcommand(&[("theme/check theme/push theme/pull theme/package theme/list", Reads)])),
];

#[rustfmt::skip]
pub static LANGUAGES: &[ProgramRow] = &[
    row("python python2 python3 py python3.9 python3.10 python3.11 python3.12 python3.13 python3.14",
        Parses("**starts a browser** where the code imports a driver; otherwise unknown, except for `-m http.server` and its like",
            languages::python)),
    row("pytest py.test", Parses("as `python`, for its test files", languages::pytest)),
    row("pip pip3", BySubcommand(&[
        ("install", Parses("unknown for a folder, whose build script runs", languages::pip_install)),
        ("uninstall list freeze show check", Reads)])),
    row("uv", BySubcommand(&[
        ("run tool/run", Parses("runs a command or a Python file", languages::uv_run)),
        ("pip", Like("pip")),
        ("sync lock venv export python version", Reads)])),
    row("uvx", Like("uv run")),
    row("poetry pipenv pdm pipx", BySubcommand(&[("run", Like("uv run")), ("install lock sync show check export", Reads)])),
    row("cargo", BySubcommand(&[
        ("tauri", Like("tauri")),
        ("build b check c clippy fmt fix clean metadata install update fetch tree add remove package publish audit deny \
          vendor generate-lockfile zigbuild rustc set-version", Reads),
        ("doc", ByFlag("--open", &OpensPage, &Reads))])),
    row("wasm-pack", BySubcommand(&[
        ("test", ByFlag("--chrome --firefox --safari", &BROWSER, &Unreadable)), ("build pack publish new", Reads)])),
    row("go", BySubcommand(&[("build fmt vet mod version install get list env clean work", Reads)])),
    row("dotnet", BySubcommand(&[("build restore clean format pack publish", Reads)])),
    row("swift", BySubcommand(&[("build format", Reads)])),
    row("pod", BySubcommand(&[("install update repo deintegrate cache", Reads)])),
    row("bundle", BySubcommand(&[("exec", wraps("")), ("install update check config -", Reads)])),
    row("hugo", All(&[RunsFiles("postcss.config babel.config"), ByFlag("--openBrowser -O", &OpensPage, &Reads)])),
    row("mdbook", ByFlag("--open -o", &OpensPage, &BySubcommand(&[("clean", Reads),
        // The backend mdbook-pdf prints with Chrome.
        ("build serve watch", If(ActionCondition::Setting("book", "mdbook", "output.pdf"), &BROWSER, &Reads))]))),
    row("hardhat", BySubcommand(&[("compile build clean typechain node", RunsConfig("hardhat.config")),
        ("run", All(&[RunsConfig("hardhat.config"), OPERAND]))])),
    row("forge", BySubcommand(&[("build compile fmt clean install remappings", Reads)])),
];
