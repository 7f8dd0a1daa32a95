//! Make's variables, and their expansion. A variable that is set under an undecided `ifeq` has several values.

use rustc_hash::{FxHashMap, FxHashSet};

use super::super::command::{RecipeCommand, RecipeLine, TOO_LARGE};
use super::words::{self, split_outside};
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::shell::{self, Process, Surroundings};
use crate::model::limits;

#[derive(Clone)]
pub struct MakeAssignment {
    pub name: String,
    /// `=`, `:=`, `+=`, `?=` or `!=`.
    pub operator: String,
    pub value: String,
    /// False under a condition that could not be decided.
    pub is_certain: bool,
}

pub struct Variables<'a> {
    /// Each value as it is written, before expansion.
    values: FxHashMap<String, Vec<String>>,
    /// Those given on the command line, which a Makefile cannot change.
    pub fixed: FxHashSet<String>,
    pub exported: Vec<String>,
    pub exports_all: bool,
    pub unexported: Vec<String>,
    process: &'a Process,
    root: &'a str,
    /// The line that is being read.
    pub place: RecipeLine,
    /// All that runs. `$(shell …)` adds to it while a line expands.
    pub commands: Vec<(RecipeLine, RecipeCommand)>,
    depth: usize,
    expanded_bytes: usize,
}

fn any() -> Vec<String> {
    vec![ANY_TEXT.to_owned()]
}

impl<'a> Variables<'a> {
    pub fn new(process: &'a Process, root: &'a str) -> Self {
        Self {
            values: FxHashMap::default(),
            fixed: FxHashSet::default(),
            exported: Vec::new(),
            exports_all: false,
            unexported: Vec::new(),
            process,
            root,
            place: RecipeLine::default(),
            commands: Vec::new(),
            depth: 0,
            expanded_bytes: 0,
        }
    }

    pub fn unreadable(&mut self, reason: &str) {
        let entry = (self.place.clone(), RecipeCommand::Unreadable(reason.to_owned()));
        if self.commands.last() != Some(&entry) {
            self.commands.push(entry);
        }
    }

    /// Gives a variable a text that needs no expansion, and returns what it held.
    pub fn set(&mut self, name: &str, text: &str) -> Option<Vec<String>> {
        self.values.insert(name.to_owned(), vec![text.replace('$', "$$")])
    }

    pub fn get(&self, name: &str) -> Option<Vec<String>> {
        self.values.get(name).cloned()
    }

    pub fn restore(&mut self, name: &str, values: Option<Vec<String>>) {
        self.values.remove(name);
        self.values.extend(values.map(|values| (name.to_owned(), values)));
    }

    pub fn assign(&mut self, MakeAssignment { name, operator, value, is_certain }: &MakeAssignment) {
        let inherited = || Some(vec![self.process.variable(name)?.replace('$', "$$")]);
        let old = self.get(name).or_else(inherited);
        let expanded = |texts: Vec<String>| texts.iter().map(|text| text.replace('$', "$$")).collect();
        let mut values: Vec<String> = match (operator.as_str(), &old) {
            ("?=", Some(old)) => old.clone(),
            ("=" | "?=", _) => vec![value.clone()],
            ("+=", old) => {
                // A simple variable expands what is added at once, and so runs its `$(shell …)`.
                if value.contains("shell") {
                    self.expand(value);
                }
                old.as_deref().unwrap_or(&[String::new()]).iter().map(|old| format!("{old} {value}")).collect()
            }
            ("!=", _) => expanded(self.function("shell", value)),
            _ => expanded(self.expand(value)),
        };
        if self.fixed.contains(name) {
            return;
        }
        if !is_certain {
            values.extend(old.unwrap_or_else(|| vec![String::new()]));
        }
        let values = self.bounded(values);
        self.values.insert(name.clone(), values);
    }

    /// The process of a recipe.
    pub fn environment(&mut self) -> Process {
        let mut process = self.process.clone();
        // A variable that came from the environment goes back there with the Makefile's value.
        let is_passed = |name: &&String| {
            self.exports_all
                || self.fixed.contains(*name)
                || self.exported.contains(name)
                || self.process.variable(name).is_some()
        };
        let mut names: Vec<String> = self.values.keys().filter(is_passed).cloned().collect();
        names.sort_unstable();
        for name in names {
            let values = self.reference(&name);
            process
                .set_variable(&name, &if let [value] = &values[..] { value.clone() } else { pattern::widen(&values) });
        }
        process.doubt_variables(|name| self.unexported.iter().any(|names| pattern::matches(names, name)));
        process
    }

    fn bounded(&mut self, mut texts: Vec<String>) -> Vec<String> {
        texts.sort_unstable();
        texts.dedup();
        self.expanded_bytes += texts.iter().map(|text| text.len() + 16).sum::<usize>();
        if texts.len() > limits::COMBINATIONS || self.expanded_bytes > limits::RECIPE_BYTES {
            self.unreadable(TOO_LARGE);
            return any();
        }
        texts
    }

    fn joined(&mut self, left: &[String], joint: &str, right: &[String]) -> Vec<String> {
        self.bounded(left.iter().flat_map(|a| right.iter().map(move |b| [a, joint, b].concat())).collect())
    }

    /// Every text that `text` may expand to.
    pub fn expand(&mut self, text: &str) -> Vec<String> {
        if self.depth >= limits::RECIPE_DEPTH || self.expanded_bytes > limits::RECIPE_BYTES {
            self.unreadable(TOO_LARGE);
            return any();
        }
        self.depth += 1;
        let (mut texts, mut rest) = (vec![String::new()], text);
        while let Some((literal, after)) = rest.split_once('$') {
            let (inner, later) = split_reference(after);
            let values = if inner == "$" { vec!["$".to_owned()] } else { self.reference(inner) };
            (texts, rest) = (self.joined(&texts, literal, &values), later);
        }
        self.depth -= 1;
        texts.into_iter().map(|text| text + rest).collect()
    }

