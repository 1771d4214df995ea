//! A second opinion on each phone, from a network that has heard only native speech.
//!
//! The frame classifiers learn a corpus's words and accent along with its sounds. The listener was trained on speech
//! that was cut up and spliced, so only the sound can tell it what a phone is. `datasets/listener` has its recipe.

mod sounds;

use std::ops::Range;
use std::path::Path;

use itertools::Itertools;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

pub use self::sounds::{Lines, Slip, Sounds};
use super::measure::MAX_OMITTED_FRAMES;
use super::scores::{ScoredPhone, UtteranceScores};
use crate::error::Fault;
use crate::frontend::features::{FRAME_SECONDS, Features, HOPS_PER_FRAME, part_of};
use crate::frontend::{ENCODER_WIDTH, Encoder, MEL_BANDS, Threads, Tuning};
use crate::learning::mlp::{Mlp, softmax};
use crate::learning::rows::{RowSlices, from_rows};
use crate::learning::statistics::mean_row;
use crate::phonology::{Pack, Unit};
use crate::progress::Progress;
use crate::{Error, Result};

/// By how much the likeliest wrong sound beats the right ones.
pub const MARGIN_CUE: &str = "listener";
/// The places among the [`Sounds`] of the one that was asked for, and of that wrong one.
pub const TARGET_CUE: &str = "target";
pub const RIVAL_CUE: &str = "rival";

static WEIGHTS: &[u8] = include_bytes!("../../datasets/listener/listener.safetensors");
// These four are fixed by the training.
const LAYERS: usize = 2;
const WINDOW_FRAMES: usize = 128;
const PARTS: usize = 3;
const MIN_FRAMES: usize = 2;
const FRAME_BANDS: usize = HOPS_PER_FRAME * MEL_BANDS;
/// A window gives the frames that have this many more on either side. Set by hand.
const MARGIN_FRAMES: usize = 10;
/// A rare sound must not become the likeliest by its tiny prior. Set by hand.
const MIN_PRIOR: f32 = 0.002;

/// A long phone gives more to judge by. Its lead counts by this power of its length, up to the longest, over the usual.
/// These were chosen on the held-out training speakers.
const LENGTH_POWER: f32 = 0.25;
const USUAL_FRAMES: f32 = 6.0;
const MAX_COUNTED_FRAMES: usize = 10;

pub struct Listener {
    encoder: Encoder,
    network: Mlp,
    log_priors: Vec<f32>,
    sounds: Sounds,
}

/// What the listener made of one phone.
#[derive(Serialize, Deserialize)]
pub struct Opinion {
    pub margin: f32,
    pub target: usize,
    pub rival: usize,
    /// The log posterior of each of the pack's attributes, from a classifier of its category. It is NaN for one that
    /// the listener does not know.
    pub attributes: Vec<f32>,
}

impl Listener {
    /// `None` for a pack whose phones it does not know.
    pub fn load(pack: &Pack, encoder_folder: Option<&Path>, progress: &dyn Progress) -> Result<Option<Self>> {
        let Some(sounds) = Sounds::of(pack) else { return Ok(None) };
        let tuning = Tuning::new(WEIGHTS)?;
        let tensor = |name: String| {
            tuning.matrix(&name).ok_or_else(|| Error::ModelMismatch(Fault::new(format!("the listener lacks {name}"))))
        };
        let vector = |name| tensor(name).map(|it| it.into_iter().collect_vec());
        let layer = |name: &str| Ok::<_, Error>((tensor(format!("{name}.weight"))?, vector(format!("{name}.bias"))?));
        Ok(Some(Self {
            network: Mlp::from_layers([layer("hidden")?, layer(&pack.name)?]),
            log_priors: vector(format!("{}.priors", pack.name))?.iter().map(|it| (it.exp() + MIN_PRIOR).ln()).collect(),
            encoder: Encoder::load_tuned(encoder_folder, Some(&tuning), LAYERS, progress)?,
            sounds,
        }))
    }

