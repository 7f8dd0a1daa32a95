//! The folders that a shell may be in.

use std::rc::Rc;

use super::sets::union;
use crate::detect::pattern;
use crate::model::limits;

/// Each list holds the absolute folders that one may be.
#[derive(Clone, PartialEq)]
pub struct Folders {
    pub current: Rc<[String]>,
    /// Where `cd -` leads.
    pub previous: Rc<[String]>,
    /// Where each `popd` leads, the next one last.
    pub pushed: Vec<Rc<[String]>>,
}

impl Folders {
    /// `cd` to each of some absolute folders.
    pub fn enter(&mut self, folders: &[String]) {
        self.previous = std::mem::replace(&mut self.current, few(union(&[], folders)));
    }

    pub(super) fn join(&mut self, other: &Self) {
        let join = |own: &mut Rc<[String]>, other: &Rc<[String]>| {
            if own != other {
                *own = few(union(own, other));
            }
        };
        join(&mut self.current, &other.current);
        join(&mut self.previous, &other.previous);
        // Below what both ways have pushed, a `popd` may lead anywhere.
        self.pushed.drain(..self.pushed.len().saturating_sub(other.pushed.len()));
        self.pushed.iter_mut().rev().zip(other.pushed.iter().rev()).for_each(|(own, other)| join(own, other));
    }
}

fn few(folders: Vec<String>) -> Rc<[String]> {
    if folders.len() <= limits::COMBINATIONS { folders.into() } else { [pattern::widen(&folders)].into() }
}
