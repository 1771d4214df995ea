//! One phone's tree, and how it scores a segment.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Feature, Usual};
use crate::detectors::ScoreColumns;
use crate::detectors::calibration::{sigmoid, squash};
use crate::detectors::columns::highest;
use crate::detectors::per_phone::PhoneModel;
use crate::evaluation::Confusion;
use crate::phonology::{Pack, PhoneId};
use crate::segments::schema::Pooling;
use crate::segments::training::{Borrowing, Example, Origin};

/// Training examples at a node. One that lacks a tested value is counted down to that test.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub correct: u32,
    /// Real errors.
    pub errors: u32,
    pub borrowed: u32,
}

impl Counts {
    pub fn total(self) -> u32 {
        self.correct + self.errors + self.borrowed
    }

    /// Whether a leaf with these counts says "incorrect".
    pub fn is_error(self) -> bool {
        self.errors + self.borrowed > self.correct
    }

    /// With Laplace's correction.
    pub fn error_share(self) -> f32 {
        (self.errors + self.borrowed + 1) as f32 / (self.total() + 2) as f32
    }
}

/// The best test of another feature at a node.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct RunnerUp {
    pub feature: Feature,
    pub threshold: f32,
    pub gain_ratio: f32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TreeSplit {
    pub feature: Feature,
    pub threshold: f32,
    /// The node for values up to the threshold.
    pub below: usize,
    pub above: usize,
    pub gain_ratio: f32,
    /// The bits that the test saves on the examples at its node.
    pub saving: f32,
    /// From the highest gain ratio down. One may beat the chosen test, whose gain must also be at least average.
    pub runners_up: Vec<RunnerUp>,
    /// In how many of the [`PhoneTree::folds`] the tree tests this feature on the way that most of the node's
    /// examples take, and parts at least nine in ten of them alike.
    pub recurs: usize,
}

impl TreeSplit {
    /// The node above follows the node below.
    pub(in crate::detectors) fn new(feature: Feature, threshold: f32, below: usize) -> Self {
        Self {
            feature,
            threshold,
            below,
            above: below + 1,
            gain_ratio: 0.0,
            saving: 0.0,
            runners_up: vec![],
            recurs: 0,
        }
    }

