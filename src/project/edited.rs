//! The corpus and the segments with the journal laid over them. The stored files never hold an edit.

use std::collections::HashMap;
use std::ops::Range;

use polars::prelude::*;

use super::journal::prompt::reword;
use super::store::lock::{Access, Lock};
use super::{Change, History, Journal, PhoneEdits, PhoneSequence, Project, Step, files};
use crate::corpus::{Corpus, Utterance};
use crate::error::Fault;
use crate::phonology::{Lexicon, Prompt};
use crate::progress::Silent;
use crate::segments::Segments;
use crate::segments::build::{self, Measurements};
use crate::segments::schema::Column;
use crate::{Result, storage};

/// For each utterance with an edited prompt or boundary, a fingerprint of those edits and of the scoring.
/// Rescored rows carry it as their stamp.
pub type Shapes<'a> = HashMap<&'a str, u64>;

impl Project {
    pub fn journal(&self) -> Result<Journal> {
        Journal::open(&self.path(files::JOURNAL))
    }

    /// The corpus without any edit.
    pub fn imported(&self) -> Result<Corpus> {
        let mut corpus: Corpus = storage::load(&self.path(files::CORPUS))?;
        corpus.follow_move(self.root());
        Ok(corpus)
    }

    /// The corpus with the journal's edits applied.
    pub fn corpus(&self) -> Result<Corpus> {
        let (mut corpus, journal) = (self.imported()?, self.journal()?);
        for utterance in corpus.utterances.iter_mut().filter(|it| journal.edits(&it.id).next().is_some()) {
            *utterance = self.reshaped(&journal, utterance);
            let amendments =
                journal.amendments(&utterance.id, &PhoneSequence::of_prompt(self.pack(), &utterance.prompt));
            let phones = utterance.prompt.phones().zip(&mut utterance.annotations);
            for (((unit, _), annotation), amendment) in phones.zip(amendments) {
                annotation.label = amendment.label.unwrap_or(annotation.label);
                annotation.heard = amendment.heard.map_or(annotation.heard, |name| self.pack().phone_named(&name?));
                if let Some(tone) = amendment.tone {
                    utterance.heard_tones.resize(utterance.prompt.units.len(), None);
                    utterance.heard_tones[unit] = tone;
                }
            }
        }
        Ok(corpus)
    }

    /// Reads a corrected prompt as the import would have.
    pub fn read_prompt(&self, text: &str) -> Result<Prompt> {
        Ok(self.pack().read_prompt(text, &self.lexicon()?)?)
    }

    /// The readings that the user gave the import.
    pub fn lexicon(&self) -> Result<Lexicon> {
        let path = self.path(files::LEXICON);
        if path.exists() { storage::load(&path) } else { Ok(Lexicon::default()) }
    }

    /// An imported utterance with its edited prompt and boundaries, and with the source's labels.
    pub fn reshaped(&self, history: &History, source: &Utterance) -> Utterance {
        // A prompt that a later pack can no longer read stays in the journal, like an edit to a phone that is gone.
        let prompt = history.prompt(&source.id).and_then(|text| self.read_prompt(text).ok());
        let mut utterance = prompt.map_or_else(|| source.clone(), |prompt| reword(self.pack(), source, prompt));
        let amendments = history.amendments(&source.id, &PhoneSequence::of_prompt(self.pack(), &utterance.prompt));
        for (annotation, amendment) in utterance.annotations.iter_mut().zip(amendments) {
            annotation.span = amendment.span.unwrap_or(annotation.span);
        }
        utterance
    }

