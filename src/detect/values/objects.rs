//! What an object of the flow graph holds, as terms.
//!
//! An object's term carries the frames of the calls that made it. So `make('a').file` is `'a'`, although every call of
//! `make` gives the same token. What another function writes to it counts for all calls of that function.

use smallvec::SmallVec;

use super::fields;
use super::flow::Flow;
use super::flow::graph::{Change, Definition, FlowKey, GLOBAL, Token, TokenKind, Write, WriteId};
use super::fold::{self, Heap, Keys, fold, merge_picks, substitute, unary};
use super::lists::{self, many, spread};
use super::term::{FunctionId, Kind, Limit, NodeId, ObjectClass, Op, Term, TokenId};
use crate::detect::modules::FileId;
use crate::detect::syntax::{CallStyle, Context, Operator};
use crate::model::limits;

/// Gives the terms of a flow graph's nodes.
pub trait TermReader<'a>: Heap<'a> + Sized {
    fn flow(&self) -> &'a Flow<'a>;

    fn term(&mut self, node: NodeId) -> Term;
    /// Notes that an export of a file outside the slice was asked for, or without a name any.
    fn note_export(&mut self, file: FileId, name: Option<&str>);

    /// The part of what must hold for code to run that depends on the process's arguments.
    fn condition(&mut self, function: FunctionId, context: Context) -> Term;
}

/// The frames of a function and of those around it, each as `frame` gives it.
pub fn bindings(flow: &Flow<'_>, function: FunctionId, frame: fn(FunctionId) -> Kind) -> Vec<Term> {
    flow.enclosing(function).map(|outer| Term::new(Kind::Binding(outer), [frame(outer).into()])).collect()
}

/// The term of a token that was made in the calls that `frame` stands for.
pub fn of_token(flow: &Flow<'_>, token: TokenId, frame: fn(FunctionId) -> Kind) -> Term {
    let class = match &flow[token].kind {
        TokenKind::Object(class) | TokenKind::Function(_, class) => *class,
        TokenKind::Namespace(_) => ObjectClass::Plain,
        TokenKind::Library(value) => return value.clone(),
        _ => return Term::unknown(),
    };
    Term::new(Kind::Object(token, class), bindings(flow, flow[flow[token].node].function, frame))
}

/// Fills in a term's frames from `bindings`. A function that has none there stands for all its calls.
pub fn in_context<'a>(heap: &mut impl Heap<'a>, term: &Term, bindings: &[Term]) -> Term {
    let values = term.symbols().filter_map(|symbol| {
        let &Kind::Frame(function) = symbol.kind() else { return None };
        let bound = bindings.iter().find(|binding| *binding.kind() == Kind::Binding(function));
        let frame = bound.map_or_else(|| Kind::AnyCall(function).into(), |binding| binding.operand(0).clone());
        (*symbol != frame).then(|| (symbol.clone(), frame))
    });
    substitute(heap, term, &values.collect::<SmallVec<[_; 2]>>())
}

/// What code that is not read may have stored in an object. It has no value where no such code can get at the object.
pub fn changed_elsewhere(token: &Token<'_>) -> Term {
    match token {
        _ if token.may_hold_anything() => Term::widened(Limit::Slice),
        Token { is_lent: true, .. } => Term::unknown(),
        _ => Term::never(),
    }
}

fn token_of(object: &Term) -> TokenId {
    if let Kind::Object(token, _) = *object.kind() { token } else { GLOBAL }
}

fn own<'a>(reader: &mut impl TermReader<'a>, object: &Term, node: NodeId) -> Term {
    let term = reader.term(node);
    in_context(reader, &term, object.operands())
}

/// The writes to an object that `is_wanted`, in the order of the text.
fn writes<'a>(
    reader: &mut impl TermReader<'a>,
    token: TokenId,
    is_wanted: impl Fn(Change<'a>) -> bool,
) -> Vec<Write<'a>> {
    let flow = reader.flow();

    let known = &flow[token].writes;
    let mut writes: Vec<Write<'a>> =
        known.iter().map(|&write: &WriteId| flow[write]).filter(|write| is_wanted(write.change)).collect();
    writes.sort_by_key(|write| (flow.view.modules().path(flow[write.function].file), write.span));
    writes
}

