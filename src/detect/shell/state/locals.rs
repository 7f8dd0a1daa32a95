//! What `local` hides, and gives back when its function ends.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::parts::{Hidden, ShellState, Variable};
use crate::detect::pattern::ANY_TEXT;

impl ShellState {
    pub fn assign(&mut self, name: &str, variable: Variable) {
        let may_be_set = |hidden: &Hidden| hidden.is_partial && hidden.name == name;
        if self.hidden.iter().any(may_be_set) {
            for hidden in Rc::make_mut(&mut self.hidden).iter_mut().filter(|hidden| may_be_set(hidden)) {
                hidden.variable = hidden.variable.as_ref().map(|outer| outer.or(&variable));
                hidden.exported = hidden.exported.as_ref().map(|_| ANY_TEXT.to_owned());
            }
        }
        self.set(name, Some(variable));
    }

    /// Keeps what a variable holds until the end of a scope.
    pub fn hide(&mut self, name: &str, scope: usize) {
        let hidden = Hidden { is_partial: false, ..self.outer(name, scope) };
        let all = Rc::make_mut(&mut self.hidden);
        all.retain(|other| (&*other.name, other.scope) != (name, scope));
        all.push(hidden);
    }

    pub fn end_scope(&mut self, scope: usize) {
        let ended: Vec<Hidden> = Rc::make_mut(&mut self.hidden).extract_if(.., |it| it.scope >= scope).collect();
        for Hidden { name, variable, exported, .. } in ended.into_iter().rev() {
            self.set(&name, variable);
            match exported {
                Some(value) => self.exported.set_variable(&name, &value),
                None => self.exported.remove_variable(&name),
            }
        }
    }

    /// What a variable holds outside a scope.
    fn outer(&self, name: &str, scope: usize) -> Hidden {
        let hidden = self.hidden.iter().find(|hidden| (&*hidden.name, hidden.scope) == (name, scope));
        hidden.cloned().unwrap_or_else(|| {
            let (variable, exported) =
                (self.variables.get(name).cloned(), self.exported.variable(name).map(Into::into));
            Hidden { name: name.to_owned(), scope, variable, exported, is_partial: true }
        })
    }

    pub(super) fn join_hidden(&mut self, other: &Self) {
        if Rc::ptr_eq(&self.hidden, &other.hidden) {
            return;
        }
        let all: BTreeSet<_> = self.hidden.iter().chain(&*other.hidden).map(|it| (it.scope, &*it.name)).collect();
        let joined = |(scope, name)| {
            let (left, right) = (self.outer(name, scope), other.outer(name, scope));
            Hidden {
                variable: left.variable.as_ref().zip(right.variable).map(|(left, right)| left.or(&right)),
                exported: if left.exported == right.exported { right.exported } else { Some(ANY_TEXT.to_owned()) },
                is_partial: left.is_partial || right.is_partial,
                ..left
            }
        };
        self.hidden = Rc::new(all.into_iter().map(joined).collect());
    }
}
