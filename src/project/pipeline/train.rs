//! The training step: fits the detectors, scores every segment with them and learns the ratings.

use std::path::PathBuf;

use itertools::Itertools;

use super::{Inputs, Stage};
use crate::assessment::{Rater, ScoredCorpus};
use crate::corpus::Aspect;
use crate::detectors::format_1::current_name;
use crate::detectors::{Predictions, Settings, Trained, TrainedDetector, Training};
use crate::error::{AtPath, Fault};
use crate::evaluation::{Confusion, auc, decimal, percent};
use crate::progress::Progress;
use crate::project::{EditedCorpus, Project, ScoreStore, Step, files, migration};
use crate::segments::{Rows, Segments};
use crate::{Error, Result, storage};

/// The section of project.toml that holds [`Settings`].
pub const SETTINGS: &str = "detectors";

pub(super) struct Train;

impl Stage for Train {
    fn is_current(&self, inputs: &Inputs) -> Result<bool> {
        let project = inputs.project;
        let is_stored = [files::DETECTORS, files::PREDICTIONS].iter().all(|name| project.path(name).exists())
            && (project.path(files::RATER).exists() || !is_rated(inputs.corpus()?));
        let stamp = stamp(inputs.corpus()?, inputs.scores()?, &settings(project)?)?;
        let is_trained =
            project.stamp(Step::Train) == Some(stamp) || migration::is_trained(project, &project.settings(SETTINGS)?)?;
        Ok(is_stored && is_trained)
    }

    fn run(&self, inputs: &Inputs, progress: &dyn Progress) -> Result<String> {
        let (project, corpus) = (inputs.project, inputs.corpus()?);
        // The stamp is of the very values that are used, so a change during training leaves the step stale.
        let (settings, scores) = (settings(project)?, ScoreStore::read(project, &|_| true)?);
        let stamp = stamp(corpus, &scores, &settings)?;
        let segments = scores.join(corpus)?;
        let rows = Rows::new(&segments, project.pack())?;
        let is_simulated = rows.simulated.iter().any(Option::is_some);
        let training = Training::new(project.pack(), &segments, rows, settings, project.seed()?)?;
        let truth: Vec<_> = (0..segments.len()).map(|row| training.is_error(row)).collect();
        let (trained, predictions) = Trained::fit(training, progress)?;
        let rater = is_rated(corpus).then(|| fit_rater(corpus, &segments, &trained, &predictions)).transpose()?;
        project.commit(Step::Train, stamp, || {
            let path = project.path(files::RATER);
            match &rater {
                Some(rater) => storage::save(&path, rater)?,
                None if path.exists() => std::fs::remove_file(&path).at(&path)?,
                None => {}
            }
            storage::save(&project.path(files::DETECTORS), &trained)?;
            predictions.write(&project.path(files::PREDICTIONS))
        })?;
        let ratings = rater.map(|rater| learned_ratings(rater.as_ref())).unwrap_or_default();
        Ok(summary(&trained, &predictions, &truth, is_simulated) + &ratings)
    }
}

fn is_rated(corpus: &EditedCorpus) -> bool {
    corpus.imported().utterances.iter().any(|utterance| !utterance.ratings.is_empty())
}

fn fit_rater(
    corpus: &EditedCorpus,
    segments: &Segments,
    trained: &Trained,
    predictions: &Predictions,
) -> Result<Option<Rater>> {
    let (pack, utterances) = (corpus.pack(), corpus.utterances().into_iter().map(|it| it.0).collect_vec());
    ScoredCorpus { pack, segments, rows: &Rows::new(segments, pack)?, trained, predictions }.fit_rater(&utterances)
}

fn stamp(corpus: &EditedCorpus, scores: &ScoreStore, settings: &Settings) -> Result<u64> {
    let project = corpus.project();
    let before = (project.stamp(Step::Import), project.stamp(Step::Score), scores.model());
    let waiting = (scores.unscored(corpus), scores.awaiting_rescore(corpus));
    Ok(storage::fingerprint(&(storage::FORMAT, before, waiting, corpus.fingerprint(), settings, project.seed()?)))
}

