//! Chooses the code that the lint reads for the loads of one file, and grows it while a target is left open.
//!
//! It starts with the functions around the loads. Then it takes their callers in the file and the helpers of both, and then
//! the files that import a wrapper. Wherever it stops, the rest counts as doing anything, which gives a warning.

use std::collections::BTreeMap;

use crate::detect::modules::{FileId, Target};
use crate::detect::pattern;
use crate::detect::project::package_of_path;
use crate::detect::reach::{Exposed, FilePart, FileSlice, Linked, Marks, PartId, Reach, Selection, Slice};
use crate::detect::summary::{self, Effect, EffectKind, Procedure, Summary};
use crate::detect::syntax::DeclarationKind;
use crate::detect::values::flow::Flow;
use crate::detect::values::flow::graph::LOST;
use crate::detect::values::term::{Limit, Term, TokenId};
use crate::detect::values::{Evaluator, Events, Question};
use crate::model::{Span, limits, path};

pub type SummaryMap = BTreeMap<Procedure, Summary>;

/// A file of the repo that may import another.
#[derive(Clone, Copy, PartialEq)]
pub struct Importer {
    pub file: FileId,
    /// Its text has the name of a guarded package.
    pub names_guarded: bool,
}

/// Gives `read` the summaries of the loads at some sites of a file, and of the calls that lead to them.
pub fn analyse<T>(
    reach: &Reach<'_>,
    file: FileId,
    sites: &[Span],
    importers: impl Fn(FileId) -> Vec<Importer>,
    read: impl FnOnce(&mut Evaluator<'_>, &SummaryMap) -> T,
) -> T {
    let project = &reach.view.modules().project;
    // A script runs in its package's folder.
    let package = project.packages.nearest(path::parent(reach.view.modules().path(file)));
    let folder = project.index.absolute(package.map_or("", |package| &package.dir));
    let mut plan = Plan {
        reach,
        file,
        sites,
        callers: Vec::new(),
        exporters: Vec::new(),
        changers: Vec::new(),
        has_unread_changer: false,
        links: Vec::new(),
        selection: Selection::new(reach),
        words_read: 0,
    };
    let mut smaller: Option<Slice> = None;
    loop {
        let slice = plan.slice(&importers);
        let flow = Flow::new(reach.view.clone(), &slice, file);
        // A flow that is full says less than that of the slice before.
        let last =
            smaller.as_ref().filter(|_| flow.is_full()).map(|smaller| Flow::new(reach.view.clone(), smaller, file));
        let (is_last, flow) = (last.is_some(), last.unwrap_or(flow));
        let events = Events::new(&flow, Question::Loads, &[]);
        let mut eval = Evaluator::new(&flow, &events, Question::Loads, &folder);
        let summaries = summary::summarize(&mut eval, events.functions());
        if is_last || !plan.grow(&mut eval, &summaries, &importers) {
            return read(&mut eval, &summaries);
        }
        smaller = Some(slice);
    }
}

struct Plan<'p, 'a> {
    reach: &'p Reach<'a>,
    file: FileId,
    sites: &'p [Span],
    /// The files in which the callers of the sites are read. At first there is none.
    callers: Vec<Importer>,
    /// The files that export a loader. Any of their variables may hold it, as after `list.push(require)`.
    exporters: Vec<FileId>,
    /// The files that import an object from which a target is made, and so may change it.
    changers: Vec<FileId>,
    /// A module that one of those loads was too large to read, and may get at any export by a computed path.
    has_unread_changer: bool,
    links: Vec<Linked>,
    selection: Selection<'p, 'a>,
    /// The sizes of all its rounds together.
    words_read: u32,
}

impl Plan<'_, '_> {
    fn slice(&self, importers: impl Fn(FileId) -> Vec<Importer>) -> Slice {
        let file = self.file;
        if self.callers.is_empty() {
            let files = vec![FileSlice::new(file, self.sites.to_vec())];
            return Slice { files, exposed: Slice::all_exports(file), ..Slice::default() };
        }
        let selection = &self.selection;
        let libraries =
            self.callers.iter().map(|caller| caller.file).filter(|&caller| selection.has_file(caller)).collect();
        let mut slice = Slice { links: self.links.clone(), libraries, ..selection.slice() };
        slice.files[0].add(self.sites);
        let is_exposed = |&&own: &&FileId| {
            self.has_unread_changer || importers(own).iter().any(|importer| !selection.has_file(importer.file))
        };
        let exposed = selection.files().iter().filter(is_exposed);
        slice.exposed = exposed.map(|&own| Exposed { module: Target::File(own), export: None }).collect();
        slice
    }

    /// Selects the declarations that lead to the sites, in the files of the `callers`.
    fn select_callers(&mut self) {
        let (reach, marks, own_sites) = (self.reach, Marks::default(), self.declarations_with_sites());
        let callers = &self.callers;
        let leads_to_site = |node| marks.leads(reach, node, |node| own_answer(reach, node, &own_sites, callers));
        self.selection.add(reach.node(self.file, FilePart::Module));
        for caller in callers {
            let count = reach.view.source(caller.file).map_or(0, |source| source.declarations().all.len() as u32);
            let parts = (0..count).map(FilePart::Declaration).chain([FilePart::Namespace]);
            let nodes: Vec<PartId> =
                parts.map(|part| reach.node(caller.file, part)).filter(|&node| leads_to_site(node)).collect();
            let most = if caller.names_guarded { limits::SLICE_WORDS } else { limits::HELPER_WORDS };
            self.selection.try_add(&nodes, most, leads_to_site);
        }
    }

    /// Selects the `changers`, and the modules that they load, which may reach the same object by a computed path.
    fn select_changers(&mut self) {
        self.selection.add_modules(&self.changers);
        for &changer in &self.changers {
            for &loaded in self.reach.view.links(changer).files.iter().filter(|&&file| !self.reach.view.is_guard(file))
            {
                let (view, module) = (&self.reach.view, self.reach.node(loaded, FilePart::Module));
                if !self.selection.try_add(&[module], limits::HELPER_WORDS, |_| true) {
                    let has_computed_load = |&file: &FileId| file != self.file && !view.links(file).computed.is_empty();
                    self.has_unread_changer |= view.import_closure(loaded).iter().any(has_computed_load);
                }
            }
        }
    }

    fn declarations_with_sites(&self) -> Vec<PartId> {
        let holds_site = |span: Span| self.sites.iter().any(|site| site.start < span.end && span.start < site.end);
        let mut nodes = Vec::new();
        for &file in [self.file].iter().chain(&self.exporters) {
            let declarations = self.reach.view.source(file).map_or(&[][..], |source| &source.declarations().all);
            let holders = (0..).zip(declarations).filter(|(_, own)| {
                file == self.file && holds_site(own.span)
                    || own.kind == DeclarationKind::Statement && self.exporters.contains(&file)
            });
            nodes.extend(holders.map(|(index, _)| self.reach.node(file, FilePart::Declaration(index))));
        }
        nodes
    }

    /// Takes in more code where that may tell what an open load loads. False where nothing is left to take.
    fn grow(
        &mut self,
        eval: &mut Evaluator<'_>,
        summaries: &SummaryMap,
        importers: impl Fn(FileId) -> Vec<Importer>,
    ) -> bool {
        let (flow, size) = (eval.flow, self.size());
        let closed = || summaries.values().flat_map(|summary| &summary.closed);
        let open: Vec<&Effect> = closed().filter(|effect| is_left_open(eval, effect)).collect();
        for effect in closed() {
            let loads = summary::loads(eval, effect);
            let is_needed = |load: &&Linked| match load.target {
                Target::File(file) => {
                    loads.len() == 1 && (!open.is_empty() || !flow.view.links(file).computed.is_empty())
                }
                ref target => Question::Loads.follows_package(&flow.view, target),
            };
            let new: Vec<Linked> =
                loads.iter().filter(is_needed).filter(|load| !self.links.contains(load)).cloned().collect();
            self.links.extend(new);
        }
        let is_followed =
            |&token: &TokenId| flow.library_term(token).is_some_and(|value| Question::Loads.follows(&flow.view, value));
        // As in `shoot(playwright)`, where `shoot` is not read.
        let has_lost_package = flow[LOST].tokens.iter().any(is_followed);
        if self.callers.is_empty() {
            if open.is_empty() && self.links.is_empty() && !has_lost_package {
                return false;
            }
            self.callers.push(Importer { file: self.file, names_guarded: true });
            self.select_callers();
            let fits = self.selection.words() <= limits::SLICE_WORDS;
            self.selection.add_modules(&self.linked_files());
            self.selection.fill(&eval.gaps, true, |_| true);
            return fits;
        }
        let words = self.selection.words();
        self.selection.add_modules(&self.linked_files());
        // A large slice gets few rounds, so that all of them together stay within its limit.
        self.words_read += words;
        if self.words_read + words > limits::SLICE_WORDS && self.words_read > words {
            return false;
        }
        if (has_lost_package || !open.is_empty()) && self.selection.fill(&eval.gaps, !has_lost_package, |_| true) {
            return true;
        }
        // Of many importers, only those that name a guarded package are worth reading.
        let chosen = |file: FileId| {
            let mut all = importers(file);
            let are_few = all.len() <= limits::VARIANTS;
            all.retain(|importer| {
                (are_few || importer.names_guarded) && flow.view.links(importer.file).files.contains(&file)
            });
            all
        };
        for &effect in &open {
            // What is exported is handed on at the very start of its file.
            if effect.trail.place.span == Span::default() && is_wrapper(eval, effect) {
                let exporter = effect.trail.place.file;
                let is_new = matches!(effect.action, EffectKind::Lose(_)) && !self.exporters.contains(&exporter);
                self.exporters.extend(is_new.then_some(exporter));
                let new = chosen(exporter).into_iter();
                self.callers
                    .extend(new.filter(|new| self.callers.iter().all(|old| old.file != new.file)).collect::<Vec<_>>());
            }
            if may_be_changed(effect) {
                let new = flow.slice.files.iter().flat_map(|part| chosen(part.file)).map(|importer| importer.file);
                new.for_each(|new| self.changers.extend((!self.changers.contains(&new)).then_some(new)));
            }
        }
        if self.size() > size {
            self.select_callers();
            self.select_changers();
        }
        let has_grown = self.selection.words() > words || self.links.len() > flow.slice.links.len();
        has_grown
            || open.iter().any(|effect| may_be_changed(effect)) && self.selection.fill(&eval.gaps, false, |_| true)
    }

    fn linked_files(&self) -> Vec<FileId> {
        self.links
            .iter()
            .filter_map(|link| if let Target::File(loaded) = link.target { Some(loaded) } else { None })
            .collect()
    }

    fn size(&self) -> usize {
        self.callers.len() + self.exporters.len() + self.changers.len() + self.links.len()
    }
}

/// Whether a node has a site, or can be no caller of one. Loading a module calls nothing that it exports.
fn own_answer(reach: &Reach<'_>, node: PartId, own_sites: &[PartId], callers: &[Importer]) -> Option<bool> {
    let is_import = || reach.declaration(node).is_some_and(|own| own.kind == DeclarationKind::Import);
    let is_outside = callers.iter().all(|caller| caller.file != reach.file(node));
    if is_outside || is_import() { Some(false) } else { own_sites.contains(&node).then_some(true) }
}

/// Whether code outside the slice has a say in what an effect loads, and could make it a package.
fn is_left_open(eval: &mut Evaluator<'_>, effect: &Effect) -> bool {
    match &effect.action {
        EffectKind::Lose(_) => true,
        EffectKind::Load { loader, specifier, .. } => {
            let is_handed_on =
                effect.levels().any(|level| level.trail.below.as_ref().is_some_and(|below| below.is_handed_on));
            (is_handed_on || loader.has_widened() || specifier.has_widened()) && may_name_package(eval, specifier)
        }
        _ => false,
    }
}

/// Whether a specifier is known, unless code outside the slice changes the object that it is read from.
fn may_be_changed(effect: &Effect) -> bool {
    matches!(&effect.action, EffectKind::Load { specifier, .. }
        if specifier.limit() == Some(Limit::Slice) && specifier.any(&|known| known.exact_text().is_some()))
}

/// Whether an effect is that of a loader, or of a function that makes little of its argument before it loads it. What takes
/// many steps is the work of a program, whose callers name no package.
fn is_wrapper(eval: &mut Evaluator<'_>, effect: &Effect) -> bool {
    match effect.trail.below.as_ref().map(|below| &below.effect.action) {
        Some(EffectKind::Load { specifier, .. }) => {
            specifier.frames().next().is_some()
                && specifier.size() <= limits::CONTEXT_SIZE
                && may_name_package(eval, specifier)
        }
        _ => true,
    }
}

/// Whether what is not known of a specifier could make it a package. `./messages/${locale}.json` cannot be one.
fn may_name_package(eval: &mut Evaluator<'_>, specifier: &Term) -> bool {
    let sketch = eval.sketch(specifier);
    sketch.texts().iter().any(|text| {
        let stem = path::without_extension(path::file_name(text));
        let lacks_package = package_of_path(text).is_some_and(|(name, _)| !pattern::is_exact(name));
        !pattern::is_exact(text)
            && !text.ends_with(".json")
            && (!pattern::is_exact(stem) || stem == "index" || lacks_package || sketch.has_widened())
    })
}
