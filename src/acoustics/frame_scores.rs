//! What the classifiers made of each frame.

use rten_simd::SimdUnaryOp;

use super::states::{SILENCE, States};
use crate::learning::gemm::Matrix;
use crate::phonology::{Pack, PhoneId};

/// Keeps one hopeless frame from outweighing the rest of its segment.
const MIN_POSTERIOR: f32 = 1e-7;

/// Logarithms, with a row per frame.
pub struct FrameScores {
    /// The likelihood of each of the [`States`].
    pub states: Matrix,
    /// The posterior of each phone, then of each variant.
    pub phones: Matrix,
    /// The posterior of each attribute.
    pub attributes: Matrix,
    /// Each frame's level in decibels; empty where there is no sound to measure.
    pub loudness: Vec<f32>,
    pub has_voice: bool,
    pub frame_seconds: f64,
}

impl FrameScores {
    /// From another acoustic model's posteriors: a column per phone of the pack, with silence taking what a row lacks of 1.
    pub fn from_phone_posteriors(pack: &Pack, posteriors: Matrix, frame_seconds: f64) -> Self {
        let layout = States::new(pack);
        let states = Matrix::from_fn(posteriors.rows, layout.count(), |frame, state| match layout.phone_of(state) {
            Some(phone) => posteriors.row(frame)[phone.index()],
            None => 1.0 - posteriors.row(frame).iter().sum::<f32>(),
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
        self.states.rows
    }

    pub fn of_phone(&self, frame: usize, phone: PhoneId) -> f32 {
        self.phones.row(frame)[phone.index()]
    }

    pub fn is_speech(&self, frame: usize) -> bool {
        let states = self.states.row(frame);
        highest(states) > states[SILENCE]
    }
}

/// An attribute's posterior is the sum over its phones.
pub fn attribute_posteriors(pack: &Pack, phones: &Matrix) -> Matrix {
    let mut attributes = Matrix::zeros(phones.rows, pack.attributes.len());
    for (sums, posteriors) in attributes.iter_rows_mut().zip(phones.iter_rows()) {
        for (phone, posterior) in pack.phones.iter().zip(posteriors) {
            phone.attributes.iter().for_each(|attribute| sums[attribute.index()] += posterior);
        }
    }
    attributes
}

pub fn logarithm(mut posteriors: Matrix) -> Matrix {
    posteriors.data.iter_mut().for_each(|posterior| *posterior = posterior.max(MIN_POSTERIOR));
    rten_vecmath::Ln {}.map_mut(&mut posteriors.data);
    posteriors
}

pub fn highest(values: &[f32]) -> f32 {
    values.iter().fold(f32::NEG_INFINITY, |best, &value| if value > best { value } else { best })
}
