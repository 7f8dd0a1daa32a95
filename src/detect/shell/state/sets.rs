//! Small sets of values, as lists in the order in which they were found.

use crate::detect::pattern::ANY_TEXT;

pub fn has_values_of(own: &[String], other: &[String]) -> bool {
    own.iter().any(|value| value == ANY_TEXT) || has_all(own, other)
}

pub fn has_all<T: PartialEq>(own: &[T], other: &[T]) -> bool {
    std::ptr::eq(own, other) || other.iter().all(|item| own.contains(item))
}

pub fn union<T: Clone + PartialEq>(left: &[T], right: &[T]) -> Vec<T> {
    let mut all = left.to_vec();
    right.iter().for_each(|item| all.extend((!all.contains(item)).then(|| item.clone())));
    all
}
