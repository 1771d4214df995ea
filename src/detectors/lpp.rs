//! Xu's log posterior probability: the target's likelihood against the best of all phones (Eq. 1), or against the
//! best of its likely confusions (Eq. 2).

use super::model_set::ModelSet;
use super::per_phone;
use super::rivals::lacks_phone_scores;
use super::{Citation, Description, Detector, FitOutput, Fitted, Predictions, Published, Training};
use crate::Result;
use crate::phonology::PhoneId;
use crate::progress::Progress;
use crate::segments::training::Example;

pub struct Lpp;
pub struct Rlpp;
pub struct OpenRlpp;

/// The three detectors differ only in the models that the target competes with.
trait Competition: Sync {
    const NAME: &'static str;

    fn description() -> Description;

    fn model_set(training: &Training, phone: PhoneId, examples: &[Example]) -> ModelSet;
}

impl Competition for Lpp {
    const NAME: &'static str = "lpp";

    fn description() -> Description {
        Description {
            method: "The phone's likelihood against the best of all other phones".into(),
            citation: Some(Citation::Xu("Eq. 1")),
            published: Some(Published::Xu { missed: [0.494, 0.566, 0.657] }),
            ..Description::default()
        }
    }

    fn model_set(training: &Training, phone: PhoneId, _examples: &[Example]) -> ModelSet {
        ModelSet::all_phones(&training.input.columns, phone)
    }
}

impl Competition for Rlpp {
    const NAME: &'static str = "rlpp";

    fn description() -> Description {
        Description {
            method: "The phone's likelihood against its likely confusions only".into(),
            citation: Some(Citation::Xu("Eq. 2")),
            published: Some(Published::Xu { missed: [0.228, 0.266, 0.313] }),
            compared_with: vec![&Lpp],
            ..Description::default()
        }
    }

    fn model_set(training: &Training, phone: PhoneId, examples: &[Example]) -> ModelSet {
        ModelSet::restricted(training, phone, examples)
    }
}

impl Competition for OpenRlpp {
    const NAME: &'static str = "rlpp-open";

    fn description() -> Description {
        Description {
            method: "As rlpp, but all other phones compete too, under a handicap, so that an unforeseen error can be \
                     found; it is not in the paper"
                .into(),
            compared_with: vec![&Rlpp, &Lpp],
            ..Description::default()
        }
    }

    fn model_set(training: &Training, phone: PhoneId, examples: &[Example]) -> ModelSet {
        ModelSet::open(training, phone, examples)
    }
}

impl<C: Competition> Detector for C {
    fn name(&self) -> &'static str {
        C::NAME
    }

    fn description(&self) -> Description {
        C::description()
    }

    fn lacks(&self, training: &Training) -> Option<String> {
        lacks_phone_scores(training)
    }

    fn fit(&self, training: &Training, _earlier: &Predictions, progress: &dyn Progress) -> Result<FitOutput> {
        let fit_phone = |phone, examples: &[Example]| Ok(C::model_set(training, phone, examples));
        per_phone::fit(training, training.settings.thresholds, progress, fit_phone)
    }

    fn load(&self, bytes: &[u8]) -> Result<Box<dyn Fitted>> {
        per_phone::load::<ModelSet>(bytes)
    }
}
