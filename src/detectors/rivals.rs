//! What a phone competes with in Xu's restricted space.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::columns::highest;
use super::{ScoreColumns, Training};
use crate::phonology::PhoneId;

/// A substitution is a pattern if it makes up this many of a phone's errors, and this share of them.
const FEWEST_CASES: usize = 2;
const LEAST_SHARE: f64 = 0.03;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Rivals {
    /// From the pack's patterns.
    pub known: Vec<PhoneId>,
    /// From the training speakers' errors, commonest first.
    pub mined: Vec<PhoneId>,
}

impl Rivals {
    pub fn new(training: &Training, phone: PhoneId) -> Self {
        Self::mined_from(training, phone, training.pool.errors(phone).iter().map(|&row| row as usize))
    }

    /// Where nobody wrote down what they heard, the likeliest other phone is taken. Simulated errors teach nothing.
    pub(super) fn mined_from(training: &Training, phone: PhoneId, errors: impl Iterator<Item = usize>) -> Self {
        let (pack, rows, columns) = (training.input.pack, &training.input.rows, &training.input.columns);
        let likeliest = |row: usize| {
            let scored = columns.others(phone).map(|other| (other, columns.likelihood(other, row)));
            scored.filter(|(_, score)| !score.is_nan()).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(other, _)| other)
        };
        let real = errors.filter(|&row| rows.simulated[row].is_none());
        let counts = real.filter_map(|row| rows.heard[row].or_else(|| likeliest(row))).counts();
        let least = FEWEST_CASES.max((LEAST_SHARE * counts.values().sum::<usize>() as f64).ceil() as usize);
        let mut known = pack.confusions(phone);
        known.retain(|&other| !pack.same_sound(phone, other));
        let is_new = |other: PhoneId| !known.contains(&other) && !pack.same_sound(phone, other);
        let frequent = counts.into_iter().filter(|&(other, count)| count >= least && is_new(other));
        let mined =
            frequent.sorted_by_key(|&(other, count)| (std::cmp::Reverse(count), other)).map(|it| it.0).collect();
        Self { known, mined }
    }

    pub fn phones(&self) -> Vec<PhoneId> {
        [self.known.as_slice(), &self.mined].concat()
    }
}

/// The models that a target's likelihood is compared with.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Space {
    pub target: PhoneId,
    pub phones: Vec<PhoneId>,
    pub has_variant: bool,
    /// False where it holds every phone.
    pub is_restricted: bool,
}

impl Space {
    pub fn whole(columns: &ScoreColumns, target: PhoneId) -> Self {
        Self { target, phones: columns.others(target).collect(), has_variant: false, is_restricted: false }
    }

    /// The whole space where the target has no rival.
    pub fn restricted(columns: &ScoreColumns, target: PhoneId, rivals: &Rivals) -> Self {
        let phones: Vec<PhoneId> = rivals.phones().into_iter().filter(|&phone| columns.has_phone(phone)).collect();
        if phones.is_empty() {
            return Self::whole(columns, target);
        }
        Self { target, phones, has_variant: columns.has_variant(target), is_restricted: true }
    }

    pub fn likelihoods(&self, columns: &ScoreColumns, row: usize) -> impl Iterator<Item = f32> {
        let variant = self.has_variant.then(|| columns.variant_likelihood(self.target, row));
        self.phones.iter().map(move |&phone| columns.likelihood(phone, row)).chain(variant)
    }

    /// By how much the best rival beats the target. Xu's equations are the negative of this, cut off at 0;
    /// without the cut, segments that the target wins do not all tie.
    pub fn deficit(&self, columns: &ScoreColumns, row: usize) -> f32 {
        highest(self.likelihoods(columns, row)) - columns.target_likelihood(self.target, row)
    }
}

pub(super) fn lacks_phone_scores(training: &Training) -> Option<String> {
    let (input, pack) = (&training.input, training.input.pack);
    let absent = pack.phone_ids().filter(|&phone| !input.rows_of(phone).is_empty() && !input.columns.has_phone(phone));
    let absent: Vec<&str> = absent.map(|phone| pack.phone(phone).name.as_str()).collect();
    match pack.phone_ids().filter(|&phone| input.columns.has_phone(phone)).count() {
        0 | 1 => Some("the segments have no phone scores".into()),
        _ => (!absent.is_empty()).then(|| format!("the segments have no scores for {}", absent.join(", "))),
    }
}
