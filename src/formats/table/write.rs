//! Writing tables for spreadsheets: CSV and xlsx. Text never becomes a formula.

use std::borrow::Cow;
use std::io::{self, Write};

use rust_xlsxwriter::{DataValidation, Format, Workbook, XlsxError};
use unicode_width::UnicodeWidthStr;

/// The rows of an Excel sheet, less the header.
pub const MAX_XLSX_ROWS: usize = 1_048_575;
/// A column widens to show its texts, up to so many characters.
const MAX_TEXT_WIDTH: usize = 30;

/// One cell of a table.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Field<'a> {
    Empty,
    Number(f64),
    Text(&'a str),
}

fn looks_like_formula(text: &str) -> bool {
    text.trim_start_matches('\'').trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r'])
}

/// Puts an apostrophe before text that a spreadsheet would run.
pub fn guard(text: &str) -> Cow<'_, str> {
    if looks_like_formula(text) { format!("'{text}").into() } else { text.into() }
}

/// Undoes [`guard`].
pub fn unguard(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| looks_like_formula(rest)).unwrap_or(text)
}

/// UTF-8 with a byte order mark, without which Excel guesses the encoding.
pub fn write_csv<'a>(
    mut sink: impl Write,
    header: &[String],
    rows: impl IntoIterator<Item = impl IntoIterator<Item = Field<'a>>>,
) -> io::Result<()> {
    sink.write_all("\u{feff}".as_bytes())?;
    append_csv(&mut sink, [header.iter().map(|name| Field::Text(name))])?;
    append_csv(sink, rows)
}

/// Further rows of a file that [`write_csv`] began.
pub fn append_csv<'a>(
    sink: impl Write,
    rows: impl IntoIterator<Item = impl IntoIterator<Item = Field<'a>>>,
) -> io::Result<()> {
    let mut writer = csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(sink);
    let mut digits = Vec::new();
    for row in rows {
        for field in row {
            match field {
                Field::Empty => writer.write_field("")?,
                Field::Text(text) => writer.write_field(guard(text).as_bytes())?,
                Field::Number(number) => {
                    digits.clear();
                    write!(digits, "{number}")?;
                    writer.write_field(&digits)?;
                }
            }
        }
        writer.write_record(None::<&[u8]>)?;
    }
    writer.flush()
}

/// One sheet with a frozen, filterable header. `choices` gives one column a list to pick from.
pub fn write_xlsx<'a>(
    header: &[String],
    rows: impl IntoIterator<Item = impl IntoIterator<Item = Field<'a>>>,
    (choice_column, choices): (u16, &[&str]),
) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    // Rows go to a temporary file as they come. In memory, a cell would take 250 bytes.
    let sheet = workbook.add_worksheet_with_low_memory()?;
    sheet.write_row_with_format(0, 0, header, &Format::new().set_bold())?;
    let (mut last, mut widths) = (0, header.iter().map(|name| name.width().max(7) + 2).collect::<Vec<_>>());
    for row in rows {
        last += 1;
        for ((field, width), column) in row.into_iter().zip(&mut widths).zip(0..) {
            match field {
                Field::Empty => continue,
                Field::Number(number) => sheet.write_number(last, column, number)?,
                Field::Text(text) => {
                    *width = text.width().min(MAX_TEXT_WIDTH).max(*width);
                    sheet.write_string(last, column, text)?
                }
            };
        }
    }
    for (width, column) in widths.into_iter().zip(0..) {
        sheet.set_column_width(column, width as f64 + 2.0)?;
    }
    sheet.set_freeze_panes(1, 0)?.autofilter(0, 0, last, header.len() as u16 - 1)?;
    let list = DataValidation::new().allow_list_strings(choices)?;
    sheet.add_data_validation(1, choice_column, last.max(1), choice_column, &list)?;
    workbook.save_to_buffer()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn guarding_is_undone_exactly() {
        for text in ["=1+1", "'=1+1", " @sum", "-ng", "'tis", "plain", "", "'"] {
            assert_eq!(unguard(&guard(text)), text);
            assert!(!guard(text).trim_start().starts_with(['=', '+', '-', '@']), "{text}");
        }
    }
}
