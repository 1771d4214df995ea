//! The segments as they are now, with the detectors' results, in one frame.

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;
use polars::prelude::{
    BooleanChunked, Column as PolarsColumn, DataType, Float32Chunked, IntoColumn, NewChunkedArray, StringChunked,
};
use rayon::prelude::*;

use super::key::{Key, Values};
use super::{Format, Request, Scores};
use crate::assessment::{Judge, Verdict};
use crate::audio::Measure;
use crate::corpus::{ErrorKind, Label, Utterance};
use crate::detectors::DecisionRule;
use crate::detectors::certainty::Certainty;
use crate::error::Fault;
use crate::progress::Progress;
use crate::project::journal::identity::{Digest, Identity, milliseconds};
use crate::project::pipeline::train;
use crate::project::{EditedCorpus, Project, ScoreStore, Step, files};
use crate::segments::schema::{Column, Pooling, Score};
use crate::segments::{Covariate, Segments};
use crate::{Error, Result};

pub const KEY: &str = "key";
pub const VERDICT: &str = "verdict";
pub const DOUBTFUL: &str = "doubtful";
pub const PREDICTED: &str = "predicted";
/// Goes before a detector's name.
pub const DETECTOR_SCORE: &str = "score_";

pub struct Snapshot {
    pub corpus: EditedCorpus,
    pub segments: Segments,
    /// The selected utterances: each one's index in the corpus, and its rows.
    pub utterances: Vec<(usize, Range<usize>)>,
    /// Over the whole project, whatever is selected.
    pub covariates: Vec<PolarsColumn>,
}

impl Snapshot {
    /// All rows, without scores.
    pub fn bare(corpus: EditedCorpus) -> Result<Self> {
        let segments = ScoreStore::read(corpus.project(), &|_| false)?.join(&corpus)?;
        Self::of(corpus, segments)
    }

    pub fn new(project: &Project, request: &Request, scores: Scores, progress: &dyn Progress) -> Result<Self> {
        let wanted = |name: &str| match (Score::parse(name), scores) {
            (Some(Score::Measure(_) | Score::Normalised(_)), _) | (_, Scores::All) => true,
            (score, Scores::Attributes) => matches!(score, Some(Score::Attribute(Pooling::Mean, _))),
            (_, Scores::None) => false,
        };
        let corpus = project.edited()?;
        let is_trained = corpus.is_current(Step::Train)?;
        let predicts = is_trained && matches!(request.format, Format::Csv | Format::Xlsx | Format::Parquet);
        let store = ScoreStore::read(project, &|name| wanted(name) || (predicts && Judge::hears_by(name)))?;
        store.unscored_notice(&corpus).inspect(|notice| progress.note(notice));
        if let waiting @ 1.. = store.awaiting_rescore(&corpus).len() {
            progress.note(&format!(
                "Edited utterances that have their old scores: {waiting}. `articula score` renews them."
            ));
        }
        let mut segments = store.join(&corpus)?;
        if is_trained {
            add_predictions(&corpus, &mut segments, &request.detectors, predicts)?;
        } else if project.path(files::DETECTORS).exists() {
            progress.note("the detectors' scores are out of date and left out; `articula train` renews them");
        }
        let unwanted = segments.score_names().filter(|name| !wanted(name));
        let mut segments = Segments::new(segments.frame().drop_many(unwanted), segments.priors().clone());
        let mut covariates = Vec::new();
        if !matches!(request.format, Format::Textgrid | Format::Ctm) {
            covariates = covariate_columns(&corpus, &segments)?;
            for column in covariates.iter().cloned().chain(measure_columns(&segments)) {
                segments.set_column(column)?;
            }
        }
        let snapshot = Self { covariates, ..Self::of(corpus, select(segments, request)?)? };
        if snapshot.is_simulated() {
            progress.note("the labels include simulated errors");
        }
        Ok(snapshot)
    }

