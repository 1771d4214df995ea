//! Tables with one row per utterance: its audio, its prompt and perhaps what was heard.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;

use crate::corpus::columns::*;
use crate::corpus::manifest::{self, Manifest, Supervision};
use crate::corpus::options::Context;
use crate::corpus::recording_index::RecordingIndex;
use crate::corpus::{Span, files, heard, inventory, paths};
use crate::error::Fault;
use crate::formats::table::{Table, is_missing, number};
use crate::phonology::{Prompt, Script};

struct Rows<'a> {
    table: &'a Table,
    file: &'a Path,
    context: Context<'a>,
    index: &'a RecordingIndex,
    /// The audio under the table's folder, listed once a row's path fails.
    nearby: OnceLock<RecordingIndex>,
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

pub fn read(table: &Table, file: &Path, index: &RecordingIndex, context: Context, manifest: &mut Manifest) {
    let used = [UTTERANCE, SPEAKER, AUDIO, TEXT, READING, HEARD, SPLIT, START, END].map(|names| table.column(names));
    let [utterance, speaker, audio, text, reading, heard, split, start, end] = used;
    let fields = speaker_fields(table, speaker, |column| used.contains(&Some(column)));
    let rows = Rows {
        table,
        file,
        context,
        index,
        nearby: OnceLock::new(),
        utterance,
        speaker,
        audio,
        text,
        reading,
        heard,
        split,
        start,
        end,
        fields,
    };
    let supervision = |row| rows.supervision(row).map_err(|fault| fault.at_line(table.line(row)).in_file(file));
    manifest.add((0..table.rows()).into_par_iter().map(supervision).collect::<Vec<_>>());
}

impl Rows<'_> {
    fn supervision(&self, row: usize) -> Result<Supervision, Fault> {
        let cell = |column| filled(self.table, row, column);
        let named = cell(self.audio).or(cell(self.utterance));
        let named = named.ok_or_else(|| Fault::new("the row names no recording").fix("give the audio file's path"))?;
        let audio = self.audio(named, cell(self.speaker))?;
        let span = self.span(row)?;
        let stem = files::stem(&audio);
        // A spreadsheet drops the zeros before a number, and the recording still has them.
        let id = cell(self.utterance).map(|id| if id == stem.trim_start_matches('0') { &stem } else { id });
        let id = id.map_or_else(|| manifest::name_of_span(&stem, span), String::from);
        if self.speaker.is_some() && cell(self.speaker).is_none() {
            return Err(Fault::new("the row names no speaker").fix("fill in the speaker on every row"));
        }
        let speaker = cell(self.speaker).map_or_else(|| files::folder_name(&audio), String::from);
        let mut supervision =
            Supervision::new(&id, &speaker, self.prompt(cell(self.text), cell(self.reading))?, self.file);
        if let Some(transcription) =
            cell(self.heard).filter(|cell| !is_missing(cell) || *cell == "na" || *cell == "nan")
        {
            heard::label(self.context.pack, &mut supervision.utterance, transcription)?;
        }
        describe(&mut supervision, self.table, row, self.split, &self.fields)?;
        Ok(supervision.with_audio(audio, span))
    }

    /// The recording at that path, or else the only one of that name.
    fn audio(&self, named: &str, speaker: Option<&str>) -> Result<PathBuf, Fault> {
        let folder = self.file.with_file_name("");
        paths::locate(named, &folder).or_else(|fault| {
            let nearby = || self.nearby.get_or_init(|| RecordingIndex::new(inventory::audio_under(&folder)));
            let index = if self.index.has(named) { self.index } else { nearby() };
            if !index.has(named) {
                return Err(fault);
            }
            // In another folder than the row names, the file would be somebody else's.
            let fits = |path: &PathBuf| {
                named.rsplit(['/', '\\']).nth(1).is_none_or(|it| files::folder_name(path).eq_ignore_ascii_case(it))
            };
            Some(index.find(named, speaker)?).filter(fits).ok_or(fault)
        })
    }

    fn span(&self, row: usize) -> Result<Option<Span>, Fault> {
        let times = [self.start, self.end].map(|column| filled(self.table, row, column));
        match times.map(|cell| cell.map(number)) {
            [None, None] => Ok(None),
            [Some(Some(start)), Some(Some(end))] => manifest::span(start, end).map(Some),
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
