//! The formats with one row per phone, and reading them back.

use std::fs::File;
use std::io::{Cursor, Read, Write};
use std::path::Path;

use itertools::Itertools;
use polars::prelude::*;
use rayon::prelude::*;
use strum::VariantArray;

use super::Destination;
use super::file::{ExportedFile, Row};
use super::key::Key;
use super::snapshot::{DETECTOR_SCORE, DOUBTFUL, KEY, PREDICTED, Snapshot, VERDICT};
use crate::corpus::{ErrorKind, Label, UNNAMED_PHONE};
use crate::error::{Fault, counted};
use crate::formats::table::{self, Field};
use crate::formats::text::Encoding;
use crate::formats::{arff, ctm, parquet};
use crate::progress::Progress;
use crate::project::journal::identity::milliseconds;
use crate::segments::schema::{Column, Score};
use crate::segments::{Segments, schema};
use crate::{Error, Result};

/// A workbook is built in memory.
const MAX_XLSX_CELLS: usize = 20_000_000;
const ARFF_MARK: &str = "% Exported by articula.";
/// Rows are written, and counted as progress, so many at a time.
const BLOCK_ROWS: usize = 1024;
/// So many blocks of a CSV file are in memory for each thread.
const BLOCKS_PER_THREAD: usize = 8;

/// What an annotator looks at comes first.
const LEADING: [&str; 18] = [
    Column::Utterance.name(),
    Column::Speaker.name(),
    Column::Split.name(),
    Column::Position.name(),
    Column::Word.name(),
    Column::Phone.name(),
    Column::Label.name(),
    Column::Heard.name(),
    Column::HeardTone.name(),
    Column::Error.name(),
    Column::InsertedBefore.name(),
    Column::InsertedAfter.name(),
    Column::Note.name(),
    Column::Start.name(),
    Column::End.name(),
    VERDICT,
    DOUBTFUL,
    PREDICTED,
];

/// The frame in the order of its columns in a file, with a key for each row.
fn keyed(snapshot: &Snapshot) -> Result<DataFrame> {
    let keys_of = |utterance| Ok(snapshot.keys(utterance)?.iter().map(Key::to_string).collect_vec());
    let keys = snapshot.utterances.par_iter().map(keys_of).collect::<Result<Vec<_>>>()?;
    let keys = keys.into_iter().flatten().collect_vec();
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
    /// The user's own, which are written as they came.
    Exact(Float64Chunked),
}

struct Sheet {
    header: Vec<String>,
    columns: Vec<Cells>,
    rows: usize,
}

impl Sheet {
    fn new(frame: &DataFrame) -> Result<Self> {
        let cells = |column: &polars::prelude::Column| {
            let factor = match (column.name().parse(), Score::parse(column.name())) {
                (Ok(Column::Start | Column::End), _) => 1e3,
                (_, Some(Score::Measure(measure))) => 1e2 * f64::from(measure.shown_unit().1),
                _ => 1e6,
            };
            Ok(match column.dtype() {
                DataType::String | DataType::Boolean => Cells::Text(column.cast(&DataType::String)?.str()?.clone()),
                DataType::Int64 | DataType::Float64 => Cells::Exact(column.cast(&DataType::Float64)?.f64()?.clone()),
                _ => Cells::Numbers(column.cast(&DataType::Float32)?.f32()?.clone(), factor),
            })
        };
        Ok(Self {
            header: frame.columns().iter().map(|column| column.name().to_string()).collect(),
            columns: frame.columns().iter().map(cells).collect::<Result<_>>()?,
            rows: frame.height(),
        })
    }

    fn fields<'a>(&'a self, progress: &'a dyn Progress) -> impl Iterator<Item = impl Iterator<Item = Field<'a>>> {
        self.start(progress).flat_map(|first| self.block(first, progress))
    }

