//! Weighs a token by the learner's other tokens of the sound in the same assignment: a slip that recurs is surer than
//! a lone one, and a later week changes no earlier verdict.
//!
//! A learner gets a sound wrong at some rate. Their other tokens tell which, and that rate replaces the usual one in
//! the token's odds.

use std::hash::Hash;

use itertools::Itertools;
use rayon::prelude::*;

// The numbers were chosen on held-out training speakers, with the Mandarin development sets in view. Stronger habits
// found more wrong finals, but also took an unfamiliar native voice for a habit.
/// Rates of error, each with the share of learners and sounds that have it. The lowest and the highest bound how far
/// a habit moves a token.
const RATES: [(f64, f64); 4] = [(0.045, 0.74), (0.15, 0.13), (0.35, 0.07), (0.6, 0.06)];
/// At these log odds a token speaks neither for a habit nor against one.
const NEUTRAL_LOG_ODDS: f32 = -0.5;
/// One token counts no more than this, so that a single cough is no habit.
const MAX_EVIDENCE: f32 = 2.5;

/// Moves the log odds of tokens that share a key. A token without a key, or without finite odds, is left alone.
pub fn pool<K: Hash + Eq + Send>(log_odds: &mut [f32], key: impl Fn(usize) -> Option<K>) {
    let keyed = (0..log_odds.len()).filter(|&at| log_odds[at].is_finite()).filter_map(|at| Some((key(at)?, at)));
    let groups: Vec<Vec<usize>> = keyed.into_group_map().into_values().filter(|group| group.len() > 1).collect();
    let shifts: Vec<_> = groups.par_iter().map(|group| shifts(group.iter().map(|&at| log_odds[at]))).collect();
    for (&at, shift) in groups.iter().flatten().zip(shifts.into_iter().flatten()) {
        log_odds[at] += shift;
    }
}

fn shifts(log_odds: impl Iterator<Item = f32>) -> Vec<f32> {
    let likelihoods_of = |log_odds: f32| {
        let ratio = f64::from((log_odds - NEUTRAL_LOG_ODDS).clamp(-MAX_EVIDENCE, MAX_EVIDENCE)).exp();
        RATES.map(|(rate, _)| 1.0 - rate + rate * ratio)
    };
    let likelihoods = log_odds.map(likelihoods_of).collect_vec();
    let totals: [f64; RATES.len()] = std::array::from_fn(|rate| likelihoods.iter().map(|it| it[rate].ln()).sum());
    let best = totals.into_iter().fold(f64::MIN, f64::max);
    let support = totals.map(|total| (total - best).exp());
    let usual = expected_log_odds([1.0; RATES.len()]);
    let without = |own: &[f64; RATES.len()]| expected_log_odds(std::array::from_fn(|rate| support[rate] / own[rate]));
    likelihoods.iter().map(|own| (without(own) - usual) as f32).collect()
}

/// The log odds of an error, given the likelihood of each rate.
fn expected_log_odds(likelihoods: [f64; RATES.len()]) -> f64 {
    let expected = |of: fn(f64) -> f64| -> f64 {
        RATES.iter().zip(likelihoods).map(|(&(rate, share), likelihood)| of(rate) * share * likelihood).sum()
    };
    (expected(|rate| rate) / expected(|rate| 1.0 - rate)).ln()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detectors::certainty::{Certainty, Strictness};

    const RIGHT: f32 = -6.0;
    const SLIP: f32 = 0.6;

    fn certainties(mut log_odds: Vec<f32>) -> Vec<Certainty> {
        pool(&mut log_odds, |_| Some(()));
        log_odds.into_iter().map(|it| Strictness::Normal.certainty(it)).collect()
    }

    #[test]
    fn six_slips_are_a_habit_and_one_in_a_hundred_is_not_worth_a_word() {
        assert_eq!(certainties(vec![SLIP]), [Certainty::Doubtful]);
        assert_eq!(certainties(vec![SLIP; 6]), [Certainty::Sure; 6]);
        assert_eq!(certainties([vec![SLIP], vec![RIGHT; 99]].concat()), [Certainty::Right; 100]);
    }

    #[test]
    fn no_habit_condemns_a_good_token_or_excuses_a_plain_error() {
        assert_eq!(certainties([vec![RIGHT], vec![8.0; 5000]].concat())[0], Certainty::Right);
        assert_eq!(certainties([vec![4.0], vec![RIGHT; 5000]].concat())[0], Certainty::Sure);
    }

    /// Bayes' rule over every rate and every assignment of right and wrong to the tokens.
    fn by_enumeration(log_odds: &[f32]) -> f64 {
        let mut odds = [0.0; 2];
        for ((rate, share), wrong) in RATES.into_iter().cartesian_product(0..1_usize << log_odds.len()) {
            let token = |(at, &own): (usize, &f32)| match wrong >> at & 1 {
                0 => 1.0 - rate,
                _ if at == 0 => rate,
                _ => rate * f64::from(own - NEUTRAL_LOG_ODDS).exp(),
            };
            odds[wrong & 1] += share * log_odds.iter().enumerate().map(token).product::<f64>();
        }
        (odds[1] / odds[0]).ln()
    }

    #[test]
    fn equals_enumeration_and_keeps_keys_apart() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..50 {
            let draw = |_| NEUTRAL_LOG_ODDS + MAX_EVIDENCE * (2.0 * random.f32() - 1.0);
            let own: Vec<f32> = (0..6).map(draw).collect();
            let mut pooled = [&own[..], &[5.0, 5.0, f32::NAN]].concat();
            pool(&mut pooled, |at| (at != 7).then_some(at == 6));
            let expected = f64::from(own[0]) + by_enumeration(&own) - by_enumeration(&own[..1]);
            assert!((f64::from(pooled[0]) - expected).abs() < 1e-4);
            assert_eq!(pooled[6..8], [5.0, 5.0]);
        }
    }
}
