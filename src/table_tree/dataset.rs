//! A user's table as predictors and classes.

use std::collections::HashMap;
use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;

use crate::c45::{Classes, Column, MISSING, Values};
use crate::error::{AtPath, Fault};
use crate::formats::arff;
use crate::formats::table::{self, Cells};
use crate::formats::text::{self, Encoding};
use crate::progress::Progress;
use crate::{Error, Result};

/// With this many distinct numbers, a column that also has a word is taken for mistyped. It was set by hand.
const MIN_NUMBERS_OF_MEASUREMENT: usize = 10;

/// How to read a table.
pub struct TableOptions<'a> {
    pub encoding: &'static Encoding,
    /// A column's name, its number from 1, `first` or `last`.
    pub class: &'a str,
    /// Columns of a CSV file to read as categories although they hold numbers.
    pub nominal: &'a [String],
}

pub struct Dataset {
    pub columns: Vec<Column>,
    pub classes: Classes,
    class_name: String,
}

/// A table as its file has it.
enum Parsed {
    Arff(arff::Relation),
    Sheet(table::Table),
}

impl Parsed {
    fn of(bytes: Vec<u8>, encoding: &'static Encoding) -> Result<Self, Fault> {
        let text = (!table::is_workbook(&bytes)).then(|| text::decode(&bytes, encoding)).transpose()?;
        match text.filter(|text| arff::is_arff(text)) {
            Some(text) => arff::parse(&text).map(Self::Arff),
            None => table::read(&bytes, encoding).map(Self::Sheet),
        }
    }

    fn names(&self) -> Vec<&str> {
        match self {
            Self::Arff(relation) => relation.attributes.iter().map(|attribute| attribute.name.as_str()).collect(),
            Self::Sheet(table) => table.header.iter().map(String::as_str).collect(),
        }
    }
}

impl Dataset {
    pub fn read(path: &Path, options: &TableOptions, progress: &dyn Progress) -> Result<Self> {
        let in_file = |fault: Fault| fault.in_file(path);
        let parsed = Parsed::of(std::fs::read(path).at(path)?, options.encoding).map_err(in_file)?;
        let class = place(&parsed.names(), options.class).map_err(|fault| Error::Setting(in_file(fault)))?;
        let (mut columns, weights) = match parsed {
            Parsed::Arff(arff::Relation { attributes, weights, .. }) => {
                let columns = attributes.into_iter().map(|attribute| from_arff(attribute, progress)).collect_vec();
                (columns, Some(weights).filter(|all| all.iter().any(|&weight| weight != 1.0)))
            }
            Parsed::Sheet(table) => (from_cells(&table, class, options.nominal, progress).map_err(in_file)?, None),
        };
        let Some(Column { name, values: Values::Nominal { labels, codes } }) = columns.remove(class) else {
            let fault = in_file(Fault::new(format!("the class, column {}, is not nominal", class + 1)));
            let remedy = "name another column with -c, or declare the values of this one as in {a, b}";
            return Err(Error::Setting(fault.fix(remedy)));
        };
        if codes.iter().all(|&code| code == MISSING) {
            let fault = Fault::new(format!("no row has a value for the class \"{name}\""));
            return Err(Error::InsufficientData(in_file(fault)));
        }
        if labels.len() == 1 && options.class == "last" {
            progress.note(&format!("the class is the last column, \"{name}\", which has one value; -c names another"));
        }
        let classes = Classes { names: labels, codes, weights };
        Ok(Self { columns: columns.into_iter().flatten().collect(), classes, class_name: name })
    }

    /// Reads another table into this one's columns and codes.
    pub fn read_test_set(&self, path: &Path, options: &TableOptions, progress: &dyn Progress) -> Result<Self> {
        let nominal = self.columns.iter().filter(|it| !it.labels().is_empty()).map(|it| it.name.clone()).collect_vec();
        let other =
            Self::read(path, &TableOptions { class: &self.class_name, nominal: &nominal, ..*options }, progress)?;
        Ok(self.align(other, progress).map_err(|fault| fault.in_file(path))?)
    }

    fn align(&self, other: Self, progress: &dyn Progress) -> Result<Self, Fault> {
        let Self { columns, classes, class_name } = other;
        let (codes, unknown) = recode(&classes.codes, &classes.names, &self.classes.names);
        if let Some(value) = unknown {
            return Err(Fault::new(format!(
                "\"{class_name}\" has the class \"{value}\", which the training table lacks"
            )));
        }
        let mut by_name: HashMap<String, Values> = columns.into_iter().map(|it| (it.name, it.values)).collect();
        let align = |Column { name, values }: &Column| {
            let absent = || Fault::new(format!("the column \"{name}\" of the training table is absent"));
            let values = match (values, by_name.remove(name).ok_or_else(absent)?) {
                (Values::Numeric(_), Values::Numeric(numbers)) => Values::Numeric(numbers),
                (Values::Nominal { labels, .. }, Values::Nominal { labels: given, codes }) => {
                    let (codes, unknown) = recode(&codes, &given, labels);
                    if let Some(value) = unknown {
                        progress.note(&format!(
                            "\"{name}\" has values that the training table lacks, such as \"{value}\"; they count as missing"
                        ));
                    }
                    Values::Nominal { labels: labels.clone(), codes }
                }
                // A CSV column without any value shows no type, and no tree tests it.
                (Values::Numeric(numbers), given) if numbers.iter().all(|number| number.is_nan()) => given,
                _ => return Err(Fault::new(format!("\"{name}\" is numeric in one table and nominal in the other"))),
            };
            Ok(Column { name: name.clone(), values })
        };
        let columns = self.columns.iter().map(align).collect::<Result<_, _>>()?;
        Ok(Self { columns, classes: Classes { names: self.classes.names.clone(), codes, ..classes }, class_name })
    }
}

