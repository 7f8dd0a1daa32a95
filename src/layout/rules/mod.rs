//! The five rules: pure functions from a snapshot to findings.

mod align;
mod clip;
mod gap;
mod overlap;
mod target_size;
#[cfg(test)]
mod testing;

use super::clip_chain::Clips;
use super::items::Items;
use super::outcome::{Doubt, Excluded, Exclusion, Findings, Match, Outcome, Unknown};
use super::request::{Limits, Rule};
use super::snapshot::{NodeId, Opaque, Snapshot};
use super::tree::Tree;

/// One page state, with what all rules need to know of it.
pub struct Scene<'a> {
    pub tree: Tree<'a>,
    pub clips: Clips,
}

impl<'a> Scene<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let tree = Tree::new(snapshot);
        Self { clips: Clips::new(&tree), tree }
    }

    /// Why the node is not meant to be seen, if it is not.
    pub fn hidden(&self, id: NodeId) -> Option<Exclusion> {
        if self.tree.is_shown(id) { self.clips.hidden(id) } else { Some(Exclusion::Hidden) }
    }

    /// Why the node's content could not be looked into, if it is meant to be seen.
    fn opaque(&self, id: NodeId) -> Option<Opaque> {
        let has_room = || self.tree.is_boxless(id) || self.tree.bounds(id).is_some_and(|bounds| bounds.has_area());
        // What a closed shadow root holds may be positioned outside its host.
        let matters = |&why: &Opaque| self.hidden(id).is_none() && (why == Opaque::ClosedShadowRoot || has_room());
        self.tree.node(id).opaque.filter(matters)
    }

    /// Judges the containers of the snapshot's query number `query`.
    pub fn judge(&self, query: usize, rule: Rule, limits: &Limits) -> Findings {
        let snapshot = self.tree.snapshot;
        let containers = snapshot.containers.get(query).map_or(&[][..], Vec::as_slice);
        let scanned: Vec<NodeId> = containers.iter().filter_map(|container| container.node).collect();
        let mut judge = Judge { scene: self, tree: &self.tree, limits, findings: Findings::default() };
        let outcomes = match rule {
            Rule::Align => {
                let anchors = align::Anchors::new(self);
                judge.each_container(&scanned, |judge, items| align::judge(judge, items, &anchors))
            }
            Rule::Gap => judge.each_container(&scanned, gap::judge),
            Rule::Overlap => judge.each_container(&scanned, overlap::judge),
            Rule::Clip => clip::judge(&mut judge, &scanned),
            Rule::TargetSize => {
                target_size::judge(&mut judge, &scanned, snapshot.targets.get(query).and_then(Option::as_ref))
            }
        };

        let (mut findings, mut outcomes) = (judge.findings, outcomes.into_iter());
        for container in containers {
            let element = || self.tree.named(container.name);
            let rect = container.node.and_then(|id| self.tree.bounds(id));
            let mut outcome = container.node.and_then(|_| outcomes.next()).unwrap_or(Outcome::Unknown);
            let doubt = match container.node {
                Some(id) if !self.tree.is_cut_short(id) => None,
                _ if snapshot.cut_inside.is_some() => {
                    Some((Doubt::CutShort, "the scan reached --max-nodes before it had read all of this"))
                }
                _ => Some((Doubt::NothingToMeasure, "it is not rendered")),
            };
            if let Some((reason, message)) = doubt {
                findings.cut_short |= reason == Doubt::CutShort;
                findings.unknown.push(|| Unknown {
                    element: element(),
                    reason,
                    message: message.into(),
                    rects: Vec::from_iter(rect),
                });
                outcome = outcome.max(Outcome::Unknown);
            }
            findings.matches.push(|| Match { element: element(), outcome, rect });
        }
        findings
    }
}

/// One check in progress.
struct Judge<'s, 'a> {
    scene: &'s Scene<'a>,
    tree: &'s Tree<'a>,
    limits: &'s Limits,
    findings: Findings,
}

