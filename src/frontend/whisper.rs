//! The frozen Whisper-base encoder, on a recording's real frames only.
//!
//! Its products are in 8-bit integers. Each row has its own scale and integer sums are exact, so the result depends
//! neither on the processor's integer instructions nor on how the work is shared out.

// Hot loops count their indices, because the compiler does not always inline `zip`.
#![allow(clippy::needless_range_loop)]

mod attention;
mod forward;
mod int8;
mod kernels;
mod pointwise;
mod store;
mod tuning;
mod weights;

use std::ops::Range;
use std::path::Path;

use itertools::Itertools;
use ndarray::{Array2, aview2};

use self::forward::Pass;
use self::store::MappedWeights;
pub use self::tuning::Tuning;
use super::features::FrameFeatures;
use super::{Capabilities, FrontEnd, LoadedFrontEnd, MEL_BANDS, Threads};
use crate::error::Fault;
use crate::learning::gemm::{PackedMatrix, chunk_ranges};
use crate::learning::rows::RowSlices;
use crate::progress::Progress;
use crate::{Error, Result};

pub const ENCODER_WIDTH: usize = 512;
const ENCODER_LAYERS: usize = 6;
/// Deeper layers encode the word that was meant, whatever its pitch.
const MAX_TONE_LAYER: usize = 3;

/// Whisper knows positions for 30 s.
const POSITIONS: usize = 1500;
/// A window of a longer recording reads this many frames of context on each side of those that it gives. Set by hand.
const MARGIN: usize = 150;

pub struct Whisper;

impl FrontEnd for Whisper {
    fn select_layers(&self, wanted: &[usize]) -> Result<Vec<usize>> {
        if wanted.iter().max().is_none_or(|&deepest| deepest > ENCODER_LAYERS) {
            let cause = format!("name one or more encoder layers from 0 to {ENCODER_LAYERS}");
            return Err(Error::Setting(Fault::new(cause)));
        }
        Ok(wanted.iter().copied().sorted().dedup().collect())
    }

    fn capabilities(&self, layers: &[usize]) -> Capabilities {
        Capabilities {
            is_pretrained: true,
            reads_log_mel: true,
            carries_tone: layers.iter().all(|&layer| layer <= MAX_TONE_LAYER),
            // The deepest layer comes last. The others add little to alignment.
            alignment_width: ENCODER_WIDTH,
        }
    }

    fn load(
        &self,
        layers: &[usize],
        weights: Option<&Path>,
        progress: &dyn Progress,
    ) -> Result<Box<dyn LoadedFrontEnd>> {
        Ok(Box::new(EncoderLayers {
            encoder: Encoder::load(weights, layers.last().copied().unwrap_or(0), progress)?,
            layers: layers.to_vec(),
        }))
    }
}

/// The chosen layers' outputs, side by side.
struct EncoderLayers {
    encoder: Encoder,
    layers: Vec<usize>,
}

impl EncoderLayers {
    fn features(&self, log_mel: &Array2<f32>, threads: Threads) -> FrameFeatures {
        let is_wanted = vec![true; log_mel.nrows().div_ceil(2)];
        let mut features = FrameFeatures::zeros((is_wanted.len(), self.layers.len() * ENCODER_WIDTH), 1, 0);
        self.encoder.encode_wanted(log_mel.values(), &self.layers, &is_wanted, threads, &mut |output, frame, row| {
            features.set(frame, output * ENCODER_WIDTH, row);
        });
        features
    }
}

impl LoadedFrontEnd for EncoderLayers {
    fn extract(&self, _samples: &[f32], log_mel: &Array2<f32>, threads: Threads) -> FrameFeatures {
        self.features(log_mel, threads)
    }

    fn extract_from_log_mel(&self, log_mel: &Array2<f32>) -> Option<FrameFeatures> {
        Some(self.features(log_mel, Threads::One))
    }
}

pub struct Encoder {
    mapped: MappedWeights,
    conv1: PackedMatrix,
    depth: usize,
}