    /// `None` for a missing value.
    pub fn child(&self, value: f32) -> Option<usize> {
        (!value.is_nan()).then_some(if value > self.threshold { self.above } else { self.below })
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TreeNode {
    /// `None` at a leaf.
    pub split: Option<TreeSplit>,
    pub counts: Counts,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PhoneTree {
    pub phone: PhoneId,
    pub pooling: Pooling,
    /// The root is first, and children lie after their parent.
    pub nodes: Vec<TreeNode>,
    /// What it was allowed to test.
    pub features: Vec<Feature>,
    pub borrowing: Borrowing,
    pub confidence: f32,
    pub min_leaf: u32,
    /// Why the tree is a single leaf or saw no real error, and what is done instead.
    pub fallback: Option<String>,
    pub folds: usize,
    /// The verdicts on held-out training speakers, at the detector's threshold. Borrowed rows are not counted.
    pub cross_validated: Confusion,
    /// For each attribute of the pack, its range among correct segments of the phone.
    pub usual: Vec<Option<Usual>>,
}

impl PhoneTree {
    /// Counts the examples down the nodes.
    pub(in crate::detectors) fn new<'a>(
        columns: &ScoreColumns,
        pooling: Pooling,
        phone: PhoneId,
        nodes: Vec<TreeNode>,
        examples: impl Iterator<Item = &'a Example>,
    ) -> Self {
        let mut tree = Self {
            phone,
            pooling,
            nodes,
            features: Vec::new(),
            borrowing: Borrowing::OFF,
            confidence: 0.0,
            min_leaf: 0,
            fallback: None,
            folds: 0,
            cross_validated: Confusion::default(),
            usual: Vec::new(),
        };
        let mut counts = vec![Counts::default(); tree.nodes.len()];
        for example in examples {
            for node in tree.descent(columns, example.row) {
                *match example.origin {
                    Origin::Correct => &mut counts[node].correct,
                    Origin::Error => &mut counts[node].errors,
                    Origin::Borrowed => &mut counts[node].borrowed,
                } += 1;
            }
        }
        tree.nodes.iter_mut().zip(counts).for_each(|(node, counts)| node.counts = counts);
        let root = tree.nodes[0].counts;
        tree.fallback = match (tree.nodes.len(), root.errors) {
            (1, _) if root.correct == 0 => {
                Some("no correct training segment, so it is scored by its weakest attribute")
            }
            (1, _) => Some("no test was worth keeping, so it is scored by its weakest attribute"),
            (_, 0) => Some("no labelled error, so it learned from borrowed segments alone"),
            _ => None,
        }
        .map(String::from);
        tree
    }

    pub fn leaves(&self) -> usize {
        self.nodes.len().div_ceil(2)
    }

    /// A feature of a row that is judged as this phone.
    pub fn value(&self, columns: &ScoreColumns, feature: Feature, row: usize) -> f32 {
        feature.value(columns, self.pooling, self.phone, row)
    }

    /// The nodes that a row passes, from the root to a leaf or to the first test whose value it lacks.
    pub fn descent(&self, columns: &ScoreColumns, row: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(0), move |&node| {
            let split = self.nodes[node].split.as_ref()?;
            split.child(self.value(columns, split.feature, row))
        })
    }

    /// The features that it tests, each with its share of the bits that the tree saves, the largest first.
    pub fn ranking(&self) -> Vec<(Feature, f32)> {
        let mut savings = BTreeMap::new();
        for split in self.nodes.iter().filter_map(|node| node.split.as_ref()) {
            *savings.entry(split.feature).or_insert(0.0) += split.saving;
        }
        let total = savings.values().sum::<f32>().max(f32::MIN_POSITIVE);
        savings.into_iter().map(|(it, saving)| (it, saving / total)).sorted_by(|a, b| b.1.total_cmp(&a.1)).collect()
    }

    /// Names a node by the tests that lead to it and its own: `retroflex high, fricative low, stop`. The name
    /// outlasts small changes of thresholds, and fits no node once the tree has another shape there.
    pub fn route(&self, pack: &Pack, node: usize) -> String {
        routes(pack, &self.nodes).swap_remove(node)
    }
}

pub(super) fn routes(pack: &Pack, nodes: &[TreeNode]) -> Vec<String> {
    let mut routes = vec![String::new(); nodes.len()];
    for (place, split) in nodes.iter().enumerate().filter_map(|(place, node)| Some((place, node.split.as_ref()?))) {
        routes[place] += &split.feature.name(pack);
        routes[split.below] = format!("{} low, ", routes[place]);
        routes[split.above] = format!("{} high, ", routes[place]);
    }
    routes
}

/// The width of the band around a threshold in which a segment takes both branches, in squashed units.
const SOFTNESS: f32 = 0.3;

impl PhoneModel for PhoneTree {
    /// The leaves' log odds of an error, each weighted by how clearly the segment passes the tests that lead to it.
    fn evidence(&self, columns: &ScoreColumns, row: usize) -> f32 {
        if self.nodes.len() == 1 {
            let own = columns.pack.phone(self.phone).attributes.iter();
            let weakest = highest(own.map(|&attribute| -columns.attribute(self.pooling, attribute, row)));
            return if weakest.is_nan() { 0.0 } else { 2.0 * squash(weakest) - 3.0 };
        }
        let mut shares = vec![1.0; self.nodes.len()];
        let mut evidence = 0.0;
        for (place, node) in self.nodes.iter().enumerate() {
            let Some(split) = &node.split else {
                let share = node.counts.error_share();
                evidence += shares[place] * (share / (1.0 - share)).ln();
                continue;
            };
            let value = self.value(columns, split.feature, row);
            let above = if value.is_nan() {
                self.nodes[split.above].counts.total() as f32 / node.counts.total().max(1) as f32
            } else {
                sigmoid(((squash(value) - squash(split.threshold)) / SOFTNESS).into()) as f32
            };
            (shares[split.below], shares[split.above]) = (shares[place] * (1.0 - above), shares[place] * above);
        }
        evidence
    }

    fn fallback(&self) -> Option<String> {
        self.fallback.clone()
    }
}