/// Codes for the same values among other labels, and the first value that is not among them.
fn recode<'a>(codes: &[u32], from: &'a [String], to: &[String]) -> (Vec<u32>, Option<&'a String>) {
    let known: HashMap<&String, u32> = to.iter().zip(0..).collect();
    let new: Vec<u32> = from.iter().map(|label| known.get(label).copied().unwrap_or(MISSING)).collect();
    let unknown = codes.iter().find(|&&code| new.get(code as usize) == Some(&MISSING));
    let codes = codes.iter().map(|&code| new.get(code as usize).copied().unwrap_or(MISSING));
    (codes.collect(), unknown.map(|&code| &from[code as usize]))
}

fn place(names: &[&str], wanted: &str) -> Result<usize, Fault> {
    let numbered = || match wanted {
        "first" => Some(0),
        "last" => names.len().checked_sub(1),
        _ => wanted.parse::<usize>().ok()?.checked_sub(1).filter(|&place| place < names.len()),
    };
    let named = || names.iter().position(|name| name.eq_ignore_ascii_case(wanted));
    let exact = names.iter().position(|&name| name == wanted && wanted != "last");
    exact.or_else(numbered).or_else(named).ok_or_else(|| Fault::new(format!("there is no column \"{wanted}\"")))
}

fn from_arff(arff::Attribute { name, values }: arff::Attribute, progress: &dyn Progress) -> Option<Column> {
    let values = match values {
        arff::Values::Numeric(numbers) => Values::Numeric(numbers),
        arff::Values::Nominal { labels, codes } => Values::Nominal { labels, codes },
        arff::Values::Text(_) => {
            progress.note(&format!("\"{name}\" holds free text, which a tree cannot test; it is left out"));
            return None;
        }
    };
    Some(Column { name, values })
}

fn from_cells(
    table: &table::Table,
    class: usize,
    nominal: &[String],
    progress: &dyn Progress,
) -> Result<Vec<Option<Column>>, Fault> {
    let at_header = |cause: String| Fault::new(cause).at_line(table.header_line);
    if let Some(name) = table.header.iter().filter(|name| !name.is_empty()).duplicates().next() {
        return Err(
            at_header(format!("two columns are named \"{name}\"")).fix("give the table a header of distinct names")
        );
    }
    if let Some(name) = table.header.iter().find(|name| table::number(name).is_some_and(|it| it.fract() != 0.0)) {
        return Err(at_header(format!("\"{name}\" is a number, not a column's name")).fix("add a header"));
    }
    let column = |(place, name): (usize, &String)| {
        if name.is_empty() && place != class {
            progress.note(&format!("column {} has no name, like a column of row numbers; it is left out", place + 1));
            return Ok(None);
        }
        let values = match nominal.contains(name) {
            true => categories(table, place),
            false if place == class => class_values(table, place)?,
            false => predictor_values(table, place)?,
        };
        Ok(Some(Column { name: name.clone(), values }))
    };
    table.header.par_iter().enumerate().map(column).collect::<Vec<_>>().into_iter().collect()
}

fn class_values(table: &table::Table, place: usize) -> Result<Values, Fault> {
    match table.numbers(place)? {
        Cells::Numbers(numbers) if numbers.iter().any(|number| number.fract().abs() > 0.0) => {
            Err(Fault::new(format!("the class \"{}\" holds fractions, not categories", table.header[place]))
                .fix("name another column with -c, or take each number as a category with --nominal"))
        }
        _ => Ok(categories(table, place)),
    }
}

fn predictor_values(table: &table::Table, place: usize) -> Result<Values, Fault> {
    let odd_row = match table.numbers(place)? {
        Cells::Numbers(numbers) => match numbers.iter().position(|number| number.is_infinite()) {
            Some(row) => row,
            None => return Ok(Values::Numeric(numbers)),
        },
        Cells::Words(row) => {
            // One slip of the hand must not turn a column of measurements into categories.
            let values = categories(table, place);
            let Values::Nominal { labels, .. } = &values else { return Ok(values) };
            let numbers = labels.iter().filter(|label| table::number(label).is_some()).count();
            if numbers < MIN_NUMBERS_OF_MEASUREMENT || numbers * 2 < labels.len() {
                return Ok(values);
            }
            row
        }
    };
    let (cell, name) = (table.cell(odd_row, place), &table.header[place]);
    let fault = Fault::new(format!("\"{cell}\" is not a finite number, as the rest of \"{name}\" is"));
    Err(fault.at_line(table.line(odd_row)).fix("correct or empty the cell, or name the column after --nominal"))
}

/// Values in the order of their first appearance, as Weka declares them.
fn categories(table: &table::Table, place: usize) -> Values {
    let (mut labels, mut known) = (Vec::new(), HashMap::new());
    let code = |cell| {
        *known.entry(cell).or_insert_with(|| {
            // "na" and "nan" are syllables; programs write their marks with capitals.
            if table::is_missing(cell) && !matches!(cell, "na" | "nan") {
                return MISSING;
            }
            labels.push(String::from(cell));
            labels.len() as u32 - 1
        })
    };
    let codes = table.cells(place).map(code).collect();
    Values::Nominal { labels, codes }
}
