//! Two networks that listen for a syllable's tone: one to the pitch track, one to a shallow layer of the encoder.

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::contour::{Perturbation, Syllable, contours};
use super::dataset::{EncoderDataset, PERTURBATIONS, PitchDataset, ToneDataset, ToneUtterance};
use super::inputs::{ENCODER_PARTS, Inventory, write_encoder, write_pitch};
use super::prior::TonePrior;
use crate::Result;
use crate::frontend::features::Features;
use crate::learning::mlp::{Mlp, MlpConfig};
use crate::learning::rows::RowSlices;
use crate::progress::Progress;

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

    /// A row of log odds for each syllable, with a column for each tone.
    pub fn logits(&self, features: &Features, syllables: &[Syllable]) -> Array2<f32> {
        let passage = contours(&features.pitch, syllables);
        let apply = |network: &Mlp, width: usize, write: &dyn Fn(usize, &mut [f32])| {
            let mut inputs = Array2::zeros((syllables.len(), width));
            inputs.row_slices_mut().enumerate().for_each(|(at, row)| write(at, row));
            network.apply(inputs)
        };
        let mut logits = apply(&self.pitch, self.inventory.pitch_inputs(), &|at, row| {
            write_pitch(&passage, at, Perturbation::NONE, &syllables[at], row);
        });
        if let Some(network) = &self.encoder {
            let second = apply(network, ENCODER_PARTS * features.main.width(), &|at, row| {
                write_encoder(&features.main, &syllables[at], row);
            });
            // The encoder's network has heard few voices say a syllable alone.
            let trust = if syllables.len() == 1 { 0.2 } else { 0.5 };
            logits.iter_mut().zip(second).for_each(|(logits, second)| *logits = 0.6 * *logits + trust * second);
        }
        for (row, syllable) in logits.row_slices_mut().zip(syllables) {
            // A hurried syllable hardly carries its tone, so habit helps to name it. A slow one is judged by its sound.
            let weight = (1.1 - 0.06 * syllable.rime.len() as f32).clamp(0.0, 1.0);
            let log_ratios = self.prior.log_ratios(&syllable.phones, None);
            row.iter_mut().zip(log_ratios).for_each(|(logits, log_ratios)| *logits += weight * log_ratios);
        }
        logits
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::audio::pitch::Track;
    use crate::phonology::PhoneId;
    use crate::progress::Silent;

    /// A voice of its own height says level, rising and falling syllables, each given as its phone and its tone.
    fn spoken(syllables: &[(u16, usize)], random: &mut Rng) -> (Features, Vec<Syllable>) {
        let (base, frames) = (90.0 + 200.0 * random.f32(), random.usize(14..20));
        let mut hertz = Vec::new();
        for (_, tone) in syllables {
            let octaves = |at: usize| [0.0, 0.5, -0.5][*tone] * (at as f32 / (2 * frames) as f32 - 0.5);
            hertz.extend((0..2 * frames).map(|at| base * (octaves(at) + 0.03 * random.f32()).exp2()));
        }
        let pitch = Track { clarity: vec![0.9; hertz.len()], level: vec![0.0; hertz.len()], hertz };
        let place = |(at, (phone, _)): (usize, &(u16, usize))| Syllable {
            phones: vec![PhoneId(*phone)],
            start: at * frames,
            rime: at * frames..(at + 1) * frames,
        };
        (Features { pitch, ..Features::default() }, syllables.iter().enumerate().map(place).collect())
    }

    #[test]
    fn hears_the_pitch_although_training_gave_each_syllable_mostly_one_tone() {
        let mut random = Rng::with_seed(1);
        let mut habitual = || {
            let phone = random.u16(..3);
            (phone, if random.f32() < 0.15 { random.usize(..3) } else { phone.into() })
        };
        let texts: Vec<Vec<_>> = (0..60).map(|_| (0..6).map(|_| habitual()).collect()).collect();
        let said: Vec<_> = texts.iter().map(|text| spoken(text, &mut random)).collect();
        let utterances: Vec<ToneUtterance> = (texts.iter().zip(&said))
            .map(|(text, (features, syllables))| {
                let tones = text.iter().map(|(_, tone)| vec![*tone]).collect();
                ToneUtterance { speaker: "", fold: 0, features, syllables: syllables.clone(), tones }
            })
            .collect();
        let utterances: Vec<&ToneUtterance> = utterances.iter().collect();
        let classifier =
            ToneClassifier::train(Inventory { tones: 3, phones: 3 }, &utterances, false, 0, &Silent).unwrap();

        for text in [&[(0, 2), (1, 0), (2, 1), (0, 0), (1, 2)][..], &[(2, 1)], &[]] {
            let (features, syllables) = spoken(text, &mut random);
            let logits = classifier.logits(&features, &syllables);
            assert_eq!(logits.nrows(), text.len());
            assert!(
                logits.row_slices().zip(text).all(|(row, (_, tone))| row.iter().all(|it| *it <= row[*tone])),
                "{logits:?}"
            );
        }
    }
}
