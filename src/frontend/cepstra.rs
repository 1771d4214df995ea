//! The papers' front ends: 13 cepstra with their first and second differences.

use std::f64::consts::PI;
use std::sync::LazyLock;

use ndarray::Array2;

use crate::audio::spectrum::{FilterBank, Stft, triangle};
use crate::learning::gemm::PackedMatrix;
use crate::learning::rows::RowSlices;

const CEPSTRA: usize = 13;
pub const CEPSTRAL_FEATURES: usize = 3 * CEPSTRA;

/// Mel-frequency cepstra, one row per 10 ms. The first column follows the loudness.
pub fn mfcc(samples: &[f32]) -> Array2<f32> {
    const BANDS: usize = 26;
    static STAGES: LazyLock<(FilterBank, PackedMatrix)> = LazyLock::new(|| {
        let mel = |hertz: f64| (hertz / 700.0).ln_1p();
        let corner = |at: usize| mel(20.0) + (mel(7800.0) - mel(20.0)) * at as f64 / (BANDS + 1) as f64;
        let corners: Vec<f64> = (0..BANDS + 2).map(corner).collect();
        // The power response of the usual pre-emphasis, x[t] - 0.97 x[t - 1].
        let emphasis = |hertz: f64| 1.0 + 0.97 * 0.97 - 2.0 * 0.97 * (PI * hertz / 8000.0).cos();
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
pub fn plp(samples: &[f32]) -> Array2<f32> {
    const BANDS: usize = 21;
    static STAGES: LazyLock<(FilterBank, PackedMatrix)> = LazyLock::new(|| {
        let bark = |hertz: f64| 6.0 * (hertz / 600.0).asinh();
        let response = |band: usize, hertz: f64| {
            let centre = bark(8000.0) * (band as f64 + 0.5) / BANDS as f64;
            let distance = bark(hertz) - centre;
            if !(-2.5..=1.3).contains(&distance) {
                return 0.0;
            }
            let masking = 10f64.powf((distance + 0.5).min(-2.5 * (distance - 0.5)).min(0.0));
            let square = (600.0 * (centre / 6.0).sinh()).powi(2);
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

/// Removes the utterance's mean, and appends the slopes over five frames and the slopes of those.
fn add_deltas(cepstra: Array2<f32>) -> Array2<f32> {
    let frames = cepstra.nrows();
    let mut mean = [0.0f64; CEPSTRA];
    for row in cepstra.row_slices() {
        mean.iter_mut().zip(row).for_each(|(mean, value)| *mean += f64::from(*value) / frames as f64);
    }
    let mut features = Array2::zeros((frames, CEPSTRAL_FEATURES));
    for (to, from) in features.row_slices_mut().zip(cepstra.row_slices()) {
        (0..CEPSTRA).for_each(|order| to[order] = from[order] - mean[order] as f32);
    }
    for source in [0, CEPSTRA] {
        for frame in 0..frames {
            let [far_back, back, ahead, far_ahead] = [-2, -1, 1, 2].map(|step| {
                &features.row_slice(frame.saturating_add_signed(step).min(frames - 1))[source..][..CEPSTRA]
            });
            let slopes: [f32; CEPSTRA] =
                std::array::from_fn(|at| (ahead[at] - back[at] + 2.0 * (far_ahead[at] - far_back[at])) / 10.0);
            features.row_slice_mut(frame)[source + CEPSTRA..][..CEPSTRA].copy_from_slice(&slopes);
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
