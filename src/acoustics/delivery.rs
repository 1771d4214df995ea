//! How an utterance sounds as a whole: the experts' sentence ratings, predicted from the mean of its features.
//!
//! The mean holds what no phone's score does: rhythm, melody and voice. `assessment::ratings` weighs it with the rest.

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::align::AlignedPhone;
use super::scores::Spoken;
use super::training::TrainingUtterance;
use crate::Result;
use crate::corpus::{Aspect, learnable_aspects};
use crate::frontend::features::Features;
use crate::learning::folds::{CrossFitted, left_out};
use crate::learning::ridge::Ridge;
use crate::progress::Progress;

/// For each input. On speechocean762's training speakers, anything from 0.5 to 3 does as well.
const PENALTY: f32 = 1.5;

#[derive(Clone, Serialize, Deserialize)]
pub struct DeliveryModel {
    /// In the order of the regressions' targets.
    aspects: Vec<Aspect>,
    regressions: CrossFitted<Ridge>,
}

/// The predicted ratings, as shares of the corpus's scale. They may overshoot it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Delivery([Option<f32>; Aspect::ALL.len()]);

impl Delivery {
    pub fn of(&self, aspect: Aspect) -> Option<f32> {
        self.0[aspect as usize]
    }

    /// The name of the aspect's `cue:` column.
    pub fn cue(aspect: Aspect) -> &'static str {
        ["delivery-accuracy", "delivery-fluency", "delivery-prosody", "delivery-total"][aspect as usize]
    }
}

struct Example {
    features: Vec<f32>,
    ratings: Vec<f32>,
    fold: usize,
}

impl DeliveryModel {
    /// `None` where too few utterances are rated.
    pub fn fit(utterances: &[TrainingUtterance], folds: usize, progress: &dyn Progress) -> Result<Option<Self>> {
        let usable = utterances.iter().filter(|it| !it.is_rejected).collect_vec();
        let aspects = learnable_aspects(usable.iter().map(|it| &it.record.ratings));
        if aspects.is_empty() {
            return Ok(None);
        }
        let example = |utterance: &&TrainingUtterance| {
            let ratings = aspects.iter().map(|&aspect| utterance.record.ratings.of(aspect)).collect::<Option<_>>()?;
            let features = mean_features(&utterance.features, &utterance.alignment.phones)?;
            Some(Example { features, ratings, fold: utterance.fold })
        };
        let examples: Vec<Example> = usable.par_iter().filter_map(example).collect();
        Self::of_examples(aspects, &examples, folds, progress)
    }

    fn of_examples(
        aspects: Vec<Aspect>,
        examples: &[Example],
        folds: usize,
        progress: &dyn Progress,
    ) -> Result<Option<Self>> {
        // A regression with this many inputs all but recalls its own speakers' ratings, so each must be held out.
        if folds == 0 || examples.iter().map(|it| it.fold).all_equal() {
            return Ok(None);
        }
        progress.start("Learning the ratings", left_out(folds).count() as u64);
        let regressions = CrossFitted::fit(folds, |fold| {
            let seen = examples.iter().filter(|it| Some(it.fold) != fold);
            let seen = seen.map(|it| (&it.features[..], &it.ratings[..])).collect_vec();
            let regression = Ridge::fit(&seen, PENALTY * seen[0].0.len() as f32)?;
            progress.advance(1).map(|()| regression)
        })?;
        Ok(Some(Self { aspects, regressions }))
    }

    pub fn for_new_speakers(self) -> Self {
        Self { regressions: self.regressions.for_new_speakers(), ..self }
    }

    pub fn aspects(&self) -> &[Aspect] {
        &self.aspects
    }

    pub fn hear(&self, spoken: &Spoken) -> Delivery {
        mean_features(spoken.features, spoken.phones).map(|it| self.predict(&it, spoken.fold)).unwrap_or_default()
    }

    fn predict(&self, features: &[f32], fold: Option<usize>) -> Delivery {
        let mut delivery = Delivery::default();
        for (&aspect, rating) in self.aspects.iter().zip(self.regressions.for_fold(fold).predict(features)) {
            delivery.0[aspect as usize] = Some(rating);
        }
        delivery
    }
}

/// Only the phones' frames count, so silence and speech outside the reading do not. `None` without any.
fn mean_features(features: &Features, phones: &[AlignedPhone]) -> Option<Vec<f32>> {
    let width = features.main.width();
    let (mut sums, mut row, mut count) = (vec![0.0; width], vec![0.0; width], 0.0);
    for frame in phones.iter().flat_map(|phone| phone.frames.clone()) {
        features.main.write(frame, &mut row);
        sums.iter_mut().zip(&row).for_each(|(sum, value)| *sum += value);
        count += 1.0;
    }
    (count > 0.0).then(|| sums.into_iter().map(|sum| sum / count).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::progress::Silent;

    #[test]
    fn a_training_speaker_is_rated_without_their_own_ratings() {
        let example = |fold: usize| Example { features: vec![0.0], ratings: vec![fold as f32], fold };
        let fit = |examples: &[Example], folds| {
            DeliveryModel::of_examples(vec![Aspect::Fluency], examples, folds, &Silent).unwrap()
        };
        let model = fit(&[0, 1].map(example), 2).unwrap();
        let fluency = |fold| model.predict(&[0.0], fold).of(Aspect::Fluency);
        assert_eq!([Some(0), Some(1), None].map(fluency), [1.0, 0.0, 0.5].map(Some));
        assert_eq!(model.predict(&[0.0], None).of(Aspect::Total), None);
        assert!(fit(&[1, 1].map(example), 2).is_none() && fit(&[], 2).is_none());
    }
}
