//! The rows below `@data`, read in parallel straight into their columns.

use rayon::prelude::*;

use super::header::{Declared, Kind, Labels};
use super::tokens::{Token, Tokens};
use super::{Attribute, MISSING, Relation, Values};
use crate::error::Fault;
use crate::limits::MAX_TABLE_CELLS;

const BATCH: usize = 2048;

/// One column's cells for a batch of rows.
enum Cells<'a> {
    Numbers(&'a mut [f64]),
    Dates(&'a mut [f64], &'a str),
    Codes(&'a mut [u32], &'a Labels),
    Texts(&'a mut [Option<String>]),
}

pub fn read(declared: Vec<Declared>, lines: Vec<(usize, &str)>) -> Result<Relation, Fault> {
    let rows = lines.len();
    if rows.saturating_mul(declared.len()) > MAX_TABLE_CELLS {
        return Err(Fault::new(format!(
            "{rows} rows of {} values pass the limit of {MAX_TABLE_CELLS}",
            declared.len()
        )));
    }
    // What a sparse row leaves out is 0, or the first declared value.
    let blank = |attribute: &Declared| match &attribute.kind {
        Kind::Number | Kind::Date(_) => Values::Numeric(vec![0.0; rows]),
        Kind::Nominal(Labels { names, .. }) => {
            Values::Nominal { labels: names.clone(), codes: vec![if names.is_empty() { MISSING } else { 0 }; rows] }
        }
        Kind::Text => Values::Text(vec![None; rows]),
    };
    let mut columns: Vec<Values> = declared.iter().map(blank).collect();
    let mut batches: Vec<Vec<Cells>> = lines.chunks(BATCH).map(|_| Vec::new()).collect();
    for (values, attribute) in columns.iter_mut().zip(&declared) {
        let parts: Vec<Cells> = match (values, &attribute.kind) {
            (Values::Numeric(all), Kind::Date(form)) => {
                all.chunks_mut(BATCH).map(|it| Cells::Dates(it, form)).collect()
            }
            (Values::Numeric(all), _) => all.chunks_mut(BATCH).map(Cells::Numbers).collect(),
            (Values::Text(all), _) => all.chunks_mut(BATCH).map(Cells::Texts).collect(),
            (Values::Nominal { codes, .. }, Kind::Nominal(labels)) => {
                codes.chunks_mut(BATCH).map(|it| Cells::Codes(it, labels)).collect()
            }
            (Values::Nominal { .. }, _) => unreachable!("only a nominal attribute gets codes"),
        };
        batches.iter_mut().zip(parts).for_each(|(batch, cells)| batch.push(cells));
    }
    let mut weights = vec![1.0; rows];
    let work = (batches, lines.par_chunks(BATCH), weights.par_chunks_mut(BATCH)).into_par_iter();
    let fault = work.find_map_first(|(mut cells, lines, weights)| {
        lines.iter().enumerate().find_map(|(row, &(number, line))| {
            let read = read_row(Tokens(line), &declared, &mut cells, row).map(|weight| weights[row] = weight);
            read.err().map(|fault| fault.at_line(number))
        })
    });
    if let Some(fault) = fault {
        return Err(fault);
    }
    let attributes =
        declared.into_iter().zip(columns).map(|(it, values)| Attribute { name: it.name, values }).collect();
    Ok(Relation { attributes, weights, lines: lines.iter().map(|&(number, _)| number).collect() })
}

/// Fills one row and returns its weight.
fn read_row(mut tokens: Tokens, declared: &[Declared], cells: &mut [Cells], row: usize) -> Result<f64, Fault> {
    let width = declared.len();
    if tokens.brace('{') {
        let mut least = 0;
        while !tokens.brace('}') {
            let index = tokens.number().filter(|it| it.fract() == 0.0 && (least as f64..width as f64).contains(it));
            let rule =
                || Fault::new(format!("the indices of a sparse row must rise, stay below {width} and end in }}"));
            let index = index.ok_or_else(rule)? as usize;
            if !cells[index].fill(row, &mut tokens, &declared[index].name)? {
                return Err(Fault::new(format!("index {index} has no value")));
            }
            least = index + 1;
        }
    } else {
        for (count, (cells, attribute)) in cells.iter_mut().zip(declared).enumerate() {
            if !cells.fill(row, &mut tokens, &attribute.name)? {
                return Err(
                    Fault::new(format!("the row has {count} of {width} values")).fix("write ? for a missing one")
                );
            }
        }
    }
    let mut weight = 1.0;
    if tokens.brace('{') {
        let given = tokens.number().filter(|&weight| weight >= 0.0 && tokens.brace('}'));
        weight = given.ok_or_else(|| Fault::new("a row's weight must be a number of 0 or more in braces"))?;
    }
    match tokens.take()? {
        None => Ok(weight),
        Some(_) => Err(Fault::new(format!("the row has more than {width} values"))
            .fix("put values with spaces or commas in quotes, and write decimals with a point")),
    }
}

impl Cells<'_> {
    /// False if the row has no more values.
    #[inline(always)]
    fn fill(&mut self, row: usize, tokens: &mut Tokens, name: &str) -> Result<bool, Fault> {
        if let Self::Numbers(numbers) = self
            && let Some(number) = tokens.number()
        {
            numbers[row] = number;
            return Ok(true);
        }
        let word = match tokens.take()? {
            Some(Token::Word(word)) => Some(word),
            Some(Token::Missing) => None,
            _ => return Ok(false),
        };
        match (self, word) {
            (Self::Numbers(numbers) | Self::Dates(numbers, _), None) => numbers[row] = f64::NAN,
            (Self::Numbers(numbers), Some(word)) => {
                let number = fast_float2::parse(word.trim()).ok().filter(|number: &f64| !number.is_infinite());
                let fault = || Fault::new(format!("\"{word}\" is not a number, which \"{name}\" needs"));
                numbers[row] = number.ok_or_else(fault)?;
            }
            (Self::Dates(numbers, form), Some(word)) => {
                let time = jiff::civil::DateTime::strptime(*form, word.as_bytes());
                let time = time.and_then(|time| jiff::tz::Offset::UTC.to_timestamp(time));
                let fault = |_| Fault::new(format!("\"{word}\" is not a date in the format of \"{name}\""));
                numbers[row] = time.map_err(fault)?.as_millisecond() as f64;
            }
            (Self::Codes(codes, _), None) => codes[row] = MISSING,
            (Self::Codes(codes, labels), Some(word)) => {
                let fault = || Fault::new(format!("\"{word}\" is not a declared value of \"{name}\""));
                codes[row] = labels.code(&word).ok_or_else(fault)?;
            }
            (Self::Texts(texts), word) => texts[row] = word.map(Into::into),
        }
        Ok(true)
    }
}
