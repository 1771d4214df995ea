//! Content verification (Xu, Fig. 1): is this the prompt at all, however badly it is said?

use std::fmt;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::align::{Costs, align};
use super::aligner::{Aligner, Alignments, chosen_readings, is_partial};
use super::frame_scores::FrameScores;
use crate::Result;
use crate::learning::mlp::{ClassificationSet, Mlp, MlpConfig};
use crate::learning::rows::{RowSlices, from_values};
use crate::learning::statistics::{highest, quantile};
use crate::phonology::{Pack, Unit};
use crate::progress::Silent;

const SILENT_DECIBELS: f32 = -70.0;
/// Speech rises and falls by far more than this.
const STEADY_DECIBELS: f32 = 6.0;
const MIN_SPEECH_FRAMES: usize = 4;
/// A shorter prompt said wrong is a mispronunciation, not another sentence.
const MIN_PHONES: usize = 5;
/// No frame counts as worse than this far below its likeliest state.
const WORST_FRAME: f32 = 8.0;
/// The threshold lets through about this share of other sentences, unless that rejects more of the right ones.
const TOLERATED: f32 = 0.005;
/// The share of phones that a simulated heavy accent changes.
const ACCENT: f32 = 0.35;
const NETWORK: MlpConfig = MlpConfig {
    hidden: &[16],
    epochs: 40,
    batch_size: 64,
    learning_rate: 0.01,
    weight_decay: 0.05,
    input_dropout: 0.0,
    hidden_dropout: 0.0,
};

#[derive(Debug, Clone, PartialEq)]
pub enum Rejection {
    Silence,
    Noise,
    OtherSentence,
    Partial { spoken: usize, of: usize },
    Unreadable(String),
}

impl fmt::Display for Rejection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Silence => write!(f, "the recording is silent"),
            Self::Noise => write!(f, "the recording has noise but no speech"),
            Self::OtherSentence => write!(f, "the speech does not match the prompt"),
            Self::Partial { spoken, of } => write!(f, "only part of the prompt was spoken: {spoken} of {of} sounds"),
            Self::Unreadable(cause) => f.write_str(cause),
        }
    }
}

/// Why there is no speech to verify, if there is none.
pub fn lacks_speech(scores: &FrameScores) -> Option<Rejection> {
    if !scores.loudness.is_empty() {
        let loudest = highest(scores.loudness.iter().copied());
        if loudest < SILENT_DECIBELS {
            return Some(Rejection::Silence);
        }
        if !scores.has_voice || loudest - quantile(&scores.loudness, 0.05) < STEADY_DECIBELS {
            return Some(Rejection::Noise);
        }
    }
    let speech = (0..scores.frames()).filter(|&frame| scores.is_speech(frame)).count();
    (speech < MIN_SPEECH_FRAMES).then_some(Rejection::Noise)
}

/// How well the spoken part of a prompt fits the sound.
pub struct MatchFeatures([f32; 8]);

impl MatchFeatures {
    pub fn new(aligner: &Aligner, scores: &FrameScores, units: &[Unit], alignments: &Alignments) -> Self {
        let phones = &alignments.coverage.phones;
        let mut spoken = chosen_readings(units, &alignments.coverage);
        phones.iter().filter(|it| it.frames.is_empty()).for_each(|it| spoken[it.unit].phones.clear());
        spoken.retain(|unit| !unit.phones.is_empty());
        let mut shortfall = scores.states.clone();
        for row in shortfall.row_slices_mut() {
            let best = highest(row.iter().copied());
            row.iter_mut().for_each(|score| *score = (*score - best).max(-WORST_FRAME));
        }
        let speech = (0..scores.frames()).filter(|&frame| scores.is_speech(frame)).count().max(1) as f32;
        let per_frame = |units: &[Unit]| {
            align(&aligner.states, &shortfall, units, &[], Costs::STRICT).map_or(-WORST_FRAME, |it| it.score / speech)
        };
        // The same phones in another order show what chance alone achieves with this voice.
        let mut decoy = spoken.clone();
        decoy.reverse();
        let reordered = per_frame(&decoy);
        decoy.iter_mut().for_each(|unit| unit.phones.reverse());
        let chance = (reordered + per_frame(&decoy)) / 2.0;
        let forced = per_frame(&spoken);
        let peaks: Vec<f32> = (phones.iter())
            .map(|it| {
                it.frames
                    .clone()
                    .map(|frame| highest(shortfall.row_slice(frame)[aligner.states.of(it.phone)].iter().copied()))
            })
            .map(|frames| frames.fold(-WORST_FRAME, f32::max))
            .collect();
        let count = peaks.len().max(1) as f32;
        let found = peaks.iter().filter(|&&peak| peak > -1.0).count() as f32;
        let said = alignments.coverage.spoken() as f32;
        let depth = peaks.iter().sum::<f32>() + WORST_FRAME * (count - said);
        let said = said.max(1.0);
        Self([forced, chance, forced - chance, found / said, depth / said, said.ln(), speech.ln(), said / count])
    }
}

