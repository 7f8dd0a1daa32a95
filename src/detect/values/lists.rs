//! Lists and records as terms. The order of a list is kept where it is known, since commands are made from it.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::operators;
use super::term::{Input, Kind, Limit, Op, Term};
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::syntax::Operator;
use crate::model::limits;

/// A list of parts: elements, `spread`s and `many`s. One that grows too large keeps its elements and loses their order.
pub fn list(parts: impl IntoIterator<Item = Term>) -> Term {
    let mut flat = SmallVec::<[Term; 8]>::new();
    for part in parts {
        match (part.kind(), part.operands()) {
            (Kind::Spread | Kind::Many, [inner]) if inner.is_never() => {}
            (Kind::Spread, [inner]) if *inner.kind() == Kind::List => flat.extend(inner.operands().iter().cloned()),
            _ if part.size() > 3 * limits::TERM_SIZE => flat.push(all_rows(&part).unwrap_or(part)),
            _ => flat.push(part),
        }
    }
    let list = Term::new(Kind::List, flat);
    if list.size() > if list.has_symbols() { 4 * limits::TERM_SIZE } else { limits::DATA_SIZE / 16 } {
        Term::new(Kind::List, [many(elements(&list))])
    } else {
        list
    }
}

pub fn spread(list: Term) -> Term {
    Term::new(Kind::Spread, [list])
}

pub fn many(element: Term) -> Term {
    Term::new(Kind::Many, [element])
}

pub fn any_number_of(element: Term) -> Term {
    list([many(element)])
}

/// A part that is these parts, or nothing.
pub fn optional(parts: Term) -> Term {
    spread(parts.or(list([])))
}

/// A list of a process's arguments. A wildcard may stand for several.
pub fn of_words<S: AsRef<str>>(words: &[S]) -> Term {
    let part = |word: &str| if word == ANY_TEXT { many(Term::text(word)) } else { Term::text(word) };
    list(words.iter().map(|word| part(word.as_ref())))
}

pub fn record(pairs: impl IntoIterator<Item = (Term, Term)>) -> Term {
    Term::new(Kind::Record, [list(pairs.into_iter().map(|(key, value)| pair(key, value)))])
}

pub fn pair(key: Term, value: Term) -> Term {
    Term::new(Kind::List, [key, value])
}

pub fn is_single(part: &Term) -> bool {
    !matches!(part.kind(), Kind::Spread | Kind::Many)
}

/// Whether a list, or one in it, has known words of which the number is not known, as after a `push` in a loop.
pub fn has_repeated_words(value: &Term) -> bool {
    match value.kind() {
        Kind::Many => value.operand(0).any(&|word| word.as_text().is_some_and(|word| word != ANY_TEXT)),
        Kind::List | Kind::Spread | Kind::Union => value.operands().iter().any(has_repeated_words),
        _ => false,
    }
}

/// Any element of a list.
pub fn elements(list: &Term) -> Term {
    list.each(&mut |list| match list.kind() {
        Kind::List => list.operands().iter().map(elements_of_part).collect(),
        _ if list.is_value() => Term::unknown(),
        _ => Term::new(Kind::Pending(Op::Elements), [list.clone()]),
    })
}

pub fn elements_of_part(part: &Term) -> Term {
    match part.kind() {
        Kind::Spread => elements(part.operand(0)),
        Kind::Many => part.operand(0).clone(),
        _ => part.clone(),
    }
}

/// Whether the parts are known as far as `count` elements, or all of them.
pub fn is_known_up_to(parts: &[Term], count: usize) -> bool {
    let uncertain = parts.iter().position(|part| !is_single(part)).unwrap_or(parts.len());
    let is_known = |part: &Term| {
        let is_list = |list: &Term| *list.kind() == Kind::List && is_known_up_to(list.operands(), usize::MAX);
        *part.kind() != Kind::Spread || part.operand(0).alternatives().iter().all(is_list)
    };
    count <= uncertain || parts[uncertain..].iter().all(is_known)
}

/// The element at an index, which counts from the end if it is negative.
pub fn element_at(parts: &[Term], index: i64) -> Term {
    if index < 0 {
        return element_at(&parts.iter().rev().cloned().collect::<Vec<_>>(), -(index + 1));
    }
    let certain = parts.iter().take_while(|part| is_single(part)).count();
    match parts.get(index as usize).filter(|_| (index as usize) < certain) {
        Some(element) => element.clone(),
        None => {
            // A part that may be empty lets any later element move up, as far as the certain ones allow.
            let mut passed = certain as i64;
            let candidates = parts[certain..].iter().take_while(|part| {
                let is_candidate = passed <= index;
                passed += i64::from(is_single(part));
                is_candidate
            });
            let found: Term = candidates.map(elements_of_part).collect();
            if passed > index { found } else { found.or(Term::undefined()) }
        }
    }
}

