//! Content verification (Xu, Fig. 1): is this the prompt at all, however badly it is said?

use std::fmt;

use fastrand::Rng;
use ndarray::{Array2, arr2};
use serde::{Deserialize, Serialize};

use super::align::{AlignedPhone, Costs, align};
use super::aligner::{Aligner, Alignments, chosen_readings, is_partial};
use super::frame_scores::{FrameScores, is_speech};
use super::states::States;
use crate::Result;
use crate::learning::mlp::{ClassificationSet, Mlp, MlpConfig};
use crate::learning::rows::{RowSlices, from_values};
use crate::learning::statistics::{highest, quantile};
use crate::phonology::{Pack, Unit};
use crate::progress::Silent;

// The numbers in this file were set by hand.
const SILENT_DECIBELS: f32 = -70.0;
/// Speech rises above its quiet frames by far more than this.
const STEADY_DECIBELS: f32 = 6.0;
const QUIET_QUANTILE: f32 = 0.05;
const MIN_SPEECH_FRAMES: usize = 4;
/// A shorter prompt said wrong is a mispronunciation, not another sentence.
pub const MIN_PHONES: usize = 5;
/// No frame counts as worse than this far below its likeliest state.
const MAX_FRAME_COST: f32 = 8.0;
/// A phone was found where its best frame is within this of the likeliest state.
const MAX_FOUND_COST: f32 = 1.0;
/// The threshold lets through about this share of other sentences.
const FALSE_ACCEPTANCE_RATE: f32 = 0.005;
/// It is lowered where it would reject more than this share of the right ones.
const MAX_FALSE_REJECTION_RATE: f32 = 1.5 * FALSE_ACCEPTANCE_RATE;
/// With fewer trials of either kind there is no verifier.
const MIN_TRIALS: usize = 30;
/// A simulated heavy accent changes this share of the phones.
const ACCENTED_SHARE: f32 = 0.35;
const NETWORK: MlpConfig = MlpConfig {
    hidden: &[16],
    epochs: 40,
    batch_size: 64,
    learning_rate: 0.01,
    weight_decay: 0.05,
    input_dropout: 0.0,
    hidden_dropout: 0.0,
};

/// Why a recording does not count as its whole prompt. It displays as a sentence for the learner.
///
/// ```
/// assert_eq!(articula::Rejection::Silence.to_string(), "the recording is silent");
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Rejection {
    /// Nothing is loud enough to be speech.
    Silence,
    /// There is sound, but no voice. A whisper counts as noise.
    Noise,
    /// The speech is not the prompt.
    OtherSentence,
    /// The speaker said only some of the prompt's phones, and those are judged.
    Partial {
        /// The phones that were spoken.
        spoken: usize,
        /// The phones in the prompt.
        of: usize,
    },
    /// The recording could not be scored, for this cause.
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
        if !scores.has_voice || loudest - quantile(&scores.loudness, QUIET_QUANTILE) < STEADY_DECIBELS {
            return Some(Rejection::Noise);
        }
    }
    let speech = (0..scores.frames()).filter(|&frame| scores.is_speech(frame)).count();
    (speech < MIN_SPEECH_FRAMES).then_some(Rejection::Noise)
}

/// State likelihoods relative to each frame's best, which is what a free sequence of phones would score.
pub struct RelativeLikelihoods<'a> {
    states: &'a States,
    scores: Array2<f32>,
    speech_frames: f32,
}

impl<'a> RelativeLikelihoods<'a> {
    pub fn new(states: &'a States, mut scores: Array2<f32>) -> Self {
        let speech_frames = scores.row_slices().filter(|row| is_speech(row)).count().max(1) as f32;
        for row in scores.row_slices_mut() {
            let best = highest(row.iter().copied());
            row.iter_mut().for_each(|score| *score = (*score - best).max(-MAX_FRAME_COST));
        }
        Self { states, scores, speech_frames }
    }

