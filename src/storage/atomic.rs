//! Files that are whole or absent.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use tempfile::NamedTempFile;

use crate::Result;
use crate::error::AtPath;

const DRAFT: &str = ".draft-articula-";

/// Replaces `path` in one step: a crash or a full disk leaves the old file.
///
/// It is for a project's own data. A file that people open and may change goes through [`super::Guard`].
pub fn replace_with(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
    publish(draft(path, write)?, path)
}

pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_with(path, |writer| writer.write_all(bytes).at(path))
}

/// The new content of `path`, complete and on disk beside it.
pub(super) fn draft(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder).at(folder)?;
    remove_abandoned_drafts(folder);
    let draft = tempfile::Builder::new().prefix(DRAFT).make_in(folder, create_draft).at(path)?;
    let mut writer = BufWriter::new(draft.as_file());
    write(&mut writer)?;
    writer.flush().at(path)?;
    drop(writer);
    draft.as_file().sync_all().at(path)?;
    Ok(draft)
}

pub(super) fn publish(draft: NamedTempFile, path: &Path) -> Result<()> {
    draft.persist(path).map(drop).map_err(|failure| failure.error).at(path)
}

/// A draft stays locked while it is written, which tells it from one that a killed process left.
fn create_draft(path: &Path) -> std::io::Result<File> {
    let file = File::create_new(path)?;
    // Where the file system has no locks, nobody can lock a draft to remove it either.
    let _ = file.lock();
    // Another process may have removed it just before the lock. This error makes the caller try a new name.
    if path.exists() { Ok(file) } else { Err(ErrorKind::AlreadyExists.into()) }
}

/// Looks through each folder once.
fn remove_abandoned_drafts(folder: &Path) {
    static SEEN: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    if !SEEN.lock().is_ok_and(|mut seen| seen.insert(folder.to_owned())) {
        return;
    }
    let entries = folder.read_dir().into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(DRAFT)) {
        if let Ok(draft) = File::options().write(true).open(entry.path())
            && draft.try_lock().is_ok()
        {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

/// The absolute path with links resolved as far as it exists.
pub fn resolve_links(path: &Path) -> Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for part in std::path::absolute(path).at(path)?.components() {
        match part {
            Component::ParentDir => _ = resolved.pop(),
            _ => resolved.push(part),
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    Ok(resolved)
}
