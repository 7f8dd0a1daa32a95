//! Finds the definitions and the uses of a name in one file's syntax tree.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::detect::modules::FileId;
use crate::detect::shell::is_among;
use crate::detect::syntax::Source;
use crate::detect::syntax::scan::word_offsets;
use crate::detect::tree::{Node, Tree};
use crate::model::{Memo, Span};

/// The places of each name, by file and scope.
pub type Uses = Memo<(FileId, String, Range<usize>), Vec<Range<usize>>>;

/// What has been parsed of one file so far.
pub struct Trees {
    declarations: Vec<OnceLock<Option<Tree>>>,
    whole: OnceLock<Option<Tree>>,
}

impl Trees {
    pub fn new(source: &Source) -> Self {
        let declarations = source.declarations().all.iter().map(|_| OnceLock::new()).collect();
        Self { declarations, whole: OnceLock::new() }
    }
}

/// A file, of which each declaration is parsed when it is first looked at.
pub struct Parsed<'a> {
    pub file: FileId,
    pub source: &'a Source,
    pub trees: Arc<Trees>,
    pub uses: &'a Uses,
}

/// An expression that may hold the string.
pub type Holder = (FileId, Range<usize>);

impl<'a> Parsed<'a> {
    pub fn node(&self, range: &Range<usize>) -> Option<Node<'_>> {
        let declarations = self.source.declarations();
        let own = declarations.at(range.start as u32).next().and_then(|index| {
            let parse = || self.source.tree_of(&declarations.all[index as usize]);
            self.trees.declarations[index as usize].get_or_init(parse).as_ref()
        });
        let tree = own.or_else(|| self.trees.whole.get_or_init(|| self.source.tree()).as_ref())?;
        Some(tree.node_around(range.clone()))
    }

    pub fn text_of(&self, node: Node<'_>) -> &'a str {
        self.source.text.get(node.byte_range()).unwrap_or_default()
    }

    /// The places in a range at which a name stands for a variable, of those offsets that `may_count`.
    fn named(&self, name: &str, range: Range<usize>, may_count: impl Fn(usize) -> bool) -> Vec<Node<'_>> {
        let offsets = self.source.mentions(name, Span::new(range.start, range.end)).map(|at| at as usize);
        let nodes = offsets.filter(|&at| may_count(at)).filter_map(|at| self.node(&(at..at + name.len())));
        nodes.filter(|node| is_variable(*node)).collect()
    }

    /// The values, functions and imports that give a name its meaning, in any scope.
    pub fn definitions(&self, name: &str) -> Vec<Node<'_>> {
        let text = &*self.source.text;
        // `name.key` and `name(…)` only use it, so the code around them need not be parsed.
        let may_define = |at: usize| {
            !text[at + name.len()..].starts_with(['.', '('])
                || text[..at].trim_end_matches(|c: char| c == '*' || c.is_whitespace()).ends_with("function")
        };
        self.named(name, 0..text.len(), may_define).into_iter().filter_map(definition).collect()
    }

    /// The uses of the variables in a pattern, or of the one under a member.
    pub fn uses(&self, target: Node<'_>) -> Vec<Holder> {
        let is_assigned =
            target.parent().is_some_and(|it| is_among(it.kind(), "assignment_expression member_expression"));
        let is_scope = |node: &Node<'_>| is_function(*node) && node.child_by_field_name("name") != Some(target);
        let scope = ancestors(target).find(is_scope).filter(|_| !is_assigned);
        let scope = scope.map_or(self.source.whole().range(), |scope| scope.byte_range());
        let (mut pending, mut uses) = (vec![root(target)], Vec::new());
        while let Some(node) = pending.pop() {
            pending.extend(node.named_children());
            if is_variable(node) {
                let name = self.text_of(node);
                let find = || self.named(name, scope.clone(), |_| true).iter().map(Node::byte_range).collect();
                let all = self.uses.get((self.file, name.to_owned(), scope.clone()), find).iter().cloned();
                uses.extend(all.filter(|range| *range != node.byte_range()).map(|range| (self.file, range)));
            }
        }
        uses
    }

    /// The places at which a member of this name is read, on any object.
    pub fn member_uses(&self, name: Node<'_>) -> Vec<Holder> {
        let name = self.text_of(name).trim_start_matches('#');
        let named = word_offsets(&self.source.text, name)
            .filter(|&at| self.source.text[..at].ends_with(['.', '#']))
            .filter_map(|at| self.node(&(at..at + name.len()))?.parent());
        let is_read = |node: &Node<'_>| {
            node.kind() == "member_expression"
                && node.parent().and_then(|it| it.child_by_field_name("left")) != Some(*node)
        };
        named.filter(is_read).map(|node| (self.file, node.byte_range())).collect()
    }

    pub fn parameter_uses(&self, function: &Range<usize>, position: usize) -> Vec<Holder> {
        self.parameter(function, position).map(|it| self.uses_of_parameter(it)).unwrap_or_default()
    }

    /// TypeScript's `constructor(private file)` makes a field too.
    pub fn uses_of_parameter(&self, parameter: Node<'_>) -> Vec<Holder> {
        let name = parameter.child_by_field_name("pattern").filter(|name| name.start_byte() > parameter.start_byte());
        [self.uses(name.unwrap_or(parameter)), name.map(|name| self.member_uses(name)).unwrap_or_default()].concat()
    }

    pub fn parameter(&self, function: &Range<usize>, position: usize) -> Option<Node<'_>> {
        let function = self.node(function).filter(|node| is_function(*node))?;
        let listed = function.child_by_field_name("parameters").and_then(|list| {
            let all: Vec<Node<'_>> = list.named_children().collect();
            all.get(position).or(all.last().filter(|last| self.text_of(**last).starts_with("..."))).copied()
        });
        listed.or(function.child_by_field_name("parameter"))
    }
}

/// What a name is given where it stands, if it is declared or assigned there.
fn definition(name: Node<'_>) -> Option<Node<'_>> {
    let is_part = |node: &Node<'_>| {
        node.kind().ends_with("pattern")
            || is_among(node.kind(), "import_specifier named_imports import_clause namespace_import")
    };
    let above = ancestors(name.parent()?).find(|node| !is_part(node))?;
    match above.kind() {
        "import_statement" | "function_declaration" => Some(above),
        "variable_declarator" | "assignment_expression" => {
            let value = above.child_by_field_name("value").or(above.child_by_field_name("right"));
            value.filter(|value| value.start_byte() > name.start_byte())
        }
        _ => None,
    }
}

/// `a` for `(await a.b()).c`.
pub fn root(mut node: Node<'_>) -> Node<'_> {
    const WRAPPERS: &str = "await_expression parenthesized_expression non_null_expression as_expression member_expression \
        subscript_expression call_expression new_expression";
    while let Some(inner) = node.named_child(0).filter(|_| is_among(node.kind(), WRAPPERS)) {
        node = inner;
    }
    node
}

pub fn ancestors(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    std::iter::successors(Some(node), Node::parent)
}

pub fn is_function(node: Node<'_>) -> bool {
    is_among(node.kind(), "function_declaration function_expression arrow_function method_definition")
}

fn is_variable(node: Node<'_>) -> bool {
    is_among(node.kind(), "identifier shorthand_property_identifier shorthand_property_identifier_pattern")
}
