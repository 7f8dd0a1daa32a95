//! What a command prints, where its words alone tell, and the file to which that goes.

use std::sync::Arc;

use super::script::{ShellScript, children};
use crate::detect::pattern;
use crate::detect::tree::Node;

/// None unless the text is known exactly.
pub fn printed(words: &[String], input: Option<&Arc<str>>) -> Option<Arc<str>> {
    let (program, args) = words.split_first()?;
    // The shell may expand a glob, and shells differ in what `echo` makes of a backslash.
    let is_text = |word: &String| pattern::is_exact(word) && !word.starts_with('-') && !word.contains(['*', '\\']);
    match (program.as_str(), args) {
        ("cat", []) | ("tee", _) => input.cloned(),
        ("echo", _) if args.iter().all(is_text) => Some((args.join(" ") + "\n").into()),
        ("printf", [format, lines @ ..]) if format == r"%s\n" && lines.iter().all(is_text) => {
            Some((lines.join("\n") + "\n").into())
        }
        ("printf", [format]) => {
            Some(format.replace(r"\n", "\n")).filter(|text| is_text(text) && !text.contains('%')).map(Arc::from)
        }
        _ => None,
    }
}

/// The last of some redirects that takes standard output: its operand, and whether it appends.
pub fn redirected<'t>(script: &ShellScript, redirects: &[Node<'t>]) -> Option<(Node<'t>, bool)> {
    // The grammar puts those that follow `<<END` inside it.
    let all = redirects.iter().flat_map(|&redirect| [vec![redirect], children(redirect)].concat());
    all.filter(|redirect| redirect.kind() == "file_redirect").rev().find_map(|redirect| {
        let operator = script.text[redirect.byte_range()].trim_start_matches([' ', '1', '&']).strip_prefix('>')?;
        Some((redirect.child_by_field_name("destination").unwrap_or(redirect), operator.starts_with('>')))
    })
}
