//! Source text to facts. It does no I/O, and knows nothing of other files.
//!
//! `scan` finds where a load or a spawn can be, `outline` finds the function bodies that can wait, `parse` runs
//! tree-sitter and the queries on the rest, and `lower` turns the tree into a `Body`. `declarations` lists what a file
//! declares and mentions, without the parser.

mod blocks;
mod declarations;
mod excerpt;
mod facts;
mod forms;
mod jsx;
mod language;
mod literal;
mod lower;
mod outline;
mod parse;
mod recover;
pub mod scan;
mod source;
mod statement;
mod tokenizer;
pub mod whole_tree;
mod words;

pub use blocks::is_in_expression;
#[cfg(fuzzing)]
pub use blocks::script_blocks;
pub use declarations::{Declaration, DeclarationKind, NameHash};
pub use facts::*;
pub use forms::{Convention, Form};
pub use language::{Dialect, Grammar, ParseError, shebang_words};
pub use scan::word_offsets;
pub use source::Source;
