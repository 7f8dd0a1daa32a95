//! Code that is not in the repo, but that a script makes from the repo's code and then runs.

use serde_json::Value;

use super::action::INSTALL;
use super::edges::{Edges, Runtime};
use super::node::{Absent, MadeContent, MadeFile};
use super::{entries, packages};
use crate::detect::modules::{Resolved, Role, Target};
use crate::detect::pattern::{self, ANY, ANY_TEXT, TEMPORARY};
use crate::detect::project::split_package;
use crate::detect::shell::{Process, is_among};
use crate::detect::syntax::{Dialect, scan};
use crate::detect::values::library;
use crate::detect::values::made::Code;
use crate::model::path;

/// Whether enough is known of a path to tell that an output is the same file, and no namesake of it. A `data:` URL
/// is no file at all.
pub fn is_identifiable(absent: &Absent) -> bool {
    let (Absent::Module { path, .. } | Absent::Manifest { dir: path, .. }) = absent;
    let has_name = || path::without_extension(path::file_name(path)).contains(char::is_alphanumeric);
    let is_file = !path.contains("/data:");
    is_file && (path.starts_with(TEMPORARY) || !path.starts_with(ANY) && !path.ends_with(ANY) || has_name())
}

/// Adds the edges of what stands in for an absent file. False where none of the `outputs` is that file.
pub fn run(edges: &mut Edges<'_>, absent: &Absent, outputs: &[MadeFile], process: &Process) -> bool {
    match absent {
        Absent::Module { path, role } => {
            entries::built_server(edges, path, process) || module(edges, path, *role, outputs, &Runtime::new(process))
        }
        Absent::Manifest { dir, may_add_own } => install(edges, dir, *may_add_own, outputs, process),
    }
}

/// The rest of `file` below an output, which is empty where it is the output itself.
fn inside<'f>(output: &MadeFile, file: &'f str) -> Option<&'f str> {
    // TypeScript imports `a.ts` as `./a` or `./a.js`.
    let stem = path::without_extension(&output.path);
    let is_same =
        output.path == file || stem == file || output.path.ends_with(".ts") && file.strip_suffix(".js") == Some(stem);
    if is_same {
        Some("")
    } else {
        path::strip_dir(file, &output.path).filter(|_| !matches!(output.content, MadeContent::Text(_)))
    }
}

/// Whether an output whose path is only partly known may be `file`, or a folder above it.
fn may_hold(output: &MadeFile, file: &str) -> bool {
    let is_near = output.path.starts_with(TEMPORARY) || !output.path.starts_with(ANY);
    is_near && pattern::matches(&output.path, file) && !output.path.ends_with(ANY)
        || output.path == path::join(path::parent(file), ANY_TEXT)
}

fn module(edges: &mut Edges<'_>, file: &str, role: Role, outputs: &[MadeFile], runtime: &Runtime) -> bool {
    let own: Vec<(&MadeFile, &str)> =
        outputs.iter().filter_map(|output| Some((output, inside(output, file)?))).collect();
    if own.is_empty() || own.iter().any(|(output, _)| matches!(output.content, MadeContent::Unknown)) {
        return false;
    }
    for &(output, rest) in &own {
        let MadeContent::Bundle(entries) = &output.content else {
            content(edges, output, rest, role, runtime);
            continue;
        };
        // A script may write the entry that it bundles.
        let is_no_bundle = |other: &&MadeFile| !matches!(other.content, MadeContent::Bundle(_));
        let others: Vec<MadeFile> = outputs.iter().filter(is_no_bundle).cloned().collect();
        for entry in entries {
            let is_in_repo = edges.project.index.position(edges.project.index.relative(entry)).is_some();
            if !module(edges, entry, role, &others, runtime) || is_in_repo {
                source_file(edges, entry, role, runtime);
            }
        }
    }
    // Unless it is a bundle, it may import the other modules that were put near it.
    let is_bundle = own.iter().all(|(output, _)| matches!(output.content, MadeContent::Bundle(_)));
    let top = if file.starts_with(TEMPORARY) { TEMPORARY } else { path::parent(file) };
    let is_near =
        |output: &MadeFile| !is_bundle && output.path.starts_with(top) && Dialect::of_path(&output.path).is_some();
    for output in outputs.iter().filter(|output| inside(output, file).is_none()) {
        if is_near(output) || may_hold(output, file) {
            content(edges, output, "", Role::Library, runtime);
        }
    }
    true
}

/// Runs the file at `rest` in an output.
fn content(edges: &mut Edges<'_>, output: &MadeFile, rest: &str, role: Role, runtime: &Runtime) {
    match &output.content {
        MadeContent::Text(text) => {
            code(edges, text, &output.path, role, runtime);
            own_packages(edges, &text.text, runtime);
        }
        MadeContent::Copy(source) => source_file(edges, &path::join(source, rest), role, runtime),
        MadeContent::Bundle(entries) => entries.iter().for_each(|entry| source_file(edges, entry, role, runtime)),
        MadeContent::Compiled(dir) => {
            let index = &edges.project.index;
            let ending = format!("/{}", path::without_extension(rest));
            let is_namesake = |file: &&String| {
                Dialect::of_path(file).is_some() && format!("/{}", path::without_extension(file)).ends_with(&ending)
            };
            let sources: Vec<&String> = index.under(index.relative(dir)).iter().filter(is_namesake).collect();
            sources.iter().for_each(|source| source_file(edges, &index.absolute(source), role, runtime));
            if sources.is_empty() {
                edges.load(Target::Missing(path::join(&output.path, rest)), "runs", role, runtime);
            }
        }
        MadeContent::Unknown => edges.load(Target::Missing(output.path.clone()), "runs", role, runtime),
    }
}

