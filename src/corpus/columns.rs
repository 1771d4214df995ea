//! The names that people give to columns, and what tables of utterances and of segments share.

use itertools::Itertools;

use super::manifest::{Manifest, SpeakerFacts};
use super::{Remark, own_columns, words};
use crate::error::Fault;
use crate::formats::table::{Table, is_missing, plain_name, unguard};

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
pub const START: &[&str] = &["start", "start time", "begin", "begin time", "tmin", "xmin", "开始", "开始时间"];
pub const END: &[&str] = &["end", "end time", "tmax", "xmax", "结束", "结束时间"];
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

pub const WEEK: &[&str] = &[super::ASSIGNMENT, "homework", "week", "lesson", "作业", "周"];
/// A gradebook of articula's begins with these.
const GRADEBOOK: [&str; 4] = ["speaker", "assignment", "status", "total"];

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

pub fn is_gradebook(header: &[String]) -> bool {
    GRADEBOOK.iter().all(|name| names_any(header, &[name])) && !is_header(header)
}

/// Tells a header of segments or utterances from a title above it.
pub fn is_header(cells: &[String]) -> bool {
    matches!(subject(cells), Some(Subject::Segments | Subject::Utterances))
}

/// The cell of a column that the table may lack, unless it is empty.
pub fn filled(table: &Table, row: usize, column: Option<usize>) -> Option<&str> {
    Some(unguard(table.cell(row, column?))).filter(|cell| !cell.is_empty())
}

/// The row's speaker, unless the table has no such column.
pub fn speaker(table: &Table, row: usize, column: Option<usize>) -> Result<Option<&str>, Fault> {
    match filled(table, row, column) {
        None if column.is_some() => Err(Fault::new("the row names no speaker").fix("fill in the speaker on every row")),
        name => Ok(name),
    }
}

/// The column of splits. A development set has no split of its own here.
pub fn split(table: &Table, remarks: &mut Vec<Remark>) -> Option<usize> {
    let column = table.role(SPLIT, remarks)?;
    let other_names = table.cells(column).dedup().unique().filter_map(|word| {
        let split = words::split_named(word).filter(|split| !words::folded(word).starts_with(split.name()))?;
        Some(format!("\"{word}\" as {}", split.name()))
    });
    remarks.extend(Remark::guess("splits are known by other names", "write train or test").about(other_names));
    Some(column)
}

/// The split and the speaker's fields that the rows of one utterance give.
pub fn speaker_facts(
    table: &Table,
    rows: &[usize],
    split: Option<usize>,
    fields: &[usize],
) -> Result<SpeakerFacts, Fault> {
    let read_split = |word| {
        let unknown = || Fault::new(format!("\"{word}\" is not a split"));
        words::split_named(word).ok_or_else(|| unknown().fix("write train or test, or leave the cell empty"))
    };
    let word = rows.iter().find_map(|&row| filled(table, row, split).filter(|cell| !is_missing(cell)));
    Ok(SpeakerFacts { split: word.map(read_split).transpose()?, fields: own_columns::fields(table, rows, fields) })
}

/// What the columns of starts and ends hold.
pub struct Times {
    pub columns: Vec<usize>,
    /// Each row's start and end, with NaN for one that it lacks. It is empty unless the table has both columns.
    pub seconds: Vec<(f64, f64)>,
}

impl Times {
    pub fn of(table: &Table, manifest: &mut Manifest) -> Result<Self, Fault> {
        let found = [START, END].into_iter().filter_map(|names| table.time_column(names)).collect_vec();
        let mut times = Self { columns: found.iter().map(|column| column.place).collect(), seconds: Vec::new() };
        if let [start, end] = found[..] {
            let (starts, bad_starts) = table.seconds(start, &mut manifest.notes)?;
            let (ends, bad_ends) = table.seconds(end, &mut manifest.notes)?;
            manifest.faults.extend(bad_starts.into_iter().chain(bad_ends));
            times.seconds = starts.into_iter().zip(ends).collect();
        } else {
            let remark = Remark::passed_over("a start or an end alone is not read", "give both columns");
            manifest.notes.extend(remark.about(times.columns.iter().map(|&column| &table.header[column])));
        }
        Ok(times)
    }
}

/// A name that two columns share, where it matters which is read.
pub fn repeated(header: &[String], is_score: impl Fn(&str) -> bool) -> Option<&String> {
    let known = [UTTERANCE, SPEAKER, SPLIT, START, END, HEARD, AUDIO, TEXT, READING, PHONE, &["label"]].concat();
    let matters = |name: &&String| is_score(name) || names_any(std::slice::from_ref(name), &known);
    header.iter().duplicates_by(|name| name.to_lowercase()).find(matters)
}
