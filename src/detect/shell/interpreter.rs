//! A shell in the middle of a script: its state, the blocks that it is in, and the commands that it has come to.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use super::outline::LineOutline;
use super::process::Process;
use super::script::{ShellScript, parse};
use super::state::{ShellState, Variable};
use crate::detect::tree::Node;
use crate::model::limits;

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
    pub traps: Vec<Rc<ShellScript>>,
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
        // What is exported already stays so. Nobody sets `NODE_OPTIONS` for the shell alone, and `set -a` exports it.
        if name == "NODE_OPTIONS" || self.exported(name).is_some() {
            self.state.export(name);
        }
    }

    /// Runs a whole script, and then its traps, which see the variables as the script has left them.
    pub fn run_to_end(&mut self, text: &str) {
        self.within(BlockKind::Shell, |shell| shell.run_text(text, None, 0));
        std::mem::take(&mut self.traps).iter().for_each(|trap| self.run_trap(trap));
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

    pub fn run_trap(&mut self, trap: &Rc<ShellScript>) {
        self.apart(|shell| shell.doubtfully(|shell| shell.run_script(trap)));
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
        let result = work(self);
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
        let (outer, traps) = (self.state.clone(), self.traps.len());
        self.within(BlockKind::Shell, work);
        self.traps.split_off(traps).iter().for_each(|trap| self.run_trap(trap));
        self.state = outer;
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
