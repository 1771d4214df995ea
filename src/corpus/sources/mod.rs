//! The kinds of source. A new kind is one file here and one entry in [`ALL`].

mod folders;
mod kaldi;
mod ompal;
mod tables;

use std::path::PathBuf;

use itertools::Itertools;

use super::file_type::FileType;
use super::homework::Homework;
use super::inventory::{Inventory, Origin};
use super::manifest::Manifest;
use super::options::Context;
use super::recording_index::RecordingIndex;
use super::roster::take_rosters;
use super::speakers;
use crate::Result;
use crate::error::Fault;
use crate::progress::Progress;

trait Source: Sync {
    /// Completes the advice "name ...", which a user gets who named something else.
    fn description(&self) -> &'static str;

    /// Whether a file that opens with this text is in a format that only this kind of source has.
    /// [`Input::claimed_by`] lists such files.
    fn claims(&self, _opening: &str) -> bool {
        false
    }

    /// Adds the utterances of this kind, and a fault for each file or row that it has to leave out.
    fn read(&self, input: &Input, manifest: &mut Manifest);
}

/// Folders come last, because they take the recordings that no list has named.
static ALL: [&dyn Source; 4] = [&kaldi::Kaldi, &ompal::Ompal, &tables::Tables, &folders::Folders];

/// What every kind of source is given.
struct Input<'a> {
    inventory: &'a Inventory,
    recordings: &'a RecordingIndex,
    context: Context<'a>,
}

impl Input<'_> {
    fn claimed_by(&self, source: &dyn Source) -> impl Iterator<Item = &super::inventory::File> {
        let kind = FileType::Claimed(source.description());
        self.inventory.files.iter().filter(move |file| file.kind == kind)
    }
}

/// Reads the files and folders at `paths`. Every utterance of the result has a speaker.
pub fn read(paths: &[PathBuf], context: Context, progress: &dyn Progress) -> Result<Manifest> {
    progress.start("Reading sources", 1 + ALL.len() as u64);
    let mut manifest = Manifest::default();
    let claim = |opening: &str| Some(ALL.iter().find(|source| source.claims(opening))?.description());
    let mut inventory = Inventory::take(paths, context.options, &claim, &mut manifest)?;
    let roster = take_rosters(&mut inventory, context.options, &mut manifest);
    let recordings = RecordingIndex::new(inventory.paths(FileType::Audio).cloned());
    progress.advance(1)?;
    for source in ALL {
        source.read(&Input { inventory: &inventory, recordings: &recordings, context }, &mut manifest);
        progress.advance(1)?;
    }
    let homework = Homework::survey(&inventory, &roster, context.options.speaker_level, &manifest);
    homework.name_speakers(&mut manifest);
    speakers::name_by_folders(&mut manifest, &inventory.roots, context.options.speaker_level)?;

    let remedy = format!("name {}", ALL.iter().rev().map(|source| source.description()).join("; or "));
    for file in inventory.files.iter().filter(|file| file.kind == FileType::Other && file.origin == Origin::Named) {
        let fault = Fault::new("this is no kind of source that articula reads");
        manifest.faults.push(fault.in_file(&file.path).fix(&remedy));
    }
    if manifest.supervisions.is_empty() && manifest.faults.is_empty() {
        let empty = |path| Fault::new("there is nothing here to import").in_file(path).fix(&remedy);
        manifest.faults.extend(paths.iter().map(empty));
    }
    super::leftovers::account_for(&inventory, &homework, &mut manifest, context.options.speaker_level);
    homework.settle(&mut manifest);
    manifest.class.roster = roster.learners().to_vec();
    Ok(manifest)
}
