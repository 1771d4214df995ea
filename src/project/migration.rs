//! Projects of format 1. They are read as they are, and upgraded by the first command that writes to them.
//!
//! Two more things differ, and need no step here. Edits name their utterance but not its sound, until an import or a
//! merge links them. Stored detectors are converted as they are loaded.

use std::collections::HashMap;
use std::time::Duration;

use polars::prelude::{IntoColumn, NewChunkedArray, StringChunked, UInt64Chunked};
use serde::{Deserialize, Serialize};

use super::journal::place::Place;
use super::pipeline::import::tag_old_guesses;
use super::{Change, Project, Step, files};
use crate::segments::schema::{Column, Status};
use crate::segments::{Segments, scorer};
use crate::storage::{self, FORMAT, Guard};
use crate::{Result, report};

/// A report's file that is this much newer than its stamp was changed by someone. A copy of the folder takes less.
const REPORT_SLACK: Duration = Duration::from_secs(60);

/// Format 1 called `rlpp` what is now `rlpp-open`.
pub fn detector_name(name: &str, format: u32) -> &str {
    if format == 1 && name == "rlpp" { "rlpp-open" } else { name }
}

impl Project {
    /// Another process may finish first. Each part may be done twice, so an upgrade that is cut short is finished by the next command.
    pub(super) fn upgrade(&self) -> Result<()> {
        if self.format()? == FORMAT {
            return Ok(());
        }
        let _lock = self.lock_settings()?;
        if self.format()? == FORMAT {
            return Ok(());
        }
        let rescored = self.path(files::RESCORED);
        if rescored.exists() {
            restamped(self, with_status(Segments::read(&rescored)?)?)?.write(&rescored)?;
        }
        let (scores, model) = (self.path(files::SEGMENTS), model_stamp(self));
        if scores.exists() && model.is_some() {
            let mut table = with_status(Segments::read(&scores)?)?;
            table.provenance.model = model;
            table.write(&scores)?;
        }
        tag_old_guesses(self)?;
        adopt_report(self)?;
        let scripts = ["fit.sh", "shard.sh", "merge.sh"].map(String::from);
        if self.path(files::SLURM).exists() {
            Guard::new(&self.path(files::SLURM)).adopt(&scripts)?;
        }
        self.rewrite_settings(|settings| {
            let names = settings.get_mut("detectors").and_then(|it| it.get_mut("detectors")?.as_array_mut());
            for name in names.into_iter().flatten() {
                *name = name.as_str().map_or(name.clone(), |name| detector_name(name, 1).into());
            }
            settings.insert("format".into(), FORMAT.into());
        })
    }
}

/// Format 1 kept no ledger. Its report's files are the trees and those that the page names, unless someone changed them later.
fn adopt_report(project: &Project) -> Result<()> {
    let folder = project.path(files::REPORT);
    let Ok(page) = std::fs::read_to_string(folder.join(report::PAGE)) else { return Ok(()) };
    let modified = |path: &std::path::Path| path.metadata().and_then(|file| file.modified()).ok();
    let finished = modified(&project.stamp_path(Step::Report)).filter(|_| !project.is_cut_short(Step::Report));
    let is_untouched = |name: &str| finished.is_none_or(|it| modified(&folder.join(name)) <= Some(it + REPORT_SLACK));
    let is_tree =
        |name: &str| name.starts_with("trees/") && (name.ends_with("-tree.svg") || name.ends_with("-tree.png"));
    let is_named = |name: &str| {
        [report::PAGE, report::METRICS, report::PREDICTIONS].contains(&name)
            || is_tree(name)
            || page.contains(&format!("\"{name}\""))
    };
    let mut guard = Guard::new(&folder);
    guard.adopt(&Vec::from_iter(guard.names().into_iter().filter(|name| is_named(name) && is_untouched(name))))
}

/// Format 1 kept only the reason for a rejection, in these words.
pub(super) fn with_status(mut table: Segments) -> Result<Segments> {
    if table.column(Column::Status).is_ok() {
        return Ok(table);
    }
    let status = |reason: Option<&str>| match reason {
        None => Status::Accepted,
        Some(reason) if reason.starts_with("only part of the prompt") => Status::Partial,
        Some(
            "the recording is silent"
            | "the recording has noise but no speech"
            | "the speech does not match the prompt",
        ) => Status::Rejected,
        Some(_) => Status::Unscored,
    };
    let statuses = table.text(Column::Rejection)?.iter().map(|reason| status(reason).name());
    table.set_column(StringChunked::from_iter_values(Column::Status.into(), statuses).into_column())?;
    Ok(table)
}

/// Format 1's scores do not name their model. It is the one that lies beside them.
pub(super) fn model_stamp(project: &Project) -> Option<u64> {
    #[derive(Deserialize)]
    struct Stamped {
        stamp: u64,
    }
    project.format().ok().filter(|&format| format == 1)?;
    Some(storage::load::<Stamped>(&project.path(files::ACOUSTICS)).ok()?.stamp)
}

/// Format 1 stamped a rescored utterance with its edits and the steps' stamps. The rows that still fit those get the
/// stamp of their content.
pub(super) fn restamped(project: &Project, mut rescored: Segments) -> Result<Segments> {
    #[derive(Serialize)]
    struct OldEdit<'a> {
        utterance: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        place: Option<&'a Place>,
        change: &'a Change,
    }
    let Some(model) = rescored.provenance.model.is_none().then(|| model_stamp(project)).flatten() else {
        return Ok(rescored);
    };
    let (journal, corpus) = (project.journal()?, project.edited()?);
    let steps = (project.stamp(Step::Import), project.stamp(Step::Score));
    let mut new_stamps = HashMap::new();
    for (index, _) in corpus.edited() {
        let edits = corpus.revision(&journal, index).edits().filter(|edit| edit.change.moves_phones());
        let edits: Vec<_> = edits
            .map(|it| OldEdit { utterance: &it.utterance, place: it.place.as_ref(), change: &it.change })
            .collect();
        new_stamps.insert(storage::fingerprint(&(steps, edits)), scorer::stamp(model, corpus.utterance(index)));
    }
    let stamps = rescored.u64(Column::Stamp)?.iter().map(|old| new_stamps.get(&old?).copied().or(old));
    rescored.set_column(UInt64Chunked::from_iter_options(Column::Stamp.into(), stamps).into_column())?;
    rescored.provenance.model = Some(model);
    Ok(rescored)
}
