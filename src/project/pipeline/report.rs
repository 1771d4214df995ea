//! The report step: measures the detectors on the test speakers and writes the report's folder.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::train;
use crate::error::AtPath;
use crate::error::Fault;
use crate::progress::Progress;
use crate::project::{Project, Step, files};
use crate::report::{self, Experiment, Report};
use crate::segments::schema::Score;
use crate::segments::{Rows, schema};
use crate::{Error, Result, storage};

pub struct Summary {
    pub page: PathBuf,
    /// The main figures; `None` where the report was up to date.
    pub headline: Option<String>,
}

/// Trains first if labels or settings have changed, so that a report never shows stale detectors.
pub fn report(project: &Project, progress: &dyn Progress) -> Result<Summary> {
    let _lock = project.lock(progress)?;
    train::train(project, progress)?;
    let folder = project.path(files::REPORT);
    let page = folder.join(report::PAGE);
    let stamp = storage::fingerprint(&(project.stamp(Step::Train), env!("CARGO_PKG_VERSION")));
    let outputs = [report::PAGE, report::METRICS, report::PREDICTIONS].into_iter().chain(["tables"]);
    if project.stamp(Step::Report) == Some(stamp) && outputs.into_iter().all(|name| folder.join(name).exists()) {
        return Ok(Summary { page, headline: None });
    }

    progress.start("Writing the report", 4);
    let trained = train::trained(project)?;
    // Scores are most of a large project's memory, and advice reads only these.
    let families = [
        Score::Attribute(trained.pooling, "").name(),
        Score::Phone("").name(),
        Score::Variant("").name(),
        "tone:".into(),
    ];
    let wanted = |name: &str| !schema::is_score(name) || families.iter().any(|family| name.starts_with(family));
    let (segments, corpus) = rayon::join(|| project.segment_columns(wanted), || project.corpus());
    let (segments, predictions) = (segments?, train::predictions(project)?);
    if predictions.frame().height() != segments.len() {
        return Err(Error::Setting(Fault::new(
            "a prompt was edited while the detectors were training; run the command again",
        )));
    }
    let study = Experiment {
        pack: project.pack(),
        corpus: &corpus?,
        segments: &segments,
        rows: &Rows::new(&segments, project.pack())?,
        trained: &trained,
        predictions: &predictions,
        settings: &shown_settings(project)?,
        seed: project.seed()?,
    };
    progress.advance(1)?;
    let Report { files, headline } = Report::new(&study)?;
    progress.advance(2)?;

    project.begin(Step::Report)?;
    let table = folder.join(report::PREDICTIONS);
    let (predictions, rest) = rayon::join(
        || storage::replace_with(&table, |file| report::write_predictions(&study, file).at(&table)),
        || files.par_iter().try_for_each(|(name, bytes)| storage::replace(&folder.join(name), bytes)),
    );
    predictions.and(rest)?;
    remove_stale(&folder, &files.iter().map(|(name, _)| folder.join(name)).collect())?;
    project.finish(Step::Report, stamp)?;
    progress.advance(1)?;
    Ok(Summary { page, headline: Some(headline) })
}

/// Removes the tables and figures that only an earlier report had.
fn remove_stale(folder: &Path, current: &HashSet<PathBuf>) -> Result<()> {
    let entries = report::FOLDERS.iter().filter_map(|name| folder.join(name).read_dir().ok()).flatten().flatten();
    let is_ours =
        |path: &PathBuf| path.extension().is_some_and(|it| ["svg", "png", "csv", "tex"].iter().any(|own| it == *own));
    let mut stale = entries.map(|entry| entry.path()).filter(|path| is_ours(path) && !current.contains(path));
    stale.try_for_each(|path| std::fs::remove_file(&path).at(&path))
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
    for section in ["import", "acoustics", train::SETTINGS] {
        let mut settings = toml::Value::Table(project.settings(section)?);
        shorten(&mut settings);
        shown.insert(section.into(), settings);
    }
    Ok(shown)
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.headline {
            Some(headline) => write!(f, "{headline}\nWrote the report: {}", self.page.display()),
            None => write!(f, "The report is up to date: {}", self.page.display()),
        }
    }
}
