//! Numbers as people write them: with a decimal point or comma, and with or without grouped thousands.

use super::Table;
use crate::error::Fault;

/// What a column holds.
#[derive(Debug, Clone, PartialEq)]
pub enum Cells {
    /// NaN where a cell is missing.
    Numbers(Vec<f64>),
    /// With the first row that holds something else than a number.
    Words(usize),
}

/// An empty cell, or one of the marks that programs write for it.
pub fn is_missing(cell: &str) -> bool {
    cell.len() <= 4
        && ["", "?", "na", "n/a", "#n/a", "nan", "null", "<na>"].iter().any(|it| it.eq_ignore_ascii_case(cell))
}

/// A lone number, whose only comma or point is the decimal mark.
pub fn number(text: &str) -> Option<f64> {
    fast_float2::parse(text)
        .ok()
        .or_else(|| with_mark(text, shown_mark(text).unwrap_or(',')))
        .filter(|it: &f64| !it.is_nan())
}

/// The decimal mark that a number must have, to judge by its own form. `1,234` could have either.
fn shown_mark(text: &str) -> Option<char> {
    let last = text.rfind(['.', ','])?;
    let (mark, other) = if text[last..].starts_with('.') { ('.', ',') } else { (',', '.') };
    let whole = text[..last].trim_start_matches(['-', '+', '−']);
    if whole.contains(mark) {
        return Some(other);
    }
    let could_group = text.len() - last == 4 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
    (!could_group).then_some(mark)
}

fn with_mark(text: &str, mark: char) -> Option<f64> {
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    let mut groups = whole.split(|it: char| it.is_whitespace() || ".,'’".contains(it));
    let mut plain = groups.next()?.replace('−', "-");
    for group in groups {
        if group.len() != 3 || !plain.ends_with(|it: char| it.is_ascii_digit()) {
            return None;
        }
        plain.push_str(group);
    }
    if !fraction.is_empty() {
        plain.push('.');
        plain.push_str(fraction);
    }
    fast_float2::parse(plain).ok()
}

impl Table {
    /// The column as numbers if every cell is one or is missing. Fails where `1,234` could be read two ways.
    pub fn numbers(&self, column: usize) -> Result<Cells, Fault> {
        let mut values = Vec::with_capacity(self.rows());
        let mut mark = None;
        // In a file with semicolons, even 1.234 may be a thousand and more.
        let is_plain = !self.has_semicolons && !self.columns[column].text.contains(',');
        for (row, cell) in self.cells(column).enumerate() {
            if is_plain && let Ok(value) = fast_float2::parse(cell) {
                values.push(value);
            } else if is_missing(cell) {
                values.push(f64::NAN);
            } else if number(cell).is_none() {
                return Ok(Cells::Words(row));
            } else {
                let mark = match mark {
                    Some(mark) => mark,
                    None => *mark.insert(self.decimal_mark(column)),
                };
                let unclear = || {
                    Fault::new(format!("\"{cell}\" in the column \"{}\" could be read two ways", self.header[column]))
                        .at_line(self.line(row))
                        .fix("write all numbers with a decimal point and without separators between thousands")
                };
                let mark = shown_mark(cell).or(mark).or((!cell.contains(',')).then_some('.'));
                match mark.map(|mark| with_mark(cell, mark)) {
                    Some(Some(value)) => values.push(value),
                    Some(None) => return Ok(Cells::Words(row)),
                    None if self.cells(column).all(|it| is_missing(it) || number(it).is_some()) => {
                        return Err(unclear());
                    }
                    None => return Ok(Cells::Words(row)),
                }
            }
        }
        Ok(Cells::Numbers(values))
    }

    /// Like [`Self::numbers`], with a fault for the first cell that is not a number.
    pub fn require_numbers(&self, column: usize) -> Result<Vec<f64>, Fault> {
        match self.numbers(column)? {
            Cells::Numbers(values) => Ok(values),
            Cells::Words(row) => {
                let cause =
                    format!("\"{}\" in the column \"{}\" is not a number", self.cell(row, column), self.header[column]);
                Err(Fault::new(cause).at_line(self.line(row)).fix("write a number there, or leave the cell empty"))
            }
        }
    }

    /// The mark that the column's own numbers show, or else the first rows of the others, or else the file's form.
    fn decimal_mark(&self, column: usize) -> Option<char> {
        let shown = |cell: &str| shown_mark(cell).filter(|_| number(cell).is_some());
        let others = || (0..self.header.len()).flat_map(|other| self.cells(other).take(super::OPENING_ROWS));
        self.cells(column)
            .find_map(shown)
            .or_else(|| others().find_map(shown))
            .or_else(|| (self.has_semicolons && self.columns[column].text.contains(',')).then_some(','))
    }
}
