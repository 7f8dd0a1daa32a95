//! The top-level declarations of a file, its imports and exports, and the names that each declaration mentions.
//!
//! They are read from tokens, some forty times faster than the parser would. What the tokens leave in doubt counts as code that
//! runs when the module is loaded, and that may export anything. So a doubt can only add to what a script reaches.

use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

use super::facts::Name;
use super::outline::Outline;
use super::scan::word_offsets;
use super::statement::{self, Meaning, SourceToken, texts};
use super::words::Words;
use crate::model::Span;

/// A static member that runs nothing where its class is defined: a method, or a field such as `static ids = new Set();`.
static INERT_STATIC: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x) ^static [[:word:][:space:]$\#*]* (?:
        [(<]
      | (?: [?:] [^={/'"`]* )? (?: = [[:space:]]* (?:
            [[:word:]$]+ | '[^'\\]*' | "[^"\\]*" | \[\] | \{\}
          | new\ (?<collection> (?:Weak)? (?:Map|Set) ) (?: <[^()=]*> )? \(\)
        ))? ;
    )"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// Stands for a name, which then need not be copied.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct NameHash(u64);

impl NameHash {
    pub fn of(name: &str) -> Self {
        Self(xxh3_64(name.as_bytes()))
    }
}

/// Declarations by name. An overloaded function has several.
type ByName = FxHashMap<NameHash, SmallVec<[u32; 2]>>;

#[derive(Default)]
pub struct Declarations {
    /// In the order of the text.
    pub all: Vec<Declaration>,
    /// The `export * from` statements.
    pub stars: Vec<u32>,
    /// It may export names that are not listed, as a CommonJS module does.
    pub has_open_exports: bool,
    names: ByName,
    exports: ByName,
}

pub struct Declaration {
    pub kind: DeclarationKind,
    pub span: Span,
    /// The first name that it declares, if any.
    pub name: Span,
    mentions: OnceLock<Mentions>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DeclarationKind {
    /// Code that runs when the module is loaded.
    Statement,
    /// A function or a class. Its code can run only if code that runs mentions it.
    Definition,
    /// An `import` or `export … from` statement. Its bindings follow it, and have the same span.
    Import,
    /// One export of the imported module, or without a name all of them.
    Binding(Option<Name>),
}

#[derive(Default)]
pub struct Mentions {
    /// The declarations of the same file whose names stand in it.
    pub declarations: Vec<u32>,
    /// Its size, which comments, layout and the length of names do not change.
    pub words: u32,
    /// It has the word `env`, as a name or as a key.
    pub names_env: bool,
    /// It may set a variable by `vi.stubEnv`, which the flow does not see.
    pub stubs_env: bool,
    pub names_node_options: bool,
    /// It has a word by which code may change the folder or the arguments of its process.
    pub names_process_state: bool,
}

impl Declarations {
    pub(super) fn new(text: &str, outline: Option<&Outline>) -> Self {
        let (tokens, is_whole) = outline.map_or((&[][..], false), Outline::top_level);
        let mut statements = statement::split(text, tokens);
        let unread = (!is_whole).then(|| statements.pop().map_or(0, |last| last[0].span.start));
        let mut reader = Reader { text, outline, found: Self::default(), exported_locals: Vec::new() };
        let mut is_decorated = false;
        for tokens in &statements {
            reader.statement(tokens, is_decorated);
            is_decorated = tokens.iter().any(|token| token.text == "@");
        }
        let Reader { mut found, exported_locals, .. } = reader;
        if let Some(start) = unread {
            found.add(DeclarationKind::Statement, Span::new(start as usize, text.len()));
        }
        for (exported, local) in exported_locals {
            found.has_open_exports |= !found.names.contains_key(&local);
            found.exports.entry(exported).or_default().extend(found.names.get(&local).into_iter().flatten().copied());
        }
        let is_code = |at: usize| outline.is_none_or(|outline| outline.may_be_code(at as u32));
        let is_common_js =
            found.exports.is_empty() && found.stars.is_empty() || word_offsets(text, "exports").any(is_code);
        found.has_open_exports |= unread.is_some() || is_common_js;
        found
    }

    /// The declarations that a top-level name may mean.
    pub fn named(&self, name: &str) -> &[u32] {
        self.names.get(&NameHash::of(name)).map_or(&[], |found| found)
    }

    /// The declarations that are exported under a name.
    pub fn exported(&self, name: &str) -> &[u32] {
        self.exports.get(&NameHash::of(name)).map_or(&[], |found| found)
    }

    pub fn exported_names(&self) -> impl Iterator<Item = NameHash> {
        self.exports.keys().copied()
    }

    pub fn all_exported(&self) -> Vec<u32> {
        let mut all: Vec<u32> = self.exports.values().flatten().copied().collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    /// The declarations that hold an offset: one, or an import with its bindings.
    pub fn at(&self, offset: u32) -> std::ops::Range<u32> {
        let start = self.all.partition_point(|declaration| declaration.span.end <= offset);
        let count = self.all[start..].iter().take_while(|declaration| declaration.span.start <= offset).count();
        start as u32..(start + count) as u32
    }

    /// What a declaration mentions. It is worked out once.
    pub(super) fn mentions<'t>(&self, index: u32, words: impl FnOnce(Span) -> Words<'t>) -> &Mentions {
        let declaration = &self.all[index as usize];
        declaration.mentions.get_or_init(|| {
            let mut found = Mentions::default();
            if matches!(declaration.kind, DeclarationKind::Statement | DeclarationKind::Definition) {
                for word in words(declaration.span) {
                    found.words += 1;
                    match word.text {
                        "env" => found.names_env = true,
                        "stubEnv" => found.stubs_env = true,
                        "NODE_OPTIONS" => found.names_node_options = true,
                        "chdir" | "cd" | "argv" => found.names_process_state = true,
                        _ => {}
                    }
                    if !word.is_property {
                        found.declarations.extend(self.named(word.text).iter().filter(|&&other| other != index));
                    }
                }
            }
            found.declarations.sort_unstable();
            found.declarations.dedup();
            found
        })
    }

    fn add(&mut self, kind: DeclarationKind, span: Span) -> u32 {
        self.all.push(Declaration { kind, span, name: Span::default(), mentions: OnceLock::new() });
        self.all.len() as u32 - 1
    }
}

struct Reader<'t> {
    text: &'t str,
    outline: Option<&'t Outline>,
    found: Declarations,
    /// The names of `export { local as exported }`, which may stand before their declarations.
    exported_locals: Vec<(NameHash, NameHash)>,
}

impl<'t> Reader<'t> {
    fn statement(&mut self, tokens: &[SourceToken<'t>], is_decorated: bool) {
        let span = Span { start: tokens[0].span.start, end: tokens[tokens.len() - 1].span.end };
        let words = texts(tokens);
        let clause_end = words.iter().rposition(|&word| word == "from").filter(|&from| is_source(&words[from + 1..]));
        match (&words[..], clause_end) {
            (["import", source @ ..], _) if is_source(source) => _ = self.found.add(DeclarationKind::Import, span),
            (["import" | "export", "type", next, ..], Some(3..)) if *next != "," => {}
            (["export", "type", "{"], _) => {}
            (["import", ..], Some(end)) => {
                self.found.add(DeclarationKind::Import, span);
                for (imported, local) in self.clause(&tokens[1..end]) {
                    let binding = self.found.add(DeclarationKind::Binding(imported.map(Name::from)), span);
                    self.declare(binding, local);
                }
            }
            (["export", "*", ..], Some(2)) => {
                let star = self.found.add(DeclarationKind::Import, span);
                self.found.stars.push(star);
            }
            (["export", "*" | "{", ..], Some(end)) => {
                self.found.add(DeclarationKind::Import, span);
                for (imported, exported) in self.clause(&tokens[1..end]) {
                    let binding = self.found.add(DeclarationKind::Binding(imported.map(Name::from)), span);
                    self.export(&self.text[exported.range()], binding);
                }
            }
            (["export", "{"], _) => {
                for (local, exported) in self.clause(&tokens[1..]) {
                    self.exported_locals
                        .push((NameHash::of(&self.text[exported.range()]), NameHash::of(local.unwrap_or_default())));
                }
            }
            (["export", "default", ..], _) => {
                let (index, _) = self.declaration(&tokens[2..], span, is_decorated);
                self.export("default", index);
            }
            (["export", ..], _) => {
                let (index, names) = self.declaration(&tokens[1..], span, is_decorated);
                self.found.has_open_exports |= names.is_empty();
                names.into_iter().for_each(|name| self.export(&self.text[name.range()], index));
            }
            _ => _ = self.declaration(tokens, span, is_decorated),
        }
    }

    /// Adds a statement that is no import, and gives its number and the names that it declares.
    fn declaration(&mut self, tokens: &[SourceToken<'t>], span: Span, is_decorated: bool) -> (u32, Vec<Span>) {
        let index = match statement::meaning(tokens) {
            Meaning::Function => self.found.add(DeclarationKind::Definition, span),
            Meaning::Class if !is_decorated && !self.runs_members(span) => {
                self.found.add(DeclarationKind::Definition, span)
            }
            Meaning::Type => self.found.add(DeclarationKind::Definition, Span { end: span.start, ..span }),
            _ => self.found.add(DeclarationKind::Statement, span),
        };
        let holders = statement::declared(tokens).unwrap_or_default();
        let names: Vec<Span> = holders.iter().flat_map(|holder| self.words(holder.span)).collect();
        names.iter().rev().for_each(|&name| self.declare(index, name));
        (index, names)
    }

    /// Whether a class may run code where it is defined: in a static field or block, a decorator or a computed key.
    fn runs_members(&self, class: Span) -> bool {
        let Some(outline) = self.outline.filter(|outline| outline.can_cut()) else { return true };
        let bodies = outline.inner_bodies(class, false);
        let starts = std::iter::once(class.start).chain(bodies.iter().map(|body| body.end));
        starts.zip(bodies.iter().map(|body| body.start).chain([class.end])).any(|(start, end)| {
            let text = &self.text[start as usize..end as usize];
            let runs = |(at, mark): (usize, &str)| {
                let key = || text[at..].split(']').next().unwrap_or_default();
                outline.may_be_code(start + at as u32) && (mark == "@" || key().contains(['(', '`']))
            };
            text.match_indices(['@', '[']).any(runs)
                || Words::new(self.text, self.outline, Span { start, end })
                    .any(|word| word.text == "static" && !self.is_inert_static(word.at))
        })
    }

    fn is_inert_static(&self, at: u32) -> bool {
        let is_built_in = |name: regex::Match| self.found.named(name.as_str()).is_empty();
        let member = INERT_STATIC.captures(&self.text[at as usize..]);
        member.is_some_and(|member| member.name("collection").is_none_or(is_built_in))
    }

    /// The pairs of `a, { b as c }, * as d`: the export that is taken, or None for all, and the name that it gets.
    fn clause(&mut self, tokens: &[SourceToken<'t>]) -> Vec<(Option<&'t str>, Span)> {
        let mut pairs = Vec::new();
        for part in tokens.split(|token| token.text == ",") {
            match *part {
                [SourceToken { text: "{", span, .. }] => self.specifiers(span, &mut pairs),
                [name] => pairs.push((Some("default"), name.span)),
                [.., name] => {
                    self.found.has_open_exports |= !statement::is_word(name.text);
                    pairs.push((None, name.span));
                }
                [] => {}
            }
        }
        pairs
    }

    fn specifiers(&mut self, braces: Span, pairs: &mut Vec<(Option<&'t str>, Span)>) {
        let (text, outline) = (self.text, self.outline);
        let is_code = |at: &u32| outline.is_none_or(|outline| outline.may_be_code(*at));
        let places = |marks: &'static [char]| {
            text[braces.range()].match_indices(marks).map(|(at, _)| braces.start + at as u32).filter(is_code)
        };
        // In `{ "a-b" as c }` the words are not the names.
        let has_strings = places(&['"', '\'']).next().is_some();
        self.found.has_open_exports |= has_strings;
        let mut start = braces.start;
        for end in places(&[',']).chain([braces.end]) {
            let words = self.words(Span { start, end });
            start = end;
            match words[..] {
                [.., name] if has_strings => pairs.push((None, name)),
                [name] => pairs.push((Some(&text[name.range()]), name)),
                [name, _, alias] => pairs.push((Some(&text[name.range()]), alias)),
                // `type A` and `type A as B`
                _ => {}
            }
        }
    }

    fn words(&self, span: Span) -> Vec<Span> {
        let words = Words::new(self.text, self.outline, span);
        words.map(|word| Span { start: word.at, end: word.at + word.text.len() as u32 }).collect()
    }

    fn declare(&mut self, index: u32, name: Span) {
        self.found.all[index as usize].name = name;
        self.found.names.entry(NameHash::of(&self.text[name.range()])).or_default().push(index);
    }

    fn export(&mut self, name: &str, index: u32) {
        self.found.exports.entry(NameHash::of(name)).or_default().push(index);
    }
}

/// Whether the tokens are a module's string, perhaps with attributes.
fn is_source(words: &[&str]) -> bool {
    matches!(words, ["\""] | ["\"", "with" | "assert", "{"])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::syntax::language::Grammar;

    fn read(text: &str, grammar: Grammar) -> Declarations {
        Declarations::new(text, Outline::new(text, grammar).as_ref())
    }

    fn mentioned(text: &str, index: u32) -> Vec<u32> {
        let (declarations, outline) = (read(text, Grammar::JavaScript), Outline::new(text, Grammar::JavaScript));
        let words = Words::new(text, outline.as_ref(), declarations.all[index as usize].span);
        declarations.mentions(index, |_| words).declarations.clone()
    }

    /// Whether the call `run()` in a text counts as code that runs when the module is loaded.
    fn runs_on_load(text: &str) -> bool {
        let (declarations, at) = (read(text, Grammar::TypeScript), text.find("run()").unwrap() as u32);
        declarations.all[declarations.at(at).start as usize].kind == DeclarationKind::Statement
    }

    #[test]
    fn code_in_a_function_or_a_method_waits_to_be_mentioned() {
        for text in [
            "export default async function* go<T>(a: T): Promise<{ a: T }> { run() }",
            "export const go: Go = async (a): Promise<void> => { run() };",
            "const go = <T>(a: T) =>\n  run()\n    .then(show)",
            "let go = function () { run() }",
            "const isWord = (text) => /^\\w+$/.test(text ?? '')\nfunction go() { run() }",
            "export abstract class Go extends Base<{ a: 1 }> { field = run(); list: string[] = [] }",
            "class Go { static readonly id = 'a b'; static #count = 0; static async *all<T>(a = 1) { run() } }",
            "class Go { static one?: Go; static last: Go | null = null; static all = new Map<1, { a; }>(); go() { run() } }",
        ] {
            assert!(!runs_on_load(text), "{text}");
        }
    }

    #[test]
    fn whatever_may_run_when_the_module_is_loaded_does() {
        for text in [
            "function go() {}\n(run())",
            "const go = () => {}\n;[run()]",
            "const go = () => 1, result = run()",
            "const go = (a) => a as List<string>\nrun()",
            "const go = run() || function () {}",
            "const go = (function () { run() })()",
            "type Go = List<string>\nrun()",
            "class Go extends run() {}",
            "class Go { static ready = run() }",
            "class Go { static one = new Go; constructor() { run() } }",
            "class Go { static ready: (a: List<1>) => void = run() }",
            "class Go { static go() { run() } static { this.go() } }",
            "class Go { static id = 'a' + run() + ';'; }",
            "class Go { static all: { a; b } = run(); }",
            "class Map {}\nclass Go { static all = new Map(); go() { run() } }",
            "class Go { [run()]() {} }",
            "@register\nclass Go { constructor() { run() } }",
        ] {
            assert!(runs_on_load(text), "{text}");
        }
    }

    #[test]
    fn a_mention_is_a_word_outside_comments_and_sentences_that_is_no_property() {
        let text = "let a, z\nlet b\nlet c\nlet d\nfunction go() { /* b */ x.c('a d'); return [...z] }";
        assert_eq!(mentioned(text, 4), [0]);
    }

    #[test]
    fn imports_and_exports_are_known_by_name() {
        let text = "import one, { a as b, type T, /* c, */ d } from './x'\nexport { b as e }\nexport * as all from './y'\n\
                    export const { f, g: h } = one, i = 2\nexport * from './z'";
        let declarations = read(text, Grammar::TypeScript);
        let kind = |found: &[u32]| found.first().map(|&index| declarations.all[index as usize].kind.clone());
        assert_eq!(kind(declarations.exported("e")), Some(DeclarationKind::Binding(Some("a".into()))));
        assert_eq!(kind(declarations.exported("all")), Some(DeclarationKind::Binding(None)));
        assert!(["f", "h", "i"].iter().all(|name| !declarations.exported(name).is_empty()));
        assert!(["T", "c", "a"].iter().all(|name| declarations.named(name).is_empty()));
        assert_eq!((declarations.stars.len(), declarations.has_open_exports), (1, false));
    }

    #[test]
    fn from_a_type_that_looks_like_jsx_on_all_is_one_statement_that_may_export_anything() {
        let text = "import { a } from './a'\nfunction show(b: <T>(c: T) => T) { return a }\nexport const z = 1";
        let declarations = read(text, Grammar::Tsx);
        assert_eq!(declarations.all[2].kind, DeclarationKind::Statement);
        assert_eq!((mentioned(text, 2), declarations.has_open_exports), (vec![1], true));
    }
}
