//! Summaries of scores and features.

use ndarray::Array2;

use super::rows::RowSlices;

/// The greatest value, passing over NaN. It is NaN only where there is no other value.
#[inline]
pub fn highest(values: impl IntoIterator<Item = f32>) -> f32 {
    // A bare comparison is one instruction, which `f32::max` is not.
    let (mut best, mut has_number) = (f32::NEG_INFINITY, false);
    for value in values {
        best = if value > best { value } else { best };
        has_number |= !value.is_nan();
    }
    if has_number { best } else { f32::NAN }
}

/// The value that `share` of `values` lie below. They must not be empty.
pub fn quantile(values: &[f32], share: f32) -> f32 {
    let rank = ((values.len() - 1) as f32 * share).round() as usize;
    *values.to_vec().select_nth_unstable_by(rank, f32::total_cmp).1
}

/// The mean of some rows, or zeros where there are none.
pub fn mean_row(matrix: &Array2<f32>, rows: impl Iterator<Item = usize>) -> Vec<f32> {
    let mut sums = vec![0.0; matrix.ncols()];
    let mut count = 0.0_f32;
    for row in rows {
        sums.iter_mut().zip(matrix.row_slice(row)).for_each(|(sum, value)| *sum += value);
        count += 1.0;
    }
    sums.iter_mut().for_each(|sum| *sum /= count.max(1.0));
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_highest_value_is_nan_only_without_a_number() {
        assert_eq!(highest([f32::NAN, -3.0, -1.0, f32::NAN]), -1.0);
        assert_eq!(highest([f32::NEG_INFINITY, f32::NAN]), f32::NEG_INFINITY);
        assert!(highest([f32::NAN]).is_nan() && highest([]).is_nan());
    }
}
