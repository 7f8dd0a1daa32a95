//! What each program does with its arguments.
//!
//! `table`, `partial` and `readers` have one row for each kind of program. A row is data where that is enough, and names a function where a
//! program has a grammar of its own.

mod bins;
mod bun;
mod configurable;
mod docker;
#[cfg(test)]
pub mod docs;
mod launchers;
mod managers;
mod monorepos;
mod other_languages;
mod partial;
mod readers;
mod readings;
mod releases;
mod row;
mod runtimes;
mod table;
mod task_runners;
mod terminals;
mod version_managers;
mod wrappers;

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::action::{Action, DESKTOP, INSTALL, InConfig, PackageSelection, UNREADABLE, hooks, line_of, wrapped};
use crate::detect::pattern;
use crate::detect::shell::{Args, is_among};
use crate::model::path;

pub use bins::bin_of_package;
pub use docker::is_server_image;
use row::{Does, ProgramRow};
pub use runtimes::{BUN, DENO, NODE};
use table::{SECTIONS, WITHOUT_NODE};

/// The name by which the table knows the first word of a command.
pub fn program_name(word: &str) -> &str {
    let name = path::file_name(word.rsplit('\\').next().unwrap_or(word));
    if is_among(&path::extension(name).to_ascii_lowercase(), "cmd exe bat com ps1") {
        path::without_extension(name)
    } else {
        name
    }
}

fn rows() -> impl Iterator<Item = (&'static str, &'static Does)> {
    let programs = SECTIONS.iter().flat_map(|(_, programs)| *programs);
    programs.flat_map(|program| program.names.split_ascii_whitespace().map(|name| (name, &program.does)))
}

fn row(name: &str) -> Option<&'static Does> {
    static ROWS: LazyLock<FxHashMap<&str, &Does>> = LazyLock::new(|| rows().collect());
    ROWS.get(name).copied()
}

/// Whether the table's row for a program says that it only reads.
pub fn only_reads(name: &str) -> bool {
    matches!(row(name), Some(Does::Reads))
}

/// Whether a command does the same, whatever the wildcards in its words stand for.
pub fn ignores_open_words(words: &[String]) -> bool {
    let Some((program, args)) = words.split_first() else { return true };
    let git_runs_nothing = || {
        let subcommand = Args::leading(args, "-C -c").rest.first();
        subcommand.is_some_and(|name| {
            pattern::is_exact(name) && !is_among(name, "bisect submodule rebase filter-branch hook")
        })
    };
    words.iter().all(|word| pattern::is_exact(word))
        || only_reads(program) && !may_run_on_node(program)
        || program == "git" && git_runs_nothing()
}

fn is_wrapper(name: &str) -> bool {
    static WRAPPERS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| names_in(&[table::WRAPPERS]));
    WRAPPERS.contains(name)
}

fn is_app(name: &str) -> bool {
    partial::APPS.iter().any(|program| is_among(name, program.names))
}

fn names_in(sections: &[&[ProgramRow]]) -> FxHashSet<&'static str> {
    sections.iter().copied().flatten().flat_map(|program| program.names.split_ascii_whitespace()).collect()
}

pub fn may_run_on_node(name: &str) -> bool {
    static WITHOUT: LazyLock<FxHashSet<&str>> = LazyLock::new(|| names_in(WITHOUT_NODE));
    !WITHOUT.contains(name)
}

/// Whether a program does work of its own, unlike a runtime, a shell's utility or one that only starts others.
fn is_tool(name: &str) -> bool {
    static OTHERS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| names_in(table::NO_TOOLS));
    !OTHERS.contains(name)
}

/// Whether text that starts with this word is likely a command line, and no sentence.
pub fn starts_commands(word: &str) -> bool {
    matches!(
        word,
        "node"
            | "tsx"
            | "bun"
            | "bunx"
            | "deno"
            | "npm"
            | "npx"
            | "pnpm"
            | "yarn"
            | "sh"
            | "bash"
            | "playwright"
            | "cypress"
    )
}

/// Whether a program is sure to take the value of any flag for text or for a file to read.
pub fn takes_only_data(name: &str) -> bool {
    is_among(name, readers::BUILTINS)
        || is_among(
            name,
            "git gh grep egrep fgrep pgrep rg sed awk jq curl cp mv rm ln ls chmod \
    cat head tail wc diff shellcheck shfmt",
        )
}

