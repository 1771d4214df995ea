//! Whether a phone is wrong. `assess`, the workbench, the exports and the report all ask here.

use serde::{Deserialize, Serialize};

use super::certainty::{Certainty, DOUBTFUL, SURE, Strictness};
use super::model::{TrainedDetector, first_by_rank};
use super::training::threshold_of;
use super::{Predictions, Training, habit};
use crate::learning::calibration::{logit, probability};
use crate::segments::Rows;
use crate::segments::schema::Status;

// A detector that has no lines of its own gets them from the training speakers. The shares were set by hand.
/// A sure finding is raised by no more than this share of their correct phones.
const MAX_SURE_RATE: f64 = 0.015;
/// At least this share of them is doubtful.
const MIN_DOUBTFUL_RATE: f64 = 0.05;
/// The logits of the two lines lie at least this far apart, or a small change of score would decide much.
const MIN_LINE_GAP: f32 = 0.5;

/// A phone is as wrong as the surest of these detectors finds it, and wrong if the recording is not the prompt.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DecisionRule {
    /// Each with the score above which it is sure. The first is the main one.
    pub detectors: Vec<(String, f32)>,
    /// For each of them, the score above which it has doubts. A rule without these is plain: it goes by its
    /// thresholds alone, and weighs no habits.
    #[serde(default)]
    doubts: Vec<f32>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Decision {
    /// From 0 to 1. Under a plain rule it is the highest among the detectors that flag the phone, or else the main
    /// one's.
    pub score: f32,
    pub log_odds: f32,
}

impl Decision {
    /// For a phone that was not said.
    pub const UNSPOKEN: Self = Self { score: 1.0, log_odds: f32::INFINITY };

    pub fn of(log_odds: f32) -> Self {
        if log_odds == f32::INFINITY { Self::UNSPOKEN } else { Self { score: probability(log_odds.into()), log_odds } }
    }

    pub fn certainty(self) -> Certainty {
        Strictness::Normal.certainty(self.log_odds)
    }

    pub fn is_wrong(self) -> bool {
        self.certainty() == Certainty::Sure
    }
}

impl DecisionRule {
    /// What the rule is called where it stands beside the detectors.
    pub const NAME: &str = "verdict";

    /// The verdict of one detector alone.
    pub fn of(detector: &str, threshold: f32) -> Self {
        Self { detectors: vec![(detector.to_owned(), threshold)], doubts: Vec::new() }
    }

    /// The detectors' own thresholds. `models` is not empty.
    pub(super) fn plain(models: &[TrainedDetector]) -> Self {
        let detectors = witnesses(models).map(|it| (it.name.to_owned(), it.threshold)).collect();
        Self { detectors, doubts: Vec::new() }
    }

    /// A flag rate that the user has set is kept to.
    pub(super) fn choose(models: &[TrainedDetector], training: &Training, predictions: &Predictions) -> Self {
        if training.settings.flag_rate.is_some() {
            return Self::plain(models);
        }
        let lines = |model: &TrainedDetector| {
            let (doubt, sure) = model.fitted.lines().unwrap_or_else(|| {
                let roc = training.roc(predictions.scores(model.name).unwrap_or_default());
                let at = |rate| threshold_of(roc.at_frr(rate));
                (at(MIN_DOUBTFUL_RATE).min(model.threshold), at(MAX_SURE_RATE).max(model.threshold))
            });
            ((model.name.to_owned(), sure), doubt)
        };
        let (detectors, doubts) = witnesses(models).map(lines).unzip();
        Self { detectors, doubts }
    }

    pub fn weighs_habits(&self) -> bool {
        !self.doubts.is_empty()
    }

    /// A detector's score on the shared scale, where its two lines are [`DOUBTFUL`] and [`SURE`].
    fn log_odds(&self, detector: usize, score: f32) -> f32 {
        let threshold = self.detectors[detector].1;
        let gap = self.doubts.get(detector).map(|&doubt| (logit(threshold) - logit(doubt)).max(MIN_LINE_GAP));
        let slope = gap.map_or(1.0, |gap| (SURE - DOUBTFUL) / gap);
        let mut log_odds = SURE + (logit(score) - logit(threshold)) * slope;
        // Between lines that lie far apart the scale is squeezed. Below them it is not, or good tokens would make a habit.
        if log_odds < DOUBTFUL && slope < 1.0 {
            log_odds = DOUBTFUL + (log_odds - DOUBTFUL) / slope;
        }
        // Rounding must not move a score across its threshold.
        if score > threshold { log_odds.max(SURE.next_up()) } else { log_odds.min(SURE) }
    }

    /// Judges one token by itself. `score_of` gives a detector's score for it. `None` where it has not been scored.
    pub fn decide(&self, status: Status, score_of: impl Fn(&str) -> Option<f32>) -> Option<Decision> {
        let score_of = |name: &str| score_of(name).filter(|score| !score.is_nan());
        let main = score_of(&self.detectors.first()?.0).filter(|_| status != Status::Unscored)?;
        if status == Status::Rejected {
            return Some(Decision::UNSPOKEN);
        }
        let scores = || self.names().enumerate().filter_map(|(index, name)| Some((index, score_of(name)?)));
        let log_odds = scores().map(|(index, score)| self.log_odds(index, score)).fold(f32::MIN, f32::max);
        if !self.weighs_habits() {
            let flags = scores().filter(|&(index, score)| score > self.detectors[index].1).map(|it| it.1);
            return Some(Decision { score: flags.reduce(f32::max).unwrap_or(main), log_odds });
        }
        // Only a phone without sound scores 1.
        Some(if main == 1.0 { Decision::UNSPOKEN } else { Decision::of(log_odds) })
    }

    /// Judges every row, in the light of its speaker's other tokens of the phone in that assignment. `scores_of` gives
    /// a detector's column.
    pub fn decide_all<'a>(
        &self,
        rows: &Rows,
        statuses: &[Status],
        scores_of: impl Fn(&str) -> Option<&'a [f32]>,
    ) -> Vec<Option<Decision>> {
        let columns: Vec<_> = self.names().filter_map(|name| Some((name, scores_of(name)?))).collect();
        let score = |name: &str, row: usize| columns.iter().find(|(it, _)| *it == name).map(|(_, scores)| scores[row]);
        let decide = |(row, &status): (usize, &Status)| self.decide(status, |name| score(name, row));
        let alone: Vec<_> = statuses.iter().enumerate().map(decide).collect();
        if !self.weighs_habits() {
            return alone;
        }
        let mut log_odds: Vec<f32> = alone.iter().map(|it| it.map_or(f32::NAN, |it| it.log_odds)).collect();
        habit::pool(&mut log_odds, |row| Some((rows.speaker[row], rows.assignment.get(row), rows.phone[row])));
        log_odds.into_iter().map(|it| (!it.is_nan()).then(|| Decision::of(it))).collect()
    }

    /// The names of its detectors, the main one first.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.detectors.iter().map(|(name, _)| name.as_str())
    }
}

/// The detectors that have a say.
fn witnesses(models: &[TrainedDetector]) -> impl Iterator<Item = &TrainedDetector> {
    // Experts rarely fail a fluent speaker's phone, and a detector that learned so lets a plain slip through. So one
    // that judges the phone alone stands beside it.
    let learned = models.iter().find(|it| it.fitted.trusts_good_speakers());
    let best = first_by_rank(models, |it| it.verdict_rank).or(models.first());
    let alone = best.filter(|it| !it.fitted.trusts_good_speakers()).or(first_by_rank(models, |it| it.advice_rank));
    learned.into_iter().chain(alone)
}
