//! The flow graph's data: nodes that hold tokens, and the uses by which tokens move on.
//!
//! A token stands for every object or function that is made at one place. Adding a token or a use only queues work, which
//! `solve` then does.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use super::parts::*;

use crate::detect::modules::{FileId, View};
use crate::detect::reach::Slice;
use crate::detect::shell::is_among;
use crate::detect::syntax::{self, ScopeId};
use crate::detect::values::library;
use crate::detect::values::term::{FunctionId, Kind, Limit, NodeId, ObjectClass, Term, TokenId};
use crate::model::{Span, limits};

/// Any value of code that is not read. What is given to it escapes.
pub const OPAQUE: TokenId = TokenId(0);
/// Any string, number or boolean.
pub const PRIMITIVE: TokenId = TokenId(1);
/// `process.argv`
pub const ARGV: TokenId = TokenId(2);
/// `globalThis`
pub const GLOBAL: TokenId = TokenId(3);
/// Any value of the repo's code outside the slice. What is given to it is lost.
pub const UNFOLLOWED: TokenId = TokenId(4);
/// Any export of a package, and any function of the runtime that may change its arguments. What is given to it escapes, and is lent.
pub const PACKAGE: TokenId = TokenId(5);

pub const UNKNOWN: NodeId = NodeId(0);
pub const UNDEFINED: NodeId = NodeId(1);
/// Holds what code that is not read may call.
pub const ESCAPED: NodeId = NodeId(2);
/// Holds what a package may change.
pub const LENT: NodeId = NodeId(3);
/// Holds what the repo's code outside the slice may call or change.
pub const LOST: NodeId = NodeId(4);
/// What that code gives.
pub const UNREAD: NodeId = NodeId(5);

/// The owner of what belongs to no file.
pub const RUNTIME: FunctionId = FunctionId(0);

/// The cell of what is written under a computed key. No property of JavaScript source starts with a NUL.
pub const ANY_KEY: &str = "\0any";
/// The cell of what a read with a computed key may give.
pub const ALL_KEYS: &str = "\0all";
/// The cell of what a write with a computed key may call.
pub const ALL_SETTERS: &str = "set \0all";
/// The cell of an array's or a Set's elements, and of a Map's keys and values.
pub const ELEMENTS: &str = "\0elements";

pub struct FlowGraph<'a> {
    pub view: View<'a>,
    pub slice: &'a Slice,
    pub nodes: Vec<Node<'a>>,
    pub tokens: Vec<Token<'a>>,
    pub functions: Vec<FlowFunction<'a>>,
    pub sites: Vec<Site>,
    pub writes: Vec<Write<'a>>,
    pub modules: FxHashMap<FileId, Module<'a>>,
    /// The value of each JSON module.
    pub json: FxHashMap<String, NodeId>,
    /// For each of the slice's libraries, a function that hands its exports to code that is not read.
    pub users: Vec<FunctionId>,
    pub cells: FxHashMap<(TokenId, &'a str), NodeId>,
    /// For each property name: the writes to it, and the key of its setters if there are any.
    pub properties: FxHashMap<&'a str, (Vec<WriteId>, Option<&'a str>)>,
    /// Writes to things of the runtime, such as `process.env.NAME = value`.
    pub library_writes: Vec<(TokenId, WriteId)>,
    /// Calls of `process.chdir` and of command line parsers.
    pub library_calls: Vec<(TokenId, SiteId)>,
    /// The `Member` nodes that may take an export which starts a browser, each with its package.
    pub launcher_reads: Vec<(NodeId, TokenId)>,
    pub work: VecDeque<SolverTask>,
    libraries: FxHashMap<Term, TokenId>,
    pub library_members: FxHashMap<(TokenId, &'a str), LibraryMember>,
    /// How many tokens the nodes hold in all, besides the first of each.
    pub pairs: usize,
    /// The tokens of each node after its first few, which are searched in place.
    held: FxHashSet<(NodeId, TokenId)>,
}

/// What reading a key of a library's token gives, and whether that may start a browser.
type LibraryMember = (SmallVec<[TokenId; 4]>, bool);

pub enum SolverTask {
    /// The node has new tokens.
    Tokens(NodeId),
    /// A new use of a node, and how many of its tokens have been passed on without it.
    Use(NodeId, Use, u32),
    /// A cell was made.
    Cell(NodeId),
}

macro_rules! index {
    ($($id:ident: $item:ty, $field:ident);*) => {$(
        impl<'a> Index<$id> for FlowGraph<'a> {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0 as usize]
            }
        }

        impl<'a> IndexMut<$id> for FlowGraph<'a> {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.0 as usize]
            }
        }
    )*};
}

