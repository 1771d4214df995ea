//! Tables with one row per utterance: its audio, its prompt and perhaps what was heard.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;

use super::Sheet;
use crate::corpus::columns::*;
use crate::corpus::manifest::{self, Manifest, Supervision, UNNAMED};
use crate::corpus::options::Context;
use crate::corpus::own_columns::{self, OwnColumns};
use crate::corpus::recording_index::RecordingIndex;
use crate::corpus::sources::Input;
use crate::corpus::{ASSIGNMENT, Remark, Span, Split, files, heard, paths};
use crate::error::Fault;
use crate::formats::table::guess::without_zero_fraction;
use crate::formats::table::{Table, is_missing, is_missing_word};
use crate::phonology::{Prompt, Script};

/// The places of the columns that the table has.
struct Columns {
    utterance: Option<usize>,
    speaker: Option<usize>,
    audio: Option<usize>,
    text: Option<usize>,
    reading: Option<usize>,
    heard: Option<usize>,
    split: Option<usize>,
    assignment: Option<usize>,
    times: Times,
    own: OwnColumns,
}

impl Columns {
    fn of(table: &Table, manifest: &mut Manifest) -> Result<Self, Fault> {
        if let (None, Some(column)) = (table.time_column(START), table.count_column(START)) {
            let fault = Fault::new(format!("the column \"{}\" does not hold times", table.header[column]));
            return Err(fault.fix("give seconds under start and end, or milliseconds under start_ms and end_ms"));
        }
        let (times, notes) = (Times::of(table, manifest)?, &mut manifest.notes);
        let used = [UTTERANCE, SPEAKER, AUDIO, TEXT, READING, HEARD].map(|names| table.role(names, notes));
        let ([utterance, speaker, audio, text, reading, heard], split) = (used, split(table, notes));
        // A column of weeks stays the user's own as well, under its name.
        let (assignment, stated) = (table.role(WEEK, notes), table.column(&[ASSIGNMENT]));
        manifest.states_assignments |= stated.is_some();
        let is_read = |column| {
            used.iter().chain([&split, &stated]).any(|it| *it == Some(column)) || times.columns.contains(&column)
        };
        let own = OwnColumns::sort(table, own_columns::unused(table, is_read, notes), speaker, None, notes);
        Ok(Self { utterance, speaker, audio, text, reading, heard, split, assignment, times, own })
    }
}

struct Rows<'a> {
    table: &'a Table,
    columns: Columns,
    file: &'a Path,
    context: Context<'a>,
    recordings: &'a RecordingIndex,
    /// The audio under the table's folder, listed once a row's path fails.
    nearby: OnceLock<RecordingIndex>,
}

pub fn read(sheet: &Sheet, file: &Path, input: &Input, manifest: &mut Manifest) -> Result<(), Fault> {
    let (table, &Input { recordings, context, .. }) = (&sheet.table, input);
    let rows =
        Rows { table, columns: Columns::of(table, manifest)?, file, context, recordings, nearby: OnceLock::new() };
    let read = |row| rows.supervision(row, sheet.split).map_err(|fault| fault.at_line(table.line(row)));
    let read: Vec<_> = (0..table.rows()).into_par_iter().map(read).collect();
    manifest.notes.extend(unmatched_texts(&read).into_iter().chain(found_by_name(&read, file)));
    manifest.add(read);
    Ok(())
}

fn unmatched_texts(read: &[Result<Supervision, Fault>]) -> Option<Remark> {
    let has_characters = |text: &str| text.contains(|character| ('\u{3400}'..='\u{9fff}').contains(&character));
    let is_unmatched =
        |prompt: &Prompt| has_characters(&prompt.text) && !prompt.units.iter().any(|it| has_characters(&it.text));
    let unmatched = read.iter().flatten().filter(|it| is_unmatched(&it.utterance.prompt)).filter_map(|it| it.line);
    let remark = Remark::guess(
        "where the text does not fit the pinyin, the pinyin is scored",
        "give each character its syllable",
    );
    remark.about(unmatched.map(|line| format!("line {line}")))
}

fn found_by_name(read: &[Result<Supervision, Fault>], file: &Path) -> Option<Remark> {
    let is_elsewhere = |it: &&Supervision| {
        let (Some(written), Some(recording)) = (&it.written_path, &it.utterance.recording) else { return false };
        let expected = file.with_file_name("").join(written.replace('\\', "/"));
        !paths::is_absolute(written) && expected != recording.path && !expected.is_file()
    };
    let elsewhere = read.iter().flatten().filter(is_elsewhere).filter_map(|it| it.written_path.as_ref());
    let text = "recordings that are not at their paths are found by their names";
    Remark::guess(text, "give paths from this file's folder").about(elsewhere)
}

