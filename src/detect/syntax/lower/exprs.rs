//! Expressions. A kind that is not modelled is opaque, and everything in it escapes.

use super::super::facts::*;
use super::super::literal::unescape;
use super::functions::{lower_class, lower_function};
use super::imports::plain_load;
use super::nodes::{children, has_keyword};
use super::objects::{computed_key, is_called_implicitly, lower_key, lower_member, property_of};
use super::patterns::{PatternTarget, bind, write};
use super::statements::known_statement;
use super::walker::Walker;
use crate::detect::tree::Node;

pub fn lower_expr(walker: &mut Walker<'_, '_>, node: Node<'_>) -> ExprId {
    let kind = match node.kind() {
        "identifier" | "shorthand_property_identifier" | "shorthand_property_identifier_pattern" | "this" | "super" => {
            return walker.name(walker.text(node), node);
        }
        "import" | "meta_property" => {
            return walker.name(&walker.text(node).split_whitespace().collect::<String>(), node);
        }
        // JavaScript's grammar reads `await (a)` as a call, and `await [a]` as a member.
        "call_expression" if let Some(list) = after_await(walker, node, "function", "arguments") => {
            return walker.last_child(list);
        }
        "subscript_expression" if let Some(index) = after_await(walker, node, "object", "index") => {
            let elements = if index.kind() == "sequence_expression" { children(index) } else { vec![index] };
            ExprKind::Array(elements.into_iter().map(|element| lower_argument(walker, element)).collect())
        }
        "member_expression" if walker.text(node) == "import.meta.main" => ExprKind::IsMain,
        "member_expression" | "subscript_expression" => {
            let object = walker.field(node, "object");
            walker.errors_in(node);
            match (node.child_by_field_name("property"), node.child_by_field_name("index")) {
                (Some(property), _) => return lower_member(walker, object, property, node),
                (_, Some(index)) => ExprKind::Member(object, computed_key(walker, index)),
                _ => ExprKind::Opaque,
            }
        }
        "call_expression" | "new_expression" => lower_call(walker, node),
        "string" => ExprKind::Text(walker.string(node)),
        "template_string" => match lower_template(walker, node)[..] {
            [text] => return text,
            ref parts => ExprKind::Operation(Operator::Concat, parts.to_vec()),
        },
        // `010` is octal, and a number past 2^53 is rounded.
        "number"
            if walker.text(node).len() > 15 || walker.text(node).len() > 1 && walker.text(node).starts_with('0') =>
        {
            ExprKind::Opaque
        }
        "number" => walker.text(node).parse().map_or(ExprKind::Opaque, ExprKind::Number),
        "regex" => ExprKind::Regex(walker.text(node).into()),
        "true" | "false" => ExprKind::Bool(node.kind() == "true"),
        "null" => ExprKind::Null,
        "undefined" => ExprKind::Undefined,
        "arrow_function" | "function_expression" | "generator_function" => return lower_function(walker, node),
        "class" => return lower_class(walker, node),
        "array" => ExprKind::Array(lower_elements(walker, node)),
        "object" => lower_object(walker, node),
        "parenthesized_expression"
        | "await_expression"
        | "non_null_expression"
        | "sequence_expression"
        | "spread_element"
        | "type_assertion" => return walker.last_child(node),
        "as_expression" | "satisfies_expression" | "instantiation_expression" => match children(node).first() {
            Some(&value) => return walker.expr(value),
            None => ExprKind::Opaque,
        },
        "binary_expression" if !node.has_error() => return lower_binary(walker, node),
        "unary_expression" if !node.has_error() => lower_unary(walker, node),
        "ternary_expression" if !node.has_error() => {
            let test = walker.field(node, "condition");
            let yes = walker.assuming(test, true, |walker| walker.field(node, "consequence"));
            let no = walker.assuming(test, false, |walker| walker.field(node, "alternative"));
            ExprKind::Operation(Operator::Choice, vec![test, yes, no])
        }
        "assignment_expression" | "augmented_assignment_expression" | "update_expression" => {
            return lower_assignment(walker, node);
        }
        "yield_expression" => {
            let value = walker.last_child(node);
            walker.emit(Statement::Yield(Argument { value, is_spread: has_keyword(node, "*") }));
            ExprKind::Opaque
        }
        "type_annotation"
        | "type_arguments"
        | "type_parameters"
        | "type_query"
        | "interface_declaration"
        | "type_alias_declaration"
        | "ambient_declaration"
        | "function_signature"
        | "jsx_closing_element" => ExprKind::Opaque,
        _ => {
            if !known_statement(walker, node, &mut Vec::new()) {
                for child in children(node) {
                    walker.apart(|walker| walker.escaping(child));
                }
            }
            ExprKind::Opaque
        }
    };
    walker.add(kind, node)
}

/// The field `operand` of a node whose field `head` is the word `await`.
fn after_await<'n>(walker: &Walker<'_, '_>, node: Node<'n>, head: &str, operand: &str) -> Option<Node<'n>> {
    let is_awaited = walker.text(node).starts_with("await") && walker.text(node.child_by_field_name(head)?) == "await";
    is_awaited.then(|| node.child_by_field_name(operand))?.filter(|operand| operand.kind() != "template_string")
}

