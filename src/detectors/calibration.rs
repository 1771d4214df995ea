//! Turns each phone's raw scores into probabilities of error, so that they compare across phones.
//!
//! One Platt scaler is fitted to the held-out scores of all phones. Each phone then gets its own, drawn towards the
//! common one, which is what a threshold per phone amounts to.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Thresholds, Training};
use crate::learning::calibration::{Observation, PlattScaler, PriorPrecision};
use crate::phonology::PhoneId;
use crate::segments::training::{Example, Origin};

/// Where labelled errors are too few, borrowed ones stand in with this share of the correct segments' weight.
/// It was set by hand.
const BORROWED_WEIGHT: f64 = 0.05;
/// A raw score of 0 starts as an error about one time in eight. This and its weak precision were set by hand.
const COMMON_PRIOR: PlattScaler = PlattScaler { slope: 1.0, offset: -2.0 };
const COMMON_PRECISION: PriorPrecision = PriorPrecision { slope: 1.0, offset: 0.1 };
/// How firmly a phone is held to the common scaler. It was chosen by cross-validation on training speakers.
const PHONE_PRECISION: PriorPrecision = PriorPrecision { slope: 50.0, offset: 10.0 };

/// One phone's scores before calibration. A training row's comes from a model that did not see its fold.
pub struct RawScores {
    phone: PhoneId,
    /// For the phone's own rows, in their order.
    own: Vec<f32>,
    borrowed: Vec<f32>,
}

impl RawScores {
    /// `raw_score` takes the fold to hold out, which is `None` for a test row, and the row.
    pub fn gather(
        training: &Training,
        phone: PhoneId,
        examples: &[Example],
        raw_score: impl Fn(Option<usize>, usize) -> f32,
    ) -> Self {
        let raw_score = |row: usize| raw_score(training.folds().of(row), row);
        let stand_ins = if training.has_enough_errors() { &[] } else { examples };
        Self {
            phone,
            own: training.input.rows_of(phone).iter().map(|&row| raw_score(row as usize)).collect(),
            borrowed: stand_ins.iter().filter(|it| it.origin == Origin::Borrowed).map(|it| raw_score(it.row)).collect(),
        }
    }

    fn observations(&self, training: &Training) -> Vec<Observation> {
        let own = training.input.rows_of(self.phone).iter().zip(&self.own).filter_map(|(&row, &raw)| {
            Some(Observation { score: raw, is_positive: training.is_error(row as usize)?, weight: 1.0 })
        });
        let weight =
            (BORROWED_WEIGHT * training.pool.correct(self.phone).len() as f64 / self.borrowed.len() as f64) as f32;
        let borrowed = self.borrowed.iter().map(|&raw| Observation { score: raw, is_positive: true, weight });
        own.chain(borrowed).filter(|it| !it.score.is_nan()).collect()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Calibration(Vec<PlattScaler>);

impl Calibration {
    /// From the raw scores of every phone, in the pack's order.
    pub fn fit(training: &Training, raw: &[RawScores], thresholds: Thresholds) -> Self {
        let observations: Vec<_> = raw.par_iter().map(|raw| raw.observations(training)).collect();
        let all = observations.concat();
        if !all.iter().any(|it| it.is_positive) {
            return Self(vec![COMMON_PRIOR; raw.len()]);
        }
        let common = PlattScaler::fit(&all, COMMON_PRIOR, COMMON_PRECISION);
        let scaler = |observations: &Vec<_>| match thresholds {
            Thresholds::PerPhone => PlattScaler::fit(observations, common, PHONE_PRECISION),
            Thresholds::Uniform => common,
        };
        Self(observations.par_iter().map(scaler).collect())
    }

    /// A missing raw score gets 1, which nothing else reaches.
    pub fn score(&self, phone: PhoneId, raw: f32) -> f32 {
        if raw.is_nan() { 1.0 } else { self.0[phone.index()].probability(raw) }
    }

    /// One score per row.
    pub fn scores(&self, training: &Training, raw: &[RawScores]) -> Vec<f32> {
        let scores = |it: &RawScores| it.own.iter().map(|&raw| self.score(it.phone, raw)).collect();
        training.input.interleave(raw.par_iter().map(scores).collect())
    }
}

/// Keeps the order of log scores and draws in their long tails.
pub fn signed_log(score: f32) -> f32 {
    score.abs().ln_1p().copysign(score)
}
