//! Shell text, parsed by tree-sitter.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ops::{ControlFlow, Range};
use std::sync::{Arc, Mutex, PoisonError};

use tree_sitter::{Decode, ParseOptions, Parser};

use crate::detect::tree::{Node, Tree};
use crate::model::limits;

pub struct ShellScript {
    pub text: String,
    pub tree: Arc<Tree>,
    pub file: Option<Arc<str>>,
    /// Added to each line, for text that `eval` runs.
    pub first_line: u32,
}

/// The trees of the latest scripts are kept, since a test suite starts the same few with hundreds of different arguments.
pub fn parse(text: &str) -> Option<Arc<Tree>> {
    const KEPT_TREES: usize = 32;
    const KEPT_LENGTHS: Range<usize> = 1 << 10..1 << 18;
    static LATEST: Mutex<VecDeque<(String, Arc<Tree>)>> = Mutex::new(VecDeque::new());
    let latest = || LATEST.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, tree)) = latest().iter().find(|(known, _)| known == text) {
        return Some(tree.clone());
    }
    let tree = Arc::new(Tree::new(&parse_within_limits(text)?));
    if KEPT_LENGTHS.contains(&text.len()) {
        let mut latest = latest();
        latest.truncate(KEPT_TREES - 1);
        latest.push_front((text.to_owned(), tree.clone()));
    }
    Some(tree)
}

fn parse_within_limits(text: &str) -> Option<tree_sitter::Tree> {
    thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));
    const STEPS_PER_CALLBACK: usize = 100;
    let mut steps = 0;
    let mut within_limits = |_: &_| {
        steps += STEPS_PER_CALLBACK;
        if steps <= limits::PARSE_STEPS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    PARSER.with_borrow_mut(|parser| {
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok().filter(|()| text.len() <= limits::PARSE_BYTES)?;
        let options = ParseOptions::new().progress_callback(&mut within_limits);
        let mut read = |at: usize, _| text.as_bytes().get(at..).unwrap_or_default();
        parser.parse_custom_encoding::<NarrowUtf8, _, _>(&mut read, None, Some(options))
    })
}

/// UTF-8 with `¤` for every character beyond ASCII, none of which is syntax to a shell. The grammar's scanner passes the
/// character after a `{` to C's `isdigit`, which crashes on a large one, such as the wildcard in `a.{${kind},js}`.
struct NarrowUtf8;

impl Decode for NarrowUtf8 {
    fn decode(bytes: &[u8]) -> (i32, u32) {
        match bytes.first().copied().unwrap_or_default() {
            ascii @ ..0x80 => (ascii.into(), 1),
            first => ('¤' as i32, first.leading_ones()),
        }
    }
}

pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children().collect()
}
