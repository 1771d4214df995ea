//! Content verification (Xu, Fig. 1): is this the prompt at all, however badly it is said?

use std::fmt;
use std::ops::Range;

use fastrand::Rng;
use ndarray::{Array2, arr2};
use serde::{Deserialize, Serialize};

use super::align::{AlignedPhone, Alignment, Costs, align};
use super::aligner::{Aligner, Alignments, chosen_readings};
use super::frame_scores::{FrameScores, is_speech};
use super::miscues::{Miscues, PIECE_FRAMES, Piece};
use super::states::States;
use crate::Result;
use crate::frontend::features::MAX_SYLLABLE_SECONDS;
use crate::learning::mlp::{ClassificationSet, Mlp, MlpConfig};
use crate::learning::rows::{RowSlices, from_values, select_rows};
use crate::learning::statistics::{highest, highest_in, quantile};
use crate::phonology::{Pack, Unit};
use crate::progress::Silent;

// The numbers in this file were set by hand.
const SILENT_DECIBELS: f32 = -70.0;
/// Speech rises above its quiet frames by far more than this.
const STEADY_DECIBELS: f32 = 6.0;
/// A clip of one syllable may vary less, but only a machine holds its level within this.
const MACHINE_DECIBELS: f32 = 1.0;
const QUIET_QUANTILE: f32 = 0.05;
const MIN_SPEECH_FRAMES: usize = 4;
/// A shorter prompt said wrong is a mispronunciation, not another sentence.
pub const MIN_PHONES: usize = 5;
/// A reading is partial if it starts late or stops early by this share of the phones, or lacks `MAX_SKIPPED_SHARE` in all.
const MAX_UNREACHED_SHARE: f32 = 0.3;
const MAX_SKIPPED_SHARE: f32 = 0.6;
/// So is one that skips this share, and `MIN_BROKEN_OFF_UNITS` or more, straight to the last unit.
const MAX_BROKEN_OFF_SHARE: f32 = 0.4;
const MIN_BROKEN_OFF_UNITS: usize = 3;
/// Any long speech holds a stretch that is somewhat like the prompt. A reading that was picked out of more than
/// `MAX_IGNORED_FRAMES` of other speech loses this much of its logit.
const PICKED_OUT_COST: f32 = 3.0;
const MAX_IGNORED_FRAMES: usize = 10;
/// These costs tell the verifier how much of the prompt was spoken.
const COVERAGE: Costs = Costs { omit_unit: 0.0, omit_unit_phone: 6.0, ..Costs::STRICT };
/// No frame counts as worse than this far below its likeliest state.
const MAX_FRAME_COST: f32 = 8.0;
/// A phone was found where its best frame is within this of the likeliest state.
const MAX_FOUND_COST: f32 = 1.0;
/// The network learns that length speaks for a prompt, and would pass any minutes of speech. With more frames of speech
/// than this, a reading must also pass at the length of a sentence.
const MAX_LEARNED_FRAMES: f32 = 750.0;
const SENTENCE_FRAMES: f32 = 300.0;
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
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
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
        let is_short = scores.seconds(scores.frames()) <= MAX_SYLLABLE_SECONDS;
        // The first frame may begin before the recording does.
        let quiet = quantile(&scores.loudness[usize::from(scores.frames() > 1)..], QUIET_QUANTILE);
        if !scores.has_voice || loudest - quiet < if is_short { MACHINE_DECIBELS } else { STEADY_DECIBELS } {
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
            let best = highest_in(row);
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
struct MatchFeatures {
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

    /// Of the frames of `pieces`. `tolerant` is from [`Aligner::tolerant`].
    fn new(states: &States, scores: &FrameScores, tolerant: &Array2<f32>, units: &[Unit], pieces: &[Piece]) -> Self {
        let (mut forced, mut chance, mut speech_frames) = (0.0, 0.0, 0.0);
        let (mut peaks, mut all_phones) = (Vec::new(), 0);
        for (own, frames) in stretches(units.len(), pieces, scores.frames()) {
            let (units, rows) = (&units[own], |matrix: &Array2<f32>| select_rows(matrix, &frames));
            let coverage = align(states, &rows(tolerant), units, &[], COVERAGE).unwrap_or_default();
            let likelihoods = RelativeLikelihoods::new(states, rows(&scores.states));
            let spoken = spoken_units(units, &coverage);
            forced += likelihoods.forced(&spoken) * likelihoods.speech_frames;
            chance += likelihoods.chance(&decoys(&spoken)) * likelihoods.speech_frames;
            speech_frames += likelihoods.speech_frames;
            peaks.extend(coverage.phones.iter().filter(|it| !it.frames.is_empty()).map(|it| likelihoods.peak(it)));
            all_phones += coverage.phones.len();
        }
        let spoken_phones = peaks.len().max(1) as f32;
        Self {
            forced: forced / speech_frames,
            chance: chance / speech_frames,
            found_share: peaks.iter().filter(|&&peak| peak > -MAX_FOUND_COST).count() as f32 / spoken_phones,
            mean_peak: peaks.iter().sum::<f32>() / spoken_phones,
            spoken_phones,
            speech_frames,
            coverage: spoken_phones / all_phones.max(1) as f32,
        }
    }

    /// Those of a long reading, as if it were one sentence that fits as well.
    fn as_sentence(&self) -> Option<Self> {
        let spoken_phones = self.spoken_phones * SENTENCE_FRAMES / self.speech_frames;
        (self.speech_frames > MAX_LEARNED_FRAMES).then_some(Self {
            spoken_phones,
            speech_frames: SENTENCE_FRAMES,
            ..*self
        })
    }

    /// Stored verifiers depend on this order.
    fn inputs(&self) -> [f32; Self::INPUTS] {
        let Self { forced, chance, found_share, mean_peak, spoken_phones, speech_frames, coverage } = *self;
        [forced, chance, forced - chance, found_share, mean_peak, spoken_phones.ln(), speech_frames.ln(), coverage]
    }
}

/// The pieces with all the frames around them.
fn widened(pieces: &[Piece], frames: usize) -> Vec<Piece> {
    let ends = pieces.iter().skip(1).map(|next| next.frames.start).chain([frames]);
    let mut start = 0;
    let widen = |(piece, end): (&Piece, usize)| Piece {
        units: piece.units.clone(),
        frames: std::mem::replace(&mut start, end)..end,
    };
    pieces.iter().zip(ends).map(widen).collect()
}

/// The units and frames of the pieces, in stretches of some 30 s. Without pieces, all frames are one stretch.
fn stretches(units: usize, pieces: &[Piece], frames: usize) -> Vec<(Range<usize>, Vec<usize>)> {
    let (mut stretches, mut heard, mut first_unit) = (Vec::new(), Vec::new(), 0);
    for (index, piece) in pieces.iter().enumerate() {
        heard.extend(piece.frames.clone());
        if heard.len() >= PIECE_FRAMES && frames - piece.frames.end >= PIECE_FRAMES && index + 1 < pieces.len() {
            stretches.push((first_unit..piece.units.end, std::mem::take(&mut heard)));
            first_unit = piece.units.end;
        }
    }
    stretches.push((first_unit..units, if pieces.is_empty() { (0..frames).collect() } else { heard }));
    stretches
}

/// The readings that `alignment` chose, of the units that have frames.
fn spoken_units(units: &[Unit], alignment: &Alignment) -> Vec<Unit> {
    let mut spoken = chosen_readings(units, alignment);
    alignment.phones.iter().filter(|it| it.frames.is_empty()).for_each(|it| spoken[it.unit].phones.clear());
    spoken.retain(|unit| !unit.phones.is_empty());
    spoken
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
        let tolerant = aligner.tolerant(&scores.states);
        // The network learns from whole recordings, which only a long one needs pieces for.
        let is_long = scores.frames() > 2 * PIECE_FRAMES;
        let pieces = if is_long {
            widened(&aligner.miscues(&tolerant, units, &[])?.pieces, scores.frames())
        } else {
            Vec::new()
        };
        Some(Self { features: MatchFeatures::new(&aligner.states, scores, &tolerant, units, &pieces), prompt })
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
        let logits = |prompt| under(prompt).map(|trial| verifier.logit(&trial.features)).collect::<Vec<_>>();
        let above_others = quantile(&logits(TrialPrompt::Other), 1.0 - FALSE_ACCEPTANCE_RATE);
        // Heavy accents lower the threshold. Swapped prompts must not, or they would pass.
        let mut own = logits(TrialPrompt::Own);
        own.extend(logits(TrialPrompt::Doubted).into_iter().filter(|&logit| logit > 0.0));
        let below_own = quantile(&own, MAX_FALSE_REJECTION_RATE);
        verifier.threshold = above_others.min(below_own);
        Ok(Some(verifier))
    }

    /// The logit of the probability that the sound is the prompt, by its judged reading or by all of it.
    pub fn match_logit(&self, states: &States, scores: &FrameScores, units: &[Unit], alignments: &Alignments) -> f32 {
        let Alignments { tolerant, miscues: Miscues { pieces, extra, .. }, .. } = alignments;
        let logit = |pieces: &[Piece]| self.logit(&MatchFeatures::new(states, scores, tolerant, units, pieces));
        let read: usize = pieces.iter().map(|piece| piece.frames.len()).sum();
        if read == scores.frames() {
            return logit(pieces);
        }
        let other: usize = extra.iter().filter(|it| !it.is_reading).map(|it| it.frames.len()).sum();
        let cost = if other > MAX_IGNORED_FRAMES { PICKED_OUT_COST } else { 0.0 };
        // What was passed over may be a heavy accent's own words.
        (logit(pieces) - cost).max(logit(&widened(pieces, scores.frames())))
    }

    fn logit(&self, features: &MatchFeatures) -> f32 {
        let logit = |features: &MatchFeatures| {
            let logits = self.network.apply(arr2(&[features.inputs()]));
            logits[[0, 1]] - logits[[0, 0]]
        };
        let as_sentence = features.as_sentence().map(|it| logit(&it));
        as_sentence.filter(|&it| it < self.threshold).unwrap_or_else(|| logit(features))
    }

    pub fn rejects(&self, match_logit: f32, alignments: &Alignments) -> bool {
        alignments.scoring.phones.len() >= MIN_PHONES && match_logit < self.threshold
    }
}

