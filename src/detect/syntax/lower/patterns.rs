//! Destructuring: each name gets the member or element that it stands for.

use super::super::facts::*;
use super::nodes::children;
use super::objects::lower_member;
use super::walker::Walker;
use crate::detect::tree::Node;

#[derive(Clone, Copy)]
pub enum PatternTarget {
    Declare { scope: ScopeId, is_mutable: bool },
    Assign,
}

pub fn bind(
    walker: &mut Walker<'_, '_>,
    node: Node<'_>,
    value: Option<ExprId>,
    target: PatternTarget,
    names: &mut Vec<VariableId>,
) {
    walker.descend(|walker| bind_pattern(walker, node, value, target, names));
}

fn bind_pattern(
    walker: &mut Walker<'_, '_>,
    node: Node<'_>,
    value: Option<ExprId>,
    target: PatternTarget,
    names: &mut Vec<VariableId>,
) {
    let field = |name| node.child_by_field_name(name);
    match (node.kind(), target, value) {
        ("identifier" | "shorthand_property_identifier_pattern", PatternTarget::Declare { scope, is_mutable }, _) => {
            let variable = walker.declare(walker.text(node), node, scope, is_mutable);
            let value = value.unwrap_or_else(|| walker.add(ExprKind::Undefined, node));
            walker.name_function(value, walker.text(node));
            walker.emit(Statement::Initialize(variable, value));
            names.push(variable);
        }
        (_, _, None) => {}
        ("object_pattern", _, Some(object)) => {
            // In `{ a, ...rest }` the rest is `{ ...object }` with `a` removed.
            let has_rest = node.named_children().any(|entry| entry.kind() == "rest_pattern");
            let mut rest = vec![Property { key: None, value: object }];
            for entry in children(node) {
                let key = entry.child_by_field_name("key").or(entry.child_by_field_name("left")).unwrap_or(entry);
                let value = match entry.kind() {
                    "rest_pattern" => walker.add(ExprKind::Object(std::mem::take(&mut rest)), entry),
                    _ => lower_member(walker, object, key, key),
                };
                if let (ExprKind::Member(_, key), true) = (walker.out.body.kind(value), has_rest) {
                    rest.push(Property { key: Some(key.clone()), value: walker.add(ExprKind::Removed, entry) });
                }
                bind(walker, entry.child_by_field_name("value").unwrap_or(entry), Some(value), target, names);
            }
        }
        ("array_pattern", _, Some(iterable)) => {
            // A Set or a generator can be taken apart too, so it is read as `[...iterable]`.
            let list = walker.add(ExprKind::Skip(iterable, 0), node);
            let mut index = 0;
            for entry in node.children().filter(|entry| !entry.is_extra()) {
                let kind = match entry.kind() {
                    "rest_pattern" => ExprKind::Skip(list, index),
                    _ if entry.is_named() => ExprKind::Member(list, Key::Named(index.to_string().into())),
                    punctuation => {
                        index += u32::from(punctuation == ",");
                        continue;
                    }
                };
                let value = walker.add(kind, entry);
                bind(walker, entry, Some(value), target, names);
            }
        }
        (
            "assignment_pattern" | "object_assignment_pattern" | "required_parameter" | "optional_parameter",
            _,
            Some(given),
        ) => {
            let value = match field("right").or(field("value")) {
                Some(default) => {
                    let default = walker.expr(default);
                    walker.operation(Operator::Default, &[given, default], node)
                }
                None => given,
            };
            if let Some(inner) = field("left").or(field("pattern")) {
                bind(walker, inner, Some(value), target, names);
            }
        }
        ("rest_pattern", ..) => children(node).into_iter().for_each(|inner| bind(walker, inner, value, target, names)),
        (_, _, Some(value)) => _ = write(walker, node, value, false),
    }
}

/// Assigns to a name or a member, and gives that target.
pub fn write(walker: &mut Walker<'_, '_>, node: Node<'_>, value: ExprId, appends: bool) -> ExprId {
    let mut target = walker.expr(node);
    if let ExprKind::Form(_, inner) = *walker.out.body.kind(target) {
        target = inner;
    }
    walker.name_function(value, walker.text(node).rsplit('.').next().unwrap_or_default());
    walker.emit(Statement::Assign { target, value, appends, context: walker.place.context });
    target
}
