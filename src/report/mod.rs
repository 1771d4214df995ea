//! Pages and plots, as bytes. Nothing here opens a file.

mod columns;
mod confusions;
mod document;
mod experiment;
mod feedback;
mod figures;
mod gradebook;
mod metrics;
mod predictions;
mod results;
mod sections;
mod selection;
mod sheets;
mod sweep;
mod table;
mod unscored;
mod verdicts;

use itertools::Itertools;

pub use columns::is_beside_detectors;
pub use confusions::{Against, ConfusionMatrix, Sound, Token};
pub use experiment::Experiment;
pub use feedback::{FEEDBACK_SCRIPT, FEEDBACK_STYLE, feedback};
pub use figures::{Figure, Histogram as HistogramFigure, Picture, Spectrogram, file_name_part};
pub use gradebook::Gradebook;
pub use predictions::write_predictions;
pub use results::{PairedRuns, Results};
pub use selection::{Selection, SpeakerGroup};
pub use sheets::{handout, sheets};
pub use sweep::{Sweep, Trial};
pub use verdicts::Decisions;

use crate::acoustics::listener::{MARGIN_CUE, RIVAL_CUE, TARGET_CUE};
use crate::assessment::reads_cue;
use crate::detectors::Trained;
use crate::segments::schema::{self, Score};
use crate::{Error, Result, storage};
use document::Section;
use metrics::Evaluation;
use verdicts::Verdicts;

pub const PAGE: &str = "index.html";
pub const METRICS: &str = "metrics.json";
pub const PREDICTIONS: &str = "predictions.csv";
pub const VERDICTS: &str = "verdicts.csv";

/// The folders in a report that hold nothing but its tables and figures.
pub const FOLDERS: [&str; 3] = ["tables", "figures", "trees"];

pub struct Report {
    /// All but the predictions, each with its path in the report's folder.
    pub files: Vec<(String, Vec<u8>)>,
    /// The main figures and what limits them, for a terminal.
    pub headline: String,
    /// The content of [`METRICS`].
    pub metrics: String,
}

impl Report {
    pub fn new(experiment: &Experiment) -> Result<Self> {
        experiment.selection.check(experiment)?;
        let verdicts = Verdicts::new(experiment.rows, experiment.trained, experiment.predictions);
        let evaluation = Evaluation::new(experiment, &verdicts)?;
        let sections = sections::all(&evaluation)?;
        let (subtitle, notices) = (sections::subtitle(&evaluation), sections::notices(&evaluation));
        let page = document::page(&title(experiment), &subtitle, &sections)?;
        let metrics = metrics_json(&evaluation, &sections)?;
        let mut files = vec![(PAGE.into(), page.into()), (METRICS.into(), metrics.clone().into())];
        let mut verdicts_csv = Vec::new();
        predictions::write_verdicts(experiment, verdicts.scores(), &mut verdicts_csv).map_err(Error::internal)?;
        files.push((VERDICTS.into(), verdicts_csv));
        for table in sections.iter().flat_map(Section::tables) {
            files.push((format!("tables/{}.csv", table.name), table.csv()));
            files.push((format!("tables/{}.tex", table.name), table.latex().into()));
        }
        files.extend(sections.iter().flat_map(Section::pictures).flat_map(Picture::files));
        let parts = [subtitle, sections::headline(&evaluation)]
            .into_iter()
            .chain(sections::compared_sentences(&evaluation))
            .chain(notices);
        Ok(Self { files, metrics, headline: parts.filter(|part| !part.is_empty()).join("\n") })
    }
}

/// Whether a report reads this column of the segments. Scores are most of a large project's memory.
pub fn reads_column(trained: &Trained, column: &str) -> bool {
    match Score::parse(column) {
        Some(Score::Attribute(pooling, _)) => pooling == trained.pooling,
        Some(Score::Phone(_) | Score::Variant(_) | Score::Tone(_) | Score::Cue("omitted")) => true,
        Some(Score::Listener(_) | Score::Cue(MARGIN_CUE | TARGET_CUE | RIVAL_CUE)) => true,
        Some(Score::Measure(_) | Score::Normalised(_)) => true,
        Some(Score::Cue(name)) => reads_cue(name),
        _ => !schema::is_score(column),
    }
}

fn title(experiment: &Experiment) -> String {
    let mut letters = experiment.pack.name.chars();
    let language: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    format!(
        "Mispronunciation detection: {language}{}",
        if experiment.is_simulated() { ", simulated errors" } else { "" }
    )
}

fn metrics_json(evaluation: &Evaluation, sections: &[Section]) -> Result<String> {
    let experiment = evaluation.experiment;
    let about = [
        ("format", storage::FORMAT.into()),
        ("version", env!("CARGO_PKG_VERSION").into()),
        ("language", experiment.pack.name.as_str().into()),
        ("seed", experiment.seed.into()),
        ("simulated", experiment.is_simulated().into()),
        ("resampled", evaluation.clusters.name().into()),
        ("settings", serde_json::to_value(experiment.settings).map_err(Error::internal)?),
    ];
    Ok(table::json_object(about, sections.iter().flat_map(Section::tables)))
}
