//! Terms: what an expression may be, written in terms of what is not known yet.
//!
//! In `const run = (name) => spawn('node', [name + '.mjs'])` the file is the term `Add(Argument 1 of run, ".mjs")`. A term
//! is immutable and is identified by a hash of its structure, so equal terms from different calls count as one.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

pub use super::kind::*;
use crate::detect::pattern::{self, ANY_TEXT};
use crate::model::limits;

/// The external name of a text that is made from files or from data. See `made`.
pub const MADE: &str = ":made";

#[derive(Clone)]
pub struct Term(Arc<Inner>);

struct Inner {
    kind: Kind,
    operands: SmallVec<[Term; 2]>,
    hash: u64,
    /// The symbols in it. A symbol does not list itself.
    symbols: Option<Arc<[Term]>>,
    /// The nodes that a substitution or a walk of its elements may visit.
    size: u32,
    /// It refers to the flow graph, so only the program that made it can read it in full.
    has_heap: bool,
    /// Some part of it was widened.
    has_widened: bool,
    /// Some part of it was widened since it comes from outside the slice.
    has_gap: bool,
}

thread_local! {
    // Each thread has its own, since threads that share a count of references slow one another.
    static COMMON: [Term; 5] =
        [Kind::Union, Kind::Unknown, Kind::Undefined, Kind::Bool(false), Kind::Bool(true)].map(|kind| Term::new(kind, []));
}

impl PartialEq for Term {
    fn eq(&self, other: &Self) -> bool {
        self.0.hash == other.0.hash
    }
}

impl Eq for Term {}

impl Hash for Term {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl std::fmt::Debug for Term {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.operands() {
            [] => write!(f, "{:?}", self.kind()),
            operands => write!(f, "{:?}{operands:?}", self.kind()),
        }
    }
}

impl From<Kind> for Term {
    fn from(kind: Kind) -> Self {
        let common = match kind {
            Kind::Union => 0,
            Kind::Unknown => 1,
            Kind::Undefined => 2,
            Kind::Bool(truth) => 3 + usize::from(truth),
            _ => return Self::new(kind, []),
        };
        COMMON.with(|all| all[common].clone())
    }
}

/// The union of the terms.
impl FromIterator<Term> for Term {
    fn from_iter<I: IntoIterator<Item = Self>>(terms: I) -> Self {
        const SEARCHED_IN_ORDER: usize = 16;
        let mut terms = terms.into_iter().filter(|term| !term.is_never());
        let Some(first) = terms.next() else { return Self::never() };
        let Some(second) = terms.find(|term| *term != first) else { return first };
        let (mut all, mut seen): (SmallVec<[Self; 4]>, FxHashSet<u64>) = Default::default();
        let mut add = |alternative: Self| {
            let is_new = !all.iter().take(SEARCHED_IN_ORDER).any(|known| *known == alternative)
                && (all.len() < SEARCHED_IN_ORDER || seen.insert(alternative.0.hash));
            if is_new {
                all.push(alternative);
            }
        };
        [first, second].into_iter().chain(terms).for_each(|term| match term.kind() {
            Kind::Union => term.operands().iter().cloned().for_each(&mut add),
            _ => add(term),
        });
        match all.len() {
            count if count > limits::ALTERNATIVES && all.iter().all(|term| term.as_text().is_some()) => {
                let common = Self::text(pattern::widen(&all.iter().filter_map(Self::as_text).collect::<Vec<_>>()));
                Self::new(Kind::Union, [common, Kind::Widened(Limit::Alternatives).into()])
            }
            _ => Self::new(Kind::Union, all),
        }
    }
}

