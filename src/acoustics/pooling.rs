//! One attribute score from a segment's frames.

use std::ops::Range;

use ndarray::Array2;

use crate::frontend::features::part_of;
use crate::phonology::Landmark;

/// Li's Eq. 1: the mean log posterior.
pub fn mean(log_posteriors: &Array2<f32>, column: usize, frames: Range<usize>) -> f32 {
    let count = frames.len() as f32;
    frames.map(|frame| log_posteriors[[frame, column]]).sum::<f32>() / count
}

/// The mean over the best unbroken half of the segment, which forgives boundaries that are a little off.
pub fn best_stretch(log_posteriors: &Array2<f32>, column: usize, frames: Range<usize>) -> f32 {
    let value = |frame| log_posteriors[[frame, column]];
    let length = frames.len().div_ceil(2);
    let mut sum: f32 = frames.clone().take(length).map(value).sum();
    let mut best = sum;
    for last in frames.skip(length) {
        sum += value(last) - value(last - length);
        best = best.max(sum);
    }
    (best / length as f32).min(0.0)
}

/// The frames in which a category of attributes shows best.
pub fn landmark_frames(landmark: Landmark, is_vowel: bool, frames: &Range<usize>, loudness: &[f32]) -> Range<usize> {
    match landmark {
        Landmark::Burst if !is_vowel && !loudness.is_empty() => {
            let rise = |frame: usize| loudness[frame] - loudness[frame.saturating_sub(1)];
            let burst = frames.clone().max_by(|&a, &b| rise(a).total_cmp(&rise(b))).unwrap_or(frames.start);
            let start = burst.min(frames.end.saturating_sub(2)).max(frames.start);
            start..(start + 2).min(frames.end)
        }
        Landmark::Burst | Landmark::Middle => part_of(frames, 1, 3),
        // The vowel begins where a consonant ends.
        Landmark::Onset if !is_vowel => part_of(frames, 2, 3),
        Landmark::Onset => part_of(frames, 0, 3),
        Landmark::Coda => part_of(frames, 2, 3),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learning::rows::from_values;

    #[test]
    fn the_mean_and_the_best_stretch_by_hand() {
        let scores = from_values(1, vec![0.0, -8.0, -1.0, -2.0, -3.0, -6.0, 0.0]);
        assert_eq!(mean(&scores, 0, 1..6), -4.0);
        assert_eq!(best_stretch(&scores, 0, 1..6), -2.0);
        assert_eq!(best_stretch(&scores, 0, 5..6), -6.0);
    }

    #[test]
    fn landmarks_lie_inside_any_segment() {
        let loudness = [-60.0, -60.0, -58.0, -30.0, -28.0, -25.0, -20.0, -20.0];
        assert_eq!(landmark_frames(Landmark::Burst, false, &(1..7), &loudness), 3..5);
        assert_eq!(landmark_frames(Landmark::Coda, true, &(1..7), &loudness), 5..7);
        for landmark in [Landmark::Burst, Landmark::Onset, Landmark::Middle, Landmark::Coda] {
            for (start, end, is_vowel) in itertools::iproduct!(0..8, 1..=8, [false, true]).filter(|it| it.0 < it.1) {
                let found = landmark_frames(landmark, is_vowel, &(start..end), &loudness);
                assert!(start <= found.start && found.start < found.end && found.end <= end);
            }
        }
    }
}
