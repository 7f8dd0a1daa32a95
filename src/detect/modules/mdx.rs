//! The JavaScript of an MDX file.

use std::collections::BTreeSet;

use crate::detect::shell::is_among;

/// The text with all but its `import` and `export` blocks blanked, so that offsets and lines stay as they are.
///
/// Prose may use what those blocks declare, as in `<Chart />` or `{total()}`. A default export that is added at the end
/// stands for those uses. A load in an expression stays in its place, and that export hands on what it gives.
pub fn code_of(text: &str) -> String {
    let (mut code, mut prose) = (String::with_capacity(text.len()), String::new());
    let mut fence: Option<&str> = None;
    // How many brackets are open in the current block. A blank line ends a block only outside them.
    let mut block: Option<isize> = None;
    let (mut braces, mut loads) = (0, Vec::new());
    for line in text.split_inclusive(['\n', '\r']) {
        let marks = line.trim_start();
        let marks = &marks[..marks.len() - marks.trim_start_matches(['`', '~']).len()];
        let is_blank = line.trim().is_empty() && !(line == "\n" && code.ends_with('\r'));
        match (fence, block) {
            (Some(open), _) => fence = fence.filter(|_| !marks.starts_with(open)),
            (None, Some(depth)) => block = block.filter(|_| depth > 0 || !is_blank),
            (None, None) if marks.len() >= 3 && !line.trim_start()[marks.len()..].contains('`') => fence = Some(marks),
            (None, None) if line.starts_with("import ") || line.starts_with("export ") => block = Some(0),
            (None, None) => {
                prose += line;
                loads.extend(loads_in(line, &mut braces).into_iter().map(|at| code.len() + at));
            }
        }
        match &mut block {
            Some(depth) => {
                let count = |brackets: [char; 3]| line.matches(brackets).count().cast_signed();
                *depth += count(['(', '[', '{']) - count([')', ']', '}']);
                code += line;
            }
            None => code.extend(line.bytes().map(|byte| if matches!(byte, b'\n' | b'\r') { byte.into() } else { ' ' })),
        }
    }
    let tags = prose.split(['<', '{']).skip(1).map(|tag| tag.split(['>', '}']).next().unwrap_or_default());
    let declared: BTreeSet<&str> = names(&code).collect();
    let mut used: BTreeSet<String> =
        tags.flat_map(names).filter(|name| declared.contains(name)).map(str::to_owned).collect();
    let mut end = 0;
    for at in loads {
        if let Some(call) = call_at(&text[at..]).filter(|_| at > end) {
            end = at + call.len();
            code.replace_range(at..end, call);
            if code[..at].ends_with(' ') {
                code.replace_range(at - 1..at, ";");
            }
            used.insert(format!("mdxExpression({call})"));
        }
    }
    if used.is_empty() {
        return code;
    }
    format!("{code}\nexport default () => [{}]\n", Vec::from_iter(used).join(", "))
}

/// The offsets of the loads in a line of prose that stand between braces. `braces` counts those that are open.
fn loads_in(line: &str, braces: &mut usize) -> Vec<usize> {
    let (mut found, mut is_sample) = (Vec::new(), false);
    for (at, c) in line.char_indices() {
        let (before, rest) = line.split_at(at);
        match c {
            '`' if *braces == 0 => is_sample = !is_sample,
            _ if is_sample || before.ends_with('\\') => {}
            '{' => *braces += 1,
            '}' => *braces = braces.saturating_sub(1),
            _ if *braces > 0 && (rest.starts_with("import(") || rest.starts_with("require(")) => {
                let is_comment = before.rsplit("*/").next().is_some_and(|open| open.contains("/*"));
                found.extend((!is_comment).then_some(at));
            }
            _ => {}
        }
    }
    found
}

/// The call with which a text starts.
fn call_at(text: &str) -> Option<&str> {
    let mut depth = 0;
    let end = text.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        c == ')' && depth == 0
    })?;
    Some(&text[..=end])
}

/// The words that could be variables.
fn names(text: &str) -> impl Iterator<Item = &str> {
    const RESERVED: &str = "await break case catch class const continue default delete do else export extends false finally for \
        function if import in instanceof let new null return static super switch this throw true try typeof var void while with yield";
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$');
    words.filter(|word| word.starts_with(|c: char| !c.is_numeric()) && !is_among(word, RESERVED))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_blocks_are_left_in_their_places() {
        let text = "# Café\r\n\r\nimport {\r\n\r\nA } from './a'\r\n\r\n```js\r\nimport 'b'\r\n```\r\n<A />\r\n";
        let code = code_of(text);
        assert_eq!(code.find("A } from"), text.find("A } from"));
        assert_eq!(code.split_whitespace().collect::<String>(), "import{A}from'./a'exportdefault()=>[A]");
    }
}
