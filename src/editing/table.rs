//! The segments without their scores, kept in step with the journal one utterance at a time.

use std::collections::HashMap;
use std::ops::Range;

use polars::prelude::{Float32Chunked, StringChunked, UInt8Chunked, UInt32Chunked};

use crate::Result;
use crate::corpus::{Annotation, Label, Span, Utterance};
use crate::phonology::Tone;
use crate::project::{EditedCorpus, History, PhoneEdits, PhoneSequence};
use crate::segments::schema::Column;
use crate::segments::{Rows, Segments};

#[derive(Debug, Clone)]
pub struct SegmentTable {
    /// As the journal stands.
    corpus: EditedCorpus,
    /// As the rows were made. A prompt that is fixed later gets its rows when the project is read again.
    shown: EditedCorpus,
    pub rows: Rows,
    pub has_simulated_errors: bool,
    utterance_of: Vec<u32>,
    numbers: HashMap<String, usize>,
    /// Each utterance's index in the corpus.
    indices: Vec<usize>,
    /// For the utterances whose prompt has changed since, each row's position in the new one.
    moved: HashMap<usize, Vec<Option<usize>>>,
    words: StringChunked,
    marks: StringChunked,
    rejections: StringChunked,
    units: UInt32Chunked,
    tones: UInt8Chunked,
    times: [Float32Chunked; 2],
}

impl SegmentTable {
    /// `segments` are those of `corpus`.
    pub(super) fn new(corpus: EditedCorpus, segments: &Segments) -> Result<Self> {
        let rows = Rows::new(segments, corpus.pack())?;
        let count = corpus.imported().utterances.len();
        let indices: Vec<_> = (0..count).filter(|&index| !corpus.utterance(index).annotations.is_empty()).collect();
        let mut utterance_of = Vec::with_capacity(rows.len());
        rows.utterances.iter().zip(0..).for_each(|(rows, number)| utterance_of.resize(rows.end, number));
        Ok(Self {
            words: segments.text(Column::Word)?.clone(),
            marks: segments.text(Column::Marks)?.clone(),
            rejections: segments.text(Column::Rejection)?.clone(),
            units: segments.u32(Column::Unit)?.clone(),
            tones: segments.u8(Column::Tone)?.clone(),
            times: [segments.f32(Column::Start)?.clone(), segments.f32(Column::End)?.clone()],
            has_simulated_errors: rows.simulated.iter().any(Option::is_some),
            numbers: indices.iter().map(|&index| corpus.source(index).id.clone()).zip(0..).collect(),
            moved: HashMap::new(),
            shown: corpus.clone(),
            corpus,
            indices,
            utterance_of,
            rows,
        })
    }

    /// Takes in the entries that `history` has gained. Returns whether any utterance's phones or times changed.
    pub(super) fn update(&mut self, history: &History) -> bool {
        let (before, mut is_reshaped) = (self.corpus.clone(), false);
        for index in self.corpus.update(history) {
            let (pack, now, shown) = (self.corpus.pack(), self.corpus.utterance(index), self.shown.utterance(index));
            is_reshaped |= !now.has_shape_of(before.utterance(index));
            let Ok(number) = self.indices.binary_search(&index) else { continue };
            let [from, to] = [shown, now].map(|utterance| PhoneSequence::of_prompt(pack, &utterance.prompt));
            self.moved.insert(number, from.carry(&to));
            for row in self.rows.utterances[number].clone() {
                let now = self.annotation(row).map(|annotation| (annotation.label, annotation.heard));
                (self.rows.label[row], self.rows.heard[row]) = now.unwrap_or_default();
            }
        }
        is_reshaped
    }

    pub fn corpus(&self) -> &EditedCorpus {
        &self.corpus
    }

    /// The row's utterance, by its index in the corpus.
    pub fn index(&self, row: usize) -> usize {
        self.indices[self.utterance_number(row)]
    }

    /// The row's utterance, with the prompt that the rows were made from.
    pub fn shown(&self, row: usize) -> &Utterance {
        self.shown.utterance(self.index(row))
    }

    /// The row's position in its prompt as that reads now.
    fn present_position(&self, row: usize) -> Option<usize> {
        let position = self.position(row);
        self.moved.get(&self.utterance_number(row)).map_or(Some(position), |moved| moved[position])
    }

    fn annotation(&self, row: usize) -> Option<&Annotation> {
        self.corpus.utterance(self.index(row)).annotations.get(self.present_position(row)?)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// `None` for a row that nobody has edited.
    pub fn phone_edits(&self, row: usize) -> Option<&PhoneEdits> {
        let phones = Some(self.corpus.phone_edits(self.index(row))).filter(|phones| !phones.is_empty())?;
        phones.get(self.present_position(row)?).filter(|edits| **edits != PhoneEdits::default())
    }

    pub fn edited_rows(&self) -> impl Iterator<Item = (usize, &PhoneEdits)> {
        let rows = self.corpus.edited().filter_map(|(index, _)| self.rows_of(index)).flatten();
        rows.filter_map(|row| Some((row, self.phone_edits(row)?)))
    }

    /// The rows of the corpus's utterance of that index.
    pub fn rows_of(&self, index: usize) -> Option<Range<usize>> {
        Some(self.rows.utterances[self.indices.binary_search(&index).ok()?].clone())
    }

    pub fn source_label(&self, row: usize) -> Option<Label> {
        self.rows.source_label[row]
    }

    /// The label that `by` gave, if it still stands.
    pub fn label_by(&self, row: usize, by: &str) -> Option<Label> {
        self.phone_edits(row)?.votes.iter().rfind(|vote| vote.by == by)?.label
    }

    pub fn utterance_number(&self, row: usize) -> usize {
        self.utterance_of[row] as usize
    }

    pub fn utterance(&self, row: usize) -> &str {
        &self.shown.source(self.index(row)).id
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
        let utterance = self.corpus.utterance(self.index(row));
        let (unit, _) = utterance.prompt.phones().nth(self.present_position(row)?)?;
        *utterance.heard_tones.get(unit)?
    }

    pub fn note(&self, row: usize) -> &str {
        self.phone_edits(row).map_or("", |edits| &edits.note)
    }

    /// A moved boundary shows here at once, before the utterance is rescored.
    pub fn span(&self, row: usize) -> Option<Span> {
        let [start, end] = &self.times;
        let aligned = || Some(Span { start: start.get(row)?.into(), end: end.get(row)?.into() });
        self.phone_edits(row).and_then(|edits| edits.span.flatten()).or_else(aligned)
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
