//! The tones of a project's syllables, judged from their stored scores.

use itertools::Itertools;
use polars::prelude::{Float32Chunked, StringChunked, UInt32Chunked};

use crate::acoustics::tones::{self, ToneVerdict};
use crate::detectors::certainty::{Certainty, Strictness};
use crate::phonology::{Pack, RightTones, Tone, Unit};
use crate::segments::Segments;
use crate::segments::schema::{Column, Score};

pub struct StoredTones<'a> {
    pack: &'a Pack,
    /// A column for each of the pack's tones.
    log_posteriors: Vec<&'a [f32]>,
    phones: &'a StringChunked,
    positions: &'a UInt32Chunked,
    units: &'a UInt32Chunked,
    starts: &'a Float32Chunked,
    ends: &'a Float32Chunked,
}

/// One syllable, judged alone and at normal strictness.
#[derive(Debug, Clone, PartialEq)]
pub struct JudgedTone {
    pub right: RightTones,
    pub heard: Tone,
    pub log_odds: f32,
    pub score: f32,
    pub is_wrong: bool,
}

impl<'a> StoredTones<'a> {
    /// `None` where tones were not scored.
    pub fn new(pack: &'a Pack, segments: &'a Segments) -> Option<Self> {
        let columns = pack.tones.iter().map(|tone| segments.find_score(Score::Tone(tone.number)));
        Some(Self {
            pack,
            log_posteriors: columns.collect::<Option<_>>()?,
            phones: segments.text(Column::Phone).ok()?,
            positions: segments.u32(Column::Position).ok()?,
            units: segments.u32(Column::Unit).ok()?,
            starts: segments.f32(Column::Start).ok()?,
            ends: segments.f32(Column::End).ok()?,
        })
    }

    /// `first_row` is the first of the unit's rows. `None` for a unit without tones.
    pub fn judge(&self, first_row: usize, unit: &Unit) -> Option<JudgedTone> {
        self.judge_as(first_row, self.right_tones(first_row, unit))
    }

    /// As if the prompt had asked for the `right` tones.
    pub fn judge_as(&self, row: usize, right: RightTones) -> Option<JudgedTone> {
        let log_posteriors = self.log_posteriors.iter().map(|column| column[row]).collect_vec();
        let ToneVerdict { heard, score, log_odds } = tones::judge(self.pack, &right.tones, &log_posteriors)?;
        Some(JudgedTone {
            right,
            heard,
            log_odds,
            score,
            is_wrong: Strictness::Normal.certainty(log_odds) == Certainty::Sure,
        })
    }

    fn right_tones(&self, first_row: usize, unit: &Unit) -> RightTones {
        if unit.tone_readings.is_empty() {
            return unit.right_tones(&unit.phones, None);
        }
        let number = self.units.get(first_row);
        let is_same_utterance = |&row: &usize| row == first_row || self.positions.get(row) != Some(0);
        let rows_of = |from: usize, number: Option<u32>| {
            (from..self.units.len()).take_while(is_same_utterance).take_while(move |&row| self.units.get(row) == number)
        };
        let own = rows_of(first_row, number).collect_vec();
        let said = own.iter().filter_map(|&row| self.pack.phone_named(self.phones.get(row)?)).collect_vec();
        let end = own.iter().rev().find_map(|&row| self.ends.get(row));
        let next_start = rows_of(first_row + own.len(), number.map(|it| it + 1)).find_map(|row| self.starts.get(row));
        unit.right_tones(&said, next_start.zip(end).map(|(start, end)| start - end))
    }
}