impl Rows<'_> {
    fn supervision(&self, row: usize, split: Option<Split>) -> Result<Supervision, Fault> {
        let (columns, cell) = (&self.columns, |column| filled(self.table, row, column));
        let named = cell(columns.audio).or(cell(columns.utterance));
        let named = named.ok_or_else(|| Fault::new("the row names no recording").fix("give the audio file's path"))?;
        let audio = self.audio(named, cell(columns.speaker))?;
        let span = self.span(row)?;
        let stem = files::stem(&audio);
        // A spreadsheet drops the zeros before a number, and the recording still has them.
        let id = cell(columns.utterance).map(|id| if id == stem.trim_start_matches('0') { &stem } else { id });
        let id = id.map_or_else(|| manifest::name_of_span(&stem, span), String::from);
        let speaker = speaker(self.table, row, columns.speaker)?.unwrap_or(UNNAMED);
        let prompt = self.prompt(cell(columns.text), cell(columns.reading))?;
        let mut supervision = Supervision::new(&id, speaker, prompt, self.file);
        if let Some(heard) = cell(columns.heard).filter(|cell| !is_missing_word(cell)) {
            heard::label(self.context.pack, &mut supervision.utterance, heard)?;
        }
        supervision.keeps_prompt = columns.heard.is_some();
        supervision.line = Some(self.table.line(row));
        supervision.facts = speaker_facts(self.table, &[row], columns.split, &columns.own.speaker)?;
        supervision.utterance.fields = own_columns::fields(self.table, &[row], &columns.own.utterance);
        supervision.utterance.fields.extend(self.assignment(row).map(|name| (ASSIGNMENT.to_owned(), name)));
        supervision.written_path = cell(columns.audio).map(String::from);
        supervision.facts.split = supervision.facts.split.or(split);
        Ok(supervision.with_audio(audio, span))
    }

    /// A 2 under `week` is `week 2`.
    fn assignment(&self, row: usize) -> Option<String> {
        let (column, cell) = (self.columns.assignment?, filled(self.table, row, self.columns.assignment)?);
        let (heading, cell) = (&self.table.header[column], without_zero_fraction(cell));
        let is_count = cell.parse::<u32>().is_ok() && !heading.eq_ignore_ascii_case(ASSIGNMENT);
        (!is_missing(cell)).then(|| if is_count { format!("{heading} {cell}") } else { cell.to_owned() })
    }

    /// The recording at that path, or else the only one of that name.
    fn audio(&self, named: &str, speaker: Option<&str>) -> Result<PathBuf, Fault> {
        let folder = self.file.with_file_name("");
        paths::locate(named, &folder).or_else(|fault| {
            let nearby = || self.nearby.get_or_init(|| RecordingIndex::near(self.file));
            let index = if self.recordings.has(named) { self.recordings } else { nearby() };
            if !index.has(named) {
                return Err(fault);
            }
            // In another folder than the row names, the file would be somebody else's.
            let fits = |path: &PathBuf| {
                named.rsplit(['/', '\\']).nth(1).is_none_or(|it| files::folder_name(path).eq_ignore_ascii_case(it))
            };
            Some(index.find(named, speaker, self.file)?).filter(fits).ok_or(fault)
        })
    }

    fn span(&self, row: usize) -> Result<Option<Span>, Fault> {
        let Times { columns, seconds } = &self.columns.times;
        match seconds.get(row) {
            Some(&(start, end)) if !start.is_nan() && !end.is_nan() => manifest::span(start, end).map(Some),
            _ if columns.iter().all(|&column| is_missing(self.table.cell(row, column))) => Ok(None),
            _ => Err(Fault::new("the start and the end must both be times").fix("give both in seconds, or neither")),
        }
    }

    fn prompt(&self, text: Option<&str>, reading: Option<&str>) -> Result<Prompt, Fault> {
        let Context { pack, options } = self.context;
        match (text, reading) {
            (Some(text), Some(pinyin)) if pack.script == Script::Pinyin => {
                pack.read_prompt_as(text, pinyin, &options.lexicon)
            }
            (None, Some(pinyin)) if pack.script == Script::Pinyin => self.context.prompt(pinyin),
            (_, Some(phones)) => heard::prompt_of_symbols(self.context, text, phones),
            (text, None) => self.context.prompt(text.unwrap_or_default()),
        }
    }
}