index!(
    NodeId: Node<'a>, nodes;
    TokenId: Token<'a>, tokens;
    FunctionId: FlowFunction<'a>, functions;
    SiteId: Site, sites;
    WriteId: Write<'a>, writes
);

impl<'a> FlowGraph<'a> {
    /// A graph with the constants above. `RUNTIME` is counted to the file `first`.
    pub fn new(view: View<'a>, slice: &'a Slice, first: FileId) -> Self {
        let (nodes, tokens, functions, sites, writes, modules, json, users, cells, properties) = Default::default();
        let (library_writes, library_calls, launcher_reads, work, libraries, pairs, held) = Default::default();
        let mut graph = Self {
            view,
            slice,
            nodes,
            tokens,
            functions,
            sites,
            writes,
            modules,
            json,
            users,
            cells,
            properties,
            library_writes,
            library_calls,
            launcher_reads,
            work,
            libraries,
            library_members: FxHashMap::default(),
            pairs,
            held,
        };
        let [unknown, undefined, unread] =
            [Term::unknown(), Term::undefined(), Term::widened(Limit::Slice)].map(Definition::Constant);
        for definition in [unknown, undefined, Definition::Tokens, Definition::Tokens, Definition::Tokens, unread] {
            graph.add_node(definition, RUNTIME, Span::default());
        }
        for kind in [TokenKind::Opaque, TokenKind::Primitive] {
            graph.add_token(kind, UNKNOWN);
        }
        for class in [ObjectClass::Array, ObjectClass::Plain] {
            graph.add_object(TokenKind::Object(class), RUNTIME, Span::default());
        }
        for node in [UNREAD, UNKNOWN] {
            graph.add_token(TokenKind::Opaque, node);
        }
        graph.hold(UNKNOWN, OPAQUE);
        graph.hold(UNREAD, UNFOLLOWED);
        graph.add_function(first, None, None, ObjectClass::Function, Span::default());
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
            has_escaped: false,
            is_lent: false,
            is_lost: false,
            has_overflowed: false,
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

    /// A function that has no body yet.
    pub fn add_function(
        &mut self,
        file: FileId,
        parent: Option<FunctionId>,
        syntax: Option<&'a syntax::Function>,
        class: ObjectClass,
        span: Span,
    ) -> FunctionId {
        let id = FunctionId(self.functions.len() as u32);
        let token = self.add_object(TokenKind::Function(id, class), parent.unwrap_or(RUNTIME), span);
        let result = self.add_node(Definition::Result(id), id, span);
        self.functions.push(FlowFunction {
            file,
            parent,
            syntax,

            body: None,
            exprs: Vec::new(),
            variables: Vec::new(),
            inner: Vec::new(),
            token,
            parameters: Vec::new(),
            result,
            callers: Vec::new(),
            set_up: Vec::new(),
            imports: Vec::new(),
            parse_error: None,
        });
        id
    }

    /// A file's module, which is empty at first.
    pub fn module(&mut self, file: FileId) -> &mut Module<'a> {
        if !self.modules.contains_key(&file) {
            let top = self.add_function(file, None, None, ObjectClass::Function, Span::default());
            let namespace = self.add_object(TokenKind::Namespace(file), top, Span::default());
            let required = self.add_node(Definition::Required, top, Span::default());
            self.modules
                .insert(file, Module { top, namespace, required, is_read: false, implicit: FxHashMap::default() });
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
        self.work.push_back(SolverTask::Cell(cell));
        cell
    }

    /// The token for one value of the runtime or of a package.
    pub fn library(&mut self, value: &Term) -> TokenId {
        match value.kind() {
            Kind::External(name) if !library::is_notable(name) => {
                return if library::may_change_arguments(name) { PACKAGE } else { OPAQUE };
            }
            Kind::External(_) | Kind::Loader(_) | Kind::Spawner(_) => {}
            Kind::Unknown | Kind::List | Kind::Record => return OPAQUE,
            _ => return PRIMITIVE,
        }
        self.libraries.get(value).copied().unwrap_or_else(|| {
            let token = self.add_token(TokenKind::Library(value.clone()), UNKNOWN);

            self.libraries.insert(value.clone(), token);
            token
        })
    }

    /// Whether the points-to sets have outgrown their limit, so that objects were lost for want of room.
    pub fn is_full(&self) -> bool {
        self.pairs > limits::POINTS_TO
    }

    /// Adds a token to a node. Once the graph is full, the node takes `UNFOLLOWED` in its place, and the token is lost.
    pub fn hold(&mut self, node: NodeId, token: TokenId) {
        const SEARCHED_IN_PLACE: usize = 12;
        let tokens = &self[node].tokens;
        let is_full = self.is_full() && !tokens.is_empty() && node > UNREAD && token > PACKAGE;
        if tokens.iter().take(SEARCHED_IN_PLACE).any(|&held| held == token)
            || tokens.len() >= SEARCHED_IN_PLACE && !self.held.insert((node, token))
        {
            return;
        }
        if is_full && self.library_term(token).is_none() {
            self[token].has_overflowed = true;
            self.hold(LOST, token);
            return self.hold(node, UNFOLLOWED);
        }
        self.pairs += usize::from(token > PACKAGE && !self[node].tokens.is_empty());
        self[node].tokens.push(token);
        if self[node].tokens.len() as u32 == self[node].passed + 1 {
            self.work.push_back(SolverTask::Tokens(node));
        }
    }

    /// The nodes among `ESCAPED`, `LENT` and `LOST` that a token has reached.
    pub fn sinks_of(&self, token: TokenId) -> impl Iterator<Item = NodeId> + use<> {
        let Token { has_escaped, is_lent, is_lost, .. } = self[token];
        [(has_escaped, ESCAPED), (is_lent, LENT), (is_lost, LOST)]
            .into_iter()
            .filter_map(|(has, sink)| has.then_some(sink))
    }

    pub fn add_use(&mut self, node: NodeId, used: Use) {
        if node == UNDEFINED {
            return;
        }
        self[node].uses.push(used);
        if self[node].passed > 0 && !matches!(used, Use::Receiver(_) | Use::Argument(_) | Use::Stored) {
            self.work.push_back(SolverTask::Use(node, used, self[node].passed));
        }
    }

    pub fn copy(&mut self, from: NodeId, to: NodeId) {
        self[to].inputs.push(from);
        self.add_use(from, Use::Copy(to));
    }

    /// Gives `heir` the properties of whatever `value` holds.
    pub fn delegate(&mut self, heir: TokenId, value: NodeId) {
        self[heir].delegate_nodes.push(value);
        self.add_use(value, Use::Delegate(heir));
        self.sinks_of(heir).for_each(|sink| self.copy(value, sink));
        if let Some(&cell) = self.cells.get(&(heir, "__proto__")) {
            self.copy(value, cell);
        }
    }

    /// The variable that a name means in a scope of a function, from there outwards.
    pub fn resolve(
        &self,
        function: FunctionId,
        name: &str,
        mut scope: ScopeId,
    ) -> Option<(NodeId, &'a syntax::Variable)> {
        let mut function = &self[function];
        loop {
            let body = function.body?;
            if let Some(variable) = body.resolve(name, scope) {
                return Some((function.variables[variable.0 as usize], &body[variable]));
            }
            scope = function.syntax?.scope;
            function = &self[function.parent?];
        }
    }

    /// The function and those around it, without the top level.
    pub fn enclosing(&self, function: FunctionId) -> impl Iterator<Item = FunctionId> {
        std::iter::successors(Some(function), |&inner| self[inner].parent).filter(|&found| self[found].parent.is_some())
    }

    pub fn function_of(&self, value: &Term) -> Option<FunctionId> {
        let &Kind::Object(token, _) = value.kind() else { return None };
        if let TokenKind::Function(function, _) = self[token].kind { Some(function) } else { None }
    }

    /// Whether a call may be one of `Promise`, or of a promise's method.
    pub fn calls_promise(&self, site: SiteId) -> bool {
        self.may_call(site, "then catch finally", |name| name.starts_with(":Promise"))
    }

    /// Whether a call is of one of some `methods`, or may be of a library's function whose name `fits`.
    fn may_call(&self, site: SiteId, methods: &str, fits: fn(&str) -> bool) -> bool {
        let callee = &self[self[site].callee];
        let is_wanted = |value: &Term| matches!(value.kind(), Kind::External(name) if fits(name));
        matches!(callee.definition, Definition::Member(_, FlowKey::Named(name)) if is_among(name, methods))
            || callee.tokens.iter().filter_map(|&token| self.library_term(token)).any(is_wanted)
    }

    /// Whether a call makes a URL or a match, and code stores to that: `url.pathname = other`. Neither has a token to note that.
    pub fn may_change_result(&self, site: SiteId) -> bool {
        let makes_object = self.may_call(site, "match exec", library::makes_url);
        let (mut pending, mut seen) = (Vec::from_iter(makes_object.then_some(self[site].result)), FxHashSet::default());
        while let Some(node) = pending.pop() {
            for &used in &self[node].uses {
                match used {
                    Use::Copy(to) if seen.insert(to) => pending.push(to),
                    Use::Changed(write) if self[write].change.may_alter_path() => return true,
                    _ => {}
                }
            }
        }
        false
    }

    /// The calls of `process.chdir` and its like in the slice.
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
