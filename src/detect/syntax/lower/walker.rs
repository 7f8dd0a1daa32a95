//! The body that is being built, the place in it, and the steps down the tree.

use super::super::excerpt::Excerpt;
use super::super::facts::*;
use super::super::forms::FormsByNode;
use super::super::literal::unescape;
use super::nodes::{children, parts};
use crate::detect::tree::{Node, Tree};
use crate::model::{Span, limits};

/// One parsed text, with the forms that the queries found in it.
pub struct ParsedText<'t> {
    pub excerpt: &'t Excerpt,
    pub text: &'t str,
    pub tree: Tree,
    pub marks: FormsByNode,
}

pub struct Lowered {
    pub body: Body,
    /// How many functions had their body cut away.
    pub deferred: usize,
    /// Where in the text each callee and each import's string ends.
    pub load_ends: Vec<usize>,
}

/// Where in its body the walker is.
#[derive(Clone, Copy, Default)]
pub struct BodyCursor {
    pub scope: ScopeId,
    pub context: Context,
    /// It is in a function or a TypeScript namespace, where `export` does not mean the module's.
    pub is_nested: bool,
}

/// Expressions and statements can hold each other at any depth. The walker is given the two functions that lower them, so
/// that the files for patterns, functions and the like need not import those that call them.
pub struct Recursion {
    pub expr: fn(&mut Walker<'_, '_>, Node<'_>) -> ExprId,
    /// Adds the variables that the statement declares to the list.
    pub statement: fn(&mut Walker<'_, '_>, Node<'_>, &mut Vec<VariableId>),
}

pub struct Walker<'w, 't> {
    pub out: Lowered,
    pub part: &'w ParsedText<'t>,
    pub place: BodyCursor,
    recursion: Recursion,
    depth: usize,
    pub is_too_deep: bool,
}

impl<'w, 't> Walker<'w, 't> {
    pub fn new(part: &'w ParsedText<'t>, body: Body, recursion: Recursion) -> Self {
        let out = Lowered { body, deferred: 0, load_ends: Vec::new() };
        Self { out, part, place: BodyCursor::default(), recursion, depth: 0, is_too_deep: false }
    }

    pub fn text(&self, node: Node<'_>) -> &'t str {
        self.part.text.get(node.byte_range()).unwrap_or_default()
    }

    pub fn string(&self, node: Node<'_>) -> Name {
        let text = self.text(node);
        unescape(text.get(1..text.len().saturating_sub(1)).unwrap_or_default()).into()
    }

    pub fn span(&self, node: Node<'_>) -> Span {
        self.part.excerpt.source_span(node.byte_range())
    }

    pub fn add(&mut self, kind: ExprKind, node: Node<'_>) -> ExprId {
        let span = self.span(node);
        ExprId::add(&mut self.out.body, Expr { kind, span })
    }

    pub fn name(&mut self, name: &str, node: Node<'_>) -> ExprId {
        self.add(ExprKind::Name(name.into(), self.place.scope), node)
    }

    pub fn operation(&mut self, operator: Operator, operands: &[ExprId], node: Node<'_>) -> ExprId {
        self.add(ExprKind::Operation(operator, operands.to_vec()), node)
    }

    pub fn add_call(
        &mut self,
        callee: ExprId,
        receiver: Option<ExprId>,
        args: Vec<Argument>,
        style: CallStyle,
        node: Node<'_>,
    ) -> ExprKind {
        let is_awaited = node.parent().is_some_and(|parent| parent.kind() == "await_expression");
        let call =
            Call { callee, receiver, args, span: self.span(node), style, context: self.place.context, is_awaited };
        ExprKind::Call(CallId::add(&mut self.out.body, call))
    }

    pub fn emit(&mut self, statement: Statement) {
        self.out.body.statements.push(statement);
    }

    /// `expr`, as the form that a query saw in `node`, if one did.
    pub fn marked(&mut self, expr: ExprId, node: Node<'_>) -> ExprId {
        let Some(&form) = self.part.marks.get(&node.id()) else { return expr };
        let span = self.out.body[expr].span;
        ExprId::add(&mut self.out.body, Expr { kind: ExprKind::Form(form, expr), span })
    }

    pub fn escape(&mut self, expr: ExprId) {
        use ExprKind::*;
        if !matches!(self.out.body.kind(expr), Opaque | Undefined | Null | Bool(_) | Number(_) | Text(_)) {
            self.emit(Statement::Escape(expr, self.place.context));
        }
    }

    /// Runs `lower` one level down, unless that is past the limit.
    pub fn descend<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.is_too_deep |= self.depth >= limits::NESTING;
        if self.is_too_deep {
            return None;
        }
        self.depth += 1;
        let result = lower(self);
        self.depth -= 1;
        Some(result)
    }

    /// Runs `lower`, and comes back to this place.
    pub fn apart<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.place;
        let result = lower(self);
        self.place = outer;
        result
    }

    pub fn scoped<T>(&mut self, node: Node<'_>, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.apart(|walker| {
            let scope = Scope { parent: Some(walker.place.scope), span: walker.span(node), ..Scope::default() };
            walker.place.scope = ScopeId::add(&mut walker.out.body, scope);
            lower(walker)
        })
    }

    /// From here on, code runs only where `test` gives `holds`.
    pub fn assume(&mut self, test: ExprId, holds: bool) {
        self.add_condition(test, holds, false);
    }

    pub fn add_condition(&mut self, test: ExprId, holds: bool, is_required: bool) {
        let condition = Condition { test, holds, is_required, outer: self.place.context };
        self.place.context.condition = Some(ConditionId::add(&mut self.out.body, condition));
    }

    pub fn assuming<T>(&mut self, test: ExprId, holds: bool, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.apart(|walker| {
            walker.assume(test, holds);
            lower(walker)
        })
    }

    /// Whether an expression is a constant of this body that the conditions around the current place have found to be truthy.
    pub fn is_truthy_constant(&self, expr: ExprId) -> bool {
        let body = &self.out.body;
        let variable =
            |expr| if let ExprKind::Name(name, scope) = body.kind(expr) { body.resolve(name, *scope) } else { None };
        let Some(constant) =
            self.place.context.condition.and_then(|_| variable(expr)).filter(|&own| !body[own].is_mutable)
        else {
            return false;
        };
        let mut conditions = std::iter::successors(self.place.context.condition, |&inner| body[inner].outer.condition);
        conditions.any(|condition| match body.kind(body[condition].test) {
            ExprKind::Operation(Operator::Not, operand) => {
                !body[condition].holds && variable(operand[0]) == Some(constant)
            }
            _ => body[condition].holds && variable(body[condition].test) == Some(constant),
        })
    }

    /// Lowers code that may or may not run, for a reason that is not modelled.
    pub fn perhaps<T>(&mut self, node: Node<'_>, lower: impl FnOnce(&mut Self) -> T) -> T {
        let test = self.add(ExprKind::Opaque, node);
        self.assuming(test, true, lower)
    }

    pub fn declare(&mut self, name: &str, node: Node<'_>, scope: ScopeId, is_mutable: bool) -> VariableId {
        let (span, body) = (self.span(node), &mut self.out.body);
        if let Some(&known) = body[scope].names.get(name) {
            return known;
        }
        let variable = VariableId::add(body, Variable { name: name.into(), span, scope, is_mutable });
        body.scopes[scope.0 as usize].names.insert(name.into(), variable);
        variable
    }

    /// `const name = value`
    pub fn define(&mut self, name: &str, node: Node<'_>, scope: ScopeId, value: ExprId) -> VariableId {
        let variable = self.declare(name, node, scope, false);
        self.emit(Statement::Initialize(variable, value));
        variable
    }

    /// Gives a function that has no name the one that it is stored under, for the chains that people read.
    pub fn name_function(&mut self, value: ExprId, name: &str) {
        let inner = match self.out.body.kind(value) {
            ExprKind::Function(inner) => *inner,
            ExprKind::Class(class) => class.initializer,
            _ => return,
        };
        self.out.body.functions[inner.0 as usize].name = name.into();
    }

    pub fn expr(&mut self, node: Node<'_>) -> ExprId {
        match self.descend(|walker| (walker.recursion.expr)(walker, node)) {
            Some(expr) => self.marked(expr, node),
            None => self.add(ExprKind::Opaque, node),
        }
    }

    pub fn escaping(&mut self, node: Node<'_>) -> ExprId {
        let expr = self.expr(node);
        self.escape(expr);
        expr
    }

    pub fn field(&mut self, node: Node<'_>, name: &str) -> ExprId {
        match node.child_by_field_name(name) {
            Some(child) => self.expr(child),
            None => self.add(ExprKind::Opaque, node),
        }
    }

    /// The value of a node's last child. The others only run.
    pub fn last_child(&mut self, node: Node<'_>) -> ExprId {
        let mut last = None;
        for child in parts(node) {
            match child.kind() {
                "ERROR" => _ = self.escaping(child),
                "type_annotation" => {}
                _ => last = Some(self.expr(child)),
            }
        }
        last.unwrap_or_else(|| self.add(ExprKind::Undefined, node))
    }

    pub fn statements(&mut self, block: Node<'_>) {
        for statement in parts(block) {
            self.statement(statement);
        }
    }

    /// Lowers a statement, and gives the variables that it declares.
    pub fn statement(&mut self, node: Node<'_>) -> Vec<VariableId> {
        let mut declared = Vec::new();
        self.descend(|walker| (walker.recursion.statement)(walker, node, &mut declared));
        declared
    }

    /// Reads what the parser could not place among the children of `node`, whose fields are read already.
    pub fn errors_in(&mut self, node: Node<'_>) {
        if node.has_error() {
            for error in children(node).into_iter().filter(Node::is_error) {
                self.escaping(error);
            }
        }
    }

    /// Whether the code after a statement is never reached from it.
    pub fn always_leaves(&self, node: Node<'_>) -> bool {
        let last = if node.kind() == "statement_block" { parts(node).last() } else { Some(node) };
        last.is_some_and(|last| match last.kind() {
            "continue_statement" | "break_statement" | "return_statement" | "throw_statement" => true,
            "try_statement" => {
                let caught =
                    last.child_by_field_name("handler").and_then(|handler| handler.child_by_field_name("body"));
                last.child_by_field_name("body").into_iter().chain(caught).all(|block| self.always_leaves(block))
            }
            _ => self.text(last).starts_with("process.exit("),
        })
    }
}
