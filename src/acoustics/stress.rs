//! Which syllable of each word was stressed.

use serde::{Deserialize, Serialize};

use super::scores::Spoken;
use super::training::TrainingUtterance;
use crate::Result;
use crate::phonology::Pack;
use crate::progress::Progress;

#[derive(Clone, Serialize, Deserialize)]
pub struct StressModel {}

#[derive(Debug, Clone)]
pub struct HeardStress {}

impl StressModel {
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

    pub fn hear(&self, _spoken: &Spoken) -> Vec<Option<HeardStress>> {
        Vec::new()
    }
}
