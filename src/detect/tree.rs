//! A copy of a tree-sitter tree in one array. The methods have tree-sitter's names and meanings.
//!
//! tree-sitter works out each child anew, finds a field by comparing names, and finds a parent by a search from the root. The
//! detector asks all of that many times for each node, so one pass that writes the answers down is much cheaper.

use std::ops::Range;
use std::sync::LazyLock;

use tree_sitter::Language;

use crate::model::Memo;

pub struct Tree {
    /// Each node stands before those inside it.
    nodes: Vec<Stored>,
    names: &'static Names,
}

struct Stored {
    id: usize,
    start: u32,
    end: u32,
    row: u32,
    parent: u32,
    /// The place after the last node inside it.
    after: u32,
    kind: u16,
    field: u16,
    is_extra: bool,
    has_error: bool,
}

/// What a grammar's numbers stand for.
struct Names {
    /// Each with whether it is named, unlike a keyword or a bracket.
    kinds: Vec<(String, bool)>,
    fields: Vec<String>,
}

impl Names {
    fn of(language: &Language) -> &'static Self {
        static KNOWN: LazyLock<Memo<Language, Names>> = LazyLock::new(Memo::default);
        let kind = |id| (language.node_kind_for_id(id).unwrap_or_default().to_owned(), language.node_kind_is_named(id));
        let field = |id| language.field_name_for_id(id).unwrap_or_default().to_owned();
        KNOWN.get_by(language, || Self {
            kinds: (0..language.node_kind_count() as u16).map(kind).collect(),
            fields: (0..=language.field_count() as u16).map(field).collect(),
        })
    }
}

impl Tree {
    pub fn new(tree: &tree_sitter::Tree) -> Self {
        let (mut cursor, has_error) = (tree.walk(), tree.root_node().has_error());
        let mut nodes: Vec<Stored> = Vec::with_capacity(tree.root_node().descendant_count());
        // The nodes around the cursor, each with how many of its children are still to come.
        let mut open: Vec<(u32, u32)> = Vec::new();
        loop {
            let (node, at) = (cursor.node(), nodes.len() as u32);
            nodes.push(Stored {
                id: node.id(),
                start: node.start_byte() as u32,
                end: node.end_byte() as u32,
                row: node.start_position().row as u32,
                parent: open.last().map_or(0, |&(parent, _)| parent),
                after: at + 1,
                kind: node.kind_id(),
                field: cursor.field_id().map_or(0, u16::from),
                is_extra: node.is_extra(),
                has_error: has_error && node.has_error(),
            });
            if let count @ 1.. = node.child_count()
                && cursor.goto_first_child()
            {
                open.push((at, count - 1));
                continue;
            }
            while let Some((closed, _)) = open.pop_if(|(_, left)| *left == 0 || !cursor.goto_next_sibling()) {
                nodes[closed as usize].after = nodes.len() as u32;
                cursor.goto_parent();
            }
            match open.last_mut() {
                Some((_, left)) => *left -= 1,
                None => return Self { nodes, names: Names::of(&tree.language()) },
            }
        }
    }

    pub fn root_node(&self) -> Node<'_> {
        Node { tree: self, at: 0 }
    }

    /// The smallest node that holds a range which is not empty.
    pub fn node_around(&self, range: Range<usize>) -> Node<'_> {
        let last = self.nodes.partition_point(|node| node.start as usize <= range.start).saturating_sub(1);
        let mut around = std::iter::successors(Some(Node { tree: self, at: last as u32 }), Node::parent);
        around.find(|node| range.end <= node.end_byte()).unwrap_or(self.root_node())
    }
}

#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree,
    at: u32,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.at == other.at && std::ptr::eq(self.tree, other.tree)
    }
}

