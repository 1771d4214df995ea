//! A sound with its pitch, and the moments in it that phoneticians measure from: a release and the onset of the voice.

use std::ops::Range;

use super::Span;
use super::excerpt::decibels;
use super::pitch::Track;
use super::sound::RATE;
use super::spectrum::HOP;
use crate::learning::statistics::{highest, quantile};

// These numbers were set by hand, on spectrograms of training speakers. Times are in milliseconds.
const STEP: usize = RATE as usize / 1000;
/// The voice's level is taken over this long, which spans the period of a low voice.
const PERIOD: usize = 12;
/// The voice is at its full level within this long of a vowel's aligned start.
const VOWEL_REACH: usize = 70;
/// The voice has begun once it is within this many decibels of that level.
const ONSET_DEPTH: f32 = 12.0;
/// The pitch tracker's window may take this long to notice it.
const TRACKER_LAG: usize = 15;
/// A closure may begin this long before its phone's aligned start. Its level is taken over `CLOSURE`.
const CLOSURE_REACH: usize = 30;
const CLOSURE: usize = 10;
/// A release raises the treble by this many decibels within `BURST`.
const MIN_BURST_RISE: f32 = 5.0;
const BURST: usize = 4;
/// A stop is prevoiced where the voice sounds for this long before the release, and is full again as soon after it.
const PREVOICING: usize = 30;

pub struct Voice<'a> {
    pub samples: &'a [f32],
    pub pitch: &'a Track,
    /// The time of the track's first value, in seconds.
    pub pitch_start: f64,
}

impl Voice<'_> {
    /// The median pitch of a span's voiced part, in hertz.
    pub fn median_pitch(&self, span: Span) -> Option<f32> {
        let hops = self.hop_at(milliseconds(span.start))..self.hop_at(milliseconds(span.end.max(span.start)));
        let voiced: Vec<f32> = self.pitch.hertz[hops].iter().copied().filter(|&hertz| hertz > 0.0).collect();
        (!voiced.is_empty()).then(|| quantile(&voiced, 0.5))
    }

    /// When the voice of `vowel` begins, looking back as far as `earliest`. `None` if it has none, or it never stops.
    pub fn onset(&self, earliest: f64, vowel: Span) -> Option<f64> {
        let (first, start) = (milliseconds(earliest), milliseconds(vowel.start.max(earliest)));
        let reach = milliseconds(vowel.end).min(start + VOWEL_REACH);
        let voiced = (start..milliseconds(vowel.end)).find(|&at| self.is_voiced(at))?;
        let last = reach.max(voiced + 2 * PERIOD);
        let bass = self.bass(first..last);
        let level = |at: usize| level_at(&bass, at - first, PERIOD);
        let (loudest, full) = (voiced..last).map(|at| (at, level(at))).max_by(|a, b| a.1.total_cmp(&b.1))?;
        let by_level = (first..loudest).rev().find(|&at| level(at) < full - ONSET_DEPTH);
        // That level is reached during the first pulse, which begins a little earlier.
        let is_pulse = |at: &usize| level_at(&bass, at - first, 1) >= full - ONSET_DEPTH;
        let by_level = by_level.map(|at| (at.saturating_sub(BURST).max(first)..=at).find(is_pulse).unwrap_or(at + 1));
        // Aspiration can be as loud as the vowel, but has no pitch.
        let by_pitch = (first..voiced).rev().find(|&at| !self.is_voiced(at)).map(|at| at + 1);
        Some(seconds(by_level.or(by_pitch)?.max(by_pitch.unwrap_or(0).saturating_sub(TRACKER_LAG))))
    }

    /// The voice onset time of a stop that starts at `start` and whose vowel has its voice from `onset`, in seconds.
    /// It is negative for a prevoiced stop, and `None` where no release is heard.
    pub fn onset_time(&self, start: f64, onset: f64) -> Option<f32> {
        let (start, onset) = (milliseconds(start), milliseconds(onset));
        let release = self.release(start.saturating_sub(CLOSURE_REACH)..onset)?;
        let lead = (start..release).rev().take_while(|&at| self.is_voiced(at)).count();
        let is_prevoiced =
            lead >= PREVOICING && onset < release + PREVOICING && (release..onset).all(|at| self.is_voiced(at));
        Some(if is_prevoiced { -seconds(lead) } else { seconds(onset - release) } as f32)
    }

    /// The step in the treble's level that best parts the closure from the noise after it.
    fn release(&self, during: Range<usize>) -> Option<usize> {
        let treble = self.treble(during.start..during.end + BURST);
        let (fine, coarse) = (levels(&treble, 1), levels(&treble, CLOSURE));
        let closure = (CLOSURE - 1..during.len()).min_by(|&a, &b| coarse[a].total_cmp(&coarse[b]))? + 1 - CLOSURE;
        // Digital silence would else make a step of the faintest hiss.
        let floor = highest(fine.iter().copied()) - 45.0;
        let mut sums = vec![0.0];
        fine.iter().for_each(|level| sums.push(sums[sums.len() - 1] + level.max(floor)));
        let mean = |range: Range<usize>| (sums[range.end] - sums[range.start]) / range.len() as f32;
        let step = |at: usize| {
            let (before, after) = ((at - closure) as f32, (fine.len() - at) as f32);
            (mean(at..fine.len()) - mean(closure..at)) * (before * after / (before + after)).sqrt()
        };
        let rise = |at: usize| mean(at..at + BURST) - mean(at - CLOSURE..at);
        let best = |range: Range<usize>, by: &dyn Fn(usize) -> f32| range.max_by(|&a, &b| by(a).total_cmp(&by(b)));
        let near = best(closure + CLOSURE..during.len() + 1, &step)?;
        let at = best((near - CLOSURE).max(closure + CLOSURE)..near + 1, &rise)?;
        (mean(at..fine.len()) - mean(closure..at) >= MIN_BURST_RISE).then_some(during.start + at)
    }

    /// The nearest of the track's values, or the track's end.
    fn hop_at(&self, at: usize) -> usize {
        let hop = (seconds(at) - self.pitch_start) * f64::from(RATE) / HOP as f64;
        (hop.round() as usize).min(self.pitch.hertz.len())
    }

    fn is_voiced(&self, at: usize) -> bool {
        self.pitch.hertz.get(self.hop_at(at)).is_some_and(|&hertz| hertz > 0.0)
    }

    /// Outside the sound there is silence.
    fn sample(&self, at: usize, offset: isize) -> f32 {
        at.checked_add_signed(offset).and_then(|at| self.samples.get(at)).copied().unwrap_or(0.0)
    }

    /// The band of the first harmonics, about 100 to 500 Hz: a short moving average less a long one.
    fn bass(&self, during: Range<usize>) -> Vec<f32> {
        const HALVES: [usize; 2] = [8, 64];
        let (mut sums, mut sum) = (vec![0.0; during.len() * STEP + 2 * HALVES[1] + 1], 0.0);
        for (at, so_far) in sums[1..].iter_mut().enumerate() {
            sum += f64::from(self.sample(during.start * STEP + at, -(HALVES[1] as isize)));
            *so_far = sum;
        }
        let average =
            |at: usize, half: usize| (sums[at + HALVES[1] + half] - sums[at + HALVES[1] - half]) / (2 * half) as f64;
        (0..during.len() * STEP).map(|at| (average(at, HALVES[0]) - average(at, HALVES[1])) as f32).collect()
    }

    /// The band around 4 kHz, which a voice behind a closure does not reach.
    fn treble(&self, during: Range<usize>) -> Vec<f32> {
        let second_difference = |at| self.sample(at, -2) - 2.0 * self.sample(at, 0) + self.sample(at, 2);
        (during.start * STEP..during.end * STEP).map(second_difference).collect()
    }
}

