//! Sorts rows. polars has a thread pool of its own, so training does not hold up a key.

use polars::prelude::{Float32Chunked, IntoSeries, Series, SortOptions, StringChunked};

use super::{Field, ProjectView, Values};

#[derive(Debug, Clone, PartialEq)]
pub struct Order {
    pub field: Field,
    pub is_descending: bool,
}

impl Order {
    /// Scores start with the worst, and all else with the least.
    pub fn by(field: Field) -> Self {
        Self { is_descending: matches!(field, Field::Score(_) | Field::DetectorScore(_)), field }
    }

    pub(super) fn apply(&self, view: &ProjectView, rows: &[u32]) -> Vec<u32> {
        match self.field.values(view) {
            Values::Number(value) => sorted_by_number(rows, self.is_descending, value),
            Values::Text(value) => {
                let texts = rows.iter().map(|&row| Some(value(row as usize)).filter(|text| !text.is_empty()));
                sorted(rows, self.is_descending, texts.collect::<StringChunked>().into_series())
            }
        }
    }
}

pub(super) fn sorted_by_number(rows: &[u32], is_descending: bool, key: impl Fn(usize) -> Option<f32>) -> Vec<u32> {
    sorted(rows, is_descending, rows.iter().map(|&row| key(row as usize)).collect::<Float32Chunked>().into_series())
}

/// Rows without a key come last, and ties keep their order.
fn sorted(rows: &[u32], is_descending: bool, keys: Series) -> Vec<u32> {
    let options = SortOptions::new().with_order_descending(is_descending).with_nulls_last(true);
    keys.arg_sort(options.with_maintain_order(true)).into_no_null_iter().map(|index| rows[index as usize]).collect()
}
