//! The steps, and the stamps that tell what each last ran on.

use std::path::PathBuf;

use strum::{IntoStaticStr, VariantArray};

use super::folder::{Project, files};
use crate::{Result, storage};

/// A stage of a project's work. Each builds on those before it.
///
/// ```
/// use articula::Step;
///
/// assert!(Step::Score < Step::Train);
/// assert_eq!(Step::Train.name(), "train");
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Step {
    /// Reads the sources. It is redone unasked only if it was cut short, or if the seed or the pack has changed.
    Import,
    /// Fits the acoustic model, then aligns and scores every recording.
    Score,
    /// Fits the detectors.
    Train,
    /// Writes the report.
    Report,
}

impl Step {
    /// The command that runs the step.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[doc(hidden)]
impl Project {
    pub(in crate::project) fn stamp_path(&self, step: Step) -> PathBuf {
        self.path(files::STAMPS).join(step.name())
    }

    /// The fingerprint of the inputs with which the step last finished.
    pub fn stamp(&self, step: Step) -> Option<u64> {
        std::fs::read_to_string(self.stamp_path(step)).ok()?.parse().ok()
    }

    /// Whether the step began to write and never finished.
    pub(in crate::project) fn is_cut_short(&self, step: Step) -> bool {
        self.stamp_path(step).exists() && self.stamp(step).is_none()
    }

    /// Clears the step's stamp while `write` replaces its files, so that an interrupted step is redone.
    pub fn commit(&self, step: Step, stamp: u64, write: impl FnOnce() -> Result<()>) -> Result<()> {
        storage::replace(&self.stamp_path(step), b"")?;
        write()?;
        storage::replace(&self.stamp_path(step), stamp.to_string().as_bytes())
    }
}