/// Whether a program executes a config with any of its subcommands.
pub fn runs_config(name: &str) -> bool {
    row(name).is_some_and(|does| does.has_part(|part| matches!(part, Does::RunsConfig(_) | Does::Parses(..))))
        && !is_wrapper(name)
}

/// Whether it runs commands from its config with any of them.
pub fn runs_settings(name: &str) -> bool {
    row(name).is_some_and(|does| does.has_part(|part| matches!(part, Does::RunsSettings(..))))
}

/// Whether a program starts a browser to run tests, as `playwright` and `karma` do.
pub fn starts_browser(name: &str) -> bool {
    matches!(row(name), Some(Does::StartsBrowser { .. }))
        || actions(name, &["test".to_owned()]).is_some_and(|actions| actions == [Action::Browser])
}

/// Some where a command is a tool that may pick code, with whether it executes any of the repo's by its row or its kind.
pub fn picks(name: &str, words: &[String], actions: &[Action]) -> Option<bool> {
    fn executes(action: &Action) -> bool {
        match action {
            Action::Config(_) | Action::NamedConfig(..) | Action::Files(_) | Action::ModulesInConfig(_) => true,
            Action::If(_, then, otherwise) => then.iter().chain(otherwise).any(executes),
            _ => false,
        }
    }
    match name {
        _ if matches!(words, [flag] if is_among(flag, "--version -V --help -h")) => None,
        "git" | "yarn" => Some(false),
        "npm" | "pnpm" | "lerna" => words.iter().any(|word| word == "version" || word == "publish").then_some(false),
        "wxt" => Some(true),
        // Bun's bundler runs macros.
        "bun" => words.first().is_some_and(|first| first == "build").then_some(true),
        // A wrapper's config is that of a coverage tool, or a list of variables.
        _ if is_wrapper(name) => Some(false),
        _ if !is_tool(name) || actions.iter().any(|action| matches!(action, Action::Tests(..))) => None,
        _ => Some(actions.iter().any(executes) || words.iter().any(|it| it == "build") && is_app(name)),
    }
}

/// What any tool may do by its flags alone: open a page, or run the command after `--`.
fn common_flags(words: &[String]) -> Vec<Action> {
    let args = Args::parse(words, "");
    let opens = |&(flag, value): &(&str, Option<&str>)| {
        flag.ends_with("-open") && !flag.starts_with("--no-") && value != Some("false")
    };
    let command =
        if args.rest.first().is_some_and(|first| starts_commands(first)) { wrapped(args.rest) } else { Vec::new() };
    command.into_iter().chain(args.flags.iter().any(opens).then_some(DESKTOP)).collect()
}

/// What a program does with these arguments. None where the table does not know it.
pub fn actions(name: &str, words: &[String]) -> Option<Vec<Action>> {
    let does = row(name)?;
    let mut actions = if matches!(words, [flag] if is_among(flag, "--version -V --help -h")) {
        Vec::new()
    } else if matches!(does, Does::Reads) && may_run_on_node(name) {
        configurable::plugins_of_reader(words)
    } else {
        apply(does, words)
    };
    if let Some(dir) = Args::parse(words, "--cwd").value("--cwd").filter(|_| is_tool(name) && !actions.is_empty())
        && !actions.iter().any(|action| matches!(action, Action::ChangeDir(_) | Action::Command(_) | Action::Tests(..)))
    {
        actions.insert(0, Action::ChangeDir(dir.to_owned()));
    }
    let common = common_flags(words).into_iter().filter(|action| is_tool(name) && !actions.contains(action));
    actions.extend(common.collect::<Vec<_>>());
    Some(actions)
}

