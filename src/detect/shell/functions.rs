//! A shell's functions. Each runs where it is called, with that call's arguments.

use std::rc::Rc;

use super::interpreter::{BlockKind, Shell};
use super::script::ShellScript;
use super::state::{Arguments, FunctionBody};
use super::variables::in_scope;
use crate::detect::tree::Node;

pub fn define(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>) {
    let (Some(name), Some(body)) = (node.child_by_field_name("name"), node.child_by_field_name("body")) else { return };
    let body = FunctionBody { script: script.clone(), range: body.byte_range() };
    Rc::make_mut(&mut shell.state.functions).insert(script.text[name.byte_range()].into(), vec![Some(body)]);
}

/// Runs a body of the function that the first of the `words` names.
pub fn call(shell: &mut Shell<'_>, FunctionBody { script, range }: &FunctionBody, words: &[String]) {
    // A function that calls itself is followed once more. That call decides no test, since it stands for all deeper ones.
    let depth = shell.running.iter().filter(|name| **name == words[0]).count();
    if depth > 1 {
        return;
    }
    shell.running.push(words[0].clone());
    let outer = std::mem::replace(&mut shell.state.arguments, Arguments::new(&words[1..]));
    let run = |shell: &mut Shell<'_>| {
        shell.within(BlockKind::Call, |shell| shell.visit(script, script.tree.node_around(range.clone())));
    };
    in_scope(shell, |shell| if depth == 0 { run(shell) } else { shell.doubtfully(run) });
    shell.state.arguments = outer;
    shell.running.pop();
}
