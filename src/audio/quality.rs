//! Measures of what a room, a microphone or a codec did to a recording.

use super::sound::RATE;
use super::spectrum::Stft;
use crate::learning::statistics::{highest, size_quantile};

/// Spectra are taken of frames of this many samples, which do not overlap.
pub const FRAME: usize = 320;
/// The spectrum is pooled in bands of this many bins.
const BAND_BINS: usize = 5;
const BAND_HERTZ: f32 = (BAND_BINS * RATE as usize / FRAME) as f32;
const BANDS: usize = FRAME / 2 / BAND_BINS;
/// From 250 Hz to 4 kHz, where noise masks speech and hum does not reach.
const SPEECH_BANDS: std::ops::Range<usize> = 1..16;

/// A band's edge is sought from 2.5 to 5.5 kHz. A higher one leaves enough of every fricative.
const EDGE_BANDS: std::ops::Range<usize> = 10..23;
/// The spectrum falls by this many decibels at an edge, and stays down. On the corpora's training speakers it falls
/// by 10 or less in 19 recordings of 20, and by 28 or more once they have been through 8 kHz.
const MIN_EDGE_FALL: f32 = 26.0;

/// The peak is this quantile of the samples' sizes, which a click does not move.
const PEAK_QUANTILE: f32 = 0.999;
/// Sizes are counted in steps of a twentieth of the peak, and compared in windows of four steps.
const PEAK_STEPS: usize = 20;
const WINDOW_STEPS: usize = 4;
/// A lossy codec overshoots a clipped wave, so the pile may lie this many steps under the peak.
const MAX_OVERSHOOT_STEPS: usize = 9;
/// Speech has ever fewer samples of ever greater size. Clipping piles up this many times more than lie just below.
const MIN_PILE_UP: f32 = 1.25;

pub struct Spectra {
    /// Each frame's level in the band of speech, in decibels.
    pub levels: Vec<f32>,
    /// The frequency above which the recording holds nothing, where that is low enough to matter.
    pub edge_hertz: Option<f32>,
}

impl Spectra {
    pub fn new(samples: &[f32]) -> Self {
        let decibels = |power: f32| 10.0 * (power + 1e-10).log10();
        let (mut levels, mut totals) = (Vec::new(), [0.0; BANDS]);
        let centres = (0..samples.len() / FRAME).map(|frame| frame * FRAME + FRAME / 2);
        Stft::new(FRAME, 0.0, FRAME).scan(samples, centres, |_, power| {
            let bands: [f32; BANDS] = std::array::from_fn(|band| power[band * BAND_BINS..][..BAND_BINS].iter().sum());
            totals.iter_mut().zip(bands).for_each(|(total, band)| *total += band);
            levels.push(decibels(bands[SPEECH_BANDS].iter().sum()));
        });
        let totals = totals.map(decibels);
        // A filter takes two bands to fall, and any resampler dims the last one.
        let fall = |edge: usize| {
            totals[edge - 4..edge].iter().sum::<f32>() / 4.0 - highest(totals[edge + 2..BANDS - 1].iter().copied())
        };
        let edge = EDGE_BANDS.max_by(|&a, &b| fall(a).total_cmp(&fall(b))).filter(|&edge| fall(edge) >= MIN_EDGE_FALL);
        Self { levels, edge_hertz: edge.map(|edge| (edge + 1) as f32 * BAND_HERTZ) }
    }
}

/// The size from which samples were clipped, if many were.
pub fn clipping_level(samples: &[f32]) -> Option<f32> {
    let step = (!samples.is_empty())
        .then(|| size_quantile(samples, PEAK_QUANTILE) / PEAK_STEPS as f32)
        .filter(|&it| it > 0.0)?;
    let mut counts = [0_usize; PEAK_STEPS + WINDOW_STEPS];
    // Most samples are too small for any window.
    let least = (PEAK_STEPS - MAX_OVERSHOOT_STEPS - WINDOW_STEPS - 1) as f32 * step;
    for sample in samples.iter().filter(|sample| sample.abs() >= least) {
        counts[((sample.abs() / step) as usize).min(counts.len() - 1)] += 1;
    }
    let window = |first: usize| counts[first..first + WINDOW_STEPS].iter().sum::<usize>() as f32;
    let pile_up = |first: usize| window(first) / window(first - WINDOW_STEPS).max(1.0);
    let first = (PEAK_STEPS - MAX_OVERSHOOT_STEPS..PEAK_STEPS).max_by(|&a, &b| pile_up(a).total_cmp(&pile_up(b)))?;
    (pile_up(first) >= MIN_PILE_UP).then_some(first as f32 * step)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audio::sound::from_samples;

    /// Noise that swells and fades, as syllables do.
    fn swelling() -> Vec<f32> {
        let mut random = fastrand::Rng::with_seed(1);
        (0..32_000).map(|at| (at as f32 / 900.0).sin().powi(2) * (random.f32() - random.f32())).collect()
    }

    #[test]
    fn finds_clipping_at_any_level() {
        assert_eq!(clipping_level(&swelling()), None);
        let clipped: Vec<f32> = swelling().iter().map(|sample| sample.clamp(-0.25, 0.25)).collect();
        assert!(clipping_level(&clipped).is_some_and(|level| (0.2..=0.25).contains(&level)));
        assert_eq!((clipping_level(&[]), clipping_level(&[0.0; 99])), (None, None));
    }

    #[test]
    fn finds_the_edge_of_sound_that_was_once_at_8_khz() {
        assert_eq!(Spectra::new(&swelling()).edge_hertz, None);
        let edge = Spectra::new(&from_samples(&swelling(), 8000).unwrap().samples).edge_hertz;
        assert!(edge.is_some_and(|hertz| (3500.0..=4250.0).contains(&hertz)), "{edge:?}");
        assert_eq!(Spectra::new(&[]).edge_hertz, None);
    }
}
