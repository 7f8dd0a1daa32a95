//! Works out the term of each node of a flow graph, once, in terms of the frames of the functions around it.
//!
//! The term of a function's result is thus its summary, and a call fills it in. Before a node's sources are read, the flow
//! is asked to complete them, so a term never goes out of date.

use rustc_hash::FxHashMap;

use super::flow::graph::{ARGV, Budget, Change, Definition, Key, PRIMITIVE, SiteId, TokenKind, UNDEFINED, Write};
use super::flow::{Flow, Interest, Question};
use super::fold::{self, Heap, Keys, both, fold, merge_picks, sketch, unary};
use super::lists::{self};
use super::objects::{self, Reader, bindings, in_context, of_token};
use super::relevance::Relevance;
use super::term::{Class, FunctionId, Input, Kind, Limit, LoaderKind, NodeId, Op, Position, Term, TokenId};
use super::{command_line, frames, library};
use crate::detect::modules::{Target, View};
use crate::detect::pattern;
use crate::detect::syntax::{CallStyle, Context, ExprKind, Operator};
use crate::model::limits;

/// A test that is larger than this is taken to go either way, so that it does not hold a term open.
const MAX_TEST_SIZE: u32 = 96;
/// How often, one inside another, objects and functions that are in the middle of being read may be read again.
const MAX_REENTRIES: u32 = 12;

pub struct Evaluator<'a> {
    pub flow: Flow<'a>,
    /// The folder in which the program runs, as far as that is known. It only tells which files a computed load may mean.
    pub folder: String,
    /// The files that the program starts with all run in one process, and are not test files that run apart.
    pub is_one_process: bool,
    /// The process's arguments will be known.
    pub has_arguments: bool,
    pub relevance: Relevance,
    /// None while it is being worked out.
    terms: FxHashMap<NodeId, Option<Term>>,
    operations: FxHashMap<Term, Option<Term>>,
    arguments: FxHashMap<(FunctionId, Position), Option<Term>>,
    entered: FxHashMap<TokenId, u32>,
    depth: usize,
    call_depth: usize,
    /// How many of the operations under way are on an object that is in the middle of being read.
    reentries: u32,
    /// How many expressions and operations have been worked out, and what `sources` was when the current target began.
    worked_out: u64,
    target_start: u64,
    /// How many parts of terms have been filled in.
    parts: u64,
}

impl<'a> Evaluator<'a> {
    pub fn new(flow: Flow<'a>, folder: String, is_one_process: bool) -> Self {
        let (terms, operations, arguments, entered, relevance) = Default::default();
        Self {
            flow,
            folder,
            is_one_process,
            has_arguments: false,
            relevance,
            terms,
            operations,
            arguments,
            entered,
            depth: 0,
            call_depth: 0,
            reentries: 0,
            worked_out: 0,
            target_start: 0,
            parts: 0,
        }
    }

    /// Drops every term, since the program has grown.
    pub fn forget(self) -> Self {
        Self { has_arguments: self.has_arguments, ..Self::new(self.flow, self.folder, self.is_one_process) }
    }

    /// All that the flow says a node may hold. It stands in where a term depends on itself.
    pub fn by_tokens(&mut self, node: NodeId, why: Limit) -> Term {
        self.flow.want(node);
        let value = |&token: &TokenId| match self.flow[token].kind {
            TokenKind::Opaque | TokenKind::Primitive | TokenKind::Data => Term::widened(why),
            _ => of_token(&self.flow, token, Kind::AnyCall),
        };
        let mut tokens = self.flow[node].tokens.clone();
        tokens.sort_unstable();
        let any: Term = tokens.iter().map(value).collect();
        if self.flow[node].is_list { lists::any_number_of(any) } else { any.or(Term::undefined()) }
    }

    /// What a node holds so far. That is all the hot tokens that it will ever hold.
    pub fn by_known_tokens(&self, node: NodeId) -> Term {
        self.flow[node].tokens.iter().map(|&token| of_token(&self.flow, token, Kind::AnyCall)).collect()
    }

    /// A call through which an object is followed to find its writes counts for some expressions. For the lint, so does
    /// the code of other files that has to be read.
    fn sources(&self) -> u64 {
        let Budget { on_calls, on_values, .. } = self.flow.budget;
        let woken = if self.flow.scope.question == Question::Loads { (on_calls + on_values) / 2 } else { 0 };
        self.worked_out + self.parts / 4 + 16 * u64::from(self.flow.sliced) + woken as u64
    }

    fn has_too_many_sources(&self) -> bool {
        let limit = if self.flow.has_lost_much() { limits::TERM_SOURCES / 8 } else { limits::TERM_SOURCES };
        self.sources() - self.target_start > limit || self.flow.has_given_up()
    }

    /// Begins to count the sources of another target. Gives what `resume_target` needs to go on with the one before.
    pub fn start_target(&mut self) -> u64 {
        let so_far = self.sources() - self.target_start;
        self.target_start = self.sources();
        so_far
    }

