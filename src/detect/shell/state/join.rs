//! Where ways meet: after a branch, and between the rounds of a loop.

use std::rc::Rc;

use super::parts::{Arguments, ShellState, Variable};
use super::sets::{has_all, has_values_of, union};
use crate::detect::pattern::ANY_TEXT;
use crate::detect::shell::args::locates;
use crate::model::limits;

impl ShellState {
    /// Adds another way to the same place. `inherited` gives a variable that the script was started with.
    pub fn join(&mut self, other: Self, mut inherited: impl FnMut(&str) -> Option<String>) {
        if !other.is_reached {
            return;
        } else if !self.is_reached {
            return *self = other;
        }
        self.folders.join(&other.folders);
        self.join_hidden(&other);
        if self.arguments != other.arguments {
            let lists = union(&self.arguments.lists, &other.arguments.lists);
            let is_shifted = self.arguments.is_shifted || other.arguments.is_shifted;
            self.arguments = match lists.len() <= limits::COMBINATIONS {
                true => Rc::new(Arguments { lists, is_shifted, is_sure: false }),
                false => Arguments::new(&[ANY_TEXT.to_owned()], false),
            };
        }
        if !Rc::ptr_eq(&self.variables, &other.variables) {
            let own = self.variables.iter().filter(|(name, variable)| other.variables.get(*name) != Some(variable));
            let new = other.variables.iter().filter(|(name, _)| !self.variables.contains_key(*name));
            let joined = |(name, set): (&Rc<str>, &Variable)| {
                let [left, right] = [&*self, &other].map(|way| match way.variables.get(name) {
                    Some(variable) => variable.clone(),
                    None => way.unset(name, set, inherited(name)),
                });
                (name.clone(), left.or(&right))
            };
            let changed: Vec<_> = own.chain(new).map(joined).collect();
            changed.into_iter().for_each(|(name, variable)| self.set(&name, Some(variable)));
        }
        self.filled.retain(|name| other.filled.contains(name));
        if self.exported != other.exported {
            self.exported = self.exported.widened(&other.exported);
        }
        if !Rc::ptr_eq(&self.functions, &other.functions) {
            let bodies = |way: &Self, name: &str| way.functions.get(name).cloned().unwrap_or_else(|| vec![None]);
            let names = self.functions.keys().chain(other.functions.keys());
            let joined = names.map(|name| (name.clone(), union(&bodies(self, name), &bodies(&other, name))));
            self.functions = Rc::new(joined.collect());
        }
    }

    /// What a variable holds on this way, which leaves it alone where another has `set` it.
    fn unset(&self, name: &Rc<str>, set: &Variable, inherited: Option<String>) -> Variable {
        let values = match inherited {
            Some(value) => vec![value],
            // In `[ "$DRY" ] && run=echo; $run node a.js` the script does not expect one from outside.
            None if !self.filled.contains(name) => vec![String::new()],
            // In `[ -z "$NODE" ] && NODE=node` it does, and that is a copy of the same program.
            None if set.values.iter().all(|program| locates(name, program)) => Vec::new(),
            None => vec![ANY_TEXT.to_owned()],
        };
        Variable::new(values, false)
    }

    /// Whether code that has run from this state has nothing new to do in a later one. A variable that is not set here has
    /// counted as anything.
    pub fn covers(&self, later: &Self) -> bool {
        let has_bodies =
            |(name, bodies): (_, &Vec<_>)| self.functions.get(name).is_some_and(|own| has_all(own, bodies));
        let has_values = |(name, own): (_, &Variable)| {
            later.variables.get(name).is_some_and(|new| has_values_of(&own.values, &new.values))
        };
        !later.is_reached
            || self.variables.iter().all(has_values)
                && later.functions.iter().all(has_bodies)
                && self.exported == later.exported
                && (self.arguments == later.arguments || self.arguments.lists.iter().any(|list| list == &[ANY_TEXT]))
                && has_values_of(&self.folders.current, &later.folders.current)
    }

    /// A list that a loop appends to would grow without end. One that has gained no new word stays as it was `earlier`.
    pub fn drop_repeated_words(&mut self, earlier: &Self) {
        for (name, old) in earlier.variables.iter() {
            let repeats = |new: &Variable| {
                let is_longer = |value: &String| old.values.iter().any(|start| value.contains(start));
                new != old
                    && new.values.iter().all(is_longer)
                    && new.words().all(|word| old.words().any(|it| it == word))
            };
            if self.variables.get(name).is_some_and(repeats) {
                self.set(name, Some(Variable { is_sure: false, ..old.clone() }));
            }
        }
    }

    /// What has grown since `earlier` may be anything, so that a loop comes to an end.
    pub fn widen_from(&mut self, earlier: &Self) {
        let any = || Rc::<[String]>::from([ANY_TEXT.to_owned()]);
        for (name, old) in earlier.variables.iter() {
            if self.variables.get(name).is_some_and(|new| !has_values_of(&old.values, &new.values)) {
                self.set(name, Some(Variable { values: any(), is_sure: false }));
            }
        }
        if self.arguments != earlier.arguments {
            self.arguments = Arguments::new(&any(), false);
        }
        if self.folders.current != earlier.folders.current {
            self.folders.current = any();
        }
    }
}
