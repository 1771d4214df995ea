//! What every command tells its user about a project: work that is not in its results, and how to bring it in.

use std::path::PathBuf;

use itertools::Itertools;

use super::pipeline::import;
use super::{EditedCorpus, History, Journal, Project, files};
use crate::Result;
use crate::error::counted;

#[doc(hidden)]
impl Project {
    pub fn notices(&self) -> Result<Vec<String>> {
        let journal = self.journal()?;
        let corpus =
            (!journal.is_empty() && self.path(files::CORPUS).exists()).then(|| self.shared_imported()).transpose()?;
        let unplaced = corpus.and_then(|corpus| EditedCorpus::new(self, corpus, &journal).unplaced_notice(&journal));
        Ok(unplaced.into_iter().chain(self.folder_notices(&journal)?).collect())
    }

    /// The notices that need no corpus.
    pub fn folder_notices(&self, journal: &History) -> Result<Vec<String>> {
        let root = self.root().display();
        let copies = self.journal_copies(journal).into_iter().map(|path| {
            let path = path.display();
            format!(
                "{path} has edits that the project lacks. To add them: articula merge \"{path}\" --project \"{root}\""
            )
        });
        let changed = import::changed_source(self)?.map(|path| {
            format!(
                "{} is newer than the last import. To read it: articula import --project \"{root}\"",
                path.display()
            )
        });
        Ok(copies.chain(changed).collect())
    }

    /// Sync services keep the loser of a conflict beside the journal, each under a name of its own making.
    fn journal_copies(&self, journal: &History) -> Vec<PathBuf> {
        let is_copy = |name: String| name != files::JOURNAL && name.contains("journal") && name.contains("jsonl");
        let entries = self.root().read_dir().into_iter().flatten().flatten();
        let copies = entries.filter(|it| is_copy(it.file_name().to_string_lossy().to_lowercase())).map(|it| it.path());
        // One that cannot be read may hold edits too, and `merge` says what is wrong with it.
        copies.filter(|path| !Journal::open(path).is_ok_and(|copy| journal.includes(&copy))).sorted().collect()
    }
}

impl EditedCorpus {
    pub fn unplaced_notice(&self, history: &History) -> Option<String> {
        let (count, example) = self.unplaced(history)?;
        Some(format!(
            "{} not applied, because the sources no longer have the sound or the phone, as in \"{example}\". \
             The journal keeps them until it is back. For recordings that were only converted, import with --same-takes.",
            counted(count, "edit") + if count == 1 { " is" } else { " are" }
        ))
    }
}
