//! One head of self-attention.

use super::ENCODER_WIDTH;
use super::int8::{Panels, QuantizedRows, multiply, pack, pack_columns};
use super::kernels::{Columns, PANEL, PackedLine, Write};
use super::pointwise::{LANES, Row, dispatch};

/// A head is as wide as a panel.
pub const HEADS: usize = ENCODER_WIDTH / PANEL;
/// Queries whose scores stay in the processor's nearest cache together.
const QUERIES: usize = 24;

/// The keys and values of a window's frames, as right factors.
#[derive(Default)]
pub struct Head {
    index: usize,
    key_lines: Vec<PackedLine>,
    key_columns: Vec<Columns>,
    value_lines: Vec<PackedLine>,
    value_columns: Vec<Columns>,
    centred: Vec<[f32; PANEL]>,
}

impl Head {
    pub fn set_keys_and_values(&mut self, head: usize, keys: &[&Row], values: &[&Row]) {
        self.index = head;
        let depth = values.len().next_multiple_of(LANES);
        self.key_lines.resize(keys.len().div_ceil(PANEL) * PANEL / 4, PackedLine([0; PANEL]));
        self.value_lines.resize(depth / 4, PackedLine([0; PANEL]));
        self.key_columns.clear();
        self.centred.resize(depth, [0.0; PANEL]);
        self.centred[values.len()..].fill([0.0; PANEL]);
        let centred = &mut self.centred;
        dispatch(
            #[inline(always)]
            || {
                // What all keys share moves every score of a query alike, which softmax ignores.
                centre(keys, head, centred);
                for (panel, keys) in centred[..keys.len()].chunks(PANEL).enumerate() {
                    let mut columns = pack_columns(keys, &mut self.key_lines.as_chunks_mut().0[panel]);
                    columns.bias[keys.len()..].fill(f32::MIN);
                    self.key_columns.push(columns);
                }
                // Weights too small for a byte then still bring in the mean value.
                let mean = centre(values, head, centred);
                self.value_columns = vec![pack(centred, &mut self.value_lines)];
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
                    quantized.quantize(0, queries.iter().map(|query| &query.as_chunks::<PANEL>().0[self.index]));
                    multiply(quantized, rows.clone(), keys, scores, stride, Write::Over);
                    quantized.reset(rows.end, depth);
                    quantized.quantize_softmax(scores, stride);
                    let out = &mut queries.as_flattened_mut()[self.index * PANEL..];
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
    for row in rows {
        let own: &[f32; PANEL] = &row.as_chunks().0[head];
        for at in 0..PANEL {
            mean[at] += own[at];
        }
    }
    mean.iter_mut().for_each(|sum| *sum /= rows.len() as f32);
    for (row, copy) in centred[..rows.len()].iter_mut().enumerate() {
        let own: [f32; PANEL] = rows[row].as_chunks().0[head];
        for at in 0..PANEL {
            copy[at] = own[at] - mean[at];
        }
    }
    mean
}
