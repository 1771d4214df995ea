//! Dense `f32` matrices and their products.
//!
//! Products run on the calling thread, and a row of a result does not depend on the other rows.

use std::ops::Range;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_tensor::NdTensorView;
use serde::{Deserialize, Serialize};

/// Row-major. Stored as little-endian bytes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "StoredMatrix", try_from = "StoredMatrix")]
pub struct Matrix {
    pub rows: usize,
    pub cols: usize,
    pub data: Vec<f32>,
}

impl Matrix {
    pub fn new(rows: usize, cols: usize, data: Vec<f32>) -> Self {
        assert_eq!(data.len(), rows * cols, "a {rows} × {cols} matrix");
        Self { rows, cols, data }
    }

    pub fn zeros(rows: usize, cols: usize) -> Self {
        Self { rows, cols, data: vec![0.0; rows * cols] }
    }

    pub fn from_fn(rows: usize, cols: usize, mut value: impl FnMut(usize, usize) -> f32) -> Self {
        Self { rows, cols, data: (0..rows * cols).map(|at| value(at / cols, at % cols)).collect() }
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.data[row * self.cols..][..self.cols]
    }

    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.data[row * self.cols..][..self.cols]
    }

    pub fn iter_rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.data.chunks_exact(self.cols.max(1))
    }

    pub fn iter_rows_mut(&mut self) -> std::slice::ChunksExactMut<'_, f32> {
        self.data.chunks_exact_mut(self.cols.max(1))
    }

    pub fn view(&self) -> View<'_> {
        View::new(self.rows, self.cols, &self.data)
    }

    /// The transpose, without a copy.
    pub fn t(&self) -> View<'_> {
        self.view().t()
    }
}

#[derive(Serialize, Deserialize)]
struct StoredMatrix {
    rows: usize,
    cols: usize,
    #[serde(with = "serde_bytes")]
    data: Vec<u8>,
}

impl From<Matrix> for StoredMatrix {
    fn from(Matrix { rows, cols, data }: Matrix) -> Self {
        Self { rows, cols, data: data.iter().flat_map(|value| value.to_le_bytes()).collect() }
    }
}

impl TryFrom<StoredMatrix> for Matrix {
    type Error = &'static str;

    fn try_from(StoredMatrix { rows, cols, data }: StoredMatrix) -> Result<Self, Self::Error> {
        let data: Vec<f32> = data.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect();
        if rows.checked_mul(cols) != Some(data.len()) {
            return Err("a matrix does not have the size that it states");
        }
        Ok(Self { rows, cols, data })
    }
}

/// Borrowed numbers read as a matrix.
#[derive(Debug, Clone, Copy)]
pub struct View<'a> {
    rows: usize,
    cols: usize,
    strides: [usize; 2],
    data: &'a [f32],
}

impl<'a> View<'a> {
    pub fn new(rows: usize, cols: usize, data: &'a [f32]) -> Self {
        Self::strided(rows, cols, cols, data)
    }

    /// Rows that begin `stride` numbers apart. They may overlap, which stacks neighbouring frames without a copy.
    pub fn strided(rows: usize, cols: usize, stride: usize, data: &'a [f32]) -> Self {
        assert!(rows == 0 || (rows - 1) * stride + cols <= data.len(), "too few numbers for {rows} × {cols}");
        Self { rows, cols, strides: [stride, 1], data }
    }

    pub fn t(self) -> Self {
        Self { rows: self.cols, cols: self.rows, strides: [self.strides[1], self.strides[0]], data: self.data }
    }

    pub fn rows(self, range: Range<usize>) -> Self {
        assert!(range.end <= self.rows, "rows {range:?} of {}", self.rows);
        let skipped = (range.start * self.strides[0]).min(self.data.len());
        Self { rows: range.len(), data: &self.data[skipped..], ..self }
    }

    pub fn columns(self, range: Range<usize>) -> Self {
        self.t().rows(range).t()
    }

    fn tensor(self) -> NdTensorView<'a, f32, 2> {
        NdTensorView::from_slice_with_strides([self.rows, self.cols], self.data, self.strides)
            .expect("the constructors checked the length")
    }
}

impl<'a> From<&'a Matrix> for View<'a> {
    fn from(matrix: &'a Matrix) -> Self {
        matrix.view()
    }
}

// rten-gemm hands anything larger than one tile of this size to rayon, where a waiting thread would pick up
// another utterance in the middle of this one.
const TILE_ROWS: usize = 60;
const TILE_COLS: usize = 128;

thread_local!(static GEMM: GemmExecutor = GemmExecutor::new());

/// A right-hand factor laid out for the processor, for use in many products.
#[derive(Clone)]
pub struct PackedMatrix {
    rows: usize,
    cols: usize,
    panels: Vec<PackedBMatrix<f32>>,
}

