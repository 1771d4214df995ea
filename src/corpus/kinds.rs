//! Tells what a file holds from its first bytes. Its name counts only where the content cannot tell.

use std::io::Read;
use std::path::Path;

use super::columns;
use crate::error::Fault;
use crate::formats::text::Encoding;
use crate::formats::{arff, ctm, elan, htk, kaldi, parquet, table, textgrid};

const OPENING_BYTES: u64 = 8192;
/// Files with these endings are not opened here; the audio reader tells their format, or why it cannot.
const AUDIO_ENDINGS: [&str; 17] = [
    "wav", "wave", "flac", "mp3", "ogg", "oga", "opus", "m4a", "mp4", "aac", "sph", "aif", "aiff", "wma", "amr",
    "webm", "3gp",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Audio,
    Prompt,
    Labels(LabelFormat),
    Table(TableFormat),
    Ompal,
    KaldiArchive,
    /// Kaldi's `phones.txt`.
    PhoneList,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LabelFormat {
    TextGrid,
    Elan,
    Ctm,
    Htk,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TableFormat {
    /// CSV, TSV or a workbook.
    Sheet,
    Parquet,
    Arff,
}

pub fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn has_audio_ending(path: &Path) -> bool {
    AUDIO_ENDINGS.contains(&ending(path).as_str())
}

pub fn of(path: &Path, encoding: &'static Encoding) -> Result<Kind, Fault> {
    if has_audio_ending(path) {
        return Ok(Kind::Audio);
    }
    let mut bytes = Vec::new();
    let opened = std::fs::File::open(path).and_then(|file| file.take(OPENING_BYTES).read_to_end(&mut bytes));
    opened.map_err(|cause| Fault::new(cause).in_file(path))?;
    let (ending, stem) = (ending(path), stem(path).to_lowercase());
    // The sample may end inside a character, and a wrong encoding is the reader's to report.
    let (text, ..) = encoding.decode(&bytes);
    let whole_lines =
        if bytes.len() as u64 == OPENING_BYTES { text.rsplit_once('\n').map_or(&*text, |it| it.0) } else { &text };
    Ok(by_mark(&bytes, whole_lines, &ending).unwrap_or_else(|| match ending.as_str() {
        "txt" if stem == "phones" && !htk::is_timed(whole_lines) => Kind::PhoneList,
        "textgrid" => Kind::Labels(LabelFormat::TextGrid),
        "eaf" => Kind::Labels(LabelFormat::Elan),
        "ctm" => Kind::Labels(LabelFormat::Ctm),
        "mlf" | "rec" => Kind::Labels(LabelFormat::Htk),
        "csv" | "tsv" => Kind::Table(TableFormat::Sheet),
        "ark" => Kind::KaldiArchive,
        _ => by_lines(whole_lines, &ending),
    }))
}

fn by_mark(bytes: &[u8], text: &str, ending: &str) -> Option<Kind> {
    let marked = |at: usize, mark: &[u8]| bytes.get(at..).is_some_and(|rest| rest.starts_with(mark));
    let audio_marks: [(usize, &[u8]); 7] =
        [(8, b"WAVE"), (8, b"AIF"), (0, b"fLaC"), (0, b"OggS"), (0, b"ID3"), (4, b"ftypM4A"), (0, b"NIST_1A")];
    let is_binary = bytes.contains(&0);
    Some(match () {
        () if audio_marks.iter().any(|&(at, mark)| marked(at, mark)) && (is_binary || marked(0, b"NIST")) => {
            Kind::Audio
        }
        () if marked(0, parquet::MAGIC) => Kind::Table(TableFormat::Parquet),
        () if table::is_workbook(bytes)
            && !["zip", "doc", "docx", "ppt", "pptx", "odt", "db", "npz", "pt"].contains(&ending) =>
        {
            Kind::Table(TableFormat::Sheet)
        }
        () if textgrid::is_praat(text) && text.contains("TextGrid") => Kind::Labels(LabelFormat::TextGrid),
        () if elan::is_elan(text) && ending != "etf" => Kind::Labels(LabelFormat::Elan),
        () if htk::is_master(text) => Kind::Labels(LabelFormat::Htk),
        () if arff::is_arff(text) => Kind::Table(TableFormat::Arff),
        () if text.trim_start().starts_with('{') && text.contains("\"phoneme_") => Kind::Ompal,
        () if kaldi::is_archive(bytes) && (is_binary || bytes.len() > 500) => Kind::KaldiArchive,
        () => return None,
    })
}

fn by_lines(text: &str, ending: &str) -> Kind {
    let has_header = text.lines().take(20).any(|line| {
        let cells: Vec<String> = line.split([',', ';', '\t', '|']).map(String::from).collect();
        columns::is_header(&cells)
    });
    match ending {
        "txt" | "lab" | "tab" | "dat" | "" if has_header => Kind::Table(TableFormat::Sheet),
        "txt" | "" if ctm::is_ctm(text) && !htk::is_timed(text) => Kind::Labels(LabelFormat::Ctm),
        // A prompt may begin with two numbers, but not with two such as these.
        "txt" | "lab" | "phn" | ""
            if htk::is_timed(text)
                && text.split_whitespace().nth(1).is_some_and(|end| end.len() > 4 || end.contains(['.', ','])) =>
        {
            Kind::Labels(LabelFormat::Htk)
        }
        "lab" if htk::is_timed(text) && text.trim().contains('\n') => Kind::Labels(LabelFormat::Htk),
        "txt" | "lab" => Kind::Prompt,
        _ => Kind::Other,
    }
}
