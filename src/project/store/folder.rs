//! The folder's layout and its settings.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::decoded::Decoded;
use crate::error::{AtPath, Fault};
use crate::formats::text::UTF_8;
use crate::phonology::Pack;
use crate::progress::{Progress, Silent};
use crate::storage::FORMAT;
use crate::storage::{Access, Lock};
use crate::{Error, Result, storage};

/// What file managers leave in a folder that is empty to its owner.
const CLUTTER: [&str; 3] = ["Thumbs.db", "desktop.ini", "lost+found"];

/// Names inside a project folder.
pub mod files {
    pub const SETTINGS: &str = "project.toml";
    pub const PACK: &str = "pack.toml";
    pub const CORPUS: &str = "corpus.bin";
    /// The seed and the pack that the corpus was read with.
    pub const IMPORT: &str = "import.bin";
    /// The roster, and the work that gave no utterance.
    pub const CLASS: &str = "class.bin";
    /// The content of the zip files among the sources. It is hidden, so that a first import which fails leaves no
    /// folder that looks like somebody's.
    pub const UNPACKED: &str = ".unpacked";
    pub const RECORDINGS: &str = "recordings.bin";
    pub const GUESSES: &str = "guessed-readings.tsv";
    pub const LEXICON: &str = "lexicon.bin";
    pub const ACOUSTICS: &str = "acoustics.bin";
    pub const SEGMENTS: &str = "segments.parquet";
    /// The rows of utterances whose prompt or boundaries were edited.
    pub const RESCORED: &str = "rescored.parquet";
    /// Scores that are not merged into [`SEGMENTS`] yet.
    pub const PARTS: &str = "parts";
    pub const DETECTORS: &str = "detectors.bin";
    pub const PREDICTIONS: &str = "predictions.parquet";
    /// Only a corpus with ratings has it.
    pub const RATER: &str = "rater.bin";
    /// The scores of detectors from elsewhere.
    pub const COMPARED: &str = "compared.bin";
    /// A copy of the detectors that were taken over from another model.
    pub const LENT: &str = "lent.bin";
    /// What sheets and marks are made from. It only saves work, as long as the recordings are there.
    pub const ASSESSED: &str = "assessed";
    pub const JOURNAL: &str = "journal.jsonl";
    pub const REPORT: &str = "report";
    pub const RUNS: &str = "runs";
    /// The scripts and logs of a cluster's jobs.
    pub const SLURM: &str = "slurm";
    pub const STAMPS: &str = "stamps";

    /// What no export may replace, even by force.
    pub const OWN: [&str; 23] = [
        ASSESSED,
        LENT,
        SETTINGS,
        PACK,
        CORPUS,
        IMPORT,
        CLASS,
        UNPACKED,
        RECORDINGS,
        GUESSES,
        LEXICON,
        ACOUSTICS,
        SEGMENTS,
        RESCORED,
        PARTS,
        DETECTORS,
        PREDICTIONS,
        RATER,
        COMPARED,
        JOURNAL,
        REPORT,
        RUNS,
        STAMPS,
    ];
}

/// A folder that holds a corpus with its scores, edits, detectors and report.
///
/// ```
/// use articula::{Project, Step};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path();
/// # Project::demo(path)?;
/// let project = Project::open(path)?;
/// project.ensure(Step::Score)?;
/// let frame = project.segments()?;
/// assert_eq!(frame.column("label")?.len(), frame.column("attribute:retroflex")?.len());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Project {
    root: PathBuf,
    pack: Arc<Pack>,
    pub(super) decoded: Decoded,
}

impl Project {
    /// Opens a project of this or an earlier format, and changes nothing in it.
    pub fn open(root: impl AsRef<Path>) -> Result<Self> {
        let root = root.as_ref();
        // A newer project's pack may not parse, which would hide the real cause.
        storage::check_format(format(root)?.ok_or_else(|| Error::NotAProject { path: root.to_owned() })?, root)?;
        let path = root.join(files::PACK);
        let source = crate::formats::text::decode(&std::fs::read(&path).at(&path)?, UTF_8).map(Cow::into_owned);
        let pack = source.and_then(|source| Pack::parse(&source)).map_err(|fault| fault.in_file(path))?;
        Ok(Self { root: root.to_owned(), pack: pack.into(), decoded: Decoded::default() })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The project's own copy of its language pack.
    pub fn pack(&self) -> &Pack {
        &self.pack
    }
}

#[doc(hidden)]
impl Project {
    /// The project in `root`, or `None` if one may be made there. A folder with anything else in it is refused.
    pub fn find(root: &Path) -> Result<Option<Self>> {
        let entries = root.read_dir().into_iter().flatten().flatten();
        let mut names: Vec<String> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
        names.retain(|name| !name.starts_with('.') && !CLUTTER.contains(&name.as_str()));
        let has = |name: &str| names.iter().any(|it| it == name);
        let has_corpus = storage::format_of(&root.join(files::CORPUS)).is_some();
        let has_settings = if has_corpus { format(root)? } else { format(root).ok().flatten() }.is_some();
        if has_settings && has(files::PACK) {
            return Self::open(root).map(Some);
        }
        // What a project leaves when it is cut short while being made, or is restored from a backup of its journal.
        let is_remnant = |name: &String| name == files::JOURNAL || (name == files::SETTINGS && has_settings);
        match names.iter().find(|name| !has_corpus && !is_remnant(name)) {
            Some(name) => {
                let fault = Fault::new(format!("the folder is not an articula project, and it holds {name}"));
                Err(Error::Protected(fault.in_file(root).fix("name a new or empty folder for the project")))
            }
            None => Ok(None),
        }
    }

