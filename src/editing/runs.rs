//! Named copies of the detectors' scores, to set beside later ones.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::verdicts::Stored;
use super::{ProjectView, Verdicts};
use crate::error::Fault;
use crate::project::{Project, detector_name, files};
use crate::segments::Segments;
use crate::{Error, Result, storage};

const MAX_NAME_LENGTH: usize = 40;

#[derive(Debug, Clone)]
pub struct Run {
    pub name: String,
    pub all_verdicts: Vec<Verdicts>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    thresholds: Vec<(String, f32)>,
    #[serde(with = "serde_bytes")]
    predictions: Vec<u8>,
}

fn path(project: &Project, name: &str) -> PathBuf {
    project.path(files::RUNS).join(format!("{name}.bin"))
}

impl Run {
    pub fn check_new_name(project: &Project, name: &str) -> Result<(), Fault> {
        let is_plain = name.chars().all(|it| it.is_alphanumeric() || " -_.".contains(it)) && !name.starts_with('.');
        if !is_plain || !(1..=MAX_NAME_LENGTH).contains(&name.chars().count()) {
            return Err(Fault::new(format!(
                "a name has 1 to {MAX_NAME_LENGTH} letters, digits, spaces, dots or dashes"
            )));
        }
        if path(project, name).exists() {
            return Err(Fault::new(format!("a run named \"{name}\" exists")).fix("choose another name"));
        }
        Ok(())
    }

    /// Keeps what the detectors were last trained to.
    pub fn save(project: &Project, name: &str) -> Result<()> {
        Self::check_new_name(project, name)?;
        let stored = Stored::read(project)?.ok_or_else(|| Error::unavailable("there are no detectors to keep"))?;
        let mut predictions = Vec::new();
        stored.predictions.encode(&mut predictions)?;
        storage::save(&path(project, name), &Saved { thresholds: stored.thresholds(), predictions })
    }

    pub fn names(project: &Project) -> Vec<String> {
        let files = std::fs::read_dir(project.path(files::RUNS)).into_iter().flatten().flatten();
        let name = |file: std::fs::DirEntry| Some(file.file_name().to_str()?.strip_suffix(".bin")?.to_owned());
        let mut names: Vec<_> = files.filter_map(name).collect();
        names.sort();
        names
    }

    pub fn load(view: &ProjectView, name: &str) -> Result<Self> {
        let saved: Saved = storage::load(&path(&view.project, name))?;
        let mut all_verdicts =
            Verdicts::join(&view.table, &Segments::from_bytes(&saved.predictions)?, &saved.thresholds)?;
        let format = storage::format_of(&path(&view.project, name)).unwrap_or(storage::FORMAT);
        all_verdicts.iter_mut().for_each(|it| it.name = detector_name(&it.name, format).to_owned());
        Ok(Self { name: name.to_owned(), all_verdicts })
    }
}
