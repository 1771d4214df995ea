//! A phone's likely confusions: Xu's linguistic knowledge, from tutors and from data.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Training;
use crate::corpus::Role;
use crate::phonology::PhoneId;

/// A substitution is a pattern if it makes up this many of a phone's errors, and this share of them.
/// Both were set by hand.
const MIN_CASES: usize = 2;
const MIN_SHARE: f64 = 0.03;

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
        let real = errors.filter(|&row| training.role(row) == Role::Error);
        let counts = real.filter_map(|row| rows.heard[row].or_else(|| likeliest(row))).counts();
        let min_count = MIN_CASES.max((MIN_SHARE * counts.values().sum::<usize>() as f64).ceil() as usize);
        let mut known = pack.confusions(phone);
        known.retain(|&other| !pack.same_sound(phone, other));
        let is_new = |other: PhoneId| !known.contains(&other) && !pack.same_sound(phone, other);
        let frequent = counts.into_iter().filter(|&(other, count)| count >= min_count && is_new(other));
        let mined =
            frequent.sorted_by_key(|&(other, count)| (std::cmp::Reverse(count), other)).map(|it| it.0).collect();
        Self { known, mined }
    }

    pub fn phones(&self) -> Vec<PhoneId> {
        [self.known.as_slice(), &self.mined].concat()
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
