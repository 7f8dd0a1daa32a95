//! The words of a source text that may be paths or names in strings, and the files that they mean.

use crate::detect::modules::Modules;
use crate::detect::syntax::Dialect;
use crate::detect::syntax::scan::is_word_byte;
use crate::detect::tools::named_file;
use crate::model::path;

const QUOTES: [char; 3] = ['\'', '"', '`'];

/// Each word before a quote, and each file name before a space, with its offset. Only the syntax tree can tell which of them
/// stand in strings.
pub fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let bytes = text.as_bytes();
    let before_space = ["js ", "ts "].into_iter().flat_map(|end| memchr::memmem::find_iter(bytes, end));
    // The `tests` of a sentence is no file name.
    let ends_name = |&at: &usize| [&b"."[..], b".m", b".c"].iter().any(|dot| bytes[..at].ends_with(dot));
    let before_space = before_space.filter(ends_name).map(|at| at + 2);
    let before_query =
        memchr::memchr_iter(b'?', bytes).filter(|&at| bytes[..at].ends_with(b".js") || bytes[..at].ends_with(b".ts"));
    let ends = memchr::memchr3_iter(b'\'', b'"', b'`', bytes).chain(before_space).chain(before_query);
    ends.map(|end| word_before(text, end)).filter(|(_, word)| word.len() > 2)
}

fn word_before(text: &str, end: usize) -> (usize, &str) {
    let is_part = |byte: u8| {
        is_word_byte(byte) || !byte.is_ascii() || matches!(byte, b'@' | b'#' | b'*'..=b'/' | b'{' | b'}' | b'[' | b']')
    };
    let start = text.as_bytes()[..end].iter().rposition(|&byte| !is_part(byte)).map_or(0, |gap| gap + 1);
    (start, &text[start..end])
}

/// `dist/cli.js` for the last word of `join(root, 'dist', 'cli.js')`.
fn joined(text: &str, mut at: usize, word: &str) -> String {
    let mut joined = word.to_owned();
    while let Some(before) = text[..at].strip_suffix(QUOTES).and_then(|rest| rest.trim_end().strip_suffix(','))
        && let Some(before) = before.strip_suffix(QUOTES)
        && let (start, part) = word_before(text, before.len())
        && joined.len() < 256
    {
        (at, joined) = (start, format!("{part}/{joined}"));
    }
    joined
}

/// The folders from which a string in a file may be meant: its own, its package's and the root.
pub fn folders<'a>(modules: &'a Modules, file: &'a str) -> [&'a str; 3] {
    let package = modules.project.packages.nearest(path::parent(file)).map_or("", |package| &package.dir);
    [path::parent(file), package, ""]
}

/// `/server.js` for `${root}/server.js`.
pub fn without_base(word: &str) -> &str {
    word.strip_prefix("${").and_then(|rest| rest.split_once('}')).map_or(word, |(_, rest)| rest)
}

/// The data file that the word at an offset of the file `from` means. Manifests, lockfiles and workflows are read only
/// to be checked.
pub fn data_file(modules: &Modules, from: &str, text: &str, (at, word): (usize, &str)) -> Option<String> {
    let is_data = matches!(word.as_bytes(), [.., b'n' | b'c' | b'5' | b'l'])
        && matches!(path::extension(word), "json" | "jsonc" | "json5" | "yml" | "yaml" | "toml");
    (is_data && !["package.json", "tsconfig", "lock."].iter().any(|part| word.contains(part))).then_some(())?;
    let spellings = [joined(text, at, without_base(word)), without_base(word).to_owned()];
    let places =
        |spelling: &String| folders(modules, from).map(|dir| path::resolve(dir, spelling.trim_start_matches('/')));
    let found = spellings.iter().flat_map(places).find(|file| modules.project.index.position(file).is_some());
    found.filter(|file| !file.starts_with(".github/"))
}

/// Those of `files` that the word at an offset of the file `from` may mean.
pub fn meant<'f>(
    modules: &Modules,
    from: &str,
    text: &str,
    (at, word): (usize, &str),
    files: &'f [String],
) -> Vec<&'f String> {
    let (tail, dirs) = (without_base(word), folders(modules, from));
    let spellings = [joined(text, at, tail), tail.to_owned()];
    let exact: Vec<String> = (spellings.iter())
        .flat_map(|spelling| dirs.iter().filter_map(|&dir| named_file(modules, &[dir], spelling)))
        .collect();
    if !exact.is_empty() {
        return files.iter().filter(|file| exact.contains(file)).collect();
    }
    // In `join(folder, 'server.js')` the folder is not known, so any file of the package with that name counts.
    let has_base = tail != word || text[..at].trim_end_matches(QUOTES).trim_end().ends_with([',', '+']);
    let ending = format!("/{}", path::without_extension(tail).trim_start_matches(['.', '/', '@']));
    let fits = |file: &&String| {
        format!("/{}", path::without_extension(file)).ends_with(&ending) && folders(modules, file)[1] == dirs[1]
    };
    // `../shot` may be put after any folder, as in `./locales/${name}.js`, and `@/shot` starts with an alias.
    let is_file = has_base && Dialect::of_path(tail).is_some()
        || word.starts_with("../")
        || word.starts_with("@/")
        || text[..at].ends_with('~');
    files.iter().filter(|_| is_file && ending != "/index").filter(fits).collect()
}
