//! The tests that a script's own arguments and variables decide, such as `[ "$1" = full ]`. Any other may go either way.

use std::rc::Rc;

use super::script::{ShellScript, children};
use super::state::Shell;
use super::words::expand;
use crate::detect::pattern::{self, ANY_TEXT, glob};
use crate::detect::tree::Node;

/// One branch of an `if` or a `case`: whether it is taken once those before it were not, and its code.
pub type Branch<'t> = (Option<bool>, Vec<Node<'t>>);

/// Whether a command succeeds.
pub fn holds(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>) -> Option<bool> {
    let text = |node: Node<'_>| &script.text[node.byte_range()];
    let mut parts: Vec<Node<'_>> = node.children().collect();
    match node.kind() {
        "test_command" if text(node).starts_with('[') && parts.len() == 3 => return holds(shell, script, parts[1]),
        "command" if let [word] = parts[..] => return value(shell, script, word)?.parse().ok(),
        "command" if text(*parts.first()?) == "test" => _ = parts.remove(0),
        "list" | "negated_command" | "binary_expression" | "unary_expression" => {}
        _ => return None,
    }
    // Without quotes an empty word is no operand at all: `[ -n $EMPTY ]` succeeds.
    let mut operand =
        |word| value(shell, script, word).filter(|it| !it.is_empty() || text(word).starts_with(['"', '\'']));
    match parts[..] {
        [not, inner] if text(not) == "!" => holds(shell, script, inner).map(|holds| !holds),
        [test, word] if matches!(text(test), "-z" | "-n") => Some(operand(word)?.is_empty() == (text(test) == "-z")),
        [left, sign, right] => match text(sign) {
            "=" | "==" => Some(value(shell, script, left)? == value(shell, script, right)?),
            "!=" => Some(operand(left)? != operand(right)?),
            "&&" => {
                if holds(shell, script, left)? {
                    holds(shell, script, right)
                } else {
                    Some(false)
                }
            }
            "||" => {
                if !holds(shell, script, left)? {
                    holds(shell, script, right)
                } else {
                    Some(true)
                }
            }
            "-eq" | "-ne" | "-gt" => {
                let [left, right] = [operand(left)?, operand(right)?].map(|word| word.parse::<i64>().ok());
                Some(match text(sign) {
                    "-eq" => left? == right?,
                    "-ne" => left? != right?,
                    _ => left? > right?,
                })
            }
            _ => None,
        },
        _ => None,
    }
}

pub fn branches_of_if<'t>(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'t>) -> Vec<Branch<'t>> {
    let is_clause = |child: &Node<'_>| matches!(child.kind(), "elif_clause" | "else_clause");
    let branch = |clause: Node<'t>| {
        let code: Vec<Node<'t>> = children(clause).into_iter().filter(|child| !is_clause(child)).collect();
        let then = clause.children().find(|child| child.kind() == "then");
        let outcome =
            match code.iter().filter(|part| then.is_some_and(|then| part.end_byte() <= then.start_byte())).count() {
                0 if clause.kind() == "else_clause" => Some(true),
                1 => holds(shell, script, code[0]),
                _ => None,
            };
        (outcome, code)
    };
    [node].into_iter().chain(children(node).into_iter().filter(is_clause)).map(branch).collect()
}

pub fn branches_of_case<'t>(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'t>) -> Vec<Branch<'t>> {
    // `;&` falls through to the next branch.
    let is_plain = !script.text[node.byte_range()].contains(";&") && !script.text.contains("nocasematch");
    let subject = node.child_by_field_name("value").filter(|_| is_plain).and_then(|word| value(shell, script, word));
    let fits = |glob: Node<'_>| {
        let glob = &script.text[glob.byte_range()];
        let bare = glob.trim_matches(['"', '\'']);
        let is_simple = bare
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_:.=".contains(&byte) || byte == b'*' && bare == glob);
        subject.as_ref().filter(|_| is_simple).map(|word| pattern::matches(&bare.replace('*', ANY_TEXT), word))
    };
    let branch = |item: Node<'t>| {
        let answers: Vec<Option<bool>> = item.children_by_field_name("value").map(fits).collect();
        (answers.contains(&Some(true)).then_some(true).or((!answers.contains(&None)).then_some(false)), children(item))
    };
    children(node).into_iter().filter(|child| child.kind() == "case_item").map(branch).collect()
}

