//! CSV, TSV and spreadsheets as people save them: any common separator, a title above the header, empty rows.

mod builder;
mod delimited;
pub mod guess;
mod workbook;
mod write;

pub use guess::{Cells, is_missing, is_missing_word, number, plain_name};
pub use workbook::is_workbook;
pub use write::{Field, MAX_XLSX_ROWS, append_csv, guard, unguard, write_csv, write_xlsx};

use super::text::{self, Encoding};
use crate::error::{Fault, Remark};
use crate::limits;

/// The header is sought in this many rows.
const OPENING_ROWS: usize = 50;

#[derive(Debug, Clone, Default)]
pub struct Table {
    /// Trimmed; a column may have an empty name.
    pub header: Vec<String>,
    pub header_line: usize,
    /// The name of its sheet, in a workbook with several.
    pub sheet: Option<String>,
    /// What was guessed or passed over to find its rows.
    pub remarks: Vec<Remark>,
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

/// The rows that fit the header, and a fault for each row or cell that is left out.
pub type Rows = (Table, Vec<Fault>);

/// Reads a table in which every row must fit the header.
pub fn read(bytes: &[u8], encoding: &'static Encoding) -> Result<Table, Fault> {
    let (table, faults) = read_rows(bytes, encoding, &|_| false)?;
    faults.into_iter().next().map_or(Ok(table), Err)
}

/// Reads one table. Of a workbook, that is the first sheet with such a header, or else the largest, together with
/// the sheets that have the same columns.
pub fn read_rows(bytes: &[u8], encoding: &'static Encoding, is_header: IsHeader) -> Result<Rows, Fault> {
    let sheets = read_sheets(bytes, encoding, is_header)?;
    let header = sheets[guess::main_sheet(&sheets, is_header)].0.header.clone();
    let mut main = Table { columns: vec![Column::default(); header.len()], header, ..Table::default() };
    let (mut faults, mut joined, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for (table, own) in sheets {
        if table.sheet.is_none() {
            return Ok((table, own));
        }
        let Some(order) = guess::same_columns(&main.header, &table.header) else {
            others.extend(table.sheet);
            continue;
        };
        faults.extend(own.into_iter().map(|fault| table.on_sheet(fault)));
        for (column, place) in main.columns.iter_mut().zip(order) {
            table.cells(place).for_each(|cell| column.push(cell));
        }
        main.header_line = if joined.is_empty() { table.header_line } else { main.header_line };
        main.lines.extend(table.lines);
        main.remarks.extend(table.remarks);
        joined.extend(table.sheet);
    }
    let remedy = "hide a sheet to leave it out";
    main.remarks.extend(Remark::guess("the table is read from these sheets", remedy).about(joined));
    main.remarks.extend(Remark::passed_over("sheets with other columns are not read", "hide the rest").about(others));
    Ok((main, faults))
}

/// Reads a text table, or each visible sheet of a workbook that holds anything. There is at least one.
pub fn read_sheets(bytes: &[u8], encoding: &'static Encoding, is_header: IsHeader) -> Result<Vec<Rows>, Fault> {
    limits::check_file_size(bytes.len() as u64)?;
    let sheets = if is_workbook(bytes) {
        workbook::read(bytes, is_header)?
    } else {
        Vec::from_iter(delimited::read(&text::decode(bytes, encoding)?, is_header)?)
    };
    if sheets.is_empty() {
        return Err(Fault::new("the table is empty").fix("give it a header and at least one row, on a visible sheet"));
    }
    Ok(sheets)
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

    /// Names the sheet, since a line's number alone does not lead to it.
    pub fn on_sheet(&self, fault: Fault) -> Fault {
        let Some(sheet) = &self.sheet else { return fault };
        Fault { cause: format!("sheet \"{sheet}\": {}", fault.cause), ..fault }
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
}
