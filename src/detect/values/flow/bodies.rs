//! Turns the facts of one function, or of a module's top level, into nodes.

use rustc_hash::FxHashMap;

use super::build::Builder;
use super::graph::*;

use super::{methods, modules, order};
use crate::detect::modules::{FileId, LoadMode, Target};
use crate::detect::syntax::{
    self, Argument, Body, CallStyle, Context, ExprId, ExprKind, Form, FunctionKind, ImportId, Operator, ScopeId,
    Source, Statement,
};
use crate::detect::values::library;
use crate::detect::values::term::{
    FramePosition, FunctionId, Input, Kind, LoaderKind, NodeId, ObjectClass, Op, Term, TokenId,
};
use crate::model::Span;

struct Lowering<'g, 'a> {
    b: Builder<'g, 'a>,
    file: FileId,
    source: &'a Source,
    body: &'a Body,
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

    fn variable(&self, name: &str, scope: ScopeId) -> Option<NodeId> {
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

    fn at(&self, expr: ExprId) -> NodeId {
        self.exprs[expr.0 as usize]
    }

    fn key(&self, key: &'a syntax::Key) -> FlowKey<'a> {
        match key {
            syntax::Key::Named(name) => FlowKey::Named(name),
            syntax::Key::Computed(key) => self.b.key(self.at(*key)),
        }
    }

    fn parts(&mut self, args: &[Argument]) -> Vec<ListPart> {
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
            ExprKind::Null => self.b.node(Definition::Literal(kind)),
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
                        let test = self.flag(operands[0]).unwrap_or(nodes[0]);
                        self.b.choice(test, nodes[1], nodes[2])
                    }
                    Operator::And => {
                        let test = self.b.test(nodes[0]);
                        self.b.fold(Op::Js(*operator), &[test, nodes[1]], &nodes[1..])
                    }
                    Operator::Or | Operator::Coalesce => self.b.fold(Op::Js(*operator), &nodes, &nodes),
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
                // The runtime calls these by itself, as in `${object}`, and they may change the object.
                for (key, method) in self.b.graph[object].properties.clone() {
                    if matches!(
                        key,
                        Some(FlowKey::Named(
                            "toString"
                                | "toJSON"
                                | "valueOf"
                                | "then"
                                | "Symbol.iterator"
                                | "Symbol.asyncIterator"
                                | "Symbol.toPrimitive"
                        ))
                    ) {
                        self.b.call(method, self.b.graph[object].node, vec![ListPart::Many(UNKNOWN)]);
                    }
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
        let flag = is_shared.then(|| {
            let test = self.b.test(variable);
            let truth = self.b.primitive(Op::Truth, &[test]);
            let truths = self.b.list(&[ListPart::One(truth)]);
            self.b.element(truths)
        });
        *self.flags.entry(variable).or_insert(flag)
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

    fn call(&mut self, call: &'a syntax::Call) -> NodeId {
        self.b.context = call.context;
        let (receiver, args) = (call.receiver.map_or(UNDEFINED, |receiver| self.at(receiver)), self.parts(&call.args));
        // No global has this constructor, so code takes it from an async function and gives it its usual name.
        let callee = match self.body.is_name(call.callee, "AsyncFunction") {
            true => self.b.constant(library::global("Function", "")),
            false => self.at(call.callee),
        };
        let site = self.b.site(callee, receiver, args.clone(), call.style);
        let result = self.b.graph[site].result;
        let method = self.body.named_member(call.callee).filter(|_| call.style == CallStyle::Plain);
        let is_on_this = |expr: Option<ExprId>| expr.is_some_and(|expr| self.body.is_name(expr, "this"));
        let is_constructor = matches!(self.body.kind(call.callee), ExprKind::Function(_));
        if is_on_this(call.receiver) && (call.style == CallStyle::Super || is_constructor) {
            self.b.graph[self.b.function].set_up.push(site);
        }
        if let ExprKind::Member(object, syntax::Key::Computed(key)) = *self.body.kind(call.callee)
            && Some(object) == call.receiver
        {
            self.computed_method(site, key);
        }
        let Some((object, name)) = method.filter(|&(object, _)| Some(object) == call.receiver) else { return result };
        let text = |expr: ExprId| &self.source.text[self.body[expr].span.range()];
        let model = match self.body.named_member(object) {
            // `Array.prototype.push.apply(list, more)`
            Some((owner, borrowed))
                if matches!(name, "call" | "apply")
                    && (self.is_builtin_owner(owner)
                        || call.args.first().is_some_and(|first| text(first.value) == text(owner)))
                    && methods::is_of_collections(borrowed, args.len().saturating_sub(1)) =>
            {
                let mut this = self.b.nth(&args, 0);
                // An object with a `length` will do as well.
                if self.is_builtin_owner(owner)
                    && !methods::is_changing(borrowed)
                    && !matches!(borrowed, "get" | "keys" | "values" | "entries")
                {
                    let list = self.b.iterate(this);
                    this = self.b.array(list);
                }
                let rest = match name {
                    "call" => self.b.from(&args, 1),
                    _ => {
                        let given = self.b.nth(&args, 1);
                        vec![ListPart::Spread(self.b.iterate(given))]
                    }
                };
                self.b.graph[site].is_replaced = true;
                methods::model(&mut self.b, borrowed, this, &rest)
                    .map(|model| methods::Model { modelled_args: args.len(), ..model })
            }
            // Nothing else holds the array in `word.split('=').pop()`, so it need not be shortened.
            _ if name == "pop"
                && let ExprKind::Call(inner) = self.body.kind(object)
                && matches!(
                    self.body.named_member(self.body[*inner].callee),
                    Some((_, "split" | "map" | "filter"))
                ) =>
            {
                let last = self.b.constant(Term::number(-1));
                methods::model(&mut self.b, "at", receiver, &[ListPart::One(last)])
            }
            _ if name == "split" => {
                let list = self.b.iterate(result);
                let (array, is_list) = (self.b.array(list), self.b.primitive(Op::IsCollection, &[result]));
                return self.b.choice(is_list, array, result);
            }
            _ => methods::model(&mut self.b, name, receiver, &args),
        };
        if let Some(model) = model {
            self.b.add_model(site, model.result);
            self.b.graph[site].modelled_args = model.modelled_args;
            if let Some(write) = model.addition {
                self.b.graph[write].is_certain =
                    order::is_before_any_read(self.source, self.body, object, call.context);
            }
        }
        result
    }

    /// `list[atFront ? 'unshift' : 'push'](item)`. Under any other key, a method of a list may give one of its elements.
    fn computed_method(&mut self, site: SiteId, key: ExprId) {
        let (receiver, args) = (self.b.graph[site].receiver, self.b.graph[site].args.clone());
        let names = if let ExprKind::Operation(Operator::Choice, operands) = self.body.kind(key) {
            &operands[1..]
        } else {
            &[]
        };
        for name in names.iter().filter_map(|&name| self.body.text(name)) {
            if let Some(model) = methods::model(&mut self.b, name, receiver, &args) {
                self.b.add_model(site, model.result);
            }
        }
        self.b.graph.add_use(receiver, Use::Contents(self.b.graph[site].result));
    }

    /// Whether an expression is `Array.prototype`, `[]` or their like.
    fn is_builtin_owner(&self, expr: ExprId) -> bool {
        matches!(self.body.kind(expr), ExprKind::Array(_))
            || self.body.named_member(expr).is_some_and(|(class, key)| {
                key == "prototype" && ["Array", "Map", "Set"].iter().any(|name| self.body.is_name(class, name))
            })
    }

    fn import(&mut self, id: ImportId) -> NodeId {
        let import = &self.body[id];
        self.b.context = import.context;
        if let Some((span, scope)) = import.call.filter(|_| import.is_require)
            && let Some(other) = self.variable("require", scope).filter(|&variable| !self.is_own_require(variable))
        {
            self.b.span = import.span;
            let specifier = self.b.constant(Term::text(&*import.specifier));
            self.b.span = span;
            return self.b.call_back(other, &[specifier]);
        }
        let targets = self.b.graph.view.plain_targets(self.file, &import.specifier, LoadMode::of(import.is_require));

        // Vitest replaces what is imported, and not what is required.
        let mocks = if import.is_require { &[][..] } else { &self.b.graph.slice.mocks };
        let value = |target: &Target| match target {
            Target::Harmless(name) if mocks.contains(target) && library::starts_processes(name) => UNKNOWN,
            _ => modules::module_value(&mut self.b, target, import.is_require),
        };
        let values: Vec<NodeId> = targets.iter().map(value).collect();
        self.b.graph[self.b.function].imports.push((id, targets));
        if values.is_empty() { UNKNOWN } else { self.b.union(&values) }
    }

    /// Whether a variable named `require` is declared as `createRequire(import.meta.url)`, and so is this file's own.
    fn is_own_require(&self, variable: NodeId) -> bool {
        let owner = &self.b.graph[self.b.graph[variable].function];
        let Some(body) = owner.body else { return false };
        let is_own_file = |expr: ExprId| {
            body.is_name(expr, "__filename")
                || body
                    .named_member(expr)
                    .is_some_and(|(object, key)| key == "url" && body.is_name(object, "import.meta"))
        };
        body.statements.iter().any(|statement| match *statement {
            Statement::Initialize(own, value) if owner.variables[own.0 as usize] == variable => {
                let &ExprKind::Call(call) = body.kind(value) else { return false };
                body.is_name(body[call].callee, "createRequire")
                    && matches!(body[call].args[..], [base] if is_own_file(base.value))
            }
            _ => false,
        })
    }

    fn statements(&mut self) {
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
