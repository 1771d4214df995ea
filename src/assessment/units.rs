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
    /// The prompt's unit.
    #[doc(hidden)]
    #[serde(skip)]
    pub written: Unit,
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
pub fn assess_units(units: &[Unit], scores: &UtteranceScores) -> Vec<AssessedUnit> {
    let unsaid = |unit: &Unit| AssessedUnit {
        text: unit.text.clone(),
        status: UnitStatus::Skipped,
        written: unit.clone(),
        ..Default::default()
    };
    let mut assessed: Vec<AssessedUnit> = units.iter().map(unsaid).collect();
    let mut reached = 0.0;
    for phones in scores.phones.chunk_by(|a, b| a.unit == b.unit) {
        let unit = &mut assessed[phones[0].unit];
        let times = phones.iter().filter_map(|phone| phone.times).reduce(|first, last| (first.0, last.1));
        // A skipped unit takes no time, where the one before it ends.
        let (start, end) = times.unwrap_or((reached, reached));
        (unit.start, unit.end, reached) = (start.into(), end.into(), end);
        if times.is_some() {
            let is_repeated = scores.repeats.iter().any(|it| it.0 == phones[0].unit);
            unit.status = if is_repeated { UnitStatus::Repeated } else { UnitStatus::Spoken };
        }
    }
    assessed
}
