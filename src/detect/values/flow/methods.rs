//! Models of the methods through which values pass: those of arrays, Sets, Maps, promises and functions.
//!
//! A model is built wherever its name is called, beside the ordinary call. It gives nothing for an object of another kind.

use super::build::Builder;
use super::graph::*;
use crate::detect::shell::is_among;
use crate::detect::syntax::Operator;
use crate::detect::values::term::{FramePosition, Kind, NodeId, ObjectClass, Op, Term};

/// What a model gives.
pub struct Model {
    pub result: NodeId,
    /// How many of the first arguments it has dealt with, whatever the receiver is.
    pub modelled_args: usize,
    /// The write by which it adds to a list.
    pub addition: Option<WriteId>,
}

/// The model of `receiver.name(...args)`, if there is one.
pub fn model(b: &mut Builder<'_, '_>, name: &str, receiver: NodeId, args: &[ListPart]) -> Option<Model> {
    let of = |result, modelled_args| Some(Model { result, modelled_args, addition: None });
    match name {
        // A promise stands for its value.
        "then" | "catch" | "finally" => {
            let first = b.nth(args, 0);
            let called = b.call_back(first, &[if name == "then" { receiver } else { UNKNOWN }]);
            let results = match name {
                "then" if args.len() > 1 => {
                    let second = b.nth(args, 1);
                    vec![called, b.call_back(second, &[UNKNOWN])]
                }
                "then" => vec![called],
                "catch" => vec![receiver, called],
                _ => vec![receiver],
            };
            // Without a function the value is passed on.
            let passed = (name == "then" && b.graph[first].is_nothing()).then_some(receiver);
            of(b.union(&results.into_iter().chain(passed).collect::<Vec<_>>()), 2)
        }
        // `mock.method(object, 'name', standIn)` of node:test
        "method" | "getter" if args.len() > 2 => {
            let [object, key, stand_in] = [0, 1, 2].map(|at| b.nth(args, at));
            let value = if name == "getter" { b.call_back(stand_in, &[]) } else { stand_in };
            b.change(object, Change::Store(b.key(key)), value);
            of(UNKNOWN, 0)
        }
        // `mock.fn(spawnSync)` and `vi.fn(spawnSync)` give a spy that calls what it wraps.
        "fn" if !args.is_empty() => {
            let wrapped = [b.nth(args, 0), b.nth(args, args.len() - 1), UNKNOWN];
            of(b.union(&wrapped), 0)
        }
        "__defineGetter__" => {
            let (key, get) = (b.nth(args, 0), b.nth(args, 1));
            let getter = b.function(ObjectClass::Getter, |inside| inside.call(get, receiver, Vec::new()));
            b.change(receiver, Change::Store(b.key(key)), getter);
            of(UNKNOWN, 0)
        }
        "valueOf" => of(receiver, 0),
        "call" => {
            let (this, rest) = (b.nth(args, 0), b.from(args, 1));
            of(b.call(receiver, this, rest), 0)
        }
        "apply" => {
            let (this, given) = (b.nth(args, 0), b.nth(args, 1));
            let list = b.iterate(given);
            of(b.call(receiver, this, vec![ListPart::Spread(list)]), 0)
        }
        "bind" => {
            let (this, mut given) = (b.nth(args, 0), b.from(args, 1));
            let bound = b.function(ObjectClass::Function, |inside| {
                given.push(ListPart::Spread(inside.parameter(FramePosition::From(1))));
                // With `new`, the bound `this` is set aside.
                let this = if inside.graph[this].is_nothing() { inside.parameter(FramePosition::At(0)) } else { this };
                inside.call(receiver, this, given)
            });
            if let (Definition::Object(token), true) = (&b.graph[bound].definition, b.graph[this].is_nothing()) {
                let (token, prototype) = (*token, b.member(receiver, "prototype"));
                b.define(token, Some(FlowKey::Named("prototype")), prototype);
            }
            of(bound, 1)
        }
        // A generator gets these as the value of a `yield`, which is not known.
        "next" | "throw" | "return" if !args.is_empty() => {
            let (given, list) = (b.nth(args, 0), b.iterate(receiver));
            b.escape(given);
            let element = b.element(list);
            let value = b.union(&[element, given]);
            let (step, is_generator) = (
                b.object(&[(Some(FlowKey::Named("value")), value), (None, UNKNOWN)]),
                b.primitive(Op::IsCollection, &[receiver]),
            );
            of(b.when(is_generator, step), 0)
        }
        _ if is_of_collections(name, args.len()) => {
            let is_collection = b.primitive(Op::IsCollection, &[receiver]);
            let outer = b.guard.replace(is_collection);
            let model = changing(b, name, receiver, args).unwrap_or_else(|| reading(b, name, receiver, args));
            b.guard = outer;
            // Strings have these too, so a receiver that is not known may give a string.
            let result = match name {
                "slice" | "concat" => {
                    let is_other = b.primitive(Op::Js(Operator::Not), &[is_collection]);
                    let unknown = b.node(Definition::Constant(Term::unknown()));
                    let other = b.when(is_other, unknown);
                    b.union(&[model.result, other])
                }
                _ => model.result,
            };
            Some(Model { result: b.when(is_collection, result), ..model })
        }
        _ => None,
    }
}