    pub fn resume_target(&mut self, so_far: u64) {
        self.target_start = self.sources() - so_far;
    }

    /// What stands in for a node that is not worked out. Whoever uses it adds the hot tokens of the place of use.
    fn widened(&self, node: NodeId, why: Limit) -> Term {
        if self.flow[node].is_list { lists::any_number_of(Term::widened(why)) } else { Term::widened(why) }
    }

    /// What must hold for the code at a context to run, as far as the `is_kept` tests go.
    pub fn tests(&mut self, function: FunctionId, context: Context, is_kept: fn(&mut Self, NodeId) -> bool) -> Term {
        let mut all = Term::from(Kind::Bool(true));
        let Some(body) = self.flow[function].body else { return all };
        for id in std::iter::successors(context.condition, |&inner| body[inner].outer.condition) {
            let node = self.flow[function].exprs[body[id].test.0 as usize];
            if is_kept(self, node) {
                let test = self.test(node);
                // A full look may rule the code out, so a first one must not count it.
                if self.flow.budget.is_cut_short && self.term(node).has_widened() {
                    return Kind::Bool(false).into();
                }
                let test = if body[id].holds { test } else { unary(self, Op::Js(Operator::Not), &test) };
                all = both(self, &all, &test);
            }
        }
        all
    }

    fn test(&mut self, node: NodeId) -> Term {
        let value = self.term(node);
        let is_small = value.size() <= MAX_TEST_SIZE || !value.is_open() && value.size() <= limits::TERM_SIZE;
        if value.is_known() && value.truth().is_none() || !is_small && value.truth().is_none() {
            Term::unknown()
        } else {
            value
        }
    }

    /// Where a term has lost track of a value and the flow has not, what can have an effect is put back.
    fn with_hot_tokens(&self, node: NodeId, term: Term) -> Term {
        const MAX_TOKENS: usize = 8;
        let (flow, is_unknown) = (&self.flow, |value: &Term| *value.kind() == Kind::Unknown);
        let is_read = matches!(flow[node].definition, Definition::Call(_) | Definition::Member(..));
        if !is_read || flow[node].interest == Interest::None || term.frames().next().is_some() || !term.any(&is_unknown)
        {
            return term;
        }
        let is_there =
            |token: TokenId| term.any(&|value| matches!(value.kind(), Kind::Object(own, _) if *own == token));
        let hot: Vec<TokenId> =
            flow[node].tokens.iter().copied().filter(|&token| flow.is_hot(token) && !is_there(token)).collect();
        match hot.len() {
            ..=MAX_TOKENS => term.or(hot.into_iter().map(|token| of_token(flow, token, Kind::AnyCall)).collect()),
            _ => term.or(Term::widened(Limit::Aliases)),
        }
    }

