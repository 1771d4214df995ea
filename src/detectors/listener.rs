//! The listener's margin as a detector. It learns nothing from the project: native speech is its measure.

use serde::{Deserialize, Serialize};

use super::certainty::{DOUBTFUL, SURE};
use super::gop::Gop;
use super::{Description, Detector, FitOutput, Fitted, Input, Predictions, Scores, Training};
use crate::acoustics::listener::{Lines, MARGIN_CUE, Sounds};
use crate::error::Fault;
use crate::learning::calibration::probability;
use crate::progress::Progress;
use crate::segments::schema::Score;
use crate::{Error, Result, storage};

pub struct Listener;

#[derive(Serialize, Deserialize)]
struct Calibrated(Lines);

impl Detector for Listener {
    fn name(&self) -> &'static str {
        "listener"
    }

    fn description(&self) -> Description {
        Description {
            method: "A pretrained network that has heard only native speech, cut up so that no word gives a phone away"
                .into(),
            compared_with: vec![&Gop],
            verdict_rank: Some(0),
            ..Description::default()
        }
    }

    fn lacks(&self, training: &Training) -> Option<String> {
        let is_scored = training.input.segments.find_score(Score::Cue(MARGIN_CUE)).is_some();
        (!is_scored || Sounds::of(training.input.pack).is_none())
            .then(|| "it needs recordings, the whisper front end and the phones of a built-in language".into())
    }

    fn fit(&self, training: &Training, earlier: &Predictions, _progress: &dyn Progress) -> Result<FitOutput> {
        let sounds = Sounds::of(training.input.pack);
        let model = Calibrated(sounds.ok_or(Error::ModelMismatch(Fault::new("the listener has other phones")))?.lines);
        let scores = model.score(&training.input, earlier)?;
        let threshold = match training.settings.flag_rate {
            Some(_) => training.threshold(&scores.scores),
            None => probability(SURE.into()),
        };
        Ok(FitOutput { model: Box::new(model), scores, threshold, unborrowed: None })
    }

    fn load(&self, bytes: &[u8]) -> Result<Box<dyn Fitted>> {
        Ok(Box::new(storage::decode::<Calibrated>(bytes)?))
    }
}

impl Fitted for Calibrated {
    fn score(&self, input: &Input, _earlier: &Predictions) -> Result<Scores> {
        let Lines { doubtful, sure } = self.0;
        let column = Score::Cue(MARGIN_CUE);
        let margins = input.segments.find_score(column).ok_or_else(|| Error::MissingColumn(column.name()))?;
        let score = |margin: &f32| match DOUBTFUL + (SURE - DOUBTFUL) * (margin - doubtful) / (sure - doubtful) {
            log_odds if log_odds.is_nan() => log_odds,
            log_odds => probability(log_odds.into()),
        };
        Ok(Scores { scores: margins.iter().map(score).collect(), grades: None })
    }

    fn lines(&self) -> Option<(f32, f32)> {
        Some((probability(DOUBTFUL.into()), probability(SURE.into())))
    }

    fn save(&self) -> Result<Vec<u8>> {
        storage::encode(self)
    }
}
