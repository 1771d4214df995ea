//! Tables with one row per utterance: its audio, its prompt and perhaps what was heard.

use std::path::Path;

use rayon::prelude::*;

use super::draft::{self, Context, Draft, Found};
use super::{Span, heard, paths};
use crate::error::Fault;
use crate::formats::table::{Table, is_missing, number, plain_name};
use crate::phonology::{Prompt, Script};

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
const AUDIO: &[&str] = &[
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
const TEXT: &[&str] =
    &["text", "prompt", "prompt text", "sentence", "transcript", "characters", "hanzi", "word", "文本", "句子", "汉字"];
const READING: &[&str] =
    &["pinyin", "prompt pinyin", "target pinyin", "canonical", "canonical pinyin", "phones", "拼音"];

pub fn names_any(cells: &[String], names: &[&str]) -> bool {
    cells.iter().any(|cell| names.iter().any(|name| plain_name(name) == plain_name(cell)))
}

pub fn is_header(cells: &[String]) -> bool {
    (names_any(cells, TEXT) || names_any(cells, READING)) && (names_any(cells, AUDIO) || names_any(cells, UTTERANCE))
}

/// The cell of a column that the table may lack, unless it is empty.
pub fn filled(table: &Table, row: usize, column: Option<usize>) -> Option<&str> {
    Some(table.cell(row, column?)).filter(|cell| !cell.is_empty())
}

/// The named columns besides `used` that have one value for each speaker, such as first language or age.
pub fn speaker_fields(table: &Table, speaker: Option<usize>, used: impl Fn(usize) -> bool) -> Vec<usize> {
    let Some(speaker) = speaker else { return Vec::new() };
    let is_constant = |&column: &usize| {
        let mut values = std::collections::HashMap::new();
        let mut pairs = table.cells(speaker).zip(table.cells(column)).filter(|(_, value)| !is_missing(value));
        pairs.all(|(speaker, value)| values.entry(speaker).or_insert(value).eq_ignore_ascii_case(value))
    };
    (0..table.header.len())
        .filter(|&column| !used(column) && !table.header[column].is_empty())
        .filter(is_constant)
        .collect()
}

/// Gives the draft the row's line, split and speaker fields.
pub fn describe(
    draft: &mut Draft,
    table: &Table,
    row: usize,
    split: Option<usize>,
    fields: &[usize],
) -> Result<(), Fault> {
    let unknown =
        |word| Fault::new(format!("\"{word}\" is not a split")).fix("write train or test, or leave the cell empty");
    draft.line = Some(table.line(row));
    draft.split =
        filled(table, row, split).map(|word| draft::split_named(word).ok_or_else(|| unknown(word))).transpose()?;
    let known = fields.iter().filter(|&&column| !is_missing(table.cell(row, column)));
    draft.fields = known.map(|&column| (table.header[column].clone(), table.cell(row, column).to_owned())).collect();
    Ok(())
}

struct Rows<'a> {
    table: &'a Table,
    file: &'a Path,
    context: Context<'a>,
    utterance: Option<usize>,
    speaker: Option<usize>,
    audio: Option<usize>,
    text: Option<usize>,
    reading: Option<usize>,
    heard: Option<usize>,
    split: Option<usize>,
    start: Option<usize>,
    end: Option<usize>,
    fields: Vec<usize>,
}

pub fn read(table: &Table, file: &Path, context: Context, found: &mut Found) {
    let used = [UTTERANCE, SPEAKER, AUDIO, TEXT, READING, HEARD, SPLIT, START, END].map(|names| table.column(names));
    let [utterance, speaker, audio, text, reading, heard, split, start, end] = used;
    let fields = speaker_fields(table, speaker, |column| used.contains(&Some(column)));
    let rows =
        Rows { table, file, context, utterance, speaker, audio, text, reading, heard, split, start, end, fields };
    let draft = |row| rows.draft(row).map_err(|fault| fault.at_line(table.line(row)).in_file(file));
    found.add((0..table.rows()).into_par_iter().map(draft).collect::<Vec<_>>());
}

impl Rows<'_> {
    fn draft(&self, row: usize) -> Result<Draft, Fault> {
        let cell = |column| filled(self.table, row, column);
        let named = cell(self.audio).or(cell(self.utterance));
        let named = named.ok_or_else(|| Fault::new("the row names no recording").fix("give the audio file's path"))?;
        let audio = paths::locate(named, self.file.parent().unwrap_or(Path::new("")))?;
        let name =
            |part: Option<&std::ffi::OsStr>| part.map(|it| it.to_string_lossy().into_owned()).unwrap_or_default();
        let span = self.span(row)?;
        let id = cell(self.utterance).map_or_else(|| draft::name_of_span(&name(audio.file_stem()), span), String::from);
        if self.speaker.is_some() && cell(self.speaker).is_none() {
            return Err(Fault::new("the row names no speaker").fix("fill in the speaker on every row"));
        }
        let speaker = cell(self.speaker).map_or_else(|| draft::folder_name(&audio), String::from);
        let mut draft = Draft::new(&id, &speaker, self.prompt(cell(self.text), cell(self.reading))?, self.file);
        if let Some(transcription) =
            cell(self.heard).filter(|cell| !is_missing(cell) || *cell == "na" || *cell == "nan")
        {
            heard::label(self.context.pack, &mut draft.utterance, transcription)?;
        }
        describe(&mut draft, self.table, row, self.split, &self.fields)?;
        Ok(draft.with_audio(audio, span))
    }

    fn span(&self, row: usize) -> Result<Option<Span>, Fault> {
        let times = [self.start, self.end].map(|column| filled(self.table, row, column));
        match times.map(|cell| cell.map(number)) {
            [None, None] => Ok(None),
            [Some(Some(start)), Some(Some(end))] => draft::span(start, end).map(Some),
            _ => Err(Fault::new("the start and the end must both be numbers").fix("give both in seconds, or neither")),
        }
    }

    fn prompt(&self, text: Option<&str>, reading: Option<&str>) -> Result<Prompt, Fault> {
        let Context { pack, options } = self.context;
        match (text, reading) {
            (Some(text), Some(pinyin)) if pack.script == Script::Pinyin => {
                pack.read_prompt_as(text, pinyin, &options.lexicon)
            }
            (None, Some(pinyin)) if pack.script == Script::Pinyin => self.context.prompt(pinyin),
            (_, Some(phones)) => heard::prompt_of_phones(self.context, text, &pack.read_phones(phones)?),
            (text, None) => self.context.prompt(text.unwrap_or_default()),
        }
    }
}
