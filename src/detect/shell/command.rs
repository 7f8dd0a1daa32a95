//! One simple command: its assignments, its words, its standard input and its output.

use std::rc::Rc;
use std::sync::Arc;

use super::args::{Args, is_among};
use super::interpreter::{Invocation, Shell};
use super::script::{ShellScript, children};
use super::state::Variable;
use super::words::{ONE_WORD, expand, listed_paths, word_lists};
use super::{builtins, conditions, functions, output, variables};
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::tree::Node;

/// What a redirect gives a command as its standard input.
enum Input {
    Text(Arc<str>),
    File(String),
    /// One path a line, each of which fits this pattern.
    Paths(String),
    Unknown,
}

pub fn run_command(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>, redirects: &[Node<'_>]) {
    let (mut word_nodes, mut input) = (Vec::new(), shell.piped.take().map(Input::Text));
    input = input.or_else(|| piped_files(shell, script, node));
    let (mut all_redirects, mut assignments) = (Vec::new(), Vec::new());
    for child in node.named_children() {
        match child.kind() {
            "variable_assignment" => assignments.push(child),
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
    let printed = match (&lists[..], &input) {
        ([words], _) if words.first().is_some_and(|program| shell.state.functions.contains_key(&**program)) => None,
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
    variables::with_exported(shell, script, &assignments, |shell| {
        shell.latest_command = shell.statements.len();
        shell.with_any(&lists, |shell, words| {
            let Some(name) = words.first() else { return };
            shell.steps += 1;
            let bodies = shell.state.functions.get(&**name).cloned();
            shell.with_any(bodies.as_deref().unwrap_or(&[None]), |shell, body| match body {
                Some(body) => {
                    functions::call(shell, body, words, conditions::is_sure(shell, &script.text[node.byte_range()]))
                }
                None => run_program(shell, script, node, words, input.as_ref()),
            });
        });
    });
    shell.printed = printed;
    shell.outline.iter_mut().for_each(|outline| outline.current = outer_site);
}

fn run_program(shell: &mut Shell<'_>, script: &ShellScript, node: Node<'_>, words: &[String], input: Option<&Input>) {
    if let (Some(Input::Paths(paths)), Some(name)) = (input, line_variable(words)) {
        return shell.store(name, Variable::new(vec![paths.clone()], false));
    }
    if builtins::run(shell, script, node, words) {
        return;
    }
    for process in shell.state.processes() {
        let input = match input {
            Some(Input::Text(text)) => Some(text.clone()),
            Some(Input::File(file)) => shell.read(&process.locate(file)).map(Arc::from),
            Some(Input::Paths(paths)) if words[0] == "xargs" => Some(paths.as_str().into()),
            Some(Input::Paths(_) | Input::Unknown) | None => None,
        };
        shell.add(script, node, Some(Invocation { words: for_program(words), process, input }));
    }
    functions::call_for_missing(shell, words);
}

fn note_redirect(shell: &mut Shell<'_>, script: &Rc<ShellScript>, redirects: &[Node<'_>], text: &str) {
    let names_file = |operand: &Node<'_>| {
        !matches!(operand.kind(), "number" | "file_redirect") && !script.text[operand.byte_range()].starts_with("/dev/")
    };
    if let Some(operand) = output::redirected(script, redirects).map(|(operand, _)| operand).filter(names_file) {
        for file in expand(shell, script, operand, true) {
            shell.redirected.extend(shell.state.locate(&file).into_iter().map(|file| (file, text.to_owned())));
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
            for file in shell.state.locate(&file) {
                let whole = appends.then(|| shell.read(&file)).flatten().unwrap_or_default() + &text;
                shell.outline.as_mut()?.written.insert(file, whole);
            }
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

/// What the second command of a pipeline gets from the first: `cat a.sql | psql`, `find src | xargs sed -i`.
fn piped_files(shell: &Shell<'_>, script: &ShellScript, node: Node<'_>) -> Option<Input> {
    let stages = children(node.parent().filter(|parent| parent.kind() == "pipeline")?);
    let ([first, second, ..], [statement]) = (&stages[..], shell.statements.get(shell.latest_command..)?) else {
        return None;
    };
    let words = &statement.invocation.as_ref()?.words;
    // The statement may also be the last of a function, or the only one of a substitution.
    let is_first = first.kind() == "command" && script.text[first.byte_range()].split(' ').next() == Some(&words[0]);
    match &words[..] {
        _ if *second != node || !is_first || shell.state.functions.contains_key(&*words[0]) => None,
        [cat, file] if cat == "cat" && pattern::is_exact(file) => Some(Input::File(file.clone())),
        _ if script.text[node.byte_range()].starts_with("xargs ") => listed_paths(words).map(Input::Paths),
        _ => None,
    }
}

/// The pattern of the lines that a row of commands such as `find test -name '*.ts' | sort` prints.
fn printed_paths(commands: &[&[String]]) -> Option<String> {
    let (first, filters) = commands.split_first()?;
    let only_orders =
        |words: &&[String]| is_among(&words[0], "sort uniq") && words[1..].iter().all(|it| it.starts_with('-'));
    listed_paths(first).filter(|_| filters.iter().all(only_orders))
}

/// The one variable that `read` or `mapfile` fills with whole lines.
fn line_variable(words: &[String]) -> Option<&str> {
    let (program, args) = words.split_first()?;
    match Args::parse(args, "-d").operands[..] {
        [name] if is_among(program, "read mapfile readarray") => Some(name),
        _ => None,
    }
}
