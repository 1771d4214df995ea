//! Turns the edits made in an exported file into journal entries.

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::key::{Key, Values, digest};
use super::snapshot::Snapshot;
use super::{counted, grids, resolved, sheets, sources};
use crate::corpus::{Label, Span};
use crate::error::{AtPath, Fault};
use crate::formats::table;
use crate::formats::text::Encoding;
use crate::formats::textgrid::Stretch;
use crate::phonology::Pack;
use crate::project::{Change, Edit, PhoneSequence, Project, annotator, files};
use crate::{Error, Result};

const MAX_FAULTS: usize = 20;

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

/// The edits in an export that the project does not have yet.
#[derive(Default)]
pub struct Returned {
    source: PathBuf,
    edits: Vec<Edit>,
    /// Values that changed in the project since the export, and in the file too.
    overruled: usize,
    /// Values that changed in the project only.
    kept: usize,
}

/// `None` unless the source is an export of this project. Changes nothing.
pub fn returned(project: &Project, source: &Path, encoding: &'static Encoding) -> Result<Option<Returned>> {
    let path = resolved(source)?;
    if !project.path(files::CORPUS).exists() || sources(project)?.iter().any(|own| path.starts_with(own)) {
        return Ok(None);
    }
    if sheets::is_exported_arff(source) {
        let fault = Fault::new("an ARFF export cannot bring edits back, and would replace the project's recordings");
        return Err(fault.in_file(source).fix("edit a csv or xlsx export, or import this into a new project").into());
    }
    let read = |file: PathBuf| {
        let bytes = std::fs::read(&file).at(&file)?;
        let rows = if is_textgrid(&file) { grids::read(&bytes, encoding) } else { sheets::read(&bytes, encoding) };
        Ok(rows.map(|rows| (file, rows)))
    };
    let read: Vec<_> =
        candidates(source).into_par_iter().filter_map(|file| read(file).transpose()).collect::<Result<_>>()?;
    if read.is_empty() {
        return Ok(None);
    }

    let snapshot = Snapshot::bare(project)?;
    let utterances: HashMap<u64, _> =
        snapshot.segments.utterance_rows()?.into_iter().map(|it| (digest(it.0), it)).collect();
    let rows = || read.iter().flat_map(|(_, rows)| rows).flatten();
    if rows().next().is_some() && !rows().any(|row| utterances.contains_key(&row.key.utterance)) {
        return Ok(None);
    }
    let mut returned = Returned { source: source.to_owned(), ..Returned::default() };
    let (mut faults, mut current, mut edited) = (Vec::new(), HashMap::new(), HashMap::new());
    for (file, row) in read.iter().flat_map(|(file, rows)| rows.iter().map(move |row| (file, row))) {
        let outcome = row.as_ref().map_err(Fault::clone).and_then(|row| {
            let now = utterances.get(&row.key.utterance).and_then(|(name, rows)| {
                let (keys, reading) = current.entry(row.key.utterance).or_insert_with(|| {
                    (
                        snapshot.keys(name, rows.clone()).ok(),
                        PhoneSequence::of_rows(&snapshot.segments, rows.clone()).ok(),
                    )
                });
                let key = keys.as_ref()?.get(row.key.position).filter(|key| key.phone == row.key.phone)?;
                Some((*name, &key.values, reading.as_ref()?))
            });
            let values = row.values(project.pack()).map_err(|fault| fault.at_line(row.line))?;
            let is_edited = values != row.key.values;
            if is_edited
                && *edited.entry((row.key.utterance, row.key.position)).or_insert_with(|| values.clone()) != values
            {
                return Err(Fault::new("this phone appears twice, with different edits").at_line(row.line));
            }
            match now {
                Some((name, now, reading)) => {
                    let changes = returned.merge(row, &values, now);
                    returned.edits.extend(changes.into_iter().map(|it| Edit::new(reading, name, row.key.position, it)));
                    Ok(())
                }
                None if is_edited => Err(Fault::new(format!("the project no longer has this \"{}\"", row.key.phone))
                    .at_line(row.line)
                    .fix("its prompt has changed since the export; undo this edit, and make it in a new export")),
                None => Ok(()),
            }
        });
        faults.extend(outcome.err().map(|fault| fault.in_file(file)));
    }
    if !faults.is_empty() {
        let more = (faults.len() > MAX_FAULTS).then(|| format!("\nand {} more", faults.len() - MAX_FAULTS));
        let listed = faults.iter().take(MAX_FAULTS).join("\n") + &more.unwrap_or_default();
        return Err(Error::Setting(Fault::new(format!("no edit was taken from {}:\n{listed}", source.display()))));
    }
    Ok(Some(returned))
}

