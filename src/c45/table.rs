//! The rows to learn from, with every numeric column sorted once.

use std::collections::HashMap;
use std::sync::OnceLock;

use linfa::Error;
use rayon::prelude::*;

use super::entry::Entry;
use super::math::x_log_x;
use super::nominal::{Panel, panels};
use super::order::order;

/// The code of a nominal value or class that is not known.
pub const MISSING: u32 = u32::MAX;
/// A row's number shares a 64-bit word with 40 bits of its value while a column is sorted.
pub const MAX_ROWS: usize = 1 << 24;

#[derive(Debug, Clone, PartialEq)]
pub enum Values {
    /// NaN is a missing value.
    Numeric(Vec<f64>),
    /// Codes count into `labels`, or are [`MISSING`].
    Nominal { labels: Vec<String>, codes: Vec<u32> },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    pub name: String,
    pub values: Values,
}

impl Column {
    /// A number, a nominal value's code, or NaN.
    #[inline]
    pub fn value(&self, row: usize) -> f64 {
        match &self.values {
            Values::Numeric(values) => values[row],
            Values::Nominal { codes, .. } if codes[row] == MISSING => f64::NAN,
            Values::Nominal { codes, .. } => codes[row].into(),
        }
    }

    /// Empty for a numeric column.
    #[inline]
    pub fn labels(&self) -> &[String] {
        match &self.values {
            Values::Numeric(_) => &[],
            Values::Nominal { labels, .. } => labels,
        }
    }

    /// Empty for a numeric column.
    #[inline]
    pub(super) fn codes(&self) -> &[u32] {
        if let Values::Nominal { codes, .. } = &self.values { codes } else { &[] }
    }

    fn has_missing(&self) -> bool {
        match &self.values {
            Values::Numeric(values) => values.iter().any(|value| value.is_nan()),
            Values::Nominal { codes, .. } => codes.contains(&MISSING),
        }
    }

    fn is_sound(&self, rows: usize) -> bool {
        match &self.values {
            Values::Numeric(values) => values.len() == rows && !values.iter().any(|value| value.is_infinite()),
            Values::Nominal { labels, codes } => are_codes(codes, labels, rows),
        }
    }
}

fn are_codes(codes: &[u32], labels: &[String], rows: usize) -> bool {
    codes.len() == rows && codes.iter().all(|&code| code == MISSING || (code as usize) < labels.len())
}

/// Numeric and nominal predictors for a [`C45Tree`](super::C45Tree). Each column is sorted once, for all the trees
/// that grow on it.
///
/// ```
/// use articula::{C45Tree, Table};
/// use linfa::prelude::*;
/// use ndarray::array;
///
/// let table = Table::empty(8)?
///     .with_numeric("duration", vec![0.08, 0.11, f64::NAN, 0.09, 0.08, 0.11, 0.1, 0.09])?
///     .with_nominal("phone", &["zh", "z"], &["zh", "zh", "zh", "zh", "z", "z", "z", "z"])?;
/// let dataset = DatasetBase::new(table, array![0_usize, 0, 0, 0, 1, 1, 1, 1]);
/// let tree = C45Tree::params().fit(&dataset)?;
/// let text = tree.print(dataset.records.columns(), &["correct".into(), "wrong".into()]);
/// assert!(text.starts_with("phone = zh: correct (4.0)\nphone = z: wrong (4.0)"));
/// # Ok::<(), linfa::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Table {
    columns: Vec<Column>,
    rows: usize,
    /// The place of each numeric column, with its rows in order.
    pub(super) orders: Vec<(usize, Vec<Entry>)>,
    nominals: OnceLock<(Vec<Panel>, Vec<usize>)>,
    /// For each column.
    pub(super) has_missing: Vec<bool>,
    pub(super) n_log_n: Vec<f64>,
}

impl Table {
    /// Each column must have `rows` values.
    pub fn new(columns: Vec<Column>, rows: usize) -> Result<Self, Error> {
        Self::empty(rows)?.with_columns(columns)
    }

    /// A table of so many rows, without columns yet.
    pub fn empty(rows: usize) -> Result<Self, Error> {
        if rows > MAX_ROWS {
            return Err(Error::Parameters(format!("table: it has {rows} rows, and the limit is {MAX_ROWS}")));
        }
        let n_log_n = (0..=rows).map(|n| x_log_x(n as f64)).collect();
        Ok(Self {
            columns: Vec::new(),
            rows,
            orders: Vec::new(),
            nominals: OnceLock::new(),
            has_missing: Vec::new(),
            n_log_n,
        })
    }

    /// Adds a column of numbers. NaN is a missing value.
    pub fn with_numeric(self, name: &str, values: Vec<f64>) -> Result<Self, Error> {
        self.with_columns(vec![Column { name: name.to_owned(), values: Values::Numeric(values) }])
    }

