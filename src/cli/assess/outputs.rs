//! The files that `assess` writes besides what it prints.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::assessment::ClassWork;
use crate::cli::Context;
use crate::error::{Fault, counted};
use crate::phonology::Pack;
use crate::progress::Progress;
use crate::project::Project;
use crate::project::exchange::{self, Destination};
use crate::{Error, Result, report, storage};

#[derive(clap::Args)]
#[group(skip)]
pub struct Outputs {
    /// Also write a page for each learner, with their own sound, and one for the teacher
    #[arg(long, value_name = "DIR")]
    sheets: Option<PathBuf>,
    /// Also write the marks, a row for each learner and assignment; the name ends in .csv or .xlsx
    #[arg(long, value_name = "FILE")]
    gradebook: Option<PathBuf>,
    /// Also write a page to print, with what each learner should practise
    #[arg(long, value_name = "FILE")]
    handout: Option<PathBuf>,
    /// Replace those files even if articula did not write them, or they have been changed
    #[arg(long)]
    force: bool,
}

impl Outputs {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.sheets, &self.gradebook, &self.handout].into_iter().flatten()
    }

    /// Refuses now what would be refused after the slow work. Not even force replaces one of the `inputs`.
    pub fn check(&self, project: Option<&Project>, inputs: &[&PathBuf]) -> Result<()> {
        let mut taken: Vec<PathBuf> = inputs.iter().map(|path| storage::resolve_links(path)).try_collect()?;
        taken.retain(|path| !path.is_dir());
        for path in self.paths() {
            project.iter().try_for_each(|project| exchange::check_outside(project, path))?;
            let resolved = storage::resolve_links(path)?;
            if taken.contains(&resolved) {
                return Err(Error::Protected(
                    Fault::new("the command names this path twice").in_file(path).fix("choose another"),
                ));
            }
            taken.push(resolved);
        }
        self.sheets.iter().try_for_each(|folder| exchange::check_sheets(folder, self.force))?;
        self.gradebook.iter().try_for_each(|file| exchange::check_gradebook(file, self.force))?;
        self.handout.iter().try_for_each(|file| self.handout_at(file)?.check())
    }

    fn handout_at(&self, file: &Path) -> Result<Destination> {
        Destination::new(file, &["html", "htm"], self.force)
    }

    pub fn write(&self, pack: &Pack, class: &ClassWork, context: &Context) -> Result<()> {
        if let Some(file) = &self.gradebook {
            let rows = exchange::write_gradebook(pack, class, file, self.force)?;
            context.progress.note(&format!("Wrote {} to {}", counted(rows, "mark"), file.display()));
        }
        if let Some(file) = &self.handout {
            self.handout_at(file)?.write_bytes(report::handout(pack, class)?.into())?;
            context.progress.note(&format!("Wrote {}", file.display()));
        }
        if let Some(folder) = &self.sheets {
            let pages = exchange::write_sheets(pack, class, folder, self.force, &context.progress)?;
            context.progress.note(&format!("Wrote {} to {}", counted(pages, "page"), folder.display()));
        }
        Ok(())
    }
}
