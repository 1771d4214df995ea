//! The segments without their scores, kept in step with the journal one utterance at a time.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use polars::prelude::{Float32Chunked, StringChunked, UInt8Chunked, UInt32Chunked};

use super::covariates::Covariates;
use crate::Result;
use crate::corpus::{Annotation, ErrorKind, Label, Span, Utterance};
use crate::phonology::{PhoneId, Tone};
use crate::project::journal::identity::Identity;
use crate::project::{Change, EditedCorpus, History, PhoneEdits, PhoneSequence};
use crate::segments::schema::Column;
use crate::segments::{Rows, Segments};

#[derive(Debug, Clone)]
pub struct SegmentTable {
    /// As the journal stands.
    corpus: EditedCorpus,
    /// As the rows were made. A prompt that is fixed later gets its rows when the project is read again.
    shown: Arc<EditedCorpus>,
    pub rows: Rows,
    pub has_simulated_errors: bool,
    /// Each row's utterance, by its number among `rows.utterances`.
    utterance_of: Vec<u32>,
    /// Each utterance's index in the corpus.
    indices: Vec<usize>,
    /// By number, the utterances whose phones or times have changed since the rows were made.
    reshaped: HashMap<usize, Reshaped>,
    edit_states: Vec<EditState>,
    heard_tones: Vec<Option<Tone>>,
    errors: Vec<Option<ErrorKind>>,
    pub(super) covariates: Covariates,
    words: StringChunked,
    marks: StringChunked,
    rejections: StringChunked,
    units: UInt32Chunked,
    tones: UInt8Chunked,
    times: [Float32Chunked; 2],
}

#[derive(Debug, Clone)]
struct Reshaped {
    utterance: Utterance,
    /// Each row's position in the prompt as it reads now.
    positions: Vec<Option<usize>>,
}

/// What the queues and the filters ask of a row's edits. Looking them up for every row would take too long.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct EditState {
    pub is_edited: bool,
    pub is_conflict: bool,
    pub labellings: u8,
}

impl SegmentTable {
    /// `segments` are those of `corpus`.
    pub(super) fn new(corpus: EditedCorpus, segments: &Segments) -> Result<Self> {
        let rows = corpus.rows(segments)?;
        let count = corpus.imported().utterances.len();
        let indices: Vec<_> = (0..count).filter(|&index| !corpus.utterance(index).annotations.is_empty()).collect();
        let mut utterance_of = Vec::with_capacity(rows.len());
        rows.utterances.iter().zip(0..).for_each(|(rows, number)| utterance_of.resize(rows.end, number));
        let mut table = Self {
            words: segments.text(Column::Word)?.clone(),
            marks: segments.text(Column::Marks)?.clone(),
            rejections: segments.text(Column::Rejection)?.clone(),
            units: segments.u32(Column::Unit)?.clone(),
            tones: segments.u8(Column::Tone)?.clone(),
            times: [segments.f32(Column::Start)?.clone(), segments.f32(Column::End)?.clone()],
            has_simulated_errors: rows.simulated.iter().any(Option::is_some),
            heard_tones: segments.u8(Column::HeardTone)?.iter().collect(),
            errors: segments.text(Column::Error)?.iter().map(|name| ErrorKind::named(name?)).collect(),
            covariates: Covariates::new(segments)?,
            reshaped: HashMap::new(),
            edit_states: vec![EditState::default(); rows.len()],
            shown: corpus.clone().into(),
            corpus,
            indices,
            utterance_of,
            rows,
        };
        for (index, phones) in table.corpus.edited() {
            for (row, edits) in table.rows_of(index).into_iter().flatten().zip(phones) {
                table.edit_states[row] = EditState::of(edits);
            }
        }
        Ok(table)
    }

