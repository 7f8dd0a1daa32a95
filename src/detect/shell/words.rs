//! Shell words to the strings that they may expand to.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::args::{is_among, locates};
use super::interpreter::{Invocation, Shell};
use super::script::{ShellScript, children};
use super::state::{Arguments, FIELD_BREAK, Variable};
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::tree::Node;
use crate::model::{limits, path};

/// A quoted word that is not known. Unlike a plain wildcard, it cannot stand for several words or for none.
pub const ONE_WORD: &str = "\u{10FFFD}\u{10FFFD}";

fn any() -> Vec<String> {
    vec![ANY_TEXT.to_owned()]
}

/// Drops each backslash that escapes one of `special`, or any character where that is None.
fn unescape(text: &str, special: Option<&str>) -> String {
    if !text.contains('\\') {
        return text.to_owned();
    }
    let mut plain = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let escaped = chars.next_if(|&next| c == '\\' && special.is_none_or(|special| special.contains(next)));
        plain.extend(Some(escaped.unwrap_or(c)).filter(|_| escaped != Some('\n')));
    }
    plain
}

/// Reads the `\x61`, `\u0061` and `\141` of `$'…'`.
fn with_codes_read(text: &str) -> Cow<'_, str> {
    static CODE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\(?:\\|x([[:xdigit:]]{1,2})|u([[:xdigit:]]{1,4})|([0-7]{1,3}))").expect("the pattern is valid")
    });
    CODE.replace_all(text, |found: &Captures<'_>| {
        let number = |(group, radix)| u32::from_str_radix(found.get(group)?.as_str(), radix).ok();
        let letter = [(1, 16), (2, 16), (3, 8)].into_iter().find_map(number).and_then(char::from_u32);
        letter.filter(|&letter| letter != '\\').map_or(r"\\".to_owned(), String::from)
    })
}

/// Every list of words that the nodes may expand to.
pub fn word_lists(shell: &mut Shell<'_>, script: &Rc<ShellScript>, nodes: &[Node<'_>]) -> Vec<Vec<String>> {
    let mut lists = vec![Vec::new()];
    let mut previous_end = None;
    for &node in nodes {
        let mut values = expand(shell, script, node, false);
        if !matches!(node.kind(), "string" | "raw_string" | "command_name") {
            let fields = values.iter().flat_map(|value| value.split(FIELD_BREAK));
            // The `{}` of `find -exec` is no glob.
            fields
                .filter(|field| field.contains(['*', '?', '[', '{']) && *field != "{}")
                .for_each(|glob| shell.look_at(glob));
        }
        if values.len() > 1
            && lists.len() * values.len() > if lists.len() > 1 { limits::COMBINATIONS } else { limits::ALTERNATIVES }
        {
            values = vec![pattern::widen(&values)];
        }
        if node.kind() == "string" && !script.text[node.byte_range()].contains(['@', '*']) {
            values.iter_mut().filter(|value| *value == ANY_TEXT).for_each(|value| ONE_WORD.clone_into(value));
        }
        let is_one_word =
            matches!(node.kind(), "string" | "raw_string") && !script.text[node.byte_range()].contains('@');
        // The grammar sometimes ends a word where the shell does not.
        let gap = previous_end.replace(node.end_byte()).and_then(|end| script.text.get(end..node.start_byte()));
        let is_escaped = |gap: &&str| gap.as_bytes().chunks(2).all(|pair| pair[0] == b'\\');
        let joint = gap.filter(is_escaped).map(|gap| unescape(gap, None));
        let add = |list: &mut Vec<String>, value: &str| {
            let value = joint.as_ref().map(|joint| list.pop().unwrap_or_default() + joint).unwrap_or_default() + value;
            list.extend(value.split(FIELD_BREAK).filter(|field| is_one_word || !field.is_empty()).map(str::to_owned));
        };
        if let [value] = &values[..] {
            lists.iter_mut().for_each(|list| add(list, value));
            continue;
        }
        let pairs = lists.iter().flat_map(|list| values.iter().map(move |value| (list.clone(), value)));
        lists = pairs.map(|(mut list, value)| (add(&mut list, value), list).1).collect();
    }
    lists
}

/// The values of a word. Commands that it substitutes are run on the way.
pub fn expand(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>, is_quoted: bool) -> Vec<String> {
    let values = shell.descend(script, node, |shell| expand_kind(shell, script, node, is_quoted));
    values
        .filter(|values| !values.is_empty() && values.iter().all(|value| value.len() <= limits::TEXT_BYTES))
        .unwrap_or_else(any)
}