    /// The score of a forced alignment, per frame of speech. It is at most 0.
    pub fn forced(&self, units: &[Unit]) -> f32 {
        let alignment = align(self.states, &self.scores, units, &[], Costs::STRICT);
        alignment.map_or(-MAX_FRAME_COST, |it| it.score / self.speech_frames)
    }

    /// The mean score of a prompt's [`decoys`], which shows what chance alone achieves with this voice.
    pub fn chance(&self, decoys: &[Vec<Unit>]) -> f32 {
        decoys.iter().map(|decoy| self.forced(decoy)).sum::<f32>() / decoys.len() as f32
    }

    /// The best score of any of a phone's states in its frames.
    fn peak(&self, aligned: &AlignedPhone) -> f32 {
        let own = |frame| &self.scores.row_slice(frame)[self.states.of(aligned.phone)];
        highest(aligned.frames.clone().flat_map(own).copied()).max(-MAX_FRAME_COST)
    }
}

/// The same phones in other orders: with the units reversed, and with all phones reversed.
pub fn decoys(units: &[Unit]) -> [Vec<Unit>; 2] {
    let units_reversed: Vec<Unit> = units.iter().rev().cloned().collect();
    let mut phones_reversed = units_reversed.clone();
    phones_reversed.iter_mut().for_each(|unit| unit.phones.reverse());
    [units_reversed, phones_reversed]
}

/// How well the spoken part of a prompt fits the sound.
pub struct MatchFeatures {
    forced: f32,
    chance: f32,
    /// The share of the spoken phones that come near the best state in some frame.
    found_share: f32,
    mean_peak: f32,
    spoken_phones: f32,
    speech_frames: f32,
    /// The share of the prompt's phones that were spoken.
    coverage: f32,
}

impl MatchFeatures {
    const INPUTS: usize = 8;

    pub fn new(aligner: &Aligner, scores: &FrameScores, units: &[Unit], alignments: &Alignments) -> Self {
        let phones = &alignments.coverage.phones;
        let mut spoken_units = chosen_readings(units, &alignments.coverage);
        phones.iter().filter(|it| it.frames.is_empty()).for_each(|it| spoken_units[it.unit].phones.clear());
        spoken_units.retain(|unit| !unit.phones.is_empty());

        let likelihoods = RelativeLikelihoods::new(&aligner.states, scores.states.clone());
        let peaks: Vec<f32> = phones.iter().map(|aligned| likelihoods.peak(aligned)).collect();
        let (all, spoken) = (peaks.len().max(1) as f32, alignments.coverage.spoken() as f32);
        // A phone that was not spoken has the lowest peak, which is taken out of the sum again.
        let peak_sum = peaks.iter().sum::<f32>() + MAX_FRAME_COST * (all - spoken);
        let spoken_phones = spoken.max(1.0);
        Self {
            forced: likelihoods.forced(&spoken_units),
            chance: likelihoods.chance(&decoys(&spoken_units)),
            found_share: peaks.iter().filter(|&&peak| peak > -MAX_FOUND_COST).count() as f32 / spoken_phones,
            mean_peak: peak_sum / spoken_phones,
            spoken_phones,
            speech_frames: likelihoods.speech_frames,
            coverage: spoken_phones / all,
        }
    }

    /// Stored verifiers depend on this order.
    fn inputs(&self) -> [f32; Self::INPUTS] {
        let Self { forced, chance, found_share, mean_peak, spoken_phones, speech_frames, coverage } = *self;
        [forced, chance, forced - chance, found_share, mean_peak, spoken_phones.ln(), speech_frames.ln(), coverage]
    }
}

/// An utterance tried against one prompt.
pub struct Trial {
    features: MatchFeatures,
    prompt: TrialPrompt,
}

