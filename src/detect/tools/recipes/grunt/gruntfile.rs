//! What a Gruntfile tells Grunt: its tasks and its config. Only values that are written out in the file are known.

use rustc_hash::FxHashMap;
use tree_sitter::Parser;

use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::syntax::Grammar;
use crate::detect::tree::{Node, Tree};
use crate::detect::values::setting::{Setting, TermListPart};
use crate::model::limits;

/// A call of one of Grunt's methods, such as `grunt.task.run('a')`.
pub struct GruntCall {
    pub method: String,
    pub args: Vec<Setting>,
    pub line: u32,
    /// The task whose function holds the call.
    pub task: Option<String>,
}

const METHODS: [&str; 11] = [
    "registerTask",
    "registerMultiTask",
    "renameTask",
    "loadTasks",
    "initConfig",
    "config",
    "config.init",
    "config.merge",
    "config.set",
    "task.run",
    "util.spawn",
];

struct Reader<'t> {
    text: &'t str,
    /// Each place where a name stands.
    uses: FxHashMap<&'t str, Vec<Node<'t>>>,
    nodes: usize,
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children().filter(|child| child.kind() != "comment").collect()
}

fn arguments(call: Node<'_>) -> Vec<Node<'_>> {
    call.child_by_field_name("arguments").map(children).unwrap_or_default()
}

/// None where the text does not parse.
pub fn calls(text: &str, grammar: Grammar) -> Option<Vec<GruntCall>> {
    let mut parser = Parser::new();
    parser.set_language(&grammar.language()).ok().filter(|()| text.len() <= limits::PARSE_ALONE_BYTES)?;
    let tree = Tree::new(&parser.parse(text, None).filter(|tree| !tree.root_node().has_error())?);
    let mut reader = Reader { text, uses: FxHashMap::default(), nodes: 0 };
    let (mut found, mut pending) = (Vec::new(), vec![(tree.root_node(), None)]);
    while let Some((node, mut task)) = pending.pop() {
        if matches!(node.kind(), "identifier" | "shorthand_property_identifier") {
            reader.uses.entry(reader.source(node)).or_default().push(node);
        } else if let Some(method) = reader.method(node) {
            found.push((method, node, task));
            task = arguments(node).first().copied().filter(|_| method.starts_with("register")).or(task);
        }
        pending.extend(children(node).into_iter().rev().map(|child| (child, task)));
    }
    let calls = found.into_iter().map(|(method, node, task)| GruntCall {
        method: method.to_owned(),
        args: arguments(node).into_iter().map(|argument| reader.value(argument, 0)).collect(),
        line: node.row() + 1,
        task: task.map(|name| reader.text_of(name, 0)),
    });
    Some(calls.collect())
}

impl<'t> Reader<'t> {
    fn source(&self, node: Node<'_>) -> &'t str {
        &self.text[node.byte_range()]
    }

    fn method(&self, call: Node<'_>) -> Option<&'static str> {
        let callee = self.source(call.child_by_field_name("function").filter(|_| call.kind() == "call_expression")?);
        METHODS.into_iter().find(|method| callee.strip_suffix(method).is_some_and(|start| start.ends_with('.')))
    }

    /// A value as one string. Where it may be several, it is a wildcard.
    fn text_of(&mut self, node: Node<'t>, depth: usize) -> String {
        match self.value(node, depth) {
            Setting::Text(text) => text,
            _ => ANY_TEXT.to_owned(),
        }
    }

    fn value(&mut self, node: Node<'t>, depth: usize) -> Setting {
        self.nodes += 1;
        if depth > limits::COMMAND_DEPTH || self.nodes > limits::SCRIPT_NODES {
            return Setting::Unknown;
        }
        let (parts, depth) = (children(node), depth + 1);
        match (node.kind(), &parts[..]) {
            ("string" | "template_string", _) => Setting::Text(parts.iter().fold(String::new(), |text, &part| {
                let piece = match (part.kind(), self.source(part)) {
                    ("template_substitution", _) => {
                        children(part).first().map_or(String::new(), |&inner| self.text_of(inner, depth))
                    }
                    ("escape_sequence", "\\n") => "\n".to_owned(),
                    ("escape_sequence", escaped) => escaped[1..].to_owned(),
                    (_, piece) => piece.to_owned(),
                };
                pattern::concat(&text, &piece)
            })),
            ("binary_expression", &[left, right])
                if node.children().nth(1).is_some_and(|operator| operator.kind() == "+") =>
            {
                Setting::Text(pattern::concat(&self.text_of(left, depth), &self.text_of(right, depth)))
            }
            ("ternary_expression", [_, branches @ ..]) | ("parenthesized_expression", branches) => {
                Setting::either(branches.iter().map(|&branch| self.value(branch, depth)).collect::<Vec<_>>())
            }
            ("array", _) => Setting::List(parts.iter().map(|&part| self.part(part, depth)).collect()),
            ("object", _) => Setting::Table(parts.iter().map(|&part| self.entry(part, depth)).collect()),
            ("identifier" | "shorthand_property_identifier", _) => self.variable(self.source(node), depth),
            ("function_expression" | "arrow_function", _) => Setting::Function(Box::new(Setting::Unknown)),
            ("true" | "false", _) => Setting::Bool(node.kind() == "true"),
            ("call_expression", &[callee, _]) if let [list, method] = children(callee)[..] => {
                let (list, args) = (self.value(list, depth), arguments(node));
                match (self.source(method), &list, &args[..]) {
                    ("concat", ..) => {
                        let more: Vec<TermListPart> =
                            args.iter().map(|&arg| TermListPart::Spread(self.value(arg, depth))).collect();
                        Setting::List([vec![TermListPart::Spread(list)], more].concat())
                    }
                    ("join", Setting::List(parts), &[joint])
                        if parts.iter().all(|part| matches!(part, TermListPart::One(Setting::Text(_)))) =>
                    {
                        Setting::Text(list.strings().join(&self.text_of(joint, depth)))
                    }
                    _ => Setting::Unknown,
                }
            }
            _ => Setting::Unknown,
        }
    }

    fn part(&mut self, node: Node<'t>, depth: usize) -> TermListPart {
        match children(node).first().filter(|_| node.kind() == "spread_element") {
            Some(&list) => TermListPart::Spread(self.value(list, depth)),
            None => TermListPart::One(self.value(node, depth)),
        }
    }

    fn entry(&mut self, node: Node<'t>, depth: usize) -> (String, Setting) {
        match (node.kind(), &children(node)[..]) {
            ("pair", &[key, value]) if key.kind() == "property_identifier" => {
                (self.source(key).to_owned(), self.value(value, depth))
            }
            ("pair", &[key, value]) => (self.text_of(key, depth), self.value(value, depth)),
            ("shorthand_property_identifier", _) => (self.source(node).to_owned(), self.value(node, depth)),
            _ => (ANY_TEXT.to_owned(), Setting::Unknown),
        }
    }

    /// Every value that the file gives a name. Any use that may change it in another way makes it unknown too.
    fn variable(&mut self, name: &str, depth: usize) -> Setting {
        let (mut values, mut may_change) = (Vec::new(), false);
        for node in self.uses.get(name).cloned().unwrap_or_default() {
            let Some(parent) = node.parent() else { continue };
            let call = parent.parent().filter(|call| call.kind() == "call_expression");
            match (parent.kind(), &children(parent)[..]) {
                ("variable_declarator" | "assignment_expression", &[target, .., value]) if target == node => {
                    values.push(self.value(value, depth))
                }
                ("function_declaration", _) => values.push(Setting::Function(Box::new(Setting::Unknown))),
                ("augmented_assignment_expression" | "formal_parameters" | "arrow_function", _) => {
                    values.push(Setting::Unknown)
                }
                ("member_expression", &[_, method]) if let Some(call) = call => match self.source(method) {
                    "push" | "unshift" => values
                        .push(Setting::List(arguments(call).into_iter().map(|arg| self.part(arg, depth)).collect())),
                    method => {
                        may_change |= !matches!(method, "concat" | "join" | "map" | "filter" | "slice" | "forEach")
                    }
                },
                ("arguments", _) => may_change |= call.and_then(|call| self.method(call)).is_none(),
                ("variable_declarator", [_])
                | ("array" | "pair" | "object" | "spread_element" | "ternary_expression", _) => {}
                _ => may_change = true,
            }
        }
        let is_text = values.iter().all(|value| matches!(value, Setting::Text(_) | Setting::Function(_)));
        values.extend((values.is_empty() || may_change && !is_text).then_some(Setting::Unknown));
        Setting::either(values)
    }
}
