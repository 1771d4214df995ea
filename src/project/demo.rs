//! A Mandarin project that needs no download: scored segments with simulated errors, some of them with sound.
//!
//! `datasets/demo/README.md` credits the speakers.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Project, Step, files};
use crate::assessment::pretrained;
use crate::corpus::Corpus;
use crate::error::Fault;
use crate::phonology::Pack;
use crate::{Result, storage};

const STORED: &[u8] = include_bytes!("../../datasets/demo/demo.bin");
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

/// Makes the demo project in `root`, ready to train. One that is there already keeps its edits.
pub fn unpack(root: &Path) -> Result<Project> {
    if root.join(files::CORPUS).exists() {
        let project = Project::open(root)?;
        if !project.settings::<bool>(MARK)? {
            return Err(taken(root));
        }
        if project.stamp(Step::Import).is_some() {
            return Ok(project);
        }
    } else if !root.join(files::PACK).exists() && has_visible_files(root) {
        return Err(taken(root));
    }
    let bundle: Bundle = storage::decode(STORED)?;
    let project = Project::create(root, Pack::load("mandarin")?)?;
    project.set_settings(MARK, &true)?;
    storage::save(&project.path(files::CORPUS), &bundle.corpus)?;
    storage::replace(&project.path(files::SEGMENTS), &bundle.segments)?;
    if let Some(model) = pretrained::acoustic_model(project.pack())? {
        storage::save(&project.path(files::ACOUSTICS), &model)?;
    }
    for (path, bytes) in &bundle.sounds {
        storage::replace(&project.path(path), bytes)?;
    }
    project.finish(Step::Import, storage::fingerprint(&bundle.segments))?;
    Ok(project)
}

fn has_visible_files(folder: &Path) -> bool {
    let mut entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| !entry.file_name().to_string_lossy().starts_with('.'))
}

fn taken(root: &Path) -> crate::Error {
    Fault::new("the folder holds something other than the demo").in_file(root).fix("name a new or empty folder").into()
}
