//! The folder's layout, its settings and the stamps that tell what is stale.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::lock::{Access, Lock};
use crate::error::{AtPath, Fault};
use crate::phonology::Pack;
use crate::progress::{Progress, Silent};
use crate::{Error, Result, storage};

/// Names inside a project folder.
pub mod files {
    pub const SETTINGS: &str = "project.toml";
    pub const PACK: &str = "pack.toml";
    pub const CORPUS: &str = "corpus.bin";
    pub const LEXICON: &str = "lexicon.bin";
    pub const ACOUSTICS: &str = "acoustics.bin";
    pub const SEGMENTS: &str = "segments.parquet";
    /// The rows of utterances whose prompt or boundaries were edited.
    pub const RESCORED: &str = "rescored.parquet";
    pub const DETECTORS: &str = "detectors.bin";
    pub const PREDICTIONS: &str = "predictions.parquet";
    pub const JOURNAL: &str = "journal.jsonl";
    pub const REPORT: &str = "report";
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Import,
    Score,
    Train,
    Report,
}

impl Step {
    pub fn name(self) -> &'static str {
        match self {
            Self::Import => "import",
            Self::Score => "score",
            Self::Train => "train",
            Self::Report => "report",
        }
    }
}

#[derive(Debug, Clone)]
pub struct Project {
    root: PathBuf,
    pack: std::sync::Arc<Pack>,
}

impl Project {
    /// Makes the folder a project for `pack`, keeping the settings and edits that it has.
    pub fn create(root: &Path, pack: Pack) -> Result<Self> {
        let project = Self { root: root.to_owned(), pack: pack.into() };
        std::fs::create_dir_all(root).at(root)?;
        let _lock = project.lock_settings()?;
        let is_new = !project.path(files::SETTINGS).exists();
        if !is_new {
            check_format(root)?;
        }
        storage::replace(&project.path(files::PACK), project.pack.source.as_bytes())?;
        if is_new {
            storage::replace(&project.path(files::SETTINGS), format!("format = {}\n", storage::FORMAT).as_bytes())?;
        }
        Ok(project)
    }

    pub fn open(root: &Path) -> Result<Self> {
        if !root.join(files::SETTINGS).exists() {
            let fault = Fault::new("not an articula project").in_file(root);
            return Err(fault.fix("make one with `articula run` or `articula import`").into());
        }
        // A newer project's pack may not parse, which would hide the real cause.
        check_format(root)?;
        let path = root.join(files::PACK);
        let pack = Pack::parse(&std::fs::read_to_string(&path).at(&path)?).map_err(|fault| fault.in_file(path))?;
        Ok(Self { root: root.to_owned(), pack: pack.into() })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn pack(&self) -> &Pack {
        &self.pack
    }

    /// Resolves a name from [`files`], or a recording's path.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(name)
    }

    /// One key or section of `project.toml`, or its default.
    pub fn settings<T: DeserializeOwned + Default>(&self, key: &str) -> Result<T> {
        setting(&self.root, key)
    }

    pub fn set_settings<T: Serialize>(&self, key: &str, value: &T) -> Result<()> {
        let _lock = self.lock_settings()?;
        let mut all = all_settings(&self.root)?;
        all.insert(key.to_owned(), toml::Value::try_from(value).map_err(Error::internal)?);
        storage::replace(&self.path(files::SETTINGS), all.to_string().as_bytes())
    }

    /// Changes a section without losing what another process writes to it meanwhile.
    pub fn update_settings<T>(&self, key: &str, change: impl FnOnce(&mut T)) -> Result<T>
    where
        T: Serialize + DeserializeOwned + Default,
    {
        let _lock = self.lock_settings()?;
        let mut value = self.settings(key)?;
        change(&mut value);
        self.set_settings(key, &value)?;
        Ok(value)
    }

    fn lock_settings(&self) -> Result<Lock> {
        Lock::take(&self.path(".lock-settings"), Access::Exclusive, &Silent)
    }

    /// Waits until no other step is at work on the project, and keeps others waiting.
    pub fn lock(&self, progress: &dyn Progress) -> Result<Lock> {
        Lock::take(&self.path(".lock-steps"), Access::Exclusive, progress)
    }

    /// Lets one shard at a time see to it that there is an acoustic model.
    pub fn lock_fitting(&self, progress: &dyn Progress) -> Result<Lock> {
        Lock::take(&self.path(".lock-fitting"), Access::Exclusive, progress)
    }

    /// As [`Self::lock`], for work that may run beside more of its kind, such as a shard.
    pub fn lock_shared(&self, progress: &dyn Progress) -> Result<Lock> {
        Lock::take(&self.path(".lock-steps"), Access::Shared, progress)
    }

    pub fn seed(&self) -> Result<u64> {
        self.settings("seed")
    }

    fn stamp_path(&self, step: Step) -> PathBuf {
        self.path("stamps").join(step.name())
    }

    /// The fingerprint of the inputs with which the step last finished.
    pub fn stamp(&self, step: Step) -> Option<u64> {
        std::fs::read_to_string(self.stamp_path(step)).ok()?.parse().ok()
    }

    /// Marks the step stale before it writes, so that an interrupted run is redone.
    pub fn begin(&self, step: Step) -> Result<()> {
        storage::replace(&self.stamp_path(step), b"")
    }

    pub fn finish(&self, step: Step, stamp: u64) -> Result<()> {
        storage::replace(&self.stamp_path(step), stamp.to_string().as_bytes())
    }
}

fn all_settings(root: &Path) -> Result<toml::Table> {
    let path = root.join(files::SETTINGS);
    std::fs::read_to_string(&path).at(&path)?.parse().map_err(|cause| Fault::new(cause).in_file(path).into())
}

fn setting<T: DeserializeOwned + Default>(root: &Path, key: &str) -> Result<T> {
    let Some(value) = all_settings(root)?.remove(key) else { return Ok(T::default()) };
    value.try_into().map_err(|cause| Fault::new(format!("{key}: {cause}")).in_file(root.join(files::SETTINGS)).into())
}

fn check_format(root: &Path) -> Result<()> {
    Ok(storage::check_format(setting(root, "format")?).map_err(|fault| fault.in_file(root))?)
}
