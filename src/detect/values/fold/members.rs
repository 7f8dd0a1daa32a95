//! The members, keys and elements of a value.

use super::heap::*;
use super::substitute::substitute;
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::syntax::Operator;
use crate::detect::values::lists::{self, many, spread};
use crate::detect::values::operators;
use crate::detect::values::term::Input;
use crate::detect::values::term::{Kind, ObjectClass, Op, Term};

pub fn force<'a>(heap: &mut impl Heap<'a>, term: &Term) -> Term {
    term.each(&mut |value| if matches!(value.kind(), Kind::Thunk(_)) { heap.force(value) } else { value.clone() })
}

pub fn map_parts(list: &Term, element: &mut dyn FnMut(&Term) -> Term, inner: &mut dyn FnMut(&Term) -> Term) -> Term {
    lists::list(list.operands().iter().map(|part| match part.kind() {
        Kind::Spread => spread(inner(part.operand(0))),
        Kind::Many => many(element(part.operand(0))),
        _ => element(part),
    }))
}

/// What `map` or `filter` makes of one part of a list. Each alternative is taken by itself, so tests on it are decided.
pub fn each_element<'a>(heap: &mut impl Heap<'a>, op: &Op, part: &Term, pick: &Term, body: &Term) -> Term {
    let mut result = |element: &Term| {
        if pick.is_pick() { substitute(heap, body, &[(pick.clone(), element.clone())]) } else { body.clone() }
    };
    let mut mapped =
        |element: &Term| if *op == Op::Map { result(element) } else { Term::when(result(element), element.clone()) };
    match part.kind() {
        Kind::Spread => spread(fold(heap, op.clone(), &[part.operand(0).clone(), pick.clone(), body.clone()])),
        Kind::Many => many(part.operand(0).each(&mut mapped)),
        _ if *op == Op::Map => part.each(&mut mapped),
        _ => spread(part.each(&mut |element| {
            let test =
                if pick.is_pick() { substitute(heap, body, &[(pick.clone(), element.clone())]) } else { body.clone() };
            fold(heap, Op::Js(Operator::Choice), &[test, lists::list([element.clone()]), lists::list([])])
        })),
    }
}

pub fn flatten<'a>(heap: &mut impl Heap<'a>, part: &Term) -> Term {
    let mut as_list = |element: &Term| {
        element.each(&mut |element| {
            let (test, inner) = (unary(heap, Op::IsCollection, element), unary(heap, Op::Iterate, element));
            fold(heap, Op::Js(Operator::Choice), &[test, inner, lists::list([element.clone()])])
        })
    };
    match part.kind() {
        Kind::Spread => spread(unary(heap, Op::Flatten, part.operand(0))),
        Kind::Many => many(lists::elements(&as_list(part.operand(0)))),
        _ => spread(as_list(part)),
    }
}

