//! Works out the term of each node of a flow graph, once, in terms of the frames of the functions around it.
//!
//! The term of a function's result is thus its summary, and a call fills it in. The flow is only read.

mod conditions;
mod heap;
mod nodes;
mod variables;

pub use nodes::Evaluator;
