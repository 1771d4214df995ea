//! The training step: fits the detectors and scores every segment with them.

use std::fmt;

use crate::acoustics::model::AcousticModel;
use crate::assessment::Models;
use crate::detectors::{Predictions, Settings, Trained, Training};
use crate::error::Fault;
use crate::evaluation::{Confusion, decimal, percent};
use crate::progress::Progress;
use crate::project::{Project, Step, files};
use crate::segments::Rows;
use crate::{Result, storage};

/// The section of project.toml that holds [`Settings`].
pub const SETTINGS: &str = "detectors";

pub enum Summary {
    UpToDate,
    Trained { results: Vec<HeldOut>, is_simulated: bool, remarks: Vec<String> },
}

/// How a detector does on training speakers that it did not see.
pub struct HeldOut {
    pub detector: &'static str,
    pub auc: Option<f64>,
    pub verdicts: Confusion,
    /// The median, for a detector that has trees.
    pub leaves: Option<usize>,
}

pub fn train(project: &Project, progress: &dyn Progress) -> Result<Summary> {
    let _lock = project.lock(progress)?;
    if !project.path(files::SEGMENTS).exists() {
        let fault = Fault::new("the recordings are not scored yet").in_file(project.root());
        return Err(fault.fix("run `articula score` first").into());
    }
    super::rescore::rescore_edited(project, progress)?.iter().for_each(|reason| progress.note(reason));
    // Read once and before the segments, so that a change during training leaves the step stale.
    let (settings, seed) = (settings(project)?, project.seed()?);
    let stamp = fingerprint(project, &settings, seed)?;
    if is_done(project, stamp) {
        return Ok(Summary::UpToDate);
    }
    let (pack, segments) = (project.pack(), project.segments()?);
    let rows = Rows::new(&segments, pack)?;
    let is_simulated = rows.simulated.iter().any(Option::is_some);
    let training = Training::new(pack, &segments, rows, settings, seed)?;
    let truth: Vec<_> = (0..segments.len()).map(|row| training.is_error(row)).collect();
    let (trained, predictions) = Trained::fit(training, progress)?;
    project.begin(Step::Train)?;
    storage::save(&project.path(files::DETECTORS), &trained)?;
    predictions.write(&project.path(files::PREDICTIONS))?;
    project.finish(Step::Train, stamp)?;
    let results = held_out(&trained, &predictions, &truth);
    Ok(Summary::Trained { results, is_simulated, remarks: remarks(&trained) })
}

/// Whether the stored detectors were trained on the segments, labels and settings as they are now.
pub fn is_current(project: &Project) -> Result<bool> {
    Ok(is_done(project, fingerprint(project, &settings(project)?, project.seed()?)?))
}

fn fingerprint(project: &Project, settings: &Settings, seed: u64) -> Result<u64> {
    let before = (project.stamp(Step::Import), project.stamp(Step::Score));
    Ok(storage::fingerprint(&(before, settings, seed, project.edits_fingerprint()?)))
}

fn is_done(project: &Project, stamp: u64) -> bool {
    let outputs = [files::DETECTORS, files::PREDICTIONS];
    project.stamp(Step::Train) == Some(stamp) && outputs.iter().all(|name| project.path(name).exists())
}

pub fn settings(project: &Project) -> Result<Settings> {
    let settings: Settings = project.settings(SETTINGS)?;
    settings.check(project.pack()).map_err(|fault| fault.in_file(project.path(files::SETTINGS)))?;
    Ok(settings)
}

/// Remembers a change, unless it makes the settings invalid.
pub fn change_settings(project: &Project, change: impl FnOnce(&mut Settings)) -> Result<Settings> {
    let mut outcome = Ok(());
    let settings = project.update_settings(SETTINGS, |settings: &mut Settings| {
        let mut changed = settings.clone();
        change(&mut changed);
        outcome = changed.check(project.pack()).map(|()| *settings = changed);
    })?;
    Ok(outcome.map(|()| settings)?)
}

pub fn trained(project: &Project) -> Result<Trained> {
    storage::load(&output(project, files::DETECTORS)?)
}

/// One row for each row that [`Project::segments`] had at the time of training.
pub fn predictions(project: &Project) -> Result<Predictions> {
    Predictions::read(&output(project, files::PREDICTIONS)?)
}

fn output(project: &Project, name: &str) -> Result<std::path::PathBuf> {
    let untrained = || Fault::new("no detectors are trained yet").in_file(project.root()).fix("run `articula train`");
    Ok(Some(project.path(name)).filter(|path| path.exists()).ok_or_else(untrained)?)
}

fn held_out(trained: &Trained, predictions: &Predictions, truth: &[Option<bool>]) -> Vec<HeldOut> {
    let result = |model: &crate::detectors::Model| {
        let scores = predictions.scores(model.name).unwrap_or_default();
        let labelled = || scores.iter().zip(truth).filter_map(|(&score, &truth)| Some((score, truth?)));
        HeldOut {
            detector: model.name,
            auc: crate::evaluation::auc(labelled().map(|(score, is_error)| (score.into(), is_error))),
            verdicts: Confusion::of(labelled().map(|(score, is_error)| (score > model.threshold, is_error))),
            leaves: model.fitted.forest().and_then(|forest| forest.median_leaves()),
        }
    };
    trained.models.iter().map(result).collect()
}

fn remarks(trained: &Trained) -> Vec<String> {
    let pooling = (!trained.poolings.is_empty()).then(|| format!("Attribute pooling: {}.", trained.pooling.name()));
    let left_out = trained.left_out.iter().map(|(detector, reason)| format!("{detector} is left out: {reason}."));
    pooling.into_iter().chain(left_out).chain(trained.notes.iter().cloned()).collect()
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Trained { results, is_simulated, remarks } = self else {
            return f.write_str("The detectors are up to date.");
        };
        let errors = if *is_simulated { ", with simulated errors" } else { "" };
        writeln!(f, "Trained the detectors. Cross-validated on training speakers{errors}:")?;
        write!(
            f,
            "  {:<14} {:>5}  {:>13}  {:>15}  {:>13}",
            "", "AUC", "errors missed", "correct flagged", "median leaves"
        )?;
        for HeldOut { detector, auc, verdicts, leaves } in results {
            let (auc, far, frr) = (decimal(*auc), percent(verdicts.far()), percent(verdicts.frr()));
            let leaves = leaves.map(|leaves| format!("  {leaves:>13}")).unwrap_or_default();
            write!(f, "\n  {detector:<14} {auc:>5}  {far:>13}  {frr:>15}{leaves}")?;
        }
        remarks.iter().try_for_each(|remark| write!(f, "\n{remark}"))
    }
}

impl Project {
    /// A project's own models, for speakers that it has not met.
    pub fn models(&self) -> Result<Models> {
        let path = self.path(files::ACOUSTICS);
        if !path.exists() {
            let fault = Fault::new("the project has no acoustic model").in_file(self.root());
            return Err(fault.fix("run `articula score` on a project that has recordings").into());
        }
        let acoustics = storage::load::<AcousticModel>(&path)?.for_new_speakers();
        Ok(Models { acoustics: acoustics.into(), detectors: trained(self)? }.for_assessing())
    }
}
