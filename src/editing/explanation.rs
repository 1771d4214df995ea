//! What `assess` would tell the learner about one segment, and the scores behind it.

use super::ProjectView;
use crate::acoustics::tones::ToneVerdict;
use crate::assessment::{Feedback, Judge, advising_forest};
use crate::detectors::AttributeScore;
use crate::phonology::PhoneId;

#[derive(Debug, Clone)]
pub struct Explanation {
    /// If the segment is an error: another phone, its own for a distortion, or none for an omission.
    pub heard: Option<PhoneId>,
    /// For the case that the segment is an error; most important first.
    pub advice: Vec<Feedback>,

    /// The phone's own attributes, then the others from the strongest down.
    pub attributes: Vec<AttributeScore>,
}

impl ProjectView {
    /// Judges the tone of a row's syllable. It gives `None` without tone scores or detectors.
    pub fn tone_judge(&self) -> impl Fn(usize) -> Option<ToneVerdict> + '_ {
        let known = self.detectors.as_ref().zip(self.scores.as_ref());
        let judge = known.map(|(detectors, scores)| Judge::new(self.pack(), &detectors.trained, scores));
        move |row| judge.as_ref()?.tone(row, &self.table.shown(row).prompt.units.get(self.table.unit(row))?.tones)
    }

    /// `None` without detectors, or until the scores are read.
    pub fn explanation(&self, row: usize) -> Option<Explanation> {
        let (pack, trained, columns) = (self.pack(), &self.detectors.as_ref()?.trained, self.columns()?);
        let (phone, judge) = (self.table.rows.phone[row], Judge::new(pack, trained, self.scores.as_ref()?));
        let mut attributes =
            advising_forest(trained).map_or(Vec::new(), |it| it.tree(phone).path(&columns, row).attributes);
        let is_own = |reading: &AttributeScore| pack.phone(phone).attributes.contains(&reading.attribute);
        let oddness = |it: &AttributeScore| if is_own(it) { it.usual.low.exp() - it.value.exp() } else { it.value };
        attributes.sort_by(|a, b| is_own(b).cmp(&is_own(a)).then(oddness(b).total_cmp(&oddness(a))));
        Some(Explanation { heard: judge.heard(row, phone, true), advice: judge.advice(row, phone), attributes })
    }
}
