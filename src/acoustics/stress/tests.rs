use std::f32::consts::TAU;

use fastrand::Rng;

use super::*;
use crate::acoustics::align::AlignedPhone;
use crate::acoustics::aligner::is_vowel;
use crate::frontend::features::{FeatureExtractor, Features};
use crate::frontend::{FrontEndConfig, FrontEndKind};
use crate::phonology::{Lexicon, Unit};
use crate::progress::Silent;

/// A prompt of one word, hummed with one syllable longer, louder and higher.
struct Hummed {
    units: Vec<Unit>,
    features: Features,
    phones: Vec<AlignedPhone>,
}

impl Hummed {
    fn new(pack: &Pack, text: &str, stressed: usize) -> Self {
        let units = pack.read_prompt(text, &Lexicon::default()).unwrap().units;
        let (mut samples, mut phones, mut syllable) = (Vec::new(), Vec::new(), 0);
        for &phone in &units[0].phones {
            let (frames, hertz, gain) = match is_vowel(pack, phone) {
                true if syllable == stressed => (7, 160.0, 0.4),
                true => (4, 130.0, 0.15),
                false => (3, 130.0, 0.02),
            };
            syllable += usize::from(is_vowel(pack, phone));
            let start = samples.len() / 320;
            phones.push(AlignedPhone { unit: 0, phone, frames: start..start + frames });
            samples.extend((0..320 * frames).map(|at| gain * (TAU * hertz * at as f32 / 16_000.0).sin().powi(3)));
        }
        let config = FrontEndConfig { kind: FrontEndKind::Mfcc, layers: Vec::new() };
        let features = FeatureExtractor::new(&config, None, &Silent).unwrap().features(&samples);
        Self { units, features, phones }
    }

    fn spoken<'a>(&'a self, pack: &'a Pack) -> Spoken<'a> {
        Spoken { pack, units: &self.units, features: &self.features, phones: &self.phones, fold: None }
    }
}

/// Nine words in ten have the stress first.
fn examples(pack: &Pack, count: usize) -> Vec<Example> {
    let mut random = Rng::with_seed(1);
    let kinds = [("happy", 0), ("today", 1)].map(|(text, stressed)| {
        let (_, word, right) = cues::words(&Hummed::new(pack, text, stressed).spoken(pack)).remove(0);
        (word, right)
    });
    let example = |index: usize| {
        let (mut word, right) = kinds[usize::from(index.is_multiple_of(10))].clone();
        for syllable in &mut word.syllables {
            let [log_length, decibels, semitones] = [0.3, 4.0, 2.0].map(|range| range * (random.f32() - 0.5));
            syllable.emphasise(log_length, decibels, semitones);
        }
        Example { word, right, fold: index / 10 % 2 }
    };
    (0..count).map(example).collect()
}

#[test]
fn the_stress_is_heard_whatever_the_word_and_its_usual_place() {
    let pack = Pack::load("english").unwrap();
    let model = StressModel::train(&examples(&pack, 2 * MIN_WORDS), 2, 0, &Silent).unwrap().unwrap().for_new_speakers();
    let hear = |text, stressed| model.hear(&Hummed::new(&pack, text, stressed).spoken(&pack)).remove(0);
    for (text, expected) in [("city", 0), ("below", 1)] {
        let [right, wrong] = [expected, 1 - expected].map(|stressed| hear(text, stressed).unwrap());
        assert!(right.heard == expected && right.excess < 0.0, "{text}: {right:?}");
        assert!(wrong.heard != expected && wrong.expected == expected && wrong.excess > 1.0, "{text}: {wrong:?}");
    }
    // It has one syllable, two right stresses, or a guessed reading.
    assert_eq!(["sea", "record", "blorkish"].map(|text| hear(text, 0)), [None, None, None]);
}

#[test]
fn there_is_no_model_without_words_enough_to_calibrate_it() {
    let examples = examples(&Pack::load("english").unwrap(), 2 * MIN_WORDS);
    assert!(StressModel::train(&examples[..MIN_WORDS], 2, 0, &Silent).unwrap().is_none());
    assert!(StressModel::train(&examples, 0, 0, &Silent).unwrap().is_none());
}
