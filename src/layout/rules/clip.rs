//! `--clip`: nothing that a container's descendants paint is cut off by the clips that apply to it.

use super::{Judge, Scene, within, worst_below};
use crate::layout::clip_shape::{CUTS, Edge, Rounded, Shape};
use crate::layout::geometry::{Axis, NOISE, PerAxis, Printed, Rect};
use crate::layout::outcome::{Doubt, Exclusion, Issue, Outcome};
use crate::layout::snapshot::NodeId;
use crate::layout::tree::Tree;

/// What becomes of painted content.
#[derive(Clone, Copy)]
enum Fate {
    Whole,
    LeftOut(Exclusion),
    Doubtful { clipper: NodeId, kind: &'static str },
    Cut(Cut),
}

#[derive(Clone, Copy)]
struct Cut {
    clipper: NodeId,
    clip: Rect,
    content: Rect,
    axis: Axis,
    at_end: bool,
    amount: f64,
}

impl Fate {
    fn worse(self, other: Self) -> Self {
        let rank = |fate: &Self| match *fate {
            Self::LeftOut(_) => (0, 0.0),
            Self::Whole => (1, 0.0),
            Self::Doubtful { .. } => (2, 0.0),
            Self::Cut(cut) => (3, cut.amount),
        };
        if rank(&other) > rank(&self) { other } else { self }
    }
}

pub fn judge(judge: &mut Judge<'_, '_>, containers: &[NodeId]) -> Vec<Outcome> {
    let (scene, tree) = (judge.scene, judge.tree);
    let within = within(tree, containers);
    let mut outcomes = vec![None; within.len()];
    // What an ancestor was listed for. Its descendants are not listed again for the same cause.
    let mut listed: Vec<Option<Fate>> = vec![None; within.len()];

    for id in tree.ids().filter(|&id| within[id]) {
        let parent = tree.node(id).parent.filter(|&parent| within[parent]);
        let above = parent.and_then(|parent| listed[parent]);
        let fate = parent.and_then(|_| fate_of(scene, id, judge.limits.clip + NOISE));
        match (fate, above) {
            (Some(Fate::LeftOut(_)), Some(Fate::LeftOut(_))) | (Some(Fate::Whole) | None, _) => {}
            (Some(Fate::Doubtful { clipper, .. }), Some(Fate::Doubtful { clipper: same, .. })) if clipper == same => {}
            (Some(Fate::Cut(cut)), Some(Fate::Cut(outer))) if cut.clipper == outer.clipper => {}
            (Some(Fate::LeftOut(reason)), _) => judge.exclude(id, reason),
            (Some(Fate::Doubtful { clipper, kind }), _) => judge.doubt(id, Doubt::InexactClip, || {
                format!("it meets the {kind} clip of {}, which rectangles cannot certify", tree.element(clipper))
            }),
            (Some(Fate::Cut(cut)), _) => judge.findings.issues.push(|| issue(tree, id, cut)),
        }
        listed[id] = match fate {
            None => above.filter(|above| !matches!(above, Fate::LeftOut(_))),
            some => some,
        };
        outcomes[id] = match fate {
            Some(Fate::Cut(_)) => Some(Outcome::Fail),
            Some(Fate::Doubtful { .. }) => Some(Outcome::Unknown),
            // Text for screen readers was looked at, and is as it should be.
            Some(Fate::Whole | Fate::LeftOut(Exclusion::ScreenReaderOnly)) => Some(Outcome::Pass),
            Some(Fate::LeftOut(_)) | None => None,
        };
        if !matches!(above, Some(Fate::LeftOut(_))) && judge.doubt_if_opaque(id) {
            outcomes[id] = outcomes[id].max(Some(Outcome::Unknown));
        }
    }

    let below = worst_below(tree, &outcomes);
    let outcome_of = |&container: &NodeId| {
        let outcome = below[container].max(scene.opaque(container).map(|_| Outcome::Unknown));
        if outcome.is_none() {
            judge.nothing_to_measure(container, "nothing inside it is painted");
        }
        outcome.unwrap_or(Outcome::Unknown)
    };
    containers.iter().map(outcome_of).collect()
}

/// `None` for a node that is shown and paints nothing itself.
fn fate_of(scene: &Scene<'_>, id: NodeId, tolerance: f64) -> Option<Fate> {
    let tree = &scene.tree;
    if let Some(reason) = scene.hidden(id) {
        return Some(Fate::LeftOut(reason));
    }
    let node = tree.node(id);
    // A drawn line has no area, and is still seen.
    let is_seen = |rect: &&Rect| rect.has_area() || node.svg;
    if !node.rects.is_empty() && !node.rects.iter().any(|rect| is_seen(&rect)) && tree.children(id).is_empty() {
        return Some(Fate::LeftOut(Exclusion::ZeroArea));
    }
    let painted = node.rects.iter().filter(is_seen).filter(|_| tree.paints(id));
    let fate = painted.map(|&rect| follow_chain(scene, id, inked(tree, id, rect), tolerance)).reduce(Fate::worse)?;
    Some(match fate {
        // The bounding rectangle of a turned round box reaches further than the box does.
        Fate::Cut(cut)
            if !tree.matrix(id).keeps_rectangles() && (node.svg || tree.style(id).border_radius != "0px") =>
        {
            Fate::Doubtful { clipper: cut.clipper, kind: "relatively rotated" }
        }
        other => other,
    })
}

/// A text's rectangle is as tall as its font. Only what its glyphs reach can be lost.
fn inked(tree: &Tree<'_>, id: NodeId, mut rect: Rect) -> Rect {
    let (Some([above, below]), Some(scale)) = (tree.node(id).ink, tree.matrix(id).as_scale()) else { return rect };
    let axis = tree.style(id).inline_axis().cross();
    let blank = if axis == Axis::Y && scale.y > 0.0 { [above, below] } else { [above.min(below); 2] };
    rect[axis] = rect[axis].inset(blank.map(|share| share * rect[axis].length()));
    rect
}

/// Takes one rectangle out through every clip on a node.
fn follow_chain(scene: &Scene<'_>, id: NodeId, content: Rect, tolerance: f64) -> Fate {
    let mut walk = Walk { content, rect: content, in_view: PerAxis { x: true, y: true }, tolerance, fate: Fate::Whole };
    for link in scene.clips.chain(id) {
        let clipper = link.owner;
        match link.shape {
            Shape::Upright { area, edges } => walk.pass(clipper, &area, edges),
            Shape::Reachable(page) => {
                let is_beyond =
                    |axis: Axis| walk.in_view[axis] && walk.rect[axis].intersection(page[axis]).length() <= 0.0;
                if Axis::BOTH.into_iter().any(is_beyond) && walk.rect.has_area() {
                    return if matches!(walk.fate, Fate::Whole) {
                        Fate::LeftOut(Exclusion::OffScreen)
                    } else {
                        walk.fate
                    };
                }
                // The page has no far edge, and JSON has no infinity.
                let reach =
                    Rect::around([walk.rect, scene.tree.bounds(clipper).unwrap_or_default()]).unwrap_or_default();
                let mut page = page;
                for axis in Axis::BOTH {
                    if page[axis].length().is_infinite() {
                        page[axis] = page[axis].intersection(reach[axis]);
                    }
                }
                walk.pass(clipper, &Rounded::square(page), CUTS);
            }
            Shape::Inexact { area, frame, kind } => {
                let near = frame.enter(walk.rect).shrink(-tolerance);
                if !area.rect.contains(near) || area.curves_cut(near) {
                    walk.doubt(clipper, kind);
                    // What that clip lets through is not known, so neither is what reaches the next.
                    break;
                }
            }
            Shape::Unreadable { kind } => {
                walk.doubt(clipper, kind);
                break;
            }
        }
    }
    walk.fate
}

struct Walk {
    content: Rect,
    /// The part of `content` that scrollers and ellipses have let through so far.
    rect: Rect,
    /// False once it is scrolled out of view on that axis: where it lies now says nothing about outer clips.
    in_view: PerAxis<bool>,
    tolerance: f64,
    fate: Fate,
}

impl Walk {
    fn pass(&mut self, clipper: NodeId, area: &Rounded, edges: PerAxis<Edge>) {
        for axis in Axis::BOTH {
            let (own, clip) = (self.rect[axis], area.rect[axis]);
            match edges[axis] {
                _ if !self.in_view[axis] => {}
                Edge::Open => {}
                Edge::Excused => {
                    self.rect[axis] = own.intersection(clip);
                    self.in_view[axis] = self.rect[axis].length() >= 0.0;
                }
                Edge::Cuts => {
                    for (at_end, amount) in [(false, clip.start - own.start), (true, own.end - clip.end)] {
                        if amount > self.tolerance {
                            let cut = Cut { clipper, clip: area.rect, content: self.content, axis, at_end, amount };
                            self.fate = self.fate.worse(Fate::Cut(cut));
                        }
                    }
                }
            }
        }
        if self.in_view.x && self.in_view.y && area.curves_cut(self.rect.intersection(area.rect).shrink(self.tolerance))
        {
            self.doubt(clipper, "curved");
        }
    }

