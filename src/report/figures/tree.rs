//! A decision tree drawn as in Li's Figures 2 to 4: tests from the top down, and an arrow at each error leaf.

use plotters::prelude::*;
use plotters::style::text_anchor::HPos;

use super::{Area, Drawn, Figure, INK, MUTED, SMALL_TEXT, TEXT, anchored, text_width};

const LEVEL: i32 = 150;
const MARGIN: i32 = 12;
const GAP: i32 = 24;
const TEST_HEIGHT: i32 = 52;
const LEAF_HEIGHT: i32 = 76;
const ARROW_HEIGHT: i32 = 66;

const TEST_FILL: RGBColor = RGBColor(0xe3, 0xeb, 0xf6);
const CORRECT_FILL: RGBColor = RGBColor(0xdf, 0xf1, 0xe3);
const ERROR_FILL: RGBColor = RGBColor(0xfb, 0xe0, 0xdc);
const FOLDED_FILL: RGBColor = RGBColor(0xee, 0xef, 0xf1);
const ERROR_INK: RGBColor = RGBColor(0xb0, 0x2e, 0x1f);

pub enum Node {
    /// Its children are for scores up to the threshold, then above it.
    Test { name: String, threshold: f32, children: Box<[Node; 2]> },
    /// An error leaf has a reason.
    Leaf { counts: String, reason: Option<String> },
    /// A branch that is not drawn.
    Folded { leaves: usize, counts: String },
}

pub struct TreeFigure {
    root: Placed,
    /// The left and right edge of each level, from the root's middle.
    outline: Outline,
}

type Outline = Vec<(i32, i32)>;

struct Placed {
    shape: Shape,
    /// How far to either side the children stand.
    children: Option<(i32, Box<[Placed; 2]>)>,
}

struct Shape {
    title: String,
    detail: Option<String>,
    fill: RGBColor,
    threshold: String,
    reason: Option<String>,
}

impl Shape {
    fn half_width(&self) -> i32 {
        text_width(&self.title, TEXT).max(self.detail.as_ref().map_or(0, |it| text_width(it, SMALL_TEXT))) / 2 + 14
    }
}

/// Sets the two branches as close together as their outlines allow.
fn place(node: Node) -> (Placed, Outline) {
    let leaf = |title: &str, counts, fill, reason| {
        (Shape { title: title.to_owned(), detail: Some(counts), fill, threshold: String::new(), reason }, None)
    };
    let (shape, children) = match node {
        Node::Test { name, threshold, children } => {
            let digits = if threshold.abs() < 0.0995 { format!("{threshold:.3}") } else { format!("{threshold:.2}") };
            let threshold = digits.replace('-', "−");
            (Shape { title: name, detail: None, fill: TEST_FILL, threshold, reason: None }, Some(children))
        }
        Node::Leaf { counts, reason: None } => leaf("correct", counts, CORRECT_FILL, None),
        Node::Leaf { counts, reason } => leaf("incorrect", counts, ERROR_FILL, reason),
        Node::Folded { leaves, counts } => leaf(&format!("{leaves} leaves"), counts, FOLDED_FILL, None),
    };
    let words = match &shape.reason {
        Some(reason) => text_width(reason, SMALL_TEXT) / 2,
        None => text_width(&format!("≤ {}", shape.threshold), SMALL_TEXT) + 12,
    };
    let half = shape.half_width().max(words);
    let Some(children) = children else {
        // The arrow and its words reach into the level below.
        let levels = if shape.reason.is_some() { 2 } else { 1 };
        return (Placed { shape, children: None }, vec![(-half, half); levels]);
    };
    let [(left, left_edges), (right, right_edges)] = children.map(place);
    let overlap = left_edges.iter().zip(&right_edges).map(|(left, right)| left.1 - right.0).max().unwrap_or(0);
    let reach = (overlap + GAP) / 2;
    let below = (0..left_edges.len().max(right_edges.len())).map(|level| {
        let left = left_edges.get(level).map(|edges| (edges.0 - reach, edges.1 - reach));
        let right = right_edges.get(level).map(|edges| (edges.0 + reach, edges.1 + reach));
        (left.or(right).map_or(0, |edges| edges.0), right.or(left).map_or(0, |edges| edges.1))
    });
    let outline = std::iter::once((-half, half)).chain(below).collect();
    (Placed { shape, children: Some((reach, Box::new([left, right]))) }, outline)
}

impl Placed {
    fn height(&self) -> i32 {
        match &self.children {
            Some((_, children)) => LEVEL + children[0].height().max(children[1].height()),
            None => LEAF_HEIGHT + if self.shape.reason.is_some() { ARROW_HEIGHT } else { 0 },
        }
    }

    fn draw<B: DrawingBackend>(&self, area: &Area<B>, (x, top): (i32, i32)) -> Drawn<B> {
        let Shape { title, detail, fill, threshold, reason } = &self.shape;
        let half = self.shape.half_width();
        let bottom = top + if detail.is_some() { LEAF_HEIGHT } else { TEST_HEIGHT };
        area.draw(&Rectangle::new([(x - half, top), (x + half, bottom)], fill.filled()))?;
        area.draw_text(title, &anchored(TEXT, INK, HPos::Center), (x, top + 25))?;
        if let Some(detail) = detail {
            area.draw_text(detail, &anchored(SMALL_TEXT, MUTED, HPos::Center), (x, top + 56))?;
        }
        if let Some(reason) = reason {
            let arrow = [(0, 4), (12, 20), (4, 20), (4, 34), (-4, 34), (-4, 20), (-12, 20)];
            area.draw(&Polygon::new(arrow.map(|(right, down)| (x + right, bottom + down)), ERROR_INK.filled()))?;
            area.draw_text(reason, &anchored(SMALL_TEXT, ERROR_INK, HPos::Center), (x, bottom + 52))?;
        }
        let Some((reach, children)) = &self.children else { return Ok(()) };
        let (fork, next) = (bottom + 46, top + LEVEL);
        let line = MUTED.stroke_width(2);
        area.draw(&PathElement::new([(x, bottom), (x, fork)], line))?;
        area.draw(&PathElement::new(
            [(x - reach, next), (x - reach, fork), (x + reach, fork), (x + reach, next)],
            line,
        ))?;
        area.draw_text(&format!("≤ {threshold}"), &anchored(SMALL_TEXT, INK, HPos::Right), (x - 12, fork - 18))?;
        area.draw_text(&format!("> {threshold}"), &anchored(SMALL_TEXT, INK, HPos::Left), (x + 12, fork - 18))?;
        children[0].draw(area, (x - reach, next))?;
        children[1].draw(area, (x + reach, next))
    }
}

impl TreeFigure {
    pub fn new(root: Node) -> Self {
        let (root, outline) = place(root);
        Self { root, outline }
    }

    fn edges(&self) -> (i32, i32) {
        self.outline.iter().fold((0, 0), |(left, right), edges| (left.min(edges.0), right.max(edges.1)))
    }
}

impl Figure for TreeFigure {
    fn size(&self) -> (u32, u32) {
        let (left, right) = self.edges();
        ((right - left + 2 * MARGIN) as u32, (self.root.height() + 2 * MARGIN) as u32)
    }

    fn draw<B: DrawingBackend>(&self, area: &Area<B>) -> Drawn<B> {
        self.root.draw(area, (MARGIN - self.edges().0, MARGIN))
    }
}
