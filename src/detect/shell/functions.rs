//! A shell's functions. Each runs where it is called, with that call's arguments.

use std::rc::Rc;

use super::script::ShellScript;
use super::state::Shell;
use super::variables::merge;
use crate::detect::tree::Node;

pub fn define(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>) {
    let (Some(name), Some(body)) = (node.child_by_field_name("name"), node.child_by_field_name("body")) else { return };
    let is_certain = shell.branches + shell.doubts == 0;
    let bodies = shell.functions.entry(script.text[name.byte_range()].to_owned()).or_default();
    // A definition that may not run leaves the earlier ones standing.
    bodies.retain(|(own, range)| !is_certain && (*range != body.byte_range() || own.text != script.text));
    bodies.push((script.clone(), body.byte_range()));
}

/// Runs the function that the first of the `words` names.
pub fn call(shell: &mut Shell<'_>, words: &[String]) {
    let (name, args) = (&words[0], &words[1..]);
    // A function that calls itself is followed once more, where it has other arguments.
    if shell.running.iter().any(|call| call == words)
        || shell.running.iter().filter(|call| call[0] == *name).count() > 1
    {
        return;
    }
    shell.running.push(words.to_vec());
    let bodies = shell.functions[name].clone();
    let outer_args = std::mem::replace(&mut shell.state.process.args, args.to_vec());
    let outer_other_args = std::mem::take(&mut shell.state.other_args);
    let outer_returns = std::mem::take(&mut shell.returned_from);
    let (outer_locals, outer_doubts) = (shell.hidden.len(), shell.doubts);
    for (script, range) in &bodies {
        let run = |shell: &mut Shell<'_>| shell.visit(script, script.tree.node_around(range.clone()));
        if bodies.len() == 1 { run(shell) } else { shell.maybe(run) }
    }
    let returned_from = std::mem::replace(&mut shell.returned_from, outer_returns);
    merge(shell, returned_from);
    for (name, values) in shell.hidden.drain(outer_locals..).rev() {
        shell.state.variables_mut().remove(&name);
        shell.state.variables_mut().extend(values.map(|values| (name, values)));
    }
    (shell.state.process.args, shell.state.other_args, shell.doubts) = (outer_args, outer_other_args, outer_doubts);
    shell.running.pop();
}