/// Whether a write is surely to the object that its own call made, and not to one from another call.
fn is_own<'a>(reader: &mut impl TermReader<'a>, object: &Term, write: &Write<'a>) -> bool {
    let flow = reader.flow();
    let is_this = matches!(flow[write.target].definition, Definition::Variable("this"));
    let made_here = of_token(flow, token_of(object), Kind::Frame);
    let shares_frame = flow
        .enclosing(write.function)
        .any(|function| object.operands().iter().any(|binding| *binding.kind() == Kind::Binding(function)));
    is_this || !shares_frame || reader.term(write.target).defined() == made_here
}

/// `value`, which stands in the function of a write, as the object sees it.
fn written<'a>(reader: &mut impl TermReader<'a>, object: &Term, write: &Write<'a>, value: Term) -> Term {
    let value = Term::when(reader.condition(write.function, write.context), value);
    let bindings =
        if value.frames().next().is_some() && is_own(reader, object, write) { object.operands() } else { &[] };
    let value = in_context(reader, &value, bindings);
    merge_picks(reader, value)
}

/// `value` where `own_key` is `key`. Keys and values that a loop makes stay in their pairs.
fn under_key<'a>(reader: &mut impl TermReader<'a>, own_key: Term, key: &Term, value: Term) -> Term {
    let is_same = fold(reader, Op::SameKey, &[own_key, key.clone()]);
    Term::when(is_same, value)
}

fn key_term<'a>(reader: &mut impl TermReader<'a>, key: FlowKey<'a>) -> Term {
    match key {
        FlowKey::Named(name) => Term::text(name),
        FlowKey::Computed(node) => reader.term(node),
    }
}

fn may_be(own_key: FlowKey<'_>, key: &Term) -> bool {
    match own_key {
        FlowKey::Named(name) if let Some(wanted) = key.exact_text() => name == wanted,
        FlowKey::Named(name) => {
            !name.starts_with("set ") && super::operators::same_key(&Term::text(name), key) != Some(false)
        }
        FlowKey::Computed(_) => true,
    }
}

/// `object[key]`
pub fn member<'a>(reader: &mut impl TermReader<'a>, object: &Term, key: &Term) -> Term {
    let key = key.as_number().map_or_else(|| key.clone(), |number| Term::text(number.to_string()));
    let found = property(reader, object, &key, &mut Vec::new());
    let found = found.each(&mut |value| match value.kind() {
        Kind::Object(_, ObjectClass::Getter) => fold(
            reader,
            Op::Call { style: CallStyle::Plain, has_model: false },
            &[value.clone(), lists::list([object.clone()])],
        ),
        _ => value.clone(),
    });
    // After `list[at] = value`, the key `includes` may have been stored to, and mostly has not.
    found.each(&mut |value| match (object.kind(), key.exact_text()) {
        _ if *value.kind() != Kind::Undefined => value.clone(),
        (Kind::Object(_, class), Some(name)) if class.is_collection() => Kind::Method(name.into()).into(),
        // Every function has a `name`, and every object a `hasOwnProperty`.
        (Kind::Object(_, ObjectClass::Function), _) | (_, Some("hasOwnProperty" | "toString" | "constructor"))
            if *value == found =>
        {
            Term::unknown()
        }
        _ => value.clone(),
    })
}