/// The decibels of the `length` milliseconds that end with the one `at`.
fn level_at(samples: &[f32], at: usize, length: usize) -> f32 {
    decibels(samples[(at + 1).saturating_sub(length) * STEP..(at + 1) * STEP].iter().copied())
}

fn levels(samples: &[f32], length: usize) -> Vec<f32> {
    (0..samples.len() / STEP).map(|at| level_at(samples, at, length)).collect()
}

fn milliseconds(seconds: f64) -> usize {
    (seconds * 1e3).round() as usize
}

fn seconds(milliseconds: usize) -> f64 {
    milliseconds as f64 / 1e3
}

#[cfg(test)]
mod tests {
    use super::super::formants::tests::vowel;
    use super::super::pitch::track;
    use super::*;

    /// The stop starts at 0.1 s and is released at 0.2 s. The aligner's boundary is `misplaced` milliseconds off.
    fn measured(lag: usize, lead: usize, misplaced: i32, rng: &mut fastrand::Rng) -> Option<f32> {
        let pitch = f64::from(rng.u16(90..260));
        let voice_bar = vowel(pitch, &[200.0, 250.0], lead * STEP).into_iter().map(|it| 0.05 * it);
        let mut samples: Vec<f32> = std::iter::repeat_n(0.0, (200 - lead) * STEP).chain(voice_bar).collect();
        samples.extend((0..lag * STEP).map(|_| 0.06 * (rng.f32() - 0.5)));
        samples.extend(vowel(pitch, &[600.0, 1300.0, 2500.0, 3500.0], 200 * STEP));
        samples.iter_mut().for_each(|sample| *sample += 0.001 * (rng.f32() - 0.5));
        let voice = Voice { samples: &samples, pitch: &track(&samples), pitch_start: 0.0 };
        let start = seconds(200 + lag) + f64::from(misplaced) / 1e3;
        voice.onset_time(0.1, voice.onset(0.1, Span { start, end: start + 0.15 })?)
    }

    #[test]
    fn the_onset_time_of_made_up_stops_is_found_wherever_the_aligner_put_the_boundary() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let lag = rng.usize(5..150);
            let found = measured(lag, 0, rng.i32(-20..=20), &mut rng).unwrap();
            assert!((found * 1e3 - lag as f32).abs() <= 5.0, "{found} s for {lag} ms");
        }
    }

    #[test]
    fn a_voice_before_the_release_makes_it_negative() {
        let mut rng = fastrand::Rng::with_seed(2);
        for lead in [50, 70, 90] {
            let found = measured(5, lead, 0, &mut rng).unwrap();
            assert!((found * 1e3 + lead as f32).abs() <= 15.0, "{found} s for -{lead} ms");
        }
    }

    #[test]
    fn times_outside_the_sound_give_nothing_and_break_nothing() {
        let (mut rng, samples) = (fastrand::Rng::with_seed(3), vowel(120.0, &[500.0, 1500.0], 4000));
        let voice = Voice { samples: &samples, pitch: &track(&samples), pitch_start: -0.01 };
        assert_eq!(voice.onset(1.0, Span { start: 1.1, end: 1.2 }), None);
        for _ in 0..2000 {
            let [earliest, start, end] = [(); 3].map(|()| 0.4 * rng.f64());
            let onset = voice.onset(earliest, Span { start, end });
            assert!(onset.is_none_or(|onset| onset >= earliest - 1e-3));
            assert!(voice.onset_time(start, end).is_none_or(|time| time.abs() < 0.5));
            assert!(voice.median_pitch(Span { start, end }).is_none_or(|hertz| (hertz - 120.0).abs() < 5.0));
        }
    }
}
