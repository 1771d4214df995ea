//! Fitting, cross-validating and applying a method that keeps one model per phone.

use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::calibration::{Calibration, RawScores};
use super::{FitOutput, Fitted, Input, Predictions, ScoreColumns, Scores, Thresholds, Training};
use crate::learning::folds::CrossFitted;
use crate::phonology::PhoneId;
use crate::progress::Progress;
use crate::segments::training::Example;
use crate::{Result, storage};

/// Bounds the time that one phone's model takes, whatever the size of the corpus. It was set by hand.
pub const MAX_EXAMPLES: usize = 8000;
/// These methods choose nothing by cross-validation, and three models serve to give held-out scores.
const FOLD_GROUPS: usize = 3;

pub trait PhoneModel: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Higher for a likelier error, and of the order of 1.
    fn raw_score(&self, columns: &ScoreColumns, row: usize) -> f32;

    fn fallback(&self) -> Option<String> {
        None
    }
}

#[derive(Serialize, Deserialize)]
struct PerPhone<M> {
    models: Vec<M>,
    calibration: Calibration,
}

pub fn fit<M: PhoneModel>(
    training: &Training,
    thresholds: Thresholds,
    progress: &dyn Progress,
    learn: impl Fn(PhoneId, &[Example]) -> Result<M> + Sync,
) -> Result<FitOutput> {
    let (models, raw_score) = for_each_phone(training, progress, |phone| {
        let examples = training.examples(phone, training.settings.borrowing, MAX_EXAMPLES);
        let models = CrossFitted::fit(FOLD_GROUPS.min(training.folds().count()), |left_out| {
            let seen = examples.iter().filter(|example| Some(example.fold % FOLD_GROUPS) != left_out);
            learn(phone, &seen.copied().collect::<Vec<_>>())
        })?;
        let raw_score = RawScores::gather(training, phone, &examples, |fold, row| {
            models.for_fold(fold.map(|fold| fold % FOLD_GROUPS)).raw_score(&training.input.columns, row)
        });
        Ok((models.general, raw_score))
    })?;
    let calibration = Calibration::fit(training, &raw_score, thresholds);
    let scores = calibration.scores(training, &raw_score);
    Ok(FitOutput {
        model: Box::new(PerPhone { models, calibration }),
        threshold: training.threshold(&scores),
        scores: Scores { scores, grades: None },
        unborrowed: None,
    })
}

/// Runs in parallel and counts a unit of progress per phone.
pub fn for_each_phone<M: Send, E: Send>(
    training: &Training,
    progress: &dyn Progress,
    learn: impl Fn(PhoneId) -> Result<(M, E)> + Sync,
) -> Result<(Vec<M>, Vec<E>)> {
    let phones: Vec<PhoneId> = training.input.pack.phone_ids().collect();
    let learn = |phone| learn(phone).and_then(|fitted| progress.advance(1).map(|()| fitted));
    phones.into_par_iter().with_max_len(1).map(learn).collect()
}

pub fn load<M: PhoneModel>(bytes: &[u8]) -> Result<Box<dyn Fitted>> {
    Ok(Box::new(storage::decode::<PerPhone<M>>(bytes)?))
}

/// Scores every row as its own phone.
pub fn apply(input: &Input, score: impl Fn(PhoneId, usize) -> f32 + Sync) -> Scores {
    let rows = input.rows.phone.par_iter().enumerate().with_min_len(512);
    Scores { scores: rows.map(|(row, &phone)| score(phone, row)).collect(), grades: None }
}

pub fn fallbacks(models: &[impl PhoneModel]) -> Vec<(PhoneId, String)> {
    (0..).zip(models).filter_map(|(phone, model)| Some((PhoneId(phone), model.fallback()?))).collect()
}

impl<M: PhoneModel> Fitted for PerPhone<M> {
    fn score(&self, input: &Input, _earlier: &Predictions) -> Result<Scores> {
        let raw_score = |phone: PhoneId, row| self.models[phone.index()].raw_score(&input.columns, row);
        Ok(apply(input, |phone, row| self.calibration.score(phone, raw_score(phone, row))))
    }

    fn save(&self) -> Result<Vec<u8>> {
        storage::encode(self)
    }

    fn fallbacks(&self) -> Vec<(PhoneId, String)> {
        fallbacks(&self.models)
    }
}
