//! The parts of a file that an evaluation asked for, so that the rest need not be parsed.

use std::collections::BTreeSet;

use super::scan::{is_word, skip_trivia, word_at};
use crate::model::Span;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wanted {
    /// Spans that are kept whole: hits, and the functions whose result was asked for.
    pub spans: BTreeSet<Span>,
    /// Names whose value was asked for, each with the scope to look in.
    pub values: BTreeSet<(Box<str>, Span)>,
    /// Names of which every use matters.
    pub uses: BTreeSet<Box<str>>,
}

impl Wanted {
    /// The spans of `text` to keep, sorted.
    pub(super) fn places(&self, text: &str) -> Vec<Span> {
        let mut places: Vec<Span> = self.spans.iter().copied().collect();
        let point = |at: usize| Span::new(at, at + 1);
        for (name, scope) in &self.values {
            let scoped = text.get(scope.range()).unwrap_or(text);
            let start = if scoped.len() == text.len() { 0 } else { scope.start as usize };
            let writes = word_offsets(scoped, name).filter(|&at| may_write(scoped.as_bytes(), at, name.len()));
            places.extend(writes.map(|at| point(start + at)));
        }
        for name in &self.uses {
            places.extend(word_offsets(text, name).map(point));
        }
        places.sort_unstable();
        places
    }
}

/// Where `word` stands in `text` as a whole word.
pub fn word_offsets<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    memchr::memmem::find_iter(text.as_bytes(), word).filter(move |&at| is_word(text.as_bytes(), at, word.len()))
}

/// False only where the name is plainly a property, or is plainly read: called, or asked for a member.
fn may_write(bytes: &[u8], at: usize, length: usize) -> bool {
    let before = bytes[..at].trim_ascii_end();
    let next = skip_trivia(bytes, at + length);
    if bytes[..at].ends_with(b".") && !before.ends_with(b"..") && !before.ends_with(b"module.") {
        return false;
    }
    match bytes.get(next) {
        Some(b'(') => may_declare_function(before, &bytes[before.len()..at]),
        Some(b'.') => {
            let (mut end, mut member) = (next, &b""[..]);
            while bytes.get(end) == Some(&b'.') && !word_at(bytes, end + 1).is_empty() {
                member = word_at(bytes, end + 1);
                end = skip_trivia(bytes, end + 1 + member.len());
            }
            match bytes.get(end..).unwrap_or_default() {
                [b'(', ..] => super::MUTATORS.iter().any(|name| name.as_bytes() == member),
                [b'=' | b'!', b'=', ..] | [b')' | b';' | b':', ..] => false,
                rest @ [b',' | b'}', ..] => may_be_in_pattern(rest),
                _ => true,
            }
        }
        _ => true,
    }
}

/// How far the text around a name is searched for what the name belongs to.
const NEARBY: usize = 256;

/// Whether `function` can be the last word of `before`, with a comment behind it or not.
fn may_declare_function(before: &[u8], gap: &[u8]) -> bool {
    let ends_keyword = |code: &[u8]| code.ends_with(b"function") || code.ends_with(b"*") || code.ends_with(b"/");
    let near = &before[before.len().saturating_sub(NEARBY)..];
    let comments = || memchr::memmem::find_iter(near, "//");
    ends_keyword(before)
        || gap.iter().any(|byte| matches!(byte, b'\n' | b'\r'))
            && comments().any(|at| near[..at].trim_ascii_end().ends_with(b"function"))
}

/// Whether a bracket that closes in `rest` is assigned to, as in `[a.b, c] = list`.
fn may_be_in_pattern(rest: &[u8]) -> bool {
    let near = rest.iter().take(NEARBY).take_while(|byte| !matches!(byte, b';' | b')'));
    near.enumerate().filter(|(_, byte)| matches!(byte, b']' | b'}')).any(|(at, _)| {
        let next = skip_trivia(rest, at + 1);
        matches!(rest.get(next..), Some([b'=', second, ..]) if *second != b'=') || word_at(rest, next) == b"of"
    })
}
