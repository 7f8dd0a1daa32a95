//! The byte scan: every place where a load or a spawn can be. It may over-report, and must never under-report.
//!
//! It does not know comments or strings from code. Whatever it cannot read as a plain literal it calls computed.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::model::{Span, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HitKind {
    /// A load of a plain string, whose text has this span.
    Literal(Span),
    /// A load whose target needs the parser.
    Computed,
    /// A loader that is not called here, and may get another name.
    Loader,
    /// A mention that loads nothing, such as `require.resolve`.
    Mention,
}

#[derive(Clone, Copy, Debug)]
pub struct Hit {
    /// The offset of the keyword.
    pub at: u32,
    pub kind: HitKind,
}

/// The words by which a spawner or a tool's loader can be reached without an import.
const SPAWN_WORDS: [&str; 12] = [
    "_compile",
    "AsyncFunction",
    "spawnSync",
    "execFile",
    "execSync",
    "execve",
    "runMain",
    "pipe",
    "$",
    "Worker",
    "Actual",
    "meta.glob",
];

static FINDERS: LazyLock<[Finder<'static>; 3]> = LazyLock::new(|| ["import", "from", "equire"].map(Finder::new));
static SPAWN_FINDERS: LazyLock<[Finder<'static>; 12]> = LazyLock::new(|| SPAWN_WORDS.map(Finder::new));

/// The places where a load can be, in order.
pub fn loads(text: &str) -> Vec<Hit> {
    let bytes = text.as_bytes();
    let [import, from, require] = &*FINDERS;
    let mut hits = Vec::new();
    let mut add = |at: usize, kind: Option<HitKind>| hits.extend(kind.map(|kind| Hit { at: at as u32, kind }));
    for at in import.find_iter(bytes).filter(|&at| is_word(bytes, at, 6)) {
        let next = skip_trivia(bytes, at + 6);
        add(at, import_use(bytes, next));
    }
    for at in from.find_iter(bytes).filter(|&at| is_word(bytes, at, 4)) {
        let kind = specifier(bytes, skip_trivia(bytes, at + 4));
        add(at, kind.map(|kind| if takes_only_types(&bytes[..at]) { HitKind::Mention } else { kind }));
    }
    for at in require.find_iter(bytes) {
        let (before, end) = (&bytes[..at], at + 6);
        if before.ends_with(b"createR") || before.ends_with(b"__non_webpack_r") {
            add(at, Some(HitKind::Loader));
        } else if before.ends_with(b"r") && is_word(bytes, at - 1, 7) {
            add(at - 1, require_use(bytes, at - 1, end));
        }
    }
    hits.sort_unstable_by_key(|hit| hit.at);
    hits
}

/// The places where code can start a process or run other code with nothing imported for it, in no order.
pub fn spawns(text: &str) -> impl Iterator<Item = u32> {
    let called = |word: &'static str| {
        word_offsets(text, word).filter(move |&at| text[at + word.len()..].trim_start().starts_with('('))
    };
    let globals = word_offsets(text, "Bun").chain(word_offsets(text, "Deno"));
    let others = called("eval").chain(called("Function")).chain(word_offsets(text, "getBuiltinModule"));
    globals.chain(others).map(|at| at as u32).chain(spawn_words(text))
}

/// Which file of `queries` has a form.
#[derive(Clone, Copy)]
pub enum QueryFile {
    Name,
    Expression,
}

/// The places where a form of the queries can be, in no order.
pub fn forms(text: &str) -> impl Iterator<Item = (usize, QueryFile)> {
    let bytes = text.as_bytes();
    let opens_string = |&at: &usize| text[..at].ends_with(['\'', '"', '`']);
    // Before the dot of `module.parent.require` a comment may end, with `*/` or with its line.
    let is_of_module = |object: &str| {
        let object = object.trim_end_matches([' ', '?']);
        ["parent", "main", "mainModule", "*/"].iter().any(|end| object.ends_with(end))
            || object.ends_with(char::is_whitespace)
    };
    let is_hidden_require = move |&at: &usize| {
        let (before, after) = (&text[..at], &text[at + "require".len()..]);
        opens_string(&at) && before[..at - 1].ends_with("eval(")
            || before.trim_end().strip_suffix('.').is_some_and(is_of_module) && after.starts_with('(')
    };
    let requires = word_offsets(text, "require").filter(is_hidden_require);
    let imports = memchr::memmem::find_iter(bytes, "return import(").filter(opens_string);
    let names = memchr::memmem::find_iter(bytes, "createRequire").map(|at| (at, QueryFile::Name));
    let spawns = spawn_words(text).map(|at| at as usize).filter_map(|at| match bytes[at] {
        b'$' | b'W' | b'm' => None,
        _ if bytes[at..].starts_with(b"AsyncFunction") => None,
        _ if bytes[at..].starts_with(b"pipe") => Some((at, QueryFile::Expression)),
        _ => Some((at, QueryFile::Name)),
    });
    requires.chain(imports).map(|at| (at, QueryFile::Expression)).chain(names).chain(spawns)
}

fn spawn_words(text: &str) -> impl Iterator<Item = u32> {
    let bytes = text.as_bytes();
    let found =
        SPAWN_FINDERS.iter().flat_map(move |finder| finder.find_iter(bytes).map(move |at| (finder.needle(), at)));
    let can_spawn = move |&(word, at): &(&[u8], usize)| match word {
        b"$" => {
            let next = skip_trivia(bytes, at + 1);
            let has_options = bytes.get(next) == Some(&b'(') && bytes.get(skip_trivia(bytes, next + 1)) == Some(&b'{');
            is_word(bytes, at, 1) && (bytes.get(next) == Some(&b'`') || has_options || is_comment(bytes, next))
        }
        b"Worker" => {
            let before = bytes[..at].trim_ascii_end();
            let may_follow_comment =
                before.ends_with(b"*/") || bytes[before.len()..at].iter().any(|&byte| byte != b' ');
            is_word(bytes, at, 6) && (before.ends_with(b"new") || may_follow_comment)
        }
        b"pipe" => {
            let next = skip_trivia(bytes, at + 4);
            let first = if bytes.get(next) == Some(&b'(') { skip_trivia(bytes, next + 1) } else { next };
            bytes[..at].trim_ascii_end().ends_with(b".") && matches!(bytes.get(first), Some(b'`' | b'"' | b'\'' | b'/'))
        }
        b"_compile" => bytes[..at].ends_with(b".") && is_word(bytes, at, word.len()),
        b"AsyncFunction" => {
            is_word(bytes, at, word.len()) && bytes.get(skip_trivia(bytes, at + word.len())) == Some(&b'(')
        }
        b"Actual" => bytes[..at].ends_with(b"import") || bytes[..at].ends_with(b"require"),
        _ => true,
    };
    found.filter(can_spawn).map(|(_, at)| at as u32)
}

/// Whether the text before a `from` is `import type { … }`, from the start of a line and with nothing but names in it.
fn takes_only_types(before: &[u8]) -> bool {
    let Some(names) = before.strip_suffix(b"} ") else { return false };
    let open = names.iter().rposition(|&byte| !is_word_byte(byte) && !byte.is_ascii_whitespace() && byte != b',');
    let head = &names[..open.map_or(0, |open| open + 1)];
    let line = head.strip_suffix(b"import type {").or(head.strip_suffix(b"export type {"));
    line.is_some_and(|line| matches!(line, [] | [.., b'\n' | b'\r']))
}

/// Whether the load at an offset is the `from` after a list of names, as in `import { a, b } from`.
pub fn lists_names(text: &str, at: u32) -> bool {
    let (before, rest) = text.split_at(at as usize);
    rest.starts_with("from") && before.trim_end().ends_with('}')
}

/// The text of the quoted string that follows the keyword at an offset, if it has a backslash.
pub fn escaped_string(text: &str, at: u32) -> Option<Span> {
    let bytes = text.as_bytes();
    let next = skip_trivia(bytes, at as usize + word_at(bytes, at as usize).len());
    let start = if bytes.get(next) == Some(&b'(') { skip_trivia(bytes, next + 1) } else { next };
    let quote = *bytes.get(start).filter(|quote| matches!(quote, b'"' | b'\''))?;
    let mut end = start + 1;
    while *bytes.get(end).filter(|_| end < start + limits::LOOKAHEAD_BYTES)? != quote {
        end += if bytes[end] == b'\\' { 2 } else { 1 };
    }
    bytes[start..end].contains(&b'\\').then(|| Span::new(start + 1, end))
}

/// Whether the line of an offset starts as a top-level import does. It is then so likely code that asking costs more.
pub fn is_unindented_statement(text: &str, at: u32) -> bool {
    const NEARBY: usize = 256;
    let from = (at as usize).saturating_sub(NEARBY);
    let start = memchr::memrchr(b'\n', &text.as_bytes()[from..at as usize]).map_or(0, |end| from + end + 1);
    ["import ", "export ", "} from ", "const ", "var "].iter().any(|opening| text[start..].starts_with(opening))
}

/// What follows the word `import` at `next`.
fn import_use(bytes: &[u8], next: usize) -> Option<HitKind> {
    match bytes.get(next) {
        Some(b'(') => call(bytes, next),
        Some(b'.') => {
            matches!(word_at(bytes, skip_trivia(bytes, next + 1)), b"defer" | b"source").then_some(HitKind::Loader)
        }
        _ => specifier(bytes, next),
    }
}

fn require_use(bytes: &[u8], start: usize, end: usize) -> Option<HitKind> {
    let next = skip_trivia(bytes, end);
    let before = &bytes[..start];
    let word = word_at(bytes, next);
    match bytes.get(next) {
        Some(b'(') => call(bytes, next),
        Some(b'.') => {
            let member = skip_trivia(bytes, next + 1);
            let may_call = matches!(word_at(bytes, member), b"call" | b"apply" | b"bind") || is_comment(bytes, member);
            Some(if may_call { HitKind::Loader } else { HitKind::Mention })
        }
        Some(b'"' | b'\'' | b'`') if next == end => {
            let opener = before.split_last()?.1.trim_ascii_end();
            let is_key = opener.ends_with(b"[") && bytes.get(skip_trivia(bytes, end + 1)) == Some(&b']');
            (is_key || opener.ends_with(b"eval(")).then_some(HitKind::Loader)
        }
        Some(b'-') if next == end => None,
        // Prose: in code, no other word follows on the same line.
        _ if !matches!(word, b"" | b"as" | b"satisfies") && bytes[end..next].iter().all(|&b| b == b' ') => None,
        _ if before.ends_with(b"typeof ") => Some(HitKind::Mention),
        _ => Some(HitKind::Loader),
    }
}

/// The call whose `(` is at `open`.
fn call(bytes: &[u8], open: usize) -> Option<HitKind> {
    let literal = plain_string(bytes, skip_trivia(bytes, open + 1))
        .filter(|text| matches!(bytes.get(skip_trivia(bytes, text.end as usize + 1)), Some(b')' | b',')));
    Some(literal.map_or(HitKind::Computed, HitKind::Literal))
}

/// The string of a static import, if one starts at `at`.
fn specifier(bytes: &[u8], at: usize) -> Option<HitKind> {
    let Some(&quote @ (b'"' | b'\'')) = bytes.get(at) else {
        return is_comment(bytes, at).then_some(HitKind::Computed);
    };
    if let Some(text) = plain_string(bytes, at) {
        return Some(HitKind::Literal(text));
    }
    let stop = bytes[at + 1..].iter().find(|&&b| b == quote || matches!(b, b'\\' | b'\n' | b'\r'));
    stop.filter(|&&b| b == b'\\').map(|_| HitKind::Computed)
}

/// The text of the string that starts at `at`, if it is on one line and has no escape or placeholder.
fn plain_string(bytes: &[u8], at: usize) -> Option<Span> {
    let quote = *bytes.get(at).filter(|quote| matches!(quote, b'"' | b'\'' | b'`'))?;
    let stops = |&b: &u8| b == quote || matches!(b, b'\\' | b'\n' | b'\r') || (quote == b'`' && b == b'$');
    let end = at + 1 + bytes[at + 1..].iter().position(stops)?;
    (bytes[end] == quote).then(|| Span::new(at + 1, end))
}

/// The offset of the next byte that is neither space nor comment. Other scripts' spaces count as space.
/// It stops at a comment that reaches past `limits::LOOKAHEAD_BYTES`, behind which anything may follow.
pub fn skip_trivia(bytes: &[u8], mut at: usize) -> usize {
    let horizon = at + limits::LOOKAHEAD_BYTES;
    loop {
        at += match bytes.get(at..).unwrap_or_default() {
            [b' ' | b'\t'..=b'\r', ..] => 1,
            [b'/', kind @ (b'/' | b'*'), rest @ ..] => {
                let near = &rest[..rest.len().min(horizon.saturating_sub(at))];
                let length = match kind {
                    b'/' => line_length(near),
                    _ => memchr::memmem::find(near, b"*/").map_or(near.len(), |end| end + 2),
                };
                if length == near.len() && length < rest.len() {
                    return at;
                }
                2 + length
            }
            rest => match wide_space(rest) {
                0 => return at,
                width => width,
            },
        }
    }
}

fn is_comment(bytes: &[u8], at: usize) -> bool {
    matches!(bytes.get(at..), Some([b'/', b'/' | b'*', ..]))
}

/// The bytes before the next line end, U+2028 and U+2029 included.
pub fn line_length(bytes: &[u8]) -> usize {
    let ends_line =
        |&at: &usize| !matches!(bytes[at..], [0xE2, ..]) || matches!(bytes[at..], [_, 0x80, 0xA8 | 0xA9, ..]);
    memchr::memchr3_iter(b'\n', b'\r', 0xE2, bytes).find(ends_line).unwrap_or(bytes.len())
}

/// The width of the non-ASCII space that `bytes` starts with, or 0.
pub fn wide_space(bytes: &[u8]) -> usize {
    match bytes {
        [0xC2, 0xA0, ..] => 2,
        [0xE2, 0x80, 0x80..=0x8B | 0xA8 | 0xA9 | 0xAF, ..]
        | [0xE2, 0x81, 0x9F | 0xA0, ..]
        | [0xE1, 0x9A, 0x80, ..]
        | [0xE3, 0x80, 0x80, ..]
        | [0xEF, 0xBB, 0xBF, ..] => 3,
        _ => 0,
    }
}

#[inline]
pub fn is_word_byte(byte: u8) -> bool {
    // The tokenizer asks this of most bytes, and a table has no branch to mispredict.
    static IS_WORD_BYTE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0_u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
            byte += 1;
        }
        table
    };
    IS_WORD_BYTE[byte as usize]
}

