//! Turns the evidence in one learner's recordings into verdicts.

use super::{Assessment, UnitStatus, Verdict};
use crate::acoustics::verification::Rejection;
use crate::detectors::certainty::{Certainty, Strictness};

pub fn settle(assessments: &mut [Assessment], strictness: Strictness) {
    for assessment in assessments {
        let is_unspoken = assessment.reason.as_ref().is_some_and(|it| !matches!(it, Rejection::Partial { .. }));
        let units = &assessment.units;
        let verdict = |unit: usize, log_odds| {
            let certainty = match units[unit].status {
                _ if is_unspoken => Certainty::Sure,
                UnitStatus::Skipped => Certainty::Sure,
                _ => strictness.certainty(log_odds),
            };
            (Verdict::of(certainty == Certainty::Sure), certainty == Certainty::Doubtful)
        };
        for phone in &mut assessment.phones {
            (phone.verdict, phone.doubtful) = verdict(phone.unit, phone.log_odds);
        }
        for tone in &mut assessment.tones {
            (tone.verdict, tone.doubtful) = verdict(tone.unit, tone.log_odds);
        }
    }
}
