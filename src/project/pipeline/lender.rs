//! The model that a project takes over: the one that `--model-from` names, or else the pretrained one.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{score, train};
use crate::assessment::{Models, Rater};
use crate::detectors::Trained;
use crate::project::{Project, ScoreStore, Step, files};
use crate::{Result, storage};

/// What `model_from` holds for the model that comes with the program.
pub const PRETRAINED: &str = "pretrained";

/// What was trained on the scores of the project's acoustic model. The project keeps a copy, since the other project
/// may be deleted and a later release may bring other models.
#[derive(Serialize, Deserialize)]
pub struct Lender {
    /// As a sentence names it.
    pub name: String,
    pub detectors: Trained,
    pub rater: Option<Rater>,
    /// The fingerprint of the other project's detectors.
    source: Option<u64>,
}

/// The other project that the settings name.
pub fn folder(project: &Project, settings: &score::Settings) -> Option<PathBuf> {
    settings.model_from.as_ref().filter(|path| *path != Path::new(PRETRAINED)).map(|path| project.path(path))
}

fn copy(project: &Project) -> Result<Option<Lender>> {
    let path = project.path(files::LENT);
    path.exists().then(|| storage::load(&path)).transpose()
}

fn detectors_file(project: &Project, settings: &score::Settings) -> Option<PathBuf> {
    folder(project, settings).map(|folder| folder.join(files::DETECTORS)).filter(|path| path.exists())
}

/// Changes with the settings that decide what is lent, and with the other project's detectors. Which pretrained
/// detectors fit follows from the acoustic model.
pub(super) fn stamp(project: &Project) -> Result<Option<u64>> {
    let settings: score::Settings = project.settings(score::SETTINGS)?;
    if settings.model_from.is_none() && !settings.own_detectors {
        return Ok(None);
    }
    let source = match detectors_file(project, &settings) {
        Some(path) => Some(storage::fingerprint_file(&path)?),
        None if folder(project, &settings).is_some() => copy(project)?.and_then(|it| it.source),
        None => None,
    };
    Ok(Some(storage::fingerprint(&(settings.model_from.is_some(), settings.own_detectors, source))))
}

impl Lender {
    /// `None` unless there are detectors that were trained on the scores of the acoustic model with this stamp.
    pub(in crate::project) fn find(
        project: &Project,
        settings: &score::Settings,
        acoustics: Option<u64>,
    ) -> Result<Option<Self>> {
        let fits = |lender: &Self| {
            acoustics.is_some()
                && lender.detectors.acoustics == acoustics
                && lender.detectors.check_pack(project.pack()).is_ok()
        };
        if let Some(path) = detectors_file(project, settings) {
            return Ok(Some(Self::of_project(&path)?).filter(fits));
        }
        let is_named = folder(project, settings).is_some();
        if let Some(copy) = copy(project)?.filter(|it| fits(it) && it.source.is_some() == is_named) {
            return Ok(Some(copy));
        }
        Ok(Models::pretrained(project.pack()).ok().map(Self::pretrained).filter(fits))
    }

    fn of_project(file: &Path) -> Result<Self> {
        let (root, mut detectors) = (file.parent().unwrap_or(file), storage::load::<Trained>(file)?);
        // Detectors of format 1 do not name their acoustic model, but current ones were trained on the present scores.
        if detectors.acoustics.is_none() {
            let other = Project::open(root)?;
            if other.is_current(Step::Train)? {
                detectors.acoustics = ScoreStore::read(&other, &|_| false)?.model();
            }
        }
        Ok(Self {
            name: format!("the project {}", root.file_name().unwrap_or_default().display()),
            source: Some(storage::fingerprint_file(file)?),
            detectors,
            rater: train::rater_in(root)?,
        })
    }

    fn pretrained(Models { acoustics, mut detectors, rater }: Models) -> Self {
        detectors.acoustics = Some(acoustics.stamp);
        Self { name: "the pretrained model".into(), detectors, rater, source: None }
    }
}
