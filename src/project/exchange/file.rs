//! An export as it is read back: its rows, and whatever else someone has put into it.

use std::path::{Path, PathBuf};

use super::key::{Key, Values};
use super::{grids, sheets};
use crate::Result;
use crate::corpus::Label;
use crate::error::{AtPath, Fault};
use crate::formats::table;
use crate::formats::text::Encoding;
use crate::formats::textgrid::Stretch;
use crate::limits::MAX_FILE_BYTES;
use crate::phonology::Pack;
use crate::project::journal::identity::Digest;

#[derive(Default)]
pub struct ExportedFile {
    pub path: PathBuf,
    pub rows: Vec<Result<Row, Fault>>,
    /// The columns, tiers and sheets that articula did not write, each as `the column "mine"`.
    pub additions: Vec<String>,
}

/// One phone as a returned file has it. A text is `None` where the file lacks that column or tier.
pub struct Row {
    pub key: Key,
    pub line: usize,
    pub label: Option<String>,
    pub heard: Option<String>,
    pub tone: Option<String>,
    pub note: Option<String>,
    pub times: Option<Stretch>,
}

impl ExportedFile {
    /// `None` for a file that is no export with keys.
    pub fn read(path: &Path, encoding: &'static Encoding) -> Result<Option<Self>> {
        if !path.metadata().is_ok_and(|file| file.is_file() && file.len() <= MAX_FILE_BYTES as u64) {
            return Ok(None);
        }
        let bytes = std::fs::read(path).at(path)?;
        let file = if is_textgrid(path) { grids::read(&bytes, encoding) } else { sheets::read(&bytes, encoding) };
        Ok(file.map(|file| Self { path: path.to_owned(), ..file }))
    }

    pub fn damaged(fault: Fault) -> Self {
        Self { rows: vec![Err(fault)], ..Self::default() }
    }
}

pub fn is_textgrid(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("textgrid"))
}

impl Row {
    pub fn values(&self, pack: &Pack) -> Result<Values, Fault> {
        fn parsed<T>(
            text: &Option<String>,
            old: Option<T>,
            parse: impl Fn(&str) -> Result<T, Fault>,
        ) -> Result<Option<T>, Fault> {
            text.as_deref().map(str::trim).map_or(Ok(old), |text| (!text.is_empty()).then(|| parse(text)).transpose())
        }
        let old = &self.key.values;
        let label = |text: &str| {
            let fault = || Fault::new(format!("\"{text}\" is not a label")).fix("write correct, incorrect or unsure");
            Label::named(&text.to_lowercase()).ok_or_else(fault)
        };
        let tone = |text: &str| {
            // The source may have a tone that no edit can set: wrong, but not named.
            let known = pack
                .tones
                .iter()
                .map(|tone| tone.number)
                .chain(old.tone)
                .find(|&tone| table::number(text) == Some(tone.into()));
            known.ok_or_else(|| Fault::new(format!("\"{text}\" is not a tone of the {} language pack", pack.name)))
        };
        if self.times != old.times && self.times.is_some_and(|(start, end)| start < self.key.offset || end < start) {
            return Err(Fault::new("the phone ends before it starts, or starts before the utterance"));
        }
        Ok(Values {
            label: parsed(&self.label, old.label, label)?,
            heard: parsed(&self.heard, old.heard.clone(), |text| Ok(pack.phone(pack.read_phone(text)?).name.clone()))?,
            tone: parsed(&self.tone, old.tone, tone)?,
            times: self.times,
            note: self.note.as_deref().map_or(old.note, Digest::of),
        })
    }
}