/// What a held-out utterance teaches the verifier: prompts that it is, and prompts that it is not.
pub fn trials(
    pack: &Pack,
    aligner: &Aligner,
    scores: &FrameScores,
    own: &[Unit],
    others: &[&[Unit]],
    random: &mut Rng,
) -> Vec<(MatchFeatures, Trial)> {
    let mut accented = own.to_vec();
    for phone in accented.iter_mut().flat_map(|unit| &mut unit.phones) {
        if random.f32() < ACCENT {
            *phone = random.choice(pack.confusions(*phone)).unwrap_or(*phone);
        }
    }
    let unfinished = [own, others.first().copied().unwrap_or_default()].concat();
    let prompts = [(own, Trial::Own), (accented.as_slice(), Trial::Altered), (unfinished.as_slice(), Trial::Altered)];
    let prompts = prompts.into_iter().chain(others.iter().map(|&other| (other, Trial::Other)));
    let long_enough = prompts.filter(|(units, _)| units.iter().map(|it| it.phones.len()).sum::<usize>() >= MIN_PHONES);
    long_enough
        .filter_map(|(units, trial)| {
            let alignments = aligner.align(scores, units, &[])?;
            Some((MatchFeatures::new(aligner, scores, units, &alignments), trial))
        })
        .collect()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trial {
    Own,
    /// Its own prompt as if said with a heavy accent, or left unfinished.
    Altered,
    Other,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Verifier {
    network: Mlp,
    /// A match below this is another sentence.
    threshold: f32,
}

impl Verifier {
    /// `None` where the corpus has too few different prompts to learn from.
    pub fn train(trials: &[(MatchFeatures, Trial)], seed: u64) -> Result<Option<Self>> {
        let count = |kind| trials.iter().filter(|(_, trial)| *trial == kind).count();
        if count(Trial::Own).min(count(Trial::Other)) < 30 {
            return Ok(None);
        }
        let values: Vec<f32> = trials.iter().flat_map(|(fit, _)| fit.0).collect();
        let examples = ClassificationSet {
            inputs: from_values(values.len() / trials.len(), values),
            classes: trials.iter().map(|(_, trial)| usize::from(*trial != Trial::Other)).collect(),
            class_count: 2,
        };
        let mut verifier = Self { network: Mlp::train(&examples, NETWORK, seed, &Silent)?, threshold: 0.0 };
        let matches = |kind| -> Vec<f32> {
            trials.iter().filter(|(_, trial)| *trial == kind).map(|(fit, _)| verifier.match_logit(fit)).collect()
        };
        let (own, other) = (matches(Trial::Own), matches(Trial::Other));
        verifier.threshold = quantile(&other, 1.0 - TOLERATED).min(quantile(&own, 1.5 * TOLERATED));
        Ok(Some(verifier))
    }

    /// The log odds that the sound is the prompt.
    pub fn match_logit(&self, fit: &MatchFeatures) -> f32 {
        let outputs = self.network.apply(from_values(fit.0.len(), fit.0.to_vec()));
        outputs[[0, 1]] - outputs[[0, 0]]
    }

    pub fn rejects(&self, match_logit: f32, alignments: &Alignments) -> bool {
        alignments.scoring.phones.len() >= MIN_PHONES && match_logit < self.threshold
    }
}

/// Rejects a reading that leaves out much of the prompt.
pub fn partial(alignments: &Alignments) -> Option<Rejection> {
    let coverage = &alignments.coverage;
    is_partial(coverage).then(|| Rejection::Partial { spoken: coverage.spoken(), of: coverage.phones.len() })
}
