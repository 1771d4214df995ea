//! Speech on one pitch. No training speaker speaks so, and a network would guess the tones from length and loudness.

use itertools::Itertools;

use super::inputs::RANGE_CONTEXT;
use super::movement::Movement;
use crate::learning::statistics::quantile;

// These numbers were chosen on training speakers' sentences, as recorded and as Praat resynthesised them.
/// A passage's movement is the step that this share of its steps stay under, within and between syllables.
const STEP_QUANTILE: f32 = 0.75;
/// With a movement of this many semitones, a passage is as likely flat as not. One native sentence in 300 has less.
const FLAT_MOVEMENT: f32 = 1.15;
/// The log odds rise by this much for each factor of e below that.
const STEEPNESS: f32 = 18.0;
/// A syllable that moves this many times as much has a tone of its own, even among first tones.
const OWN_MOVEMENT_FACTOR: f32 = 2.5;
/// Each voiced hop allows so much more certainty, up to the limit.
const LOG_ODDS_PER_HOP: f32 = 0.4;
const MAX_LOG_ODDS: f32 = 10.0;

/// The log odds that a syllable lies in a passage said on one pitch.
pub fn log_odds(passage: &[Option<Movement>], at: usize) -> f32 {
    let context = passage[at.saturating_sub(RANGE_CONTEXT)..passage.len().min(at + RANGE_CONTEXT + 1)].iter().flatten();
    let between = context.clone().tuple_windows().map(|(before, after)| before.step_to(after));
    let steps = context.clone().map(Movement::span).chain(between).collect_vec();
    if steps.is_empty() {
        return f32::NEG_INFINITY;
    }
    let own = passage[at].map_or(0.0, |own| {
        let neighbours = [at.wrapping_sub(1), at + 1].into_iter().filter_map(|index| passage.get(index)?.as_ref());
        own.span().max(neighbours.map(|other| own.step_to(other)).reduce(f32::min).unwrap_or(0.0))
    });
    let movement = quantile(&steps, STEP_QUANTILE).max(own / OWN_MOVEMENT_FACTOR);
    let limit = LOG_ODDS_PER_HOP * context.map(|it| it.hops).sum::<usize>() as f32;
    (STEEPNESS * (FLAT_MOVEMENT / movement).ln()).min(limit).min(MAX_LOG_ODDS)
}
