//! `--align`: in each row or column, the items' content shares a centre line.

use super::{Judge, Scene, median};
use crate::layout::clip_shape::{Edge, Shape};
use crate::layout::geometry::{Axis, Interval, NOISE, Printed, Rect};
use crate::layout::items::{Flow, Item, Items};
use crate::layout::lines::{self, Cell};
use crate::layout::outcome::Issue;
use crate::layout::snapshot::NodeId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Text,
    Drawing,
    Box,
}

/// The part of an item that the eye lines up.
#[derive(Clone, Copy)]
struct Anchor {
    kind: Kind,
    rect: Rect,
}

/// The first of each kind of content in a subtree.
#[derive(Clone, Copy, Default)]
struct Content {
    text: Option<Rect>,
    drawing: Option<Rect>,
    /// A descendant that could not be looked into, ahead of any text.
    opaque: Option<NodeId>,
}

/// The content of every node, found in one pass so that nested containers cost nothing more.
pub struct Anchors(Vec<Content>);

impl Anchors {
    pub fn new(scene: &Scene<'_>) -> Self {
        let tree = &scene.tree;
        let mut contents = vec![Content::default(); tree.ids().len()];
        for id in tree.ids().rev() {
            let node = tree.node(id);
            let mut content = Content::default();
            if tree.paints(id) && scene.hidden(id).is_none() {
                if tree.is_text(id) {
                    content.text = node.rects.iter().copied().find(|rect| rect.has_area());
                } else if node.svg && node.tag != "svg" {
                    content.drawing = tree.bounds(id);
                }
            }
            for &child in tree.children(id) {
                if tree.is_out_of_flow(child) || tree.node(child).viewport.is_some() {
                    continue;
                }
                let inner = contents[child];
                let visible = |rect: Option<Rect>| visible_part(scene, child, id, rect?);
                if content.text.is_none() {
                    content.opaque = content.opaque.or(scene.opaque(child).map(|_| child)).or(inner.opaque);
                    content.text = visible(inner.text);
                }
                let drawings = [content.drawing, visible(inner.drawing)].into_iter().flatten();
                content.drawing = Rect::around(drawings.take(if node.svg { 2 } else { 1 }));
            }
            contents[id] = content;
        }
        Self(contents)
    }

    fn of(&self, item: &Item) -> Anchor {
        match self.0[item.id] {
            Content { text: Some(rect), .. } => Anchor { kind: Kind::Text, rect },
            Content { drawing: Some(rect), .. } => Anchor { kind: Kind::Drawing, rect },
            _ => Anchor { kind: Kind::Box, rect: item.fragments[0] },
        }
    }
}

/// What `parent`'s own clips leave of a rectangle in `child`.
fn visible_part(scene: &Scene<'_>, child: NodeId, parent: NodeId, mut rect: Rect) -> Option<Rect> {
    for link in scene.clips.chain(child).take_while(|link| link.owner == parent) {
        let Shape::Upright { area, edges } = link.shape else { continue };
        for axis in Axis::BOTH.into_iter().filter(|&axis| edges[axis] != Edge::Open) {
            rect[axis] = rect[axis].intersection(area.rect[axis]);
        }
    }
    // A drawn line has no area, and is still seen.
    Axis::BOTH.iter().all(|&axis| rect[axis].length() >= 0.0).then_some(rect)
}

pub fn judge(judge: &mut Judge<'_, '_>, items: &Items, anchors: &Anchors) {
    if judge.doubt_if_rotated(items) {
        return;
    }
    let (tree, scene) = (judge.tree, judge.scene);
    // An item whose content cannot be seen has no known centre, so it is not compared.
    let mut known = Vec::new();
    for item in &items.items {
        let is_opaque =
            scene.opaque(item.id).is_some() || anchors.0[item.id].opaque.is_some_and(|id| judge.doubt_if_opaque(id));
        let may_have_unread_text = tree.is_cut_short(item.id) && anchors.0[item.id].text.is_none();
        known.push(!is_opaque && !may_have_unread_text);
    }

    let cells: Vec<Cell> = items.items.iter().map(|item| items.cell(tree, item, item.fragments[0])).collect();
    let clustered = |axis| {
        let lines = lines::cluster(&cells, axis);
        lines.plain.into_iter().chain(lines.spanning).filter(|line| line.len() > 1).map(move |line| (axis, line))
    };
    let flow = items.flow(tree);
    let mut all: Vec<_> = match flow {
        Flow::Line(axis) => vec![(axis, lines::single(&cells, axis))],
        Flow::Wrapped { axis, .. } => clustered(axis).collect(),
        Flow::Grid => Axis::BOTH.into_iter().flat_map(clustered).collect(),
    };
    if let (Flow::Wrapped { axis, .. }, true) = (flow, all.is_empty()) {
        // With one item to a line, they stand as a line across.
        all.extend(clustered(axis.cross()));
    }
    if all.is_empty() {
        return judge.nothing_to_measure(items.container, "no two of its items share a row or a column");
    }
    for (axis, line) in all {
        let members = line.into_iter().filter(|&at| known[at]).map(|at| &items.items[at]);
        let members: Vec<(&Item, Anchor)> = members.map(|item| (item, anchors.of(item))).collect();
        let is_column_of_text = flow == Flow::Grid && axis != tree.style(items.layout_parent).inline_axis();
        judge_line(judge, &members, axis.cross(), is_column_of_text);
    }
}