/// A property as it is stored, so that a getter is not called yet. `asked` are the prototypes that have been looked in.
fn property<'a>(reader: &mut impl TermReader<'a>, object: &Term, key: &Term, asked: &mut Vec<Term>) -> Term {
    let (token, flow) = (token_of(object), reader.flow());
    if let TokenKind::Namespace(file) = flow[token].kind {
        return export(reader, file, key, &mut Vec::new());
    }
    if key.exact_text() == Some("__proto__") {
        let prototypes = flow[token].delegate_nodes.iter().map(|&prototype| own(reader, object, prototype));
        return prototypes.collect::<Term>().or(Term::unknown());
    }
    let is_relevant =
        |change| matches!(change, Change::Store(own_key) if may_be(own_key, key)) || change == Change::Delegate;
    let mut values = vec![literal_property(reader, object, key, asked)];
    for write in writes(reader, token, is_relevant) {
        if !reader.grow(1) {
            values.push(Term::widened(Limit::Sources));
            break;
        }
        let value = reader.term(write.value);
        values.push(match write.change {
            Change::Store(own_key) => {
                let own_key = key_term(reader, own_key);
                let value = under_key(reader, own_key, key, value);
                written(reader, object, &write, value)
            }
            _ => {
                let source = written(reader, object, &write, value);
                inherited(reader, &source, key, asked).defined()
            }
        });
    }
    if values.len() > 1
        && flow[token].prototype.is_some()
        && *values[0].kind() == Kind::Undefined
        && key.as_text().is_some_and(|name| fields::is_set_before_any_read(flow, token, object.operands(), name))
    {
        values.remove(0);
    }
    values.push(changed_elsewhere(&flow[token]));
    values.into_iter().collect()
}

/// What an object's literal and its prototype give for a key. A later property hides an earlier one.
fn literal_property<'a>(reader: &mut impl TermReader<'a>, object: &Term, key: &Term, asked: &mut Vec<Term>) -> Term {
    let token = token_of(object);
    let all = reader.flow()[token].properties.iter().copied();
    let listed: Vec<_> = all.filter(|(own_key, _)| own_key.is_none_or(|own_key| may_be(own_key, key))).collect();
    let last_certain = listed
        .iter()
        .rposition(|(own_key, _)| matches!(own_key, Some(FlowKey::Named(_))) && key.exact_text().is_some());
    let mut found = match (last_certain, reader.flow()[token].prototype) {
        (Some(at), _) => own(reader, object, listed[at].1),
        (None, Some(prototype)) => {
            let prototype = own(reader, object, prototype);
            inherited(reader, &prototype, key, asked)
        }
        (None, None) => Term::undefined(),
    };
    for &(own_key, value) in &listed[last_certain.map_or(0, |at| at + 1)..] {
        found = match own_key {
            Some(own_key) => {
                let (own_key, value) = (key_term(reader, own_key), reader.term(value));
                let value = under_key(reader, own_key, key, value);
                let value = in_context(reader, &value, object.operands());
                found.or(merge_picks(reader, value))
            }
            None => {
                let source = own(reader, object, value);
                let operands = [source, key.clone()];
                let copied = fold(reader, Op::Member, &operands);
                if key.exact_text().is_some_and(|name| !may_only_inherit(reader.flow(), value, name)) {
                    let hides_nothing = *found.kind() == Kind::Undefined;
                    let unset = if hides_nothing { Term::never() } else { fold(reader, Op::Unset, &operands) };
                    fold(reader, Op::Js(Operator::Default), &[copied, found]).or(unset)
                } else {
                    found.or(copied)
                }
            }
        };
    }
    found
}

/// Whether a node may hold an instance that has a key from its prototype alone. A spread leaves that out.
fn may_only_inherit(flow: &Flow<'_>, node: NodeId, name: &str) -> bool {
    let lists = |token: TokenId| flow[token].properties.iter().any(|(key, _)| *key == Some(FlowKey::Named(name)));
    let mut instances = flow[node].tokens.iter().filter(|&&token| flow[token].prototype.is_some() && !lists(token));
    instances.any(|&instance| flow[instance].delegates.iter().copied().any(lists))
}

