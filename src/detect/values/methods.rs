//! Methods of strings, regular expressions and lists that call nothing back and change nothing.

use std::cell::RefCell;

use regex::{Regex, RegexBuilder};
use rustc_hash::FxHashMap;

use super::paths;
use super::term::{Kind, Term};
use super::{lists, operators};
use crate::detect::pattern::{self, ANY, ANY_TEXT};
use crate::model::limits;

/// `receiver.name(...args)`, all of them plain data.
pub fn call(name: &str, receiver: &Term, args: &[Term]) -> Term {
    let arg = |at: usize| args.get(at).cloned().unwrap_or_else(Term::undefined);
    receiver.each(&mut |receiver| match receiver.kind() {
        Kind::Text(text) | Kind::Url(text) => arg(0).each(&mut |first| text_method(text, name, first, &arg(1))),
        Kind::Regex(literal) if name == "test" => arg(0).each(&mut |text| {
            // A global one goes on from its last match, so it may miss a match that is there.
            let test = |(regex, is_global): (Regex, bool)| {
                Some(regex.is_match(text.exact_text()?)).filter(|&hit| !hit || !is_global)
            };
            Term::of_truth(compile(literal, text.as_text().unwrap_or_default()).and_then(test))
        }),
        Kind::Regex(_) if name == "exec" => call("match", &arg(0), std::slice::from_ref(receiver)),
        Kind::List if args.len() < 2 => list_method(receiver, name, &arg(0)),
        Kind::Undefined | Kind::Null => Term::undefined(),
        _ => Term::unknown(),
    })
}

fn list_method(list: &Term, name: &str, first: &Term) -> Term {
    let parts = list.operands();
    let is_wanted = |element: &Term| operators::compare(element, first, operators::equals).truth();
    let is_absent = || parts.is_empty() || is_wanted(&lists::elements(list)) == Some(false);
    let found = || parts.iter().position(|part| lists::is_single(part) && is_wanted(part) == Some(true));
    match name {
        "join" | "toString" => {
            let separators = if first.is_nullish() { vec![",".into()] } else { first.texts() };
            let joined = |words: Vec<String>| separators.iter().map(move |separator| words.join(separator));
            // Words may come in any order. The pieces of one name may not: `pieces.reverse().join('')`.
            let makes_name = separators.iter().any(|separator| !separator.contains([' ', '\n', ',', ';']));
            let part = |part: &Term| match part.kind() {
                Kind::Many if makes_name => paths::repeated(part.operand(0)),
                _ => part.clone(),
            };
            Term::of_texts(lists::word_lists(&lists::list(parts.iter().map(part))).into_iter().flat_map(joined))
        }
        "includes" | "has" => Term::of_truth(found().map(|_| true).or_else(|| is_absent().then_some(false))),
        "indexOf" if is_absent() => Term::number(-1),
        "indexOf" => {
            let is_first =
                |&at: &usize| parts[..at].iter().all(|part| lists::is_single(part) && is_wanted(part) == Some(false));
            found().filter(is_first).map_or_else(Term::unknown, |at| Term::number(at as i64))
        }
        _ => Term::unknown(),
    }
}

/// A JavaScript regex literal, compiled to run on `text`, and whether it is global. None for look-around and the like.
///
/// Unlike `JsRegex`, this never backtracks: it runs on every string that a program may compute.
fn compile(literal: &str, text: &str) -> Option<(Regex, bool)> {
    thread_local!(static COMPILED: RefCell<FxHashMap<Box<str>, Option<Regex>>> = RefCell::default());
    let (source, flags) = literal.strip_prefix('/')?.rsplit_once('/').filter(|(_, flags)| !flags.contains('y'))?;
    // `\w` matches `é` in Rust, and not in JavaScript.
    let has_ascii_class = || [r"\w", r"\W", r"\d", r"\D", r"\b", r"\B"].iter().any(|class| source.contains(class));
    if text.chars().any(|letter| !letter.is_ascii() && letter != ANY) && has_ascii_class() {
        return None;
    }
    let build = || {
        let mut builder = RegexBuilder::new(source);
        builder.case_insensitive(flags.contains('i')).multi_line(flags.contains('m'));
        builder.dot_matches_new_line(flags.contains('s')).size_limit(1 << 20).build().ok()
    };
    let regex = COMPILED.with_borrow_mut(|compiled| compiled.entry(literal.into()).or_insert_with(build).clone());
    Some((regex?, flags.contains('g')))
}