impl Judge<'_, '_> {
    /// Runs a rule that compares the items of one container.
    fn each_container(&mut self, containers: &[NodeId], rule: impl Fn(&mut Self, &Items)) -> Vec<Outcome> {
        let judge_one = |&container: &NodeId| {
            let (issues, unknown) = (self.findings.issues.total(), self.findings.unknown.total());
            let items = Items::of(self.scene, container);
            for &(id, reason) in &items.excluded {
                self.exclude(id, reason);
            }
            let in_flow = |id: &NodeId| !self.tree.is_out_of_flow(*id);
            let children = items.items.iter().map(|item| item.id).chain(items.excluded.iter().map(|&(id, _)| id));
            let opaque: Vec<NodeId> = children.filter(in_flow).filter(|&id| self.scene.opaque(id).is_some()).collect();
            // The slotted children of a closed root are laid out by boxes that cannot be seen.
            if !self.doubt_if_opaque(container) {
                opaque.into_iter().for_each(|id| _ = self.doubt_if_opaque(id));
                match items.items.len() {
                    _ if items.items.len() >= 2 => rule(self, &items),
                    _ if self.findings.unknown.total() > unknown => {}
                    0 => self.nothing_to_measure(container, "it has no visible items in its flow"),
                    _ => self.nothing_to_measure(container, "it has one item, and nothing to compare it with"),
                }
            }
            match (self.findings.issues.total() - issues, self.findings.unknown.total() - unknown) {
                (0, 0) => Outcome::Pass,
                (0, _) => Outcome::Unknown,
                _ => Outcome::Fail,
            }
        };
        containers.iter().map(judge_one).collect()
    }

    fn exclude(&mut self, id: NodeId, reason: Exclusion) {
        self.findings.excluded.push(|| Excluded { element: self.tree.element(id), reason });
    }

    fn doubt(&mut self, id: NodeId, reason: Doubt, message: impl FnOnce() -> String) {
        let (tree, unknown) = (self.tree, &mut self.findings.unknown);
        unknown.push(|| Unknown {
            element: tree.element(id),
            reason,
            message: message(),
            rects: Vec::from_iter(tree.bounds(id)),
        });
    }

    fn nothing_to_measure(&mut self, container: NodeId, why: &str) {
        // What the scan did not reach is not known to be absent.
        if !self.tree.is_cut_short(container) {
            let why = if self.tree.is_shown(container) { why } else { "it is hidden" };
            self.doubt(container, Doubt::NothingToMeasure, || why.into());
        }
    }

    fn doubt_if_opaque(&mut self, id: NodeId) -> bool {
        let (reason, message) = match self.scene.opaque(id) {
            None => return false,
            Some(Opaque::ClosedShadowRoot) => (Doubt::ClosedShadowRoot, "its closed shadow root cannot be looked into"),
            Some(Opaque::CrossOriginFrame) => {
                (Doubt::CrossOriginFrame, "a frame from another origin cannot be looked into")
            }
        };
        self.doubt(id, reason, || message.into());
        true
    }

    /// Rows and columns mean nothing in a container that stands at an angle.
    fn doubt_if_rotated(&mut self, items: &Items) -> bool {
        let is_rotated = !self.tree.matrix(items.layout_parent).keeps_rectangles();
        if is_rotated {
            self.doubt(items.container, Doubt::Rotated, || {
                "it is rotated or skewed, so it has no rows or columns".into()
            });
        }
        is_rotated
    }
}

/// For each node, whether it is one of `containers` or inside one.
fn within(tree: &Tree<'_>, containers: &[NodeId]) -> Vec<bool> {
    let mut within = vec![false; tree.ids().len()];
    for &container in containers {
        within[container] = true;
    }
    for id in tree.ids() {
        within[id] |= tree.node(id).parent.is_some_and(|parent| within[parent]);
    }
    within
}

/// For each node, the worst outcome among its descendants.
fn worst_below(tree: &Tree<'_>, own: &[Option<Outcome>]) -> Vec<Option<Outcome>> {
    let mut below = vec![None; own.len()];
    for id in tree.ids().rev() {
        if let Some(parent) = tree.node(id).parent {
            below[parent] = below[parent].max(below[id]).max(own[id]);
        }
    }
    below
}

/// The index of the median. Of two middle values it takes the one listed first: the reference is always a real
/// measurement, so two values that differ by more than the tolerance never both pass.
fn median(values: &[f64]) -> usize {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    order[(order.len() - 1) / 2].min(order[order.len() / 2])
}
