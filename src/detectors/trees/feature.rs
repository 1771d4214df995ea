//! The scores that a tree can test.

use serde::{Deserialize, Serialize};

use super::TreeKind;
use crate::detectors::calibration::signed_log;
use crate::detectors::{Rivals, ScoreColumns, Training};
use crate::phonology::{AttributeId, Pack, PhoneId};
use crate::segments::schema::Pooling;

/// Log posteriors closer to 0 than this hardly differ. It was chosen by cross-validation on training speakers.
const NEAR_CERTAIN: f32 = 0.1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Feature {
    /// The attribute's log posterior.
    Attribute(AttributeId),
    /// The log posterior of one of the phone's attributes, less that of another of its category.
    Contrast { own: AttributeId, other: AttributeId },
    /// The phone's own log posterior.
    Goodness,
    /// The phone's likelihood, less that of a phone that learners say instead.
    Rival(PhoneId),
}

impl Feature {
    pub fn name(self, pack: &Pack) -> String {
        match self {
            Self::Attribute(attribute) => pack.attribute(attribute).name.clone(),
            Self::Contrast { own, other } => format!("{} vs {}", pack.attribute(own).name, pack.attribute(other).name),
            Self::Goodness => "whole phone".into(),
            Self::Rival(phone) => format!("lead over {}", pack.phone(phone).name),
        }
    }

    pub(super) fn names_an_attribute(self) -> bool {
        matches!(self, Self::Attribute(_) | Self::Contrast { .. })
    }

    /// The scale on which distances from a threshold are measured: log posteriors differ by factors, not by steps.
    pub(super) fn on_margin_scale(self, value: f32) -> f32 {
        match self {
            Self::Attribute(_) | Self::Goodness if value > 0.0 => signed_log(value) - NEAR_CERTAIN.ln(),
            Self::Attribute(_) | Self::Goodness => -(NEAR_CERTAIN - value).ln(),
            Self::Contrast { .. } | Self::Rival(_) => signed_log(value),
        }
    }

    /// The feature of a row that is judged as `target`.
    pub fn value(self, columns: &ScoreColumns, pooling: Pooling, target: PhoneId, row: usize) -> f32 {
        let attribute = |attribute| columns.attribute(pooling, attribute, row);
        match self {
            Self::Attribute(id) => attribute(id),
            Self::Contrast { own, other } => attribute(own) - attribute(other),
            Self::Goodness => columns.goodness(target, row),
            Self::Rival(phone) => columns.target_likelihood(target, row) - columns.likelihood(phone, row),
        }
    }
}

impl TreeKind {
    /// What this kind of tree may test for the phone, unless overrides narrow it.
    pub fn features(self, training: &Training, pooling: Pooling, phone: PhoneId) -> Vec<Feature> {
        let (pack, columns) = (training.input.pack, &training.input.columns);
        let own = &pack.phone(phone).attributes;
        let scored = pack.attribute_ids().filter(|&attribute| columns.has_attribute(pooling, attribute));
        let (own, others): (Vec<_>, Vec<_>) = scored.partition(|attribute| own.contains(attribute));
        let mut features: Vec<Feature> = own.iter().copied().map(Feature::Attribute).collect();
        if self != Self::KnowledgeGuided {
            features.extend(others.iter().copied().map(Feature::Attribute));
        }
        if self == Self::Combined {
            let rivals = Rivals::new(training, phone).phones();
            let is_heard = |other: &AttributeId| rivals.iter().any(|&it| pack.phone(it).attributes.contains(other));
            for other in others.into_iter().filter(is_heard) {
                let opposed = own.iter().find(|&&own| pack.attribute(own).category == pack.attribute(other).category);
                features.extend(opposed.map(|&own| Feature::Contrast { own, other }));
            }
            if columns.has_phone(phone) {
                features.push(Feature::Goodness);
                features.extend(rivals.into_iter().filter(|&rival| columns.has_phone(rival)).map(Feature::Rival));
            }
        }
        features
    }
}
