//! Products in 8-bit integers, with a scale for each row of the left factor and each column of the right one.

use std::ops::Range;
use std::sync::LazyLock;

use super::kernels::{Kernel, PANEL, PackedLine, TILE_ROWS, Tile};
use super::pointwise::{ROUNDER, dispatch, exp2, larger, reduce};

static KERNEL: LazyLock<Kernel> = LazyLock::new(|| Kernel::available()[0]);

/// The left factor, with a byte for each value and a scale for each row.
#[derive(Default)]
pub struct QuantizedRows {
    bytes: Vec<u8>,
    scales: Vec<f32>,
    stride: usize,
    /// The byte that stands for 0.
    zero_point: i32,
}

impl QuantizedRows {
    /// Makes room for rows of `depth` values, a multiple of 16.
    pub fn reset(&mut self, rows: usize, depth: usize) {
        self.stride = depth;
        self.scales.resize(rows, 0.0);
        let needed = (rows + TILE_ROWS) * depth;
        self.bytes.resize(needed.max(self.bytes.len()), 0);
    }

    #[inline(always)]
    pub fn quantize(&mut self, row: usize, values: &[f32]) {
        let scale = larger(reduce(values, f32::abs, larger), 1e-20) / 127.0;
        let inverse = 1.0 / scale;
        for (byte, value) in self.bytes[row * self.stride..].iter_mut().zip(values) {
            *byte = (value * inverse + (ROUNDER + 128.0)).to_bits() as u8;
        }
        (self.scales[row], self.zero_point) = (scale, 128);
    }

    /// Sets a row to the softmax of base-2 `scores`, which are overwritten.
    #[inline(always)]
    pub fn quantize_softmax(&mut self, row: usize, scores: &mut [f32]) {
        let best = reduce(scores, |score| score, larger);
        for (byte, score) in self.bytes[row * self.stride..].iter_mut().zip(&mut *scores) {
            *score = 255.0 * exp2(*score - best);
            *byte = (*score + ROUNDER).to_bits() as u8;
        }
        (self.scales[row], self.zero_point) = (1.0 / reduce(scores, |weight| weight, |a, b| a + b), 0);
    }
}

/// What turns the integer sums of one panel back into numbers.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Columns {
    scales: [f32; PANEL],
    sums: [i32; PANEL],
    pub bias: [f32; PANEL],
}

/// Rounds one panel of the right factor, four of its rows to a line.
#[inline(always)]
pub fn pack(rows: &[[f32; PANEL]], lines: &mut [PackedLine]) -> Columns {
    let mut peaks = [1e-20; PANEL];
    for [a, b] in rows.as_chunks().0 {
        for at in 0..PANEL {
            // Bounding the pair's sum too keeps the promise that `PackedLine` makes.
            peaks[at] = larger(larger(peaks[at], (a[at] + b[at]).abs()), larger(a[at].abs(), b[at].abs()));
        }
    }
    let mut columns = Columns { scales: [0.0; PANEL], sums: [0; PANEL], bias: [0.0; PANEL] };
    let mut inverses = [0.0; PANEL];
    for at in 0..PANEL {
        (columns.scales[at], inverses[at]) = (peaks[at] / 127.0, 127.0 / peaks[at]);
    }
    for (line, four) in lines.iter_mut().zip(rows.as_chunks::<4>().0) {
        for (at, inverse) in inverses.iter().enumerate() {
            let level = |row: usize| (four[row][at] * inverse + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits());
            let (a, b, c, d) = (level(0), level(1), level(2), level(3));
            line.0[at] = (a & 255) | ((b & 255) << 8) | ((c & 255) << 16) | (d << 24);
            columns.sums[at] += a as i32 + b as i32 + c as i32 + d as i32;
        }
    }
    columns
}

/// The right factor: panel after panel, each with the same number of lines.
#[derive(Clone, Copy)]
pub struct Panels<'a> {
    pub lines: &'a [PackedLine],
    pub columns: &'a [Columns],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Write {
    Over,
    Add,
}

/// Writes `left[rows] · right + bias` to rows of `out` that are `stride` apart.
pub fn multiply(left: &QuantizedRows, rows: Range<usize>, right: Panels, out: &mut [f32], stride: usize, write: Write) {
    let kernel = *KERNEL;
    let depth = right.lines.len() / right.columns.len();
    dispatch(
        #[inline(always)]
        || {
            let mut tile = Tile([[0; PANEL]; TILE_ROWS]);
            for (panel, (lines, columns)) in right.lines.chunks_exact(depth).zip(right.columns).enumerate() {
                let Columns { scales, sums: mut offsets, bias } = *columns;
                offsets.iter_mut().for_each(|sum| *sum *= kernel.zero_point - left.zero_point);
                for first in rows.clone().step_by(TILE_ROWS) {
                    kernel.multiply(&left.bytes[first * left.stride..], left.stride, lines, &mut tile);
                    for (row, sums) in (first..rows.end).zip(&tile.0) {
                        let scale = left.scales[row];
                        let mut values = [0.0; PANEL];
                        for at in 0..PANEL {
                            values[at] = (sums[at] + offsets[at]) as f32 * scales[at] * scale + bias[at];
                        }
                        let out = &mut out[(row - rows.start) * stride + panel * PANEL..][..PANEL];
                        if write == Write::Add {
                            values.iter_mut().zip(&*out).for_each(|(value, before)| *value += before);
                        }
                        out.copy_from_slice(&values);
                    }
                }
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_product_is_close_to_the_exact_one_whatever_the_scales() {
        let mut rng = fastrand::Rng::with_seed(1);
        let scale = |at: usize| 10f32.powi(at as i32 % 7 - 3);
        // All of one sign, which is where 16-bit pairs would overflow.
        let left: Vec<[f32; 32]> = (0..7).map(|row| std::array::from_fn(|_| rng.f32() * scale(row))).collect();
        let right: Vec<[f32; PANEL]> = (0..32).map(|_| std::array::from_fn(|at| rng.f32() * scale(at))).collect();
        let mut lines = [PackedLine([0; PANEL]); 8];
        let columns = pack(&right, &mut lines);
        let pair_fits = |pair: &[u8]| (i32::from(pair[0] as i8) + i32::from(pair[1] as i8)).abs() <= 128;
        assert!(lines.iter().flat_map(|line| line.0).all(|word| word.to_le_bytes().chunks(2).all(pair_fits)));

        let mut quantized = QuantizedRows::default();
        quantized.reset(7, 32);
        left.iter().enumerate().for_each(|(row, values)| quantized.quantize(row, values));
        let mut out = vec![0.0; 7 * PANEL];
        multiply(&quantized, 0..7, Panels { lines: &lines, columns: &[columns] }, &mut out, PANEL, Write::Over);
        for (at, found) in out.iter().enumerate() {
            let exact: f32 = left[at / PANEL].iter().zip(&right).map(|(a, b)| a * b[at % PANEL]).sum();
            assert!((found / exact - 1.0).abs() < 0.01, "{found} for {exact}");
        }
    }
}
