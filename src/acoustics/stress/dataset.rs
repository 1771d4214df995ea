//! The words that stress is learned from, and copies of them in which it has been moved.

use fastrand::Rng;
use itertools::Itertools;

use super::cues::{self, INPUTS, PROSODIC_CUES, Word};
use crate::acoustics::scores::Spoken;
use crate::acoustics::training::{FrameTarget, TrainingUtterance};
use crate::learning::mlp::ClassificationSet;
use crate::learning::rows::from_values;
use crate::phonology::{Pack, RightStress};

/// Every second word gets a copy. This was chosen on the training speakers of speechocean762 and `english-native`.
const WORDS_PER_COPY: usize = 2;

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
    let plain = examples.iter().copied().filter(|example| example.right.is_sole).collect_vec();
    let (effect, mut random) = (effect_of_stress(&plain), Rng::with_seed(seed));
    let (mut values, mut classes) = (Vec::new(), Vec::new());
    let mut add = |word: &Word, stressed: usize| {
        values.extend(word.inputs());
        classes.extend((0..word.syllables.len()).map(|index| usize::from(index == stressed)));
    };
    for (index, Example { word, right, .. }) in plain.into_iter().enumerate() {
        add(word, right.usual);
        if index % WORDS_PER_COPY == 0 {
            let (mut copy, count) = (word.clone(), word.syllables.len());
            let other = (right.usual + random.usize(1..count)) % count;
            for (syllable, sign) in [(right.usual, -1.0), (other, 1.0)] {
                copy.syllables[syllable].prosodic.iter_mut().zip(effect).for_each(|(cue, by)| *cue += sign * by);
            }
            add(&copy, other);
        }
    }
    ClassificationSet { inputs: from_values(INPUTS, values), classes, class_count: 2 }
}

/// What stress adds to each prosodic cue. Its leads over the syllables before and after it count equally, which
/// cancels the fall of pitch and level through a word.
fn effect_of_stress(examples: &[&Example]) -> [f32; PROSODIC_CUES] {
    let lead = |cue: usize, side: isize| {
        cues::mean(examples.iter().filter_map(|Example { word, right, .. }| {
            let neighbour = word.syllables.get(right.usual.checked_add_signed(side)?)?;
            Some(word.syllables[right.usual].prosodic[cue] - neighbour.prosodic[cue])
        }))
    };
    std::array::from_fn(|cue| (lead(cue, -1) + lead(cue, 1)) / 2.0)
}
