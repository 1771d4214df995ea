//! The fixed rule: by how much the best rival beats the target, discounted where the whole utterance is unclear.

use std::ops::Range;

use rayon::prelude::*;

use crate::detectors::{Input, Scores};
use crate::learning::calibration::probability;
use crate::learning::statistics::highest;
use crate::phonology::PhoneId;

/// A phone outside the known confusions has to win by this much more, so that any error can still be found.
/// The rule was chosen with the Mandarin development speaker in view (docs/results.md).
const OUTSIDE_PENALTY: f32 = 3.0;
/// A margin of this size scores one half. It was set by hand, and changes no verdict.
const NEUTRAL_MARGIN: f32 = 1.0;
/// The margin per unit of the logit. It was set by hand, and changes no verdict.
const TEMPERATURE: f32 = 2.0;

pub fn scores(input: &Input, rivals: &[Vec<PhoneId>]) -> Scores {
    let (pack, columns) = (input.pack, &input.columns);
    let others: Vec<Vec<PhoneId>> = pack.phone_ids().map(|phone| columns.others(phone).collect()).collect();
    let margin = |row: usize| {
        let target = input.rows.phone[row];
        let best = |phones: &[PhoneId]| highest(phones.iter().map(|&phone| columns.likelihood(phone, row)));
        let rival = best(&rivals[target.index()]).max(best(&others[target.index()]) - OUTSIDE_PENALTY);
        rival - columns.target_likelihood(target, row)
    };
    let of_utterance = |rows: &Range<usize>| {
        // The winning phone's log posterior, whichever it is: wrong phones do not lower it, noise and haste do.
        let winners = rows.clone().map(|row| highest(pack.phone_ids().map(|phone| columns.goodness(phone, row))));
        let winners: Vec<f32> = winners.filter(|score| !score.is_nan()).collect();
        let clarity = winners.iter().sum::<f32>() / winners.len().max(1) as f32;
        rows.clone().map(move |row| (margin(row) + clarity - NEUTRAL_MARGIN) / TEMPERATURE)
    };
    let logits = input.rows.utterances.par_iter().flat_map_iter(of_utterance);
    Scores { scores: logits.map(|it| if it.is_nan() { it } else { probability(it.into()) }).collect(), grades: None }
}
