//! Functions and classes.

use std::sync::OnceLock;

use super::super::facts::*;
use super::nodes::{children, has_keyword};
use super::objects::{is_called_implicitly, lower_key, property_of};
use super::patterns::{PatternTarget, bind};
use super::walker::{BodyCursor, Walker};
use crate::detect::tree::Node;

/// A function of any kind. Where its body was cut from the text, that is left for later.
pub fn lower_function(walker: &mut Walker<'_, '_>, node: Node<'_>) -> ExprId {
    let kind = match node.kind() {
        "method_definition" if has_keyword(node, "get") => FunctionKind::Getter,
        "method_definition" if has_keyword(node, "set") => FunctionKind::Setter,
        "method_definition" => FunctionKind::Method,
        _ => FunctionKind::Plain,
    };
    let is_cut = |block: Node<'_>| walker.text(block) == "{}" && walker.span(block).range().len() > 2;
    let body = match node.child_by_field_name("body").is_some_and(is_cut) {
        true => None,
        false => Some(in_new_body(walker, node, |walker| function_body(walker, node))),
    };
    walker.out.deferred += usize::from(body.is_none());
    let name = node.child_by_field_name("name");
    let add = |walker: &mut Walker<'_, '_>| {
        let inner = add_function(walker, node, name.map_or("", |name| walker.text(name)), kind, body);
        walker.add(ExprKind::Function(inner), node)
    };
    let expr = match name.filter(|_| matches!(node.kind(), "function_expression" | "generator_function")) {
        // Only the function itself can use this name.
        Some(name) => walker.scoped(node, |walker| {
            let expr = add(walker);
            walker.define(walker.text(name), name, walker.place.scope, expr);
            expr
        }),
        None => add(walker),
    };
    // After a syntax error, code that runs can end up inside a function that nothing calls.
    if node.has_error() && !closes_where_it_opened(walker, node) {
        walker.escape(expr);
    }
    expr
}

fn add_function(
    walker: &mut Walker<'_, '_>,
    node: Node<'_>,
    name: &str,
    kind: FunctionKind,
    body: Option<Body>,
) -> InnerId {
    let body = body.map_or_else(OnceLock::new, |body| Ok(Box::new(body)).into());
    let (span, scope) = (walker.span(node), walker.place.scope);
    let is_hoisted = node.kind().ends_with("function_declaration");
    InnerId::add(
        &mut walker.out.body,
        Function {
            name: name.into(),
            span,
            scope,
            kind,
            is_loop_body: false,
            is_hoisted,
            is_async: has_keyword(node, "async"),
            names: OnceLock::new(),
            body,
        },
    )
}

/// Whether a function's last line is just its closing brace, indented as its first line is.
fn closes_where_it_opened(walker: &Walker<'_, '_>, node: Node<'_>) -> bool {
    let line_before =
        |at: usize| walker.part.text.get(..at).unwrap_or_default().rsplit('\n').next().unwrap_or_default();
    let (first, last) = (line_before(node.start_byte()), line_before(node.end_byte()));
    last.strip_suffix('}') == Some(&first[..first.len() - first.trim_start().len()])
}

fn in_new_body(walker: &mut Walker<'_, '_>, node: Node<'_>, lower: impl FnOnce(&mut Walker<'_, '_>)) -> Body {
    let scopes = vec![Scope { span: walker.span(node), ..Scope::default() }];
    let outer = std::mem::replace(&mut walker.out.body, Body { scopes, ..Body::default() });
    walker.apart(|walker| {
        walker.place = BodyCursor { is_nested: true, ..BodyCursor::default() };
        lower(walker);
    });
    std::mem::replace(&mut walker.out.body, outer).compacted()
}

pub fn function_body(walker: &mut Walker<'_, '_>, node: Node<'_>) {
    walker.place.is_nested = true;
    walker.out.body.scopes[0].span = walker.span(node);
    if node.kind() != "arrow_function" {
        define_implicit(walker, "this", ExprKind::Parameter(0), node);
        define_implicit(walker, "arguments", ExprKind::Rest(1), node);
    }
    lower_parameters(walker, node);
    let result = match node.child_by_field_name("body") {
        Some(body) if body.kind() == "statement_block" => {
            walker.statements(body);
            (!walker.always_leaves(body)).then(|| walker.add(ExprKind::Undefined, body))
        }
        body => body.map(|body| walker.expr(body)),
    };
    result.into_iter().for_each(|value| walker.emit(Statement::Return(value, walker.place.context)));
    walker.errors_in(node);
}

fn define_implicit(walker: &mut Walker<'_, '_>, name: &str, value: ExprKind, node: Node<'_>) {
    let value = walker.add(value, node);
    walker.define(name, node, walker.place.scope, value);
}

fn lower_parameters(walker: &mut Walker<'_, '_>, node: Node<'_>) {
    let list = node.child_by_field_name("parameters").map(children);
    let parameters = list.unwrap_or_else(|| node.child_by_field_name("parameter").into_iter().collect());
    let kind_of = |parameter: Node<'_>| parameter.child_by_field_name("pattern").unwrap_or(parameter).kind();
    for (number, parameter) in (1..).zip(parameters.into_iter().filter(|&parameter| kind_of(parameter) != "this")) {
        let is_rest = kind_of(parameter) == "rest_pattern";
        let value = walker.add(if is_rest { ExprKind::Rest(number) } else { ExprKind::Parameter(number) }, parameter);
        let mut names = Vec::new();
        bind(
            walker,
            parameter,
            Some(value),
            PatternTarget::Declare { scope: walker.place.scope, is_mutable: true },
            &mut names,
        );
        // `constructor(private file: string)` sets a field too.
        let is_field = has_keyword(parameter, "readonly")
            || parameter.named_child(0).is_some_and(|first| first.kind() == "accessibility_modifier");
        if let (true, &[variable]) = (is_field, &names[..]) {
            let name = walker.out.body[variable].name.clone();
            let value = walker.name(&name, parameter);
            set_field(walker, Key::Named(name), value, parameter);
        }
    }
}

