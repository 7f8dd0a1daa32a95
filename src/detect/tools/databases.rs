//! The shell commands that a database's client runs for its SQL: `.shell` in SQLite, and `\!` in psql.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use super::edges::Edges;
use super::programs::program_name;
use crate::detect::pattern;
use crate::detect::shell::{Process, is_among};
use crate::model::path;

/// Looks in the arguments, in the input, and in the SQL files that those name.
pub fn shell_escapes(edges: &mut Edges<'_>, words: &[String], input: Option<&str>, process: &Process) {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let starts = r"(?:^|;|^-[ce]|^--[a-z]+=)[ \t]*";
        // SQLite takes any start of a name that no other has.
        let whole_line = r"(?:\.s[hy][a-z]* |\\!|\\(?:o|out|g|w)[ \t]*\|)(.*)";
        let piped = r#"\.(?:o[a-z]*|read|import) [^|\n]*\|([^'"\n]*)"#;
        let copied = r"(?i-u:(?:from|to) +program) +'([^'\n]*)";
        Regex::new(&format!(
            r"(?m){starts}(?:{whole_line}|{piped}|\\set [^`\n]*`([^`\n]*))|{copied}|(?:\A|; )system (.*)"
        ))
        .expect("the pattern is valid")
    });
    if !is_among(program_name(&words[0]), "sqlite3 duckdb psql mysql") {
        return;
    }
    let given: Vec<&str> = words[1..].iter().map(String::as_str).chain(input).collect();
    let texts = named_texts(edges, &given, process);
    for text in given.into_iter().chain(texts.iter().map(String::as_str)) {
        for line in ESCAPE.captures_iter(text).filter_map(|groups| groups.iter().skip(1).flatten().next()) {
            edges.shell_text(line.as_str(), &process.with_args(&[]));
        }
    }
}

/// The SQL files that some texts name, and those that these name in turn, as with `\i` and `.read`.
fn named_texts(edges: &Edges<'_>, given: &[&str], process: &Process) -> Vec<String> {
    static FILE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[A-Za-z0-9_./-]+\.p?sql").expect("the pattern is valid"));
    let index = &edges.project.index;
    let names_in = |text: &str| Vec::from_iter(FILE.find_iter(text).map(|found| found.as_str().to_owned()));
    let mut pending: Vec<(String, String)> =
        given.iter().flat_map(|text| names_in(text)).map(|name| (edges.located(process, "."), name)).collect();
    let (mut texts, mut seen) = (Vec::new(), FxHashSet::default());
    while let Some((dir, name)) = pending.pop() {
        let files = match pattern::is_exact(&process.cwd) {
            true => vec![edges.located(process, &name), path::join(&dir, &name)],
            false => {
                index.files.iter().filter(|file| path::file_name(file) == path::file_name(&name)).cloned().collect()
            }
        };
        for file in files.into_iter().filter(|file| index.position(file).is_some() && seen.insert(file.clone())) {
            let text = index.read(&file).unwrap_or_default();
            pending.extend(names_in(&text).into_iter().map(|name| (path::parent(&file).to_owned(), name)));
            texts.push(text);
        }
    }
    texts
}
