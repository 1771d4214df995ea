//! The words that stress is learned from, and copies of them in which it has been moved.
//!
//! The copies keep the network from relying on where English usually puts the stress.

use fastrand::Rng;

use super::cues::{self, INPUTS, Word};
use crate::acoustics::scores::Spoken;
use crate::acoustics::training::{FrameTarget, TrainingUtterance};
use crate::learning::mlp::ClassificationSet;
use crate::learning::rows::from_values;
use crate::phonology::{Pack, RightStress};

// These numbers were chosen on the training speakers of speechocean762 and `english-native`.
const WORDS_PER_COPY: usize = 2;
/// What a copy's new syllable gains and its old one loses: log length, decibels and semitones. Each varies by half.
const EMPHASIS: [f32; 3] = [0.45, 6.0, 1.8];

/// A word that is taken to have been stressed rightly.
pub struct Example {
    pub word: Word,
    pub right: RightStress,
    pub fold: usize,
}

/// A word with a wrong sound often has a wrong stress too, so it is left out.
pub fn examples(pack: &Pack, utterance: &TrainingUtterance) -> Vec<Example> {
    if utterance.is_rejected {
        return Vec::new();
    }
    let mut is_spoiled = vec![false; utterance.units.len()];
    utterance.phones().for_each(|(phone, target)| is_spoiled[phone.unit] |= target == FrameTarget::Mispronounced);
    let (units, features, phones) = (&utterance.units, &utterance.features, &utterance.alignment.phones);
    let words = cues::words(&Spoken { pack, units, features, phones, fold: Some(utterance.fold) }).into_iter();
    words.filter(|it| !is_spoiled[it.0]).map(|(_, word, right)| Example { word, right, fold: utterance.fold }).collect()
}

/// Each syllable, in the class 1 if it is stressed.
///
/// In real words the place of a syllable and its consonants mostly tell the stress. In the copies they do not, so the
/// network has to listen, as it must for a learner who says the right sounds with the wrong stress.
pub fn syllables(examples: &[&Example], seed: u64) -> ClassificationSet {
    let mut random = Rng::with_seed(seed);
    let (mut values, mut classes) = (Vec::new(), Vec::new());
    let mut add = |word: &Word, stressed: usize| {
        values.extend(word.inputs());
        classes.extend((0..word.syllables.len()).map(|index| usize::from(index == stressed)));
    };
    for (index, Example { word, right, .. }) in examples.iter().filter(|it| it.right.is_sole).enumerate() {
        add(word, right.usual);
        if index % WORDS_PER_COPY == 0 {
            let (mut copy, count) = (word.clone(), word.syllables.len());
            let other = (right.usual + random.usize(1..count)) % count;
            let [log_length, decibels, semitones] = EMPHASIS.map(|usual| usual * (0.5 + random.f32()));
            copy.syllables[right.usual].emphasise(-log_length, -decibels, -semitones);
            copy.syllables[other].emphasise(log_length, decibels, semitones);
            add(&copy, other);
        }
    }
    ClassificationSet { inputs: from_values(INPUTS, values), classes, class_count: 2 }
}