/// `this.key = value`
fn set_field(walker: &mut Walker<'_, '_>, key: Key, value: ExprId, node: Node<'_>) {
    key.name().into_iter().for_each(|name| walker.name_function(value, name));
    let this = walker.name("this", node);
    let target = walker.add(ExprKind::Member(this, key), node);
    walker.emit(Statement::Assign { target, value, appends: false, context: walker.place.context });
}

/// The class has a scope of its own, in which `this` is the class and `super` its parent.
pub fn lower_class(walker: &mut Walker<'_, '_>, node: Node<'_>) -> ExprId {
    let parts = children(node);
    let heritage = parts.iter().find(|part| part.kind() == "class_heritage");
    let clause =
        heritage.and_then(|&heritage| children(heritage).into_iter().find(|it| it.kind() != "implements_clause"));
    let parent = clause.map(|clause| walker.expr(clause.child_by_field_name("value").unwrap_or(clause)));
    let members = node.child_by_field_name("body").map(children).unwrap_or_default();
    walker.scoped(node, |walker| {
        let scope = walker.place.scope;
        parent.map(|parent| walker.define("super", node, scope, parent));
        let (mut statics, mut methods, mut of_instance) = (Vec::new(), Vec::new(), Vec::new());
        for &member in &members {
            let is_static = has_keyword(member, "static");
            match (member.kind(), member_name(member)) {
                ("method_definition", Some(name)) if walker.text(name) != "constructor" => {
                    let (key, value) = (lower_key(walker, name), lower_function(walker, member));
                    if is_static { &mut statics } else { &mut methods }.push(property_of(walker, Some(key), value));
                }
                (_, Some(name)) if is_static => {
                    let key = lower_key(walker, name);
                    let value = member.child_by_field_name("value").map(|value| walker.expr(value));
                    statics.extend(value.map(|value| property_of(walker, Some(key), value)));
                }
                (_, Some(_)) => of_instance.push(member),
                ("class_static_block" | "ERROR", _) => _ = walker.escaping(member),
                _ => {}
            }
        }
        let implicit = |all: &[Property]| -> Vec<Property> {
            all.iter().filter(|it| is_called_implicitly(&walker.out.body, it)).cloned().collect()
        };
        let (of_class, implicit) = (implicit(&statics), implicit(&methods));
        let (named, computed): (Vec<_>, _) = implicit.into_iter().partition(|it| matches!(it.key, Some(Key::Named(_))));
        of_class.iter().chain(&computed).for_each(|it| walker.escape(it.value));
        let implicit = named.into_iter().filter_map(|method| method.key).collect();
        let body = in_new_body(walker, node, |walker| {
            lower_initializer(walker, node, &of_instance, implicit, parent.is_some())
        });
        let name = node.child_by_field_name("name");
        let initializer = add_function(
            walker,
            node,
            name.map_or("", |name| walker.text(name)),
            FunctionKind::Initializer,
            Some(body),
        );
        let class = walker.add(ExprKind::Class(ClassDefinition { initializer, parent, statics, methods }.into()), node);
        walker.define("this", node, scope, class);
        name.map(|name| walker.define(walker.text(name), name, scope, class));
        // A decorator may do anything with the class.
        let all = parts.iter().chain(&members).copied().chain(members.iter().flat_map(|&member| children(member)));
        for decorator in all.filter(|part| part.kind() == "decorator" || part.is_error() && parts.contains(part)) {
            walker.escaping(decorator);
            walker.escape(class);
        }
        class
    })
}

/// The body of what `new` runs: `this.field = value; constructor.call(this, ...arguments)`.
fn lower_initializer(
    walker: &mut Walker<'_, '_>,
    class: Node<'_>,
    members: &[Node<'_>],
    implicit: Vec<Key>,
    has_parent: bool,
) {
    define_implicit(walker, "this", ExprKind::Parameter(0), class);
    let mut constructor = None;
    for &member in members {
        match (member_name(member), member.child_by_field_name("value")) {
            _ if member.kind() == "method_definition" => {
                constructor = Some((lower_function(walker, member), CallStyle::Plain))
            }
            (Some(name), Some(value)) => {
                let (key, value) = (lower_key(walker, name), walker.expr(value));
                set_field(walker, key, value, member);
            }
            _ => {}
        }
    }
    let this = walker.name("this", class);
    for key in implicit {
        // `await` gives what `then` passes on, which is not the object itself.
        let used = if key.name() == Some("then") { this } else { walker.add(ExprKind::Member(this, key), class) };
        walker.escape(used);
    }
    let inherited = |walker: &mut Walker<'_, '_>| has_parent.then(|| (walker.name("super", class), CallStyle::Super));
    if let Some((callee, style)) = constructor.or_else(|| inherited(walker)) {
        let args = vec![Argument { value: walker.add(ExprKind::Rest(1), class), is_spread: true }];
        let call = walker.add_call(callee, Some(this), args, style, class);
        let result = walker.add(call, class);
        walker.emit(Statement::Return(result, Context::default()));
    }
}

fn member_name(member: Node<'_>) -> Option<Node<'_>> {
    member.child_by_field_name("name").or(member.child_by_field_name("property"))
}
