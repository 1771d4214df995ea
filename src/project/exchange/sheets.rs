//! The formats with one row per phone, and reading them back.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use itertools::Itertools;
use polars::prelude::*;

use super::counted;
use super::key::{Key, milliseconds};
use super::returned::Row;
use super::snapshot::{KEY, NOTE, Snapshot, VERDICT};
use crate::corpus::Label;
use crate::error::{AtPath, Fault};
use crate::formats::table::{self, Field};
use crate::formats::text::Encoding;
use crate::formats::{arff, ctm};
use crate::progress::Progress;
use crate::segments::schema::Column;
use crate::segments::{Segments, schema};
use crate::{Error, Result, storage};

/// A workbook is built in memory.
const MAX_XLSX_CELLS: usize = 20_000_000;
const ARFF_MARK: &str = "% Exported by articula.";
const PROGRESS_STEP: usize = 1024;

/// What an annotator looks at comes first.
const LEADING: [&str; 13] = [
    Column::Utterance.name(),
    Column::Speaker.name(),
    Column::Split.name(),
    Column::Position.name(),
    Column::Word.name(),
    Column::Phone.name(),
    Column::Label.name(),
    Column::Heard.name(),
    Column::HeardTone.name(),
    NOTE,
    Column::Start.name(),
    Column::End.name(),
    VERDICT,
];

const LABELS: [Label; 3] = [Label::Correct, Label::Incorrect, Label::Unsure];

/// The frame in the order of its columns in a file, with a key for each row.
fn keyed(snapshot: &Snapshot) -> Result<DataFrame> {
    let mut keys = Vec::with_capacity(snapshot.segments.len());
    for (name, rows) in snapshot.segments.utterance_rows()? {
        keys.extend(snapshot.keys(name, rows)?.iter().map(Key::to_string));
    }
    let place = |column: &polars::prelude::Column| {
        let name = column.name().as_str();
        (schema::is_score(name), LEADING.iter().position(|&leading| leading == name).unwrap_or(LEADING.len()))
    };
    let columns =
        snapshot.segments.frame().columns().iter().filter(|column| column.name() != Column::Stamp.name()).cloned();
    let columns = columns.sorted_by_key(place).chain([polars::prelude::Column::new(KEY.into(), keys)]);
    Ok(DataFrame::new(snapshot.segments.len(), columns.collect())?)
}

enum Cells {
    Text(StringChunked),
    /// With the factor that rounds them.
    Numbers(Float32Chunked, f64),
}

struct Sheet {
    header: Vec<String>,
    columns: Vec<Cells>,
    rows: usize,
}

impl Sheet {
    fn new(frame: &DataFrame) -> Result<Self> {
        let cells = |column: &polars::prelude::Column| {
            let is_time = [Column::Start, Column::End].map(Column::name).contains(&column.name().as_str());
            Ok(match column.str() {
                Ok(text) => Cells::Text(text.clone()),
                Err(_) => {
                    Cells::Numbers(column.cast(&DataType::Float32)?.f32()?.clone(), if is_time { 1e3 } else { 1e6 })
                }
            })
        };
        Ok(Self {
            header: frame.columns().iter().map(|column| column.name().to_string()).collect(),
            columns: frame.columns().iter().map(cells).collect::<Result<_>>()?,
            rows: frame.height(),
        })
    }

    fn fields<'a>(&'a self, progress: &'a dyn Progress) -> impl Iterator<Item = impl Iterator<Item = Field<'a>>> {
        progress.start("Exporting", self.rows.div_ceil(PROGRESS_STEP) as u64);
        (0..self.rows).map(move |row| {
            if row % PROGRESS_STEP == 0 {
                // Stopping here would leave a short file that looks whole, so cancelling waits for the end.
                progress.advance(1).ok();
            }
            self.columns.iter().map(move |cells| match cells {
                Cells::Text(text) => text.get(row).map_or(Field::Empty, Field::Text),
                Cells::Numbers(numbers, factor) => (numbers.get(row).filter(|number| number.is_finite()))
                    .map_or(Field::Empty, |number| Field::Number((f64::from(number) * factor).round() / factor)),
            })
        })
    }
}

