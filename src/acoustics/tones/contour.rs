//! A syllable's pitch, and how it reads beside its neighbours'.

use std::ops::Range;

use crate::audio::pitch::Track;
use crate::frontend::features::part_of;
use crate::phonology::PhoneId;

/// Where a syllable lies, in frames of 20 ms.
#[derive(Debug, Clone)]
pub struct Syllable {
    pub phones: Vec<PhoneId>,
    pub start: usize,
    /// The part after the initial. It is not empty.
    pub rime: Range<usize>,
}

/// Semitones, the share of voiced frames, clarity, level in tens of decibels, and semitones per 20 ms.
type Point = [f32; 5];
const POINTS: usize = 10;
/// A longer pause, in frames, says no more than this one.
pub const LONG_PAUSE: f32 = 10.0;
/// Syllables on each side that set the speaker's range.
pub const REACH: usize = 12;

#[derive(Debug, Clone, Copy)]
pub struct Contour {
    onset: [Point; 2],
    rime: [Point; POINTS],
    onset_frames: f32,
    log_frames: f32,
    pub pause_before: f32,
    /// Over the rime's voiced points: their weight, and the sums of their semitones and of the squares.
    moments: [f32; 3],
    level: f32,
}

pub fn contours(track: &Track, syllables: &[Syllable]) -> Vec<Contour> {
    let frames = frame_points(track);
    let mean = |range: Range<usize>| {
        let last = frames.len() - 1;
        average(&frames[range.start.min(last)..range.end.clamp(range.start.min(last) + 1, last + 1)])
    };
    let ends_before = std::iter::once(None).chain(syllables.iter().map(|it| Some(it.rime.end)));
    let contour = |(Syllable { start, rime, .. }, end_before): (&Syllable, Option<usize>)| {
        let onset = 2 * (*start).min(rime.start.saturating_sub(1))..2 * rime.start;
        let points = std::array::from_fn(|at| mean(part_of(&(2 * rime.start..2 * rime.end), at, POINTS)));
        // A voiceless syllable counts a little, so that a whisper still has a range.
        let moment = |power| points.iter().map(|it: &Point| (it[1] + 1e-3) * it[0].powi(power)).sum::<f32>();
        Contour {
            onset: std::array::from_fn(|at| mean(part_of(&onset, at, 2))),
            rime: points,
            onset_frames: rime.start.saturating_sub(*start) as f32,
            log_frames: (rime.len() as f32).ln(),
            pause_before: end_before.map_or(LONG_PAUSE, |end| start.saturating_sub(end) as f32),
            moments: [0, 1, 2].map(moment),
            level: average(&points)[3],
        }
    };
    syllables.iter().zip(ends_before).map(contour).collect()
}

/// One point per 10 ms, with straight lines across the voiceless stretches.
fn frame_points(track: &Track) -> Vec<Point> {
    let semitones = |frame: usize| 12.0 * (track.hertz[frame] / 160.0).log2();
    let is_voiced = |frame: usize| track.hertz.get(frame).is_some_and(|&hertz| hertz > 0.0);
    let voiced: Vec<usize> = (0..track.hertz.len()).filter(|&frame| is_voiced(frame)).collect();
    let point = |frame: usize| {
        let next = voiced.partition_point(|&it| it < frame);
        let pitch = match (voiced[..next].last(), voiced.get(next)) {
            (Some(&a), Some(&b)) => semitones(a) + (semitones(b) - semitones(a)) * (frame - a) as f32 / (b - a) as f32,
            (a, b) => a.or(b).map_or(0.0, |&only| semitones(only)),
        };
        let has_slope = frame > 0 && is_voiced(frame - 1) && is_voiced(frame + 1);
        let slope = if has_slope { (semitones(frame + 1) - semitones(frame - 1)).clamp(-3.0, 3.0) } else { 0.0 };
        [pitch, f32::from(is_voiced(frame)), track.clarity[frame], track.level[frame].max(-50.0) / 10.0, slope]
    };
    (0..track.hertz.len()).map(point).collect()
}

