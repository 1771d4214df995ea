//! The segments as they are now, with notes and the detectors' results, in one frame.

use std::ops::Range;

use itertools::Itertools;
use polars::prelude::*;

use super::key::{Key, Values, digest, milliseconds};
use super::{Request, Scores};
use crate::assessment::Verdict;
use crate::corpus::Label;
use crate::error::Fault;
use crate::progress::Progress;
use crate::project::pipeline::train;
use crate::project::{PhoneSequence, Project, files};
use crate::segments::build::{self, Measurements};
use crate::segments::schema::{Column, Score};
use crate::segments::{Segments, schema};
use crate::{Error, Result};

pub const NOTE: &str = "note";
pub const KEY: &str = "key";
/// The verdict of the last detector trained, which draws on all the others.
pub const VERDICT: &str = "verdict";

pub struct Snapshot<'a> {
    pub project: &'a Project,
    pub segments: Segments,
}

impl<'a> Snapshot<'a> {
    /// All rows, without scores.
    pub fn bare(project: &'a Project) -> Result<Self> {
        Self::load(project, Scores::None)
    }

    pub fn new(project: &'a Project, request: &Request, scores: Scores, progress: &dyn Progress) -> Result<Self> {
        let mut snapshot = Self::load(project, scores)?;
        if train::is_current(project)? {
            snapshot.add_predictions(&request.detectors)?;
        } else if project.path(files::DETECTORS).exists() {
            progress.note("the detectors' scores are out of date and left out; `articula train` renews them");
        }
        snapshot.select(request)?;
        if snapshot.is_simulated() {
            progress.note("the labels include simulated errors");
        }
        Ok(snapshot)
    }

    fn load(project: &'a Project, scores: Scores) -> Result<Self> {
        let attributes = Score::Attribute(schema::Pooling::Mean, "").name();
        let wanted = |name: &str| match scores {
            _ if !schema::is_score(name) => true,
            Scores::None => false,
            Scores::Attributes => name.starts_with(&attributes),
            Scores::All => true,
        };
        let mut segments =
            if project.path(files::SEGMENTS).exists() { project.segment_columns(wanted)? } else { unscored(project)? };
        let (journal, mut notes) = (project.journal()?, vec![None; segments.len()]);
        let edited = journal.utterances();
        for (name, rows) in
            segments.utterance_rows()?.into_iter().filter(|(name, _)| edited.binary_search(name).is_ok())
        {
            let amendments = journal.amendments(name, &PhoneSequence::of_rows(&segments, rows.clone())?);
            rows.zip(amendments).for_each(|(row, it)| notes[row] = Some(it.note).filter(|note| !note.is_empty()));
        }
        segments.set_column(polars::prelude::Column::new(NOTE.into(), notes))?;
        Ok(Self { project, segments })
    }

    fn add_predictions(&mut self, detectors: &[String]) -> Result<()> {
        let (trained, predictions) = (train::trained(self.project)?, train::predictions(self.project)?);
        let chosen =
            trained.models.iter().filter(|model| detectors.is_empty() || detectors.iter().any(|it| it == model.name));
        let scored = chosen.filter_map(|model| Some((model, predictions.scores(model.name)?))).collect_vec();
        if let Some((model, scores)) = scored.last() {
            let verdicts = scores.iter().map(|&score| Verdict::of(score > model.threshold).name());
            self.segments.set_column(StringChunked::from_iter_values(VERDICT.into(), verdicts).into_column())?;
        }
        for (model, scores) in scored {
            self.segments.set_column(polars::prelude::Column::new(format!("score_{}", model.name).into(), scores))?;
        }
        Ok(())
    }

    fn select(&mut self, request: &Request) -> Result<()> {
        if request.split.is_none() && request.speakers.is_empty() {
            return Ok(());
        }
        let (speakers, splits) = (self.segments.text(Column::Speaker)?, self.segments.text(Column::Split)?);
        if let Some(unknown) = request.speakers.iter().find(|name| !speakers.iter().contains(&Some(name.as_str()))) {
            return Err(Error::Setting(Fault::new(format!("the project has no speaker \"{unknown}\""))));
        }
        let is_chosen = |(speaker, split): (Option<&str>, Option<&str>)| {
            (request.speakers.is_empty() || request.speakers.iter().any(|name| Some(name.as_str()) == speaker))
                && request.split.is_none_or(|chosen| Some(chosen.name()) == split)
        };
        let rows = speakers.iter().zip(splits.iter()).positions(is_chosen).map(|row| row as u32).collect_vec();
        if rows.is_empty() {
            return Err(Fault::new("no segment fits --split and --speaker").into());
        }
        self.segments = self.segments.take(&rows)?;
        Ok(())
    }

    pub fn is_simulated(&self) -> bool {
        self.segments.text(Column::Simulated).is_ok_and(|kinds| kinds.null_count() < kinds.len())
    }

    /// The keys of one utterance's phones, with times counted from its start.
    pub fn keys(&self, utterance: &str, rows: Range<usize>) -> Result<Vec<Key>> {
        let (segments, utterance) = (&self.segments, digest(utterance));
        let (phones, labels) = (segments.text(Column::Phone)?, segments.text(Column::Label)?);
        let (heard, notes) = (segments.text(Column::Heard)?, segments.text(Column::Note)?);
        let column = |name| segments.frame().column(name);
        let (tones, starts, ends) = (
            column(Column::HeardTone.name())?.u8()?,
            column(Column::Start.name())?.f32()?,
            column(Column::End.name())?.f32()?,
        );
        let key = |(position, row)| {
            let values = Values {
                label: labels.get(row).and_then(Label::named),
                heard: heard.get(row).map(str::to_owned),
                tone: tones.get(row),
                times: starts
                    .get(row)
                    .zip(ends.get(row))
                    .map(|(start, end)| (milliseconds(start.into()), milliseconds(end.into()))),
                note: digest(notes.get(row).unwrap_or_default()),
            };
            Key { utterance, position, phone: phones.get(row).unwrap_or_default().to_owned(), offset: 0, values }
        };
        Ok(rows.enumerate().map(key).collect())
    }
}

/// Before scoring, the only times are those that people supplied.
fn unscored(project: &Project) -> Result<Segments> {
    let corpus = project.corpus()?;
    let utterances = corpus.utterances.iter().map(|utterance| (utterance, corpus.split_of(utterance))).collect_vec();
    let spans = corpus.utterances.iter().flat_map(|utterance| &utterance.annotations).map(|annotation| annotation.span);
    let measured = Measurements {
        times: spans.map(|span| span.map(|span| (span.start as f32, span.end as f32))).collect(),
        rejections: Vec::new(),
        stamps: vec![0; utterances.len()],
        ..Measurements::default()
    };
    let mut segments = build::segments(project.pack(), &utterances, measured)?;
    // That column must not show the edits as the source's.
    let (imported, journal) = (project.imported()?, project.journal()?);
    let sources = imported.utterances.iter().flat_map(|utterance| project.reshaped(&journal, utterance).annotations);
    let labels = sources.map(|annotation| annotation.label.map(Label::name));
    segments.set_column(StringChunked::from_iter_options(Column::SourceLabel.into(), labels).into_column())?;
    Ok(segments)
}
