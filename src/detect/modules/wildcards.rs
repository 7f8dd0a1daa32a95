//! The files that a path with wildcards may mean: `./gates/${name}.mjs`.

use super::build_output::BuildOutput;
use crate::detect::pattern::{self, ANY};
use crate::detect::project::{Index, Project};
use crate::detect::syntax::Dialect;
use crate::model::{limits, path};

/// The source files that fit `wanted`, which is relative to the root. None where it is too open to name any.
pub fn files<'a>(project: &'a Project, build_output: &BuildOutput, wanted: &str) -> Option<Vec<&'a str>> {
    let index = &project.index;
    // A temporary folder may hold a copy of the repo.
    let in_copy = wanted.strip_prefix(pattern::TEMPORARY).map(|rest| {
        let inside = rest.split_once(ANY).map(|(_, inside)| inside).filter(|inside| inside.starts_with('/'));
        pattern::concat(pattern::ANY_TEXT, inside.unwrap_or(rest))
    });
    let wanted = in_copy.as_deref().unwrap_or(wanted);
    let (folder, ending) = (path::parent(pattern::prefix(wanted)), pattern::suffix(wanted));
    let has_folder = !wanted.starts_with(ANY) && !path::is_absolute(wanted);
    let is_any_file = pattern::prefix(wanted).trim_end_matches('/') == folder
        && !wanted[folder.len()..].contains(char::is_alphanumeric);
    let name = path::without_extension(path::file_name(&format!("_{ending}"))).trim_start_matches('_').to_owned();
    let has_name = !matches!(&name[..], "" | "index" | "main" | "cli");
    if path::is_absolute(wanted) || !has_folder && !has_name || is_any_file && project.packages.at(folder).is_some() {
        return None;
    }
    let mut files = sources_matching(index, wanted);
    if files.is_empty() && has_folder {
        files = build_output.source_stems(wanted).iter().flat_map(|stem| sources_matching(index, stem)).collect();
    }
    (has_folder || (1..=limits::LOOSE_MATCHES).contains(&files.len())).then_some(files)
}

/// Whether a file holds code that runs when it is imported.
pub fn is_source(file: &str) -> bool {
    Dialect::of_path(file).is_some() || path::extension(file) == "mdx"
}

/// The source files that fit a pattern, as written or as a resolver would complete it.
fn sources_matching<'a>(index: &'a Index, wanted: &str) -> Vec<&'a str> {
    let wanted = wanted.strip_prefix(&format!("{ANY}/")).map_or(wanted.to_owned(), |rest| format!("{ANY}{rest}"));
    let name = path::without_extension(path::file_name(pattern::suffix(&wanted)));
    let name = if name.starts_with('.') { "" } else { name };
    let fits = |file: &&str| {
        let stem = path::without_extension(file);
        let as_built = format!("{stem}.{}", path::extension(file).replace("tsx", "js").replace("ts", "js"));
        [file, stem, &as_built, stem.strip_suffix("/index").unwrap_or(stem)]
            .iter()
            .any(|name| pattern::matches(&wanted, name))
    };
    // A built name differs only in its extension, so a source has each literal part that has none.
    let parts: Vec<&str> = wanted.split(ANY).skip(1).filter(|part| !part.contains('.')).chain([name]).collect();
    let (prefix, longest) = (pattern::prefix(&wanted), parts.iter().max_by_key(|part| part.len()));
    let inside = index.starting_with(prefix);
    let walked: Vec<&String> = match longest.filter(|part| part.len() > 1 && 16 * inside.len() > index.files.len()) {
        Some(part) => index.containing(part),
        None => inside.iter().collect(),
    };
    let has_parts = |file: &str| file.starts_with(prefix) && parts.iter().all(|part| file.contains(part));
    let files = walked.into_iter().chain(index.ignored(prefix)).map(String::as_str);
    files.filter(|file| has_parts(file) && is_source(file)).filter(fits).collect()
}
