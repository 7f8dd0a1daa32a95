//! What the flow graph is made of: nodes, tokens, functions, call sites and writes.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::detect::modules::{FileId, Target};
use crate::detect::syntax::{self, Body, CallStyle, Context, ExprKind};
use crate::detect::values::term::{FramePosition, FunctionId, Kind, NodeId, ObjectClass, Op, Term, TokenId};
use crate::model::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SiteId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct WriteId(pub u32);

pub struct Node<'a> {
    pub definition: Definition<'a>,
    pub function: FunctionId,
    pub span: Span,
    /// Its value is a list that no code holds, and its tokens are those of the elements.
    pub is_list: bool,
    pub tokens: SmallVec<[TokenId; 4]>,
    /// How many of the tokens have been passed on.
    pub passed: u32,
    pub uses: SmallVec<[Use; 2]>,
    /// The nodes that are copied to it.
    pub inputs: SmallVec<[NodeId; 4]>,
    /// For a variable or a function's result.
    pub writes: SmallVec<[WriteId; 4]>,
}

impl Node<'_> {
    pub fn is_removed(&self) -> bool {
        matches!(self.definition, Definition::Literal(ExprKind::Removed))
    }

    /// Whether it is written as `null` or `undefined`, or is left out.
    pub fn is_nothing(&self) -> bool {
        matches!(&self.definition, Definition::Constant(value) if value.is_nullish())
            || matches!(self.definition, Definition::Literal(ExprKind::Null))
    }
}

