//! Short-time power spectra and the filter banks that pool them.

use std::cell::RefCell;
use std::f64::consts::TAU;
use std::sync::Arc;

use ndarray::Array2;
use realfft::{RealFftPlanner, RealToComplex};

use super::sound::RATE;
use crate::learning::rows::RowSlices;
use crate::learning::statistics::highest_in;

/// Samples from one frame to the next: 10 ms.
pub const HOP: usize = 160;
/// A band has too few bins to fill a vector, so it is summed for this many frames at once.
const BATCH_FRAMES: usize = 16;

/// The short-time Fourier transform.
pub struct Stft {
    window: Vec<f32>,
    fft: Arc<dyn RealToComplex<f32>>,
}

impl Stft {
    /// A raised-cosine window of `length` samples, `edge` high at its ends (0 is Hann's, 0.08 Hamming's), padded to
    /// `size`.
    pub fn new(length: usize, edge: f64, size: usize) -> Self {
        let height = |at: usize| edge + (1.0 - edge) * (0.5 - 0.5 * (TAU * at as f64 / length as f64).cos());
        // A planner keeps its plans, which take longer to make than a short transform does.
        thread_local!(static PLANNER: RefCell<RealFftPlanner<f32>> = RefCell::default());
        Self {
            window: (0..length).map(|at| height(at) as f32).collect(),
            fft: PLANNER.with_borrow_mut(|planner| planner.plan_fft_forward(size)),
        }
    }

    /// The frequency of each bin, in hertz.
    pub fn frequencies(&self) -> Vec<f64> {
        (0..self.fft.complex_len()).map(|bin| bin as f64 * f64::from(RATE) / self.fft.len() as f64).collect()
    }

    /// Visits the power spectrum around each centre. The sound is mirrored at its ends.
    pub fn scan(&self, samples: &[f32], centres: impl Iterator<Item = usize>, mut visit: impl FnMut(usize, &[f32])) {
        let (mut frame, mut spectrum) = (self.fft.make_input_vec(), self.fft.make_output_vec());
        let (mut scratch, mut power) = (self.fft.make_scratch_vec(), vec![0.0; spectrum.len()]);
        let length = self.window.len();
        for (index, centre) in centres.enumerate() {
            let (windowed, padding) = frame.split_at_mut(length);
            match centre.checked_sub(length / 2).and_then(|start| samples.get(start..start + length)) {
                Some(inside) => windowed.copy_from_slice(inside),
                None => {
                    for (offset, sample) in windowed.iter_mut().enumerate() {
                        let at = (centre + offset).abs_diff(length / 2);
                        let at = at.min((2 * samples.len()).saturating_sub(2 + at));
                        *sample = samples.get(at).copied().unwrap_or(0.0);
                    }
                }
            }
            windowed.iter_mut().zip(&self.window).for_each(|(sample, weight)| *sample *= weight);
            padding.fill(0.0);
            self.fft.process_with_scratch(&mut frame, &mut spectrum, &mut scratch).expect("the plan made the buffers");
            power.iter_mut().zip(&spectrum).for_each(|(power, bin)| *power = bin.norm_sqr());
            visit(index, &power);
        }
    }
}

/// The mean frequency of the power under a Hann window over all the samples, in hertz. `None` for silence.
///
/// The band under 300 Hz is left out: rumble and the voice's fundamental there can outweigh a whole fricative.
pub fn centre_of_gravity(samples: &[f32]) -> Option<f32> {
    const LOWEST_HERTZ: f64 = 300.0;
    let (stft, mut centre) = (Stft::new(samples.len(), 0.0, samples.len().next_power_of_two().max(2)), f64::NAN);
    stft.scan(samples, [samples.len() / 2].into_iter(), |_, power| {
        let band = stft.frequencies().into_iter().zip(power.iter().copied().map(f64::from));
        let band = band.filter(|&(hertz, _)| hertz >= LOWEST_HERTZ);
        centre = band.clone().map(|(hertz, power)| hertz * power).sum::<f64>() / band.map(|it| it.1).sum::<f64>();
    });
    centre.is_finite().then_some(centre as f32)
}

/// Energies in frequency bands, every 10 ms.
pub struct FilterBank {
    stft: Stft,
    /// Each band's first bin, and its weights from there.
    bands: Vec<(usize, Vec<f32>)>,
}

