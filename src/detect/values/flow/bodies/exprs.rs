//! A body's variables, and the node of each expression.

use rustc_hash::FxHashMap;

use crate::detect::modules::FileId;
use crate::detect::syntax::{
    self, Argument, Body, Context, ExprId, ExprKind, Form, FunctionKind, Operator, ScopeId, Source, Statement,
};
use crate::detect::values::flow::build::Builder;
use crate::detect::values::flow::graph::*;
use crate::detect::values::flow::modules;
use crate::detect::values::library;
use crate::detect::values::term::{
    FramePosition, FunctionId, Input, Kind, LoaderKind, NodeId, ObjectClass, Op, Term, TokenId,
};
use crate::model::Span;

pub(super) struct Lowering<'g, 'a> {
    pub(super) b: Builder<'g, 'a>,
    pub(super) file: FileId,
    pub(super) source: &'a Source,
    pub(super) body: &'a Body,
    exprs: Vec<NodeId>,
    /// For each name, the assignments to it that happen at most once in a call, by the spans of target and value.
    reassignments: FxHashMap<&'a str, Vec<Span>>,
    flags: FxHashMap<NodeId, Option<NodeId>>,
}

pub fn build<'a>(graph: &mut FlowGraph<'a>, function: FunctionId, source: &'a Source, body: &'a Body) {
    let file = graph[function].file;
    graph[function].body = Some(body);
    let b = Builder::new(graph, function, Span::default(), Context::default());
    let mut lowering = Lowering {
        b,
        file,
        source,
        body,
        exprs: Vec::with_capacity(body.exprs.len()),
        reassignments: FxHashMap::default(),
        flags: FxHashMap::default(),
    };
    lowering.declare();
    let is_top_level = lowering.b.graph[function].parent.is_none();
    if is_top_level {
        modules::set_up(&mut lowering.b, file, source, body);
    }
    for expr in &body.exprs {
        (lowering.b.span, lowering.b.context) = (expr.span, Context::default());
        let node = lowering.expr(&expr.kind);
        lowering.exprs.push(node);
    }
    lowering.statements();
    if is_top_level {
        lowering.markup();
    }
    lowering.b.graph[function].exprs = lowering.exprs;
}

