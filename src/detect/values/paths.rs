//! Node's functions on paths and URLs, for strings with wildcards.

use super::term::Term;
use crate::detect::pattern::{self, ANY_TEXT};
use crate::model::path;

pub fn dirname(file: &str) -> String {
    match file.trim_end_matches('/') {
        file if !pattern::is_exact(path::file_name(file)) => pattern::concat(pattern::prefix(file), ANY_TEXT),
        file if path::parent(file).is_empty() => ".".to_owned(),
        file => path::parent(file).to_owned(),
    }
}

pub fn basename(file: &str, extension: &str) -> String {
    let name = path::file_name(file.trim_end_matches('/'));
    name.strip_suffix(extension).unwrap_or(name).to_owned()
}

/// Unlike `path::join`, it keeps a slash at the end, to which code may add a name.
pub fn join(folder: &str, name: &str) -> String {
    let joined = path::join(folder, name);
    if name.ends_with('/') && !joined.is_empty() && !joined.ends_with('/') { joined + "/" } else { joined }
}

/// Any number of some pieces of a path. With `..` among them it may lead anywhere, so it climbs to the root first.
pub fn repeated(pieces: &Term) -> Term {
    const DEEPER_THAN_ANY_CHECKOUT: usize = 64;
    let climbs = pieces.texts().iter().any(|piece| piece.split('/').any(|name| name == ".."));
    if climbs { Term::text("../".repeat(DEEPER_THAN_ANY_CHECKOUT) + ANY_TEXT) } else { Term::unknown() }
}

pub fn relative(from: &str, to: &str) -> String {
    let is_known = pattern::is_exact(from) && path::is_absolute(from) && path::is_absolute(to);
    if is_known { path::relative(&path::normalize(from), &path::normalize(to)) } else { ANY_TEXT.to_owned() }
}

pub fn join_url(given: &str, base: &str) -> String {
    // Code goes on to change the address of a page, and only that of a file is worked out.
    if given.starts_with("http") && given.contains("://") || !given.contains("://") && base.starts_with("http") {
        return format!("http{ANY_TEXT}");
    } else if given.contains("://") || given.starts_with(pattern::ANY) {
        return given.to_owned();
    }
    let base = base.trim_start_matches("file://");
    let joined = path::resolve(&dirname(&format!("{base}_")), given);
    let is_folder = given.ends_with('/') || matches!(path::file_name(given), "." | "..");
    format!("file://{joined}{}", if is_folder { "/" } else { "" })
}
