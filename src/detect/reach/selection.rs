//! Picks the declarations of a slice, within a size that is known before any of them is parsed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{FilePart, PartId, Reach};
use super::reached::{Import, Reached};
use super::slice::{Exposed, FileSlice, Gaps, Slice};
use crate::detect::modules::{FileId, FileSpan, Target};
use crate::detect::syntax::DeclarationKind;
use crate::model::limits;

pub struct Selection<'r, 'a> {
    reach: &'r Reach<'a>,
    /// In the order in which they were added.
    nodes: Vec<PartId>,
    has_node: FxHashSet<PartId>,
    files: Vec<FileId>,
    has_file: FxHashSet<FileId>,
    words: u32,
    /// The gaps that have been tried.
    tried: FxHashSet<PartId>,
    has_helpers: bool,
}

impl<'r, 'a> Selection<'r, 'a> {
    pub fn new(reach: &'r Reach<'a>) -> Self {
        let (nodes, has_node, files, has_file) = Default::default();
        Self { reach, nodes, has_node, files, has_file, words: 0, tried: FxHashSet::default(), has_helpers: false }
    }

    pub fn files(&self) -> &[FileId] {
        &self.files
    }

    pub fn words(&self) -> u32 {
        self.words
    }

    pub fn has(&self, node: PartId) -> bool {
        self.has_node.contains(&node)
    }

    pub fn has_file(&self, file: FileId) -> bool {
        self.has_file.contains(&file)
    }

    /// Adds the `roots`, and all that they reach by way of nodes that `is_followed`. Where that is more than `most` words, or
    /// more than the slice has room for, it adds nothing and gives false.
    pub fn try_add(&mut self, roots: &[PartId], most: u32, is_followed: impl Fn(PartId) -> bool) -> bool {
        self.try_add_by(roots, limits::SLICE_WORDS.min(self.words.saturating_add(most)), |_, to| is_followed(to))
    }

    fn try_add_by(&mut self, roots: &[PartId], limit: u32, is_followed: impl Fn(PartId, PartId) -> bool) -> bool {
        let (nodes, files, words) = (self.nodes.len(), self.files.len(), self.words);
        let limit = limit.max(words);
        for &root in roots {
            if self.words <= limit {
                self.add(root);
            }
        }
        let mut next = nodes;
        while let Some(&node) = self.nodes.get(next).filter(|_| self.words <= limit) {
            next += 1;
            for &to in self.reach.edges(node) {
                if self.words <= limit && !self.has(to) && is_followed(node, to) {
                    self.add(to);
                }
            }
        }
        let fits = self.words <= limit;
        if !fits {
            self.nodes.drain(nodes..).for_each(|node| _ = self.has_node.remove(&node));
            self.files.drain(files..).for_each(|file| _ = self.has_file.remove(&file));
            self.words = words;
        }
        fits
    }

    /// Adds a node, whatever its size. A file's statements are read with any part of it, so they count with its first node.
    pub fn add(&mut self, node: PartId) {
        if !self.has_node.insert(node) {
            return;
        }
        self.nodes.push(node);
        let (reach, file) = (self.reach, self.reach.file(node));
        if *reach.part(node) != FilePart::Json && self.has_file.insert(file) {
            self.files.push(file);
            self.words =
                self.words.saturating_add(reach.view.source(file).map_or(0, |source| source.top_level_words()));
        }
        if reach.declaration(node).is_some_and(|declaration| declaration.kind == DeclarationKind::Definition) {
            self.words = self.words.saturating_add(reach.words(node));
        }
    }

    /// Adds the declarations that an evaluation has missed, with all that they need where that is little. Without `is_precise`,
    /// and with no such declaration left, it adds every small helper. False where nothing was added.
    pub fn fill(&mut self, gaps: &Gaps, is_precise: bool, is_followed: impl Fn(PartId) -> bool) -> bool {
        let (reach, before) = (self.reach, self.nodes.len());
        let exports = gaps.exports.iter().filter(|(file, _)| !reach.view.is_guard(*file));
        let exports =
            exports.map(|(file, name)| reach.node(*file, name.clone().map_or(FilePart::Namespace, FilePart::Export)));
        let holders = gaps.places.iter().flat_map(|&FileSpan { file, span }| {
            let holders = reach.view.source(file).map_or(0..0, |source| source.declarations().at(span.start));
            holders.map(move |index| reach.node(file, FilePart::Declaration(index)))
        });
        for node in exports.chain(holders.filter(|&node| reach.words(node) > 0)) {
            let is_missed = !self.has(node) && is_followed(node) && self.tried.insert(node);
            if is_missed && !self.try_add(&[node], limits::SMALL_WORDS, &is_followed) {
                // An export brings its declaration, and what that mentions waits until it is missed too.
                let is_next =
                    |from, to| is_followed(to) && reach.passes_on(from, to) && reach.words(to) <= limits::HELPER_WORDS;
                // A table of constants is large, and quick to read.
                let limit = if self.words <= limits::SLICE_WORDS { 4 * limits::SLICE_WORDS } else { 0 };
                if reach.words(node) <= limits::HELPER_WORDS {
                    self.try_add_by(&[node], limit, is_next);
                }
            }
        }
        if self.nodes.len() == before && !is_precise && !std::mem::replace(&mut self.has_helpers, true) {
            self.add_helpers(is_followed);
        }
        self.nodes.len() > before
    }