impl PackedMatrix {
    pub fn new<'a>(b: impl Into<View<'a>>) -> Self {
        let b = b.into();
        let cols = if b.rows == 0 { 0 } else { b.cols };
        let pack = |columns| GEMM.with(|gemm| gemm.prepack_b(b.columns(columns).tensor()));
        Self { rows: b.rows, cols: b.cols, panels: pieces(cols, TILE_COLS).map(pack).collect() }
    }

    /// `a · self`.
    pub fn apply<'a>(&self, a: impl Into<View<'a>>) -> Matrix {
        let a = a.into();
        let mut result = Matrix::zeros(a.rows, self.cols);
        self.apply_into(&mut result.data, a, 0.0);
        result
    }

    /// `out = a · self + keep × out`, where `out` is row-major.
    pub fn apply_into<'a>(&self, out: &mut [f32], a: impl Into<View<'a>>, keep: f32) {
        let a = a.into();
        assert_eq!((a.cols, out.len()), (self.rows, a.rows * self.cols), "the shapes of a product");
        if self.rows == 0 {
            out.iter_mut().for_each(|value| *value = if keep == 0.0 { 0.0 } else { keep * *value });
            return;
        }
        let mut tile = Vec::new();
        GEMM.with(|gemm| {
            for rows in pieces(a.rows, TILE_ROWS) {
                let out = &mut out[rows.start * self.cols..rows.end * self.cols];
                let block = a.rows(rows.clone()).tensor();
                let packed = (a.strides[1] != 1).then(|| gemm.prepack_a(block));
                let block = packed.as_ref().map_or(GemmInputA::Unpacked(block), GemmInputA::Packed);
                let multiply = |out: &mut [f32], panel| {
                    let options = GemmOptions { beta: keep, ..GemmOptions::default() };
                    gemm.gemm(out, block, GemmInputB::Packed(panel), options).expect("the shapes were checked");
                };
                if let [panel] = self.panels.as_slice() {
                    multiply(out, panel);
                    continue;
                }
                for (columns, panel) in pieces(self.cols, TILE_COLS).zip(&self.panels) {
                    tile.resize(rows.len() * columns.len(), 0.0);
                    if keep != 0.0 {
                        for (to, from) in tile.chunks_exact_mut(columns.len()).zip(out.chunks_exact(self.cols)) {
                            to.copy_from_slice(&from[columns.clone()]);
                        }
                    }
                    multiply(&mut tile, panel);
                    for (from, to) in tile.chunks_exact(columns.len()).zip(out.chunks_exact_mut(self.cols)) {
                        to[columns.clone()].copy_from_slice(from);
                    }
                }
            }
        });
    }
}

/// `a · b`. Transposes cost nothing: `matmul(a.t(), &b)`, `matmul(&a, b.t())`.
pub fn matmul<'a, 'b>(a: impl Into<View<'a>>, b: impl Into<View<'b>>) -> Matrix {
    PackedMatrix::new(b).apply(a)
}

/// `out = a · b + keep × out`, where `out` is row-major.
pub fn matmul_into<'a, 'b>(out: &mut [f32], a: impl Into<View<'a>>, b: impl Into<View<'b>>, keep: f32) {
    PackedMatrix::new(b).apply_into(out, a, keep);
}

/// `0..total` in consecutive ranges of at most `size`.
pub fn pieces(total: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..total).step_by(size).map(move |start| start..total.min(start + size))
}

/// Runs `work` compiled for the widest vector instructions of this processor. The result is the same on all of them.
/// Only inlined code gains, so mark the closure and what it calls `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx512f,avx512bw,avx512vl,avx512dq")]
        fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        use std::is_x86_feature_detected as has;
        if has!("avx512f") && has!("avx512bw") && has!("avx512vl") && has!("avx512dq") {
            // SAFETY: the processor has these instructions.
            return unsafe { with_avx512(work) };
        }
        if has!("avx2") {
            // SAFETY: as above.
            return unsafe { with_avx2(work) };
        }
    }
    work()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn random(rows: usize, cols: usize, rng: &mut fastrand::Rng) -> Matrix {
        Matrix::from_fn(rows, cols, |_, _| rng.f32() - 0.5)
    }

    fn transposed(matrix: &Matrix) -> Matrix {
        Matrix::from_fn(matrix.cols, matrix.rows, |row, col| matrix.row(col)[row])
    }

    #[test]
    fn products_equal_the_sums_written_out() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (rows, depth, cols) in [(1, 1, 1), (1, 300, 130), (61, 7, 129), (130, 260, 40), (0, 3, 4), (3, 0, 4)] {
            let (a, b) = (random(rows, depth, &mut rng), random(depth, cols, &mut rng));
            let expected = Matrix::from_fn(rows, cols, |i, j| (0..depth).map(|k| a.row(i)[k] * b.row(k)[j]).sum());
            let mut doubled = expected.clone();
            matmul_into(&mut doubled.data, &a, &b, 1.0);
            doubled.data.iter_mut().for_each(|value| *value /= 2.0);
            for found in [matmul(&a, &b), matmul(transposed(&a).t(), &b), matmul(&a, transposed(&b).t()), doubled] {
                assert_eq!((found.rows, found.cols), (rows, cols));
                assert!(found.data.iter().zip(&expected.data).all(|(x, y)| (x - y).abs() < 1e-4));
            }
        }
    }

    #[test]
    fn a_row_is_the_same_alone_and_in_a_batch() {
        let mut rng = fastrand::Rng::with_seed(2);
        let (a, b) = (random(70, 300, &mut rng), random(300, 140, &mut rng));
        assert_eq!(matmul(a.view().rows(65..66), &b).data, matmul(&a, &b).row(65));
    }

    #[test]
    fn overlapping_rows_stack_frames() {
        let frames = [1.0, 2.0, 3.0, 4.0];
        let sums = matmul(View::strided(3, 2, 1, &frames), View::new(2, 1, &[1.0, 10.0]));
        assert_eq!(sums.data, [21.0, 32.0, 43.0]);
    }

    #[test]
    fn a_matrix_survives_storage() {
        let matrix = random(3, 5, &mut fastrand::Rng::with_seed(3));
        assert_eq!(crate::storage::decode::<Matrix>(&crate::storage::encode(&matrix).unwrap()).unwrap(), matrix);
    }
}