    fn doubt(&mut self, clipper: NodeId, kind: &'static str) {
        self.fate = self.fate.worse(Fate::Doubtful { clipper, kind });
    }
}

fn issue(tree: &Tree<'_>, id: NodeId, cut: Cut) -> Issue {
    let side = if cut.at_end { cut.axis.pick("right", "bottom") } else { cut.axis.pick("left", "top") };
    let (amount, clipper) = (Printed(cut.amount), tree.element(cut.clipper));
    let by = if tree.node(cut.clipper).viewport.is_some() { "the viewport".into() } else { clipper.to_string() };
    Issue {
        element: tree.element(id),
        message: format!("it runs {amount} px past the {side} edge of {by}, which cuts it off"),
        label: format!("{amount} px cut off at the {side}"),
        measured: amount,
        expected: Printed(0.0),
        unit: "px",
        axis: Some(cut.axis),
        related: vec![clipper],
        rects: vec![cut.content, cut.clip],
    }
}

#[cfg(test)]
mod tests {
    use crate::layout::outcome::Outcome::{self, *};
    use crate::layout::request::Rule::Clip;
    use crate::layout::rules::testing::{INK, Page};

    /// A box of 200 by 100 that holds one painted child.
    fn boxed(style: &str, child_style: &str, child: [f64; 4]) -> Page {
        let mut page = Page::of("position: relative", []);
        let clipper = page.add(0, style, [0.0, 0.0, 200.0, 100.0]);
        page.add(clipper, &format!("{INK}; {child_style}"), child);
        page
    }

