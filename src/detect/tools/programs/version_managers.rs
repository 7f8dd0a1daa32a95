//! Programs that run a command with a chosen version of Node, or in a chosen environment.

use crate::detect::shell::{Args, is_among};
use crate::detect::tools::action::{Action, UNREADABLE, line_of, wrapped};

pub fn mise(words: &[String]) -> Vec<Action> {
    let args = Args::parse(words, "-c --command -C --cd -E --env -j --jobs");
    let dir = args.value("-C --cd").map(|dir| Action::ChangeDir(dir.to_owned()));
    let run = match (args.subcommand(), args.value("-c --command")) {
        ("exec" | "x", Some(line)) => vec![line_of(line)],
        ("exec" | "x", None) if !args.rest.is_empty() => wrapped(args.rest),
        (subcommand, _) if is_among(subcommand, "ls list current which where version trust") => Vec::new(),
        _ => vec![UNREADABLE],
    };
    // The `[env]` of its configs may set or unset any variable.
    dir.into_iter().chain([Action::DoubtVariables]).chain(run).collect()
}

/// Without a version, as in `nvm exec npm test`, it takes the one in `.nvmrc`.
pub fn nvm(words: &[String]) -> Vec<Action> {
    let Some((subcommand, rest)) = words.split_first() else { return Vec::new() };
    let is_version = |word: &String| {
        word.trim_start_matches('v').chars().all(|c| c.is_ascii_digit() || c == '.')
            || word.starts_with("lts/")
            || is_among(word, "node stable default current system")
    };
    let own = rest.iter().take_while(|word| *word == "--silent" || word.starts_with("--lts")).count();
    let names_version = !rest[..own].iter().any(|flag| flag.starts_with("--lts"));
    let command = &rest[own + usize::from(names_version && rest.get(own).is_some_and(is_version))..];
    match subcommand.as_str() {
        "exec" => wrapped(command),
        "run" => vec![Action::Command([&["node".to_owned()], command].concat())],
        _ if is_among(subcommand, "use install uninstall ls list ls-remote current which alias version") => Vec::new(),
        _ => vec![UNREADABLE],
    }
}

/// The shell's hook runs first, and cannot be read.
pub fn nix(words: &[String]) -> Vec<Action> {
    let command =
        words.iter().position(|word| is_among(word, "-c --command --run")).map(|at| wrapped(&words[at + 1..]));
    [vec![UNREADABLE], command.unwrap_or_default()].concat()
}
