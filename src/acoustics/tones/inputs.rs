//! What the two tone networks read of a syllable. Stored networks depend on the order of their inputs.

use std::ops::Range;

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::contour::{Contour, MAX_PAUSE_FRAMES, ONSET_POINTS, Point, RIME_POINTS, Syllable};
use crate::frontend::features::{FrameFeatures, part_of};

// The numbers in this file were set by hand.
/// This many syllables on each side set the speaker's range.
pub const RANGE_CONTEXT: usize = 12;
/// A few syllables do not show a range. So its deviation is drawn towards this many semitones, which count as
/// `USUAL_DEVIATION_WEIGHT` syllables.
const USUAL_DEVIATION: f32 = 3.0;
const USUAL_DEVIATION_WEIGHT: f32 = 3.0;
const MAX_Z_SCORE: f32 = 4.0;
/// A rime longer than 600 ms says no more than that, nor an onset longer than 300 ms.
const MAX_LOG_RIME_FRAMES: f32 = 3.4;
const USUAL_LOG_RIME_FRAMES: f32 = 2.0;
const USUAL_ONSET_FRAMES: f32 = 5.0;
const MAX_ONSET_RATIO: f32 = 3.0;
/// Training multiplies steps of pitch, and durations, by factors in these ranges. Learners are slow.
const RANGE_FACTORS: Range<f32> = 0.65..1.25;
const DURATION_FACTORS: Range<f32> = 0.8..2.2;
/// [`EncoderView::Surroundings`] reads this many frames before the syllable, and in these after it, where a tone often ends.
const FRAMES_BEFORE: usize = 4;
const FRAMES_AFTER: Range<usize> = 1..8;

const POINT_INPUTS: usize = 5;
const TIMING_INPUTS: usize = 6;
const CONTEXT_INPUTS: usize = 3;
/// The syllable itself gives its points, its shape, its timing and its context.
const OWN_INPUTS: usize = (ONSET_POINTS + RIME_POINTS) * POINT_INPUTS + RIME_POINTS + TIMING_INPUTS + CONTEXT_INPUTS;
const ADJACENT: Detail = Detail { points: RIME_POINTS / 2, inputs_per_point: POINT_INPUTS };
const DISTANT: Detail = Detail { points: 3, inputs_per_point: 2 };
const NEIGHBOURS: [(isize, Detail); 6] =
    [(-1, ADJACENT), (1, ADJACENT), (-2, DISTANT), (2, DISTANT), (-3, DISTANT), (3, DISTANT)];
const RIME_PARTS: usize = 3;

/// How closely a neighbour's rime is described.
#[derive(Clone, Copy)]
struct Detail {
    points: usize,
    inputs_per_point: usize,
}

impl Detail {
    fn inputs(self) -> usize {
        self.points * self.inputs_per_point + TIMING_INPUTS
    }
}

/// How many tones and phones the language has.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Inventory {
    pub tones: usize,
    pub phones: usize,
}

impl Inventory {
    pub fn pitch_inputs(self) -> usize {
        OWN_INPUTS + NEIGHBOURS.iter().map(|(_, detail)| detail.inputs()).sum::<usize>() + self.phones
    }
}

/// Changes a passage as another speaker might, for training.
#[derive(Clone, Copy)]
pub struct Perturbation {
    range_factor: f32,
    duration_factor: f32,
}

impl Perturbation {
    pub const NONE: Self = Self { range_factor: 1.0, duration_factor: 1.0 };

    /// `stretch` is 1 to vary the pace fully, and 0 to keep it.
    pub fn random(random: &mut Rng, stretch: f32) -> Self {
        Self {
            range_factor: log_uniform(RANGE_FACTORS, random),
            duration_factor: log_uniform(DURATION_FACTORS, random).powf(stretch),
        }
    }
}

pub fn log_uniform(range: Range<f32>, random: &mut Rng) -> f32 {
    range.start * (range.end / range.start).powf(random.f32())
}

/// Reads contours relative to the speaker's pitch, level and pace around one syllable.
struct Normaliser<'a> {
    passage: &'a [Contour],
    perturbation: Perturbation,
    syllables: f32,
    mean_pitch: f32,
    pitch_deviation: f32,
    mean_level: f32,
    mean_log_frames: f32,
}

impl<'a> Normaliser<'a> {
    fn new(passage: &'a [Contour], at: usize, perturbation: Perturbation) -> Self {
        let context = &passage[at.saturating_sub(RANGE_CONTEXT)..passage.len().min(at + RANGE_CONTEXT + 1)];
        let syllables = context.len() as f32;
        let mean = |field: fn(&Contour) -> f32| context.iter().map(field).sum::<f32>() / syllables;
        let voicing = mean(|it| it.voicing);
        let mean_pitch = mean(|it| it.pitch_sum) / voicing;
        let variance = (mean(|it| it.pitch_squares) / voicing - mean_pitch * mean_pitch).max(0.0);
        let variance = variance * perturbation.range_factor * perturbation.range_factor;
        let squares = variance * syllables + USUAL_DEVIATION_WEIGHT * USUAL_DEVIATION * USUAL_DEVIATION;
        Self {
            passage,
            perturbation,
            syllables,
            mean_pitch,
            pitch_deviation: (squares / (syllables + USUAL_DEVIATION_WEIGHT)).sqrt(),
            mean_level: mean(|it| it.level),
            mean_log_frames: mean(|it| it.log_rime_frames),
        }
    }