impl Trial {
    fn new(aligner: &Aligner, scores: &FrameScores, units: &[Unit], prompt: TrialPrompt) -> Option<Self> {
        if units.iter().map(|unit| unit.phones.len()).sum::<usize>() < MIN_PHONES {
            return None;
        }
        let alignments = aligner.align(scores, units, &[])?;
        Some(Self { features: MatchFeatures::new(aligner, scores, units, &alignments), prompt })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum TrialPrompt {
    Own,
    /// Its own prompt as if said with a heavy accent, or left unfinished.
    Altered,
    Other,
    /// Its own prompt, which screening rejected. It may be another sentence or a very heavy accent.
    Doubted,
}

/// What a held-out utterance teaches the verifier: prompts that it is, and prompts that it is not.
pub fn trials(
    pack: &Pack,
    aligner: &Aligner,
    scores: &FrameScores,
    own: &[Unit],
    others: &[&[Unit]],
    random: &mut Rng,
) -> Vec<Trial> {
    let accented = with_accent(pack, own, random);
    let unfinished = [own, others.first().copied().unwrap_or_default()].concat();
    let mut prompts =
        vec![(own, TrialPrompt::Own), (&accented, TrialPrompt::Altered), (&unfinished, TrialPrompt::Altered)];
    prompts.extend(others.iter().map(|&other| (other, TrialPrompt::Other)));
    prompts.into_iter().filter_map(|(units, prompt)| Trial::new(aligner, scores, units, prompt)).collect()
}

/// The one trial of an utterance that screening rejected.
pub fn doubted_trial(aligner: &Aligner, scores: &FrameScores, own: &[Unit]) -> Option<Trial> {
    Trial::new(aligner, scores, own, TrialPrompt::Doubted)
}

fn with_accent(pack: &Pack, units: &[Unit], random: &mut Rng) -> Vec<Unit> {
    let mut accented = units.to_vec();
    for phone in accented.iter_mut().flat_map(|unit| &mut unit.phones) {
        if random.f32() < ACCENTED_SHARE {
            *phone = random.choice(pack.confusions(*phone)).unwrap_or(*phone);
        }
    }
    accented
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Verifier {
    network: Mlp,
    /// A lower logit means another sentence.
    threshold: f32,
}

impl Verifier {
    /// `None` where the corpus has too few different prompts to learn from.
    pub fn train(trials: &[Trial], seed: u64) -> Result<Option<Self>> {
        let under = |prompt| trials.iter().filter(move |trial| trial.prompt == prompt);
        if under(TrialPrompt::Own).count().min(under(TrialPrompt::Other).count()) < MIN_TRIALS {
            return Ok(None);
        }
        let known = || trials.iter().filter(|trial| trial.prompt != TrialPrompt::Doubted);
        let dataset = ClassificationSet {
            inputs: from_values(MatchFeatures::INPUTS, known().flat_map(|it| it.features.inputs()).collect()),
            classes: known().map(|trial| usize::from(trial.prompt != TrialPrompt::Other)).collect(),
            class_count: 2,
        };
        let mut verifier = Self { network: Mlp::train(&dataset, NETWORK, seed, &Silent)?, threshold: 0.0 };
        let logits = |prompt| under(prompt).map(|trial| verifier.match_logit(&trial.features)).collect::<Vec<_>>();
        let above_others = quantile(&logits(TrialPrompt::Other), 1.0 - FALSE_ACCEPTANCE_RATE);
        // Heavy accents lower the threshold. Swapped prompts must not, or they would pass.
        let mut own = logits(TrialPrompt::Own);
        own.extend(logits(TrialPrompt::Doubted).into_iter().filter(|&logit| logit > 0.0));
        let below_own = quantile(&own, MAX_FALSE_REJECTION_RATE);
        verifier.threshold = above_others.min(below_own);
        Ok(Some(verifier))
    }

    /// The logit of the probability that the sound is the prompt.
    pub fn match_logit(&self, features: &MatchFeatures) -> f32 {
        let logits = self.network.apply(arr2(&[features.inputs()]));
        logits[[0, 1]] - logits[[0, 0]]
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