/// How many of the first bytes may be part of a word, and whether all of those are ASCII.
#[inline]
pub fn word_length(bytes: &[u8]) -> (usize, bool) {
    // Sixteen bytes are judged at once, which spares a mispredicted branch at the end of each word.
    if let Some(chunk) = bytes.first_chunk::<16>() {
        let ends = chunk.map(|byte| u8::from(!(byte.is_ascii_alphanumeric() | (byte == b'_') | (byte == b'$'))));
        let length = u128::from_le_bytes(ends).trailing_zeros() as usize / 8;
        if chunk.get(length).is_some_and(u8::is_ascii) {
            return (length, true);
        }
    }
    let length = bytes.iter().position(|&byte| !is_word_byte(byte) && byte.is_ascii()).unwrap_or(bytes.len());
    (length, bytes[..length].is_ascii())
}

/// Whether the `length` bytes at `at` are a whole word.
pub fn is_word(bytes: &[u8], at: usize, length: usize) -> bool {
    let joins = |byte: Option<&u8>| byte.is_some_and(|&byte| is_word_byte(byte));
    !joins(bytes[..at].last()) && !joins(bytes.get(at + length))
}

/// Where `word` stands in `text` as a whole word.
pub fn word_offsets<'a>(text: &'a str, word: &'a str) -> impl Iterator<Item = usize> + 'a {
    memchr::memmem::find_iter(text.as_bytes(), word).filter(move |&at| is_word(text.as_bytes(), at, word.len()))
}

