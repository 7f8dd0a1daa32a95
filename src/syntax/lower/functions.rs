//! Functions and classes.

use tree_sitter::Node;

use super::patterns::Target;
use super::{Walker, children, has_keyword};
use crate::syntax::*;

impl Walker<'_, '_, '_> {
    /// A function of any kind. `this` is given for a method.
    pub(super) fn function(&mut self, node: Node<'_>, this: Option<ExprId>) -> ExprId {
        let expr = self.add(ExprKind::Opaque, node);
        let function = self.in_function(node, |walker, function| {
            if node.kind() != "arrow_function" {
                walker.place.this = this;
            }
            if let Some(name) = node.child_by_field_name("name").filter(|_| node.kind() == "function_expression") {
                walker.declare(name, walker.place.scope, Some(expr));
            }
            walker.parameters(node, function);
            match node.child_by_field_name("body") {
                Some(body) if body.kind() == "statement_block" => walker.statements(body),
                Some(body) => {
                    let value = walker.used(body);
                    walker.out.module[function].returns.push(value);
                }
                None => {}
            }
            walker.errors_in(node);
        });
        let is_getter = node.kind() == "method_definition" && has_keyword(node, "get");
        self.out.module[expr].kind = if is_getter { ExprKind::Getter(function) } else { ExprKind::Function(function) };
        // After a syntax error, code that runs can end up inside a function that nothing calls.
        if node.has_error() && !self.closes_where_it_opened(node) {
            self.mark_used(expr);
        }
        expr
    }

    /// Whether a function's last line is just its closing brace, indented as its first line is.
    fn closes_where_it_opened(&self, node: Node<'_>) -> bool {
        let line_before =
            |at: usize| self.part.text.get(..at).unwrap_or_default().rsplit('\n').next().unwrap_or_default();
        let (first, last) = (line_before(node.start_byte()), line_before(node.end_byte()));
        last.strip_suffix('}') == Some(&first[..first.len() - first.trim_start().len()])
    }

    fn in_function(&mut self, node: Node<'_>, lower: impl FnOnce(&mut Self, FunctionId)) -> FunctionId {
        let first_call = self.out.module.calls.len() as u32;
        let function = Function { span: self.span(node), parent: Some(self.place.function), ..Function::default() };
        let function = FunctionId::add(&mut self.out.module, function);
        self.scoped(node, |walker| {
            (walker.place.function, walker.place.var_scope) = (function, walker.place.scope);
            walker.place.condition = None;
            lower(walker, function);
        });
        self.out.module[function].all_calls = first_call..self.out.module.calls.len() as u32;
        function
    }

    fn parameters(&mut self, node: Node<'_>, function: FunctionId) {
        let list = node.child_by_field_name("parameters").map(children);
        let parameters = list.unwrap_or_else(|| node.child_by_field_name("parameter").into_iter().collect());
        let pattern = |parameter: Node<'_>| {
            parameter.child_by_field_name("pattern").unwrap_or(parameter).kind() == "rest_pattern"
        };
        let is_this =
            |parameter: &Node<'_>| parameter.child_by_field_name("pattern").is_some_and(|p| p.kind() == "this");
        for (index, parameter) in parameters.into_iter().filter(|parameter| !is_this(parameter)).enumerate() {
            let kind = if pattern(parameter) {
                ExprKind::Skip(self.add(ExprKind::Arguments(function), parameter), index)
            } else {
                ExprKind::Parameter(function, index)
            };
            let value = self.add(kind, parameter);
            self.bind(parameter, Some(value), Target::Declare(self.place.scope), &mut Vec::new());
        }
    }

    pub(super) fn class(&mut self, node: Node<'_>) -> ExprId {
        let class = ClassId::add(&mut self.out.module, Class::default());
        let expr = self.add(ExprKind::Class(class), node);
        let instance = self.add(ExprKind::This(class), node);
        for child in children(node) {
            match child.kind() {
                "class_heritage" => {
                    let clause = children(child).into_iter().find(|clause| clause.kind() != "implements_clause");
                    let parent = clause.map(|clause| clause.child_by_field_name("value").unwrap_or(clause));
                    self.out.module[class].parent = parent.map(|parent| self.expr(parent));
                }
                "class_body" => {
                    children(child).into_iter().for_each(|member| self.class_member(member, class, expr, instance));
                }
                "decorator" | "ERROR" => self.hand_to(child, expr),
                _ => {}
            }
        }
        expr
    }

    /// A decorator may do anything with the class.
    fn hand_to(&mut self, decorator: Node<'_>, class: ExprId) {
        self.used(decorator);
        self.mark_used(class);
    }

    fn class_member(&mut self, node: Node<'_>, class: ClassId, statics: ExprId, instance: ExprId) {
        let is_static = node.kind() == "class_static_block" || has_keyword(node, "static");
        let this = if is_static { statics } else { instance };
        let name = node.child_by_field_name("name").or(node.child_by_field_name("property"));
        let parts = children(node);
        for &decorator in parts.iter().filter(|part| part.kind() == "decorator") {
            self.hand_to(decorator, statics);
        }
        let outer = self.place.this.replace(this);
        let value = match (node.kind(), node.child_by_field_name("value")) {
            ("method_definition", _) => Some(self.function(node, Some(this))),
            (_, Some(value)) if is_static => Some(self.expr(value)),
            // An instance field runs only when an instance is made, and reads like a getter.
            (_, Some(value)) => {
                let function = self.in_function(node, |walker, function| {
                    let value = walker.used(value);
                    walker.name_function(value, name.map_or("", |name| walker.text(name)));
                    walker.out.module[function].returns.push(value);
                });
                Some(self.add(ExprKind::Getter(function), node))
            }
            ("class_static_block" | "decorator" | "ERROR", _) => {
                self.hand_to(node, statics);
                None
            }
            _ => None,
        };
        self.place.this = outer;
        let (Some(name), Some(value)) = (name, value) else { return };
        let key = self.key(name);
        self.name_function(value, key.name().unwrap_or_default());
        let is_hidden = self.text(name).starts_with('#') || parts.iter().any(|&part| self.text(part) == "private");
        let is_method =
            matches!(self.out.module.kind(value), ExprKind::Function(_)) && key.name() != Some("constructor");
        let property = Property { key: Some(key), value };
        self.out.module[class].members.push(ClassMember { property, is_static, is_private: is_hidden && is_method });
    }
}
