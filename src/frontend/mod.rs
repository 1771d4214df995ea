//! From samples to frames of features.
//!
//! Every front end gives one frame per whole 10 ms, centred on the start of those 10 ms. The encoder halves that rate.

mod cepstra;
pub mod features;
mod hub;
mod mel;
mod whisper;

use serde::{Deserialize, Serialize};

pub use cepstra::{CEPSTRAL_FEATURES, mfcc, plp};
pub use mel::{MEL_BANDS, log_mel};
pub use whisper::{ENCODER_LAYERS, ENCODER_WIDTH, Encoder};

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
    pub fn name(self) -> &'static str {
        match self {
            Self::Whisper => "whisper",
            Self::Mfcc => "mfcc",
            Self::Plp => "plp",
        }
    }
}