/// Rejects a reading that leaves out much of the prompt. One that skips a line and goes on is whole enough.
pub fn partial(scoring: &Alignment) -> Option<Rejection> {
    let (phones, spoken, of) = (&scoring.phones, scoring.spoken(), scoring.phones.len());
    let lacks = |missing: usize, share: f32| missing as f32 >= share * of as f32;
    let missing_among = |phones: &[AlignedPhone]| phones.iter().filter(|it| it.frames.is_empty()).count();
    let said = phones.iter().filter(|it| !it.frames.is_empty());
    let from_unit = |unit: usize| phones.partition_point(|it| it.unit < unit);
    // The stump of a word at which a reading breaks off may sound like the prompt's last word.
    let last_said = |before: usize| said.clone().rfind(|it| it.unit < before).map_or(0, |it| from_unit(it.unit + 1));
    let unreached = said.clone().next().map_or(0, |it| from_unit(it.unit)) + of - last_said(usize::MAX);
    let ending = &phones[last_said(phones.last()?.unit)..];
    let is_long_skip = ending.chunk_by(|a, b| a.unit == b.unit).count() > MIN_BROKEN_OFF_UNITS;
    let is_partial = lacks(unreached, MAX_UNREACHED_SHARE)
        || (is_long_skip && lacks(missing_among(ending), MAX_BROKEN_OFF_SHARE))
        || lacks(of - spoken, MAX_SKIPPED_SHARE);
    is_partial.then_some(Rejection::Partial { spoken, of })
}