fn inherited<'a>(reader: &mut impl TermReader<'a>, source: &Term, key: &Term, asked: &mut Vec<Term>) -> Term {
    source.each(&mut |source| match *source.kind() {
        // What it has is among the answers already.
        Kind::Object(..) if asked.contains(source) => Term::undefined(),
        Kind::Object(..) if asked.len() > limits::VARIANTS => Term::widened(Limit::Recursion),
        Kind::Object(_, ObjectClass::Plain | ObjectClass::Function) => {
            asked.push(source.clone());
            property(reader, source, key, asked)
        }
        _ => fold(reader, Op::Member, &[source.clone(), key.clone()]),
    })
}

/// What a module exports under a key. A name of its own hides those of `export *`.
fn export<'a>(reader: &mut impl TermReader<'a>, file: FileId, key: &Term, barrels: &mut Vec<TokenId>) -> Term {
    let flow = reader.flow();
    let (top, token, name) = (flow.modules[&file].top, flow.modules[&file].namespace, key.exact_text());
    if barrels.contains(&token) || name.is_some_and(|name| !flow.view.may_export(file, name)) {
        return Term::undefined();
    }

    if !flow.modules[&file].is_read {
        reader.note_export(file, name);
    }
    let (listed, is_es_module) = (&flow[token].properties, flow[top].body.is_some_and(|body| body.is_es_module));
    let own = listed.iter().filter(|(own_key, _)| own_key.is_some_and(|own_key| may_be(own_key, key)));
    let keyed = |&(own_key, value): &(Option<FlowKey<'a>>, NodeId)| match (own_key, reader.term(value)) {
        (Some(FlowKey::Named(own_key)), value) if name.is_none() => under_key(reader, Term::text(own_key), key, value),
        (_, value) => value,
    };
    let mut values: Vec<Term> = own.map(keyed).collect();
    if name.is_none() || !is_es_module || values.is_empty() && name != Some("default") {
        barrels.push(token);
        for &(_, source) in listed.iter().filter(|(own_key, _)| own_key.is_none()) {
            let found = reader.term(source).each(&mut |source| match *source.kind() {
                Kind::Object(other, _) if let TokenKind::Namespace(file) = reader.flow()[other].kind => {
                    export(reader, file, key, barrels)
                }
                // What is compiled from `export default` has a property of that name. A function has none by itself.
                Kind::Object(..) if name == Some("default") => property(reader, source, key, &mut Vec::new()),
                Kind::Unknown if !is_es_module => source.clone(),
                _ if name == Some("default") => Term::never(),
                _ => fold(reader, Op::Member, &[source.clone(), key.clone()]),
            });
            values.push(found.defined());
        }
    }
    Some(values.into_iter().collect::<Term>()).filter(|found| !found.is_never()).unwrap_or_else(Term::undefined)
}

pub fn keys<'a>(reader: &mut impl TermReader<'a>, object: &Term) -> Vec<Keys> {
    let token = token_of(object);
    if let TokenKind::Namespace(file) = reader.flow()[token].kind
        && !reader.flow().modules[&file].is_read
    {
        reader.note_export(file, None);
    }
    let mut keys = Vec::new();
    let is_plain = |key| !matches!(key, FlowKey::Named(name) if name.starts_with("set ") || name == "prototype");
    for (key, value) in reader.flow()[token].properties.clone().into_iter().filter(|(key, _)| key.is_none_or(is_plain))
    {
        keys.push(match key {
            Some(FlowKey::Named(name)) if reader.flow()[value].is_removed() => Keys::Without(Term::text(name)),
            _ if reader.flow()[value].is_removed() => Keys::Without(Term::never()),
            Some(FlowKey::Named(name)) => Keys::Own(Term::text(name)),
            Some(FlowKey::Computed(key)) => {
                let key = own(reader, object, key);
                Keys::Own(many(merge_picks(reader, key)))
            }
            None => Keys::Of(own(reader, object, value)),
        });
    }
    for write in writes(reader, token, |change| {
        matches!(change, Change::Store(key) if is_plain(key)) || change == Change::Delegate
    }) {
        keys.extend(reader.flow()[write.value].is_removed().then(|| Keys::Without(Term::never())));
        keys.push(match write.change {
            _ if !reader.grow(1) => Keys::Of(Term::widened(Limit::Sources)),
            Change::Store(key) => {
                let key = key_term(reader, key);
                Keys::Own(many(written(reader, object, &write, key)))
            }
            _ => {
                let source = reader.term(write.value);
                Keys::Of(written(reader, object, &write, source))
            }
        });
    }
    keys.extend(Some(changed_elsewhere(&reader.flow()[token])).filter(|other| !other.is_never()).map(Keys::Of));
    keys
}