/// A template's texts and placeholders, in turn, starting and ending with a text.
fn lower_template(walker: &mut Walker<'_, '_>, node: Node<'_>) -> Vec<ExprId> {
    let mut parts = Vec::new();
    let mut from = node.start_byte() + 1;
    let placeholders = children(node).into_iter().filter(|child| child.kind() == "template_substitution");
    for placeholder in placeholders.map(Some).chain([None]) {
        let to = placeholder.map_or(node.end_byte().saturating_sub(1), |placeholder| placeholder.start_byte());
        let text = unescape(walker.part.text.get(from..to).unwrap_or_default());
        parts.push(walker.add(ExprKind::Text(text.into()), node));
        if let Some(placeholder) = placeholder {
            parts.push(walker.last_child(placeholder));
            from = placeholder.end_byte();
        }
    }
    parts
}

fn lower_argument(walker: &mut Walker<'_, '_>, node: Node<'_>) -> Argument {
    let value = walker.expr(node);
    let value = if walker.is_truthy_constant(value) { walker.add(ExprKind::Truthy(value), node) } else { value };
    Argument { value, is_spread: node.kind() == "spread_element" }
}

/// A hole, as in `[, a]`, is an element too.
fn lower_elements(walker: &mut Walker<'_, '_>, array: Node<'_>) -> Vec<Argument> {
    let (mut elements, mut is_after_comma) = (Vec::new(), true);
    for child in array.children().filter(|child| !child.is_extra() || child.is_error()) {
        if child.is_named() {
            elements.push(lower_argument(walker, child));
        } else if child.kind() == "," && is_after_comma {
            elements.push(walker.add(ExprKind::Undefined, child).into());
        }
        is_after_comma = !child.is_named();
    }
    elements
}

fn lower_object(walker: &mut Walker<'_, '_>, node: Node<'_>) -> ExprKind {
    let mut properties = Vec::new();
    for entry in children(node) {
        let key = entry.child_by_field_name("key").or(entry.child_by_field_name("name"));
        let (key, value) = match (entry.kind(), key) {
            ("pair", Some(key)) => {
                walker.errors_in(entry);
                (Some(lower_key(walker, key)), walker.field(entry, "value"))
            }
            ("method_definition", Some(key)) => (Some(lower_key(walker, key)), lower_function(walker, entry)),
            ("shorthand_property_identifier", _) => (Some(lower_key(walker, entry)), walker.expr(entry)),
            ("spread_element", _) => (None, walker.last_child(entry)),
            _ => (None, walker.escaping(entry)),
        };
        let property = property_of(walker, key, value);
        if is_called_implicitly(&walker.out.body, &property) {
            walker.escape(value);
        }
        properties.push(property);
    }
    ExprKind::Object(properties)
}

fn lower_unary(walker: &mut Walker<'_, '_>, node: Node<'_>) -> ExprKind {
    let operator = node.child_by_field_name("operator").map_or("", |operator| walker.text(operator));
    match (operator, node.child_by_field_name("argument")) {
        ("!", Some(argument)) if walker.text(argument) == "module.parent" => ExprKind::IsMain,
        ("delete", Some(member)) => {
            let nothing = walker.add(ExprKind::Removed, node);
            write(walker, member, nothing, false);
            ExprKind::Opaque
        }
        _ => {
            let argument = walker.field(node, "argument");
            match (operator, walker.out.body.kind(argument)) {
                ("!", _) => ExprKind::Operation(Operator::Not, vec![argument]),
                ("typeof", _) => ExprKind::Operation(Operator::TypeOf, vec![argument]),
                ("void", _) => ExprKind::Undefined,
                ("-", ExprKind::Number(number)) => ExprKind::Number(-number),
                _ => ExprKind::Opaque,
            }
        }
    }
}

fn lower_binary(walker: &mut Walker<'_, '_>, node: Node<'_>) -> ExprId {
    let text_of = |field| node.child_by_field_name(field).map_or("", |child| walker.text(child));
    let operator = text_of("operator");
    let compares_main =
        matches!([text_of("left"), text_of("right")], ["require.main", "module"] | ["module", "require.main"]);
    let left = walker.field(node, "left");
    let right = match operator {
        "&&" | "||" => walker.assuming(left, operator == "&&", |walker| walker.field(node, "right")),
        "??" => walker.perhaps(node, |walker| walker.field(node, "right")),
        _ => walker.field(node, "right"),
    };
    let positive = match operator {
        "===" | "!==" | "==" | "!=" if compares_main => walker.add(ExprKind::IsMain, node),
        "===" | "!==" => walker.operation(Operator::Equals, &[left, right], node),
        "==" | "!=" => walker.operation(Operator::LooseEquals, &[left, right], node),
        "<" | ">=" => walker.operation(Operator::Less, &[left, right], node),
        ">" | "<=" => walker.operation(Operator::Less, &[right, left], node),
        "+" => walker.operation(Operator::Add, &[left, right], node),
        "||" => walker.operation(Operator::Or, &[left, right], node),
        "??" => walker.operation(Operator::Coalesce, &[left, right], node),
        "&&" => walker.operation(Operator::And, &[left, right], node),
        _ => walker.add(ExprKind::Opaque, node),
    };
    if matches!(operator, "!==" | "!=" | ">=" | "<=") {
        walker.operation(Operator::Not, &[positive], node)
    } else {
        positive
    }
}