/// The symbols of all the terms. Mostly one of them has all, and then its list is shared.
fn symbols_of(terms: &[Term]) -> Option<Arc<[Term]>> {
    let mut with_symbols = terms.iter().filter(|term| term.has_symbols());
    let first = with_symbols.next()?;
    if !first.is_symbol() && with_symbols.all(|term| term.symbols().all(|symbol| first.mentions(symbol))) {
        return first.0.symbols.clone();
    }
    let mut all: SmallVec<[&Term; 16]> = first.symbols().collect();
    for symbol in terms.iter().filter(|term| *term != first).flat_map(Term::symbols) {
        if !all.contains(&symbol) {
            all.push(symbol);
        }
    }
    first.0.symbols.clone().filter(|own| own.len() == all.len()).or_else(|| Some(all.into_iter().cloned().collect()))
}

impl Term {
    /// A node as it is given, with nothing worked out.
    pub fn new(kind: Kind, operands: impl IntoIterator<Item = Self>) -> Self {
        Self::of_operands(kind, operands.into_iter().collect())
    }

    fn of_operands(kind: Kind, operands: SmallVec<[Self; 2]>) -> Self {
        let hash = foldhash::quality::FixedState::default().hash_one((&kind, &operands));
        let mut symbols = symbols_of(&operands);
        if matches!(kind, Kind::Pending(Op::Map | Op::Filter))
            && operands[1].is_pick()
            && !operands[0].mentions(&operands[1])
        {
            let free: Arc<[Self]> =
                symbols.iter().flat_map(|all| all.iter()).filter(|symbol| **symbol != operands[1]).cloned().collect();
            symbols = Some(free).filter(|free| !free.is_empty());
        }
        let is_walked =
            |operand: &Self| matches!(kind, Kind::Spread | Kind::Union) || matches!(operand.kind(), Kind::Spread);
        let sizes = operands.iter().map(|operand| match operand.kind() {
            Kind::Pick(_) if operand.0.symbols.is_none() => 1,
            Kind::Pick(_) => operand.0.size.min(limits::TERM_SIZE / 4),
            _ if operand.has_symbols() || is_walked(operand) => operand.0.size,
            _ => 1,
        });
        let size = sizes.fold(1, u32::saturating_add);
        let has_heap = matches!(kind, Kind::Object(..) | Kind::Thunk(_) | Kind::AnyCall(_) | Kind::Pending(Op::Load))
            || operands.iter().any(Self::has_heap);
        let has_widened = matches!(kind, Kind::Widened(_)) || operands.iter().any(Self::has_widened);
        let has_gap = has_widened && (kind == Kind::Widened(Limit::Slice) || operands.iter().any(Self::has_gap));
        Self(Arc::new(Inner { kind, hash, symbols, size, has_heap, has_widened, has_gap, operands }))
    }

    pub fn never() -> Self {
        Kind::Union.into()
    }

    pub fn unknown() -> Self {
        Kind::Unknown.into()
    }

    pub fn undefined() -> Self {
        Kind::Undefined.into()
    }

    pub fn widened(limit: Limit) -> Self {
        Self::new(Kind::Union, [Self::unknown(), Kind::Widened(limit).into()])
    }

    pub fn text(text: impl Into<Arc<str>>) -> Self {
        let text = text.into();
        if text.len() > limits::TEXT_BYTES { Self::widened(Limit::TextLength) } else { Kind::Text(text).into() }
    }

    pub fn number(number: i64) -> Self {
        Kind::Number(number).into()
    }

    pub fn external(name: &str) -> Self {
        Kind::External(name.into()).into()
    }

    pub fn made(parts: impl Into<Vec<Self>>) -> Self {
        Self::new(Kind::External(MADE.into()), parts.into())
    }

    pub fn is_made(&self) -> bool {
        matches!(self.kind(), Kind::External(name) if &**name == MADE)
    }

    pub fn of_texts<S: Into<Arc<str>>>(texts: impl IntoIterator<Item = S>) -> Self {
        texts.into_iter().map(Self::text).collect()
    }

    pub fn of_truth(truth: Option<bool>) -> Self {
        truth.map_or(Kind::Unknown, Kind::Bool).into()
    }

    pub fn or(self, other: Self) -> Self {
        [self, other].into_iter().collect()
    }