impl<'a> Lowering<'_, 'a> {
    fn declare(&mut self) {
        let (function, body) = (self.b.function, self.body);
        for variable in &body.variables {
            self.b.span = variable.span;
            let node = self.b.variable(&variable.name);
            self.b.graph[function].variables.push(node);
        }
        for inner in &body.functions {
            let class = if inner.kind == FunctionKind::Getter { ObjectClass::Getter } else { ObjectClass::Function };
            let id = self.b.graph.add_function(self.file, Some(function), Some(inner), class, inner.span);
            self.b.graph[function].inner.push(id);
        }
        for statement in &body.statements {
            if let &Statement::Assign { target, value, appends: false, context: Context { is_in_loop: false, .. } } =
                statement
                && let ExprKind::Name(name, _) = body.kind(target)
            {
                self.reassignments.entry(name).or_default().push(body[value].span);
            }
        }
    }

    /// A component's markup may do anything with the names that it uses.
    fn markup(&mut self) {
        for (variable, node) in self.body.variables.iter().zip(self.b.graph[self.b.function].variables.clone()) {
            if self.source.markup_mentions(&variable.name) {
                (self.b.span, self.b.context) = (variable.span, Context::default());
                self.b.escape(node);
            }
        }
    }

    pub(super) fn variable(&self, name: &str, scope: ScopeId) -> Option<NodeId> {
        self.b.graph.resolve(self.b.function, name, scope).map(|(node, _)| node)
    }

    fn name(&mut self, name: &'a str, scope: ScopeId) -> NodeId {
        let Some((variable, &syntax::Variable { is_mutable, .. })) = self.b.graph.resolve(self.b.function, name, scope)
        else {
            return modules::global(&mut self.b, self.file, name);
        };
        // A `var` can be read above its declaration, where it has no value yet.
        if self.b.span.end <= self.b.graph[variable].span.start && is_mutable {
            return self.b.union(&[variable, UNDEFINED]);
        }
        let is_own = self.b.graph[variable].function == self.b.function;
        let mut values = self.reassignments.get(name).into_iter().flatten().filter(|_| is_own);
        match values.find(|value| value.contains(self.b.span)) {
            Some(value) => self.b.joined(Definition::Earlier(variable, value.start), &[variable]),
            None => variable,
        }
    }

    pub(super) fn at(&self, expr: ExprId) -> NodeId {
        self.exprs[expr.0 as usize]
    }

    pub(super) fn key(&self, key: &'a syntax::Key) -> FlowKey<'a> {
        match key {
            syntax::Key::Named(name) => FlowKey::Named(name),
            syntax::Key::Computed(key) => self.b.key(self.at(*key)),
        }
    }

    pub(super) fn parts(&mut self, args: &[Argument]) -> Vec<ListPart> {
        let part = |arg: &Argument| match arg.is_spread {
            true => ListPart::Spread(self.b.iterate(self.exprs[arg.value.0 as usize])),
            false => ListPart::One(self.exprs[arg.value.0 as usize]),
        };
        args.iter().map(part).collect()
    }

    fn define(&mut self, object: TokenId, properties: &'a [syntax::Property]) {
        for property in properties {
            self.b.define(object, property.key.as_ref().map(|key| self.key(key)), self.at(property.value));
        }
    }

    fn inner_token(&self, inner: syntax::InnerId) -> TokenId {
        let graph = &self.b.graph;
        graph[graph[self.b.function].inner[inner.0 as usize]].token
    }

    fn expr(&mut self, kind: &'a ExprKind) -> NodeId {
        match kind {
            ExprKind::Opaque => UNKNOWN,
            ExprKind::Undefined => UNDEFINED,
            ExprKind::Null | ExprKind::Removed => self.b.node(Definition::Literal(kind)),
            ExprKind::Bool(_) | ExprKind::Number(_) | ExprKind::Text(_) | ExprKind::Regex(_) => {
                self.b.holding(Definition::Literal(kind), PRIMITIVE)
            }
            ExprKind::Name(name, scope) => self.name(name, *scope),
            ExprKind::Parameter(_) | ExprKind::Rest(_) if self.is_unused_implicit(kind) => UNDEFINED,
            ExprKind::Parameter(number) => self.b.parameter(FramePosition::At(*number)),
            ExprKind::Rest(number) => {
                let list = self.b.parameter(FramePosition::From(*number));
                self.b.array(list)
            }
            ExprKind::Operation(operator, operands) => {
                let nodes: Vec<NodeId> = operands.iter().map(|&operand| self.at(operand)).collect();
                match operator {
                    Operator::Choice => {
                        // The words of `[...(isLocal ? ['node', cli] : ['npm']), 'test']` stay together.
                        let is_list = |&branch: &ExprId| matches!(self.body.kind(branch), ExprKind::Array(words) if !words.is_empty());
                        let test = match self.flag(operands[0]) {
                            None if operands[1..].iter().all(is_list) => self.same_everywhere(nodes[0]),
                            flag => flag.unwrap_or(nodes[0]),
                        };
                        self.b.choice(test, nodes[1], nodes[2])
                    }
                    Operator::And => {
                        let test = self.b.test(nodes[0]);
                        self.b.fold(Op::Js(*operator), &[test, nodes[1]], &nodes[1..])
                    }
                    Operator::Or | Operator::Coalesce | Operator::Default => {
                        self.b.fold(Op::Js(*operator), &nodes, &nodes)
                    }
                    _ => self.b.primitive(Op::Js(*operator), &nodes),
                }
            }
            ExprKind::Array(elements) => {
                let parts = self.parts(elements);
                self.b.array_of(&parts)
            }
            ExprKind::Object(properties) => {
                let object = self.b.token(ObjectClass::Plain);
                self.define(object, properties);
                for (key, method) in self.b.graph[object].properties.clone() {
                    key.into_iter().for_each(|key| self.b.call_implicitly(self.b.graph[object].node, key, method));
                }
                if let Some(&(_, prototype)) =
                    self.b.graph[object].properties.iter().find(|(key, _)| *key == Some(FlowKey::Named("__proto__")))
                {
                    self.b.inherit(object, prototype);
                }
                self.b.graph[object].node
            }
            ExprKind::Member(object, key) => self.b.read(self.at(*object), self.key(key)),
            ExprKind::Element(iterable) => {
                let list = self.b.iterate(self.at(*iterable));
                self.b.element(list)
            }
            ExprKind::Keys(object) => {
                let keys = self.b.keys(self.at(*object));
                self.b.array(keys)
            }
            ExprKind::Skip(iterable, count) => {
                let (list, start) =
                    (self.b.iterate(self.at(*iterable)), self.b.constant(Term::number((*count).into())));
                let rest = if *count == 0 { list } else { self.b.slice(list, start, UNDEFINED) };
                self.b.array(rest)
            }
            ExprKind::Truthy(value) => self.b.fold(Op::Keep(Operator::Or), &[self.at(*value)], &[self.at(*value)]),
            ExprKind::Call(call) => self.call(&self.body[*call]),
            ExprKind::Function(inner) => self.b.graph[self.inner_token(*inner)].node,
            ExprKind::Class(class) => self.class(class),
            ExprKind::Import(import) => self.import(*import),
            ExprKind::IsMain if !modules::is_main_guard(&self.b, self.source) => UNKNOWN,
            ExprKind::IsMain => {
                let (main, own) = (
                    self.b.constant(Kind::Process(Input::MainModule).into()),
                    modules::global(&mut self.b, self.file, "__filename"),
                );
                self.b.primitive(Op::Js(Operator::Equals), &[main, own])
            }
            ExprKind::Form(form, inner) => {
                let meaning = match *form {
                    Form::Import => modules::global(&mut self.b, self.file, "import"),
                    Form::Require => modules::global(&mut self.b, self.file, "require"),
                    Form::CreateRequire => self.b.constant(Term::external("module:createRequire")),
                    Form::ToolLoad => self.b.constant(library::loader(LoaderKind::Tool, "")),
                    Form::Spawn(convention) => self.b.constant(Kind::Spawner(convention).into()),
                };
                // The name counts only where the object's own member is not known.
                let own = self.at(*inner);
                let node = self.b.joined(Definition::Fold(Op::Otherwise, [own, meaning][..].into()), &[own, meaning]);
                if matches!(form, Form::Import | Form::Require | Form::CreateRequire) { meaning } else { node }
            }
        }
    }

    /// A name that several choices test is the same in all of them: `spawn(local ? 'node' : 'npx', local ? a : b)`.
    fn flag(&mut self, test: ExprId) -> Option<NodeId> {
        let (ExprKind::Name(name, _), variable) = (self.body.kind(test), self.at(test)) else { return None };
        if let Some(&known) = self.flags.get(&variable) {
            return known;
        }
        let tests_it = |expr: &&syntax::Expr| matches!(&expr.kind, ExprKind::Operation(Operator::Choice, operands) if self.body.is_name(operands[0], name));
        let assigns_it = |statement: &Statement| matches!(*statement, Statement::Assign { target, .. } if self.body.is_name(target, name));
        let is_shared =
            self.body.exprs.iter().filter(tests_it).nth(1).is_some() && !self.body.statements.iter().any(assigns_it);
        let flag = is_shared.then(|| self.same_everywhere(variable));
        *self.flags.entry(variable).or_insert(flag)
    }

    /// The truth of a value as a pick, which falls the same way in all the terms that depend on it.
    fn same_everywhere(&mut self, value: NodeId) -> NodeId {
        let test = self.b.test(value);
        let truth = self.b.primitive(Op::Truth, &[test]);
        let truths = self.b.list(&[ListPart::One(truth)]);
        self.b.element(truths)
    }

    /// Whether this is the `this` or the `arguments` of a function that has no use for it.
    fn is_unused_implicit(&self, kind: &ExprKind) -> bool {
        let words: &[&str] = if matches!(kind, ExprKind::Rest(_)) { &["arguments"] } else { &["this", "super"] };
        let text = &self.source.text[self.b.span.range()];
        let is_implicit =
            self.b.span == self.body.scopes[0].span && self.body.resolve(words[0], ScopeId::default()).is_some();
        is_implicit
            && !self.body.exprs.iter().any(|expr| matches!(&expr.kind, ExprKind::Name(name, _) if **name == *words[0]))
            && (self.body.functions.is_empty() || !words.iter().any(|word| text.contains(word)))
    }

    fn class(&mut self, class: &'a syntax::ClassDefinition) -> NodeId {
        let (token, prototype) = (self.inner_token(class.initializer), self.b.token(ObjectClass::Plain));
        let node = self.b.graph[token].node;
        self.b.define(token, Some(FlowKey::Named("prototype")), self.b.graph[prototype].node);
        self.b.define(prototype, Some(FlowKey::Named("constructor")), node);
        self.define(token, &class.statics);
        self.define(prototype, &class.methods);
        if let Some(parent) = class.parent.map(|parent| self.at(parent)) {
            let inherited = self.b.member(parent, "prototype");
            self.b.inherit(token, parent);
            self.b.inherit(prototype, inherited);
        }
        node
    }
}
