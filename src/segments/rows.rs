//! The frame's describing columns as typed arrays, for loops that visit every row.

use std::collections::HashMap;
use std::ops::Range;

use super::{Segments, schema};
use crate::corpus::{Label, Simulated, Split};
use crate::phonology::{Pack, PhoneId};
use crate::{Error, Result};

#[derive(Debug, Clone, Default)]
pub struct Rows {
    pub phone: Vec<PhoneId>,
    /// Index into `speakers`.
    pub speaker: Vec<u32>,
    pub split: Vec<Split>,
    pub label: Vec<Option<Label>>,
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
        let ids: HashMap<&str, PhoneId> = pack.phone_ids().map(|id| (pack.phone(id).name.as_str(), id)).collect();
        let words = |column| segments.text(column).map(|values| values.iter());
        let phone = words(schema::PHONE)?
            .map(|name| {
                let name = name.unwrap_or_default();
                let unknown = || Error::message(format!("the {} language pack has no phone \"{name}\"", pack.name));
                ids.get(name).copied().ok_or_else(unknown)
            })
            .collect::<Result<_>>()?;
        let mut rows = Self {
            phone,
            split: words(schema::SPLIT)?.map(|word| word.and_then(Split::named).unwrap_or(Split::Test)).collect(),
            label: words(schema::LABEL)?.map(|word| word.and_then(Label::named)).collect(),
            heard: words(schema::HEARD)?.map(|name| ids.get(name?).copied()).collect(),
            grade: segments.frame().column(schema::GRADE)?.f32()?.iter().map(|it| it.unwrap_or(f32::NAN)).collect(),
            simulated: words(schema::SIMULATED)?.map(|word| word.and_then(Simulated::named)).collect(),
            utterances: segments.utterance_rows()?.into_iter().map(|(_, rows)| rows).collect(),
            ..Self::default()
        };
        let names = segments.text(schema::SPEAKER)?;
        let mut numbers = HashMap::new();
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

    pub fn len(&self) -> usize {
        self.phone.len()
    }

    pub fn is_empty(&self) -> bool {
        self.phone.is_empty()
    }

    /// Whether the row is an error; `None` where it is unlabelled or unsure.
    pub fn is_error(&self, row: usize) -> Option<bool> {
        self.label[row].filter(|&label| label != Label::Unsure).map(|label| label == Label::Incorrect)
    }
}

impl Segments {
    /// Each utterance's name and rows, in the frame's order.
    pub fn utterance_rows(&self) -> Result<Vec<(&str, Range<usize>)>> {
        let mut runs: Vec<(&str, Range<usize>)> = Vec::new();
        for (row, name) in self.text(schema::UTTERANCE)?.iter().enumerate() {
            let name = name.unwrap_or_default();
            match runs.last_mut() {
                Some((last, rows)) if *last == name => rows.end = row + 1,
                _ => runs.push((name, row..row + 1)),
            }
        }
        Ok(runs)
    }
}