/// `parts.slice(start, end)`, where a bound that is None is not known.
pub fn slice(parts: &[Term], start: Option<i64>, end: Option<i64>) -> Term {
    let certain = parts.iter().take_while(|part| is_single(part)).count() as i64;
    let is_fixed = certain == parts.len() as i64;
    let place = |bound: i64| if bound < 0 { is_fixed.then_some((certain + bound).max(0)) } else { Some(bound) };
    match (start.and_then(place), end.and_then(place)) {
        (Some(start), Some(end)) if is_fixed || end <= certain => {
            list(parts.iter().take(end as usize).skip(start as usize).cloned())
        }
        (Some(start), Some(i64::MAX)) if start <= certain => list(parts[start as usize..].iter().cloned()),
        _ => any_number_of(parts.iter().map(elements_of_part).collect()),
    }
}

/// The pairs of a record that may have a key, the last first, up to one that hides those before it.
pub fn field(record: &Term, is_key: &dyn Fn(&Term) -> Option<bool>) -> Term {
    let mut values = Vec::new();
    for part in record.operand(0).operands().iter().rev() {
        for pair in elements_of_part(part).alternatives() {
            let [key, value] = pair.operands() else { return Term::unknown() };
            let answer = is_key(key);
            values.extend((answer != Some(false)).then(|| value.clone()));
            if answer == Some(true) && is_single(part) && !value.any(&|value| *value.kind() == Kind::Undefined) {
                return values.into_iter().collect();
            }
        }
    }
    values.into_iter().chain([Term::undefined()]).collect()
}

/// The value of a key in each record among the alternatives.
pub fn option(options: &Term, name: &str) -> Term {
    let is_key = |key: &Term| key.as_text().map_or(Some(false), |key| (key == name).then_some(true).or(Some(false)));
    options
        .each(&mut |options| if *options.kind() == Kind::Record { field(options, &is_key) } else { Term::never() })
        .defined()
}

/// Every list of strings that a list may be.
pub fn word_lists(list: &Term) -> Vec<Vec<String>> {
    let lists = list.alternatives().iter().flat_map(|list| match list.kind() {
        Kind::List => words_of_parts(list.operands()),
        Kind::Undefined | Kind::Null | Kind::Bool(_) => vec![Vec::new()],
        Kind::Widened(_) => Vec::new(),
        _ => vec![vec![ANY_TEXT.to_owned()]],
    });
    Some(lists.collect::<Vec<_>>()).filter(|lists| !lists.is_empty()).unwrap_or_else(|| vec![Vec::new()])
}

fn words_of_parts(parts: &[Term]) -> Vec<Vec<String>> {
    let words = |value: &Term| value.texts().iter().map(|text| text.to_string()).collect::<Vec<_>>();
    let mut lists = vec![Vec::new()];
    for part in parts {
        let mut endings: Vec<Vec<String>> = match part.kind() {
            Kind::Spread => word_lists(part.operand(0)),
            Kind::Many => in_any_order(words(part.operand(0))),
            _ => words(part).into_iter().map(|word| vec![word]).collect(),
        };
        let count = lists.len() * endings.len();
        if !is_single(part) && count > limits::VARIANTS.max(lists.len()) {
            endings = vec![words(&elements_of_part(part))];
        } else if endings.len() > 1 && count > if lists.len() > 1 { 4 * limits::VARIANTS } else { limits::ALTERNATIVES }
        {
            endings = vec![vec![pattern::widen(&endings.concat())]];
        }
        if let [ending] = &endings[..] {
            lists.iter_mut().for_each(|list| list.extend_from_slice(ending));
        } else {
            lists =
                lists.iter().flat_map(|list| endings.iter().map(move |ending| [&list[..], ending].concat())).collect();
        }
    }
    lists
}

/// All the words, and each file among them alone, since any of those may be the one that comes first.
fn in_any_order(words: Vec<String>) -> Vec<Vec<String>> {
    let files = words.iter().skip(1).filter(|word| !word.starts_with('-') && word.contains(['.', '/', pattern::ANY]));
    let alone: Vec<Vec<String>> = files.map(|file| vec![file.clone()]).collect();
    std::iter::once(words).chain(alone).collect()
}

/// What a list may be after `count` calls of `shift` or `pop`, or without a count after any number.
pub fn shortened(whole: &Term, at_front: bool, count: Option<usize>) -> Term {
    whole.each(&mut |whole| match whole.operands() {
        parts if *whole.kind() == Kind::List && parts.len() <= limits::VARIANTS && parts.iter().all(is_single) => {
            let rest = |gone| if at_front { &parts[gone..] } else { &parts[..parts.len() - gone] };
            (0..=count.unwrap_or(usize::MAX).min(parts.len())).map(|gone| list(rest(gone).iter().cloned())).collect()
        }
        _ => any_number_of(elements(whole)),
    })
}

