//! The training step: fits the detectors, scores every segment with them and learns the ratings.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Serialize;

use super::lender::{self, Lender};
use super::{Inputs, Stage, score};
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
        let (scoring, acoustics) = (project.settings::<score::Settings>(score::SETTINGS)?, scores.model());
        let (segments, lender) = (scores.join(corpus)?, Lender::find(project, &scoring, acoustics)?);
        let mut outcome = fit_or_apply(corpus, &segments, settings, &scoring, lender.as_ref(), progress)?;
        outcome.trained.acoustics = acoustics;
        project.commit(Step::Train, stamp, || {
            save_or_remove(&project.path(files::RATER), outcome.rater.as_ref())?;
            save_or_remove(&project.path(files::LENT), lender.as_ref())?;
            storage::save(&project.path(files::DETECTORS), &outcome.trained)?;
            outcome.predictions.write(&project.path(files::PREDICTIONS))
        })?;
        Ok(outcome.summary)
    }
}

/// The detectors and ratings that the project would have if nobody had edited it.
pub(in crate::project) fn unedited(corpus: &EditedCorpus, progress: &dyn Progress) -> Result<(Trained, Option<Rater>)> {
    let (project, corpus) = (corpus.project(), corpus.unedited());
    let (settings, scores) = (settings(project)?, ScoreStore::read(project, &|_| false)?);
    let stamp = stamp(&corpus, &scores, &settings)?;
    if project.stamp(Step::Train) == Some(stamp) && project.path(files::DETECTORS).exists() {
        return Ok((trained(project)?, rater(project)?));
    }
    let path = project.path(files::ASSESSED).join(files::DETECTORS);
    if let Some((_, trained, rater)) = storage::load::<(u64, _, _)>(&path).ok().filter(|kept| kept.0 == stamp) {
        return Ok((trained, rater));
    }
    let scoring: score::Settings = project.settings(score::SETTINGS)?;
    let lender = Lender::find(project, &scoring, scores.model())?;
    let segments = ScoreStore::read(project, &|_| true)?.join(&corpus)?;
    let Outcome { trained, rater, .. } =
        fit_or_apply(&corpus, &segments, settings, &scoring, lender.as_ref(), progress)?;
    let rater = rater.flatten();
    // It only saves work, and the project may be read-only.
    let _ = storage::save(&path, &(stamp, &trained, &rater));
    Ok((trained, rater))
}

struct Outcome {
    trained: Trained,
    predictions: Predictions,
    /// A rated corpus always has the file, which may say that nothing was learned.
    rater: Option<Option<Rater>>,
    summary: String,
}

fn save_or_remove(path: &Path, value: Option<&impl Serialize>) -> Result<()> {
    match value {
        Some(value) => storage::save(path, value),
        None if path.exists() => std::fs::remove_file(path).at(path),
        None => Ok(()),
    }
}

/// The lender's detectors are applied where they were asked for, to homework, where nothing can be trained, and where
/// all speakers would be trained on and none left to measure on. An option of training asks for own detectors.
fn fit_or_apply(
    corpus: &EditedCorpus,
    segments: &Segments,
    settings: Settings,
    scoring: &score::Settings,
    lender: Option<&Lender>,
    progress: &dyn Progress,
) -> Result<Outcome> {
    let (pack, rows) = (corpus.pack(), corpus.rows(segments)?);
    let training = Training::new(pack, segments, rows.clone(), settings.clone(), corpus.project().seed()?);
    let Some(lender) = lender else {
        if scoring.model_from.is_some() && !scoring.own_detectors {
            progress.note("That project has no detectors for its acoustic model; `articula train` there makes them.");
        }
        return fit(corpus, training?, &rows, None, progress);
    };
    let wants_own = scoring.own_detectors || settings.shape_training();
    let prefers_lent = scoring.model_from.is_some() || rows.speakers.len() == 1 || corpus.imported().is_homework();
    let is_offered = settings.detectors.iter().all(|name| lender.detectors.model(name).is_some());
    match training {
        Ok(training) if wants_own || !prefers_lent || !is_offered => {
            fit(corpus, training, &rows, Some(lender), progress)
        }
        Err(error) if scoring.own_detectors || !matches!(error, Error::InsufficientData(_)) => Err(error),
        _ => {
            let trained = lender.detectors.clone().lent(&lender.name, &settings)?;
            let rater = lender.rater.clone().filter(|rater| trained.model(rater.detector()).is_some());
            let names = trained.models.iter().map(|model| model.name).join(", ");
            let mut summary = format!("Applied the detectors of {}: {names}.", lender.name);
            summary += match wants_own {
                true => "\nThe options of training are not used, since no training speaker has segments to learn from.",
                false => "\nLabels do not change them; `articula run --own-detectors` trains the project's own.",
            };
            let rater = (rater.is_some() || is_rated(corpus)).then_some(rater);
            Ok(Outcome { predictions: trained.score(pack, segments)?, trained, rater, summary })
        }
    }
}

fn fit(
    corpus: &EditedCorpus,
    training: Training,
    rows: &Rows,
    lender: Option<&Lender>,
    progress: &dyn Progress,
) -> Result<Outcome> {
    let (pack, segments) = (corpus.pack(), training.input.segments);
    let truth: Vec<_> = (0..segments.len()).map(|row| training.is_error(row)).collect();
    let (mut trained, mut predictions) = Trained::fit(training, progress)?;
    if let Some(lender) = lender {
        let lent = lender.detectors.clone().lent(&lender.name, &Settings::default())?;
        trained.defer(&mut predictions, &lent, &lent.score(pack, segments)?, rows)?;
    }
    let mut summary = summary(&trained, &predictions, &truth, rows.simulated.iter().any(Option::is_some));
    let lent_rater = lender.and_then(|it| it.rater.clone()).filter(|it| trained.lender_of(it.detector()).is_some());
    let rater = if is_rated(corpus) {
        let utterances = corpus.utterances().into_iter().map(|it| it.0).collect_vec();
        let own = ScoredCorpus { pack, segments, rows, trained: &trained, predictions: &predictions }
            .fit_rater(&utterances)?;
        summary += &learned_ratings(own.as_ref(), lent_rater.is_some());
        Some(own.or(lent_rater))
    } else {
        lent_rater.map(Some)
    };
    Ok(Outcome { trained, predictions, rater, summary })
}

fn is_rated(corpus: &EditedCorpus) -> bool {
    corpus.imported().utterances.iter().any(|utterance| !utterance.ratings.is_empty())
}

fn stamp(corpus: &EditedCorpus, scores: &ScoreStore, settings: &Settings) -> Result<u64> {
    let project = corpus.project();
    let before = (project.stamp(Step::Import), project.stamp(Step::Score), scores.model());
    let waiting = (scores.unscored(corpus), scores.awaiting_rescore(corpus));
    let own =
        storage::fingerprint(&(storage::FORMAT, before, waiting, corpus.fingerprint(), settings, project.seed()?));
    Ok(lender::stamp(project)?.map_or(own, |lent| storage::fingerprint(&(own, lent))))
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
    rater_in(project.root())
}

pub(super) fn rater_in(folder: &Path) -> Result<Option<Rater>> {
    let path = folder.join(files::RATER);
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

fn learned_ratings(rater: Option<&Rater>, is_lent: bool) -> String {
    let Some(rater) = rater else {
        let instead = if is_lent { "come with the verdict" } else { "follow the rule" };
        return format!("\nToo few training utterances have ratings to learn from, so ratings {instead}.");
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