    /// Takes in the entries that `history` has gained. Returns whether any utterance's phones or times changed.
    pub(super) fn update(&mut self, history: &History) -> bool {
        let mut is_reshaped = false;
        for index in self.corpus.update(history) {
            let Ok(number) = self.indices.binary_search(&index) else { continue };
            is_reshaped |= self.update_shape(number, index);
            let utterance = self.corpus.utterance(index);
            let units: Vec<usize> = utterance.prompt.phones().map(|(unit, _)| unit).collect();
            for row in self.rows.utterances[number].clone() {
                let position = self.present_position(row);
                self.heard_tones[row] = position.and_then(|it| *utterance.heard_tones.get(units[it])?);
                let now = position.map(|it| &utterance.annotations[it]).map(|it| (it.label, it.heard, it.error_kind()));
                (self.rows.label[row], self.rows.heard[row], self.errors[row]) = now.unwrap_or_default();
                self.edit_states[row] = self.look_up_edits(row).map(EditState::of).unwrap_or_default();
            }
        }
        is_reshaped
    }

    /// Returns whether the utterance has other phones or times than at the last call.
    fn update_shape(&mut self, number: usize, index: usize) -> bool {
        let (now, shown) = (self.corpus.utterance(index), self.shown.utterance(index));
        if now.has_shape_of(self.reshaped.get(&number).map_or(shown, |reshaped| &reshaped.utterance)) {
            return false;
        }
        let [from, to] = [shown, now].map(|utterance| PhoneSequence::of_prompt(self.corpus.pack(), &utterance.prompt));
        self.reshaped.insert(number, Reshaped { utterance: now.clone(), positions: from.carry(&to) });
        true
    }

    pub fn corpus(&self) -> &EditedCorpus {
        &self.corpus
    }

    /// The row's utterance, by its index in the corpus.
    pub fn index(&self, row: usize) -> usize {
        self.indices[self.utterance_number(row)]
    }

    /// The row's utterance, with the prompt that the rows were made from.
    pub fn utterance(&self, row: usize) -> &Utterance {
        self.shown.utterance(self.index(row))
    }

    /// Those that have rows, in order.
    pub(super) fn utterances(&self) -> impl Iterator<Item = &Utterance> {
        self.indices.iter().map(|&index| self.shown.utterance(index))
    }

    /// The row's position in its prompt as that reads now.
    fn present_position(&self, row: usize) -> Option<usize> {
        let position = self.position(row);
        self.reshaped.get(&self.utterance_number(row)).map_or(Some(position), |reshaped| reshaped.positions[position])
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub(super) fn rows_where(&self, holds: impl Fn(usize) -> bool) -> Vec<u32> {
        (0..self.len() as u32).filter(|&row| holds(row as usize)).collect()
    }

    fn look_up_edits(&self, row: usize) -> Option<&PhoneEdits> {
        self.corpus.phone_edits(self.index(row)).get(self.present_position(row)?)
    }

    /// `None` for a row that nobody has edited.
    pub fn phone_edits(&self, row: usize) -> Option<&PhoneEdits> {
        self.edit_states[row].is_edited.then(|| self.look_up_edits(row))?
    }

    pub(super) fn edit_state(&self, row: usize) -> EditState {
        self.edit_states[row]
    }

    /// Who set what, where annotators differ on the row's error or on its syllable's heard tone.
    pub fn disputes(&self, row: usize) -> impl Iterator<Item = &(String, Change)> {
        let of = |row| self.phone_edits(row).into_iter().flat_map(|edits| &edits.disputes);
        let phones = of(row).filter(|(_, change)| change.is_judgement() && !matches!(change, Change::Tone(_)));
        phones.chain(of(self.unit_rows(row).start).filter(|(_, change)| matches!(change, Change::Tone(_))))
    }

    pub fn is_tone_disputed(&self, row: usize) -> bool {
        self.edit_states[row].is_edited && self.disputes(row).any(|(_, change)| matches!(change, Change::Tone(_)))
    }

    /// The rows of the corpus's utterance of that index.
    pub fn rows_of(&self, index: usize) -> Option<Range<usize>> {
        Some(self.rows.utterances[self.indices.binary_search(&index).ok()?].clone())
    }

    pub fn source_label(&self, row: usize) -> Option<Label> {
        self.rows.source_label[row]
    }

    /// `None` for a phone that a fixed prompt no longer has.
    pub(super) fn annotation(&self, row: usize) -> Option<&Annotation> {
        self.corpus.utterance(self.index(row)).annotations.get(self.present_position(row)?)
    }

    /// What is said of the row's phone. Here and below, `blind` is an annotator who is shown only what they said.
    pub fn judgement(&self, row: usize, blind: Option<&str>) -> Cow<'_, Annotation> {
        let Some(by) = blind else { return self.annotation(row).map(Cow::Borrowed).unwrap_or_default() };
        let details = Change::annotation(self.said_by(row, by), self.corpus.pack());
        Cow::Owned(Annotation { label: self.label(row, blind), ..details })
    }