    /// `value`, unless `test` is falsy.
    pub fn when(test: Self, value: Self) -> Self {
        match test.truth() {
            Some(false) => Self::never(),
            None if !test.is_known() && !value.is_never() => Self::new(Kind::When, [test, value]),
            _ => value,
        }
    }

    /// One of `alternatives`. Where there is nothing to choose, that is the alternative itself.
    pub fn pick(id: u32, alternatives: Self) -> Self {
        let is_single = alternatives.is_never() || alternatives.is_value();
        if is_single { alternatives } else { Self::new(Kind::Pick(id), [alternatives]) }
    }

    pub fn kind(&self) -> &Kind {
        &self.0.kind
    }

    pub fn operands(&self) -> &[Self] {
        &self.0.operands
    }

    pub fn operand(&self, at: usize) -> &Self {
        &self.0.operands[at]
    }

    pub fn size(&self) -> u32 {
        self.0.size
    }

    pub fn has_heap(&self) -> bool {
        self.0.has_heap
    }

    pub fn has_widened(&self) -> bool {
        self.0.has_widened
    }

    pub fn has_gap(&self) -> bool {
        self.0.has_gap
    }

    fn is_symbol(&self) -> bool {
        matches!(self.kind(), Kind::Frame(_) | Kind::Pick(_) | Kind::Process(_))
    }

    pub fn is_pick(&self) -> bool {
        matches!(self.kind(), Kind::Pick(_))
    }

    /// The symbols in it, itself included. A pick comes after those that its alternatives depend on.
    pub fn symbols(&self) -> impl Iterator<Item = &Self> {
        self.0.symbols.as_deref().unwrap_or_default().iter().chain(self.is_symbol().then_some(self))
    }

    pub fn has_symbols(&self) -> bool {
        self.0.symbols.is_some() || self.is_symbol()
    }

    pub fn mentions(&self, symbol: &Self) -> bool {
        self == symbol && self.is_symbol() || self.0.symbols.as_ref().is_some_and(|all| all.contains(symbol))
    }

    /// The functions whose callers have a say in it.
    pub fn frames(&self) -> impl Iterator<Item = FunctionId> {
        self.symbols()
            .filter_map(|symbol| if let Kind::Frame(function) = symbol.kind() { Some(*function) } else { None })
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.symbols().filter_map(|symbol| if let Kind::Process(input) = symbol.kind() { Some(input) } else { None })
    }

    /// Whether it waits for a caller or for a loop over objects, so that more than plain data may come of it.
    pub fn is_open(&self) -> bool {
        self.symbols().any(|symbol| matches!(symbol.kind(), Kind::Frame(_)) || symbol.has_heap())
    }

    pub fn has_picks(&self) -> bool {
        self.symbols().any(Self::is_pick)
    }

    pub fn is_never(&self) -> bool {
        self.alternatives().is_empty()
    }

    /// Whether it is one value whose type is known, or is known to be unknown.
    pub fn is_value(&self) -> bool {
        use Kind::*;
        !matches!(self.kind(), Union | When | Frame(_) | Pick(_) | Process(_) | Pending(_) | Thunk(_))
    }

    /// Whether each of its alternatives is a value.
    pub fn is_known(&self) -> bool {
        self.alternatives().iter().all(Self::is_value)
    }

    pub fn alternatives(&self) -> &[Self] {
        if matches!(self.kind(), Kind::Union) { self.operands() } else { std::slice::from_ref(self) }
    }

    /// The union of what `map` makes of each alternative. Guards, and the reasons for widening, stay as they are.
    pub fn each(&self, map: &mut dyn FnMut(&Self) -> Self) -> Self {
        match self.kind() {
            Kind::Union => self.operands().iter().map(|alternative| alternative.each(map)).collect(),
            Kind::When => Self::when(self.operand(0).clone(), self.operand(1).each(map)),
            Kind::Widened(_) => self.clone(),
            _ => map(self),
        }
    }

