//! Writes a class's sheets and its gradebook, over nothing but what articula wrote before.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use itertools::Itertools;

use super::Destination;
use crate::assessment::{ClassWork, Submission};
use crate::audio::sound;
use crate::corpus::SHEET_LIST;
use crate::error::{AtPath, Fault};
use crate::phonology::Pack;
use crate::progress::Progress;
use crate::report::{self, Gradebook};
use crate::storage::{self, Guard};
use crate::{Error, Result};

/// Fails now if [`write_gradebook`] would, for a caller with long work ahead.
pub fn check_gradebook(file: &Path, force: bool) -> Result<()> {
    gradebook_destination(file, force)?.check()
}

fn gradebook_destination(file: &Path, force: bool) -> Result<Destination> {
    Destination::new(file, &["csv", "xlsx"], force)
}

/// A workbook if the name ends in `.xlsx`, and else CSV. Gives the number of rows.
pub fn write_gradebook(pack: &Pack, class: &ClassWork, file: &Path, force: bool) -> Result<usize> {
    let (destination, gradebook) = (gradebook_destination(file, force)?, Gradebook::new(pack, class));
    let is_workbook = file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("xlsx"));
    destination.write_bytes(if is_workbook { gradebook.xlsx()? } else { gradebook.csv()? })?;
    Ok(gradebook.rows())
}

/// Fails now if the folder is none, or holds a sheet that somebody has changed.
pub fn check_sheets(folder: &Path, force: bool) -> Result<()> {
    SheetFolder::open(folder, force).map(drop)
}

/// Gives the number of pages. The sheets of an earlier run that this one does not write are deleted.
pub fn write_sheets(
    pack: &Pack,
    class: &ClassWork,
    folder: &Path,
    force: bool,
    progress: &dyn Progress,
) -> Result<usize> {
    let sheets = Mutex::new(SheetFolder::open(folder, force)?);
    progress.start("Writing sheets", class.learners().len() as u64 + 1);
    let sound = |submission: &Submission| {
        let recording = submission.recording.as_ref()?;
        // Another take under the same name is not the one that was assessed. Only a project knows the content.
        let is_same =
            recording.fingerprint == 0 || storage::fingerprint_file(&recording.path).ok()? == recording.fingerprint;
        is_same.then(|| sound::load_channel(&recording.path, recording.span, recording.channel).ok())?
    };
    let write = |name: &str, page: String| {
        sheets.lock().unwrap_or_else(PoisonError::into_inner).write(name, &page)?;
        progress.advance(1)
    };
    report::sheets(pack, class, &sound, &write)?;
    sheets.into_inner().unwrap_or_else(PoisonError::into_inner).finish()
}

/// The guard's ledger also covers a handout or a gradebook in the same folder, so the sheets have a list of their own.
struct SheetFolder<'a> {
    path: &'a Path,
    guard: Guard,
    force: bool,
    earlier: BTreeSet<String>,
    written: BTreeSet<String>,
}

impl<'a> SheetFolder<'a> {
    fn open(path: &'a Path, force: bool) -> Result<Self> {
        if let Some(file) = path.ancestors().find(|it| it.exists()).filter(|it| !it.is_dir()) {
            return Err(Error::Protected(
                Fault::new("this is a file").in_file(file).fix("name a folder for the sheets"),
            ));
        }
        let list = std::fs::read_to_string(path.join(SHEET_LIST)).unwrap_or_default();
        let is_page =
            |name: &&str| name.ends_with(".html") && Path::new(name).file_name().is_some_and(|it| it == *name);
        let earlier = list.lines().filter(is_page).map(String::from).collect();
        let mut folder = Self { path, guard: Guard::new(path), force, earlier, written: BTreeSet::new() };
        folder.earlier.clone().iter().try_for_each(|name| folder.claim(name))?;
        Ok(folder)
    }

    fn claim(&mut self, name: &str) -> Result<()> {
        if self.force {
            self.guard.release(name);
        }
        self.guard.check(name).map_err(|error| match error {
            Error::Protected(fault) => Error::Protected(fault.fix("move it elsewhere, or add --force to replace it")),
            other => other,
        })
    }

    fn write(&mut self, name: &str, page: &str) -> Result<()> {
        self.claim(name)?;
        // It is listed before it appears, so that a run which is cut short leaves no sheet that the next would miss.
        if self.written.insert(name.to_owned()) && !self.earlier.contains(name) {
            self.list(self.earlier.union(&self.written).collect())?;
        }
        self.guard.write(name, |file| file.write_all(page.as_bytes()).at(self.path.join(name)))
    }

    fn list(&self, names: Vec<&String>) -> Result<()> {
        storage::replace(&self.path.join(SHEET_LIST), names.iter().join("\n").as_bytes())
    }

    fn finish(self) -> Result<usize> {
        // Where the file system ignores letter case, ann.html may now be Ann.html. The guard then refuses it.
        for stale in self.earlier.difference(&self.written).filter(|name| self.guard.may_replace(name)) {
            let path = self.path.join(stale);
            if path.exists() {
                std::fs::remove_file(&path).at(&path)?;
            }
        }
        self.list(self.written.iter().collect())?;
        Ok(self.written.len())
    }
}
