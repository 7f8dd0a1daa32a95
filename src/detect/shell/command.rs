//! One simple command: its assignments, its words, its standard input, and the builtins that change the shell.

use std::rc::Rc;
use std::sync::Arc;

use super::args::{Args, is_among};
use super::script::{ShellScript, children};
use super::state::{Invocation, Shell, Trap};
use super::variables::{assign, forget, with_exported};
use super::words::{ONE_WORD, expand, found_files, home, word_lists};
use super::{functions, output};
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::tree::Node;
use crate::model::path;

/// What a redirect gives a command as its standard input.
enum Input {
    Text(Arc<str>),
    File(String),
    /// One path a line, each of which fits this pattern.
    Paths(String),
    Unknown,
}

pub fn run_command(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>, redirects: &[Node<'_>]) {
    let mut process = shell.state.process.with_args(&[]);
    let (mut word_nodes, mut input) = (Vec::new(), shell.piped.take().map(Input::Text));
    let (mut all_redirects, mut given) = (Vec::new(), Vec::new());
    for child in node.named_children() {
        match child.kind() {
            "variable_assignment" => shell.apart(|shell| {
                let (name, value) = assign(shell, script, child);
                process.set_variable(&name, &value);
                given.push((name, value));
            }),
            "file_redirect" | "herestring_redirect" | "subshell" => {
                all_redirects.push(child);
                input = input_of(shell, script, child).or(input);
                shell.visit(script, child);
            }
            _ => word_nodes.push(child),
        }
    }
    for &redirect in redirects {
        // The grammar takes the words after `> file` for more destinations.
        word_nodes.extend(redirect.children_by_field_name("destination").skip(1));
        word_nodes.extend(redirect.children_by_field_name("argument"));
        input = input_of(shell, script, redirect).or(input);
    }
    let lists = word_lists(shell, script, &word_nodes);
    let has_choice = lists.len() > 1;
    let printed = match (&lists[..], &input) {
        ([words], _) if words.first().is_some_and(|program| shell.functions.contains_key(program)) => None,
        ([words], Some(Input::Text(text))) => output::printed(words, Some(text)),
        ([words], _) => output::printed(words, None),
        _ => None,
    };
    all_redirects.extend(redirects);
    note_redirect(shell, script, &all_redirects, printed.as_deref().unwrap_or(ANY_TEXT));
    let printed = printed.and_then(|text| write(shell, script, &all_redirects, &lists[0], text));
    let outer_site = shell.outline.as_ref().and_then(|outline| outline.current);
    if let Some(outline) = shell.outline.as_mut().filter(|outline| outline.is_typed(script)) {
        outline.enter(node, &word_nodes);
    }
    shell.branches += usize::from(has_choice);
    for words in lists.into_iter().filter(|words| !words.is_empty()) {
        shell.steps += 1;
        let runs_shell_code = shell.functions.contains_key(&words[0]) || is_among(&words[0], "source . eval");
        let given = if runs_shell_code { &given[..] } else { &[] };
        if let (Some(Input::Paths(paths)), Some(name)) = (&input, line_variable(&words)) {
            shell.state.variables_mut().insert(name.to_owned(), vec![paths.clone()]);
        } else if !with_exported(shell, given, |shell| run_builtin(shell, script, node, &words)) {
            for cwd in [vec![process.cwd.clone()], shell.state.other_dirs.clone()].concat() {
                let process = process.in_dir(&cwd);
                let input = match &input {
                    Some(Input::Text(text)) => Some(text.clone()),
                    Some(Input::File(file)) => read(shell, &process.locate(file)).map(Arc::from),
                    Some(Input::Paths(_) | Input::Unknown) | None => None,
                };
                shell.add(script, node, Some(Invocation { words: for_program(&words), process, input }));
            }
        }
    }
    shell.branches -= usize::from(has_choice);
    shell.printed = printed;
    shell.outline.iter_mut().for_each(|outline| outline.current = outer_site);
}

fn note_redirect(shell: &mut Shell<'_>, script: &Rc<ShellScript>, redirects: &[Node<'_>], text: &str) {
    let names_file = |operand: &Node<'_>| {
        !matches!(operand.kind(), "number" | "file_redirect") && !script.text[operand.byte_range()].starts_with("/dev/")
    };
    if let Some(operand) = output::redirected(script, redirects).map(|(operand, _)| operand).filter(names_file) {
        for file in expand(shell, script, operand, true) {
            shell.redirected.insert((shell.state.process.locate(&file), text.to_owned()));
        }
    }
}

