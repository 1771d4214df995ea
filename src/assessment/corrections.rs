//! What a teacher has said of a recording, laid over its draft.

use std::collections::BTreeMap;

use super::advisor::NO_PATH;
use super::drafter::PhoneFacts;
use super::ratings::follow_corrections;
use super::tones::flat_pitch;
use super::{AssessedPhone, Assessment, Draft, Insertion, NOTHING, advise};
use crate::acoustics::notes::NoteKind;
use crate::corpus::{Annotation, ErrorKind, Label};
use crate::detectors::certainty::SURE;
use crate::phonology::{OTHER_TONE, Pack, PhoneId, Tone};

/// The log odds of a token that a teacher calls right.
const DISMISSED: f32 = -20.0;

/// What in an assessment can be a finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    /// By its index among the assessment's phones. The others are by unit.
    Phone(usize),
    Tone(usize),
    Stress(usize),
    /// The sounds that were added in or after the unit.
    Added(usize),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Corrections {
    /// By position in the prompt.
    pub phones: BTreeMap<usize, Annotation>,
    pub units: BTreeMap<usize, UnitCorrections>,
}

/// `None` leaves the matter to articula.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct UnitCorrections {
    pub heard_tone: Option<Tone>,
    pub stress: Option<Label>,
    /// Of the phones that only a longer reading of the word has.
    pub optional: Option<Label>,
    /// The names of all the phones that were added.
    pub added: Option<Vec<String>>,
}

impl Subject {
    pub fn unit(self, assessment: &Assessment) -> usize {
        match self {
            Self::Phone(index) => assessment.phones[index].unit,
            Self::Tone(unit) | Self::Stress(unit) | Self::Added(unit) => unit,
        }
    }
}

/// A label moves a token's evidence no further than it must.
pub(super) fn labelled_log_odds(log_odds: f32, label: Option<Label>) -> f32 {
    match label {
        None => log_odds,
        Some(Label::Correct) => log_odds.min(DISMISSED),
        Some(Label::Unsure) => log_odds.min(SURE / 2.0),
        Some(Label::Incorrect) => log_odds.max(SURE.next_up()),
    }
}

impl Draft {
    /// Where a phone of the assessment stands in the prompt. `None` for one that only a longer reading has.
    pub fn position(&self, phone: usize) -> Option<usize> {
        self.phones[phone].position
    }

    /// What the teacher has said of it.
    pub fn label(&self, subject: Subject) -> Option<Label> {
        self.labels.get(&subject).copied()
    }

    pub fn corrected(mut self, pack: &Pack, corrections: &Corrections) -> Self {
        for (index, (phone, facts)) in self.assessment.phones.iter_mut().zip(&self.phones).enumerate() {
            let PhoneFacts { phone: target, position, .. } = *facts;
            let said = position.and_then(|position| corrections.phones.get(&position));
            let optional = || corrections.units.get(&phone.unit).filter(|_| position.is_none())?.optional;
            let Some(label) = said.map_or_else(optional, |said| said.label) else { continue };
            self.labels.insert(Subject::Phone(index), label);
            said.inspect(|said| rehear(pack, phone, target, said));
        }
        let units = self.assessment.units.len();
        for (&unit, said) in corrections.units.range(..units) {
            said.heard_tone.inspect(|&heard| self.correct_tone(unit, heard));
            said.stress.inspect(|&label| self.correct_stress(unit, label));
            said.added.as_ref().inspect(|names| self.correct_added(pack, unit, names));
        }
        if flat_pitch(&self.tones).is_none() {
            self.assessment.notes.retain(|note| note.kind != NoteKind::FlatPitch);
        }
        self
    }

    fn correct_tone(&mut self, unit: usize, heard: Tone) {
        let Ok(index) = self.assessment.tones.binary_search_by_key(&unit, |it| it.unit) else { return };
        let (tone, facts) = (&mut self.assessment.tones[index], &mut self.tones[index]);
        // The workbench and the exports show the prompt's first tone as the expected one, whatever the pauses.
        let is_right =
            facts.right.contains(&heard) || self.assessment.units[unit].written.tones.first() == Some(&heard);
        if heard != OTHER_TONE || facts.right.contains(&tone.heard) {
            tone.heard = heard;
        }
        facts.is_flattened = facts.is_flattened.map(|is_flattened| is_flattened && !is_right);
        self.labels.insert(Subject::Tone(unit), if is_right { Label::Correct } else { Label::Incorrect });
    }

    fn correct_stress(&mut self, unit: usize, label: Label) {
        if let Some(stress) = self.assessment.units[unit].stress.as_mut().filter(|it| it.expected.is_some()) {
            stress.correct(label);
            self.labels.insert(Subject::Stress(unit), label);
        }
    }

    fn correct_added(&mut self, pack: &Pack, unit: usize, names: &[String]) {
        let Assessment { insertions, units, .. } = &mut self.assessment;
        let own = insertions.partition_point(|it| it.unit < unit)..insertions.partition_point(|it| it.unit <= unit);
        let added = |(index, name): (usize, &String)| {
            let found = insertions[own.clone()].get(index).map(|it| (it.start, it.end));
            let (start, end) = found.unwrap_or((units[unit].end, units[unit].end));
            let heard = pack.phone_named(name).map_or(name, |phone| &pack.phone(phone).spelled).clone();
            Insertion { unit, heard, start, end }
        };
        let added: Vec<_> = names.iter().enumerate().map(added).collect();
        insertions.splice(own, added);
        self.labels.insert(Subject::Added(unit), if names.is_empty() { Label::Correct } else { Label::Incorrect });
    }

    /// The assessment, with the evidence and the ratings that follow from the labels.
    pub(super) fn rated_as_labelled(self) -> Assessment {
        let Self { mut assessment, reading, labels, .. } = self;
        let relabel =
            |log_odds: &mut f32, subject| *log_odds = labelled_log_odds(*log_odds, labels.get(&subject).copied());
        assessment.phones.iter_mut().zip(0..).for_each(|(it, index)| relabel(&mut it.log_odds, Subject::Phone(index)));
        assessment.tones.iter_mut().for_each(|it| relabel(&mut it.log_odds, Subject::Tone(it.unit)));
        if let Some(reading) = reading.filter(|_| !labels.is_empty()) {
            follow_corrections(&reading, &mut assessment);
        }
        assessment
    }
}

/// Where the annotator heard something else than articula did, the advice follows the annotator.
fn rehear(pack: &Pack, phone: &mut AssessedPhone, target: PhoneId, said: &Annotation) {
    let heard = match (said.heard, said.error) {
        (Some(heard), _) if !pack.same_sound(heard, target) => Some(heard),
        (None, Some(ErrorKind::Deletion)) => None,
        (Some(_), _) | (None, Some(ErrorKind::Distortion)) => Some(target),
        (None, _) => return,
    };
    let name = heard.map_or(NOTHING, |heard| &pack.phone(heard).spelled);
    if name != phone.heard {
        let advice = |heard| advise(pack, target, Some(heard).filter(|&it| it != target), &NO_PATH);
        (phone.heard, phone.omitted) = (name.to_owned(), heard.is_none());
        phone.feedback = heard.map(advice).unwrap_or_default();
    }
}