impl Encoder {
    /// Makes layers up to `depth` ready, from `model.safetensors` in `folder` or else from the model hub.
    /// The first call on a machine converts the weights and keeps them in the user's cache folder.
    pub fn load(folder: Option<&Path>, depth: usize, progress: &dyn Progress) -> Result<Self> {
        Self::load_tuned(folder, None, depth, progress)
    }

    /// As [`Self::load`], with the changes of a fine-tuning.
    pub fn load_tuned(
        folder: Option<&Path>,
        tuning: Option<&Tuning>,
        depth: usize,
        progress: &dyn Progress,
    ) -> Result<Self> {
        if depth > ENCODER_LAYERS {
            return Err(Error::Setting(Fault::new(format!("Whisper-base has {ENCODER_LAYERS} layers, not {depth}"))));
        }
        let mapped = MappedWeights::open(folder, tuning, progress)?;
        let taps = &mapped.weights().conv1;
        let conv1 = PackedMatrix::new(aview2(taps));
        Ok(Self { mapped, conv1, depth })
    }

    /// The outputs of `layers`, in that order: one row per 20 ms, layer-normalised without gain. Layer 0 is the
    /// convolutions' output, before positions are added. The threads do not change the result.
    pub fn encode(&self, log_mel: &Array2<f32>, layers: &[usize], threads: Threads) -> Vec<Array2<f32>> {
        let is_wanted = vec![true; log_mel.nrows().div_ceil(2)];
        let mut outputs = vec![Array2::zeros((is_wanted.len(), ENCODER_WIDTH)); layers.len()];
        self.encode_wanted(log_mel.values(), layers, &is_wanted, threads, &mut |output, frame, row| {
            outputs[output].row_slice_mut(frame).copy_from_slice(row);
        });
        outputs
    }

    /// As [`Self::encode`] for the log-mel rows in `bands`. It calls `give` with a place in `layers`, a wanted frame and
    /// its row. The other frames only lend their keys and values to the deepest layer, which spares them most of it.
    pub fn encode_wanted(
        &self,
        bands: &[f32],
        layers: &[usize],
        is_wanted: &[bool],
        threads: Threads,
        give: &mut dyn FnMut(usize, usize, &[f32]),
    ) {
        let deepest = layers.iter().copied().max().unwrap_or(0);
        assert!(deepest <= self.depth, "layer {deepest} of an encoder loaded to depth {}", self.depth);
        for (context, kept) in windows(is_wanted.len()).filter(|(_, kept)| is_wanted[kept.clone()].contains(&true)) {
            let bands = &bands[2 * context.start * MEL_BANDS..bands.len().min(2 * context.end * MEL_BANDS)];
            let is_given = context.clone().map(|frame| kept.contains(&frame) && is_wanted[frame]).collect_vec();
            let mut pass = Pass::new(self.mapped.weights(), &self.conv1, bands, threads);
            for layer in 0..=deepest {
                if layer > 0 {
                    pass.apply_layer(layer - 1, (layer == deepest).then_some(&is_given));
                }
                for output in layers.iter().positions(|&wanted| wanted == layer) {
                    pass.give_normalised(&is_given, &mut |frame, row| give(output, context.start + frame, row));
                }
            }
        }
    }
}

/// The frames that each window reads, and those that it gives to the result.
fn windows(frames: usize) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    let count = if frames <= POSITIONS { 1 } else { frames.div_ceil(POSITIONS - 2 * MARGIN) };
    chunk_ranges(frames, frames.div_ceil(count).max(1))
        .map(move |kept| (kept.start.saturating_sub(MARGIN)..frames.min(kept.end + MARGIN), kept))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_give_each_frame_once_and_fit_the_positions() {
        for frames in [0, 1, 1500, 1501, 2400, 2401, 180_000] {
            assert!(windows(frames).flat_map(|(_, kept)| kept).eq(0..frames));
            assert!(windows(frames).all(|(context, _)| context.len() <= POSITIONS));
            assert!(windows(frames).map(|(context, _)| context.len()).sum::<usize>() <= frames * 4 / 3);
        }
    }
}
