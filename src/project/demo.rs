//! A Mandarin project that needs no download: scored segments with simulated errors, some of them with sound.
//!
//! `datasets/demo/README.md` credits the speakers.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Project, Step, files};
use crate::assessment::Models;
use crate::corpus::Corpus;
use crate::error::Fault;
use crate::phonology::Pack;
use crate::segments::{Provenance, Segments};
use crate::{Error, Result, storage};

static STORED: &[u8] = include_bytes!("../../datasets/demo/demo.bin");
/// The key in `project.toml` that tells a demo from somebody's own project.
const MARK: &str = "demo";

#[derive(Serialize, Deserialize)]
pub struct Bundle {
    pub corpus: Corpus,
    /// Parquet.
    pub segments: ByteBuf,
    /// Each with its path inside the project.
    pub sounds: Vec<(PathBuf, ByteBuf)>,
}

impl Project {
    /// Makes the demo in `root`: scored Mandarin speech with simulated errors. One that is there already keeps its edits.
    pub fn demo(root: impl AsRef<Path>) -> Result<Self> {
        let root = root.as_ref();
        let existing = Self::find(root)?;
        let is_demo = existing.as_ref().map(|project| project.settings::<bool>(MARK)).transpose()?;
        // A project that holds nothing yet is a demo that was cut short before it got its mark.
        let is_used = [files::CORPUS, files::JOURNAL].iter().any(|name| root.join(name).exists());
        match existing {
            Some(project) if is_demo == Some(true) && project.stamp(Step::Import).is_some() => Ok(project),
            _ if is_demo != Some(true) && is_used => {
                let fault = Fault::new("the folder holds something other than the demo").in_file(root);
                Err(Error::Protected(fault.fix("name a new or empty folder")))
            }
            _ => unpack(root),
        }
    }
}

fn unpack(root: &Path) -> Result<Project> {
    let bundle: Bundle = storage::decode(STORED)?;
    let project = Project::create(root, Pack::load("mandarin")?)?;
    project.set_settings(MARK, &true)?;
    let model = Models::pretrained(project.pack())?.acoustics;
    let mut segments = Segments::from_bytes(&bundle.segments)?;
    segments.provenance = Provenance { model: Some(model.stamp), import: None, ..Provenance::default() };
    project.commit(Step::Import, storage::fingerprint(&bundle.segments), || {
        storage::save(&project.path(files::CORPUS), &bundle.corpus)?;
        segments.write_stored(&project.path(files::SEGMENTS))?;
        storage::save(&project.path(files::ACOUSTICS), &model)?;
        bundle.sounds.iter().try_for_each(|(path, bytes)| storage::replace(&project.path(path), bytes))
    })?;
    Ok(project)
}