    pub fn keep(&self, is_kept: impl Fn(&Self) -> bool) -> Self {
        if !self.is_never() && !self.any(&|alternative| !is_kept(alternative)) {
            return self.clone();
        }
        self.each(&mut |alternative| if is_kept(alternative) { alternative.clone() } else { Self::never() })
    }

    /// Whether any alternative, under any guard, fits.
    pub fn any(&self, fits: &impl Fn(&Self) -> bool) -> bool {
        match self.kind() {
            Kind::Union => self.operands().iter().any(|alternative| alternative.any(fits)),
            Kind::When => self.operand(1).any(fits),
            Kind::Widened(_) => false,
            _ => fits(self),
        }
    }

    pub fn is_nullish(&self) -> bool {
        matches!(self.kind(), Kind::Undefined | Kind::Null)
    }

    /// Without `null` and `undefined`.
    pub fn defined(&self) -> Self {
        self.keep(|alternative| !alternative.is_nullish())
    }

    /// Some only where every alternative agrees.
    pub fn truth(&self) -> Option<bool> {
        match self.kind() {
            Kind::Union => {
                let first = self.operands().first()?.truth()?;
                self.operands().iter().all(|alternative| alternative.truth() == Some(first)).then_some(first)
            }
            Kind::When => self.operand(1).truth(),
            Kind::Undefined | Kind::Null => Some(false),
            Kind::Bool(value) => Some(*value),
            Kind::Number(number) => Some(*number != 0),
            Kind::Text(text) => (&**text != ANY_TEXT).then_some(!text.is_empty()),
            Kind::Unknown | Kind::External(_) | Kind::Widened(_) | Kind::Method(_) => None,
            _ => self.is_value().then_some(true),
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Kind::Text(text) = self.kind() { Some(text) } else { None }
    }

    /// Its one string, if it has one without a wildcard.
    pub fn exact_text(&self) -> Option<&str> {
        self.as_text().filter(|text| pattern::is_exact(text))
    }

    pub fn as_number(&self) -> Option<i64> {
        if let Kind::Number(number) = self.kind() { Some(*number) } else { None }
    }

    /// The strings that it may be. Never empty: what has no text is a wildcard.
    pub fn texts(&self) -> Vec<Arc<str>> {
        let plain = |term: &Self| if let Kind::Text(text) = term.kind() { Some(text.clone()) } else { None };
        if let Some(texts) =
            self.alternatives().iter().map(plain).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
        {
            return texts;
        }
        let texts = self.each(&mut |alternative| match alternative.kind() {
            Kind::Text(_) => alternative.clone(),
            Kind::Url(text) => Self::text(text.clone()),
            _ if alternative.is_made() => {
                let add = |start: Vec<Arc<str>>, part: &Self| {
                    pattern::product(&start, &part.texts(), pattern::concat).into_iter().map(Arc::from).collect()
                };
                Self::of_texts(alternative.operands().iter().fold(vec![Arc::from("")], add))
            }
            Kind::Number(number) => Self::text(number.to_string()),
            Kind::Undefined | Kind::Null | Kind::Bool(false) => Self::never(),
            _ => Self::text(ANY_TEXT),
        });
        let texts = texts.alternatives().iter().flat_map(|text| match text.kind() {
            Kind::Text(text) => vec![text.clone()],
            Kind::When => text.operand(1).texts(),
            _ => Vec::new(),
        });
        Some(texts.collect::<Vec<_>>()).filter(|texts| !texts.is_empty()).unwrap_or_else(|| vec![ANY_TEXT.into()])
    }

    /// Why it, or an element of it, was widened.
    pub fn limit(&self) -> Option<Limit> {
        match self.kind() {
            Kind::Widened(limit) => Some(*limit),
            Kind::Union | Kind::List | Kind::Many | Kind::Spread => self.operands().iter().find_map(Self::limit),
            _ => None,
        }
    }
}