fn sources(edges: &Edges<'_>, absolute: &str) -> Vec<Target> {
    if !pattern::is_exact(absolute) {
        return edges.modules.file_targets(absolute);
    }
    match edges.modules.resolve_entry(absolute) {
        Resolved::File(file) => vec![Target::File(edges.modules.file_id(&file))],
        _ => vec![Target::Missing(absolute.to_owned())],
    }
}

fn source_file(edges: &mut Edges<'_>, absolute: &str, role: Role, runtime: &Runtime) {
    for target in sources(edges, absolute) {
        edges.load(target, "runs code that is made from", role, runtime);
    }
}

/// Runs a text that has the code of some files in it, as if it were at the absolute path `place`.
pub fn code(edges: &mut Edges<'_>, code: &Code, place: &str, role: Role, runtime: &Runtime) {
    let has_own_code = !code.own_text().trim().is_empty();
    for file in &code.files {
        source_file(edges, file, role, runtime);
        for target in sources(edges, file) {
            let Target::File(file) = target else { continue };
            let text = edges.modules.read(file).map(|(text, _)| text).unwrap_or_default();
            // Code beside it, or the program that evaluates a plain script, can call the functions that it does not export.
            let is_open = has_own_code || !text.contains("export");
            let loads_code = |hit: &scan::Hit| match hit.kind {
                scan::HitKind::Literal(span) => {
                    let target = edges.modules.tool_target(path::parent(edges.modules.path(file)), &text[span.range()]);
                    !matches!(target, Target::Data(_))
                        && !matches!(&target, Target::Harmless(name) if !library::runs_code(name))
                }
                kind => kind != scan::HitKind::Mention,
            };
            if is_open && scan::loads(&text).iter().any(loads_code) {
                edges.unknown(format!(
                    "runs the text of {}, where any of its functions may be called",
                    edges.modules.path(file)
                ));
            }
        }
    }
    if has_wildcard_in_code(&code.text) {
        edges.unknown("runs code that cannot be determined in full".to_owned());
    } else if has_own_code {
        entries::text_as_module(edges, &code.text, place, role, runtime);
    }
}

/// Whether a part that is not known stands outside the quotes of its line.
fn has_wildcard_in_code(text: &str) -> bool {
    let is_outside = |before: &str| ['"', '\''].iter().all(|&quote| before.matches(quote).count().is_multiple_of(2));
    text.lines().any(|line| line.match_indices(ANY).any(|(at, _)| is_outside(&line[..at])))
}

/// A consumer in another folder imports the repo's package by its name, which leads nowhere from inside the repo.
fn own_packages(edges: &mut Edges<'_>, text: &str, runtime: &Runtime) {
    let packages = &edges.project.packages;
    for hit in scan::loads(text) {
        let scan::HitKind::Literal(span) = hit.kind else { continue };
        let (name, subpath) = split_package(&text[span.range()]);
        for package in packages.all.iter().filter(|it| it.name() == Some(name) && packages.linked(name).is_none()) {
            let by_name = edges.modules.tool_target(&package.dir, &text[span.range()]);
            let by_path = || edges.modules.tool_target(&package.dir, &format!("./{subpath}"));
            let target = if matches!(by_name, Target::File(_)) { by_name } else { by_path() };
            edges.load(target, "imports", Role::Library, runtime);
        }
    }
}

/// An install in a folder whose manifest the script has written.
fn install(edges: &mut Edges<'_>, dir: &str, mut may_add_own: bool, outputs: &[MadeFile], process: &Process) -> bool {
    let (file, index, all) = (path::join(dir, "package.json"), &edges.project.index, &edges.project.packages);
    if outputs.iter().all(|output| inside(output, &file).is_none()) {
        return false;
    }
    let mut copied = Vec::new();
    for output in outputs.iter().filter(|output| inside(output, &file).is_some() || may_hold(output, &file)) {
        match &output.content {
            MadeContent::Text(code) => match serde_json::from_str(&code.text).ok().filter(has_no_hooks) {
                Some(manifest) => may_add_own |= links_packages(&manifest),
                None => return false,
            },
            MadeContent::Copy(source) => {
                let source = path::join(source, inside(output, &file).unwrap_or_default());
                match (index.relative(&source).strip_suffix("package.json"), pattern::is_exact(&source)) {
                    (Some(dir), true) => copied.extend(all.at(dir.trim_end_matches('/'))),
                    _ => return false,
                }
            }
            MadeContent::Bundle(_) | MadeContent::Compiled(_) => {}
            MadeContent::Unknown => return false,
        }
    }
    for at in 0..all.all.len() {
        let hooks = match () {
            () if copied.contains(&at) => INSTALL,
            () if may_add_own || !copied.is_empty() => "preinstall install postinstall",
            () => continue,
        };
        packages::run_scripts(edges, at, &process.with_args(&[]), |name| is_among(name, hooks));
    }
    true
}

fn has_no_hooks(manifest: &Value) -> bool {
    let lacks = |table: &Value, keys| {
        table.as_object().is_some_and(|it| it.keys().all(|key| pattern::is_exact(key) && !is_among(key, keys)))
    };
    lacks(manifest, "workspaces") && (manifest["scripts"].is_null() || lacks(&manifest["scripts"], INSTALL))
}

/// Whether a manifest may depend on a folder or on an archive.
fn links_packages(manifest: &Value) -> bool {
    let tables =
        manifest.as_object().into_iter().flatten().filter(|(key, _)| !is_among(key, "name version description"));
    tables.into_iter().any(|(_, table)| packages::may_be_local(&table.to_string()))
}