    fn z_score(&self, semitones: f32) -> f32 {
        let height = (semitones - self.mean_pitch) * self.perturbation.range_factor;
        (height / self.pitch_deviation).clamp(-MAX_Z_SCORE, MAX_Z_SCORE)
    }

    fn point(&self, point: Point) -> [f32; POINT_INPUTS] {
        let slope = point.slope * self.perturbation.range_factor / self.perturbation.duration_factor;
        [self.z_score(point.semitones), point.voiced_share, point.clarity, point.level - self.mean_level, slope]
    }

    fn timing(&self, at: usize) -> [f32; TIMING_INPUTS] {
        let (contour, stretch) = (&self.passage[at], self.perturbation.duration_factor);
        let pause_before =
            |at| self.passage.get(at).map_or(1.0, |it: &Contour| (it.pause_before / MAX_PAUSE_FRAMES).min(1.0));
        // A neighbour that does not exist has zeros throughout.
        let exists = 1.0;
        let length = (contour.log_rime_frames + stretch.ln()).min(MAX_LOG_RIME_FRAMES) - USUAL_LOG_RIME_FRAMES;
        let relative_length = contour.log_rime_frames - self.mean_log_frames;
        let onset = (contour.onset_frames * stretch / USUAL_ONSET_FRAMES).min(MAX_ONSET_RATIO);
        [exists, length, relative_length, onset, pause_before(at), pause_before(at + 1)]
    }

    fn own_inputs(&self, at: usize) -> impl Iterator<Item = f32> {
        let contour = &self.passage[at];
        let points = contour.onset.into_iter().chain(contour.rime).flat_map(|point| self.point(point));
        let height = self.z_score(contour.pitch_sum / contour.voicing);
        let shape = contour.rime.map(|point| self.z_score(point.semitones) - height);
        let place = at.min(RANGE_CONTEXT) as f32 / self.syllables;
        let context: [f32; CONTEXT_INPUTS] = [self.pitch_deviation / USUAL_DEVIATION, 1.0 / self.syllables, place];
        points.chain(shape).chain(self.timing(at)).chain(context)
    }

    fn neighbour_inputs(&self, at: usize, detail: Detail) -> impl Iterator<Item = f32> {
        let point = move |index| Point::mean(&self.passage[at].rime[part_of(&(0..RIME_POINTS), index, detail.points)]);
        let inputs = move |index| self.point(point(index)).into_iter().take(detail.inputs_per_point);
        (0..detail.points).flat_map(inputs).chain(self.timing(at))
    }
}

/// Describes one syllable of a passage, with three neighbours on each side.
pub fn write_pitch(
    passage: &[Contour],
    at: usize,
    perturbation: Perturbation,
    syllable: &Syllable,
    inputs: &mut [f32],
) {
    let normaliser = Normaliser::new(passage, at, perturbation);
    inputs.fill(0.0);
    copy_into(inputs, normaliser.own_inputs(at));
    let mut written = OWN_INPUTS;
    for (offset, detail) in NEIGHBOURS {
        if let Some(neighbour) = at.checked_add_signed(offset).filter(|&index| index < passage.len()) {
            copy_into(&mut inputs[written..], normaliser.neighbour_inputs(neighbour, detail));
        }
        written += detail.inputs();
    }
    // Consonants and vowels bend the pitch in ways of their own.
    syllable.phones.iter().for_each(|phone| inputs[written + phone.index()] = 1.0);
}

fn copy_into(inputs: &mut [f32], values: impl Iterator<Item = f32>) {
    values.enumerate().for_each(|(at, value)| inputs[at] = value);
}

/// The stretches of a syllable over which the encoder's features are averaged.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum EncoderView {
    /// The moment before the syllable, each third of its rime, and the moment after. Older stored networks read these.
    #[default]
    Surroundings,
    /// Each third of the rime. The neighbours would give away the word, and with it the usual tone.
    Rime,
}

impl EncoderView {
    pub const TRAINED: Self = Self::Rime;

    pub fn inputs(self, features: &FrameFeatures) -> usize {
        features.width() * if self == Self::Rime { RIME_PARTS } else { RIME_PARTS + 2 }
    }

    pub fn write(self, features: &FrameFeatures, Syllable { start, rime, .. }: &Syllable, inputs: &mut [f32]) {
        let outside = |frames| (self == Self::Surroundings).then_some(frames).into_iter();
        let before = outside(start.saturating_sub(FRAMES_BEFORE)..start + 1);
        let after = outside(rime.end + FRAMES_AFTER.start..rime.end + FRAMES_AFTER.end);
        let parts = before.chain((0..RIME_PARTS).map(|index| part_of(rime, index, RIME_PARTS))).chain(after);
        inputs.fill(0.0);
        let mut row = vec![0.0; features.width()];
        for (frames, means) in parts.zip(inputs.chunks_exact_mut(row.len())) {
            let share = 1.0 / frames.len() as f32;
            for frame in frames {
                features.write(frame, &mut row);
                means.iter_mut().zip(&row).for_each(|(mean, value)| *mean += share * value);
            }
        }
    }
}
