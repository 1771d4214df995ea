//! Whether a phone is wrong. `assess`, the workbench, the exports and the report all ask here.

use serde::{Deserialize, Serialize};

use super::Predictions;
use super::model::{TrainedDetector, first_by_rank};
use crate::segments::schema::Status;

/// A phone is wrong if any of these detectors flags it, or if the recording is not the prompt.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DecisionRule {
    /// Each with its threshold. The first is the main one.
    pub detectors: Vec<(String, f32)>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Decision {
    /// From 0 to 1: the highest among the detectors that flag the phone, or else the main one's.
    pub score: f32,
    pub is_wrong: bool,
}

impl DecisionRule {
    /// What the rule is called where it stands beside the detectors.
    pub const NAME: &str = "verdict";

    /// The verdict of one detector alone.
    pub fn of(model: &TrainedDetector) -> Self {
        Self { detectors: vec![(model.name.to_owned(), model.threshold)] }
    }

    /// `models` is not empty.
    pub(super) fn choose(models: &[TrainedDetector]) -> Self {
        let main = first_by_rank(models, |it| it.verdict_rank).or(models.first());
        let tree = first_by_rank(models, |it| it.advice_rank);
        // Experts rarely fail a fluent speaker's phone, and a detector that learned so lets a plain slip through.
        let second = tree.filter(|_| main.is_some_and(|main| main.fitted.trusts_good_speakers()));
        Self { detectors: main.into_iter().chain(second).map(|it| (it.name.to_owned(), it.threshold)).collect() }
    }

    /// `score_of` gives a detector's score for the phone. `None` where the phone has not been scored.
    pub fn decide(&self, status: Status, score_of: impl Fn(&str) -> Option<f32>) -> Option<Decision> {
        let score_of = |name: &str| score_of(name).filter(|score| !score.is_nan());
        let main = score_of(&self.detectors.first()?.0).filter(|_| status != Status::Unscored)?;
        if status == Status::Rejected {
            return Some(Decision { score: 1.0, is_wrong: true });
        }
        let flags = self.detectors.iter().filter_map(|(name, threshold)| score_of(name).filter(|it| it > threshold));
        let flagged = flags.reduce(f32::max);
        Some(Decision { score: flagged.unwrap_or(main), is_wrong: flagged.is_some() })
    }

    /// [`Self::decide`] for every row of the predictions, given each row's status.
    pub fn decide_all(&self, predictions: &Predictions, statuses: &[Status]) -> Vec<Option<Decision>> {
        let columns: Vec<_> = self.names().filter_map(|name| Some((name, predictions.scores(name)?))).collect();
        let score = |name: &str, row: usize| columns.iter().find(|(it, _)| *it == name).map(|(_, scores)| scores[row]);
        statuses.iter().enumerate().map(|(row, &status)| self.decide(status, |name| score(name, row))).collect()
    }

    /// The names of its detectors, the main one first.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.detectors.iter().map(|(name, _)| name.as_str())
    }
}
