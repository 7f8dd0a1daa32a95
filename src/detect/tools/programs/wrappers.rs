//! Shells, and programs that run another command.

use std::sync::LazyLock;

use regex::Regex;

use crate::detect::pattern;
use crate::detect::pattern::ANY_TEXT;
use crate::detect::shell::{Args, found_files, is_among, with_args};
use crate::detect::tools::action::{Action, UNREADABLE, line_of, owned, wrapped};

pub fn shell(words: &[String]) -> Vec<Action> {
    let args = Args::leading(words, "-o -O -eo -euo -euxo -exo --rcfile");
    let has_letter = |letter| args.flags.iter().any(|(flag, _)| !flag.starts_with("--") && flag.contains(letter));
    let runs = match args.rest.split_first() {
        _ if has_letter('n') => return Vec::new(),
        Some((text, rest)) if has_letter('c') => {
            vec![Action::Line(text.clone(), rest.get(1..).unwrap_or_default().to_vec())]
        }
        Some((file, rest)) if !has_letter('s') && file != "-" => vec![Action::ShellFile(file.clone(), rest.to_vec())],
        _ => vec![Action::Input { is_shell: true }],
    };
    let options = args.has("-O").then(|| Action::SetVariable("BASHOPTS".into(), args.values("-O").join(":")));
    options.into_iter().chain(runs).collect()
}

/// These run the last command of a pipeline in the shell itself.
pub fn korn_shell(words: &[String]) -> Vec<Action> {
    shell(&[&owned(&["-O", "lastpipe"]), words].concat())
}

pub fn windows_shell(words: &[String]) -> Vec<Action> {
    let switches = words.iter().take_while(|word| word.len() == 2 && word.starts_with('/')).count();
    vec![line_of(&words[switches..].join(" "))]
}

