//! Works out the term of each node of a flow graph, once, in terms of the frames of the functions around it.
//!
//! The term of a function's result is thus its summary, and a call fills it in. The flow is only read.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::events::Events;
use super::flow::Flow;
use super::flow::graph::WriteId;
use super::flow::graph::{ARGV, Change, Definition, FlowKey, PRIMITIVE, SiteId, TokenKind, UNDEFINED, UNREAD, Write};
use super::fold::{self, Heap, Keys, both, fold, merge_picks, sketch, unary};
use super::lists::{self};
use super::objects::{self, TermReader, bindings, in_context, of_token};
use super::pure;
use super::question::Question;
use super::relevance::{self, Relevance};
use super::term::{FramePosition, FunctionId, Input, Kind, Limit, LoaderKind, NodeId, ObjectClass, Op, Term, TokenId};
use super::{command_line, frames, library};
use crate::detect::modules::{FileId, FileSpan, Target, View};
use crate::detect::pattern;
use crate::detect::reach::Gaps;
use crate::detect::syntax::{CallStyle, Context, ExprKind, Operator};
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
    is_in_test: bool,
    relevance: Relevance,
    /// None while it is being worked out.
    terms: FxHashMap<NodeId, Option<Term>>,
    operations: FxHashMap<Term, Option<Term>>,
    arguments: FxHashMap<(FunctionId, FramePosition), Option<Term>>,
    truths: FxHashMap<NodeId, Term>,
    /// What a command line parser gives, by its object and the option's key.
    options: FxHashMap<(Term, String), Option<Term>>,
    entered: FxHashMap<TokenId, u32>,
    depth: usize,
    /// How many of the operations under way are on an object that is in the middle of being read.
    reentries: usize,
    /// How many expressions and operations the current target has been made from so far.
    sources: u64,
    all_sources: u64,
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

    fn has_too_many_sources(&self) -> bool {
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
    fn widened(&self, node: NodeId, why: Limit) -> Term {
        if self.flow[node].is_list { lists::any_number_of(Term::widened(why)) } else { Term::widened(why) }
    }

    /// What must hold for the code at a context to run. `test` gives the term of each test, or none to pass it over.
    pub fn tests(
        &mut self,
        function: FunctionId,
        context: Context,
        test: impl Fn(&mut Self, NodeId) -> Option<Term>,
    ) -> Term {
        let mut all = Term::from(Kind::Bool(true));
        let Some(body) = self.flow[function].body else { return all };
        for id in std::iter::successors(context.condition, |&inner| body[inner].outer.condition) {
            let outer = std::mem::replace(&mut self.is_in_test, true);
            let test = test(self, self.flow[function].exprs[body[id].test.0 as usize]);
            self.is_in_test = outer;
            if let Some(mut test) = test {
                // A program that refuses to run without arguments is given some whenever it is used.
                if body[id].is_required && test.inputs().any(|input| *input == Input::Arguments) {
                    test = both(&test, &fold::member(self, &Kind::Process(Input::Arguments).into(), "length"));
                }
                let test = if body[id].holds { test } else { unary(self, Op::Js(Operator::Not), &test) };
                all = both(&all, &test);
            }
        }
        all
    }

    /// A value of which only the truth matters. A large one may go either way, so that it does not hold a term open.
    pub fn test(&mut self, node: NodeId) -> Term {
        if let Some(known) = self.truths.get(&node) {
            return known.clone();
        }
        // A test that depends on itself may go either way.
        self.truths.insert(node, Term::unknown());
        let truth = self.work_out_test(node);
        self.truths.insert(node, truth.clone());
        truth
    }

    fn work_out_test(&mut self, node: NodeId) -> Term {
        let not = |this: &mut Self, test: Term| unary(this, Op::Js(Operator::Not), &test);
        // `isCi() && mode === 'full'` is false with the second part, though nothing is known of the first.
        let value = match &self.flow[node].definition {
            Definition::Fold(Op::Js(operator @ (Operator::And | Operator::Or)), parts)
                if self.depth < limits::TERM_DEPTH =>
            {
                self.depth += 1;
                let [left, right] = [parts[0], parts[1]].map(|part| self.test(part));
                self.depth -= 1;
                if *operator == Operator::And {
                    both(&left, &right)
                } else {
                    let neither = both(&not(self, left), &not(self, right));
                    not(self, neither)
                }
            }
            Definition::Variable(_)
                if let [write] = self.flow[node].writes[..]
                    && self.is_logical(self.flow[write]) =>
            {
                self.test(self.flow[write].value)
            }
            _ => {
                let value = self.term(node);
                self.as_main_guard(node, value)
            }
        };
        let is_worth_more = !value.is_open() || value.inputs().any(|input| *input == Input::Arguments);
        let is_small = value.size() <= if is_worth_more { limits::TERM_SIZE } else { limits::CONTEXT_SIZE };
        if value.truth().is_none() && (value.is_known() || !is_small) { Term::unknown() } else { value }
    }

    /// A test of `process.argv[1]` that tells its own file from a nameless program is a main guard, however it is spelled, so
    /// every tool counts as that program. `argv[1].includes('storybook')` tells neither, and may go either way.
    fn as_main_guard(&mut self, node: NodeId, test: Term) -> Term {
        if !test.inputs().any(|input| *input == Input::MainModule) {
            return test;
        }
        let main = Term::from(Kind::Process(Input::MainModule));
        let modules = self.flow.view.modules();
        let own = Term::text(modules.project.index.absolute(modules.path(self.flow[self.flow[node].function].file)));
        let nameless = unary(self, Op::Library("main:nameless".into()), &main);
        let other = Term::text(modules.project.index.absolute(pure::NAMELESS));
        let [own, other] = [own, other].map(|file| fold::substitute(self, &test, &[(main.clone(), file)]).truth());
        if own.zip(other).is_some_and(|(own, other)| own != other) {
            fold::substitute(self, &test, &[(main, nameless)])
        } else {
            test
        }
    }

    /// Whether a write is `const isFull = a && b`.
    fn is_logical(&self, write: Write<'_>) -> bool {
        write.change == Change::Initialize
            && matches!(self.flow[write.value].definition, Definition::Fold(Op::Js(Operator::And | Operator::Or), _))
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
                _ => Kind::Null.into(),
            },
            Definition::Constant(value) => value,
            Definition::Fold(
                op @ Op::Js(Operator::Choice | Operator::Or | Operator::And | Operator::Coalesce),
                operands,
            ) => {
                // The side that is not taken is not worked out.
                let first = self.term(operands[0]);
                match (&op, first.truth()) {
                    (Op::Js(Operator::Choice), Some(holds)) => self.term(operands[2 - usize::from(holds)]),
                    (Op::Js(Operator::Or | Operator::Coalesce), Some(true)) | (Op::Js(Operator::And), Some(false)) => {
                        first
                    }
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
                self.all(&self.flow[site].models.clone()).into_iter().chain([plain]).collect()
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

    fn plain_call(&mut self, site: SiteId) -> Term {
        let (callee, frame) = (self.term(self.flow[site].callee), frames::frame(self, site));
        let (style, has_model) = (self.flow[site].style, !self.flow[site].models.is_empty());
        fold(self, Op::Call { style, has_model }, &[callee, frame])
    }

    /// Every value that is written to a variable, or in its own function only those `before` an offset.
    fn variable(&mut self, node: NodeId, before: Option<u32>) -> Term {
        let owner = self.flow[node].function;
        if !self.is_in_test
            && self.flow[owner].parent.is_none()
            && matches!(self.flow[node].definition, Definition::Variable(_))
        {
            self.gaps.places.push(FileSpan { file: self.flow[owner].file, span: self.flow[node].span });
        }
        if !self.grow(self.flow[node].writes.len().saturating_sub(1)) && self.flow[node].writes.len() > 1 {
            return self.widened(node, Limit::Sources);
        }
        let mut writes: Vec<Write<'a>> = self.flow[node].writes.iter().map(|&write| self.flow[write]).collect();
        let is_earlier =
            |write: &Write<'_>| write.change == Change::Initialize || before.is_none_or(|at| write.span.end <= at);
        writes.retain(|write| write.function != owner || is_earlier(write));
        writes.sort_by_key(|write| (write.function != owner, write.change != Change::Initialize, write.span));
        if let [Write { change: Change::Initialize, value, .. }] = writes[..] {
            return self.term(value);
        }
        let (own_frames, mut all) = (bindings(self.flow, owner, Kind::Frame), Vec::new());
        for write in writes {
            if write.value == UNREAD {
                self.note_gap(write.function);
            }
            let mut value = self.term(write.value);
            if write.change == Change::Extend {
                let is_repeated = write.context.is_in_loop || write.function != owner;
                let so_far: Term =
                    if write.is_certain { std::mem::take(&mut all) } else { all.clone() }.into_iter().collect();
                // `line += ' ' + flag` in a loop goes on with further words.
                let adds_word = is_repeated && self.sketch(&value).texts().iter().all(|text| text.starts_with(' '));
                let gap = adds_word.then(|| Term::text(" "));
                let parts = [value].into_iter().chain(gap).chain(is_repeated.then(Term::unknown));
                value = parts.fold(so_far, |start, end| fold(self, Op::Js(Operator::Add), &[start, end]));
            }
            let value = Term::when(self.condition(write.function, write.context), value);
            let value = in_context(self, &value, &own_frames);
            all.push(merge_picks(self, value));
        }
        lists::bounded(all.into_iter().collect())
    }

    /// What the code in the slice stores under a key of something of the runtime: `process.env.NAME = value`.
    pub fn stored(&mut self, object: &Term, key: &str) -> Term {
        let writes =
            self.flow.library_writes.iter().filter(|&&(token, _)| self.flow.library_term(token) == Some(object));
        let writes: Vec<Write<'_>> = writes.map(|&(_, write)| self.flow[write]).collect();
        let values = writes.into_iter().map(|write| {
            let value = match write.change {
                Change::Store(FlowKey::Named(name)) if name == key => self.term(write.value),
                // In `process.env[name] = value`, a name from outside may be any but `NODE_OPTIONS`, which the code has to spell.
                Change::Store(FlowKey::Computed(name)) => {
                    let name = self.term(name);
                    let name = in_context(self, &name, &[]);
                    let names = self.sketch(&name);
                    match key {
                        _ if names.any(&|name| name.as_text() == Some(key)) => self.term(write.value),
                        "NODE_OPTIONS" => return Term::never(),
                        _ if names.texts().iter().any(|name| pattern::matches(name, key)) => Term::unknown(),
                        _ => return Term::never(),
                    }
                }
                Change::Delegate => {
                    let source = self.term(write.value).keep(|source| matches!(source.kind(), Kind::Object(..)));
                    fold::member(self, &source, key).defined()
                }
                _ => return Term::never(),
            };
            let value = in_context(self, &value, &[]);
            merge_picks(self, value)
        });
        values.collect::<Vec<_>>().into_iter().collect()
    }

    /// Whether `process.cwd()` may be another folder of the repo than that in which the program started.
    fn may_change_folder(&self) -> bool {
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

    /// Whether code outside the slice may set a variable of the environment.
    fn may_be_set_elsewhere(&self, name: &str) -> bool {
        self.flow.slice.overrides_environment
            || self.flow.slice.unread_environment.iter().any(|place| {
                self.flow.view.source(place.file).is_ok_and(|source| source.mentions(name, place.span).next().is_some())
            })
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

impl<'a> Heap<'a> for Evaluator<'a> {
    fn view(&self) -> &View<'a> {
        &self.flow.view
    }

    fn fold(&mut self, op: Op, operands: &[Term]) -> Term {
        let has_moved = matches!(&op, Op::Library(name) if &**name == "process:cwd") && self.may_change_folder();
        let result = fold::apply(self, op, operands);
        if has_moved {
            result.or(Term::text(self.view().modules().project.index.absolute(pattern::ANY_TEXT)))
        } else {
            result
        }
    }

    fn remember(&mut self, operation: Term, compute: fn(&mut Self, &Term) -> Term) -> Term {
        let token = if let Kind::Object(token, _) = *operation.operand(0).kind() { token } else { PRIMITIVE };
        let is_reentry = token != PRIMITIVE && self.entered.get(&token).is_some_and(|&count| count > 0);
        match self.operations.get(&operation) {
            Some(Some(known)) => return known.clone(),
            Some(None) => return fold::widened(&operation, Limit::Recursion),
            None if is_reentry && self.reentries >= limits::RECURSION => {
                return fold::widened(&operation, Limit::Recursion);
            }
            None if self.depth > limits::TERM_DEPTH => return fold::widened(&operation, Limit::Depth),
            None if self.has_too_many_sources() => return fold::widened(&operation, Limit::Sources),
            None => {}
        }
        self.operations.insert(operation.clone(), None);
        let outer = (self.depth, self.reentries);
        (self.depth, self.reentries, self.sources) = (outer.0 + 1, outer.1 + usize::from(is_reentry), self.sources + 1);
        *self.entered.entry(token).or_default() += 1;
        let result = compute(self, &operation);
        (self.depth, self.reentries) = outer;
        self.entered.entry(token).and_modify(|count| *count -= 1);
        self.operations.insert(operation, Some(result.clone()));
        result
    }

    fn folder(&self) -> Option<&str> {
        Some(&*self.folder).filter(|folder| pattern::is_exact(folder))
    }

    fn grow(&mut self, parts: usize) -> bool {
        self.sources += parts as u64;
        self.all_sources += parts as u64;
        !self.has_too_many_sources()
    }

    fn member(&mut self, object: &Term, key: &Term) -> Term {
        objects::member(self, object, key)
    }

    fn look_up(&mut self, map: &Term, key: &Term) -> Term {
        objects::look_up(self, map, key)
    }

    fn keys(&mut self, object: &Term) -> Vec<Keys> {
        objects::keys(self, object)
    }

    fn iterate(&mut self, object: &Term) -> Term {
        objects::iterate(self, object)
    }

    fn call(&mut self, callee: &Term, frame: &Term, style: CallStyle) -> Term {
        let Some(function) = self.flow.function_of(callee) else { return Term::never() };
        let frame = if style == CallStyle::New { frames::constructing(self, callee, frame) } else { frame.clone() };
        let bindings: Vec<Term> = [Term::new(Kind::Binding(function), [frame.clone()])]
            .into_iter()
            .chain(callee.operands().iter().cloned())
            .collect();
        let result = self.term(self.flow[function].result);
        let result = in_context(self, &result, &bindings);
        match style {
            CallStyle::New => {
                let replacement = result.keep(|value| matches!(value.kind(), Kind::Object(..)));
                fold::argument(self, &frame, 0).or(replacement)
            }
            // A parent that is not read gives the object that it was called on.
            CallStyle::Super => result.keep(|value| matches!(value.kind(), Kind::Object(..))).or(Term::undefined()),
            _ => result,
        }
    }

    fn force(&mut self, thunk: &Term) -> Term {
        let &Kind::Thunk(node) = thunk.kind() else { return thunk.clone() };
        let term = self.term(node);
        in_context(self, &term, thunk.operands())
    }

    fn any_argument(&mut self, function: FunctionId, position: FramePosition) -> Term {
        match self.arguments.get(&(function, position)) {
            Some(Some(known)) => return known.clone(),
            Some(None) => {
                let parameter = self.flow[function].parameters.iter().find(|(own, _)| *own == position);
                return self.by_tokens(parameter.map_or(UNDEFINED, |&(_, node)| node), Limit::Recursion);
            }
            None => {}
        }
        if self.has_too_many_sources() {
            return unary(self, Op::Argument(position), &lists::any_number_of(Term::widened(Limit::Sources)));
        }
        self.arguments.insert((function, position), None);
        let all = lists::bounded(frames::passed(self, function, position));
        self.arguments.insert((function, position), Some(all.clone()));
        all
    }

    fn library_member(&mut self, object: &Term, key: &str) -> Term {
        if library::is_argv(object, key) {
            return Term::new(Kind::Object(ARGV, ObjectClass::Array), []);
        }
        if let Kind::External(name) = object.kind()
            && library::is_command_line(name)
        {
            let asked = (object.clone(), key.to_owned());
            let option = self.options.get(&asked).cloned().unwrap_or_else(|| command_line::option(self, name, key));
            if let Some(option) = self.options.entry(asked).or_insert(option) {
                return option.clone();
            }
        }
        let member = library::member(object, key);
        if !matches!(member.kind(), Kind::Process(Input::Variable(_))) {
            return member;
        }
        let elsewhere = if self.may_be_set_elsewhere(key) { Term::unknown() } else { Term::never() };
        member.or(self.stored(object, key)).or(elsewhere)
    }

    fn load(&mut self, loader: &Term, specifier: &Term) -> Term {
        let &Kind::Loader(kind) = loader.kind() else { return Term::unknown() };
        if matches!(kind, LoaderKind::Glob | LoaderKind::Plugin) {
            return Term::unknown();
        }
        let [any_loader, any_specifier] = [loader, specifier].map(|term| self.sketch(term));
        let targets = fold::load_targets(self.view(), &any_loader, &any_specifier);
        let is_by_process = specifier.inputs().next().is_some() && targets.len() > 1;
        let modules = targets.iter().map(|target| {
            let module = kind.requires().iter().map(|&is_require| self.module(target, is_require)).collect();
            match *target {
                Target::File(file) if is_by_process => {
                    Term::when(fold(self, Op::Loads(file), &[loader.clone(), specifier.clone()]), module)
                }
                _ => module,
            }
        });
        let modules: Term = modules.collect();
        if modules.is_never() { Term::unknown() } else { modules }
    }
}
