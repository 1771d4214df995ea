//! Which tone each syllable had. The model never sees the tone that the prompt asks for; only [`judge`] does.

mod classifier;
mod contour;
mod dataset;
mod flatness;
mod fusion;
mod inputs;
mod movement;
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
#[cfg(test)]
pub use self::fusion::SURE_LOG_ODDS;
use self::fusion::{Fusion, HeldOutSyllable};
use self::inputs::Inventory;
pub use self::movement::{Movement, is_level};
pub use self::verdict::{ToneVerdict, advise, judge};
use super::align::AlignedPhone;
use super::aligner::is_vowel;
use super::scores::Spoken;
use super::training::TrainingUtterance;
use crate::Result;
use crate::frontend::features::FRAME_SECONDS;
use crate::learning::calibration::probability;
use crate::learning::folds::{CrossFitted, left_out};
use crate::phonology::{Pack, Tone};
use crate::progress::Progress;

// These numbers were set by hand.
/// With fewer training examples there is no model of tones.
const MIN_EXAMPLES: usize = 100;
/// On one pitch, a syllable is this many times as likely to have a level tone as the neutral one.
const LEVEL_TONE_WEIGHT: f32 = 4.0;

#[derive(Clone, Serialize, Deserialize)]
pub struct ToneModel {
    #[serde(flatten)]
    classifiers: CrossFitted<ToneClassifier>,
    #[serde(flatten)]
    fusion: Fusion,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HeardTone {
    /// There is one for each of the pack's tones. They rest on the sound alone.
    pub log_posteriors: Vec<f32>,
    /// The syllable's usual tones help to name this one, so it is no evidence.
    pub likeliest: Tone,
    /// `None` with too little voice.
    pub movement: Option<Movement>,
    /// It surely lies in a passage that was said on one pitch.
    pub is_flat: bool,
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
        let fusion = calibrate(&classifiers.held_out, utterances).unwrap_or_else(|| {
            progress.note(
                "Too few speakers to test the tone model on one whom it has not met: its scores are kept cautious.",
            );
            Fusion::uncalibrated()
        });
        Ok(Some(Self { classifiers, fusion }))
    }

    pub fn for_new_speakers(self) -> Self {
        Self { classifiers: self.classifiers.for_new_speakers(), ..self }
    }

    /// By unit; `None` where no vowel was said.
    pub fn hear(&self, spoken: &Spoken) -> Vec<Option<HeardTone>> {
        let Spoken { pack, units, features, phones, fold } = *spoken;
        let (spoken_units, syllables) = syllables(pack, phones);
        let logits = self.classifiers.for_fold(fold).logits(features, &syllables);
        let movements = movement::movements(&features.pitch, &syllables);
        let mut by_unit = vec![None; units.len()];
        for (at, (unit, logits)) in spoken_units.into_iter().zip(logits).enumerate() {
            let mut posteriors = self.fusion.posteriors(&logits);
            let flat_log_odds = flatness::log_odds(&movements, at);
            level_out(pack, &mut posteriors, probability(flat_log_odds.into()), logits.is_alone);
            by_unit[unit] = Some(HeardTone {
                likeliest: pack.tones[logits.likeliest(&posteriors)].number,
                log_posteriors: posteriors.into_iter().map(f32::ln).collect(),
                movement: movements[at],
                is_flat: flat_log_odds > fusion::SURE_LOG_ODDS,
            });
        }
        by_unit
    }
}

/// Hands a `share` of each moving tone's posterior to the tones that can be said on one pitch.
fn level_out(pack: &Pack, posteriors: &mut [f32], share: f32, is_alone: bool) {
    let weight = |tone| if movement::has_contour(tone) { LEVEL_TONE_WEIGHT } else { 1.0 };
    let total: f32 = pack.tones.iter().filter(|tone| is_level(tone)).map(weight).sum();
    if total == 0.0 {
        return;
    }
    let mut moved = 0.0;
    for (tone, posterior) in pack.tones.iter().zip(posteriors.iter_mut()) {
        // A dipping tone may be held low, and one syllable does not show what is low.
        if !(is_level(tone) || is_alone && movement::dips(tone)) {
            moved += share * *posterior;
            *posterior *= 1.0 - share;
        }
    }
    for (tone, posterior) in pack.tones.iter().zip(posteriors).filter(|(tone, _)| is_level(tone)) {
        *posterior += moved * weight(tone) / total;
    }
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
    let right_tones = |(at, &unit): (usize, &usize)| -> Vec<usize> {
        let (own, next) = (&syllables[at], syllables.get(at + 1).filter(|_| spoken_units[at + 1] == unit + 1));
        let pause = next.map(|next| next.start.saturating_sub(own.rime.end) as f32 * FRAME_SECONDS as f32);
        let heard = training.record.heard_tones.get(unit).copied().flatten();
        let tones = heard.map_or_else(|| training.units[unit].right_tones(&own.phones, pause).tones, |it| vec![it]);
        tones.iter().filter_map(|&tone| pack.tones.iter().position(|it| it.number == tone)).collect()
    };
    let tones = spoken_units.iter().enumerate().map(right_tones).collect_vec();
    let dips = tones.iter().map(|right| right.first().is_some_and(|&it| movement::dips(&pack.tones[it]))).collect();
    let (speaker, fold, features) = (training.speaker(), training.fold, &training.features);
    ToneUtterance { speaker, fold, features, syllables, tones, dips }
}

fn held_out_syllables<'a>(classifier: &ToneClassifier, utterance: &'a ToneUtterance) -> Vec<HeldOutSyllable<'a>> {
    let logits = classifier.logits(utterance.features, &utterance.syllables).into_iter();
    let labelled = logits.zip(&utterance.tones).filter(|(_, right_tones)| !right_tones.is_empty());
    labelled.map(|(logits, right_tones)| HeldOutSyllable { logits, right_tones }).collect()
}

/// `None` where no syllable was held out.
fn calibrate(held_out: &[ToneClassifier], utterances: &[ToneUtterance]) -> Option<Fusion> {
    let by_utterance = utterances.par_iter().filter_map(|it| Some(held_out_syllables(held_out.get(it.fold)?, it)));
    Fusion::calibrate(&by_utterance.flatten_iter().collect::<Vec<_>>())
}
