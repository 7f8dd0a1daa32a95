//! Strings with wildcards: what is known of a specifier, a path or a word of a command line.

pub mod glob;
pub mod regex;

use crate::model::limits;
pub use crate::model::path::ANY;

pub const ANY_TEXT: &str = "\u{10FFFD}";

/// The system's folder for temporary files. Where it lies is not known, but it holds nothing of the repo.
pub const TEMPORARY: &str = "\u{10FFFD}/os.tmpdir";

pub fn is_exact(pattern: &str) -> bool {
    pattern.is_ascii() || !pattern.contains(ANY)
}

/// The pattern as people read it, with `*` for each wildcard.
pub fn show(pattern: &str) -> String {
    pattern.replace(ANY, "*")
}

/// The pattern for each file that a glob such as `gates/*.mjs` fits.
pub fn of_glob(glob: &str) -> String {
    glob.replace("**/", "*").replace('*', ANY_TEXT)
}

pub fn concat(left: &str, right: &str) -> String {
    let right = if left.ends_with(ANY) { right.trim_start_matches(ANY) } else { right };
    [left, right].concat()
}

/// What stands before the first wildcard.
pub fn prefix(pattern: &str) -> &str {
    pattern.split(ANY).next().unwrap_or_default()
}

/// What stands after the last wildcard.
pub fn suffix(pattern: &str) -> &str {
    pattern.rsplit(ANY).next().unwrap_or_default()
}

/// Unlike in `config::name_matches`, `*` and `?` are plain text here.
pub fn matches(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once(ANY) else { return pattern == text };
    let (middle, last) = rest.rsplit_once(ANY).unwrap_or(("", rest));
    let between = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    middle.split(ANY).fold(between, |text, part| text?.split_once(part).map(|(_, after)| after)).is_some()
}

/// One pattern that covers all of `patterns`: their common start and end, around a wildcard.
pub fn widen<S: AsRef<str>>(patterns: &[S]) -> String {
    let Some(first) = patterns.first().map(AsRef::as_ref) else { return ANY_TEXT.to_owned() };
    fn common(pairs: impl Iterator<Item = (char, char)>) -> usize {
        pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
    }
    let all = || patterns.iter().map(AsRef::as_ref);
    let start = all().fold(first, |start, other| match other.starts_with(start) {
        true => start,
        false => &start[..common(start.chars().zip(other.chars()))],
    });
    let end = all().map(|other| &other[start.len()..]).fold(&first[start.len()..], |end, other| {
        &end[end.len() - common(end.chars().rev().zip(other.chars().rev()))..]
    });
    concat(&concat(start, ANY_TEXT), end)
}

/// Every `join` of a left and a right string. Where they would be too many, the larger side is widened first.
pub fn product(
    left: &[impl AsRef<str>],
    right: &[impl AsRef<str>],
    join: impl Fn(&str, &str) -> String,
) -> Vec<String> {
    if left.len() * right.len() <= limits::ALTERNATIVES {
        let join = &join;
        return left.iter().flat_map(|a| right.iter().map(move |b| join(a.as_ref(), b.as_ref()))).collect();
    }
    if left.len() > right.len() {
        let left = widen(left);
        right.iter().map(|b| join(&left, b.as_ref())).collect()
    } else {
        let right = widen(right);
        left.iter().map(|a| join(a.as_ref(), &right)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wild(text: &str) -> String {
        text.replace('*', ANY_TEXT)
    }

    #[test]
    fn wildcards_match_any_run() {
        assert!(matches(&wild("a/*/c*.js"), "a/b/b/c.js"));
        assert!(!matches(&wild("ab*ba"), "aba"));
        assert!(!matches(&wild("a*x*z"), "abz"));
    }

    #[test]
    fn widening_covers_every_member() {
        assert_eq!(show(&widen(&["l/de.json", "l/é.json"])), "l/*.json");
        assert!(["aa", "aaa"].iter().all(|text| matches(&widen(&["aa", "aaa"]), text)));
    }
}
