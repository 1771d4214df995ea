//! Everything that turns a recording into feedback, and the sets that ship with the program.
//!
//! `datasets/models/README.md` is their card.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Rater;
use crate::acoustics::model::AcousticModel;
use crate::detectors::Trained;
use crate::phonology::Pack;
use crate::{Error, Result, storage};

static PRETRAINED: [(&str, &[u8]); 2] = [
    ("mandarin", include_bytes!("../../datasets/models/mandarin.bin")),
    ("english", include_bytes!("../../datasets/models/english.bin")),
];

/// An acoustic model, and the detectors and ratings that were learned from its scores.
#[derive(Serialize, Deserialize)]
pub struct Models {
    pub acoustics: Arc<AcousticModel>,
    pub detectors: Trained,
    /// Without it, ratings follow the rule.
    #[serde(default)]
    pub rater: Option<Rater>,
}

impl Models {
    /// The pack must have a built-in one's name and phones. Its advice and patterns may differ.
    pub fn pretrained(pack: &Pack) -> Result<Self> {
        let stored = PRETRAINED.iter().find(|(language, bytes)| *language == pack.name && !bytes.is_empty());
        let models: Option<Self> = stored.map(|(_, bytes)| storage::decode(bytes)).transpose()?;
        models
            .filter(|it| it.acoustics.suits(pack))
            .ok_or_else(|| Error::NoPretrainedModel { language: pack.name.clone() })
    }
}
