//! The papers' front ends: 13 cepstra with their deltas and delta-deltas.

use std::f64::consts::PI;
use std::path::Path;
use std::sync::LazyLock;

use ndarray::Array2;

use super::features::{FrameFeatures, HOPS_PER_FRAME};
use super::{Capabilities, FrontEnd, LoadedFrontEnd, Threads};
use crate::Result;
use crate::audio::sound::RATE;
use crate::audio::spectrum::{FilterBank, Stft, triangle};
use crate::learning::gemm::PackedMatrix;
use crate::learning::rows::RowSlices;
use crate::progress::Progress;

const CEPSTRA: usize = 13;
/// Li's classifiers read 11 rows at once, which is this many on each side of the centre.
const SPLICE_CONTEXT: usize = 5;
const NYQUIST_HERTZ: f64 = RATE as f64 / 2.0;
/// The usual pre-emphasis is x[t] - 0.97 x[t - 1].
const PRE_EMPHASIS: f64 = 0.97;
/// The mel bands span this range, which was set by hand.
const MIN_MEL_HERTZ: f64 = 20.0;
const MAX_MEL_HERTZ: f64 = 7800.0;

pub const MFCC: Cepstra = Cepstra { analyse: mfcc };
pub const PLP: Cepstra = Cepstra { analyse: plp };

#[derive(Clone, Copy)]
pub struct Cepstra {
    analyse: fn(&[f32]) -> Array2<f32>,
}

impl FrontEnd for Cepstra {
    fn capabilities(&self, _layers: &[usize]) -> Capabilities {
        Capabilities::default()
    }

    fn load(&self, _: &[usize], _: Option<&Path>, _: &dyn Progress) -> Result<Box<dyn LoadedFrontEnd>> {
        Ok(Box::new(*self))
    }
}

impl LoadedFrontEnd for Cepstra {
    fn extract(&self, samples: &[f32], _log_mel: &Array2<f32>, _threads: Threads) -> FrameFeatures {
        FrameFeatures::new(&(self.analyse)(samples), HOPS_PER_FRAME, SPLICE_CONTEXT)
    }
}

/// Mel-frequency cepstra, one row per 10 ms. The first column follows the loudness.
pub fn mfcc(samples: &[f32]) -> Array2<f32> {
    const BANDS: usize = 26;
    static STAGES: LazyLock<(FilterBank, PackedMatrix)> = LazyLock::new(|| {
        let mel = |hertz: f64| (hertz / 700.0).ln_1p();
        let corner =
            |at: usize| mel(MIN_MEL_HERTZ) + (mel(MAX_MEL_HERTZ) - mel(MIN_MEL_HERTZ)) * at as f64 / (BANDS + 1) as f64;
        let corners: Vec<f64> = (0..BANDS + 2).map(corner).collect();
        // Pre-emphasis is applied to the spectrum, as its filter's power response.
        let emphasis =
            |hertz: f64| 1.0 + PRE_EMPHASIS * PRE_EMPHASIS - 2.0 * PRE_EMPHASIS * (PI * hertz / NYQUIST_HERTZ).cos();
        let response = |band: usize, hertz| triangle(&corners[band..], mel(hertz)) * emphasis(hertz);
        let cosines = Array2::from_shape_fn((BANDS, CEPSTRA), |(band, order)| {
            ((2.0 / BANDS as f64).sqrt() * (PI * order as f64 * (band as f64 + 0.5) / BANDS as f64).cos()) as f32
        });
        (FilterBank::new(hamming(), BANDS, response), PackedMatrix::new(cosines.view()))
    });
    let (bank, cosines) = &*STAGES;
    let mut energies = bank.energies(samples);
    energies.iter_mut().for_each(|energy| *energy = energy.ln());
    add_deltas(cosines.apply(energies.view()))
}

