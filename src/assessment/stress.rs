//! Whether each word was stressed on a right syllable.

use serde::Serialize;

use super::AssessedUnit;
use crate::acoustics::scores::UtteranceScores;
use crate::detectors::certainty::Strictness;
use crate::phonology::{Pack, Unit};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct AssessedStress {
    /// From 0 to 100; higher is better.
    #[serde(rename = "stress")]
    pub rating: u8,
}

pub fn assess_stress(
    _pack: &Pack,
    _prompt: &[Unit],
    _scores: &UtteranceScores,
    _strictness: Strictness,
    _units: &mut [AssessedUnit],
) {
}
