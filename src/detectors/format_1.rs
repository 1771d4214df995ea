//! Brings detectors and predictions of format 1 up to date as they are read.
//!
//! Format 1 stored no decision rule and no stamps, and what it called `rlpp` is now `rlpp-open`.

use super::lpp::{OpenRlpp, Rlpp};
use super::{DecisionRule, Detector, Predictions, Trained};
use crate::Result;

/// Today's name of a detector that a file of this format names.
pub fn current_name(name: &str, format: u32) -> &str {
    if format == 1 && name == Rlpp.name() { OpenRlpp.name() } else { name }
}

pub fn migrate_detectors(trained: &mut Trained) {
    if !trained.rule.detectors.is_empty() {
        return;
    }
    for model in &mut trained.models {
        model.name = current_name(model.name, 1);
    }
    let left_out = trained.left_out.iter_mut().map(|(name, _)| name);
    for name in left_out.chain(&mut trained.settings.detectors) {
        *name = current_name(name, 1).to_owned();
    }
    trained.rule = DecisionRule::plain(&trained.models);
}

pub fn migrate_predictions(predictions: &mut Predictions) -> Result<()> {
    if predictions.stamps().is_some() { Ok(()) } else { predictions.rename(Rlpp.name(), OpenRlpp.name()) }
}