fn average(points: &[Point]) -> Point {
    std::array::from_fn(|channel| points.iter().map(|point| point[channel]).sum::<f32>() / points.len() as f32)
}

/// Changes a passage as another speaker might, for training.
#[derive(Clone, Copy)]
pub struct Perturbation {
    /// Multiplies every step of pitch.
    pub range: f32,
    /// Multiplies every duration.
    pub slowness: f32,
}

impl Perturbation {
    pub const NONE: Self = Self { range: 1.0, slowness: 1.0 };
}

const TIMING: usize = 6;
const OWN: usize = (2 + POINTS) * 5 + POINTS + TIMING + 3;
const NEAR: usize = POINTS / 2 * 5 + TIMING;
const FAR: usize = 3 * 2 + TIMING;
pub const INPUTS: usize = OWN + 2 * NEAR + 4 * FAR;

/// Writes [`INPUTS`] numbers that describe one syllable of a passage, with three neighbours on each side.
pub fn describe(passage: &[Contour], at: usize, perturbation: Perturbation, inputs: &mut [f32]) {
    let around = &passage[at.saturating_sub(REACH)..passage.len().min(at + REACH + 1)];
    let count = around.len() as f32;
    let mean = |value: &dyn Fn(&Contour) -> f32| around.iter().map(value).sum::<f32>() / count;
    let [weight, sum, squares] = [0, 1, 2].map(|power| mean(&|it| it.moments[power]));
    let (centre, usual_level, usual_length) = (sum / weight, mean(&|it| it.level), mean(&|it| it.log_frames));
    // A few syllables do not show a speaker's range, so it is drawn towards a usual 3 semitones.
    let variance = (squares / weight - centre * centre).max(0.0) * perturbation.range * perturbation.range;
    let spread = ((variance * count + 3.0 * 9.0) / (count + 3.0)).sqrt();
    let height = |semitones: f32| ((semitones - centre) * perturbation.range / spread).clamp(-4.0, 4.0);
    let read = |[pitch, voiced, clarity, level, slope]: Point| {
        [height(pitch), voiced, clarity, level - usual_level, slope * perturbation.range / perturbation.slowness]
    };
    let timing = |index: usize| -> [f32; TIMING] {
        let it = &passage[index];
        let pause = |before: Option<&Contour>| before.map_or(1.0, |it| (it.pause_before / LONG_PAUSE).min(1.0));
        let length = (it.log_frames + perturbation.slowness.ln()).min(3.4) - 2.0;
        let onset = (it.onset_frames * perturbation.slowness / 5.0).min(3.0);
        [1.0, length, it.log_frames - usual_length, onset, pause(Some(it)), pause(passage.get(index + 1))]
    };

    inputs.fill(0.0);
    let fill = |inputs: &mut [f32], values: &mut dyn Iterator<Item = f32>| {
        inputs.iter_mut().zip(values).for_each(|(input, value)| *input = value);
    };
    let own = &passage[at];
    let own_height = height(own.moments[1] / own.moments[0]);
    let points = own.onset.into_iter().chain(own.rime).flat_map(read);
    let shape = own.rime.map(|point| height(point[0]) - own_height);
    let setting = [spread / 3.0, 1.0 / count, at.min(REACH) as f32 / count];
    fill(inputs, &mut points.chain(shape).chain(timing(at)).chain(setting));

    let mut offset = OWN;
    for step in [-1, 1, -2, 2, -3, 3isize] {
        let is_near = step.abs() == 1;
        if let Some(index) = at.checked_add_signed(step).filter(|&index| index < passage.len()) {
            let (parts, channels) = if is_near { (POINTS / 2, 5) } else { (3, 2) };
            let part = |part| read(average(&passage[index].rime[part_of(&(0..POINTS), part, parts)]));
            let points = (0..parts).flat_map(|at| part(at).into_iter().take(channels));
            fill(&mut inputs[offset..], &mut points.chain(timing(index)));
        }
        offset += if is_near { NEAR } else { FAR };
    }
}
