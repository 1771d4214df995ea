//! The part of a recording that holds speech, cut so that it does not depend on when the recorder was started.
//!
//! A score near its threshold flips when the frames move by a few milliseconds. So the frames are laid out from a
//! landmark in the sound itself, and every level that decides the cut is measured from the speech onwards.

use std::ops::Range;

use super::Span;
use super::sound::RATE;
use crate::learning::statistics::{highest, quantile};

// The numbers in this file were set by hand, on the side of keeping too much. Levels are in decibels.
/// The landmark is the strongest stretch of this many samples. Resampling moves it less than it moves a peak.
const LANDMARK_SAMPLES: usize = 80;
/// A level counts where it is held for this many frames, which no click is.
const HELD_FRAMES: usize = 4;
/// Frames this near the loudest are speech in any room.
const SURE_DEPTH: f32 = 20.0;
/// In a quiet room, so are frames down to this depth that rise `SPEECH_RISE` above the room.
const MAX_SPEECH_DEPTH: f32 = 35.0;
const SPEECH_RISE: f32 = 15.0;
const ROOM_QUANTILE: f32 = 0.05;
/// A weak consonant lies within this many frames before and after that speech.
const REACH: (usize, usize) = (12, 20);
/// It rises this far above the room, and lies no deeper than `MAX_CONSONANT_DEPTH`.
const CONSONANT_RISE: f32 = 10.0;
const MAX_CONSONANT_DEPTH: f32 = 45.0;
/// The frames of quiet that are kept before and after.
const MARGIN: (usize, usize) = (5, 8);

pub struct Excerpt {
    pub samples: Vec<f32>,
    /// Seconds into the recording. Where speech begins at once, the first frame starts early and is filled with zeros.
    pub start: f64,
    /// What it was asked to include.
    pub includes: Option<Span>,
}

impl Excerpt {
    /// The speech in `samples`, and the span that it `includes` whatever is there, in frames of `frame` samples.
    pub fn new(samples: &[f32], frame: usize, includes: Option<Span>) -> Self {
        if samples.len() < 2 * frame {
            return Self { samples: samples.to_vec(), start: 0.0, includes };
        }
        let phase = landmark(samples) % frame;
        // The frames are counted from the one that holds the first sample.
        let padding = (frame - phase) % frame;
        let (first_whole, count) = (usize::from(padding > 0), (samples.len() + padding) / frame);
        let speech = speech_frames(&samples[phase..], frame);
        let mut kept = (speech.start + first_whole).saturating_sub(MARGIN.0)..speech.end + first_whole + MARGIN.1;
        if let Some(span) = includes {
            let at = |seconds: f64| (seconds * f64::from(RATE) + padding as f64) / frame as f64;
            kept = kept.start.min(at(span.start) as usize)..kept.end.max(at(span.end).ceil() as usize);
        }
        let (start, end) = (kept.start * frame, kept.end.min(count) * frame);
        let mut cut = vec![0.0; padding.saturating_sub(start)];
        cut.extend_from_slice(&samples[start.saturating_sub(padding)..end - padding]);
        Self { samples: cut, start: (start as f64 - padding as f64) / f64::from(RATE), includes }
    }
}

/// The end of the strongest stretch. The sums are of integers, so that they do not depend on what came before.
fn landmark(samples: &[f32]) -> usize {
    let energy = |at: usize| ((samples[at] * 65536.0) as i64).clamp(-1 << 24, 1 << 24).pow(2);
    let (mut sum, mut best) = (0, (0, 0));
    for at in 0..samples.len() {
        sum += energy(at) - at.checked_sub(LANDMARK_SAMPLES).map_or(0, energy);
        if sum > best.0 {
            best = (sum, at);
        }
    }
    best.1
}