    /// The first row of each block.
    fn start(&self, progress: &dyn Progress) -> impl Iterator<Item = usize> + use<> {
        progress.start("Exporting", self.rows.div_ceil(BLOCK_ROWS) as u64);
        (0..self.rows).step_by(BLOCK_ROWS)
    }

    fn block(&self, first: usize, progress: &dyn Progress) -> impl Iterator<Item = impl Iterator<Item = Field<'_>>> {
        // Stopping here would leave a short file that looks whole, so cancelling waits for the end.
        progress.advance(1).ok();
        (first..self.rows.min(first + BLOCK_ROWS)).map(move |row| {
            self.columns.iter().map(move |cells| match cells {
                Cells::Text(text) => text.get(row).map_or(Field::Empty, Field::Text),
                Cells::Exact(numbers) => numbers.get(row).map_or(Field::Empty, Field::Number),
                Cells::Numbers(numbers, factor) => (numbers.get(row).filter(|number| number.is_finite()))
                    .map_or(Field::Empty, |number| Field::Number((f64::from(number) * factor).round() / factor)),
            })
        })
    }
}

pub fn csv(out: Destination, snapshot: &Snapshot, progress: &dyn Progress) -> Result<usize> {
    let table = Sheet::new(&keyed(snapshot)?)?;
    let text = |&first: &usize| {
        let mut text = Vec::new();
        table::append_csv(&mut text, table.block(first, progress)).map(|()| text)
    };
    out.write(|file| {
        table::write_csv(&mut *file, &table.header, None::<[Field; 0]>)?;
        for blocks in table.start(progress).collect_vec().chunks(BLOCKS_PER_THREAD * rayon::current_num_threads()) {
            blocks.par_iter().map(text).collect::<Vec<_>>().into_iter().try_for_each(|text| file.write_all(&text?))?;
        }
        Ok(())
    })?;
    Ok(table.rows)
}

pub fn xlsx(out: Destination, snapshot: &Snapshot, progress: &dyn Progress) -> Result<usize> {
    let (rows, width) = snapshot.segments.frame().shape();
    if rows > table::MAX_XLSX_ROWS || rows * width > MAX_XLSX_CELLS {
        let limits = format!("{} rows and {MAX_XLSX_CELLS} cells", table::MAX_XLSX_ROWS);
        let fault =
            Fault::new(format!("{rows} rows of {width} columns are too many for a workbook; the limits are {limits}"));
        return Err(fault.fix("narrow it with --split or --speaker, or export csv or parquet").into());
    }
    let table = Sheet::new(&keyed(snapshot)?)?;
    let labels = table.header.iter().position(|name| name == Column::Label.name()).unwrap_or(0) as u16;
    let choices = Vec::from_iter(Label::VARIANTS.iter().map(|label| label.name()));
    let bytes = table::write_xlsx(&table.header, table.fields(progress), (labels, &choices));
    out.write_bytes(bytes.map_err(Error::internal)?)?;
    Ok(rows)
}

pub fn parquet(out: Destination, snapshot: &Snapshot) -> Result<usize> {
    let table = Segments::new(keyed(snapshot)?, snapshot.segments.priors().clone());
    out.write(|file| table.encode(file).map_err(std::io::Error::other))?;
    Ok(snapshot.segments.len())
}

