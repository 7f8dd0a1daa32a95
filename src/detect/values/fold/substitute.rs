//! Fills in symbols, and takes a term apart by its picks.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::heap::*;
use crate::detect::pattern::ANY_TEXT;
use crate::detect::syntax::Operator;
use crate::detect::values::lists::{self, many};
use crate::detect::values::term::{Input, Kind, Limit, Op, Term};
use crate::model::limits;

/// Replaces each symbol with its value, all at once, and folds what that makes known.
pub fn substitute<'a>(heap: &mut impl Heap<'a>, term: &Term, values: &[(Term, Term)]) -> Term {
    fn visit<'a>(
        heap: &mut impl Heap<'a>,
        term: &Term,
        values: &[(Term, Term)],
        done: &mut FxHashMap<Term, Term>,
    ) -> Term {
        if !values.iter().any(|(symbol, _)| term.mentions(symbol)) {
            return term.clone();
        }
        if let Some(value) = values.iter().find(|(symbol, _)| symbol == term).map(|(_, value)| value).or(done.get(term))
        {
            return value.clone();
        }
        let keeps_literals = matches!(term.kind(), Kind::Pending(Op::Js(Operator::Concat | Operator::Add)));
        if !heap.grow(term.operands().len()) && matches!(term.kind(), Kind::Pending(_)) && !keeps_literals {
            return widened(term, Limit::Sources);
        }
        // A closure whose context has grown too large stands for all the calls of the function that made it.
        if let Kind::Binding(function) = *term.kind()
            && term.size() > limits::CONTEXT_SIZE
        {
            return Term::new(Kind::Binding(function), [Kind::AnyCall(function).into()]);
        }
        let mut operands = SmallVec::<[Term; 4]>::with_capacity(term.operands().len());
        for operand in term.operands() {
            // The value of a guard that fails is never needed.
            let is_ruled_out = *term.kind() == Kind::When && operands.first().and_then(Term::truth) == Some(false);
            operands.push(if is_ruled_out { Term::never() } else { visit(heap, operand, values, done) });
        }
        let result = lists::bounded(match term.kind() {
            Kind::Union => operands.into_iter().collect(),
            Kind::When => Term::when(operands[0].clone(), operands[1].clone()),
            Kind::List => lists::list(operands),
            Kind::Pick(id) => Term::pick(*id, operands.remove(0)),
            Kind::Pending(op) => fold(heap, op.clone(), &operands),
            kind => Term::new(kind.clone(), operands),
        });
        done.insert(term.clone(), result.clone());
        result
    }
    visit(heap, term, values, &mut FxHashMap::default())
}

/// The terms once for each way in which the picks in them can fall, so that a row's program stays with its arguments:
/// `for (const [program, args] of table) spawn(program, args)`. The guards of the alternatives come first in each.
/// Only picks that `is_split` are taken apart.
pub fn split<'a>(
    heap: &mut impl Heap<'a>,
    terms: Vec<Term>,
    is_split: &impl Fn(&[Term], &Term) -> bool,
) -> Vec<Vec<Term>> {
    let (mut done, mut pending) = (Vec::new(), vec![terms]);
    while let Some(terms) = pending.pop() {
        let found = terms.iter().flat_map(Term::symbols).find(|symbol| symbol.is_pick() && is_split(&terms, symbol));
        let Some(pick) = found.cloned() else {
            done.push(terms);
            continue;
        };
        let mut cases = Vec::new();
        guarded_alternatives(pick.operand(0), &Kind::Bool(true).into(), &mut cases);
        let room = if done.is_empty() && pending.is_empty() { limits::ALTERNATIVES } else { limits::VARIANTS };
        if cases.is_empty() || done.len() + pending.len() + cases.len() > room || !heap.grow(cases.len()) {
            cases = vec![(Kind::Bool(true).into(), pick.operand(0).clone())];
        }
        for (guard, value) in cases.into_iter().rev() {
            let values = [(pick.clone(), value)];
            let mut case: Vec<Term> = terms.iter().map(|term| substitute(heap, term, &values)).collect();
            case[0] = both(&case[0], &guard);
            pending.extend((case[0].truth() != Some(false)).then_some(case));
        }
    }
    done
}

/// Each alternative of a term, with the test under which it holds.
pub fn guarded_alternatives(term: &Term, guard: &Term, cases: &mut Vec<(Term, Term)>) {
    match term.kind() {
        Kind::Union => term.operands().iter().for_each(|alternative| guarded_alternatives(alternative, guard, cases)),
        Kind::When => {
            let guard = both(guard, term.operand(0));
            guarded_alternatives(term.operand(1), &guard, cases);
        }
        _ => cases.push((guard.clone(), term.clone())),
    }
}

/// A test that holds where both do.
pub fn both(first: &Term, second: &Term) -> Term {
    match (first.truth(), second.truth()) {
        (Some(false), _) | (_, Some(false)) => Kind::Bool(false).into(),
        (Some(true), _) if first.is_known() => second.clone(),
        _ if first == second || second.is_known() && second.truth() == Some(true) => first.clone(),
        // What may go either way must stay, or its negation would rule code out.
        _ if first.is_known() && second.is_known() => Term::unknown(),
        _ => pending(&Op::Both, &[first.clone(), second.clone()]),
    }
}

/// The term for all the ways in which its picks can fall. A value that leaves its loop is no longer tied to one round.
pub fn merge_picks<'a>(heap: &mut impl Heap<'a>, term: Term) -> Term {
    if !term.has_picks() {
        return term;
    }
    let cases = split(heap, vec![Kind::Bool(true).into(), term], &|_, _| true);
    lists::bounded(cases.into_iter().map(|case| Term::when(case[0].clone(), case[1].clone())).collect())
}

/// The frame of a call of which nothing is known.
pub fn unknown_frame(receiver: Term) -> Term {
    lists::list([receiver, many(Term::unknown().or(Term::undefined()))])
}

/// What a term may be whoever calls it.
pub fn for_any_caller<'a>(heap: &mut impl Heap<'a>, term: &Term) -> Term {
    let unknown = |function| (Kind::Frame(function).into(), unknown_frame(Term::unknown()));
    substitute(heap, term, &term.frames().map(unknown).collect::<Vec<_>>())
}

/// What a term may be whoever calls it, in any process that runs in `folder`.
pub fn sketch<'a>(heap: &mut impl Heap<'a>, term: &Term, folder: &str) -> Term {
    let values = term.symbols().filter_map(|symbol| {
        let value = match symbol.kind() {
            Kind::Frame(_) => unknown_frame(Term::unknown()),
            Kind::Process(Input::Arguments) => lists::of_words(&[ANY_TEXT]),
            Kind::Process(Input::Folder) => Term::text(folder),
            Kind::Process(Input::Runtime) => Term::text("node"),
            Kind::Process(_) => Term::unknown(),
            _ => return None,
        };
        Some((symbol.clone(), value))
    });
    let filled = substitute(heap, term, &values.collect::<Vec<_>>());
    merge_picks(heap, filled)
}
