//! Matrix products by `rten-gemm`, which can pack a factor once for many products.
//!
//! Products run on the calling thread, and a row of a result does not depend on the other rows.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, CowArray, Ix2, s};
use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_tensor::NdTensorView;

// rten-gemm hands anything larger than one tile of this size to rayon, where a waiting thread would pick up
// another utterance in the middle of this one.
const TILE_ROWS: usize = 60;
const TILE_COLUMNS: usize = 128;

thread_local!(static GEMM: GemmExecutor = GemmExecutor::new());

/// A factor whose values lie together in memory, row by row or column by column.
struct Contiguous<'a>(CowArray<'a, f32, Ix2>);

impl<'a> Contiguous<'a> {
    fn new(matrix: ArrayView2<'a, f32>) -> Self {
        if matrix.is_standard_layout() || matrix.t().is_standard_layout() {
            Self(matrix.into())
        } else {
            Self(matrix.as_standard_layout().into_owned().into())
        }
    }

    fn is_row_major(&self) -> bool {
        self.0.is_standard_layout()
    }

    fn block(&self, rows: Range<usize>, columns: Range<usize>) -> NdTensorView<'_, f32, 2> {
        let values = self.0.as_slice_memory_order().expect("the constructor made it contiguous");
        let strides = if self.is_row_major() { [self.0.ncols(), 1] } else { [1, self.0.nrows()] };
        let first = rows.start * strides[0] + columns.start * strides[1];
        NdTensorView::from_slice_with_strides([rows.len(), columns.len()], &values[first..], strides)
            .expect("the block lies inside the matrix")
    }
}

/// A right-hand factor laid out for the processor, for use in many products.
#[derive(Clone)]
pub struct PackedMatrix {
    rows: usize,
    columns: usize,
    panels: Vec<PackedBMatrix<f32>>,
}

impl PackedMatrix {
    pub fn new(matrix: ArrayView2<f32>) -> Self {
        let (rows, columns) = matrix.dim();
        let matrix = Contiguous::new(matrix);
        let pack = |panel| GEMM.with(|gemm| gemm.prepack_b(matrix.block(0..rows, panel)));
        let panels = if rows == 0 { Vec::new() } else { chunk_ranges(columns, TILE_COLUMNS).map(pack).collect() };
        Self { rows, columns, panels }
    }

    /// `left · self`.
    pub fn apply(&self, left: ArrayView2<f32>) -> Array2<f32> {
        let mut product = Array2::zeros((left.nrows(), self.columns));
        self.multiply(left, product.view_mut(), false);
        product
    }

    /// `sums += left · self`.
    pub fn add_product(&self, left: ArrayView2<f32>, sums: ArrayViewMut2<f32>) {
        self.multiply(left, sums, true);
    }

    fn multiply(&self, left: ArrayView2<f32>, mut out: ArrayViewMut2<f32>, accumulates: bool) {
        assert_eq!((left.ncols(), out.dim()), (self.rows, (left.nrows(), self.columns)), "the shapes of a product");
        if self.panels.is_empty() {
            return;
        }
        let left = Contiguous::new(left);
        let mut buffer = Vec::new();
        GEMM.with(|gemm| {
            for rows in chunk_ranges(out.nrows(), TILE_ROWS) {
                let block = left.block(rows.clone(), 0..self.rows);
                let packed = (!left.is_row_major()).then(|| gemm.prepack_a(block));
                let block = packed.as_ref().map_or(GemmInputA::Unpacked(block), GemmInputA::Packed);
                for (columns, panel) in chunk_ranges(self.columns, TILE_COLUMNS).zip(&self.panels) {
                    let tile = out.slice_mut(s![rows.clone(), columns]);
                    as_contiguous(tile, &mut buffer, accumulates, |tile| {
                        let options = GemmOptions { beta: f32::from(accumulates), ..GemmOptions::default() };
                        gemm.gemm(tile, block, GemmInputB::Packed(panel), options).expect("the shapes were checked");
                    });
                }
            }
        });
    }
}

/// Lets `write` work on a tile as one slice, by way of `buffer` where its rows lie apart.
fn as_contiguous(mut tile: ArrayViewMut2<f32>, buffer: &mut Vec<f32>, is_read: bool, write: impl FnOnce(&mut [f32])) {
    if let Some(values) = tile.as_slice_mut() {
        return write(values);
    }
    let width = tile.ncols();
    buffer.resize(tile.len(), 0.0);
    if is_read {
        for (copy, row) in buffer.chunks_exact_mut(width).zip(tile.rows()) {
            copy.copy_from_slice(row.to_slice().expect("the result is row-major"));
        }
    }
    write(buffer);
    for (copy, row) in buffer.chunks_exact(width).zip(tile.rows_mut()) {
        row.into_slice().expect("the result is row-major").copy_from_slice(copy);
    }
}

/// `left · right`. A transposed factor costs no copy.
pub fn matmul(left: ArrayView2<f32>, right: ArrayView2<f32>) -> Array2<f32> {
    PackedMatrix::new(right).apply(left)
}

/// `0..total` in consecutive ranges of at most `size`.
pub fn chunk_ranges(total: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..total).step_by(size).map(move |start| start..total.min(start + size))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random(rows: usize, columns: usize, rng: &mut fastrand::Rng) -> Array2<f32> {
        Array2::from_shape_simple_fn((rows, columns), || rng.f32() - 0.5)
    }

    #[test]
    fn products_equal_ndarrays_in_any_layout() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (rows, depth, columns) in [(1, 1, 1), (1, 300, 130), (61, 7, 129), (130, 260, 40), (0, 3, 4), (3, 0, 4)] {
            let (a, b) = (random(rows, depth, &mut rng), random(depth, columns, &mut rng));
            let (a_transposed, b_transposed) = (random(depth, rows, &mut rng), random(columns, depth, &mut rng));
            let wide = random(rows, 2 * depth, &mut rng);
            for left in [a.view(), a_transposed.t(), wide.slice(s![.., ..;2])] {
                for right in [b.view(), b_transposed.t()] {
                    let expected = left.dot(&right);
                    let mut sums = Array2::ones((rows, columns));
                    PackedMatrix::new(right).add_product(left, sums.view_mut());
                    for found in [matmul(left, right), sums - 1.0] {
                        assert_eq!(found.dim(), (rows, columns));
                        assert!((found - &expected).iter().all(|error| error.abs() < 1e-4));
                    }
                }
            }
        }
    }

    #[test]
    fn a_row_is_the_same_alone_and_in_a_batch() {
        let mut rng = fastrand::Rng::with_seed(2);
        let (a, b) = (random(70, 300, &mut rng), random(300, 140, &mut rng));
        assert_eq!(matmul(a.slice(s![65..66, ..]), b.view()).row(0), matmul(a.view(), b.view()).row(65));
    }
}
