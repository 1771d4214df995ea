//! Products in 8-bit integers, with a scale for each row of the left factor and each column of the right one.

use std::ops::Range;
use std::sync::LazyLock;

use super::kernels::{Columns, Kernel, Left, Out, PANEL, PackedLine, Panel, TILE_ROWS, Write};
use super::pointwise::{ROUNDER, exp2, greatest, lane_sums, larger, peak, total};

/// A row or column of zeros has this for its peak.
const MIN_PEAK: f32 = 1e-20;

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

    pub fn copy_row(&mut self, from: usize, to: usize) {
        self.bytes.copy_within(from * self.stride..(from + 1) * self.stride, to * self.stride);
        self.scales[to] = self.scales[from];
    }

    /// Sets the rows from `first` on.
    #[inline(always)]
    pub fn quantize<'a, const DEPTH: usize>(
        &mut self,
        first: usize,
        rows: impl Iterator<Item = &'a [f32; DEPTH]> + Clone,
    ) {
        for (row, values) in rows.clone().enumerate() {
            self.scales[first + row] = larger(peak(values), MIN_PEAK) / 127.0;
        }
        for (row, values) in rows.enumerate() {
            let (inverse, bytes) = (1.0 / self.scales[first + row], &mut self.bytes[(first + row) * DEPTH..][..DEPTH]);
            for at in 0..DEPTH {
                bytes[at] = (values[at] * inverse + (ROUNDER + 128.0)).to_bits() as u8;
            }
        }
        self.zero_point = 128;
    }

    /// Sets each row to the softmax of its base-2 `scores`, which lie `stride` apart and are overwritten.
    #[inline(always)]
    pub fn quantize_softmax(&mut self, scores: &mut [f32], stride: usize) {
        let depth = self.stride;
        for (row, best) in self.scales.iter_mut().enumerate() {
            *best = greatest(&scores[row * stride..][..depth]);
        }
        for (row, &best) in self.scales.iter().enumerate() {
            for score in &mut scores[row * stride..][..depth] {
                *score = 255.0 * exp2(*score - best);
            }
        }
        for (row, scale) in self.scales.iter_mut().enumerate() {
            let (weights, bytes) = (&scores[row * stride..][..depth], &mut self.bytes[row * depth..][..depth]);
            for at in 0..depth {
                bytes[at] = (weights[at] + ROUNDER).to_bits() as u8;
            }
            *scale = 1.0 / total(&lane_sums(weights, |weight| weight));
        }
        self.zero_point = 0;
    }
}

/// Rounds one panel of the right factor, four of its rows to a line.
#[inline(always)]
pub fn pack(rows: &[[f32; PANEL]], lines: &mut [PackedLine]) -> Columns {
    let mut peaks = [MIN_PEAK; PANEL];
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
    for (index, four) in rows.as_chunks::<4>().0.iter().enumerate() {
        let line = &mut lines[index];
        for at in 0..PANEL {
            let level = |row: usize| level(four[row][at], inverses[at]);
            let (a, b, c, d) = (level(0), level(1), level(2), level(3));
            line.0[at] = (a & 255) | ((b & 255) << 8) | ((c & 255) << 16) | (d << 24);
            columns.sums[at] += a as i32 + b as i32 + c as i32 + d as i32;
        }
    }
    columns
}

/// As [`pack`], from up to a panel of columns. The others are zeros.
#[inline(always)]
pub fn pack_columns(values: &[[f32; PANEL]], lines: &mut [PackedLine; PANEL / 4]) -> Columns {
    let mut columns = Columns { scales: [MIN_PEAK; PANEL], sums: [0; PANEL], bias: [0.0; PANEL] };
    for (at, column) in values.iter().enumerate() {
        let mut pairs = [0.0; PANEL / 2];
        for pair in 0..PANEL / 2 {
            pairs[pair] = column[2 * pair] + column[2 * pair + 1];
        }
        columns.scales[at] = larger(larger(peak(column), peak(&pairs)), MIN_PEAK);
    }
    lines.fill(PackedLine([0; PANEL]));
    for (at, column) in values.iter().enumerate() {
        let (inverse, mut bytes, mut sum) = (127.0 / columns.scales[at], [0; PANEL], 0);
        for row in 0..PANEL {
            let level = level(column[row], inverse);
            (bytes[row], sum) = (level as u8, sum + level as i32);
        }
        columns.sums[at] = sum;
        for (line, word) in std::hint::black_box(&bytes).as_chunks().0.iter().enumerate() {
            lines[line].0[at] = u32::from_le_bytes(*word);
        }
    }
    columns.scales.iter_mut().for_each(|peak| *peak /= 127.0);
    columns
}

/// The nearest whole number, in two's complement.
#[inline(always)]
fn level(value: f32, inverse_scale: f32) -> u32 {
    (value * inverse_scale + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits())
}

/// The right factor: panel after panel, each with the same number of lines.
#[derive(Clone, Copy)]
pub struct Panels<'a> {
    pub lines: &'a [PackedLine],
    pub columns: &'a [Columns],
}

/// Writes `left[rows] · right + bias` to rows of `out` that are `stride` apart.
pub fn multiply(left: &QuantizedRows, rows: Range<usize>, right: Panels, out: &mut [f32], stride: usize, write: Write) {
    if rows.is_empty() {
        return;
    }
    let depth = right.lines.len() / right.columns.len();
    let (bytes, scales) = (&left.bytes[rows.start * left.stride..], &left.scales[rows]);
    let left = Left { bytes, stride: left.stride, scales, zero_point: left.zero_point };
    for (panel, columns) in right.columns.iter().enumerate() {
        let (lines, later) = right.lines[panel * depth..].split_at(depth);
        KERNEL.multiply(
            left,
            Panel { lines, columns, later },
            Out { values: &mut out[panel * PANEL..], stride, write },
        );
    }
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
        quantized.quantize(0, left.iter());
        let mut out = vec![0.0; 7 * PANEL];
        multiply(&quantized, 0..7, Panels { lines: &lines, columns: &[columns] }, &mut out, PANEL, Write::Over);
        for (at, found) in out.iter().enumerate() {
            let exact: f32 = left[at / PANEL].iter().zip(&right).map(|(a, b)| a * b[at % PANEL]).sum();
            assert!((found / exact - 1.0).abs() < 0.01, "{found} for {exact}");
        }
    }
}
