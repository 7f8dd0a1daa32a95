//! A shell's functions. Each runs where it is called, with that call's arguments.

use std::rc::Rc;

use super::interpreter::{BlockKind, Shell};
use super::script::ShellScript;
use super::state::{Arguments, FunctionBody};
use super::variables::in_scope;
use crate::detect::pattern::ANY_TEXT;
use crate::detect::tree::Node;
use crate::model::limits;

pub fn define(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>) {
    let (Some(name), Some(body)) = (node.child_by_field_name("name"), node.child_by_field_name("body")) else { return };
    let body = FunctionBody { script: script.clone(), range: body.byte_range() };
    let name = &script.text[name.byte_range()];
    Rc::make_mut(&mut shell.state.functions).insert(name.into(), vec![Some(body)]);
    if !shell.renew_traps(name) {
        shell.add(script, node, None);
    }
}

/// Any program may be missing. Bash and zsh then give its words to a function of a fixed name, in a subshell.
pub fn call_for_missing(shell: &mut Shell<'_>, words: &[String]) {
    for name in ["command_not_found_handle", "command_not_found_handler"] {
        let bodies = shell.state.functions.get(name).filter(|_| shell.running.iter().all(|call| call[0] != name));
        for body in bodies.cloned().into_iter().flatten().flatten() {
            shell.apart(|shell| call(shell, &body, &[&[name.to_owned()], words].concat(), false));
        }
    }
}

/// Runs a body of the function that the first of the `words` names. `is_sure` says that of its arguments.
pub fn call(shell: &mut Shell<'_>, FunctionBody { script, range }: &FunctionBody, words: &[String], is_sure: bool) {
    // A call inside another of the same function decides no test, so it stands for all deeper ones with its arguments.
    let outer_calls: Vec<&Vec<String>> = shell.running.iter().filter(|call| call[0] == words[0]).collect();
    let depth = outer_calls.len();
    let words = if depth < limits::SHELL_ROUNDS { words.to_vec() } else { vec![words[0].clone(), ANY_TEXT.to_owned()] };
    if outer_calls.iter().skip(1).any(|call| **call == words) {
        return;
    }
    let outer = std::mem::replace(&mut shell.state.arguments, Arguments::new(&words[1..], is_sure));
    shell.running.push(words);
    let run = |shell: &mut Shell<'_>| {
        let body = script.tree.node_around(range.clone());
        // In `f() { …; } < file`, each call opens the file.
        let redirects = body.parent().into_iter().flat_map(|function| function.children_by_field_name("redirect"));
        redirects.for_each(|redirect| shell.visit(script, redirect));
        shell.within(BlockKind::Call, |shell| shell.visit(script, body));
    };
    in_scope(shell, |shell| if depth == 0 { run(shell) } else { shell.doubtfully(run) });
    shell.state.arguments = outer;
    shell.running.pop();
}
