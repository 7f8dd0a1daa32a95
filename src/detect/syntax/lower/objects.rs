//! Keys, members and properties, as objects, classes, patterns and imports all have them.

use super::super::facts::*;
use super::walker::Walker;
use crate::detect::tree::Node;

/// `object.key`, with the span of `node`.
pub fn lower_member(walker: &mut Walker<'_, '_>, mut object: ExprId, key: Node<'_>, node: Node<'_>) -> ExprId {
    if walker.out.body.is_name(object, "super") {
        let methods = walker.add(ExprKind::Member(object, Key::Named("prototype".into())), node);
        let either = walker.add(ExprKind::Opaque, node);
        object = walker.operation(Operator::Choice, &[either, methods, object], node);
    }
    let named = lower_key(walker, key);
    let member = walker.add(ExprKind::Member(object, named), node);
    walker.marked(member, key)
}

pub fn lower_key(walker: &mut Walker<'_, '_>, node: Node<'_>) -> Key {
    match (node.kind(), node.named_child(0)) {
        ("string", _) => Key::Named(walker.string(node)),
        ("computed_property_name", Some(inner)) => computed_key(walker, inner),
        _ => Key::Named(walker.text(node).into()),
    }
}

pub fn computed_key(walker: &mut Walker<'_, '_>, node: Node<'_>) -> Key {
    let is_well_known = node.kind() == "member_expression" && walker.text(node).starts_with("Symbol.");
    if is_well_known || matches!(node.kind(), "string" | "number") {
        lower_key(walker, node)
    } else {
        Key::Computed(walker.expr(node))
    }
}

/// A setter is kept under a key of its own, since reading the property does not give it.
pub fn property_of(walker: &mut Walker<'_, '_>, key: Option<Key>, value: ExprId) -> Property {
    let is_setter = kind_of(&walker.out.body, value) == Some(FunctionKind::Setter);
    let name = key.as_ref().and_then(Key::name);
    match name {
        Some(name) => walker.name_function(value, name),
        // A store under any name may call `set [name](value) {}`.
        None if is_setter => walker.escape(value),
        None => {}
    }
    let setter_key = is_setter.then(|| Key::Named(format!("set {}", name.unwrap_or_default()).into()));
    Property { key: setter_key.or(key), value }
}

fn kind_of(body: &Body, value: ExprId) -> Option<FunctionKind> {
    if let ExprKind::Function(inner) = body.kind(value) { Some(body[*inner].kind) } else { None }
}

/// A method under a computed key mostly answers to a symbol, as `[inspect.custom]() {}` does.
pub fn is_called_implicitly(body: &Body, property: &Property) -> bool {
    match &property.key {
        Some(Key::Named(name)) => is_implicit_method(name),
        Some(Key::Computed(_)) => kind_of(body, property.value) == Some(FunctionKind::Method),
        None => false,
    }
}