fn expand_kind(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>, is_quoted: bool) -> Vec<String> {
    let text = &script.text[node.byte_range()];
    let given = shell.state.variables.get("IFS").filter(|_| !is_quoted).map(|given| given.values.clone());
    let split = |values: Vec<String>| {
        let usual = [" \t\n".to_owned()];
        let by = |value: &str, separators: &str| {
            let separators =
                if separators.is_empty() || !pattern::is_exact(separators) { &usual[0] } else { separators };
            value.replace(ONE_WORD, ANY_TEXT).replace(|c| separators.contains(c), FIELD_BREAK)
        };
        if is_quoted { values } else { pattern::product(&values, given.as_deref().unwrap_or(&usual), by) }
    };
    match node.kind() {
        "raw_string" => vec![text.get(1..text.len().saturating_sub(1)).unwrap_or_default().to_owned()],
        "ansi_c_string" => {
            let inner = text.get(2..text.len().saturating_sub(1)).unwrap_or_default();
            vec![unescape(&with_codes_read(inner).replace(r"\n", "\n").replace(r"\t", "\t"), None)]
        }
        "string" => pieces(shell, script, node, 1, true),
        "concatenation" | "command_name" => pieces(shell, script, node, 0, is_quoted),
        "array" => word_lists(shell, script, &children(node)).iter().map(|words| words.join(FIELD_BREAK)).collect(),
        "simple_expansion" => split(variable(shell, text.trim_start().trim_start_matches('$')).unwrap_or_else(any)),
        "expansion" => split(expansion(shell, script, node)),
        "command_substitution" => split(substitution(shell, script, node)),
        _ if node.named_child(0).is_some() => {
            shell.visit(script, node);
            any()
        }
        _ if text == "~" || text.starts_with("~/") => vec![home(shell) + &unescape(&text[1..], None)],
        _ if text.starts_with('~') => vec![pattern::concat(ANY_TEXT, &text[1..])],
        // Scripts written for Windows have backslashes in their paths.
        _ => vec![unescape(text, Some(" \t\n\\\"'$`&|;<>()*?[]{}#!~"))],
    }
}

pub fn home(shell: &mut Shell<'_>) -> String {
    match variable(shell, "HOME").as_deref() {
        Some([home]) => home.clone(),
        _ => ANY_TEXT.to_owned(),
    }
}

/// A word made of parts, without `trim` quotes at each end.
fn pieces(
    shell: &mut Shell<'_>,
    script: &Rc<ShellScript>,
    node: Node<'_>,
    trim: usize,
    is_quoted: bool,
) -> Vec<String> {
    let add_literal = |values: &mut Vec<String>, from: usize, to: usize| {
        if let Some(text) = script.text.get(from..to).filter(|text| !text.is_empty()) {
            *values = pattern::product(values, &[unescape(text, Some("\"\\$`\n"))], pattern::concat);
        }
    };
    let mut values = vec![String::new()];
    let mut from = node.start_byte() + trim;
    for part in node.named_children().filter(|part| part.kind() != "string_content") {
        // The grammar counts the spaces before an expansion as part of it.
        let start = part.end_byte() - script.text[part.byte_range()].trim_start().len();
        add_literal(&mut values, from, start);
        let mut own = expand(shell, script, part, is_quoted);
        // With `"$ROOT/a.js"` a script counts on a way that has set that variable.
        let is_base = values == [""] && script.text[part.end_byte()..].trim_start_matches('"').starts_with('/');
        if is_base && own.iter().any(|value| !value.is_empty()) {
            own.retain(|value| !value.is_empty());
        }
        values = pattern::product(&values, &own, pattern::concat);
        if values.iter().any(|value| value.len() > limits::TEXT_BYTES) {
            values = any();
        }
        from = part.end_byte();
    }
    add_literal(&mut values, from, node.end_byte().saturating_sub(trim));
    values
}

