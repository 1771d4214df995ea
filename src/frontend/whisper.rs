//! The frozen Whisper-base encoder, on a recording's real frames only.
//!
//! Its products are in 8-bit integers. Each row has its own scale and integer sums are exact, so the result depends
//! neither on the processor's integer instructions nor on how the work is shared out.

mod attention;
mod forward;
mod int8;
mod kernels;
mod pointwise;
mod store;
mod weights;

use std::ops::Range;
use std::path::Path;

use ndarray::{Array2, aview2};

use self::forward::{Pass, Threads};
use self::store::Stored;
use crate::Result;
use crate::error::Fault;
use crate::learning::gemm::{PackedMatrix, chunk_ranges};
use crate::learning::rows::{RowSlices, from_values};
use crate::progress::Progress;

pub const ENCODER_WIDTH: usize = 512;
pub const ENCODER_LAYERS: usize = 6;

/// Whisper knows positions for 30 s.
const POSITIONS: usize = 1500;
/// Frames that a window of a longer recording hears on each side of those it is responsible for.
const MARGIN: usize = 150;

pub struct Encoder {
    stored: Stored,
    conv1: PackedMatrix,
    depth: usize,
}

impl Encoder {
    /// Makes layers up to `depth` ready, from `model.safetensors` in `folder` or else from the model hub.
    /// The first call on a machine converts the weights and keeps them in the user's cache folder.
    pub fn load(folder: Option<&Path>, depth: usize, progress: &dyn Progress) -> Result<Self> {
        if depth > ENCODER_LAYERS {
            return Err(crate::Error::Setting(Fault::new(format!(
                "Whisper-base has {ENCODER_LAYERS} layers, not {depth}"
            ))));
        }
        let stored = Stored::open(folder, progress)?;
        let taps = &stored.weights().conv1;
        let conv1 = PackedMatrix::new(aview2(taps));
        Ok(Self { stored, conv1, depth })
    }

    /// The outputs of `layers`, in that order: one row per 20 ms, layer-normalised without gain. Layer 0 is the
    /// convolutions' output, before positions are added. Runs on the calling thread.
    pub fn encode(&self, log_mel: &Array2<f32>, layers: &[usize]) -> Vec<Array2<f32>> {
        self.run(log_mel, layers, Threads::One)
    }

    /// Like [`Self::encode`] and with the same result, on all cores: for one recording that somebody waits for.
    pub fn encode_in_parallel(&self, log_mel: &Array2<f32>, layers: &[usize]) -> Vec<Array2<f32>> {
        self.run(log_mel, layers, Threads::All)
    }

    fn run(&self, log_mel: &Array2<f32>, layers: &[usize], threads: Threads) -> Vec<Array2<f32>> {
        let deepest = layers.iter().copied().max().unwrap_or(0);
        assert!(deepest <= self.depth, "layer {deepest} of an encoder loaded to depth {}", self.depth);
        let frames = log_mel.nrows().div_ceil(2);
        let mut outputs: Vec<Vec<f32>> = layers.iter().map(|_| Vec::with_capacity(frames * ENCODER_WIDTH)).collect();
        for (context, kept) in windows(frames) {
            let bands = &log_mel.values()
                [2 * context.start * log_mel.ncols()..log_mel.nrows().min(2 * context.end) * log_mel.ncols()];
            let mut pass = Pass::new(self.stored.weights(), &self.conv1, bands, threads);
            for layer in 0..=deepest {
                if layer > 0 {
                    pass.apply_layer(layer - 1);
                }
                for (output, _) in outputs.iter_mut().zip(layers).filter(|(_, wanted)| **wanted == layer) {
                    pass.append_normalised(kept.start - context.start..kept.end - context.start, output);
                }
            }
        }
        outputs.into_iter().map(|values| from_values(ENCODER_WIDTH, values)).collect()
    }
}

/// The frames that each window hears, and those that it gives to the result.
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
