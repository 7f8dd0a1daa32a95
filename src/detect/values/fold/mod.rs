//! Works an operation out as far as its operands allow, and fills in symbols.
//!
//! An operation on a symbol stays `Pending`. When a caller's arguments replace the symbol, it is folded again.

mod calls;
mod heap;
mod members;
mod snapshot;
mod substitute;
mod targets;

use super::lists::{self};
use super::term::{FramePosition, Input, Kind, Limit, ObjectClass, Op, Term};
use super::{library, methods, operators, pure};
use crate::detect::modules::{Target, View};
use crate::detect::pattern::ANY_TEXT;
use crate::detect::shell::locates;
use crate::detect::syntax::Operator;
use calls::call;
pub use heap::{Heap, Keys, argument, fold, member, unary, widened};
use heap::{data_frame, pending};
use members::{each_element, flatten, force, keys, map_parts, member_of};
use snapshot::snapshot;
pub use substitute::{
    both, for_any_caller, guarded_alternatives, merge_picks, sketch, split, substitute, unknown_frame,
};
pub use targets::{base_file, load_targets};

impl<'a> Heap<'a> for View<'a> {
    fn view(&self) -> &Self {
        self
    }

    fn fold(&mut self, op: Op, operands: &[Term]) -> Term {
        apply(self, op, operands)
    }
}

pub fn apply<'a, H: Heap<'a>>(heap: &mut H, op: Op, operands: &[Term]) -> Term {
    let result = match op {
        Op::Js(Operator::Choice) => {
            let otherwise = unary(heap, Op::Js(Operator::Not), &operands[0]);
            Term::when(operands[0].clone(), operands[1].clone()).or(Term::when(otherwise, operands[2].clone()))
        }
        Op::Js(operator @ (Operator::Or | Operator::And | Operator::Coalesce | Operator::Default)) => {
            logical(heap, operator, &operands[0], &operands[1])
        }
        Op::Js(Operator::Not) if let Some(truth) = operands[0].truth() => Kind::Bool(!truth).into(),
        Op::Js(_) | Op::SameKey | Op::Library(_) | Op::Method(_) | Op::Loads(_) => strict(heap, &op, operands),
        Op::Both => both(&operands[0], &operands[1]),
        Op::Elements => lists::elements(&operands[0]),
        Op::OrUndefined if operands[0].is_never() => Term::undefined(),
        Op::OrUndefined if operands[0].any(&Term::is_value) => operands[0].clone(),
        Op::OrUndefined => pending(&op, operands),
        // The others are worked out for each alternative of their first operand.
        _ if !heap.grow(operands[0].alternatives().len()) && operands[0].alternatives().len() > 1 => {
            widened(&pending(&op, operands), Limit::Sources)
        }
        _ => operands[0].each(&mut |first| {
            let operation = Term::new(Kind::Pending(op.clone()), [first].into_iter().chain(&operands[1..]).cloned());
            match first.is_value() {
                true if first.has_heap() => heap.remember(operation, on_value),
                true => on_value(heap, &operation),
                false => on_symbol(heap, &op, operation),
            }
        }),
    };
    lists::bounded(result)
}

/// The program that `process.env.BUN_BIN` is, beside `'bun'`.
fn located_program(variable: &Term, program: &Term) -> Option<Term> {
    let Kind::Process(Input::Variable(name)) = variable.kind() else { return None };
    let is_located = program.exact_text().is_some_and(|program| locates(name, program));
    is_located.then(|| pending(&Op::Library("variable:program".into()), &[variable.clone(), program.clone()]))
}

/// The same among the alternatives of a value: `if (process.env.BUN_BIN) return process.env.BUN_BIN; return 'bun'`.
pub fn with_located_program(value: Term) -> Term {
    let is_locator = |input: &Input| matches!(input, Input::Variable(_));
    if !value.inputs().any(is_locator) {
        return value;
    }
    let mut cases = Vec::new();
    guarded_alternatives(&value, &Kind::Bool(true).into(), &mut cases);
    let located = |own: &Term| cases.iter().find_map(|(_, program)| located_program(own, program));
    let case = |(guard, own): &(Term, Term)| Term::when(guard.clone(), located(own).unwrap_or_else(|| own.clone()));
    if cases.iter().any(|(_, own)| located(own).is_some()) { cases.iter().map(case).collect() } else { value }
}

/// `a || b`, `a && b`, `a ?? b` and a default value.
fn logical<'a>(heap: &mut impl Heap<'a>, operator: Operator, left: &Term, right: &Term) -> Term {
    if let Some(program) = located_program(left, right).filter(|_| operator != Operator::And) {
        return program;
    }
    // The long form repeats `left`, and is needed only to bring objects into view before the process is known.
    if !left.is_known() && (left.is_open() || !left.has_heap() && !right.has_heap()) {
        return pending(&Op::Js(operator), &[left.clone(), right.clone()]);
    }
    let takes_right = match operator {
        Operator::Or => unary(heap, Op::Js(Operator::Not), left),
        Operator::And => left.clone(),
        Operator::Default => fold(heap, Op::Js(Operator::Equals), &[left.clone(), Term::undefined()]),
        _ => fold(heap, Op::Js(Operator::LooseEquals), &[left.clone(), Kind::Null.into()]),
    };
    unary(heap, Op::Keep(operator), left).or(Term::when(takes_right, right.clone()))
}

