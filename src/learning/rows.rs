//! The rows of a matrix as plain slices, which loops and vector routines take faster than `ndarray`'s views.

use std::slice::{ChunksExact, ChunksExactMut};

use ndarray::Array2;

const ROW_MAJOR: &str = "the matrix is row-major";

/// Every matrix that articula makes is row-major. These methods panic on any other.
pub trait RowSlices {
    fn row_slice(&self, row: usize) -> &[f32];
    fn row_slice_mut(&mut self, row: usize) -> &mut [f32];
    fn row_slices(&self) -> ChunksExact<'_, f32>;
    fn row_slices_mut(&mut self) -> ChunksExactMut<'_, f32>;
    /// All rows, one after another.
    fn values(&self) -> &[f32];
    fn values_mut(&mut self) -> &mut [f32];
}

impl RowSlices for Array2<f32> {
    #[inline]
    fn row_slice(&self, row: usize) -> &[f32] {
        self.row(row).to_slice().expect(ROW_MAJOR)
    }

    #[inline]
    fn row_slice_mut(&mut self, row: usize) -> &mut [f32] {
        self.row_mut(row).into_slice().expect(ROW_MAJOR)
    }

    fn row_slices(&self) -> ChunksExact<'_, f32> {
        self.values().chunks_exact(self.ncols().max(1))
    }

    fn row_slices_mut(&mut self) -> ChunksExactMut<'_, f32> {
        let width = self.ncols().max(1);
        self.values_mut().chunks_exact_mut(width)
    }

    #[inline]
    fn values(&self) -> &[f32] {
        self.as_slice().expect(ROW_MAJOR)
    }

    #[inline]
    fn values_mut(&mut self) -> &mut [f32] {
        self.as_slice_mut().expect(ROW_MAJOR)
    }
}

/// A matrix whose rows `write` fills in, given each row's index. They start as zeros.
pub fn from_rows(rows: usize, width: usize, mut write: impl FnMut(usize, &mut [f32])) -> Array2<f32> {
    let mut matrix = Array2::zeros((rows, width));
    for (index, row) in matrix.row_slices_mut().enumerate() {
        write(index, row);
    }
    matrix
}

/// The rows of these indices. `ndarray`'s `select` copies value by value.
pub fn select_rows(matrix: &Array2<f32>, rows: &[usize]) -> Array2<f32> {
    from_rows(rows.len(), matrix.ncols(), |at, row| row.copy_from_slice(matrix.row_slice(rows[at])))
}

/// `values` cut into rows of `width`, which divides their number.
pub fn from_values(width: usize, values: Vec<f32>) -> Array2<f32> {
    Array2::from_shape_vec((values.len() / width.max(1), width), values).expect("the values fill whole rows")
}
