//! Turns each phone's raw evidence into a probability of error, so that scores compare across phones.
//!
//! One logistic line is fitted to the held-out evidence of all phones. Each phone then gets a line of its own, drawn
//! towards the common one, which is what a threshold per phone amounts to.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Thresholds, Training};
pub use crate::learning::calibration::probability;
use crate::learning::calibration::{Observation, PlattScaler, PriorPrecision};
use crate::phonology::PhoneId;
use crate::segments::training::{Example, Origin};

/// Where labelled errors are too few, borrowed ones stand in with this share of the correct segments' weight.
const BORROWED_WEIGHT: f64 = 0.05;
const COMMON_PRECISION: PriorPrecision = PriorPrecision { slope: 1.0, offset: 0.1 };
const PHONE_PRECISION: PriorPrecision = PriorPrecision { slope: 50.0, offset: 10.0 };

/// One phone's raw evidence. A training row's comes from a model that did not see its fold.
pub struct Evidence {
    phone: PhoneId,
    /// For the phone's own rows, in their order.
    own: Vec<f32>,
    borrowed: Vec<f32>,
}

impl Evidence {
    /// `judge` takes the fold to hold out, which is `None` for a test row, and the row.
    pub fn gather(
        training: &Training,
        phone: PhoneId,
        examples: &[Example],
        judge: impl Fn(Option<usize>, usize) -> f32,
    ) -> Self {
        let judge = |row: usize| judge(training.folds().of(row), row);
        let stand_ins = if training.has_enough_errors() { &[] } else { examples };
        Self {
            phone,
            own: training.input.rows_of(phone).iter().map(|&row| judge(row as usize)).collect(),
            borrowed: stand_ins.iter().filter(|it| it.origin == Origin::Borrowed).map(|it| judge(it.row)).collect(),
        }
    }

    fn observations(&self, training: &Training) -> Vec<Observation> {
        let own = training.input.rows_of(self.phone).iter().zip(&self.own).filter_map(|(&row, &evidence)| {
            Some(Observation { score: evidence, is_positive: training.is_error(row as usize)?, weight: 1.0 })
        });
        let weight =
            (BORROWED_WEIGHT * training.pool.correct(self.phone).len() as f64 / self.borrowed.len() as f64) as f32;
        let borrowed = self.borrowed.iter().map(|&evidence| Observation { score: evidence, is_positive: true, weight });
        own.chain(borrowed).filter(|it| !it.score.is_nan()).collect()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Calibration(Vec<PlattScaler>);

impl Calibration {
    /// From the evidence of every phone, in the pack's order.
    pub fn fit(training: &Training, evidence: &[Evidence], thresholds: Thresholds) -> Self {
        let observations: Vec<_> = evidence.par_iter().map(|evidence| evidence.observations(training)).collect();
        let (guess, all) = (PlattScaler { slope: 1.0, offset: -2.0 }, observations.concat());
        if !all.iter().any(|it| it.is_positive) {
            return Self(vec![guess; evidence.len()]);
        }
        let common = PlattScaler::fit(&all, guess, COMMON_PRECISION);
        let line = |observations: &Vec<_>| match thresholds {
            Thresholds::PerPhone => PlattScaler::fit(observations, common, PHONE_PRECISION),
            Thresholds::Uniform => common,
        };
        Self(observations.par_iter().map(line).collect())
    }

    /// Missing evidence gets 1, which nothing else reaches.
    pub fn score(&self, phone: PhoneId, evidence: f32) -> f32 {
        if evidence.is_nan() { 1.0 } else { self.0[phone.index()].probability(evidence) }
    }

    /// One score per row.
    pub fn scores(&self, training: &Training, evidence: &[Evidence]) -> Vec<f32> {
        let scores = |it: &Evidence| it.own.iter().map(|&evidence| self.score(it.phone, evidence)).collect();
        training.input.interleave(evidence.par_iter().map(scores).collect())
    }
}

/// Keeps the order of log scores and draws in their long tails.
pub fn squash(score: f32) -> f32 {
    score.abs().ln_1p().copysign(score)
}
