//! The scoring step: fits the acoustic model, then applies it to every utterance that lacks scores.

mod fitting;
mod parts;

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::rescore::rescore_edited;
use crate::acoustics::model::AcousticModel;
use crate::corpus::Utterance;
use crate::frontend::{Encoder, FrontEndKind};
use crate::progress::Progress;
use crate::project::{Project, Step, files};
use crate::segments::{measured, scorer::Scorer};
use crate::{Result, storage};

pub const SETTINGS: &str = "acoustics";

/// The `[acoustics]` section of `project.toml`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub front_end: FrontEndKind,
    /// The encoder's layers to read, in place of the language pack's.
    pub layers: Option<Vec<usize>>,
    /// A folder with the encoder's weights, in place of a download.
    pub encoder: Option<PathBuf>,
    /// Another project, whose acoustic model is used instead of fitting one.
    pub model_from: Option<PathBuf>,
    /// Raised to fit the model again on the labels as they are now.
    pub refits: u32,
}

#[derive(Debug, Default)]
pub struct Summary {
    pub scored: usize,
    pub kept: usize,
    pub rejected: usize,
    pub segments: usize,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.segments == 0 {
            return write!(f, "Scores are up to date.");
        }
        write!(f, "Scored {} utterance{}", self.scored, if self.scored == 1 { "" } else { "s" })?;
        if self.kept > 0 {
            write!(f, " and kept the scores of {}", self.kept)?;
        }
        write!(f, ": {} segments.", self.segments)?;
        if self.rejected > 0 {
            write!(
                f,
                " Recordings that do not pass as their prompt: {}; the `rejection` column says why.",
                self.rejected
            )?;
        }
        Ok(())
    }
}

pub fn score(project: &Project, progress: &dyn Progress) -> Result<Summary> {
    let _lock = project.lock(progress)?;
    let settings: Settings = project.settings(SETTINGS)?;
    let stamp = stamp(project, &settings)?;
    let summary =
        if is_done(project, stamp) { Summary::default() } else { score_corpus(project, &settings, stamp, progress)? };
    rescore_edited(project, progress)?.iter().for_each(|reason| progress.note(reason));
    Ok(summary)
}

fn stamp(project: &Project, settings: &Settings) -> Result<u64> {
    Ok(storage::fingerprint(&(project.stamp(Step::Import), fitting::choices(project, settings)?)))
}

/// Whether the project's scores are those of its corpus and settings.
pub fn is_current(project: &Project) -> Result<bool> {
    Ok(is_done(project, stamp(project, &project.settings(SETTINGS)?)?))
}

fn is_done(project: &Project, stamp: u64) -> bool {
    project.stamp(Step::Score) == Some(stamp) && project.path(files::SEGMENTS).exists()
}

fn score_corpus(project: &Project, settings: &Settings, stamp: u64, progress: &dyn Progress) -> Result<Summary> {
    let corpus = project.imported()?;
    let mut summary = Summary::default();
    // Scores that came without their sound cannot be made again, so they stay.
    if corpus.utterances.iter().all(|utterance| utterance.recording.is_some()) {
        let (model, leftovers) = fitting::model(project, &corpus, settings, progress)?;
        let scorer = Scorer::new(project.pack(), model, settings.encoder.as_deref());
        let all: Vec<&Utterance> = corpus.utterances.iter().collect();
        summary.scored = parts::score_missing(project, &corpus, &scorer, &all, leftovers, progress)?;
        summary.kept = all.len() - summary.scored;
        let segments = parts::merge(project, &corpus, &scorer)?;
        summary.segments = segments.len();
        summary.rejected = measured::rejected_utterances(&segments)?;
        project.begin(Step::Score)?;
        segments.write(&project.path(files::SEGMENTS))?;
    }
    project.finish(Step::Score, stamp)?;
    parts::remove(project)?;
    Ok(summary)
}

/// The first half of [`score`]: makes sure that the project has its acoustic model.
pub fn fit(project: &Project, progress: &dyn Progress) -> Result<AcousticModel> {
    let _lock = project.lock(progress)?;
    Ok(fitting::model(project, &project.imported()?, &project.settings(SETTINGS)?, progress)?.0)
}

pub fn is_fitted(project: &Project) -> Result<bool> {
    Ok(fitting::current(project, &project.imported()?, &project.settings(SETTINGS)?)?.is_some())
}

/// Downloads the encoder now, if scoring will need it.
pub fn fetch_encoder(project: &Project, progress: &dyn Progress) -> Result<()> {
    let settings: Settings = project.settings(SETTINGS)?;
    if settings.front_end == FrontEndKind::Whisper {
        Encoder::load(settings.encoder.as_deref(), 0, progress)?;
    }
    Ok(())
}

/// Scores the utterances whose index `share` accepts into part files, which [`score`] then merges.
/// Any number of shares can run side by side. Returns how many utterances lacked scores.
pub fn score_share(project: &Project, share: impl Fn(usize) -> bool, progress: &dyn Progress) -> Result<usize> {
    let settings: Settings = project.settings(SETTINGS)?;
    // Shares that start together take turns here. Otherwise each would ask for the whole project to fit the model, and
    // wait until the others had finished scoring.
    let turn = project.lock_fitting(progress)?;
    let corpus = project.imported()?;
    let model = match fitting::current(project, &corpus, &settings)? {
        Some(model) => model,
        None => fit(project, progress)?,
    };
    let _lock = project.lock_shared(progress)?;
    drop(turn);
    let scorer = Scorer::new(project.pack(), model, settings.encoder.as_deref());
    let chosen: Vec<_> = corpus.utterances.iter().enumerate().filter(|it| share(it.0)).map(|it| it.1).collect();
    parts::score_missing(project, &corpus, &scorer, &chosen, Default::default(), progress)
}
