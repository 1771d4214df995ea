//! How long work reports to whoever waits for it, and learns that they gave up.

use crate::Result;

/// Hears how long work goes, and can cancel it.
///
/// ```
/// use articula::{Error, Progress, Project, Step};
///
/// struct Impatient;
///
/// impl Progress for Impatient {
///     fn start(&self, step: &str, _total: u64) {
///         eprintln!("{step}");
///     }
///     fn advance(&self, _units: u64) -> articula::Result<()> {
///         Err(Error::Cancelled)
///     }
///     fn note(&self, text: &str) {
///         eprintln!("{text}");
///     }
/// }
///
/// let folder = tempfile::tempdir()?;
/// let outcome = Project::demo(folder.path())?.ensure_with(Step::Train, &Impatient);
/// assert!(matches!(outcome, Err(Error::Cancelled)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Progress: Sync {
    /// Begins a step of `total` units, ending the one before.
    fn start(&self, step: &str, total: u64);

    /// Counts finished units. Fails with [`crate::Error::Cancelled`] once the user has cancelled.
    fn advance(&self, units: u64) -> Result<()>;

    /// Something the user should read, such as a file that was skipped.
    fn note(&self, text: &str);
}

/// Shows nothing and never cancels.
pub struct Silent;

impl Progress for Silent {
    fn start(&self, _step: &str, _total: u64) {}

    fn advance(&self, _units: u64) -> Result<()> {
        Ok(())
    }

    fn note(&self, _text: &str) {}
}
