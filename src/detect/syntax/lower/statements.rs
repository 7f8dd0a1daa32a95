//! Statements and declarations.

use super::super::facts::*;
use super::functions::{lower_class, lower_function};
use super::imports::{lower_export, lower_import};
use super::nodes::{children, has_keyword};
use super::objects::lower_key;
use super::patterns::{PatternTarget, bind};
use super::walker::Walker;
use crate::detect::tree::Node;

/// `var` and `function` declare their names in a body's outermost scope.
const HOISTED: ScopeId = ScopeId(0);

pub fn lower_statement(walker: &mut Walker<'_, '_>, node: Node<'_>, declared: &mut Vec<VariableId>) {
    if !known_statement(walker, node, declared) {
        walker.escaping(node);
    }
}

/// False where `node` is no statement that needs more than its children read.
pub fn known_statement(walker: &mut Walker<'_, '_>, node: Node<'_>, declared: &mut Vec<VariableId>) -> bool {
    let field = |name| node.child_by_field_name(name);
    let mut define = |walker: &mut Walker<'_, '_>, scope, value| {
        declared.extend(field("name").map(|name| walker.define(walker.text(name), name, scope, value)));
    };
    match node.kind() {
        "expression_statement" => _ = walker.last_child(node),
        "lexical_declaration" | "using_declaration" => {
            lower_declarators(
                walker,
                node,
                PatternTarget::Declare { scope: walker.place.scope, is_mutable: has_keyword(node, "let") },
                declared,
            );
        }
        "variable_declaration" => {
            let mut names = Vec::new();
            lower_declarators(walker, node, PatternTarget::Declare { scope: HOISTED, is_mutable: true }, &mut names);
            // The name outlives its block, which may not run: `if (isLocal) { var name = 'a' } load(name ?? 'b')`.
            if walker.place.context.condition.is_some() || walker.place.scope != HOISTED {
                let nothing = walker.add(ExprKind::Undefined, node);
                names.iter().for_each(|&name| walker.emit(Statement::Initialize(name, nothing)));
            }
            declared.extend(names);
        }
        "function_declaration" | "generator_function_declaration" => {
            let function = lower_function(walker, node);
            define(walker, HOISTED, function);
        }
        "class_declaration" | "abstract_class_declaration" => {
            let class = lower_class(walker, node);
            define(walker, walker.place.scope, class);
        }
        "enum_declaration" => {
            let object = lower_enum(walker, node);
            define(walker, walker.place.scope, object);
        }
        "return_statement" => {
            let value = walker.last_child(node);
            walker.emit(Statement::Return(value, walker.place.context));
        }
        "throw_statement" => {
            let value = walker.last_child(node);
            walker.emit(Statement::Throw(value, walker.place.context));
        }
        "statement_block" => walker.scoped(node, |walker| walker.statements(node)),
        "for_statement" | "while_statement" | "do_statement" => walker.scoped(node, |walker| {
            walker.place.context.is_in_loop = true;
            for part in children(node) {
                if !known_statement(walker, part, &mut Vec::new()) {
                    walker.expr(part);
                }
            }
        }),
        "for_in_statement" => walker.scoped(node, |walker| lower_for_each(walker, node)),
        "if_statement" => lower_branches(walker, node),
        "switch_statement" if !node.has_error() => walker.scoped(node, |walker| lower_cases(walker, node)),
        "catch_clause" => walker.scoped(node, |walker| {
            let caught = walker.add(ExprKind::Opaque, node);
            walker.assume(caught, true);
            if let Some(parameter) = field("parameter") {
                let target = PatternTarget::Declare { scope: walker.place.scope, is_mutable: true };
                bind(walker, parameter, Some(caught), target, &mut Vec::new());
            }
            field("body").map(|body| walker.statement(body));
        }),
        "import_statement" => lower_import(walker, node),
        "export_statement" => lower_export(walker, node),
        _ => return false,
    }
    true
}

fn lower_declarators(
    walker: &mut Walker<'_, '_>,
    node: Node<'_>,
    target: PatternTarget,
    declared: &mut Vec<VariableId>,
) {
    for declarator in children(node) {
        let Some(name) = declarator.child_by_field_name("name") else {
            walker.escaping(declarator);
            continue;
        };
        let value = declarator.child_by_field_name("value").map(|value| walker.expr(value));
        bind(walker, name, value, target, declared);
        walker.errors_in(declarator);
    }
}

