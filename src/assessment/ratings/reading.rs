//! What is known of one reading of a prompt, as its ratings draw on it.

use std::ops::Range;

use itertools::Itertools;
use polars::prelude::{Float32Chunked, UInt32Chunked};

use super::pauses::mark_hesitations;
use crate::Result;
use crate::acoustics::aligner::is_vowel;
use crate::acoustics::delivery::Delivery;
use crate::acoustics::measure::GRADE_CUE;
use crate::corpus::{Aspect, BEST_GRADE};
use crate::detectors::Predictions;
use crate::phonology::{Pack, Prompt};
use crate::segments::Segments;
use crate::segments::schema::{Column, Score};

#[derive(Debug, Clone, Default)]
pub struct Reading {
    /// The units that were said, in order.
    pub words: Vec<Word>,
    /// How many units the prompt has.
    pub units: usize,
    /// By [`Aspect`]; 0 where the acoustic model does not predict it.
    pub delivery: [f32; Aspect::ALL.len()],
    pub has_flat_pitch: bool,
}

/// A word, or a syllable in Mandarin.
#[derive(Debug, Clone, Default)]
pub struct Word {
    pub unit: usize,
    pub phones: Vec<Phone>,
    pub syllables: usize,
    /// Absent where imported scores have no times.
    pub times: Option<(f32, f32)>,
    /// The seconds of silence before it that the prompt does not account for.
    pub hesitation: f32,
    /// A pause or the end follows, before which every speaker slows down.
    pub ends_phrase: bool,
    pub is_repeated: bool,
    pub tone_log_odds: Option<f32>,
    /// The rating of its stress from 0 to 1, where it has several syllables.
    pub stress: Option<f32>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Phone {
    pub log_odds: f32,
    /// The score of the detector that learned ratings read.
    pub score: f32,
    /// The share of the best grade that the detector expects it to lose; its score, if it gives no grades.
    pub lost: f32,
    /// The same by the acoustic model's grader; 0 without one.
    pub lost_by_grader: f32,
}

impl Word {
    /// Of each phone, and of the tone.
    pub fn log_odds(&self) -> impl Iterator<Item = f32> {
        self.phones.iter().map(|phone| phone.log_odds).chain(self.tone_log_odds)
    }

    pub fn seconds(&self) -> f32 {
        self.times.map_or(0.0, |(start, end)| end - start)
    }
}

/// Whether [`Columns`] reads this `cue:` column.
pub fn reads_cue(name: &str) -> bool {
    name == GRADE_CUE || Aspect::ALL.map(Delivery::cue).contains(&name)
}

/// The columns from which readings are gathered, in `assess` as in a project.
pub struct Columns<'a> {
    pack: &'a Pack,
    units: &'a UInt32Chunked,
    starts: &'a Float32Chunked,
    ends: &'a Float32Chunked,
    scores: Option<&'a [f32]>,
    grades: Option<&'a [f32]>,
    grader: Option<&'a [f32]>,
    delivery: [Option<&'a [f32]>; Aspect::ALL.len()],
}

impl<'a> Columns<'a> {
    /// `detector` is the one that learned ratings read, if there are any.
    pub fn new(
        pack: &'a Pack,
        segments: &'a Segments,
        predictions: &'a Predictions,
        detector: Option<&str>,
    ) -> Result<Self> {
        Ok(Self {
            pack,
            units: segments.u32(Column::Unit)?,
            starts: segments.f32(Column::Start)?,
            ends: segments.f32(Column::End)?,
            scores: detector.and_then(|name| predictions.scores(name)),
            grades: detector.and_then(|name| predictions.grades(name)),
            grader: segments.find_score(Score::Cue(GRADE_CUE)),
            delivery: Aspect::ALL.map(|aspect| segments.find_score(Score::Cue(Delivery::cue(aspect)))),
        })
    }

    /// The reading in an utterance's `rows`. `log_odds` gives a row's. `complete` is handed each word with its first
    /// row, and adds what the columns do not hold.
    pub fn reading(
        &self,
        prompt: &Prompt,
        rows: Range<usize>,
        log_odds: impl Fn(usize) -> f32,
        complete: impl Fn(&mut Word, usize),
    ) -> Reading {
        let times = |row: usize| self.starts.get(row).zip(self.ends.get(row));
        let is_timed = rows.clone().any(|row| times(row).is_some());
        let mut words = Vec::new();
        for (unit, own) in &rows.clone().chunk_by(|&row| self.units.get(row).unwrap_or(0) as usize) {
            let own = own.collect_vec();
            let times = own.iter().filter_map(|&row| times(row)).reduce(|first, last| (first.0, last.1));
            let Some(written) = prompt.units.get(unit).filter(|_| times.is_some() || !is_timed) else { continue };
            let syllables = written.phones.iter().filter(|&&phone| is_vowel(self.pack, phone)).count().max(1);
            let phones = own.iter().map(|&row| self.phone(row, log_odds(row))).collect();
            let mut word = Word { unit, phones, syllables, times, ..Word::default() };
            complete(&mut word, own[0]);
            words.push(word);
        }
        mark_hesitations(&mut words, prompt);
        let stated = |column: &[f32]| column[rows.clone()].iter().copied().find(|it| it.is_finite());
        let delivery = self.delivery.map(|column| column.and_then(stated).unwrap_or(0.0));
        Reading { words, units: prompt.units.len(), delivery, has_flat_pitch: false }
    }

    fn phone(&self, row: usize, log_odds: f32) -> Phone {
        // A phone without sound has NaN, and loses all.
        let share = |value: f32| if value.is_nan() { 1.0 } else { value.clamp(0.0, 1.0) };
        let lost = |grades: &[f32]| share(1.0 - grades[row] / BEST_GRADE);
        let score = self.scores.map_or(0.0, |scores| share(scores[row]));
        Phone { log_odds, score, lost: self.grades.map_or(score, lost), lost_by_grader: self.grader.map_or(0.0, lost) }
    }
}
