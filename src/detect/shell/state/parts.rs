//! The parts of the state, and what reads or sets one.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::folders::Folders;
use super::sets::union;
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::shell::process::Process;
use crate::detect::shell::script::ShellScript;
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
    pub(super) filled: Vec<Rc<str>>,
    pub(super) hidden: Rc<Vec<Hidden>>,
    /// It has the variables that the script has exported, and nothing else.
    pub exported: Process,
    /// The bodies that each function may have. None stands for a way on which it is not defined.
    pub functions: Rc<FxHashMap<Rc<str>, Vec<Option<FunctionBody>>>>,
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
pub(super) struct Hidden {
    pub(super) name: String,
    pub(super) scope: usize,
    pub(super) variable: Option<Variable>,
    pub(super) exported: Option<String>,
    /// Some way has passed the `local` by. There, an assignment sets the outer variable.
    pub(super) is_partial: bool,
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

    pub fn any() -> Self {
        Self::new(vec![ANY_TEXT.to_owned()], false)
    }

    /// One pattern that fits all its values.
    pub fn pattern(&self) -> String {
        if let [value] = &self.values[..] { value.clone() } else { pattern::widen(&self.values) }
    }

    pub fn or(&self, other: &Self) -> Self {
        Self::new(union(&self.values, &other.values), self.is_sure && other.is_sure)
    }

    pub(super) fn words(&self) -> impl Iterator<Item = &str> {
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

    /// True only where nothing has changed since the one was cloned from the other.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.variables, &other.variables)
            && Rc::ptr_eq(&self.functions, &other.functions)
            && Rc::ptr_eq(&self.hidden, &other.hidden)
            && (self.is_reached, &self.folders, &self.arguments, &self.filled, &self.exported)
                == (other.is_reached, &other.folders, &other.arguments, &other.filled, &other.exported)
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
}
