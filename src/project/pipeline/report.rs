//! The report step: measures the detectors on the test speakers and writes the report's folder.

use std::path::{Path, PathBuf};

use super::{Inputs, Stage, import, score, train};
use crate::corpus::Split;
use crate::error::{AtPath, Fault};
use crate::evaluation::Agreement;
use crate::progress::Progress;
use crate::project::{ComparedStore, Project, ScoreStore, Step, files};
use crate::report::{self, Experiment, Selection};
use crate::segments::schema::Column;
use crate::storage::Guard;
use crate::{Error, Result, storage};

const MAX_TRAININGS: usize = 3;

pub(super) struct Report;

pub fn page(project: &Project) -> PathBuf {
    project.path(files::REPORT).join(report::PAGE)
}

/// A report with a selection never counts as current, so the next plain one replaces it.
fn stamp(project: &Project, selection: &Selection, agreement: Option<&Agreement>) -> Result<u64> {
    // A second opinion and a new error grade may change no label, and so leave the detectors as they are.
    let labelling = (agreement.map(Agreement::to_string), import::error_grade(project)?);
    let inputs = (project.stamp(Step::Train), ComparedStore::fingerprint(project), labelling, selection);
    Ok(storage::fingerprint(&(inputs, storage::FORMAT, env!("CARGO_PKG_VERSION"))))
}

impl Stage for Report {
    fn is_current(&self, Inputs { project, .. }: &Inputs) -> Result<bool> {
        let outputs = [report::PAGE, report::METRICS, report::PREDICTIONS, "tables"];
        let is_stored = outputs.iter().all(|name| project.path(files::REPORT).join(name).exists());
        Ok(is_stored
            && project.stamp(Step::Report)
                == Some(stamp(project, &Selection::default(), project.agreement()?.as_ref())?))
    }

    fn run(&self, inputs: &Inputs, progress: &dyn Progress) -> Result<String> {
        Ok(write_from(inputs, &Selection::default(), None, progress)?.summary)
    }
}

pub struct Written {
    /// The main figures, and where the page is.
    pub summary: String,
    /// The content of metrics.json.
    pub metrics: String,
}

/// Writes the report anew, into `out` or else into the project's own folder.
pub fn write(project: &Project, selection: &Selection, out: Option<&Path>, progress: &dyn Progress) -> Result<Written> {
    let own = storage::resolve_links(&project.path(files::REPORT))?;
    let out = out.filter(|out| storage::resolve_links(out).ok() != Some(own));
    if let Some(file) = out.filter(|out| out.is_file()) {
        return Err(Error::Protected(Fault::new("this is a file").in_file(file).fix("name a folder for the report")));
    }
    with_current_detectors(project, out.is_none(), progress, |inputs| write_from(inputs, selection, out, progress))
}

/// Brings the detectors up to date, and keeps other steps off the project while `work` reads them.
pub(super) fn with_current_detectors<T>(
    project: &Project,
    is_writing: bool,
    progress: &dyn Progress,
    work: impl FnOnce(&Inputs) -> Result<T>,
) -> Result<T> {
    // An edit may come between the training and the lock.
    for _ in 0..MAX_TRAININGS {
        project.ensure_with(Step::Train, progress)?.inspect(|summary| progress.note(summary));
        // A project that may not be written to cannot be locked, and can still be read.
        let _lock = if is_writing { Some(project.lock(progress)?) } else { project.lock_shared(progress).ok() };
        let inputs = Inputs::new(project);
        if train::Train.is_current(&inputs)? {
            return work(&inputs);
        }
    }
    let fault = Fault::new("the project keeps changing while its detectors are trained").in_file(project.root());
    Err(Error::Stale(fault.fix("try again when nobody is editing it")))
}

fn write_from(inputs: &Inputs, selection: &Selection, out: Option<&Path>, progress: &dyn Progress) -> Result<Written> {
    let (project, edited) = (inputs.project, inputs.corpus()?);
    progress.start("Writing the report", 4);
    let trained = train::trained(project)?;
    let mut segments = ScoreStore::read(project, &|name| report::reads_column(&trained, name))?.join(edited)?;
    let mut rows = edited.rows(&segments)?;
    let tests_everyone = trained.tests_everyone(&rows);
    if tests_everyone {
        rows.split.fill(Split::Test);
        segments
            .set_column(polars::prelude::Column::new(Column::Split.into(), vec![Split::Test.name(); rows.len()]))?;
    }
    let (corpus, rater) = (edited.clone().into_corpus(), train::rater(project)?);
    let agreement = project.agreement()?;
    let experiment = Experiment {
        pack: project.pack(),
        corpus: &corpus,
        segments: &segments,
        rows: &rows,
        trained: &trained,
        predictions: &train::predictions(project)?,
        compared: &ComparedStore::read(project)?.detectors(corpus.utterances.iter(), &rows, &trained),
        selection,
        tests_everyone,
        agreement: agreement.as_ref(),
        error_grade: import::error_grade(project)?,
        rater: rater.as_ref(),
        settings: &shown_settings(project)?,
        seed: project.seed()?,
    };
    progress.advance(1)?;
    let report::Report { files, headline, metrics } = report::Report::new(&experiment)?;
    progress.advance(2)?;

    let folder = out.map_or_else(|| project.path(files::REPORT), Path::to_owned);
    let is_needed = |name: &str| name == report::PREDICTIONS || files.iter().any(|(written, _)| written == name);
    let write = || {
        let (mut guard, path) = (Guard::new(&folder), folder.join(report::PREDICTIONS));
        // This goes first, so that a refusal leaves the old report whole.
        guard.check(report::PREDICTIONS)?;
        guard.write_all(&files)?;
        guard.write(report::PREDICTIONS, |file| report::write_predictions(&experiment, file).at(path))?;
        Ok::<_, Error>(guard)
    };
    match out {
        None => project
            .commit(Step::Report, stamp(project, selection, experiment.agreement)?, || write()?.retain(is_needed))?,
        Some(_) => remove_leftovers(&folder, &write()?, is_needed)?,
    }
    progress.advance(1)?;
    Ok(Written { summary: format!("{headline}\nWrote the report: {}", folder.join(report::PAGE).display()), metrics })
}

/// Deletes an earlier report's tables and figures. The rest of the user's folder may be large, and may hold exports.
fn remove_leftovers(folder: &Path, guard: &Guard, is_needed: impl Fn(&str) -> bool) -> Result<()> {
    for part in report::FOLDERS {
        for name in Guard::new(&folder.join(part)).names().into_iter().map(|name| format!("{part}/{name}")) {
            let path = folder.join(&name);
            if !is_needed(&name) && guard.may_replace(&name) && path.metadata().is_ok_and(|file| file.len() > 0) {
                std::fs::remove_file(&path).at(&path)?;
            }
        }
    }
    Ok(())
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
