//! The evaluator, and the term of each kind of node.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::detect::modules::{FileId, FileSpan, Target};
use crate::detect::reach::Gaps;
use crate::detect::syntax::{Context, ExprKind, Operator};
use crate::detect::values::events::Events;
use crate::detect::values::flow::Flow;
use crate::detect::values::flow::graph::{Change, Definition, FlowKey, SiteId, TokenKind, WriteId};
use crate::detect::values::fold::{fold, sketch, unary};
use crate::detect::values::lists;
use crate::detect::values::objects::{self, TermReader, of_token};
use crate::detect::values::question::Question;
use crate::detect::values::relevance::{self, Relevance};
use crate::detect::values::term::{FramePosition, FunctionId, Kind, Limit, NodeId, Op, Term, TokenId};
use crate::detect::values::{frames, library};
use crate::model::limits;

pub struct Evaluator<'a> {
    pub flow: &'a Flow<'a>,
    pub events: &'a Events,
    pub question: Question,
    /// The folder in which the program runs, as far as that is known. It only tells which files a computed load may mean.
    pub folder: String,
    /// It is a program of its own, which has its process to itself and is given its arguments. A test is not.
    pub is_main: bool,
    pub gaps: Gaps,
    /// It is working out a condition, which is sound however little is known of it.
    pub(super) is_in_test: bool,
    relevance: Relevance,
    /// None while it is being worked out.
    terms: FxHashMap<NodeId, Option<Term>>,
    pub(super) operations: FxHashMap<Term, Option<Term>>,
    pub(super) arguments: FxHashMap<(FunctionId, FramePosition), Option<Term>>,
    pub(super) truths: FxHashMap<NodeId, Term>,
    /// What a command line parser gives, by its object and the option's key.
    pub(super) options: FxHashMap<(Term, String), Option<Term>>,
    pub(super) entered: FxHashMap<TokenId, u32>,
    pub(super) depth: usize,
    /// How many of the operations under way are on an object that is in the middle of being read.
    pub(super) reentries: usize,
    /// How many expressions and operations the current target has been made from so far.
    pub(super) sources: u64,
    pub(super) all_sources: u64,
}

impl<'a> Evaluator<'a> {
    pub fn new(flow: &'a Flow<'a>, events: &'a Events, question: Question, folder: &str) -> Self {
        Self {
            flow,
            events,
            question,
            folder: folder.to_owned(),
            is_main: false,
            gaps: Gaps::default(),
            is_in_test: false,
            relevance: Relevance::default(),
            terms: FxHashMap::default(),
            operations: FxHashMap::default(),
            arguments: FxHashMap::default(),
            truths: FxHashMap::default(),
            options: FxHashMap::default(),
            entered: FxHashMap::default(),
            depth: 0,
            reentries: 0,
            sources: 0,
            all_sources: 0,
        }
    }

    /// All that the flow says a node may hold. It stands in where a term depends on itself.
    pub fn by_tokens(&mut self, node: NodeId, why: Limit) -> Term {
        let value = |&token: &TokenId| match self.flow[token].kind {
            TokenKind::Opaque | TokenKind::Primitive | TokenKind::Data => Term::widened(why),
            _ => of_token(self.flow, token, Kind::AnyCall),
        };
        let mut tokens = self.flow[node].tokens.clone();
        tokens.sort_unstable();
        let any: Term = tokens.iter().map(value).collect();
        if self.flow[node].is_list { lists::any_number_of(any) } else { any.or(Term::undefined()) }
    }

    pub(super) fn has_too_many_sources(&self) -> bool {
        self.sources > limits::TERM_SOURCES || self.is_full()
    }

    /// Whether the terms of the whole slice have outgrown their limit, so that all further ones are widened.
    pub fn is_full(&self) -> bool {
        self.all_sources > limits::SLICE_TERMS
    }

    /// Begins to count the sources of another target. Gives what `resume_target` needs to go on with the one before.
    pub fn start_target(&mut self) -> u64 {
        std::mem::take(&mut self.sources)
    }

    pub fn resume_target(&mut self, so_far: u64) {
        self.sources = so_far;
    }

    /// What stands in for a node that is not worked out. Whoever uses it adds the effectful tokens of the place of use.
    pub(super) fn widened(&self, node: NodeId, why: Limit) -> Term {
        if self.flow[node].is_list { lists::any_number_of(Term::widened(why)) } else { Term::widened(why) }
    }

    /// Adds the functions of a node's points-to set where its term has lost track of them, so that `handlers[name]()` still
    /// calls every handler.
    fn with_effectful_tokens(&self, node: NodeId, term: Term) -> Term {
        let (flow, is_unknown) = (self.flow, |value: &Term| *value.kind() == Kind::Unknown);
        let is_read = matches!(flow[node].definition, Definition::Call(_) | Definition::Member(..));
        if !is_read || !self.events.holds_effectful(node) || term.frames().next().is_some() || !term.any(&is_unknown) {
            return term;
        }
        let is_there =
            |token: TokenId| term.any(&|value| matches!(value.kind(), Kind::Object(own, _) if *own == token));
        let missing = self.effectful_tokens(node).filter(|&token| !is_there(token));
        term.clone().or(missing.map(|token| of_token(flow, token, Kind::AnyCall)).collect())
    }

