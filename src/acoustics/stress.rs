//! Which syllable of each word was stressed. The network hears how prominent a syllable is beside the word's others.
//! It is told no phone, and no features of the encoder, which would know the word.

mod cues;
mod dataset;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::cues::Word;
use self::dataset::Example;
use super::scores::Spoken;
use super::training::TrainingUtterance;
use crate::Result;
use crate::learning::folds::{CrossFitted, left_out};
use crate::learning::mlp::{Mlp, MlpConfig};
use crate::learning::rows::RowSlices;
use crate::learning::statistics::{highest, quantile};
use crate::phonology::{Pack, RightStress};
use crate::progress::Progress;

/// It was chosen on the training speakers of speechocean762 and `english-native`.
const NETWORK: MlpConfig = MlpConfig {
    hidden: &[32],
    epochs: 10,
    batch_size: 256,
    learning_rate: 0.01,
    weight_decay: 0.1,
    input_dropout: 0.0,
    hidden_dropout: 0.2,
};
// These numbers were set by hand.
/// With fewer words there is no model of stress: the rarest findings could not be calibrated.
const MIN_WORDS: usize = 500;
/// The shares of held-out training words whose margins lie above the two lines of [`StressModel`].
const DOUBTFUL_SHARE: f32 = 0.04;
const SURE_SHARE: f32 = 0.01;
/// Where stress is always plain, the quantiles lie on the right side. A finding still needs another syllable to lead.
const MIN_DOUBTFUL_MARGIN: f32 = 1.0;
const MIN_STEP_TO_SURE: f32 = 1.5;

#[derive(Clone, Serialize, Deserialize)]
pub struct StressModel {
    networks: CrossFitted<Mlp>,
    /// A margin is the lead, in logits, of the most prominent wrong syllable over the most prominent right one.
    doubtful_margin: f32,
    sure_margin: f32,
}

/// Syllables are counted from 0 in the reading that was said.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HeardStress {
    pub heard: usize,
    /// The syllable with the word's usual stress.
    pub expected: usize,
    /// How wrong the stress is: 0 where doubt begins, 1 where it ends, and below 0 for a right one.
    pub excess: f32,
}

impl StressModel {
    /// `None` for a language without stress, for too few words, or for speakers too few to hold some out.
    pub fn fit(
        pack: &Pack,
        utterances: &[TrainingUtterance],
        folds: usize,
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<Option<Self>> {
        if !pack.has_stress() {
            return Ok(None);
        }
        let examples: Vec<Example> = utterances.par_iter().flat_map_iter(|it| dataset::examples(pack, it)).collect();
        Self::train(&examples, folds, seed, progress)
    }

    fn train(examples: &[Example], folds: usize, seed: u64, progress: &dyn Progress) -> Result<Option<Self>> {
        let without = |fold| examples.iter().filter(|it| Some(it.fold) != fold).collect_vec();
        if folds == 0 || left_out(folds).any(|fold| without(fold).len() < MIN_WORDS) {
            return Ok(None);
        }
        let sets = left_out(folds).map(|fold| dataset::syllables(&without(fold), seed)).collect_vec();
        progress
            .start("Learning word stress", sets.iter().map(|set| (NETWORK.epochs * set.classes.len()) as u64).sum());
        let train = |fold: Option<usize>| Mlp::train(&sets[fold.map_or(0, |fold| fold + 1)], NETWORK, seed, progress);
        let networks = CrossFitted::fit(folds, train)?;
        let held_out = |it: &Example| margin(&prominences(networks.for_fold(Some(it.fold)), &it.word), &it.right);
        let margins = examples.iter().filter_map(held_out).collect_vec();
        if margins.len() < MIN_WORDS {
            return Ok(None);
        }
        let doubtful_margin = quantile(&margins, 1.0 - DOUBTFUL_SHARE).max(MIN_DOUBTFUL_MARGIN);
        let sure_margin = quantile(&margins, 1.0 - SURE_SHARE).max(doubtful_margin + MIN_STEP_TO_SURE);
        Ok(Some(Self { networks, doubtful_margin, sure_margin }))
    }

    pub fn for_new_speakers(self) -> Self {
        Self { networks: self.networks.for_new_speakers(), ..self }
    }

    /// By unit; `None` where no syllable that was said could be the wrong one, or the right one is not known.
    pub fn hear(&self, spoken: &Spoken) -> Vec<Option<HeardStress>> {
        let mut by_unit = vec![None; spoken.units.len()];
        for (unit, word, right) in cues::words(spoken) {
            by_unit[unit] = self.hear_word(&word, &right, spoken.fold);
        }
        by_unit
    }

    fn hear_word(&self, word: &Word, right: &RightStress, fold: Option<usize>) -> Option<HeardStress> {
        let prominences = prominences(self.networks.for_fold(fold), word);
        Some(HeardStress {
            heard: prominences.iter().position_max_by(|a, b| a.total_cmp(b))?,
            expected: right.usual,
            excess: (margin(&prominences, right)? - self.doubtful_margin) / (self.sure_margin - self.doubtful_margin),
        })
    }
}

/// For each syllable, the logit that it is the stressed one.
fn prominences(network: &Mlp, word: &Word) -> Vec<f32> {
    network.apply(word.inputs()).row_slices().map(|logits| logits[1] - logits[0]).collect()
}

fn margin(prominences: &[f32], right: &RightStress) -> Option<f32> {
    let lead = |is_right: bool| {
        highest(prominences.iter().enumerate().filter(|it| right.accepts(it.0) == is_right).map(|it| *it.1))
    };
    Some(lead(false) - lead(true)).filter(|margin| margin.is_finite())
}
