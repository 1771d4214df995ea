//! The acoustic models that a target phone competes with: Xu's model sets Q and Q_i.

use serde::{Deserialize, Serialize};

use super::calibration::signed_log;
use super::per_phone::PhoneModel;
use super::{Rivals, ScoreColumns, Training};
use crate::learning::statistics::highest;
use crate::phonology::PhoneId;
use crate::segments::training::{Example, Origin};

/// In an open set, a phone that is no likely confusion must win by this much more, in log likelihood per frame.
/// It was chosen by cross-validation on training speakers.
const HANDICAP: f32 = 1.0;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct ModelSet {
    target: PhoneId,
    phones: Vec<PhoneId>,
    /// Whether the model of the target's mispronounced tokens competes.
    has_variant: bool,
    /// The phones that compete only under the handicap.
    outside: Vec<PhoneId>,
    /// Xu's maximum includes the target, so all segments that it wins tie at 0. Without it they keep their order.
    #[serde(default)]
    includes_target: bool,
}

impl ModelSet {
    pub fn all_phones(columns: &ScoreColumns, target: PhoneId) -> Self {
        let phones = columns.others(target).collect();
        Self { target, phones, has_variant: false, outside: Vec::new(), includes_target: false }
    }

    /// Q_i of Eq. 2: the target, its likely confusions and its mispronounced variant.
    pub fn restricted(training: &Training, target: PhoneId, examples: &[Example]) -> Self {
        Self { outside: Vec::new(), includes_target: true, ..Self::open(training, target, examples) }
    }

    /// The likely confusions and the variant, and every other phone under a handicap.
    pub fn open(training: &Training, target: PhoneId, examples: &[Example]) -> Self {
        let columns = &training.input.columns;
        let errors = examples.iter().filter(|example| example.origin == Origin::Error).map(|example| example.row);
        let rivals = Rivals::mined_from(training, target, errors).phones();
        let (phones, outside) = columns.others(target).partition(|phone| rivals.contains(phone));
        Self { target, phones, has_variant: columns.has_variant(target), outside, includes_target: false }
    }

    /// The log likelihood ratio of each model to the target: the phones, the variant, then the best phone outside.
    pub fn log_ratios(&self, columns: &ScoreColumns, row: usize) -> impl Iterator<Item = f32> {
        let likelihood = move |&phone: &PhoneId| columns.likelihood(phone, row);
        let target = columns.target_likelihood(self.target, row);
        let variant = self.has_variant.then(|| columns.variant_likelihood(self.target, row));
        let outside = (!self.outside.is_empty()).then(|| highest(self.outside.iter().map(likelihood)) - HANDICAP);
        let competitors = self.phones.iter().map(likelihood).chain(variant).chain(outside);
        competitors.chain(self.includes_target.then_some(target)).map(move |competitor| competitor - target)
    }
}

impl PhoneModel for ModelSet {
    /// Xu's equations give the negative of the highest ratio.
    fn raw_score(&self, columns: &ScoreColumns, row: usize) -> f32 {
        signed_log(highest(self.log_ratios(columns, row)))
    }

    fn fallback(&self) -> Option<String> {
        let outcome = match self.includes_target {
            true => "all its segments get the same score",
            false => "it competes with all phones alike",
        };
        (self.phones.is_empty() && !self.has_variant).then(|| format!("no known confusion, so {outcome}"))
    }
}
