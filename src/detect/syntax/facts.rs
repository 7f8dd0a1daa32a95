//! The facts of one function: its variables, expressions, calls and assignments.
//!
//! Types and statement order are gone. A body knows nothing of the code around it, so it can be lowered when it is first
//! needed. Names are resolved by whoever reads the facts, from the innermost scope outwards.

use std::ops::Index;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::forms::Form;
use super::language::ParseError;
use crate::model::Span;

pub type Name = Box<str>;

/// The code of a function or of a module's top level, without that of the functions in it.
#[derive(Debug, Default)]
pub struct Body {
    /// Each stands after its operands.
    pub exprs: Vec<Expr>,
    pub scopes: Vec<Scope>,
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    pub calls: Vec<Call>,
    pub conditions: Vec<Condition>,
    pub imports: Vec<Import>,
    pub statements: Vec<Statement>,
    /// It has an `export` statement, so it is no CommonJS module.
    pub is_es_module: bool,
}

macro_rules! ids {
    ($($id:ident: $item:ident in $field:ident),*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $id(pub u32);

        impl Index<$id> for Body {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.0 as usize]
            }
        }

        impl $id {
            pub(super) fn add(body: &mut Body, item: $item) -> Self {
                body.$field.push(item);
                Self(body.$field.len() as u32 - 1)
            }
        }
    )*};
}

ids!(
    ExprId: Expr in exprs,
    ScopeId: Scope in scopes,
    VariableId: Variable in variables,
    InnerId: Function in functions,
    CallId: Call in calls,
    ConditionId: Condition in conditions,
    ImportId: Import in imports
);

#[derive(Debug, Default)]
pub struct Scope {
    /// None for the body's outermost scope.
    pub parent: Option<ScopeId>,
    pub span: Span,
    pub names: FxHashMap<Name, VariableId>,
}

#[derive(Debug)]
pub struct Variable {
    pub name: Name,
    pub span: Span,
    pub scope: ScopeId,
    /// An inner function may assign to it.
    pub is_mutable: bool,
}

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    /// A value that is not modelled, such as `a * b`.
    Opaque,
    Undefined,
    /// The value of a property that `delete` or a rest pattern takes away. To read it gives `undefined`.
    Removed,
    Null,
    Bool(bool),
    Number(i64),
    Text(Name),
    /// As written, with its slashes and flags.
    Regex(Name),
    /// `this`, `super`, `arguments` and `import.meta` are names too.
    Name(Name, ScopeId),
    /// The receiver is number 0, so the first argument is number 1.
    Parameter(u32),
    /// The array of the arguments from this number on.
    Rest(u32),
    Operation(Operator, Vec<ExprId>),
    Array(Vec<Argument>),
    Object(Vec<Property>),
    Member(ExprId, Key),
    /// The element that a loop is at: `x` in `for (const x of list)`.
    Element(ExprId),
    /// The array of an object's keys, which `for (const key in object)` walks.
    Keys(ExprId),
    /// An array without its first elements: `rest` in `const [first, ...rest] = list`.
    Skip(ExprId, u32),
    Call(CallId),
    Function(InnerId),
    Class(Box<ClassDefinition>),
    /// What a static import, `import('a')` or `require('a')` gives.
    Import(ImportId),
    /// A constant where a test has shown that it is truthy: the second `gate` in `if (gate) run(gate)`.
    Truthy(ExprId),
    /// `require.main === module` or `import.meta.main`.
    IsMain,
    /// An expression that a query took for a loader or a spawner.
    Form(Form, ExprId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    /// A template literal.
    Concat,
    Add,
    Or,
    /// `a ?? b`
    Coalesce,
    /// `{ a = b }`, which unlike `??` leaves a `null` as it is.
    Default,
    And,
    /// `a ? b : c`
    Choice,
    Not,
    Equals,
    LooseEquals,
    Less,
    TypeOf,
}

#[derive(Clone, Copy, Debug)]
pub struct Argument {
    pub value: ExprId,
    pub is_spread: bool,
}

impl From<ExprId> for Argument {
    fn from(value: ExprId) -> Self {
        Self { value, is_spread: false }
    }
}

#[derive(Clone, Debug)]
pub enum Key {
    Named(Name),
    Computed(ExprId),
}

