//! May this file be replaced or deleted? Only if articula wrote it and nobody has changed it since.
//!
//! A hidden ledger in the folder lists a hash of the name and content of each file written there. A file is entered
//! before it appears, so a kill in between never makes articula's own work look foreign.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::{atomic, fingerprint, fingerprint_file};
use crate::error::{AtPath, Fault};
use crate::{Error, Result};

const LEDGER: &str = ".articula-written";

/// Writes the files of one folder. Names are relative to it, with `/` between their parts.
pub struct Guard {
    folder: PathBuf,
    written: HashSet<u64>,
    remedy: &'static str,
}

fn entry(name: &str, content: u64) -> u64 {
    fingerprint(&(name, content))
}

fn lines(entries: impl Iterator<Item = u64>) -> String {
    // The line break comes first, so that a line which a full disk cut short spoils no other.
    entries.map(|entry| format!("\n{entry:016x}")).collect()
}

impl Guard {
    pub fn new(folder: &Path) -> Self {
        let ledger = std::fs::read_to_string(folder.join(LEDGER)).unwrap_or_default();
        let written = ledger.lines().filter_map(|line| u64::from_str_radix(line, 16).ok()).collect();
        Self { folder: folder.to_owned(), written, remedy: "move it elsewhere or delete it, then try again" }
    }

    /// The guard of the folder that holds a file which the user named, and the file's name there.
    /// With `force`, the user has given up whatever is there now.
    pub fn of_file(path: &Path, force: bool) -> Result<(Self, String)> {
        // Replacing a link would leave the file that it names as it was.
        let resolved = atomic::resolve_links(path)?;
        let refuse = |cause: &str| Error::Protected(Fault::new(cause).in_file(path).fix("name a file"));
        let name = resolved.file_name().and_then(|name| name.to_str());
        let (Some(folder), Some(name), false) = (resolved.parent(), name, resolved.is_dir()) else {
            return Err(refuse("this is a folder, or no name that a file can have"));
        };
        if resolved.exists() && !resolved.is_file() {
            return Err(refuse("this is a device or a pipe"));
        }
        let mut guard = Self { remedy: "choose another name, or add --force to replace it", ..Self::new(folder) };
        if force {
            guard.release(name);
        }
        Ok((guard, name.to_owned()))
    }

    /// Lets the file be replaced as it is now, for a caller who knows that nothing in it would be lost.
    pub fn release(&mut self, name: &str) {
        self.written.extend(self.entry_on_disk(name));
    }

    fn entry_on_disk(&self, name: &str) -> Option<u64> {
        Some(entry(name, fingerprint_file(&self.folder.join(name)).ok()?))
    }

    /// Whether the file is absent, empty, or as articula wrote it.
    pub fn may_replace(&self, name: &str) -> bool {
        match self.folder.join(name).metadata() {
            Ok(file) if !file.is_file() => false,
            Ok(file) => file.len() == 0 || self.entry_on_disk(name).is_some_and(|it| self.written.contains(&it)),
            Err(cause) => cause.kind() == ErrorKind::NotFound,
        }
    }

    /// Fails unless the file [may be replaced](Self::may_replace).
    pub fn check(&self, name: &str) -> Result<()> {
        if self.may_replace(name) {
            return Ok(());
        }
        let cause = "articula did not write this file, or it has been changed since, so it is not replaced";
        Err(Error::Protected(Fault::new(cause).in_file(self.folder.join(name)).fix(self.remedy)))
    }

    /// Whether the file differs from the `new` entry. Writing the same bytes again loses nothing, whoever wrote them.
    fn check_change(&self, name: &str, new: u64) -> Result<bool> {
        if self.entry_on_disk(name) == Some(new) { Ok(false) } else { self.check(name).map(|()| true) }
    }

