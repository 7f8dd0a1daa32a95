//! All that one program can reach. A program is sliced several times, and what each slice asks of the rest is noted once.

use super::graph::{FilePart, PartId, Reach};
use crate::detect::modules::{FileId, FileSpan};

#[derive(Default)]
pub struct Reached {
    pub nodes: Vec<PartId>,
    /// By file and number.
    pub(super) declarations: Vec<(FileId, u32)>,
    pub(super) imports: Vec<Import>,
    /// The declarations that may set a variable. One with a node counts only where that node is not read.
    pub(super) environment: Vec<(Option<PartId>, FileSpan)>,
    pub(super) overrides_environment: bool,
}

/// An edge from one file to what another exports.
pub(super) struct Import {
    pub by: FileId,
    pub from: FileId,
    pub export: PartId,
}

impl Reached {
    /// Only nodes that `is_followed` are entered.
    pub fn new(reach: &Reach<'_>, roots: &[PartId], is_followed: impl FnMut(PartId) -> bool) -> Self {
        let mut found = Self { nodes: reach.reached(roots, is_followed), ..Self::default() };
        for &node in &found.nodes {
            let file = reach.file(node);
            match (reach.part(node), reach.view.source(file)) {
                (&FilePart::Declaration(index), Ok(source)) => {
                    let (mentions, span) = (source.mentions_of(index), source.declarations().all[index as usize].span);
                    found.declarations.push((file, index));
                    if mentions.stubs_env || mentions.names_env {
                        found.environment.push(((!mentions.stubs_env).then_some(node), FileSpan { file, span }));
                    }
                }
                (FilePart::Module, _) => found.overrides_environment |= reach.view.links(file).overrides_environment,
                _ => {}
            }
            let is_export =
                |&&to: &&PartId| matches!(reach.part(to), FilePart::Export(_) | FilePart::Namespace | FilePart::Json);
            let exports = reach.edges(node).iter().filter(is_export);
            found.imports.extend(exports.map(|&export| Import { by: file, from: reach.file(export), export }));
        }
        found
    }
}
