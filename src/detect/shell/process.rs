//! The folder, arguments and variables with which a command starts.

use std::sync::Arc;

use crate::detect::pattern::ANY_TEXT;
use crate::model::{limits, path};

/// What a process starts with. Every string may hold wildcards.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Process {
    /// Absolute.
    pub cwd: String,
    pub args: Vec<String>,
    /// The variables that the commands on the way have set, sorted. Any other may be anything.
    variables: Arc<Vec<(Key, String)>>,
}

/// What the detector knows of a process besides its variables. It is handed down as they are, and no program can set it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ProcessNote {
    /// `bun` or `deno`, where one of those runs the code.
    Engine,
    /// A runtime's own flags, one a line, until it starts.
    RuntimeFlags,
    /// The conditions of the processes above this one. `fork` passes them on, and `spawn` does not.
    OuterConditions,
    /// Its arguments may come in any number and order.
    LooseArguments,
    /// It is Vite, and neither serves nor watches.
    OnlyBuilds,
    /// Its shell may have replaced any variable that it was started with.
    DoubtsInherited,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Key {
    Variable(String),
    Note(ProcessNote),
}

impl Key {
    fn name(&self) -> Option<&str> {
        if let Self::Variable(name) = self { Some(name) } else { None }
    }
}

impl Process {
    pub fn new(cwd: String) -> Self {
        Self { cwd, args: Vec::new(), variables: Arc::default() }
    }

    /// A process that covers this one and `other`: what differs between them may be anything.
    pub fn widened(&self, other: &Self) -> Self {
        let mut wide = if self.args == other.args { self.clone() } else { self.with_args(&[ANY_TEXT.to_owned()]) };
        let keys = self.variables.iter().chain(other.variables.iter()).map(|(key, _)| key);
        keys.filter(|key| self.get(key) != other.get(key)).for_each(|key| wide.set(key.clone(), ANY_TEXT));
        wide
    }

    fn get(&self, key: &Key) -> Option<&str> {
        let at = self.variables.binary_search_by(|(known, _)| known.cmp(key)).ok()?;
        Some(&self.variables[at].1)
    }

    fn set(&mut self, key: Key, value: &str) {
        match self.variables.binary_search_by(|(known, _)| known.cmp(&key)) {
            Ok(at) if self.variables[at].1 == value => {}
            Ok(at) => Arc::make_mut(&mut self.variables)[at].1 = bounded(value),
            Err(at) => Arc::make_mut(&mut self.variables).insert(at, (key, bounded(value))),
        }
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.iter().find(|(key, _)| key.name() == Some(name)).map(|(_, value)| value.as_str())
    }

    /// The name and the value of each variable that is set.
    pub fn variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables.iter().filter_map(|(key, value)| Some((key.name()?, value.as_str())))
    }

    pub fn set_variable(&mut self, name: &str, value: &str) {
        self.set(Key::Variable(name.to_owned()), value);
    }

    pub fn note(&self, note: ProcessNote) -> Option<&str> {
        self.get(&Key::Note(note))
    }

    pub fn set_note(&mut self, note: ProcessNote, value: &str) {
        self.set(Key::Note(note), value);
    }

    pub fn remove_note(&mut self, note: ProcessNote) {
        self.retain(|key| *key != Key::Note(note));
    }

    /// Takes over those of a parent's variables that it has not set itself.
    pub fn inherit(&mut self, parent: &Self) {
        let own = std::mem::replace(&mut self.variables, parent.variables.clone());
        let (doubts, set): (Vec<_>, Vec<_>) =
            own.iter().partition(|(key, _)| *key == Key::Note(ProcessNote::DoubtsInherited));
        self.doubt_variables(|_| !doubts.is_empty());
        set.into_iter().for_each(|(key, value)| self.set(key.clone(), value));
    }

    pub fn remove_variable(&mut self, name: &str) {
        self.retain(|key| key.name() != Some(name));
    }

    /// Forgets the variables that `is_kept` refuses, so that they may be anything.
    pub fn retain_variables(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.retain(|key| key.name().is_none_or(&is_kept));
    }

    /// Forgets the variables that may have been changed or removed. Those that make a process run more code stay, since
    /// forgetting one would hide that code.
    pub fn doubt_variables(&mut self, is_doubted: impl Fn(&str) -> bool) {
        self.retain_variables(|name| Self::names_code(name) || !is_doubted(name));
    }

    /// Whether a variable makes a process run more code, or other code.
    pub fn names_code(name: &str) -> bool {
        name.ends_with("_OPTIONS") || matches!(name, "NODE_PATH" | "PATH")
    }

    fn retain(&mut self, is_kept: impl Fn(&Key) -> bool) {
        if !self.variables.iter().all(|(key, _)| is_kept(key)) {
            Arc::make_mut(&mut self.variables).retain(|(key, _)| is_kept(key));
        }
    }

    pub fn with_args(&self, args: &[String]) -> Self {
        let args = if args.len() > limits::ARGUMENTS {
            vec![ANY_TEXT.to_owned()]
        } else {
            args.iter().map(|arg| bounded(arg)).collect()
        };
        Self { cwd: self.cwd.clone(), args, variables: self.variables.clone() }
    }

    /// The same process after `cd dir`.
    pub fn in_dir(&self, dir: &str) -> Self {
        Self { cwd: bounded(&self.locate(dir)), args: self.args.clone(), variables: self.variables.clone() }
    }

    /// The absolute form of a path that the process is given.
    pub fn locate(&self, file: &str) -> String {
        match file.trim_start_matches("file://") {
            file if file.contains('\\') => path::resolve(&self.cwd, &file.replace('\\', "/")),
            file => path::resolve(&self.cwd, file),
        }
    }
}

fn bounded(word: &str) -> String {
    if word.len() > limits::WORD_BYTES { ANY_TEXT } else { word }.to_owned()
}
