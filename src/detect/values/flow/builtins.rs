//! Models of the functions through which values pass, such as `Object.assign` and `new Promise`.
//!
//! A model is built when its function reaches a call, by whatever name.

use super::build::Builder;
use super::graph::*;
use super::methods;
use crate::detect::pattern::ANY_TEXT;
use crate::detect::syntax::{CallStyle, ExprKind, Operator};
use crate::detect::values::library::{self, Behaviour};
use crate::detect::values::term::{FramePosition, Kind, LoaderKind, NodeId, ObjectClass, Op, Term};

/// What the call at `site` gives where it calls `name`.
pub fn model(b: &mut Builder<'_, '_>, name: &str, site: SiteId) -> NodeId {
    let args = b.graph[site].args.clone();
    let [first, second] = [0, 1].map(|at| b.nth(&args, at));
    let (module, member) = library::split(name);
    match (module, member) {
        _ if library::behaviour(name) == Behaviour::MakesData => {
            b.graph[site].is_replaced = true;
            let plain = b.holding(Definition::PlainCall(site), OPAQUE);
            if module == "glob" || member.starts_with("readdir") || member.starts_with("glob") {
                let list = b.iterate(plain);
                return b.array(list);
            }
            data(b, plain)
        }
        ("process", "getBuiltinModule") => match b.graph[first].definition {
            Definition::Literal(ExprKind::Text(builtin)) => {
                b.constant(library::module(builtin.trim_start_matches("node:")))
            }
            _ => {
                let any = b.constant(library::module("child_process").or(Term::unknown()));
                b.fold(Op::Library("process:getBuiltinModule".into()), &[first], &[any])
            }
        },
        (_, "setTimeout" | "setInterval" | "setImmediate" | "queueMicrotask" | "nextTick") => {
            let given = b.from(&args, if matches!(member, "setTimeout" | "setInterval") { 2 } else { 1 });
            b.call(first, UNDEFINED, given);
            UNKNOWN
        }
        // Both run the getters of all that they are given.
        ("", "JSON.stringify" | "structuredClone") => {
            let parts = b.joined(Definition::Tokens, &[first]);
            let inner = b.read(parts, FlowKey::Computed(UNKNOWN));
            b.graph.copy(inner, parts);
            // A replacer gets each object as its `this`.
            if !b.graph[second].is_nothing() {
                b.call(second, parts, vec![ListPart::One(UNKNOWN), ListPart::One(parts)]);
            }
            first
        }
        ("util", "promisify") => promisified(b, first),
        ("util", "inherits") => {
            let [heir, parent] = [first, second].map(|class| b.member(class, "prototype"));
            b.change(heir, Change::Delegate, parent);
            UNDEFINED
        }
        ("module", "createRequire") => loader(b, LoaderKind::Require, first),
        ("tslib", "__importDefault") => b.object(&[(None, first), (Some(FlowKey::Named("default")), first)]),
        // It gives a function that hands a config back with Next's own settings added.
        ("next/jest" | "next/jest.js", _) => b.constant(Term::external("next/config:createConfig")),
        ("ts-jest", _) => b.constant(library::module("ts-jest/presets")),
        ("events", _) => {
            let emitter = b.graph[site].receiver;
            b.call(second, emitter, vec![ListPart::Many(UNKNOWN)]);
            b.escape(second);
            emitter
        }
        ("proxyquire", _) => b.constant(library::module("proxyquire")),
        ("jiti", _) => loader(b, LoaderKind::Tool, first),
        (_, "mergeConfig" | "defu") => {
            let layers: Vec<NodeId> = (0..args.len()).map(|at| b.nth(&args, at)).collect();
            b.joined(Definition::Compound(Kind::Merged, layers[..].into()), &layers)
        }
        // A later source need not win here, so each key has the values of all.
        ("lodash" | "lodash-es", "merge" | "defaults" | "defaultsDeep") => {
            let target = b.joined(Definition::Compound(Kind::Union, [first][..].into()), &[first]);
            assign(b, target, &args)
        }
        ("lodash" | "lodash-es", _) | (_, "Object.assign") => assign(b, first, &args),
        ("", _) if member.starts_with("Object.") || member.starts_with("Reflect.") => {
            of_objects(b, member.split_once('.').map_or(member, |(_, name)| name), &args)
        }
        ("", _) if member.starts_with("Promise") => of_promises(b, member, &args),
        ("", "Array" | "Array.of" | "WeakRef") if args.len() != 1 || member != "Array" => b.array_of(&args),
        ("", "Array") => b.array_of(&[ListPart::Many(first)]),
        ("", "Set" | "WeakSet") => {
            let given = b.iterate(first);
            let (list, set) = (b.distinct(given), b.token(ObjectClass::Set));
            b.fill(set, list);
            b.graph[set].node
        }
        ("", "Array.from" | "Array.fromAsync") => {
            let mut list = b.iterate(first);
            if args.len() > 1 {
                let element = b.element(list);
                let this = b.nth(&args, 2);
                let result = b.call(second, this, [element, UNKNOWN].map(ListPart::One).into());
                list = methods::map(b, list, element, result);
            }
            b.array(list)
        }
        ("", "Map" | "WeakMap") => {
            let map = new_map(b);
            let (key, value) = entry(b, first);
            if !args.is_empty() {
                b.change(map, Change::Set(key), value);
            }
            map
        }
        ("", "Array.isArray") => b.primitive(Op::IsArray, &[first]),
        ("", "Boolean") => {
            let negated = b.primitive(Op::Js(Operator::Not), &[first]);
            b.primitive(Op::Js(Operator::Not), &[negated])
        }
        // A symbol is a key that no string is.
        ("", "Symbol") => b.constant(Term::text(format!("\0{}", site.0))),
        ("", "Symbol.for") => {
            let mark = b.constant(Term::text("\0for "));
            b.primitive(Op::Js(Operator::Concat), &[mark, first])
        }
        // The traps may do anything with the target.
        ("", "Proxy") if !is_empty_literal(b, second) => {
            b.escape(second);
            b.union(&[first, UNKNOWN])
        }
        _ => first,
    }
}

