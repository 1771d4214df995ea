//! Data augmentation: training utterances as other people might have recorded them.
//!
//! Corpora hold fluent sentences with silence around them. Learners speak slowly, a word at a time, into any
//! microphone. Cutting an utterance into short pieces also hides the sentence from the encoder, so the classifier has
//! to learn the sound and not the word that was meant.

use std::f32::consts::PI;
use std::ops::Range;

use fastrand::Rng;
use ndarray::Array2;

use super::align::Alignment;
use super::aligner::is_vowel;
use super::states::{SILENCE, States};
use super::training::TrainingUtterance;
use crate::frontend::MEL_BANDS;
use crate::frontend::features::{FeatureExtractor, Features, FrameFeatures, HOPS_PER_FRAME, SpectralFeatures};
use crate::learning::rows::from_rows;
use crate::learning::statistics::highest;
use crate::phonology::Pack;

// Levels are in the log-mel spectrogram's units of 40 dB. The first two numbers are Whisper's.
/// The spectrogram spans this much below its peak.
const DYNAMIC_RANGE: f32 = 2.0;
/// The mel bands are evenly spaced up to this one, and logarithmically above.
const LINEAR_BANDS: f32 = 26.0;

// The rest were set by hand.
/// Vocal tract length perturbation stretches frequencies by up to this share, either way.
const MAX_WARP: f32 = 0.1;
/// The largest change of level, then the largest size of each cosine ripple across the spectrum.
const MAX_RIPPLES: [f32; 4] = [0.3, 0.12, 0.12, 0.12];
const MAX_SLOWNESS: f32 = 2.3;
const NOISY_SHARE: f32 = 0.25;
/// Added noise lies this far below the peak in the lowest band.
const NOISE_DEPTH: Range<f32> = 0.9..1.5;
/// The noise falls by this much from band to band, and flickers by up to `NOISE_JITTER`.
const NOISE_TILT: f32 = 0.004;
const NOISE_JITTER: f32 = 0.15;
/// This share of the copies is cut into pieces.
const CUT_SHARE: f32 = 0.7;
const MAX_PIECE_UNITS: usize = 5;
/// Either end of a piece gets up to this much of the utterance's own silence.
const MAX_PADDING_FRAMES: usize = 12;

/// A varied copy, with the same phones and targets in the same order. `None` if the front end reads no spectrogram.
pub fn augment<'a>(
    pack: &Pack,
    extractor: &FeatureExtractor,
    original: &TrainingUtterance<'a>,
    random: &mut Rng,
) -> Option<TrainingUtterance<'a>> {
    let augmenter = Augmenter::new(pack, original, Voice::random(random));
    let mut main = FrameFeatures::default();
    let mut origins = Vec::new();
    for piece in pieces(original, random) {
        let sources = [augmenter.padding(random), augmenter.slowed(piece), augmenter.padding(random)].concat();
        if !sources.is_empty() {
            main.append(extractor.features_from_log_mel(&augmenter.render(&sources, random))?);
        }
        origins.extend(sources.iter().map(|source| (!source.is_padding).then_some(source.time as usize)));
    }
    Some(TrainingUtterance {
        record: original.record,
        units: original.units.clone(),
        features: Features { main, loudness: vec![0.0; origins.len()], ..Features::default() },
        spectral: SpectralFeatures::default(),
        fold: original.fold,
        alignment: carry_over(&original.alignment, &origins),
        targets: original.targets.clone(),
        is_rejected: original.is_rejected,
    })
}

/// Another vocal tract, microphone and room.
struct Voice {
    bands: Vec<Band>,
    /// How far the noise lies below the peak. It is infinite in a quiet room.
    noise_depth: f32,
    /// How much longer vowels last.
    slowness: f32,
}

struct Band {
    /// The original's band that is read, which may lie between two.
    source: f32,
    gain: f32,
}

impl Voice {
    fn random(random: &mut Rng) -> Self {
        let warp = uniform(random, -MAX_WARP..MAX_WARP);
        let ripples = MAX_RIPPLES.map(|size| uniform(random, -size..size));
        let band = |index: usize| {
            let (band, angle) = (index as f32, PI * index as f32 / MEL_BANDS as f32);
            Band {
                source: (band + band.min(LINEAR_BANDS) * warp).min(MEL_BANDS as f32 - 1.0),
                gain: ripples.iter().zip(0_u8..).map(|(size, order)| size * (angle * f32::from(order)).cos()).sum(),
            }
        };
        let noise_depth = if random.f32() < NOISY_SHARE { uniform(random, NOISE_DEPTH) } else { f32::INFINITY };
        let slowness = 1.0 + (MAX_SLOWNESS - 1.0) * random.f32().powi(2);
        Self { bands: (0..MEL_BANDS).map(band).collect(), noise_depth, slowness }
    }
}

/// Where a frame of the copy is read from.
#[derive(Clone, Copy)]
struct Source {
    /// It counts the original's frames, and may lie between two.
    time: f32,
    is_padding: bool,
}

