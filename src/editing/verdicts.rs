//! The detectors' scores, matched to the rows of a table.

use super::SegmentTable;
use crate::Result;
use crate::corpus::Label;
use crate::detectors::Trained;
use crate::project::pipeline::train;
use crate::project::{Project, files};
use crate::segments::Segments;

/// One detector's vote of every row.
#[derive(Debug, Clone)]
pub struct Verdicts {
    pub name: String,
    pub threshold: f32,
    /// NaN where the row was not there when the detector ran.
    pub scores: Vec<f32>,
}

impl Verdicts {
    pub fn verdict(&self, row: usize) -> Option<Label> {
        let score = Some(self.scores[row]).filter(|score| !score.is_nan())?;
        Some(if score > self.threshold { Label::Incorrect } else { Label::Correct })
    }

    /// Reads a table like `predictions.parquet`, which may date from before a prompt was fixed or a new import.
    pub fn join(table: &SegmentTable, stored_table: &Segments, thresholds: &[(String, f32)]) -> Result<Vec<Self>> {
        let matching = stored_table.utterance_rows()?.into_iter().filter_map(|(name, from)| {
            Some((from.clone(), table.rows_named(name).filter(|to| to.len() == from.len())?))
        });
        let matching: Vec<_> = matching.collect();
        let all_verdicts = thresholds.iter().filter_map(|(name, threshold)| {
            let (stored, mut scores) = (stored_table.scores(&format!("score:{name}"))?, vec![f32::NAN; table.len()]);
            for (from, to) in &matching {
                scores[to.clone()].copy_from_slice(&stored[from.clone()]);
            }
            Some(Self { name: name.clone(), threshold: *threshold, scores })
        });
        Ok(all_verdicts.collect())
    }
}

/// What `articula train` last wrote.
pub struct Detectors {
    pub trained: Trained,
    /// Held out by speaker for training speakers.
    pub all_verdicts: Vec<Verdicts>,
}

/// [`Detectors`] as read from disk, before a table is at hand.
pub(super) struct Stored {
    trained: Trained,
    pub predictions: Segments,
}

impl Stored {
    pub(super) fn read(project: &Project) -> Result<Option<Self>> {
        let path = project.path(files::PREDICTIONS);
        if !path.exists() || !project.path(files::DETECTORS).exists() {
            return Ok(None);
        }
        let predictions = Segments::read_columns(&path, |name| name == "utterance" || name.starts_with("score:"))?;
        let trained = train::trained(project)?;
        trained.check_pack(project.pack())?;
        Ok(Some(Self { trained, predictions }))
    }

    pub(super) fn thresholds(&self) -> Vec<(String, f32)> {
        self.trained.models.iter().map(|model| (model.name.to_owned(), model.threshold)).collect()
    }

    pub(super) fn join(self, table: &SegmentTable) -> Result<Detectors> {
        let all_verdicts = Verdicts::join(table, &self.predictions, &self.thresholds())?;
        Ok(Detectors { trained: self.trained, all_verdicts })
    }
}