    fn all(&mut self, nodes: &[NodeId]) -> Vec<Term> {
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
                    Key::Named(name) => Term::text(name),
                    Key::Computed(key) => self.term(key),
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
            Definition::Object(token) => of_token(&self.flow, token, Kind::Frame),
            Definition::Parameter(position) => unary(self, Op::Argument(position), &Kind::Frame(function).into()),
            Definition::Call(site) => {
                // Working the callee out may bring a builtin, and so a model, into view.
                self.term(self.flow[site].callee);
                let plain = if self.flow[site].is_replaced { Term::never() } else { self.plain_call(site) };
                self.all(&self.flow[site].models.clone()).into_iter().chain([plain]).collect()
            }
            Definition::PlainCall(site) => self.plain_call(site),
            Definition::Data(value, token) => {
                self.flow.track(token, Interest::Writes);
                let is_changed = !self.flow[token].writes.is_empty() || self.flow[token].is_lost;
                self.term(value).or(if is_changed { Term::unknown() } else { Term::never() })
            }
            Definition::Variable(_) => self.variable(node, None),
            Definition::Earlier(variable, at) => self.variable(variable, Some(at)),
            Definition::Result(_) | Definition::Required(_) => {
                self.flow.wake(function);
                self.variable(node, None)
            }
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
        self.flow.want_writes(node);
        let owner = self.flow[node].function;
        let mut writes: Vec<Write<'a>> = self.flow[node].writes.iter().map(|&write| self.flow[write]).collect();
        let is_earlier =
            |write: &Write<'_>| write.change == Change::Initialize || before.is_none_or(|at| write.span.end <= at);
        writes.retain(|write| write.function != owner || is_earlier(write));
        writes.sort_by_key(|write| (write.function != owner, write.change != Change::Initialize, write.span));
        if let [Write { change: Change::Initialize, value, .. }] = writes[..] {
            return self.term(value);
        }
        let (own_frames, mut all) = (bindings(&self.flow, owner, Kind::Frame), Vec::new());
        for write in writes {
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

    /// What the code that is awake stores under a key of something of the runtime: `process.env.NAME = value`.
    pub fn stored(&mut self, object: &Term, key: &str) -> Term {
        let writes =
            self.flow.library_writes.iter().filter(|&&(token, _)| self.flow.library_term(token) == Some(object));
        let writes: Vec<Write<'_>> = writes.map(|&(_, write)| self.flow[write]).collect();
        let values = writes.into_iter().map(|write| {
            let value = match write.change {
                Change::Store(Key::Named(name)) if name == key => self.term(write.value),
                // `process.env[name] = value` counts where the code spells this name out. Data from outside may hold any.
                Change::Store(Key::Computed(name)) if key == "NODE_OPTIONS" && self.flow.names_node_options => {
                    let name = self.term(name);
                    let name = in_context(self, &name, &[]);
                    let is_named = self.sketch(&name).any(&|name| name.as_text() == Some(key));
                    if is_named { self.term(write.value) } else { return Term::never() }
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
        self.is_one_process && self.flow.scope.question.follows_calls() && self.flow.folder_changes().next().is_some()
    }

    /// What a term may be, whoever calls it and in whatever process.
    pub fn sketch(&mut self, term: &Term) -> Term {
        sketch(self, term, &self.folder.clone())
    }

    /// The value of a module.
    pub fn module(&mut self, target: &Target, is_require: bool) -> Term {
        if let Target::File(file) = target {
            self.flow.add_files(&[*file]);
        }
        let node = self.flow.module_value(target, is_require);
        self.term(node)
    }
}

impl<'a> Reader<'a> for Evaluator<'a> {
    fn graph(&self) -> &Flow<'a> {
        &self.flow
    }

    fn flow(&mut self) -> &mut Flow<'a> {
        &mut self.flow
    }

    fn term(&mut self, node: NodeId) -> Term {
        match self.terms.get(&node) {
            Some(Some(known)) => return known.clone(),
            Some(None) => return self.by_tokens(node, Limit::Recursion),
            None if self.depth > limits::TERM_DEPTH => return self.by_tokens(node, Limit::Depth),
            None if matches!(
                self.flow[node].definition,
                Definition::Literal(_) | Definition::Constant(_) | Definition::Object(_)
            ) => {}
            None if self.has_too_many_sources() => return self.widened(node, Limit::Sources),
            None => self.worked_out += 1,
        }
        self.terms.insert(node, None);
        self.depth += 1;
        let term = self.work_out(node);
        let term = self.with_hot_tokens(node, term);
        self.depth -= 1;
        self.terms.insert(node, Some(term.clone()));
        term
    }

    fn condition(&mut self, function: FunctionId, context: Context) -> Term {
        // Without known arguments only a main guard can be decided, and that stands at a top level.
        let has_arguments = self.has_arguments && self.flow.reads_arguments;
        if !self.flow.scope.question.follows_calls() || !has_arguments && self.flow[function].parent.is_some() {
            return Kind::Bool(true).into();
        }
        self.tests(function, context, |this, node| this.relevance.may_depend_on_arguments(&this.flow, node))
    }
}

impl<'a> Heap<'a> for Evaluator<'a> {
    fn view(&self) -> &View<'a> {
        &self.flow.scope.view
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
            None if is_reentry && self.reentries >= MAX_REENTRIES => {
                return fold::widened(&operation, Limit::Recursion);
            }
            None if self.call_depth > limits::CALL_DEPTH => return fold::widened(&operation, Limit::Depth),
            None if self.has_too_many_sources() => return fold::widened(&operation, Limit::Sources),
            None => {}
        }
        self.operations.insert(operation.clone(), None);
        let outer = (self.call_depth, self.reentries);
        (self.call_depth, self.reentries, self.worked_out) =
            (outer.0 + 1, outer.1 + u32::from(is_reentry), self.worked_out + 1);
        *self.entered.entry(token).or_default() += 1;
        let result = compute(self, &operation);
        (self.call_depth, self.reentries) = outer;
        self.entered.entry(token).and_modify(|count| *count -= 1);
        self.operations.insert(operation, Some(result.clone()));
        result
    }

    fn folder(&self) -> Option<&str> {
        Some(&*self.folder).filter(|folder| pattern::is_exact(folder))
    }

    fn grow(&mut self, parts: usize) -> bool {
        self.parts += parts as u64;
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

    fn any_argument(&mut self, function: FunctionId, position: Position) -> Term {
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
            return Term::new(Kind::Object(ARGV, Class::Array), []);
        }
        if let Kind::External(name) = object.kind()
            && library::is_command_line(name)
            && let Some(option) = command_line::option(self, name, key)
        {
            return option;
        }
        let member = library::member(object, key);
        if !matches!(member.kind(), Kind::Process(Input::Variable(_))) {
            return member;
        }
        self.flow.wake_word(key);
        member.or(self.stored(object, key))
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
            let module = self.module(target, kind == LoaderKind::Require);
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
