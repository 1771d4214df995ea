//! Parquet files from any program, as a table of text beside the columns that are wanted as numbers.

use std::panic::AssertUnwindSafe;

use polars::io::mmap::MmapBytesReader;
use polars::io::parquet::read::infer_schema;
use polars::prelude::*;

use super::table::Table;
use crate::error::Fault;

pub const MARK: &[u8] = b"PAR1";
/// Runs of one value pack into a few bytes, so the file's size says nothing of the table's.
const MAX_CELLS: usize = 1_000_000_000;

/// Columns by name, with NaN for a missing value.
pub type Numbers = Vec<(String, Vec<f32>)>;

/// Rows are counted from 1 in place of lines. Columns of lists, dates and the like are passed over.
pub fn read(source: impl MmapBytesReader, is_numeric: impl Fn(&str) -> bool) -> Result<(Table, Numbers), Fault> {
    let damaged = |cause: &dyn std::fmt::Display| {
        Fault::new(format!("the Parquet file cannot be read ({cause})"))
            .fix("save it again with plain text and number columns, or as CSV")
    };
    // polars panics on some damaged files.
    let outcome = std::panic::catch_unwind(AssertUnwindSafe(|| columns(source, is_numeric)));
    outcome.map_err(|_| damaged(&"it is damaged"))?.map_err(|cause| damaged(&cause))
}

/// The type to decode a column as, if it holds plain values. This build of polars has only the common types.
fn widened(stored: &ArrowDataType) -> Option<ArrowDataType> {
    use ArrowDataType::*;
    match stored {
        Dictionary(_, values, _) => widened(values),
        Int8 | Int16 => Some(Int32),
        Utf8 | LargeUtf8 => Some(Utf8View),
        Boolean | Int32 | Int64 | UInt8 | UInt16 | UInt32 | UInt64 | Float32 | Float64 | Utf8View => {
            Some(stored.clone())
        }
        _ => None,
    }
}

fn columns(source: impl MmapBytesReader, is_numeric: impl Fn(&str) -> bool) -> PolarsResult<(Table, Numbers)> {
    let mut reader = ParquetReader::new(source);
    let metadata = reader.get_metadata()?.clone();
    let mut schema = ArrowSchema::default();
    for field in infer_schema(&metadata)?.iter_values() {
        let dtype = widened(field.dtype());
        let is_usable = dtype.is_some() || !is_numeric(&field.name);
        polars_ensure!(is_usable, ComputeError: "the column \"{}\" is not of 32 or 64-bit numbers", field.name);
        schema.extend(
            dtype.map(|dtype| (field.name.clone(), ArrowField::new(field.name.clone(), dtype, field.is_nullable))),
        );
    }
    let cells = metadata.num_rows.saturating_mul(schema.len());
    polars_ensure!(cells <= MAX_CELLS, ComputeError: "it has more than {} cells", MAX_CELLS);
    // The reader takes a column's type from us only where it knows none, so it is first shown a file without columns.
    reader.set_metadata(Arc::new(metadata.pruned(&[], &[])?));
    let mut reader = reader.with_arrow_schema_projection(&Arc::new(schema), None, true)?;
    reader.set_metadata(metadata);
    let frame = reader.finish()?;
    let (mut table, mut numbers) = (Table::with_lines(1..frame.height() + 1), Vec::new());
    for column in frame.into_columns() {
        if is_numeric(column.name()) {
            let values = column.strict_cast(&DataType::Float32)?;
            numbers.push((column.name().to_string(), values.f32()?.iter().map(|it| it.unwrap_or(f32::NAN)).collect()));
        } else {
            table.add_column(
                column.name(),
                column.cast(&DataType::String)?.str()?.iter().map(Option::unwrap_or_default),
            );
        }
    }
    Ok((table, numbers))
}
