//! Which tone each syllable had. The model never sees the tone that the prompt asks for; only [`judge`] does.

mod classifier;
mod contour;
mod dataset;
mod inputs;
mod prior;
#[cfg(test)]
mod tests;
mod verdict;

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::classifier::ToneClassifier;
use self::contour::Syllable;
use self::dataset::ToneUtterance;
use self::inputs::Inventory;
use self::verdict::MIN_RIGHT_POSTERIOR;
pub use self::verdict::{ToneVerdict, judge};
use super::align::AlignedPhone;
use super::aligner::is_vowel;
use super::scores::Spoken;
use super::training::TrainingUtterance;
use crate::Result;
use crate::learning::folds::{CrossFitted, left_out};
use crate::learning::mlp::softmax;
use crate::learning::rows::RowSlices;
use crate::phonology::Pack;
use crate::progress::Progress;

// These numbers were set by hand.
/// With fewer training examples there is no model of tones.
const MIN_EXAMPLES: usize = 100;
/// Calibration flags at most this share of the held-out training syllables.
const MAX_FLAG_RATE: f32 = 0.05;
/// Calibration tries inverse temperatures from 1.2 down, in twentieths.
const CALIBRATION_STEPS: u8 = 24;
const STEPS_PER_UNIT: f32 = 20.0;
/// A model that no other speaker has tested gets about half of the 0.95 that calibration gives on `mandarin-native`.
const UNCALIBRATED_INVERSE_TEMPERATURE: f32 = 0.5;

#[derive(Clone, Serialize, Deserialize)]
pub struct ToneModel {
    #[serde(flatten)]
    classifiers: CrossFitted<ToneClassifier>,
    /// It multiplies the logits, so that one fixed threshold suits every model.
    #[serde(rename = "sharpness")]
    inverse_temperature: f32,
}

#[derive(Debug, Clone)]
pub struct HeardTone {
    /// There is one for each of the pack's tones.
    pub log_posteriors: Vec<f32>,
}

impl ToneModel {
    /// `None` for a language without tones, or too few syllables. Only with `reads_encoder` are the front end's
    /// features read beside the pitch.
    pub fn fit(
        pack: &Pack,
        utterances: &[TrainingUtterance],
        folds: usize,
        reads_encoder: bool,
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<Option<Self>> {
        let accepted = utterances.iter().filter(|it| !it.is_rejected);
        let utterances = accepted.map(|it| with_tones(pack, it)).filter(|it| it.examples() > 0).collect_vec();
        let inventory = Inventory { tones: pack.tones.len(), phones: pack.phones.len() };
        Self::train(inventory, &utterances, folds, reads_encoder, seed, progress)
    }

    fn train(
        inventory: Inventory,
        utterances: &[ToneUtterance],
        folds: usize,
        reads_encoder: bool,
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<Option<Self>> {
        let without = |fold| utterances.iter().filter(|it| Some(it.fold) != fold).collect_vec();
        let has_enough = |fold| without(fold).iter().map(|it| it.examples()).sum::<usize>() >= MIN_EXAMPLES;
        if !has_enough(None) {
            return Ok(None);
        }
        let folds = if left_out(folds).all(has_enough) { folds } else { 0 };
        let work = left_out(folds).map(|fold| ToneClassifier::work(&without(fold), reads_encoder) as u64);
        progress.start("Learning the tones", work.sum());
        let train = |fold| ToneClassifier::train(inventory, &without(fold), reads_encoder, seed, progress);
        let classifiers = CrossFitted::fit(folds, train)?;
        let inverse_temperature = calibrate(&classifiers.held_out, utterances).unwrap_or_else(|| {
            progress.note(
                "Too few speakers to test the tone model on one whom it has not met: its scores are kept cautious.",
            );
            UNCALIBRATED_INVERSE_TEMPERATURE
        });
        Ok(Some(Self { classifiers, inverse_temperature }))
    }

    pub fn for_new_speakers(self) -> Self {
        Self { classifiers: self.classifiers.for_new_speakers(), ..self }
    }

    /// By unit; `None` where no vowel was said.
    pub fn hear(&self, spoken: &Spoken) -> Vec<Option<HeardTone>> {
        let Spoken { pack, units, features, phones, fold } = *spoken;
        let (spoken_units, syllables) = syllables(pack, phones);
        let logits = self.classifiers.for_fold(fold).logits(features, &syllables);
        let mut by_unit = vec![None; units.len()];
        for (unit, logits) in spoken_units.into_iter().zip(logits.row_slices()) {
            let log_posteriors = posteriors(logits, self.inverse_temperature).into_iter().map(f32::ln).collect();
            by_unit[unit] = Some(HeardTone { log_posteriors });
        }
        by_unit
    }
}

fn posteriors(logits: &[f32], inverse_temperature: f32) -> Vec<f32> {
    let mut posteriors: Vec<f32> = logits.iter().map(|logit| logit * inverse_temperature).collect();
    softmax(&mut posteriors);
    posteriors
}

/// The units in which a vowel was said, and where each lies.
fn syllables(pack: &Pack, phones: &[AlignedPhone]) -> (Vec<usize>, Vec<Syllable>) {
    let syllable = |phones: &[AlignedPhone]| {
        let said = || phones.iter().filter(|it| !it.frames.is_empty());
        let rime = said().find(|it| is_vowel(pack, it.phone))?.frames.start..said().next_back()?.frames.end;
        let start = said().next()?.frames.start;
        Some((phones[0].unit, Syllable { phones: phones.iter().map(|it| it.phone).collect(), start, rime }))
    };
    phones.chunk_by(|a, b| a.unit == b.unit).filter_map(syllable).unzip()
}

/// Takes a tone that an annotator heard, or else the prompt's, as said.
fn with_tones<'a>(pack: &Pack, training: &'a TrainingUtterance) -> ToneUtterance<'a> {
    let (spoken_units, syllables) = syllables(pack, &training.alignment.phones);
    let right_tones = |unit: usize| {
        let heard = training.record.heard_tones.get(unit).and_then(Option::as_ref);
        let tones = heard.map_or(&training.units[unit].tones[..], std::slice::from_ref);
        tones.iter().filter_map(|&tone| pack.tones.iter().position(|it| it.number == tone)).collect()
    };
    let tones = spoken_units.into_iter().map(right_tones).collect();
    ToneUtterance { speaker: training.speaker(), fold: training.fold, features: &training.features, syllables, tones }
}

