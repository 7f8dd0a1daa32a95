//! Tools that execute a config file, and the plugins that their flags name.

use crate::detect::pattern;
use crate::detect::shell::{Args, FlagGrammar, is_among};
use crate::detect::syntax::Dialect;
use crate::detect::tools::action::{Action, ActionCondition, DESKTOP, UNREADABLE, line_of, owned};

/// Flags whose value is a command line.
const HOOKS: &str =
    "--onSuccess --watch.onStart --watch.onBundleStart --watch.onBundleEnd --watch.onEnd --watch.onError";

/// The settings by which a dev server opens a page in the desktop's browser.
const OPENING_SETTINGS: &str = "server.open preview.open devServer.open vite.server.open";

/// What linters and bundlers have in common. A source file after any other flag is taken for a plugin.
const GRAMMAR: FlagGrammar<'_> = FlagGrammar {
    valued: "--config-file --config-dir --root --cwd -m --mode --port --base --outDir --logLevel --target --configLoader --ext \
        --max-warnings --cache-location --cache-strategy --plugin --format -f -o --onSuccess --watch.on*",
    switches: "--fix --fix-dry-run --quiet --cache --color --debug --stdin --stats --pass-on-no-patterns --report-unused-* \
        --exit-on-fatal-error --write -w --check -l --list-different --ignore-unknown --single-quote --use-tabs --semi \
        --bracket-* --jsx-single-quote --experimental-* --allow-empty-input --watch --minify --sourcemap --source-maps --clean \
        --dts --dts-only --splitting --treeshake --shims --silent --verbose --progress --force --emptyOutDir --copy-files \
        --frail -q --open --deny-warnings --type-aware --type-check --metafile --failAfterWarnings --analyze --publint \
        --skipErrorChecking --treatWarningsAsErrors",
    lists: "",
};

pub fn jsdoc_template(words: &[String]) -> Vec<Action> {
    let args = Args::cautious(words, &FlagGrammar { valued: "-t --template", ..GRAMMAR });
    args.values("-t --template").into_iter().map(|folder| Action::Load(format!("./{folder}/publish.js"))).collect()
}

/// pdflatex is pandoc's default. LuaTeX runs code, and some other engines are browsers.
pub fn pdf_engine(words: &[String]) -> Vec<Action> {
    let mut engines = Args::parse(words, "--pdf-engine").values("--pdf-engine").into_iter();
    if engines.all(|engine| is_among(engine, "pdflatex xelatex typst")) { Vec::new() } else { vec![UNREADABLE] }
}

pub fn modules_in_arguments(words: &[String]) -> Vec<Action> {
    let values = words.iter().filter_map(|word| word.rsplit('=').next());
    let modules = values.filter(|word| Dialect::of_path(word).is_some() || !pattern::is_exact(word));
    modules.map(|module| Action::Load(module.to_owned())).collect()
}

pub fn config(words: &[String], names: &'static str) -> Vec<Action> {
    let lists = if names.starts_with("webpack") { "-c --config" } else { "" };
    let args = Args::cautious(words, &FlagGrammar { lists, ..GRAMMAR });
    let mut actions = Vec::from_iter(args.value("--cwd").map(|dir| Action::ChangeDir(dir.to_owned())));
    let is_switch = |flag: &str| names.starts_with("prettier") && is_among(flag, "-c -u");
    let is_config_flag = |flag: &str| {
        !is_switch(flag)
            && is_among(flag, "-c --config --config-file --configFile --config-dir --config-path --rc-path")
    };
    let mut named = Vec::new();
    for (flag, value) in args.flags.iter().filter_map(|&(flag, value)| Some((flag, value?))) {
        if is_config_flag(flag) {
            named.push(value);
        } else if !is_among(flag, HOOKS) && !is_switch(flag) {
            actions.push(Action::Plugin { tool: names, flag: flag.to_owned(), value: value.to_owned() });
        }
    }
    if named.is_empty() && !args.has("--no-config --no-config-lookup --no-eslintrc") {
        let root = args.value("--root").map(|dir| Action::ChangeDir(dir.to_owned()));
        let values = args.flags.iter().filter_map(|(_, value)| *value);
        let places = owned(&args.operands.iter().copied().chain(values).collect::<Vec<_>>());
        actions.extend([Action::ConfigsIn(names, places)].into_iter().chain(root).chain([Action::Config(names)]));
    }
    actions.extend(named.into_iter().map(|file| Action::NamedConfig(names, file.to_owned())));
    actions.extend(args.values(HOOKS).into_iter().map(line_of));
    // With no file after it, `-o` is short for `--open`.
    let is_bare = |at: usize| words.get(at + 1).is_none_or(|next| next.starts_with('-'));
    if words.iter().position(|word| word == "-o").is_some_and(is_bare) {
        actions.push(DESKTOP);
    }
    let is_serving = is_among(args.subcommand(), "dev serve server s start preview")
        || names == "vite.config" && !is_among(args.subcommand(), "build optimize");
    if is_serving && !args.has("--no-open") {
        let opens = Action::If(ActionCondition::Value("BROWSER", "none"), Vec::new(), vec![DESKTOP]);
        actions.push(Action::If(ActionCondition::Switch(names, OPENING_SETTINGS), vec![opens], Vec::new()));
    }
    actions
}

