//! A value as plain data, which can be read once the flow graph is gone.

use super::heap::*;
use super::substitute::unknown_frame;
use crate::detect::syntax::CallStyle;
use crate::detect::values::lists::{self, many, spread};
use crate::detect::values::term::{Kind, ObjectClass, Op, Shape, Term};

/// The options of a spawn that say what it runs.
const SPAWN_OPTIONS: [&str; 14] = [
    "cwd",
    "shell",
    "env",
    "args",
    "argv",
    "execArgv",
    "execPath",
    "cmd",
    "command",
    "eval",
    "files",
    "globPatterns",
    "filename",
    "nodeOptions",
];

/// None where the object's keys wait for a caller.
pub fn snapshot<'a>(heap: &mut impl Heap<'a>, value: &Term, shape: Shape) -> Option<Term> {
    let inner = match shape {
        _ if !value.has_heap() && !value.is_open() => return Some(value.clone()),
        Shape::Data(0) | Shape::Spawn(0) | Shape::Config(0) if value.has_heap() => return Some(Term::unknown()),
        Shape::Plugins
            if matches!(value.kind(), Kind::List | Kind::Object(_, ObjectClass::Array | ObjectClass::Set)) =>
        {
            Shape::Plugins
        }
        Shape::Plugins => Shape::Data(if is_options(heap, value) { 3 } else { 0 }),
        Shape::Data(depth) => Shape::Data(depth.saturating_sub(1)),
        Shape::Spawn(depth) => Shape::Spawn(depth.saturating_sub(1)),
        Shape::Config(depth) => Shape::Config(depth.saturating_sub(1)),
    };
    let take = |heap: &mut _, shape, value: &Term| unary(heap, Op::Snapshot(shape), value);
    Some(match value.kind() {
        Kind::List => lists::list(value.operands().iter().map(|part| match part.kind() {
            Kind::Spread => spread(take(heap, shape, part.operand(0))),
            Kind::Many => many(take(heap, inner, part.operand(0))),
            _ => take(heap, inner, part),
        })),
        Kind::Object(_, ObjectClass::Array | ObjectClass::Set) => {
            let list = unary(heap, Op::Iterate, value);
            take(heap, shape, &list)
        }
        // Functions that lie deeper are hooks, and no settings.
        Kind::Object(_, ObjectClass::Function) if matches!(shape, Shape::Config(6..)) => {
            let result = heap.call(value, &unknown_frame(Term::undefined()), CallStyle::Plain);
            Term::new(Kind::Returns, [take(heap, shape, &result.keep(|result| result != value))])
        }
        Kind::Object(_, ObjectClass::Function) => Kind::Returns.into(),
        Kind::Object(..) if matches!(shape, Shape::Spawn(_)) => {
            let options = SPAWN_OPTIONS.map(|name| (name, member(heap, value, name)));
            let set = options.into_iter().filter(|(_, option)| *option.kind() != Kind::Undefined);
            lists::record(set.map(|(name, option)| {
                (Term::text(name), take(heap, if name == "env" { Shape::Data(1) } else { inner }, &option))
            }))
        }
        Kind::Object(..) => {
            let (mut inherited, mut own) = (Vec::new(), Vec::new());
            for source in heap.keys(value) {
                match source {
                    Keys::Of(other) if other.is_open() && !other.is_known() => return None,
                    Keys::Of(other) => {
                        let taken = take(heap, if matches!(shape, Shape::Config(_)) { inner } else { shape }, &other);
                        inherited.push(spread(unary(heap, Op::Pairs, &taken)));
                    }
                    Keys::Without(key) if key.is_never() => {}
                    Keys::Own(key) | Keys::Without(key) => {
                        let key = if lists::is_single(&key) { key } else { key.operand(0).clone() };
                        let field = fold(heap, Op::Member, &[value.clone(), key.clone()]);
                        let depth = if key.as_text() == Some("plugins") { Shape::Plugins } else { inner };
                        own.push(lists::pair(key, take(heap, depth, &field)));
                    }
                }
            }
            Term::new(Kind::Record, [lists::list(inherited.into_iter().chain(own))])
        }
        Kind::Merged | Kind::Record => Term::new(
            value.kind().clone(),
            value.operands().iter().map(|layer| take(heap, shape, layer)).collect::<Vec<_>>(),
        ),
        _ => value.clone(),
    })
}

/// Whether an object among plugins is options, and not a plugin with its `name` and hooks.
fn is_options<'a>(heap: &mut impl Heap<'a>, value: &Term) -> bool {
    *member(heap, value, "name").kind() == Kind::Undefined
}
