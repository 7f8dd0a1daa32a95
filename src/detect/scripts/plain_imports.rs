//! Finds a browser at the end of a row of imports that always happen. That takes no flow, and few files have to be parsed.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{step_at, verb_at};
use crate::detect::modules::{Entry, FileId, LoadMode, Role, Target, View};
use crate::detect::summary::{Place, is_kept};
use crate::detect::tools::{self, Context};
use crate::model::Step;

/// The first of the entries that leads to a browser so, by its place among them, with the steps from there.
/// `files` are all that they may load.
pub fn to_browser(
    view: &View<'_>,
    context: Context<'_>,
    entries: &[Entry],
    files: &[FileId],
) -> Option<(usize, Vec<Step>)> {
    let leading = leading_files(view, files);
    // A test may replace any module on the way.
    let may_mock = |entry: &Entry| {
        entry.role == Role::Test && view.source(entry.file).is_ok_and(|source| source.text.contains("ock"))
    };
    let mut seen = FxHashMap::default();
    let mut starts = entries.iter().enumerate().filter(|(_, entry)| leading.contains(&entry.file) && !may_mock(entry));
    starts.find_map(|(place, entry)| {
        let mut queue = VecDeque::from_iter(seen.insert(entry.file, None).is_none().then_some(entry.file));
        while let Some(file) = queue.pop_front() {
            for (at, target) in certain_imports(view, file) {
                match target {
                    _ if is_browser(view, &target) => {
                        let Step { file: name, line, .. } = step_at(view, at, String::new());
                        let end = tools::load_edges(
                            context,
                            (&name, line),
                            verb_at(view, at),
                            target,
                            Role::Library,
                            &view.resolution,
                        );
                        return Some((
                            place,
                            way_to(view, &seen, file)
                                .into_iter()
                                .chain(end.into_iter().filter_map(|edge| edge.step))
                                .collect(),
                        ));
                    }
                    Target::File(next) if leading.contains(&next) && !seen.contains_key(&next) => {
                        seen.insert(next, Some(at));
                        queue.push_back(next);
                    }
                    _ => {}
                }
            }
        }
        None
    })
}

fn is_browser(view: &View<'_>, target: &Target) -> bool {
    matches!(target, Target::Guarded(_) | Target::Driver(_))
        || matches!(target, Target::File(file) if view.is_guard(*file))
}

/// The files from which, by the scan, some row of imports leads to a browser.
fn leading_files(view: &View<'_>, files: &[FileId]) -> FxHashSet<FileId> {
    let imports_browser = |file: &FileId| {
        view.links(*file).plain.iter().flat_map(|link| &link.targets).any(|target| is_browser(view, target))
    };
    let mut pending: Vec<FileId> = files.iter().copied().filter(imports_browser).collect();
    if pending.is_empty() {
        return FxHashSet::default();
    }
    let (mut importers, mut leading): (FxHashMap<FileId, Vec<FileId>>, FxHashSet<FileId>) = Default::default();
    for &file in files {
        view.links(file).files.iter().for_each(|&loaded| importers.entry(loaded).or_default().push(file));
    }
    while let Some(file) = pending.pop() {
        if leading.insert(file) {
            pending.extend(importers.get(&file).into_iter().flatten());
        }
    }
    leading
}

/// What a file's top level loads under no condition.
fn certain_imports(view: &View<'_>, file: FileId) -> Vec<(Place, Target)> {
    let Some(body) = view.source(file).ok().and_then(|source| source.top_level().ok()) else { return Vec::new() };
    let is_own_function = |scope| body.resolve("require", scope).is_some();
    let certain = body.imports.iter().filter(|import| {
        import.context.condition.is_none()
            && !import.call.is_some_and(|(_, scope)| import.is_require && is_own_function(scope))
    });
    let targets = certain.flat_map(|import| {
        let targets = view.plain_targets(file, &import.specifier, LoadMode::of(import.is_require)).into_iter();
        let kept = targets.filter(move |target| {
            matches!(target, Target::File(_) | Target::Guarded(_) | Target::Driver(_))
                && is_kept(view, file, import, target)
        });
        kept.map(move |target| (Place { file, span: import.span }, target))
    });
    targets.collect()
}

fn way_to(view: &View<'_>, importers: &FxHashMap<FileId, Option<Place>>, mut file: FileId) -> Vec<Step> {
    let mut steps = Vec::new();
    while let Some(&Some(place)) = importers.get(&file) {
        steps.push(step_at(view, place, format!("{} {}", verb_at(view, place), view.modules().path(file))));
        file = place.file;
    }
    steps.reverse();
    steps
}
