//! Generated shell scripts, with bash as the judge: each command that it runs is among those that the reader lists.

use std::process::Command;

use proptest::prelude::*;
use proptest::sample::select;

use super::interpret::read;
use super::interpreter::{Invocation, Surroundings};
use super::process::Process;
use crate::detect::pattern;

const COMMANDS: &[&str] = &[
    "A=x",
    "A=y",
    "B=$A",
    "C=$B",
    "A=$C",
    "B=",
    "A=${B:-z}",
    ": ${B:=w}",
    "C=$1",
    "export B=e",
    "A=p f one",
    "f two",
    "f \"$B\" three",
    "((C = 7))",
    "f \"$B\"",
    "g",
    "declare -n R=A; R=r",
    "declare -u B",
    "declare -i C=1+1",
    "shopt -s lastpipe",
    "true | A=l",
    "trap 'B=t$A' ERR",
    "shift",
    "set -- s t",
    "exit 0",
    "trap 'SHOW' ERR",
    "true",
    "false",
    "SHOW",
    "SHOW",
    "SHOW",
];
const TESTS: &[&str] = &[
    "[ -d /usr ]",
    "[ -f /usr ]",
    "[ \"$A\" = x ]",
    "[ -z \"$B\" ]",
    "[ -n \"$C\" ]",
    "[ \"$1\" = one ]",
    "test \"$B\" != y",
    "! [ -f /usr ]",
    "[ $# -gt 1 ]",
];

/// Code in which the `jumps` are allowed.
fn code(jumps: &'static [&'static str], depth: u32) -> BoxedStrategy<String> {
    let simple = prop_oneof![5 => select(COMMANDS), 1 => select(jumps)].prop_map(str::to_owned);
    if depth == 0 {
        return simple.boxed();
    }
    let (inner, test) = (|| code(jumps, depth - 1), || select(TESTS));
    let round = || code(&["break", "continue"], depth - 1);
    let one = prop_oneof![
        4 => simple,
        1 => (test(), inner()).prop_map(|(test, code)| format!("{test} && {{ {code}; }}")),
        1 => (test(), inner(), inner()).prop_map(|(test, yes, no)| format!("{test} && {{ {yes}; }} || {{ {no}; }}")),
        1 => (test(), test(), inner(), inner()).prop_map(|(a, b, yes, no)| format!("if {a} || {b}; then {yes}; else {no}; fi")),
        1 => (test(), inner(), test(), inner()).prop_map(|(a, one, b, two)| format!("if {a}; then {one}; elif {b}; then {two}; fi")),
        1 => (inner(), inner()).prop_map(|(one, other)| format!("case \"$A\" in x|*\"p\"*) {one};; *) {other};; esac")),
        1 => round().prop_map(|code| format!("for i in 1 2 3 4; do {code}; done")),
        1 => round().prop_map(|code| format!("while read -r line; do {code}; done <<< $'a\\nb\\nc'")),
        1 => code(&[":"], depth - 1).prop_map(|code| format!("( {code} )")),
    ];
    proptest::collection::vec(one, 1..4).prop_map(|all| all.join("; ")).boxed()
}

fn script() -> impl Strategy<Value = String> {
    let body = || {
        code(&["return", "local A=l"], 1)
            .prop_map(|code| code.replace("f two", ":").replace("f \"$B\"", ":").replace("f one", ":"))
    };
    (body(), body(), select(TESTS), code(&[":"], 3)).prop_map(|(f, other, test, main)| {
        let text =
            format!("A=a; B=b; C=c\ng() {{ C=g; }}\nf() {{ {f}; }}\n{test} && f() {{ {other}; }}\n{main}\nSHOW\n");
        let numbered = |(at, part)| format!("{part}echo {at} \"A$A\" \"B$B\" \"C$C\" \"P$1\"");
        text.split("SHOW").enumerate().map(numbered).collect()
    })
}

proptest! {
    #[test]
    fn every_command_that_bash_runs_is_listed(text in script()) {
        let ran = Command::new("bash").args(["-c", &text, "sh", "one", "two"]).output().unwrap();
        let process = Process::new("/".into()).with_args(&["one".into(), "two".into()]);
        let statements = read(&text, &process, Surroundings { own_path: "sh", root: "/", sourced: &|_| None });
        let listed: Option<Vec<Invocation>> = statements.into_iter().map(|statement| statement.invocation).collect();
        prop_assume!(listed.is_some());
        for line in String::from_utf8(ran.stdout).unwrap().lines() {
            let fits = |it: &Invocation| pattern::matches(&it.words.join(" "), &format!("echo {line}"));
            prop_assert!(listed.iter().flatten().any(fits), "`{line}` is missing for:\n{text}");
        }
    }
}
