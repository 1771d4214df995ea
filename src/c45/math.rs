//! J48's tolerant comparisons, entropy, and the pessimistic error of a leaf.

use std::iter::Sum;
use std::ops::{Add, Sub};

/// As in J48, amounts closer than this are equal.
pub const TOLERANCE: f64 = 1e-6;

pub fn beats(a: f64, b: f64) -> bool {
    a - b > TOLERANCE
}

pub fn at_least(a: f64, b: f64) -> bool {
    b - a < TOLERANCE
}

/// The place of the largest amount; the first of equals wins.
pub fn majority(amounts: &[f64]) -> usize {
    (1..amounts.len()).fold(0, |best, next| if beats(amounts[next], amounts[best]) { next } else { best })
}

/// The weight outside the largest class.
pub fn errors(counts: &[f64]) -> f64 {
    counts.iter().sum::<f64>() - counts[majority(counts)]
}

pub fn x_log_x(x: f64) -> f64 {
    if x < TOLERANCE { 0.0 } else { x * x.log2() }
}

/// Entropy times total weight: the bits that it takes to name the part of every row.
pub fn bits(parts: impl IntoIterator<Item = f64>) -> f64 {
    let (total, terms) = parts.into_iter().fold((0.0, 0.0), |(total, terms), x| (total + x, terms + x_log_x(x)));
    x_log_x(total) - terms
}

/// Divides a gain by the entropy of the branches; what they leave of `total` counts as one more.
pub fn gain_ratio(gain: f64, branches: &[f64], total: f64) -> f64 {
    let unknown = total - branches.iter().sum::<f64>();
    let split = bits(branches.iter().copied().chain([unknown]));
    if split.abs() < TOLERANCE { 0.0 } else { gain * total / split }
}

/// How the scan for cuts adds up rows. Rows that all weigh 1 are counted in integers and need no logarithm.
pub trait Weighting: Copy {
    type Amount: Copy + Default + Add<Output = Self::Amount> + Sub<Output = Self::Amount> + Sum + Into<f64>;

    fn amount(weight: f64) -> Self::Amount;
    fn weight(self, id: u32) -> Self::Amount;
    fn x_log_x(self, amount: Self::Amount) -> f64;
    /// The weight of class 0 and of class 1 among rows given as `id << 1 | class`.
    fn two_classes(self, tags: impl ExactSizeIterator<Item = u32>) -> [Self::Amount; 2];

    fn bits(self, parts: impl Iterator<Item = Self::Amount>) -> f64 {
        let start = (Self::Amount::default(), 0.0);
        let (total, terms) = parts.fold(start, |(total, terms), x| (total + x, terms + self.x_log_x(x)));
        self.x_log_x(total) - terms
    }
}

/// Holds n·log n for every row count.
#[derive(Clone, Copy)]
pub struct UnitWeights<'a>(pub &'a [f64]);

impl Weighting for UnitWeights<'_> {
    type Amount = u32;

    fn amount(weight: f64) -> u32 {
        weight as u32
    }

    fn weight(self, _id: u32) -> u32 {
        1
    }

    fn x_log_x(self, amount: u32) -> f64 {
        self.0[amount as usize]
    }

    #[inline(always)]
    fn two_classes(self, tags: impl ExactSizeIterator<Item = u32>) -> [u32; 2] {
        let (rows, mut ones) = (tags.len() as u32, 0);
        for tag in tags {
            ones += tag & 1;
        }
        [rows - ones, ones]
    }
}

/// Holds the weight of every row.
#[derive(Clone, Copy)]
pub struct RowWeights<'a>(pub &'a [f64]);

impl Weighting for RowWeights<'_> {
    type Amount = f64;

    fn amount(weight: f64) -> f64 {
        weight
    }

    fn weight(self, id: u32) -> f64 {
        self.0[id as usize]
    }

    fn x_log_x(self, amount: f64) -> f64 {
        x_log_x(amount)
    }

    fn two_classes(self, tags: impl ExactSizeIterator<Item = u32>) -> [f64; 2] {
        let (all, ones) = tags.fold((0.0, 0.0), |(all, ones), tag| {
            let weight = self.weight(tag >> 1);
            (all + weight, ones + weight * f64::from(tag & 1))
        });
        [all - ones, ones]
    }
}

