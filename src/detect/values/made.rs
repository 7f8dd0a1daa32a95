//! Text that a program makes from the repo's files or from data, and may go on to run.
//!
//! To all other code such a text is a value that is not known. Its operands are its parts: strings, a list of files for
//! their code, and a record for its JSON. So `'{' + transpile(readFileSync('a.ts')) + '}'` has three.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use super::lists::{self, option};
use super::term::{Kind, MADE, Term};
use crate::detect::pattern::{self, ANY_TEXT};
use crate::detect::shell::is_among;
use crate::detect::syntax::Dialect;

/// What compiling code gives: a function or a script. Its operand is that code.
pub const COMPILED: &str = ":compiled";

/// Functions that give the code of their first argument in another syntax.
const TRANSPILERS: &str = "typescript:transpileModule typescript:transpile esbuild:transform esbuild:transformSync \
    @swc/core:transform @swc/core:transformSync @babel/core:transform @babel/core:transformSync @babel/core:transformAsync \
    sucrase:transform vite:transformWithEsbuild vite:transformWithOxc amaro:transformSync module:stripTypeScriptTypes \
    ts-blank-space: terser:minify terser:minify_sync";
/// The same for the file that their first argument names.
const FILE_TRANSPILERS: &str = "@swc/core:transformFile @swc/core:transformFileSync @babel/core:transformFile \
    @babel/core:transformFileSync @babel/core:transformFileAsync";
/// The same, with the code in their second argument.
const NAMING_TRANSPILERS: &str = "oxc-transform:transform oxc-transform:transformSync";
const ENCODERS: &str = ":Buffer.from :btoa :encodeURIComponent";
const BUNDLERS: &str = "esbuild:build esbuild:buildSync esbuild:context bun:build vite:build tsup:build tsdown:build rolldown:build \
    rollup:rollup rolldown:rolldown";

const ENTRY_OPTIONS: [&str; 9] = [
    "entryPoints",
    "entrypoints",
    "inject",
    "entry",
    "input",
    "build.ssr",
    "build.lib.entry",
    "build.rollupOptions.input",
    "build.rolldownOptions.input",
];
/// The options of a bundler that name the file or the folder which it writes.
const OUTPUT_OPTIONS: [&str; 8] =
    ["outfile", "outdir", "outDir", "file", "dir", "output.file", "output.dir", "build.outDir"];
const FOLDER_OPTIONS: [&str; 3] = ["absWorkingDir", "root", "cwd"];

/// The code of the files at some absolute paths.
pub fn of_files(paths: &Term) -> Term {
    Term::made([lists::list([paths.clone()])])
}

/// Whether the code of some file stands in a text.
pub fn has_files(text: &Term) -> bool {
    let has_code = |part: &Term| *part.kind() == Kind::List || has_files(part);
    text.any(&|text| text.is_made() && text.operands().iter().any(has_code))
}

pub fn is_source_file(path: &str) -> bool {
    Dialect::of_path(path).is_some()
}

/// Whether a function of a package makes code from what it is given, and leaves that as it is.
pub fn is_compiler(name: &str) -> bool {
    static NAMES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        let lists = [TRANSPILERS, FILE_TRANSPILERS, NAMING_TRANSPILERS, BUNDLERS];
        lists.into_iter().flat_map(str::split_ascii_whitespace).collect()
    });
    NAMES.contains(name)
}

/// Whether `call` knows the result of a function.
pub fn has_model(name: &str) -> bool {
    is_compiler(name) || is_among(name, ENCODERS)
}

/// Whether a name is a function that writes a bundle, or a module with one.
pub fn writes_bundle(name: &str) -> bool {
    name == ":made.write"
        || is_compiler(name) && is_among(name, BUNDLERS)
        || name != "bun:" && name.ends_with(':') && has_bundler(name)
}

fn has_bundler(module: &str) -> bool {
    BUNDLERS.split_ascii_whitespace().any(|bundler| bundler.starts_with(module))
}

/// A member of a compiler's result, such as `outputText`. The parts go with it.
pub fn member(made: &Term, key: &str) -> Term {
    match key {
        "outputText" | "code" | "outputFiles" | "outputs" | "output" | "text" | "contents" | "0" => made.clone(),
        "toString" | "trim" | "replace" | "replaceAll" | "generate" | "write" => {
            Term::new(Kind::External(format!("{MADE}.{key}").into()), made.operands().to_vec())
        }
        _ => Term::unknown(),
    }
}

/// What a method of a made text gives. Its callee has the parts.
pub fn call_method(callee: &Term, method: &str, replacement: &Term) -> Term {
    // Without a quote or a path in it, a replacement cannot name another module.
    let names_nothing = || replacement.exact_text().is_some_and(|text| !text.contains(['\'', '"', '`', '/']));
    if method.starts_with("replace") && !names_nothing() { Term::unknown() } else { Term::made(callee.operands()) }
}

