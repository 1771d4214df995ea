//! How an utterance and its words sound as wholes, for their ratings.

use serde::{Deserialize, Serialize};

use super::scores::Spoken;
use super::training::TrainingUtterance;
use crate::Result;
use crate::phonology::Pack;
use crate::progress::Progress;

#[derive(Clone, Serialize, Deserialize)]
pub struct DeliveryModel {}

#[derive(Debug, Clone, Default)]
pub struct Delivery {}

impl DeliveryModel {
    pub fn fit(
        _pack: &Pack,
        _utterances: &[TrainingUtterance],
        _folds: usize,
        _seed: u64,
        _progress: &dyn Progress,
    ) -> Result<Option<Self>> {
        Ok(None)
    }

    pub fn for_new_speakers(self) -> Self {
        self
    }

    pub fn hear(&self, _spoken: &Spoken) -> Delivery {
        Delivery::default()
    }
}
