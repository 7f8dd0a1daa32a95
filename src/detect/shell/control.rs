//! Lists, branches and loops. Each way runs on a copy of the state, and the copies are joined where the ways meet.

use std::rc::Rc;

use super::args::is_among;
use super::conditions;
use super::interpreter::{BlockKind, Shell};
use super::script::{ShellScript, children};
use super::state::{ShellState, Variable};
use super::words::word_lists;
use crate::detect::pattern::{self, ANY_TEXT, glob};
use crate::detect::tree::Node;
use crate::model::limits;

/// `a && b || c`, where nothing depends on its outcome.
pub fn run_list(shell: &mut Shell<'_>, script: &Rc<ShellScript>, list: Node<'_>, redirects: &[Node<'_>]) {
    let mut failed = run_test(shell, script, list, redirects);
    // After `mkdir -p out && cd out` a script counts on that folder. After `grep -q a b && cd out` it does not.
    let program = script.text[list.byte_range()].split(' ').next().unwrap_or_default();
    if shell.state.is_reached && is_among(program, "cd pushd mkdir rm") {
        failed.folders = shell.state.folders.clone();
    }
    shell.join(failed);
}

/// Runs a command and goes on where it has succeeded. Gives the state in which it has failed.
fn run_test(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>, redirects: &[Node<'_>]) -> ShellState {
    let inner = |shell: &mut Shell<'_>, part: Node<'_>, redirects: &[Node<'_>]| {
        shell.descend(script, part, |shell| run_test(shell, script, part, redirects)).unwrap_or(shell.state.clone())
    };
    let parts = || node.named_children().filter(|part| part.kind() != "comment").collect::<Vec<_>>();
    match node.kind() {
        _ if !shell.state.is_reached => shell.state.clone(),
        // The grammar gives a whole list the redirects of its last command.
        "list" if let [left, right] = parts()[..] => {
            let mut failed = inner(shell, left, &[]);
            if node.children().any(|child| child.kind() == "||") {
                let succeeded = std::mem::replace(&mut shell.state, failed);
                failed = inner(shell, right, redirects);
                shell.join(succeeded);
                return failed;
            }
            let right_failed = inner(shell, right, redirects);
            let succeeded = std::mem::replace(&mut shell.state, right_failed);
            shell.join(failed);
            std::mem::replace(&mut shell.state, succeeded)
        }
        "negated_command" if let [command] = parts()[..] => {
            let failed = inner(shell, command, redirects);
            std::mem::replace(&mut shell.state, failed)
        }
        // What follows `<<END` on its line stands inside that redirect, and has a say in the outcome.
        "redirected_statement"
            if let [body, own @ ..] = &parts()[..]
                && body.kind() == "list"
                && own.iter().all(|redirect| redirect.kind() == "file_redirect") =>
        {
            let failed = inner(shell, *body, own);
            run_redirects(shell, script, own);
            failed
        }
        _ => {
            let holds = conditions::holds(shell, script, node);
            match node.kind() {
                "list" => node.named_children().for_each(|part| shell.maybe(|shell| shell.visit(script, part))),
                _ => shell.visit_redirected(script, node, redirects),
            }
            let mut failed = shell.state.clone();
            shell.state.is_reached &= holds != Some(false);
            failed.is_reached &= holds != Some(true);
            if let Some((name, wants_text)) = conditions::tested_variable(script, node) {
                if wants_text { &mut shell.state } else { &mut failed }.note_filled(name);
            }
            failed
        }
    }
}

/// Runs the redirects of a command that has run. They took effect before it, so also where it has ended the script.
pub fn run_redirects(shell: &mut Shell<'_>, script: &Rc<ShellScript>, redirects: &[Node<'_>]) {
    let is_reached = std::mem::replace(&mut shell.state.is_reached, true);
    // The grammar puts the `|| exit` of `cat <<END || exit` inside the redirect.
    redirects.iter().for_each(|&redirect| shell.maybe(|shell| shell.visit(script, redirect)));
    shell.state.is_reached = is_reached;
}

pub fn run_if(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>) {
    let is_clause = |child: &Node<'_>| matches!(child.kind(), "elif_clause" | "else_clause");
    let mut ends = Vec::new();
    for clause in [node].into_iter().chain(node.named_children().filter(is_clause)) {
        let then = clause.children().find(|child| child.kind() == "then").map_or(0, |then| then.start_byte());
        let code = clause.named_children().filter(|child| !is_clause(child) && child.kind() != "comment");
        let (mut tests, body): (Vec<_>, Vec<_>) = code.partition(|part| part.end_byte() <= then);
        let last = tests.pop();
        tests.into_iter().for_each(|test| shell.visit(script, test));
        let failed = last.map(|test| run_test(shell, script, test, &[]));
        body.into_iter().for_each(|part| shell.visit(script, part));
        ends.extend(failed.map(|failed| std::mem::replace(&mut shell.state, failed)));
    }
    ends.into_iter().rev().for_each(|end| shell.join(end));
}

pub fn run_case(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>) {
    node.child_by_field_name("value").into_iter().for_each(|subject| shell.visit(script, subject));
    let items: Vec<Node<'_>> = node.named_children().filter(|child| child.kind() == "case_item").collect();
    // `;&` falls through to the next item.
    if script.text[node.byte_range()].contains(";&") {
        return items.into_iter().for_each(|item| shell.maybe(|shell| shell.visit_children(script, item)));
    }
    let mut ends = Vec::new();
    for (is_taken, &item) in conditions::items_taken(shell, script, node, &items).into_iter().zip(&items) {
        let mut passed = shell.state.clone();
        passed.is_reached &= is_taken != Some(true) || shell.outline.is_some();
        shell.state.is_reached &= is_taken != Some(false);
        shell.visit_children(script, item);
        ends.push(std::mem::replace(&mut shell.state, passed));
    }
    ends.into_iter().rev().for_each(|end| shell.join(end));
}

pub fn run_for(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>) {
    let listed: Vec<Node<'_>> = node.children_by_field_name("value").collect();
    let lists =
        if listed.is_empty() { shell.state.arguments.lists.clone() } else { word_lists(shell, script, &listed) };
    let mut values: Vec<String> = lists.concat().iter().map(|word| pattern::of_glob(word)).collect();
    let is_plain = |word: &String| pattern::is_exact(word) && !glob::is_glob(word);
    let is_entered = script.text[node.byte_range()].starts_with("for")
        && !listed.is_empty()
        && listed
            .iter()
            .map(|word| &script.text[word.byte_range()])
            .all(|word| !word.contains(['$', '`']) || conditions::is_sure(shell, word))
        && lists.iter().all(|list| list.iter().any(is_plain));
    values.extend(values.is_empty().then(|| ANY_TEXT.to_owned()));
    // However many they are, each is one word.
    let variable = Variable { values: values.into(), is_sure: false };
    let name = node.child_by_field_name("variable").map_or("", |name| &script.text[name.byte_range()]);
    shell.store(name, variable);
    run_loop(shell, is_entered, |shell| {
        node.child_by_field_name("body").into_iter().for_each(|it| shell.visit(script, it))
    });
}

/// A `while`, an `until` or a `for ((…))`.
pub fn run_while(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>, redirects: &[Node<'_>]) {
    // The `read` in `while read file; do …; done < <(find …)` gets the loop's input.
    let has_input = redirects.iter().any(|redirect| script.text[redirect.byte_range()].starts_with("< <("));
    run_loop(shell, true, |shell| {
        for (at, child) in node.named_children().enumerate() {
            match Some(child) == node.child_by_field_name("body") {
                true => shell.maybe(|shell| shell.visit(script, child)),
                false => shell.visit_redirected(script, child, if at == 0 && has_input { redirects } else { &[] }),
            }
        }
    });
}

/// Runs a loop's code until a round leaves nothing new for the next one.
fn run_loop(shell: &mut Shell<'_>, is_entered: bool, code: impl Fn(&mut Shell<'_>)) {
    let before = shell.state.clone();
    for round in 1.. {
        let (start, modes) = (shell.state.clone(), shell.mode_count());
        shell.doubtfully(|shell| shell.within(BlockKind::Loop, &code));
        if round > 1 {
            shell.state.drop_repeated_words(&start);
            shell.join(start.clone());
        }
        if start.covers(&shell.state) && shell.mode_count() == modes || shell.steps > limits::SCRIPT_NODES {
            break;
        } else if round >= limits::SHELL_ROUNDS {
            shell.state.widen_from(&start);
        }
    }
    if !is_entered {
        shell.join(before);
    }
}

/// Runs a loop over the script's arguments round by round, so that the switches which it sets are known. None where the
/// loop is of another kind, or has to go on as any loop does.
pub fn run_over_arguments(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>) -> Option<()> {
    let (field, text) = (|name| node.child_by_field_name(name), &script.text[node.byte_range()]);
    let (args, body) = (conditions::arguments(shell)?, field("body")?);
    (!["break", "continue"].iter().any(|jump| text.contains(jump))
        && !text.starts_with("until")
        && !text.starts_with("select"))
    .then_some(())?;
    let head = &script.text[node.start_byte()..body.start_byte()];
    if let Some(name) = field("variable").map(|name| &script.text[name.byte_range()]) {
        head.trim_end_matches([';', ' ', '\n']).ends_with(&format!(" {name} in \"$@\"")).then_some(())?;
        for arg in args {
            shell.store(name, Variable::new(vec![arg], true));
            shell.visit(script, body);
        }
        return Some(());
    }
    let test = children(node).into_iter().filter(|&child| child != body).collect::<Vec<_>>();
    let &[test] = &test[..] else { return None };
    for _ in 0..=args.len() {
        if !shell.state.is_reached || !head.contains("$#").then(|| conditions::holds(shell, script, test))?? {
            return Some(());
        }
        shell.visit(script, body);
    }
    None
}