    /// The values of `$(inner)`.
    pub fn reference(&mut self, inner: &str) -> Vec<String> {
        if let Some(at) = words::find_outside(inner, &[' ', '\t', ':']).filter(|&at| !inner[at..].starts_with(':')) {
            return self.function(&inner[..at], inner[at..].trim_start());
        }
        // `$(FILES:.ts=.js)`
        if let Some((name, (from, to))) =
            split_outside(inner, ':').and_then(|(name, change)| Some((name, split_outside(change, '=')?)))
        {
            let start = if from.contains('%') { "" } else { "%" };
            return self.function("patsubst", &format!("{start}{from},{start}{to},$({name})"));
        }
        let mut texts = Vec::new();
        for name in self.expand(inner) {
            match self.get(&name) {
                Some(values) => values.iter().for_each(|value| texts.extend(self.expand(value))),
                None => texts.push(self.process.variable(&name).unwrap_or(ANY_TEXT).to_owned()),
            }
        }
        self.bounded(texts)
    }

    fn function(&mut self, name: &str, text: &str) -> Vec<String> {
        let most = match name {
            "call" | "and" | "or" => usize::MAX,
            "subst" | "patsubst" | "foreach" | "if" | "wordlist" => 3,
            "addprefix" | "addsuffix" | "filter" | "filter-out" | "findstring" | "word" | "join" => 2,
            _ => 1,
        };
        let (mut args, mut rest) = (Vec::new(), text);
        while let Some((arg, later)) = split_outside(rest, ',').filter(|_| args.len() + 1 < most) {
            args.push(arg);
            rest = later;
        }
        args.push(rest);
        let texts = match (name, &args[..]) {
            ("if", [condition, branches @ ..]) => {
                self.expand(condition);
                [0, 1].iter().flat_map(|&at| self.expand(branches.get(at).unwrap_or(&""))).collect()
            }
            ("and" | "or", _) => {
                args.iter().chain((name == "and").then_some(&"")).flat_map(|arg| self.expand(arg)).collect()
            }
            ("foreach", [variable, list, body]) => {
                self.expand(list).iter().flat_map(|list| self.for_each(variable.trim(), list, body)).collect()
            }
            _ => self.argument_lists(&args).iter().flat_map(|args| self.apply(name, args)).collect(),
        };
        self.bounded(texts)
    }

    fn argument_lists(&mut self, args: &[&str]) -> Vec<Vec<String>> {
        const BREAK: &str = "\0";
        let mut lists = vec![String::new()];
        for arg in args {
            let values = self.expand(arg);
            lists = self.joined(&lists, BREAK, &values);
        }
        lists.iter().map(|list| list.split(BREAK).skip(1).map(str::to_owned).collect()).collect()
    }

    fn for_each(&mut self, variable: &str, list: &str, body: &str) -> Vec<String> {
        let (outer, mut texts) = (self.get(variable), vec![String::new()]);
        for word in list.split_whitespace() {
            self.set(variable, word);
            let values = self.expand(body);
            texts = self.joined(&texts, " ", &values);
        }
        self.restore(variable, outer);
        texts
    }

    fn apply(&mut self, function: &str, args: &[String]) -> Vec<String> {
        match (function, args) {
            ("shell", [line]) => {
                self.commands.push((self.place.clone(), RecipeCommand::Shell(line.clone(), self.process.clone())));
                vec![self.output_of(line)]
            }
            ("wildcard", [globs]) if globs.contains('*') => vec![pattern::of_glob(globs)],
            ("wildcard", [files]) => vec![files.clone(), String::new()],
            ("call", [name, values @ ..]) => {
                let value = |at: usize| values.get(at - 1).map_or("", String::as_str);
                let outer: Vec<_> = (1..10).map(|at| self.set(&at.to_string(), value(at))).collect();
                let texts = self.reference(name.trim());
                (1..10).zip(outer).for_each(|(at, values)| self.restore(&at.to_string(), values));
                texts
            }
            _ => words::apply(function, args, &self.process.cwd).map_or_else(
                || {
                    self.unreadable(&format!("uses Make's function `{function}`, which guardlint does not read"));
                    any()
                },
                |text| vec![text],
            ),
        }
    }

    /// What a command prints, as far as the shell reader knows it: the paths from `pwd` or `find`, for example.
    fn output_of(&self, line: &str) -> String {
        let around = Surroundings { own_path: "sh", root: self.root, sourced: &|_| None };
        let last = shell::read(&format!(": $({line})"), self.process, around).pop().and_then(|last| last.invocation);
        last.filter(|last| last.words[0] == ":").map_or(ANY_TEXT.to_owned(), |last| last.words[1..].join(" "))
    }
}

/// Splits the text after a `$` into what it refers to and what follows: `(A) b` gives `A` and ` b`.
fn split_reference(text: &str) -> (&str, &str) {
    let (open, close) = match text.chars().next() {
        Some('(') => ('(', ')'),
        Some('{') => ('{', '}'),
        first => return text.split_at(first.map_or(0, char::len_utf8)),
    };
    let mut depth = 0;
    let end = text.find(|c| {
        depth += i32::from(c == open) - i32::from(c == close);
        depth == 0
    });
    end.map_or((&text[1..], ""), |end| (&text[1..end], &text[end + 1..]))
}
