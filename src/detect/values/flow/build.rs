//! Adds nodes to the graph. Each has a definition, from which its term is worked out, and uses, by which tokens reach it.
//!
//! The facts of a body and the models of builtins are both written with these, so the flow and the terms cannot disagree.

use smallvec::SmallVec;

use super::graph::*;
use crate::detect::syntax::{CallStyle, Context, Operator, is_implicit_method};
use crate::detect::values::term::{FramePosition, FunctionId, Kind, NodeId, ObjectClass, Op, Term, TokenId};
use crate::model::Span;

/// Builds the nodes of one place in a function.
pub struct Builder<'g, 'a> {
    pub graph: &'g mut FlowGraph<'a>,
    pub function: FunctionId,
    pub span: Span,
    pub context: Context,
    /// Calls that are built now happen only where this holds.
    pub guard: Option<NodeId>,
}

impl<'g, 'a> Builder<'g, 'a> {
    pub fn new(graph: &'g mut FlowGraph<'a>, function: FunctionId, span: Span, context: Context) -> Self {
        Self { graph, function, span, context, guard: None }
    }

    pub fn node(&mut self, definition: Definition<'a>) -> NodeId {
        self.graph.add_node(definition, self.function, self.span)
    }

    /// A node that has the tokens of `sources`.
    pub fn joined(&mut self, definition: Definition<'a>, sources: &[NodeId]) -> NodeId {
        let node = self.node(definition);
        sources.iter().for_each(|&source| self.graph.copy(source, node));
        node
    }

    pub fn holding(&mut self, definition: Definition<'a>, token: TokenId) -> NodeId {
        let node = self.node(definition);
        self.graph.hold(node, token);
        node
    }

    pub fn constant(&mut self, value: Term) -> NodeId {
        let node = self.node(Definition::Constant(value.clone()));
        for alternative in value.alternatives() {
            let token = self.graph.library(alternative);
            self.graph.hold(node, token);
        }
        node
    }

    /// An operation that gives a string, a number or a boolean.
    pub fn primitive(&mut self, op: Op, operands: &[NodeId]) -> NodeId {
        self.holding(Definition::Fold(op, operands.into()), PRIMITIVE)
    }

    /// An operation that gives one of `sources`, or a part of one.
    pub fn fold(&mut self, op: Op, operands: &[NodeId], sources: &[NodeId]) -> NodeId {
        self.joined(Definition::Fold(op, operands.into()), sources)
    }

    pub fn union(&mut self, nodes: &[NodeId]) -> NodeId {
        if let [only] = nodes { *only } else { self.joined(Definition::Compound(Kind::Union, nodes.into()), nodes) }
    }

    pub fn test(&mut self, value: NodeId) -> NodeId {
        self.holding(Definition::Test(value), PRIMITIVE)
    }

    pub fn when(&mut self, test: NodeId, value: NodeId) -> NodeId {
        self.joined(Definition::Compound(Kind::When, [test, value][..].into()), &[value])
    }

    pub fn choice(&mut self, test: NodeId, yes: NodeId, no: NodeId) -> NodeId {
        let test = self.test(test);
        self.fold(Op::Js(Operator::Choice), &[test, yes, no], &[yes, no])
    }

    pub fn variable(&mut self, name: &'a str) -> NodeId {
        self.node(Definition::Variable(name))
    }

    pub fn parameter(&mut self, position: FramePosition) -> NodeId {
        let node = self.node(Definition::Parameter(position));
        self.graph[node].is_list = matches!(position, FramePosition::From(_));
        self.graph[self.function].parameters.push((position, node));
        node
    }

    pub fn as_list(&mut self, node: NodeId) -> NodeId {
        self.graph[node].is_list = true;
        node
    }

    pub fn list(&mut self, parts: &[ListPart]) -> NodeId {
        let sources: SmallVec<[NodeId; 4]> = parts.iter().map(|part| part.node()).collect();
        let list = self.joined(Definition::List(parts.to_vec()), &sources);
        self.as_list(list)
    }

    /// The list that `op` makes of a value, whose tokens get there by `used`.
    pub fn walk(&mut self, op: Op, value: NodeId, used: fn(NodeId) -> Use) -> NodeId {
        let list = self.fold(op, &[value], &[]);
        self.graph.add_use(value, used(list));
        self.as_list(list)
    }

    /// The list `[...value]`.
    pub fn iterate(&mut self, value: NodeId) -> NodeId {
        self.walk(Op::Iterate, value, Use::Iterate)
    }

    pub fn keys(&mut self, object: NodeId) -> NodeId {
        let keys = self.primitive(Op::Keys, &[object]);
        self.as_list(keys)
    }

    pub fn distinct(&mut self, list: NodeId) -> NodeId {
        let kept = self.fold(Op::Distinct, &[list], &[list]);
        self.as_list(kept)
    }

    pub fn slice(&mut self, list: NodeId, start: NodeId, end: NodeId) -> NodeId {
        let rest = self.fold(Op::Slice, &[list, start, end], &[list]);
        self.as_list(rest)
    }

