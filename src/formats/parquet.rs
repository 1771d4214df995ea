//! Parquet files from any program, as a table of text beside the columns that are wanted as numbers.

use std::panic::AssertUnwindSafe;

use polars::io::mmap::MmapBytesReader;
use polars::prelude::*;

use super::table::Table;
use crate::error::Fault;

pub const MARK: &[u8] = b"PAR1";
/// Runs of one value pack into a few bytes, so the file's size says nothing of the table's.
const MOST_CELLS: usize = 1_000_000_000;

/// Columns by name, with NaN for a missing value.
pub type Numbers = Vec<(String, Vec<f32>)>;

/// Rows are counted from 1 in place of lines. Columns of lists and the like are passed over.
pub fn read(source: impl MmapBytesReader, is_numeric: impl Fn(&str) -> bool) -> Result<(Table, Numbers), Fault> {
    let damaged = |cause: &dyn std::fmt::Display| {
        Fault::new(format!("the Parquet file cannot be read ({cause})"))
            .fix("save it again with plain text and number columns, or as CSV")
    };
    // polars panics on some damaged files, and on types that it was built without.
    let outcome = std::panic::catch_unwind(AssertUnwindSafe(|| columns(source, is_numeric)));
    outcome.map_err(|_| damaged(&"it is damaged or has a column of an unusual type"))?.map_err(|cause| damaged(&cause))
}

fn columns(source: impl MmapBytesReader, is_numeric: impl Fn(&str) -> bool) -> PolarsResult<(Table, Numbers)> {
    let mut reader = ParquetReader::new(source);
    let schema = reader.schema()?;
    let cells = reader.num_rows()?.saturating_mul(schema.len());
    polars_ensure!(cells <= MOST_CELLS, ComputeError: "it has more than {} cells", MOST_CELLS);
    let plain = schema.iter_values().filter(|field| !field.dtype().is_nested()).map(|field| field.name.to_string());
    let frame = reader.with_columns(Some(plain.collect())).finish()?;
    let (mut table, mut numbers) = (Table::with_lines(1..frame.height() + 1), Vec::new());
    for column in frame.into_columns() {
        if is_numeric(column.name()) {
            let values = column.strict_cast(&DataType::Float32)?;
            numbers.push((column.name().to_string(), values.f32()?.iter().map(|it| it.unwrap_or(f32::NAN)).collect()));
        } else if let Ok(text) = column.cast(&DataType::String) {
            table.add_column(column.name(), text.str()?.iter().map(Option::unwrap_or_default));
        }
    }
    Ok((table, numbers))
}
