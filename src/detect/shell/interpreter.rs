//! A shell in the middle of a script: its state, the blocks that it is in, and the commands that it has come to.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use super::args::is_among;
use super::outline::LineOutline;
use super::process::Process;
use super::script::{ShellScript, parse};
use super::state::{ShellState, Variable};
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::tree::Node;
use crate::model::limits;

/// Stands for any folder, and differs from each that a `cd` leads to.
const SOME_FOLDER: &str = "/\u{10FFFD}/.";

/// The states in which a command may have failed, or a signal come, since a shell set its first trap.
struct Interruptions {
    all: ShellState,
    /// Most commands change nothing, and a join is slow.
    latest: ShellState,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Invocation {
    pub words: Vec<String>,
    pub process: Process,
    /// The text on its standard input, where a here-document, a here-string or a file gives it.
    pub input: Option<Arc<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ShellStatement {
    /// None where the text could not be read.
    pub invocation: Option<Invocation>,
    /// The absolute path of the sourced file that it stands in; none for the text itself.
    pub file: Option<Arc<str>>,
    pub line: u32,
    /// On other ways a function has its program's name, as after `[ -f lib.sh ] && . lib.sh`.
    pub may_be_function: bool,
}

/// What a script can ask about its surroundings. Paths are absolute.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// Its `$0`.
    pub own_path: &'a str,
    pub root: &'a str,
    /// The text of a file that it sources, or reads with `<`.
    pub sourced: &'a dyn Fn(&str) -> Option<String>,
}

/// What `break` and `continue`, `return`, and `exit` leave. None leaves a block of a later kind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub enum BlockKind {
    Loop,
    Call,
    Shell,
}

struct Block {
    kind: BlockKind,
    /// The ways that have jumped to its end.
    left: Vec<ShellState>,
}

