//! The names that people give to columns, and what tables of utterances and of segments share.

use super::manifest::SpeakerFacts;
use super::words;
use crate::error::Fault;
use crate::formats::table::{Table, is_missing, plain_name};

pub const UTTERANCE: &[&str] = &["utterance", "utterance id", "utt", "utt id", "id", "编号"];
pub const SPEAKER: &[&str] = &[
    "speaker",
    "speaker id",
    "spk",
    "spk id",
    "learner",
    "student",
    "participant",
    "subject",
    "client id",
    "说话人",
    "学生",
];
pub const SPLIT: &[&str] = &["split", "set", "subset", "partition"];
pub const START: &[&str] = &["start", "start time", "begin", "tmin", "开始"];
pub const END: &[&str] = &["end", "end time", "tmax", "结束"];
pub const HEARD: &[&str] = &[
    "heard",
    "heard pinyin",
    "heard phones",
    "heard phone",
    "perceived",
    "actual",
    "actual pinyin",
    "pronounced",
    "实际发音",
];
pub const AUDIO: &[&str] = &[
    "audio",
    "audio file",
    "audio path",
    "wav",
    "wav file",
    "path",
    "file",
    "file name",
    "file path",
    "recording",
    "音频",
    "录音",
    "文件",
    "文件名",
];
pub const TEXT: &[&str] =
    &["text", "prompt", "prompt text", "sentence", "transcript", "characters", "hanzi", "word", "文本", "句子", "汉字"];
pub const READING: &[&str] =
    &["pinyin", "prompt pinyin", "target pinyin", "canonical", "canonical pinyin", "target", "phones", "拼音"];

pub const PHONE: &[&str] = &["phone", "phoneme", "target", "target phone", "canonical phone", "音素"];

fn names_any(cells: &[String], names: &[&str]) -> bool {
    let cells: Vec<String> = cells.iter().map(|cell| plain_name(cell)).collect();
    names.iter().any(|name| cells.contains(&plain_name(name)))
}

/// What a table is about, as its header shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Segments,
    Utterances,
    Speakers,
}

pub fn subject(header: &[String]) -> Option<Subject> {
    let has = |names| names_any(header, names);
    if header.iter().filter(|name| !name.is_empty()).count() < 2 {
        None
    } else if has(PHONE) && !(has(AUDIO) && (has(TEXT) || has(READING)) && !has(&["position", "label"])) {
        Some(Subject::Segments)
    } else if (has(TEXT) || has(READING)) && (has(AUDIO) || has(UTTERANCE)) {
        Some(Subject::Utterances)
    } else {
        (has(SPEAKER) && !has(AUDIO) && !has(TEXT) && !has(READING)).then_some(Subject::Speakers)
    }
}

/// Tells a header of segments or utterances from a title above it.
pub fn is_header(cells: &[String]) -> bool {
    matches!(subject(cells), Some(Subject::Segments | Subject::Utterances))
}

/// The cell of a column that the table may lack, unless it is empty.
pub fn filled(table: &Table, row: usize, column: Option<usize>) -> Option<&str> {
    Some(table.cell(row, column?)).filter(|cell| !cell.is_empty())
}

/// The row's speaker, unless the table has no such column.
pub fn speaker(table: &Table, row: usize, column: Option<usize>) -> Result<Option<&str>, Fault> {
    match filled(table, row, column) {
        None if column.is_some() => Err(Fault::new("the row names no speaker").fix("fill in the speaker on every row")),
        name => Ok(name),
    }
}

/// The named columns besides `used` that have one value for each speaker, such as first language or age.
pub fn speaker_fields(table: &Table, speaker: Option<usize>, used: impl Fn(usize) -> bool) -> Vec<usize> {
    let Some(speaker) = speaker else { return Vec::new() };
    let is_constant = |&column: &usize| {
        let mut values = std::collections::HashMap::new();
        let mut pairs = table.cells(speaker).zip(table.cells(column)).filter(|(_, value)| !is_missing(value));
        pairs.all(|(speaker, value)| {
            let first = *values.entry(speaker).or_insert(value);
            first == value || words::folded(first) == words::folded(value)
        })
    };
    (0..table.header.len())
        .filter(|&column| !used(column) && !table.header[column].is_empty())
        .filter(is_constant)
        .collect()
}

/// The row's split and speaker fields.
pub fn speaker_facts(table: &Table, row: usize, split: Option<usize>, fields: &[usize]) -> Result<SpeakerFacts, Fault> {
    let read_split = |word| {
        let unknown = || Fault::new(format!("\"{word}\" is not a split"));
        words::split_named(word).ok_or_else(|| unknown().fix("write train or test, or leave the cell empty"))
    };
    let known = fields.iter().map(|&column| (column, table.cell(row, column))).filter(|(_, cell)| !is_missing(cell));
    let fields = known.map(|(column, cell)| (table.header[column].clone(), words::without_zero_fraction(cell).into()));
    Ok(SpeakerFacts { split: filled(table, row, split).map(read_split).transpose()?, fields: fields.collect() })
}

/// A name that two columns share, where it matters which is read.
pub fn repeated(header: &[String], is_score: impl Fn(&str) -> bool) -> Option<&String> {
    let known = [UTTERANCE, SPEAKER, SPLIT, START, END, HEARD, AUDIO, TEXT, READING, PHONE, &["label"]].concat();
    let matters = |name: &&String| is_score(name) || names_any(std::slice::from_ref(name), &known);
    itertools::Itertools::duplicates_by(header.iter(), |name| name.to_lowercase()).find(matters)
}