/// Notes the files that get the `text` which a command prints. Gives it back unless it is redirected.
fn write(
    shell: &mut Shell<'_>,
    script: &Rc<ShellScript>,
    redirects: &[Node<'_>],
    words: &[String],
    text: Arc<str>,
) -> Option<Arc<str>> {
    let redirect = output::redirected(script, redirects);
    if shell.outline.is_some() {
        let mut files = Vec::new();
        if words[0] == "tee" {
            let args = Args::parse(&words[1..], "");
            files.extend(args.operands.iter().map(|&file| (file.to_owned(), args.has("-a --append"))));
        }
        if let Some((operand, appends)) = redirect {
            files.extend(expand(shell, script, operand, true).into_iter().map(|file| (file, appends)));
        }
        for (file, appends) in files {
            let file = shell.state.process.locate(&file);
            let whole = appends.then(|| read(shell, &file)).flatten().unwrap_or_default() + &text;
            shell.outline.as_mut()?.written.insert(file, whole);
        }
    }
    redirect.is_none().then_some(text)
}

/// The words as a program gets them. Only the arguments of a shell file stay marked as single words.
fn for_program(words: &[String]) -> Vec<String> {
    let marked_from = words.iter().take(2).position(|word| word.ends_with(".sh")).unwrap_or(words.len());
    let plain =
        |(at, word): (usize, &String)| if at < marked_from && word == ONE_WORD { ANY_TEXT } else { word }.to_owned();
    words.iter().enumerate().map(plain).collect()
}

/// The text of a file, as the script has left it so far.
fn read(shell: &Shell<'_>, file: &str) -> Option<String> {
    let written = shell.outline.as_ref().and_then(|outline| outline.written.get(file).cloned());
    written.or_else(|| (shell.around.sourced)(file))
}

/// None for a redirect that leaves standard input alone.
fn input_of(shell: &mut Shell<'_>, script: &Rc<ShellScript>, redirect: Node<'_>) -> Option<Input> {
    let operator = script.text[redirect.byte_range()].trim_start_matches([' ', '0']);
    if !operator.starts_with('<') {
        return None;
    }
    let parts = children(redirect);
    if let Some(body) = parts.iter().find(|part| part.kind() == "heredoc_body") {
        return Some(Input::Text(script.text[body.byte_range()].into()));
    }
    let operand = parts.into_iter().find(|part| part.kind() != "file_descriptor");
    let before = shell.statements.len();
    let values = operand.map(|operand| expand(shell, script, operand, true)).unwrap_or_default();
    let commands: Option<Vec<&[String]>> =
        shell.statements[before..].iter().map(|statement| Some(&*statement.invocation.as_ref()?.words)).collect();
    if let Some(paths) = commands.filter(|_| operator.contains("<(")).and_then(|commands| printed_paths(&commands)) {
        return Some(Input::Paths(paths));
    }
    Some(match (redirect.kind(), &values[..]) {
        ("herestring_redirect", [text]) if pattern::is_exact(text) => Input::Text(text.as_str().into()),
        ("file_redirect", [file]) if pattern::is_exact(file) && !operator.starts_with("<&") => {
            Input::File(file.clone())
        }
        _ => Input::Unknown,
    })
}

/// The pattern of the lines that a row of commands such as `find test -name '*.ts' | sort` prints.
fn printed_paths(commands: &[&[String]]) -> Option<String> {
    let ([find, rest @ ..], filters) = commands.split_first().map(|(first, filters)| (*first, filters))? else {
        return None;
    };
    let only_orders =
        |words: &&[String]| is_among(&words[0], "sort uniq") && words[1..].iter().all(|it| it.starts_with('-'));
    let prints_paths = !rest.iter().any(|word| word.starts_with("-exec") || word == "-printf");
    (find == "find" && prints_paths && filters.iter().all(only_orders)).then(|| found_files(rest))
}

/// The one variable that `read` or `mapfile` fills with whole lines.
fn line_variable(words: &[String]) -> Option<&str> {
    let (program, args) = words.split_first()?;
    match Args::parse(args, "-d").operands[..] {
        [name] if is_among(program, "read mapfile readarray") => Some(name),
        _ => None,
    }
}

/// Runs a function, or a builtin that changes the shell. False for any other command.
fn run_builtin(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>, words: &[String]) -> bool {
    let (program, args) = (words[0].as_str(), &words[1..]);
    let operand = args.iter().find(|arg| !arg.starts_with('-') || *arg == "-").map_or(ANY_TEXT, String::as_str);
    let operand = if operand == ONE_WORD { ANY_TEXT } else { operand };
    let line = script.first_line + node.row();
    if shell.functions.contains_key(program) {
        functions::call(shell, words);
        return true;
    }
    shell.state.has_exited |= shell.is_certain() && (program == "exit" || program == "exec" && !args.is_empty());
    if program == "return" {
        shell.doubts += 1;
        shell.returned_from.push(shell.state.variables.clone());
    }
    match program {
        "cd" if args.is_empty() => {
            let home = home(shell);
            change_dir(shell, &home);
        }
        "cd" | "pushd" | "popd" => change_dir(shell, if program == "popd" { "-" } else { operand }),
        "source" | "." => {
            let file = shell.state.process.locate(operand);
            match read(shell, &file) {
                Some(text) => shell.run_text(&text, Some(file.into()), 0),
                None => return false,
            }
        }
        "eval" => shell.run_text(&args.join(" "), script.file.clone(), line),
        "trap" if args.len() > 1 && operand != "-" => {
            let trap = Trap { code: operand.to_owned(), file: script.file.clone(), line };
            shell.run_trap(&trap);
            shell.traps.push(trap);
        }
        "read" | "mapfile" | "readarray" | "getopts" => args.iter().for_each(|name| forget(shell, name)),
        "printf" if args.first().is_some_and(|flag| flag == "-v") => forget(shell, operand),
        "shift"
            if shell.branches == 0
                && shell.state.other_args.is_empty()
                && !shell.state.process.args.iter().any(|arg| arg == ANY_TEXT) =>
        {
            let count = operand.parse().unwrap_or(1).min(shell.state.process.args.len());
            shell.state.process.args.drain(..count);
        }
        // After a shift that may not happen, any argument can stand anywhere.
        "shift" => drop(shell.state.variables_mut().insert("#shifted".to_owned(), Vec::new())),
        "set" => return set_arguments(shell, args),
        _ => return false,
    }
    true
}

/// `set -e -- a b` and `set a b` give the script new arguments. False for a `set` that only sets options.
fn set_arguments(shell: &mut Shell<'_>, words: &[String]) -> bool {
    let start = match words.iter().position(|word| word == "--") {
        Some(at) => at + 1,
        None if words.first().is_some_and(|first| !first.starts_with(['-', '+'])) => 0,
        None => return false,
    };
    let old = std::mem::replace(&mut shell.state.process.args, words[start..].to_vec());
    let others = &mut shell.state.other_args;
    if shell.branches == 0 {
        others.clear();
    } else if !others.contains(&old) {
        others.push(old);
    }
    true
}

fn change_dir(shell: &mut Shell<'_>, dir: &str) {
    let state = &mut shell.state;
    let here = vec![state.process.cwd.clone()];
    let back = state.variables_mut().insert("OLDPWD".to_owned(), here);
    let dir =
        if dir == "-" { back.as_ref().and_then(|back| back.first()).map_or(ANY_TEXT, String::as_str) } else { dir };
    state.other_dirs = state.other_dirs.iter().map(|other| path::resolve(other, dir)).collect();
    state.process = state.process.in_dir(dir);
    state.other_dirs.retain(|other| *other != state.process.cwd);
    shell.entered.extend(state.other_dirs.iter().chain([&state.process.cwd]).cloned());
}
