//! A place at which a third party may come to a browser.

use std::ops::Range;

use crate::detect::shell::{Process, ProcessNote};
use crate::model::ChainStep;

#[derive(Clone)]
pub struct Pick {
    /// The steps after the script's own. The last is the cause.
    pub steps: Vec<ChainStep>,
    /// The cause is a whole file, so a comment anywhere in it settles it.
    pub is_whole_file: bool,
    pub condition: Option<Condition>,
}

/// What must hold of a process for a pick to count there.
#[derive(Clone)]
pub enum Condition {
    Sets(String),
    MayServe,
}

impl Condition {
    pub fn holds(&self, process: &Process) -> bool {
        match self {
            Self::Sets(name) => process.variable(name).is_some(),
            Self::MayServe => process.note(ProcessNote::OnlyBuilds).is_none(),
        }
    }
}

impl Pick {
    pub fn new(steps: impl IntoIterator<Item = ChainStep>) -> Self {
        Self { steps: Vec::from_iter(steps), is_whole_file: false, condition: None }
    }

    pub fn of_whole_file(file: &str, step: &str) -> Self {
        Self { is_whole_file: true, ..Self::new([ChainStep { file: file.to_owned(), line: 1, step: step.to_owned() }]) }
    }
}

/// A pick with the declarations of its file that lead to it.
pub type Held = (Range<u32>, Pick);