/// A function that calls `original` with a callback after its own arguments, and gives what that gets.
fn promisified(b: &mut Builder<'_, '_>, original: NodeId) -> NodeId {
    b.function(ObjectClass::Function, |inside| {
        let (this, given) = (inside.parameter(FramePosition::At(0)), inside.parameter(FramePosition::From(1)));
        let value = inside.variable("");
        let callback = inside.function(ObjectClass::Function, |inside| {
            let (error, result) = (inside.parameter(FramePosition::At(1)), inside.parameter(FramePosition::At(2)));
            inside.escape(error);
            inside.assign(value, Change::Assign, result);
            UNDEFINED
        });
        // The models of the runtime's own functions give their result at once.
        let direct = inside.call(original, this, vec![ListPart::Spread(given), ListPart::One(callback)]);
        inside.union(&[value, direct])
    })
}

fn is_empty_literal(b: &Builder<'_, '_>, node: NodeId) -> bool {
    matches!(b.graph[node].definition, Definition::Object(token) if b.graph[token].properties.is_empty())
}

/// A parsed value. A write to any part of it makes all of it uncertain.
pub fn data(b: &mut Builder<'_, '_>, value: NodeId) -> NodeId {
    let node = b.node(Definition::Tokens);
    let token = b.graph.add_token(TokenKind::Data, node);
    b.graph[node].definition = Definition::Data(value, token);
    b.graph.hold(node, token);
    node
}

fn loader(b: &mut Builder<'_, '_>, kind: LoaderKind, base: NodeId) -> NodeId {
    let token = b.graph.library(&library::loader(kind, ANY_TEXT));
    b.holding(Definition::Compound(Kind::Loader(kind), [base][..].into()), token)
}

fn new_map(b: &mut Builder<'_, '_>) -> NodeId {
    let map = b.token(ObjectClass::Map);
    let contents = b.graph.cell(map, ELEMENTS);
    // Its pairs are one array, which holds its keys and its values.
    let pair = b.array(contents);
    b.graph[map].contents = Some(pair);
    b.graph[map].node
}

/// The key and the value of each of the pairs.
fn entry(b: &mut Builder<'_, '_>, pairs: NodeId) -> (NodeId, NodeId) {
    let list = b.iterate(pairs);
    let pair = b.element(list);
    (b.member(pair, "0"), b.member(pair, "1"))
}

fn assign(b: &mut Builder<'_, '_>, target: NodeId, args: &[ListPart]) -> NodeId {
    for source in b.from(args, 1) {
        let source =
            if let ListPart::Spread(list) = source { b.fold(Op::Elements, &[list], &[list]) } else { source.node() };
        match b.graph[target].definition {
            // `Object.assign({}, a, b)` is `{ ...a, ...b }`.
            Definition::Object(literal) if matches!(b.graph[literal].kind, TokenKind::Object(ObjectClass::Plain)) => {
                b.define(literal, None, source);
            }
            _ => _ = b.change(target, Change::Delegate, source),
        }
    }
    target
}