/// The script's arguments, where each is known and is one word.
pub fn arguments(shell: &Shell<'_>) -> Option<Vec<String>> {
    let args = &shell.state.process.args;
    let is_known = args.iter().all(|arg| pattern::is_exact(arg) && !glob::is_glob(arg))
        && shell.state.other_args.is_empty()
        && !shell.state.variables.contains_key("#shifted");
    (is_known && shell.is_certain()).then(|| args.clone())
}

/// Notes whether a variable surely has the value that `word` has just given it.
pub fn note_assignment(shell: &mut Shell<'_>, script: &ShellScript, name: &str, word: Option<&str>) {
    let is_sure = word.is_some_and(|word| is_sure(shell, script, word));
    if let Some(values) = shell.state.variables.get(name).filter(|_| is_sure).cloned() {
        shell.state.variables_mut().insert(sure_key(name), values);
    } else if shell.state.variables.contains_key(&sure_key(name)) {
        shell.state.variables_mut().remove(&sure_key(name));
    }
}

fn sure_key(name: &str) -> String {
    format!("#sure {name}")
}

/// The one value of a word such as `"${1:-fast}"`.
fn value(shell: &mut Shell<'_>, script: &Rc<ShellScript>, word: Node<'_>) -> Option<String> {
    let text = &script.text[word.byte_range()];
    if text.trim_matches('"') == "$#" {
        return arguments(shell).map(|args| args.len().to_string());
    }
    is_sure(shell, script, text).then_some(())?;
    // The grammar reads `--full` as an expression.
    if text.starts_with("--") && !text.contains(['$', '"', '\'', '\\', '*', '?', '[']) {
        return Some(text.to_owned());
    }
    let position = text.trim_matches('"').strip_prefix('$').and_then(|name| name.trim_matches(['{', '}']).parse().ok());
    if position.is_some_and(|position: usize| arguments(shell).is_some_and(|args| position > args.len())) {
        return Some(String::new());
    }
    let [value] = <[String; 1]>::try_from(expand(shell, script, word, true)).ok()?;
    (pattern::is_exact(&value) && !value.contains(['*', '?', '[', '(', ' '])).then_some(value)
}

/// Whether a word has the value that it expands to, whichever way the script came here. A loop is not read round by round,
/// so nothing in it has.
fn is_sure(shell: &Shell<'_>, script: &ShellScript, word: &str) -> bool {
    let variables = &shell.state.variables;
    let is_sure = |rest: &str| {
        let name = rest
            .trim_start_matches('{')
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .next()
            .unwrap_or_default();
        match name.parse::<usize>() {
            Ok(position) => position > 0 && shell.state.other_args.is_empty() && !variables.contains_key("#shifted"),
            Err(_) => {
                !name.is_empty()
                    && variables.get(name) == variables.get(&sure_key(name))
                    && !may_change_unseen(&script.text, name)
            }
        }
    };
    shell.is_certain() && !word.contains('`') && word.split('$').skip(1).all(is_sure)
}

/// Whether a script may set a variable other than by an assignment, as in `((name = 1))` and `local -n other=name`.
fn may_change_unseen(script: &str, name: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    script.match_indices(name).any(|(at, _)| {
        let line = script[..at].rsplit('\n').next().unwrap_or_default();
        let is_bare =
            !line.ends_with(|c| is_word(c) || c == '$' || c == '{') && !script[at + name.len()..].starts_with(is_word);
        is_bare && ["((", "let ", "-n "].iter().any(|setter| line.contains(setter))
    })
}
