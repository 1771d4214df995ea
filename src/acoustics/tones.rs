//! Which tone each syllable had. The model never sees the tone that the prompt asks for; only [`judge`] does.

mod contour;
mod course;
mod ear;
mod inputs;
mod usage;
mod verdict;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::contour::Syllable;
use self::course::Lesson;
use self::ear::Ear;
use self::inputs::Inventory;
use self::verdict::LEAST_LIKELY;
pub use self::verdict::{ToneVerdict, judge};
use super::align::AlignedPhone;
use super::locate::is_vowel;
use super::take::Take;
use crate::Result;
use crate::frontend::features::{Features, FrontEndConfig};
use crate::learning::mlp::softmax;
use crate::phonology::Pack;
use crate::progress::Progress;

/// Deeper layers hear the word that was meant, whatever its pitch.
const DEEPEST_LAYER: usize = 3;
/// With fewer training examples there is no model of tones.
const MIN_EXAMPLES: usize = 100;
/// The share of held-out training syllables that are judged wrong.
const FLAGGED: f32 = 0.05;

#[derive(Clone, Serialize, Deserialize)]
pub struct ToneModel {
    general: Ear,
    /// Each was trained without one fold of the training speakers.
    held_out: Vec<Ear>,
    /// Multiplies the log odds, so that one fixed threshold suits every model.
    sharpness: f32,
}

impl ToneModel {
    /// `None` for a language without tones, or too few syllables.
    pub fn fit(
        pack: &Pack,
        front_end: &FrontEndConfig,
        takes: &[Take],
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<Option<Self>> {
        let lessons: Vec<Lesson> = takes.iter().map(|take| lesson(pack, take)).filter(|it| it.examples() > 0).collect();
        let without = |fold| lessons.iter().filter(|lesson| Some(lesson.fold) != fold).collect::<Vec<_>>();
        let is_enough = |course: &Vec<&Lesson>| course.iter().map(|it| it.examples()).sum::<usize>() >= MIN_EXAMPLES;
        let folds = takes.iter().map(|take| take.fold + 1).max().unwrap_or(0);
        let mut courses: Vec<_> = std::iter::once(None).chain((0..folds).map(Some)).map(without).collect();
        if !is_enough(&courses[0]) {
            return Ok(None);
        }
        if !courses.iter().all(is_enough) {
            courses.truncate(1);
        }

        let inventory = Inventory { tones: pack.tones.len(), phones: pack.phones.len() };
        let reads_encoder = front_end.layers.iter().max().is_some_and(|&deepest| deepest <= DEEPEST_LAYER);
        progress.start("Learning the tones", courses.iter().map(|it| Ear::work(it, reads_encoder) as u64).sum());
        let train = |course: &Vec<&Lesson>| Ear::train(inventory, course, reads_encoder, seed, progress);
        let mut held_out: Vec<Ear> = courses.par_iter().with_max_len(1).map(train).collect::<Result<_>>()?;
        let general = held_out.remove(0);
        Ok(Some(Self { general, sharpness: sharpness(&held_out, &lessons), held_out }))
    }

    pub fn for_new_speakers(self) -> Self {
        Self { held_out: Vec::new(), ..self }
    }

    /// For each of `units`, the log posteriors of the pack's tones; `None` where no vowel was said.
    /// A training speaker has a `fold`.
    pub fn hear(
        &self,
        pack: &Pack,
        fold: Option<usize>,
        features: &Features,
        phones: &[AlignedPhone],
        units: usize,
    ) -> Vec<Option<Vec<f32>>> {
        let (said, syllables) = syllables(pack, phones);
        let ear = fold.and_then(|fold| self.held_out.get(fold)).unwrap_or(&self.general);
        let mut heard = vec![None; units];
        for (unit, odds) in said.into_iter().zip(ear.hear(features, &syllables).iter_rows()) {
            heard[unit] = Some(posteriors(odds, self.sharpness).iter().map(|it| it.ln()).collect());
        }
        heard
    }
}

fn posteriors(odds: &[f32], sharpness: f32) -> Vec<f32> {
    let mut posteriors: Vec<f32> = odds.iter().map(|odds| odds * sharpness).collect();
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
fn lesson<'a>(pack: &Pack, take: &'a Take) -> Lesson<'a> {
    let (said, syllables) = syllables(pack, &take.alignment.phones);
    let right = |unit: usize| {
        let heard = take.utterance.heard_tones.get(unit).and_then(Option::as_ref);
        let tones = heard.map_or(&take.units[unit].tones[..], std::slice::from_ref);
        tones.iter().filter_map(|&tone| pack.tones.iter().position(|it| it.number == tone)).collect()
    };
    let tones = said.into_iter().map(right).collect();
    Lesson { speaker: &take.utterance.speaker, fold: take.fold, features: &take.features, syllables, tones }
}

/// The sharpest setting that flags no more than [`FLAGGED`] of the syllables of speakers whom an ear did not hear.
fn sharpness(held_out: &[Ear], lessons: &[Lesson]) -> f32 {
    let hear = |lesson: &Lesson| Some(held_out.get(lesson.fold)?.hear(lesson.features, &lesson.syllables));
    let odds: Vec<_> = lessons.par_iter().map(hear).collect();
    let syllables: Vec<(&[f32], &Vec<usize>)> = (odds.iter().zip(lessons))
        .flat_map(|(odds, lesson)| odds.iter().flat_map(|odds| odds.iter_rows().zip(&lesson.tones)))
        .filter(|(_, right)| !right.is_empty())
        .collect();
    let is_mild = |&sharpness: &f32| {
        let flagged = syllables.iter().filter(|(odds, right)| {
            let posteriors = posteriors(odds, sharpness);
            right.iter().map(|&tone| posteriors[tone]).sum::<f32>() < LEAST_LIKELY
        });
        flagged.count() as f32 <= FLAGGED * syllables.len() as f32
    };
    // A model that cannot tell the tones ends at 0, and flags nothing.
    (1..=24).rev().map(|step| step as f32 / 20.0).find(is_mild).unwrap_or(0.0)
}
