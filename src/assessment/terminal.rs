//! Assessments as plain text.

use itertools::Itertools;

use super::{Assessment, Learner, Practice, Verdict};
use crate::phonology::Pack;

/// How many things a learner's summary asks them to practise.
const SUMMARY_LENGTH: usize = 3;

/// The prompt with the units that were off in brackets, then what to change, most important first.
pub fn render(pack: &Pack, assessment: &Assessment) -> String {
    let name = &assessment.utterance;
    if let Some(reason) = &assessment.reason {
        return format!(
            "{name}: {}\n  Not assessed: {reason}",
            assessment.units.iter().map(|unit| &unit.text).join(" ")
        );
    }
    let is_off = |unit: usize| {
        assessment.phones.iter().any(|phone| phone.unit == unit && phone.verdict == Verdict::Incorrect)
            || assessment.tones.iter().any(|tone| tone.unit == unit && tone.verdict == Verdict::Incorrect)
            || assessment.insertions.iter().any(|insertion| insertion.unit == unit)
    };
    let marked = |(unit, text): (usize, &String)| if is_off(unit) { format!("«{text}»") } else { text.clone() };
    let prompt = assessment.units.iter().map(|unit| &unit.text).enumerate().map(marked).join(" ");
    let learner = Learner::new(pack, "", &[assessment]);
    format!("{name}: {prompt}\n  {}{}", learner.tally(), list(pack, &learner.practice))
}

/// What each learner should practise first.
pub fn render_class(pack: &Pack, learners: &[Learner]) -> String {
    let summary = |learner: &Learner| {
        let again = match learner.rejected.as_slice() {
            [] => String::new(),
            rejected => format!("\n  To record again: {}", rejected.iter().map(|(name, _)| name).join(", ")),
        };
        format!("{}: {}{}{again}", learner.name, learner.tally(), list(pack, learner.first(SUMMARY_LENGTH)))
    };
    learners.iter().map(summary).join("\n\n")
}

fn list(pack: &Pack, practice: &[Practice]) -> String {
    let item = |(index, practice): (usize, &Practice)| {
        let advice = practice.advice.iter().map(|(movement, finding)| match finding {
            Some(finding) => format!("\n     {movement} ({finding})"),
            None => format!("\n     {movement}"),
        });
        format!("\n{:>3}. {} {}{}", index + 1, practice.target.label(pack), practice.account(), advice.format(""))
    };
    practice.iter().enumerate().map(item).join("")
}
