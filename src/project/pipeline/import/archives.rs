//! A project keeps an unpacked copy of each zip file among its sources, so the sound outlasts the download.
//!
//! A copy is never deleted, since it may by then be the only one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::{Request, Settings};
use crate::error::{AtPath, Fault};
use crate::project::files;
use crate::{Error, Result, corpus, storage};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct UnpackedCopy {
    /// From the project's folder.
    folder: PathBuf,
    /// Of the zip file.
    fingerprint: String,
}

/// Where the zip files are read from. New copies vanish unless they are [kept](Self::keep).
#[derive(Default)]
pub(super) struct Unpacked {
    folders: BTreeMap<PathBuf, PathBuf>,
    new: Vec<TempDir>,
}

impl Unpacked {
    /// Enters new copies in the settings. They go into the project at `root` only if it `is_written`.
    pub fn new(root: Option<&Path>, is_written: bool, settings: &mut Settings, request: &Request) -> Result<Self> {
        let (root, mut unpacked) = (root.map(storage::resolve_links).transpose()?, Self::default());
        for archive in settings.sources.iter().filter(|source| corpus::is_archive(source)) {
            let copy = settings.copies.get(archive).zip(root.as_ref());
            let copy =
                copy.map(|(it, root)| (root.join(&it.folder), &it.fingerprint)).filter(|(folder, _)| folder.is_dir());
            let fingerprint = match &copy {
                Some((_, earlier)) if !archive.exists() => (*earlier).clone(),
                _ => format!("{:016x}", storage::fingerprint_file(archive)?),
            };
            let earlier = match copy {
                Some((folder, earlier)) if *earlier == fingerprint => {
                    unpacked.folders.insert(archive.clone(), folder);
                    continue;
                }
                other => other.map(|(folder, _)| folder),
            };
            let store =
                root.as_ref().filter(|_| is_written).map_or_else(std::env::temp_dir, |it| it.join(files::UNPACKED));
            std::fs::create_dir_all(&store).at(&store)?;
            let place = tempfile::Builder::new().prefix("zip-").tempdir_in(&store).at(&store)?;
            // Each week's folder may hold a submissions.zip.
            let above = archive.parent().and_then(Path::file_name).unwrap_or_default();
            let folder = corpus::unpack(archive, &place.path().join(above), settings.encoding_of(archive)?)?;
            let keeps_sources = request.adds || request.settings.sources.is_empty();
            if earlier.is_some_and(|earlier| keeps_sources && !have_file_in_common(&earlier, &folder)) {
                let fault = Fault::new("the project has other work from a zip file of this name").in_file(archive);
                return Err(Error::Protected(fault.fix("rename this one after its assignment, and add it")));
            }
            let inside = root.as_ref().and_then(|root| folder.strip_prefix(root).ok()).unwrap_or(&folder).to_owned();
            settings.copies.insert(archive.clone(), UnpackedCopy { folder: inside, fingerprint });
            unpacked.folders.insert(archive.clone(), folder);
            unpacked.new.push(place);
        }
        Ok(unpacked)
    }

    /// Where a source's files are.
    pub fn place(&self, source: &Path) -> PathBuf {
        self.folders.get(source).map_or(source, PathBuf::as_path).to_owned()
    }

    pub fn keep(&mut self) {
        self.new.drain(..).for_each(|place| _ = place.keep());
    }
}

/// A later download of one assignment has, and another week's has not.
fn have_file_in_common(earlier: &Path, later: &Path) -> bool {
    let mut files = walkdir::WalkDir::new(earlier).into_iter().flatten().filter(|it| it.file_type().is_file());
    files.any(|file| {
        let content = |path: &Path| storage::fingerprint_file(path).ok();
        let twin = file.path().strip_prefix(earlier).ok().and_then(|name| content(&later.join(name)));
        twin.is_some() && twin == content(file.path())
    })
}