fn of_objects(b: &mut Builder<'_, '_>, name: &str, args: &[ListPart]) -> NodeId {
    let [first, second, third] = [0, 1, 2].map(|at| b.nth(args, at));
    let descriptor = |b: &mut Builder<'_, '_>, key| {
        let value = b.read(first, b.key(key));
        b.object(&[(Some(FlowKey::Named("value")), value)])
    };
    match name {
        "keys" | "getOwnPropertyNames" | "ownKeys" => {
            let keys = b.keys(first);
            b.array(keys)
        }
        "values" | "entries" => {
            let keys = b.keys(first);
            let key = b.element(keys);
            let mut result = b.read(first, FlowKey::Computed(key));
            if name == "entries" {
                // As a term the pair is a list, so that each key stays with its value.
                let list = b.list(&[ListPart::One(key), ListPart::One(result)]);
                let array = b.array(list);
                result = b.joined(Definition::Compound(Kind::Union, [list][..].into()), &[array]);
            }
            let list = methods::map(b, keys, key, result);
            b.array(list)
        }
        "fromEntries" => {
            let (key, value) = entry(b, first);
            b.object(&[(Some(FlowKey::Computed(key)), value)])
        }
        "groupBy" => {
            let list = b.iterate(first);
            let element = b.fold(Op::Elements, &[list], &[list]);
            let (key, group) = (b.call_back(second, &[element, UNKNOWN]), b.array_of(&[ListPart::Many(element)]));
            b.object(&[(Some(FlowKey::Computed(key)), group)])
        }
        "create" => {
            let object = b.token(ObjectClass::Plain);
            b.inherit(object, first);
            define_all(b, b.graph[object].node, second)
        }
        "defineProperties" => define_all(b, first, second),
        "defineProperty" => define(b, first, b.key(second), third),
        "getOwnPropertyDescriptor" => descriptor(b, second),
        "getOwnPropertyDescriptors" => {
            let keys = b.keys(first);
            let key = b.element(keys);
            let object = descriptor(b, key);
            b.object(&[(Some(FlowKey::Computed(key)), object)])
        }
        "getPrototypeOf" => b.member(first, "__proto__"),
        "setPrototypeOf" => {
            b.change(first, Change::Delegate, second);
            first
        }
        "get" => b.read(first, b.key(second)),
        "set" | "deleteProperty" => {
            b.change(first, Change::Store(b.key(second)), third);
            UNKNOWN
        }
        "apply" => {
            let list = b.iterate(third);
            b.call(first, second, vec![ListPart::Spread(list)])
        }
        "construct" => {
            let list = b.iterate(second);
            let site = b.site(first, UNDEFINED, vec![ListPart::Spread(list)], CallStyle::New);
            b.graph[site].result
        }
        _ => first,
    }
}

fn define_all(b: &mut Builder<'_, '_>, object: NodeId, descriptors: NodeId) -> NodeId {
    if descriptors == UNDEFINED {
        return object;
    }
    let keys = b.keys(descriptors);
    let key = b.element(keys);
    let listed = match b.graph[descriptors].definition {
        Definition::Object(literal) => {
            b.graph[literal].properties.iter().map(|&(key, value)| Some((key?, value))).collect()
        }
        _ => None,
    };
    let listed: Vec<_> =
        listed.unwrap_or_else(|| vec![(FlowKey::Computed(key), b.read(descriptors, FlowKey::Computed(key)))]);
    listed.into_iter().fold(object, |object, (key, descriptor)| define(b, object, key, descriptor))
}

fn define<'a>(b: &mut Builder<'_, 'a>, object: NodeId, key: FlowKey<'a>, descriptor: NodeId) -> NodeId {
    let [value, get, set] = ["value", "get", "set"].map(|name| b.member(descriptor, name));
    let getter = b.function(ObjectClass::Getter, |inside| {
        let this = inside.parameter(FramePosition::At(0));
        inside.call(get, this, Vec::new())
    });
    let either = b.union(&[value, getter]);
    b.change(object, Change::Store(key), either);
    // The setter gets whatever is stored under its name.
    let stored = b.read(object, key);
    b.call(set, object, vec![ListPart::One(stored)]);
    object
}

/// A promise stands for its value.
fn of_promises(b: &mut Builder<'_, '_>, name: &str, args: &[ListPart]) -> NodeId {
    let first = b.nth(args, 0);
    match name {
        "Promise" | "Promise.withResolvers" => {
            let promise = b.variable("");
            let resolve = b.function(ObjectClass::Function, |inside| {
                let value = inside.parameter(FramePosition::At(1));
                inside.assign(promise, Change::Assign, value);
                UNDEFINED
            });
            b.call_back(first, &[resolve, UNKNOWN]);
            let parts = [("promise", promise), ("resolve", resolve), ("reject", UNKNOWN)];
            if name == "Promise" {
                promise
            } else {
                b.object(&parts.map(|(name, part)| (Some(FlowKey::Named(name)), part)))
            }
        }
        "Promise.try" => {
            let rest = b.from(args, 1);
            b.call(first, UNDEFINED, rest)
        }
        "Promise.resolve" => first,
        // As with `throw`, any `catch` may get it.
        "Promise.reject" => {
            b.lose(first);
            UNKNOWN
        }
        _ => {
            let list = b.iterate(first);
            let any = b.fold(Op::Elements, &[list], &[list]);
            match name {
                "Promise.all" => b.array(list),
                "Promise.allSettled" => {
                    let parts = [("value", any), ("status", UNKNOWN), ("reason", UNKNOWN)];
                    let outcome = b.object(&parts.map(|(name, part)| (Some(FlowKey::Named(name)), part)));
                    b.array_of(&[ListPart::Many(outcome)])
                }
                _ => any,
            }
        }
    }
}
