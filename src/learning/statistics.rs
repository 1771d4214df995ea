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

/// [`highest`] of a long slice, several values at a time.
pub fn highest_in(values: &[f32]) -> f32 {
    const LANES: usize = 16;
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut lanes = [f32::NEG_INFINITY; LANES];
    for chunk in chunks {
        for lane in 0..LANES {
            lanes[lane] = if chunk[lane] > lanes[lane] { chunk[lane] } else { lanes[lane] };
        }
    }
    let mut best = f32::NEG_INFINITY;
    for part in [&std::hint::black_box(lanes), rest] {
        for &value in part {
            best = if value > best { value } else { best };
        }
    }
    if best > f32::NEG_INFINITY { best } else { highest(values.iter().copied()) }
}

/// The value that `share` of `values` lie below. They must not be empty.
pub fn quantile(values: &[f32], share: f32) -> f32 {
    *values.to_vec().select_nth_unstable_by(rank(values.len(), share), f32::total_cmp).1
}

/// [`quantile`] of the sizes of many values. It counts them by their first bits, and copies only those that it must order.
pub fn size_quantile(values: &[f32], share: f32) -> f32 {
    const SHIFT: u32 = 20;
    let class = |value: f32| (value.abs().to_bits() >> SHIFT) as usize;
    let mut counts = [0; 1 << (31 - SHIFT)];
    for &value in values {
        counts[class(value)] += 1;
    }
    let (mut rank, mut wanted) = (rank(values.len(), share), 0);
    while rank >= counts[wanted] {
        (rank, wanted) = (rank - counts[wanted], wanted + 1);
    }
    let mut sizes = Vec::with_capacity(counts[wanted]);
    for &value in values {
        if class(value) == wanted {
            sizes.push(value.abs());
        }
    }
    *sizes.select_nth_unstable_by(rank, f32::total_cmp).1
}

fn rank(count: usize, share: f32) -> usize {
    ((count - 1) as f32 * share).round() as usize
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
        assert!(highest_in(&[f32::NAN; 20]).is_nan());
    }

    #[test]
    fn the_quick_summaries_equal_the_plain_ones() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in 1..200 {
            let values: Vec<f32> = (0..count).map(|_| (random.f32() - 0.7).powi(3)).collect();
            let (sizes, share): (Vec<f32>, f32) = (values.iter().map(|it| it.abs()).collect(), random.f32());
            assert_eq!(highest_in(&values), highest(values.iter().copied()));
            assert_eq!(size_quantile(&values, share), quantile(&sizes, share));
        }
    }
}