    pub fn write(&mut self, name: &str, write: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<()> {
        let path = self.folder.join(name);
        let draft = atomic::draft(&path, write)?;
        let new = entry(name, fingerprint_file(draft.path())?);
        self.check_change(name, new)?;
        self.enter(&[new])?;
        atomic::publish(draft, &path)
    }

    /// Writes all of the files or, if one may not be replaced, none.
    pub fn write_all(&mut self, files: &[(String, Vec<u8>)]) -> Result<()> {
        let entries: Vec<u64> = files.iter().map(|(name, bytes)| entry(name, xxh3_64(bytes))).collect();
        let checks = files.par_iter().zip(&entries).map(|((name, _), &new)| self.check_change(name, new));
        let changes: Vec<bool> = checks.collect::<Result<_>>()?;
        self.enter(&entries)?;
        let changed = files.par_iter().zip(changes).filter(|(_, is_changed)| *is_changed);
        changed.try_for_each(|((name, bytes), _)| atomic::replace(&self.folder.join(name), bytes))
    }

    /// Records files that articula wrote before it kept a ledger.
    pub fn adopt(&mut self, names: &[String]) -> Result<()> {
        self.enter(&names.iter().filter_map(|name| self.entry_on_disk(name)).collect_vec())
    }

    fn enter(&mut self, entries: &[u64]) -> Result<()> {
        let path = self.folder.join(LEDGER);
        self.written.extend(entries);
        std::fs::create_dir_all(&self.folder).at(&self.folder)?;
        // Appending lets commands that write into one folder run side by side.
        match File::options().append(true).create(true).open(&path) {
            Ok(mut ledger) => ledger.write_all(lines(entries.iter().copied()).as_bytes()).at(&path),
            // In a shared folder the ledger may be a colleague's. A file that is not entered is only kept too well.
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied => Ok(()),
            Err(cause) => Err(cause).at(&path),
        }
    }

    /// The files under the folder, hidden ones aside.
    pub fn names(&self) -> Vec<String> {
        let files = walkdir::WalkDir::new(&self.folder).into_iter().flatten().filter(|it| it.file_type().is_file());
        let relative = |file: walkdir::DirEntry| {
            let parts = file.path().strip_prefix(&self.folder).ok()?.iter();
            Some(parts.map(|part| part.to_string_lossy()).join("/")).filter(|name| !name.starts_with('.'))
        };
        files.filter_map(relative).collect()
    }

    /// Deletes the files that articula wrote and no longer needs, and forgets their earlier versions.
    pub fn retain(self, is_needed: impl Fn(&str) -> bool) -> Result<()> {
        let mut kept = Vec::new();
        for name in self.names() {
            let Some(entry) = self.entry_on_disk(&name).filter(|it| self.written.contains(it)) else { continue };
            if is_needed(&name) {
                kept.push(entry);
            } else {
                std::fs::remove_file(self.folder.join(&name)).at(self.folder.join(&name))?;
            }
        }
        atomic::replace(&self.folder.join(LEDGER), lines(kept.into_iter().sorted()).as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unchanged_files_of_our_own_are_replaced_or_deleted() {
        let scratch = tempfile::tempdir().unwrap();
        let (folder, guard) = (scratch.path(), || Guard::new(scratch.path()));
        let files = |names: &[&str], text: &str| names.iter().map(|it| (it.to_string(), text.into())).collect_vec();
        guard().write_all(&files(&["a", "sub/b", "sub/c", "d"], "first")).unwrap();
        guard().write_all(&files(&["a"], "second")).unwrap();
        std::fs::write(folder.join("sub/c"), "first, and a remark").unwrap();
        std::fs::copy(folder.join("d"), folder.join("copy")).unwrap();

        for name in ["sub/c", "copy"] {
            assert!(matches!(guard().write_all(&files(&["a", name], "third")), Err(Error::Protected(_))), "{name}");
        }
        assert_eq!(std::fs::read_to_string(folder.join("a")).unwrap(), "second");
        guard().retain(|name| name == "a").unwrap();
        assert_eq!(guard().names().into_iter().sorted().collect_vec(), ["a", "copy", "sub/c"]);
        assert!(guard().may_replace("a") && Guard::of_file(&folder.join("copy"), true).unwrap().0.may_replace("copy"));
    }
}
