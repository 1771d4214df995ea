//! How sources are to be read.

use std::collections::BTreeMap;
use std::path::Path;

use super::Split;
use super::files::read_text;
use crate::error::Fault;
use crate::formats::text::{Encoding, UTF_8};
use crate::phonology::{Lexicon, Pack, Prompt};

#[derive(Debug, Clone)]
pub struct Options {
    /// Of text files without a byte order mark.
    pub encoding: &'static Encoding,
    pub lexicon: Lexicon,
    /// A tier's name or number, where the usual names do not tell.
    pub phone_tier: Option<String>,
    pub word_tier: Option<String>,
    pub seed: u64,
    /// The splits that speakers have had under this seed. They stand unless the source gives one.
    pub earlier_splits: BTreeMap<String, Split>,
    /// The folder this many levels above a recording names its speaker; 1 is the recording's own folder.
    pub speaker_level: Option<usize>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            encoding: UTF_8,
            lexicon: Lexicon::default(),
            phone_tier: None,
            word_tier: None,
            seed: 0,
            earlier_splits: BTreeMap::new(),
            speaker_level: None,
        }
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
        read_text(path, self.options.encoding)
    }

    pub fn prompt(self, text: &str) -> Result<Prompt, Fault> {
        self.pack.read_prompt(text, &self.options.lexicon)
    }
}
