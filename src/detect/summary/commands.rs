//! The commands that a spawn may run, once its arguments are plain data.

use super::effect::Spawn;
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::shell::quote;
use crate::detect::syntax::CallStyle;
use crate::detect::syntax::Convention::{self, *};
use crate::detect::values::library;
use crate::detect::values::lists::{self, elements, option, spread, word_lists};
use crate::detect::values::term::{Kind, Term};

/// Every string may hold wildcards.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CommandLine {
    Words(Vec<String>),
    Line(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Started {
    pub commands: Vec<CommandLine>,
    /// Relative ones start from the parent's. There is at least one.
    pub folders: Vec<String>,
    pub variables: Vec<(String, String)>,
    /// It surely gets the other variables of its parent too. With `env: { PATH }` it does not.
    pub inherits_variables: bool,
    /// Its arguments may come in any number and order.
    pub has_loose_arguments: bool,
}

fn is_record(value: &Term) -> bool {
    *value.kind() == Kind::Record
}

fn strings(value: &Term) -> Vec<String> {
    value.texts().iter().map(|text| text.to_string()).collect()
}

/// A setting that is one thing or a list of things, as all of those things.
fn listed(value: &Term) -> Term {
    value.each(&mut |value| if *value.kind() == Kind::List { elements(value) } else { value.clone() })
}

/// What a spawn starts, for each list of arguments that it may have. `runtime` is the program that runs its parent.
pub fn started(spawn: &Spawn, runtime: &str) -> Vec<Started> {
    let of_args = |args: &Term| {
        let any = [lists::many(Term::unknown())];
        let parts = if *args.kind() == Kind::List { args.operands() } else { &any };
        let mut options = spawn.preset.clone();
        let mut commands = match spawn.style {
            CallStyle::Tagged => tagged(spawn.convention, parts),
            _ => called(spawn.convention, parts, runtime, &mut options),
        };
        // tinyexec keeps Node's options under a key.
        let options = options.clone().or(option(&options, "nodeOptions"));

        // `shell: './in-container.sh'` gets the line in place of `sh`.
        let shells = option(&options, "shell");
        let shells = shells.alternatives().iter().filter_map(Term::exact_text).filter(|shell| shell.ends_with(".sh"));
        commands.extend(shells.map(|shell| CommandLine::Words(vec![shell.to_owned(), ANY_TEXT.to_owned()])));
        Started {
            commands,
            folders: folders(spawn, &options),
            variables: variables(&options),
            has_loose_arguments: lists::has_repeated_words(args),
            inherits_variables: inherits_variables(args, &options),
        }
    };
    let alternatives = spawn.args.alternatives().iter().filter(|args| !matches!(args.kind(), Kind::Widened(_)));
    if spawn.args.is_never() { vec![of_args(&Term::unknown())] } else { alternatives.map(of_args).collect() }
}

fn folders(spawn: &Spawn, options: &Term) -> Vec<String> {
    let mut bases = if spawn.folders.is_never() { Vec::new() } else { strings(&spawn.folders) };
    bases.extend((!spawn.has_moved).then(|| ".".to_owned()));
    // Options that cannot be read are passed on far more often than they move the process.
    let is_stated = |options: &Term| {
        is_record(options) && option(options, "\0").is_never() || option(options, "cwd") != Term::unknown()
    };
    let given = option(&options.keep(is_stated), "cwd");
    let given = if given.is_never() { vec![".".to_owned()] } else { strings(&given) };
    let mut folders = pattern::product(&bases, &given, |base, dir| {
        crate::model::path::resolve(base, dir.trim_start_matches("file://"))
    });
    folders.dedup();
    folders
}

/// Whether each `env` that a spawn may be given has `...process.env` in it, and no argument may be options that are not known.
fn inherits_variables(args: &Term, options: &Term) -> bool {
    let own = Term::external("process:env");
    let spreads_own = |env: &Term| {
        *env == own || is_record(env) && elements(env.operand(0)).any(&|pair| pair.operands().get(1) == Some(&own))
    };
    let last = lists::element_at(args.operands(), -1);
    !option(options, "env").any(&|env| !spreads_own(env)) && !last.any(&|last| *last.kind() == Kind::Unknown)
}

fn variables(options: &Term) -> Vec<(String, String)> {
    let env = option(options, "env").keep(is_record);
    let pairs = env.each(&mut |env| elements(env.operand(0)));
    let mut names: Vec<&str> =
        pairs.alternatives().iter().filter_map(|pair| pair.operands().first()?.exact_text()).collect();
    names.sort_unstable();
    names.dedup();
    // A switch that may be unset rules nothing out. A value that may name code counts wherever it may be set.
    let may_have_none = options.any(&|options| is_record(options) && option(options, "env").is_never());
    let may_lack =
        |name: &str| env.any(&|env| lists::field(env, &|key| Some(key.as_text() == Some(name))).any(&Term::is_nullish));
    let value = |name: &str| match &strings(&option(&env, name))[..] {
        [only] if !only.contains(['.', '/', ' ']) && name != "NODE_OPTIONS" && (may_have_none || may_lack(name)) => {
            ANY_TEXT.to_owned()
        }
        [only] => only.clone(),
        // Each preload that any of them names may run.
        all if name == "NODE_OPTIONS" => {
            all.iter().filter(|flags| *flags != ANY_TEXT).cloned().collect::<Vec<_>>().join(" ")
        }
        _ => ANY_TEXT.to_owned(),
    };
    names.into_iter().map(|name| (name.to_owned(), value(name))).collect()
}

/// `` $`line ${word}` ``
fn tagged(convention: Convention, parts: &[Term]) -> Vec<CommandLine> {
    let mut lines = vec![if convention == Fork { "node ".to_owned() } else { String::new() }];
    let Some((texts, placeholders)) = parts.split_first().filter(|(texts, _)| *texts.kind() == Kind::List) else {
        return vec![CommandLine::Words(vec![ANY_TEXT.to_owned()])];
    };
    for (at, text) in texts.operands().iter().enumerate() {
        lines = pattern::product(&lines, &strings(text), pattern::concat);
        if let Some(value) = placeholders.get(at) {
            let words = value.each(&mut |value| {
                if *value.kind() == Kind::List { value.clone() } else { lists::list([value.clone()]) }
            });
            let quoted = |words: Vec<String>| words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ");
            lines = pattern::product(
                &lines,
                &word_lists(&words).into_iter().map(quoted).collect::<Vec<_>>(),
                pattern::concat,
            );
        }
    }
    lines.into_iter().map(CommandLine::Line).collect()
}

/// The packages whose export is the path of a program, and that program.
const BINARIES: [(&str, &str); 5] = [
    ("ffmpeg-static", "ffmpeg"),
    ("ffprobe-static", "ffprobe"),
    ("@ffmpeg-installer/ffmpeg", "ffmpeg"),
    ("@ffprobe-installer/ffprobe", "ffprobe"),
    ("@vscode/ripgrep", "rg"),
];

/// The program that a value names. The empty string, as of a `which` that finds nothing, names none.
fn program(value: &Term) -> Term {
    match value.kind() {
        Kind::Text(text) if text.is_empty() => Term::never(),
        // Outside Electron, its package exports the path of the binary.
        Kind::External(name) if &**name == "electron:" => Term::text("electron"),
        Kind::External(name)
            if let Some((_, program)) = BINARIES.iter().find(|(package, _)| *package == library::split(name).0) =>
        {
            Term::text(*program)
        }
        _ => value.clone(),
    }
}

fn called(convention: Convention, parts: &[Term], runtime: &str, options: &mut Term) -> Vec<CommandLine> {
    let arg = |at| lists::element_at(parts, at).keep(|value| *value.kind() != Kind::Returns).defined();
    let (first, second, word) = (arg(0), arg(1), |word: &str| Term::text(word));
    let first_is_options = !first.is_never() && !first.any(&|value| !is_record(value));
    if first_is_options && matches!(convention, Fork | Worker) {
        // `run({ files })` of node:test, and the worker pools' `{ filename }`.
        let files: Term =
            ["files", "globPatterns", "filename"].into_iter().map(|key| listed(&option(&first, key))).collect();
        let program = [runtime.to_owned()].into_iter().chain((convention == Fork).then(|| "--test".to_owned()));
        return vec![CommandLine::Words(
            program.chain(if files.is_never() { Vec::new() } else { strings(&files) }).collect(),
        )];
    }
    // `spawn(PROGRAMS[process.platform])` throws on a platform that the table lacks.
    let has_no_program = matches!(convention, Argv | Line) && lists::element_at(parts, 0).is_nullish();
    if has_no_program || convention == Template || first_is_options && matches!(convention, Argv | Line) {
        return Vec::new();
    }
    let takes_list = matches!(convention, Argv | Fork | Vitest);
    let own = if first_is_options {
        first.clone()
    } else {
        second.clone().or(if takes_list { arg(2) } else { Term::never() })
    };
    *options = options.clone().or(own.keep(is_record));
    let rest = match second.keep(|value| !is_record(value)) {
        given if takes_list && !given.is_never() => {
            if second.any(&is_record) {
                lists::optional(given)
            } else {
                spread(given)
            }
        }
        _ => spread(option(options, if convention == Worker { "argv" } else { "args" })),
    };
    let inline = |code: Term| vec![word("node"), word("-e"), code];
    let words = match convention {
        Line | Template => {
            // concurrently takes a list of lines, or of `{ command }`.
            let lines =
                listed(&first).each(&mut |line| if is_record(line) { option(line, "command") } else { line.clone() });
            return strings(&lines).into_iter().map(CommandLine::Line).collect();
        }
        // The transport of an MCP client takes `{ command, args }`.
        List if first_is_options
            && let command = option(&first, "command")
            && !command.is_never() =>
        {
            vec![command, rest]
        }
        List if first_is_options => vec![spread(option(&first, "cmd"))],
        List => vec![spread(first)],
        Argv => vec![first.each(&mut program), rest],
        // The options may run anything else, so a wildcard stands first: that is unknown, and what follows still counts.
        Vitest => vec![word(ANY_TEXT), word("vitest")],
        WebView | Unread => vec![word(ANY_TEXT)],
        Code => inline(first),
        Function => inline(lists::element_at(parts, -1)),
        Worker if option(options, "eval").truth() == Some(true) => inline(first),
        Fork | Worker => {
            // execa has its own name for them.
            let flags = option(options, "execArgv").or(option(options, "nodeOptions"));
            let program = Some(option(options, "execPath")).filter(|program| !program.is_never());
            vec![program.unwrap_or_else(|| word(runtime)), spread(flags), first, rest]
        }
    };
    let is_in_shell = convention == Argv && option(options, "shell").any(&|shell| shell.truth() == Some(true));
    let command = |words: Vec<String>| match words.first() {
        None => CommandLine::Words(vec![ANY_TEXT.to_owned()]),
        // A program with a space in it, and no such path, is a command line for a shell.
        Some(program)
            if is_in_shell
                || program.contains(' ')
                    && !program.starts_with('/')
                    && !matches!(program.get(1..3), Some(":\\" | ":/")) =>
        {
            CommandLine::Line(words.join(" "))
        }
        Some(_) => CommandLine::Words(words),
    };
    word_lists(&lists::list(words)).into_iter().map(command).collect()
}