fn text_method(text: &str, name: &str, first: &Term, second: &Term) -> Term {
    let is_exact = pattern::is_exact(text);
    let test =
        |holds: &dyn Fn(&str) -> bool| Term::of_truth(first.exact_text().map(holds).filter(|&holds| holds || is_exact));
    let result = match (name, first.kind()) {
        ("toString" | "valueOf" | "normalize", _) => Some(text.to_owned()),
        ("startsWith" | "endsWith" | "includes", _) if !second.is_nullish() => None,
        ("startsWith", _) => return test(&|part| text.starts_with(part)),
        ("endsWith", _) => return test(&|part| text.ends_with(part)),
        ("includes", _) => return test(&|part| text.contains(part)),
        ("split", _) if text == ANY_TEXT || !second.is_nullish() => return lists::any_number_of(Term::text(ANY_TEXT)),
        ("split", separator) => {
            return split(text, separator).unwrap_or_else(|| lists::any_number_of(Term::text(ANY_TEXT)));
        }
        _ if text == ANY_TEXT && name != "concat" => None,
        ("repeat", _) => return paths::repeated(&Term::text(text)),
        ("trim", _) => Some(text.trim().to_owned()),
        ("trimEnd", _) => Some(text.trim_end().to_owned()),
        ("trimStart", _) => Some(text.trim_start().to_owned()),
        ("toLowerCase", _) => Some(text.to_lowercase()),
        ("toUpperCase", _) => Some(text.to_uppercase()),
        ("concat", _) => {
            let parts = [Term::text(text), first.clone(), second.clone()];
            return operators::concat(&parts[..if second.is_nullish() { 2 } else { 3 }]);
        }
        ("match", Kind::Regex(literal)) if is_exact => return groups(literal, text).unwrap_or_else(Term::unknown),
        ("replace" | "replaceAll", wanted) => {
            let replaced = second.texts().into_iter().map(|new| replace(text, wanted, &new, name == "replaceAll"));
            return replaced.map(|text| text.map_or_else(Term::unknown, Term::text)).collect();
        }
        ("slice" | "substring", Kind::Number(start)) if is_exact && text.is_ascii() => {
            let length = text.len() as i64;
            let place = |bound: i64| if bound < 0 && name == "slice" { length + bound } else { bound }.max(0) as usize;
            let end = if second.is_nullish() { Some(length) } else { second.as_number() };
            // `substring` swaps bounds that are the wrong way round.
            let end = end.filter(|&end| name == "slice" || *start <= end);
            end.map(|end| text.chars().take(place(end)).skip(place(*start)).collect())
        }
        _ => None,
    };
    result.map_or_else(Term::unknown, Term::text)
}

/// What `text.match(regex)` gives, unless the regex is global or names its groups.
fn groups(literal: &str, text: &str) -> Option<Term> {
    let (regex, is_global) = compile(literal, text)?;
    let Some(found) = regex.captures(text) else { return Some(Kind::Null.into()) };
    let groups = found.iter().map(|group| group.map_or_else(Term::undefined, |group| Term::text(group.as_str())));
    (!is_global && regex.capture_names().all(|name| name.is_none())).then(|| lists::list(groups))
}

fn split(text: &str, separator: &Kind) -> Option<Term> {
    let pieces: Vec<&str> = match separator {
        Kind::Text(separator) if separator.is_empty() => text.split_inclusive(|_| true).collect(),
        Kind::Text(separator) if !separator.contains(ANY) => text.split(&**separator).collect(),
        // What a group matches would be a piece too.
        Kind::Regex(literal) => {
            compile(literal, text).filter(|(regex, _)| regex.captures_len() == 1)?.0.split(text).collect()
        }
        _ => return None,
    };
    // A wildcard may hold further separators.
    let part = |piece: &str| if piece.contains(ANY) { lists::many(Term::text(piece)) } else { Term::text(piece) };
    (pieces.len() <= limits::ALTERNATIVES).then(|| lists::list(pieces.into_iter().map(part)))
}

fn replace(text: &str, wanted: &Kind, new: &str, all: bool) -> Option<String> {
    if (text.len() + 1).saturating_mul(new.len().max(1)) > 16 * limits::TEXT_BYTES || new.contains('$') {
        return None;
    }
    match wanted {
        Kind::Text(wanted) if !wanted.contains(ANY) => {
            Some(text.replacen(&**wanted, new, if all { usize::MAX } else { 1 }))
        }
        Kind::Regex(literal) => {
            compile(literal, text).map(|(regex, global)| regex.replacen(text, usize::from(!global), new).into_owned())
        }
        _ => None,
    }
}
