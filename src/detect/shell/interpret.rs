//! Walks a shell script, and lists every command that it may run with the folder and variables it would have.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::command::run_command;
use super::interpreter::{Invocation, Shell, ShellStatement, Surroundings};
use super::outline::LineOutline;
use super::process::Process;
use super::script::{ShellScript, children};
use super::words::expand;
use super::{control, functions, variables};
use crate::detect::tree::Node;

/// The commands of a script. It holds for each process that has the same folder and arguments, and that it `fits`.
#[derive(Default)]
pub struct Reading {
    /// Their processes have only the variables that the script sets.
    statements: Vec<ShellStatement>,
    /// The variables from outside that it reads.
    asked: BTreeMap<String, Option<String>>,
    /// The paths and globs that the shell itself reads, tests or expands, each after its folder.
    pub looked_at: Vec<(String, String)>,
    /// The absolute folders that it enters.
    pub entered: BTreeSet<String>,
    /// The absolute files that it redirects output to, each with that text. The text may hold wildcards.
    pub redirected: BTreeSet<(String, String)>,
    pub sets_unknown_variables: bool,
}

impl Reading {
    pub fn new(text: &str, process: &Process, around: Surroundings<'_>) -> Self {
        if let Some(words) = plain_words(text) {
            let invocation = Some(Invocation { words, process: Process::new(process.cwd.clone()), input: None });
            let statements = vec![ShellStatement { invocation, file: None, line: 1, may_be_function: false }];
            return Self { statements, ..Self::default() };
        }
        let mut shell = Shell::new(process, around, visit_node);
        shell.run_to_end(text);
        // A function that is called again and again mostly runs the same.
        let mut seen = FxHashSet::default();
        let is_new: Vec<bool> = shell.statements.iter().map(|statement| seen.insert(statement)).collect();
        let new =
            shell.statements.into_iter().zip(is_new).filter_map(|(statement, is_new)| is_new.then_some(statement));
        Self {
            statements: new.collect(),
            asked: shell.asked,
            looked_at: shell.looked_at.into_iter().collect(),
            entered: shell.entered,
            redirected: shell.redirected,
            sets_unknown_variables: shell.sets_unknown_variables,
        }
    }

    pub fn fits(&self, process: &Process) -> bool {
        self.asked.iter().all(|(name, value)| process.variable(name) == value.as_deref())
    }

    pub fn statements(&self, process: &Process) -> impl Iterator<Item = ShellStatement> {
        self.statements.iter().cloned().map(|mut statement| {
            statement.invocation.iter_mut().for_each(|invocation| invocation.process.inherit(process));
            statement
        })
    }
}

/// Reads `text` as run by `process`.
pub fn read(text: &str, process: &Process, around: Surroundings<'_>) -> Vec<ShellStatement> {
    Reading::new(text, process, around).statements(process).collect()
}

/// Reads `text` as run by `process`, and says where in it each command stands.
pub fn outline(text: &str, process: &Process, around: Surroundings<'_>) -> LineOutline<Invocation> {
    let mut shell = Shell::new(process, around, visit_node);
    shell.outline = Some(LineOutline::new());
    shell.run_to_end(text);
    let mut outline = shell.outline.unwrap_or_else(LineOutline::new);
    outline.sites.iter_mut().flat_map(|site| &mut site.runs).for_each(|run| run.process.inherit(process));
    outline.restore_offsets(text);
    outline
}

/// The words of a command that holds no shell syntax at all, as most package scripts do.
fn plain_words(text: &str) -> Option<Vec<String>> {
    let words: Vec<String> = text.split(' ').filter(|word| !word.is_empty()).map(str::to_owned).collect();
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b" -_./:@=,".contains(&byte));
    let is_program = |word: &String| !word.contains('=') && !super::args::is_among(word, SHELL_WORDS);
    (is_plain && words.first().is_some_and(is_program)).then_some(words)
}

const SHELL_WORDS: &str = "cd pushd popd source . eval trap read let shift set export unset local declare readonly typeset \
                           if for while until case select function do done then else elif fi esac";

