//! Reads a Makefile, and those that it includes, into rules and variables.

use super::super::command::{ReadFile, RecipeLine, with_plain_line_ends};
use super::variables::{MakeAssignment, Variables};
use super::words::{find_outside, split_outside};
use crate::detect::pattern;
use crate::detect::shell::is_among;
use crate::model::{limits, path};

#[derive(Default)]
pub struct MakeRule {
    pub targets: Vec<String>,
    /// The middle part of `a.png b.png: %.png: %.html`.
    pub shape: Option<String>,
    pub prerequisites: Vec<String>,
    pub recipe: Vec<(RecipeLine, String)>,
    /// For `test: MODE = ci`, which holds while those targets are made.
    pub assignment: Option<MakeAssignment>,
    pub place: RecipeLine,
    pub is_certain: bool,
}

pub struct Makefile<'a> {
    pub rules: Vec<MakeRule>,
    pub variables: Variables<'a>,
    /// The files that were read or asked for. Make first brings them up to date.
    pub files: Vec<String>,
    pub cwd: &'a str,
    pub read: ReadFile<'a>,
}

/// One open `ifeq`. None stands for a test that could not be decided.
struct Conditional {
    is_taken: Option<bool>,
    was_taken: Option<bool>,
}

fn either(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(true) || b == Some(true) { Some(true) } else { a.and(b) }
}

/// The lines with their numbers, where a line that ends in a backslash takes in the next.
fn logical_lines(text: &str) -> Vec<(u32, String)> {
    let (mut lines, mut goes_on): (Vec<(u32, String)>, bool) = (Vec::new(), false);
    for (number, line) in (1..).zip(text.lines()) {
        let continues = (line.len() - line.trim_end_matches('\\').len()) % 2 == 1;
        let line = &line[..line.len() - usize::from(continues)];
        match lines.last_mut().filter(|_| goes_on) {
            Some((_, start)) => start.extend([" ", line.trim_start()]),
            None => lines.push((number, line.to_owned())),
        }
        goes_on = continues;
    }
    lines
}

fn first_word(line: &str) -> (&str, &str) {
    let line = line.trim_start();
    let (word, rest) = line.split_at(line.find([' ', '\t', '(']).unwrap_or(line.len()));
    (word, rest.trim_start())
}

/// The name, the operator and the value of `A := b`. None for a rule.
fn split_assignment(line: &str) -> Option<(&str, &str, &str)> {
    let at = find_outside(line, &[':', '='])?;
    let end = line.len() - line[at..].trim_start_matches(':').strip_prefix('=')?.len();
    let start = line[..at].strip_suffix(['+', '?', '!']).map_or(at, str::len);
    Some((line[..start].trim(), &line[start..end], line[end..].trim_start()))
}

