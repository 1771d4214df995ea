//! The segments without their scores, kept in step with the journal one utterance at a time.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use polars::prelude::{Float32Chunked, StringChunked, UInt8Chunked, UInt32Chunked};

use crate::Result;
use crate::corpus::{Label, Span};
use crate::phonology::{Pack, Tone};
use crate::project::{History, PhoneEdits, PhoneSequence, Project};
use crate::segments::schema::Column;
use crate::segments::{Rows, Segments};

#[derive(Debug, Clone)]
pub struct Sheet {
    /// With the source's labels.
    segments: Segments,
    /// With the edited labels.
    pub rows: Rows,
    pub has_simulated_errors: bool,
    utterance_of: Vec<u32>,
    numbers: HashMap<String, usize>,
    amendments: BTreeMap<usize, PhoneEdits>,
    names: StringChunked,
    words: StringChunked,
    marks: StringChunked,
    rejections: StringChunked,
    source_labels: Vec<Option<Label>>,
    units: UInt32Chunked,
    tones: UInt8Chunked,
    heard_tones: UInt8Chunked,
    times: [Float32Chunked; 2],
}

impl Sheet {
    /// `segments` come from [`Project::reshaped_segments`].
    pub(super) fn new(project: &Project, segments: Segments, history: &History) -> Result<Self> {
        let rows = Rows::new(&segments, project.pack())?;
        let column = |name| segments.frame().column(name);
        let names = segments.text(Column::Utterance)?.clone();
        let mut utterance_of = Vec::with_capacity(rows.len());
        let mut numbers = HashMap::with_capacity(rows.utterances.len());
        for (number, range) in rows.utterances.iter().enumerate() {
            utterance_of.resize(range.end, number as u32);
            numbers.insert(names.get(range.start).unwrap_or_default().to_owned(), number);
        }
        let mut sheet = Self {
            words: segments.text(Column::Word)?.clone(),
            marks: segments.text(Column::Marks)?.clone(),
            rejections: segments.text(Column::Rejection)?.clone(),
            source_labels: rows.label.clone(),
            units: column(Column::Unit.name())?.u32()?.clone(),
            tones: column(Column::Tone.name())?.u8()?.clone(),
            heard_tones: column(Column::HeardTone.name())?.u8()?.clone(),
            times: [column(Column::Start.name())?.f32()?.clone(), column(Column::End.name())?.f32()?.clone()],
            has_simulated_errors: rows.simulated.iter().any(Option::is_some),
            amendments: BTreeMap::new(),
            names,
            utterance_of,
            numbers,
            rows,
            segments,
        };
        for name in history.utterances() {
            sheet.amend(project.pack(), history, name)?;
        }
        Ok(sheet)
    }

    /// Lays the journal over one utterance afresh.
    pub(super) fn amend(&mut self, pack: &Pack, history: &History, utterance: &str) -> Result<()> {
        let Some(range) = self.rows_named(utterance) else { return Ok(()) };
        let amendments = history.amendments(utterance, &self.reading(range.start)?);
        let source_heard = self.segments.text(Column::Heard)?;
        for (row, amendment) in range.zip(amendments) {
            self.rows.label[row] = amendment.label.unwrap_or(self.source_labels[row]);
            let heard = amendment.heard.as_ref().map_or(source_heard.get(row), Option::as_deref);
            self.rows.heard[row] = heard.and_then(|name| pack.phone_named(name));
            if amendment == PhoneEdits::default() {
                self.amendments.remove(&row);
            } else {
                self.amendments.insert(row, amendment);
            }
        }
        Ok(())
    }

    pub(super) fn reading(&self, row: usize) -> Result<PhoneSequence<'_>> {
        PhoneSequence::of_rows(&self.segments, self.utterance_rows(row))
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn amendment(&self, row: usize) -> Option<&PhoneEdits> {
        self.amendments.get(&row)
    }

    pub fn amendments(&self) -> impl Iterator<Item = (usize, &PhoneEdits)> {
        self.amendments.iter().map(|(row, amendment)| (*row, amendment))
    }

