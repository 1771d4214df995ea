//! What the reader of each kind of source works with, and hands on.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::scores::ScoreTable;
use super::{Annotation, Options, Recording, Span, Split, Utterance, posteriors};
use crate::error::Fault;
use crate::formats::table;
use crate::formats::text::{self, Encoding};
use crate::limits::MAX_FILE_BYTES;
use crate::phonology::{Lexicon, Pack, Prompt};

/// An utterance as its source gives it, before names are made unique and speakers are split.
#[derive(Debug, Clone, Default)]
pub struct Draft {
    pub utterance: Utterance,
    pub split: Option<Split>,
    pub fields: BTreeMap<String, String>,
    pub file: PathBuf,
    pub line: Option<usize>,
    /// Where a source without sound keeps the utterance's scores.
    pub scored: Option<Scored>,
}

#[derive(Debug, Clone)]
pub enum Scored {
    /// A table among [`Found::scores`], and its row for each phone.
    Rows(usize, Vec<u32>),
    Frames(posteriors::Entry),
}

impl Draft {
    /// An utterance without labels, named in `file`.
    pub fn new(id: &str, speaker: &str, prompt: Prompt, file: &Path) -> Self {
        let annotations = vec![Annotation::default(); prompt.phones().count()];
        let utterance =
            Utterance { id: id.to_owned(), speaker: speaker.to_owned(), prompt, annotations, ..Utterance::default() };
        Self { utterance, file: file.to_owned(), ..Self::default() }
    }

    pub fn with_audio(mut self, path: PathBuf, span: Option<Span>) -> Self {
        self.utterance.recording = Some(Recording { path, span, fingerprint: 0 });
        self
    }

    pub fn fault(&self, cause: impl Display) -> Fault {
        Fault { line: self.line, ..Fault::new(cause).in_file(&self.file) }
    }
}

/// What readers have found so far.
#[derive(Default)]
pub struct Found {
    pub drafts: Vec<Draft>,
    pub faults: Vec<Fault>,
    pub notes: Vec<String>,
    pub scores: Vec<ScoreTable>,
    /// What tables of speakers say, by [`folded`] name. Only their split and fields are set.
    pub speakers: BTreeMap<String, Draft>,
}

impl Found {
    /// Takes in what was found for one recording.
    pub fn merge(&mut self, other: Self) {
        self.drafts.extend(other.drafts);
        self.faults.extend(other.faults);
        self.notes.extend(other.notes);
    }

    /// The value, or nothing once its fault is listed.
    pub fn check<T>(&mut self, outcome: Result<T, Fault>) -> Option<T> {
        outcome.map_err(|fault| self.faults.push(fault)).ok()
    }

    pub fn add(&mut self, drafts: impl IntoIterator<Item = Result<Draft, Fault>>) {
        for draft in drafts {
            let draft = self.check(draft);
            self.drafts.extend(draft);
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

pub fn read_text(path: &Path, encoding: &'static Encoding) -> Result<String, Fault> {
    Ok(text::decode(&read_bytes(path)?, encoding).map_err(|fault| fault.in_file(path))?.into_owned())
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Fault> {
    let unreadable = |cause| Fault::new(cause).in_file(path);
    let facts = std::fs::metadata(path).map_err(unreadable)?;
    if !facts.is_file() {
        return Err(Fault::new("not a plain file").in_file(path));
    }
    if facts.len() > MAX_FILE_BYTES as u64 {
        return Err(Fault::new(format!("the file is larger than {} GiB", MAX_FILE_BYTES >> 30))
            .in_file(path)
            .fix("divide it into several"));
    }
    std::fs::read(path).map_err(unreadable)
}

/// Reads a user's lexicon from a text file or a workbook.
pub fn read_lexicon(path: &Path, pack: &Pack, encoding: &'static Encoding) -> Result<Lexicon, Fault> {
    let read = |bytes: Vec<u8>| {
        if !table::is_workbook(&bytes) {
            return Lexicon::parse(&text::decode(&bytes, encoding)?, pack);
        }
        let sheet = table::read(&bytes, encoding)?;
        let mut lines = vec![String::new(); sheet.header_line - 1];
        lines.push(sheet.header.join("\t"));
        for row in 0..sheet.rows() {
            lines.resize(sheet.line(row) - 1, String::new());
            lines.push(itertools::join((0..sheet.header.len()).map(|column| sheet.cell(row, column)), "\t"));
        }
        Lexicon::parse(&lines.join("\n"), pack)
    };
    read_bytes(path).and_then(read).map_err(|fault| fault.in_file(path))
}

/// A span whose times are in order.
pub fn span(start: f64, end: f64) -> Result<Span, Fault> {
    if !(start.is_finite() && end.is_finite() && start >= 0.0) {
        return Err(
            Fault::new(format!("{start} to {end} are not times in a recording")).fix("give seconds from its start")
        );
    }
    if end <= start {
        return Err(Fault::new(format!("the end, {end} s, is not after the start, {start} s")).fix("correct the times"));
    }
    Ok(Span { start, end })
}

/// The split that a word such as `Test`, `training` or `train_clean` names. Development sets are trained on.
pub fn split_named(word: &str) -> Option<Split> {
    match folded(word).split(|it: char| !it.is_alphabetic()).next()? {
        "train" | "training" | "dev" | "development" | "valid" | "validation" | "val" | "训练" | "训练集" => {
            Some(Split::Train)
        }
        "test" | "testing" | "eval" | "evaluation" | "测试" | "测试集" => Some(Split::Test),
        _ => None,
    }
}

/// A part of a recording is named by where it starts, in hundredths of a second.
pub fn name_of_span(recording: &str, span: Option<Span>) -> String {
    span.map_or_else(|| recording.to_owned(), |span| format!("{recording}_{:07.0}", span.start * 100.0))
}

/// The name of the folder that holds the file, which is taken for its speaker's.
pub fn folder_name(file: &Path) -> String {
    let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let name =
        folder.file_name().map(ToOwned::to_owned).or_else(|| Some(folder.canonicalize().ok()?.file_name()?.to_owned()));
    name.map_or_else(|| "speaker".to_owned(), |name| name.to_string_lossy().into_owned())
}

/// A typed name or word without what its typist does not mean: case, width, how accents compose, and a full stop
/// or a spreadsheet's `.0` at its end.
pub fn folded(text: &str) -> String {
    let plain =
        if text.is_ascii() { text.to_ascii_lowercase() } else { text.nfkc().flat_map(char::to_lowercase).collect() };
    without_zero_fraction(plain.trim().trim_end_matches(['.', '。'])).to_owned()
}

/// Data frames save the whole numbers of a column with gaps as `21.0`.
pub fn without_zero_fraction(text: &str) -> &str {
    text.strip_suffix(".0").filter(|whole| whole.bytes().all(|byte| byte.is_ascii_digit())).unwrap_or(text)
}
