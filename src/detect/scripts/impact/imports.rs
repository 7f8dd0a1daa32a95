//! The modules that a gate may load by plain specifiers.

use super::changed::Changed;
use super::doubts::{self, Doubt};
use super::places::Places;
use crate::detect::modules::{FileId, FileSpan, Target, View};
use crate::detect::scripts::code::step_at;
use crate::model::{ChainStep, Memo, Span, path};

/// What one module comes to, apart from the modules that it imports. All gates share it.
#[derive(Default)]
pub struct ModuleImpact {
    /// The steps to a changed file.
    pub change: Option<Vec<ChainStep>>,
    /// The first doubt of each kind.
    pub doubts: Vec<(Doubt, ChainStep)>,
    pub imports: Vec<(FileId, FileSpan)>,
}

/// By file and resolution.
pub type ModuleImpacts = Memo<(FileId, u32), ModuleImpact>;

impl ModuleImpact {
    pub fn new(view: &View<'_>, changed: &Changed<'_>, places: &Places<'_>, file: FileId) -> Self {
        let name = view.modules().path(file);
        let own = changed.file(name).or_else(|| changed.settings_of(name)).or_else(|| changed.predecessor_of(name));
        let mut module = Self { change: own.map(|change| vec![change]), ..Self::default() };
        let place_at = |at: usize| FileSpan { file, span: Span::new(at, at) };
        let mut doubts = doubts::of_text(view, file);
        let is_there = !view.modules().is_inline(file);
        if let Some((doubt, reason)) = places.doubt(&changed.index.absolute(name)).filter(|_| is_there) {
            doubts.push((doubt, 0, format!("is a file which {reason}")));
        }
        for link in &view.links(file).plain {
            let at = link.at as usize;
            // A changed symlink shows only in the path as it is written.
            let written = path::is_relative(&link.specifier).then(|| path::join(path::parent(name), &link.specifier));
            // The manifest of a folder may lead out of it.
            let mut change = written.and_then(|written| changed.file(&path::join(&written, "package.json")));
            for target in &link.targets {
                let doubt = doubts::of_target(view, target, &link.specifier);
                doubts.extend(doubt.map(|(doubt, text)| (doubt, at, format!("imports {text}"))));
                match target {
                    Target::File(next) => module.imports.push((*next, place_at(at))),
                    Target::Data(data) => {
                        let place = changed.index.absolute(data);
                        change = change.or_else(|| places.change(&place)).or_else(|| changed.predecessor_of(data));
                        let doubt = places.doubt(&place);
                        doubts
                            .extend(doubt.map(|(doubt, reason)| (doubt, at, format!("imports a file which {reason}"))));
                    }
                    _ => {}
                }
            }
            if let (None, Some(change)) = (&module.change, change) {
                module.change = Some(vec![step_at(view, place_at(at), format!("imports {}", change.file)), change]);
            }
        }
        // The guard talks to the queue, and reads nothing of the repo.
        for (doubt, at, text) in doubts.into_iter().filter(|_| !is_part_of_guard(view, file)) {
            if module.doubts.iter().all(|(known, _)| *known != doubt) {
                module.doubts.push((doubt, step_at(view, place_at(at), text)));
            }
        }
        module
    }
}

fn is_part_of_guard(view: &View<'_>, file: FileId) -> bool {
    let core = view.modules().path(file).strip_suffix(".core.mjs");
    view.is_guard(file) || view.modules().guards().iter().any(|guard| Some(path::without_extension(guard)) == core)
}