/// The modules in the flags of a tool that only reads its operands: `lessc --plugin=./a.js`.
pub fn plugins_of_reader(words: &[String]) -> Vec<Action> {
    const ENDINGS: &str =
        "plugin plugins preset require reporter formatter parser theme config configfile setup replacer";
    let takes_code = |flag: &str| {
        let name = flag.to_lowercase().replace('-', "");
        ENDINGS.split(' ').any(|ending| name.ends_with(ending))
    };
    plugins_in_flags(words, takes_code)
}

/// The same for a tool that has no JavaScript for its input, so that any of its flags may name code: `wait-on -c a.js`.
pub fn plugins_in_any_flag(words: &[String]) -> Vec<Action> {
    plugins_in_flags(words, |_| true)
}

fn plugins_in_flags(words: &[String], takes_code: fn(&str) -> bool) -> Vec<Action> {
    let args = Args::cautious(words, &FlagGrammar { valued: "", switches: "", lists: "" });
    let flags = args.flags.iter().filter(|(flag, _)| takes_code(flag));
    flags
        .filter_map(|&(flag, value)| Some(Action::Plugin { tool: "", flag: flag.to_owned(), value: value?.to_owned() }))
        .collect()
}

/// `workbox generateSW config.js`
pub fn config_in_operand(words: &[String]) -> Vec<Action> {
    let files = Args::parse(words, "").operands.into_iter().filter(|word| Dialect::of_path(word).is_some());
    files.map(|file| Action::Load(file.to_owned())).collect()
}

/// A module with options stands in brackets: `-t [ babelify --presets x ]`.
pub fn browserify(words: &[String]) -> Vec<Action> {
    const FLAGS: &str = "-t --transform -g --global-transform -p --plugin";
    let words = words.iter().map(|word| word.trim_matches(['[', ']']).to_owned());
    let words: Vec<String> = words.filter(|word| !word.is_empty()).collect();
    Args::parse(&words, FLAGS).values(FLAGS).into_iter().map(|module| Action::Load(module.to_owned())).collect()
}

pub fn vite(words: &[String]) -> Vec<Action> {
    // Cloudflare's plugin serves a Worker as `wrangler dev` does.
    let binding = ActionCondition::Setting("wrangler", "wrangler", "browser env.*.browser");
    let worker = vec![Action::If(binding, vec![Action::Browser], Vec::new())];
    let served = Action::If(ActionCondition::Dependency("@cloudflare/vite-plugin"), worker, Vec::new());
    let mut actions = in_named_root(words, "vite.config");
    let args = Args::cautious(words, &GRAMMAR);
    if !is_among(args.subcommand(), "preview optimize") {
        let is_build = args.subcommand() == "build" && !args.has("-w --watch");
        let in_root = actions.iter().take_while(|action| matches!(action, Action::ChangeDir(_))).count();
        actions.insert(in_root, Action::LaunchingPlugin { is_build });
    }
    actions.extend(words.iter().all(|word| word != "build").then_some(served));
    actions
}

pub fn vitepress(words: &[String]) -> Vec<Action> {
    in_named_root(words, ".vitepress/config .vitepress/config/index")
}

/// `tool [subcommand] [root]` looks for its config in that root, and not in the current folder.
fn in_named_root(words: &[String], names: &'static str) -> Vec<Action> {
    let args = Args::cautious(words, &GRAMMAR);
    let root = args.operands.iter().find(|word| !is_among(word, "dev serve build preview optimize"));
    let root = root.filter(|_| !args.has("-c --config")).map(|root| Action::ChangeDir((*root).to_owned()));
    root.into_iter().chain(config(words, names)).collect()
}