/// `map.get(key)`
pub fn look_up<'a>(reader: &mut impl TermReader<'a>, map: &Term, key: &Term) -> Term {
    let mut values = vec![Term::undefined()];
    for write in writes(reader, token_of(map), |change| matches!(change, Change::Set(_))) {
        let Change::Set(own_key) = write.change else { continue };
        let (own_key, value) = (reader.term(own_key), reader.term(write.value));
        let value = under_key(reader, own_key, key, value);
        values.push(written(reader, map, &write, value));
    }
    values.push(changed_elsewhere(&reader.flow()[token_of(map)]));
    values.into_iter().collect()
}

/// `[...object]`
pub fn iterate<'a>(reader: &mut impl TermReader<'a>, object: &Term) -> Term {
    let token = token_of(object);
    let is_element = |change| !matches!(change, Change::Store(FlowKey::Named(name)) if name != "length" && name.parse::<u32>().is_err());
    let writes = writes(reader, token, is_element);
    let contents = reader.flow()[token].contents;
    let mut list = match (object.kind(), contents) {
        (Kind::Object(_, ObjectClass::Array | ObjectClass::Set), Some(contents)) if reader.flow()[contents].is_list => {
            own(reader, object, contents)
        }
        (Kind::Object(_, ObjectClass::Map), _) => lists::list([]),
        _ => return lists::any_number_of(Term::unknown()),
    };
    let (mut is_in_order, mut taken) = (true, [Some(0), Some(0)]);
    let made_in = reader.flow()[token].node;
    let made_in = reader.flow()[made_in].function;
    for write in writes {
        if !reader.grow(1) {
            list = lists::list([spread(list), many(Term::widened(Limit::Sources))]);
            break;
        }
        let mut value = reader.term(write.value);
        let is_once = write.function == made_in && !write.context.is_in_loop;
        let added = match write.change {
            Change::Shift | Change::Pop => {
                let count = &mut taken[usize::from(write.change == Change::Pop)];
                *count = count.filter(|_| is_once).map(|count| count + 1);
                continue;
            }
            Change::Append | Change::Prepend if is_once => {
                let is_certain =
                    write.is_certain && reader.term(write.target) == of_token(reader.flow(), token, Kind::Frame);
                let added = written(reader, object, &write, value);
                if is_certain { spread(added) } else { lists::optional(added) }
            }
            change => {
                is_in_order &= matches!(change, Change::Append | Change::Prepend | Change::Set(_));
                value = match change {
                    Change::Set(key) => lists::pair(reader.term(key), value),
                    Change::Store(_) => value,
                    Change::Delegate => Term::unknown(),
                    _ => lists::elements(&value),
                };
                many(written(reader, object, &write, value))
            }
        };
        list = lists::list(if write.change == Change::Prepend { [added, spread(list)] } else { [spread(list), added] });
    }
    let changed = changed_elsewhere(&reader.flow()[token]);
    if !changed.is_never() {
        // Code that is not read may take elements away or move them, as well as add some.
        is_in_order = false;
        list = lists::list([spread(list), many(changed)]);
    }
    if !is_in_order {
        return lists::any_number_of(unary(reader, Op::Elements, &list));
    }
    for (count, at_front) in taken.into_iter().zip([true, false]).filter(|(count, _)| *count != Some(0)) {
        list = fold::unary(reader, Op::Shorten { at_front, count }, &list);
    }
    list
}