impl Makefile<'_> {
    /// Reads a file, by its path from the working folder. False where it is not there.
    pub fn include(&mut self, name: &str, is_certain: bool) -> bool {
        if self.files.len() >= limits::INCLUDES {
            self.variables.unreadable("includes more files than guardlint follows");
            return true;
        }
        self.files.push(name.to_owned());
        let file = path::resolve(self.cwd, name);
        let Some(text) = (self.read)(&file) else { return false };
        self.variables.set("MAKEFILE_LIST", &self.files.join(" "));
        let mut lines = logical_lines(&with_plain_line_ends(&text)).into_iter();
        let (mut open, mut rule): (Vec<Conditional>, Option<usize>) = (Vec::new(), None);
        while let Some((number, line)) = lines.next() {
            self.variables.place = RecipeLine { file: file.clone(), line: number };
            let is_skipped = open.iter().any(|conditional| conditional.is_taken == Some(false));
            let is_certain = is_certain && open.iter().all(|conditional| conditional.is_taken.is_some());
            if let Some((at, command)) = rule.zip(line.strip_prefix('\t')) {
                self.rules[at].recipe.extend((!is_skipped).then(|| (self.variables.place.clone(), command.to_owned())));
                continue;
            }
            let code = line[..find_outside(&line, &['#']).unwrap_or(line.len())].trim();
            if code.is_empty() || self.conditional(code, &mut open, is_skipped) {
                continue;
            }
            let definition = definition(code, &mut lines);
            if !is_skipped {
                rule = self.statement(definition.as_deref().unwrap_or(code), is_certain);
            }
        }
        true
    }

    /// Follows `ifeq`, `else` and `endif`. False for any other line.
    fn conditional(&mut self, line: &str, open: &mut Vec<Conditional>, is_skipped: bool) -> bool {
        match first_word(line) {
            ("endif", _) => drop(open.pop()),
            ("else", test) => {
                let holds = if test.is_empty() { Some(true) } else { self.test(test) };
                if let Some(Conditional { is_taken, was_taken }) = open.last_mut() {
                    *is_taken = either(*was_taken, holds.map(|holds| !holds)).map(|is_passed| !is_passed);
                    *was_taken = either(*was_taken, holds);
                }
            }
            ("ifeq" | "ifneq" | "ifdef" | "ifndef", _) => {
                let holds = if is_skipped { Some(false) } else { self.test(line) };
                open.push(Conditional { is_taken: holds, was_taken: holds });
            }
            _ => return false,
        }
        true
    }

    /// Only a test of plain variables is decided. A function's value may be wider here than it is in Make.
    fn test(&mut self, line: &str) -> Option<bool> {
        let (keyword, operands) = first_word(line);
        let mut exact = |text: &str| match &self.variables.expand(text.trim())[..] {
            [value] if pattern::is_exact(value) && !text.trim().contains(' ') => Some(value.trim().to_owned()),
            _ => None,
        };
        let holds = if keyword.ends_with("def") {
            exact(&format!("$({operands})")).filter(|value| !value.is_empty()).map(|_| true)
        } else {
            let inner = operands.strip_prefix('(').and_then(|inner| inner.strip_suffix(')'));
            let (left, right) =
                inner.and_then(|inner| split_outside(inner, ',')).unwrap_or((operands, pattern::ANY_TEXT));
            exact(left).zip(exact(right)).map(|(left, right)| left == right)
        };
        holds.map(|holds| holds != keyword.starts_with("ifn"))
    }

    /// Gives the rule that the line starts, if it starts one.
    fn statement(&mut self, line: &str, is_certain: bool) -> Option<usize> {
        if let Some(assignments) = self.assignments(line, is_certain) {
            assignments.iter().for_each(|assignment| self.variables.assign(assignment));
            return None;
        }
        match first_word(line) {
            (keyword @ ("include" | "-include" | "sinclude"), names) => {
                let lists = self.variables.expand(names);
                for name in lists.iter().flat_map(|list| list.split_whitespace()) {
                    let (place, is_plain) =
                        (self.variables.place.clone(), pattern::is_exact(name) && !name.contains('*'));
                    if !is_plain || !self.include(name, is_certain && lists.len() == 1) && keyword == "include" {
                        self.variables.unreadable(&format!("includes {}, which cannot be found", pattern::show(name)));
                    }
                    self.variables.place = place;
                }
            }
            ("export", "") => self.variables.exports_all = true,
            ("export", names) if !names.starts_with(':') => {
                let names = self.words(names);
                self.variables.exported.extend(names);
            }
            ("unexport" | "undefine", names) if !names.starts_with(':') => {
                let names = self.words(names);
                self.variables.unexported.extend(names);
            }
            ("vpath", _) => {}
            _ if let Some((targets, rest)) = split_outside(line, ':') => return self.rule(targets, rest, is_certain),
            // A line such as `$(info …)` expands to nothing.
            _ if self.words(line).is_empty() => {}
            _ => self.variables.unreadable("has Make syntax that guardlint does not read"),
        }
        None
    }

    fn assignments(&mut self, line: &str, is_certain: bool) -> Option<Vec<MakeAssignment>> {
        let (start, operator, value) = split_assignment(line)?;
        let (modifiers, name) = start.rsplit_once([' ', '\t']).unwrap_or(("", start));
        let names = self.variables.expand(name);
        if is_among("export", modifiers) {
            self.variables.exported.extend(names.iter().cloned());
        }
        if is_among("override", modifiers) {
            self.variables.fixed.retain(|fixed| !names.contains(fixed));
        }
        if names.iter().any(|name| name == ".RECIPEPREFIX" || !pattern::is_exact(name)) {
            self.variables.unreadable("sets a variable whose effect guardlint cannot tell");
        }
        let is_certain = is_certain && names.len() == 1;
        let assignment = |name| MakeAssignment { name, operator: operator.into(), value: value.into(), is_certain };
        Some(names.into_iter().map(assignment).collect())
    }

    fn rule(&mut self, targets: &str, rest: &str, is_certain: bool) -> Option<usize> {
        let (targets, place) = (self.words(targets.trim_end_matches('&')), self.variables.place.clone());
        let rest = rest.trim_start_matches(':');
        let (head, command) = split_outside(rest, ';').map_or((rest, None), |(head, command)| (head, Some(command)));
        if let Some(assignments) = split_assignment(head).and_then(|_| self.assignments(rest, is_certain)) {
            let rule =
                |assignment| MakeRule { targets: targets.clone(), assignment: Some(assignment), ..MakeRule::default() };
            self.rules.extend(assignments.into_iter().map(rule));
            return None;
        }
        let (shape, head) =
            split_outside(head, ':').map_or((None, head), |(shape, head)| (self.words(shape).pop(), head));
        let prerequisites = self.words(&head.replace('|', " "));
        self.variables.exports_all |= targets == [".EXPORT_ALL_VARIABLES"];
        if prerequisites.iter().any(|name| name.contains('$')) {
            self.variables.unreadable("has prerequisites that are expanded twice");
        }
        let recipe = command.map(|command| (place.clone(), command.to_owned())).into_iter().collect();
        self.rules.push(MakeRule { targets, shape, prerequisites, recipe, assignment: None, place, is_certain });
        Some(self.rules.len() - 1)
    }

    /// The names in any expansion of the text.
    fn words(&mut self, text: &str) -> Vec<String> {
        let lists = self.variables.expand(text);
        let words = lists.iter().flat_map(|list| list.split_whitespace());
        words.map(|word| pattern::of_glob(word.trim_start_matches("./")).replace("\\:", ":")).collect()
    }
}

/// Takes the lines of a `define` up to its `endef`, and gives them as an assignment.
fn definition(line: &str, lines: &mut impl Iterator<Item = (u32, String)>) -> Option<String> {
    let (modifiers, head) = line.split_once("define ")?;
    modifiers.split_whitespace().all(|word| is_among(word, "export override")).then_some(())?;
    let mut depth = 1;
    let body = lines.map(|(_, line)| line).take_while(|line| {
        depth += i32::from(first_word(line).0 == "define") - i32::from(first_word(line).0 == "endef");
        depth > 0
    });
    let operator = if head.ends_with('=') { "" } else { "=" };
    Some(format!("{modifiers}{head}{operator}{}", body.collect::<Vec<_>>().join("\n")))
}