fn visit_node(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>, redirects: &[Node<'_>]) {
    // A job in the background is a subshell, so its `exit` ends only that job.
    let after = script.text[node.end_byte()..].trim_start().strip_prefix('&');
    match after.is_some_and(|rest| !rest.starts_with(['&', '>'])) {
        _ if !shell.state.is_reached => {}
        true => shell.apart(|shell| enter_node(shell, script, node, redirects)),
        false => enter_node(shell, script, node, redirects),
    }
}

fn enter_node(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>, redirects: &[Node<'_>]) {
    if let Some(outline) = shell.outline.as_mut().filter(|outline| outline.is_typed(script))
        && node.next_sibling().is_some_and(|next| next.kind() == "&")
    {
        outline.first_job.get_or_insert(node.end_byte());
    }
    // Text is followed through a pipe only from one simple command to another, so not in `{ echo a; echo b; } | sh`.
    if matches!(node.kind(), "command" | "list" | "pipeline" | "redirected_statement" | "heredoc_start") {
        return run_node(shell, script, node, redirects);
    }
    shell.piped = None;
    run_node(shell, script, node, redirects);
    shell.printed = None;
}

fn run_node(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>, redirects: &[Node<'_>]) {
    let text = &script.text[node.byte_range()];
    if text.starts_with("((") || node.kind() == "arithmetic_expansion" || node.kind() == "postfix_expression" {
        variables::calculate(shell, text);
    }
    if text.starts_with("((") || matches!(node.kind(), "command" | "test_command" | "variable_assignment") {
        shell.note_interruption();
    }
    match node.kind() {
        "command" => run_command(shell, script, node, redirects),
        "list" => control::run_list(shell, script, node, redirects),
        "pipeline" => run_pipeline(shell, script, node, redirects),
        "redirected_statement" => {
            let body = node.child_by_field_name("body");
            let own: Vec<Node<'_>> = node.named_children().filter(|&child| Some(child) != body).collect();
            body.into_iter().for_each(|body| shell.visit_redirected(script, body, &own));
            control::run_redirects(shell, script, &own);
        }
        "variable_assignment" => variables::set(shell, script, node),
        // A word that nothing uses may still assign: `[ "${MODE:=full}" ]`.
        "expansion" => drop(expand(shell, script, node, true)),
        "unset_command" => variables::unset(shell, script, node),
        "declaration_command" => variables::declare(shell, script, node),
        "function_definition" => functions::define(shell, script, node),
        "subshell" | "command_substitution" | "process_substitution" => {
            shell.apart(|shell| shell.visit_children(script, node));
        }
        "for_statement" | "while_statement" if control::run_over_arguments(shell, script, node).is_some() => {}
        "for_statement" => control::run_for(shell, script, node),
        "while_statement" | "c_style_for_statement" => control::run_while(shell, script, node, redirects),
        "case_statement" if !node.has_error() => control::run_case(shell, script, node),
        "if_statement" if !node.has_error() => control::run_if(shell, script, node),
        // Where the grammar has lost its way, any part may run or not.
        "if_statement" | "case_statement" | "ERROR" => {
            node.named_children().for_each(|child| shell.maybe(|shell| shell.visit(script, child)));
        }
        "file_redirect" | "unary_expression" | "binary_expression" if looks_at_files(script, node) => {
            for operand in
                children(node).into_iter().filter(|child| !matches!(child.kind(), "test_operator" | "file_descriptor"))
            {
                expand(shell, script, operand, true).iter().for_each(|file| shell.look_at(file));
            }
        }
        _ => shell.visit_children(script, node),
    }
}

/// Whether the operands of a node are files that the shell reads or tests: `< a`, `-f a` and `a -nt b`.
fn looks_at_files(script: &ShellScript, node: Node<'_>) -> bool {
    node.children().any(|child| match child.kind() {
        "<" => node.kind() == "file_redirect",
        "test_operator" => {
            !super::args::is_among(&script.text[child.byte_range()], "-z -n -v -t -a -o -eq -ne -lt -le -gt -ge")
        }
        _ => false,
    })
}

/// The grammar gives a whole pipeline the `redirects` of its last command.
fn run_pipeline(shell: &mut Shell<'_>, script: &Rc<ShellScript>, node: Node<'_>, redirects: &[Node<'_>]) {
    let stages = children(node);
    for (index, &stage) in stages.iter().enumerate() {
        // In `cat <<END | node`, the grammar's pipeline starts at the bar.
        if stage.start_byte() > node.start_byte() {
            shell.piped = shell.printed.take();
        }
        let redirects = if index + 1 == stages.len() { redirects } else { &[] };
        // The grammar reads `cd a && b > f | c` with the whole list as the first stage. Only its `b` is a subshell.
        match index == 0 && stage.child_by_field_name("body").unwrap_or(stage).kind() == "list" {
            true => {
                let mut skipped = shell.state.clone();
                shell.visit_redirected(script, stage, redirects);
                skipped.folders = shell.state.folders.clone();
                shell.join(skipped);
            }
            false if index + 1 == stages.len() && may_keep_last_stage(shell) => {
                shell.maybe(|shell| shell.visit_redirected(script, stage, redirects));
            }
            false => shell.apart(|shell| shell.visit_redirected(script, stage, redirects)),
        }
    }
}

/// Whether the last command of a pipeline may run in the shell itself.
fn may_keep_last_stage(shell: &mut Shell<'_>) -> bool {
    shell.may_keep_last_stage || shell.exported("BASHOPTS").is_some_and(|options| options.contains("lastpipe"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::pattern;

    fn commands(text: &str) -> Vec<String> {
        let process = Process::new("/r".into()).with_args(&["one".into(), "two words".into()]);
        let sourced = |file: &str| (file == "/r/ci/lib.sh").then(|| "run() { node \"$@\"; }".to_owned());
        let show = |statement: ShellStatement| match statement.invocation {
            Some(Invocation { words, process, .. }) => pattern::show(&format!("{}: {}", process.cwd, words.join("|"))),
            None => "unreadable".to_owned(),
        };
        read(text, &process, Surroundings { own_path: "/r/ci/x.sh", root: "/r", sourced: &sourced })
            .into_iter()
            .map(show)
            .collect()
    }

    #[test]
    fn words_are_expanded_and_split() {
        assert_eq!(
            commands(r#"A="x y"; a $A "$A" 'b c'\ d "$@" $NOPE/z "${3:-e}""#),
            ["/r: a|x|y|x y|b c d|one|two words|*/z|e"]
        );
        assert_eq!(commands("L=(a b); L+=(c); x \"${L[@]}\" > out more"), ["/r: x|a|b|c|more"]);
    }

    #[test]
    fn the_folder_follows_cd_and_subshells() {
        assert_eq!(commands("(cd a && x) && y; cd b; z; cd -; w"), ["/r/a: x", "/r: y", "/r/b: z", "/r: w"]);
        assert_eq!(commands("D=$(cd \"$(dirname \"$0\")/..\" && pwd); x $D").last().unwrap(), "/r: x|/r");
    }

    #[test]
    fn functions_run_where_they_are_called() {
        assert_eq!(commands("unused() { a; }; . \"${0%/*}/lib.sh\"; run b.mjs"), ["/r: node|b.mjs"]);
        assert_eq!(commands("for f in a g/*.mjs; do x $f; done"), ["/r: x|a", "/r: x|g/*.mjs"]);
    }

    #[test]
    fn an_argument_picks_the_branches_of_a_case_outside_a_loop() {
        assert_eq!(commands("case \"$1\" in two) a;; x|one) b;; *) c;; esac"), ["/r: b"]);
        assert_eq!(commands("while :; do case $1 in two) a;; esac; done"), ["/r: :", "/r: a"]);
        assert_eq!(commands("case $1 in one) a;& two) b;; esac"), ["/r: a", "/r: b"]);
    }

    #[test]
    fn standard_input_comes_from_the_last_redirect() {
        let input = |text: &str| {
            let sourced = |file: &str| Some(format!("text of {file}"));
            let around = Surroundings { own_path: "sh", root: "/r", sourced: &sourced };
            let last = read(text, &Process::new("/r".into()), around).pop().unwrap();
            last.invocation.unwrap().input.map(|text| text.to_string())
        };
        for text in ["node < a/b", "<a/b node", "node 0< c <a/b >log", "F=b; cd a && node < \"$F\"", "x | node <a/b"] {
            assert_eq!(input(text).as_deref(), Some("text of /r/a/b"), "{text}");
        }
        assert_eq!(input("node <<< 'a b'").as_deref(), Some("a b"));
        assert_eq!(input("x || node <<END\na\nEND").as_deref(), Some("a\n"));
        for text in ["node > a", "node 3< a", "node < a < $ANY", "x < a | node", "node < a <&3"] {
            assert_eq!(input(text), None, "{text}");
        }
        for text in ["cat <<END | node\na\nEND", "echo a | node", "x; printf 'a\\n' | tee b | node 2>&1"] {
            assert_eq!(input(text).as_deref(), Some("a\n"), "{text}");
        }
        for text in [
            "echo a; node",
            "echo a > b | node",
            "echo $ANY | node",
            "{ x; echo a; } | node",
            "f() { x; echo a; }; f | node",
            "echo a | x | node",
            "echo a | { x; node; }",
            "for w in a b; do echo $w; done | node",
        ] {
            assert_eq!(input(text), None, "{text}");
        }
    }

    #[test]
    fn text_that_does_not_parse_is_never_empty() {
        assert!(commands("a && (b").contains(&"unreadable".to_owned()));
    }
}
