//! The scores of each aligned phone.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use strum::{EnumCount, IntoStaticStr, VariantArray};

use super::align::AlignedPhone;
use super::aligner::{Alignments, is_vowel};
use super::frame_scores::FrameScores;
use super::pooling::{best_stretch, landmark_frames, mean};
use super::states::SILENCE;
use crate::learning::rows::RowSlices;
use crate::learning::statistics::{highest, highest_in, mean_row, quantile};
use crate::phonology::Pack;

// These numbers were set by hand.
/// A phone may still turn up this many frames beyond each end of its segment.
const NEARBY_FRAMES: usize = 3;
/// A phone that was left out gets no more frames than this from its neighbours. A longer one was replaced.
pub(super) const MAX_OMITTED_FRAMES: usize = 3;
/// A phone's level is measured against this quantile of the utterance's frames.
const LOUD_QUANTILE: f32 = 0.95;

/// What was measured on one phone that has frames.
#[derive(Serialize, Deserialize)]
pub struct PhoneScores {
    /// The mean log posterior of each phone, then of each variant.
    pub phones: Vec<f32>,
    /// There is one for each of the pack's attributes.
    pub attributes: Vec<PooledScores>,
    cues: [f32; Cue::COUNT],
}

/// An attribute's log posterior under each way of pooling frames.
#[derive(Serialize, Deserialize)]
pub struct PooledScores {
    pub mean: f32,
    pub best_stretch: f32,
    pub landmark: f32,
}

/// Evidence beside the posteriors. Each is the column `cue:NAME`, which `docs/method/scoring.md` defines.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumCount, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Cue {
    Duration,
    Pause,
    Level,
    Silence,
    Peak,
    Nearby,
    Fit,
    Omitted,
}

/// The cue of a model that has a verifier.
pub const MATCH_CUE: &str = "match";
/// The cue of a model that has a grader.
pub const GRADE_CUE: &str = "grade";

impl Cue {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl PhoneScores {
    pub fn cue(&self, cue: Cue) -> f32 {
        self.cues[cue as usize]
    }
}

/// Scores each phone of the scoring alignment. A phone that was left out has `None`.
pub fn phone_scores(pack: &Pack, scores: &FrameScores, alignments: &Alignments) -> Vec<Option<PhoneScores>> {
    let loud_level = if scores.loudness.is_empty() { f32::NAN } else { quantile(&scores.loudness, LOUD_QUANTILE) };
    let measure = |(position, aligned): (usize, &AlignedPhone)| {
        let segment = Segment { scores, alignments, position, aligned, loud_level };
        (!aligned.frames.is_empty()).then(|| PhoneScores {
            phones: mean_row(&scores.phones, segment.frames()),
            attributes: (0..pack.attributes.len()).map(|attribute| segment.pool(pack, attribute)).collect(),
            cues: std::array::from_fn(|index| segment.cue(Cue::VARIANTS[index])),
        })
    };
    alignments.scoring.phones.iter().enumerate().map(measure).collect()
}

struct Segment<'a> {
    scores: &'a FrameScores,
    alignments: &'a Alignments,
    position: usize,
    aligned: &'a AlignedPhone,
    loud_level: f32,
}

impl Segment<'_> {
    fn frames(&self) -> Range<usize> {
        self.aligned.frames.clone()
    }

    fn pool(&self, pack: &Pack, attribute: usize) -> PooledScores {
        let FrameScores { attributes, loudness, .. } = self.scores;
        let landmark = pack.categories[pack.attributes[attribute].category].landmark;
        let at_landmark = landmark_frames(landmark, is_vowel(pack, self.aligned.phone), &self.frames(), loudness);
        PooledScores {
            mean: mean(attributes, attribute, self.frames()),
            best_stretch: best_stretch(attributes, attribute, self.frames()),
            landmark: mean(attributes, attribute, at_landmark),
        }
    }

    fn cue(&self, cue: Cue) -> f32 {
        let (scores, frames) = (self.scores, self.frames());
        let Alignments { scoring, lenient, .. } = self.alignments;
        match cue {
            Cue::Duration => scores.seconds(frames.len()),
            Cue::Pause => {
                let previous_end = scoring.phones[..self.position].last().map_or(frames.start, |it| it.frames.end);
                scores.seconds(frames.start.saturating_sub(previous_end))
            }
            Cue::Level => self.average(|frame| scores.loudness.get(frame).map_or(f32::NAN, |it| it - self.loud_level)),
            Cue::Silence => self.average(|frame| self.below_best(frame, SILENCE)),
            Cue::Peak => self.peak(frames),
            Cue::Nearby => {
                self.peak(frames.start.saturating_sub(NEARBY_FRAMES)..(frames.end + NEARBY_FRAMES).min(scores.frames()))
            }
            Cue::Fit => self.average(|frame| self.below_best(frame, scoring.states[frame].unwrap_or(SILENCE))),
            Cue::Omitted => {
                f32::from(frames.len() <= MAX_OMITTED_FRAMES && lenient.phones[self.position].frames.is_empty())
            }
        }
    }

    fn average(&self, of_frame: impl Fn(usize) -> f32) -> f32 {
        self.frames().map(of_frame).sum::<f32>() / self.frames().len() as f32
    }

    fn peak(&self, frames: Range<usize>) -> f32 {
        highest(frames.map(|frame| self.scores.of_phone(frame, self.aligned.phone)))
    }

    fn below_best(&self, frame: usize, state: usize) -> f32 {
        let states = self.scores.states.row_slice(frame);
        states[state] - highest_in(states)
    }
}