fn apply(does: &Does, words: &[String]) -> Vec<Action> {
    let values = |flags| Args::parse(words, flags).values(flags).into_iter();
    let in_config = |files, manifest_key, paths| {
        let named = values("-c --config").next_back().filter(|file| file.contains('.')).map(str::to_owned);
        InConfig { named, files, manifest_key, paths }
    };
    match *does {
        Does::Reads => Vec::new(),
        Does::Unreadable => vec![UNREADABLE],
        Does::OpensPage => vec![DESKTOP],
        Does::ChangesVariables => vec![Action::DoubtVariables],
        Does::RunsConfig(names) => configurable::config(words, names),
        Does::StartsBrowser { unless } => {
            let args = Args::parse(words, "");
            if args.has(unless) || args.has("--help --version") || is_among(args.subcommand(), unless) {
                Vec::new()
            } else {
                vec![Action::Browser]
            }
        }
        Does::Wraps { valued, operands } => {
            wrapped(Args::leading(words, valued).rest.get(operands..).unwrap_or_default())
        }
        Does::Like(command) => {
            vec![Action::Command(command.split(' ').map(str::to_owned).chain(words.to_vec()).collect())]
        }
        Does::Runs(line) => vec![line_of(line)],
        Does::RunsFiles(names) => vec![Action::Files(names)],
        Does::Installs => vec![hooks(PackageSelection::Installed, INSTALL)],
        Does::RunsScripts(names) => vec![hooks(PackageSelection::Nearest, names)],
        Does::RunsFlags(flags) => values(flags).map(line_of).collect(),
        Does::LoadsFlags(flags) => values(flags).map(|module| Action::Load(module.to_owned())).collect(),
        Does::RunsSettings(files, key, paths) => vec![Action::CommandsInConfig(in_config(files, key, paths))],
        Does::LoadsSettings(files, key, paths) => vec![Action::ModulesInConfig(in_config(files, key, paths))],
        Does::RunsTests(runner) => vec![Action::Tests(runner, words.to_vec())],
        Does::BySubcommand(entries) => by_subcommand(entries, words),
        Does::ByFlag(flags, with, without) => {
            let args = Args::parse(words, "");
            let is_on = args.flags.iter().any(|&(flag, value)| is_among(flag, flags) && value != Some("false"));
            // A word that is not known may be the flag, though nobody works out `--web` or `--open` at run time.
            let opens_page = with.has_part(|part| matches!(part, Does::OpensPage));
            let may_be_on = is_on
                || !opens_page && words.iter().any(|word| word == pattern::ANY_TEXT)
                || opens_page && args.flags.iter().any(|(flag, _)| is_in_cluster(flag, flags));
            let with = if may_be_on { apply(with, words) } else { Vec::new() };
            [with, if is_on { Vec::new() } else { apply(without, words) }].concat()
        }
        Does::If(condition, then, otherwise) => {
            vec![Action::If(condition, apply(then, words), apply(otherwise, words))]
        }
        Does::All(parts) => parts.iter().flat_map(|part| apply(part, words)).collect(),
        Does::Parses(_, parse) => parse(words),
    }
}

/// Whether a word may be several short flags, with one of `flags` among them: `-wo` for `-o`.
fn is_in_cluster(word: &str, flags: &str) -> bool {
    !word.starts_with("--") && word.chars().skip(1).any(|letter| is_among(&format!("-{letter}"), flags))
}

/// What the program does with each word that may be its subcommand.
fn by_subcommand(entries: &[(&str, Does)], words: &[String]) -> Vec<Action> {
    let read = |at: usize| {
        let first = words.get(at).map_or("-", String::as_str);
        let second = words.get(at + 1).map_or("-", String::as_str);
        let starts_pair = |names: &str| {
            names.split_ascii_whitespace().any(|name| name.split_once('/').is_some_and(|(own, _)| own == first))
        };
        let is_open = !pattern::is_exact(first)
            || !pattern::is_exact(second) && entries.iter().any(|(names, _)| starts_pair(names));
        let length = |names: &str| match is_among(&format!("{first}/{second}"), names) {
            true => Some(2),
            false => is_among(first, names).then_some(1).or((names == "*").then_some(0)),
        };
        match entries.iter().find_map(|(names, does)| Some((length(names)?, does))).filter(|_| !is_open) {
            Some((length, does)) => apply(does, &[&words[..at], words.get(at + length..).unwrap_or_default()].concat()),
            None => vec![UNREADABLE],
        }
    };
    readings::subcommand_positions(words).into_iter().flat_map(read).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_program_has_two_rows() {
        let mut names: Vec<&str> = rows().map(|(name, _)| name).collect();
        names.sort_unstable();
        let twice: Vec<&str> = names.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0]).collect();
        assert_eq!(twice, [""; 0]);
    }
}
