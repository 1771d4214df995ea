//! A syllable's pitch contour, sampled at a fixed number of points.

use std::ops::Range;

use crate::audio::pitch::Track;
use crate::frontend::features::{HOPS_PER_FRAME, part_of};
use crate::phonology::PhoneId;

// The numbers in this file were set by hand.
pub const ONSET_POINTS: usize = 2;
pub const RIME_POINTS: usize = 10;
/// A longer pause says no more than this one.
pub const MAX_PAUSE_FRAMES: f32 = 10.0;
/// Semitones are counted from here.
const REFERENCE_HERTZ: f32 = 160.0;
/// A steeper step is an error of the pitch tracker.
const MAX_SLOPE: f32 = 3.0;
const MIN_DECIBELS: f32 = -50.0;
/// A voiceless point counts this little, so that a whisper still has a range.
const VOICELESS_WEIGHT: f32 = 1e-3;

/// Where a syllable lies, in frames of 20 ms.
#[derive(Debug, Clone)]
pub struct Syllable {
    pub phones: Vec<PhoneId>,
    pub start: usize,
    /// The part after the initial. It is not empty.
    pub rime: Range<usize>,
}

/// The pitch track's mean over a short stretch.
#[derive(Debug, Clone, Copy)]
pub struct Point {
    pub semitones: f32,
    pub voiced_share: f32,
    pub clarity: f32,
    /// The level is in tens of decibels.
    pub level: f32,
    /// The slope is in semitones per 20 ms.
    pub slope: f32,
}

impl Point {
    pub fn mean(points: &[Self]) -> Self {
        let mean = |field: fn(&Self) -> f32| points.iter().map(field).sum::<f32>() / points.len() as f32;
        Self {
            semitones: mean(|it| it.semitones),
            voiced_share: mean(|it| it.voiced_share),
            clarity: mean(|it| it.clarity),
            level: mean(|it| it.level),
            slope: mean(|it| it.slope),
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Contour {
    pub onset: [Point; ONSET_POINTS],
    pub rime: [Point; RIME_POINTS],
    pub onset_frames: f32,
    pub log_rime_frames: f32,
    pub pause_before: f32,
    /// The rime's points are weighted by their voicing. These are the sums of the weights, the semitones and their
    /// squares.
    pub voicing: f32,
    pub pitch_sum: f32,
    pub pitch_squares: f32,
    pub level: f32,
}

impl Contour {
    fn new(hops: &[Point], Syllable { start, rime, .. }: &Syllable, previous_end: Option<usize>) -> Self {
        // A syllable without an initial has the frame before it as its onset.
        let onset = resample(hops, (*start).min(rime.start.saturating_sub(1))..rime.start);
        let pause_before = previous_end.map_or(MAX_PAUSE_FRAMES, |end| start.saturating_sub(end) as f32);
        let onset_frames = rime.start.saturating_sub(*start) as f32;
        Self::of_points(onset, onset_frames, resample(hops, rime.clone()), rime.len() as f32, pause_before)
    }

    fn of_points(
        onset: [Point; ONSET_POINTS],
        onset_frames: f32,
        rime: [Point; RIME_POINTS],
        rime_frames: f32,
        pause_before: f32,
    ) -> Self {
        let moment =
            |power| rime.iter().map(|it| (it.voiced_share + VOICELESS_WEIGHT) * it.semitones.powi(power)).sum();
        Self {
            onset,
            rime,
            onset_frames,
            log_rime_frames: rime_frames.ln(),
            pause_before,
            voicing: moment(0),
            pitch_sum: moment(1),
            pitch_squares: moment(2),
            level: Point::mean(&rime).level,
        }
    }

    fn with_rime(&self, rime: [Point; RIME_POINTS], frames: f32) -> Self {
        Self::of_points(self.onset, self.onset_frames, rime, frames, self.pause_before)
    }

    pub fn rime_frames(&self) -> f32 {
        self.log_rime_frames.exp()
    }

    pub fn voiced_frames(&self) -> f32 {
        self.rime_frames() * Point::mean(&self.rime).voiced_share
    }

    /// Only the first `share` of the rime.
    pub fn cut_to(&self, share: f32) -> Self {
        let point = |index: usize| {
            let place = index as f32 * share;
            Point::mean(&self.rime[place as usize..=(place.ceil() as usize).min(RIME_POINTS - 1)])
        };
        self.with_rime(std::array::from_fn(point), self.rime_frames() * share)
    }

    /// The same pitches, in a rime of another length.
    pub fn lasting(&self, frames: f32) -> Self {
        let pace = self.rime_frames() / frames;
        self.with_rime(self.rime.map(|point| Point { slope: point.slope * pace, ..point }), frames)
    }

    /// The same pitches, swelling and fading as another rime does.
    pub fn swelling_like(&self, other: &Self) -> Self {
        let point = |at: usize| Point { level: self.level + other.rime[at].level - other.level, ..self.rime[at] };
        self.with_rime(std::array::from_fn(point), self.rime_frames())
    }
}

pub fn contours(track: &Track, syllables: &[Syllable]) -> Vec<Contour> {
    let hops = hop_points(track);
    let previous_ends = std::iter::once(None).chain(syllables.iter().map(|it| Some(it.rime.end)));
    syllables.iter().zip(previous_ends).map(|(syllable, end)| Contour::new(&hops, syllable, end)).collect()
}

/// The means of equal parts of some frames. Each part holds at least one hop.
fn resample<const PARTS: usize>(hops: &[Point], frames: Range<usize>) -> [Point; PARTS] {
    std::array::from_fn(|index| {
        let part = part_of(&(HOPS_PER_FRAME * frames.start..HOPS_PER_FRAME * frames.end), index, PARTS);
        let start = part.start.min(hops.len() - 1);
        Point::mean(&hops[start..part.end.clamp(start + 1, hops.len())])
    })
}

pub fn to_semitones(hertz: f32) -> f32 {
    12.0 * (hertz / REFERENCE_HERTZ).log2()
}

/// One point per 10 ms, with straight lines across the voiceless stretches.
fn hop_points(track: &Track) -> Vec<Point> {
    let semitones = |hop: usize| to_semitones(track.hertz[hop]);
    let is_voiced = |hop: usize| track.hertz.get(hop).is_some_and(|&hertz| hertz > 0.0);
    let voiced: Vec<usize> = (0..track.hertz.len()).filter(|&hop| is_voiced(hop)).collect();
    let point = |hop: usize| {
        let next = voiced.partition_point(|&it| it < hop);
        let interpolated = match (voiced[..next].last(), voiced.get(next)) {
            (Some(&a), Some(&b)) => semitones(a) + (semitones(b) - semitones(a)) * (hop - a) as f32 / (b - a) as f32,
            (a, b) => a.or(b).map_or(0.0, |&only| semitones(only)),
        };
        let has_slope = hop > 0 && is_voiced(hop - 1) && is_voiced(hop + 1);
        Point {
            semitones: interpolated,
            voiced_share: f32::from(is_voiced(hop)),
            clarity: track.clarity[hop],
            level: track.level[hop].max(MIN_DECIBELS) / 10.0,
            slope: if has_slope { (semitones(hop + 1) - semitones(hop - 1)).clamp(-MAX_SLOPE, MAX_SLOPE) } else { 0.0 },
        }
    };
    (0..track.hertz.len()).map(point).collect()
}
