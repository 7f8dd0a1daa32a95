//! One file's text, and its facts as far as they have been asked for.

use std::sync::{Arc, OnceLock};

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::declarations::{Declaration, DeclarationKind, Declarations, Mentions};
use super::excerpt::Excerpt;
use super::facts::{Body, ExprKind, Function, FunctionKind, Import, ScopeId, VariableId};
use super::language::{Dialect, Grammar, ParseError};
use super::lower::{self, Lowered, ParsedText};
use super::outline::{self, Outline};
use super::scan::{self, Hit, word_offsets};
use super::words::Words;
use super::{blocks, forms, literal, parse, recover, whole_tree};
use crate::detect::tree::Tree;
use crate::model::{LineIndex, Span};

pub struct Source {
    pub text: Arc<str>,
    /// The parts of the text that are code. The rest is a component's markup.
    code: Vec<Span>,
    grammar: Grammar,
    /// Parse it whole, and look for the forms of the queries everywhere.
    is_exhaustive: bool,
    outline: OnceLock<Option<Outline>>,
    lines: OnceLock<LineIndex>,
    declarations: OnceLock<Declarations>,
    top_level_words: OnceLock<u32>,
    loads: OnceLock<Vec<Hit>>,
    traits: OnceLock<Traits>,

    top_level: OnceLock<Result<TopLevel, ParseError>>,
}

/// What the byte scan finds in a file, besides its loads.
pub struct Traits {
    /// Where a spawner that needs no import may be.
    pub spawns: Vec<u32>,
    pub names_node_options: bool,
    pub names_chdir: bool,
    pub names_exec_argv: bool,
    pub names_exports: bool,
    pub names_debugger_url: bool,
}

struct TopLevel {
    body: Body,
    /// The file was too large, so only the statements around its loads were parsed.
    is_partial: bool,
}

impl Source {
    pub fn new(text: Arc<str>, dialect: Dialect, is_exhaustive: bool) -> Self {
        let (code, grammar) = match dialect {
            Dialect::Script(grammar) => (vec![Span::new(0, text.len())], grammar),
            Dialect::Declarations => (Vec::new(), Grammar::TypeScript),
            Dialect::Component | Dialect::Astro => blocks::script_blocks(&text, dialect == Dialect::Astro),
        };
        let (outline, lines, declarations, top_level_words, loads, traits, top_level) = Default::default();
        Self {
            text,
            code,
            grammar,
            is_exhaustive,
            outline,
            lines,
            declarations,
            top_level_words,
            loads,
            traits,
            top_level,
        }
    }

    pub fn has_types(&self) -> bool {
        self.grammar.has_types()
    }

    pub fn line(&self, span: Span) -> u32 {
        self.lines.get_or_init(|| LineIndex::new(&self.text)).line(span.start)
    }

    /// False only where the offset surely lies in a comment, or in a string of several words.
    pub fn may_be_code(&self, at: u32) -> bool {
        self.outline().is_none_or(|outline| outline.may_be_code(at))
    }

    /// True only where the offset surely lies in a comment.
    pub fn is_in_comment(&self, at: u32) -> bool {
        let prose = self.outline().and_then(|outline| outline.prose_from(at).first());
        // The span of a string starts after its quote.
        prose.is_some_and(|prose| {
            prose.start <= at && !self.text[..prose.start as usize].ends_with(['\'', '"', '`', '}'])
        })
    }

    /// The tree of one declaration, with the text's own offsets. None where it cannot be parsed apart from the rest.
    pub fn tree_of(&self, declaration: &Declaration) -> Option<Tree> {
        (self.code == [self.whole()]).then_some(())?;
        let excerpt = Excerpt::new(&self.text, &[declaration.span], "", ["", ""], self.grammar);
        let tree = parse::tree_from(excerpt.text().as_bytes(), declaration.span.start, self.grammar);
        tree.ok().filter(|tree| !tree.root_node().has_error()).as_ref().map(Tree::new)
    }

    /// The tree of all its code, with the text's own offsets.
    pub fn tree(&self) -> Option<Tree> {
        whole_tree::of_blocks(&self.text, &self.code, self.grammar).as_ref().map(Tree::new)
    }

