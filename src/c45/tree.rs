//! A finished tree and its predictions.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::math::{beats, bits, gain_ratio, majority};
use super::params::C45Params;
use super::table::Column;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Test {
    /// Values up to the threshold take the first branch, and higher ones the second.
    AtMost { column: usize, threshold: f64 },
    /// One branch per declared value.
    Value { column: usize },
    /// This value takes the first branch, and all others the second.
    Equals { column: usize, value: u32 },
}

impl Test {
    #[inline]
    pub fn column(&self) -> usize {
        match *self {
            Self::AtMost { column, .. } | Self::Value { column } | Self::Equals { column, .. } => column,
        }
    }

    /// Takes what [`Column::value`] gives; `None` for a missing value.
    #[inline]
    pub fn branch(&self, given: f64) -> Option<usize> {
        (!given.is_nan()).then(|| match *self {
            Self::AtMost { threshold, .. } => usize::from(given > threshold),
            Self::Value { .. } => given as u32 as usize,
            Self::Equals { value, .. } => usize::from(given != f64::from(value)),
        })
    }

    #[inline]
    pub(super) fn branches(&self, column: &Column) -> usize {
        if matches!(self, Self::Value { .. }) { column.labels().len() } else { 2 }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// `None` at a leaf.
    pub test: Option<Test>,
    /// Places in [`C45Tree::nodes`], one per branch.
    pub children: Range<usize>,
    /// The training weight of each class.
    pub counts: Vec<f64>,
}

impl Node {
    #[inline]
    pub fn weight(&self) -> f64 {
        self.counts.iter().sum()
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        !beats(self.weight(), 0.0)
    }

    pub(super) fn cut(&mut self) {
        (self.test, self.children) = (None, 0..0);
    }
}

/// A C4.5 decision tree, equal to the one that Weka's J48 grows. It is a linfa estimator.
///
/// ```
/// use articula::C45Tree;
/// use linfa::prelude::*;
/// use ndarray::array;
///
/// let records = array![[1.0], [2.0], [3.0], [7.0], [8.0], [f64::NAN]]; // NaN is a missing value
/// let tree = C45Tree::params().fit(&Dataset::new(records, array![0_usize, 0, 0, 1, 1, 1]))?;
/// assert_eq!(tree.predict(&array![[2.5], [9.0]]), array![0, 1]);
/// # Ok::<(), linfa::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct C45Tree {
    nodes: Vec<Node>,
    /// J48 prints thresholds differently under `-B`.
    pub(super) binary: bool,
}

impl C45Tree {
    /// J48's default options.
    pub fn params() -> C45Params {
        C45Params::default()
    }

    /// Collects the nodes that can be reached from place 0, level by level.
    pub(super) fn gather(mut take: impl FnMut(usize) -> Node, binary: bool) -> Self {
        let mut nodes = vec![take(0)];
        let mut next = 0;
        while next < nodes.len() {
            let (start, old) = (nodes.len(), nodes[next].children.clone());
            nodes.extend(old.map(&mut take));
            nodes[next].children = start..nodes.len();
            next += 1;
        }
        Self { nodes, binary }
    }

    /// Level by level, from the root.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The number of leaves.
    pub fn leaves(&self) -> usize {
        self.nodes.iter().filter(|node| node.test.is_none()).count()
    }

    /// The tree with leaves in place of the nodes at these places.
    pub fn cut_at(mut self, places: &[usize]) -> Self {
        places.iter().for_each(|&place| self.nodes[place].cut());
        Self::gather(|place| std::mem::take(&mut self.nodes[place]), self.binary)
    }

    /// The bits that a node's test saves on its training rows, without the MDL correction.
    pub fn saving(&self, place: usize) -> f64 {
        let node = &self.nodes[place];
        let cost = |node: &Node| bits(node.counts.iter().copied());
        if node.test.is_none() { 0.0 } else { cost(node) - self.children(node).iter().map(cost).sum::<f64>() }
    }

    /// The gain ratio that goes with [`Self::saving`].
    pub fn gain_ratio(&self, place: usize) -> f64 {
        let node = &self.nodes[place];
        let branches: Vec<f64> = self.children(node).iter().map(Node::weight).collect();
        gain_ratio(self.saving(place) / node.weight(), &branches, node.weight())
    }

    fn children(&self, node: &Node) -> &[Node] {
        &self.nodes[node.children.clone()]
    }

    /// The probability of each class for a row whose columns `value` gives, by their places: a number,
    /// the place of a nominal value among its labels, or NaN.
    pub fn probabilities(&self, value: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut blend = vec![0.0; self.nodes[0].counts.len()];
        let (mut next, mut waiting) = (Some((&self.nodes[0], 1.0)), Vec::new());
        while let Some((node, share)) = next.take().or_else(|| waiting.pop()) {
            let children = self.children(node);
            match node.test.map(|test| test.branch(value(test.column())).and_then(|branch| children.get(branch))) {
                Some(Some(child)) if !child.is_empty() => next = Some((child, share)),
                Some(None) => {
                    let filled = children.iter().filter(|child| !child.is_empty());
                    waiting.extend(filled.map(|child| (child, share * child.weight() / node.weight())));
                }
                // A leaf, or the parent that an empty leaf defers to.
                _ => {
                    let scale = share / node.weight().max(f64::MIN_POSITIVE);
                    blend.iter_mut().zip(&node.counts).for_each(|(sum, count)| *sum += count * scale);
                }
            }
        }
        blend
    }

    /// The likeliest class; of equals, the first.
    pub fn classify(&self, value: impl Fn(usize) -> f64) -> usize {
        majority(&self.probabilities(value))
    }
}