/// An operation that needs all its operands.
fn strict<'a>(heap: &mut impl Heap<'a>, op: &Op, operands: &[Term]) -> Term {
    let needs_data = matches!(op, Op::Library(_) | Op::Method(_));
    let is_part = |operand: &Term| !lists::is_single(operand);
    if operands.iter().any(|operand| operand.is_never()) {
        return Term::never();
    }
    if !operands
        .iter()
        .all(|operand| if needs_data || is_part(operand) { !operand.has_symbols() } else { operand.is_known() })
    {
        return pending(op, operands);
    }
    let result = match op {
        Op::Js(operator) => operators::strict(*operator, operands),
        Op::Library(name) => {
            let result = pure::call(heap.view().modules(), name, operands);
            let folder = heap
                .folder()
                .filter(|_| result.has_symbols())
                .map(|folder| (Kind::Process(Input::Folder).into(), Term::text(folder)));
            substitute(heap, &result, folder.as_slice())
        }
        Op::Method(name) => methods::call(name, &operands[0], &operands[1..]),
        Op::Loads(file) => {
            let targets = load_targets(heap.view(), &operands[0], &operands[1]);
            Kind::Bool(targets.contains(&Target::File(*file))).into()
        }
        _ => operators::compare(&operands[0], &operands[1], operators::same_key),
    };
    let is_open = result.any(&|value| value.exact_text().is_none() && !matches!(value.kind(), Kind::Bool(_)));
    match operands.iter().find_map(Term::limit).filter(|_| is_open) {
        Some(limit) => result.or(Kind::Widened(limit).into()),
        None => result,
    }
}

/// An operation whose first operand still waits for a symbol.
fn on_symbol<'a>(heap: &mut impl Heap<'a>, op: &Op, operation: Term) -> Term {
    let (first, rest) = (operation.operand(0), &operation.operands()[1..]);
    if first.is_open() || !operation.has_heap() {
        return if matches!(op, Op::Snapshot(_)) && !first.is_open() { first.clone() } else { operation };
    }
    // Only the process is missing, and the flow graph will be gone by then. What needs the graph is done now.
    match op {
        _ if first.has_picks() && (first.has_heap() || !matches!(op, Op::Call { .. })) => operation,
        _ if first.has_heap() && !matches!(op, Op::Keep(_) | Op::IsCollection | Op::IsArray) => {
            let any_process = sketch(heap, first, ANY_TEXT);
            let any_process = force(heap, &any_process)
                .each(&mut |value| if value.is_value() { value.clone() } else { Term::widened(Limit::Recursion) });
            fold(heap, op.clone(), &[&[any_process], rest].concat())
        }
        Op::Call { .. } => pending(op, &[first.clone(), data_frame(heap, &rest[0], 0)]),
        Op::Map | Op::Filter => {
            fold(heap, op.clone(), &[&[lists::any_number_of(lists::elements(first))], rest].concat())
        }
        _ => operation,
    }
}