    /// The offsets in `span` at which `word` may be a name or a key, in order.
    pub fn mentions<'s>(&'s self, word: &'s str, span: Span) -> impl Iterator<Item = u32> {
        let offsets = word_offsets(self.text.get(span.range()).unwrap_or_default(), word);
        offsets.map(move |at| span.start + at as u32).filter(|&at| self.may_be_code(at))
    }

    /// The words in `span` that may be names or keys, in order.
    pub fn words(&self, span: Span) -> Words<'_> {
        Words::new(&self.text, self.outline(), span)
    }

    pub fn declarations(&self) -> &Declarations {
        self.declarations.get_or_init(|| Declarations::new(&self.text, self.outline()))
    }

    /// What the declaration with a number mentions.
    pub fn mentions_of(&self, index: u32) -> &Mentions {
        let declarations = self.declarations();
        declarations.mentions(index, |span| self.words(span))
    }

    /// The size of what has to be read with any part of the file: its statements, and a word for each other declaration.
    pub fn top_level_words(&self) -> u32 {
        let size = |(index, declaration): (u32, &Declaration)| match declaration.kind {
            DeclarationKind::Statement => self.mentions_of(index).words,
            _ => 1,
        };
        *self.top_level_words.get_or_init(|| (0..).zip(&self.declarations().all).map(size).sum())
    }

    /// Whether an offset lies in a component's markup.
    pub fn is_markup(&self, at: u32) -> bool {
        !self.code.iter().any(|block| block.range().contains(&(at as usize)))
    }

    /// The places where a load can be, in order.
    pub fn loads(&self) -> &[Hit] {
        self.loads.get_or_init(|| scan::loads(&self.text))
    }

    pub fn traits(&self) -> &Traits {
        let has = |word: &str| memchr::memmem::find(self.text.as_bytes(), word.as_bytes()).is_some();
        self.traits.get_or_init(|| Traits {
            spawns: scan::spawns(&self.text).filter(|&at| self.may_be_code(at)).collect(),
            names_node_options: memchr::memmem::find_iter(self.text.as_bytes(), "NODE_OPTIONS")
                .any(|at| !self.is_in_comment(at as u32)),
            names_chdir: has("chdir")
                || has("pushd(")
                || memchr::memmem::find_iter(self.text.as_bytes(), "cd(")
                    .any(|at| scan::is_word(self.text.as_bytes(), at, 2)),
            names_exec_argv: has("execArgv"),
            names_exports: has(".exports"),
            names_debugger_url: has("webSocketDebuggerUrl"),
        })
    }

    /// The names that one of this file's functions mentions, each once. The name that it is declared with is no mention.
    pub fn names_in<'f>(&self, function: &'f Function) -> &'f [Span] {
        function.names.get_or_init(|| {
            let mut seen =
                FxHashSet::with_capacity_and_hasher(function.span.range().len().min(4096) / 16, FxBuildHasher);
            let mut words = self.words(function.span).filter(|word| !word.is_property || word.text == "constructor");
            if function.is_hoisted {
                words.find(|word| word.text == &*function.name);
            }
            let names = words.filter(|word| seen.insert(word.text));
            names.map(|word| Span { start: word.at, end: word.at + word.text.len() as u32 }).collect()
        })
    }

    /// The string of the load at an offset, where that has an escape, as in `require('.\\lib')`.
    pub fn escaped_specifier(&self, at: u32) -> Option<String> {
        scan::escaped_string(&self.text, at).map(|span| literal::unescape(&self.text[span.range()]))
    }

    pub fn whole(&self) -> Span {
        Span::new(0, self.text.len())
    }

    pub fn top_level(&self) -> Result<&Body, ParseError> {
        let top_level = self.top_level.get_or_init(|| match self.lower_top_level() {
            Err(ParseError::TooLarge) => self.lower_around_loads().map(|body| TopLevel { body, is_partial: true }),
            lowered => lowered.map(|body| TopLevel { body, is_partial: false }),
        });
        top_level.as_ref().map(|top_level| &top_level.body).map_err(|error| *error)
    }

    pub fn is_partial(&self) -> bool {
        self.top_level().is_ok() && matches!(self.top_level.get(), Some(Ok(TopLevel { is_partial: true, .. })))
    }

    /// The body of one of this file's functions. It is parsed now, if it was passed over before.
    pub fn body<'f>(&self, function: &'f Function) -> Result<&'f Body, ParseError> {
        let lowered = function.body.get_or_init(|| {
            let around = if function.kind == FunctionKind::Plain { ["(", "\n)"] } else { ["(class {", "\n})"] };
            self.lower(&[function.span], around, true).map(Box::new)
        });
        lowered.as_deref().map_err(|error| *error)
    }

    /// Whether a component's markup names `word`.
    pub fn markup_mentions(&self, word: &str) -> bool {
        self.code != [self.whole()] && word_offsets(&self.text, word).any(|at| self.is_markup(at as u32))
    }

    /// The names of an import that are values. TypeScript drops an import that has names, and no value among them.
    pub fn value_names<'i>(&self, import: &'i Import) -> impl Iterator<Item = &'i str> {
        // The grammar allows an import in a function too, and its variables are then that function's.
        let is_own = |body: &&Body| body.imports.element_offset(import).is_some();
        let top_level = self.top_level().ok().filter(|_| self.has_types()).filter(is_own);
        let is_type =
            move |variable: VariableId| top_level.is_some_and(|body| self.is_type(body, &body[variable].name));
        import.names.iter().filter(move |name| !name.variable.is_some_and(is_type)).map(|imported| &*imported.name)
    }

    /// A name that is never read is a type if it looks like one, or stands in `typeof name` or `name.Type`.
    fn is_type(&self, top_level: &Body, name: &str) -> bool {
        let is_in_type = |at: usize| {
            let member = self.text[at + name.len()..].strip_prefix('.');
            self.text[..at].trim_end().ends_with("typeof")
                || member.is_some_and(|rest| rest.starts_with(char::is_uppercase))
        };
        (name.starts_with(char::is_uppercase) || word_offsets(&self.text, name).any(is_in_type))
            && !self.markup_mentions(name)
            && !self.reads(top_level, name, top_level.resolve(name, ScopeId::default()).map(|_| ScopeId::default()))
    }

    /// Whether `body` or a function in it reads the `name` of the scope `owner`, or without one of an outer body.
    fn reads(&self, body: &Body, name: &str, owner: Option<ScopeId>) -> bool {
        let is_meant = |scope| body.resolve(name, scope).map(|variable| body[variable].scope) == owner;
        let is_read =
            |kind: &ExprKind| matches!(kind, ExprKind::Name(read, scope) if **read == *name && is_meant(*scope));
        body.exprs.iter().any(|expr| is_read(&expr.kind))
            || body.functions.iter().any(|function| {
                is_meant(function.scope)
                    && self.mentions(name, function.span).next().is_some()
                    && self.body(function).ok().is_none_or(|inner| self.reads(inner, name, None))
            })
    }

    fn outline(&self) -> Option<&Outline> {
        let is_script = self.code == [self.whole()];
        self.outline.get_or_init(|| is_script.then(|| Outline::new(&self.text, self.grammar)).flatten()).as_ref()
    }

    /// The outline, where the text may be parsed in pieces.
    fn cuts(&self) -> Option<&Outline> {
        self.outline().filter(|outline| outline.can_cut() && !self.is_exhaustive)
    }

    fn lower_top_level(&self) -> Result<Body, ParseError> {
        self.lower(&self.code, ["", ""], false)
    }

    fn lower_around_loads(&self) -> Result<Body, ParseError> {
        let outline = self.cuts().ok_or(ParseError::TooLarge)?;
        let hits = self.loads().iter().map(|hit| hit.at).filter(|&at| outline.may_be_code(at));
        let places: Vec<Span> = hits.map(|at| Span { start: at, end: at + 1 }).collect();
        let pieces = outline::keep(&self.text, self.grammar, &places).ok_or(ParseError::TooLarge)?;
        self.lower_whole(&pieces, ["", ""], false)
    }

    /// Lowers `pieces` without the function bodies in them, or whole where those cuts cannot be trusted.
    fn lower(&self, pieces: &[Span], around: [&str; 2], is_function: bool) -> Result<Body, ParseError> {
        if let ([span], Some(outline)) = (pieces, self.cuts())
            && let cuts @ [_, ..] = &outline.inner_bodies(*span, is_function)[..]
        {
            let starts = std::iter::once(span.start).chain(cuts.iter().map(|cut| cut.end));
            let ends = cuts.iter().map(|cut| cut.start).chain([span.end]);
            let kept: Vec<Span> = starts.zip(ends).map(|(start, end)| Span { start, end }).collect();
            let excerpt = Excerpt::new(&self.text, &kept, "", around, self.grammar);
            let _turn = parse::take_turn(excerpt.text());
            let tree = parse::tree(excerpt.text().as_bytes(), self.grammar)?;
            if !tree.root_node().has_error() {
                let part = self.part(&excerpt, &tree, self.grammar);
                let lowered = lower::lower(&part, Body::default(), is_function)?;
                if lowered.deferred == cuts.len() || cuts_only_bodies(&part.tree, &excerpt) {
                    return Ok(lowered.body);
                }
            }
        }
        self.lower_whole(pieces, around, is_function)
    }

    fn lower_whole(&self, pieces: &[Span], around: [&str; 2], is_function: bool) -> Result<Body, ParseError> {
        let excerpt = Excerpt::new(&self.text, pieces, "\n;", around, self.grammar);
        let _turn = parse::take_turn(excerpt.text());
        let mut grammar = self.grammar;
        let mut tree = parse::tree(excerpt.text().as_bytes(), grammar)?;
        if tree.root_node().has_error() && grammar == Grammar::JavaScript && self.text.contains("type") {
            // Flow's annotations are near enough to TypeScript's.
            let typed = parse::tree(excerpt.text().as_bytes(), Grammar::Tsx)?;
            if !typed.root_node().has_error() {
                (tree, grammar) = (typed, Grammar::Tsx);
            }
        }
        let Lowered { mut body, load_ends, .. } =
            lower::lower(&self.part(&excerpt, &tree, grammar), Body::default(), is_function)?;
        if tree.root_node().has_error() {
            for lost in recover::lost_loads(&tree, &excerpt, load_ends) {
                let excerpt = Excerpt::new(&self.text, &[lost], "", ["", ""], grammar);
                let tree = parse::tree(excerpt.text().as_bytes(), grammar)?;
                body = lower::lower(&self.part(&excerpt, &tree, grammar), body, false)?.body;
            }
        }
        Ok(body)
    }

    fn part<'t>(&self, excerpt: &'t Excerpt, tree: &tree_sitter::Tree, grammar: Grammar) -> ParsedText<'t> {
        let text = excerpt.text();
        ParsedText { excerpt, text, tree: Tree::new(tree), marks: forms::mark(tree, text, grammar, self.is_exhaustive) }
    }
}

