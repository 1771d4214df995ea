//! The report step: measures the detectors on the test speakers and writes the report's folder.

use std::path::{Path, PathBuf};

use super::{Inputs, Stage, import, score, train};
use crate::error::AtPath;
use crate::progress::Progress;
use crate::project::{Project, ScoreStore, Step, files};
use crate::report::{self, Experiment};
use crate::segments::Rows;
use crate::storage::Guard;
use crate::{Result, storage};

pub(super) struct Report;

pub fn page(project: &Project) -> PathBuf {
    project.path(files::REPORT).join(report::PAGE)
}

fn stamp(project: &Project) -> u64 {
    storage::fingerprint(&(project.stamp(Step::Train), storage::FORMAT, env!("CARGO_PKG_VERSION")))
}

impl Stage for Report {
    fn is_current(&self, Inputs { project, .. }: &Inputs) -> Result<bool> {
        let outputs = [report::PAGE, report::METRICS, report::PREDICTIONS, "tables"];
        let is_stored = outputs.iter().all(|name| project.path(files::REPORT).join(name).exists());
        Ok(is_stored && project.stamp(Step::Report) == Some(stamp(project)))
    }

    fn run(&self, inputs: &Inputs, progress: &dyn Progress) -> Result<String> {
        let (project, corpus) = (inputs.project, inputs.corpus()?);
        progress.start("Writing the report", 4);
        let trained = train::trained(project)?;
        let segments = ScoreStore::read(project, &|name| report::reads_column(&trained, name))?.join(corpus)?;
        let rater = train::rater(project)?;
        let experiment = Experiment {
            pack: project.pack(),
            corpus: &corpus.clone().into_corpus(),
            segments: &segments,
            rows: &Rows::new(&segments, project.pack())?,
            trained: &trained,
            predictions: &train::predictions(project)?,
            rater: rater.as_ref(),
            settings: &shown_settings(project)?,
            seed: project.seed()?,
        };
        progress.advance(1)?;
        let report::Report { files, headline } = report::Report::new(&experiment)?;
        progress.advance(2)?;

        let folder = project.path(files::REPORT);
        let mut guard = Guard::new(&folder);
        project.commit(Step::Report, stamp(project), || {
            // This goes first, so that a refusal leaves the old report whole.
            guard.check(report::PREDICTIONS)?;
            guard.write_all(&files)?;
            let path = folder.join(report::PREDICTIONS);
            guard.write(report::PREDICTIONS, |file| report::write_predictions(&experiment, file).at(path))?;
            guard.retain(|name| name == report::PREDICTIONS || files.iter().any(|(written, _)| written == name))
        })?;
        progress.advance(1)?;
        Ok(format!("{headline}\nWrote the report: {}", page(project).display()))
    }
}

/// A report gets published, so paths are cut to their last part.
fn shown_settings(project: &Project) -> Result<toml::Table> {
    fn shorten(value: &mut toml::Value) {
        match value {
            toml::Value::String(text) => {
                *text = Path::new(text).file_name().map_or(text.clone(), |name| name.to_string_lossy().into());
            }
            toml::Value::Array(values) => values.iter_mut().for_each(shorten),
            toml::Value::Table(table) => table.iter_mut().for_each(|(_, value)| shorten(value)),
            _ => {}
        }
    }
    let mut shown = toml::Table::new();
    for section in [import::SETTINGS, score::SETTINGS, train::SETTINGS] {
        let mut settings = toml::Value::Table(project.settings(section)?);
        shorten(&mut settings);
        shown.insert(section.into(), settings);
    }
    Ok(shown)
}
