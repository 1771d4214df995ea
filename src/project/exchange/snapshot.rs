//! The segments as they are now, with the detectors' results, in one frame.

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;
use polars::prelude::{IntoColumn, NewChunkedArray, StringChunked};

use super::key::{Key, Values};
use super::{Request, Scores};
use crate::assessment::Verdict;
use crate::corpus::{Label, Utterance};
use crate::detectors::DecisionRule;
use crate::error::Fault;
use crate::progress::Progress;
use crate::project::journal::identity::{Digest, Identity, milliseconds};
use crate::project::pipeline::train;
use crate::project::{EditedCorpus, Project, ScoreStore, Step, files};
use crate::segments::schema::{Column, Pooling, Score};
use crate::segments::{Rows, Segments};
use crate::{Error, Result};

pub const KEY: &str = "key";
pub const VERDICT: &str = "verdict";
/// Goes before a detector's name.
pub const DETECTOR_SCORE: &str = "score_";

pub struct Snapshot {
    pub corpus: EditedCorpus,
    pub segments: Segments,
    /// The selected utterances: each one's index in the corpus, and its rows.
    pub utterances: Vec<(usize, Range<usize>)>,
}

impl Snapshot {
    /// All rows, without scores.
    pub fn bare(corpus: EditedCorpus) -> Result<Self> {
        let segments = ScoreStore::read(corpus.project(), &|_| false)?.join(&corpus)?;
        Self::of(corpus, segments)
    }

    pub fn new(project: &Project, request: &Request, scores: Scores, progress: &dyn Progress) -> Result<Self> {
        let wanted = |name: &str| match scores {
            Scores::None => false,
            Scores::Attributes => matches!(Score::parse(name), Some(Score::Attribute(Pooling::Mean, _))),
            Scores::All => true,
        };
        let (corpus, store) = (project.edited()?, ScoreStore::read(project, &wanted)?);
        store.unscored_notice(&corpus).inspect(|notice| progress.note(notice));
        if let waiting @ 1.. = store.awaiting_rescore(&corpus).len() {
            progress.note(&format!(
                "Edited utterances that have their old scores: {waiting}. `articula score` renews them."
            ));
        }
        let mut segments = store.join(&corpus)?;
        if corpus.is_current(Step::Train)? {
            add_predictions(project, &mut segments, &request.detectors)?;
        } else if project.path(files::DETECTORS).exists() {
            progress.note("the detectors' scores are out of date and left out; `articula train` renews them");
        }
        let snapshot = Self::of(corpus, select(segments, request)?)?;
        if snapshot.is_simulated() {
            progress.note("the labels include simulated errors");
        }
        Ok(snapshot)
    }

    fn of(corpus: EditedCorpus, segments: Segments) -> Result<Self> {
        let indices: HashMap<&str, usize> =
            corpus.imported().utterances.iter().map(|it| it.id.as_str()).zip(0..).collect();
        let utterances = segments.utterance_rows()?.into_iter().map(|(name, rows)| (indices[name], rows)).collect();
        Ok(Self { corpus, segments, utterances })
    }

    pub fn utterance(&self, index: usize) -> &Utterance {
        self.corpus.utterance(index)
    }

    pub fn is_simulated(&self) -> bool {
        self.segments.text(Column::Simulated).is_ok_and(|kinds| kinds.null_count() < kinds.len())
    }

    /// The keys of one of [`Self::utterances`], with times counted from its start.
    pub fn keys(&self, (index, rows): &(usize, Range<usize>)) -> Result<Vec<Key>> {
        let (segments, utterance) = (&self.segments, Identity::of(self.utterance(*index)).digested());
        let (phones, labels) = (segments.text(Column::Phone)?, segments.text(Column::Label)?);
        let (heard, notes) = (segments.text(Column::Heard)?, segments.text(Column::Note)?);
        let (tones, starts, ends) =
            (segments.u8(Column::HeardTone)?, segments.f32(Column::Start)?, segments.f32(Column::End)?);
        let key = |(position, row)| Key {
            utterance: utterance.clone(),
            version: self.corpus.edit_count(*index),
            position,
            phone: phones.get(row).unwrap_or_default().to_owned(),
            offset: 0,
            values: Values {
                label: labels.get(row).and_then(Label::named),
                heard: heard.get(row).map(str::to_owned),
                tone: tones.get(row),
                times: starts
                    .get(row)
                    .zip(ends.get(row))
                    .map(|(start, end)| (milliseconds(start.into()), milliseconds(end.into()))),
                note: Digest::of(notes.get(row).unwrap_or_default()),
            },
        };
        Ok(rows.clone().enumerate().map(key).collect())
    }
}

/// The verdict is the one that learners get, unless the user has named `detectors`: then it is the last of those.
fn add_predictions(project: &Project, segments: &mut Segments, detectors: &[String]) -> Result<()> {
    let (trained, predictions) = (train::trained(project)?, train::predictions(project)?);
    let named = trained.models.iter().filter(|model| detectors.iter().any(|name| name == model.name)).collect_vec();
    let last = named.last().map(|model| DecisionRule::of(model.name, model.threshold));
    let rule = if detectors.is_empty() { Some(trained.rule()) } else { last };
    if let Some(rule) = rule {
        let rows = Rows::new(segments, project.pack())?;
        let decisions = rule.decide_all(&rows, &rows.status, |name| predictions.scores(name));
        let verdicts = decisions.into_iter().map(|decision| Some(Verdict::of(decision?.is_wrong()).name()));
        segments.set_column(StringChunked::from_iter_options(VERDICT.into(), verdicts).into_column())?;
    }
    for model in if detectors.is_empty() { trained.models.iter().collect() } else { named } {
        let scores = predictions.scores(model.name).unwrap_or_default();
        segments.set_column(polars::prelude::Column::new(format!("{DETECTOR_SCORE}{}", model.name).into(), scores))?;
    }
    Ok(())
}

fn select(mut segments: Segments, request: &Request) -> Result<Segments> {
    for speaker in &request.speakers {
        if segments.count_utterances(Column::Speaker, speaker)? == 0 {
            return Err(Error::Setting(Fault::new(format!("the project has no speaker \"{speaker}\""))));
        }
    }
    if !request.speakers.is_empty() {
        segments = segments.filter(Column::Speaker, &request.speakers)?;
    }
    if let Some(split) = request.split {
        segments = segments.filter(Column::Split, &[split.name()])?;
    }
    if segments.is_empty() {
        return Err(Error::Setting(Fault::new("no segment fits --split and --speaker")));
    }
    Ok(segments)
}