pub fn word_at(bytes: &[u8], at: usize) -> &[u8] {
    let rest = bytes.get(at..).unwrap_or_default();
    &rest[..rest.iter().position(|&byte| !is_word_byte(byte)).unwrap_or(rest.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kinds(text: &str) -> Vec<String> {
        let show = |hit: &Hit| match hit.kind {
            HitKind::Literal(span) => text[span.range()].to_owned(),
            kind => format!("{kind:?}"),
        };
        loads(text).iter().map(show).collect()
    }

    #[test]
    fn literals_are_read_through_comments() {
        assert_eq!(kinds("import a from /* x */ 'a'; import \"b\"; require // y\n (`c`)"), ["a", "b", "c"]);
    }

    #[test]
    fn whatever_is_not_a_plain_literal_needs_the_parser() {
        assert_eq!(kinds(r"import('a' + b); require(`${c}`); import 'd\u0041'"), ["Computed"; 3]);
        assert_eq!(
            kinds("r = require; createRequire(x); eval('require'); require.bind(x); m['require']"),
            ["Loader"; 5]
        );
    }

    #[test]
    fn a_comment_too_long_to_look_through_may_hide_a_load() {
        let gap = format!("/*{}*/", " ".repeat(limits::LOOKAHEAD_BYTES));
        assert_eq!(kinds(&format!("import {gap} 'a'; require{gap}('b')")), ["Computed", "Loader"]);
    }

    #[test]
    fn only_a_plain_import_of_types_is_passed_over() {
        assert_eq!(kinds("import type { A,\n B as C } from 'a'\nexport type { D } from 'b'"), ["Mention"; 2]);
        assert_eq!(kinds("import { // import type {\n a } from 'a'\nimport { type B, c } from 'b'"), ["a", "b"]);
    }

    #[test]
    fn prose_and_longer_words_are_no_hits() {
        assert!(
            kinds("// we require a name from the imports\nrequired(x); {'require': 1} // require-await").is_empty()
        );
    }
}
