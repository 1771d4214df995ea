//! Finds a prompt's phones in a learner's speech, where any of them may be wrong or missing.

use std::ops::Range;

use itertools::Itertools;
use ndarray::Array2;

use super::align::{Alignment, Costs, MIN_INSERTION_FRAMES, Supplied, align};
use super::frame_scores::FrameScores;
use super::states::States;
use crate::learning::rows::RowSlices;
use crate::learning::statistics::highest;
use crate::phonology::{Pack, PhoneClass, PhoneId, Unit};

// The costs are log likelihoods. They were set by hand, as was the share.
/// In each frame a phone may sound like a usual confusion, or at a higher cost like any phone of its class.
/// Without this, a wrong phone shrinks to nothing and is scored on its neighbour's frames.
const CONFUSION_COST: f32 = 2.0;
const SAME_CLASS_COST: f32 = 4.0;

/// These costs tell how much of the prompt was spoken.
const COVERAGE: Costs = Costs { omit_unit: 0.0, omit_unit_phone: 6.0, ..Costs::STRICT };
/// Cheaper departures would drop short words that were said well, and explain wrong phones away.
const SCORING: Costs = Costs { omit_unit: 20.0, omit_unit_phone: 4.0, insert: 100.0, ..Costs::STRICT };
/// These costs tell what was left out or added.
const LENIENT: Costs = Costs { omit_unit: 2.0, omit_unit_phone: 4.0, omit_phone: 5.0, insert: 8.0 };
/// A reading that leaves out this share of the phones is partial.
const MIN_UNSPOKEN_SHARE: f32 = 0.3;

pub struct Aligner {
    pub states: States,
    /// Each phone's usual confusions.
    confusions: Vec<Vec<PhoneId>>,
    /// The consonants, and the vowels.
    classes: Vec<Vec<PhoneId>>,
}

/// One prompt, aligned under each set of costs.
pub struct Alignments {
    pub coverage: Alignment,
    pub scoring: Alignment,
    /// It keeps the readings that `scoring` chose.
    pub lenient: Alignment,
}

pub fn is_vowel(pack: &Pack, phone: PhoneId) -> bool {
    matches!(pack.phone(phone).class, PhoneClass::Final | PhoneClass::Vowel)
}

impl Aligner {
    pub fn new(pack: &Pack) -> Self {
        let class = |vowels: bool| pack.phone_ids().filter(|&phone| is_vowel(pack, phone) == vowels).collect();
        Self {
            states: States::new(pack),
            confusions: pack.phone_ids().map(|phone| pack.confusions(phone)).collect(),
            classes: vec![class(false), class(true)],
        }
    }

    /// Raises each state's likelihood to that of the phones which may stand in for it, less their cost.
    fn tolerant(&self, likelihoods: &Array2<f32>) -> Array2<f32> {
        let mut tolerant = likelihoods.clone();
        for (row, plain) in tolerant.row_slices_mut().zip(likelihoods.row_slices()) {
            for class in &self.classes {
                let best_of_class = highest(class.iter().flat_map(|&phone| &plain[self.states.of(phone)]).copied());
                for &phone in class {
                    let own = &mut row[self.states.of(phone)];
                    own.iter_mut().for_each(|score| *score = score.max(best_of_class - SAME_CLASS_COST));
                    for &rival in &self.confusions[phone.index()] {
                        let parts = own.iter_mut().zip(&plain[self.states.of(rival)]);
                        parts.for_each(|(score, rival)| *score = score.max(rival - CONFUSION_COST));
                    }
                }
            }
        }
        tolerant
    }

    /// `supplied` is as for [`align`]. There is at least one frame.
    pub fn align(&self, scores: &FrameScores, units: &[Unit], supplied: &[Option<Supplied>]) -> Option<Alignments> {
        let tolerant = self.tolerant(&scores.states);
        let coverage = align(&self.states, &tolerant, units, supplied, COVERAGE)?;
        let costs = if is_partial(&coverage) { COVERAGE } else { SCORING };
        let scoring = align(&self.states, &tolerant, units, supplied, costs)?;
        let lenient = align(&self.states, &tolerant, &chosen_readings(units, &scoring), supplied, LENIENT)?;
        Some(Alignments { coverage, scoring, lenient })
    }
}

pub fn is_partial(coverage: &Alignment) -> bool {
    (coverage.phones.len() - coverage.spoken()) as f32 >= MIN_UNSPOKEN_SHARE * coverage.phones.len() as f32
}

/// The units with the phones that the alignment chose, and no alternatives.
pub fn chosen_readings(units: &[Unit], alignment: &Alignment) -> Vec<Unit> {
    let mut chosen: Vec<Unit> =
        units.iter().map(|unit| Unit { phones: Vec::new(), alternatives: Vec::new(), ..unit.clone() }).collect();
    alignment.phones.iter().for_each(|aligned| chosen[aligned.unit].phones.push(aligned.phone));
    chosen
}

/// A phone in speech that the prompt does not ask for.
pub struct InsertedPhone {
    pub units_before: usize,
    pub phone: PhoneId,
    pub frames: Range<usize>,
}

/// Decodes the alignment's inserted speech into runs of each frame's likeliest phone.
pub fn inserted_phones(pack: &Pack, scores: &FrameScores, alignment: &Alignment) -> Vec<InsertedPhone> {
    let mut inserted = Vec::new();
    for &(units_before, ref frames) in &alignment.insertions {
        let next = alignment.phones.partition_point(|aligned| aligned.unit < units_before);
        let neighbours = &alignment.phones[next.saturating_sub(1)..(next + 1).min(alignment.phones.len())];
        // A neighbour that is drawn out is no new sound, nor is what stands in for one that is missing.
        let is_new = |phone| !neighbours.iter().any(|it| it.frames.is_empty() || pack.same_sound(it.phone, phone));
        let mut start = frames.start;
        for (length, phone) in frames.clone().map(|frame| scores.likeliest_phone(pack, frame)).dedup_with_count() {
            if let Some(phone) = phone.filter(|&phone| length >= MIN_INSERTION_FRAMES && is_new(phone)) {
                inserted.push(InsertedPhone { units_before, phone, frames: start..start + length });
            }
            start += length;
        }
    }
    inserted
}
