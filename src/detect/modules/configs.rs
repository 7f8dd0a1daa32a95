//! Finds a tool's config file.

use crate::detect::project::Index;
use crate::model::path;

const CODE_EXTENSIONS: [&str; 6] = ["ts", "mts", "cts", "js", "mjs", "cjs"];
const DATA_EXTENSIONS: [&str; 6] = ["json", "jsonc", "yaml", "yml", "json5", "toml"];

/// The first of the space-separated `names` that is a JavaScript or TypeScript file in `dir`.
pub fn find_config(index: &Index, dir: &str, names: &str) -> Option<String> {
    find_with(index, dir, names, &CODE_EXTENSIONS)
}

/// As `find_config`, for a tool that also takes JSON, YAML or TOML.
pub fn find_data_config(index: &Index, dir: &str, names: &str) -> Option<String> {
    find_config(index, dir, names).or_else(|| find_with(index, dir, names, &DATA_EXTENSIONS)).or_else(|| {
        let bare = names.split_ascii_whitespace().filter(|name| name.ends_with("rc"));
        bare.map(|name| path::join(dir, name)).find(|file| index.is_file(file))
    })
}

fn find_with(index: &Index, dir: &str, names: &str, extensions: &[&str]) -> Option<String> {
    let stems = names.split_ascii_whitespace().map(|name| path::join(dir, name)).filter(|stem| index.may_start(stem));
    let mut files = stems.flat_map(|stem| extensions.iter().map(move |extension| format!("{stem}.{extension}")));
    files.find(|file| index.is_file(file)).map(|file| index.real(&file))
}