/// The upper limit, at some confidence, of the errors that a leaf will make.
#[derive(Clone, Copy)]
pub struct ErrorEstimator {
    confidence: f64,
    z: f64,
}

impl ErrorEstimator {
    /// J48 holds the confidence and its complement as 32-bit floats.
    pub fn new(confidence: f32) -> Self {
        Self { confidence: confidence.into(), z: normal_quantile(f64::from(1.0 - confidence)) }
    }

    pub fn errors(self, counts: &[f64]) -> f64 {
        let weight: f64 = counts.iter().sum();
        if weight < TOLERANCE { 0.0 } else { self.limit(weight, errors(counts)) }
    }

    fn limit(self, n: f64, wrong: f64) -> f64 {
        if wrong < 1.0 {
            let flawless = n * (1.0 - self.confidence.powf(1.0 / n));
            return if wrong == 0.0 { flawless } else { flawless + wrong * (self.limit(n, 1.0) - flawless) };
        }
        if wrong + 0.5 >= n {
            return n.max(wrong);
        }
        let (rate, z) = ((wrong + 0.5) / n, self.z);
        let spread = (rate / n - rate * rate / n + z * z / (4.0 * n * n)).sqrt();
        n * (rate + z * z / (2.0 * n) + z * spread) / (1.0 + z * z / n)
    }
}

/// For `p` from 0.5 to below 1. Newton's method climbs from 0 without overshooting, as the function is concave there.
fn normal_quantile(p: f64) -> f64 {
    let mut z = 0.0_f64;
    for _ in 0..64 {
        let density = (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt();
        // Φ(z) = ½ + φ(z) · (z + z³/3 + z⁵/(3·5) + …)
        let terms = (1..).scan(z, |term, k| Some(std::mem::replace(term, *term * z * z / f64::from(2 * k + 1))));
        let step = (p - 0.5) / density - terms.take_while(|&term| term > 1e-18).sum::<f64>();
        z += step;
        if step < 1e-12 {
            break;
        }
    }
    z
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gain_ratio_of_the_outlook_split_in_quinlans_weather_table() {
        let gain = (bits([9.0, 5.0]) - bits([2.0, 3.0]) - bits([4.0, 0.0]) - bits([3.0, 2.0])) / 14.0;
        assert!((gain - 0.2467).abs() < 1e-4);
        assert!((gain_ratio(gain, &[5.0, 4.0, 5.0], 14.0) - 0.1564).abs() < 1e-4);
    }

    #[test]
    fn unknown_values_count_as_a_branch() {
        assert!((gain_ratio(0.75, &[2.0, 2.0], 8.0) - 0.5).abs() < 1e-12);
    }

    #[test]
    fn quantiles_are_those_of_j48() {
        assert!((ErrorEstimator::new(0.25).z - 0.674_489_750_196_081_6).abs() < 1e-13);
        assert!((ErrorEstimator::new(0.1).z - 1.281_551_429_692_279).abs() < 1e-13);
        assert!((normal_quantile(0.999_999) - 4.753_424_308_8).abs() < 1e-8);
    }

    #[test]
    fn pessimistic_errors_of_small_leaves() {
        let estimator = ErrorEstimator::new(0.25);
        // Quinlan's example: U(0, 6) = 0.206 and U(0, 1) = 0.75.
        assert!((estimator.errors(&[6.0, 0.0]) / 6.0 - 0.206).abs() < 1e-3);
        assert!((estimator.errors(&[0.0, 1.0]) - 0.75).abs() < 1e-12);
        // The Wilson bound of 1.5 in 16.
        assert!((estimator.errors(&[15.0, 1.0]) - 2.4757).abs() < 1e-3);
        assert_eq!(estimator.errors(&[0.0, 0.0]), 0.0);
    }
}
