//! The kinds of term: values, symbols, and the operations that wait for a symbol.

use std::sync::Arc;

use crate::detect::modules::{FileId, LoadMode};
use crate::detect::syntax::{CallStyle, Convention, Operator};
use crate::model::limits;

macro_rules! ids {
    ($($(#[$doc:meta])* $id:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub u32);
    )*};
}

ids!(
    /// A function, or a module's top level, in one program's flow graph.
    FunctionId,
    /// An expression, a variable or a property there.
    NodeId,
    /// An allocation site there. It stands for every object that is made at that place.
    TokenId
);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Undefined,
    Null,
    Bool(bool),
    Number(i64),
    /// It may hold wildcards.
    Text(Arc<str>),
    Url(Arc<str>),
    Regex(Arc<str>),
    Unknown,
    /// No value. It stands among the alternatives of a term that was widened, and says why.
    Widened(Limit),
    /// Something of the runtime or of a package, as `module:member.member`. Globals have no module.
    External(Arc<str>),
    /// A method of a string, a list or a regex.
    Method(Arc<str>),
    /// Its operand is the file that specifiers are relative to.
    Loader(LoaderKind),
    /// Its operands are options that it was given beforehand, as in `$({ cwd })`.
    Spawner(Convention),
    /// Any one of the operands. With none it has no value: the code never gets there.
    Union,
    /// The second operand, where the first is truthy.
    When,
    List,
    /// In a list: the elements of another list.
    Spread,
    /// In a list: any number of these, perhaps none.
    Many,
    /// An object as plain data. Its operand is the list of its `[key, value]` pairs.
    Record,
    /// Configs merged deeply, as Vite's `mergeConfig` does.
    Merged,
    /// A function as plain data. Its operand, if it has one, is what it returns.
    Returns,
    /// An object of the flow graph. Its operands are the `Binding`s of the functions around the place that made it.
    Object(TokenId, ObjectClass),
    /// An argument that is worked out only if the callee reads it. It has `Binding`s too.
    Thunk(NodeId),
    /// Its operand is the frame with which the function was called.
    Binding(FunctionId),
    /// A frame that stands for all the calls of a function at once.
    AnyCall(FunctionId),
    /// A symbol: the receiver and the arguments of the function's current call, as a list.
    Frame(FunctionId),
    /// A symbol: one of its operand's alternatives, the same one wherever it stands. The element that a loop is at.
    Pick(u32),
    /// A symbol: something that only the process knows.
    Process(Input),
    /// An operation that waits for a symbol in its operands.
    Pending(Op),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ObjectClass {
    Plain,
    Array,
    /// It has the methods of an array, which code that runs calls only where they exist.
    Set,
    Map,
    Function,
    Getter,
}

impl ObjectClass {
    /// Whether it holds a list of elements.
    pub fn is_list(self) -> bool {
        matches!(self, Self::Array | Self::Set)
    }

    pub fn is_collection(self) -> bool {
        self.is_list() || self == Self::Map
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    /// The list of the arguments after the main module.
    Arguments,
    /// `process.argv[1]`
    MainModule,
    Folder,
    Variable(Arc<str>),
    /// `process.execPath`
    Runtime,
    /// Whether a data file is taken to hold what it holds today. A path in its place is that of a file which is not there.
    Disk,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LoaderKind {
    Import,
    Require,
    /// `require.resolve` and the like, which load nothing.
    Resolve,
    /// A test runner's or a transpiler's own loader: followed, but no bypass.
    Tool,
    /// `import.meta.glob`
    Glob,
    /// Loads a module for a tool, which may use all of it: `module.register`, or a transport of pino.
    Plugin,
}

impl LoaderKind {
    /// Whether it gives what `require` would, and not a namespace. A tool may give either.
    pub fn requires(self) -> &'static [bool] {
        match self {
            Self::Require => &[true],
            Self::Tool => &[true, false],
            _ => &[false],
        }
    }

    pub fn mode(self) -> LoadMode {
        LoadMode::of(self == Self::Require)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Js(Operator),
    /// The alternatives that `a || b`, `a && b` or `a ?? b` takes from `a`.
    Keep(Operator),
    Member,
    Argument(FramePosition),
    /// The callee and the frame. Where the flow has a model of the call, that gives the result of a builtin.
    Call {
        style: CallStyle,
        has_model: bool,
    },
    /// A loader and a specifier, to the module.
    Load,
    /// Whether a loader and a specifier lead to this file.
    Loads(FileId),
    /// The list that `[...value]` gives.
    Iterate,
    /// Any element of a list.
    Elements,
    /// The same, and `undefined` where there is none.
    OrUndefined,
    /// Whether both operands are truthy. Unlike `a && b`, it is false as soon as either is.
    Both,
    /// `true`, `false`, or either.
    Truth,
    Keys,
    /// The list of a collection's keys (0), values (1) or pairs (2).
    Column(u8),
    /// A Map and a key.
    Lookup,
    /// The first operand, with the second in place of what is not known of it.
    Otherwise,
    /// A list after so many calls of `shift` or `pop`, or without a count after any number.
    Shorten {
        at_front: bool,
        count: Option<usize>,
    },
    /// A list without its repeated elements, as a Set holds it.
    Distinct,
    /// `undefined`, where an object's literal has a key with that value. Only then does a spread of it hide an earlier value.
    Unset,
    /// The list of a record's pairs.
    Pairs,
    /// A list, a `Pick` that stands for each element in turn, and a term of that pick.
    Map,
    Filter,
    Flatten,
    /// A list, a start and an end.
    Slice,
    /// Whether a value is an array, a Set or a Map, or may be.
    IsCollection,
    /// `Array.isArray(value)`
    IsArray,
    /// Whether two values are the same property key.
    SameKey,
    /// The value as plain data, which needs no flow graph to be read.
    Snapshot(Shape),
    /// A function of `library`, by its external name.
    Library(Arc<str>),
    /// A method of a string, a list or a regex. The receiver comes first.
    Method(Arc<str>),
}

/// A place in a frame. The receiver is at 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FramePosition {
    At(u32),
    From(u32),
}

/// How much of a value a snapshot takes. The number is how many levels deep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    Data(u8),
    /// Of an object, only the options that say what a spawn runs.
    Spawn(u8),
    /// As `Data`, and functions are called.
    Config(u8),
    /// A bundler's plugins are code that runs anyway. Only the options among them are data.
    Plugins,
}

/// A bound on the size of a value, past which it is widened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Limit {
    TextLength,
    Alternatives,
    TermSize,
    Depth,
    Sources,
    Recursion,
    /// Code outside the slice makes it, or may change it.
    Slice,
}

impl Limit {
    /// Whether the value may have any shape. The others come of values that were seen, but are too many to list.
    pub fn is_given_up(self) -> bool {
        matches!(self, Self::Sources | Self::Slice | Self::Depth | Self::TermSize)
    }

    /// Words that follow "it".
    pub fn reason(self) -> String {
        match self {
            Self::TextLength => format!("takes more than {} KB to work out", limits::TEXT_BYTES >> 10),
            Self::Alternatives => format!("has more than {} alternatives", limits::ALTERNATIVES),
            Self::TermSize => format!("takes more than {} operations to work out", limits::TERM_SIZE),
            Self::Depth => format!("is made by more than {} steps in a row", limits::TERM_DEPTH),
            Self::Sources => format!("is made from more than {} expressions", limits::TERM_SOURCES),
            Self::Recursion => "depends on itself".to_owned(),
            Self::Slice => "passes through more code than guardlint follows".to_owned(),
        }
    }
}
