//! How often each syllable has each tone in the training speech.
//!
//! A network that knows the syllable learns these habits instead of listening. So the networks are trained with the
//! habit already added to their outputs, which leaves them only what the sound says beyond it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::phonology::PhoneId;

#[derive(Clone, Serialize, Deserialize)]
pub struct TonePrior {
    /// Each tone's share of all syllables.
    overall: Vec<f32>,
    counts: BTreeMap<Vec<PhoneId>, Vec<f32>>,
}

impl TonePrior {
    pub fn count<'a>(tones: usize, syllables: impl Iterator<Item = (&'a [PhoneId], usize)>) -> Self {
        let (mut overall, mut counts) = (vec![1.0; tones], BTreeMap::new());
        for (phones, tone) in syllables {
            counts.entry(phones.to_vec()).or_insert_with(|| vec![0.0; tones])[tone] += 1.0;
            overall[tone] += 1.0;
        }
        let total: f32 = overall.iter().sum();
        Self { overall: overall.iter().map(|count| count / total).collect(), counts }
    }

    pub fn tones(&self) -> usize {
        self.overall.len()
    }

    /// For each tone, the log of how much more often this syllable has it than syllables at large.
    /// A training example leaves out its own tone, which it must not count on.
    pub fn log_ratios(&self, phones: &[PhoneId], own: Option<usize>) -> Vec<f32> {
        let Some(counts) = self.counts.get(phones) else { return vec![0.0; self.tones()] };
        let total = counts.iter().sum::<f32>() - f32::from(own.is_some());
        // However often a syllable was seen, a learner may give it any tone.
        let unseen = 2.0 + 0.03 * total;
        let ratio = |(tone, (count, share)): (usize, (&f32, &f32))| {
            (((count - f32::from(own == Some(tone))) / share + unseen) / (total + unseen)).ln()
        };
        counts.iter().zip(&self.overall).enumerate().map(ratio).collect()
    }
}
