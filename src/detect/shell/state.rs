//! A shell in the middle of a script: its folder, variables and functions, and the commands that it has come to.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::outline::LineOutline;
use super::process::Process;
use super::script::{ShellScript, parse};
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

/// The values that each variable may have.
pub type Variables = Rc<FxHashMap<String, Vec<String>>>;

/// A script, and the place of a function's body in it.
type FunctionBody = (Rc<ShellScript>, std::ops::Range<usize>);

/// The code that `trap` was given, and where.
pub struct Trap {
    pub code: String,
    pub file: Option<Arc<str>>,
    pub line: u32,
}

#[derive(Clone)]
pub struct ShellState {
    pub process: Process,
    /// Folders that a branch not taken would have left the shell in.
    pub other_dirs: Vec<String>,
    /// The arguments that it has instead if a `set` did not run.
    pub other_args: Vec<Vec<String>>,
    /// Shared with subshells until one of them assigns, which most `$(…)` never do.
    pub variables: Variables,
    /// It has surely come to an `exit`.
    pub has_exited: bool,
}

impl ShellState {
    pub fn argument_lists(&self) -> impl Iterator<Item = &Vec<String>> {
        [&self.process.args].into_iter().chain(&self.other_args)
    }

    pub fn variables_mut(&mut self) -> &mut FxHashMap<String, Vec<String>> {
        Rc::make_mut(&mut self.variables)
    }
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
    /// The bodies that each function may have. It has several where branches define it.
    pub functions: FxHashMap<String, Vec<FunctionBody>>,
    /// The functions that are running, each with its arguments.
    pub running: Vec<Vec<String>>,
    pub traps: Vec<Trap>,
    /// The variables at each `&&` of the current list, and at each `return` of the current function. The rest may not run.
    pub skipped_from: Vec<Variables>,
    pub returned_from: Vec<Variables>,
    /// What the `local` variables of the running functions hide.
    pub hidden: Vec<(String, Option<Vec<String>>)>,
    pub statements: Vec<ShellStatement>,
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
    /// How many conditionals and loops are open. Inside one, an assignment adds a value and replaces none.
    pub branches: usize,
    /// How many other reasons there are why the current code may not run, as after `&&` or a `return`. Its assignments
    /// replace until the list or the function ends, but decide no test.
    pub doubts: usize,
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
            state: ShellState {
                process: parent.without_variables(),
                other_dirs: Vec::new(),
                other_args: Vec::new(),
                variables: Rc::default(),
                has_exited: false,
            },
            around,
            functions: FxHashMap::default(),
            running: Vec::new(),
            traps: Vec::new(),
            skipped_from: Vec::new(),
            returned_from: Vec::new(),
            hidden: Vec::new(),
            statements: Vec::new(),
            looked_at: BTreeSet::new(),
            entered: BTreeSet::new(),
            redirected: BTreeSet::new(),
            outline: None,
            printed: None,
            piped: None,
            branches: 0,
            doubts: 0,
            visitor,
            depth: 0,
            calls: 0,
            steps: 0,
        }
    }

    pub fn look_at(&mut self, word: &str) {
        let dirs = self.state.other_dirs.iter().chain([&self.state.process.cwd]);
        self.looked_at.extend(dirs.map(|dir| (dir.clone(), word.to_owned())));
    }

    /// A variable that the script has exported, or that it was started with.
    pub fn exported(&mut self, name: &str) -> Option<String> {
        self.state.process.variable(name).map(str::to_owned).or_else(|| self.inherited(name))
    }

    /// A variable that the script was started with.
    pub fn inherited(&mut self, name: &str) -> Option<String> {
        self.asked.entry(name.to_owned()).or_insert_with(|| self.parent.variable(name).map(str::to_owned)).clone()
    }

    pub fn run_text(&mut self, text: &str, file: Option<Arc<str>>, first_line: u32) {
        let text = text.replace("\r\n", "\n").replace('\r', "\n").replace('\0', "");
        let Some(tree) = (self.calls < limits::RECURSION).then(|| parse(&text)).flatten() else {
            return self.statements.push(ShellStatement { invocation: None, file, line: first_line + 1 });
        };
        let script = Rc::new(ShellScript { text, tree, file, first_line });
        if let Some(outline) = &mut self.outline {
            outline.script.get_or_insert_with(|| script.clone());
        }
        let mut broken = Some(script.tree.root_node()).filter(Node::has_error);
        while let Some(inner) = broken.and_then(|node| node.named_children().find(Node::has_error)) {
            broken = Some(inner);
        }
        self.calls += 1;
        self.visit(&script, script.tree.root_node());
        self.calls -= 1;
        if let Some(node) = broken {
            self.add(&script, node, None);
        }
    }

    pub fn run_trap(&mut self, trap: &Trap) {
        self.apart(|shell| shell.doubtfully(|shell| shell.run_text(&trap.code, trap.file.clone(), trap.line)));
    }

    pub fn add(&mut self, script: &ShellScript, node: Node<'_>, invocation: Option<Invocation>) {
        let line = script.first_line + node.row() + 1;
        if let (Some(outline), Some(invocation)) = (&mut self.outline, &invocation) {
            outline.add(script, invocation.clone());
        }
        self.statements.push(ShellStatement { invocation, file: script.file.clone(), line });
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
        let outer = (self.state.clone(), self.branches, self.doubts);
        self.doubts += std::mem::take(&mut self.branches);
        work(self);
        (self.state, self.branches, self.doubts) = outer;
    }

    /// Whether the current code runs just once, whenever the script does. An outline shows every command, so it decides nothing.
    pub fn is_certain(&self) -> bool {
        self.branches + self.doubts == 0 && self.outline.is_none()
    }

    pub fn doubtfully(&mut self, work: impl FnOnce(&mut Self)) {
        self.doubts += 1;
        work(self);
        self.doubts -= 1;
    }

    /// Runs code that may also not run.
    pub fn maybe(&mut self, work: impl FnOnce(&mut Self)) {
        let before = self.state.process.cwd.clone();
        self.branches += 1;
        work(self);
        self.branches -= 1;
        if self.state.process.cwd != before && self.state.other_dirs.len() < 4 {
            self.state.other_dirs.push(before);
        }
    }
}