    /// Adds a nominal column. A value that is not among the `labels` is missing.
    /// A table to predict on must have the same columns and labels, in the same order.
    pub fn with_nominal(self, name: &str, labels: &[&str], values: &[&str]) -> Result<Self, Error> {
        let known: HashMap<&str, u32> = labels.iter().copied().zip(0..).collect();
        let codes = values.iter().map(|value| known.get(value).copied().unwrap_or(MISSING)).collect();
        let values = Values::Nominal { labels: labels.iter().map(|&label| label.to_owned()).collect(), codes };
        self.with_columns(vec![Column { name: name.to_owned(), values }])
    }

    fn with_columns(mut self, columns: Vec<Column>) -> Result<Self, Error> {
        if let Some(column) = columns.iter().find(|column| !column.is_sound(self.rows)) {
            let (name, rows) = (&column.name, self.rows);
            return Err(Error::Parameters(format!("column \"{name}\": it needs {rows} finite or missing values")));
        }
        let sorted = |(place, column): (usize, &Column)| match &column.values {
            Values::Numeric(values) => Some((self.columns.len() + place, order(values))),
            Values::Nominal { .. } => None,
        };
        self.orders.par_extend(columns.par_iter().enumerate().filter_map(sorted));
        self.has_missing.extend(columns.iter().map(Column::has_missing));
        self.columns.extend(columns);
        self.nominals = OnceLock::new();
        Ok(self)
    }

    #[inline]
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The nominal columns in panels, and the places of the others.
    pub(super) fn nominals(&self) -> &(Vec<Panel>, Vec<usize>) {
        self.nominals.get_or_init(|| panels(&self.columns, self.rows))
    }

    /// The rows whose value in a numeric column is at most `limit`, from the highest down.
    pub(super) fn down_from(&self, column: usize, limit: f64) -> impl Iterator<Item = usize> {
        let (_, order) = &self.orders[self.orders.partition_point(|&(place, _)| place < column)];
        let end = order.partition_point(|entry| self.columns[column].value(entry.id(0)) <= limit);
        order[..end].iter().rev().map(|entry| entry.id(0))
    }
}

/// What is to be predicted of each row, and how much the row counts.
#[derive(Debug, Clone, PartialEq)]
pub struct Classes {
    pub names: Vec<String>,
    /// Counts into `names`; a row with [`MISSING`] is not learned from.
    pub codes: Vec<u32>,
    /// `None` weighs every row 1.
    pub weights: Option<Vec<f64>>,
}

impl Classes {
    /// The bits that hold any class.
    pub(super) fn bits(&self) -> u32 {
        self.names.len().next_power_of_two().ilog2()
    }

    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }
}

/// Some rows of a table. A tree grows on them as if the table had no others.
#[derive(Debug, Clone)]
pub struct Sample<'a> {
    pub(super) table: &'a Table,
    pub(super) classes: &'a Classes,
    pub(super) included: Vec<bool>,
    /// For each column, how many tests must lie above a test of it.
    pub(super) least_depths: Vec<usize>,
}

impl<'a> Sample<'a> {
    /// The whole table.
    pub fn new(table: &'a Table, classes: &'a Classes) -> Result<Self, Error> {
        let refuse = |cause: &str| Err(Error::Parameters(format!("classes: {cause}")));
        if classes.names.is_empty() || !are_codes(&classes.codes, &classes.names, table.rows) {
            return refuse("there must be at least one, and each row's must be among them or missing");
        }
        let is_weight = |weight: &f64| (0.0..1e100).contains(weight);
        if classes.weights.as_ref().is_some_and(|all| all.len() != table.rows || !all.iter().all(is_weight)) {
            return refuse("each row needs a weight from 0 to 1e100");
        }
        // A row's number and its class share 30 bits while the tree grows.
        if table.rows.saturating_mul(classes.names.len().next_power_of_two()) > 1 << 30 {
            return refuse(&format!("{} are too many for {} rows", classes.names.len(), table.rows));
        }
        Ok(Self { table, classes, included: vec![true; table.rows], least_depths: vec![0; table.columns.len()] })
    }

    pub fn with_rows(&self, keep: impl Fn(usize) -> bool) -> Self {
        let included = self.included.iter().enumerate().map(|(row, &included)| included && keep(row)).collect();
        Self { included, least_depths: self.least_depths.clone(), ..*self }
    }

    /// Keeps each column out of the top levels of the growing tree, as many as `levels` gives for it.
    pub fn with_least_depths(mut self, levels: impl Fn(usize) -> usize) -> Self {
        self.least_depths = (0..self.least_depths.len()).map(levels).collect();
        self
    }

    /// The rows that have a class.
    pub(super) fn rows(&self) -> impl Iterator<Item = usize> {
        (0..self.table.rows).filter(|&row| self.included[row] && self.classes.codes[row] != MISSING)
    }
}
