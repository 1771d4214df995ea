//! The pitch of a voice, every 10 ms.
//!
//! Each frame's normalised cross-correlation offers a few periods. A Viterbi search then picks the likeliest path
//! through them, with a second pass that knows the speaker's range and so avoids jumps of an octave.

use pulp::{Arch, Simd, WithSimd};

use super::sound::RATE;
use super::spectrum::HOP;

pub const MIN_HERTZ: f32 = 55.0;
pub const MAX_HERTZ: f32 = 600.0;

/// The search runs on the band under 1.2 kHz, at a quarter of the sample rate.
const DECIMATION: usize = 4;
const SEARCH_RATE: f32 = (RATE as usize / DECIMATION) as f32;
/// The window lasts 25 ms.
const WINDOW: usize = 100;
/// Periods up to this many samples are tried.
const LAGS: usize = 96;
const CANDIDATES: usize = 5;

/// A weaker peak of the correlation is no candidate.
const MIN_CORRELATION: f32 = 0.2;
/// The band's upper edge, and the pole of the high-pass filter that gives its lower one.
const CUTOFF_HERTZ: f32 = 1200.0;
const HIGH_PASS_POLE: f32 = 0.8;

// The search has the kinds of cost of Praat's tracker, on the scale of a correlation. The voicing threshold equals Praat's
// default, and the other values were set by hand.
/// A frame is as likely voiced as not at this correlation.
const VOICING_THRESHOLD: f32 = 0.45;
/// Each octave below the highest pitch costs this, since a multiple of the period correlates nearly as well.
const OCTAVE_COST: f32 = 0.025;
/// Each octave between neighbouring frames costs this.
const OCTAVE_JUMP_COST: f32 = 1.6;
const VOICED_UNVOICED_COST: f32 = 0.3;
/// Each octave beyond `USUAL_RANGE` octaves from the recording's median costs this.
const OUT_OF_RANGE_COST: f32 = 1.0;
const USUAL_RANGE: f32 = 0.75;
/// Hum in a pause is periodic too, but faint. Each decibel below this level favours "no voice" by `FAINTNESS_COST`.
const FAINT_DECIBELS: f32 = -30.0;
const FAINTNESS_COST: f32 = 0.04;
/// Only frames above this level set the speaker's median.
const LOUD_DECIBELS: f32 = -20.0;
/// A recording's loudest frame counts as no fainter than this.
const MIN_PEAK_DECIBELS: f32 = -70.0;

/// One value per 10 ms, centred like the front ends' frames.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Track {
    /// 0 where there is no voice.
    pub hertz: Vec<f32>,
    /// How periodic the frame is, from 0 to 1.
    pub clarity: Vec<f32>,
    /// The level of the band that carries the pitch, in decibels below the recording's loudest frame.
    pub level: Vec<f32>,
}

#[derive(Clone, Copy)]
struct Candidate {
    /// Base-2 logarithm of the frequency.
    octave: f32,
    strength: f32,
}

pub fn track(samples: &[f32]) -> Track {
    let band = low_band(samples);
    let frames = samples.len() / HOP;
    let (mut candidates, mut level) = (Vec::with_capacity(frames), Vec::with_capacity(frames));
    for frame in 0..frames {
        let around = band[frame * HOP / DECIMATION..].first_chunk().expect("the band ends in zeros");
        let (correlations, energy) = Arch::new().dispatch(Correlate(around));
        candidates.push(peaks(&correlations));
        level.push(10.0 * (energy + 1e-12).log10());
    }
    let loudest = level.iter().copied().fold(MIN_PEAK_DECIBELS, f32::max);
    level.iter_mut().for_each(|level| *level -= loudest);

    let mut path = best_path(&candidates, &level, None);
    if let Some(median) = median_octave(&path, &level) {
        path = best_path(&candidates, &level, Some(median));
    }
    let best = |candidates: &Vec<Candidate>| candidates.iter().map(|it| it.strength).fold(0.0, f32::max).min(1.0);
    Track {
        hertz: path.iter().map(|chosen| chosen.map_or(0.0, |it| it.octave.exp2())).collect(),
        clarity: candidates.iter().map(best).collect(),
        level,
    }
}

fn median_octave(path: &[Option<Candidate>], level: &[f32]) -> Option<f32> {
    let loud = path.iter().zip(level).filter(|(_, level)| **level > LOUD_DECIBELS);
    let mut octaves: Vec<f32> = loud.filter_map(|(chosen, _)| Some((*chosen)?.octave)).collect();
    let middle = octaves.len() / 2;
    (!octaves.is_empty()).then(|| *octaves.select_nth_unstable_by(middle, f32::total_cmp).1)
}

/// Zeros before the first sample, so that a frame's window and lags begin at its own position.
const LEAD: usize = (WINDOW + LAGS) / 2;

/// The low-pass filter has so many taps, and gives `RUN` values at a time.
const TAPS: usize = 48;
const RUN: usize = 64;

