//! A snapshot as a tree, with what each node inherits: its style, its transform and whether it is shown.

use super::css;
use super::geometry::{Matrix, Rect};
use super::outcome::Element;
use super::snapshot::{NameId, Node, NodeId, Snapshot, Via};
use super::style::Style;

/// Elements that show something of their own, with no background.
const REPLACED: &[&str] = &[
    "img", "video", "audio", "canvas", "iframe", "embed", "object", "input", "select", "textarea", "progress", "meter",
];
const SVG_SHAPES: &[&str] = &["path", "rect", "circle", "ellipse", "line", "polyline", "polygon"];

pub struct Tree<'a> {
    pub snapshot: &'a Snapshot,
    styles: Vec<Style<'a>>,
    derived: Vec<Derived>,
}

struct Derived {
    style: usize,
    children: Vec<NodeId>,
    /// From the node's own pixels to the page's.
    matrix: Matrix,
    /// An ancestor, or the node itself, hides the whole subtree.
    blanked: bool,
    /// An ancestor's background shows through the text.
    text_backed: bool,
    /// The scan stopped somewhere inside it.
    cut: bool,
}

impl<'a> Tree<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let styles = snapshot.styles.iter().map(|row| Style::new(row)).collect();
        let mut tree = Self { snapshot, styles, derived: Vec::with_capacity(snapshot.nodes.len()) };
        for (id, node) in snapshot.nodes.iter().enumerate() {
            let derived = tree.derive(node);
            tree.derived.push(derived);
            if let Some(parent) = node.parent {
                tree.derived[parent].children.push(id);
            }
        }
        for id in std::iter::successors(snapshot.cut_inside, |&id| snapshot.nodes[id].parent) {
            tree.derived[id].cut = true;
        }
        tree
    }

    fn derive(&self, node: &Node) -> Derived {
        let parent = node.parent.map(|parent| &self.derived[parent]);
        let index = node.style.or(parent.map(|parent| parent.style)).unwrap_or_default();
        let style = &self.styles[index];
        let outer = parent.filter(|_| node.text.is_some() || style.overlay != "auto");
        let mut matrix = outer.map_or(Matrix::IDENTITY, |outer| outer.matrix);
        if node.text.is_none() {
            matrix = matrix * css::scale(style.zoom);
            if is_whole_box(node, style) {
                matrix = matrix * style.own_transform();
            }
        }
        // A frame's document does not inherit `visibility`, yet it is hidden with the frame.
        let hides_content = |id: NodeId| {
            self.style(id).content_visibility == "hidden" || (node.viewport.is_some() && !self.is_shown(id))
        };
        Derived {
            style: index,
            children: Vec::new(),
            matrix,
            blanked: outer.is_some_and(|outer| outer.blanked)
                || (style.opacity == "0" && style.display != "contents")
                || node.parent.is_some_and(hides_content),
            text_backed: style.background_clip == "text" || parent.is_some_and(|parent| parent.text_backed),
            cut: false,
        }
    }

    pub fn ids(&self) -> std::ops::Range<NodeId> {
        0..self.derived.len()
    }

    pub fn node(&self, id: NodeId) -> &'a Node {
        &self.snapshot.nodes[id]
    }

    /// For a text, the style of the element around it.
    pub fn style(&self, id: NodeId) -> &Style<'a> {
        &self.styles[self.derived[id].style]
    }

    pub fn children(&self, id: NodeId) -> &[NodeId] {
        &self.derived[id].children
    }

    pub fn matrix(&self, id: NodeId) -> Matrix {
        self.derived[id].matrix
    }

    pub fn is_cut_short(&self, id: NodeId) -> bool {
        self.derived[id].cut
    }

    pub fn is_text(&self, id: NodeId) -> bool {
        self.node(id).text.is_some()
    }

    /// Whether it is an element that has no box, and leaves its place to its children.
    pub fn is_boxless(&self, id: NodeId) -> bool {
        !self.is_text(id) && self.style(id).display == "contents"
    }

    /// Whether it is an element with a box that lines do not break.
    pub fn is_whole_box(&self, id: NodeId) -> bool {
        !self.is_text(id) && is_whole_box(self.node(id), self.style(id))
    }

    pub fn is_out_of_flow(&self, id: NodeId) -> bool {
        !self.is_text(id) && !self.is_boxless(id) && self.style(id).is_absolute()
    }

    pub fn bounds(&self, id: NodeId) -> Option<Rect> {
        Rect::around(self.node(id).rects.iter().copied())
    }

    /// Whether it is rendered, and neither invisible nor transparent.
    pub fn is_shown(&self, id: NodeId) -> bool {
        let rendered = !self.node(id).rects.is_empty() || self.is_boxless(id);
        rendered && !self.derived[id].blanked && self.style(id).visibility == "visible"
    }

    /// Whether the node itself leaves a mark. A plain wrapper leaves none.
    pub fn paints(&self, id: NodeId) -> bool {
        let (node, style) = (self.node(id), self.style(id));
        if !self.is_shown(id) || self.is_boxless(id) {
            false
        } else if self.is_text(id) {
            !css::is_transparent(style.text_fill) || self.derived[id].text_backed
        } else if node.svg && node.tag != "svg" {
            matches!(node.tag.as_str(), "use" | "image")
                || (SVG_SHAPES.contains(&node.tag.as_str()) && style.paints_shape())
        } else {
            node.generated || REPLACED.contains(&node.tag.as_str()) || style.paints_box()
        }
    }

    pub fn element(&self, id: NodeId) -> Element {
        let node = self.node(id);
        Element { text: node.text.clone(), ..self.named(node.name) }
    }

    /// Spells a name as a CSS selector. It enters a shadow root with Playwright's `>>`.
    pub fn named(&self, name: NameId) -> Element {
        let names = &self.snapshot.names;
        let steps: Vec<_> = std::iter::successors(names.get(name), |name| names.get(name.up?)).collect();
        let mut element = Element::default();
        for name in steps.into_iter().rev() {
            match name.via.filter(|_| name.up.is_some()) {
                Some(Via::Child) => element.selector += " > ",
                Some(Via::Shadow) => element.selector += " >> ",
                Some(Via::ShadowChild) => element.selector += " >> :scope > ",
                Some(Via::Frame) => element.frames.push(std::mem::take(&mut element.selector)),
                None => {}
            }
            element.selector += &name.step;
        }
        element
    }
}

fn is_whole_box(node: &Node, style: &Style<'_>) -> bool {
    match style.display {
        "contents" | "none" => false,
        "inline" | "ruby" => node.svg || REPLACED.contains(&node.tag.as_str()),
        _ => true,
    }
}
