//! Ratings by rule, from the log odds of phones and tones and from timing. `docs/method/prosody.md` outlines it.
//!
//! Every rating here runs from 0 to 1.

use itertools::Itertools;

use super::pauses::MIN_PAUSE_SECONDS;
use super::reading::{Reading, Word};
use crate::corpus::Aspect;
use crate::detectors::certainty::{BEYOND_DOUBT, DOUBTFUL, SURE};

/// Points that straight lines join. The curve is level beyond its ends.
type Curve = &'static [(f32, f32)];

// The curves and weights were set by hand, with the timing of mandarin-native and mandarin-learners in view.
/// A token's credit by its log odds. speechocean762's experts give most words with an error 3 or 4 out of 10.
const CREDIT: Curve = &[(DOUBTFUL - 1.0, 1.0), (DOUBTFUL, 0.9), (SURE, 0.5), (BEYOND_DOUBT, 0.3)];
/// By the log odds of a sure finding. Experts pass much in an accented speaker's words: on speechocean762's training
/// speakers, the native ceiling for all cost the words 0.09 of their correlation, and the other under 0.01.
const LEARNER_CEILING: Curve = &[(SURE, 0.95), (BEYOND_DOUBT, 0.9), (2.0 * BEYOND_DOUBT, 0.6)];
const NATIVE_CEILING: Curve = &[(SURE, 0.7), (BEYOND_DOUBT, 0.5), (2.0 * BEYOND_DOUBT, 0.3)];
/// The native ceiling's share, by the accuracy that the voice as a whole suggests. Few rated learners reach it.
const NATIVENESS: Curve = &[(0.9, 0.0), (0.96, 1.0)];
/// By syllables a second. Three in four native sentences reach the last point.
const PACE: Curve = &[(1.5, 0.4), (3.0, 0.75), (NATIVE_PACE, 1.0)];
const NATIVE_PACE: f32 = 4.0;
/// By seconds of hesitation for each gap between words.
const FLOW: Curve = &[(0.0, 1.0), (0.1, 0.75), (0.5, 0.4), (1.5, 0.2)];
/// A word or two says little of fluency, so timing is measured as if this many fluent syllables had been added.
const PRIOR_SYLLABLES: f32 = 3.0;
/// A repeat costs as much fluency as this many words have.
const REPEAT_COST: f32 = 0.6;
const MAX_REPEAT_LOSS: f32 = 0.5;
pub const MAX_FLAT_PROSODY: f32 = 0.2;
/// The exponents of accuracy, fluency and prosody in the total.
const TOTAL_WEIGHTS: [f32; 3] = [0.6, 0.2, 0.2];
/// No part counts as less in the total, so that the other two still matter.
const MIN_PART: f32 = 0.05;

fn along(curve: Curve, x: f32) -> f32 {
    let between = curve.iter().tuple_windows().find(|(_, to)| x < to.0);
    between.map_or(curve[curve.len() - 1].1, |(from, to)| {
        from.1 + (to.1 - from.1) * ((x - from.0) / (to.0 - from.0)).max(0.0)
    })
}

pub fn mean(values: impl IntoIterator<Item = f32>) -> Option<f32> {
    crate::evaluation::mean(values.into_iter().map(|value| Some(value.into()))).map(|mean| mean as f32)
}

pub fn credit(log_odds: f32) -> f32 {
    along(CREDIT, log_odds)
}

pub fn lowest_credit(word: &Word) -> f32 {
    word.log_odds().map(credit).fold(1.0, f32::min)
}

/// The most that a learned rating may give the word.
pub fn ceiling(reading: &Reading, word: &Word) -> f32 {
    let nativeness = along(NATIVENESS, reading.delivery[Aspect::Accuracy as usize]);
    let at =
        |log_odds| nativeness * along(NATIVE_CEILING, log_odds) + (1.0 - nativeness) * along(LEARNER_CEILING, log_odds);
    let is_sure = |log_odds: &f32| *log_odds > SURE;
    // The experts' mildness was measured on sounds, and says nothing of tones.
    let of_tone = word.tone_log_odds.filter(is_sure).map_or(1.0, |log_odds| along(NATIVE_CEILING, log_odds));
    word.phones.iter().map(|phone| phone.log_odds).filter(is_sure).map(at).fold(of_tone, f32::min)
}

/// The worst token's credit, times the mean of the others'.
pub fn word(word: &Word) -> f32 {
    lowest_credit(word) * mean(word.log_odds().map(credit).sorted_by(f32::total_cmp).skip(1)).unwrap_or(1.0)
}

/// Before repeats are paid for.
pub fn fluency(Reading { words, .. }: &Reading) -> f32 {
    let paced = || words.iter().filter(|word| !word.ends_phrase && word.times.is_some());
    let syllables = paced().map(|word| word.syllables as f32).sum::<f32>() + PRIOR_SYLLABLES;
    let seconds = paced().map(Word::seconds).sum::<f32>() + PRIOR_SYLLABLES / NATIVE_PACE;
    let hesitation: f32 = words.iter().map(|word| (word.hesitation - MIN_PAUSE_SECONDS).max(0.0)).sum();
    along(PACE, syllables / seconds) * along(FLOW, hesitation / (words.len() as f32 - 1.0).max(PRIOR_SYLLABLES))
}

/// The tones or the stresses, and the timing at half weight.
pub fn prosody(reading: &Reading) -> f32 {
    let melody = mean(reading.words.iter().filter_map(|word| word.tone_log_odds.map(credit).or(word.stress)));
    melody.unwrap_or(1.0) * fluency(reading).sqrt()
}

/// A geometric mean, in which good timing cannot make up for wrong sounds or a flat voice.
pub fn total(parts: [f32; 3]) -> f32 {
    parts.into_iter().zip(TOTAL_WEIGHTS).map(|(part, weight)| part.max(MIN_PART).powf(weight)).product()
}

/// The share of its fluency that a reading keeps. Words that were repeated together are one repeat.
pub fn after_repeats(Reading { words, .. }: &Reading) -> f32 {
    // A second reading of the whole prompt is a fresh attempt.
    if words.iter().all(|word| word.is_repeated) {
        return 1.0;
    }
    let repeats = words.iter().map(|word| word.is_repeated).dedup().filter(|&is_repeated| is_repeated).count();
    1.0 - (REPEAT_COST * repeats as f32 / words.len() as f32).min(MAX_REPEAT_LOSS)
}