/// `name(...args)` for a function that `has_model`. `locate` gives the code of the files at some paths, from a folder.
pub fn call(name: &str, args: &[Term], locate: impl Fn(&Term, &Term) -> Term) -> Term {
    let arg = |at: usize| args.get(at).cloned().unwrap_or_else(Term::undefined);
    let code = |given: Term| {
        given.each(&mut |given| if given.is_made() { given.clone() } else { Term::made([given.clone()]) })
    };
    match name {
        _ if is_among(name, TRANSPILERS) => code(arg(0)),
        _ if is_among(name, NAMING_TRANSPILERS) => code(arg(1)),
        _ if is_among(name, FILE_TRANSPILERS) => locate(&Term::text("."), &arg(0)),
        _ if is_among(name, BUNDLERS) => arg(0).each(&mut |options| match entries(options) {
            entries if entries.is_never() => Term::unknown(),
            entries => locate(&folder(options), &entries),
        }),
        _ => arg(0).each(&mut |given| if given.is_made() { given.clone() } else { Term::unknown() }),
    }
}

fn settings(options: &Term, paths: &[&str]) -> Term {
    let at = |path: &&str| path.split('.').fold(options.clone(), |options, key| option(&options, key));
    paths.iter().map(at).collect::<Term>().keep(|value| !matches!(value.kind(), Kind::Bool(_)))
}

/// The strings in a setting that is one, a list of them or a table of them.
fn strings(setting: &Term) -> Term {
    setting.each(&mut |value| match value.kind() {
        Kind::List => strings(&lists::elements(value)),
        Kind::Record => lists::elements(value.operand(0))
            .each(&mut |pair| pair.operands().get(1).map_or_else(Term::unknown, strings)),
        _ => value.clone(),
    })
}

/// A bundler's entries. Code that it is given as text stands for the files that it imports, where those are plain.
fn entries(options: &Term) -> Term {
    static IMPORT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?:import|export)\b[^'"()]*['"]([^'"]+)['"]"#).expect("the pattern is valid"));
    let (given, base) = (settings(options, &["stdin.contents"]), settings(options, &["stdin.resolveDir"]));
    let imported = |code: &str| -> Term {
        let rest = IMPORT.replace_all(code, "");
        let is_plain = rest.chars().all(|c| c.is_whitespace() || c == ';');
        let specifiers = IMPORT.captures_iter(code).map(|found| found[1].to_owned());
        let paths = specifiers.flat_map(|it| pattern::product(&base.texts(), &[it], crate::model::path::resolve));
        if is_plain { Term::of_texts(paths) } else { Term::unknown() }
    };
    let inline: Term = if given.is_never() { given } else { given.texts().iter().map(|code| imported(code)).collect() };
    strings(&settings(options, &ENTRY_OPTIONS)).or(inline)
}

/// The folder from which a bundler takes the paths in its options.
pub fn folder(options: &Term) -> Term {
    Some(settings(options, &FOLDER_OPTIONS)).filter(|folder| !folder.is_never()).unwrap_or_else(|| Term::text("."))
}

/// The files and folders that a bundler with these options writes.
pub fn outputs(options: &Term) -> Term {
    settings(options, &OUTPUT_OPTIONS)
}

/// A text with the files whose code stands in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Code {
    /// It has `FILE` in the place of each file's code, and may hold wildcards.
    pub text: String,
    /// Absolute paths, which may hold wildcards.
    pub files: Vec<String>,
}

impl Code {
    /// It is valid as a statement and as an expression.
    pub const FILE: &str = "\nundefined\n";

    /// Each text that a value may be.
    pub fn of(value: &Term) -> Vec<Self> {
        let mut files = Vec::new();
        spell(value, &mut files).into_iter().map(|text| Self { text, files: files.clone() }).collect()
    }

    /// The text apart from the code of its files.
    pub fn own_text(&self) -> String {
        self.text.replace(Self::FILE, "")
    }
}

fn spell(value: &Term, files: &mut Vec<String>) -> Vec<String> {
    let mut texts = Vec::new();
    for value in value.alternatives() {
        if !value.is_made() {
            texts.extend(value.texts().iter().map(|text| text.to_string()));
            continue;
        }
        texts.extend(value.operands().iter().fold(vec![String::new()], |start, part| {
            let ends = match part.kind() {
                Kind::List => {
                    files.extend(lists::elements(part).texts().iter().map(|file| file.to_string()));
                    vec![Code::FILE.to_owned()]
                }
                Kind::Record => vec![json(part).to_string()],
                _ => spell(part, files),
            };
            pattern::product(&start, &ends, pattern::concat)
        }));
    }
    if texts.is_empty() { vec![ANY_TEXT.to_owned()] } else { texts }
}

/// Data as JSON, with a wildcard for each key and each value that is not certain.
fn json(value: &Term) -> Json {
    let entry = |pair: &Term| match pair.operands() {
        [key, value] if *pair.kind() == Kind::List => (key.as_text().unwrap_or(ANY_TEXT).to_owned(), json(value)),
        _ => (ANY_TEXT.to_owned(), ANY_TEXT.into()),
    };
    match value.kind() {
        Kind::Record => Json::Object(lists::elements(value.operand(0)).alternatives().iter().map(entry).collect()),
        Kind::Bool(value) => (*value).into(),
        _ => value.as_text().unwrap_or(ANY_TEXT).into(),
    }
}
