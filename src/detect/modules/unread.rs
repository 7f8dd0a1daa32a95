//! Ways in which a file has other files run with no import or call that the flow could follow.

use std::sync::LazyLock;

use regex::Regex;

use super::files::FileId;
use super::targets::Target;
use crate::detect::syntax::Source;

pub struct Unread {
    pub at: u32,
    pub why: &'static str,
    /// The file that is run, where that is known. All its exports then count as used.
    pub file: Option<FileId>,
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// With a description as its second argument, `program.command('shot', 'Take one')` runs the file `cli-shot.js`.
static EXECUTABLE_COMMAND: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\.command\(\s*['"`][^'"`]*['"`]\s*,\s*['"`]"#));
static COMMAND_FOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.commandDir\("));
static MADE_MODULE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:([A-Za-z0-9_$]+) *= *)?new [^ ]*Module\((?:[^()]|\([^()]*\))*\)(?:\.load\()?|Module\.prototype\.load\.(?:call|apply)",
    )
});
static SCRIPT_SOURCE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m)^<script\s(?:[^>]*\s)?src=["']([^"']+)"#));

/// The first of the offsets that is no comment or prose.
fn first_in_code(source: &Source, offsets: impl Iterator<Item = usize>, why: &'static str) -> Option<Unread> {
    let at = offsets.map(|at| at as u32).find(|&at| source.may_be_code(at))?;
    Some(Unread { at, why, file: None })
}

/// A place at which commander or yargs is told to run subcommands from other files.
pub fn subcommands(source: &Source, imports: impl Fn(&str) -> bool) -> Option<Unread> {
    let forms = [("commander", &EXECUTABLE_COMMAND), ("yargs", &COMMAND_FOLDER)];
    let found =
        forms.into_iter().filter(|(package, _)| imports(package)).flat_map(|(_, form)| form.find_iter(&source.text));
    first_in_code(source, found.map(|found| found.start()), "it runs subcommands from other files")
}

/// `setup({ browser: true })` of Nuxt's test utilities starts a browser, and without that option only a server.
pub fn browser_option(source: &Source, imports: impl Fn(&str) -> bool) -> Option<Unread> {
    let keys = imports("@nuxt/test-utils").then(|| source.mentions("browser", source.whole()));
    let is_on = |at: &usize| !source.text[at + "browser".len()..].trim_start_matches([':', ' ']).starts_with("false");
    let found = keys.into_iter().flatten().map(|at| at as usize).filter(is_on);
    first_in_code(source, found, "it may tell Nuxt's test utilities to start a browser")
}

/// `cluster.fork({ SKIP: '' })` runs the same program again with other variables.
pub fn forks_with_variables(source: &Source, imports: impl Fn(&str) -> bool) -> bool {
    let has_argument = |at: u32| !source.text[at as usize..].starts_with("fork()");
    (imports("cluster") || imports("node:cluster")) && source.mentions("fork", source.whole()).any(has_argument)
}

/// `new Module(file).load(file)` runs a file with no `require`.
pub fn module_made_by_hand(source: &Source, imports: impl Fn(&str) -> bool) -> Option<Unread> {
    let text = &*source.text;
    ((imports("module") || imports("node:module")) && text.contains(".load")).then_some(())?;
    let loads = |made: &regex::Captures<'_>| {
        made[0].contains(".load") || made.get(1).is_some_and(|name| text.contains(&format!("{}.load(", name.as_str())))
    };
    let found = MADE_MODULE.captures_iter(text).filter(loads).filter_map(|made| Some(made.get(0)?.start()));
    first_in_code(source, found, "it loads a file into a module that it has made itself")
}

/// `process.execArgv.push('--import', file)` gives every later `fork` a preload.
pub fn runtime_flags(source: &Source) -> Option<Unread> {
    let changes = |&at: &usize| {
        let after = source.text[at + "process.execArgv".len()..].trim_start();
        [".push(", ".unshift(", ".splice("].iter().any(|call| after.starts_with(call))
            || after.starts_with('=') && !after.starts_with("==")
    };
    let found = memchr::memmem::find_iter(source.text.as_bytes(), "process.execArgv").filter(changes);
    first_in_code(source, found, "it changes the flags with which Node starts its forks")
}

/// `module.parent.exports` is a way to a module that imports nothing.
pub fn exports_of_importer(source: &Source) -> Option<Unread> {
    let forms = ["module.parent.exports", "require.main.exports"];
    let found = forms.into_iter().flat_map(|form| memchr::memmem::find_iter(source.text.as_bytes(), form));
    first_in_code(source, found, "it uses the exports of whichever module loaded it")
}

/// `new WebSocket(tab.webSocketDebuggerUrl)` drives a browser with no driver.
pub fn debugger_connection(source: &Source) -> Option<Unread> {
    let opens_socket = source.mentions("WebSocket", source.whole()).next().is_some();
    let found = source.mentions("webSocketDebuggerUrl", source.whole()).filter(|_| opens_socket).map(|at| at as usize);
    first_in_code(source, found, "it may drive a browser that is already running")
}

/// `<script src="./button.js">` in a Vue component.
pub fn component_script(text: &str, resolve: impl Fn(&str) -> Option<FileId>) -> Option<Unread> {
    let specifier = SCRIPT_SOURCE.captures(text)?.get(1)?;
    Some(Unread {
        at: specifier.start() as u32,
        why: "its script is in another file",
        file: resolve(specifier.as_str()),
    })
}

/// A JSX runtime of the repo's own, which a comment or the tsconfig's `jsxImportSource` names.
pub fn jsx_runtime(text: &str, configured: Option<&str>, resolve: impl Fn(&str) -> Option<FileId>) -> Option<Unread> {
    let named = text.split_once("@jsxImportSource").and_then(|(_, rest)| rest.split_whitespace().next());
    let file = resolve(&format!("{}/jsx-runtime", named.or(configured)?))?;
    Some(Unread { at: 0, why: "its JSX calls a runtime in the repo", file: Some(file) })
}

/// `{#await import('./chart.js')}` in a component's markup, which is not parsed.
pub fn markup_load(source: &Source, at: u32, targets: &[Target]) -> Vec<Unread> {
    let unread = |target: &Target| match *target {
        Target::File(file) => Some(Some(file)),
        Target::Guarded(_) | Target::Driver(_) | Target::Partial(..) => Some(None),
        _ => None,
    };
    let files = targets.iter().filter(|_| source.text[at as usize..].starts_with("import(")).filter_map(unread);
    files.map(|file| Unread { at, why: "its markup loads a driver", file }).collect()
}
