//! An utterance as the acoustic model learns from it.

use super::align::{AlignedPhone, Alignment};
use super::states::SILENCE;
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
    /// The sound does not fit the prompt.
    pub is_rejected: bool,
}

impl<'a> TrainingUtterance<'a> {
    pub fn speaker(&self) -> &'a str {
        &self.utterance.speaker
    }

    pub fn phones(&self) -> impl Iterator<Item = (&AlignedPhone, Token)> {
        self.alignment.phones.iter().zip(self.tokens.iter().copied())
    }

    /// The position and grade of each phone whose grade may be learned.
    pub fn grades(&self) -> impl Iterator<Item = (usize, f32)> {
        let usable = self.known_tokens().enumerate().filter(|(_, token)| token.role() != Role::Excluded);
        usable.filter_map(|(position, token)| Some((position, token.standing_grade()?)))
    }

    /// From now on it teaches only the errors that people marked in it.
    pub fn reject(&mut self) {
        self.is_rejected = true;
        self.tokens = self.known_tokens().map(|token| Token::in_role(token.role())).collect();
        // Speech that the prompt does not account for is aligned as silence.
        self.alignment.states.iter_mut().for_each(|state| *state = state.filter(|&state| state != SILENCE));
    }

    fn known_tokens(&self) -> impl Iterator<Item = corpus::Token> {
        let token = |annotation| corpus::Token { is_rejected: self.is_rejected, ..corpus::Token::of(annotation) };
        self.utterance.annotations.iter().map(token)
    }
}

impl Token {
    pub fn of(annotation: &Annotation) -> Self {
        Self::in_role(corpus::Token::of(annotation).role())
    }

    fn in_role(role: Role) -> Self {
        match role {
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

    fn training(utterance: &Utterance) -> TrainingUtterance<'_> {
        TrainingUtterance {
            utterance,
            units: Vec::new(),
            features: Features::default(),
            plain: PlainFeatures::default(),
            fold: 0,
            alignment: Alignment::default(),
            tokens: Vec::new(),
            is_rejected: false,
        }
    }

    #[test]
    fn a_graded_error_that_an_annotator_passed_teaches_its_phone_and_no_grade() {
        let error = Annotation { label: Some(Label::Incorrect), grade: Some(0.2), ..Annotation::default() };
        let passed = Annotation { label: Some(Label::Correct), replaced_label: Some(error.label), ..error.clone() };
        assert_eq!([&error, &passed].map(Token::of), [Token::Mispronounced, Token::Good]);
        let utterance = Utterance { annotations: vec![passed, error], ..Utterance::default() };
        assert_eq!(training(&utterance).grades().collect::<Vec<_>>(), [(1, 0.2)]);
    }

    #[test]
    fn a_rejected_utterance_teaches_only_the_errors_that_people_marked() {
        let graded = |label, grade| Annotation { label: Some(label), grade: Some(grade), ..Annotation::default() };
        let annotations = vec![graded(Label::Correct, 2.0), graded(Label::Incorrect, 0.2), Annotation::default()];
        let utterance = Utterance { annotations, ..Utterance::default() };
        let mut training = training(&utterance);
        training.alignment.states = vec![Some(0), Some(3)];
        training.reject();
        assert_eq!(training.tokens, [Token::Unusable, Token::Mispronounced, Token::Unusable]);
        assert_eq!(training.grades().collect::<Vec<_>>(), [(1, 0.2)]);
        assert_eq!(training.alignment.states, [None, Some(3)]);
    }
}
