//! Two networks that classify a syllable's tone: one reads the pitch track, one a shallow layer of the encoder.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::contour::{Syllable, contours};
use super::dataset::{EncoderDataset, PERTURBATIONS, PitchDataset, ToneDataset, ToneUtterance};
use super::inputs::{ENCODER_PARTS, Inventory, Perturbation, write_encoder, write_pitch};
use super::prior::TonePrior;
use crate::Result;
use crate::frontend::features::Features;
use crate::learning::mlp::{Mlp, MlpConfig};
use crate::learning::rows::{RowSlices, from_rows};
use crate::progress::Progress;

// The numbers in this file were set by hand.
const PITCH_NETWORK: MlpConfig = MlpConfig {
    hidden: &[192, 96],
    epochs: 1,
    batch_size: 256,
    learning_rate: 3e-3,
    weight_decay: 0.5,
    input_dropout: 0.1,
    hidden_dropout: 0.2,
};
const ENCODER_NETWORK: MlpConfig = MlpConfig {
    hidden: &[128],
    epochs: 6,
    batch_size: 256,
    learning_rate: 2e-3,
    weight_decay: 1.0,
    input_dropout: 0.3,
    hidden_dropout: 0.1,
};

/// Where there are two networks, their logits are added with these weights.
const PITCH_WEIGHT: f32 = 0.6;
const ENCODER_WEIGHT: f32 = 0.5;
/// The encoder's network has met few voices that say a syllable alone.
const LONE_SYLLABLE_ENCODER_WEIGHT: f32 = 0.2;
/// A hurried syllable hardly carries its tone, so the prior helps to name it. A slow one is judged by its sound.
/// The prior's weight falls from this with each frame of the rime, and is kept between 0 and 1.
const PRIOR_WEIGHT: f32 = 1.1;
const PRIOR_WEIGHT_PER_FRAME: f32 = 0.06;

#[derive(Clone, Serialize, Deserialize)]
pub struct ToneClassifier {
    inventory: Inventory,
    #[serde(rename = "usage")]
    prior: TonePrior,
    pitch: Mlp,
    encoder: Option<Mlp>,
}

impl ToneClassifier {
    /// The progress that [`Self::train`] reports.
    pub fn work(utterances: &[&ToneUtterance], reads_encoder: bool) -> usize {
        let passes = PERTURBATIONS + usize::from(reads_encoder) * ENCODER_NETWORK.epochs;
        passes * utterances.iter().map(|utterance| utterance.examples()).sum::<usize>()
    }

    pub fn train(
        inventory: Inventory,
        utterances: &[&ToneUtterance],
        reads_encoder: bool,
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let dataset = ToneDataset::new(inventory, utterances, seed);
        let (pitch, encoder) = rayon::join(
            || Mlp::train(&PitchDataset(&dataset), PITCH_NETWORK, seed, progress),
            || reads_encoder.then(|| Mlp::train(&EncoderDataset(&dataset), ENCODER_NETWORK, seed, progress)),
        );
        Ok(Self { inventory, pitch: pitch?, encoder: encoder.transpose()?, prior: dataset.prior })
    }

    /// A row of logits for each syllable, with a column for each tone.
    pub fn logits(&self, features: &Features, syllables: &[Syllable]) -> Array2<f32> {
        let passage = contours(&features.pitch, syllables);
        let mut logits = self.pitch.apply(from_rows(syllables.len(), self.inventory.pitch_inputs(), |at, row| {
            write_pitch(&passage, at, Perturbation::NONE, &syllables[at], row);
        }));
        if let Some(network) = &self.encoder {
            let write = |at: usize, row: &mut [f32]| write_encoder(&features.main, &syllables[at], row);
            let encoder_logits =
                network.apply(from_rows(syllables.len(), ENCODER_PARTS * features.main.width(), write));
            let encoder_weight = if syllables.len() == 1 { LONE_SYLLABLE_ENCODER_WEIGHT } else { ENCODER_WEIGHT };
            logits = PITCH_WEIGHT * logits + encoder_weight * encoder_logits;
        }
        for (row, syllable) in logits.row_slices_mut().zip(syllables) {
            let weight = (PRIOR_WEIGHT - PRIOR_WEIGHT_PER_FRAME * syllable.rime.len() as f32).clamp(0.0, 1.0);
            let prior = self.prior.log_ratios(&syllable.phones, None);
            row.iter_mut().zip(prior).for_each(|(logit, prior)| *logit += weight * prior);
        }
        logits
    }
}
