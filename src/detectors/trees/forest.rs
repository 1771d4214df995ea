//! The trees of all phones as one detector.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::learn::TreeDataset;
use super::tree::LEAF_THRESHOLD;
use super::{PhoneTree, TreeKind};
use crate::detectors::per_phone::{self, for_each_phone};
use crate::detectors::{FitOutput, Fitted, Input, Overrides, Predictions, Scores, Training};
use crate::evaluation::Confusion;
use crate::phonology::PhoneId;
use crate::progress::{Progress, Silent};
use crate::segments::schema::Pooling;
use crate::segments::training::Borrowing;
use crate::{Result, storage};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Forest {
    pub kind: TreeKind,
    /// One for each phone of the pack.
    pub trees: Vec<PhoneTree>,
    threshold: f32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Retrained {
    pub tree: PhoneTree,
    /// Each of the phone's rows with its score, which is held out for a training row.
    pub scores: Vec<(usize, f32)>,
}

impl Forest {
    pub(super) fn fit(kind: TreeKind, training: &Training, progress: &dyn Progress) -> Result<FitOutput> {
        let overrides = |phone| training.settings.overrides(kind.name(), &training.input.pack.phone(phone).name);
        let learn = |phone| grow(training, kind, training.pooling, phone, overrides(phone));
        let (mut trees, scores) = for_each_phone(training, progress, learn)?;
        let scores = training.input.interleave(scores);
        let threshold = threshold_for(training, &scores);
        for tree in &mut trees {
            let rows = training.input.rows_of(tree.phone).iter().map(|&row| (row as usize, scores[row as usize]));
            tree.cross_validated = verdicts(training, rows, threshold);
        }
        let without = |phone| Overrides { borrowing: Some(Borrowing::OFF), ..overrides(phone) };
        let unborrowed = (trees.iter().any(|tree| tree.nodes[0].counts.borrowed > 0))
            .then(|| kind.scores(training, training.pooling, without, &Silent))
            .transpose()?;
        let unborrowed_threshold = unborrowed.as_ref().map(|scores| threshold_for(training, scores));
        Ok(FitOutput {
            model: Box::new(Self { kind, trees, threshold }),
            scores: Scores { scores, grades: None },
            threshold,
            unborrowed: unborrowed.zip(unborrowed_threshold),
        })
    }

    pub fn tree(&self, phone: PhoneId) -> &PhoneTree {
        &self.trees[phone.index()]
    }

    /// Over the phones that have training segments.
    pub fn median_leaves(&self) -> Option<usize> {
        let seen = self.trees.iter().filter(|tree| tree.nodes[0].counts.correct > 0);
        let leaves: Vec<usize> = seen.map(PhoneTree::leaves).sorted().collect();
        leaves.get(leaves.len() / 2).copied()
    }

    /// The tree and the scores that training would now give one phone under `overrides`.
    pub fn retrain(&self, training: &Training, phone: PhoneId, overrides: Overrides) -> Result<Retrained> {
        let (mut tree, scores) = grow(training, self.kind, self.tree(phone).pooling, phone, overrides)?;
        let rows = training.input.rows_of(phone).iter().map(|&row| row as usize);
        let scores = rows.zip(scores).map(|(row, score)| (row, training.input.final_score(row, score))).collect_vec();
        tree.cross_validated = verdicts(training, scores.iter().copied(), self.threshold);
        Ok(Retrained { tree, scores })
    }
}

fn grow(
    training: &Training,
    kind: TreeKind,
    pooling: Pooling,
    phone: PhoneId,
    overrides: Overrides,
) -> Result<(PhoneTree, Vec<f32>)> {
    let dataset = TreeDataset::new(training, kind, pooling, phone, overrides)?;
    let fitted = dataset.fit()?;
    let scores = dataset.scores(&fitted);
    Ok((dataset.explain(fitted)?, scores))
}

/// A verdict is the class of the leaf, as a person reads it off the tree, unless a flag rate is asked for.
fn threshold_for(training: &Training, scores: &[f32]) -> f32 {
    if training.settings.flag_rate.is_some() { training.threshold(scores) } else { LEAF_THRESHOLD }
}

fn verdicts(training: &Training, scores: impl Iterator<Item = (usize, f32)>, threshold: f32) -> Confusion {
    Confusion::of(scores.filter_map(|(row, score)| Some((score > threshold, training.is_error(row)?))))
}

impl TreeKind {
    /// Held-out scores under a pooling. Overrides play no part, so that editing one tree cannot change the choice.
    pub(in crate::detectors) fn trial(
        self,
        training: &Training,
        pooling: Pooling,
        progress: &dyn Progress,
    ) -> Result<Vec<f32>> {
        self.scores(training, pooling, |_| Overrides::default(), progress)
    }

    /// The scores of trees that are not kept.
    fn scores(
        self,
        training: &Training,
        pooling: Pooling,
        overrides: impl Fn(PhoneId) -> Overrides + Sync,
        progress: &dyn Progress,
    ) -> Result<Vec<f32>> {
        let (_, scores) = for_each_phone(training, progress, |phone| {
            let dataset = TreeDataset::new(training, self, pooling, phone, overrides(phone))?;
            Ok(((), dataset.scores(&dataset.fit()?)))
        })?;
        Ok(training.input.interleave(scores))
    }
}

impl Fitted for Forest {
    fn score(&self, input: &Input, _earlier: &Predictions) -> Result<Scores> {
        Ok(per_phone::apply(input, |phone, row| self.tree(phone).score(&input.columns, row)))
    }

    fn save(&self) -> Result<Vec<u8>> {
        storage::encode(self)
    }

    fn fallbacks(&self) -> Vec<(PhoneId, String)> {
        per_phone::fallbacks(&self.trees)
    }

    fn forest(&self) -> Option<&Forest> {
        Some(self)
    }
}
