//! The scores of each located phone.

use std::ops::Range;

use super::aligner::{Alignments, is_vowel};
use super::frame_scores::FrameScores;
use super::pooling::{best_stretch, landmark_frames, mean};
use super::states::SILENCE;
use crate::learning::rows::RowSlices;
use crate::learning::statistics::{highest, mean_row, quantile};
use crate::phonology::Pack;

/// Frames beyond each end of a segment in which its phone may still turn up.
const NEARBY: usize = 3;

/// A phone that was left out gets no more frames than this from its neighbours; a longer one was replaced.
const SQUEEZED: usize = 3;

/// What was measured on one phone that has frames.
pub struct PhoneScores {
    /// Of each phone, then of each variant.
    pub phones: Vec<f32>,
    /// Of each attribute: the mean, the best stretch and the landmark.
    pub attributes: [Vec<f32>; 3],
    /// In the order of [`CUES`].
    pub cues: [f32; CUES.len()],
}

pub const CUES: [&str; 8] = ["duration", "pause", "level", "silence", "peak", "nearby", "fit", "omitted"];

pub fn phone_scores(pack: &Pack, scores: &FrameScores, alignments: &Alignments) -> Vec<Option<PhoneScores>> {
    let phones = &alignments.scoring.phones;
    let loudest = if scores.loudness.is_empty() { f32::NAN } else { quantile(&scores.loudness, 0.95) };
    let measure = |position: usize| {
        let (phone, frames) = (phones[position].phone, &phones[position].frames);
        let average = |value: &dyn Fn(usize) -> f32| frames.clone().map(value).sum::<f32>() / frames.len() as f32;
        let peak = |frames: Range<usize>| frames.map(|frame| scores.of_phone(frame, phone)).fold(f32::MIN, f32::max);
        let below_best = |frame: usize, state: usize| {
            scores.states[[frame, state]] - highest(scores.states.row_slice(frame).iter().copied())
        };
        let before = position.checked_sub(1).map_or(frames.start, |before| phones[before].frames.end);
        let cues = [
            (frames.len() as f64 * scores.frame_seconds) as f32,
            (frames.start.saturating_sub(before) as f64 * scores.frame_seconds) as f32,
            average(&|frame| scores.loudness.get(frame).map_or(f32::NAN, |level| level - loudest)),
            average(&|frame| below_best(frame, SILENCE)),
            peak(frames.clone()),
            peak(frames.start.saturating_sub(NEARBY)..(frames.end + NEARBY).min(scores.frames())),
            average(&|frame| below_best(frame, alignments.scoring.states[frame].unwrap_or(SILENCE))),
            f32::from(frames.len() <= SQUEEZED && alignments.lenient.phones[position].frames.is_empty()),
        ];
        let columns = 0..pack.attributes.len();
        let at_landmark = |column: usize| {
            let landmark = pack.categories[pack.attributes[column].category].landmark;
            mean(&scores.attributes, column, landmark_frames(landmark, is_vowel(pack, phone), frames, &scores.loudness))
        };
        let attributes = [
            columns.clone().map(|column| mean(&scores.attributes, column, frames.clone())).collect(),
            columns.clone().map(|column| best_stretch(&scores.attributes, column, frames.clone())).collect(),
            columns.map(at_landmark).collect(),
        ];
        PhoneScores { phones: mean_row(&scores.phones, frames.clone()), attributes, cues }
    };
    (0..phones.len()).map(|position| (!phones[position].frames.is_empty()).then(|| measure(position))).collect()
}
