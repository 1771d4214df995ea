//! Diagnostic accuracy: whether the first advice names a real difference.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::phonology::{AttributeId, Pack, PhoneId};

/// The first advice given for a flagged error whose heard phone is known.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Diagnosis {
    pub target: PhoneId,
    /// By the annotation, not by the sound.
    pub heard: PhoneId,
    pub advice: Option<AttributeId>,
}

impl Diagnosis {
    /// Whether exactly one of the two phones has the attribute. No advice counts as wrong.
    pub fn is_right(self, pack: &Pack) -> bool {
        let has = |phone, attribute| pack.phone(phone).attributes.contains(&attribute);
        self.advice.is_some_and(|attribute| has(self.target, attribute) != has(self.heard, attribute))
    }
}

/// The baseline: the same errors, each with the advice that its target phone got most often.
pub fn commonest_advice(diagnoses: &[Diagnosis]) -> Vec<Diagnosis> {
    let counts = diagnoses.iter().filter_map(|it| Some((it.target, it.advice?))).counts();
    let rarest_first = counts.into_iter().sorted_by_key(|&(key, count)| (count, key));
    let mut commonest = BTreeMap::new();
    commonest.extend(rarest_first.map(|(key, _)| key));
    diagnoses.iter().map(|&it| Diagnosis { advice: commonest.get(&it.target).copied(), ..it }).collect()
}