/// How a node's term is worked out.
#[derive(Clone, Debug)]
pub enum Definition<'a> {
    Literal(&'a ExprKind),
    Constant(Term),
    Fold(Op, SmallVec<[NodeId; 4]>),
    /// A term of this kind with these operands.
    Compound(Kind, SmallVec<[NodeId; 4]>),
    /// A value of which only the truth matters.
    Test(NodeId),
    Member(NodeId, FlowKey<'a>),
    List(Vec<ListPart>),
    /// The element of a list that a loop is at.
    Element(NodeId),
    Object(TokenId),
    Parameter(FramePosition),
    Call(SiteId),
    /// What a call gives without its models.
    PlainCall(SiteId),
    /// Something parsed, such as JSON, which the code may go on to change.
    Data(NodeId, TokenId),
    /// By its name, which is empty for one that a model made.
    Variable(&'a str),
    /// A variable as it is before the write at this offset: the second `args` in `args = [...args, flag]`.
    Earlier(NodeId, u32),
    Result(FunctionId),
    Cell(TokenId, &'a str),
    /// What `require` gives for a file.
    Required,
    /// Only its tokens are known.
    Tokens,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlowKey<'a> {
    Named(&'a str),
    Computed(NodeId),
}

/// A stretch of a list.
#[derive(Clone, Copy, Debug)]
pub enum ListPart {
    One(NodeId),
    /// The elements of a node that is a list.
    Spread(NodeId),
    Many(NodeId),
}

impl ListPart {
    pub fn node(self) -> NodeId {
        let (Self::One(node) | Self::Spread(node) | Self::Many(node)) = self;
        node
    }
}

/// What happens to each token of a node.
#[derive(Clone, Copy, Debug)]
pub enum Use {
    Copy(NodeId),
    /// This `Member` node reads a property of it.
    Read(NodeId),
    /// Its elements go to this list.
    Iterate(NodeId),
    /// The same, and a Map gives its keys and values in place of its pairs.
    Contents(NodeId),
    /// An array's elements go to this list, and anything else goes there itself.
    Flatten(NodeId),
    /// It is what the write changes.
    Changed(WriteId),
    /// It is what a write stores.
    Stored,
    Callee(SiteId),
    Receiver(SiteId),
    Argument(SiteId),
    /// This object has its properties too, by a spread or as its prototype.
    Delegate(TokenId),
}

pub struct Token<'a> {
    pub kind: TokenKind,
    /// The node that makes it.
    pub node: NodeId,
    /// As its literal lists them. Without a key, a value's own properties are taken over.
    pub properties: Vec<(Option<FlowKey<'a>>, NodeId)>,
    pub prototype: Option<NodeId>,
    /// The list that an array starts with.
    pub contents: Option<NodeId>,
    pub writes: Vec<WriteId>,
    pub cells: Vec<(&'a str, NodeId)>,
    /// The nodes and the tokens whose properties it has too.
    pub delegate_nodes: Vec<NodeId>,
    pub delegates: Vec<TokenId>,
    /// Code that is not read may call it, and all that it holds.
    pub has_escaped: bool,
    /// A package may change it, and the objects in it.
    pub is_lent: bool,
    /// The repo's code outside the slice may do anything with it.
    pub is_lost: bool,
    /// Some node had no room for it, so it counts as lost from the place that makes it.
    pub has_overflowed: bool,
}

impl Token<'_> {
    /// Whether code outside the slice may store anything in it. Nobody can write to the exports of an ES module.
    pub fn may_hold_anything(&self) -> bool {
        self.is_lost && !matches!(self.kind, TokenKind::Namespace(_))
    }
}

#[derive(Clone, Debug)]
pub enum TokenKind {
    Opaque,
    Primitive,
    Library(Term),
    Object(ObjectClass),
    Function(FunctionId, ObjectClass),
    Namespace(FileId),
    /// Parsed data with all that is nested in it.
    Data,
}

pub struct FlowFunction<'a> {
    pub file: FileId,
    /// None for a module's top level.
    pub parent: Option<FunctionId>,
    /// None for a top level, and for a function that a model made, such as the result of `bind`.
    pub syntax: Option<&'a syntax::Function>,
    /// None where it is not read.
    pub body: Option<&'a Body>,
    /// The nodes of its body's expressions and variables, and its inner functions, by their numbers there.
    pub exprs: Vec<NodeId>,
    pub variables: Vec<NodeId>,
    pub inner: Vec<FunctionId>,
    pub token: TokenId,
    pub parameters: Vec<(FramePosition, NodeId)>,
    pub result: NodeId,
    pub callers: Vec<SiteId>,
    /// Calls that go on to set up the same `this`: those of a constructor and of `super`.
    pub set_up: Vec<SiteId>,
    /// Its loads of plain specifiers.
    pub imports: Vec<(syntax::ImportId, Vec<Target>)>,
    /// Why it could not be parsed.
    pub parse_error: Option<String>,
}

pub struct Site {
    pub function: FunctionId,
    pub span: Span,
    pub context: Context,
    /// A model's call happens only where this holds.
    pub guard: Option<NodeId>,
    pub style: CallStyle,
    pub callee: NodeId,
    pub receiver: NodeId,
    pub args: Vec<ListPart>,
    /// How many of the first arguments a model has dealt with. The others escape if the callee is opaque.
    pub modelled_args: usize,
    pub result: NodeId,
    /// What the models of builtins give.
    pub models: Vec<NodeId>,
    /// Within how many models of builtins it is made.
    pub model_depth: u32,
    /// A model has taken the plain result over.
    pub is_replaced: bool,
    pub targets: Vec<FunctionId>,
    pub is_awaited: bool,
    /// It may call code that is not read.
    pub is_opaque: bool,
}

impl Site {
    /// What code that is not read gets hold of, if this calls such code.
    pub fn escaping(&self) -> impl Iterator<Item = NodeId> {
        let args = self.args.iter().skip(self.modelled_args).map(|part| part.node());
        args.chain((self.style == CallStyle::Super).then_some(self.receiver))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Write<'a> {
    pub function: FunctionId,
    pub span: Span,
    pub context: Context,
    /// The variable, or the node of the objects that are changed.
    pub target: NodeId,
    pub change: Change<'a>,
    pub value: NodeId,
    /// It always happens, once, and before anything reads the target.
    pub is_certain: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change<'a> {
    Initialize,
    Assign,
    /// `text += value`
    Extend,
    Store(FlowKey<'a>),
    /// `Object.assign(target, value)`
    Delegate,
    /// `map.set(key, value)`
    Set(NodeId),
    /// For these the value is a list.
    Append,
    Prepend,
    /// Elements are added, dropped or moved in some other way.
    Rearrange,
    Shift,
    Pop,
}

impl Change<'_> {
    /// Whether it may give a URL another path, or a list other elements.
    pub fn may_alter_path(self) -> bool {
        match self {
            Self::Store(FlowKey::Named(key)) => matches!(key, "href" | "pathname") || key.parse::<u32>().is_ok(),
            change => !matches!(change, Self::Set(_)),
        }
    }
}

pub struct Module<'a> {
    pub top: FunctionId,
    pub namespace: TokenId,
    pub required: NodeId,
    /// Its top level is in the slice.
    pub is_read: bool,
    /// The names that Node gives a file, and the globals that it uses.
    pub implicit: FxHashMap<&'a str, NodeId>,
}
