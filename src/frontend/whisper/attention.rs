//! One head of self-attention.

use super::ENCODER_WIDTH;
use super::int8::{Columns, Panels, QuantizedRows, Write, multiply, pack};
use super::kernels::{PANEL, PackedLine};
use super::pointwise::{LANES, Row, dispatch};

/// A head is as wide as a panel.
pub const HEADS: usize = ENCODER_WIDTH / PANEL;
/// Queries whose scores stay in the processor's nearest cache together.
const QUERIES: usize = 24;

/// The keys and values of a window's frames, as right factors.
#[derive(Default)]
pub struct Head {
    first_column: usize,
    key_lines: Vec<PackedLine>,
    key_columns: Vec<Columns>,
    value_lines: Vec<PackedLine>,
    value_columns: Vec<Columns>,
}

impl Head {
    pub fn set_keys_and_values(&mut self, head: usize, keys: &[&Row], values: &[&Row]) {
        self.first_column = head * PANEL;
        let depth = values.len().next_multiple_of(LANES);
        self.key_lines.resize(keys.len().div_ceil(PANEL) * PANEL / 4, PackedLine([0; PANEL]));
        self.value_lines.resize(depth / 4, PackedLine([0; PANEL]));
        self.key_columns.clear();
        let mut centred = vec![[0.0; PANEL]; depth];
        dispatch(
            #[inline(always)]
            || {
                // What all keys share moves every score of a query alike, which softmax ignores.
                centre(keys, head, &mut centred);
                for (keys, lines) in centred[..keys.len()].chunks(PANEL).zip(self.key_lines.chunks_mut(PANEL / 4)) {
                    let mut transposed = [[0.0; PANEL]; PANEL];
                    for (frame, key) in keys.iter().enumerate() {
                        transposed.iter_mut().zip(key).for_each(|(row, value)| row[frame] = *value);
                    }
                    let mut columns = pack(&transposed, lines);
                    columns.bias[keys.len()..].fill(f32::MIN);
                    self.key_columns.push(columns);
                }
                // Weights too small for a byte then still bring in the mean value.
                let mean = centre(values, head, &mut centred);
                self.value_columns = vec![pack(&centred, &mut self.value_lines)];
                self.value_columns[0].bias = mean;
            },
        );
    }

    /// Replaces this head's part of each query by what it attends to.
    pub fn attend(&self, queries: &mut [Row], quantized: &mut QuantizedRows, scores: &mut Vec<f32>) {
        let keys = Panels { lines: &self.key_lines, columns: &self.key_columns };
        let values = Panels { lines: &self.value_lines, columns: &self.value_columns };
        let (stride, depth) = (self.key_columns.len() * PANEL, self.value_lines.len() * 4);
        scores.resize(QUERIES * stride, 0.0);
        dispatch(
            #[inline(always)]
            || {
                for queries in queries.chunks_mut(QUERIES) {
                    let rows = 0..queries.len();
                    quantized.reset(rows.end, PANEL);
                    for (row, query) in queries.iter().enumerate() {
                        quantized.quantize(row, &query[self.first_column..][..PANEL]);
                    }
                    multiply(quantized, rows.clone(), keys, scores, stride, Write::Over);
                    quantized.reset(rows.end, depth);
                    for row in rows.clone() {
                        quantized.quantize_softmax(row, &mut scores[row * stride..][..depth]);
                    }
                    let out = &mut queries.as_flattened_mut()[self.first_column..];
                    multiply(quantized, rows, values, out, ENCODER_WIDTH, Write::Over);
                }
            },
        );
    }
}

/// Copies a head's columns less their mean, which it returns.
#[inline(always)]
fn centre(rows: &[&Row], head: usize, centred: &mut [[f32; PANEL]]) -> [f32; PANEL] {
    let mut mean = [0.0; PANEL];
    for (copy, row) in centred.iter_mut().zip(rows) {
        *copy = row.as_chunks().0[head];
        mean.iter_mut().zip(&*copy).for_each(|(sum, value)| *sum += value);
    }
    mean.iter_mut().for_each(|sum| *sum /= rows.len() as f32);
    for copy in &mut centred[..rows.len()] {
        copy.iter_mut().zip(&mean).for_each(|(value, mean)| *value -= mean);
    }
    mean
}
