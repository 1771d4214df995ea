//! Predicts the experts' grade of a phone straight from the features, for corpora that have grades.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::align::AlignedPhone;
use crate::Result;
use crate::corpus::BEST_GRADE;
use crate::frontend::features::FrameFeatures;
use crate::learning::mlp::{Dataset, Mlp, MlpConfig};
use crate::learning::rows::{RowSlices, from_rows};
use crate::learning::statistics::mean_row;
use crate::progress::Progress;

/// The settings, like the least number of grades, were set by hand.
const NETWORK: MlpConfig = MlpConfig {
    hidden: &[192],
    epochs: 5,
    batch_size: 256,
    learning_rate: 0.001,
    weight_decay: 0.3,
    input_dropout: 0.3,
    hidden_dropout: 0.2,
};
pub const MIN_GRADES: usize = 2000;
/// The grader is told which phone it reads, and which come before and after it.
const CONTEXT: [isize; 3] = [0, -1, 1];

/// One utterance's phones, as the grader reads them.
pub struct SegmentFeatures {
    phones: Vec<usize>,
    /// The mean features of each phone.
    segments: Array2<f32>,
    /// The mean of those.
    utterance: Vec<f32>,
}

impl SegmentFeatures {
    pub fn new(frames: &FrameFeatures, phones: &[AlignedPhone]) -> Self {
        let mut row = vec![0.0; frames.width()];
        let segments = from_rows(phones.len(), frames.width(), |at, mean| {
            for frame in phones[at].frames.clone() {
                frames.write(frame, &mut row);
                mean.iter_mut().zip(&row).for_each(|(sum, value)| *sum += value);
            }
            let count = phones[at].frames.len().max(1) as f32;
            mean.iter_mut().for_each(|sum| *sum /= count);
        });
        let utterance = mean_row(&segments, (0..phones.len()).filter(|&at| !phones[at].frames.is_empty()));
        Self { phones: phones.iter().map(|aligned| aligned.phone.index()).collect(), segments, utterance }
    }

    fn width(&self, inventory: usize) -> usize {
        2 * self.segments.ncols() + CONTEXT.len() * inventory
    }

    fn write(&self, position: usize, input: &mut [f32]) {
        let (segment, rest) = input.split_at_mut(self.segments.ncols());
        let (utterance, identities) = rest.split_at_mut(self.segments.ncols());
        segment.copy_from_slice(self.segments.row_slice(position));
        utterance.copy_from_slice(&self.utterance);
        identities.fill(0.0);
        let inventory = identities.len() / CONTEXT.len();
        for (slot, offset) in CONTEXT.into_iter().enumerate() {
            if let Some(phone) = self.phones.get(position.wrapping_add_signed(offset)) {
                identities[slot * inventory + phone] = 1.0;
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct GradedPhone<'a> {
    pub features: &'a SegmentFeatures,
    pub position: usize,
    pub grade: f32,
}

struct GradeDataset<'a> {
    graded: &'a [GradedPhone<'a>],
    inventory: usize,
}

/// The last output is shared by all phones; the others adjust it for one phone each.
fn predicted_share(outputs: &[f32], phone: usize) -> f32 {
    1.0 / (1.0 + (-outputs[phone] - outputs[outputs.len() - 1]).exp())
}

impl Dataset for GradeDataset<'_> {
    fn count(&self) -> usize {
        self.graded.len()
    }

    fn inputs(&self) -> usize {
        self.graded[0].features.width(self.inventory)
    }

    fn outputs(&self) -> usize {
        self.inventory + 1
    }

    fn write_input(&self, example: usize, input: &mut [f32]) {
        let GradedPhone { features, position, .. } = self.graded[example];
        features.write(position, input);
    }

    fn gradient(&self, example: usize, outputs: &mut [f32]) {
        let GradedPhone { features, position, grade } = self.graded[example];
        let phone = features.phones[position];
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
    /// What training on this many grades adds to the progress.
    pub fn work(grades: usize) -> usize {
        grades * NETWORK.epochs
    }

    pub fn train(graded: &[GradedPhone], inventory: usize, seed: u64, progress: &dyn Progress) -> Result<Self> {
        Ok(Self { network: Mlp::train(&GradeDataset { graded, inventory }, NETWORK, seed, progress)?, inventory })
    }

    pub fn grades(&self, features: &SegmentFeatures) -> Vec<f32> {
        let inputs =
            from_rows(features.phones.len(), features.width(self.inventory), |at, row| features.write(at, row));
        let outputs = self.network.apply(inputs);
        let phones = outputs.row_slices().zip(&features.phones);
        phones.map(|(outputs, &phone)| BEST_GRADE * predicted_share(outputs, phone)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learning::mlp::gradient_check::{assert_gradients_match, binary_cross_entropy};
    use crate::phonology::PhoneId;

    #[test]
    fn gradients_equal_finite_differences_of_the_log_loss_of_the_grade() {
        let mut random = fastrand::Rng::with_seed(1);
        let frames = FrameFeatures::new(&Array2::from_shape_simple_fn((12, 2), || random.f32()), 1, 0);
        let aligned = |at: usize| AlignedPhone { unit: 0, phone: PhoneId(at as u16 % 3), frames: 2 * at..2 * at + 2 };
        let features = SegmentFeatures::new(&frames, &(0..6).map(aligned).collect::<Vec<_>>());
        let grades = [2.0, 0.0, 1.6, 2.0, 0.4, 2.0];
        let graded: Vec<_> =
            (0..6).map(|at| GradedPhone { features: &features, position: at, grade: grades[at] }).collect();
        assert_gradients_match(&GradeDataset { graded: &graded, inventory: 3 }, |at, outputs| {
            binary_cross_entropy(outputs[at % 3] + outputs[3], f64::from(grades[at]) / 2.0)
        });
    }
}