    fn said_by(&self, row: usize, by: &str) -> impl Iterator<Item = &Change> {
        let said = self.phone_edits(row).into_iter().flat_map(|edits| &edits.said);
        said.filter(move |(author, _)| author == by).map(|(_, change)| change)
    }

    pub fn label(&self, row: usize, blind: Option<&str>) -> Option<Label> {
        let Some(by) = blind else { return self.rows.label[row] };
        self.phone_edits(row)?.votes.iter().rfind(|vote| vote.by == by)?.label
    }

    pub fn heard(&self, row: usize, blind: Option<&str>) -> Option<PhoneId> {
        blind.map_or(self.rows.heard[row], |_| self.phone_edits(row).and_then(|_| self.judgement(row, blind).heard))
    }

    pub fn error(&self, row: usize, blind: Option<&str>) -> Option<ErrorKind> {
        blind.map_or(self.errors[row], |_| self.phone_edits(row).and_then(|_| self.judgement(row, blind).error_kind()))
    }

    pub fn heard_tone(&self, row: usize, blind: Option<&str>) -> Option<Tone> {
        let Some(by) = blind else { return self.heard_tones[row] };
        self.phone_edits(row)?;
        let said = self.said_by(self.unit_rows(row).start, by);
        said.filter_map(|change| if let Change::Tone(tone) = change { Some(*tone) } else { None }).last()?
    }

    fn utterance_number(&self, row: usize) -> usize {
        self.utterance_of[row] as usize
    }

    /// The name of the row's utterance.
    pub fn name(&self, row: usize) -> &str {
        &self.shown.source(self.index(row)).id
    }

    pub fn utterance_rows(&self, row: usize) -> Range<usize> {
        self.rows.utterances[self.utterance_number(row)].clone()
    }

    /// For each row of `earlier`, the row that has its sound and position now, or the last of its utterance if that has
    /// shrunk. `None` where every row keeps its number.
    pub fn renumbering(&self, earlier: &Self) -> Option<Vec<Option<u32>>> {
        let is_same_import = Arc::ptr_eq(self.corpus.imported(), earlier.corpus.imported());
        if is_same_import && self.rows.utterances == earlier.rows.utterances {
            return None;
        }
        let mut new_rows = Vec::with_capacity(earlier.len());
        for (&index, rows) in earlier.indices.iter().zip(&earlier.rows.utterances) {
            let source = earlier.corpus.source(index);
            let index = if is_same_import { Some(index) } else { self.corpus.index_of(&Identity::of(source)) };
            let now = index.and_then(|index| self.rows_of(index));
            let new_row =
                |position| now.as_ref().map(|now: &Range<usize>| usize::min(now.start + position, now.end - 1) as u32);
            new_rows.extend((0..rows.len()).map(new_row));
        }
        Some(new_rows)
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

impl EditState {
    fn of(edits: &PhoneEdits) -> Self {
        Self {
            is_edited: *edits != PhoneEdits::default(),
            is_conflict: edits.is_conflict(),
            labellings: edits.labellings.try_into().unwrap_or(u8::MAX),
        }
    }
}
