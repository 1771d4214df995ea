//! How sources are to be read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::files::read_text;
use super::{Enrolled, Split};
use crate::error::Fault;
use crate::formats::text::{Encoding, UTF_8};
use crate::phonology::{Lexicon, Pack, Prompt};

#[derive(Debug, Clone)]
pub struct Options {
    /// Of text files without a byte order mark, unless `encodings` has any. Readers ask [`Self::encoding_of`].
    pub encoding: &'static Encoding,
    /// That of each source, where they may differ.
    pub encodings: BTreeMap<PathBuf, &'static Encoding>,
    /// A phone whose mean grade is lower is an error. Where it is given, it also overrules a table's labels.
    pub error_grade: Option<f32>,
    pub lexicon: Lexicon,
    /// A file that a link puts outside this folder is left out. The folder's own links are resolved.
    pub within: Option<PathBuf>,
    /// A tier's name or number, where the usual names do not tell.
    pub phone_tier: Option<String>,
    pub word_tier: Option<String>,
    pub seed: u64,
    /// The splits that speakers have had under this seed. They stand unless the source gives one.
    pub earlier_splits: BTreeMap<String, Split>,
    /// The folder this many levels above a recording names its speaker; 1 is the recording's own folder, and 0 its file.
    pub speaker_level: Option<usize>,
    /// By source, the prompt of the recordings that have none.
    pub texts: BTreeMap<PathBuf, String>,
    /// It is used instead of any among the sources.
    pub roster: Option<NamedRoster>,
}

#[derive(Debug, Clone)]
pub struct NamedRoster {
    /// Absolute.
    pub file: PathBuf,
    pub learners: Vec<Enrolled>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            encoding: UTF_8,
            encodings: BTreeMap::new(),
            error_grade: None,
            lexicon: Lexicon::default(),
            within: None,
            phone_tier: None,
            word_tier: None,
            seed: 0,
            earlier_splits: BTreeMap::new(),
            speaker_level: None,
            texts: BTreeMap::new(),
            roster: None,
        }
    }
}

impl Options {
    /// The prompt that was given for the recording's source, with that source.
    pub fn text_of<'a>(&'a self, recording: &'a Path) -> Option<(&'a Path, &'a str)> {
        recording.ancestors().find_map(|source| Some((source, self.texts.get(source)?.as_str())))
    }

    /// That of the source which holds the file or, for one that a named file needs, of the nearest source.
    pub fn encoding_of(&self, file: &Path) -> &'static Encoding {
        let nearness = |source: &Path| {
            let shared = source.iter().zip(file).take_while(|(a, b)| a == b).count();
            (shared, source.file_stem() == file.file_stem())
        };
        let nearest = || Some(self.encodings.iter().max_by_key(|(source, _)| nearness(source))?.1);
        file.ancestors().find_map(|source| self.encodings.get(source)).or_else(nearest).unwrap_or(&self.encoding)
    }
}

/// What every reader is given.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub pack: &'a Pack,
    pub options: &'a Options,
}

impl Context<'_> {
    pub fn text(self, path: &Path) -> Result<String, Fault> {
        read_text(path, self.options.encoding_of(path))
    }

    pub fn prompt(self, text: &str) -> Result<Prompt, Fault> {
        self.pack.read_prompt(text, &self.options.lexicon)
    }
}
