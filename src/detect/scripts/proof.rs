//! Proves that an entry needs a browser, by a row of imports that always happen. That takes no flow.

use std::ops::ControlFlow::{Break, Continue};
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashSet;

use super::code::{step_at, verb_at};
use super::imports::ImportWalk;
use crate::detect::modules::{FileId, FileSpan, Link, LoadMode, Role, Target, View};
use crate::detect::reach::{FilePart, Marks, Reach};
use crate::detect::summary::is_kept;
use crate::detect::syntax::DeclarationKind;
use crate::detect::tools::{self, ToolContext};
use crate::model::{ChainStep, Memo, Span};

/// What has been worked out for all scripts.
#[derive(Default)]
pub struct Proofs {
    /// The files from which, by the scan, some row of imports leads to a browser.
    marks: Marks,
    imports: Memo<(FileId, u32), Vec<(FileSpan, Target)>>,
    /// The files from which no row of certain imports does.
    unproved: Mutex<FxHashSet<(FileId, u32)>>,
}

impl Proofs {
    /// False where no file in reach imports a browser at all.
    pub fn may_exist(&self, reach: &Reach<'_>, file: FileId) -> bool {
        self.marks.leads(reach, reach.node(file, FilePart::File), |node| {
            let mut targets = reach.view.links(reach.file(node)).plain.iter().flat_map(|link| &link.targets);
            targets.any(|target| is_browser(&reach.view, target)).then_some(true)
        })
    }

    /// The steps from a file to a browser that it certainly loads. A test has replaced the `mocks`.
    pub fn find(
        &self,
        reach: &Reach<'_>,
        context: ToolContext<'_>,
        start: FileId,
        mocks: &[Target],
    ) -> Option<Vec<ChainStep>> {
        let view = &reach.view;
        let unproved = || self.unproved.lock().unwrap_or_else(PoisonError::into_inner);
        let mut walk = ImportWalk::default();
        let found = walk.follow(view, start, |file, way| {
            let is_unproved = unproved().contains(&(file, view.number));
            let imports =
                (!is_unproved).then(|| self.imports.get((file, view.number), || self.certain_imports(reach, file)));
            let imports = imports.into_iter().flatten().filter(|(_, target)| !mocks.contains(target));
            if let Some((at, browser)) = imports.clone().find(|(_, target)| is_browser(view, target)) {
                let (ChainStep { file: name, line, .. }, verb) =
                    (step_at(view, *at, String::new()), verb_at(view, *at));
                let end =
                    tools::load_edges(context, (&name, line), verb, browser.clone(), Role::Library, view.resolution);
                return Break(way().into_iter().chain(end.into_iter().filter_map(|edge| edge.step)).collect());
            }
            Continue(
                imports
                    .filter_map(|(at, target)| if let Target::File(next) = *target { Some((next, *at)) } else { None }),
            )
        });
        if found.is_continue() && mocks.is_empty() {
            unproved().extend(walk.files.iter().map(|&file| (file, view.number)));
        }
        found.break_value()
    }

    /// What a file's top level loads under no condition, as far as that may lead to a browser.
    fn certain_imports(&self, reach: &Reach<'_>, file: FileId) -> Vec<(FileSpan, Target)> {
        let view = &reach.view;
        let leads = |target: &&Target| {
            is_browser(view, target) || matches!(**target, Target::File(next) if self.may_exist(reach, next))
        };
        let links = view.links(file).plain.iter();
        let targets = links.flat_map(|link| link.targets.iter().filter(leads).map(move |target| (link, target)));
        targets
            .filter_map(|(link, target)| {
                Some((FileSpan { file, span: certain_load(view, file, link, target)? }, target.clone()))
            })
            .collect()
    }
}

fn is_browser(view: &View<'_>, target: &Target) -> bool {
    matches!(target, Target::Guarded(_) | Target::Driver(_))
        || matches!(target, Target::File(file) if view.is_guard(*file))
}

/// The place of a link's specifier, if the top level loads it under no condition.
fn certain_load(view: &View<'_>, file: FileId, link: &Link, target: &Target) -> Option<Span> {
    let source = view.source(file).ok()?;
    let declarations = source.declarations();
    match declarations.at(link.at).next().map(|index| &declarations.all[index as usize].kind) {
        // Only TypeScript drops an import statement, so nothing has to be parsed.
        Some(DeclarationKind::Import) if !source.has_types() => return Some(Span { start: link.at, end: link.at }),
        Some(DeclarationKind::Definition) => return None,
        _ => {}
    }
    let body = source.top_level().ok()?;
    let is_own_function = |scope| body.resolve("require", scope).is_some();
    let certain = body.imports.iter().find(|import| {
        *import.specifier == *link.specifier
            && LoadMode::of(import.is_require) == link.mode
            && import.context.condition.is_none()
            && !import.call.is_some_and(|(_, scope)| import.is_require && is_own_function(scope))
            && is_kept(view, file, import, target)
    });
    certain.map(|import| import.span)
}
