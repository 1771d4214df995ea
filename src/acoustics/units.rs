//! Which readings of a prompt's units alignment may choose among.

use super::align::supplied_span;
use crate::corpus::Utterance;
use crate::phonology::Unit;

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
    if supplied_span(utterance).is_some() { positional_units(utterance) } else { utterance.prompt.units.clone() }
}
