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

/// Per frame: a phone may sound like a usual confusion, or at a higher cost like any phone of its class.
/// Without this, a wrong phone shrinks to nothing and is scored on its neighbour's frames.
const CONFUSED: f32 = 2.0;
const SAME_CLASS: f32 = 4.0;

/// For telling how much of the prompt was spoken.
const COVERAGE: Costs = Costs { omit_unit: (0.0, 6.0), ..Costs::STRICT };
/// For scoring. Cheaper departures would drop short words that were said well, and explain wrong phones away.
const SCORING: Costs = Costs { omit_unit: (20.0, 4.0), insert: 100.0, ..Costs::STRICT };
/// For telling what was left out or added.
const LENIENT: Costs = Costs { omit_unit: (2.0, 4.0), omit_phone: 5.0, insert: 8.0 };
/// A reading that leaves out this share of the phones is partial.
const UNSPOKEN_SHARE: f32 = 0.3;

pub struct Aligner {
    pub states: States,
    /// By phone.
    confusions: Vec<Vec<PhoneId>>,
    classes: Vec<Vec<PhoneId>>,
}

pub struct Alignments {
    pub coverage: Alignment,
    pub scoring: Alignment,
    /// Of the readings that `scoring` chose.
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

    fn tolerant(&self, likelihoods: &Array2<f32>) -> Array2<f32> {
        let mut tolerant = likelihoods.clone();
        for (row, plain) in tolerant.row_slices_mut().zip(likelihoods.row_slices()) {
            for class in &self.classes {
                let any = class
                    .iter()
                    .map(|&phone| highest(plain[self.states.of(phone)].iter().copied()))
                    .fold(f32::MIN, f32::max);
                for &phone in class {
                    let own = &mut row[self.states.of(phone)];
                    own.iter_mut().for_each(|score| *score = score.max(any - SAME_CLASS));
                    for &rival in &self.confusions[phone.index()] {
                        let parts = own.iter_mut().zip(&plain[self.states.of(rival)]);
                        parts.for_each(|(score, rival)| *score = score.max(rival - CONFUSED));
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
    (coverage.phones.len() - coverage.spoken()) as f32 >= UNSPOKEN_SHARE * coverage.phones.len() as f32
}

/// The units with the phones that the alignment chose, and no alternatives.
pub fn chosen_readings(units: &[Unit], alignment: &Alignment) -> Vec<Unit> {
    let mut chosen: Vec<Unit> =
        units.iter().map(|unit| Unit { phones: Vec::new(), alternatives: Vec::new(), ..unit.clone() }).collect();
    alignment.phones.iter().for_each(|aligned| chosen[aligned.unit].phones.push(aligned.phone));
    chosen
}

/// The phones of inserted speech, each with the number of units before it and its frames.
pub fn inserted_phones<'a>(
    pack: &'a Pack,
    scores: &'a FrameScores,
    alignment: &'a Alignment,
) -> impl Iterator<Item = (usize, PhoneId, Range<usize>)> + 'a {
    let likeliest =
        move |frame| pack.phone_ids().max_by(|&a, &b| scores.of_phone(frame, a).total_cmp(&scores.of_phone(frame, b)));
    alignment.insertions.iter().flat_map(move |(units_before, frames)| {
        let next = alignment.phones.partition_point(|aligned| aligned.unit < *units_before);
        let beside = &alignment.phones[next.saturating_sub(1)..(next + 1).min(alignment.phones.len())];
        let heard = frames.clone().map(move |frame| (frame, likeliest(frame).filter(|_| scores.is_speech(frame))));
        heard.dedup_by_with_count(|a, b| a.1 == b.1).filter_map(move |(length, (start, phone))| {
            // A neighbour that is drawn out is no new sound, nor is what stands in for one that is missing.
            let phone = phone
                .filter(|&phone| !beside.iter().any(|it| it.frames.is_empty() || pack.same_sound(it.phone, phone)))?;
            (length >= MIN_INSERTION_FRAMES).then_some((*units_before, phone, start..start + length))
        })
    })
}