/// An unsure label is a missing one. So is what describes an error, on every other phone, which keeps a tree from
/// learning the class from it.
pub fn arff(out: Destination, snapshot: &Snapshot, progress: &dyn Progress) -> Result<usize> {
    use Column::{Error, Heard, InsertedAfter, InsertedBefore, Phone, Position, Simulated, Speaker, Split, Utterance};
    let segments = &snapshot.segments;
    let described = [Utterance, Speaker, Split, Position, Heard, Error, InsertedBefore, InsertedAfter].into_iter();
    let described = described.chain(snapshot.is_simulated().then_some(Simulated)).chain([Phone]).map(|it| it.name());
    let covariates = snapshot.covariates.iter().map(|column| column.name().as_str());
    let mut frame = segments.frame().select(described.chain(covariates).chain(segments.score_names()))?;
    let classes = [Label::Correct, Label::Incorrect].map(Label::name);
    let labels = segments.text(Column::Label)?.iter().map(|label| label.filter(|label| classes.contains(label)));
    frame.with_column(StringChunked::from_iter_options(Column::Label.into(), labels).into_column())?;
    let table = Sheet::new(&frame)?;
    let pack = snapshot.corpus.pack();
    let relation = pack.name.clone() + if snapshot.is_simulated() { " with simulated errors" } else { "" };
    // Weka compares headers, so two exports of a project declare their phones, covariates and classes alike.
    let attributes = table.header.iter().zip(&table.columns).map(|(name, cells)| {
        let whole = snapshot.covariates.iter().find(|column| column.name() == name).and_then(|it| it.str().ok());
        let values = match (name.parse(), cells) {
            (Ok(Column::Label), _) => Some(classes.into()),
            (Ok(Phone | Heard), _) => Some(pack.phones.iter().map(|phone| phone.name.as_str()).collect()),
            (Ok(Error), _) => Some(ErrorKind::VARIANTS.iter().map(|kind| kind.name()).collect()),
            // A declaration needs at least one value.
            (Ok(InsertedBefore | InsertedAfter), Cells::Text(text)) => {
                Some(text.iter().flatten().chain([UNNAMED_PHONE]).unique().collect())
            }
            (_, Cells::Text(text)) => Some(whole.unwrap_or(text).iter().flatten().unique().collect()),
            (_, Cells::Numbers(..) | Cells::Exact(_)) => None,
        };
        arff::Declaration { name, values }
    });
    out.write(|file| {
        writeln!(file, "{ARFF_MARK}")?;
        arff::write(file, &relation, &attributes.collect_vec(), table.fields(progress))
    })?;
    Ok(table.rows)
}

