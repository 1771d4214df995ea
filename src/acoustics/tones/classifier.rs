//! Two networks that classify a syllable's tone: one reads the pitch track, one a shallow layer of the encoder.

use itertools::Itertools;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::contour::{Syllable, contours};
use super::dataset::{EncoderDataset, PERTURBATIONS, PitchDataset, ToneDataset, ToneUtterance};
use super::inputs::{EncoderView, Inventory, Perturbation, write_pitch};
use super::prior::TonePrior;
use crate::Result;
use crate::frontend::features::Features;
use crate::learning::mlp::{Mlp, MlpConfig};
use crate::learning::rows::from_rows;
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
    #[serde(default)]
    encoder_view: EncoderView,
}

/// What is known of one syllable. Each list has an entry per tone.
pub struct SyllableLogits {
    /// The networks' logits are freed of every prior.
    pub pitch: Vec<f32>,
    pub encoder: Option<Vec<f32>>,
    /// The log prior that helps to name the tone.
    pub habit: Vec<f32>,
    pub voiced_frames: f32,
    pub is_alone: bool,
}

impl SyllableLogits {
    pub fn likeliest(&self, posteriors: &[f32]) -> usize {
        let logits = posteriors.iter().zip(&self.habit).map(|(posterior, habit)| posterior.ln() + habit);
        logits.position_max_by(f32::total_cmp).unwrap_or(0)
    }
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
        Ok(Self {
            inventory,
            pitch: pitch?,
            encoder: encoder.transpose()?,
            prior: dataset.prior,
            encoder_view: EncoderView::TRAINED,
        })
    }

    pub fn logits(&self, features: &Features, syllables: &[Syllable]) -> Vec<SyllableLogits> {
        let passage = contours(&features.pitch, syllables);
        let pitch = self.pitch.apply(from_rows(syllables.len(), self.inventory.pitch_inputs(), |at, row| {
            write_pitch(&passage, at, Perturbation::NONE, &syllables[at], row);
        }));
        let encoder = self.encoder.as_ref().map(|network| {
            let write = |at: usize, row: &mut [f32]| self.encoder_view.write(&features.main, &syllables[at], row);
            network.apply(from_rows(syllables.len(), self.encoder_view.inputs(&features.main), write))
        });
        // The networks were trained beside each syllable's prior, but have learned which tones are common overall.
        let overall = self.prior.log_shares();
        let balanced = |logits: &Array2<f32>, at| logits.row(at).iter().zip(&overall).map(|(a, b)| a - b).collect();
        let is_alone = syllables.len() == 1;
        let describe = |(at, syllable): (usize, &Syllable)| {
            let weight = (PRIOR_WEIGHT - PRIOR_WEIGHT_PER_FRAME * syllable.rime.len() as f32).clamp(0.0, 1.0);
            // Syllables are drilled alone in every tone.
            let weight = if is_alone { 0.0 } else { weight };
            let ratios = self.prior.log_ratios(&syllable.phones, None);
            SyllableLogits {
                pitch: balanced(&pitch, at),
                encoder: encoder.as_ref().map(|logits| balanced(logits, at)),
                habit: ratios.iter().zip(&overall).map(|(ratio, share)| share + weight * ratio).collect(),
                voiced_frames: passage[at].voiced_frames(),
                is_alone,
            }
        };
        syllables.iter().enumerate().map(describe).collect()
    }
}