    pub fn shapes<'a>(&self, history: &'a History) -> Shapes<'a> {
        let scoring = (self.stamp(Step::Import), self.stamp(Step::Score));
        let shapes = history.utterances().into_iter().filter_map(|name| {
            let edits: Vec<_> =
                history.edits(name).map(|(_, edit)| edit).filter(|it| it.change.moves_phones()).collect();
            (!edits.is_empty()).then(|| (name, storage::fingerprint(&(scoring, edits))))
        });
        shapes.collect()
    }

    /// The stored rows that still fit the edits, by utterance.
    fn rescored(&self, shapes: &Shapes, wanted: impl Fn(&str) -> bool) -> Result<HashMap<String, DataFrame>> {
        let path = self.path(files::RESCORED);
        if shapes.is_empty() || !path.exists() {
            return Ok(HashMap::new());
        }
        let stored = Segments::read_columns(&path, |name| {
            wanted(name) || [Column::Utterance, Column::Stamp].map(Column::name).contains(&name)
        })?;
        let stamps = stored.u64(Column::Stamp)?;
        let current = stored
            .utterance_rows()?
            .into_iter()
            .filter(|(name, rows)| shapes.get(name).copied() == stamps.get(rows.start));
        Ok(current.map(|(name, rows)| (name.to_owned(), stored.frame().slice(rows.start as i64, rows.len()))).collect())
    }

    /// The part of `shapes` that has not been scored yet.
    pub fn awaiting_rescore<'a>(&self, shapes: &Shapes<'a>) -> Result<Shapes<'a>> {
        let done = self.rescored(shapes, |_| false)?;
        Ok(shapes.iter().filter(|(name, _)| !done.contains_key(**name)).map(|(name, shape)| (*name, *shape)).collect())
    }

    /// Stores the rows of [reshaped](Self::reshaped) utterances, each under the shape that it was scored with.
    pub fn save_rescored(&self, scored: Vec<(u64, Segments)>) -> Result<()> {
        let _lock = Lock::take(&self.path(".lock-rescored"), Access::Exclusive, &Silent)?;
        let journal = self.journal()?;
        let shapes = self.shapes(&journal);
        let mut frames = self.rescored(&shapes, |_| true)?;
        for (shape, mut segments) in scored {
            let name = segments.text(Column::Utterance)?.iter().next().flatten().unwrap_or_default().to_owned();
            if shapes.get(name.as_str()) == Some(&shape) {
                segments.set_column(polars::prelude::Column::new(Column::Stamp.into(), vec![shape; segments.len()]))?;
                frames.insert(name, segments.frame().clone());
            }
        }
        let mut frames = frames.into_values();
        let Some(mut all) = frames.next() else { return Ok(()) };
        for frame in frames {
            all.vstack_mut(&frame)?;
        }
        Segments::new(all, Default::default()).write(&self.path(files::RESCORED))
    }

    /// The scored segments, with the journal's edits applied.
    pub fn segments(&self) -> Result<Segments> {
        self.segment_columns(|_| true)
    }

    /// As [`Self::segments`], with only the `wanted` columns and those that identify a phone.
    pub fn segment_columns(&self, wanted: impl Fn(&str) -> bool) -> Result<Segments> {
        let journal = self.journal()?;
        let mut segments = self.reshaped_segments(&journal, wanted)?;
        amend_columns(&mut segments, &journal)?;
        Ok(segments)
    }

    /// The segments with edited prompts and boundaries, and with the source's labels.
    pub fn reshaped_segments(&self, history: &History, wanted: impl Fn(&str) -> bool) -> Result<Segments> {
        let wanted = |name: &str| {
            wanted(name) || [Column::Utterance, Column::Unit, Column::Phone].map(Column::name).contains(&name)
        };
        let shapes = self.shapes(history);
        let path = self.path(files::SEGMENTS);
        if !path.exists() {
            let fault = Fault::new("the project has not been scored").in_file(self.root());
            return Err(fault.fix("run `articula score` on it").into());
        }
        let stored = Segments::read_columns(&path, wanted)?;
        if shapes.is_empty() {
            return Ok(stored);
        }
        let mut rescored = self.rescored(&shapes, wanted)?;
        let corpus = if rescored.len() < shapes.len() { self.imported()? } else { Corpus::default() };
        let sources: HashMap<_, _> = corpus.utterances.iter().map(|it| (it.id.as_str(), it)).collect();
        let mut replacements = Vec::new();
        for (name, rows) in stored.utterance_rows()?.into_iter().filter(|(name, _)| shapes.contains_key(name)) {
            if let Some(frame) = rescored.remove(name) {
                replacements.push((rows, frame));
            } else if let Some(source) = sources.get(name) {
                let frame = self.provisional_rows(&stored, rows.clone(), &self.reshaped(history, source), &corpus)?;
                replacements.push((rows, frame));
            }
        }
        splice(stored, &replacements)
    }

    /// Rows for an utterance that awaits rescoring, or has no sound: each phone keeps the scores that it had.
    fn provisional_rows(
        &self,
        stored: &Segments,
        rows: Range<usize>,
        utterance: &Utterance,
        corpus: &Corpus,
    ) -> Result<DataFrame> {
        let carried = PhoneSequence::of_prompt(self.pack(), &utterance.prompt)
            .carry(&PhoneSequence::of_rows(stored, rows.clone())?);
        let origins: Vec<_> = carried.into_iter().map(|position| Some(rows.start + position?)).collect();
        let time = |column, row| stored.f32(column).ok()?.get(row);
        let times = origins.iter().zip(&utterance.annotations).map(|(&origin, annotation)| match annotation.span {
            Some(span) => Some((span.start as f32, span.end as f32)),
            None => time(Column::Start, origin?).zip(time(Column::End, origin?)),
        });
        let scores = stored.score_names().filter_map(|name| {
            let values = stored.scores(name)?;
            Some((name.to_owned(), origins.iter().map(|origin| origin.map_or(f32::NAN, |row| values[row])).collect()))
        });
        let rejection = stored.text(Column::Rejection).ok().and_then(|reasons| reasons.get(rows.start));
        let measured = Measurements {
            times: times.collect(),
            rejections: vec![(Default::default(), rejection.map(str::to_owned))],
            stamps: vec![0],
            scores: scores.collect(),
            ..Measurements::default()
        };
        Ok(build::segments(self.pack(), &[(utterance, corpus.split_of(utterance))], measured)?.frame().clone())
    }

    /// Changes whenever an edit changes what [`Self::segments`] gives. Undoing an edit restores it.
    pub fn edits_fingerprint(&self) -> Result<u64> {
        let journal = self.journal()?;
        let edits = journal.utterances().into_iter().flat_map(|name| journal.edits(name));
        let edits: Vec<_> =
            edits.map(|(_, edit)| edit).filter(|edit| !matches!(edit.change, Change::Note(_))).collect();
        let mut awaiting: Vec<_> = self.awaiting_rescore(&self.shapes(&journal))?.into_keys().collect();
        awaiting.sort_unstable();
        Ok(storage::fingerprint(&(edits, awaiting)))
    }
}

