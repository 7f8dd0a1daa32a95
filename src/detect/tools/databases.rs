//! The shell commands that a database's client runs for its SQL: `.shell` in SQLite, and `\!` in psql.

use std::sync::LazyLock;

use regex::Regex;

use super::edges::Edges;
use super::programs::program_name;
use crate::detect::shell::{Process, is_among};
use crate::model::path;

/// Looks in the arguments, in the input, and in the SQL files that the arguments name.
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
    let files = words.iter().filter_map(|word| word.rsplit([' ', '=']).next());
    let files = files.filter(|file| is_among(path::extension(file), "sql psql"));
    let texts: Vec<String> =
        files.filter_map(|file| edges.project.index.read(&edges.located(process, file)).ok()).collect();
    for text in words[1..].iter().chain(&texts).map(String::as_str).chain(input) {
        for line in ESCAPE.captures_iter(text).filter_map(|groups| groups.iter().skip(1).flatten().next()) {
            edges.shell_text(line.as_str(), &process.with_args(&[]));
        }
    }
}