/// From the first frame of speech to the last. There is at least one frame.
fn speech_frames(samples: &[f32], frame: usize) -> Range<usize> {
    let levels: Vec<f32> = samples.chunks_exact(frame).map(level).collect();
    let held: Vec<f32> = levels.windows(HELD_FRAMES).map(|run| run.iter().copied().fold(f32::MAX, f32::min)).collect();
    let loudest = highest(held.iter().copied());
    let above = |line: f32| {
        Some(held.iter().position(|&it| it >= line)?..held.iter().rposition(|&it| it >= line)? + HELD_FRAMES)
    };
    let Some(sure) = above(loudest - SURE_DEPTH) else { return 0..levels.len() };
    // A recording that ends in speech may have no quiet to measure.
    let has_tail = sure.end + HELD_FRAMES <= levels.len();
    let room = |levels: &[f32]| if has_tail { quantile(&levels[sure.start..], ROOM_QUANTILE) } else { f32::MIN };
    let line = (room(&levels) + SPEECH_RISE).clamp(loudest - MAX_SPEECH_DEPTH, loudest - SURE_DEPTH);
    let mut speech = above(line).unwrap_or(sure.clone());

    let near = speech.start.saturating_sub(REACH.0)..(speech.end + REACH.1).min(levels.len());
    // A fricative that is lost in a room's rumble stands out in the treble.
    for levels in [levels, samples.chunks_exact(frame).map(treble_level).collect()] {
        let line = (room(&levels) + CONSONANT_RISE).max(highest(levels[sure.clone()].to_vec()) - MAX_CONSONANT_DEPTH);
        for at in (near.start..near.end - 1).filter(|&at| levels[at].min(levels[at + 1]) > line) {
            speech = speech.start.min(at)..speech.end.max(at + 2);
        }
    }
    speech
}

/// Decibels below full scale, without any constant offset.
fn level(samples: &[f32]) -> f32 {
    let mean = samples.iter().sum::<f32>() / samples.len() as f32;
    decibels(samples.iter().map(|sample| sample - mean))
}

fn treble_level(samples: &[f32]) -> f32 {
    decibels(samples.windows(2).map(|pair| pair[1] - pair[0]))
}

/// The mean power of some samples, in decibels below full scale.
pub fn decibels(samples: impl ExactSizeIterator<Item = f32>) -> f32 {
    let count = samples.len().max(1) as f32;
    10.0 * (samples.map(|sample| sample * sample).sum::<f32>() / count + 1e-10).log10()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRAME: usize = 320;

    /// Half a second of a quiet room, a faint hiss of 0.2 s, a vowel of 0.3 s, and the room for a second.
    fn syllable() -> Vec<f32> {
        let mut random = fastrand::Rng::with_seed(1);
        let sample = |at: usize| {
            let noise = random.f32() - 0.5;
            match at {
                8000..11_200 => 0.01 * noise,
                11_200..16_000 => 0.5 * (at as f32 / 20.0).sin() + 0.05 * noise,
                _ => 0.0005 * noise,
            }
        };
        (0..32_000).map(sample).collect()
    }

    #[test]
    fn a_longer_lead_in_gives_the_same_samples() {
        let sound = syllable();
        let plain = Excerpt::new(&sound, FRAME, None);
        let end = plain.start + plain.samples.len() as f64 / 16_000.0;
        assert!((0.35..0.45).contains(&plain.start) && (1.1..1.25).contains(&end), "{} to {end}", plain.start);
        for added in [1, 80, 333, 4000] {
            for lead_in in [&sound[..added], &vec![0.0; added]] {
                let later = Excerpt::new(&[lead_in, &sound].concat(), FRAME, None);
                assert!(later.samples == plain.samples);
                assert!((later.start - plain.start - added as f64 / 16_000.0).abs() < 1e-9);
            }
        }
    }

    #[test]
    fn keeps_the_first_sample_of_a_tight_clip_and_the_span_that_is_asked_for() {
        let sound = syllable();
        let tight = Excerpt::new(&sound[11_200..16_000], FRAME, None);
        assert_eq!(tight.samples[(-tight.start * 16_000.0).round() as usize], sound[11_200]);
        let wide = Excerpt::new(&sound, FRAME, Some(Span { start: 0.1, end: 9.0 }));
        assert!(wide.start <= 0.1 && wide.samples.len() > 30_000);
    }

    #[test]
    fn takes_sound_of_any_length() {
        for length in (0..2000).step_by(53) {
            for sound in [&syllable()[11_000..][..length], &vec![0.0; length]] {
                assert!(Excerpt::new(sound, FRAME, None).samples.len() / FRAME >= length / FRAME);
            }
        }
    }
}