    /// The element of a list that a loop is at.
    pub fn element(&mut self, list: NodeId) -> NodeId {
        self.joined(Definition::Element(list), &[list])
    }

    /// `list[index]`, where a negative index counts from the end.
    pub fn element_at(&mut self, list: NodeId, index: i64) -> NodeId {
        let index = self.constant(Term::number(index));
        self.fold(Op::Member, &[list, index], &[list])
    }

    /// One of a call's arguments, counted from 0.
    pub fn nth(&mut self, args: &[ListPart], at: usize) -> NodeId {
        if args.iter().take(at + 1).all(|part| matches!(part, ListPart::One(_))) {
            return args.get(at).map_or(UNDEFINED, |part| part.node());
        }
        let list = self.list(args);
        self.element_at(list, at as i64)
    }

    /// A call's arguments from one on.
    pub fn from(&mut self, args: &[ListPart], at: usize) -> Vec<ListPart> {
        if args.iter().take(at).all(|part| matches!(part, ListPart::One(_))) {
            return args.get(at..).unwrap_or_default().to_vec();
        }
        let (list, start) = (self.list(args), self.constant(Term::number(at as i64)));
        vec![ListPart::Spread(self.slice(list, start, UNDEFINED))]
    }

    pub fn token(&mut self, class: ObjectClass) -> TokenId {
        self.graph.add_object(TokenKind::Object(class), self.function, self.span)
    }

    pub fn array(&mut self, list: NodeId) -> NodeId {
        let array = self.token(ObjectClass::Array);
        self.fill(array, list);
        self.graph[array].node
    }

    pub fn fill(&mut self, array: TokenId, list: NodeId) {
        self.graph[array].contents = Some(list);
        let elements = self.graph.cell(array, ELEMENTS);
        self.graph.copy(list, elements);
    }

    pub fn array_of(&mut self, parts: &[ListPart]) -> NodeId {
        let list = self.list(parts);
        self.array(list)
    }