    pub fn source_label(&self, row: usize) -> Option<Label> {
        self.source_labels[row]
    }

    /// The label that `by` gave, if it still stands.
    pub fn label_by(&self, row: usize, by: &str) -> Option<Label> {
        self.amendment(row)?.votes.iter().rfind(|opinion| opinion.by == by)?.label
    }

    pub fn utterance_number(&self, row: usize) -> usize {
        self.utterance_of[row] as usize
    }

    pub fn utterance(&self, row: usize) -> &str {
        self.names.get(row).unwrap_or_default()
    }

    pub fn utterance_rows(&self, row: usize) -> Range<usize> {
        self.rows.utterances[self.utterance_number(row)].clone()
    }

    pub fn rows_named(&self, utterance: &str) -> Option<Range<usize>> {
        Some(self.rows.utterances[*self.numbers.get(utterance)?].clone())
    }

    /// The row that stands where `row` stood in `earlier`, or the last of its utterance if that has shrunk.
    pub fn counterpart(&self, earlier: &Self, row: usize) -> Option<usize> {
        let rows = self.rows_named(earlier.utterance(row))?;
        Some((rows.start + earlier.position(row)).min(rows.end - 1))
    }

    pub fn position(&self, row: usize) -> usize {
        row - self.utterance_rows(row).start
    }

    pub fn speaker(&self, row: usize) -> &str {
        &self.rows.speakers[self.rows.speaker[row] as usize]
    }

    pub fn word(&self, row: usize) -> &str {
        self.words.get(row).unwrap_or_default()
    }

    pub fn unit(&self, row: usize) -> usize {
        self.units.get(row).unwrap_or_default() as usize
    }

    /// The rows of the word or syllable that holds `row`.
    pub fn unit_rows(&self, row: usize) -> Range<usize> {
        let all = self.utterance_rows(row);
        let is_same = |other: &usize| self.units.get(*other) == self.units.get(row);
        row - (all.start..row).rev().take_while(is_same).count()..row + (row..all.end).take_while(is_same).count()
    }

    pub fn marks(&self, row: usize) -> Option<&str> {
        self.marks.get(row)
    }

    pub fn has_marks(&self) -> bool {
        self.marks.null_count() < self.len()
    }

    pub fn has_tones(&self) -> bool {
        self.tones.null_count() < self.len()
    }

    pub fn rejection(&self, row: usize) -> Option<&str> {
        self.rejections.get(row)
    }

    pub fn tone(&self, row: usize) -> Option<Tone> {
        self.tones.get(row)
    }

    pub fn heard_tone(&self, row: usize) -> Option<Tone> {
        self.amendment(row).and_then(|amendment| amendment.tone).unwrap_or_else(|| self.heard_tones.get(row))
    }

    pub fn note(&self, row: usize) -> &str {
        self.amendment(row).map_or("", |amendment| &amendment.note)
    }

    /// A moved boundary shows here at once, before the utterance is rescored.
    pub fn span(&self, row: usize) -> Option<Span> {
        let [start, end] = &self.times;
        let aligned = || Some(Span { start: start.get(row)?.into(), end: end.get(row)?.into() });
        self.amendment(row).and_then(|amendment| amendment.span.flatten()).or_else(aligned)
    }

    /// Where a phone without a place belongs: between the placed phones around it.
    pub fn gap(&self, row: usize) -> Option<Span> {
        let all = self.utterance_rows(row);
        let before = self.span_of(all.start..row).map(|span| span.end);
        let after = self.span_of(row + 1..all.end).map(|span| span.start);
        Some(Span { start: before.or(after)?, end: after.or(before)? })
    }

    /// From the first to the last of the rows that have a place in the sound.
    pub fn span_of(&self, rows: Range<usize>) -> Option<Span> {
        let (first, last) = (rows.clone().find_map(|row| self.span(row))?, rows.rev().find_map(|row| self.span(row))?);
        Some(Span { start: first.start, end: last.end })
    }
}
