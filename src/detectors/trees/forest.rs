//! The trees of all phones as one detector.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::learn::Lesson;
use super::{PhoneTree, TreeKind};
use crate::detectors::calibration::{Calibration, Evidence};
use crate::detectors::per_phone::{self, for_each_phone};
use crate::detectors::{Fit, Fitted, Input, Overrides, Predictions, Scores, Thresholds, Training};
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
    calibration: Calibration,
    threshold: f32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Retrained {
    pub tree: PhoneTree,
    /// Each of the phone's rows with its score, which is held out for a training row.
    pub scores: Vec<(usize, f32)>,
}

impl Forest {
    pub(super) fn fit(kind: TreeKind, training: &Training, progress: &dyn Progress) -> Result<Fit> {
        let overrides = |phone| training.settings.overrides(kind.name(), &training.input.pack.phone(phone).name);
        let (mut trees, evidence) = for_each_phone(training, progress, |phone| {
            grow(training, kind, training.pooling, phone, overrides(phone))
        })?;
        let calibration = Calibration::fit(training, &evidence, Thresholds::PerPhone);
        let scores = calibration.scores(training, &evidence);
        let threshold = training.threshold(&scores);
        for tree in &mut trees {
            let rows = training.input.rows_of(tree.phone).iter().map(|&row| (row as usize, scores[row as usize]));
            tree.cross_validated = verdicts(training, rows, threshold);
        }
        let without = |phone| Overrides { borrowing: Some(Borrowing::OFF), ..overrides(phone) };
        let unborrowed = (trees.iter().any(|tree| tree.nodes[0].counts.borrowed > 0))
            .then(|| kind.scores(training, training.pooling, without, &Silent))
            .transpose()?;
        Ok(Fit {
            model: Box::new(Self { kind, trees, calibration, threshold }),
            scores: Scores { scores, grades: None },
            threshold,
            unborrowed: unborrowed.map(|scores| (training.threshold(&scores), scores)).map(|(at, scores)| (scores, at)),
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

    /// The tree that training would now give one phone under `overrides`. Its scores and rates are measured against
    /// this forest's threshold, which a full training would also move a little.
    pub fn retrain(&self, training: &Training, phone: PhoneId, overrides: Overrides) -> Result<Retrained> {
        let (mut tree, evidence) = grow(training, self.kind, self.tree(phone).pooling, phone, overrides)?;
        let rows = training.input.rows_of(phone).iter().map(|&row| row as usize);
        let scores = rows.zip(self.calibration.refit(training, &evidence).scores(&evidence));
        let worsened = |(row, score)| (row, if training.input.columns.is_silent(row) { 1.0 } else { score });
        let scores: Vec<(usize, f32)> = scores.map(worsened).collect();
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
) -> Result<(PhoneTree, Evidence)> {
    let lesson = Lesson::new(training, kind, pooling, phone, overrides)?;
    let learned = lesson.learn()?;
    let evidence = lesson.evidence(&learned);
    Ok((lesson.explain(learned)?, evidence))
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
        let (_, evidence) = for_each_phone(training, progress, |phone| {
            let lesson = Lesson::new(training, self, pooling, phone, overrides(phone))?;
            Ok(((), lesson.evidence(&lesson.learn()?)))
        })?;
        Ok(Calibration::fit(training, &evidence, Thresholds::PerPhone).scores(training, &evidence))
    }
}

impl Fitted for Forest {
    fn score(&self, input: &Input, _earlier: &Predictions) -> Result<Scores> {
        Ok(per_phone::apply(&self.trees, &self.calibration, input))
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
