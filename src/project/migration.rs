//! Projects of format 1. They are read as they are, and upgraded by the first command that writes to them.
//!
//! Two more things differ, and need no step here. Edits name their utterance but not its sound, until an import or a
//! merge links them. Stored detectors are converted as they are loaded.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use itertools::Itertools;
use polars::prelude::{IntoColumn, NewChunkedArray, StringChunked, UInt64Chunked};
use serde::{Deserialize, Serialize};

use super::journal::place::Place;
use super::pipeline::import::tag_old_guesses;
use super::{Change, Edit, History, Project, Step, files};
use crate::detectors::Settings;
use crate::detectors::format_1::current_name;
use crate::segments::schema::{Column, Status};
use crate::segments::{Segments, scorer};
use crate::storage::{self, FORMAT, Guard};
use crate::{Result, report};

/// A report's file that is this much newer than its stamp was changed by someone. A copy of the folder takes less.
const REPORT_SLACK: Duration = Duration::from_secs(60);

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
                *name = name.as_str().map_or(name.clone(), |name| current_name(name, 1).into());
            }
            settings.insert("format".into(), FORMAT.into());
        })
    }
}

/// Format 1 kept no ledger. Its report's files are the trees and those that the page names, unless someone changed them later.
fn adopt_report(project: &Project) -> Result<()> {
    let folder = project.path(files::REPORT);
    let Ok(page) = std::fs::read_to_string(folder.join(report::PAGE)) else { return Ok(()) };
    let page = page.replace("&#x2f;", "/");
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

/// An edit as format 1 took its fingerprint.
#[derive(Serialize)]
struct OldEdit<'a> {
    utterance: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    place: Option<&'a Place>,
    change: &'a Change,
}

/// The edits in force that `is_wanted` accepts, by the name of their utterance, oldest first.
fn old_edits(history: &History, is_wanted: impl Fn(&Change) -> bool) -> BTreeMap<&str, Vec<OldEdit<'_>>> {
    let numbers = history.utterances().flat_map(|(_, edits)| edits).filter(|&&it| !history.is_undone(it)).sorted();
    let mut edits: BTreeMap<&str, Vec<OldEdit>> = BTreeMap::new();
    for Edit { utterance, place, change, .. } in numbers.map(|&it| history.edit(it)).filter(|it| is_wanted(&it.change))
    {
        edits.entry(utterance).or_default().push(OldEdit { utterance, place: place.as_ref(), change });
    }
    edits
}

/// Format 1 stamped a rescored utterance with its edits and the steps' stamps.
fn old_stamps<'a>(project: &Project, history: &'a History) -> impl Iterator<Item = (&'a str, u64)> + use<'a> {
    let steps = (project.stamp(Step::Import), project.stamp(Step::Score));
    old_edits(history, Change::moves_phones)
        .into_iter()
        .map(move |(name, edits)| (name, storage::fingerprint(&(steps, edits))))
}

/// Gives the rescored rows that still fit their edits the stamp of their content.
pub(super) fn restamped(project: &Project, mut rescored: Segments) -> Result<Segments> {
    let Some(model) = rescored.provenance.model.is_none().then(|| model_stamp(project)).flatten() else {
        return Ok(rescored);
    };
    let (journal, corpus) = (project.journal()?, project.edited()?);
    let by_name: HashMap<_, _> =
        corpus.edited().map(|(index, _)| corpus.utterance(index)).map(|it| (&*it.id, it)).collect();
    let renew = |(name, old)| Some((old, scorer::stamp(model, by_name.get(name)?)));
    let new_stamps: HashMap<u64, u64> = old_stamps(project, &journal).filter_map(renew).collect();
    let stamps = rescored.u64(Column::Stamp)?.iter().map(|old| new_stamps.get(&old?).copied().or(old));
    rescored.set_column(UInt64Chunked::from_iter_options(Column::Stamp.into(), stamps).into_column())?;
    rescored.provenance.model = Some(model);
    Ok(rescored)
}

/// Whether format 1 trained the detectors on the project as it is. They serve commands that only read, until the upgrade.
pub(super) fn is_trained(project: &Project, settings: &Settings) -> Result<bool> {
    if project.format()? == FORMAT {
        return Ok(false);
    }
    let (journal, path) = (project.journal()?, project.path(files::RESCORED));
    let rescored = Segments::read_columns(&path, |name| name == Column::Stamp.name()).ok();
    let done: HashSet<u64> =
        rescored.iter().filter_map(|it| it.u64(Column::Stamp).ok()).flat_map(|it| it.iter().flatten()).collect();
    let awaiting =
        old_stamps(project, &journal).filter(|(_, stamp)| !done.contains(stamp)).map(|it| it.0).collect_vec();
    let edits = old_edits(&journal, |change| !matches!(change, Change::Note(_))).into_values().flatten().collect_vec();
    let steps = (project.stamp(Step::Import), project.stamp(Step::Score));
    let stamp = storage::fingerprint(&(steps, settings, project.seed()?, storage::fingerprint(&(edits, awaiting))));
    Ok(project.stamp(Step::Train) == Some(stamp))
}
