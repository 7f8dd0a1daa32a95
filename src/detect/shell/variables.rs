//! What sets a shell's variables, and which of them the programs that it starts get.

use std::rc::Rc;

use super::conditions;
use super::interpreter::Shell;
use super::process::ProcessNote;
use super::script::{ShellScript, children};
use super::state::{FIELD_BREAK, Variable};
use super::words::expand;
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::tree::Node;

/// `name=value`, as a command of its own.
pub fn set(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>) {
    let (name, variable) = assignment(shell, script, node);
    shell.store(&name, variable);
}

pub fn unset(shell: &mut Shell<'_>, script: &ShellScript, node: Node<'_>) {
    let names: Vec<&str> = node.named_children().map(|name| &script.text[name.byte_range()]).collect();
    for name in &names {
        match names[0] {
            "-f" => drop(Rc::make_mut(&mut shell.state.functions).remove(*name)),
            _ => forget(shell, name.trim_matches(['"', '\'']).split('[').next().unwrap_or_default()),
        }
    }
}

/// Arithmetic such as `((count++))` and `let count+=1` may change each variable that it names.
pub fn calculate(shell: &mut Shell<'_>, text: &str) {
    if text.contains("++") || text.contains("--") || text.replace("==", "").contains('=') {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_$".contains(c));
        words
            .filter(|word| word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_'))
            .for_each(|name| forget(shell, name));
    }
}

/// `export`, `declare`, `local` and their like.
pub fn declare(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>) {
    let (text, parts) = (|node: Node<'_>| &script.text[node.byte_range()], children(node));
    let has_flag = |letter| parts.iter().any(|&part| text(part).starts_with('-') && text(part).contains(letter));
    let is_export = text(node).starts_with("export");
    if is_export && has_flag('n') {
        return unset(shell, script, node);
    }
    let is_local = ["local", "declare", "typeset"].iter().any(|word| text(node).starts_with(word)) && !has_flag('g');
    // These make the shell work out another value than the one that is assigned.
    let has_attribute = ['n', 'i', 'l', 'u', 'c'].into_iter().any(has_flag);
    for &part in parts.iter().filter(|&&part| !text(part).starts_with('-')) {
        if !matches!(part.kind(), "variable_name" | "variable_assignment") {
            expand(shell, script, part, true).iter().for_each(|words| declare_computed(shell, words));
            if has_attribute {
                shell.make_volatile(ANY_TEXT, Variable::any());
            }
            continue;
        }
        let name = text(part.child_by_field_name("name").unwrap_or(part));
        if is_local {
            shell.state.hide(name, shell.scope);
        }
        if part.kind() == "variable_assignment" {
            set(shell, script, part);
        } else if text(node).starts_with("local") {
            // A local starts with no value, and a program that the function starts gets it in place of an exported one.
            forget(shell, name);
            shell.state.set(name, None);
        }
        if has_flag('n') {
            // A `for` gives its variable a new target in each round.
            let keeps_target = !script.text.contains(&format!("for {name} "));
            refer(shell, name, part.kind() == "variable_assignment" && keeps_target);
        }
        if has_attribute {
            shell.make_volatile(name, Variable::any());
        }
        if is_export || has_flag('x') {
            shell.state.export(name);
        }
    }
}

/// After `local -n result=name`, an assignment to `result` sets `name`. One with no fixed target may set any variable.
fn refer(shell: &mut Shell<'_>, name: &str, has_target: bool) {
    let targets = shell.state.variables.get(name).filter(|_| has_target).cloned().unwrap_or_else(Variable::any);
    for target in targets.values.iter().filter_map(|target| target.split('[').next()) {
        shell.make_volatile(target, Variable::any());
        if !pattern::is_exact(target) {
            doubt_all(shell);
        }
    }
}

/// `export "$name=$value"` and `export $(cat ci.env)` may set each variable whose name fits.
fn declare_computed(shell: &mut Shell<'_>, words: &str) {
    for word in words.split(FIELD_BREAK) {
        let (name, value) = word.split_once('=').unwrap_or((word, ANY_TEXT));
        if pattern::is_exact(name) && word.contains('=') {
            shell.state.set(name, Some(Variable::new(vec![value.to_owned()], false)));
            shell.state.export(name);
        } else if !pattern::is_exact(name) {
            doubt_all(shell);
        }
    }
}

/// Code that is not read may have set any variable. What a variable held is still the best guess at a path, but it decides
/// no test any more, here or in a program.
pub fn doubt_all(shell: &mut Shell<'_>) {
    shell.sets_unknown_variables = true;
    Rc::make_mut(&mut shell.state.variables).values_mut().for_each(|variable| variable.is_sure = false);
    shell.state.exported.doubt_variables(|_| true);
    shell.state.exported.set_note(ProcessNote::DoubtsInherited, "");
}

/// Runs `work`, and then gives back what its `local` variables have hidden.
pub fn in_scope(shell: &mut Shell<'_>, work: impl FnOnce(&mut Shell<'_>)) {
    shell.scope += 1;
    work(shell);
    shell.state.end_scope(shell.scope);
    shell.scope -= 1;
}

/// Runs `work` with variables that hold for it alone, as in `MODE=full run_checks`.
pub fn with_exported(
    shell: &mut Shell<'_>,
    script: &Rc<ShellScript>,
    assignments: &[Node<'_>],
    work: impl FnOnce(&mut Shell<'_>),
) {
    if assignments.is_empty() {
        return work(shell);
    }
    in_scope(shell, |shell| {
        for &node in assignments {
            let (name, variable) = assignment(shell, script, node);
            shell.state.hide(&name, shell.scope);
            shell.state.set(&name, Some(variable));
            shell.state.export(&name);
        }
        work(shell);
    });
}

/// From here on, each variable that fits `name` may hold anything. The flags that were in `NODE_OPTIONS` go on counting,
/// since any flags at all would make the script unknown.
pub fn forget(shell: &mut Shell<'_>, name: &str) {
    if !pattern::is_exact(name) {
        let all = shell.state.variables.clone();
        all.keys()
            .filter(|own| pattern::is_exact(own) && pattern::matches(name, own))
            .for_each(|own| forget(shell, own));
    } else if name != "NODE_OPTIONS" {
        shell.store(name, Variable::any());
    }
}

/// The name that an assignment sets, and what that then holds.
fn assignment(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>) -> (String, Variable) {
    let text = &script.text[node.byte_range()];
    let target = node.child_by_field_name("name").map_or("", |name| &script.text[name.byte_range()]);
    let appends = text.get(target.len()..).is_some_and(|rest| rest.starts_with("+="));
    let (name, value) = (target.split('[').next().unwrap_or_default(), node.child_by_field_name("value"));
    let is_sure = !appends && name == target && conditions::is_sure(shell, text);
    let mut values = value.map_or_else(|| vec![String::new()], |value| expand(shell, script, value, true));
    match shell.state.variables.get(name) {
        Some(old) if appends => {
            let gap = if value.is_some_and(|value| value.kind() == "array") { FIELD_BREAK } else { "" };
            values = pattern::product(&old.values, &values, |old, new| [old, gap, new].concat());
        }
        // `steps[1]=a` leaves the other elements.
        Some(old) if name != target => values.extend_from_slice(&old.values),
        _ => {}
    }
    let variable = Variable::new(values, is_sure);
    shell.outline.iter_mut().for_each(|outline| outline.assigned.push((name.to_owned(), variable.pattern())));
    (name.to_owned(), variable)
}