/// `axis` runs across the line. With `edges_count`, texts that start or end together are in line too: in a column of
/// a table or grid, texts of different lengths cannot be expected to share a centre.
fn judge_line(judge: &mut Judge<'_, '_>, members: &[(&Item, Anchor)], axis: Axis, edges_count: bool) {
    let (tree, tolerance) = (judge.tree, judge.limits.align + NOISE);
    if members.len() < 2 {
        return;
    }
    let centres: Vec<f64> = members.iter().map(|(_, anchor)| anchor.rect[axis].centre()).collect();
    let reference = members[median(&centres)];
    let expected = reference.1.rect[axis].centre();
    let text_edges = usual_text_edges(members, axis).filter(|_| edges_count);

    for &(item, anchor) in members {
        let own = anchor.rect[axis];
        let offset = own.centre() - expected;
        let shares_edge =
            |usual: Interval| (own.start - usual.start).abs().min((own.end - usual.end).abs()) <= tolerance;
        if offset.abs() <= tolerance || (anchor.kind == Kind::Text && text_edges.is_some_and(shares_edge)) {
            continue;
        }
        judge.findings.issues.push(|| {
            let what = match anchor.kind {
                Kind::Text => "text",
                Kind::Drawing => "drawing",
                Kind::Box => "box",
            };
            let side = if offset < 0.0 { axis.pick("left of", "above") } else { axis.pick("right of", "below") };
            let (distance, line) = (Printed(offset.abs()), axis.pick("column", "row"));
            Issue {
                element: tree.element(item.id),
                message: format!("the centre of its {what} is {distance} px {side} that of the {line}"),
                label: format!("{distance} px {side} centre"),
                measured: Printed(anchor.rect[axis].centre()),
                expected: Printed(expected),
                unit: "px",
                axis: Some(axis),
                related: vec![tree.element(reference.0.id)],
                rects: vec![anchor.rect, reference.1.rect],
            }
        });
    }
}

/// Where a line's texts usually start, and where they usually end, if it has several.
fn usual_text_edges(members: &[(&Item, Anchor)], axis: Axis) -> Option<Interval> {
    let texts = members.iter().filter(|(_, anchor)| anchor.kind == Kind::Text).map(|(_, anchor)| anchor.rect[axis]);
    let (starts, ends): (Vec<f64>, Vec<f64>) = texts.map(|text| (text.start, text.end)).unzip();
    (starts.len() > 1).then(|| Interval { start: starts[median(&starts)], end: ends[median(&ends)] })
}

#[cfg(test)]
mod tests {
    use crate::layout::outcome::Outcome;
    use crate::layout::request::Rule::Align;
    use crate::layout::rules::testing::{Page, ROW};

    fn row(tops: &[f64]) -> Page {
        Page::of(ROW, tops.iter().zip(0..).map(|(&top, at)| [f64::from(at) * 50.0, top, 40.0, 16.0]))
    }

    #[test]
    fn the_tolerance_is_inclusive_and_nothing_is_rounded() {
        assert_eq!(row(&[0.0, 2.0, 0.0]).outcome(Align), Outcome::Pass);
        assert_eq!(row(&[0.0, 2.02, 0.0]).outcome(Align), Outcome::Fail);
        assert_eq!(row(&[0.0, 3.0]).outcome(Align), Outcome::Fail);
    }

    #[test]
    fn only_the_stray_is_blamed_even_when_it_is_clear_of_the_row() {
        assert_eq!(row(&[0.0, 0.0, 0.0, 20.0]).issues(Align), [("#n4".into(), 28.0, 8.0)]);
    }

    #[test]
    fn text_stands_for_its_box_unless_it_is_not_painted() {
        for (style, outcome) in
            [("", Outcome::Fail), ("visibility: hidden", Outcome::Pass), ("position: absolute", Outcome::Pass)]
        {
            let mut page = row(&[0.0, 0.0, 0.0]);
            let label = page.add(2, style, [50.0, 6.0, 30.0, 16.0]);
            page.add_text(label, [50.0, 6.0, 30.0, 16.0]);
            assert_eq!(page.outcome(Align), outcome, "{style}");
        }
    }

    #[test]
    fn a_grid_is_checked_by_row_and_by_column() {
        let grid =
            |shift| [[0.0, 0.0], [50.0, 0.0], [0.0, 50.0], [50.0 + shift, 50.0]].map(|[x, y]| [x, y, 40.0, 40.0]);
        assert_eq!(Page::of("display: grid", grid(0.0)).outcome(Align), Outcome::Pass);
        assert_eq!(Page::of("display: grid", grid(5.0)).issues(Align), [("#n4".into(), 75.0, 70.0)]);
    }

    #[test]
    fn one_item_is_nothing_to_measure() {
        assert_eq!(row(&[0.0]).outcome(Align), Outcome::Unknown);
    }
}
