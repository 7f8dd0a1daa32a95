//! Paths as text with `/`. They may hold wildcards, so `std::path` cannot serve.

/// Stands for any text. It is a private-use character, so parsers take it for a letter.
pub const ANY: char = '\u{10FFFD}';

pub fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/', ..] | [b'A'..=b'Z' | b'a'..=b'z', b':', b'/', ..])
}

pub fn is_relative(specifier: &str) -> bool {
    matches!(specifier, "." | "..") || specifier.starts_with("./") || specifier.starts_with("../")
}

/// Folds `.`, `..` and repeated slashes. The parent of a wildcard is a wildcard. The empty path stays empty.
pub fn normalize(path: &str) -> String {
    join(path, "")
}

pub fn join(base: &str, path: &str) -> String {
    let mut joined = String::with_capacity(base.len() + path.len() + 1);
    joined.extend(if base.is_empty() { path } else { base }.starts_with('/').then_some('/'));
    let root = joined.len();
    for text in [base, path].into_iter().filter(|text| !text.is_empty()) {
        let names = text.strip_prefix('/').unwrap_or(text);
        if is_folded(names) {
            push_name(&mut joined, root, names);
            continue;
        }
        for name in names.split(['/']) {
            match name.as_bytes() {
                [] | [b'.'] => {}
                b".." if file_name(&joined).chars().eq([ANY]) || joined == "/" => {}
                b".." if !matches!(file_name(&joined).as_bytes(), [] | b"..") => joined.truncate(parent(&joined).len()),
                _ => push_name(&mut joined, root, name),
            }
        }
    }
    joined
}

fn push_name(path: &mut String, root: usize, name: &str) {
    if path.len() > root {
        path.push('/');
    }
    path.push_str(name);
}

/// True only where no name is empty or starts with a dot. Most paths are so, and are taken over whole.
fn is_folded(names: &str) -> bool {
    let bytes = names.as_bytes();
    let pairs = bytes.iter().zip(bytes.get(1..).unwrap_or_default());
    // Without an early exit, the compiler compares many bytes at once.
    !matches!(bytes, [] | [b'/' | b'.', ..] | [.., b'/'])
        && !pairs.fold(false, |found, (&first, &second)| found | (first == b'/') & matches!(second, b'/' | b'.'))
}

/// As `join`, but an absolute `path` wins, and so does one that starts with a wildcard and may be absolute.
pub fn resolve(base: &str, path: &str) -> String {
    if is_absolute(path) || path.starts_with(ANY) { normalize(path) } else { join(base, path) }
}

/// The folder of a path; empty for a bare name.
pub fn parent(path: &str) -> &str {
    last(b'/', path).map_or("", |slash| &path[..slash.max(1)])
}

/// As `rfind` for an ASCII byte, whose searcher takes longer to set up.
fn last(byte: u8, text: &str) -> Option<usize> {
    text.bytes().rposition(|own| own == byte)
}

/// A relative path's folders from the nearest to the root, which is the empty path.
pub fn ancestors(dir: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(dir), |dir| (!dir.is_empty() && *dir != "/").then(|| parent(dir)))
}

pub fn file_name(path: &str) -> &str {
    last(b'/', path).map_or(path, |slash| &path[slash + 1..])
}

/// The extension without its dot; empty where there is none.
pub fn extension(path: &str) -> &str {
    let last = path.bytes().rposition(|byte| matches!(byte, b'.' | b'/'));
    let is_dot = |&at: &usize| matches!(path.as_bytes()[..=at], [.., before, b'.'] if before != b'/');
    last.filter(is_dot).map_or("", |dot| &path[dot + 1..])
}

pub fn without_extension(path: &str) -> &str {
    match extension(path).len() {
        0 => path,
        length => &path[..path.len() - length - 1],
    }
}

/// What follows `dir` in `path`, if it lies in that folder or is it. Every relative path lies in the empty folder.
pub fn strip_dir<'a>(path: &'a str, dir: &str) -> Option<&'a str> {
    // The root is the usual folder, and needs no comparison.
    if dir.is_empty() {
        return Some(path);
    }
    let rest = path.strip_prefix(dir)?;
    if dir.ends_with('/') || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// The way from the folder `from` to `to`. Both are normalised, and start at the same place.
pub fn relative(from: &str, to: &str) -> String {
    let parts = |path| str::split(path, '/').filter(|part| !part.is_empty()).collect::<Vec<_>>();
    let (from, to) = (parts(from), parts(to));
    let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
    let up = std::iter::repeat_n("..", from.len() - shared);
    up.chain(to[shared..].iter().copied()).collect::<Vec<_>>().join("/")
}

/// The specifier by which the file `from` imports the file `to`.
pub fn specifier(from: &str, to: &str) -> String {
    let path = relative(parent(from), to);
    if path.starts_with("../") { path } else { format!("./{path}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_fold() {
        assert_eq!(normalize("/a/./b/../../../c//d/"), "/c/d");
        assert_eq!(join("a", "../../b"), "../b");
        assert_eq!(join(&format!("{ANY}"), "../x"), format!("{ANY}/x"));
        assert_eq!(specifier("a/b/c.js", "a/lib/g.js"), "../lib/g.js");
        assert_eq!(specifier("c.js", ".lib/g.js"), "./.lib/g.js");
        assert_eq!((strip_dir("ab/c", "a"), strip_dir("a/c", "a")), (None, Some("c")));
    }
}
