//! A project's segments and trees in other tools' formats, and the way back for edits made there.

mod class;
mod destination;
mod file;
mod grids;
mod homework;
mod key;
mod returned;
mod sheets;
mod snapshot;
mod trees;

use std::fmt;
use std::path::PathBuf;

pub use class::hand_out;
pub use destination::{Destination, check_outside};
pub use homework::{check_gradebook, check_sheets, write_gradebook, write_sheets};
pub use returned::{Returned, returned};

use super::{Project, Step};
use crate::corpus::Split;
use crate::error::{Fault, counted};
use crate::progress::Progress;
use crate::{Error, Result};
use snapshot::Snapshot;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, strum::EnumMessage, strum::EnumString, strum::IntoStaticStr, strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Format {
    /// A folder with one TextGrid per utterance, for Praat
    Textgrid,
    /// One row per phone, for a spreadsheet
    Csv,
    /// The same, as an Excel workbook
    Xlsx,
    /// The same, for polars, pandas or R
    Parquet,
    /// Scores with the label as the class, for Weka
    Arff,
    /// Phone times, for Kaldi and sclite
    Ctm,
    /// The trees, for Graphviz
    #[strum(to_string = "dot", serialize = "graphviz")]
    Dot,
    /// The trees, with every node's counts
    Json,
    /// The trees, as one rule per leaf
    Rules,
    /// A folder with a page of feedback for each learner, and one for the teacher
    Sheets,
    /// A mark for each learner and assignment, as .csv or .xlsx
    Gradebook,
}

/// Which acoustic scores a table holds.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, strum::EnumMessage, strum::EnumString, strum::IntoStaticStr, strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Scores {
    None,
    Attributes,
    All,
}

/// An empty list or `None` selects everything.
#[derive(Debug, Clone)]
pub struct Request {
    pub format: Format,
    pub out: PathBuf,
    pub split: Option<Split>,
    pub speakers: Vec<String>,
    /// For sheets and the gradebook.
    pub assignments: Vec<String>,
    /// For trees.
    pub phones: Vec<String>,
    pub detectors: Vec<String>,
    /// Without it, the format decides.
    pub scores: Option<Scores>,
    /// Replace files although they hold work that the project does not have.
    pub force: bool,
}

pub struct Summary {
    count: usize,
    noun: &'static str,
    out: PathBuf,
}

pub fn export(project: &Project, request: &Request, progress: &dyn Progress) -> Result<Summary> {
    if matches!(request.format, Format::Sheets | Format::Gradebook) {
        return class::export(project, request, progress);
    }
    if !request.assignments.is_empty() {
        return Err(Error::Setting(Fault::new("--assignment selects from sheets and the gradebook only")));
    }
    let is_trees = matches!(request.format, Format::Dot | Format::Json | Format::Rules);
    if is_trees && (request.split.is_some() || !request.speakers.is_empty()) {
        return Err(Error::Setting(Fault::new("--split and --speaker select segments, and this format holds trees")));
    }
    if !is_trees && !request.phones.is_empty() {
        return Err(Error::Setting(Fault::new("--phone selects trees, and this format holds segments")));
    }
    check_outside(project, &request.out)?;
    // A table leaves out what is out of date, but trees are nothing without their training.
    project.ensure_with(if is_trees { Step::Train } else { Step::Import }, progress)?;
    let _lock = project.lock_shared(progress)?;
    let snapshot = |scores| Snapshot::new(project, request, request.scores.unwrap_or(scores), progress);
    let out = |ending: &str| {
        let mut destination = Destination::new(&request.out, &[ending], request.force)?;
        destination.release_if_saved(project).map(|()| destination)
    };
    let (count, noun) = match request.format {
        Format::Textgrid => (grids::write(&snapshot(Scores::None)?, request, progress)?, "TextGrid"),
        Format::Csv => (sheets::csv(out("csv")?, &snapshot(Scores::Attributes)?, progress)?, "segment"),
        Format::Xlsx => (sheets::xlsx(out("xlsx")?, &snapshot(Scores::None)?, progress)?, "segment"),
        Format::Parquet => (sheets::parquet(out("parquet")?, &snapshot(Scores::All)?)?, "segment"),
        Format::Arff => (sheets::arff(out("arff")?, &snapshot(Scores::Attributes)?, progress)?, "segment"),
        Format::Ctm => (sheets::ctm(out("ctm")?, &snapshot(Scores::None)?, progress)?, "segment"),
        Format::Dot => (trees::write(out("dot")?, project, request, trees::dot)?, "tree"),
        Format::Json => (trees::write(out("json")?, project, request, trees::json)?, "tree"),
        Format::Rules => (trees::write(out("txt")?, project, request, trees::rules)?, "tree"),
        Format::Sheets | Format::Gradebook => unreachable!("a class's work is written above"),
    };
    Ok(Summary { count, noun, out: request.out.clone() })
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Wrote {} to {}", counted(self.count, self.noun), self.out.display())
    }
}
