//! Ratings for each word and for the sentence.

use serde::Serialize;

use super::{Assessment, Models};
use crate::Result;
use crate::detectors::Predictions;
use crate::phonology::Pack;
use crate::segments::Segments;

/// How good a reading was, each from 0 to 100.
///
/// ```
/// if let Some(articula::Ratings { total, fluency, .. }) = articula::Assessment::default().ratings {
///     println!("{total} in all, {fluency} for fluency");
/// }
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Ratings {
    pub total: u8,
    pub accuracy: u8,
    pub fluency: u8,
    pub prosody: u8,
    /// The share of the prompt that was spoken.
    pub completeness: u8,
}

/// Rates the assessment and its units. `segments` and `predictions` have a row for each of its phones.
pub fn rate(
    _pack: &Pack,
    _models: &Models,
    _segments: &Segments,
    _predictions: &Predictions,
    _assessment: &mut Assessment,
) -> Result<()> {
    Ok(())
}