    fn of(corpus: EditedCorpus, segments: Segments) -> Result<Self> {
        let indices: HashMap<&str, usize> =
            corpus.imported().utterances.iter().map(|it| it.id.as_str()).zip(0..).collect();
        let utterances = segments.utterance_rows()?.into_iter().map(|(name, rows)| (indices[name], rows)).collect();
        Ok(Self { corpus, segments, utterances, covariates: Vec::new() })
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
        let errors = segments.text(Column::Error)?;
        let inserted = [segments.text(Column::InsertedBefore)?, segments.text(Column::InsertedAfter)?];
        let key = |(position, row)| Key {
            utterance: utterance.clone(),
            version: self.corpus.edit_count(*index),
            position,
            phone: phones.get(row).unwrap_or_default().to_owned(),
            offset: 0,
            values: Values {
                label: labels.get(row).and_then(Label::named),
                heard: heard.get(row).map(str::to_owned),
                error: errors.get(row).and_then(ErrorKind::named),
                inserted: inserted.map(|phones| phones.get(row).map(str::to_owned)),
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
fn add_predictions(corpus: &EditedCorpus, segments: &mut Segments, detectors: &[String], predicts: bool) -> Result<()> {
    let project = corpus.project();
    let (trained, predictions) = (train::trained(project)?, train::predictions(project)?);
    let named = trained.models.iter().filter(|model| detectors.iter().any(|name| name == model.name)).collect_vec();
    let last = named.last().map(|model| DecisionRule::of(model.name, model.threshold));
    let rule = if detectors.is_empty() { Some(trained.rule()) } else { last };
    if let Some(rule) = rule {
        let rows = corpus.rows(segments)?;
        let decisions = rule.decide_all(&rows, &rows.status, |name| predictions.scores(name));
        let verdicts = decisions.iter().map(|it| it.map(|decision| Verdict::of(decision.is_wrong()).name()));
        segments.set_column(StringChunked::from_iter_options(VERDICT.into(), verdicts).into_column())?;
        let doubts = decisions.iter().map(|it| it.map(|decision| decision.certainty() == Certainty::Doubtful));
        segments.set_column(BooleanChunked::from_iter_options(DOUBTFUL.into(), doubts).into_column())?;
        if predicts {
            let judge = Judge::new(project.pack(), &trained, segments);
            let predicted = |row: usize| Some(judge.predicted_name(row, rows.phone[row], decisions[row]?.certainty()));
            let predicted: Vec<_> = (0..rows.len()).into_par_iter().map(predicted).collect();
            segments.set_column(PolarsColumn::new(PREDICTED.into(), predicted))?;
        }
    }
    for model in if detectors.is_empty() { trained.models.iter().collect() } else { named } {
        let scores = predictions.scores(model.name).unwrap_or_default();
        segments.set_column(PolarsColumn::new(format!("{DETECTOR_SCORE}{}", model.name).into(), scores))?;
    }
    Ok(())
}

/// Every table has them all, with nulls where they do not apply.
fn measure_columns(segments: &Segments) -> Vec<PolarsColumn> {
    let column = |score: Score| {
        let values = segments.find_score(score);
        let values = (0..segments.len()).map(|row| Some(values?[row]).filter(|value| !value.is_nan()));
        Float32Chunked::from_iter_options(score.name().into(), values).into_column()
    };
    [Score::Measure, Score::Normalised].iter().flat_map(|family| Measure::ALL.map(family)).map(column).collect()
}

/// A covariate becomes numbers only where that changes none of its values, as it would `007`.
fn covariate_columns(corpus: &EditedCorpus, segments: &Segments) -> Result<Vec<PolarsColumn>> {
    let utterances = corpus.utterances();
    let is_number = |text: &str| {
        let is_padded = text.starts_with('0') && text.as_bytes().get(1).is_some_and(u8::is_ascii_digit);
        let is_plain = text.bytes().all(|it| it.is_ascii_digit() || b".-".contains(&it));
        is_plain && !is_padded && text.len() <= f64::DIGITS as usize && text.parse::<f64>().is_ok()
    };
    let column = |covariate: &Covariate| {
        let values = covariate.values(corpus.imported(), utterances.iter().map(|it| it.0), segments)?;
        let kind = match values.iter().flatten().all(is_number) {
            true if values.iter().flatten().any(|text| text.contains('.')) => DataType::Float64,
            true => DataType::Int64,
            false => DataType::String,
        };
        Ok(values.into_column().cast(&kind)?)
    };
    Covariate::all(corpus.imported()).iter().map(column).collect()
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