pub fn settings(project: &Project) -> Result<Settings> {
    let (mut settings, format) = (project.settings::<Settings>(SETTINGS)?, project.format()?);
    settings.detectors.iter_mut().for_each(|name| *name = current_name(name, format).to_owned());
    settings.check(project.pack()).map_err(|fault| Error::Setting(fault.in_file(project.path(files::SETTINGS))))?;
    Ok(settings)
}

/// Remembers a change, unless it makes the settings invalid.
pub fn change_settings(project: &Project, change: impl FnOnce(&mut Settings)) -> Result<()> {
    project.update_settings(SETTINGS, |settings: &mut Settings| {
        change(settings);
        settings.check(project.pack()).map_err(Error::Setting)
    })
}

/// As they were last trained, which may be out of date.
pub fn trained(project: &Project) -> Result<Trained> {
    storage::load(&output(project, files::DETECTORS)?)
}

/// The ratings that were learned with the detectors, if any were.
pub fn rater(project: &Project) -> Result<Option<Rater>> {
    let path = project.path(files::RATER);
    if path.exists() { storage::load(&path) } else { Ok(None) }
}

/// One row for each row that the segments had at the time of training.
pub fn predictions(project: &Project) -> Result<Predictions> {
    Predictions::read(&output(project, files::PREDICTIONS)?)
}

fn output(project: &Project, name: &str) -> Result<PathBuf> {
    let untrained = || Fault::new("no detectors are trained yet").in_file(project.root()).fix("run `articula train`");
    Some(project.path(name)).filter(|path| path.exists()).ok_or_else(|| Error::Stale(untrained()))
}

/// How each detector does on training speakers that it did not see.
fn summary(trained: &Trained, predictions: &Predictions, truth: &[Option<bool>], is_simulated: bool) -> String {
    let errors = if is_simulated { ", with simulated errors" } else { "" };
    let mut text = format!("Trained the detectors. Cross-validated on training speakers{errors}:\n");
    text += &table_row("", "AUC", "errors missed", "correct flagged", Some("median leaves".into()));
    for model in &trained.models {
        text += &format!("\n{}", held_out(model, predictions.scores(model.name).unwrap_or_default(), truth));
    }
    let pooling = (!trained.poolings.is_empty()).then(|| format!("Attribute pooling: {}.", trained.pooling.name()));
    let left_out = trained.left_out.iter().map(|(detector, reason)| format!("{detector} is left out: {reason}."));
    for remark in pooling.into_iter().chain(left_out).chain(trained.notes.iter().cloned()) {
        text += &format!("\n{remark}");
    }
    text
}

fn learned_ratings(rater: Option<&Rater>) -> String {
    let Some(rater) = rater else {
        return "\nToo few training utterances have ratings to learn from, so ratings follow the rule.".into();
    };
    let aspects = Aspect::ALL.into_iter().filter(|&aspect| rater.rates(aspect)).map(Aspect::name);
    format!("\nLearned the ratings: {}.", rater.rates_words().then_some("words").into_iter().chain(aspects).join(", "))
}

fn held_out(model: &TrainedDetector, scores: &[f32], truth: &[Option<bool>]) -> String {
    let labelled = || scores.iter().zip(truth).filter_map(|(&score, &truth)| Some((score, truth?)));
    let auc = auc(labelled().map(|(score, is_error)| (score.into(), is_error)));
    let verdicts = Confusion::of(labelled().map(|(score, is_error)| (score > model.threshold, is_error)));
    let leaves = model.fitted.forest().and_then(|forest| forest.median_leaves()).map(|it| it.to_string());
    table_row(model.name, &decimal(auc), &percent(verdicts.far()), &percent(verdicts.frr()), leaves)
}

fn table_row(detector: &str, auc: &str, missed: &str, flagged: &str, leaves: Option<String>) -> String {
    let leaves = leaves.map(|leaves| format!("  {leaves:>13}")).unwrap_or_default();
    format!("  {detector:<14} {auc:>5}  {missed:>13}  {flagged:>15}{leaves}")
}
