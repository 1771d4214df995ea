//! Platt scaling: a logistic regression that turns one raw score into a probability.

use serde::{Deserialize, Serialize};

/// A higher raw score never lowers the probability, whatever a few noisy labels say. It was set by hand.
const MIN_SLOPE: f64 = 0.05;
const MAX_NEWTON_STEPS: usize = 50;
/// Newton's method stops after a step that is smaller than this.
const TOLERANCE: f64 = 1e-3;

/// A raw score with its true class.
#[derive(Debug, Clone, Copy)]
pub struct Observation {
    pub score: f32,
    pub is_positive: bool,
    pub weight: f32,
}

/// The probability is `sigmoid(slope * score + offset)`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct PlattScaler {
    pub slope: f64,
    pub offset: f64,
}

/// The inverse variances of the Gaussian priors on a scaler's two parameters.
#[derive(Debug, Clone, Copy)]
pub struct PriorPrecision {
    pub slope: f64,
    pub offset: f64,
}

impl PlattScaler {
    /// The most probable scaler under a Gaussian prior around `prior`, by Newton's method.
    pub fn fit(observations: &[Observation], prior: Self, precision: PriorPrecision) -> Self {
        let mut scaler = prior;
        for _ in 0..MAX_NEWTON_STEPS {
            let step = scaler.newton_step(observations, prior, precision);
            // A full step can overshoot where the classes are far apart, so no parameter moves by more than 1.
            let size = step.slope.abs().max(step.offset.abs());
            scaler.slope -= step.slope / size.max(1.0);
            scaler.offset -= step.offset / size.max(1.0);
            if size < TOLERANCE {
                break;
            }
        }
        scaler
    }

    /// A missing score, which is NaN, stays missing.
    pub fn probability(self, score: f32) -> f32 {
        if score.is_nan() { score } else { probability(self.logit(score)) }
    }

    fn logit(self, score: f32) -> f64 {
        self.slope * f64::from(score) + self.offset
    }

    /// What to subtract from each parameter: the gradient of the loss over its Hessian, held to [`MIN_SLOPE`].
    fn newton_step(self, observations: &[Observation], prior: Self, precision: PriorPrecision) -> Self {
        let mut slope_gradient = precision.slope * (self.slope - prior.slope);
        let mut offset_gradient = precision.offset * (self.offset - prior.offset);
        let (mut slope_curvature, mut mixed_curvature, mut offset_curvature) = (precision.slope, 0.0, precision.offset);
        for observation in observations {
            let (score, weight) = (f64::from(observation.score), f64::from(observation.weight));
            let predicted = sigmoid(self.logit(observation.score));
            let residual = weight * (predicted - f64::from(observation.is_positive));
            let variance = weight * predicted * (1.0 - predicted);
            slope_gradient += residual * score;
            offset_gradient += residual;
            slope_curvature += variance * score * score;
            mixed_curvature += variance * score;
            offset_curvature += variance;
        }
        let determinant = slope_curvature * offset_curvature - mixed_curvature * mixed_curvature;
        let slope = (offset_curvature * slope_gradient - mixed_curvature * offset_gradient) / determinant;
        let slope = slope.min(self.slope - MIN_SLOPE);
        Self { slope, offset: (offset_gradient - mixed_curvature * slope) / offset_curvature }
    }
}

pub fn sigmoid(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

/// The inverse of [`probability`]. It is finite at 0 and 1.
pub fn logit(probability: f32) -> f32 {
    let probability = f64::from(probability.clamp(f32::MIN_POSITIVE, 1.0_f32.next_down()));
    (probability / (1.0 - probability)).ln() as f32
}

/// The sigmoid in single precision. It stops short of 1, so that callers can keep 1 for what is certain.
pub fn probability(logit: f64) -> f32 {
    (sigmoid(logit) as f32).min(1.0_f32.next_down())
}

#[cfg(test)]
mod tests {
    use itertools::izip;

    use super::*;

    const FLAT: PriorPrecision = PriorPrecision { slope: 0.0, offset: 0.0 };
    const START: PlattScaler = PlattScaler { slope: 1.0, offset: 0.0 };

    fn observations(sign: f32) -> Vec<Observation> {
        let scores = [-2.0, -1.5, -1.0, -0.5, 0.0, 0.25, 0.5, 1.0, 1.5, 3.0];
        let rows = izip!(scores, [0, 0, 1, 0, 0, 1, 0, 1, 1, 1], [3.0, 1.0, 1.0, 2.0, 4.0, 1.0, 2.0, 1.0, 2.0, 1.0]);
        rows.map(|(score, class, weight)| Observation { score: sign * score, is_positive: class == 1, weight })
            .collect()
    }

    #[test]
    fn without_a_prior_it_is_the_logistic_regression_of_r() {
        // From `coef(glm(class ~ score, binomial, weights = weight))`.
        let PlattScaler { slope, offset } = PlattScaler::fit(&observations(1.0), START, FLAT);
        assert!((slope - 1.6503469).abs() < 1e-5 && (offset + 1.0105347).abs() < 1e-5, "{slope} and {offset}");
    }

    #[test]
    fn labels_that_run_against_the_scores_do_not_turn_the_order_round() {
        let scaler = PlattScaler::fit(&observations(-1.0), START, FLAT);
        assert!(scaler.probability(1.0) > scaler.probability(0.0), "{scaler:?}");
    }
}