    fn too_tall(style: &str, child_style: &str) -> Outcome {
        boxed(style, child_style, [50.0, 20.0, 100.0, 110.0]).outcome(Clip)
    }

    #[test]
    fn each_axis_clips_by_itself_and_scrollers_do_not_count() {
        assert_eq!(too_tall("overflow-y: clip", ""), Fail);
        assert_eq!(too_tall("overflow-x: clip", ""), Pass);
        assert_eq!(too_tall("overflow-x: hidden; overflow-y: auto", ""), Pass);
        assert_eq!(too_tall("contain: paint", ""), Fail);
        assert_eq!(too_tall("contain: paint; overflow-clip-margin: 30px", ""), Pass);
    }

    #[test]
    fn overflow_follows_containing_blocks_and_clip_path_does_not() {
        assert_eq!(too_tall("overflow-y: clip", "position: absolute"), Pass);
        assert_eq!(too_tall("overflow-y: clip; position: relative", "position: absolute"), Fail);
        assert_eq!(too_tall("overflow-y: clip; position: relative", "position: fixed"), Pass);
        assert_eq!(too_tall("overflow-y: clip; will-change: transform", "position: fixed"), Fail);
        assert_eq!(too_tall("clip-path: inset(0px)", "position: fixed"), Fail);
    }

    #[test]
    fn borders_scale_and_flip_with_their_box() {
        let style = "overflow-x: clip; border-width: 0px 0px 0px 10px; scale: -2 1";
        assert_eq!(boxed(style, "", [0.0, 0.0, 186.0, 50.0]).issues(Clip), [("#n2".into(), 6.0, 0.0)]);
    }

    #[test]
    fn the_tolerance_is_half_a_pixel() {
        let outcome = |height| boxed("contain: paint", "", [0.0, 0.0, 50.0, height]).outcome(Clip);
        assert_eq!([outcome(100.5), outcome(100.52)], [Pass, Fail]);
    }

    #[test]
    fn only_content_that_meets_a_curve_is_unknown() {
        for style in ["contain: paint; border-radius: 40px", "clip-path: circle(50px)", "contain: paint; rotate: 10deg"]
        {
            assert_eq!(boxed(style, "", [90.0, 40.0, 20.0, 20.0]).outcome(Clip), Pass, "{style}");
            assert_eq!(boxed(style, "", [0.0, 0.0, 200.0, 100.0]).outcome(Clip), Unknown, "{style}");
        }
        assert_eq!(too_tall("contain: paint; border-radius: 40px", ""), Fail);
    }

    #[test]
    fn a_cut_short_scan_is_never_a_pass() {
        let mut page = boxed("", "", [0.0, 0.0, 10.0, 10.0]);
        page.snapshot.cut_inside = Some(1);
        let findings = page.findings(Clip);
        assert_eq!((findings.outcome(), findings.cut_short), (Unknown, true));
    }
}