/// None for a variable that comes from outside.
fn variable(shell: &mut Shell<'_>, name: &str) -> Option<Vec<String>> {
    // It is the current folder only where no script above has moved to another package.
    if name == "INIT_CWD" {
        shell.look_at(ANY_TEXT);
    }
    let state = &shell.state;
    let &Arguments { ref lists, is_shifted, .. } = &*state.arguments;
    let lists = || lists.iter();
    let is_loose = |args: &[String], position| args.iter().take(position).any(|arg| is_shifted || arg == ANY_TEXT);
    let at = |args: &[String], position: usize| match is_loose(args, position) {
        true => args.iter().cloned().chain(is_shifted.then(String::new)).collect(),
        false => vec![args.get(position - 1).cloned().unwrap_or_default()],
    };
    let values = match (name, name.parse::<usize>()) {
        ("@" | "*", _) if is_shifted => {
            lists().flat_map(|args| (0..=args.len()).map(|from| args[from..].join(FIELD_BREAK))).collect()
        }
        ("@" | "*", _) => lists().map(|args| args.join(FIELD_BREAK)).collect(),
        ("0" | "BASH_SOURCE", _) => vec![shell.around.own_path.to_owned()],
        ("PWD" | "INIT_CWD", _) => state.folders.current.to_vec(),
        ("OLDPWD", _) => state.folders.previous.to_vec(),
        ("npm_execpath", _) => vec!["npm".to_owned()],
        (_, Ok(position @ 1..)) if lists().any(|args| position <= args.len() || is_loose(args, position)) => {
            lists().flat_map(|args| at(args, position)).collect()
        }
        (_, Ok(_)) => return None,
        _ => state.variables.get(name).map(|it| it.values.to_vec()).or_else(|| Some(vec![shell.exported(name)?]))?,
    };
    // The quotes around each use decide anew whether it is one word.
    let unmarked = |value: String| if pattern::is_exact(&value) { value } else { value.replace(ONE_WORD, ANY_TEXT) };
    Some(if name == "@" { values } else { values.into_iter().map(unmarked).collect() })
}

/// `${name}` with any operator.
fn expansion(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>) -> Vec<String> {
    let inner = script.text[node.byte_range()].trim_start().trim_start_matches("${");
    let inner = inner.strip_suffix('}').unwrap_or(inner);
    let length = inner.find(|c: char| !c.is_ascii_alphanumeric() && !"_@*".contains(c)).unwrap_or(inner.len());
    let (name, operator) = inner.split_at(length);
    let own_file = script.file.as_ref().filter(|_| name == "BASH_SOURCE").map(|file| vec![file.to_string()]);
    let known = own_file.or_else(|| variable(shell, name));
    let first = |list: String| list.split(FIELD_BREAK).next().unwrap_or_default().to_owned();
    let known = if operator.starts_with("[0]") { known.map(|all| all.into_iter().map(first).collect()) } else { known };
    let operator = ["[@]", "[*]", "[0]"].iter().fold(operator, |operator, index| operator.trim_start_matches(index));
    let operands =
        children(node).into_iter().skip(1).map(|operand| expand(shell, script, operand, true)).collect::<Vec<_>>();
    let operand = operands.iter().fold(vec![String::new()], |all, next| pattern::product(&all, next, pattern::concat));
    let sign = operator.trim_start_matches(':').chars().next();
    let values = match (sign, known) {
        (None | Some('?'), known) => known.unwrap_or_else(any),
        (Some('-' | '='), Some(known)) if !known.contains(&String::new()) => known,
        (Some('-' | '='), Some(known)) => known.into_iter().filter(|value| !value.is_empty()).chain(operand).collect(),
        // A missing argument is missing for sure. A variable may be set by the caller.
        (Some('-' | '='), None) if name.parse::<usize>().is_ok() => operand,
        (Some('-' | '='), None) if operand.iter().all(|program| locates(name, program)) => operand,
        (Some('-' | '='), None) => [any(), operand].concat(),
        (Some('+'), _) => [vec![String::new()], operand].concat(),
        // `"${@:2}"`
        _ if name == "@"
            && let Some(args) = shell.state.arguments.only()
            && let Some(start @ 1..) = operator.strip_prefix(':').and_then(|it| it.parse::<usize>().ok())
            && args.iter().take(start - 1).all(|arg| arg != ANY_TEXT) =>
        {
            vec![args.get(start - 1..).unwrap_or_default().join(FIELD_BREAK)]
        }
        (_, Some(known)) if operator == "%/*" => known.iter().map(|file| path::parent(file).to_owned()).collect(),
        _ => any(),
    };
    // `${name:=a}` assigns too.
    if sign == Some('=') {
        shell.store(name, Variable::new(values.clone(), false));
    }
    values
}

/// Runs `$(…)`, and gives its output where the last command only computes a path.
fn substitution(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>) -> Vec<String> {
    let before = shell.statements.len();
    shell.apart(|shell| shell.visit_children(script, node));
    let is_piped = script.text[node.byte_range()].contains('|');
    let runs = shell.statements.get(shell.latest_command..).filter(|_| !is_piped && shell.latest_command >= before);
    let output = |run: Option<&Invocation>| run.map_or(ANY_TEXT.to_owned(), |run| printed_path(shell, node, run));
    let mut outputs: Vec<String> = runs.into_iter().flatten().map(|run| output(run.invocation.as_ref())).collect();
    outputs.sort_unstable();
    outputs.dedup();
    if outputs.is_empty() { any() } else { outputs }
}