/// Replaces runs of rows one column at a time, so that the table is never held twice.
fn splice(stored: Segments, replacements: &[(Range<usize>, DataFrame)]) -> Result<Segments> {
    let (columns, priors) = (stored.frame().columns().to_vec(), stored.priors().clone());
    drop(stored);
    let spliced = columns.into_iter().map(|column| {
        let (mut whole, mut next) = (column.clear(), 0);
        for (rows, frame) in replacements {
            whole.append(&column.slice(next as i64, rows.start - next))?;
            match frame.column(column.name()) {
                Ok(new) => whole.append(new)?,
                Err(_) => whole
                    .append(&polars::prelude::Column::new(column.name().clone(), vec![f32::NAN; frame.height()]))?,
            };
            next = rows.end;
        }
        whole.append(&column.slice(next as i64, column.len() - next))?;
        Ok(whole.rechunk())
    });
    let columns: Vec<polars::prelude::Column> = spliced.collect::<Result<_>>()?;
    Ok(Segments::new(DataFrame::new(columns[0].len(), columns)?, priors))
}

/// Lays the edited labels, heard phones and heard tones over those of the columns that are present.
fn amend_columns(segments: &mut Segments, history: &History) -> Result<()> {
    if history.is_empty() {
        return Ok(());
    }
    let mut amended: Vec<(usize, PhoneEdits)> = Vec::new();
    for (name, rows) in segments.utterance_rows()?.into_iter().filter(|(name, _)| history.edits(name).next().is_some())
    {
        amended.extend(rows.clone().zip(history.amendments(name, &PhoneSequence::of_rows(segments, rows)?)));
    }
    fn overlay<'a, T>(
        values: impl Iterator<Item = T>,
        amended: &'a [(usize, PhoneEdits)],
        field: impl Fn(&'a PhoneEdits) -> Option<T>,
    ) -> impl Iterator<Item = T> {
        let mut amended = amended.iter().peekable();
        values
            .enumerate()
            .map(move |(row, old)| amended.next_if(|it| it.0 == row).and_then(|it| field(&it.1)).unwrap_or(old))
    }
    if let Ok(old) = segments.text(Column::Label) {
        let new = overlay(old.iter(), &amended, |it| Some(it.label?.map(|label| label.name())));
        segments.set_column(StringChunked::from_iter_options(Column::Label.into(), new).into_column())?;
    }
    if let Ok(old) = segments.text(Column::Heard) {
        let new = overlay(old.iter(), &amended, |it| it.heard.as_ref().map(Option::as_deref));
        segments.set_column(StringChunked::from_iter_options(Column::Heard.into(), new).into_column())?;
    }
    if let Ok(old) = segments.frame().column(Column::HeardTone.name()) {
        let new = overlay(old.u8()?.iter(), &amended, |it| it.tone);
        segments.set_column(UInt8Chunked::from_iter_options(Column::HeardTone.into(), new).into_column())?;
    }
    Ok(())
}