pub fn is_of_collections(name: &str, args: usize) -> bool {
    match name {
        "push" | "unshift" | "splice" | "fill" | "sort" | "reverse" | "copyWithin" | "shift" | "pop" | "slice"
        | "concat" | "flat" | "map" | "flatMap" | "forEach" | "filter" | "find" | "findLast" | "some" | "every"
        | "findIndex" | "findLastIndex" | "reduce" | "reduceRight" | "toSorted" | "toReversed" | "toSpliced"
        | "with" | "next" => true,
        "values" | "keys" | "entries" | "clear" | "toArray" | "deref" | "Symbol.iterator" | "Symbol.asyncIterator" => {
            args == 0
        }
        "add"
        | "get"
        | "at"
        | "delete"
        | "take"
        | "drop"
        | "union"
        | "intersection"
        | "difference"
        | "symmetricDifference" => args == 1,
        "set" | "getOrInsert" => args == 2,
        _ => false,
    }
}

pub fn is_changing(name: &str) -> bool {
    is_among(name, "push add unshift splice fill sort reverse copyWithin delete clear shift pop set getOrInsert")
}

/// The methods that change their receiver.
fn changing(b: &mut Builder<'_, '_>, name: &str, receiver: NodeId, args: &[ListPart]) -> Option<Model> {
    let (change, added) = match name {
        "push" | "add" => (Change::Append, args.to_vec()),
        "unshift" => (Change::Prepend, args.to_vec()),
        "splice" => (Change::Rearrange, b.from(args, 2)),
        "fill" => (Change::Rearrange, vec![ListPart::One(b.nth(args, 0))]),
        "sort" | "reverse" | "copyWithin" | "delete" | "clear" => (Change::Rearrange, Vec::new()),
        "shift" => (Change::Shift, Vec::new()),
        "pop" => (Change::Pop, Vec::new()),
        "set" | "getOrInsert" => {
            let (key, value) = (b.nth(args, 0), b.nth(args, 1));
            b.change(receiver, Change::Set(key), value);
            let result = if name == "set" { receiver } else { look_up(b, receiver, key) };
            return Some(Model { result, modelled_args: 2, addition: None });
        }
        _ => return None,
    };
    let added = b.list(&added);
    let addition = Some(b.change(receiver, change, added));
    let result = match name {
        "push" | "unshift" | "delete" | "clear" => b.holding(Definition::Constant(Term::unknown()), PRIMITIVE),
        "shift" | "pop" => {
            let list = b.iterate(receiver);
            b.element_at(list, if name == "pop" { -1 } else { 0 })
        }
        "splice" => {
            let list = b.iterate(receiver);
            shuffled(b, list)
        }
        _ => receiver,
    };
    if name == "sort" {
        compare(b, receiver, args);
    }
    Some(Model { result, modelled_args: usize::from(name == "sort"), addition })
}

/// The methods that leave their receiver as it is.
fn reading(b: &mut Builder<'_, '_>, name: &str, receiver: NodeId, args: &[ListPart]) -> Model {
    let first = b.nth(args, 0);
    let of = |result, modelled_args| Model { result, modelled_args, addition: None };
    if name == "get" {
        return of(look_up(b, receiver, first), 0);
    }
    let column = |b: &mut Builder<'_, '_>, column| b.walk(Op::Column(column), receiver, Use::Contents);
    let list = if matches!(name, "values" | "forEach") { column(b, 1) } else { b.iterate(receiver) };
    let result = match name {
        "values" | "toArray" | "Symbol.iterator" | "Symbol.asyncIterator" => b.array(list),
        "keys" => {
            let keys = column(b, 0);
            b.array(keys)
        }
        "entries" => {
            let both = column(b, 1);
            let pair = b.array(both);
            let pairs = b.fold(Op::Column(2), &[receiver], &[pair]);
            let pairs = b.as_list(pairs);
            b.array(pairs)
        }
        "at" => b.fold(Op::Member, &[list, first], &[list]),
        "deref" => b.element_at(list, 0),
        "next" => {
            // An iterator stands for the array of what it has left.
            let (element, done, nothing) = (b.element(list), UNKNOWN, b.list(&[]));
            b.change(receiver, Change::Rearrange, nothing);
            b.object(&[(Some(FlowKey::Named("value")), element), (Some(FlowKey::Named("done")), done)])
        }
        "slice" => {
            let end = b.nth(args, 1);
            let part = b.slice(list, first, end);
            b.array(part)
        }
        "concat" => {
            let added = b.list(args);
            let added = flatten(b, added);
            b.array_of(&[ListPart::Spread(list), ListPart::Spread(added)])
        }
        "flat" => {
            let levels = if args.is_empty() { 1 } else { 4 };
            let flat = (0..levels).fold(list, |list, _| flatten(b, list));
            b.array(flat)
        }
        "toSorted" | "toReversed" | "take" | "drop" | "intersection" | "difference" => {
            if name == "toSorted" {
                compare(b, receiver, args);
            }
            return of(shuffled(b, list), 1);
        }
        "toSpliced" | "with" | "union" | "symmetricDifference" => {
            let added = match name {
                "toSpliced" => b.from(args, 2),
                "with" => b.from(args, 1),
                _ => vec![ListPart::Spread(b.iterate(first))],
            };
            let all = b.list(&[&[ListPart::Spread(list)], &added[..]].concat());
            shuffled(b, all)
        }
        "reduce" | "reduceRight" => return of(reduce(b, list, if name == "reduce" { 0 } else { -1 }, args), 2),
        _ => return of(each(b, name, receiver, list, args), 1),
    };
    of(result, 0)
}

