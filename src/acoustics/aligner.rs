//! Finds a prompt's phones in a learner's speech, where any of them may be wrong or missing.

use std::ops::Range;

use ndarray::{Array2, s};

use super::align::{AlignedPhone, Alignment, Costs, Supplied, align, first_positions};
use super::frame_scores::FrameScores;
use super::miscues::{MiscueSearch, Miscues, Piece};
use super::states::States;
use crate::learning::rows::RowSlices;
use crate::learning::statistics::{highest, highest_in};
use crate::phonology::{Pack, PhoneClass, PhoneId, Unit};

// The costs are log likelihoods. They were set by hand.
/// In each frame a phone may sound like a usual confusion, or at a higher cost like any phone of its class.
/// Without this, a wrong phone shrinks to nothing and is scored on its neighbour's frames.
const CONFUSION_COST: f32 = 2.0;
const SAME_CLASS_COST: f32 = 4.0;

/// These costs tell which phones were left out or added.
pub(super) const LENIENT: Costs = Costs { omit_unit: 2.0, omit_unit_phone: 4.0, omit_phone: 5.0, insert: 8.0 };

pub struct Aligner {
    pub states: States,
    /// Each state of a phone, with the like state of each of its usual confusions.
    confusions: Vec<(usize, usize)>,
    /// The consonants, and the vowels.
    classes: Vec<Vec<PhoneId>>,
    /// The states of each class, in runs.
    class_states: Vec<Vec<Range<usize>>>,
}

/// One prompt, as it was read.
pub struct Alignments {
    pub miscues: Miscues,
    /// Every phone of the reading that is judged has frames, and no phone of a skipped unit has any.
    pub scoring: Alignment,
    /// It may leave phones out and add some. It keeps the readings that `scoring` chose.
    pub lenient: Alignment,
    /// The likelihoods that they were found in.
    pub(super) tolerant: Array2<f32>,
}

pub fn is_vowel(pack: &Pack, phone: PhoneId) -> bool {
    matches!(pack.phone(phone).class, PhoneClass::Final | PhoneClass::Vowel)
}

/// Whether a phone is a stop, an affricate or a fricative. In a pack that names none of those, every consonant is.
pub fn is_obstruent(pack: &Pack, phone: PhoneId) -> bool {
    let manners = ["stop", "affricate", "fricative"].map(|name| pack.attribute_named(name));
    match manners {
        [None, None, None] => !is_vowel(pack, phone),
        _ => manners.iter().flatten().any(|manner| pack.phone(phone).attributes.contains(manner)),
    }
}

impl Aligner {
    pub fn new(pack: &Pack) -> Self {
        let class = |vowels: bool| pack.phone_ids().filter(|&phone| is_vowel(pack, phone) == vowels).collect();
        let (states, classes): (_, Vec<Vec<PhoneId>>) = (States::new(pack), vec![class(false), class(true)]);
        let mut confusions = Vec::new();
        for phone in pack.phone_ids() {
            for rival in pack.confusions(phone) {
                confusions.extend(states.of(phone).zip(states.of(rival)));
            }
        }
        let runs = |class: &Vec<PhoneId>| {
            let runs = class.chunk_by(|a, b| a.index() + 1 == b.index());
            runs.map(|run| states.of(run[0]).start..states.of(run[run.len() - 1]).end).collect()
        };
        Self { class_states: classes.iter().map(runs).collect(), states, confusions, classes }
    }

    /// Raises each state's likelihood to that of the phones which may stand in for it, less their cost.
    pub(super) fn tolerant(&self, likelihoods: &Array2<f32>) -> Array2<f32> {
        let mut tolerant = likelihoods.clone();
        for (row, plain) in tolerant.row_slices_mut().zip(likelihoods.row_slices()) {
            for runs in &self.class_states {
                let floor = highest(runs.iter().map(|run| highest_in(&plain[run.clone()]))) - SAME_CLASS_COST;
                for run in runs {
                    row[run.clone()].iter_mut().for_each(|score| *score = score.max(floor));
                }
            }
            for &(state, rival) in &self.confusions {
                row[state] = row[state].max(plain[rival] - CONFUSION_COST);
            }
        }
        tolerant
    }

    /// `supplied` is as for [`align`]. There is at least one frame.
    pub fn align(&self, scores: &FrameScores, units: &[Unit], supplied: &[Option<Supplied>]) -> Option<Alignments> {
        let tolerant = self.tolerant(&scores.states);
        let miscues = self.miscues(&tolerant, units, supplied)?;
        let scoring = self.align_pieces(&tolerant, units, supplied, &miscues.pieces, Costs::STRICT)?;
        let chosen = chosen_readings(units, &scoring);
        let lenient = self.align_pieces(&tolerant, &chosen, supplied, &miscues.pieces, LENIENT)?;
        Some(Alignments { miscues, scoring, lenient, tolerant })
    }

    /// `tolerant` is from [`Self::tolerant`].
    pub(super) fn miscues(
        &self,
        tolerant: &Array2<f32>,
        units: &[Unit],
        supplied: &[Option<Supplied>],
    ) -> Option<Miscues> {
        let is_vowel = |phone| self.classes[1].contains(&phone);
        MiscueSearch { states: &self.states, likelihoods: tolerant, units, is_vowel: &is_vowel }.run(supplied)
    }

    /// Aligns each piece within its own frames. The frames outside them have no state.
    fn align_pieces(
        &self,
        likelihoods: &Array2<f32>,
        units: &[Unit],
        supplied: &[Option<Supplied>],
        pieces: &[Piece],
        costs: Costs,
    ) -> Option<Alignment> {
        let mut whole = Alignment { states: vec![None; likelihoods.nrows()], ..Alignment::default() };
        let skip = |phones: &mut Vec<AlignedPhone>, skipped: Range<usize>| {
            let end = phones.last().map_or(0, |last| last.frames.end);
            for unit in skipped {
                phones.extend(units[unit].phones.iter().map(|&phone| AlignedPhone { unit, phone, frames: end..end }));
            }
        };
        let (positions, mut next_unit) = (first_positions(units), 0);
        for Piece { units: own, frames } in pieces {
            skip(&mut whole.phones, next_unit..own.start);
            next_unit = own.end;
            let times = supplied.iter().take(positions[own.end]).skip(positions[own.start]);
            let times: Vec<_> = times.map(|it| it.as_ref().map(|it| it.inside(frames))).collect();
            let rows = likelihoods.slice(s![frames.clone(), ..]).to_owned();
            let part = align(&self.states, &rows, &units[own.clone()], &times, costs)?;
            let moved = |it: Range<usize>| it.start + frames.start..it.end + frames.start;
            let phones = part.phones.into_iter();
            whole.phones.extend(phones.map(|it| AlignedPhone {
                unit: it.unit + own.start,
                frames: moved(it.frames),
                ..it
            }));
            whole.insertions.extend(part.insertions.into_iter().map(|(unit, it)| (unit + own.start, moved(it))));
            whole.states[frames.clone()].copy_from_slice(&part.states);
            whole.score += part.score;
        }
        skip(&mut whole.phones, next_unit..units.len());
        whole.keep_supplied(supplied);
        Some(whole)
    }
}

/// Units of the phones that the alignment chose, and nothing else.
pub fn chosen_readings(units: &[Unit], alignment: &Alignment) -> Vec<Unit> {
    let mut chosen = vec![Unit::default(); units.len()];
    alignment.phones.iter().for_each(|aligned| chosen[aligned.unit].phones.push(aligned.phone));
    chosen
}
