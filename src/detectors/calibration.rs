//! Turns each phone's raw evidence into a probability of error, so that scores compare across phones.
//!
//! One logistic line is fitted to the held-out evidence of all phones. Each phone then gets a line of its own, drawn
//! towards the common one, which is what a threshold per phone amounts to.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Thresholds, Training};
use crate::phonology::PhoneId;
use crate::segments::training::{Example, Origin};

/// Where labelled errors are too few, borrowed ones stand in with this share of the correct segments' weight.
const BORROWED_WEIGHT: f64 = 0.05;
/// The precision of the priors on a line's slope and offset.
const COMMON_STIFFNESS: [f64; 2] = [1.0, 0.1];
const PHONE_STIFFNESS: [f64; 2] = [50.0, 10.0];
/// More evidence of an error never lowers the score, whatever a few noisy labels say.
const LEAST_SLOPE: f64 = 0.05;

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
            Some(Observation { evidence, is_error: training.is_error(row as usize)?, weight: 1.0 })
        });
        let weight =
            (BORROWED_WEIGHT * training.pool.correct(self.phone).len() as f64 / self.borrowed.len() as f64) as f32;
        let borrowed = self.borrowed.iter().map(|&evidence| Observation { evidence, is_error: true, weight });
        own.chain(borrowed).filter(|it| !it.evidence.is_nan()).collect()
    }
}

#[derive(Clone, Copy)]
struct Observation {
    evidence: f32,
    is_error: bool,
    weight: f32,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Line {
    slope: f64,
    offset: f64,
}

impl Line {
    /// Missing evidence gets 1, which nothing else reaches.
    pub fn score(self, evidence: f32) -> f32 {
        if evidence.is_nan() { 1.0 } else { probability(self.slope * f64::from(evidence) + self.offset) }
    }

    /// The likeliest line under a Gaussian prior around this one, by Newton's method in bounded steps.
    fn fitted(self, observations: &[Observation], stiffness: [f64; 2]) -> Self {
        let mut line = self;
        for _ in 0..50 {
            let mut gradient = [stiffness[0] * (line.slope - self.slope), stiffness[1] * (line.offset - self.offset)];
            let [mut xx, mut x1, mut ones] = [stiffness[0], 0.0, stiffness[1]];
            for it in observations {
                let (x, weight) = (f64::from(it.evidence), f64::from(it.weight));
                let probability = sigmoid(line.slope * x + line.offset);
                let miss = weight * (probability - f64::from(it.is_error));
                let curve = weight * probability * (1.0 - probability);
                gradient = [gradient[0] + miss * x, gradient[1] + miss];
                [xx, x1, ones] = [xx + curve * x * x, x1 + curve * x, ones + curve];
            }
            let slope_step = (ones * gradient[0] - x1 * gradient[1]) / (xx * ones - x1 * x1);
            let slope_step = slope_step.min(line.slope - LEAST_SLOPE);
            let offset_step = (gradient[1] - x1 * slope_step) / ones;
            let size = slope_step.abs().max(offset_step.abs());
            line.slope -= slope_step / size.max(1.0);
            line.offset -= offset_step / size.max(1.0);
            if size < 1e-3 {
                break;
            }
        }
        line
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Calibration(Vec<Line>);

impl Calibration {
    /// From the evidence of every phone, in the pack's order.
    pub fn fit(training: &Training, evidence: &[Evidence], thresholds: Thresholds) -> Self {
        let observations: Vec<_> = evidence.par_iter().map(|evidence| evidence.observations(training)).collect();
        let (guess, all) = (Line { slope: 1.0, offset: -2.0 }, observations.concat());
        if !all.iter().any(|it| it.is_error) {
            return Self(vec![guess; evidence.len()]);
        }
        let common = guess.fitted(&all, COMMON_STIFFNESS);
        let line = |observations: &Vec<_>| match thresholds {
            Thresholds::PerPhone => common.fitted(observations, PHONE_STIFFNESS),
            Thresholds::Uniform => common,
        };
        Self(observations.par_iter().map(line).collect())
    }

    pub fn line(&self, phone: PhoneId) -> Line {
        self.0[phone.index()]
    }

    /// One score per row.
    pub fn scores(&self, training: &Training, evidence: &[Evidence]) -> Vec<f32> {
        let scores = |it: &Evidence| it.own.iter().map(|&evidence| self.line(it.phone).score(evidence)).collect();
        training.input.interleave(evidence.par_iter().map(scores).collect())
    }
}

pub fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// Stops short of 1, which is kept for segments without sound.
pub fn probability(log_odds: f64) -> f32 {
    (sigmoid(log_odds) as f32).min(1.0_f32.next_down())
}

/// Keeps the order of log scores and draws in their long tails.
pub fn squash(score: f32) -> f32 {
    score.abs().ln_1p().copysign(score)
}