fn lower_assignment(walker: &mut Walker<'_, '_>, node: Node<'_>) -> ExprId {
    let operator = node.child_by_field_name("operator").map_or("=", |operator| walker.text(operator));
    let mut value = walker.field(node, "right");
    if !matches!(operator, "=" | "+=" | "||=" | "??=" | "&&=") {
        value = walker.add(ExprKind::Opaque, node);
    }
    walker.errors_in(node);
    match node.child_by_field_name("left").or(node.child_by_field_name("argument")) {
        Some(target) if operator == "=" => bind(walker, target, Some(value), PatternTarget::Assign, &mut Vec::new()),
        // `(cache[key] ??= []).push(x)` adds to whichever list is there.
        Some(target) => return write(walker, target, value, operator == "+="),
        None => walker.escape(value),
    }
    value
}

fn lower_call(walker: &mut Walker<'_, '_>, node: Node<'_>) -> ExprKind {
    let is_new = node.kind() == "new_expression";
    let callee_node = callee_of(node, if is_new { "constructor" } else { "function" }, |left| _ = walker.expr(left));
    walker
        .out
        .load_ends
        .extend(callee_node.filter(|_| walker.part.tree.root_node().has_error()).map(|node| node.end_byte()));
    let list = node.child_by_field_name("arguments");
    let given = list.filter(|list| list.kind() != "template_string").map(children).unwrap_or_default();
    if let Some(import) = callee_node.filter(|_| !is_new).and_then(|callee| plain_load(walker, callee, &given, node)) {
        return ExprKind::Import(import);
    }
    let callee = match callee_node {
        Some(callee) => walker.expr(callee),
        None => walker.add(ExprKind::Opaque, node),
    };
    let method = walker.out.body.named_member(callee).map_or("", |(_, name)| name);
    let is_mock = matches!(method, "mock" | "doMock" | "unmock" | "doUnmock");
    let is_loop = matches!(method, "forEach" | "map" | "flatMap");
    let (mut style, args) = match list.filter(|list| list.kind() == "template_string") {
        Some(template) => {
            let parts = lower_template(walker, template);
            let texts =
                walker.add(ExprKind::Array(parts.iter().step_by(2).map(|&text| text.into()).collect()), template);
            (
                CallStyle::Tagged,
                [texts].iter().chain(parts.iter().skip(1).step_by(2)).map(|&part| part.into()).collect(),
            )
        }
        None => {
            // Vitest rewrites `vi.mock(import('x'))` to `vi.mock('x')`, so nothing is loaded.
            let args = given.into_iter().map(|arg| if is_mock { specifier_of_import(arg).unwrap_or(arg) } else { arg });
            (
                if is_new { CallStyle::New } else { CallStyle::Plain },
                args.map(|arg| lower_argument(walker, arg)).collect::<Vec<_>>(),
            )
        }
    };
    walker.errors_in(node);
    if let Some(&ExprKind::Function(callback)) =
        args.first().filter(|_| is_loop).map(|arg| walker.out.body.kind(arg.value))
    {
        walker.out.body.functions[callback.0 as usize].is_loop_body = true;
    }
    let object = callee_node.and_then(|callee| callee.child_by_field_name("object"));
    let receiver = if walker.out.body.is_name(callee, "super") {
        style = CallStyle::Super;
        Some(walker.name("this", node))
    } else if object.is_some_and(|object| object.kind() == "super") {
        Some(walker.name("this", node))
    } else {
        object_of(walker, callee).filter(|_| !is_new)
    };
    walker.add_call(callee, receiver, args, style, node)
}

fn object_of(walker: &Walker<'_, '_>, callee: ExprId) -> Option<ExprId> {
    match *walker.out.body.kind(callee) {
        ExprKind::Member(object, _) => Some(object),
        ExprKind::Form(_, inner) => object_of(walker, inner),
        _ => None,
    }
}

/// With type arguments, the grammar reads `void load<T>(x)` as a call of `void load`, and `a || load<T>(x)` likewise.
fn callee_of<'n>(call: Node<'n>, field: &str, mut lower_left: impl FnMut(Node<'n>)) -> Option<Node<'n>> {
    let mut callee = call.child_by_field_name(field)?;
    while matches!(callee.kind(), "unary_expression" | "binary_expression") {
        callee.child_by_field_name("left").map(&mut lower_left);
        callee = callee.child_by_field_name("right").or(callee.child_by_field_name("argument"))?;
    }
    Some(callee)
}

/// The string in `import('x')`.
fn specifier_of_import(call: Node<'_>) -> Option<Node<'_>> {
    call.child_by_field_name("function").filter(|function| function.kind() == "import")?;
    call.child_by_field_name("arguments")?.named_child(0)
}
