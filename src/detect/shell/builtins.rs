//! The commands that change the shell itself.

use std::rc::Rc;

use super::args::is_among;
use super::conditions;
use super::interpreter::{BlockKind, Shell};
use super::script::ShellScript;
use super::state::Arguments;
use super::variables::{calculate, doubt_all, forget};
use super::words::{ONE_WORD, home};
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::tree::Node;
use crate::model::path;

const SETTERS: &str = "read mapfile readarray getopts printf export declare typeset local readonly unset shopt";

/// Runs such a command. False where it also has to be judged as a program, as any other has.
pub fn run(shell: &mut Shell<'_>, script: &ShellScript, node: Node<'_>, words: &[String]) -> bool {
    let (program, args) = (words[0].as_str(), &words[1..]);
    let operand = args.iter().find(|arg| !arg.starts_with('-') || *arg == "-").map_or(ANY_TEXT, String::as_str);
    let operand = if operand == ONE_WORD { ANY_TEXT } else { operand };
    let line = script.first_line + node.row();
    let given =
        |shell: &Shell<'_>, list| Arguments::new(list, conditions::is_sure(shell, &script.text[node.byte_range()]));
    match program {
        "cd" if args.is_empty() => {
            let home = home(shell);
            enter(shell, &shell.state.locate(&home));
        }
        "cd" if operand == "-" => enter(shell, &shell.state.folders.previous.clone()),
        "cd" => {
            let searched = shell.state.variables.get("CDPATH").into_iter().flat_map(|list| list.values.iter());
            let bases = searched.flat_map(|list| list.split(':')).chain([""]);
            let folders: Vec<String> =
                bases.flat_map(|base| shell.state.locate(&path::resolve(base, operand))).collect();
            enter(shell, &folders);
        }
        "pushd" => {
            shell.state.folders.pushed.push(shell.state.folders.current.clone());
            enter(shell, &shell.state.locate(operand));
        }
        "popd" => {
            let back = shell.state.folders.pushed.pop();
            enter(shell, &back.map_or_else(|| shell.state.locate(ANY_TEXT), |back| back.to_vec()));
        }
        "source" | "." => return source(shell, operand, (args.len() > 1).then(|| given(shell, &args[1..]))),
        "eval" => shell.run_text(&args.join(" "), script.file.clone(), line),
        "trap" if args.len() > 1 && operand != "-" => {
            if let Some(trap) = shell.parse(operand, script.file.clone(), line)
                && !shell.set_trap(trap, &args[1..])
            {
                shell.add(script, node, None);
            }
        }
        "command" | "builtin" if args.first().is_some_and(|name| is_among(name, SETTERS)) => {
            return run(shell, script, node, args);
        }
        "read" | "mapfile" | "readarray" | "getopts" => {
            let names = args.iter().map(|arg| arg.strip_prefix("-a").unwrap_or(arg));
            let unasked = ["REPLY", "MAPFILE", "OPTARG"];
            names.filter(|name| pattern::is_exact(name)).chain(unasked).for_each(|name| forget(shell, name));
            // Elsewhere, a word that is not known is a prompt or the like.
            if let ("read", [name] | [_, name]) = (program, args)
                && (args.len() == 1 || args[0] == "-r")
            {
                forget(shell, name);
            }
        }
        "printf" if let Some(name) = args.first().and_then(|flag| flag.strip_prefix("-v")) => {
            forget(shell, if name.is_empty() { operand } else { name });
        }
        // The grammar knows these only as the plain first word of a command.
        "export" | "declare" | "typeset" | "local" | "readonly" | "unset" => {
            args.iter().for_each(|arg| forget(shell, arg.split('=').next().unwrap_or_default()));
            return false;
        }
        "shift" => shift(shell, if args.is_empty() { Some(1) } else { operand.parse().ok() }),
        "set" if let Some(list) = new_arguments(args) => shell.state.arguments = given(shell, list),
        _ => {
            match program {
                "break" | "continue" => shell.leave(BlockKind::Loop, !args.is_empty()),
                "let" => calculate(shell, &args.join(" ")),
                "shopt" => shell.may_keep_last_stage |= args.iter().any(|arg| pattern::matches(arg, "lastpipe")),
                "return" => shell.leave(BlockKind::Call, false),
                "exit" => shell.leave(BlockKind::Shell, false),
                "exec" if !args.is_empty() => shell.leave(BlockKind::Shell, false),
                _ => {}
            }
            return false;
        }
    }
    true
}

fn enter(shell: &mut Shell<'_>, folders: &[String]) {
    shell.state.folders.enter(folders);
    shell.entered.extend(shell.state.folders.current.iter().cloned());
}

/// False where the file cannot be read.
fn source(shell: &mut Shell<'_>, file: &str, args: Option<Rc<Arguments>>) -> bool {
    let read = |file: String| Some((shell.read(&file)?, file));
    let files: Vec<(String, String)> = shell.state.locate(file).into_iter().filter_map(read).collect();
    if files.is_empty() && only_sets_variables(shell, file) {
        doubt_all(shell);
        return true;
    }
    let outer = args.map(|args| std::mem::replace(&mut shell.state.arguments, args));
    shell.with_any(&files, |shell, (text, file)| {
        shell.within(BlockKind::Call, |shell| shell.run_text(text, Some(file.as_str().into()), 0));
    });
    if let Some(outer) = outer {
        shell.state.arguments = outer;
    }
    !files.is_empty()
}

/// Whether a file that is not in the repo is nvm's own, or an env file that the script reads only where there is one.
fn only_sets_variables(shell: &Shell<'_>, file: &str) -> bool {
    let is_env_file = path::file_name(file).split('.').skip(1).any(|part| part == "env") && !file.ends_with("sh");
    path::file_name(file) == "nvm.sh" || is_env_file && shell.looked_at.iter().any(|(_, tested)| tested == file)
}

/// In a loop, and where a wildcard may be several words, any argument can then stand anywhere.
fn shift(shell: &mut Shell<'_>, count: Option<usize>) {
    let count = count.filter(|_| !shell.is_in_loop());
    let Arguments { lists, is_shifted, .. } = Rc::make_mut(&mut shell.state.arguments);
    match count.filter(|_| lists.iter().flatten().all(|arg| arg != ANY_TEXT)) {
        Some(count) => lists.iter_mut().filter(|list| count <= list.len()).for_each(|list| drop(list.drain(..count))),
        None => *is_shifted = true,
    }
}

/// `set -e -- a b` and `set a b` give the script new arguments. None for a `set` that only sets options.
fn new_arguments(words: &[String]) -> Option<&[String]> {
    match words.iter().position(|word| word == "--") {
        Some(at) => Some(&words[at + 1..]),
        None => (!words.first()?.starts_with(['-', '+'])).then_some(words),
    }
}