    pub fn effectful_tokens(&self, node: NodeId) -> impl Iterator<Item = TokenId> + use<'a> {
        let events = self.events;
        self.flow[node].tokens.iter().copied().filter(move |&token| events.is_effectful(token))
    }

    fn all(&mut self, nodes: &[NodeId]) -> SmallVec<[Term; 4]> {
        nodes.iter().map(|&node| self.term(node)).collect()
    }

    fn work_out(&mut self, node: NodeId) -> Term {
        let function = self.flow[node].function;
        match self.flow[node].definition.clone() {
            Definition::Literal(literal) => match literal {
                ExprKind::Bool(value) => Kind::Bool(*value).into(),
                ExprKind::Number(number) => Term::number(*number),
                ExprKind::Text(text) => Term::text(&**text),
                ExprKind::Regex(regex) => Kind::Regex((&**regex).into()).into(),
                ExprKind::Removed => Term::undefined(),
                _ => Kind::Null.into(),
            },
            Definition::Constant(value) => value,
            Definition::Fold(
                op @ Op::Js(Operator::Choice | Operator::Or | Operator::And | Operator::Coalesce | Operator::Default),
                operands,
            ) => {
                // The side that is not taken is not worked out.
                let first = self.term(operands[0]);
                match (&op, first.truth()) {
                    (Op::Js(Operator::Choice), Some(holds)) => self.term(operands[2 - usize::from(holds)]),
                    (Op::Js(Operator::Or | Operator::Coalesce | Operator::Default), Some(true))
                    | (Op::Js(Operator::And), Some(false)) => first,
                    _ => {
                        let operands = self.all(&operands);
                        fold(self, op, &operands)
                    }
                }
            }
            Definition::Fold(op, operands) => {
                let operands = self.all(&operands);
                fold(self, op, &operands)
            }
            Definition::Compound(Kind::Union, operands) => self.all(&operands).into_iter().collect(),
            Definition::Compound(Kind::When, operands) => match self.term(operands[0]) {
                test if test.truth() == Some(false) => Term::never(),
                test => Term::when(test, self.term(operands[1])),
            },
            Definition::Compound(kind, operands) => Term::new(kind, self.all(&operands)),
            Definition::Test(value) => self.test(value),
            Definition::Member(object, key) => {
                let key = match key {
                    FlowKey::Named(name) => Term::text(name),
                    FlowKey::Computed(key) => self.term(key),
                };
                let object = self.term(object);
                fold(self, Op::Member, &[object, key])
            }
            Definition::List(parts) => {
                lists::list(parts.into_iter().map(|part| frames::part_of(self, part)).collect::<Vec<_>>())
            }
            Definition::Element(list) => {
                let elements = lists::elements(&self.term(list));
                // With no arguments, a loop over them must decide its tests as if they failed.
                let elements = if elements.has_symbols() && !elements.is_known() {
                    unary(self, Op::OrUndefined, &elements)
                } else {
                    elements
                };
                Term::pick(node.0, elements)
            }
            Definition::Object(token) => of_token(self.flow, token, Kind::Frame),
            Definition::Parameter(position) => unary(self, Op::Argument(position), &Kind::Frame(function).into()),
            Definition::Call(site) => {
                let plain = if self.flow[site].is_replaced { Term::never() } else { self.plain_call(site) };
                let value: Term = self.all(&self.flow[site].models.clone()).into_iter().chain([plain]).collect();
                match value {
                    _ if self.is_promise_of_nothing(site, &value) => Term::unknown(),
                    _ if self.flow.may_change_result(site) => value.or(Term::unknown()),
                    _ => value,
                }
            }
            Definition::PlainCall(site) => self.plain_call(site),
            Definition::Data(value, token) => {
                // After `gate.seconds = 3`, only that key may hold anything, at any depth.
                let key = |&write: &WriteId| match self.flow[write].change {
                    Change::Store(FlowKey::Named(key)) if key != "length" && key.parse::<u32>().is_err() => {
                        Some(Term::text(key))
                    }
                    _ => None,
                };
                let keys: Option<Vec<Term>> = self.flow[token].writes.iter().map(key).collect();
                let value = self.term(value);
                let value = match keys {
                    Some(keys) if keys.is_empty() => value,
                    Some(keys) => fold(self, Op::Library("json:written".into()), &[value, keys.into_iter().collect()]),
                    None => value.or(Term::unknown()),
                };
                value.or(objects::changed_elsewhere(&self.flow[token]))
            }
            Definition::Variable(_) => self.variable(node, None),
            Definition::Earlier(variable, at) => self.variable(variable, Some(at)),
            Definition::Required if self.flow[function].body.is_none() => {
                self.note_export(self.flow[function].file, None);
                self.variable(node, None)
            }
            Definition::Result(_) | Definition::Required => self.variable(node, None),
            Definition::Cell(..) | Definition::Tokens => self.by_tokens(node, Limit::Recursion),
        }
    }

    /// A promise stands for its value. That will not do where the value is falsy, since the promise is not: `if (this.started) …`.
    fn is_promise_of_nothing(&mut self, site: SiteId, value: &Term) -> bool {
        let (flow, is_falsy) = (self.flow, |value: &Term| value.truth() == Some(false));
        let targets = flow[site].targets.iter().map(|&function| &flow[function]);
        let mut promised = targets.filter(|function| function.syntax.is_some_and(|syntax| syntax.is_async));
        !flow[site].is_awaited
            && (is_falsy(value) && flow.calls_promise(site)
                || promised.any(|function| is_falsy(value) || is_falsy(&self.term(function.result))))
    }

    fn plain_call(&mut self, site: SiteId) -> Term {
        let (callee, frame) = (self.term(self.flow[site].callee), frames::frame(self, site));
        let (style, has_model) = (self.flow[site].style, !self.flow[site].models.is_empty());
        fold(self, Op::Call { style, has_model }, &[callee, frame])
    }

    /// Whether `process.cwd()` may be another folder of the repo than that in which the program started.
    pub(super) fn may_change_folder(&self) -> bool {
        self.is_main && self.flow.folder_changes().next().is_some()
    }

    /// What a term may be, whoever calls it and in whatever process.
    pub fn sketch(&mut self, term: &Term) -> Term {
        sketch(self, term, &self.folder.clone())
    }

    /// The value of a module.
    pub fn module(&mut self, target: &Target, is_require: bool) -> Term {
        match target {
            Target::File(file) => match self.flow.modules.get(file).filter(|module| module.is_read) {
                Some(module) => self.term(if is_require { module.required } else { self.flow[module.namespace].node }),
                None if self.flow.view.is_guard(*file) => Term::unknown(),
                None => {
                    self.note_export(*file, None);
                    Term::widened(Limit::Slice)
                }
            },
            Target::Harmless(name) | Target::Partial(name, _) | Target::Guarded(name) => library::module(name),
            Target::Data(file) if file.ends_with(".json") => {
                let value = match self.flow.json.get(file) {
                    Some(&node) => self.term(node),
                    None => unary(self, Op::Library("json:import".into()), &Term::text(file.as_str())),
                };
                if is_require { value } else { lists::record([(Term::text("default"), value)]) }
            }
            _ => Term::unknown(),
        }
    }

    /// Notes that a function which is not read has had a say.
    pub fn note_gap(&mut self, function: FunctionId) {
        let function = &self.flow[function];
        let unread = function.syntax.filter(|_| function.body.is_none() && !self.is_in_test);
        self.gaps.places.extend(unread.map(|syntax| FileSpan { file: function.file, span: syntax.span }));
    }
}

