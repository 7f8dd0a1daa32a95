//! The names of packages in specifiers and paths.

/// A bare specifier's package name, without any version, and its subpath.
pub fn split_package(specifier: &str) -> (&str, &str) {
    let find = |wanted: u8, text: &str| text.bytes().position(|byte| byte == wanted);
    let scope = if specifier.starts_with('@') { find(b'/', specifier).map_or(specifier.len(), |at| at + 1) } else { 0 };
    let rest = &specifier[scope..];
    let (name, subpath) = find(b'/', rest).map_or((rest, ""), |slash| (&rest[..slash], &rest[slash + 1..]));
    (&specifier[..scope + find(b'@', name).unwrap_or(name.len())], subpath)
}

/// The package that a path through `node_modules` ends in, pnpm's store included, and the subpath.
pub fn package_of_path(file: &str) -> Option<(&str, &str)> {
    let (before, inside) = file.rsplit_once("node_modules/")?;
    let is_folder = before.chars().next_back().is_none_or(|last| last == '/' || last == crate::detect::pattern::ANY);
    // Scripts keep what they build in these two.
    is_folder.then(|| split_package(inside)).filter(|(name, _)| !matches!(*name, ".cache" | ".tmp"))
}
