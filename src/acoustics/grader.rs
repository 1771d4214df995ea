//! Predicts the experts' grade of a phone straight from the features, for corpora that have grades.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::align::AlignedPhone;
use crate::Result;
use crate::corpus::BEST_GRADE;
use crate::learning::mlp::{Dataset, Mlp, MlpConfig};
use crate::learning::rows::{RowSlices, from_values};
use crate::learning::statistics::mean_row;
use crate::progress::Progress;

pub const NETWORK: MlpConfig = MlpConfig {
    hidden: &[192],
    epochs: 5,
    batch_size: 256,
    learning_rate: 0.001,
    weight_decay: 0.3,
    input_dropout: 0.3,
    hidden_dropout: 0.2,
};
pub const MIN_GRADES: usize = 2000;

/// One utterance's phones, as the grader reads them.
pub struct SegmentFeatures {
    phones: Vec<usize>,
    /// The mean features of each phone.
    segments: Array2<f32>,
    /// The mean of those.
    utterance: Vec<f32>,
}

impl SegmentFeatures {
    pub fn new(frames: &Array2<f32>, phones: &[AlignedPhone]) -> Self {
        let means = phones.iter().flat_map(|aligned| mean_row(frames, aligned.frames.clone())).collect();
        let segments = from_values(frames.ncols(), means);
        let utterance = mean_row(&segments, (0..phones.len()).filter(|&at| !phones[at].frames.is_empty()));
        Self { phones: phones.iter().map(|aligned| aligned.phone.index()).collect(), segments, utterance }
    }

    fn width(&self, inventory: usize) -> usize {
        2 * self.segments.ncols() + 3 * inventory
    }

    fn write(&self, position: usize, input: &mut [f32]) {
        let (segment, rest) = input.split_at_mut(self.segments.ncols());
        let (utterance, identities) = rest.split_at_mut(self.segments.ncols());
        segment.copy_from_slice(self.segments.row_slice(position));
        utterance.copy_from_slice(&self.utterance);
        identities.fill(0.0);
        let inventory = identities.len() / 3;
        for (slot, neighbour) in [position, position.wrapping_sub(1), position + 1].into_iter().enumerate() {
            if let Some(phone) = self.phones.get(neighbour) {
                identities[slot * inventory + phone] = 1.0;
            }
        }
    }
}

/// A phone's position in an utterance, and its grade.
pub type Graded<'a> = (&'a SegmentFeatures, usize, f32);

struct Grades<'a> {
    graded: &'a [Graded<'a>],
    inventory: usize,
}

/// The last output is shared by all phones; the others adjust it for one phone each.
fn predicted_share(outputs: &[f32], phone: usize) -> f32 {
    1.0 / (1.0 + (-outputs[phone] - outputs[outputs.len() - 1]).exp())
}

impl Dataset for Grades<'_> {
    fn count(&self) -> usize {
        self.graded.len()
    }

    fn inputs(&self) -> usize {
        self.graded[0].0.width(self.inventory)
    }

    fn outputs(&self) -> usize {
        self.inventory + 1
    }

    fn write_input(&self, example: usize, input: &mut [f32]) {
        let (described, position, _) = self.graded[example];
        described.write(position, input);
    }

    fn gradient(&self, example: usize, outputs: &mut [f32]) {
        let (described, position, grade) = self.graded[example];
        let phone = described.phones[position];
        let slope = predicted_share(outputs, phone) - grade / BEST_GRADE;
        outputs.fill(0.0);
        (outputs[phone], outputs[self.inventory]) = (slope, slope);
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Grader {
    network: Mlp,
    /// How many phones the pack has.
    inventory: usize,
}

impl Grader {
    pub fn train(graded: &[Graded], inventory: usize, seed: u64, progress: &dyn Progress) -> Result<Self> {
        Ok(Self { network: Mlp::train(&Grades { graded, inventory }, NETWORK, seed, progress)?, inventory })
    }

    pub fn grades(&self, described: &SegmentFeatures) -> Vec<f32> {
        let mut inputs = Array2::zeros((described.phones.len(), described.width(self.inventory)));
        inputs.row_slices_mut().enumerate().for_each(|(position, input)| described.write(position, input));
        let outputs = self.network.apply(inputs);
        let phones = outputs.row_slices().zip(&described.phones);
        phones.map(|(outputs, &phone)| BEST_GRADE * predicted_share(outputs, phone)).collect()
    }
}
