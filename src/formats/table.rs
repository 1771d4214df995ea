//! CSV, TSV and spreadsheets as people save them: any common separator, a title above the header, empty rows.

mod delimited;
mod numbers;
mod write;

use std::io::Cursor;

use calamine::{Data, Reader};

pub use numbers::{Cells, is_missing, number};
pub use write::{Field, MAX_XLSX_ROWS, guard, unguard, write_csv, write_xlsx};

use super::text::{self, Encoding};
use crate::error::Fault;
use crate::limits::{MAX_FILE_BYTES, MAX_TABLE_CELLS, MAX_TABLE_COLUMNS};

/// The header is sought in this many rows.
const OPENING_ROWS: usize = 50;

#[derive(Debug, Clone, Default)]
pub struct Table {
    /// Trimmed; a column may have an empty name.
    pub header: Vec<String>,
    pub header_line: usize,
    columns: Vec<Column>,
    lines: Vec<u32>,
    /// Spreadsheets separate cells with semicolons where the decimal mark is a comma.
    has_semicolons: bool,
}

/// The cells' text end to end, so that a million rows cost no million allocations.
#[derive(Debug, Clone, Default)]
struct Column {
    text: String,
    ends: Vec<u32>,
}

/// Tells a header from a title by its cells.
pub type IsHeader<'a> = &'a dyn Fn(&[String]) -> bool;

/// Reads a table in which every row must fit the header. Of a workbook, it takes the first sheet that has one.
pub fn read(bytes: &[u8], encoding: &'static Encoding) -> Result<Table, Fault> {
    let (table, faults) = read_rows(bytes, encoding, &|_| false)?;
    faults.into_iter().next().map_or(Ok(table), Err)
}

/// Reads the rows that fit the header, and a fault for each of the others.
pub fn read_rows(bytes: &[u8], encoding: &'static Encoding, is_header: IsHeader) -> Result<(Table, Vec<Fault>), Fault> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(Fault::new(format!("the table is larger than {} GiB", MAX_FILE_BYTES >> 30))
            .fix("divide it, or save it as Parquet"));
    }
    let builder = if is_workbook(bytes) {
        workbook(bytes, is_header)?
    } else {
        delimited::read(&text::decode(bytes, encoding)?, is_header)?
    };
    if builder.table.header.is_empty() {
        return Err(Fault::new("the table is empty").fix("give it a header and at least one row"));
    }
    Ok((builder.table, builder.faults))
}

/// Whether the bytes begin as xlsx, ods and xls files do.
pub fn is_workbook(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0")
}

fn workbook<'a>(bytes: &[u8], is_header: IsHeader<'a>) -> Result<Builder<'a>, Fault> {
    let damaged =
        |cause| Fault::new(format!("the workbook cannot be read ({cause})")).fix("save it again as xlsx or CSV");
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(damaged)?;
    let mut first = Builder::new(is_header, false);
    for name in book.sheet_names() {
        let sheet = book.worksheet_range(&name).map_err(damaged)?;
        let first_line = sheet.start().map_or(0, |(row, _)| row as usize) + 1;
        let mut builder = Builder::new(is_header, false);
        for (line, row) in (first_line..).zip(sheet.rows()) {
            let cells: Vec<String> = row.iter().map(Data::to_string).collect();
            builder.push(line, cells.iter().map(String::as_str))?;
        }
        builder.settle()?;
        if is_header(&builder.table.header) {
            return Ok(builder);
        }
        // A cover sheet has no table of several columns.
        if first.table.header.len() < 2 || first.table.rows() == 0 {
            first = builder;
        }
    }
    Ok(first)
}

/// Takes rows one by one, and finds the header among the first.
struct Builder<'a> {
    table: Table,
    faults: Vec<Fault>,
    is_header: IsHeader<'a>,
    opening: Vec<(usize, Vec<String>)>,
    /// Columns before the table's first, where it does not start at the edge.
    margin: usize,
    /// Editors drop tabs at the end of a line, and sheets have no short rows; a short CSV row is damaged.
    pads_rows: bool,
    follows_gap: bool,
}

fn filled(cells: &[String]) -> usize {
    cells.iter().filter(|cell| !cell.is_empty()).count()
}

impl<'a> Builder<'a> {
    fn new(is_header: IsHeader<'a>, has_semicolons: bool) -> Self {
        let table = Table { has_semicolons, ..Table::default() };
        Self {
            table,
            faults: Vec::new(),
            is_header,
            opening: Vec::new(),
            margin: 0,
            pads_rows: true,
            follows_gap: false,
        }
    }

