//! Writers for the formats that `export` and the report produce.

pub mod arff;
pub mod latex;
pub mod sheet;
pub mod textgrid;

/// One cell of a table.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Field<'a> {
    Empty,
    Number(f64),
    Text(&'a str),
}
