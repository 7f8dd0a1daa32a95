//! A syntax tree to a `Body`. It recurses, up to the nesting limit, on a stack that is sized for that.

mod exprs;
mod functions;
mod imports;
mod nodes;
mod objects;
mod patterns;
mod statements;
mod walker;

use super::facts::*;
use super::language::ParseError;
use crate::model::Span;
use nodes::children;
pub use nodes::is_function;
pub use walker::{Lowered, ParsedText};
use walker::{Recursion, Walker};

/// Adds a part's statements to `body`. With `is_function`, the part is one function, and `body` becomes its body.
pub fn lower(part: &ParsedText<'_>, mut body: Body, is_function: bool) -> Result<Lowered, ParseError> {
    if body.scopes.is_empty() {
        body.scopes.push(Scope { span: Span { start: 0, end: u32::MAX }, ..Scope::default() });
    }
    let mut walker =
        Walker::new(part, body, Recursion { expr: exprs::lower_expr, statement: statements::lower_statement });
    let root = part.tree.root_node();
    let mut last_children = std::iter::successors(is_function.then_some(root), |&node| children(node).pop());
    match last_children.find(|&node| nodes::is_function(node)) {
        Some(function) => functions::function_body(&mut walker, function),
        None => walker.statements(root),
    }
    if walker.is_too_deep {
        Err(ParseError::TooDeep)
    } else {
        Ok(Lowered { body: walker.out.body.compacted(), ..walker.out })
    }
}
