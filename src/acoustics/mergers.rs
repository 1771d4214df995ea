//! Finds training speakers who merge confusable phones, so that the model does not learn their merger as right.
//!
//! The classifier here reads the plain spectrum: an encoder reports the word that was meant, and would clear everyone.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::align::AlignedPhone;
use super::training::{FrameTarget, TrainingUtterance};
use crate::Result;
use crate::frontend::features::part_of;
use crate::learning::folds::fit_held_out;
use crate::learning::mlp::{ClassificationSet, Mlp, MlpConfig};
use crate::learning::rows::{RowSlices, from_values};
use crate::learning::statistics::{mean_row, quantile};
use crate::phonology::{AttributeId, Pack, PhoneId};
use crate::progress::Progress;

// The numbers in this file were set by hand.
const NETWORK: MlpConfig = MlpConfig {
    hidden: &[256],
    epochs: 6,
    batch_size: 256,
    learning_rate: 0.004,
    weight_decay: 0.05,
    input_dropout: 0.1,
    hidden_dropout: 0.1,
};
/// The spectrum is averaged over this many parts of a phone.
const PARTS: usize = 4;
/// This many frames are read after the phone, since a consonant's place shows in the vowel.
const FOLLOWING_FRAMES: usize = 2;
/// A speaker merges where the other side wins at least this share of the tokens, and this many standard deviations
/// more than is usual.
const MIN_MERGED_SHARE: f32 = 0.25;
const MIN_Z_SCORE: f32 = 2.0;
const MIN_TOKENS: usize = 4;
/// The classifier is taken to err on at least this share of the usual speaker's tokens.
const MIN_CHANCE_SHARE: f32 = 0.03;

/// A speaker whose `phones` were left out of training.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Merger {
    pub speaker: String,
    pub pattern: String,
    pub phones: Vec<PhoneId>,
}

/// One direction of a pattern, such as retroflexes said flat: each target with what is said for it.
struct Shift<'a> {
    pattern: &'a str,
    rivals: BTreeMap<PhoneId, Vec<PhoneId>>,
}

/// A speaker has few tokens of one phone, so a pattern's substitutions that lose the same attribute are judged together.
fn shifts(pack: &Pack) -> Vec<Shift<'_>> {
    let mut shifts: BTreeMap<(usize, Option<AttributeId>), Shift> = BTreeMap::new();
    for (index, pattern) in pack.patterns.iter().enumerate() {
        let lost = |target, heard| {
            pack.phone(target).attributes.iter().copied().filter(move |it| !pack.phone(heard).attributes.contains(it))
        };
        let times_lost = |attribute: &AttributeId| {
            pattern.substitutions.iter().filter(|it| lost(it.target, it.heard).any(|lost| lost == *attribute)).count()
        };
        for substitution in pattern.substitutions.iter().filter(|it| !pack.same_sound(it.target, it.heard)) {
            let key = (index, lost(substitution.target, substitution.heard).max_by_key(times_lost));
            let shift = shifts.entry(key).or_insert_with(|| Shift { pattern: &pattern.name, rivals: BTreeMap::new() });
            shift.rivals.entry(substitution.target).or_default().push(substitution.heard);
        }
    }
    shifts.into_values().collect()
}

/// A token that is presumed to be good.
struct Example<'a> {
    speaker: &'a str,
    fold: usize,
    phone: PhoneId,
    input: Vec<f32>,
}

/// A token with each phone's log likelihood, from a classifier that did not see its speaker.
struct Classified<'a> {
    speaker: &'a str,
    phone: PhoneId,
    likelihoods: Vec<f32>,
}

/// How many of one speaker's tokens a rival phone won.
#[derive(Default)]
struct Tally {
    lost: usize,
    tokens: usize,
}

impl Tally {
    fn lost_share(&self) -> f32 {
        self.lost as f32 / self.tokens as f32
    }

    /// The classifier errs too, so a merger has to stand out from what chance gives the usual speaker.
    fn is_merger(&self, chance_share: f32) -> bool {
        let deviation = (chance_share * (1.0 - chance_share) / self.tokens as f32).sqrt();
        self.lost_share() >= MIN_MERGED_SHARE.max(chance_share + MIN_Z_SCORE * deviation)
    }
}

pub fn find(
    pack: &Pack,
    utterances: &[TrainingUtterance],
    folds: usize,
    seed: u64,
    progress: &dyn Progress,
) -> Result<Vec<Merger>> {
    let examples: Vec<Example> = utterances.par_iter().flat_map_iter(examples).collect();
    progress.start("Looking for speakers who merge phones", (examples.len() * (folds - 1) * NETWORK.epochs) as u64);
    let by_fold = fit_held_out(folds, |fold| classify_fold(pack, &examples, fold, seed + fold as u64, progress))?;
    let classified = by_fold.into_iter().flatten().collect_vec();
    Ok(shifts(pack).iter().flat_map(|shift| mergers_of(shift, &classified)).collect())
}

