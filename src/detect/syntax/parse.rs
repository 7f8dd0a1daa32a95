//! Text to a syntax tree, within the limits. They count bytes and steps, so the load on the machine changes no answer.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tree_sitter::{Node, ParseOptions, Parser, Point, Range, Tree};

use super::language::{Grammar, ParseError};
use crate::model::limits;

pub fn tree(text: &[u8], grammar: Grammar) -> Result<Tree, ParseError> {
    tree_from(text, 0, grammar)
}

/// The tree of a text that stands at the offset `start` of a longer one. Its offsets are those there, and its lines are not.
pub fn tree_from(text: &[u8], start: u32, grammar: Grammar) -> Result<Tree, ParseError> {
    const STEPS_PER_CALLBACK: usize = 100;
    thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));
    if text.len() > limits::PARSE_BYTES {
        return Err(ParseError::TooLarge);
    }
    let mut steps = 0;
    let mut within_limits = |_: &_| {
        steps += STEPS_PER_CALLBACK;
        if steps <= limits::PARSE_STEPS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let tree = PARSER.with_borrow_mut(|parser| {
        parser.set_language(&grammar.language()).expect("the grammars are built with this tree-sitter");
        let (start_point, end_point) = (Point::new(0, 0), Point::new(u32::MAX as usize, 0));
        let rest = Range { start_byte: start as usize, end_byte: u32::MAX as usize, start_point, end_point };
        parser.set_included_ranges(&[rest]).expect("one range is in order");
        let options = ParseOptions::new().progress_callback(&mut within_limits);
        let mut read = |at: usize, _| at.checked_sub(start as usize).and_then(|at| text.get(at..)).unwrap_or_default();
        let tree = parser.parse_with_options(&mut read, None, Some(options));
        // A cancelled parse keeps its half of a tree, to go on with it.
        parser.reset();
        tree
    });
    let tree = tree.ok_or(ParseError::TooDense)?;
    if has_pile_of_brackets(tree.root_node()) { Err(ParseError::TooDeep) } else { Ok(tree) }
}

/// Whether more brackets were left open than may nest. The parser lays those side by side in an error node, where a
/// query takes quadratic time.
fn has_pile_of_brackets(root: Node<'_>) -> bool {
    let mut cursor = root.walk();
    let mut broken = Vec::from_iter(Some(root).filter(Node::has_error));
    while let Some(node) = broken.pop() {
        let mut open = 0_usize;
        for child in node.children(&mut cursor) {
            match child.kind() {
                "(" | "[" | "{" | "${" | "<" => open += 1,
                ")" | "]" | "}" | ">" => open = open.saturating_sub(1),
                _ if child.has_error() => broken.push(child),
                _ => {}
            }
        }
        if open > limits::NESTING {
            return true;
        }
    }
    false
}

/// Waits until no other large text is being parsed, if this one is large.
pub fn take_turn(text: &str) -> Option<MutexGuard<'static, ()>> {
    static TURN: Mutex<()> = Mutex::new(());
    (text.len() >= limits::PARSE_ALONE_BYTES).then(|| TURN.lock().unwrap_or_else(PoisonError::into_inner))
}