/// Cepstra of Hermansky's perceptual linear prediction, one row per 10 ms. The first column follows the loudness.
fn plp(samples: &[f32]) -> Array2<f32> {
    const BANDS: usize = 21;
    static STAGES: LazyLock<(FilterBank, PackedMatrix)> = LazyLock::new(|| {
        let bark = |hertz: f64| 6.0 * (hertz / 600.0).asinh();
        let response = |band: usize, hertz: f64| {
            let centre = bark(NYQUIST_HERTZ) * (band as f64 + 0.5) / BANDS as f64;
            let distance = bark(hertz) - centre;
            if !(-2.5..=1.3).contains(&distance) {
                return 0.0;
            }
            let masking = 10f64.powf((distance + 0.5).min(-2.5 * (distance - 0.5)).min(0.0));
            let square = (600.0 * (centre / 6.0).sinh()).powi(2);
            // The equal-loudness curve has its corners at 400, 1200 and 3100 Hz.
            masking * (square / (square + 1.6e5)).powi(2) * (square + 1.44e6) / (square + 9.61e6)
        };
        let autocorrelation = Array2::from_shape_fn((BANDS, CEPSTRA), |(band, lag)| {
            ((PI * lag as f64 * (band as f64 + 0.5) / BANDS as f64).cos() / BANDS as f64) as f32
        });
        (FilterBank::new(hamming(), BANDS, response), PackedMatrix::new(autocorrelation.view()))
    });
    let (bank, autocorrelation) = &*STAGES;
    let mut loudness = bank.energies(samples);
    loudness.iter_mut().for_each(|energy| *energy = energy.cbrt());
    let mut cepstra = autocorrelation.apply(loudness.view());
    cepstra.row_slices_mut().for_each(all_pole_cepstra);
    add_deltas(cepstra)
}

/// The window lasts 25 ms.
fn hamming() -> Stft {
    Stft::new(400, 0.08, 512)
}

/// Replaces an autocorrelation by the cepstra of its all-pole model (Levinson and Durbin's recursion).
fn all_pole_cepstra(row: &mut [f32]) {
    let mut predictor = [0.0f64; CEPSTRA];
    let mut error = f64::from(row[0]);
    for order in 1..CEPSTRA {
        let predicted: f64 = (1..order).map(|lag| predictor[lag] * f64::from(row[order - lag])).sum();
        let reflection = (f64::from(row[order]) - predicted) / error;
        let before = predictor;
        (1..order).for_each(|lag| predictor[lag] -= reflection * before[order - lag]);
        predictor[order] = reflection;
        error *= 1.0 - reflection * reflection;
    }
    row[0] = error.ln() as f32;
    for order in 1..CEPSTRA {
        let earlier: f64 = (1..order).map(|at| at as f64 * f64::from(row[at]) * predictor[order - at]).sum();
        row[order] = (predictor[order] + earlier / order as f64) as f32;
    }
}

