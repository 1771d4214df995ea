//! Goodness of pronunciation: the mean log posterior of the phone that was asked for.

use serde::{Deserialize, Serialize};

use super::calibration::signed_log;
use super::per_phone::{self, PhoneModel};
use super::rivals::lacks_phone_scores;
use super::{Description, Detector, FitOutput, Fitted, Predictions, ScoreColumns, Training};
use crate::Result;
use crate::phonology::PhoneId;
use crate::progress::Progress;

pub struct Gop;

#[derive(Serialize, Deserialize)]
struct Target(PhoneId);

impl PhoneModel for Target {
    fn raw_score(&self, columns: &ScoreColumns, row: usize) -> f32 {
        -signed_log(columns.goodness(self.0, row))
    }
}

impl Detector for Gop {
    fn name(&self) -> &'static str {
        "gop"
    }

    fn description(&self) -> Description {
        Description {
            method: "Goodness of pronunciation: the log posterior of the phone that the prompt asks for".into(),
            is_baseline: true,
            verdict_rank: Some(4),
            ..Description::default()
        }
    }

    fn lacks(&self, training: &Training) -> Option<String> {
        lacks_phone_scores(training)
    }

    fn fit(&self, training: &Training, _earlier: &Predictions, progress: &dyn Progress) -> Result<FitOutput> {
        per_phone::fit(training, training.settings.thresholds, progress, |phone, _| Ok(Target(phone)))
    }

    fn load(&self, bytes: &[u8]) -> Result<Box<dyn Fitted>> {
        per_phone::load::<Target>(bytes)
    }
}
