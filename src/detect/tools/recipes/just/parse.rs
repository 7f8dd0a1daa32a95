//! The grammar of a justfile.

use crate::model::limits;

pub enum Expression {
    Text(String),
    Backticks(String),
    Name(String),
    Call(String, Vec<Expression>),
    /// `a + b` or `a / b`, with the text between the parts.
    Joined(Vec<(&'static str, Expression)>),
    /// The branches of an `if`, or the sides of `||`, after the values that are only tested.
    Either {
        tested: Vec<Expression>,
        branches: Vec<Expression>,
    },
}

pub struct Parameter {
    pub name: String,
    pub default: Option<Expression>,
    pub is_variadic: bool,
    pub is_exported: bool,
}

pub struct JustRecipe {
    pub name: String,
    pub attributes: Vec<(String, Vec<Expression>)>,
    pub parameters: Vec<Parameter>,
    pub dependencies: Vec<(String, Vec<Expression>)>,
    /// The lines with their numbers, without the indentation that they share.
    pub body: Vec<(u32, Expression)>,
}

pub enum JustItem {
    Setting(String, Vec<Expression>),
    Assignment { name: String, value: Expression, is_exported: bool },
    Unexport(String),
    Alias(String, String),
    Import { path: String, is_optional: bool },
    Module(String, Option<String>),
    Recipe(JustRecipe),
}

/// The items with their line numbers. The error is the number of a line that cannot be read.
pub fn parse(text: &str) -> Result<Vec<(u32, JustItem)>, u32> {
    let (mut cursor, mut items, mut attributes) = (Cursor { rest: text, line: 1, depth: 0 }, Vec::new(), Vec::new());
    loop {
        cursor.skip_lines();
        let line = cursor.line;
        if cursor.rest.is_empty() {
            return Ok(items);
        } else if cursor.eat("[") {
            attributes.extend(cursor.list("]", Cursor::attribute).ok_or(line)?);
        } else {
            items.extend(cursor.item(std::mem::take(&mut attributes)).ok_or(line)?.map(|item| (line, item)));
        }
    }
}

#[derive(Clone, Copy)]
struct Cursor<'a> {
    rest: &'a str,
    line: u32,
    /// How many brackets are open. Inside one, a line end is a space.
    depth: usize,
}

impl<'a> Cursor<'a> {
    fn advance(&mut self, length: usize) -> &'a str {
        let (passed, rest) = self.rest.split_at(length);
        (self.rest, self.line) = (rest, self.line + passed.matches('\n').count() as u32);
        passed
    }

