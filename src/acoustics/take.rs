//! An utterance as the acoustic model learns from it.

use super::align::{AlignedPhone, Alignment};
use crate::corpus::{self, Annotation, Quality, Role, Utterance};
use crate::frontend::features::{Features, PlainFeatures};
use crate::phonology::Unit;

/// What a phone's frames are an example of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token {
    Good,
    Mispronounced,
    Unusable,
}

pub struct TrainingUtterance<'a> {
    pub utterance: &'a Utterance,
    /// The true prompt: simulated errors are undone.
    pub units: Vec<Unit>,
    pub features: Features,
    pub plain: PlainFeatures,
    /// The fold of its speaker.
    pub fold: usize,
    pub alignment: Alignment,
    /// There is one for each aligned phone.
    pub tokens: Vec<Token>,
}

impl<'a> TrainingUtterance<'a> {
    pub fn speaker(&self) -> &'a str {
        &self.utterance.speaker
    }

    pub fn phones(&self) -> impl Iterator<Item = (&AlignedPhone, Token)> {
        self.alignment.phones.iter().zip(self.tokens.iter().copied())
    }

    /// The position and grade of each phone whose grade no annotator has overruled.
    pub fn grades(&self) -> impl Iterator<Item = (usize, f32)> + 'a {
        let annotations = self.utterance.annotations.iter().enumerate();
        annotations.filter_map(|(position, it)| Some((position, corpus::Token::of(it).standing_grade()?)))
    }
}

impl Token {
    pub fn of(annotation: &Annotation) -> Self {
        match corpus::Token::of(annotation).role() {
            Role::Correct { quality: Quality::Good, .. } | Role::SimulatedError => Self::Good,
            Role::Correct { quality: Quality::Poor, .. } | Role::Error => Self::Mispronounced,
            Role::Correct { quality: Quality::Accented, .. } | Role::Merged | Role::Excluded => Self::Unusable,
        }
    }
}

/// The units to align: only readings that keep every phone's position, and none where a person fixed the phones.
pub fn positional_units(utterance: &Utterance) -> Vec<Unit> {
    let mut annotations = utterance.annotations.iter();
    let mut units = utterance.prompt.units.clone();
    for unit in &mut units {
        let own = annotations.by_ref().take(unit.phones.len());
        let fixed = own.filter(|it| it.simulated.is_some() || it.span.is_some()).count() > 0;
        unit.alternatives.retain(|reading| !fixed && reading.len() == unit.phones.len());
    }
    units
}

/// [`positional_units`] with the simulated errors undone.
pub fn true_units(utterance: &Utterance) -> Vec<Unit> {
    let mut units = positional_units(utterance);
    let phones = units.iter_mut().flat_map(|unit| &mut unit.phones);
    phones.zip(utterance.true_phones()).for_each(|(phone, read)| *phone = read);
    units
}

/// The units with every reading, unless supplied times tie them to their positions.
pub fn open_units(utterance: &Utterance) -> Vec<Unit> {
    let has_times = utterance.annotations.iter().any(|it| it.span.or(it.word_span).is_some());
    if has_times { positional_units(utterance) } else { utterance.prompt.units.clone() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::corpus::Label;

    #[test]
    fn a_graded_error_that_an_annotator_passed_teaches_its_phone_and_no_grade() {
        let error = Annotation { label: Some(Label::Incorrect), grade: Some(0.2), ..Annotation::default() };
        let passed = Annotation { label: Some(Label::Correct), is_relabelled: true, ..error.clone() };
        assert_eq!([&error, &passed].map(Token::of), [Token::Mispronounced, Token::Good]);
        let training = TrainingUtterance {
            utterance: &Utterance { annotations: vec![passed, error], ..Utterance::default() },
            units: Vec::new(),
            features: Features::default(),
            plain: PlainFeatures::default(),
            fold: 0,
            alignment: Alignment::default(),
            tokens: Vec::new(),
        };
        assert_eq!(training.grades().collect::<Vec<_>>(), [(1, 0.2)]);
    }
}
