//! The journal's edits of an utterance, as corrections of its assessment.

use crate::assessment::Corrections;
use crate::project::{Change, EditedCorpus};

impl EditedCorpus {
    pub fn corrections(&self, index: usize) -> Corrections {
        let (utterance, mut corrections) = (self.utterance(index), Corrections::default());
        let mut previous_unit = 0;
        for (position, (edits, (unit, _))) in self.phone_edits(index).iter().zip(utterance.prompt.phones()).enumerate()
        {
            let unit_before = std::mem::replace(&mut previous_unit, unit);
            let mut is_judged = edits.label.is_some();
            if let Some(tone) = edits.tone {
                corrections.units.entry(unit).or_default().heard_tone = tone;
            }
            for change in &edits.details {
                // An added sound belongs to the unit that it lies in or follows.
                let owner = if matches!(change, Change::InsertedBefore(_)) { unit_before } else { unit };
                let said = corrections.units.entry(owner).or_default();
                match change {
                    Change::Stress(label) => said.stress = *label,
                    Change::Optional(label) => said.optional = *label,
                    Change::InsertedBefore(names) | Change::InsertedAfter(names) => {
                        let names = names.iter().flat_map(|names| names.split(' '));
                        said.added.get_or_insert_default().extend(names.map(String::from));
                    }
                    _ => is_judged = true,
                }
            }
            if is_judged {
                corrections.phones.insert(position, utterance.annotations[position].clone());
            }
        }
        corrections
    }
}
