//! How often each syllable has each tone in the training speech.
//!
//! A network that knows the syllable learns this prior and ignores the sound. So the networks are trained with the
//! prior already added to their logits, which leaves them only what the sound says beyond it.
//! The prior may then help to name a tone. It is never evidence for or against one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::phonology::PhoneId;

/// However often a syllable was seen, a learner may give it any tone. So its counts are smoothed by this many
/// syllables with the overall shares, and by `SMOOTHING_SHARE` of its own number. Both were set by hand.
const SMOOTHING_COUNT: f32 = 2.0;
const SMOOTHING_SHARE: f32 = 0.03;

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

    /// The log of each tone's share of all syllables.
    pub fn log_shares(&self) -> Vec<f32> {
        self.overall.iter().map(|share| share.ln()).collect()
    }

    /// For each tone, the log of how much more often this syllable has it than syllables at large.
    /// A training example leaves out its own tone, which it must not count on.
    pub fn log_ratios(&self, phones: &[PhoneId], own: Option<usize>) -> Vec<f32> {
        let Some(counts) = self.counts.get(phones) else { return vec![0.0; self.tones()] };
        let total = counts.iter().sum::<f32>() - f32::from(own.is_some());
        let smoothing = SMOOTHING_COUNT + SMOOTHING_SHARE * total;
        let log_ratio = |tone: usize| {
            let count = counts[tone] - f32::from(own == Some(tone));
            ((count / self.overall[tone] + smoothing) / (total + smoothing)).ln()
        };
        (0..self.tones()).map(log_ratio).collect()
    }
}