/// The parts that `new Set(parts)` keeps. One that may equal an earlier one may be gone.
pub fn distinct(parts: &[Term]) -> Term {
    let (mut seen, mut has_vague) = (FxHashSet::default(), false);
    list(parts.iter().filter_map(|part| {
        let is_exact = part.exact_text().is_some() || part.as_number().is_some();
        let is_new = !has_vague && (is_exact || seen.is_empty());
        has_vague |= !is_exact;
        match part {
            _ if is_exact && !seen.insert(part) => None,
            _ if !is_single(part) => Some(many(elements_of_part(part))),
            _ if is_new => Some(part.clone()),
            _ => Some(optional(list([part.clone()]))),
        }
    }))
}

/// Whether a value is small, or is a row that the arguments select, as in `gates.filter((gate) => wanted.has(gate.id))`.
fn is_plain(value: &Term) -> bool {
    let is_row = |row: &Term| !row.has_symbols() && row.size() <= 8;
    match (value.kind(), value.operands()) {
        _ if !value.has_symbols() || value.size() <= 8 => true,
        (Kind::When, [test, row]) => test.inputs().any(|input| *input == Input::Arguments) && is_row(row),
        _ => false,
    }
}

/// The rows of a table that has grown too long, without the tests that select them.
fn all_rows(term: &Term) -> Option<Term> {
    let row = |row: &Term| if *row.kind() == Kind::When { row.operand(1) } else { row }.clone();
    let rows = term.alternatives();
    (term.size() > limits::TERM_SIZE && term.has_symbols() && rows.iter().all(is_plain))
        .then(|| rows.iter().map(row).collect())
        .filter(|rows| rows != term)
}

/// A term that is too large to carry on, as what is safe to say of it.
pub fn bounded(term: Term) -> Term {
    if term.size() <= limits::TERM_SIZE {
        return term;
    }
    // A choice among plain values is cheap to carry, however many there are.
    let limit =
        if term.alternatives().iter().all(is_plain) || term.is_pick() { limits::DATA_SIZE } else { limits::TERM_SIZE };
    match term.kind() {
        _ if term.size() <= limit || term.is_value() => term,
        // `./messages/${locale}.json` keeps its literal parts.
        &Kind::Pending(Op::Js(operator @ (Operator::Concat | Operator::Add))) => {
            let part = |part: &Term| if part.has_symbols() { Term::widened(Limit::TermSize) } else { part.clone() };
            let parts: Vec<Term> = term.operands().iter().map(part).collect();
            operators::strict(operator, &parts).or(Kind::Widened(Limit::TermSize).into())
        }
        // The object that a function gives after a long test is still that object.
        Kind::When if matches!(term.operand(1).kind(), Kind::Object(..)) => bounded(term.operand(1).clone()),
        _ if let Some(rows) = all_rows(&term) => rows,
        _ => Term::widened(Limit::TermSize),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(words: &[&str]) -> Term {
        list(words.iter().map(|&word| Term::text(word)))
    }

    #[test]
    fn an_optional_part_lets_later_elements_move_up() {
        let parts = [Term::text("a"), optional(texts(&["b"])), Term::text("c"), Term::text("d")];
        assert_eq!(element_at(&parts, 1), Term::of_texts(["b", "c"]));
        assert_eq!(element_at(&parts, -1), Term::text("d"));
        assert_eq!(word_lists(&list(parts)), [vec!["a", "b", "c", "d"], vec!["a", "c", "d"]]);
    }

    #[test]
    fn a_list_that_doubles_keeps_its_elements() {
        let doubled = (0..60).fold(texts(&["a"]), |half, _| list([optional(half.clone()), optional(half)]));
        assert_eq!(elements(&doubled), Term::text("a"));
    }

    #[test]
    fn a_set_drops_what_is_repeated_and_doubts_what_may_be() {
        assert_eq!(distinct(texts(&["a", "a", "b"]).operands()), texts(&["a", "b"]));
        let doubted = distinct(&[Term::unknown(), Term::text("a")]);
        assert_eq!(doubted, list([Term::unknown(), optional(texts(&["a"]))]));
    }

    #[test]
    fn a_later_pair_hides_an_earlier_one() {
        let options = record([("cwd", "a"), ("cwd", "b")].map(|(key, value)| (Term::text(key), Term::text(value))));
        assert_eq!(option(&options, "cwd"), Term::text("b"));
    }
}