pub fn csv(snapshot: &Snapshot, out: &Path, progress: &dyn Progress) -> Result<usize> {
    let table = Sheet::new(&keyed(snapshot)?)?;
    storage::replace_with(out, |file| table::write_csv(file, &table.header, table.fields(progress)).at(out))?;
    Ok(table.rows)
}

pub fn xlsx(snapshot: &Snapshot, out: &Path, progress: &dyn Progress) -> Result<usize> {
    let (rows, width) = snapshot.segments.frame().shape();
    if rows > table::MAX_XLSX_ROWS || rows * width > MAX_XLSX_CELLS {
        let limits = format!("{} rows and {MAX_XLSX_CELLS} cells", table::MAX_XLSX_ROWS);
        let fault =
            Fault::new(format!("{rows} rows of {width} columns are too many for a workbook; the limits are {limits}"));
        return Err(fault.fix("narrow it with --split or --speaker, or export csv or parquet").into());
    }
    let table = Sheet::new(&keyed(snapshot)?)?;
    let labels = table.header.iter().position(|name| name == Column::Label.name()).unwrap_or(0) as u16;
    let bytes = table::write_xlsx(&table.header, table.fields(progress), (labels, &LABELS.map(Label::name)));
    storage::replace(out, &bytes.map_err(Error::internal)?)?;
    Ok(rows)
}

pub fn parquet(snapshot: &Snapshot, out: &Path) -> Result<usize> {
    Segments::new(keyed(snapshot)?, snapshot.segments.priors().clone()).write(out)?;
    Ok(snapshot.segments.len())
}

/// Leaves out what would give the class away. An unsure label is a missing one.
pub fn arff(snapshot: &Snapshot, out: &Path, progress: &dyn Progress) -> Result<usize> {
    let segments = &snapshot.segments;
    let names = [Column::Utterance, Column::Speaker, Column::Split, Column::Position, Column::Phone].map(Column::name);
    let mut frame = segments.frame().select(names.into_iter().chain(segments.score_names()))?;
    let classes = [Label::Correct, Label::Incorrect].map(Label::name);
    let labels = segments.text(Column::Label)?.iter().map(|label| label.filter(|label| classes.contains(label)));
    frame.with_column(StringChunked::from_iter_options(Column::Label.into(), labels).into_column())?;
    let table = Sheet::new(&frame)?;
    let pack = snapshot.project.pack();
    let relation = pack.name.clone() + if snapshot.is_simulated() { " with simulated errors" } else { "" };
    // Weka compares headers, so two exports of a project declare their phones and classes alike.
    let attributes = table.header.iter().zip(&table.columns).map(|(name, cells)| {
        let values = match (name.as_str(), cells) {
            ("label", _) => Some(classes.into()),
            ("phone", _) => Some(pack.phones.iter().map(|phone| phone.name.as_str()).collect()),
            (_, Cells::Text(text)) => Some(text.iter().flatten().unique().collect()),
            (_, Cells::Numbers(..)) => None,
        };
        arff::Declaration { name, values }
    });
    storage::replace_with(out, |file| {
        writeln!(file, "{ARFF_MARK}").at(out)?;
        arff::write(file, &relation, &attributes.collect_vec(), table.fields(progress)).at(out)
    })?;
    Ok(table.rows)
}

/// The confidence column carries the label.
pub fn ctm(snapshot: &Snapshot, out: &Path, progress: &dyn Progress) -> Result<usize> {
    let mut written = 0;
    storage::replace_with(out, |file| {
        for (name, rows) in snapshot.segments.utterance_rows()? {
            for Key { phone, values, .. } in snapshot.keys(name, rows)? {
                let Some((start, end)) = values.times.filter(|(start, end)| start <= end) else { continue };
                let confidence = match values.label {
                    Some(Label::Correct) => 1.0,
                    Some(Label::Incorrect) => 0.0,
                    _ => 0.5,
                };
                let [start, length] = [start, end - start].map(|time| time as f64 / 1000.0);
                file.write_all(ctm::write_line(name, start, length, &phone, confidence).as_bytes()).at(out)?;
                written += 1;
            }
        }
        match written {
            0 => {
                Err(Fault::new("no phone has times").fix("run `articula score` first, or choose another format").into())
            }
            _ => Ok(()),
        }
    })?;
    if written < snapshot.segments.len() {
        progress.note(&format!("left out {} without times", counted(snapshot.segments.len() - written, "phone")));
    }
    Ok(written)
}