/// Removes the utterance's mean, and appends the deltas over five frames and the deltas of those.
fn add_deltas(cepstra: Array2<f32>) -> Array2<f32> {
    let frames = cepstra.nrows();
    let mut mean = [0.0f64; CEPSTRA];
    for row in cepstra.row_slices() {
        mean.iter_mut().zip(row).for_each(|(mean, value)| *mean += f64::from(*value) / frames as f64);
    }
    let mut features = Array2::zeros((frames, 3 * CEPSTRA));
    for (to, from) in features.row_slices_mut().zip(cepstra.row_slices()) {
        (0..CEPSTRA).for_each(|order| to[order] = from[order] - mean[order] as f32);
    }
    for source in [0, CEPSTRA] {
        for frame in 0..frames {
            let [far_back, back, ahead, far_ahead] = [-2, -1, 1, 2].map(|step| {
                &features.row_slice(frame.saturating_add_signed(step).min(frames - 1))[source..][..CEPSTRA]
            });
            let deltas: [f32; CEPSTRA] =
                std::array::from_fn(|at| (ahead[at] - back[at] + 2.0 * (far_ahead[at] - far_back[at])) / 10.0);
            features.row_slice_mut(frame)[source + CEPSTRA..][..CEPSTRA].copy_from_slice(&deltas);
        }
    }
    features
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_single_pole_has_the_textbook_cepstra() {
        let mut row: [f32; CEPSTRA] = std::array::from_fn(|lag| 0.8f32.powi(lag as i32));
        all_pole_cepstra(&mut row);
        assert!((row[0] - 0.36f32.ln()).abs() < 1e-5);
        assert!((1..CEPSTRA).all(|order| (row[order] - 0.8f32.powi(order as i32) / order as f32).abs() < 1e-5));
    }

    /// The textbook's steps in double precision, with a Fourier sum for each bin and no code of the product's.
    fn plain_mfcc(samples: &[f32], centre: usize) -> Vec<f64> {
        let windowed: Vec<f64> = (0..400)
            .map(|at| f64::from(samples[centre - 200 + at]) * (0.54 - 0.46 * (2.0 * PI * at as f64 / 400.0).cos()))
            .collect();
        // Pre-emphasis filters the windowed frame, in the time domain.
        let sample = |at: usize| windowed.get(at).copied().unwrap_or(0.0);
        let emphasised: Vec<f64> = (0..=400).map(|at| sample(at) - 0.97 * sample(at.wrapping_sub(1))).collect();
        let mel = |hertz: f64| 2595.0 * (1.0 + hertz / 700.0).log10();
        let spacing = (mel(7800.0) - mel(20.0)) / 27.0;
        let mut energies = [0.0; 26];
        for bin in 0..=256 {
            let (mut real, mut imaginary) = (0.0, 0.0);
            for (at, value) in emphasised.iter().enumerate() {
                let (sine, cosine) = (2.0 * PI * (bin * at) as f64 / 512.0).sin_cos();
                (real, imaginary) = (real + value * cosine, imaginary - value * sine);
            }
            let position = (mel(bin as f64 * 16_000.0 / 512.0) - mel(20.0)) / spacing;
            for (band, energy) in energies.iter_mut().enumerate() {
                let weight = (1.0 - (position - (band + 1) as f64).abs()).max(0.0);
                *energy += weight * (real * real + imaginary * imaginary);
            }
        }
        let coefficient = |order: usize| {
            let term = |band: usize| energies[band].ln() * (PI * (order * (2 * band + 1)) as f64 / 52.0).cos();
            (0..26).map(term).sum::<f64>() / 13f64.sqrt()
        };
        (0..13).map(coefficient).collect()
    }

    #[test]
    fn mfcc_equals_the_textbook_steps_written_out() {
        let mut rng = fastrand::Rng::with_seed(1);
        let chirp = |at: f32| 0.3 * (at * at / 4000.0).sin() + (0.01 + at / 40_000.0) * (rng.f32() - 0.5);
        let samples: Vec<f32> = (0..3200_u16).map(f32::from).map(chirp).collect();
        let (found, origin) = (mfcc(&samples), plain_mfcc(&samples, 2 * 160));
        for frame in 3..19 {
            for (order, value) in plain_mfcc(&samples, frame * 160).into_iter().enumerate() {
                // The utterance's mean cancels in a difference of two frames.
                let (found, expected) = (found[[frame, order]] - found[[2, order]], value - origin[order]);
                assert!((f64::from(found) - expected).abs() < 1e-3, "c{order} at {frame}: {found} for {expected}");
            }
        }
    }

    #[test]
    fn a_steady_rise_has_its_slope_and_no_curvature() {
        let features = add_deltas(Array2::from_shape_fn((11, CEPSTRA), |(frame, order)| (frame * order) as f32 + 7.0));
        let middle = features.row_slice(5);
        assert!(
            (0..CEPSTRA)
                .all(|at| [middle[at], middle[CEPSTRA + at], middle[2 * CEPSTRA + at]] == [0.0, at as f32, 0.0])
        );
    }

    #[test]
    fn cepstra_show_the_tilt_of_the_spectrum_whatever_the_volume() {
        let mut rng = fastrand::Rng::with_seed(1);
        let noise: Vec<f32> = (0..1601).map(|_| rng.f32() - 0.5).collect();
        let (dull, bright) = (noise.windows(2).map(|it| it[0] + it[1]), noise.windows(2).map(|it| it[0] - it[1]));
        let sound: Vec<f32> = dull.chain(bright).collect();
        let faint: Vec<f32> = sound.iter().map(|sample| sample / 16.0).collect();
        for front_end in [mfcc, plp] {
            let features = front_end(&sound);
            assert_eq!((features.nrows(), features.ncols()), (20, 39));
            assert!(features[[4, 1]] > 0.0 && features[[15, 1]] < 0.0);
            assert!(features.iter().zip(front_end(&faint)).all(|(a, b)| (a - b).abs() < 1e-3));
            assert!(front_end(&[0.0; 480]).iter().all(|value| value.is_finite()));
            assert_eq!(front_end(&[]).nrows(), 0);
        }
    }
}