struct Augmenter {
    voice: Voice,
    log_mel: Array2<f32>,
    peak: f32,
    silent_frames: Vec<usize>,
    /// For each frame of the original, how far one frame of the copy advances there.
    paces: Vec<f32>,
}

impl Augmenter {
    fn new(pack: &Pack, original: &TrainingUtterance, voice: Voice) -> Self {
        let (states, aligned) = (States::new(pack), &original.alignment.states);
        let pace = |state: &Option<usize>| match state.and_then(|state| states.phone_of(state)) {
            Some(phone) if is_vowel(pack, phone) => 1.0 / voice.slowness,
            Some(_) => 1.0 / voice.slowness.sqrt(),
            None => 1.0,
        };
        let log_mel = original.features.log_mel.rows();
        Self {
            paces: aligned.iter().map(pace).collect(),
            silent_frames: (0..aligned.len()).filter(|&frame| aligned[frame] == Some(SILENCE)).collect(),
            peak: highest(log_mel.iter().copied()),
            log_mel,
            voice,
        }
    }

    /// A run of the original's silence, or half of the time nothing.
    fn padding(&self, random: &mut Rng) -> Vec<Source> {
        let available = self.silent_frames.len();
        let length = if random.bool() { random.usize(..=MAX_PADDING_FRAMES.min(available)) } else { 0 };
        let first = random.usize(..=available - length);
        let frames = &self.silent_frames[first..first + length];
        frames.iter().map(|&frame| Source { time: frame as f32, is_padding: true }).collect()
    }

    fn slowed(&self, piece: Range<usize>) -> Vec<Source> {
        let mut sources = Vec::new();
        let mut time = piece.start as f32;
        while time < piece.end as f32 {
            sources.push(Source { time, is_padding: false });
            time += self.paces[time as usize];
        }
        sources
    }

    /// The log-mel spectrogram of these frames in the new voice.
    fn render(&self, sources: &[Source], random: &mut Rng) -> Array2<f32> {
        let mut rendered = from_rows(HOPS_PER_FRAME * sources.len(), MEL_BANDS, |hop, row| {
            let time = sources[hop / HOPS_PER_FRAME].time;
            let source_hop = HOPS_PER_FRAME as f32 * time + (hop % HOPS_PER_FRAME) as f32 * self.paces[time as usize];
            for (value, band) in row.iter_mut().zip(&self.voice.bands) {
                let noise = self.peak - self.voice.noise_depth - NOISE_TILT * band.source + NOISE_JITTER * random.f32();
                *value = self.level(source_hop, band.source).max(noise) + band.gain;
            }
        });
        let floor = highest(rendered.iter().copied()) - DYNAMIC_RANGE;
        rendered.mapv_inplace(|value| value.max(floor));
        rendered
    }

    fn level(&self, hop: f32, band: f32) -> f32 {
        let in_row = |row| interpolate(band, MEL_BANDS - 1, |band| self.log_mel[[row, band]]);
        interpolate(hop, self.log_mel.nrows() - 1, in_row)
    }
}

fn uniform(random: &mut Rng, range: Range<f32>) -> f32 {
    range.start + (range.end - range.start) * random.f32()
}

fn interpolate(position: f32, last: usize, value: impl Fn(usize) -> f32) -> f32 {
    let below = (position as usize).min(last);
    value(below) + position.fract() * (value((below + 1).min(last)) - value(below))
}

/// The frames of the whole utterance, or of short runs of its units.
fn pieces(utterance: &TrainingUtterance, random: &mut Rng) -> Vec<Range<usize>> {
    if random.f32() >= CUT_SHARE {
        return std::iter::once(0..utterance.features.frames()).collect();
    }
    let by_unit = utterance.alignment.phones.chunk_by(|a, b| a.unit == b.unit);
    let units: Vec<_> = by_unit.map(|phones| phones[0].frames.start..phones[phones.len() - 1].frames.end).collect();
    let max_units = random.usize(1..=MAX_PIECE_UNITS);
    let (mut pieces, mut first) = (Vec::new(), 0);
    while first < units.len() {
        let next = (first + random.usize(1..=max_units)).min(units.len());
        pieces.push(units[first].start..units[next - 1].end);
        first = next;
    }
    pieces
}

/// The copy's alignment. `origins` gives the original's frame for each of its frames, or `None` for padding.
fn carry_over(original: &Alignment, origins: &[Option<usize>]) -> Alignment {
    let mut phones = original.phones.clone();
    for aligned in &mut phones {
        let is_own = |origin: &Option<usize>| origin.is_some_and(|frame| aligned.frames.contains(&frame));
        let first = origins.iter().position(is_own).unwrap_or(0);
        aligned.frames = first..first + origins[first..].iter().take_while(|origin| is_own(origin)).count();
    }
    let states = origins.iter().map(|origin| origin.map_or(Some(SILENCE), |frame| original.states[frame])).collect();
    Alignment { phones, states, ..Alignment::default() }
}