/// 150 Hz to 1.2 kHz, with gentle slopes, at the search rate, between zeros.
fn low_band(samples: &[f32]) -> Vec<f32> {
    let taps: [f32; TAPS] = std::array::from_fn(|tap| {
        let offset = (tap as f32 - (TAPS - 1) as f32 / 2.0) * std::f32::consts::TAU;
        (offset * CUTOFF_HERTZ / RATE as f32).sin() / offset * (1.0 + (offset / TAPS as f32).cos())
    });
    let count = samples.len() / DECIMATION + 1;
    let mut band = Vec::with_capacity(count + 3 * LEAD);
    band.resize(LEAD, 0.0);
    let (mut before, mut filtered) = (0.0, 0.0);
    for first in (0..count).step_by(RUN) {
        for &low in &low_pass(samples, first, &taps)[..RUN.min(count - first)] {
            // Weakens hum and takes out any offset. The constant keeps digital silence from decaying into subnormal numbers.
            (before, filtered) = (low, HIGH_PASS_POLE * filtered + low - before + 1e-15);
            band.push(filtered);
        }
    }
    band.resize(band.len() + 2 * LEAD, 0.0);
    band
}

/// The filtered sound at the search rate, from its value `first` on. Outside the samples there is silence.
fn low_pass(samples: &[f32], first: usize, taps: &[f32; TAPS]) -> [f32; RUN] {
    // With every fourth sample in a row of its own, a tap multiplies neighbouring values.
    let mut phases = [[0.0; RUN + TAPS / DECIMATION]; DECIMATION];
    for step in 0..RUN + TAPS / DECIMATION {
        for (phase, row) in phases.iter_mut().enumerate() {
            let at = ((first + step) * DECIMATION + phase).wrapping_sub(TAPS / 2);
            row[step] = if at < samples.len() { samples[at] } else { 0.0 };
        }
    }
    Arch::new().dispatch(
        #[inline(always)]
        || {
            let mut sums = [0.0; RUN];
            for lane in 0..8 {
                let mut part = [0.0; RUN];
                for round in 0..TAPS / 8 {
                    let tap = 8 * round + lane;
                    let samples = &phases[tap % DECIMATION][tap / DECIMATION..][..RUN];
                    for at in 0..RUN {
                        part[at] += samples[at] * taps[tap];
                    }
                }
                for at in 0..RUN {
                    sums[at] += part[at];
                }
            }
            sums
        },
    )
}

/// For each lag, the correlation of two windows that far apart around the frame's centre. Also the frame's energy.
struct Correlate<'a>(&'a [f32; WINDOW + LAGS]);

impl WithSimd for Correlate<'_> {
    type Output = ([f32; LAGS], f32);

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Self::Output {
        let band = self.0;
        let mut backwards = *band;
        backwards.reverse();
        // Lag 2h or 2h + 1 pairs the sample h before each one of the window with the sample h or h + 1 after it.
        const HALF: usize = LAGS / 2;
        let mut products = [0.0; LAGS];
        for (block, products) in products.chunks_exact_mut(32).enumerate() {
            let (mut even, mut odd) = ([0.0; 16], [0.0; 16]);
            for at in HALF..HALF + WINDOW {
                let earlier = &backwards[WINDOW + LAGS - 1 - at + 16 * block..][..16];
                let later = &band[at + 16 * block..][..17];
                for lane in 0..16 {
                    even[lane] += earlier[lane] * later[lane];
                    odd[lane] += earlier[lane] * later[lane + 1];
                }
            }
            // Seeing the sums interleaved, the compiler would not keep them in vector registers.
            let sums = std::hint::black_box([even, odd]);
            products.iter_mut().enumerate().for_each(|(lag, product)| *product = sums[lag % 2][lag / 2]);
        }
        let mut squares = [0.0f64; WINDOW + LAGS + 1];
        for (at, sample) in band.iter().enumerate() {
            squares[at + 1] = squares[at] + f64::from(sample * sample);
        }
        let energy = |start: usize| (squares[start + WINDOW] - squares[start]) as f32;
        let mut correlations = [0.0; LAGS];
        for (lag, correlation) in correlations.iter_mut().enumerate() {
            *correlation = products[lag] / ((energy(HALF - lag / 2) * energy(HALF + lag.div_ceil(2))).sqrt() + 1e-12);
        }
        (correlations, energy(HALF))
    }
}

/// The strongest local maxima, placed between lags by a parabola.
fn peaks(correlations: &[f32; LAGS]) -> Vec<Candidate> {
    let mut peaks = Vec::new();
    for lag in 1..LAGS - 1 {
        let (before, at, after) = (correlations[lag - 1], correlations[lag], correlations[lag + 1]);
        // One branch is foreseen more often than three.
        if (at > MIN_CORRELATION) & (at > before) & (at >= after) {
            let shift = 0.5 * (before - after) / (before - 2.0 * at + after);
            let hertz = SEARCH_RATE / (lag as f32 + shift);
            if (MIN_HERTZ..=MAX_HERTZ).contains(&hertz) {
                peaks.push(Candidate { octave: hertz.log2(), strength: at - 0.25 * (before - after) * shift });
            }
        }
    }
    peaks.sort_by(|a, b| (b.strength + OCTAVE_COST * b.octave).total_cmp(&(a.strength + OCTAVE_COST * a.octave)));
    peaks.truncate(CANDIDATES);
    peaks
}

