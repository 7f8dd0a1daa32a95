//! The flow graph's data: nodes that hold tokens, and the uses by which tokens move on.
//!
//! A token stands for every object or function that is made at one place. Adding a token or a use only queues work, which
//! `solve` then does.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use super::parts::*;
use super::scope::{Interest, Question, Scope};
use crate::detect::modules::FileId;
use crate::detect::syntax::{self};
use crate::detect::values::library;
use crate::detect::values::term::{Class, FunctionId, Kind, NodeId, Term, TokenId};
use crate::model::{Span, limits};

/// Any value of code that is not read. What is given to it escapes.
pub const OPAQUE: TokenId = TokenId(0);
/// Any string, number or boolean.
pub const PRIMITIVE: TokenId = TokenId(1);
/// `process.argv`
pub const ARGV: TokenId = TokenId(2);
/// `globalThis`
pub const GLOBAL: TokenId = TokenId(3);
/// Any value of the repo's own code that was not followed. As `OPAQUE`, and what is given to it may be changed too.
pub const UNFOLLOWED: TokenId = TokenId(4);

pub const UNKNOWN: NodeId = NodeId(0);
pub const UNDEFINED: NodeId = NodeId(1);
/// Holds what code that is not read may call.
pub const ESCAPED: NodeId = NodeId(2);
/// Holds what may have gone to more places than are followed.
pub const LOST: NodeId = NodeId(3);

/// The owner of what belongs to no file.
pub const RUNTIME: FunctionId = FunctionId(0);

/// The cell of what is written under a computed key. No property of JavaScript source starts with a NUL.
pub const ANY_KEY: &str = "\0any";
/// The cell of what a read with a computed key may give.
pub const ALL_KEYS: &str = "\0all";
/// The cell of an array's or a Set's elements, and of a Map's keys and values.
pub const ELEMENTS: &str = "\0elements";

pub struct Graph<'a> {
    pub scope: Scope<'a>,
    pub nodes: Vec<Node<'a>>,
    pub tokens: Vec<Token<'a>>,
    pub functions: Vec<Function<'a>>,
    pub sites: Vec<Site>,
    pub writes: Vec<Write<'a>>,
    pub modules: FxHashMap<FileId, Module<'a>>,
    /// The files whose top level is awake, in the order in which they woke.
    pub awake_files: Vec<FileId>,
    pub cells: FxHashMap<(TokenId, &'a str), NodeId>,
    /// For each property name: the writes to it, and the key of its setters if there are any.
    pub properties: FxHashMap<&'a str, (Vec<WriteId>, Option<&'a str>)>,
    /// Writes to things of the runtime, such as `process.env.NAME = value`.
    pub library_writes: Vec<(TokenId, WriteId)>,
    /// Calls of `process.chdir` and of command line parsers.
    pub library_calls: Vec<(TokenId, SiteId)>,
    /// Some code that is awake reads the process's arguments.
    pub reads_arguments: bool,
    /// Calls that are given something hot, and that have no callee so far.
    pub unanswered: Vec<SiteId>,
    /// The functions that have got a new event.
    pub eventful: Vec<FunctionId>,
    pub work: VecDeque<Work>,
    /// The slice for which nodes are wanted and tokens are tracked now, and the size of each.
    pub slice: SliceId,
    pub slice_sizes: Vec<u32>,
    /// How many hot tokens have been dropped.
    pub dropped: u32,
    /// The sum of the slices' sizes.
    pub sliced: u32,
    /// How often a tracked token has come to a new node.
    pub tracked_moves: u64,
    pub budget: Budget,
    libraries: FxHashMap<Term, TokenId>,
    /// The tokens of each node after its first few, which are searched in place.
    held: FxHashSet<(NodeId, TokenId)>,
}

pub enum Work {
    /// The node has new tokens.
    Tokens(NodeId),
    /// A new use of a node, and how many of its tokens have been passed on without it.
    Use(NodeId, Use, u32),
    /// A cell was made.
    Cell(NodeId),
    Want(NodeId),
    Track(TokenId, Interest, SliceId),
    /// A token of the node is tracked now, so it goes where it was held back from.
    Release(NodeId, TokenId),
    /// The node takes every token now, so it gets those that were held back.
    Admit(NodeId),
    Lose(TokenId),
    /// The function has woken, so its parameters are there.
    Bind(FunctionId),
}

