//! Reads JavaScript and TypeScript token by token, knowing just enough grammar to see where a statement ends.

use super::jsx;
use super::language::Grammar;
use super::scan::{is_word_byte, line_length, wide_space, word_length};
use crate::model::Span;

/// The parts of a text that can be told without parsing it.
#[derive(Default)]
pub struct Parts {
    /// Statements at every depth, each before those inside it.
    pub statements: Vec<Span>,
    /// What stands between the braces of each function and each declared type, at every depth, each before those inside it.
    pub bodies: Vec<Span>,
    /// Comments, strings that can be no key, and patterns that end in `$`, in order.
    pub prose: Vec<Span>,
    /// The tokens outside all brackets, as far as they are certain.
    pub top_level: Vec<TopToken>,
    /// Whether `top_level` goes on to the end of the text.
    pub is_top_level_whole: bool,
    /// Reading stopped at a `<` that may or may not start JSX, so `statements` and `bodies` are of no use.
    pub is_cut_short: bool,
}

/// A token outside all brackets. A pair of brackets with all that is in it counts as one.
#[derive(Clone, Copy)]
pub struct TopToken {
    pub span: Span,
    pub starts_line: bool,
    pub starts_statement: bool,
}

/// None for anything unbalanced.
pub fn read(text: &str, grammar: Grammar) -> Option<Parts> {
    // The type `<T>(a: T) => T` looks like an element that is never closed. What comes before it is certain all the same.
    read_with(text, grammar, true).or_else(|| read_with(text, grammar, false))
}