impl Key {
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Named(name) => Some(name),
            Self::Computed(_) => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Property {
    /// None for a spread.
    pub key: Option<Key>,
    pub value: ExprId,
}

#[derive(Debug)]
pub struct ClassDefinition {
    /// What `new` runs: it sets the fields, and calls the constructor.
    pub initializer: InnerId,
    pub parent: Option<ExprId>,
    pub statics: Vec<Property>,
    pub methods: Vec<Property>,
}

#[derive(Debug)]
pub struct Function {
    pub name: Name,
    pub span: Span,
    /// Where its free names are looked up, in the body around it.
    pub scope: ScopeId,
    pub kind: FunctionKind,
    /// It is written as the callback of `forEach` or the like, so its code is the body of a loop.
    pub is_loop_body: bool,
    /// It is a declaration, so it can be called before the place where it stands.
    pub is_hoisted: bool,
    pub is_async: bool,
    /// These two are empty until they are first needed.
    pub(super) names: OnceLock<Box<[Span]>>,
    pub(super) body: OnceLock<Result<Box<Body>, ParseError>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Plain,
    /// What `new` runs for a class.
    Initializer,
    Method,
    Getter,
    Setter,
}

#[derive(Debug)]
pub struct Call {
    pub callee: ExprId,
    pub receiver: Option<ExprId>,
    /// A tagged template gets the array of its texts, then its placeholders.
    pub args: Vec<Argument>,
    pub span: Span,
    pub style: CallStyle,
    pub context: Context,
    pub is_awaited: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallStyle {
    Plain,
    New,
    Super,
    Tagged,
}

/// When a piece of code runs, each time that its function does.
#[derive(Clone, Copy, Debug, Default)]
pub struct Context {
    pub condition: Option<ConditionId>,
    pub is_in_loop: bool,
}

/// Code runs only where `test` gives `holds`, and the conditions around it are met.
#[derive(Debug)]
pub struct Condition {
    pub test: ExprId,
    pub holds: bool,
    /// Where it does not hold, the program fails or prints its usage.
    pub is_required: bool,
    pub outer: Context,
}

#[derive(Debug)]
pub enum Statement {
    /// `const x = value`
    Initialize(VariableId, ExprId),
    /// `x = value`, `object.key = value`; with `appends`, `x += value`.
    Assign {
        target: ExprId,
        value: ExprId,
        appends: bool,
        context: Context,
    },
    Return(ExprId, Context),
    Yield(Argument),
    /// The value goes where the facts do not follow: into JSX, to a decorator, or into code with a syntax error.
    Escape(ExprId, Context),
    /// Whoever catches the value may use it and change it.
    Throw(ExprId, Context),
    /// `export { value as name }`; without a name, `export * from`.
    Export(Option<Name>, ExprId),
}

/// A load whose specifier is a plain string.
#[derive(Debug)]
pub struct Import {
    pub specifier: Name,
    /// The string, with its quotes.
    pub span: Span,
    pub names: Vec<ImportedName>,
    pub is_require: bool,
    /// For `import('a')` and `require('a')`: the call's span, and the scope in which `require` may be another function.
    pub call: Option<(Span, ScopeId)>,
    pub context: Context,
    /// `import { type A } from 'a'`, which only some compiler settings keep.
    pub has_only_marked_types: bool,
}

#[derive(Debug)]
pub struct ImportedName {
    /// The export's name; `*` for the namespace.
    pub name: Name,
    /// None for a re-export.
    pub variable: Option<VariableId>,
}

impl Body {
    /// Gives up the spare room of its largest lists, since it is kept to the end of the run. The allocator would not shrink them
    /// in place.
    pub(super) fn compacted(mut self) -> Self {
        fn compact<T>(list: &mut Vec<T>) {
            let mut exact = Vec::with_capacity(list.len());
            exact.append(list);
            *list = exact;
        }
        compact(&mut self.exprs);
        compact(&mut self.scopes);
        compact(&mut self.variables);
        compact(&mut self.functions);
        compact(&mut self.calls);
        compact(&mut self.statements);
        self
    }

    pub fn kind(&self, expr: ExprId) -> &ExprKind {
        &self[expr].kind
    }

    /// The variable of this body that `name` means in `scope`.
    pub fn resolve(&self, name: &str, scope: ScopeId) -> Option<VariableId> {
        let mut scopes = std::iter::successors(Some(scope), |&scope| self[scope].parent);
        scopes.find_map(|scope| self[scope].names.get(name).copied())
    }

    /// The object and the name of `object.name`.
    pub fn named_member(&self, expr: ExprId) -> Option<(ExprId, &str)> {
        match self.kind(expr) {
            ExprKind::Member(object, key) => Some((*object, key.name()?)),
            ExprKind::Form(_, inner) => self.named_member(*inner),
            _ => None,
        }
    }

    pub fn is_name(&self, expr: ExprId, wanted: &str) -> bool {
        matches!(self.kind(expr), ExprKind::Name(name, _) if &**name == wanted)
    }

    pub fn text(&self, expr: ExprId) -> Option<&str> {
        if let ExprKind::Text(text) = self.kind(expr) { Some(text) } else { None }
    }
}

/// Whether the runtime calls a method of this name by itself, as `for await`, `await` and a template do.
pub fn is_implicit_method(name: &str) -> bool {
    matches!(name, "then" | "toString" | "toJSON" | "valueOf") || name.starts_with("Symbol.")
}