fn lower_branches(walker: &mut Walker<'_, '_>, node: Node<'_>) {
    let test = walker.field(node, "condition");
    let consequence = node.child_by_field_name("consequence");
    for (branch, holds) in [(consequence, true), (node.child_by_field_name("alternative"), false)] {
        if let Some(branch) = branch {
            walker.assuming(test, holds, |walker| walker.statement(branch));
        }
    }
    walker.errors_in(node);
    let Some(branch) = consequence.filter(|&branch| walker.always_leaves(branch)) else { return };
    let (fails, has_usage) = (fails(walker, branch), walker.text(branch).contains("sage:"));
    // A script that as written only fails with its usage gets arguments whenever it is used, so the code after that counts.
    if !(fails && has_usage) {
        walker.add_condition(test, false, fails || has_usage);
    }
}

/// Whether a branch throws, or gives the process an exit code other than 0.
fn fails(walker: &Walker<'_, '_>, branch: Node<'_>) -> bool {
    let statements = if branch.kind() == "statement_block" { children(branch) } else { vec![branch] };
    statements.into_iter().any(|statement| {
        let code = walker.text(statement).strip_prefix("process.exit");
        let code = code.map(|rest| rest.trim_start_matches("Code").trim_matches(['(', ')', '=', ' ', ';']));
        statement.kind() == "throw_statement" || code.is_some_and(|code| matches!(code.parse(), Ok(1u8..)))
    })
}

/// A case runs where its own label fits, or that of a case before it which falls through.
fn lower_cases(walker: &mut Walker<'_, '_>, node: Node<'_>) {
    let value = walker.field(node, "value");
    let cases = node.child_by_field_name("body").map(children).unwrap_or_default();
    let mut fits = Vec::new();
    for &case in &cases {
        let label = case.child_by_field_name("value").map(|label| walker.expr(label));
        fits.push(label.map(|label| walker.operation(Operator::Equals, &[value, label], case)));
    }
    let no = walker.add(ExprKind::Bool(false), node);
    let any_fits = fits.iter().flatten().fold(no, |any, &fit| walker.operation(Operator::Or, &[any, fit], node));
    let none_fits = walker.operation(Operator::Not, &[any_fits], node);
    let mut falls_in = None;
    for (case, fit) in cases.into_iter().zip(fits) {
        let own = fit.unwrap_or(none_fits);
        let test = falls_in.map_or(own, |before| walker.operation(Operator::Or, &[before, own], case));
        let statements: Vec<Node<'_>> = case.children_by_field_name("body").collect();
        walker.assuming(test, true, |walker| statements.iter().for_each(|&inner| _ = walker.statement(inner)));
        falls_in = Some(test).filter(|_| !statements.last().is_some_and(|&last| walker.always_leaves(last)));
    }
}

/// `for (x of list)` and `for (key in object)`.
fn lower_for_each(walker: &mut Walker<'_, '_>, node: Node<'_>) {
    let field = |name| node.child_by_field_name(name);
    let mut list = walker.field(node, "right");
    if field("operator").is_some_and(|operator| operator.kind() == "in") {
        list = walker.add(ExprKind::Keys(list), node);
    }
    walker.place.context.is_in_loop = true;
    let element = walker.add(ExprKind::Element(list), node);
    let target = match field("kind").map(|kind| kind.kind()) {
        None => PatternTarget::Assign,
        Some("var") => PatternTarget::Declare { scope: HOISTED, is_mutable: true },
        Some(kind) => PatternTarget::Declare { scope: walker.place.scope, is_mutable: kind == "let" },
    };
    if let Some(left) = field("left") {
        bind(walker, left, Some(element), target, &mut Vec::new());
    }
    field("body").map(|body| walker.statement(body));
    walker.errors_in(node);
}

fn lower_enum(walker: &mut Walker<'_, '_>, node: Node<'_>) -> ExprId {
    let mut properties = Vec::new();
    for member in node.child_by_field_name("body").map(children).unwrap_or_default() {
        let key = lower_key(walker, member.child_by_field_name("name").unwrap_or(member));
        properties.push(Property { key: Some(key), value: walker.field(member, "value") });
    }
    // A member that is no string can be looked up by its number too: `Mode[1]` is 'Shots'.
    if properties.iter().any(|member| walker.out.body.text(member.value).is_none()) {
        properties.insert(0, Property { key: None, value: walker.add(ExprKind::Opaque, node) });
    }
    walker.add(ExprKind::Object(properties), node)
}