fn read_with(text: &str, grammar: Grammar, enters_jsx: bool) -> Option<Parts> {
    let mut lexer = Lexer {
        bytes: text.as_bytes(),
        allows_jsx: grammar != Grammar::TypeScript,
        enters_jsx,
        is_cut_short: false,
        top_level: Vec::new(),
        has_types: grammar.has_types(),
        at: if text.starts_with("#!") { line_length(text.as_bytes()) } else { 0 },
        last: Token::Start,
        last_end: 0,
        on_new_line: false,
        group: Group::new(Kind::Block),
        outer: Vec::new(),
        statements: Vec::new(),
        bodies: Vec::new(),
        prose: Vec::new(),
        is_sure: true,
    };
    let is_whole = lexer.run().is_some();
    let Lexer { statements, bodies, prose, top_level, is_cut_short, is_sure, .. } = lexer;
    let is_top_level_whole = is_whole && is_sure;
    (is_whole || is_cut_short).then_some(Parts {
        statements,
        bodies,
        prose,
        top_level,
        is_top_level_whole,
        is_cut_short,
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    /// A statement may start here: after `;` or the `{` of a block.
    Start,
    BlockEnd,
    /// A value has ended, so `/` divides.
    Value,
    CloseParen,
    /// The `)` of an `if`, `for` or `while`.
    CloseCondition,
    /// `else`, `try` and the like: a `{` opens a block.
    BeforeBlock,
    Arrow,
    /// `if`, `for`, `while` or `catch`.
    BeforeCondition,
    Dot,
    Greater,
    Operator,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Block,
    /// Braces that hold no statements: an object, a class, a type.
    Braces,
    Paren,
    Condition,
    Bracket,
    Placeholder,
    /// The braces of an expression in JSX.
    InJsx(jsx::Position),
}

struct Group {
    kind: Kind,
    /// The statement that is open in a block.
    statement: Option<usize>,
    /// The entry of `bodies`, where the block is a function's.
    body: Option<usize>,
    /// `class` or `switch` came: the next braces are its body.
    awaits_body: bool,
    /// `):` came: braces after a type are a function's body.
    in_return_type: bool,
    /// The statement declares a type, so its braces hold nothing that runs.
    declares_type: bool,
}

impl Group {
    fn new(kind: Kind) -> Self {
        Self { kind, statement: None, body: None, awaits_body: false, in_return_type: false, declares_type: false }
    }
}

struct Lexer<'a> {
    bytes: &'a [u8],
    allows_jsx: bool,
    enters_jsx: bool,
    is_cut_short: bool,
    top_level: Vec<TopToken>,
    has_types: bool,
    at: usize,
    last: Token,
    last_end: usize,
    on_new_line: bool,
    group: Group,
    outer: Vec<Group>,
    statements: Vec<Span>,
    bodies: Vec<Span>,
    prose: Vec<Span>,
    /// No `/` so far was both open to two readings and followed by something that they would read differently.
    is_sure: bool,
}

impl Lexer<'_> {
    fn run(&mut self) -> Option<()> {
        self.last_end = self.at;
        while let Some(&byte) = self.bytes.get(self.at) {
            match (byte, self.bytes.get(self.at + 1)) {
                (b'\n' | b'\r', _) => (self.on_new_line, self.at) = (true, self.at + 1),
                (b' ' | b'\t', _) => self.at += self.bytes[self.at..].iter().take_while(|&&next| next == byte).count(),
                (b'/', Some(b'/')) => self.comment(line_length(&self.bytes[self.at..])),
                (b'/', Some(b'*')) => self.comment(self.comment_length()?),
                _ => {
                    let (start, is_top, statements) = (self.at, self.outer.is_empty(), self.statements.len());
                    self.last = self.token(byte)?;
                    if self.is_sure && is_top {
                        let starts_statement = self.statements.len() > statements;
                        let span = Span::new(start, self.at);
                        self.top_level.push(TopToken { span, starts_line: self.on_new_line, starts_statement });
                    } else if self.is_sure
                        && self.outer.is_empty()
                        && let Some(brackets) = self.top_level.last_mut()
                    {
                        brackets.span.end = self.at as u32;
                    }
                    (self.last_end, self.on_new_line) = (self.at, false);
                }
            }
        }
        self.end_statement();
        self.outer.is_empty().then_some(())
    }

    fn comment(&mut self, length: usize) {
        self.prose.extend(self.is_sure.then_some(Span::new(self.at, self.at + length)));
        self.at += length;
    }

    /// The text of a string or a template ends here. One word may be a key, and one sentence is a load form.
    fn text_from(&mut self, start: usize) {
        let text = &self.bytes[start..self.at];
        let is_prose = memchr::memchr2(b' ', b'(', text).is_some() || text.ends_with(b"$`");
        if self.is_sure && is_prose && !text.starts_with(b"return import(") {
            self.prose.push(Span::new(start, self.at));
        }
    }

    /// Whether the `/` that was just passed may be misread, so that a quote or a comment is found or missed after it.
    fn is_doubtful_slash(&self) -> bool {
        const NEARBY: usize = 256;
        let before = &self.bytes[..self.last_end];
        let is_plain = match self.last {
            Token::Value => !self.on_new_line && !before.ends_with(b"}") && !before.ends_with(b"!"),
            Token::CloseParen => !self.on_new_line,
            Token::Arrow => true,
            _ => before.last().is_some_and(|byte| b"(,=:[&|?;{!".contains(byte)) || before.ends_with(b"return"),
        };
        if is_plain {
            return false;
        }
        let rest = &self.bytes[self.at..self.bytes.len().min(self.at + NEARBY)];
        let line = &rest[..line_length(rest)];
        let opens = |byte: &u8| matches!(byte, b'"' | b'\'' | b'`' | b'*');
        line.len() == NEARBY || line.iter().any(opens) || line.iter().filter(|&&byte| byte == b'/').count() > 1
    }

    fn comment_length(&self) -> Option<usize> {
        let rest = &self.bytes[self.at + 2..];
        memchr::memchr_iter(b'/', rest).find(|&slash| rest[..slash].last() == Some(&b'*')).map(|slash| slash + 3)
    }

    fn token(&mut self, byte: u8) -> Option<Token> {
        let bytes = self.bytes;
        let rest = &bytes[self.at..];
        let (length, is_ascii) = if is_word_byte(byte) || !byte.is_ascii() { word_length(rest) } else { (0, true) };
        let word = &rest[..length];
        if self.group.kind == Kind::Block && byte != b'}' && self.starts_statement(word) {
            self.end_statement();
            self.group.statement = Some(self.statements.len());
            self.statements.push(Span::new(self.last_end, self.last_end));
            let declaration = rest.strip_prefix(b"export ").unwrap_or(rest);
            self.group.declares_type =
                self.has_types && (declaration.starts_with(b"interface ") || declaration.starts_with(b"type "));
        }
        self.at += length.max(1);
        if length > 0 {
            let has_space = !is_ascii && (0..length).any(|at| wide_space(&word[at..]) > 0);
            return (!has_space).then(|| self.word(word));
        }
        let after_value = matches!(self.last, Token::Value | Token::CloseParen);
        let next = rest.get(1).copied().unwrap_or(0);
        if matches!(rest, [b'<', b'!', b'-', b'-', ..] | [b'-', b'-', b'>', ..])
            || byte == b'/' && self.is_doubtful_slash()
        {
            self.is_sure = false;
        }
        Some(match byte {
            b'"' | b'\'' => self.string(byte)?,
            b'`' => self.template()?,
            b'/' if !after_value => self.regex()?,
            b'<' if next == b'<' => self.skip(Token::Operator),
            b'<' if self.allows_jsx && !after_value && !jsx::starts_type_parameters(rest) => {
                self.is_cut_short = !self.enters_jsx;
                self.enters_jsx.then(|| self.jsx(jsx::Position::FIRST_TAG))??
            }
            b'(' if self.last == Token::BeforeCondition => self.open(Kind::Condition),
            b'(' => self.open(Kind::Paren),
            b'[' => self.open(Kind::Bracket),
            b'{' => self.open_brace(),
            b')' | b']' | b'}' => self.close(byte)?,
            b'=' if next == b'>' => self.skip(Token::Arrow),
            b'+' | b'-' if next == byte => self.skip(if after_value { Token::Value } else { Token::Operator }),
            b'!' if after_value && !self.on_new_line && next != b'=' => Token::Value,
            b'.' => Token::Dot,
            b'>' => Token::Greater,
            b':' | b';' | b'=' => {
                self.group.in_return_type = byte == b':' && self.last == Token::CloseParen;
                self.group.awaits_body &= byte == b'=';
                if byte == b';' { Token::Start } else { Token::Operator }
            }
            b'\\' => return None,
            _ => Token::Operator,
        })
    }

    fn starts_statement(&self, word: &[u8]) -> bool {
        if self.group.statement.is_none() {
            return true;
        }
        let is_keyword = || {
            matches!(
                word,
                b"import"
                    | b"export"
                    | b"const"
                    | b"let"
                    | b"var"
                    | b"function"
                    | b"async"
                    | b"class"
                    | b"interface"
                    | b"type"
                    | b"if"
                    | b"for"
                    | b"try"
                    | b"return"
                    | b"await"
                    | b"throw"
                    | b"switch"
            )
        };
        let continues = || {
            matches!(word, b"" | b"else" | b"catch" | b"finally" | b"while" | b"as" | b"in" | b"of")
                || matches!(word, b"instanceof" | b"satisfies" | b"extends" | b"implements" | b"from" | b"with")
        };
        match self.last {
            Token::Start => !matches!(word, b"else" | b"while"),
            Token::BlockEnd => is_keyword() || !continues(),
            Token::Value | Token::CloseParen => self.on_new_line && (is_keyword() || !continues()),
            _ => false,
        }
    }

    fn end_statement(&mut self) {
        if let Some(open) = self.group.statement.take() {
            self.statements[open].end = self.last_end as u32;
            (self.group.awaits_body, self.group.in_return_type, self.group.declares_type) = (false, false, false);
        }
    }

    fn word(&mut self, word: &[u8]) -> Token {
        if self.last == Token::Dot {
            return Token::Value;
        }
        match word {
            b"if" | b"for" | b"while" | b"catch" => Token::BeforeCondition,
            b"with" if self.bytes[self.at..].trim_ascii_start().starts_with(b"(") => Token::BeforeCondition,
            b"await" if self.last == Token::BeforeCondition => Token::BeforeCondition,
            b"else" | b"try" | b"finally" | b"do" => Token::BeforeBlock,
            b"class" | b"switch" => {
                self.group.awaits_body = true;
                Token::Operator
            }
            b"return" | b"typeof" | b"instanceof" | b"in" | b"of" | b"new" | b"delete" | b"throw" | b"case"
            | b"yield" | b"await" | b"default" | b"export" | b"import" | b"const" | b"let" | b"var" | b"function"
            | b"async" | b"extends" | b"as" | b"satisfies" | b"from" => Token::Operator,
            b"void" if !self.group.in_return_type => Token::Operator,
            _ => Token::Value,
        }
    }

    fn skip(&mut self, token: Token) -> Token {
        self.at += 1;
        token
    }

    fn open(&mut self, kind: Kind) -> Token {
        self.outer.push(std::mem::replace(&mut self.group, Group::new(kind)));
        if kind == Kind::Block { Token::Start } else { Token::Operator }
    }

    fn open_brace(&mut self) -> Token {
        let is_function = match self.last {
            Token::CloseParen | Token::Arrow => true,
            Token::Value | Token::Greater => self.group.in_return_type,
            _ => false,
        };
        let is_block =
            is_function || matches!(self.last, Token::CloseCondition | Token::BeforeBlock | Token::BeforeCondition);
        // After `extends` or `<`, the braces are a type or a value, and the body is still to come.
        let is_body = self.group.awaits_body && self.last != Token::Operator;
        self.group.awaits_body &= !is_body;
        self.group.in_return_type &= !is_block;
        let is_type = self.group.declares_type;
        let token = self.open(if is_block && !is_body { Kind::Block } else { Kind::Braces });
        if is_function && !is_body || is_type {
            self.group.body = Some(self.bodies.len());
            self.bodies.push(Span::new(self.at, self.at));
        }
        token
    }

    fn close(&mut self, byte: u8) -> Option<Token> {
        self.end_statement();
        let closed = std::mem::replace(&mut self.group, self.outer.pop()?);
        if let Some(body) = closed.body {
            self.bodies[body].end = self.at as u32 - 1;
        }
        match (closed.kind, byte) {
            (Kind::Block, b'}') => Some(Token::BlockEnd),
            (Kind::Braces, b'}') | (Kind::Bracket, b']') => Some(Token::Value),
            (Kind::Paren, b')') => Some(Token::CloseParen),
            (Kind::Condition, b')') => Some(Token::CloseCondition),
            (Kind::Placeholder, b'}') => self.template(),
            (Kind::InJsx(position), b'}') => self.jsx(position),
            _ => None,
        }
    }

    fn string(&mut self, quote: u8) -> Option<Token> {
        let start = self.at;
        loop {
            self.at += memchr::memchr3(quote, b'\\', b'\n', self.bytes.get(self.at..)?)? + 1;
            match self.bytes[self.at - 1] {
                b'\\' => self.at += if self.bytes[self.at..].starts_with(b"\r\n") { 2 } else { 1 },
                b'\n' => return None,
                _ => {
                    self.text_from(start);
                    return Some(Token::Value);
                }
            }
        }
    }

    fn template(&mut self) -> Option<Token> {
        let start = self.at;
        loop {
            self.at += memchr::memchr3(b'`', b'\\', b'$', self.bytes.get(self.at..)?)? + 1;
            match self.bytes[self.at - 1..] {
                [b'`', ..] => {
                    self.text_from(start);
                    return Some(Token::Value);
                }
                [b'\\', ..] => self.at += 1,
                [b'$', b'{', ..] => {
                    self.text_from(start);
                    self.at += 1;
                    return Some(self.open(Kind::Placeholder));
                }
                _ => {}
            }
        }
    }

    fn jsx(&mut self, position: jsx::Position) -> Option<Token> {
        let start = self.at;
        let (length, inside) = jsx::skip_markup(&self.bytes[start..], position)?;
        self.at += length;
        Some(inside.map_or(Token::Value, |position| self.open(Kind::InJsx(position))))
    }

    fn regex(&mut self) -> Option<Token> {
        let mut in_class = false;
        loop {
            self.at += 1;
            match *self.bytes.get(self.at - 1)? {
                b'\\' => self.at += 1,
                b'[' => in_class = true,
                b']' => in_class = false,
                b'/' if !in_class => return Some(Token::Value),
                b'\n' | b'\r' => return None,
                _ => {}
            }
        }
    }
}
