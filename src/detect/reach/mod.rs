//! What code can reach what, judged by names alone, and which part of that a closer look is given.
//!
//! `graph` has an edge for every mention and every import, so it can only overstate what runs. `marks` says which nodes lead
//! to nodes of some kind. `selection` picks a `Slice` for the flow analysis.

mod graph;
mod marks;
mod reached;
mod selection;
mod slice;

pub use graph::{FilePart, Nodes, PartId, Reach};
pub use marks::Marks;
pub use reached::Reached;
pub use selection::Selection;
pub use slice::{Coverage, Exposed, FileSlice, Gaps, Linked, Slice};
