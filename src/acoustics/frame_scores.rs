//! What the classifiers made of each frame.

use ndarray::Array2;
use rten_simd::SimdUnaryOp;

use super::states::{SILENCE, States};
use crate::learning::rows::RowSlices;
use crate::learning::statistics::highest_in;
use crate::phonology::{Pack, PhoneId};

/// This floor keeps one hopeless frame from outweighing the rest of its segment. Set by hand.
const MIN_POSTERIOR: f32 = 1e-7;

/// The matrices hold logarithms, and have a row per frame.
pub struct FrameScores {
    /// The likelihood of each of the [`States`].
    pub states: Array2<f32>,
    /// The posterior of each phone, then of each variant.
    pub phones: Array2<f32>,
    /// The posterior of each attribute.
    pub attributes: Array2<f32>,
    /// Each frame's level in decibels; empty where there is no sound to measure.
    pub loudness: Vec<f32>,
    pub has_voice: bool,
    pub frame_seconds: f64,
}

impl FrameScores {
    /// From another acoustic model's posteriors: a column per phone of the pack, with silence taking what a row lacks of 1.
    pub fn from_phone_posteriors(pack: &Pack, posteriors: Array2<f32>, frame_seconds: f64) -> Self {
        let layout = States::new(pack);
        let states = Array2::from_shape_fn((posteriors.nrows(), layout.count()), |(frame, state)| {
            match layout.phone_of(state) {
                Some(phone) => posteriors[[frame, phone.index()]],
                None => 1.0 - posteriors.row_slice(frame).iter().sum::<f32>(),
            }
        });
        let attributes = logarithm(attribute_posteriors(pack, &posteriors));
        Self {
            states: logarithm(states),
            phones: logarithm(posteriors),
            attributes,
            loudness: Vec::new(),
            has_voice: true,
            frame_seconds,
        }
    }

    pub fn frames(&self) -> usize {
        self.states.nrows()
    }

    pub fn of_phone(&self, frame: usize, phone: PhoneId) -> f32 {
        self.phones[[frame, phone.index()]]
    }

    pub fn is_speech(&self, frame: usize) -> bool {
        is_speech(self.states.row_slice(frame))
    }

    /// `None` where the frame is not speech.
    pub fn likeliest_phone(&self, pack: &Pack, frame: usize) -> Option<PhoneId> {
        let likeliest = pack.phone_ids().max_by(|&a, &b| self.of_phone(frame, a).total_cmp(&self.of_phone(frame, b)));
        likeliest.filter(|_| self.is_speech(frame))
    }

    pub fn seconds(&self, frames: usize) -> f32 {
        (frames as f64 * self.frame_seconds) as f32
    }
}

/// Whether any of a frame's state likelihoods beats that of silence.
pub fn is_speech(states: &[f32]) -> bool {
    highest_in(states) > states[SILENCE]
}

/// An attribute's posterior is the sum over its phones.
pub fn attribute_posteriors(pack: &Pack, phones: &Array2<f32>) -> Array2<f32> {
    let mut attributes = Array2::zeros((phones.nrows(), pack.attributes.len()));
    for (sums, posteriors) in attributes.row_slices_mut().zip(phones.row_slices()) {
        for (phone, posterior) in pack.phones.iter().zip(posteriors) {
            phone.attributes.iter().for_each(|attribute| sums[attribute.index()] += posterior);
        }
    }
    attributes
}

pub fn logarithm(mut posteriors: Array2<f32>) -> Array2<f32> {
    posteriors.values_mut().iter_mut().for_each(|posterior| *posterior = posterior.max(MIN_POSTERIOR));
    rten_vecmath::Ln {}.map_mut(posteriors.values_mut());
    posteriors
}
