//! The reasons for one segment's verdict.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Feature, PhoneTree};
use crate::detectors::ScoreColumns;
use crate::phonology::AttributeId;

#[derive(Debug, Clone, PartialEq)]
pub struct TreePath {
    /// From the root down.
    pub steps: Vec<PathStep>,
    /// Where the path ends: a leaf, or a test whose value the segment lacks.
    pub leaf: usize,
    /// Every attribute that has a score and a usual range, in the pack's order.
    pub attributes: Vec<AttributeScore>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PathStep {
    pub node: usize,
    pub feature: Feature,
    pub threshold: f32,
    pub value: f32,
    pub above: bool,
    /// How much the share of errors rises from the node to the branch taken; negative where the test was passed.
    pub blame: f32,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct AttributeScore {
    pub attribute: AttributeId,
    pub value: f32,
    pub usual: Percentiles,
}

/// The 5th, 50th and 95th percentile.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Percentiles {
    pub low: f32,
    pub median: f32,
    pub high: f32,
}

impl Percentiles {
    pub(super) fn of(values: impl Iterator<Item = f32>) -> Option<Self> {
        let sorted: Vec<f32> = values.filter(|value| !value.is_nan()).sorted_unstable_by(f32::total_cmp).collect();
        let percentile = |percent: usize| sorted.get(sorted.len() * percent / 100).copied();
        Some(Self { low: percentile(5)?, median: percentile(50)?, high: percentile(95)? })
    }
}

impl PhoneTree {
    pub fn path(&self, columns: &ScoreColumns, row: usize) -> TreePath {
        let nodes: Vec<usize> = self.descent(columns, row).collect();
        let step = |(&node, &next): (&usize, &usize)| {
            let split = self.nodes[node].split.as_ref()?;
            Some(PathStep {
                node,
                feature: split.feature,
                threshold: split.threshold,
                value: self.value(columns, split.feature, row),
                above: next == split.above,
                blame: self.nodes[next].counts.error_share() - self.nodes[node].counts.error_share(),
            })
        };
        let reading = |(attribute, usual): (AttributeId, &Option<Percentiles>)| {
            let value = Some(columns.attribute(self.pooling, attribute, row)).filter(|value| !value.is_nan())?;
            Some(AttributeScore { attribute, value, usual: (*usual)? })
        };
        TreePath {
            steps: nodes.iter().tuple_windows().filter_map(step).collect(),
            leaf: nodes[nodes.len() - 1],
            attributes: columns.pack.attribute_ids().zip(&self.usual).filter_map(reading).collect(),
        }
    }
}