/// A syllable as a classifier that did not see its speaker scored it.
struct HeldOutSyllable<'a> {
    logits: Vec<f32>,
    right_tones: &'a [usize],
}

impl HeldOutSyllable<'_> {
    fn is_flagged(&self, inverse_temperature: f32) -> bool {
        let posteriors = posteriors(&self.logits, inverse_temperature);
        self.right_tones.iter().map(|&tone| posteriors[tone]).sum::<f32>() < MIN_RIGHT_POSTERIOR
    }
}

fn held_out_syllables<'a>(classifier: &ToneClassifier, utterance: &'a ToneUtterance) -> Vec<HeldOutSyllable<'a>> {
    let logits = classifier.logits(utterance.features, &utterance.syllables);
    let syllable = |at| HeldOutSyllable { logits: logits.row(at).to_vec(), right_tones: &utterance.tones[at] };
    utterance.labelled().map(syllable).collect()
}

/// The highest inverse temperature that keeps to [`MAX_FLAG_RATE`], or `None` where no syllable was held out.
fn calibrate(held_out: &[ToneClassifier], utterances: &[ToneUtterance]) -> Option<f32> {
    let by_utterance = utterances.par_iter().filter_map(|it| Some(held_out_syllables(held_out.get(it.fold)?, it)));
    let syllables: Vec<HeldOutSyllable> = by_utterance.flatten_iter().collect();
    if syllables.is_empty() {
        return None;
    }
    let keeps_to_rate = |&inverse_temperature: &f32| {
        let flagged = syllables.iter().filter(|syllable| syllable.is_flagged(inverse_temperature)).count();
        flagged as f32 <= MAX_FLAG_RATE * syllables.len() as f32
    };
    let mut candidates = (1..=CALIBRATION_STEPS).rev().map(|step| f32::from(step) / STEPS_PER_UNIT);
    // A model that cannot tell the tones ends at 0, and flags nothing.
    Some(candidates.find(keeps_to_rate).unwrap_or(0.0))
}