    pub fn object(&mut self, properties: &[(Option<FlowKey<'a>>, NodeId)]) -> NodeId {
        let object = self.token(ObjectClass::Plain);
        properties.iter().for_each(|&(key, value)| self.define(object, key, value));
        self.graph[object].node
    }

    /// Adds a property to a literal, or without a key a spread.
    pub fn define(&mut self, object: TokenId, key: Option<FlowKey<'a>>, value: NodeId) {
        self.graph[object].properties.push((key, value));
        let name = match key {
            None => return self.graph.delegate(object, value),
            Some(FlowKey::Named(name)) => name,
            Some(FlowKey::Computed(_)) => ANY_KEY,
        };
        let cell = self.graph.cell(object, name);
        self.graph.copy(value, cell);
        self.notice_setter(name);
    }

    pub fn inherit(&mut self, object: TokenId, prototype: NodeId) {
        self.graph[object].prototype = Some(prototype);
        self.graph.delegate(object, prototype);
    }

    /// The key that a node gives.
    pub fn key(&self, node: NodeId) -> FlowKey<'a> {
        match self.graph[node].definition {
            Definition::Literal(crate::detect::syntax::ExprKind::Text(name)) => FlowKey::Named(name),
            _ => FlowKey::Computed(node),
        }
    }

    pub fn read(&mut self, object: NodeId, key: FlowKey<'a>) -> NodeId {
        let member = self.node(Definition::Member(object, key));
        self.graph.add_use(object, Use::Read(member));
        member
    }

    pub fn member(&mut self, object: NodeId, name: &'a str) -> NodeId {
        self.read(object, FlowKey::Named(name))
    }

    fn add_write(&mut self, target: NodeId, change: Change<'a>, value: NodeId) -> WriteId {
        let Self { function, span, context, .. } = *self;
        self.graph.writes.push(Write { function, span, context, target, change, value, is_certain: false });
        WriteId(self.graph.writes.len() as u32 - 1)
    }

    /// Writes to a variable, or to a function's result.
    pub fn assign(&mut self, variable: NodeId, change: Change<'a>, value: NodeId) -> WriteId {
        let write = self.add_write(variable, change, value);
        self.graph[variable].writes.push(write);
        match change {
            Change::Extend => self.graph.hold(variable, PRIMITIVE),
            _ => self.graph.copy(value, variable),
        }
        write
    }

    pub fn give_back(&mut self, value: NodeId) {
        self.assign(self.graph[self.function].result, Change::Assign, value);
    }

    /// Changes each object that `objects` holds.
    pub fn change(&mut self, objects: NodeId, change: Change<'a>, value: NodeId) -> WriteId {
        let write = self.add_write(objects, change, value);
        self.graph.add_use(objects, Use::Changed(write));
        self.graph.add_use(value, Use::Stored);
        match change {
            Change::Set(key) => self.graph.add_use(key, Use::Stored),
            Change::Store(key @ FlowKey::Named(name)) => {
                self.notice_write(name, write);
                self.notice_setter(name);
                self.call_implicitly(objects, key, value);
            }
            Change::Store(FlowKey::Computed(_)) | Change::Delegate => self.notice_write(ANY_KEY, write),
            _ => {}
        }
        write
    }

    /// The runtime calls some methods by itself, as in `${object}`, and they may change the object.
    pub fn call_implicitly(&mut self, object: NodeId, key: FlowKey<'_>, method: NodeId) {
        if matches!(key, FlowKey::Named(name) if is_implicit_method(name)) {
            self.call(method, object, vec![ListPart::Many(UNKNOWN)]);
        }
        // `await` gives what `then` passes on, which is not the object itself.
        if key == FlowKey::Named("then") {
            self.graph.copy(object, LENT);
        }
    }

    fn notice_write(&mut self, name: &'a str, write: WriteId) {
        let (writes, setter) = self.graph.properties.entry(name).or_default();
        writes.push(write);
        if let Some(setter) = *setter {
            self.call_setter(write, setter);
        }
    }

    /// Once there is a setter of some name, each write to that name, or to a computed one, may call one.
    fn notice_setter(&mut self, key: &'a str) {
        let Some(name) = key.strip_prefix("set ") else { return };
        for (name, key) in [(name, key), (ANY_KEY, ALL_SETTERS)] {
            let (writes, setter) = self.graph.properties.entry(name).or_default();
            if setter.replace(key).is_none() {
                writes.clone().into_iter().for_each(|write| self.call_setter(write, key));
            }
        }
    }

    fn call_setter(&mut self, write: WriteId, key: &'a str) {
        let Write { function, span, context, target, change, mut value, .. } = self.graph[write];
        let mut there = Builder::new(self.graph, function, span, context);
        let mut setter = there.member(target, key);
        if key == ALL_SETTERS {
            setter = there.joined(Definition::Tokens, &[setter]);
        }
        if change == Change::Delegate {
            value = there.read(value, FlowKey::Computed(UNKNOWN));
        }
        let site = there.site(setter, target, vec![ListPart::One(value)], CallStyle::Plain);
        self.graph[site].modelled_args = 1;
    }

    pub fn site(&mut self, callee: NodeId, mut receiver: NodeId, args: Vec<ListPart>, style: CallStyle) -> SiteId {
        let site = SiteId(self.graph.sites.len() as u32);
        if style == CallStyle::New {
            let (instance, prototype) = (self.token(ObjectClass::Plain), self.member(callee, "prototype"));
            self.inherit(instance, prototype);
            receiver = self.graph[instance].node;
        }
        let result = self.node(Definition::Call(site));
        self.graph.add_use(callee, Use::Callee(site));
        self.graph.add_use(receiver, Use::Receiver(site));
        args.iter().for_each(|part| self.graph.add_use(part.node(), Use::Argument(site)));
        self.graph.sites.push(Site {
            function: self.function,
            span: self.span,
            context: self.context,
            guard: self.guard,
            style,
            callee,
            receiver,
            args,
            modelled_args: 0,
            result,
            models: Vec::new(),
            model_depth: 0,
            is_replaced: false,
            targets: Vec::new(),
            is_awaited: false,
            is_opaque: false,
        });
        site
    }

    pub fn call(&mut self, callee: NodeId, receiver: NodeId, args: Vec<ListPart>) -> NodeId {
        let site = self.site(callee, receiver, args, CallStyle::Plain);
        self.graph[site].result
    }

    /// `callback(...args)`
    pub fn call_back(&mut self, callback: NodeId, args: &[NodeId]) -> NodeId {
        self.call(callback, UNDEFINED, args.iter().copied().map(ListPart::One).collect())
    }

    /// Hands a value to code that is not read.
    pub fn escape(&mut self, value: NodeId) {
        self.call_back(UNKNOWN, &[value]);
    }

    /// As `escape`, where that code may change the value too.
    pub fn lend(&mut self, value: NodeId) {
        self.escape(value);
        self.graph.copy(value, LENT);
    }

    /// Hands a value to the repo's code outside the slice.
    pub fn lose(&mut self, value: NodeId) {
        self.call_back(UNREAD, &[value]);
    }

    /// A function that has no source, with the body that `build` gives it.
    pub fn function(&mut self, class: ObjectClass, build: impl FnOnce(&mut Builder<'_, 'a>) -> NodeId) -> NodeId {
        let function =
            self.graph.add_function(self.graph[self.function].file, Some(self.function), None, class, self.span);

        let mut inside = Builder::new(self.graph, function, self.span, Context::default());
        let result = build(&mut inside);
        inside.give_back(result);
        self.graph[self.graph[function].token].node
    }

    /// Adds what a model gives to the result of a call.
    pub fn add_model(&mut self, site: SiteId, result: NodeId) {
        self.graph[site].models.push(result);
        self.graph.copy(result, self.graph[site].result);
    }
}
