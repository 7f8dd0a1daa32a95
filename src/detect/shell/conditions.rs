//! The tests that a script's own arguments and variables decide, such as `[ "$1" = full ]`. Any other may go either way.

use std::rc::Rc;

use super::interpreter::Shell;
use super::process::ProcessNote;
use super::script::ShellScript;
use super::words::expand;
use crate::detect::pattern::{self, ANY_TEXT, glob};
use crate::detect::tree::Node;

/// The operands and the operator of `[ a = b ]` or `test -n a`.
fn test_parts<'t>(script: &ShellScript, node: Node<'t>) -> Option<Vec<Node<'t>>> {
    let text = |node: Node<'_>| &script.text[node.byte_range()];
    match node.kind() {
        "test_command" if text(node).starts_with('[') && node.children().count() == 3 => {
            let inner = node.named_child(0)?;
            test_parts(script, inner).or_else(|| Some(vec![inner]))
        }
        "command" if text(node.named_child(0)?) == "test" => Some(node.children().skip(1).collect()),
        "binary_expression" | "unary_expression" => Some(node.children().collect()),
        _ => None,
    }
}

/// The variable that a test such as `[ -z "$name" ]` asks about, with whether it succeeds for one that is not empty.
pub fn tested_variable<'s>(script: &'s ShellScript, node: Node<'_>) -> Option<(&'s str, bool)> {
    let text = |node: Node<'_>| &script.text[node.byte_range()];
    let (word, wants_text) = match test_parts(script, node)?[..] {
        [word] => (word, true),
        [test, word] if matches!(text(test), "-z" | "-n") => (word, text(test) == "-n"),
        _ => return None,
    };
    let name = text(word).strip_prefix("\"$")?.strip_suffix('"')?;
    let name = name.strip_prefix('{').map_or(name, |braced| braced.trim_end_matches(['}', '-', ':']));
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_').then_some((name, wants_text))
}

/// Whether a command succeeds.
pub fn holds(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>) -> Option<bool> {
    let text = |node: Node<'_>| &script.text[node.byte_range()];
    if let ("command", 1) = (node.kind(), node.children().count()) {
        return value(shell, script, node.named_child(0)?)?.parse().ok();
    }
    let parts = test_parts(script, node)?;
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

/// Whether each item of a `case` is taken, once those before it were not.
pub fn items_taken(
    shell: &mut Shell<'_>,
    script: &Rc<ShellScript>,
    case: Node<'_>,
    items: &[Node<'_>],
) -> Vec<Option<bool>> {
    let subject = case.child_by_field_name("value").filter(|_| !script.text.contains("nocasematch"));
    let subject = subject.and_then(|word| value(shell, script, word));
    let fits = |glob: &str| {
        let quoted = ['"', '\''].into_iter().find_map(|quote| glob.strip_prefix(quote)?.strip_suffix(quote));
        let is_simple =
            |byte: u8| byte.is_ascii_alphanumeric() || b"-_:.=".contains(&byte) || byte == b'*' && quoted.is_none();
        let bare = Some(quoted.unwrap_or(glob)).filter(|bare| bare.bytes().all(is_simple))?;
        if bare == "*" { Some(true) } else { Some(pattern::matches(&bare.replace('*', ANY_TEXT), subject.as_ref()?)) }
    };
    let is_taken = |item: &Node<'_>| {
        // The grammar makes several patterns of `*"text"*`.
        let end = item.children().find(|child| child.kind() == ")")?.start_byte();
        let globs = script.text[item.start_byte()..end].trim_start_matches('(').split('|');
        let answers: Vec<Option<bool>> = globs.map(|glob| fits(glob.trim())).collect();
        answers.contains(&Some(true)).then_some(true).or((!answers.contains(&None)).then_some(false))
    };
    items.iter().map(is_taken).collect()
}

/// The script's arguments, where each is known and is one word.
pub fn arguments(shell: &Shell<'_>) -> Option<Vec<String>> {
    let args = shell.state.arguments.only().filter(|_| shell.is_certain() && shell.state.arguments.is_sure)?;
    args.iter().all(|arg| pattern::is_exact(arg) && !glob::is_glob(arg)).then(|| args.to_vec())
}

/// The one value of a word such as `"${1:-fast}"`.
fn value(shell: &mut Shell<'_>, script: &Rc<ShellScript>, word: Node<'_>) -> Option<String> {
    let text = &script.text[word.byte_range()];
    if text.trim_matches('"') == "$#" {
        return arguments(shell).map(|args| args.len().to_string());
    }
    is_sure(shell, text).then_some(())?;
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

/// Whether a word has the value that it expands to, whichever way the script came here.
pub fn is_sure(shell: &Shell<'_>, word: &str) -> bool {
    let state = &shell.state;
    let is_sure = |rest: &str| {
        let rest = rest.trim_start_matches('{');
        match rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default() {
            _ if rest.starts_with(|c| matches!(c, '1'..='9' | '@')) => {
                state.arguments.is_sure && state.arguments.only().is_some()
            }
            "" | "0" => false,
            name => match state.variables.get(name) {
                Some(variable) => variable.is_sure,
                None => state.exported.note(ProcessNote::DoubtsInherited).is_none(),
            },
        }
    };
    shell.is_certain() && !word.contains('`') && word.split('$').skip(1).all(is_sure)
}