/// Whether each cut emptied a function or a type. The outline takes `() => { a: string }` for a function too.
fn cuts_only_bodies(tree: &Tree, excerpt: &Excerpt) -> bool {
    excerpt.joints().all(|at| {
        let braces = tree.node_around(at - 1..at + 1);
        match braces.kind() {
            "statement_block" => braces.parent().is_some_and(lower::is_function),
            kind => matches!(kind, "object_type" | "interface_body"),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(text: &str) -> Source {
        Source::new(text.into(), Dialect::Script(Grammar::TypeScript), false)
    }

    #[test]
    fn a_long_function_is_lowered_only_when_it_is_asked_for() {
        let source = source(&format!("class A {{ async go(a = 1) {{ {} import('x') }} }}", "work(); ".repeat(9)));
        let functions = &source.top_level().unwrap().functions;
        let method = functions.iter().find(|function| &*function.name == "go").unwrap();
        assert!(method.body.get().is_none());
        let import = &source.body(method).unwrap().imports[0];
        assert_eq!(&source.text[import.span.range()], "'x'");
    }

    #[test]
    fn a_block_that_was_taken_for_a_function_is_lowered_after_all() {
        let source = source(&format!("start()\n{{ {} import('x') }}", "work(); ".repeat(9)));
        assert_eq!(source.top_level().unwrap().imports.len(), 1);
    }

    #[test]
    fn an_import_that_is_misplaced_in_a_function_keeps_its_names() {
        let source = source("function f(a, b, c) { import { A } from 'x' }");
        let inner = source.body(&source.top_level().unwrap().functions[0]).unwrap();
        assert_eq!(source.value_names(&inner.imports[0]).collect::<Vec<_>>(), ["A"]);
    }

    #[test]
    fn a_name_is_a_type_unless_some_function_reads_it() {
        let pad = "work(); ".repeat(9);
        let source = source(&format!("import {{ A, B, C }} from 'x'\nfunction f(a: A, C) {{ {pad} new B(C) }}"));
        assert_eq!(source.value_names(&source.top_level().unwrap().imports[0]).collect::<Vec<_>>(), ["B"]);
    }
}