pub fn member_of<'a>(heap: &mut impl Heap<'a>, object: &Term, key: &Term) -> Term {
    let wait = || pending(&Op::Member, &[object.clone(), key.clone()]);
    let name = key.exact_text();
    let index = key.as_number().or_else(|| name?.parse().ok());
    match object.kind() {
        // It may be read with `?.`.
        Kind::Undefined | Kind::Null => Term::undefined(),
        Kind::Unknown | Kind::Method(_) | Kind::Returns => Term::unknown(),
        _ if !key.is_value() && (key.is_open() || key.has_picks() || !object.has_heap()) => wait(),
        Kind::Object(_, ObjectClass::Array | ObjectClass::Set)
            if index.is_some() || name.is_none_or(|name| matches!(name, "length" | "size")) =>
        {
            let list = unary(heap, Op::Iterate, object);
            fold(heap, Op::Member, &[list, key.clone()])
        }
        Kind::Object(..) => heap.member(object, key),
        Kind::List => match (index, name) {
            // `table.find((row) => row.name === argv[2])`: each object keeps the test under which it is in the list.
            (Some(index), _)
                if object.has_heap()
                    && !object.is_open()
                    && object.inputs().any(|input| *input == Input::Arguments)
                    && !lists::elements(object).any(&|it| !matches!(it.kind(), Kind::Object(..))) =>
            {
                lists::element_at(object.operands(), index)
            }
            (None, Some("length" | "size")) | (Some(_), _)
                if !lists::is_known_up_to(
                    object.operands(),
                    index.filter(|&at| at >= 0).map_or(usize::MAX, |at| at as usize + 1),
                ) =>
            {
                wait()
            }
            (Some(index), _) => lists::element_at(object.operands(), index),
            (_, Some("length")) if object.operands().iter().all(lists::is_single) => {
                Term::number(object.operands().len() as i64)
            }
            (_, Some("length" | "size")) => Term::unknown(),
            (_, Some(name)) => Kind::Method(name.into()).into(),
            (_, None) => lists::elements(object).or(Term::undefined()),
        },
        Kind::Record
            if !key.is_value()
                || object.has_symbols() && !lists::is_known_up_to(object.operand(0).operands(), usize::MAX) =>
        {
            wait()
        }
        Kind::Record => lists::field(object, &|own| match own.exact_text().zip(name) {
            Some((own, name)) => Some(own == name),
            None => operators::compare(own, key, operators::same_key).truth(),
        }),
        Kind::Merged => {
            let layers: Vec<Term> =
                object.operands().iter().map(|layer| fold(heap, Op::Member, &[layer.clone(), key.clone()])).collect();
            layers.into_iter().collect()
        }
        Kind::External(_) | Kind::Loader(_) | Kind::Spawner(_) => {
            key.texts().iter().map(|key| heap.library_member(object, key)).collect()
        }
        Kind::Url(url) if name == Some("href") => Term::text(url.clone()),
        Kind::Url(url) if name == Some("pathname") && !url.starts_with("http") => {
            Term::text(url.trim_start_matches("file://"))
        }
        Kind::Url(_) if name == Some("pathname") => Term::unknown(),
        // The output of a command stands for the result of `spawnSync` too.
        Kind::Text(_) if name == Some("stdout") => object.clone().or(Term::undefined()),
        Kind::Text(text) if name == Some("length") && pattern::is_exact(text) => {
            Term::number(text.encode_utf16().count() as i64)
        }
        Kind::Text(_) | Kind::Url(_) | Kind::Regex(_) => match name.filter(|name| index.is_none() && *name != "length")
        {
            Some(name) => Kind::Method(name.into()).into(),
            None => Term::unknown(),
        },
        _ => Term::unknown(),
    }
}

pub fn keys<'a>(heap: &mut impl Heap<'a>, object: &Term) -> Term {
    match object.kind() {
        Kind::Object(_, ObjectClass::Array | ObjectClass::Set) | Kind::List => lists::any_number_of(Term::unknown()),
        Kind::Object(..) => {
            let sources = heap.keys(object);
            let (mut parts, mut removed, mut has_others) = (Vec::new(), Vec::new(), false);
            for source in sources {
                match source {
                    Keys::Own(key) => parts.push(key),
                    Keys::Of(other) => {
                        has_others = true;
                        parts.push(spread(unary(heap, Op::Keys, &other)));
                    }
                    Keys::Without(key) => removed.push(key),
                }
            }
            // Two sources may have the same key, so then their number and order are not known.
            // Keys that are numbers come first, wherever they stand.
            let is_number = |key: &Term| key.exact_text().is_some_and(|key| key.parse::<u32>().is_ok());
            let is_exact = removed.is_empty() && (parts.len() == 1 || !has_others && !parts.iter().any(is_number));
            let list = lists::list(parts);
            if is_exact {
                list
            } else {
                lists::any_number_of(lists::elements(&list).keep(|key| !removed.contains(key)))
            }
        }
        Kind::Record => {
            // The parsers of arguments give an option that is not set the value `undefined`, or a wildcard for its key.
            let key = |pair: &Term| match pair.operands() {
                [key, value] if key.exact_text().is_some() && !value.any(&Term::is_nullish) => key.clone(),
                [key, _] if key.exact_text().is_some() => lists::optional(lists::list([key.clone()])),
                parts => many(parts.first().cloned().unwrap_or_else(Term::unknown)),
            };
            let part = |part: &Term| match part.kind() {
                Kind::List => key(part),
                Kind::Spread => many(Term::unknown()),
                _ => many(
                    lists::elements_of_part(part)
                        .each(&mut |pair| pair.operands().first().cloned().unwrap_or_else(Term::unknown)),
                ),
            };
            lists::list(object.operand(0).operands().iter().map(part))
        }
        Kind::Undefined | Kind::Null | Kind::Bool(_) => lists::list([]),
        _ => lists::any_number_of(Term::text(ANY_TEXT)),
    }
}
