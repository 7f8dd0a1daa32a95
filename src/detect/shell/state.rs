//! What a shell may hold at one place in a script, over all the ways that lead there.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::args::locates;
use super::process::Process;
use super::script::ShellScript;
use crate::detect::pattern::{self, ANY_TEXT};
use crate::model::limits;

/// Marks where an expansion splits into two words.
pub const FIELD_BREAK: &str = "\u{10FFFC}";

/// Each branch runs on a copy, so the parts are shared until one changes.
#[derive(Clone)]
pub struct ShellState {
    /// False after an `exit`, and in a branch that a test rules out.
    pub is_reached: bool,
    pub folders: Folders,
    pub arguments: Rc<Arguments>,
    pub variables: Rc<FxHashMap<Rc<str>, Variable>>,
    /// The variables that a test on the way has shown not to be empty.
    pub filled: Vec<Rc<str>>,
    hidden: Rc<Vec<Hidden>>,
    /// It has the variables that the script has exported, and nothing else.
    pub exported: Process,
    /// The bodies that each function may have. None stands for a way on which it is not defined.
    pub functions: Rc<FxHashMap<Rc<str>, Vec<Option<FunctionBody>>>>,
}

/// Each list holds the absolute folders that one may be.
#[derive(Clone)]
pub struct Folders {
    pub current: Rc<[String]>,
    /// Where `cd -` leads.
    pub previous: Rc<[String]>,
    /// Where each `popd` leads, the next one last.
    pub pushed: Vec<Rc<[String]>>,
}

#[derive(Clone, PartialEq)]
pub struct Arguments {
    pub lists: Vec<Vec<String>>,
    /// Any number of them may have been shifted away.
    pub is_shifted: bool,
    /// As for a variable.
    pub is_sure: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Variable {
    pub values: Rc<[String]>,
    /// It has no other value, so it may decide a test. That of `$(which node)` is only good enough to name the program.
    pub is_sure: bool,
}

/// A variable as it was before a `local` hid it.
#[derive(Clone)]
struct Hidden {
    name: String,
    scope: usize,
    variable: Option<Variable>,
    exported: Option<String>,
    /// Some way has passed the `local` by. There, an assignment sets the outer variable.
    is_partial: bool,
}

#[derive(Clone)]
pub struct FunctionBody {
    pub script: Rc<ShellScript>,
    pub range: Range<usize>,
}

impl PartialEq for FunctionBody {
    fn eq(&self, other: &Self) -> bool {
        self.range == other.range && self.script.text == other.script.text
    }
}

impl Arguments {
    pub fn new(list: &[String], is_sure: bool) -> Rc<Self> {
        Rc::new(Self { lists: vec![list.to_vec()], is_shifted: false, is_sure })
    }

    /// The list, where it is the same on every way.
    pub fn only(&self) -> Option<&[String]> {
        if let ([list], false) = (&self.lists[..], self.is_shifted) { Some(list) } else { None }
    }
}

impl Variable {
    pub fn new(values: Vec<String>, is_sure: bool) -> Self {
        let is_small = values.len() <= limits::COMBINATIONS && values.iter().all(|it| it.len() <= limits::TEXT_BYTES);
        Self { values: if is_small { values.into() } else { [ANY_TEXT.to_owned()].into() }, is_sure }
    }

    /// One pattern that fits all its values.
    pub fn pattern(&self) -> String {
        if let [value] = &self.values[..] { value.clone() } else { pattern::widen(&self.values) }
    }

    pub fn or(&self, other: &Self) -> Self {
        Self::new(union(&self.values, &other.values), self.is_sure && other.is_sure)
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        self.values.iter().flat_map(|value| value.split(FIELD_BREAK)).flat_map(str::split_whitespace)
    }
}

impl ShellState {
    pub fn new(process: &Process) -> Self {
        let (current, previous) = ([process.cwd.clone()].into(), [ANY_TEXT.to_owned()].into());
        Self {
            is_reached: true,
            folders: Folders { current, previous, pushed: Vec::new() },
            arguments: Arguments::new(&process.args, true),
            variables: Rc::default(),
            filled: Vec::new(),
            hidden: Rc::default(),
            exported: Process::new(String::new()),
            functions: Rc::default(),
        }
    }

    pub fn set(&mut self, name: &str, variable: Option<Variable>) {
        if self.variables.get(name) != variable.as_ref() {
            let variables = Rc::make_mut(&mut self.variables);
            match variable {
                Some(variable) => variables.insert(name.into(), variable),
                None => variables.remove(name),
            };
        }
    }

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

    fn join_hidden(&mut self, other: &Self) {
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

    pub fn export(&mut self, name: &str) {
        if let Some(variable) = self.variables.get(name) {
            self.exported.set_variable(name, &variable.pattern());
        }
    }

    /// A test has shown that a variable is not empty.
    pub fn note_filled(&mut self, name: &str) {
        match self.variables.get(name) {
            Some(Variable { values, is_sure }) if values.len() > 1 && values.iter().any(String::is_empty) => {
                let values = values.iter().filter(|value| !value.is_empty()).cloned().collect();
                self.set(name, Some(Variable::new(values, *is_sure)));
            }
            Some(_) => {}
            None => self.filled.push(name.into()),
        }
    }

    /// The processes that a program may start as, without arguments.
    pub fn processes(&self) -> Vec<Process> {
        let in_folders = self.folders.current.iter().map(|folder| self.exported.in_dir(folder));
        // Any other variable with several values is exported as a wildcard. This one would then make every script unknown.
        let Some(options) = self.variables.get("NODE_OPTIONS") else { return in_folders.collect() };
        let with = |mut process: Process, options: &String| {
            process.set_variable("NODE_OPTIONS", options);
            process
        };
        in_folders.flat_map(|process| options.values.iter().map(move |it| with(process.clone(), it))).collect()
    }

    /// The absolute paths that a word may name.
    pub fn locate(&self, file: &str) -> Vec<String> {
        self.folders.current.iter().map(|folder| Process::new(folder.clone()).locate(file)).collect()
    }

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
}

impl Folders {
    /// `cd` to each of some absolute folders.
    pub fn enter(&mut self, folders: &[String]) {
        self.previous = std::mem::replace(&mut self.current, few(union(&[], folders)));
    }

    fn join(&mut self, other: &Self) {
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

fn has_values_of(own: &[String], other: &[String]) -> bool {
    own.iter().any(|value| value == ANY_TEXT) || has_all(own, other)
}

fn has_all<T: PartialEq>(own: &[T], other: &[T]) -> bool {
    std::ptr::eq(own, other) || other.iter().all(|item| own.contains(item))
}

fn union<T: Clone + PartialEq>(left: &[T], right: &[T]) -> Vec<T> {
    let mut all = left.to_vec();
    right.iter().for_each(|item| all.extend((!all.contains(item)).then(|| item.clone())));
    all
}
