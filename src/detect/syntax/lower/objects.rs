//! Keys, members and properties, as objects, classes, patterns and imports all have them.

use super::super::facts::*;
use super::walker::Walker;
use crate::detect::tree::Node;

/// Methods that the language calls by itself, as `for await`, `await` and a template do.
const IMPLICIT_METHODS: [&str; 4] = ["then", "toString", "toJSON", "valueOf"];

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
    let Some(name) = key.as_ref().and_then(Key::name) else { return Property { key, value } };
    walker.name_function(value, name);
    let body = &walker.out.body;
    let is_setter = matches!(body.kind(value), ExprKind::Function(inner) if body[*inner].kind == FunctionKind::Setter);
    Property { key: if is_setter { Some(Key::Named(format!("set {name}").into())) } else { key }, value }
}

pub fn is_called_implicitly(property: &Property) -> bool {
    let name = property.key.as_ref().and_then(Key::name);
    name.is_some_and(|name| IMPLICIT_METHODS.contains(&name) || name.starts_with("Symbol."))
}