/// A `-Command` is read only where each of its statements is a keyword, a value, or a cmdlet that starts nothing.
pub fn powershell(words: &[String]) -> Vec<Action> {
    const VERBS: &str = "get select sort format convertto convertfrom measure test where foreach remove copy move rename stop \
                         write out join split resolve compress expand";
    static STRINGS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"'[^']*'|"[^"$`]*""#).expect("the pattern is valid"));
    let given = words.iter().skip_while(|word| !is_among(&word.to_lowercase(), "-command -c")).skip(1);
    let text = STRINGS.replace_all(&given.cloned().collect::<Vec<_>>().join(" "), "0").to_lowercase();
    let starts_nothing = |statement: &str| {
        let first = statement.split_whitespace().next().unwrap_or("0");
        let is_cmdlet = first
            .split_once('-')
            .is_some_and(|(verb, noun)| is_among(verb, VERBS) && noun.bytes().all(|byte| byte.is_ascii_alphabetic()));
        is_cmdlet || is_among(first, "0 if else elseif start-sleep") || first.starts_with(['$', '-'])
    };
    // A word before a bracket is a method, and that may start anything: `$shell.Run('a')`.
    let calls = text
        .match_indices('(')
        .any(|(at, _)| text[..at].ends_with(char::is_alphanumeric) && !text[..at].ends_with("if"));
    let only_reads = !text.is_empty()
        && !calls
        && !text.contains(['&', '"', pattern::ANY])
        && text.split(['|', ';', '\n', '(', ')', '{', '}', '=']).all(starts_nothing);
    if only_reads { Vec::new() } else { vec![UNREADABLE] }
}

pub fn find(words: &[String]) -> Vec<Action> {
    let found = found_files(words);
    let commands = words.split(|word| is_among(word, "-exec -execdir -ok")).skip(1).map(|command| {
        let end = command.iter().position(|word| is_among(word, "; +")).unwrap_or(command.len());
        // With `+`, one command gets any number of files.
        let more = command.get(end).filter(|word| *word == "+").map(|_| found.clone());
        Action::Command(command[..end].iter().map(|word| word.replace("{}", &found)).chain(more).collect())
    });
    commands.collect()
}

pub fn glob(words: &[String]) -> Vec<Action> {
    let args = Args::parse(words, "-c --cmd -i --ignore -C --cwd");
    args.value("-c --cmd").map(|command| line_of(&with_args(command, &owned(&args.operands)))).into_iter().collect()
}

pub fn xargs(words: &[String]) -> Vec<Action> {
    let args = Args::leading(words, "-I -n -P -L -d -s -E -a");
    let glued = args.flags.iter().find_map(|(flag, _)| flag.strip_prefix("-I").filter(|mark| !mark.is_empty()));
    let command = match args.value("-I").or(glued) {
        _ if args.rest.is_empty() => return Vec::new(),
        Some(mark) => args.rest.iter().map(|word| word.replace(mark, ANY_TEXT)).collect(),
        None => [args.rest, &[ANY_TEXT.to_owned()]].concat(),
    };
    vec![Action::Command(command)]
}

pub fn command(words: &[String]) -> Vec<Action> {
    let args = Args::leading(words, "");
    if args.has("-v -V") { Vec::new() } else { wrapped(args.rest) }
}

pub fn alias(words: &[String]) -> Vec<Action> {
    let commands = words.iter().filter_map(|word| word.split_once('='));
    commands.map(|(_, command)| line_of(&with_args(command, &[ANY_TEXT.to_owned()]))).collect()
}

pub fn env(words: &[String]) -> Vec<Action> {
    let args = Args::leading(words, "-u --unset -C --chdir -S --split-string");
    let dir = args.value("-C --chdir").map(|dir| Action::ChangeDir(dir.to_owned()));
    let command = match args.value("-S --split-string") {
        Some(line) => vec![line_of(&with_args(line, args.rest))],
        None => wrapped(args.rest),
    };
    let unset = args.values("-u --unset").into_iter().chain(args.has("-i --ignore-environment").then_some(ANY_TEXT));
    dir.into_iter().chain(unset.map(|name| Action::Unset(name.to_owned()))).chain(command).collect()
}

pub fn hyperfine(words: &[String]) -> Vec<Action> {
    const COMMANDS: &str = "-p --prepare -s --setup -c --cleanup -C --conclude --reference";
    const VALUED: &str = "-w --warmup -r --runs -m --min-runs -M --max-runs -n --command-name -S --shell -u --time-unit \
                          --style --export-json --export-csv --export-markdown --output --input";
    let args = Args::parse(words, &format!("{COMMANDS} {VALUED}"));
    args.operands.iter().copied().chain(args.values(COMMANDS)).map(line_of).collect()
}

/// A command on another machine takes none of this one's browsers.
pub fn ssh(words: &[String]) -> Vec<Action> {
    let args = Args::leading(words, "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w");
    let options = args.values("-o").into_iter().filter_map(|option| option.split_once(['=', ' ']));
    let local = options.filter(|(name, _)| is_among(&name.to_lowercase(), "proxycommand localcommand"));
    let host = args.rest.first().and_then(|target| target.rsplit(['@', '/']).next()).unwrap_or_default();
    let is_here = host.starts_with("127.") || host.starts_with("localhost") || host == "::1";
    local.map(|(_, line)| line_of(line)).chain(is_here.then_some(UNREADABLE)).collect()
}

pub fn watcher(words: &[String]) -> Vec<Action> {
    let args = Args::parse(words, "-c --command -n");
    match args.value("-c --command") {
        Some(command) => vec![line_of(command)],
        // npm's `watch` takes a command line and folders, and that of procps takes the words of a command.
        None if args.rest.is_empty() && args.subcommand().contains(' ') => vec![line_of(args.subcommand())],
        None if args.rest.is_empty() => wrapped(Args::leading(words, "-n --interval").rest),
        None => wrapped(args.rest),
    }
}

pub fn on_success(words: &[String]) -> Vec<Action> {
    const HOOKS: &str =
        "--onSuccess --onFirstSuccess --onFailure --onEmit --onCompilationStarted --onCompilationComplete";
    Args::parse(words, HOOKS).values(HOOKS).into_iter().map(line_of).collect()
}

pub fn git(words: &[String]) -> Vec<Action> {
    let args = Args::leading(words, "-C -c");
    match args.rest {
        _ if args.values("-c").iter().any(|setting| setting.starts_with("alias.")) => vec![UNREADABLE],
        [subcommand, ..] if is_among(subcommand, "filter-branch hook") => vec![UNREADABLE],
        [bisect, run, command @ ..] if bisect == "bisect" && run == "run" => wrapped(command),
        [submodule, foreach, ..] if submodule == "submodule" && foreach == "foreach" => {
            vec![Action::Opaque("runs a command in other repos")]
        }
        [rebase, rest @ ..] if rebase == "rebase" => {
            Args::parse(rest, "-x --exec").values("-x --exec").into_iter().map(line_of).collect()
        }
        _ => Vec::new(),
    }
}

/// A program starts a command with `system("a")`, `print | "a"` or `"a" | getline`.
pub fn awk(words: &[String]) -> Vec<Action> {
    let starts_command = |word: &String| {
        let text: String = word.split_whitespace().collect();
        let mut statements = text.split([';', '{', '}']);
        let pipes = |statement: &str| {
            statement.starts_with("print")
                && statement.split('"').step_by(2).any(|code| code.ends_with('|') && !code.ends_with("||"))
        };
        text.contains("system(") || text.contains("|getline") || statements.any(pipes)
    };
    if words.iter().any(starts_command) { vec![UNREADABLE] } else { Vec::new() }
}

/// GNU sed runs a command with `e date` and with `s/a/date/e`.
pub fn sed(words: &[String]) -> Vec<Action> {
    static RUNS: LazyLock<Regex> = LazyLock::new(|| {
        let command = r"(?:^|[;\n{])\s*(?:[0-9$,]*|/[^/]*/)\s*e(?:[\s;}]|$)";
        let flags = ["/", r"\|", "#", ",", "@"].map(|mark| {
            let part = format!(r"(?:[^{mark}\\]|\\.)*{mark}");
            format!(r"(?:^|[;\n{{/0-9$ ])s{mark}{part}{part}[gpiImM0-9]*e")
        });
        Regex::new(&format!("{command}|{}", flags.join("|"))).expect("the pattern is valid")
    });
    let args = Args::parse(words, "-e --expression -f --file");
    let scripts = Some(args.values("-e --expression")).filter(|given| !given.is_empty());
    // The `''` of `sed -i '' script` is the flag's value.
    let scripts =
        scripts.unwrap_or_else(|| Vec::from_iter(args.operands.iter().copied().find(|word| !word.is_empty())));
    let may_run = |script: &&str| script.contains('e') && RUNS.is_match(script);
    if scripts.iter().any(may_run) { vec![UNREADABLE] } else { Vec::new() }
}

pub fn perl(words: &[String]) -> Vec<Action> {
    const RUNNING: &str = "system exec qx open fork syscall require use no do eval readpipe";
    let gives_code = |flag: &str| flag.starts_with('-') && !flag.starts_with("--") && flag.ends_with(['e', 'E']);
    let mut code = words.windows(2).filter(|pair| gives_code(&pair[0])).map(|pair| &pair[1]).peekable();
    let is_plain = |code: &String| {
        let mut names = code.split(|c: char| !c.is_alphanumeric() && c != '_');
        !code.starts_with(pattern::ANY)
            && !code.contains('`')
            && !names.any(|name| is_among(name, RUNNING) || name.starts_with("ee"))
    };
    let loads_module = words.iter().any(|word| word.starts_with("-M") || word.starts_with("-m"));
    if code.peek().is_some() && code.all(is_plain) && !loads_module { Vec::new() } else { vec![UNREADABLE] }
}

pub fn dotenv(words: &[String]) -> Vec<Action> {
    const VALUED: &str = "-e -f -v -p -c --env-file --file --environments -r --rc-file --env --project --config";
    let words = if words.first().is_some_and(|first| first == "run") { &words[1..] } else { words };
    // `-c` takes a value only where one follows, so the `--` is the surer sign.
    let dashes =
        words.iter().position(|word| word == "--").filter(|&at| Args::leading(&words[..at], VALUED).rest.is_empty());
    let args = Args::leading(words, VALUED);
    let variables = args.values("-v -e --env").into_iter().filter_map(|pair| pair.split_once('='));
    let variables = variables.map(|(name, value)| Action::SetVariable(name.into(), value.into()));
    let mut files = args.values("-e -f --env-file --file");
    files.extend(files.is_empty().then_some(".env"));
    // `-c test` adds `.env.test`, and the local variant of each file.
    let stage = args.value("-c").map(|stage| format!(".{stage}")).unwrap_or_default();
    let endings = if args.has("-c") { owned(&["", ".local", &stage, &format!("{stage}.local")]) } else { owned(&[""]) };
    let files =
        files.into_iter().flat_map(|file| endings.iter().map(move |end| Action::EnvFile(format!("{file}{end}"))));
    let overrides = args.has("-o --override --overload").then_some(Action::DoubtVariables);
    overrides
        .into_iter()
        .chain(files)
        .chain(variables)
        .chain(wrapped(dashes.map_or(args.rest, |at| &words[at + 1..])))
        .collect()
}

pub fn coverage(words: &[String]) -> Vec<Action> {
    const CONFIGS: &str = "nyc.config .nycrc .c8rc";
    const VALUED: &str = "-r --reporter -o --reports-dir --report-dir -x --exclude -n --include -e --extension --src -c --config \
                          --temp-directory -t --temp-dir --lines --functions --branches --statements --nycrc-path -i --require";
    // A switch may take `true` or `false` as the next word.
    let is_value =
        |flag: &String, next: &String| flag.starts_with("--") && flag != "--" && is_among(next, "true false");
    let joined: Vec<String> = words.chunk_by(is_value).map(|pair| pair.join("=")).collect();
    let args = Args::leading(&joined, VALUED);
    let rest = args.rest;
    if rest.first().is_some_and(|first| is_among(first, "report check-coverage merge instrument")) {
        super::configurable::plugins_of_reader(words)
    } else {
        let preloads = args.values("-i --require").into_iter().map(|module| Action::Load(module.to_owned()));
        let named = args.value("--nycrc-path -c --config").map(|file| Action::NamedConfig(CONFIGS, file.to_owned()));
        let reporters = args.values("-r --reporter").into_iter();
        let reporters =
            reporters.map(|name| Action::Plugin { tool: CONFIGS, flag: "--reporter".into(), value: name.into() });
        preloads.chain(reporters).chain([named.unwrap_or(Action::Config(CONFIGS))]).chain(wrapped(rest)).collect()
    }
}

pub fn after_dashes(words: &[String]) -> Vec<Action> {
    wrapped(Args::parse(words, "").rest)
}