    /// Makes the folder a project for `pack`, keeping the settings and edits that it has.
    pub fn create(root: &Path, pack: Pack) -> Result<Self> {
        let existing = Self::find(root)?;
        let project = Self { root: root.to_owned(), pack: pack.into(), decoded: Decoded::default() };
        std::fs::create_dir_all(root).at(root)?;
        let _lock = project.lock_settings()?;
        match format(root)? {
            Some(format) => storage::check_format(format, root)?,
            None => storage::replace(&project.path(files::SETTINGS), format!("format = {FORMAT}\n").as_bytes())?,
        }
        let (path, source) = (project.path(files::PACK), &project.pack.source);
        match existing {
            Some(existing) if existing.pack.source == *source => {}
            // Without its settings, nothing tells whether the project's pack has been corrected.
            None if std::fs::read(&path).is_ok_and(|old| old != source.as_bytes()) => {
                let fault = Fault::new("this differs from the language pack that was named").in_file(path);
                return Err(Error::Protected(fault.fix("move it elsewhere, and name it as --language to keep it")));
            }
            _ => storage::replace(&path, source.as_bytes())?,
        }
        Ok(project)
    }

    pub(in crate::project) fn shared_pack(&self) -> Arc<Pack> {
        self.pack.clone()
    }

    /// The format that the project's files are in.
    pub(in crate::project) fn format(&self) -> Result<u32> {
        Ok(format(&self.root)?.unwrap_or(FORMAT))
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
        let value = toml::Value::try_from(value).map_err(Error::internal)?;
        self.rewrite_settings(|all| _ = all.insert(key.to_owned(), value))
    }

    /// Leaves the file alone unless a value changes.
    pub(in crate::project) fn rewrite_settings(&self, change: impl FnOnce(&mut toml::Table)) -> Result<()> {
        let _lock = self.lock_settings()?;
        let mut all = all_settings(&self.root)?;
        let old = all.clone();
        change(&mut all);
        if all == old { Ok(()) } else { storage::replace(&self.path(files::SETTINGS), all.to_string().as_bytes()) }
    }

    /// Changes a section without losing what another process writes to it meanwhile. If `change` fails, it stays.
    pub fn update_settings<T>(&self, key: &str, change: impl FnOnce(&mut T) -> Result<()>) -> Result<()>
    where
        T: Serialize + DeserializeOwned + Default,
    {
        self.upgrade()?;
        let _lock = self.lock_settings()?;
        let mut value = self.settings(key)?;
        change(&mut value)?;
        self.set_settings(key, &value)
    }

    pub(in crate::project) fn lock_settings(&self) -> Result<Lock> {
        Lock::take(&self.path(".lock-settings"), Access::Exclusive, &Silent)
    }

    /// Waits until no other step is at work on the project, and keeps others waiting.
    pub fn lock(&self, progress: &dyn Progress) -> Result<Lock> {
        let lock = Lock::take(&self.path(".lock-steps"), Access::Exclusive, progress)?;
        self.upgrade()?;
        Ok(lock)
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
}

fn all_settings(root: &Path) -> Result<toml::Table> {
    let path = root.join(files::SETTINGS);
    std::fs::read_to_string(&path).at(&path)?.parse().map_err(|cause| Fault::new(cause).in_file(path).into())
}

fn setting<T: DeserializeOwned + Default>(root: &Path, key: &str) -> Result<T> {
    let Some(value) = all_settings(root)?.remove(key) else { return Ok(T::default()) };
    value.try_into().map_err(|cause| Fault::new(format!("{key}: {cause}")).in_file(root.join(files::SETTINGS)).into())
}

/// `None` where the folder has no settings that name one.
fn format(root: &Path) -> Result<Option<u32>> {
    if root.join(files::SETTINGS).is_file() { setting(root, "format") } else { Ok(None) }
}
