//! Training takes as other people might have recorded them.
//!
//! Corpora hold fluent sentences with silence around them. Learners speak slowly, a word at a time, into any
//! microphone. Cutting a take into short pieces also hides the sentence from the encoder, so the classifier has to
//! learn the sound and not the word that was meant.

use std::ops::Range;

use fastrand::Rng;
use ndarray::Array2;

use super::align::Alignment;
use super::aligner::is_vowel;
use super::states::{SILENCE, States};
use super::take::TrainingUtterance;
use crate::frontend::MEL_BANDS;
use crate::frontend::features::{FeatureExtractor, Features, FrameFeatures, PlainFeatures};
use crate::learning::rows::RowSlices;
use crate::learning::statistics::highest;
use crate::phonology::Pack;

/// The log-mel spectrum spans this much below its peak; a step of 1 is 40 dB.
const RANGE: f32 = 2.0;
/// The mel bands are evenly spaced up to this one, and logarithmically above.
const LINEAR_BANDS: f32 = 26.0;
/// How far frequencies are stretched, either way.
const VOCAL_TRACT: f32 = 0.1;
/// The largest change of level, then of each cosine ripple across the spectrum.
const COLOURING: [f32; 4] = [0.3, 0.12, 0.12, 0.12];
const MAX_SLOWNESS: f32 = 2.3;
const NOISY_SHARE: f32 = 0.25;
const CUT_SHARE: f32 = 0.7;
const MAX_PIECE_UNITS: usize = 5;
/// Frames of silence at either end of a piece.
const MAX_PADDING_FRAMES: usize = 12;

fn between(random: &mut Rng, low: f32, high: f32) -> f32 {
    low + (high - low) * random.f32()
}

/// Another vocal tract, microphone and room.
struct Voice {
    /// For each band: the band to read, and the gain to add.
    bands: Vec<(f32, f32)>,
    /// Below the peak.
    noise: f32,
    /// How much longer vowels last.
    slowness: f32,
}

impl Voice {
    fn random(random: &mut Rng) -> Self {
        let stretch = between(random, -VOCAL_TRACT, VOCAL_TRACT);
        let ripples = COLOURING.map(|size| between(random, -size, size));
        let band = |index: usize| {
            let (band, angle) = (index as f32, std::f32::consts::PI * index as f32 / MEL_BANDS as f32);
            let gain = ripples.iter().zip(0_u8..).map(|(size, order)| size * (angle * f32::from(order)).cos()).sum();
            ((band + band.min(LINEAR_BANDS) * stretch).min(MEL_BANDS as f32 - 1.0), gain)
        };
        let noise = if random.f32() < NOISY_SHARE { between(random, 0.9, 1.5) } else { f32::INFINITY };
        let slowness = 1.0 + (MAX_SLOWNESS - 1.0) * random.f32().powi(2);
        Self { bands: (0..MEL_BANDS).map(band).collect(), noise, slowness }
    }
}

/// Interpolates between neighbours.
fn at(position: f32, last: usize, value: impl Fn(usize) -> f32) -> f32 {
    let below = (position as usize).min(last);
    value(below) + position.fract() * (value((below + 1).min(last)) - value(below))
}

/// Runs of whole units, as frames.
fn pieces(take: &TrainingUtterance, random: &mut Rng) -> Vec<Range<usize>> {
    let units: Vec<_> = take.alignment.phones.chunk_by(|a, b| a.unit == b.unit).collect();
    if random.f32() >= CUT_SHARE {
        return std::iter::once(0..take.features.frames()).collect();
    }
    let longest = random.usize(1..=MAX_PIECE_UNITS);
    let (mut pieces, mut rest) = (Vec::new(), units.as_slice());
    while !rest.is_empty() {
        let (piece, later) = rest.split_at(random.usize(1..=longest).min(rest.len()));
        let frames = piece.iter().flat_map(|unit| unit.iter().map(|aligned| &aligned.frames));
        pieces.extend(frames.cloned().reduce(|all, next| all.start..next.end));
        rest = later;
    }
    pieces
}

/// `None` without an encoder. The copy has the take's phones and tokens, in the same order.
pub fn copy<'a>(
    pack: &Pack,
    extractor: &FeatureExtractor,
    take: &TrainingUtterance<'a>,
    random: &mut Rng,
) -> Option<TrainingUtterance<'a>> {
    let (states, voice) = (States::new(pack), Voice::random(random));
    let spectrum = take.plain.log_mel.rows();
    let peak = highest(spectrum.iter().copied());
    let state_at = |frame: usize| take.alignment.states.get(frame).copied().flatten();
    let pauses: Vec<usize> = (0..take.features.frames()).filter(|&frame| state_at(frame) == Some(SILENCE)).collect();
    let pace = |frame: usize| match state_at(frame).and_then(|state| states.phone_of(state)) {
        Some(phone) if is_vowel(pack, phone) => 1.0 / voice.slowness,
        Some(_) => 1.0 / voice.slowness.sqrt(),
        None => 1.0,
    };

    // The frame of the take that each new frame shows; `None` for added silence.
    let mut origins: Vec<Option<usize>> = Vec::new();
    let mut main = FrameFeatures::default();
    for piece in pieces(take, random) {
        let padding = |random: &mut Rng| -> Vec<(Option<usize>, f32)> {
            let length = if random.bool() { random.usize(..=MAX_PADDING_FRAMES.min(pauses.len())) } else { 0 };
            let first = random.usize(..=pauses.len() - length);
            pauses[first..first + length].iter().map(|&frame| (None, frame as f32)).collect()
        };
        let mut times = padding(random);
        let spoken = std::iter::successors(Some(piece.start as f32), |time| Some(time + pace(*time as usize)));
        times.extend(spoken.take_while(|&time| time < piece.end as f32).map(|time| (Some(time as usize), time)));
        times.extend(padding(random));
        let mut mel = Array2::zeros((2 * times.len(), MEL_BANDS));
        for (index, row) in mel.row_slices_mut().enumerate() {
            let time = times[index / 2].1;
            let source = 2.0 * time + (index % 2) as f32 * pace(time as usize);
            for (value, &(band, gain)) in row.iter_mut().zip(&voice.bands) {
                let level =
                    at(source, spectrum.nrows() - 1, |row| at(band, MEL_BANDS - 1, |band| spectrum[[row, band]]));
                *value = level.max(peak - voice.noise - 0.004 * band + 0.15 * random.f32()) + gain;
            }
        }
        let floor = highest(mel.iter().copied()) - RANGE;
        mel.iter_mut().for_each(|value| *value = value.max(floor));
        if mel.nrows() > 0 {
            main.append(extractor.features_from_log_mel(&mel)?);
        }
        origins.extend(times.iter().map(|(origin, _)| *origin));
    }

    let mut phones = take.alignment.phones.clone();
    for aligned in &mut phones {
        let is_own = |origin: &Option<usize>| origin.is_some_and(|frame| aligned.frames.contains(&frame));
        let first = origins.iter().position(is_own).unwrap_or(0);
        aligned.frames = first..first + origins[first..].iter().take_while(|origin| is_own(origin)).count();
    }
    let states = origins.iter().map(|origin| origin.map_or(Some(SILENCE), state_at)).collect();
    Some(TrainingUtterance {
        utterance: take.utterance,
        units: take.units.clone(),
        features: Features { main, loudness: vec![0.0; origins.len()], ..Features::default() },
        plain: PlainFeatures::default(),
        fold: take.fold,
        alignment: Alignment { phones, states, insertions: Vec::new(), score: 0.0 },
        tokens: take.tokens.clone(),
    })
}