/// Runs one node, with the redirects that apply to it. A word can hold commands, as in `$(…)`, and a command holds words,
/// so the readers of both reach the interpreter through this.
type Visitor = fn(&mut Shell<'_>, &Rc<ShellScript>, Node<'_>, &[Node<'_>]);

pub struct Shell<'a> {
    pub state: ShellState,
    pub around: Surroundings<'a>,
    /// The process that runs the script. Its variables are not in `state`, and `asked` has those that were looked up.
    parent: &'a Process,
    pub asked: BTreeMap<String, Option<String>>,
    /// The functions that are running, each with its arguments.
    pub running: Vec<Vec<String>>,
    blocks: Vec<Block>,
    traps: Vec<Rc<ShellScript>>,
    /// Those after which the script goes on, each with whether it runs for a command and not for a signal.
    resuming_traps: Vec<(Rc<ShellScript>, bool)>,
    /// How many of the traps belong to the shells around the current subshell.
    outer_traps: usize,
    interrupted: Option<Interruptions>,
    /// Patterns of names, each with what such a variable may hold at any time, whatever was last assigned to it.
    volatile: Vec<(String, Variable)>,
    /// It sets variables from a text that is not read, as `export $(cat .env)` does.
    pub sets_unknown_variables: bool,
    /// `shopt -s lastpipe` may have run.
    pub may_keep_last_stage: bool,
    /// How many functions, and commands with variables of their own, are running.
    pub scope: usize,
    pub statements: Vec<ShellStatement>,
    /// The place of the first statement of the latest simple command.
    pub latest_command: usize,
    /// The paths and globs that the shell itself reads, tests or expands, each after its folder.
    pub looked_at: BTreeSet<(String, String)>,
    /// The absolute folders that it enters.
    pub entered: BTreeSet<String>,
    /// The absolute files that it redirects output to, each with that text. The text may hold wildcards.
    pub redirected: BTreeSet<(String, String)>,
    /// Kept only for a caller that asks where the commands stand.
    pub outline: Option<LineOutline<Invocation>>,
    /// What the last command printed, and what a pipe gives the next one, where those are known.
    pub printed: Option<Arc<str>>,
    pub piped: Option<Arc<str>>,
    /// How many reasons there are why the current code may also run in other states than this, as in a loop's next round.
    doubts: usize,
    visitor: Visitor,
    depth: usize,
    calls: usize,
    pub steps: usize,
}

impl<'a> Shell<'a> {
    pub fn new(parent: &'a Process, around: Surroundings<'a>, visitor: Visitor) -> Self {
        Self {
            parent,
            asked: BTreeMap::new(),
            state: ShellState::new(parent),
            around,
            running: Vec::new(),
            blocks: Vec::new(),
            traps: Vec::new(),
            resuming_traps: Vec::new(),
            outer_traps: 0,
            interrupted: None,
            volatile: Vec::new(),
            sets_unknown_variables: false,
            may_keep_last_stage: false,
            scope: 0,
            statements: Vec::new(),
            latest_command: 0,
            looked_at: BTreeSet::new(),
            entered: BTreeSet::new(),
            redirected: BTreeSet::new(),
            outline: None,
            printed: None,
            piped: None,
            doubts: 0,
            visitor,
            depth: 0,
            calls: 0,
            steps: 0,
        }
    }

    pub fn look_at(&mut self, word: &str) {
        self.looked_at.extend(self.state.folders.current.iter().map(|dir| (dir.clone(), word.to_owned())));
    }

    /// The text of a file, as the script has left it so far.
    pub fn read(&self, file: &str) -> Option<String> {
        let written = self.outline.as_ref().and_then(|outline| outline.written.get(file).cloned());
        written.or_else(|| (self.around.sourced)(file))
    }

    /// A variable that the script has exported, or that it was started with.
    pub fn exported(&mut self, name: &str) -> Option<String> {
        let own = self.state.exported.variable(name).map(str::to_owned);
        own.or_else(|| inherited(self.parent, &mut self.asked, name))
    }

    /// Assigns to a variable.
    pub fn store(&mut self, name: &str, variable: Variable) {
        self.state.assign(name, variable);
        // What is exported already stays so, as `PATH` is. Nobody sets `NODE_OPTIONS` for the shell alone, and `set -a` exports it.
        if matches!(name, "NODE_OPTIONS" | "PATH") || self.exported(name).is_some() {
            self.state.export(name);
        }
    }

    /// From here on, each variable that fits `names` may also hold these values.
    pub fn make_volatile(&mut self, names: &str, values: Variable) {
        let entry = (names.to_owned(), Variable { is_sure: false, ..values });
        if !self.volatile.contains(&entry) {
            self.volatile.push(entry);
            // The variable may come from outside.
            if pattern::is_exact(names) && !self.state.variables.contains_key(names) {
                self.store(names, Variable::any());
            }
        }
    }

    /// Grows with each thing outside the state that changes what later code does.
    pub fn mode_count(&self) -> usize {
        self.traps.len() + self.volatile.len() + usize::from(self.may_keep_last_stage)
    }

    fn add_volatile_values(&mut self) {
        for at in 0..self.volatile.len() {
            let (names, values) = &self.volatile[at];
            let fitting = self.state.variables.iter().filter(|(name, _)| pattern::matches(names, name));
            let wider: Vec<_> = fitting.map(|(name, own)| (name.clone(), own.or(values))).collect();
            wider.into_iter().for_each(|(name, variable)| self.store(&name, variable));
        }
    }

    /// Runs a whole script, and then its traps.
    pub fn run_to_end(&mut self, text: &str) {
        self.within(BlockKind::Shell, |shell| shell.run_text(text, None, 0));
        self.run_own_traps();
    }

    pub fn run_text(&mut self, text: &str, file: Option<Arc<str>>, first_line: u32) {
        if let Some(script) = self.parse(text, file, first_line) {
            self.run_script(&script);
        }
    }

    /// None where the text is past a limit. That is noted as a statement.
    pub fn parse(&mut self, text: &str, file: Option<Arc<str>>, first_line: u32) -> Option<Rc<ShellScript>> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "");
        let Some(tree) = (self.calls < limits::RECURSION).then(|| parse(&text)).flatten() else {
            self.statements.push(ShellStatement {
                invocation: None,
                file,
                line: first_line + 1,
                may_be_function: false,
            });
            return None;
        };
        Some(Rc::new(ShellScript { text, tree, file, first_line }))
    }

    fn run_script(&mut self, script: &Rc<ShellScript>) {
        if let Some(outline) = &mut self.outline {
            outline.script.get_or_insert_with(|| script.clone());
        }
        let mut broken = Some(script.tree.root_node()).filter(Node::has_error);
        while let Some(inner) = broken.and_then(|node| node.named_children().find(Node::has_error)) {
            broken = Some(inner);
        }
        self.calls += 1;
        self.visit(script, script.tree.root_node());
        self.calls -= 1;
        if let Some(node) = broken {
            self.add(script, node, None);
        }
    }

    /// Sets a handler for some signals or conditions. False where what it does to the rest of the script cannot be told.
    pub fn set_trap(&mut self, trap: Rc<ShellScript>, events: &[String]) -> bool {
        self.run_trap(&trap);
        let goes_on = events.iter().any(|event| !is_among(event, "EXIT exit 0"));
        let is_for_commands = events.iter().any(|event| is_among(event, "ERR DEBUG RETURN"));
        if goes_on && !self.resuming_traps.iter().any(|known| known.0.text == trap.text && known.1 == is_for_commands) {
            self.resuming_traps.push((trap.clone(), is_for_commands));
        }
        let is_told = !goes_on || self.resume_after(&trap, is_for_commands);
        self.traps.extend(self.traps.iter().all(|known| known.text != trap.text).then_some(trap));
        is_told
    }

    /// As `set_trap` for the handlers that may call a function which has just been defined.
    pub fn renew_traps(&mut self, function: &str) -> bool {
        let bodies = || self.state.functions.values().flatten().flatten();
        let is_called = |(trap, _): &&(Rc<ShellScript>, bool)| {
            trap.text.contains(function) || bodies().any(|body| body.script.text[body.range.clone()].contains(function))
        };
        let callers: Vec<_> = self.resuming_traps.iter().filter(is_called).cloned().collect();
        callers.iter().all(|(trap, is_for_commands)| self.resume_after(trap, *is_for_commands))
    }

    fn resume_after(&mut self, trap: &Rc<ShellScript>, is_for_commands: bool) -> bool {
        let after = self.state_after(trap);
        if !after.is_reached {
            return true;
        }
        after.variables.iter().for_each(|(name, values)| self.make_volatile(name, values.clone()));
        // A signal's handler that leaves its folder is cleaning up.
        after.folders.current[..] == [SOME_FOLDER] || !is_for_commands
    }

    /// What a handler leaves behind. It runs in a shell with no variables, so that those which it sets hold for any state.
    fn state_after(&mut self, trap: &Rc<ShellScript>) -> ShellState {
        let process = Process::new(SOME_FOLDER.to_owned()).with_args(&[ANY_TEXT.to_owned()]);
        let Self { around, visitor, depth, calls, steps, .. } = *self;
        let running = self.running.clone();
        let mut bare = Shell { running, depth, calls, steps, doubts: 1, ..Shell::new(&process, around, visitor) };
        bare.state.functions = self.state.functions.clone();
        bare.within(BlockKind::Shell, |bare| bare.run_script(trap));
        self.steps = bare.steps;
        bare.state
    }

    fn run_trap(&mut self, trap: &Rc<ShellScript>) {
        self.apart(|shell| shell.doubtfully(|shell| shell.run_script(trap)));
    }

    /// A trap may run here.
    pub fn note_interruption(&mut self) {
        let is_noted = self.interrupted.as_ref().is_some_and(|noted| noted.latest.is_copy_of(&self.state));
        if self.traps.len() > self.outer_traps && !is_noted {
            let mut all = self.interrupted.take().map_or_else(|| self.state.clone(), |noted| noted.all);
            all.join(self.state.clone(), |name| inherited(self.parent, &mut self.asked, name));
            self.interrupted = Some(Interruptions { all, latest: self.state.clone() });
        }
    }

    /// Runs the traps of a shell that has ended, in every state that they may have met.
    fn run_own_traps(&mut self) {
        self.interrupted.take().into_iter().for_each(|noted| self.join(noted.all));
        self.traps.split_off(self.outer_traps).iter().for_each(|trap| self.run_trap(trap));
    }

    pub fn add(&mut self, script: &ShellScript, node: Node<'_>, invocation: Option<Invocation>) {
        let line = script.first_line + node.row() + 1;
        if let (Some(outline), Some(invocation)) = (&mut self.outline, &invocation) {
            outline.add(script, invocation.clone());
        }
        let may_be_function = invocation.as_ref().is_some_and(|it| self.state.functions.contains_key(&*it.words[0]));
        self.statements.push(ShellStatement { invocation, file: script.file.clone(), line, may_be_function });
    }

    /// Runs `work` one level down, or says that the script is past a limit.
    pub fn descend<T>(&mut self, script: &ShellScript, node: Node<'_>, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.steps += 1;
        if self.depth >= limits::NESTING || self.steps > limits::SCRIPT_NODES {
            if self.statements.last().is_none_or(|last| last.invocation.is_some()) {
                self.add(script, node, None);
            }
            return None;
        }
        self.depth += 1;
        self.add_volatile_values();
        let result = work(self);
        self.add_volatile_values();
        self.depth -= 1;
        Some(result)
    }

    pub fn visit(&mut self, script: &Rc<ShellScript>, node: Node<'_>) {
        self.visit_redirected(script, node, &[]);
    }

    pub fn visit_redirected(&mut self, script: &Rc<ShellScript>, node: Node<'_>, redirects: &[Node<'_>]) {
        self.descend(script, node, |shell| (shell.visitor)(shell, script, node, redirects));
    }

    pub fn visit_children(&mut self, script: &Rc<ShellScript>, node: Node<'_>) {
        node.named_children().for_each(|child| self.visit(script, child));
    }

    /// Runs `work` as a subshell does: what it changes is its own.
    pub fn apart(&mut self, work: impl FnOnce(&mut Self)) {
        self.note_interruption();
        let outer = (self.state.clone(), self.outer_traps, self.interrupted.take(), self.volatile.clone());
        self.outer_traps = self.traps.len();
        self.within(BlockKind::Shell, work);
        self.run_own_traps();
        (self.state, self.outer_traps, self.interrupted, self.volatile) = outer;
    }

    /// Whether the state covers every run of the current code. An outline shows every command, so it decides nothing.
    pub fn is_certain(&self) -> bool {
        self.doubts == 0 && self.outline.is_none()
    }

    pub fn doubtfully(&mut self, work: impl FnOnce(&mut Self)) {
        self.doubts += 1;
        work(self);
        self.doubts -= 1;
    }

    /// Goes on from here, and from another way to the same place.
    pub fn join(&mut self, other: ShellState) {
        self.state.join(other, |name| inherited(self.parent, &mut self.asked, name));
    }

    /// Runs code that may also not run.
    pub fn maybe(&mut self, work: impl FnOnce(&mut Self)) {
        let skipped = self.state.clone();
        work(self);
        self.join(skipped);
    }

    /// Runs `work` with any one of some choices. Each starts from the current state.
    pub fn with_any<T>(&mut self, choices: &[T], mut work: impl FnMut(&mut Self, &T)) {
        let [first, others @ ..] = choices else { return };
        if others.is_empty() {
            return work(self, first);
        }
        let start = self.state.clone();
        self.doubtfully(|shell| {
            work(shell, first);
            for choice in others {
                let earlier = std::mem::replace(&mut shell.state, start.clone());
                work(shell, choice);
                shell.join(earlier);
            }
        });
    }

    /// Runs a block, and goes on from its end and from each place that leaves it.
    pub fn within(&mut self, kind: BlockKind, work: impl FnOnce(&mut Self)) {
        self.blocks.push(Block { kind, left: Vec::new() });
        work(self);
        self.blocks.pop().into_iter().flat_map(|block| block.left).for_each(|state| self.join(state));
    }

    pub fn is_in_loop(&self) -> bool {
        self.blocks.last().is_some_and(|block| block.kind == BlockKind::Loop)
    }

    /// Jumps to the end of the innermost block of a kind, or with `is_far` to that of any. Outside one, the script goes on.
    pub fn leave(&mut self, kind: BlockKind, is_far: bool) {
        // Only a trap runs after the end of a shell.
        let goes_on = kind != BlockKind::Shell || !self.traps.is_empty();
        let own = self.blocks.iter_mut().rev().take_while(|block| block.kind <= kind);
        let mut has_left = false;
        for block in own.filter(|block| block.kind == kind).take(if is_far { usize::MAX } else { 1 }) {
            block.left.extend(goes_on.then(|| self.state.clone()));
            has_left = true;
        }
        self.state.is_reached &= !has_left || self.outline.is_some();
    }
}

fn inherited(parent: &Process, asked: &mut BTreeMap<String, Option<String>>, name: &str) -> Option<String> {
    asked.entry(name.to_owned()).or_insert_with(|| parent.variable(name).map(str::to_owned)).clone()
}
