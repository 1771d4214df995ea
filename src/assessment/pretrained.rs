//! The models that ship with the program. `datasets/models/README.md` is their card.

use std::sync::Arc;

use super::Models;
use crate::acoustics::model::AcousticModel;
use crate::error::Fault;
use crate::phonology::Pack;
use crate::{Result, storage};

const STORED: [(&str, &[u8]); 2] = [
    ("mandarin", include_bytes!("../../datasets/models/mandarin.bin")),
    ("english", include_bytes!("../../datasets/models/english.bin")),
];

/// `None` unless the pack has a built-in one's name and phones. Its advice and patterns may differ.
fn find(pack: &Pack) -> Result<Option<Models>> {
    let stored = STORED.iter().find(|(language, bytes)| *language == pack.name && !bytes.is_empty());
    let models: Option<Models> = stored.map(|(_, bytes)| storage::decode(bytes)).transpose()?;
    Ok(models.filter(|models| models.acoustics.suits(pack)))
}

pub fn models(pack: &Pack) -> Result<Models> {
    let none = || {
        Fault::new(format!("there are no ready-made models for the phones of the {} pack", pack.name))
            .fix("train your own with `articula run`, then pass its folder as --project")
    };
    Ok(find(pack)?.ok_or_else(none)?)
}

pub fn acoustic_model(pack: &Pack) -> Result<Option<AcousticModel>> {
    Ok(find(pack)?.map(|models| Arc::unwrap_or_clone(models.acoustics)))
}