impl<'t> Node<'t> {
    fn stored(&self) -> &'t Stored {
        &self.tree.nodes[self.at as usize]
    }

    /// An error has a number that is not among the grammar's.
    fn grammar_kind(&self) -> Option<&'static (String, bool)> {
        self.tree.names.kinds.get(usize::from(self.stored().kind))
    }

    /// That of the node which it is a copy of.
    pub fn id(&self) -> usize {
        self.stored().id
    }

    pub fn kind(&self) -> &'static str {
        self.grammar_kind().map_or("ERROR", |(kind, _)| kind)
    }

    pub fn is_named(&self) -> bool {
        self.grammar_kind().is_none_or(|&(_, is_named)| is_named)
    }

    pub fn is_error(&self) -> bool {
        self.grammar_kind().is_none()
    }

    pub fn has_error(&self) -> bool {
        self.stored().has_error
    }

    pub fn is_extra(&self) -> bool {
        self.stored().is_extra
    }

    pub fn start_byte(&self) -> usize {
        self.stored().start as usize
    }

    pub fn end_byte(&self) -> usize {
        self.stored().end as usize
    }

    pub fn byte_range(&self) -> Range<usize> {
        self.start_byte()..self.end_byte()
    }

    /// The line on which it starts, counted from 0.
    pub fn row(&self) -> u32 {
        self.stored().row
    }

    pub fn parent(&self) -> Option<Self> {
        (self.at > 0).then(|| Self { at: self.stored().parent, ..*self })
    }

    pub fn next_sibling(&self) -> Option<Self> {
        let at = self.stored().after;
        (at < self.parent()?.stored().after).then_some(Self { at, ..*self })
    }

    pub fn children(&self) -> impl Iterator<Item = Self> + use<'t> {
        let (tree, mut at, after) = (self.tree, self.at + 1, self.stored().after);
        std::iter::from_fn(move || {
            let child = (at < after).then_some(Self { tree, at })?;
            at = child.stored().after;
            Some(child)
        })
    }

    pub fn named_children(&self) -> impl Iterator<Item = Self> + use<'t> {
        self.children().filter(Self::is_named)
    }

    pub fn named_child(&self, index: usize) -> Option<Self> {
        self.named_children().nth(index)
    }

    pub fn children_by_field_name<'f>(&self, field: &'f str) -> impl Iterator<Item = Self> + use<'t, 'f> {
        self.children().filter(move |child| child.tree.names.fields[usize::from(child.stored().field)] == field)
    }

    #[inline]
    pub fn child_by_field_name(&self, field: &str) -> Option<Self> {
        self.children_by_field_name(field).next()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_same(copy: Node<'_>, node: tree_sitter::Node<'_>, text: &str) {
        let facts = (copy.id(), copy.kind(), copy.byte_range(), copy.row() as usize, copy.is_named(), copy.has_error());
        let row = node.start_position().row;
        assert_eq!(
            facts,
            (node.id(), node.kind(), node.byte_range(), row, node.is_named(), node.has_error()),
            "{text}"
        );
        assert_eq!(copy.parent().map(|it| it.id()), node.parent().map(|it| it.id()), "{text}");
        assert_eq!(copy.children().count(), node.child_count() as usize, "{text}");
        for field in copy.tree.names.fields.iter().skip(1) {
            let child = node.child_by_field_name(field).map(|it| it.id());
            assert_eq!(
                copy.child_by_field_name(field).map(|it| it.id()),
                child,
                "{field} of {} in {text}",
                copy.kind()
            );
        }
        copy.children().zip(node.children(&mut node.walk())).for_each(|(copy, node)| assert_same(copy, node, text));
    }

    #[test]
    fn the_copy_answers_as_the_tree_does() {
        let (typescript, bash) = (tree_sitter_typescript::LANGUAGE_TSX, tree_sitter_bash::LANGUAGE);
        for (language, text) in [
            (
                typescript,
                "import a, { b as c } from 'd'\n// e\nexport class F { g = (h: I, ...j) => <k l={`${m}`} /> }",
            ),
            (typescript, "for (const a of b) { c(d, ; }\nswitch (e) { case 1: f(); g() }"),
            (bash, "a=b c \"$(d | e)\" > f 2>&1 &\nfor g in h i; do case $g in j|k) l;; esac; done"),
        ] {
            let mut parser = tree_sitter::Parser::new();
            parser.set_language(&language.into()).unwrap();
            let tree = parser.parse(text, None).unwrap();
            let copy = Tree::new(&tree);
            assert_same(copy.root_node(), tree.root_node(), text);
            for at in 0..text.len() {
                let around = tree.root_node().descendant_for_byte_range(at, at + 1).unwrap();
                assert_eq!(copy.node_around(at..at + 1).id(), around.id(), "at {at} of {text}");
            }
        }
    }
}
