//! A class's work as `assess` is given it.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use tempfile::TempDir;

use super::Args;
use crate::Result;
use crate::cli::Context;
use crate::cli::assessing::Setup;
use crate::corpus::{self, NamedRoster, SourceData};
use crate::error::{AtPath, Fault};
use crate::formats::text::Encoding;
use crate::progress::Progress;

pub struct Source {
    pub path: PathBuf,
    /// Where a zip file's content lies until the command ends.
    scratch: Option<TempDir>,
}

impl Source {
    pub fn open(given: &Path, encoding: &'static Encoding) -> Result<Self> {
        if !corpus::is_archive(given) {
            return Ok(Self { path: given.to_owned(), scratch: None });
        }
        let scratch = tempfile::tempdir().at(std::env::temp_dir())?;
        let path = corpus::unpack(given, scratch.path(), encoding)?;
        Ok(Self { path, scratch: Some(scratch) })
    }

    /// The message with a zip file's paths from its own name on.
    pub fn shown(&self, message: &str) -> String {
        match self.scratch.as_ref().and(self.path.parent()) {
            Some(scratch) => message.replace(&format!("{}{MAIN_SEPARATOR}", scratch.display()), ""),
            None => message.to_owned(),
        }
    }

    pub fn read(&self, args: &Args, setup: &Setup, context: &Context) -> Result<SourceData> {
        let mut options =
            corpus::Options { speaker_level: args.speaker_level.map(usize::from), ..setup.corpus_options() };
        let mut remarks = Vec::new();
        if let Some(file) = &args.roster {
            let (learners, own) = corpus::read_roster(file, setup.encoding)?;
            options.roster = Some(NamedRoster { file: file.canonicalize().at(file)?, learners });
            remarks = corpus::Remark::grouped(own);
        }
        if let Some(text) = &args.text {
            options.texts.insert(self.path.canonicalize().at(&self.path)?, text.clone());
        }
        let mut data = corpus::read(std::slice::from_ref(&self.path), &setup.pack, &options, &context.progress)?;
        data.notes.extend(remarks);
        data.faults.iter().for_each(|fault| context.progress.note(&self.shown(&fault.to_string())));
        data.notes.iter().for_each(|note| context.progress.note(&self.shown(&format!("note: {note}"))));
        if data.corpus.utterances.is_empty() {
            let fault = Fault::new("found no recording with a prompt").in_file(&args.source);
            let remedy = "give the recordings' prompt with --text, or put a .txt file beside each";
            return Err(if args.text.is_none() { fault.fix(remedy) } else { fault }.into());
        }
        Ok(data)
    }
}
