//! JavaScript's operators, on values that are known.

use super::term::{Kind, ObjectClass, Term};
use crate::detect::pattern;
use crate::detect::syntax::Operator;
use crate::model::limits;

pub fn concat(operands: &[Term]) -> Term {
    if operands.iter().any(|operand| operand.any(&Term::is_made)) {
        // A list or a record among the operands is only some text.
        let part = |operand: &Term| {
            if operand.any(&Term::is_made) { operand.clone() } else { Term::of_texts(operand.texts()) }
        };
        return Term::made(operands.iter().map(part).collect::<Vec<_>>());
    }
    let empty = vec![String::new()];
    let texts =
        operands.iter().fold(empty, |start, operand| pattern::product(&start, &operand.texts(), pattern::concat));
    Term::of_texts(texts)
}

pub fn add(left: &Term, right: &Term) -> Term {
    let has_text =
        |operand: &Term| operand.any(&|value| matches!(value.kind(), Kind::Text(_) | Kind::Url(_)) || value.is_made());
    match left.as_number().zip(right.as_number()) {
        Some((left, right)) => left.checked_add(right).map_or_else(Term::unknown, Term::number),
        None if has_text(left) || has_text(right) => concat(&[left.clone(), right.clone()]),
        None => Term::unknown(),
    }
}

/// The result of a comparison, where every pair of alternatives agrees on it.
pub fn compare(left: &Term, right: &Term, test: impl Fn(&Term, &Term) -> Option<bool>) -> Term {
    let (left, right) = (left.alternatives(), right.alternatives());
    if left.len() * right.len() > limits::ALTERNATIVES {
        return Term::unknown();
    }
    let mut answers = left.iter().flat_map(|a| right.iter().map(move |b| (a, b))).map(|(a, b)| test(a, b));
    let first = answers.next().flatten();
    Term::of_truth(first.filter(|_| answers.all(|answer| answer == first)))
}

pub fn equals(a: &Term, b: &Term) -> Option<bool> {
    match (a.kind(), b.kind()) {
        (Kind::Text(a), Kind::Text(b)) => match (pattern::is_exact(a), pattern::is_exact(b)) {
            (true, true) => Some(a == b),
            (false, true) => (!pattern::matches(a, b)).then_some(false),
            (true, false) => (!pattern::matches(b, a)).then_some(false),
            (false, false) => None,
        },
        (Kind::Object(a, _), Kind::Object(b, _)) => (a != b).then_some(false),
        (Kind::Undefined | Kind::Null | Kind::Bool(_) | Kind::Number(_), _) if type_of(b).is_some() => Some(a == b),
        (_, Kind::Undefined | Kind::Null | Kind::Bool(_) | Kind::Number(_)) if type_of(a).is_some() => Some(false),
        _ => (type_of(a)? != type_of(b)?).then_some(false),
    }
}

fn loosely_equals(a: &Term, b: &Term) -> Option<bool> {
    let is_same_type = type_of(a)? == type_of(b)?;
    if a.is_nullish() || b.is_nullish() {
        Some(a.is_nullish() && b.is_nullish())
    } else {
        equals(a, b).filter(|_| is_same_type)
    }
}

/// Whether two values name the same property, as `0` and `'0'` do.
pub fn same_key(a: &Term, b: &Term) -> Option<bool> {
    let key = |value: &Term| value.as_number().map_or_else(|| value.clone(), |number| Term::text(number.to_string()));
    equals(&key(a), &key(b))
}

fn type_of(value: &Term) -> Option<&'static str> {
    Some(match value.kind() {
        Kind::Undefined => "undefined",
        Kind::Bool(_) => "boolean",
        Kind::Number(_) => "number",
        Kind::Text(text) if text.starts_with('\0') => "symbol",
        Kind::Text(_) => "string",
        Kind::Object(_, ObjectClass::Function) | Kind::Loader(_) | Kind::Spawner(_) | Kind::Returns => "function",
        Kind::Null | Kind::Url(_) | Kind::Regex(_) | Kind::List | Kind::Record | Kind::Object(..) => "object",
        _ => return None,
    })
}

/// An operator that needs all its operands to be known. `||` and its like are not among them.
pub fn strict(operator: Operator, operands: &[Term]) -> Term {
    match (operator, operands) {
        (Operator::Concat, _) => concat(operands),
        (Operator::Add, [left, right]) => add(left, right),
        (Operator::Not, [operand]) => Term::of_truth(operand.truth().map(|truth| !truth)),
        (Operator::Equals, [left, right]) => compare(left, right, equals),
        (Operator::LooseEquals, [left, right]) => compare(left, right, loosely_equals),
        (Operator::Less, [left, right]) => compare(left, right, |a, b| Some(a.as_number()? < b.as_number()?)),
        (Operator::TypeOf, [operand]) => {
            operand.each(&mut |value| type_of(value).map_or_else(Term::unknown, Term::text))
        }
        _ => Term::unknown(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::pattern::ANY;

    #[test]
    fn a_comparison_is_decided_only_where_all_alternatives_agree() {
        let equal = |left: Term| strict(Operator::Equals, &[left, Term::text("shot")]).truth();
        assert_eq!(equal(Term::of_texts(["a", "b"]).or(Term::undefined())), Some(false));
        assert_eq!(equal(Term::of_texts(["a", "shot"])), None);
        assert_eq!(equal(Term::text(format!("s{ANY}"))), None);
        assert_eq!(equal(Term::text(format!("x{ANY}"))), Some(false));
        assert_eq!(equal(Term::unknown()), None);
    }
}
