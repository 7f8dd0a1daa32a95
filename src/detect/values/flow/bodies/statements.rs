//! What a body's statements write, return and export.

use super::exprs::Lowering;
use crate::detect::syntax::{Argument, Context, ExprId, ExprKind, Operator, Statement};
use crate::detect::values::flow::graph::*;
use crate::detect::values::flow::{modules, order};
use crate::detect::values::term::{NodeId, Op};

impl<'a> Lowering<'_, 'a> {
    pub(super) fn statements(&mut self) {
        let mut yielded = Vec::new();
        let text = self.b.graph[self.b.function].syntax.map_or("", |syntax| &self.source.text[syntax.span.range()]);
        let is_generator =
            text.trim_start_matches("async").trim_start().trim_start_matches("function").trim_start().starts_with('*')
                || self.body.statements.iter().any(|statement| matches!(statement, Statement::Yield(_)));
        for statement in &self.body.statements {
            let (value, context) = match *statement {
                Statement::Assign { value, context, .. }
                | Statement::Return(value, context)
                | Statement::Escape(value, context)
                | Statement::Throw(value, context) => (value, context),
                Statement::Initialize(_, value)
                | Statement::Export(_, value)
                | Statement::Yield(Argument { value, .. }) => (value, Context::default()),
            };
            (self.b.span, self.b.context) = (self.body[value].span, context);
            let node = self.at(value);
            match *statement {
                Statement::Initialize(variable, _) => {
                    self.b.assign(
                        self.b.graph[self.b.function].variables[variable.0 as usize],
                        Change::Initialize,
                        node,
                    );
                }
                Statement::Assign { target, appends, .. } => self.assign(target, value, appends),
                Statement::Return(..) if !is_generator => self.b.give_back(node),
                Statement::Yield(Argument { is_spread: true, .. }) => {
                    let list = self.b.iterate(node);
                    yielded.push(ListPart::Many(self.b.element(list)));
                }
                // It is the value of a `yield*` too, which is not known.
                Statement::Return(..) => {
                    self.b.escape(node);
                    yielded.push(ListPart::Many(node));
                }
                Statement::Yield(_) => yielded.push(ListPart::Many(node)),
                Statement::Escape(..) => self.b.lend(node),
                Statement::Throw(..) => self.b.lose(node),
                Statement::Export(ref name, _) => {
                    let namespace = self.b.graph.module(self.file).namespace;
                    self.b.define(namespace, name.as_deref().map(FlowKey::Named), node);
                }
            }
        }
        // A generator stands for the array of what it yields.
        if is_generator {
            self.b.context = Context::default();
            let array = self.b.array_of(&yielded);
            self.b.give_back(array);
        }
    }

    fn assign(&mut self, target: ExprId, mut value: ExprId, appends: bool) {
        let text = |expr: ExprId| &self.source.text[self.body[expr].span.range()];
        // `cache = cache || make()` only adds what `make` gives.
        if let ExprKind::Operation(Operator::Or | Operator::Coalesce, operands) = self.body.kind(value)
            && text(operands[0]) == text(target)
        {
            value = operands[1];
        }
        let (place, mut value) = (self.at(target), self.at(value));
        match self.body.kind(target) {
            ExprKind::Member(object, key) => {
                if appends {
                    value = self.b.primitive(Op::Js(Operator::Add), &[place, value]);
                }
                let change =
                    if key.name() == Some("__proto__") { Change::Delegate } else { Change::Store(self.key(key)) };
                self.b.change(self.at(*object), change, value);
            }
            ExprKind::Name(name, scope) => {
                let implicit = self.b.graph.module(self.file).implicit.get(&**name).copied();
                let is_variable = |node: &NodeId| matches!(self.b.graph[*node].definition, Definition::Variable(_));
                match self.variable(name, *scope).or(implicit.filter(is_variable)) {
                    Some(variable) => {
                        let write =
                            self.b.assign(variable, if appends { Change::Extend } else { Change::Assign }, value);
                        self.b.graph[write].is_certain =
                            appends && order::is_before_any_read(self.source, self.body, target, self.b.context);
                    }
                    None => {
                        let global = modules::global(&mut self.b, self.file, "globalThis");
                        self.b.change(global, Change::Store(FlowKey::Named(name)), value);
                    }
                }
            }
            _ => self.b.escape(value),
        }
    }
}
