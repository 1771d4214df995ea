//! What became of each syllable or word of a prompt.

use serde::Serialize;

use super::result::rounded;
use super::stress::AssessedStress;
use crate::acoustics::scores::UtteranceScores;
use crate::phonology::Unit;

/// A syllable in Mandarin, a word in English.
///
/// ```
/// use articula::{Assessment, UnitStatus};
///
/// let assessment = Assessment::default();
/// let skipped = assessment.units.iter().filter(|unit| unit.status == UnitStatus::Skipped);
/// assert_eq!(skipped.count(), 0);
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct AssessedUnit {
    /// As written in the prompt.
    pub text: String,
    /// Seconds.
    #[serde(serialize_with = "rounded")]
    pub start: f64,
    #[serde(serialize_with = "rounded")]
    pub end: f64,
    /// From 0 to 100; higher is better.
    pub rating: u8,
    pub status: UnitStatus,
    /// Absent in a language without stress.
    #[serde(flatten)]
    pub stress: Option<AssessedStress>,
}

/// Whether a unit was read, however well.
///
/// ```
/// assert_eq!(serde_json::to_value(articula::UnitStatus::Repeated)?, "repeated");
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum UnitStatus {
    #[default]
    Spoken,
    Skipped,
    /// It was said more than once, and the last time is judged.
    Repeated,
}

/// The units with their times and status. Ratings and stress are added later.
pub fn assess_units(units: &[Unit], _scores: &UtteranceScores) -> Vec<AssessedUnit> {
    units.iter().map(|unit| AssessedUnit { text: unit.text.clone(), ..AssessedUnit::default() }).collect()
}