/// Whether the file is an ARFF export, which has no keys.
pub fn is_exported_arff(path: &Path) -> bool {
    let mut opening = [0; ARFF_MARK.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut opening)).is_ok() && opening == ARFF_MARK.as_bytes()
}

/// The columns that come back, as text.
const READ: [&str; 9] = [
    KEY,
    Column::Phone.name(),
    Column::Position.name(),
    Column::Label.name(),
    Column::Heard.name(),
    Column::HeardTone.name(),
    NOTE,
    Column::Start.name(),
    Column::End.name(),
];

/// The rows of an exported table; `None` for any other file.
pub fn read(bytes: &[u8], encoding: &'static Encoding) -> Option<Vec<Result<Row, Fault>>> {
    if bytes.starts_with(b"PAR1") {
        let segments = Segments::from_bytes(bytes).ok()?;
        let columns = READ.map(|name| segments.frame().column(name).and_then(|it| it.cast(&DataType::String)).ok());
        let cells = |index| columns.each_ref().map(|it| Some(it.as_ref()?.str().ok()?.get(index).unwrap_or_default()));
        return rows((0..segments.len()).map(|index| (index + 1, cells(index))));
    }
    let is_header = |cells: &[String]| cells.iter().any(|cell| table::plain_name(cell) == KEY);
    // Saved in another encoding, an export must still be told from a new source, which would replace the corpus.
    let (table, faults) = match table::read_rows(bytes, encoding, &is_header) {
        Ok(read) => read,
        Err(fault) => return Key::is_in(bytes).then(|| vec![Err(fault)]),
    };
    let columns = READ.map(|name| table.column(&[name]));
    if columns[0].is_none() && [NOTE, Column::SourceLabel.name()].iter().all(|name| table.column(&[name]).is_some()) {
        let fault = Fault::new(format!("this export has lost its column \"{KEY}\", which shows what was edited"));
        return Some(vec![Err(fault.fix("restore the column, or import the table into a new project"))]);
    }
    let cells = |index| columns.map(|column| Some(table.cell(index, column?)));
    let rows = rows((0..table.rows()).map(|index| (table.line(index), cells(index))))?;
    Some(faults.into_iter().map(Err).chain(rows).collect())
}

fn rows<'a>(lines: impl Iterator<Item = (usize, [Option<&'a str>; 9])> + Clone) -> Option<Vec<Result<Row, Fault>>> {
    lines.clone().find_map(|(_, cells)| Key::parse(cells[0]?))?;
    Some(lines.map(|(line, cells)| row(line, cells).map_err(|fault| fault.at_line(line))).collect())
}

fn row(line: usize, cells: [Option<&str>; 9]) -> Result<Row, Fault> {
    let [key, phone, position, label, heard, tone, note, start, end] = cells.map(|cell| cell.map(table::unguard));
    let key = key.and_then(Key::parse).ok_or_else(|| {
        Fault::new("the row's key is missing or changed").fix("restore it, or delete the row; rows cannot be added")
    })?;
    let is_other_position = position.and_then(table::number).is_some_and(|number| number != key.position as f64);
    if is_other_position || phone.is_some_and(|phone| !phone.eq_ignore_ascii_case(&key.phone)) {
        let fault = Fault::new(format!("the row's key is that of \"{}\" at position {}", key.phone, key.position));
        return Err(fault.fix("sort whole rows only, and write a phone that you heard under `heard`"));
    }
    let time = |cell: &str| match table::number(cell) {
        _ if table::is_missing(cell) => Ok(None),
        Some(seconds) if seconds.is_finite() => Ok(Some(milliseconds(seconds))),
        _ => Err(Fault::new(format!("\"{cell}\" is not a time in seconds"))),
    };
    let (old_start, old_end) = key.values.times.unzip();
    let times = match (start.map_or(Ok(old_start), time)?, end.map_or(Ok(old_end), time)?) {
        (Some(_), None) | (None, Some(_)) => {
            return Err(Fault::new("a phone needs both a start and an end, or neither"));
        }
        (start, end) => start.zip(end),
    };
    let [label, heard, tone, note] = [label, heard, tone, note].map(|cell| cell.map(str::to_owned));
    Ok(Row { key, line, label, heard, tone, note, times })
}
