//! Scores again the utterances whose prompt or boundaries were edited.

use rayon::prelude::*;

use super::score::{SETTINGS, Settings};
use crate::acoustics::model::AcousticModel;
use crate::acoustics::take::positional_units;
use crate::corpus::Split;
use crate::corpus::Utterance;
use crate::error::Fault;
use crate::frontend::features::FeatureExtractor;
use crate::progress::Progress;
use crate::project::Project;
use crate::project::files;
use crate::segments::Segments;
use crate::segments::scorer::{Scorer, load};
use crate::storage;
use crate::{Error, Result};
use std::sync::Arc;

/// Returns why each utterance that could not be rescored keeps its old scores; the next call tries it again.
pub fn rescore_edited(project: &Project, progress: &dyn Progress) -> Result<Vec<String>> {
    let journal = project.journal()?;
    let awaiting = project.awaiting_rescore(&project.shapes(&journal))?;
    if awaiting.is_empty() {
        return Ok(Vec::new());
    }
    let corpus = project.imported()?;
    let edited = corpus.utterances.iter().filter(|it| awaiting.contains_key(it.id.as_str()));
    let has_sound = |it: &&Utterance| it.recording.as_ref().is_some_and(|it| project.path(&it.path).exists());
    let (audible, silent): (Vec<_>, Vec<_>) = edited.partition(has_sound);
    let keeps = |name: &str, cause: &dyn std::fmt::Display| format!("{name} keeps its old scores: {cause}");
    let mut reasons: Vec<_> = silent.iter().map(|it| keeps(&it.id, &"its recording is missing")).collect();
    if audible.is_empty() {
        return Ok(reasons);
    }
    let rescorer = match Rescorer::new(project, progress) {
        Ok(rescorer) => rescorer,
        Err(Error::Cancelled) => return Err(Error::Cancelled),
        Err(cause) => {
            return Ok([format!("Edited utterances were not rescored: {cause}")].into_iter().chain(reasons).collect());
        }
    };
    progress.start("Rescoring edited utterances", audible.len() as u64);
    let outcomes = audible.par_iter().map(|source| {
        let outcome = rescorer.rescore(&project.reshaped(&journal, source), corpus.split_of(source));
        progress.advance(1).map(|()| (source, outcome))
    });
    let mut scored = Vec::new();
    for (source, outcome) in outcomes.collect::<Result<Vec<_>, Error>>()? {
        match outcome {
            Ok(segments) => scored.push((awaiting[source.id.as_str()], segments)),
            Err(cause) => reasons.push(keeps(&source.id, &cause)),
        }
    }
    project.save_rescored(scored)?;
    Ok(reasons)
}

/// Scores single utterances of a project again, after an edit.
pub struct Rescorer {
    project: Project,
    model: Arc<AcousticModel>,
    extractor: FeatureExtractor,
}

impl Rescorer {
    pub fn new(project: &Project, progress: &dyn Progress) -> Result<Self> {
        let path = project.path(files::ACOUSTICS);
        if !path.exists() {
            return Err(Error::Stale(Fault::new("the project has no acoustic model, so its scores stay as they are")));
        }
        let model: AcousticModel = storage::load(&path)?;
        let settings: Settings = project.settings(SETTINGS)?;
        let extractor = FeatureExtractor::new(project.pack(), &model.front_end, settings.encoder.as_deref(), progress)?;
        Ok(Self { project: project.clone(), model: model.into(), extractor })
    }

    pub fn rescore(&self, utterance: &Utterance, split: Split) -> Result<Segments> {
        let scorer = Scorer::new(self.project.pack(), self.model.clone(), None);
        let sound = load(self.project.root(), utterance).map_err(Fault::new)?;
        let features = self.extractor.features_in_parallel(&sound.samples);
        scorer.segments(&[(utterance, split)], &[scorer.score(utterance, &positional_units(utterance), &features)])
    }
}