macro_rules! index {
    ($($id:ident: $item:ty, $field:ident);*) => {$(
        impl<'a> Index<$id> for Graph<'a> {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0 as usize]
            }
        }

        impl<'a> IndexMut<$id> for Graph<'a> {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.0 as usize]
            }
        }
    )*};
}

index!(
    NodeId: Node<'a>, nodes;
    TokenId: Token<'a>, tokens;
    FunctionId: Function<'a>, functions;
    SiteId: Site, sites;
    WriteId: Write<'a>, writes
);

impl<'a> Graph<'a> {
    /// A graph with the constants above. `RUNTIME` is counted to the file `first`.
    pub fn new(scope: Scope<'a>, first: FileId) -> Self {
        let mut graph = Self {
            scope,
            nodes: Vec::new(),
            tokens: Vec::new(),
            functions: Vec::new(),
            sites: Vec::new(),
            writes: Vec::new(),
            modules: FxHashMap::default(),
            awake_files: Vec::new(),
            cells: FxHashMap::default(),
            properties: FxHashMap::default(),
            library_writes: Vec::new(),
            library_calls: Vec::new(),
            reads_arguments: false,
            unanswered: Vec::new(),
            eventful: Vec::new(),
            work: VecDeque::new(),
            slice: SliceId(0),
            slice_sizes: vec![0],
            sliced: 0,
            tracked_moves: 0,
            budget: Budget::default(),
            dropped: 0,
            libraries: FxHashMap::default(),
            held: FxHashSet::default(),
        };
        let constants = [Term::unknown(), Term::undefined()].map(Definition::Constant);
        for definition in constants.into_iter().chain([Definition::Tokens, Definition::Tokens]) {
            graph.add_node(definition, RUNTIME, Span::default());
        }
        for kind in [TokenKind::Opaque, TokenKind::Primitive] {
            graph.add_token(kind, UNKNOWN);
        }
        for class in [Class::Array, Class::Plain] {
            graph.add_object(TokenKind::Object(class), RUNTIME, Span::default());
        }
        graph.add_token(TokenKind::Opaque, UNKNOWN);
        graph.hold(UNKNOWN, OPAQUE);
        graph.add_function(first, None, None, Class::Function, Span::default());
        graph[RUNTIME].is_awake = true;
        graph
    }

    pub fn add_node(&mut self, definition: Definition<'a>, function: FunctionId, span: Span) -> NodeId {
        self.nodes.push(Node {
            definition,
            function,
            span,
            is_list: false,
            tokens: SmallVec::new(),
            passed: 0,
            uses: SmallVec::new(),
            inputs: SmallVec::new(),
            writes: SmallVec::new(),
            is_wanted: false,
            admits_all: false,
            slice: SliceId(0),
            interest: Interest::None,
        });
        NodeId(self.nodes.len() as u32 - 1)
    }

    pub fn add_token(&mut self, kind: TokenKind, node: NodeId) -> TokenId {
        self.tokens.push(Token {
            kind,
            node,
            properties: Vec::new(),
            prototype: None,
            contents: None,
            writes: Vec::new(),
            cells: Vec::new(),
            delegate_nodes: Vec::new(),
            delegates: Vec::new(),
            barrels: Vec::new(),
            holders: Vec::new(),
            aliases: 0,
            interest: Interest::None,
            has_escaped: false,
            is_lost: false,
            is_dropped: false,
            escapes_where_made: false,
            slice: SliceId(0),
        });
        TokenId(self.tokens.len() as u32 - 1)
    }

    /// A token, and the node that makes it.
    pub fn add_object(&mut self, kind: TokenKind, function: FunctionId, span: Span) -> TokenId {
        let node = self.add_node(Definition::Object(TokenId(self.tokens.len() as u32)), function, span);
        let token = self.add_token(kind, node);
        self.hold(node, token);
        token
    }

    /// A function that is asleep.
    pub fn add_function(
        &mut self,
        file: FileId,
        parent: Option<FunctionId>,
        syntax: Option<&'a syntax::Function>,
        class: Class,
        span: Span,
    ) -> FunctionId {
        let id = FunctionId(self.functions.len() as u32);
        let token = self.add_object(TokenKind::Function(id, class), parent.unwrap_or(RUNTIME), span);
        let result = self.add_node(Definition::Result(id), id, span);
        self.functions.push(Function {
            file,
            parent,
            syntax,
            is_awake: false,
            body: None,
            exprs: Vec::new(),
            variables: Vec::new(),
            inner: Vec::new(),
            token,
            parameters: Vec::new(),
            result,
            callers: Vec::new(),
            set_up: Vec::new(),
            events: Vec::new(),
            has_effects: false,
        });
        id
    }

