//! Questions about one node of the tree.

use crate::detect::tree::Node;

pub fn is_function(node: Node<'_>) -> bool {
    matches!(
        node.kind(),
        "arrow_function"
            | "function_expression"
            | "function_declaration"
            | "generator_function"
            | "generator_function_declaration"
            | "method_definition"
    )
}

/// The named children, without comments.
pub fn parts(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.named_children().filter(|child| !child.is_extra() || child.is_error())
}

pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    parts(node).collect()
}

pub fn has_keyword(node: Node<'_>, keyword: &str) -> bool {
    node.children().any(|child| !child.is_named() && child.kind() == keyword)
}
