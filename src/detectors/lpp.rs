//! Xu's log posterior probability: the target's likelihood against the best of all phones (Eq. 1), or against the
//! best of its likely confusions (Eq. 2).

use serde::{Deserialize, Serialize};

use super::calibration::squash;
use super::per_phone::{self, PhoneModel};
use super::rivals::{ModelSet, lacks_phone_scores};
use super::{Detector, FitOutput, Fitted, Predictions, Rivals, ScoreColumns, Training};
use crate::Result;
use crate::phonology::PhoneId;
use crate::progress::Progress;
use crate::segments::training::{Example, Origin};

pub struct Lpp;
pub struct Rlpp;

impl PhoneModel for ModelSet {
    fn raw_score(&self, columns: &ScoreColumns, row: usize) -> f32 {
        squash(self.deficit(columns, row))
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Restricted(pub ModelSet);

impl Restricted {
    pub fn learn(training: &Training, phone: PhoneId, examples: &[Example]) -> Self {
        let errors = examples.iter().filter(|example| example.origin == Origin::Error).map(|example| example.row);
        Self(ModelSet::restricted(&training.input.columns, phone, &Rivals::mined_from(training, phone, errors)))
    }
}

impl PhoneModel for Restricted {
    fn raw_score(&self, columns: &ScoreColumns, row: usize) -> f32 {
        self.0.raw_score(columns, row)
    }

    fn fallback(&self) -> Option<String> {
        self.0.is_empty().then(|| "no known confusion, so it competes with all phones alike".into())
    }
}

impl Detector for Lpp {
    fn name(&self) -> &'static str {
        "lpp"
    }

    fn lacks(&self, training: &Training) -> Option<String> {
        lacks_phone_scores(training)
    }

    fn fit(&self, training: &Training, _earlier: &Predictions, progress: &dyn Progress) -> Result<FitOutput> {
        let learn = |phone, _: &[Example]| Ok(ModelSet::whole(&training.input.columns, phone));
        per_phone::fit(training, training.settings.thresholds, progress, learn)
    }

    fn load(&self, bytes: &[u8]) -> Result<Box<dyn Fitted>> {
        per_phone::load::<ModelSet>(bytes)
    }
}

impl Detector for Rlpp {
    fn name(&self) -> &'static str {
        "rlpp"
    }

    fn lacks(&self, training: &Training) -> Option<String> {
        lacks_phone_scores(training)
    }

    fn fit(&self, training: &Training, _earlier: &Predictions, progress: &dyn Progress) -> Result<FitOutput> {
        let learn = |phone, examples: &[Example]| Ok(Restricted::learn(training, phone, examples));
        per_phone::fit(training, training.settings.thresholds, progress, learn)
    }

    fn load(&self, bytes: &[u8]) -> Result<Box<dyn Fitted>> {
        per_phone::load::<Restricted>(bytes)
    }
}
