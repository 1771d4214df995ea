//! The log-mel spectrogram that Whisper was trained on.

use std::sync::LazyLock;

use ndarray::Array2;

use crate::audio::spectrum::{FilterBank, Stft, triangle};

pub const MEL_BANDS: usize = 80;

/// Slaney's scale: 15 mels up to 1 kHz, then 27 for each factor of 6.4. Bands have equal area.
static BANK: LazyLock<FilterBank> = LazyLock::new(|| {
    let top = 15.0 + 27.0 * 8f64.log(6.4);
    let hertz = |mel: f64| if mel < 15.0 { mel * 1000.0 / 15.0 } else { 1000.0 * 6.4f64.powf((mel - 15.0) / 27.0) };
    let corners: Vec<f64> = (0..MEL_BANDS + 2).map(|at| hertz(top * at as f64 / (MEL_BANDS + 1) as f64)).collect();
    FilterBank::new(Stft::new(400, 0.0, 400), MEL_BANDS, |band, at| {
        triangle(&corners[band..], at) * 2.0 / (corners[band + 2] - corners[band])
    })
});

/// One row of [`MEL_BANDS`] per 10 ms. A step of 1 is 40 dB.
pub fn log_mel(samples: &[f32]) -> Array2<f32> {
    let mut bands = BANK.energies(samples);
    bands.iter_mut().for_each(|band| *band = band.ln() * (std::f32::consts::LOG10_E / 4.0) + 1.0);
    bands
}