    /// A file's module, which is asleep at first.
    pub fn module(&mut self, file: FileId) -> &mut Module<'a> {
        if !self.modules.contains_key(&file) {
            let top = self.add_function(file, None, None, Class::Function, Span::default());
            let namespace = self.add_object(TokenKind::Namespace(file), top, Span::default());
            let required = self.add_node(Definition::Required(file), top, Span::default());
            self.modules
                .insert(file, Module { top, namespace, required, imports: Vec::new(), implicit: FxHashMap::default() });
            if self.scope.question == Question::Alone {
                self.hold(LOST, namespace);
                self.copy(required, LOST);
            }
        }
        self.modules.entry(file).or_insert_with(|| unreachable!("it was added above"))
    }

    /// The node of a property of a token.
    pub fn cell(&mut self, token: TokenId, key: &'a str) -> NodeId {
        if let Some(&cell) = self.cells.get(&(token, key)) {
            return cell;
        }
        let made = &self[self[token].node];
        let cell = self.add_node(Definition::Cell(token, key), made.function, made.span);
        self.cells.insert((token, key), cell);
        self[token].cells.push((key, cell));
        self.work.push_back(Work::Cell(cell));
        cell
    }

    /// The token for one value of the runtime or of a package.
    pub fn library(&mut self, value: &Term) -> TokenId {
        match value.kind() {
            Kind::External(name) if !library::is_notable(name) => return OPAQUE,
            Kind::External(_) | Kind::Loader(_) | Kind::Spawner(_) => {}
            Kind::Unknown | Kind::List | Kind::Record => return OPAQUE,
            _ => return PRIMITIVE,
        }
        self.libraries.get(value).copied().unwrap_or_else(|| {
            let token = self.add_token(TokenKind::Library(value.clone()), UNKNOWN);
            self[token].interest = self.scope.interest_in(value);
            self.slice_sizes.push(0);
            self[token].slice = SliceId(self.slice_sizes.len() as u32 - 1);
            self.reads_arguments |= library::gives_arguments(value);
            self.libraries.insert(value.clone(), token);
            token
        })
    }

    /// Adds a token to a node. One that is held in too many places is lost, and goes no further.
    pub fn hold(&mut self, node: NodeId, token: TokenId) {
        const SEARCHED_IN_PLACE: usize = 12;
        let tokens = &self[node].tokens;
        // The token gets here after all if it is tracked later.
        let token = if tokens.len() >= limits::TOKENS && token > UNFOLLOWED && !self[token].is_tracked() && node > LOST
        {
            UNFOLLOWED
        } else {
            token
        };
        if tokens.iter().take(SEARCHED_IN_PLACE).any(|&held| held == token)
            || tokens.len() >= SEARCHED_IN_PLACE && !self.held.insert((node, token))
        {
            return;
        }
        // In a tangle, a place that is full takes no more objects with effects either. They escape where they are made.
        if self.is_tangled()
            && self[node].tokens.len() >= limits::TOKENS
            && node > LOST
            && self[token].interest == Interest::Hot
            && self.library_term(token).is_none()
            && token > UNFOLLOWED
        {
            self.work.extend((!self[token].is_dropped).then_some(Work::Lose(token)));
            return self.hold(node, UNFOLLOWED);
        }
        let is_alias =
            matches!(self[node].definition, Definition::Parameter(_) | Definition::Cell(..) | Definition::Result(_));
        if is_alias && matches!(self[token].kind, TokenKind::Object(_) | TokenKind::Function(..) | TokenKind::Data) {
            // Among many others a token soon meets all that those meet, so such a place counts for more.
            let is_made_by_call = || {
                self[self[self[token].node].function].parent.is_some()
                    && matches!(self[token].kind, TokenKind::Object(_))
            };
            let is_crowded = self[node].tokens.len() >= limits::TOKENS
                || self.is_tangled() && self[token].interest == Interest::Hot && is_made_by_call();
            let weight = if is_crowded { limits::ALIASES / limits::CROWDED_ALIASES } else { 1 };
            let before = self[token].aliases;
            self[token].aliases = before.saturating_add(weight);
            if (before..self[token].aliases).contains(&limits::ALIASES) {
                self.work.push_back(Work::Lose(token));
            }
            if self[token].aliases > limits::ALIASES {
                return self.hold(node, UNFOLLOWED);
            }
        }
        if token > PRIMITIVE && token != UNFOLLOWED {
            self[token].holders.push(node);
        }
        self.tracked_moves += u64::from(self[token].is_tracked());
        self[node].tokens.push(token);
        if self[node].tokens.len() as u32 == self[node].passed + 1 {
            self.work.push_back(Work::Tokens(node));
        }
    }

    pub fn add_use(&mut self, node: NodeId, used: Use) {
        if node == UNDEFINED {
            return;
        }
        self[node].uses.push(used);
        if self[node].passed > 0 {
            self.work.push_back(Work::Use(node, used, self[node].passed));
        }
    }

    pub fn copy(&mut self, from: NodeId, to: NodeId) {
        self[to].inputs.push(from);
        self.add_use(from, Use::Copy(to));
        if self[to].is_wanted {
            self.want_for(from, self[to].slice);
        }
    }

    /// Asks for all the tokens of a node.
    pub fn want(&mut self, node: NodeId) {
        self.want_for(node, self.slice);
    }

    fn want_for(&mut self, node: NodeId, slice: SliceId) {
        if !std::mem::replace(&mut self[node].is_wanted, true) {
            self[node].slice = slice;
            self.work.push_back(Work::Want(node));
        }
    }

    pub fn admit_all(&mut self, node: NodeId) {
        if !std::mem::replace(&mut self[node].admits_all, true) && !self[node].inputs.is_empty() {
            self.work.push_back(Work::Admit(node));
        }
    }

    pub fn track(&mut self, token: TokenId, interest: Interest) {
        if self[token].interest < interest {
            self.work.push_back(Work::Track(token, interest, self.slice));
        }
    }

    pub fn start_slice(&mut self) {
        self.slice = SliceId(self.slice_sizes.len() as u32);
        self.slice_sizes.push(0);
    }

    /// Gives `heir` the properties of whatever `value` holds.
    pub fn delegate(&mut self, heir: TokenId, value: NodeId) {
        self[heir].delegate_nodes.push(value);
        self.add_use(value, Use::Delegate(heir));
        for (applies, sink) in [(self[heir].has_escaped, ESCAPED), (self[heir].is_lost, LOST)] {
            if applies {
                self.copy(value, sink);
            }
        }
        if let Some(&(_, cell)) = self[heir].cells.iter().find(|&&(_, cell)| self[cell].is_wanted) {
            self.want_for(value, self[cell].slice);
        }
    }

    pub fn add_event(&mut self, function: FunctionId, event: Event) {
        self[function].events.push(event);
        self.eventful.push(function);
    }

    /// The function and those around it, without the top level.
    pub fn enclosing(&self, function: FunctionId) -> impl Iterator<Item = FunctionId> {
        std::iter::successors(Some(function), |&inner| self[inner].parent).filter(|&found| self[found].parent.is_some())
    }

    /// Whether the objects that can have effects go so far that contexts would tell little.
    pub fn is_tangled(&self) -> bool {
        self.dropped > limits::TANGLE || self.dropped > 0 && self.budget.on_calls > limits::TANGLE_NODES
    }

    /// Whether a token can have an effect, or holds something that can.
    pub fn is_hot(&self, token: TokenId) -> bool {
        self[token].interest == Interest::Hot
            || matches!(self[token].kind, TokenKind::Function(function, _) if self[function].has_effects)
    }

    pub fn function_of(&self, value: &Term) -> Option<FunctionId> {
        let &Kind::Object(token, _) = value.kind() else { return None };
        if let TokenKind::Function(function, _) = self[token].kind { Some(function) } else { None }
    }

    /// The calls of `process.chdir` and its like in the code that is awake.
    pub fn folder_changes(&self) -> impl Iterator<Item = SiteId> {
        self.library_calls.iter().filter_map(|&(callee, site)| match self.library_term(callee)?.kind() {
            Kind::External(name) if library::changes_folder(name) => Some(site),
            _ => None,
        })
    }

    pub fn library_term(&self, token: TokenId) -> Option<&Term> {
        if let TokenKind::Library(term) = &self[token].kind { Some(term) } else { None }
    }
}
