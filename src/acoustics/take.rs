//! An utterance as the acoustic model learns from it.

use super::align::Alignment;
use crate::corpus::{Annotation, GOOD_GRADE, Label, Utterance};
use crate::frontend::features::{Features, PlainFeatures};
use crate::phonology::Unit;

/// Below this mean grade a phone is an example of the phone gone wrong.
const POOR_GRADE: f32 = 1.3;

/// What a phone's frames are an example of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token {
    Good,
    Mispronounced,
    Unusable,
}

pub struct Take<'a> {
    pub utterance: &'a Utterance,
    /// The true prompt: simulated errors are undone.
    pub units: Vec<Unit>,
    pub features: Features,
    pub plain: PlainFeatures,
    /// The folds hold out whole speakers.
    pub fold: usize,
    /// Of `units`.
    pub alignment: Alignment,
    /// One per aligned phone.
    pub tokens: Vec<Token>,
}

impl Token {
    pub fn of(annotation: &Annotation) -> Self {
        match (annotation.label, annotation.grade) {
            _ if annotation.simulated.is_some() => Self::Good,
            (Some(Label::Unsure), _) => Self::Unusable,
            (Some(Label::Incorrect), _) => Self::Mispronounced,
            (_, Some(grade)) if grade < POOR_GRADE => Self::Mispronounced,
            (_, Some(grade)) if grade < GOOD_GRADE - 1e-4 => Self::Unusable,
            _ => Self::Good,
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