/// The confidence column carries the label.
pub fn ctm(out: Destination, snapshot: &Snapshot, progress: &dyn Progress) -> Result<usize> {
    let mut lines = Vec::new();
    for utterance in &snapshot.utterances {
        for Key { phone, values, .. } in snapshot.keys(utterance)? {
            let Some((start, end)) = values.times.filter(|(start, end)| start <= end) else { continue };
            let confidence = match values.label {
                Some(Label::Correct) => 1.0,
                Some(Label::Incorrect) => 0.0,
                _ => 0.5,
            };
            let [start, length] = [start, end - start].map(|time| time as f64 / 1000.0);
            lines.push(ctm::write_line(&snapshot.utterance(utterance.0).id, start, length, &phone, confidence));
        }
    }
    if lines.is_empty() {
        return Err(Error::Stale(
            Fault::new("no phone has times").fix("run `articula score` first, or choose another format"),
        ));
    }
    out.write_bytes(lines.concat().into())?;
    let written = lines.len();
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
const READ: [&str; 12] = [
    KEY,
    Column::Phone.name(),
    Column::Position.name(),
    Column::Label.name(),
    Column::Heard.name(),
    Column::HeardTone.name(),
    Column::Error.name(),
    Column::InsertedBefore.name(),
    Column::InsertedAfter.name(),
    Column::Note.name(),
    Column::Start.name(),
    Column::End.name(),
];

/// `None` for a file that is no exported table.
pub fn read(bytes: &[u8], encoding: &'static Encoding) -> Option<ExportedFile> {
    if bytes.starts_with(parquet::MAGIC) {
        return read_parquet(bytes);
    }
    let is_header = |cells: &[String]| cells.iter().any(|cell| table::plain_name(cell) == KEY);
    // Saved in another encoding, an export must still be told from a new source, which would replace the corpus.
    let (table, faults) = match table::read_rows(bytes, encoding, &is_header) {
        Ok(read) => read,
        Err(fault) => return Key::is_in(bytes).then(|| ExportedFile::damaged(fault)),
    };
    let columns = READ.map(|name| table.column(&[name]));
    if columns[0].is_none() && [Column::Note, Column::SourceLabel].iter().all(|it| table.column(&[it.name()]).is_some())
    {
        let fault = Fault::new(format!("this export has lost its column \"{KEY}\", which shows what was edited"));
        return Some(ExportedFile::damaged(fault.fix("restore the column, or import the table into a new project")));
    }
    let cells = |index| columns.map(|column| Some(table.cell(index, column?)));
    let rows = rows((0..table.rows()).map(|index| (table.line(index), cells(index))))?;
    let is_used =
        |&(column, name): &(usize, &String)| !name.is_empty() || table.cells(column).any(|cell| !cell.is_empty());
    let mut additions = added_columns(table.header.iter().enumerate().filter(is_used).map(|(_, name)| name.as_str()));
    additions.extend((table.header_line > 1).then(|| "lines above the header".to_owned()));
    additions.extend((count_sheets(bytes) > 1).then(|| "a second sheet".to_owned()));
    Some(ExportedFile { rows: faults.into_iter().map(Err).chain(rows).collect(), additions, ..ExportedFile::default() })
}

fn read_parquet(bytes: &[u8]) -> Option<ExportedFile> {
    let frame = parquet::read_frame(Cursor::new(bytes), |_| true).ok()?.frame;
    let columns = READ.map(|name| frame.column(name).and_then(|it| it.cast(&DataType::String)).ok());
    let cells = |index| columns.each_ref().map(|it| Some(it.as_ref()?.str().ok()?.get(index).unwrap_or_default()));
    let rows = rows((0..frame.height()).map(|index| (index + 1, cells(index))))?;
    let additions = added_columns(frame.columns().iter().map(|column| column.name().as_str()));
    Some(ExportedFile { rows, additions, ..ExportedFile::default() })
}

/// The columns that no export has, and second ones of a name.
fn added_columns<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let is_exported = |name: &str| {
        let is_detector = name.strip_prefix(DETECTOR_SCORE).is_some_and(|it| crate::detectors::named(it).is_some());
        name.parse::<Column>().is_ok()
            || Score::parse(name).is_some()
            || is_detector
            || [KEY, VERDICT, DOUBTFUL, PREDICTED].contains(&name)
    };
    let mut seen = std::collections::HashSet::new();
    let is_read = |name: &str| READ.map(table::plain_name).contains(&table::plain_name(name));
    let added = names.filter(|name| !(is_exported(&name.to_lowercase()) || is_read(name)) || !seen.insert(*name));
    added.map(self::added).collect()
}

pub fn added(column: &str) -> String {
    format!("the column \"{column}\"")
}

fn count_sheets(bytes: &[u8]) -> usize {
    use calamine::Reader;
    let workbook = table::is_workbook(bytes).then(|| calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).ok());
    workbook.flatten().map_or(1, |workbook| workbook.sheet_names().len())
}

fn rows<'a>(
    lines: impl Iterator<Item = (usize, [Option<&'a str>; READ.len()])> + Clone,
) -> Option<Vec<Result<Row, Fault>>> {
    lines.clone().find_map(|(_, cells)| Key::parse(cells[0]?))?;
    Some(lines.map(|(line, cells)| row(line, cells).map_err(|fault| fault.at_line(line))).collect())
}

fn row(line: usize, cells: [Option<&str>; READ.len()]) -> Result<Row, Fault> {
    let [key, phone, position, label, heard, tone, error, before, after, note, start, end] =
        cells.map(|cell| cell.map(table::unguard));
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
    let [label, heard, tone, error, before, after, note] =
        [label, heard, tone, error, before, after, note].map(|cell| cell.map(str::to_owned));
    Ok(Row { key, line, label, heard, error, inserted: [before, after], tone, note, times })
}