fn is_textgrid(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("textgrid"))
}

/// The file itself, or the TextGrids in a folder.
fn candidates(source: &Path) -> Vec<PathBuf> {
    match source.read_dir() {
        Ok(entries) => {
            entries.flatten().map(|entry| entry.path()).filter(|it| is_textgrid(it) && it.is_file()).sorted().collect()
        }
        Err(_) => source
            .metadata()
            .iter()
            .filter(|it| it.len() <= table::MAX_TABLE_BYTES as u64)
            .map(|_| source.into())
            .collect(),
    }
}

impl Row {
    fn values(&self, pack: &Pack) -> Result<Values, Fault> {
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
            note: self.note.as_deref().map_or(old.note, digest),
        })
    }
}

impl Returned {
    /// The changes that bring the project from `now` to what was edited in the file.
    fn merge(&mut self, row: &Row, file: &Values, now: &Values) -> Vec<Change> {
        let (old, offset) = (&row.key.values, row.key.offset);
        let shifted = now.times.map(|(start, end)| (start + offset, end + offset));
        let seconds = |time: i64| (time - offset) as f64 / 1000.0;
        let span = file.times.map(|(start, end)| Span { start: seconds(start), end: seconds(end) });
        let note = row.note.as_deref().unwrap_or_default().trim().to_owned();
        let fields = [
            (Standing::of(old.label, file.label, now.label), Change::Label(file.label)),
            (Standing::of(&old.heard, &file.heard, &now.heard), Change::Heard(file.heard.clone())),
            (Standing::of(old.tone, file.tone, now.tone), Change::Tone(file.tone)),
            (Standing::of(old.note, file.note, now.note), Change::Note(note)),
            (Standing::of(old.times, file.times, shifted), Change::Span(span)),
        ];
        // Scoring moves times without anyone's edit, so they are not counted as the project's changes.
        for (standing, _) in fields.iter().filter(|(_, change)| !change.moves_phones()) {
            self.overruled += usize::from(*standing == Standing::BothChanged);
            self.kept += usize::from(*standing == Standing::ProjectChanged);
        }
        let is_taken = |standing: &Standing| matches!(standing, Standing::FileChanged | Standing::BothChanged);
        fields.into_iter().filter(|(standing, _)| is_taken(standing)).map(|(_, change)| change).collect()
    }

    pub fn has_edits(&self) -> bool {
        !self.edits.is_empty()
    }

    /// Adds the edits to the journal as one step, which one undo takes back.
    pub fn record(&self, project: &Project) -> Result<()> {
        if self.has_edits() { project.journal()?.append(&annotator(None), self.edits.clone()) } else { Ok(()) }
    }
}

#[derive(PartialEq)]
enum Standing {
    Same,
    FileChanged,
    ProjectChanged,
    BothChanged,
}

impl Standing {
    fn of<T: PartialEq>(exported: T, file: T, project: T) -> Self {
        match (file == exported, project == exported) {
            _ if file == project => Self::Same,
            (true, _) => Self::ProjectChanged,
            (false, true) => Self::FileChanged,
            (false, false) => Self::BothChanged,
        }
    }
}

impl fmt::Display for Returned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = |edit: &Edit| match edit.change {
            Change::Label(_) => "label",
            Change::Heard(_) => "heard phone",
            Change::Tone(_) => "heard tone",
            Change::Note(_) => "note",
            Change::Span(_) | Change::Prompt(_) => "moved phone",
        };
        let counts = self.edits.iter().map(noun).counts().into_iter().sorted();
        let edits = counts.map(|(noun, count)| counted(count, noun)).join(", ");
        let source = self.source.display();
        match edits.as_str() {
            "" => write!(f, "{source} is an export of this project, with no new edits.")?,
            _ => write!(f, "{source} is an export of this project, with new edits: {edits}.")?,
        }
        if self.overruled > 0 {
            write!(
                f,
                "\nThe file overrules {} changed in the project since the export.",
                counted(self.overruled, "value")
            )?;
        }
        if self.kept > 0 {
            write!(f, "\nThe project keeps {} changed there since the export.", counted(self.kept, "value"))?;
        }
        Ok(())
    }
}