    fn take_while(&mut self, fits: impl Fn(char) -> bool) -> &'a str {
        self.advance(self.rest.find(|c| !fits(c)).unwrap_or(self.rest.len()))
    }

    fn skip_lines(&mut self) {
        self.take_while(char::is_whitespace);
        while self.rest.starts_with('#') {
            self.take_while(|c| c != '\n');
            self.take_while(char::is_whitespace);
        }
    }

    fn skip_spaces(&mut self) {
        if self.depth > 0 {
            return self.skip_lines();
        }
        self.take_while(|c| c == ' ' || c == '\t');
        while self.rest.starts_with("\\\n") {
            self.advance(2);
            self.take_while(|c| c == ' ' || c == '\t');
        }
    }

    fn eat(&mut self, token: &str) -> bool {
        self.skip_spaces();
        self.rest.starts_with(token) && !self.advance(token.len()).is_empty()
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    fn at_line_end(&mut self) -> bool {
        self.skip_spaces();
        self.rest.is_empty() || self.rest.starts_with(['\n', '#'])
    }

    fn name(&mut self) -> Option<String> {
        self.skip_spaces();
        let name = self.take_while(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
        (!name.is_empty()).then(|| name.to_owned())
    }

    /// A name, or `module::name`.
    fn path(&mut self) -> Option<String> {
        let mut path = self.name()?;
        while self.eat("::") {
            path = format!("{path}::{}", self.name()?);
        }
        Some(path)
    }

    /// Elements up to the closing bracket, with or without commas between them.
    fn list<T>(&mut self, close: &str, element: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        self.depth += 1;
        let mut elements = Vec::new();
        while !self.eat(close) {
            (self.depth < limits::RECIPE_DEPTH).then_some(())?;
            elements.push(element(self)?);
            self.eat(",");
        }
        self.depth -= 1;
        Some(elements)
    }

    fn attribute(&mut self) -> Option<(String, Vec<Expression>)> {
        let name = self.name()?;
        let argument = |cursor: &mut Self| {
            cursor.expression().and_then(|key| if cursor.eat("=") { cursor.expression() } else { Some(key) })
        };
        let values = match () {
            () if self.eat("(") => self.list(")", argument)?,
            () if self.eat(":") => vec![self.expression()?],
            () => Vec::new(),
        };
        Some((name, values))
    }

    /// The inner None is an item that changes nothing here.
    fn item(&mut self, attributes: Vec<(String, Vec<Expression>)>) -> Option<Option<JustItem>> {
        // A recipe may have the name of a keyword.
        let mut ahead = *self;
        if let Some(item) = ahead.statement().filter(|_| ahead.at_line_end()) {
            *self = ahead;
            return Some(item);
        }
        self.recipe(attributes).map(|recipe| Some(JustItem::Recipe(recipe)))
    }

    fn statement(&mut self) -> Option<Option<JustItem>> {
        let word = self.name()?;
        if self.eat(":=") {
            return Some(Some(JustItem::Assignment { name: word, value: self.expression()?, is_exported: false }));
        }
        let is_optional = self.eat("?");
        Some(Some(match word.as_str() {
            "import" => JustItem::Import { path: self.string()?, is_optional },
            "mod" => JustItem::Module(self.name()?, self.string()),
            "unexport" => JustItem::Unexport(self.name()?),
            "set" => match (self.name()?, self.eat(":=")) {
                (name, false) => JustItem::Setting(name, Vec::new()),
                (name, true) if self.eat("[") => JustItem::Setting(name, self.list("]", Self::expression)?),
                (name, true) => JustItem::Setting(name, vec![self.expression()?]),
            },
            "alias" => JustItem::Alias(self.name().filter(|_| self.eat(":="))?, self.path()?),
            "export" | "eager" => {
                let name = self.name().filter(|_| self.eat(":="))?;
                JustItem::Assignment { name, value: self.expression()?, is_exported: word == "export" }
            }
            _ => return None,
        }))
    }

    fn recipe(&mut self, attributes: Vec<(String, Vec<Expression>)>) -> Option<JustRecipe> {
        self.eat("@");
        let (name, mut parameters, mut dependencies) = (self.name()?, Vec::new(), Vec::new());
        while !self.eat(":") {
            let (is_variadic, is_exported, name) = (self.eat("*") || self.eat("+"), self.eat("$"), self.name()?);
            let default = if self.eat("=") { Some(self.value()?) } else { None };
            parameters.push(Parameter { name, default, is_variadic, is_exported });
        }
        while !self.at_line_end() {
            self.eat("&&");
            let has_arguments = self.eat("(");
            dependencies
                .push((self.path()?, if has_arguments { self.list(")", Self::expression)? } else { Vec::new() }));
        }
        self.take_while(|c| c != '\n');
        let (mut body, mut indentation) = (Vec::new(), None);
        while self.rest.starts_with("\n\n") || self.rest.starts_with("\n ") || self.rest.starts_with("\n\t") {
            self.advance(1);
            let (number, line) = (self.line, self.take_while(|c| c != '\n'));
            if !line.trim().is_empty() {
                let shared = *indentation.get_or_insert(&line[..line.len() - line.trim_start().len()]);
                body.push((number, interpolated(line.strip_prefix(shared).unwrap_or(line))?));
            }
        }
        Some(JustRecipe { name, attributes, parameters, dependencies, body })
    }

    fn expression(&mut self) -> Option<Expression> {
        let mut branches = vec![self.joined()?];
        while self.eat("||") || self.eat("&&") {
            branches.push(self.joined()?);
        }
        if branches.len() == 1 { branches.pop() } else { Some(Expression::Either { tested: Vec::new(), branches }) }
    }

    fn joined(&mut self) -> Option<Expression> {
        let mut parts = vec![(if self.eat("/") { "/" } else { "" }, self.value()?)];
        while let Some(joint) = ["+", "/"].into_iter().find(|joint| self.eat(joint)) {
            parts.push((joint.trim_start_matches('+'), self.value()?));
        }
        Some(Expression::Joined(parts))
    }

    fn value(&mut self) -> Option<Expression> {
        if self.eat("(") {
            return self.list(")", Self::expression)?.pop();
        }
        if let Some(fence) = ["```", "`"].into_iter().find(|fence| self.eat(fence)) {
            let command = self.advance(self.rest.find(fence)?).to_owned();
            return self.expect(fence).map(|()| Expression::Backticks(command));
        }
        if let Some(text) = self.string() {
            return Some(Expression::Text(text));
        }
        match self.name()? {
            name if name == "if" => self.conditional(),
            name if self.rest.starts_with('(') && self.eat("(") => {
                Some(Expression::Call(name, self.list(")", Self::expression)?))
            }
            // A string with a prefix, such as `x'~/bin'`, is expanded in ways that are not followed.
            _ if self.rest.starts_with(['\'', '"']) => {
                self.string().map(|_| Expression::Call(String::new(), Vec::new()))
            }
            name => Some(Expression::Name(name)),
        }
    }

    /// What follows an `if`, with each `else if`.
    fn conditional(&mut self) -> Option<Expression> {
        self.depth += 1;
        (self.depth < limits::RECIPE_DEPTH).then_some(())?;
        let (mut tested, mut branches) = (Vec::new(), Vec::new());
        while tested.is_empty() || self.eat("if") {
            tested.push(self.expression()?);
            ["==", "!=", "=~", "!~"].into_iter().find(|operator| self.eat(operator))?;
            tested.push(self.expression().filter(|_| self.eat("{"))?);
            branches.extend(self.list("}", Self::expression).filter(|_| self.eat("else"))?);
        }
        self.expect("{")?;
        branches.extend(self.list("}", Self::expression)?);
        self.depth -= 1;
        Some(Expression::Either { tested, branches })
    }

    fn string(&mut self) -> Option<String> {
        let quote = ["'''", "\"\"\"", "'", "\""].into_iter().find(|quote| self.eat(quote))?;
        let mut text = String::new();
        while !self.rest.starts_with(quote) {
            let escapes = quote.starts_with('"') && self.rest.starts_with('\\');
            self.advance(usize::from(escapes));
            let c = self.rest.chars().next()?;
            self.advance(c.len_utf8());
            text.push(match c {
                'n' if escapes => '\n',
                't' | '\n' if escapes => ' ',
                c => c,
            });
        }
        self.advance(quote.len());
        Some(text)
    }
}

/// A line of a recipe, with its `{{…}}` parts.
fn interpolated(mut line: &str) -> Option<Expression> {
    let mut parts = Vec::new();
    while let Some((literal, after)) = line.split_once("{{") {
        parts.push(("", Expression::Text(literal.to_owned())));
        let mut cursor = Cursor { rest: after, line: 1, depth: 0 };
        if after.starts_with("{{") && cursor.eat("{{") {
            parts.push(("", Expression::Text("{{".to_owned())));
        } else {
            parts.push(("", cursor.expression().filter(|_| cursor.eat("}}"))?));
        }
        line = cursor.rest;
    }
    parts.push(("", Expression::Text(line.to_owned())));
    Some(Expression::Joined(parts))
}