    fn push<'c>(&mut self, line: usize, cells: impl Iterator<Item = &'c str> + Clone) -> Result<(), Fault> {
        let cells = cells.map(str::trim);
        if !self.table.header.is_empty() {
            return self.add_row(line, cells);
        }
        let cells: Vec<String> = cells.take(MAX_TABLE_COLUMNS + 1).map(String::from).collect();
        if cells.len() > MAX_TABLE_COLUMNS {
            return Err(Fault::new(format!("the table has more than {MAX_TABLE_COLUMNS} columns")).at_line(line));
        }
        if filled(&cells) > 0 || self.opening.last().is_some_and(|(_, last)| filled(last) > 0) {
            self.opening.push((line, cells));
        }
        if self.opening.len() == OPENING_ROWS { self.settle() } else { Ok(()) }
    }

    /// Chooses the header among the rows so far, unless that is done.
    fn settle(&mut self) -> Result<(), Fault> {
        let rows = std::mem::take(&mut self.opening);
        let named = rows.iter().position(|(_, cells)| (self.is_header)(cells));
        let Some(header) = named.or_else(|| likeliest_header(&rows)) else { return Ok(()) };
        let width = rows[header].1.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let is_unused = |column: &usize| {
            rows[header].1[*column].is_empty()
                && rows[header..].iter().all(|(_, it)| filled(it) < 2 || it.get(*column).is_none_or(String::is_empty))
        };
        self.margin = (0..width).take_while(is_unused).count();
        (self.table.header_line, self.table.header) = (rows[header].0, rows[header].1[self.margin..width].to_vec());
        self.table.columns = vec![Column::default(); self.table.header.len()];
        rows[header + 1..].iter().try_for_each(|(line, cells)| self.add_row(*line, cells.iter().map(String::as_str)))
    }

    fn add_row<'c>(&mut self, line: usize, cells: impl Iterator<Item = &'c str> + Clone) -> Result<(), Fault> {
        let (width, cells) = (self.table.header.len(), cells.skip(self.margin));
        let mut texts = cells.clone().filter(|cell| !cell.is_empty());
        let Some(first) = texts.next() else {
            self.follows_gap = true;
            return Ok(());
        };
        let follows_gap = std::mem::take(&mut self.follows_gap);
        let is_remark = width > 1 && (first.starts_with('#') || follows_gap && width > 2) && texts.next().is_none();
        if is_remark || width > 1 && cells.clone().take(width).eq(&self.table.header) {
            return Ok(());
        }
        if (self.table.rows() + 1) * width > MAX_TABLE_CELLS {
            return Err(Fault::new(format!("the table has more than {MAX_TABLE_CELLS} cells")).at_line(line));
        }
        let (mut count, mut overflows) = (0, false);
        for cell in cells {
            match self.table.columns.get_mut(count) {
                Some(column) => column.push(cell),
                None => overflows |= !cell.is_empty(),
            }
            count += 1;
        }
        if overflows || count < width && !self.pads_rows {
            let rows = self.table.rows();
            self.table.columns.iter_mut().take(count).for_each(|column| column.truncate(rows));
            let fault = Fault::new(format!("the row has {count} cells and the header has {width}")).at_line(line);
            self.faults
                .push(fault.fix("give the row one cell per column, with quotes around a cell that holds a separator"));
            return Ok(());
        }
        self.table.columns.iter_mut().skip(count).for_each(|column| column.push(""));
        self.table.lines.push(line as u32);
        Ok(())
    }
}

/// The first row that is about as full as most rows are: a title is emptier.
fn likeliest_header(rows: &[(usize, Vec<String>)]) -> Option<usize> {
    let body = &rows[rows.iter().position(|(_, cells)| filled(cells) > 1).unwrap_or(0)..];
    let mut counts: Vec<usize> = body.iter().map(|(_, cells)| filled(cells)).filter(|&count| count > 0).collect();
    counts.sort_unstable();
    let usual = *counts.get(counts.len() / 2)?;
    // Data frames are saved with a nameless first column.
    let is_full = |cells: &[String]| filled(cells) > 0 && filled(cells) + usize::from(cells[0].is_empty()) >= usual;
    let full = rows.iter().position(|(_, cells)| is_full(cells))?;
    // A row with numbers right under a row of words is data, which has more cells than its header.
    let has_number = |cells: &[String]| cells.iter().any(|cell| number(cell).is_some());
    let above = full.checked_sub(1).filter(|&above| filled(&rows[above].1) > 1 && !has_number(&rows[above].1));
    Some(above.filter(|_| has_number(&rows[full].1)).unwrap_or(full))
}

impl Column {
    fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.ends.push(self.text.len() as u32);
    }

    fn truncate(&mut self, rows: usize) {
        self.ends.truncate(rows);
        self.text.truncate(self.ends.last().map_or(0, |&end| end as usize));
    }
}

/// A column's name without case, spaces and punctuation, so that `Speaker ID` is `speaker_id`.
pub fn plain_name(name: &str) -> String {
    name.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Table {
    /// A table without columns, for a format that is read column by column. `lines` has one entry per row.
    pub fn with_lines(lines: impl Iterator<Item = usize>) -> Self {
        Self { lines: lines.map(|line| line as u32).collect(), ..Self::default() }
    }

    /// Adds a column, which must have one cell per row.
    pub fn add_column(&mut self, name: &str, cells: impl Iterator<Item = impl AsRef<str>>) {
        let mut column = Column::default();
        cells.for_each(|cell| column.push(cell.as_ref().trim()));
        assert_eq!(column.ends.len(), self.rows());
        self.header.push(name.trim().to_owned());
        self.columns.push(column);
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// The row's line in the file, counted from 1.
    pub fn line(&self, row: usize) -> usize {
        self.lines[row] as usize
    }

    /// Trimmed; empty where the cell is.
    pub fn cell(&self, row: usize, column: usize) -> &str {
        let Column { text, ends } = &self.columns[column];
        &text[row.checked_sub(1).map_or(0, |above| ends[above] as usize)..ends[row] as usize]
    }

    pub fn cells(&self, column: usize) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.rows()).map(move |row| self.cell(row, column))
    }

    /// The column with the first of these names that the header has, compared by [`plain_name`].
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        let header: Vec<String> = self.header.iter().map(|name| plain_name(name)).collect();
        names.iter().map(|name| plain_name(name)).find_map(|name| header.iter().position(|it| *it == name))
    }
}