/// Keeps the tokens of merged phones from teaching their phone.
pub fn exclude(mergers: &[Merger], utterance: &mut TrainingUtterance) {
    let merged = merged_phones(mergers, utterance.speaker());
    for (target, aligned) in utterance.targets.iter_mut().zip(&utterance.alignment.phones) {
        if *target == FrameTarget::Good && merged.contains(&aligned.phone) {
            *target = FrameTarget::Unusable;
        }
    }
}

pub fn merged_phones(mergers: &[Merger], speaker: &str) -> Vec<PhoneId> {
    mergers.iter().filter(|merger| merger.speaker == speaker).flat_map(|merger| merger.phones.clone()).collect()
}

fn examples<'a>(utterance: &TrainingUtterance<'a>) -> Vec<Example<'a>> {
    let spectrum = utterance.features.log_mel.matrix(utterance.features.frames());
    let voice = mean_row(&spectrum, utterance.alignment.phones.iter().flat_map(|aligned| aligned.frames.clone()));
    let example = |aligned: &AlignedPhone| Example {
        speaker: utterance.speaker(),
        fold: utterance.fold,
        phone: aligned.phone,
        input: input(&spectrum, &voice, &aligned.frames),
    };
    utterance.phones().filter(|&(_, target)| target == FrameTarget::Good).map(|(aligned, _)| example(aligned)).collect()
}

/// The spectrum along a phone, beside the utterance's mean, which tells the voice and the microphone.
fn input(spectrum: &Array2<f32>, voice: &[f32], frames: &Range<usize>) -> Vec<f32> {
    let following = frames.end..(frames.end + FOLLOWING_FRAMES).min(spectrum.nrows());
    let mut input = Vec::with_capacity((PARTS + 2) * voice.len() + 1);
    for stretch in (0..PARTS).map(|part| part_of(frames, part, PARTS)).chain([following]) {
        input.extend(mean_row(spectrum, stretch).iter().zip(voice).map(|(value, mean)| value - mean));
    }
    input.extend(voice);
    input.push((1.0 + frames.len() as f32).ln());
    input
}

/// Trains on the other folds, and classifies this one.
fn classify_fold<'a>(
    pack: &Pack,
    examples: &[Example<'a>],
    fold: usize,
    seed: u64,
    progress: &dyn Progress,
) -> Result<Vec<Classified<'a>>> {
    let (held_out, seen): (Vec<&Example>, Vec<&Example>) = examples.iter().partition(|example| example.fold == fold);
    if held_out.is_empty() || seen.is_empty() {
        return Ok(Vec::new());
    }
    let inputs = |examples: &[&Example]| {
        from_values(examples[0].input.len(), examples.iter().flat_map(|example| &example.input).copied().collect())
    };
    let classes = seen.iter().map(|example| example.phone.index()).collect_vec();
    let mut counts = vec![1.0_f32; pack.phones.len()];
    classes.iter().for_each(|&class| counts[class] += 1.0);
    let dataset = ClassificationSet { inputs: inputs(&seen), classes, class_count: counts.len() };
    let logits = Mlp::train(&dataset, NETWORK, seed, progress)?.apply(inputs(&held_out));
    let classified = held_out.iter().zip(logits.row_slices()).map(|(example, logits)| Classified {
        speaker: example.speaker,
        phone: example.phone,
        likelihoods: logits.iter().zip(&counts).map(|(logit, count)| logit - count.ln()).collect(),
    });
    Ok(classified.collect())
}

fn mergers_of(shift: &Shift, classified: &[Classified]) -> Vec<Merger> {
    let mut tallies: BTreeMap<&str, Tally> = BTreeMap::new();
    for Classified { speaker, phone, likelihoods } in classified {
        let Some(rivals) = shift.rivals.get(phone) else { continue };
        let tally = tallies.entry(speaker).or_default();
        tally.tokens += 1;
        tally.lost += usize::from(rivals.iter().any(|rival| likelihoods[rival.index()] > likelihoods[phone.index()]));
    }
    tallies.retain(|_, tally| tally.tokens >= MIN_TOKENS);
    if tallies.is_empty() {
        return Vec::new();
    }
    let chance_share = quantile(&tallies.values().map(Tally::lost_share).collect_vec(), 0.5).max(MIN_CHANCE_SHARE);
    tallies.retain(|_, tally| tally.is_merger(chance_share));
    let merger = |speaker: &str| Merger {
        speaker: speaker.to_owned(),
        pattern: shift.pattern.to_owned(),
        phones: shift.rivals.keys().copied().collect(),
    };
    tallies.into_keys().map(merger).collect()
}