    /// Gives each phone that has frames its opinion. `log_priors` are those of the frame classifier's phones.
    pub fn hear(
        &self,
        pack: &Pack,
        units: &[Unit],
        features: &Features,
        log_priors: &[f32],
        scores: &mut UtteranceScores,
        threads: Threads,
    ) {
        let spans = scores.phones.iter().map(|phone| frames_of(phone, features)).collect_vec();
        let Some((first, last)) = spans.iter().flatten().flat_map(|it| [it.start, it.end]).minmax().into_option()
        else {
            return;
        };
        let heard = first.saturating_sub(MARGIN_FRAMES)..(last + MARGIN_FRAMES).min(features.frames());
        let mut is_wanted = vec![false; features.frames()];
        spans.iter().flatten().for_each(|span| is_wanted[span.clone()].fill(true));
        let bands = &features.log_mel.rows();
        let frames = self.encode(&bands.values()[heard.start * FRAME_BANDS..], &is_wanted[heard.clone()], threads);
        let spans = spans.iter().flatten().map(|it| it.start - heard.start..it.end - heard.start).collect_vec();
        let inputs = from_rows(spans.len(), PARTS * ENCODER_WIDTH + 1, |at, row| pool(&frames, spans[at].clone(), row));
        let mut outputs = self.network.apply(inputs);
        let mut outputs = outputs.row_slices_mut();

        for phones in scores.phones.chunk_by_mut(|a, b| a.unit == b.unit) {
            let reading = phones.iter().map(|it| it.phone).collect_vec();
            for (index, phone) in phones.iter_mut().enumerate() {
                let (Some(measured), Some(span)) = (&phone.scores, frames_of(phone, features)) else { continue };
                let Some(logits) = outputs.next() else { return };
                let own = logits.iter().zip(&self.log_priors).map(|(logit, prior)| logit - prior).collect_vec();
                let framewise = measured.phones.iter().zip(log_priors).map(|(it, prior)| it - prior).collect_vec();
                let target = self.sounds.target(pack, &units[phone.unit], &reading, index);
                let others = self.sounds.other_targets(pack, &units[phone.unit], &reading, index);
                let (rival, lead) = self.sounds.best_rival(target, &others, &own, &framewise);
                // A phone that was left out is squeezed into the sound of its neighbour.
                let neighbours = [index.wrapping_sub(1), index + 1].map(|at| reading.get(at).map(|it| it.index()));
                let is_squeezed = span.len() <= MAX_OMITTED_FRAMES && neighbours.contains(&Some(rival));
                let rival = if is_squeezed { self.sounds.omission() } else { rival };
                let margin = lead * (span.len().min(MAX_COUNTED_FRAMES) as f32 / USUAL_FRAMES).powf(LENGTH_POWER);
                phone.opinion = Some(Opinion { margin, target, rival, attributes: self.attributes(pack, logits) });
            }
        }
    }

    /// The encoder hears a few words at a time, as it did in training. Frames that are not wanted are zeros.
    fn encode(&self, bands: &[f32], is_wanted: &[bool], threads: Threads) -> Array2<f32> {
        let mut frames = Array2::zeros((is_wanted.len(), ENCODER_WIDTH));
        let (windows, mut rest) = (windows(is_wanted.len()), frames.values_mut());
        let mut parts =
            windows.iter().flat_map(|(_, kept)| rest.split_off_mut(..kept.len() * ENCODER_WIDTH)).collect_vec();
        threads.each(&mut parts, |(index, part)| {
            let (read, kept) = &windows[index];
            let is_given = read.clone().map(|frame| kept.contains(&frame) && is_wanted[frame]).collect_vec();
            let bands = &bands[read.start * FRAME_BANDS..read.end * FRAME_BANDS];
            self.encoder.encode_wanted(bands, &[LAYERS], &is_given, threads, &mut |_, frame, row| {
                part[(read.start + frame - kept.start) * ENCODER_WIDTH..][..ENCODER_WIDTH].copy_from_slice(row);
            });
        });
        frames
    }

    fn attributes(&self, pack: &Pack, logits: &mut [f32]) -> Vec<f32> {
        let mut attributes = vec![f32::NAN; pack.attributes.len()];
        for category in &self.sounds.categories {
            softmax(&mut logits[category.outputs.clone()]);
            for (attribute, posterior) in category.attributes.iter().zip(&logits[category.outputs.clone()]) {
                attribute.inspect(|it| attributes[it.index()] = posterior.ln());
            }
        }
        attributes
    }
}

fn frames_of(phone: &ScoredPhone, features: &Features) -> Option<Range<usize>> {
    let (start, end) = phone.times.filter(|_| phone.scores.is_some() && features.frames() >= MIN_FRAMES)?;
    let frame = |seconds: f32| ((f64::from(seconds) - features.start) / FRAME_SECONDS).round() as usize;
    let start = frame(start).min(features.frames() - MIN_FRAMES);
    Some(start..frame(end).clamp(start + MIN_FRAMES, features.frames()))
}

/// The mean of each part of a phone, and its log length.
fn pool(frames: &Array2<f32>, phone: Range<usize>, input: &mut [f32]) {
    for (part, mean) in input.chunks_exact_mut(ENCODER_WIDTH).enumerate() {
        mean.copy_from_slice(&mean_row(frames, part_of(&phone, part, PARTS)));
    }
    input[PARTS * ENCODER_WIDTH] = (phone.len() as f32).ln();
}

/// The frames that each window reads, and those that it gives.
fn windows(frames: usize) -> Vec<(Range<usize>, Range<usize>)> {
    let count = frames.saturating_sub(2 * MARGIN_FRAMES).div_ceil(WINDOW_FRAMES - 2 * MARGIN_FRAMES).max(1);
    let cut = |index: usize| match index {
        0 => 0,
        _ if index == count => frames,
        _ => MARGIN_FRAMES + (frames - 2 * MARGIN_FRAMES) * index / count,
    };
    let window =
        |kept: Range<usize>| (kept.start.saturating_sub(MARGIN_FRAMES)..frames.min(kept.end + MARGIN_FRAMES), kept);
    (0..count).map(|index| window(cut(index)..cut(index + 1))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_give_each_frame_once_and_are_no_longer_than_in_training() {
        for frames in (1..700).chain([30_000]) {
            assert!(windows(frames).into_iter().flat_map(|(_, kept)| kept).eq(0..frames));
            assert!(windows(frames).iter().all(|(read, _)| read.len() <= WINDOW_FRAMES), "{frames}");
        }
    }
}