impl<'a> TermReader<'a> for Evaluator<'a> {
    fn flow(&self) -> &'a Flow<'a> {
        self.flow
    }

    fn note_export(&mut self, file: FileId, name: Option<&str>) {
        if !self.is_in_test {
            self.gaps.exports.push((file, name.map(Into::into)));
        }
    }

    fn term(&mut self, node: NodeId) -> Term {
        match self.terms.get(&node) {
            Some(Some(known)) => return known.clone(),
            Some(None) => return self.by_tokens(node, Limit::Recursion),
            None if self.depth > limits::TERM_DEPTH => return self.by_tokens(node, Limit::Depth),
            // A template keeps its literal parts, even where its placeholders are widened.
            None if matches!(
                self.flow[node].definition,
                Definition::Literal(_)
                    | Definition::Constant(_)
                    | Definition::Object(_)
                    | Definition::Fold(Op::Js(Operator::Concat | Operator::Add), _)
            ) => {}
            None if self.has_too_many_sources() => return self.widened(node, Limit::Sources),
            None => self.sources += 1,
        }
        self.terms.insert(node, None);
        self.depth += 1;
        let term = self.work_out(node);
        let term = self.with_effectful_tokens(node, term);
        self.depth -= 1;
        self.terms.insert(node, Some(term.clone()));
        term
    }

    fn condition(&mut self, function: FunctionId, context: Context) -> Term {
        // Without known arguments only a main guard can be decided, and that stands at a top level.
        let has_arguments = self.question != Question::Loads && (self.is_main || self.flow[function].parent.is_none());
        self.tests(function, context, |this, node| {
            let may_be_decided = relevance::is_on_parameters(this.flow, node)
                || has_arguments && this.relevance.may_depend_on_arguments(this.flow, node);
            may_be_decided.then(|| this.test(node))
        })
    }
}