/// The methods that call back for each element.
fn each(b: &mut Builder<'_, '_>, name: &str, receiver: NodeId, list: NodeId, args: &[ListPart]) -> NodeId {
    let (callback, this, element) = (b.nth(args, 0), b.nth(args, 1), b.element(list));
    let index = b.holding(Definition::Constant(Term::unknown()), PRIMITIVE);
    // A Map's `forEach` gives the key second.
    let key = if name == "forEach" { b.walk(Op::Column(0), receiver, Use::Contents) } else { UNDEFINED };
    let second = if name == "forEach" { b.element(key) } else { index };
    let called = b.call(callback, this, [element, second, receiver].map(ListPart::One).into());
    match name {
        "map" | "flatMap" => {
            let mapped = map(b, list, element, called);
            let mapped = if name == "map" { mapped } else { flatten(b, mapped) };
            b.array(mapped)
        }
        "filter" | "find" | "findLast" | "some" => {
            let test = b.test(called);
            let kept = b.fold(Op::Filter, &[list, element, test], &[list]);
            b.as_list(kept);
            match name {
                "filter" => b.array(kept),
                "some" => {
                    let length = b.constant(Term::text("length"));
                    let (zero, count) = (b.constant(Term::number(0)), b.primitive(Op::Member, &[kept, length]));
                    b.primitive(Op::Js(Operator::Less), &[zero, count])
                }
                _ => b.element_at(kept, if name == "find" { 0 } else { -1 }),
            }
        }
        _ => index,
    }
}

/// The list of what `result` is for each `element` of a list.
pub fn map(b: &mut Builder<'_, '_>, list: NodeId, element: NodeId, result: NodeId) -> NodeId {
    let mapped = b.fold(Op::Map, &[list, element, result], &[result]);
    b.as_list(mapped)
}

fn flatten(b: &mut Builder<'_, '_>, list: NodeId) -> NodeId {
    b.walk(Op::Flatten, list, Use::Flatten)
}

/// An array of some of a list's elements, in any order.
fn shuffled(b: &mut Builder<'_, '_>, list: NodeId) -> NodeId {
    let any = b.fold(Op::Elements, &[list], &[list]);
    b.array_of(&[ListPart::Many(any)])
}

fn look_up(b: &mut Builder<'_, '_>, map: NodeId, key: NodeId) -> NodeId {
    let value = b.fold(Op::Lookup, &[map, key], &[]);
    b.graph.add_use(map, Use::Contents(value));
    value
}

fn compare(b: &mut Builder<'_, '_>, receiver: NodeId, args: &[ListPart]) {
    if !args.is_empty() {
        let (callback, list) = (b.nth(args, 0), b.iterate(receiver));
        let any = b.fold(Op::Elements, &[list], &[list]);
        b.call_back(callback, &[any, any]);
    }
}

/// The first round is a call of its own, so a list of one element needs no widening.
fn reduce(b: &mut Builder<'_, '_>, list: NodeId, first_index: i64, args: &[ListPart]) -> NodeId {
    let (callback, element) = (b.nth(args, 0), b.fold(Op::Elements, &[list], &[list]));
    let start = if args.len() > 1 { b.nth(args, 1) } else { b.element_at(list, first_index) };
    let array = b.array(list);
    let first = b.call_back(callback, &[start, element, UNKNOWN, array]);
    let so_far = b.joined(Definition::Compound(Kind::Union, [first][..].into()), &[first]);
    let later = b.call_back(callback, &[so_far, element, UNKNOWN, array]);
    b.graph[so_far].definition = Definition::Compound(Kind::Union, [first, later][..].into());
    b.graph.copy(later, so_far);
    let length = b.constant(Term::text("length"));
    let count = b.primitive(Op::Member, &[list, length]);
    let for_fewer_than = |b: &mut Builder<'_, '_>, rounds: i64, few, more| {
        let bound = b.constant(Term::number(rounds + i64::from(args.len() < 2)));
        let is_fewer = b.primitive(Op::Js(Operator::Less), &[count, bound]);
        b.choice(is_fewer, few, more)
    };
    let called = for_fewer_than(b, 2, first, so_far);
    for_fewer_than(b, 1, start, called)
}
