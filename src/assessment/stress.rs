//! Whether each word was stressed on a right syllable.

use serde::Serialize;

use super::corrections::labelled_log_odds;
use super::{AssessedUnit, UnitStatus, Verdict};
use crate::acoustics::aligner::is_vowel;
use crate::acoustics::scores::UtteranceScores;
use crate::acoustics::stress::HeardStress;
use crate::acoustics::verification::Rejection;
use crate::corpus::Label;
use crate::detectors::certainty::{Certainty, DOUBTFUL, SURE, Strictness};
use crate::learning::calibration::sigmoid;
use crate::phonology::{Pack, Unit};

/// The stress of one word. Syllables are counted from 0, as the word was said.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct AssessedStress {
    /// From 0 to 100; higher is better. It is 100 where there is nothing to judge.
    #[serde(rename = "stress")]
    pub rating: u8,
    #[serde(rename = "stress_verdict")]
    pub verdict: Verdict,
    /// The stress passes, but articula is not sure of it.
    #[serde(rename = "stress_doubtful")]
    pub doubtful: bool,
    /// The syllable with the word's usual stress. Absent where the stress was not judged.
    #[serde(rename = "stress_expected", skip_serializing_if = "Option::is_none")]
    pub expected: Option<usize>,
    /// The most prominent syllable.
    #[serde(rename = "stress_heard", skip_serializing_if = "Option::is_none")]
    pub heard: Option<usize>,
}

impl Default for AssessedStress {
    fn default() -> Self {
        Self { rating: 100, verdict: Verdict::Correct, doubtful: false, expected: None, heard: None }
    }
}

impl AssessedStress {
    /// A fault of the recording leaves an obscured word doubtful at worst.
    fn of(stress: &HeardStress, strictness: Strictness, is_obscured: bool) -> Self {
        let log_odds = DOUBTFUL + stress.excess * (SURE - DOUBTFUL);
        let certainty = strictness.certainty(log_odds);
        let certainty = if is_obscured { certainty.min(Certainty::Doubtful) } else { certainty };
        Self {
            rating: rating(log_odds),
            verdict: Verdict::of(certainty == Certainty::Sure),
            doubtful: certainty == Certainty::Doubtful,
            expected: Some(stress.expected),
            heard: Some(stress.heard),
        }
    }

    /// Follows a teacher's label.
    pub(super) fn correct(&mut self, label: Label) {
        let rating = |log_odds| rating(labelled_log_odds(log_odds, Some(label)));
        let is_flagged = self.doubtful || self.verdict == Verdict::Incorrect;
        self.rating = self.rating.clamp(rating(f32::INFINITY), rating(f32::NEG_INFINITY));
        (self.verdict, self.doubtful) = (Verdict::of(label == Label::Incorrect), label == Label::Unsure && is_flagged);
        self.heard = if label == Label::Correct { self.expected } else { self.heard };
    }
}

fn rating(log_odds: f32) -> u8 {
    (100.0 * sigmoid(-f64::from(log_odds))).round() as u8
}

/// Gives each unit its stress, in a language that has any.
pub fn assess_stress(
    pack: &Pack,
    prompt: &[Unit],
    scores: &UtteranceScores,
    strictness: Strictness,
    units: &mut [AssessedUnit],
) {
    if !pack.has_stress() {
        return;
    }
    let is_unspoken = scores.rejection.as_ref().is_some_and(|it| !matches!(it, Rejection::Partial { .. }));
    for (index, (unit, written)) in units.iter_mut().zip(prompt).enumerate() {
        let has_syllables = || written.phones.iter().filter(|&&phone| is_vowel(pack, phone)).count() > 1;
        unit.stress = Some(match scores.stress.get(index).and_then(Option::as_ref) {
            _ if (is_unspoken || unit.status == UnitStatus::Skipped) && has_syllables() => {
                AssessedStress { rating: 0, ..AssessedStress::default() }
            }
            Some(stress) => AssessedStress::of(stress, strictness, scores.is_unit_obscured(index)),
            None => AssessedStress::default(),
        });
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::phonology::Lexicon;

    #[test]
    fn each_word_gets_a_rating_and_a_verdict_on_the_shared_scale() {
        let pack = Pack::load("english").unwrap();
        let prompt = pack.read_prompt("a city below seven rivers", &Lexicon::default()).unwrap().units;
        let heard = |heard, excess| Some(HeardStress { heard, expected: 0, excess });
        let stress = vec![None, heard(0, -3.0), heard(1, 0.5), heard(1, 1.5), None];
        let scores = UtteranceScores { stress, ..UtteranceScores::default() };
        let assess = |strictness| {
            let mut units = vec![AssessedUnit::default(); prompt.len()];
            units[4].status = UnitStatus::Skipped;
            assess_stress(&pack, &prompt, &scores, strictness, &mut units);
            units.into_iter().map(|unit| unit.stress.unwrap()).collect::<Vec<_>>()
        };
        let normal = assess(Strictness::Normal);
        let shown: Vec<_> =
            normal.iter().map(|it| (it.rating, it.verdict == Verdict::Incorrect, it.doubtful)).collect();
        assert_eq!(
            shown,
            [(100, false, false), (100, false, false), (25, false, true), (4, true, false), (0, false, false)]
        );
        assert_eq!(assess(Strictness::Strict)[2].verdict, Verdict::Incorrect);
        let expected = json!({
            "stress": 4, "stress_verdict": "incorrect", "stress_doubtful": false, "stress_expected": 0, "stress_heard": 1
        });
        assert_eq!(serde_json::to_value(&normal[3]).unwrap(), expected);
    }

    #[test]
    fn a_fault_of_the_recording_is_no_sure_finding() {
        let stress = AssessedStress::of(&HeardStress { heard: 1, expected: 0, excess: 3.0 }, Strictness::Strict, true);
        assert_eq!((stress.verdict, stress.doubtful), (Verdict::Correct, true));
    }
}
