//! Which tone each syllable had. The model never sees the tone that the prompt asks for; only [`judge`] does.

mod classifier;
mod contour;
mod dataset;
mod inputs;
mod prior;
mod verdict;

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
use super::take::TrainingUtterance;
use crate::Result;
use crate::frontend::features::{Features, FrontEndConfig};
use crate::learning::mlp::softmax;
use crate::learning::rows::RowSlices;
use crate::phonology::Pack;
use crate::progress::Progress;

/// With fewer training examples there is no model of tones.
const MIN_EXAMPLES: usize = 100;
/// The share of held-out training syllables that are judged wrong.
const FLAGGED: f32 = 0.05;

#[derive(Clone, Serialize, Deserialize)]
pub struct ToneModel {
    general: ToneClassifier,
    /// Each was trained without one fold of the training speakers.
    held_out: Vec<ToneClassifier>,
    /// Multiplies the log odds, so that one fixed threshold suits every model.
    #[serde(rename = "sharpness")]
    inverse_temperature: f32,
}

impl ToneModel {
    /// `None` for a language without tones, or too few syllables.
    pub fn fit(
        pack: &Pack,
        front_end: &FrontEndConfig,
        takes: &[TrainingUtterance],
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<Option<Self>> {
        let utterances: Vec<ToneUtterance> =
            takes.iter().map(|take| utterance(pack, take)).filter(|it| it.examples() > 0).collect();
        let without = |fold| utterances.iter().filter(|utterance| Some(utterance.fold) != fold).collect::<Vec<_>>();
        let is_enough =
            |dataset: &Vec<&ToneUtterance>| dataset.iter().map(|it| it.examples()).sum::<usize>() >= MIN_EXAMPLES;
        let folds = takes.iter().map(|take| take.fold + 1).max().unwrap_or(0);
        let mut datasets: Vec<_> = std::iter::once(None).chain((0..folds).map(Some)).map(without).collect();
        if !is_enough(&datasets[0]) {
            return Ok(None);
        }
        if !datasets.iter().all(is_enough) {
            datasets.truncate(1);
        }

        let inventory = Inventory { tones: pack.tones.len(), phones: pack.phones.len() };
        let reads_encoder = front_end.capabilities().carries_tone;
        progress.start(
            "Learning the tones",
            datasets.iter().map(|it| ToneClassifier::work(it, reads_encoder) as u64).sum(),
        );
        let train =
            |dataset: &Vec<&ToneUtterance>| ToneClassifier::train(inventory, dataset, reads_encoder, seed, progress);
        let mut held_out: Vec<ToneClassifier> =
            datasets.par_iter().with_max_len(1).map(train).collect::<Result<_>>()?;
        let general = held_out.remove(0);
        Ok(Some(Self { general, inverse_temperature: inverse_temperature(&held_out, &utterances), held_out }))
    }

    pub fn for_new_speakers(self) -> Self {
        Self { held_out: Vec::new(), ..self }
    }

    /// For each of `units`, the log posteriors of the pack's tones; `None` where no vowel was said.
    /// A training speaker has a `fold`.
    pub fn log_posteriors(
        &self,
        pack: &Pack,
        fold: Option<usize>,
        features: &Features,
        phones: &[AlignedPhone],
        units: usize,
    ) -> Vec<Option<Vec<f32>>> {
        let (said, syllables) = syllables(pack, phones);
        let classifier = fold.and_then(|fold| self.held_out.get(fold)).unwrap_or(&self.general);
        let mut heard = vec![None; units];
        for (unit, logits) in said.into_iter().zip(classifier.logits(features, &syllables).row_slices()) {
            heard[unit] = Some(posteriors(logits, self.inverse_temperature).iter().map(|it| it.ln()).collect());
        }
        heard
    }
}

fn posteriors(logits: &[f32], inverse_temperature: f32) -> Vec<f32> {
    let mut posteriors: Vec<f32> = logits.iter().map(|logits| logits * inverse_temperature).collect();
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
fn utterance<'a>(pack: &Pack, take: &'a TrainingUtterance) -> ToneUtterance<'a> {
    let (said, syllables) = syllables(pack, &take.alignment.phones);
    let right = |unit: usize| {
        let heard = take.utterance.heard_tones.get(unit).and_then(Option::as_ref);
        let tones = heard.map_or(&take.units[unit].tones[..], std::slice::from_ref);
        tones.iter().filter_map(|&tone| pack.tones.iter().position(|it| it.number == tone)).collect()
    };
    let tones = said.into_iter().map(right).collect();
    ToneUtterance { speaker: &take.utterance.speaker, fold: take.fold, features: &take.features, syllables, tones }
}

/// The sharpest setting that flags no more than [`FLAGGED`] of the syllables of speakers whom an ear did not hear.
fn inverse_temperature(held_out: &[ToneClassifier], utterances: &[ToneUtterance]) -> f32 {
    let logits = |utterance: &ToneUtterance| {
        Some(held_out.get(utterance.fold)?.logits(utterance.features, &utterance.syllables))
    };
    let logits: Vec<_> = utterances.par_iter().map(logits).collect();
    let syllables: Vec<(&[f32], &Vec<usize>)> = (logits.iter().zip(utterances))
        .flat_map(|(logits, utterance)| logits.iter().flat_map(|logits| logits.row_slices().zip(&utterance.tones)))
        .filter(|(_, right)| !right.is_empty())
        .collect();
    let is_mild = |&inverse_temperature: &f32| {
        let flagged = syllables.iter().filter(|(logits, right)| {
            let posteriors = posteriors(logits, inverse_temperature);
            right.iter().map(|&tone| posteriors[tone]).sum::<f32>() < MIN_RIGHT_POSTERIOR
        });
        flagged.count() as f32 <= FLAGGED * syllables.len() as f32
    };
    // A model that cannot tell the tones ends at 0, and flags nothing.
    (1..=24).rev().map(|step| step as f32 / 20.0).find(is_mild).unwrap_or(0.0)
}
