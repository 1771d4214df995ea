//! From samples to frames of features.
//!
//! A new front end is one file that implements [`FrontEnd`], and its entry in [`FrontEndKind`]. Other modules ask for
//! its [`Capabilities`], and never which one it is.

mod cepstra;
pub mod features;
mod hub;
mod mel;
pub mod spill;
mod whisper;

use std::path::Path;

use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::features::FrameFeatures;
use crate::Result;
use crate::progress::Progress;

pub use mel::{MEL_BANDS, log_mel};
pub use whisper::{ENCODER_WIDTH, Encoder, Tuning};

/// The list of front ends. `--front-end` shows these comments as its help.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::EnumMessage,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum FrontEndKind {
    /// The frozen Whisper-base encoder, downloaded on first use
    #[default]
    Whisper,
    /// Mel cepstra, as in Li et al.
    Mfcc,
    /// Perceptual linear prediction, as in Xu et al.
    Plp,
}

impl FrontEndKind {
    fn front_end(self) -> &'static dyn FrontEnd {
        match self {
            Self::Whisper => &whisper::Whisper,
            Self::Mfcc => &cepstra::MFCC,
            Self::Plp => &cepstra::PLP,
        }
    }

    /// Downloads whatever the front end needs, so that later steps can run without a connection.
    pub fn fetch(self, weights: Option<&Path>, progress: &dyn Progress) -> Result<()> {
        self.front_end().load(&[], weights, progress).map(drop)
    }
}

/// A way to turn sound into the features that the frame classifiers read.
trait FrontEnd: Sync {
    /// Checks the layers that were asked for, and returns those to read. A front end without layers reads none.
    fn select_layers(&self, _wanted: &[usize]) -> Result<Vec<usize>> {
        Ok(Vec::new())
    }

    fn capabilities(&self, layers: &[usize]) -> Capabilities;

    /// Loads any weights, from the folder `weights` or else from the model hub.
    fn load(
        &self,
        layers: &[usize],
        weights: Option<&Path>,
        progress: &dyn Progress,
    ) -> Result<Box<dyn LoadedFrontEnd>>;
}

trait LoadedFrontEnd: Send + Sync {
    /// The samples hold at least one frame, and `log_mel` is theirs. The number of threads must not change the result.
    fn extract(&self, samples: &[f32], log_mel: &Array2<f32>, threads: Threads) -> FrameFeatures;

    /// Gives features only with [`Capabilities::reads_log_mel`].
    fn extract_from_log_mel(&self, _log_mel: &Array2<f32>) -> Option<FrameFeatures> {
        None
    }
}

/// What the acoustic model needs to know of its features.
#[derive(Debug, Clone, Copy, Default)]
pub struct Capabilities {
    /// A pretrained network has interpreted the sound, so a shallow classifier is enough.
    pub is_pretrained: bool,
    /// The features are computed from [`log_mel`], which training can then augment.
    pub reads_log_mel: bool,
    /// The features add to what the pitch track says of a tone.
    pub carries_tone: bool,
    /// The flat start reads this many numbers from the end of each frame, beside its own cepstra.
    pub alignment_width: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Threads {
    /// The work stays on the calling thread.
    One,
    All,
}

impl Threads {
    fn count(self) -> usize {
        if self == Self::One { 1 } else { rayon::current_num_threads() }
    }

    /// Works on each item, given with its index.
    pub fn each<T: Send>(self, items: &mut [T], work: impl Fn((usize, &mut T)) + Sync + Send) {
        match self {
            Self::One => items.iter_mut().enumerate().for_each(work),
            Self::All => items.par_iter_mut().enumerate().for_each(work),
        }
    }

    pub fn join<A: Send, B: Send>(self, first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B + Send) -> (A, B) {
        match self {
            Self::One => (first(), second()),
            Self::All => rayon::join(first, second),
        }
    }
}

/// Which features a model was trained on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FrontEndConfig {
    pub kind: FrontEndKind,
    /// The encoder's layers that are read, in ascending order.
    pub layers: Vec<usize>,
}

impl FrontEndConfig {
    /// A front end that has no layers ignores `wanted_layers`.
    pub fn new(kind: FrontEndKind, wanted_layers: &[usize]) -> Result<Self> {
        Ok(Self { kind, layers: kind.front_end().select_layers(wanted_layers)? })
    }

    pub fn capabilities(&self) -> Capabilities {
        self.kind.front_end().capabilities(&self.layers)
    }
}
