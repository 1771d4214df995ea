//! What is known of each recording's file, so that a replaced or missing one is noticed without reading them all.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::folder::{Project, files};
use crate::audio::sound::{self, Sound};
use crate::corpus::{Recording, Utterance};
use crate::error::{AtPath, Fault};
use crate::segments::scorer;
use crate::{Result, storage};

pub type Index = BTreeMap<PathBuf, RecordingInfo>;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct RecordingInfo {
    /// While this stays the same, the file is not read again.
    version: u64,
    pub fingerprint: u64,
    pub rate: u32,
    pub seconds: f64,
    /// 0 in an index that did not keep it.
    #[serde(default)]
    pub channels: usize,
    #[serde(default)]
    pub has_two_voices: bool,
}

/// Changes whenever the file is written or replaced.
pub(super) fn version(file: &Metadata) -> u64 {
    // Unlike the time of modification, these cannot be kept when a file is replaced.
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        (file.ino(), file.ctime(), file.ctime_nsec())
    };
    #[cfg(not(unix))]
    let identity = file.created().ok();
    storage::fingerprint(&(file.len(), file.modified().ok().map(|time| format!("{time:?}")), identity))
}

impl RecordingInfo {
    pub fn of(path: &Path, known: &Index) -> Result<Self> {
        if path.to_str().is_none() {
            return Err(Fault::new("the path is not valid Unicode").in_file(path).fix("rename the file").into());
        }
        let version = version(&std::fs::metadata(path).at(path)?);
        if let Some(info) = known.get(path).filter(|info| info.version == version && info.channels > 0) {
            return Ok(*info);
        }
        let sound::Probe { rate, seconds, channels, has_two_voices } = sound::probe(path)?;
        Ok(Self { version, fingerprint: storage::fingerprint_file(path)?, rate, seconds, channels, has_two_voices })
    }
}

/// Tells whether the recordings on disk are still those that were imported.
pub struct Recordings<'a> {
    project: &'a Project,
    /// It only saves work, so a damaged file is as good as none.
    pub index: Index,
}

impl Project {
    pub(crate) fn recordings(&self) -> Recordings<'_> {
        Recordings { project: self, index: storage::load(&self.path(files::RECORDINGS)).unwrap_or_default() }
    }
}

impl Recordings<'_> {
    /// Fails if the file is away, or now holds other sound.
    pub fn check(&self, utterance: &Utterance) -> Result<()> {
        let recording = utterance.recording.as_ref().ok_or_else(|| Fault::new("the utterance has no recording"))?;
        let path = self.project.path(&recording.path);
        if RecordingInfo::of(&path, &self.index)?.fingerprint != recording.fingerprint {
            return Err(Fault::new("the recording has changed since `articula import` read it").in_file(path).into());
        }
        Ok(())
    }

    /// The length of the whole file as it is now.
    pub fn seconds(&self, recording: &Recording) -> Result<f64> {
        Ok(RecordingInfo::of(&self.project.path(&recording.path), &self.index)?.seconds)
    }

    /// The utterance's sound, as it was imported.
    pub fn load(&self, utterance: &Utterance) -> Result<Sound> {
        self.check(utterance)?;
        scorer::load(self.project.root(), utterance)
    }
}