impl FilterBank {
    /// `response(band, hertz)` is a band's weight at a frequency.
    pub fn new(stft: Stft, bands: usize, response: impl Fn(usize, f64) -> f64) -> Self {
        let frequencies = stft.frequencies();
        let band = |band| {
            let weights: Vec<f32> = frequencies.iter().map(|&hertz| response(band, hertz) as f32).collect();
            let first = weights.iter().position(|&weight| weight > 0.0).unwrap_or(0);
            let last = weights.iter().rposition(|&weight| weight > 0.0).unwrap_or(0);
            (first, weights[first..=last].to_vec())
        };
        Self { stft, bands: (0..bands).map(band).collect() }
    }

    /// No energy is less than a hundred-millionth of the greatest, so digital silence looks like a quiet room.
    pub fn energies(&self, samples: &[f32]) -> Array2<f32> {
        let mut energies = Array2::zeros((samples.len() / HOP, self.bands.len()));
        let (frames, values) = (energies.nrows(), energies.values_mut());
        let mut batch = vec![[0.0; BATCH_FRAMES]; self.stft.fft.complex_len()];
        self.stft.scan(samples, (0..frames).map(|frame| frame * HOP), |frame, power| {
            let lane = frame % BATCH_FRAMES;
            batch.iter_mut().enumerate().for_each(|(bin, lanes)| lanes[lane] = power[bin]);
            if lane + 1 == BATCH_FRAMES || frame + 1 == frames {
                self.pool(&batch, &mut values[(frame - lane) * self.bands.len()..(frame + 1) * self.bands.len()]);
            }
        });
        let floor = (highest_in(values) * 1e-8).max(1e-10);
        values.iter_mut().for_each(|energy| *energy = energy.max(floor));
        energies
    }

    /// Fills rows of energies from the power of each bin in a batch of frames.
    fn pool(&self, batch: &[[f32; BATCH_FRAMES]], rows: &mut [f32]) {
        let frames = rows.len() / self.bands.len();
        for (band, (first, weights)) in self.bands.iter().enumerate() {
            let mut sums = [0.0; BATCH_FRAMES];
            for (bin, weight) in weights.iter().enumerate() {
                let power = &batch[first + bin];
                (0..BATCH_FRAMES).for_each(|lane| sums[lane] += weight * power[lane]);
            }
            for (frame, sum) in sums[..frames].iter().enumerate() {
                rows[frame * self.bands.len() + band] = *sum;
            }
        }
    }
}

/// A triangle of height 1 over three corners.
pub fn triangle(corners: &[f64], at: f64) -> f64 {
    ((at - corners[0]) / (corners[1] - corners[0])).min((corners[2] - at) / (corners[2] - corners[1])).max(0.0)
}

/// A wide-band spectrogram for the eye: `columns` even steps of time (the rows of the result) by `bands` even steps
/// from 0 to 8 kHz, with high frequencies lifted. 1 is the loudest cell and 0 is 60 dB or more below it.
pub fn spectrogram(samples: &[f32], columns: usize, bands: usize) -> Vec<Vec<f32>> {
    const RANGE_DB: f32 = 60.0;
    const BINS: usize = 128;
    let stft = Stft::new(128, 0.0, 2 * BINS);
    let lift: Vec<f32> = stft.frequencies().iter().map(|hertz| (1.0 + (hertz / 500.0).powi(2)) as f32).collect();
    // Several windows to a column, or the picture would flicker with the glottal pulses.
    let looks = (samples.len() / columns.max(1) / 32).clamp(1, 16);
    let centres = (0..columns * looks).map(|look| (2 * look + 1) * samples.len() / (2 * columns * looks));
    let mut cells = Array2::zeros((columns, bands));
    stft.scan(samples, centres, |look, power| {
        for (band, cell) in cells.row_mut(look / looks).into_iter().enumerate() {
            let first = band * BINS / bands;
            let bins = first..((band + 1) * BINS / bands).max(first + 1);
            *cell += bins.clone().map(|bin| power[bin] * lift[bin]).sum::<f32>() / bins.len() as f32;
        }
    });
    let loudest = cells.iter().copied().fold(1e-6, f32::max);
    cells.iter_mut().for_each(|cell| *cell = (1.0 + 10.0 * (*cell / loudest).log10() / RANGE_DB).max(0.0));
    cells.rows().into_iter().map(|column| column.to_vec()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spectrogram_puts_a_whistle_at_its_time_and_frequency() {
        let whistle = |at: usize| if at < 4000 { 0.0 } else { (TAU * 2500.0 * at as f64 / 16000.0).sin() as f32 };
        let cells = spectrogram(&(0..8000).map(whistle).collect::<Vec<_>>(), 4, 8);
        assert_eq!(cells[0], [0.0; 8]);
        assert!(cells[3][2] > 0.99 && cells[3][6] == 0.0);
        assert_eq!(spectrogram(&[], 3, 200), [[0.0; 200]; 3]);
    }
}