/// The cost of choosing a candidate, or no voice, in one frame.
fn state_cost(candidate: Option<&Candidate>, level: f32, median: Option<f32>) -> f32 {
    let Some(Candidate { octave, strength }) = candidate else {
        return -VOICING_THRESHOLD - (FAINT_DECIBELS - level).max(0.0) * FAINTNESS_COST;
    };
    let stray = median.map_or(0.0, |median| ((octave - median).abs() - USUAL_RANGE).max(0.0));
    OCTAVE_COST * (MAX_HERTZ.log2() - octave) + OUT_OF_RANGE_COST * stray - strength
}

fn transition_cost(from: Option<&Candidate>, to: Option<&Candidate>) -> f32 {
    match (from, to) {
        (Some(from), Some(to)) => OCTAVE_JUMP_COST * (from.octave - to.octave).abs(),
        (None, None) => 0.0,
        _ => VOICED_UNVOICED_COST,
    }
}

/// Each frame's chosen candidate, or `None` for no voice.
fn best_path(candidates: &[Vec<Candidate>], level: &[f32], median: Option<f32>) -> Vec<Option<Candidate>> {
    // The state past a frame's last candidate is the voiceless one.
    let mut backpointers = vec![[0u8; CANDIDATES + 1]; candidates.len()];
    let (mut costs, mut previous): ([f32; CANDIDATES + 1], &[Candidate]) = ([0.0; CANDIDATES + 1], &[]);
    for ((current, level), backpointers) in candidates.iter().zip(level).zip(&mut backpointers) {
        let mut next = [0.0; CANDIDATES + 1];
        for state in 0..=current.len() {
            let (mut way, mut from) = (f32::INFINITY, 0);
            for (other, cost) in costs[..=previous.len()].iter().enumerate() {
                let cost = cost + transition_cost(previous.get(other), current.get(state));
                (way, from) = std::hint::select_unpredictable(cost < way, (cost, other), (way, from));
            }
            let own = state_cost(current.get(state), *level, median);
            (next[state], backpointers[state]) = (way + own, from as u8);
        }
        let voiceless = next[current.len()];
        (costs, previous) = (next.map(|cost| cost - voiceless), current);
    }
    let mut state = (0..=previous.len()).min_by(|&a, &b| costs[a].total_cmp(&costs[b])).unwrap_or(0);
    let mut path = vec![None; candidates.len()];
    for frame in (0..candidates.len()).rev() {
        path[frame] = candidates[frame].get(state).copied();
        state = backpointers[frame][state].into();
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A buzz whose pitch follows `hertz(seconds)`, made of `harmonics`, with a little noise.
    fn voice(hertz: impl Fn(f32) -> f32, harmonics: std::ops::Range<u8>) -> Vec<f32> {
        let (mut rng, mut phase) = (fastrand::Rng::with_seed(1), 0.0);
        let sample = |at: u32| {
            phase = (phase + hertz(at as f32 / RATE as f32) / RATE as f32) % 1.0;
            let partial = |number: u8| (std::f32::consts::TAU * phase * f32::from(number)).sin() / f32::from(number);
            0.2 * harmonics.clone().map(partial).sum::<f32>() + 0.05 * (rng.f32() - 0.5)
        };
        (0..RATE / 2).map(sample).collect()
    }

    #[test]
    fn follows_low_and_high_voices_even_without_the_fundamental() {
        let cases = [(65.0, 90.0, 1), (220.0, 110.0, 1), (300.0, 540.0, 1), (110.0, 160.0, 3)];
        for (from, to, lowest_harmonic) in cases {
            let glide = |seconds: f32| from + (to - from) * 2.0 * seconds;
            let track = track(&voice(glide, lowest_harmonic..9));
            for frame in 3..47 {
                let (found, expected) = (track.hertz[frame], glide(frame as f32 / 100.0));
                assert!((found / expected - 1.0).abs() < 0.02, "{found} Hz for {expected} at frame {frame}");
            }
        }
    }

    #[test]
    fn silence_noise_and_faint_hum_have_no_pitch() {
        let mut rng = fastrand::Rng::with_seed(2);
        let noise: Vec<f32> = (0..8000).map(|_| 0.3 * (rng.f32() - 0.5)).collect();
        let hum: Vec<f32> = voice(|_| 100.0, 1..4).iter().map(|sample| sample * 0.003).collect();
        let track = track(&[vec![0.0; 8000], noise, hum, voice(|_| 150.0, 1..9)].concat());
        assert!(track.hertz[..147].iter().all(|&hertz| hertz == 0.0), "{:?}", track.hertz);
        assert!(track.hertz[153..197].iter().all(|&hertz| hertz > 0.0));
        assert_eq!(super::track(&[0.5; 159]), Track::default());
    }
}
