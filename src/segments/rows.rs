//! The frame's describing columns as typed arrays, for loops that visit every row.

use std::ops::Range;

use polars::prelude::PlHashMap;

use super::Segments;
use crate::corpus::{Label, Simulated, Split, Token, Utterance};
use crate::error::Fault;
use crate::phonology::{Pack, PhoneId};
use crate::segments::schema::{Column, Status};
use crate::{Error, Result};

#[derive(Debug, Clone, Default)]
pub struct Rows {
    pub phone: Vec<PhoneId>,
    /// Index into `speakers`.
    pub speaker: Vec<u32>,
    /// Equal for the rows of one assignment. Empty until [`Self::with_assignments`] finds any.
    pub assignment: Vec<u32>,
    pub split: Vec<Split>,
    pub label: Vec<Option<Label>>,
    /// Before any edit.
    pub source_label: Vec<Option<Label>>,
    pub status: Vec<Status>,
    pub heard: Vec<Option<PhoneId>>,
    /// NaN where no expert graded the phone.
    pub grade: Vec<f32>,
    pub simulated: Vec<Option<Simulated>>,
    /// In order of first appearance.
    pub speakers: Vec<String>,
    /// The rows of each utterance.
    pub utterances: Vec<Range<usize>>,
}

impl Rows {
    pub fn new(segments: &Segments, pack: &Pack) -> Result<Self> {
        let ids: PlHashMap<&str, PhoneId> = pack.phone_ids().map(|id| (pack.phone(id).name.as_str(), id)).collect();
        let words = |column| segments.text(column).map(|values| values.iter());
        let phone = words(Column::Phone)?
            .map(|name| {
                let name = name.unwrap_or_default();
                let unknown = || {
                    Error::ModelMismatch(Fault::new(format!("the {} language pack has no phone \"{name}\"", pack.name)))
                };
                ids.get(name).copied().ok_or_else(unknown)
            })
            .collect::<Result<_>>()?;
        let mut rows = Self {
            phone,
            split: words(Column::Split)?.map(|word| word.and_then(Split::named).unwrap_or(Split::Test)).collect(),
            label: words(Column::Label)?.map(|word| word.and_then(Label::named)).collect(),
            source_label: words(Column::SourceLabel)?.map(|word| word.and_then(Label::named)).collect(),
            status: words(Column::Status)?
                .map(|word| word.and_then(|it| it.parse().ok()).unwrap_or_default())
                .collect(),
            heard: words(Column::Heard)?.map(|name| ids.get(name?).copied()).collect(),
            grade: segments.f32(Column::Grade)?.iter().map(|it| it.unwrap_or(f32::NAN)).collect(),
            simulated: words(Column::Simulated)?.map(|word| word.and_then(Simulated::named)).collect(),
            utterances: segments.utterance_rows()?.into_iter().map(|(_, rows)| rows).collect(),
            ..Self::default()
        };
        let names = segments.text(Column::Speaker)?;
        let mut numbers = PlHashMap::default();
        for utterance in &rows.utterances {
            let name = names.get(utterance.start).unwrap_or_default();
            let number = *numbers.entry(name).or_insert_with(|| {
                rows.speakers.push(name.to_owned());
                rows.speakers.len() as u32 - 1
            });
            rows.speaker.resize(utterance.end, number);
        }
        Ok(rows)
    }

    /// `utterances` are those that the rows were made from. The frame does not hold their assignments.
    pub fn with_assignments<'a>(mut self, utterances: impl Iterator<Item = &'a Utterance>) -> Self {
        let mut numbers = PlHashMap::default();
        for (utterance, rows) in utterances.filter(|it| !it.annotations.is_empty()).zip(&self.utterances) {
            if !utterance.assignment().is_empty() {
                let next = numbers.len() as u32 + 1;
                self.assignment.resize(self.phone.len(), 0);
                self.assignment[rows.clone()].fill(*numbers.entry(utterance.assignment()).or_insert(next));
            }
        }
        self
    }

    pub fn len(&self) -> usize {
        self.phone.len()
    }

    pub fn is_empty(&self) -> bool {
        self.phone.is_empty()
    }

    /// What the describing columns say of the row. Its scores tell whether it is merged, or was left out.
    pub fn token(&self, row: usize) -> Token {
        Token {
            label: self.label[row],
            grade: Some(self.grade[row]).filter(|grade| !grade.is_nan()),
            is_relabelled: self.label[row] != self.source_label[row],
            is_simulated: self.simulated[row].is_some(),
            is_silent: self.status[row] == Status::Unscored,
            is_rejected: self.status[row] == Status::Rejected,
            ..Token::default()
        }
    }

    /// Whether the row is an error; `None` where it is unlabelled or unsure.
    pub fn is_error(&self, row: usize) -> Option<bool> {
        is_error(self.label[row])
    }

    /// As [`Self::is_error`], by the label before any edit.
    pub fn was_error(&self, row: usize) -> Option<bool> {
        is_error(self.source_label[row])
    }
}

fn is_error(label: Option<Label>) -> Option<bool> {
    label.filter(|&label| label != Label::Unsure).map(|label| label == Label::Incorrect)
}

impl Segments {
    /// Each utterance's name and rows, in the frame's order.
    pub fn utterance_rows(&self) -> Result<Vec<(&str, Range<usize>)>> {
        let mut runs: Vec<(&str, Range<usize>)> = Vec::new();
        for (row, name) in self.text(Column::Utterance)?.iter().enumerate() {
            let name = name.unwrap_or_default();
            match runs.last_mut() {
                Some((last, rows)) if *last == name => rows.end = row + 1,
                _ => runs.push((name, row..row + 1)),
            }
        }
        Ok(runs)
    }

    /// The rows of each word or syllable, in the frame's order.
    pub fn word_rows(&self) -> Result<Vec<Range<usize>>> {
        let (positions, units) = (self.u32(Column::Position)?, self.u32(Column::Unit)?);
        let mut runs: Vec<Range<usize>> = Vec::new();
        for (row, (position, unit)) in positions.iter().zip(units.iter()).enumerate() {
            match runs.last_mut() {
                Some(rows) if position != Some(0) && unit == units.get(rows.start) => rows.end = row + 1,
                _ => runs.push(row..row + 1),
            }
        }
        Ok(runs)
    }
}
