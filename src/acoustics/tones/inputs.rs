//! What the two tone networks read of a syllable.

use serde::{Deserialize, Serialize};

use super::contour::{self, Contour, Perturbation, Syllable, describe};
use crate::frontend::features::{FrameFeatures, part_of};

/// How many tones and phones the language has.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Inventory {
    pub tones: usize,
    pub phones: usize,
}

impl Inventory {
    pub fn pitch_inputs(self) -> usize {
        contour::INPUTS + self.phones
    }
}

pub fn write_pitch(
    passage: &[Contour],
    at: usize,
    perturbation: Perturbation,
    syllable: &Syllable,
    inputs: &mut [f32],
) {
    describe(passage, at, perturbation, inputs);
    // Consonants and vowels bend the pitch in ways of their own.
    syllable.phones.iter().for_each(|phone| inputs[contour::INPUTS + phone.index()] = 1.0);
}

pub const ENCODER_PARTS: usize = 5;

/// Means over the moment before the syllable, each third of its rime, and the moment after, where a tone often ends.
pub fn write_encoder(stream: &FrameFeatures, Syllable { start, rime, .. }: &Syllable, inputs: &mut [f32]) {
    let third = |index| part_of(rime, index, 3);
    let parts: [_; ENCODER_PARTS] =
        [start.saturating_sub(4)..start + 1, third(0), third(1), third(2), rime.end + 1..rime.end + 8];
    inputs.fill(0.0);
    let mut row = vec![0.0; stream.width()];
    for (frames, means) in parts.into_iter().zip(inputs.chunks_exact_mut(row.len())) {
        let share = 1.0 / frames.len() as f32;
        for frame in frames {
            stream.write(frame, &mut row);
            means.iter_mut().zip(&row).for_each(|(mean, value)| *mean += share * value);
        }
    }
}