/// An operation whose first operand is one value.
fn on_value<'a, H: Heap<'a>>(heap: &mut H, operation: &Term) -> Term {
    let (Kind::Pending(op), [first, rest @ ..]) = (operation.kind(), operation.operands()) else {
        return Term::unknown();
    };
    let (is_list, parts) = (*first.kind() == Kind::List, first.operands());
    match op {
        Op::Keep(Operator::Coalesce) => first.defined(),
        Op::Keep(Operator::Default) => first.keep(|value| *value.kind() != Kind::Undefined),
        Op::Keep(operator) => first.keep(|value| value.truth() != Some(*operator == Operator::And)),
        Op::Member => rest[0].each(&mut |key| member_of(heap, first, key)),
        Op::Truth => first.truth().map_or_else(
            || [true, false].into_iter().map(|truth| Kind::Bool(truth).into()).collect(),
            |truth| Kind::Bool(truth).into(),
        ),
        Op::Otherwise if matches!(first.kind(), Kind::Object(..) | Kind::Spawner(_) | Kind::Loader(_)) => first.clone(),
        Op::Otherwise => rest[0].clone(),
        Op::Lookup => match first.kind() {
            Kind::Object(_, ObjectClass::Map) if (rest[0].is_open() || rest[0].has_picks()) && !rest[0].is_known() => {
                operation.clone()
            }
            Kind::Object(_, ObjectClass::Map) => heap.look_up(first, &rest[0]),
            _ => Term::unknown(),
        },
        Op::Column(column) => {
            let list = unary(heap, Op::Iterate, first);
            match (first.kind(), column) {
                (Kind::Object(_, ObjectClass::Map), 0 | 1) => {
                    let cell = fold(heap, Op::Member, &[lists::elements(&list), Term::number((*column).into())]);
                    lists::any_number_of(cell)
                }
                (Kind::Object(_, ObjectClass::Map), _) | (_, 1) => list,
                // A Set's keys are its elements, and an array's are numbers.
                (_, 0) => lists::any_number_of(lists::elements(&list).or(Term::unknown())),
                _ => lists::any_number_of(
                    lists::elements(&list).each(&mut |element| lists::pair(Term::unknown(), element.clone())),
                ),
            }
        }
        Op::Argument(position) => match (first.kind(), *position) {
            (Kind::AnyCall(function), position) => heap.any_argument(*function, position),
            (Kind::List, FramePosition::At(at) | FramePosition::From(at))
                if !lists::is_known_up_to(
                    parts,
                    at as usize + usize::from(matches!(position, FramePosition::At(_))),
                ) =>
            {
                operation.clone()
            }
            (Kind::List, FramePosition::At(at)) => force(heap, &lists::element_at(parts, at.into())),
            (Kind::List, FramePosition::From(at)) => {
                let rest = lists::slice(parts, Some(at.into()), Some(i64::MAX));
                map_parts(&rest, &mut |element| force(heap, element), &mut Term::clone)
            }
            _ => Term::unknown(),
        },
        Op::Call { style, has_model } => call(heap, first, &rest[0], *style, *has_model),
        Op::Load if rest[0].is_open() || rest[0].has_picks() || first.is_open() => operation.clone(),
        Op::Load => heap.load(first, &rest[0]),
        Op::IsCollection | Op::IsArray => Term::of_truth(match first.kind() {
            Kind::Object(_, ObjectClass::Set | ObjectClass::Map) => Some(*op == Op::IsCollection),
            Kind::List | Kind::Object(_, ObjectClass::Array) => Some(true),
            // The `find` of shelljs is not that of a list.
            Kind::External(name) if name.strip_suffix(':').is_some_and(library::starts_processes) => Some(false),
            Kind::Unknown | Kind::External(_) => None,
            _ => Some(false),
        }),
        Op::Iterate => match first.kind() {
            Kind::List => first.clone(),
            Kind::Object(..) => heap.iterate(first),
            Kind::Undefined | Kind::Null | Kind::Bool(_) => lists::list([]),
            Kind::External(_) => lists::any_number_of(first.clone()),
            _ => lists::any_number_of(Term::unknown()),
        },
        Op::Keys => keys(heap, first),
        Op::Unset => {
            let is_own = |key: &Keys| matches!(key, Keys::Own(own) if *own == rest[0]);
            let is_listed =
                matches!(first.kind(), Kind::Object(_, ObjectClass::Plain)) && heap.keys(first).iter().any(is_own);
            let value = if is_listed { member_of(heap, first, &rest[0]) } else { return Term::never() };
            let is_unset = fold(heap, Op::Js(Operator::Equals), &[value.clone(), Term::undefined()]);
            if value.is_known() && !value.any(&Term::is_nullish) {
                Term::never()
            } else {
                Term::when(is_unset, Term::undefined())
            }
        }
        Op::Pairs => match first.kind() {
            Kind::Record => parts[0].clone(),
            Kind::Unknown | Kind::External(_) => lists::list([lists::pair(Term::text(ANY_TEXT), first.clone())]),
            Kind::Merged => lists::list(parts.iter().map(|layer| lists::optional(unary(heap, Op::Pairs, layer)))),
            _ => lists::list([]),
        },
        Op::Snapshot(shape) => snapshot(heap, first, *shape).unwrap_or_else(|| operation.clone()),
        _ if !is_list => lists::any_number_of(Term::unknown()),
        Op::Slice if !lists::is_known_up_to(parts, rest[0].as_number().map_or(usize::MAX, |start| start as usize)) => {
            operation.clone()
        }
        Op::Slice if !rest.iter().all(Term::is_known) => operation.clone(),
        Op::Slice => {
            let bound = |bound: &Term, default| if bound.is_nullish() { Some(default) } else { bound.as_number() };
            lists::slice(parts, bound(&rest[0], 0), bound(&rest[1], i64::MAX))
        }
        Op::Shorten { .. } | Op::Distinct if !lists::is_known_up_to(parts, usize::MAX) => operation.clone(),
        Op::Shorten { at_front, count } => lists::shortened(first, *at_front, *count),
        Op::Distinct => lists::distinct(parts),
        Op::Flatten => lists::list(parts.iter().map(|part| flatten(heap, part))),
        _ => lists::list(parts.iter().map(|part| each_element(heap, op, part, &rest[0], &rest[1]))),
    }
}