/// What a command in the substitution `node` prints.
fn printed_path(shell: &Shell<'_>, node: Node<'_>, last: &Invocation) -> String {
    let mut words = last.words.iter().map(String::as_str);
    let program = words.next().unwrap_or_default();
    let operands: Vec<&str> = words.filter(|word| !word.starts_with('-')).collect();
    match (program, &operands[..]) {
        ("pwd", _) => last.process.cwd.clone(),
        ("dirname", [file]) if pattern::is_exact(path::file_name(file)) => {
            Some(path::parent(file)).filter(|dir| !dir.is_empty()).unwrap_or(".").to_owned()
        }
        // Any new name will do to connect `cat > "$file"` with `node "$file"`.
        ("mktemp", _) if shell.outline.is_some() => {
            let ending = last.words.last().and_then(|word| path::file_name(word).rsplit_once('.'));
            format!("/tmp/mktemp-{}.{}", node.start_byte(), ending.map_or("tmp", |(_, ending)| ending))
        }
        ("mktemp", []) => format!("{}/tmp.{ANY_TEXT}", pattern::TEMPORARY),
        ("mktemp", [template]) => {
            let name =
                template.split_once("XXX").map(|(start, end)| [start, ANY_TEXT, end.trim_start_matches('X')].concat());
            let name = name.unwrap_or_else(|| pattern::concat(template, ANY_TEXT));
            // The usual templates start with `${TMPDIR:-/tmp}`, or have `-t` before them.
            match name.strip_prefix("/tmp/").or(name.strip_prefix(&format!("{ANY_TEXT}/"))) {
                Some(name) => format!("{}/{name}", pattern::TEMPORARY),
                None if last.words.iter().any(|word| is_among(word, "-t -dt")) => {
                    format!("{}/{name}", pattern::TEMPORARY)
                }
                None => last.process.locate(&name),
            }
        }
        ("realpath" | "readlink", [file]) => last.process.locate(file),
        ("which" | "command", [name]) => (*name).to_owned(),
        ("npm" | "yarn" | "pnpm", ["bin"]) => last.process.locate("node_modules/.bin"),
        ("yarn", ["bin", name]) => last.process.locate(&format!("node_modules/.bin/{name}")),
        ("git", ["rev-parse"]) if last.words.iter().any(|word| word == "--show-toplevel") => {
            shell.around.root.to_owned()
        }
        ("ls", [files]) if files.contains('*') => pattern::of_glob(files),
        _ => listed_paths(&last.words).unwrap_or_else(|| ANY_TEXT.to_owned()),
    }
}

/// The pattern of the paths that `find` or `grep -rl` prints.
pub fn listed_paths(words: &[String]) -> Option<String> {
    let (program, args) = words.split_first()?;
    match (program.as_str(), args) {
        ("find", _) if !args.iter().any(|word| word.starts_with("-exec") || word == "-printf") => {
            Some(found_files(args))
        }
        // With no slash, the pattern also fits an operand that is a file.
        ("grep", [flags, text, place]) if is_among(flags, "-rl -lr -Rl -lR") && !text.starts_with('-') => {
            let slash = if is_among(path::file_name(place), ". ..") { "/" } else { "" };
            (!place.starts_with('-')).then(|| pattern::concat(&(pattern::of_glob(place) + slash), ANY_TEXT))
        }
        _ => None,
    }
}

/// The pattern of the files that `find` comes to. What its arguments leave open is a wildcard.
pub fn found_files(words: &[String]) -> String {
    let names: Vec<&String> = words.windows(2).filter(|pair| pair[0] == "-name").map(|pair| &pair[1]).collect();
    // `-not -path a` only takes files away.
    let negates_name = |pair: &[String]| is_among(&pair[0], "! -not") && !is_among(&pair[1], "-path -type");
    let is_plain = !words.iter().any(|word| is_among(word, "-o -or")) && !words.windows(2).any(negates_name);
    let named = names.first().filter(|_| is_plain).map_or("", |name| name.trim_start_matches('*'));
    let folder = match words.iter().take_while(|word| !word.starts_with(['-', '(', '!'])).collect::<Vec<_>>()[..] {
        [] => ".",
        [folder] => folder,
        _ => "*",
    };
    format!("{folder}/*{named}").replace('*', ANY_TEXT)
}
