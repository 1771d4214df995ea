//! A project's segments and trees in other tools' formats, and the way back for edits made there.

mod grids;
mod key;
mod returned;
mod sheets;
mod snapshot;
mod trees;

use std::fmt;
use std::path::{Component, Path, PathBuf};

pub use returned::{Returned, returned};

use super::pipeline::import;
use super::{Project, files};
use crate::corpus::Split;
use crate::error::counted;
use crate::error::{AtPath, Fault};
use crate::formats::text::UTF_8;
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
    let is_trees = matches!(request.format, Format::Dot | Format::Json | Format::Rules);
    if is_trees && (request.split.is_some() || !request.speakers.is_empty()) {
        return Err(Error::Setting(Fault::new("--split and --speaker select segments, and this format holds trees")));
    }
    if !is_trees && !request.phones.is_empty() {
        return Err(Error::Setting(Fault::new("--phone selects trees, and this format holds segments")));
    }
    check_destination(project, request)?;
    let _lock = project.lock_shared(progress)?;
    let snapshot = |scores| Snapshot::new(project, request, request.scores.unwrap_or(scores), progress);
    // Replacing a link would leave the file that it names as it was.
    let out = &resolved(&request.out)?;
    let (count, noun) = match request.format {
        Format::Textgrid => (grids::write(&snapshot(Scores::None)?, request, progress)?, "TextGrid"),
        Format::Csv => (sheets::csv(&snapshot(Scores::Attributes)?, out, progress)?, "segment"),
        Format::Xlsx => (sheets::xlsx(&snapshot(Scores::None)?, out, progress)?, "segment"),
        Format::Parquet => (sheets::parquet(&snapshot(Scores::All)?, out)?, "segment"),
        Format::Arff => (sheets::arff(&snapshot(Scores::Attributes)?, out, progress)?, "segment"),
        Format::Ctm => (sheets::ctm(&snapshot(Scores::None)?, out, progress)?, "segment"),
        Format::Dot => (trees::write(project, request, out, trees::dot, progress)?, "tree"),
        Format::Json => (trees::write(project, request, out, trees::json, progress)?, "tree"),
        Format::Rules => (trees::write(project, request, out, trees::rules, progress)?, "tree"),
    };
    Ok(Summary { count, noun, out: request.out.clone() })
}

/// The path with links resolved as far as it exists.
fn resolved(path: &Path) -> Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for part in std::path::absolute(path).at(path)?.components() {
        match part {
            Component::ParentDir => _ = resolved.pop(),
            _ => resolved.push(part),
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    Ok(resolved)
}

fn sources(project: &Project) -> Result<Vec<PathBuf>> {
    Ok(project.settings::<import::Settings>("import")?.sources)
}

/// An export must not cost a source, the project's own files, or edits made in an earlier export.
fn check_destination(project: &Project, request: &Request) -> Result<()> {
    let refuse = |cause: String, remedy: &str| Err(Fault::new(cause).in_file(&request.out).fix(remedy).into());
    let (out, root) = (resolved(&request.out)?, resolved(project.root())?);
    if let Some(source) = sources(project)?.into_iter().find(|source| out.starts_with(source)) {
        return refuse(format!("this is part of the source {}", source.display()), "choose an --out path outside it");
    }
    let is_stored = |name: &Path| {
        name.extension().is_some_and(|it| ["bin", "toml", "jsonl"].iter().any(|own| it == *own))
            || [files::SEGMENTS, files::RESCORED, files::PREDICTIONS, files::REPORT, "stamps"]
                .iter()
                .any(|it| name.starts_with(it))
    };
    if out.strip_prefix(&root).is_ok_and(is_stored) {
        return refuse("the project keeps its own data there".into(), "choose another --out path");
    }
    if out.exists() && !out.is_file() && !out.is_dir() {
        return refuse("this is a device or a pipe".into(), "name a file");
    }
    match (request.format == Format::Textgrid, out.is_dir(), out.exists()) {
        (false, true, _) => refuse("this is a folder, and the format is one file".into(), "name a file"),
        (true, false, true) => refuse("this is a file, and TextGrids need a folder".into(), "name a folder"),
        (_, _, true)
            if !request.force
                && !sheets::is_exported_arff(&out)
                && returned(project, &out, UTF_8).map_or(true, |it| it.is_some_and(|it| it.has_edits())) =>
        {
            refuse(
                "this holds edits that the project does not have".into(),
                "`articula import` it first, or add --force",
            )
        }
        _ => Ok(()),
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Wrote {} to {}", counted(self.count, self.noun), self.out.display())
    }
}
