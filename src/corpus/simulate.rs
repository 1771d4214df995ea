//! Errors made by changing the prompt, so that the sound stays real and the heard phone is known.

use super::{Annotation, Corpus, Label, Quality, Role, Simulated, Split, Token, Utterance};
use crate::phonology::{Pack, PhoneId, Unit};
use crate::storage;

/// A unit gets at most one error, and a Mandarin syllable has two phones.
pub const MAX_SIMULATED_RATE: f64 = 0.4;
/// Detectors that know the pack's patterns are also tried on errors that they cannot know. It was set by hand.
const OUTSIDE_ONE_IN: usize = 5;

/// Changes the share `rate` of the phones, or as many as can be changed, and labels the unlabelled rest correct.
///
/// Test speakers' labels play no part in the choice. They could otherwise move any prompt, and so every score.
pub fn simulate_errors(corpus: &mut Corpus, pack: &Pack, rate: f64, seed: u64) {
    let confusions: Vec<Vec<PhoneId>> = pack.phone_ids().map(|target| pack.confusions(target)).collect();
    // Each phone's turn, its utterance and its position.
    let mut turns: Vec<(u64, usize, usize)> = Vec::new();
    for (index, utterance) in corpus.utterances.iter_mut().enumerate() {
        let mut random = fastrand::Rng::with_seed(storage::fingerprint(&(seed, &utterance.id)));
        for (position, annotation) in utterance.annotations.iter_mut().enumerate() {
            annotation.label.get_or_insert(Label::Correct);
            turns.push((random.u64(..), index, position));
        }
    }
    turns.sort_unstable();
    let wanted = (rate * turns.len() as f64).round() as usize;
    let mut made = 0;
    for &(turn, index, position) in &turns {
        if made == wanted {
            break;
        }
        let kind = if (made + 1) % OUTSIDE_ONE_IN == 0 { Simulated::Outside } else { Simulated::Pattern };
        let mut random = fastrand::Rng::with_seed(turn);
        let change = Change { pack, confusions: &confusions, kind };
        let split = corpus.split_of(&corpus.utterances[index]);
        made += usize::from(change.apply(&mut corpus.utterances[index], split, position, &mut random).is_some());
    }
    let is_short = made < wanted;
    corpus.simulated_rate = Some(if is_short { made as f64 / turns.len() as f64 } else { rate });
}

struct Change<'a> {
    pack: &'a Pack,
    confusions: &'a [Vec<PhoneId>],
    kind: Simulated,
}

impl Change<'_> {
    fn apply(
        &self,
        utterance: &mut Utterance,
        split: Split,
        position: usize,
        random: &mut fastrand::Rng,
    ) -> Option<()> {
        let (number, said) = utterance.prompt.phones().nth(position)?;
        let first = utterance.prompt.phones().position(|(unit, _)| unit == number)?;
        let unit = &utterance.prompt.units[number];
        let annotations = &mut utterance.annotations[first..first + unit.phones.len()];
        let index = position - first;
        let agrees = |other: &Vec<PhoneId>| other.len() == unit.phones.len() && other[index] == said;
        let is_certain = !unit.guessed && unit.alternatives.iter().all(agrees);
        let is_free = |annotation: &Annotation| match split {
            Split::Train => {
                Token::of(annotation).role() == Role::Correct { quality: Quality::Good, is_presumed: false }
            }
            Split::Test => annotation.simulated.is_none(),
        };
        if !is_certain || !annotations.iter().all(is_free) {
            return None;
        }
        let mut targets: Vec<PhoneId> = self.pack.phone_ids().filter(|&target| self.fits(target, said)).collect();
        random.shuffle(&mut targets);
        let mut changed = targets.into_iter().find_map(|target| self.pack.replace_phone(unit, index, target))?;
        // The other phones of the unit may still be said in each of their right ways.
        changed.alternatives = unit.alternatives.clone();
        changed.alternatives.iter_mut().for_each(|other| other[index] = changed.phones[index]);
        for ((annotation, old), new) in annotations.iter_mut().zip(&unit.phones).zip(&changed.phones) {
            if annotation.label == Some(Label::Correct) {
                annotation.heard = (old != new).then_some(*old);
            }
        }
        // Where the true phone was not said either, the new one may have been.
        let label = if annotations[index].label == Some(Label::Correct) { Label::Incorrect } else { Label::Unsure };
        let (label, heard, simulated) = (Some(label), Some(said), Some(self.kind));
        annotations[index] =
            Annotation { label, heard, simulated, grade: None, marks: None, ..annotations[index].clone() };
        reword(utterance, number, changed);
        Some(())
    }

    /// Whether saying `said` for `target` is an error of the wanted kind.
    fn fits(&self, target: PhoneId, said: PhoneId) -> bool {
        let is_pattern = self.confusions[target.index()].iter().any(|&heard| self.pack.same_sound(heard, said));
        match self.kind {
            Simulated::Pattern => self.confusions[target.index()].contains(&said),
            Simulated::Outside => {
                let same_class = self.pack.phone(target).class == self.pack.phone(said).class;
                same_class && !is_pattern && !self.pack.same_sound(target, said)
            }
        }
    }
}

/// Puts the changed unit into the prompt and its text.
fn reword(utterance: &mut Utterance, number: usize, changed: Unit) {
    let prompt = &mut utterance.prompt;
    let find = |from: usize, unit: &Unit| Some(from + prompt.text[from..].find(&unit.text)?);
    let after_earlier =
        prompt.units[..number].iter().try_fold(0, |from, unit| Some(find(from, unit)? + unit.text.len()));
    let start = after_earlier.and_then(|from| find(from, &prompt.units[number]));
    let old = std::mem::replace(&mut prompt.units[number], changed);
    match start {
        Some(start) => prompt.text.replace_range(start..start + old.text.len(), &prompt.units[number].text),
        // Digits are not written as their units are.
        None => prompt.text = itertools::join(prompt.units.iter().map(|unit| &unit.text), " "),
    }
}
