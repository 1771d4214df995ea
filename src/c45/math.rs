//! J48's tolerant comparisons, entropy, and the pessimistic error of a leaf.

use std::iter::Sum;
use std::ops::{Add, Sub};

use pulp::Arch;

use super::division::Case;
use super::entry::{Entry, Pattern};

/// As in J48, amounts closer than this are equal.
pub const TOLERANCE: f64 = 1e-6;
/// Up to so many classes are counted one after another, many rows at a time. This affects only speed.
const MAX_CLASSES_IN_TURN: usize = 6;

#[inline]
pub fn beats(a: f64, b: f64) -> bool {
    a - b > TOLERANCE
}

#[inline]
pub fn at_least(a: f64, b: f64) -> bool {
    b - a < TOLERANCE
}

/// The place of the largest amount; the first of equals wins.
#[inline]
pub fn majority(amounts: &[f64]) -> usize {
    (1..amounts.len()).fold(0, |best, next| if beats(amounts[next], amounts[best]) { next } else { best })
}

/// The weight outside the largest class.
#[inline]
pub fn errors(counts: &[f64]) -> f64 {
    counts.iter().sum::<f64>() - counts[majority(counts)]
}

#[inline]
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
    ratio(gain * total, bits(branches.iter().copied().chain([unknown])))
}

/// The bits that a test saves, over those that it takes to name every row's branch.
#[inline]
pub fn ratio(saving: f64, split: f64) -> f64 {
    if split.abs() < TOLERANCE { 0.0 } else { saving / split }
}

/// How the search for a test adds up rows. Rows that all weigh 1 are counted in integers and need no logarithm.
pub trait Weighting: Copy + Sync {
    type Amount: Copy + Default + Add<Output = Self::Amount> + Sub<Output = Self::Amount> + Sum + Into<f64>;

    fn amount(weight: f64) -> Self::Amount;
    fn weight(self, id: usize) -> Self::Amount;
    fn x_log_x(self, amount: Self::Amount) -> f64;
    /// The place of the row with which these first weigh `least`.
    fn reaching(self, least: f64, ids: impl ExactSizeIterator<Item = usize>) -> Option<usize>;
    /// Adds the entries' weights to their classes.
    fn add(self, arch: Arch, class_bits: u32, entries: &[Entry], counts: &mut [Self::Amount]);

    #[inline(always)]
    fn bits(self, parts: impl Iterator<Item = Self::Amount>) -> f64 {
        let start = (Self::Amount::default(), 0.0);
        let (total, terms) = parts.fold(start, |(total, terms), x| (total + x, terms + self.x_log_x(x)));
        self.x_log_x(total) - terms
    }

    /// n·log n of a part, plus that of the rest.
    #[inline(always)]
    fn both_sides(self, part: Self::Amount, all: Self::Amount) -> f64 {
        self.x_log_x(part) + self.x_log_x(all - part)
    }
}

/// Holds n·log n for every row count.
#[derive(Clone, Copy)]
pub struct UnitWeights<'a>(pub &'a [f64]);

impl Weighting for UnitWeights<'_> {
    type Amount = u32;

    #[inline(always)]
    fn amount(weight: f64) -> u32 {
        weight as u32
    }

    #[inline(always)]
    fn weight(self, _id: usize) -> u32 {
        1
    }

    #[inline(always)]
    fn x_log_x(self, amount: u32) -> f64 {
        self.0[amount as usize]
    }

    #[inline(always)]
    fn reaching(self, least: f64, ids: impl ExactSizeIterator<Item = usize>) -> Option<usize> {
        Some((least - TOLERANCE) as usize).filter(|&place| place < ids.len())
    }

    #[inline(always)]
    fn add(self, arch: Arch, class_bits: u32, entries: &[Entry], counts: &mut [u32]) {
        if counts.len() > MAX_CLASSES_IN_TURN {
            return entries.iter().for_each(|entry| counts[entry.class(class_bits)] += 1);
        }
        counts[0] += entries.len() as u32;
        for class in 1..counts.len() {
            let count = Pattern::class(class, class_bits).count(arch, entries);
            counts[class] += count;
            counts[0] -= count;
        }
    }
}

/// Holds the weight of every row.
#[derive(Clone, Copy)]
pub struct RowWeights<'a>(pub &'a [Case]);

impl Weighting for RowWeights<'_> {
    type Amount = f64;

    #[inline(always)]
    fn amount(weight: f64) -> f64 {
        weight
    }

    #[inline(always)]
    fn weight(self, id: usize) -> f64 {
        self.0[id].weight
    }

    #[inline(always)]
    fn x_log_x(self, amount: f64) -> f64 {
        x_log_x(amount)
    }

    fn reaching(self, least: f64, mut ids: impl ExactSizeIterator<Item = usize>) -> Option<usize> {
        let mut sum = 0.0;
        ids.position(|id| {
            sum += self.weight(id);
            at_least(sum, least)
        })
    }

    #[inline(always)]
    fn add(self, _arch: Arch, class_bits: u32, entries: &[Entry], counts: &mut [f64]) {
        let weighed = entries.iter().map(|entry| (entry.class(class_bits), self.weight(entry.id(class_bits))));
        let [zeros, ones] = counts else { return weighed.for_each(|(class, weight)| counts[class] += weight) };
        // Two sums fit in registers.
        (*zeros, *ones) = weighed.fold((*zeros, *ones), |(zeros, ones), (class, weight)| {
            let as_one = f64::from_bits(weight.to_bits() & (class as u64).wrapping_neg());
            (zeros + (weight - as_one), ones + as_one)
        });
    }
}

/// The upper limit, at some confidence, of the errors that a leaf will make.
pub struct ErrorEstimator {
    confidence: f64,
    z: f64,
    /// By whole weight and errors, which most leaves have; NaN until it is needed.
    small: Vec<f64>,
}

impl ErrorEstimator {
    const SMALL: usize = 48;

    /// J48 holds the confidence and its complement as 32-bit floats.
    pub fn new(confidence: f32) -> Self {
        let small = vec![f64::NAN; Self::SMALL * Self::SMALL];
        Self { confidence: confidence.into(), z: normal_quantile(f64::from(1.0 - confidence)), small }
    }

    #[inline]
    pub fn errors(&mut self, counts: &[f64]) -> f64 {
        let (weight, wrong) = (counts.iter().sum::<f64>(), errors(counts));
        let whole = [weight, wrong].map(|amount| amount as u8);
        if whole.map(f64::from) != [weight, wrong] || usize::from(whole[0]) >= Self::SMALL {
            return self.limit(weight, wrong);
        }
        let place = usize::from(whole[0]) * Self::SMALL + usize::from(whole[1]);
        if self.small[place].is_nan() {
            self.small[place] = self.limit(weight, wrong);
        }
        self.small[place]
    }

    fn limit(&self, n: f64, wrong: f64) -> f64 {
        if n < TOLERANCE {
            return 0.0;
        }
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
        let mut estimator = ErrorEstimator::new(0.25);
        // Quinlan's example: U(0, 6) = 0.206 and U(0, 1) = 0.75.
        assert!((estimator.errors(&[6.0, 0.0]) / 6.0 - 0.206).abs() < 1e-3);
        assert!((estimator.errors(&[0.0, 1.0]) - 0.75).abs() < 1e-12);
        // The Wilson bound of 1.5 in 16.
        assert!((estimator.errors(&[15.0, 1.0]) - 2.4757).abs() < 1e-3);
        assert_eq!(estimator.errors(&[0.0, 0.0]), 0.0);
    }
}