    /// Adds each helper that the code so far mentions, with all that it needs, if that is small. So a function
    /// that builds a path is read, and the compiler that a test calls is not.
    fn add_helpers(&mut self, is_followed: impl Fn(PartId) -> bool) {
        let reach = self.reach;
        let is_import = |node: PartId| reach.declaration(node).is_some_and(|own| own.kind == DeclarationKind::Import);
        let statements = self.files.iter().flat_map(|&file| reach.edges(reach.node(file, FilePart::Module)));
        let users = self.nodes.iter().chain(statements).copied().filter(|&node| !is_import(node));
        let helpers: Vec<PartId> = users.flat_map(|user| reach.edges(user).iter().copied().chain([user])).collect();
        let mut tried = FxHashSet::default();
        for helper in helpers {
            if !self.has(helper) && !is_import(helper) && is_followed(helper) && tried.insert(helper) {
                self.try_add(&[helper], limits::HELPER_WORDS, &is_followed);
            }
        }
    }

    /// Adds the files whose exports a computed load gave, each with all that it needs if that is small.
    pub fn add_modules(&mut self, files: &[FileId]) {
        let reach = self.reach;
        for &file in files.iter().filter(|&&file| !reach.view.is_guard(file)) {
            let nodes = reach.library(file);
            if !self.try_add(&nodes, limits::HELPER_WORDS, |_| true) {
                self.try_add(&nodes, limits::HELPER_WORDS, |_| false);
            }
        }
    }

    /// The slice of code that any file may use. The caller says which exports are exposed.
    pub fn slice(&self) -> Slice {
        let mut read: FxHashMap<FileId, Vec<_>> = FxHashMap::default();
        for &node in &self.nodes {
            read.entry(self.reach.file(node)).or_default().extend(self.reach.declaration(node).map(|own| own.span));
        }
        let part = |&file: &FileId| FileSlice::new(file, read.remove(&file).unwrap_or_default());
        Slice { files: self.files.iter().map(part).collect(), ..Slice::default() }
    }

    /// The slice of a program that can come only to what is `reached`.
    pub fn slice_of_program(&self, reached: &Reached) -> Slice {
        let (reach, mut slice) = (self.reach, self.slice());
        let unread = reached.environment.iter().filter(|(node, _)| node.is_none_or(|node| !self.has(node)));
        slice.unread_environment = unread.map(|&(_, place)| place).collect();
        slice.overrides_environment = reached.overrides_environment;
        let mut exposed = FxHashSet::default();
        for &Import { by, from, export: node } in &reached.imports {
            if !(self.has_file(from) || self.has(node)) || self.has_file(by) || !exposed.insert(node) {
                continue;
            }
            slice.exposed.push(match reach.part(node) {
                FilePart::Export(name) => Exposed { module: Target::File(from), export: Some(name.clone()) },
                FilePart::Json => {
                    Exposed { module: Target::Data(reach.view.modules().path(from).to_owned()), export: None }
                }
                _ => Exposed { module: Target::File(from), export: None },
            });
        }
        let reached_inside: FxHashSet<_> =
            reached.declarations.iter().filter(|(file, _)| self.has_file(*file)).collect();
        for FileSlice { file, unreachable, .. } in &mut slice.files {
            let declarations = reach.view.source(*file).map_or(&[][..], |source| &source.declarations().all);
            let dead = (0..).zip(declarations).filter(|(index, declaration)| {
                declaration.kind == DeclarationKind::Definition && !reached_inside.contains(&(*file, *index))
            });
            unreachable.extend(dead.map(|(_, declaration)| declaration.span).filter(|span| span.start < span.end));
        }
        slice
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::modules::Linker;
    use crate::detect::reach::{Coverage, Marks, Nodes};
    use crate::model::Span;

    const LIBRARY: &str = "export const table = {}\nexport function run() { SITE }\nexport function sum() { return 1 }\n\
                           export function unused() { run() }";

    #[test]
    fn a_slice_has_the_ways_to_a_site_and_says_what_the_rest_of_the_program_can_get_at() {
        let (_folder, linker) = Linker::of_files(&[
            ("main.mjs", "import { run, sum } from './index.mjs'\nimport './other.mjs'\nrun(sum())"),
            ("index.mjs", "export * from './library.mjs'"),
            ("library.mjs", LIBRARY),
            ("other.mjs", "import { table } from './library.mjs'\ntable.name = 'a'"),
        ]);
        let (nodes, marks) = (Nodes::default(), Marks::default());
        let (reach, id) = (Reach::new(linker.view(Default::default()), &nodes), |name| linker.modules.file_id(name));
        let (root, site) =
            (reach.node(id("main.mjs"), FilePart::Module), reach.node(id("library.mjs"), FilePart::Declaration(1)));
        let mut selection = Selection::new(&reach);
        assert!(!selection.try_add(&[root], 3, |_| true));
        assert_eq!(selection.words(), 0);
        assert!(
            selection.try_add(&[root], 100, |node| marks.leads(&reach, node, |node| (node == site).then_some(true)))
        );

        let slice = selection.slice_of_program(&Reached::new(&reach, &[root], |_| true));
        assert_eq!(selection.files(), ["main.mjs", "index.mjs", "library.mjs"].map(id));
        let coverage = |name| LIBRARY.find(name).map(|at| slice.files[2].coverage(Span::new(at, at + 1))).unwrap();
        assert_eq!(["run", "sum", "unused"].map(coverage), [Coverage::Read, Coverage::Unread, Coverage::Unreachable]);
        assert_eq!(slice.exposed.iter().map(|exposed| exposed.export.as_deref()).collect::<Vec<_>>(), [Some("table")]);
    }
}
