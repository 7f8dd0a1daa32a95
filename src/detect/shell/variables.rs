//! What sets a shell's variables, and which of them the programs that it starts get.

use std::rc::Rc;

use super::conditions;
use super::script::{ShellScript, children};
use super::state::{Shell, Variables};
use super::words::{FIELD_BREAK, expand};
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::tree::Node;
use crate::model::limits;

/// `name=value`, as a command of its own.
pub fn set(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>) {
    // What is exported already stays so. Nobody sets `NODE_OPTIONS` for the shell alone, and `set -a` exports it.
    let (name, value) = assign(shell, script, node);
    if name == "NODE_OPTIONS" || shell.exported(&name).is_some() {
        export(shell, &name, &value);
    }
}

pub fn unset(shell: &mut Shell<'_>, script: &ShellScript, node: Node<'_>) {
    children(node).into_iter().for_each(|name| forget(shell, &script.text[name.byte_range()]));
}

/// `export`, `declare`, `local` and their like.
pub fn declare(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>) {
    let (text, parts) = (|node: Node<'_>| &script.text[node.byte_range()], children(node));
    let has_flag = |letter| parts.iter().any(|&part| text(part).starts_with('-') && text(part).contains(letter));
    let is_export = text(node).starts_with("export");
    if is_export && has_flag('n') {
        return unset(shell, script, node);
    }
    if ["local", "declare", "typeset"].iter().any(|word| text(node).starts_with(word)) && !has_flag('g') {
        for &part in &parts {
            let name = text(part.child_by_field_name("name").unwrap_or(part));
            shell.hidden.push((name.to_owned(), shell.state.variables.get(name).cloned()));
            // A local starts with no value, and a program that the function starts gets it in place of an exported one.
            if part.kind() == "variable_name" && text(node).starts_with("local") {
                shell.state.variables_mut().remove(name);
            }
            forget_exported(shell, name);
        }
    }
    for &part in parts.iter().filter(|part| part.kind() == "variable_assignment") {
        let (name, value) = assign(shell, script, part);
        // After `local -n result=name`, an assignment to `result` sets `name`.
        if has_flag('n') {
            forget(shell, &value);
        }
        if is_export || has_flag('x') {
            export(shell, &name, &value);
        }
    }
}

/// Runs `work` with variables that hold for it alone, as in `MODE=full run_checks`.
pub fn with_exported<T>(
    shell: &mut Shell<'_>,
    given: &[(String, String)],
    work: impl FnOnce(&mut Shell<'_>) -> T,
) -> T {
    let mut outer = Vec::new();
    for (name, value) in given {
        outer.push((name, shell.exported(name), shell.state.variables_mut().insert(name.clone(), vec![value.clone()])));
        shell.state.process.set_variable(name, value);
    }
    let result = work(shell);
    for (name, exported, values) in outer.into_iter().rev() {
        let absent = if name == "NODE_OPTIONS" { "" } else { ANY_TEXT };
        shell.state.process.set_variable(name, exported.as_deref().unwrap_or(absent));
        shell.state.variables_mut().remove(name);
        shell.state.variables_mut().extend(values.map(|values| (name.clone(), values)));
    }
    result
}

/// From here on, a variable may hold anything.
pub fn forget(shell: &mut Shell<'_>, name: &str) {
    if name != "NODE_OPTIONS" {
        shell.state.variables_mut().insert(name.to_owned(), vec![ANY_TEXT.to_owned()]);
        forget_exported(shell, name);
    }
}

/// The flags that were in `NODE_OPTIONS` go on counting, since any flags at all would make the script unknown.
fn forget_exported(shell: &mut Shell<'_>, name: &str) {
    if name != "NODE_OPTIONS" && shell.exported(name).is_some() {
        export(shell, name, ANY_TEXT);
    }
}

/// Gives each variable the values too that it had at earlier places, from which the script may have come straight here.
pub fn merge(shell: &mut Shell<'_>, earlier: Vec<Variables>) {
    for (name, old) in earlier.iter().flat_map(|variables| variables.iter()) {
        if let Some(new) = shell.state.variables.get(name).filter(|&new| new != old && !name.starts_with('#')) {
            let all = new.iter().chain(old.iter().filter(|value| !new.contains(value))).cloned().collect();
            store(shell, name, all);
            forget_exported(shell, name);
        }
    }
}

/// A variable that only some `ways` through a conditional set may still be empty: `[ "$DRY" ] && run=echo; $run node a.js`.
pub fn join(shell: &mut Shell<'_>, script: &ShellScript, before: &Variables, ways: &[Vec<Node<'_>>]) {
    if Rc::ptr_eq(before, &shell.state.variables) {
        return;
    }
    let text = |part: &Node<'_>| &script.text[part.byte_range()];
    let leaves = |&last: &Node<'_>| {
        let last = last.named_children().last().filter(|_| last.kind() == "compound_statement").unwrap_or(last);
        matches!(text(&last).split(' ').next(), Some("exit" | "return"))
    };
    let goes_on: Vec<_> = ways.iter().filter(|way| !way.last().is_some_and(leaves)).collect();
    let sets = |way: &[Node<'_>], name: &str| way.iter().any(|part| text(part).contains(&format!("{name}=")));
    // A test of the variable itself makes the assignment its default: `[ -z "$name" ] && name=a`.
    let is_tested = |name: &str| {
        ways.iter().filter_map(|way| way.first()).any(|test| {
            let (sign, rest) = text(test).split_once("-z ").unwrap_or_default();
            !sign.contains('!') && rest.trim_start_matches(['"', '$', '{']).starts_with(name)
        })
    };
    for (name, values) in shell.state.variables.clone().iter() {
        let is_new = !before.contains_key(name) && !name.starts_with('#');
        if is_new && !is_tested(name) && goes_on.iter().any(|way| !sets(way, name)) {
            let inherited = shell.inherited(name).unwrap_or_default();
            store(
                shell,
                name,
                values.iter().filter(|value| **value != inherited).chain([&inherited]).cloned().collect(),
            );
        }
    }
}

fn store(shell: &mut Shell<'_>, name: &str, values: Vec<String>) {
    let is_small = values.len() <= limits::COMBINATIONS && values.iter().all(|value| value.len() <= limits::TEXT_BYTES);
    shell.state.variables_mut().insert(name.to_owned(), if is_small { values } else { vec![ANY_TEXT.to_owned()] });
}

fn export(shell: &mut Shell<'_>, name: &str, value: &str) {
    shell.state.process.set_variable(name, if shell.branches > 0 { ANY_TEXT } else { value });
}

/// Gives the name, and the value as one pattern.
pub fn assign(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>) -> (String, String) {
    let name = node.child_by_field_name("name").map_or("", |name| &script.text[name.byte_range()]);
    let appends = script.text[node.byte_range()].get(name.len()..).is_some_and(|rest| rest.starts_with("+="));
    let name = name.split('[').next().unwrap_or_default().to_owned();
    let value = node.child_by_field_name("value");
    let mut values = value.map_or_else(|| vec![String::new()], |value| expand(shell, script, value, true));
    let old = shell.state.variables_mut().remove(&name).unwrap_or_default();
    if appends && !old.is_empty() {
        let gap = if value.is_some_and(|value| value.kind() == "array") { FIELD_BREAK } else { "" };
        values = pattern::product(&old, &values, |old, new| [old, gap, new].concat());
    }
    if shell.branches > 0 {
        values.extend(old.into_iter().filter(|old| !values.contains(old)).collect::<Vec<_>>());
    }
    let single = if let [value] = &values[..] { value.clone() } else { pattern::widen(&values) };
    store(shell, &name, values);
    conditions::note_assignment(shell, script, &name, Some(&script.text[node.byte_range()]).filter(|_| !appends));
    shell.outline.iter_mut().for_each(|outline| outline.assigned.push((name.clone(), single.clone())));
    (name, single)
}
