//! Cross-validation by speaker: who is in which fold, and a model fitted without each fold.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::Result;

/// Each training speaker's fold. Folds are numbered from 0 without gaps, and labels play no part.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SpeakerFolds(BTreeMap<String, usize>);

impl SpeakerFolds {
    /// Folds of about equal weight: the heaviest speaker goes to the lightest fold, and so on down.
    /// The weights of a speaker who is listed several times add up.
    pub fn balanced<'a>(weights: impl IntoIterator<Item = (&'a str, usize)>, max_folds: usize) -> Self {
        let mut totals: BTreeMap<&str, usize> = BTreeMap::new();
        for (speaker, weight) in weights {
            *totals.entry(speaker).or_default() += weight;
        }
        let mut fold_weights = vec![0; max_folds];
        let mut folds = BTreeMap::new();
        for (speaker, weight) in totals.into_iter().sorted_by_key(|&(_, weight)| Reverse(weight)) {
            let lightest = fold_weights.iter().position_min().unwrap_or(0);
            // A speaker without weight still fills a fold.
            fold_weights[lightest] += weight + 1;
            folds.insert(speaker.to_owned(), lightest);
        }
        Self(folds)
    }

    /// Folds with about equally many speakers, dealt in an order that depends only on their names and the seed.
    pub fn shuffled<'a>(speakers: impl IntoIterator<Item = &'a str>, max_folds: usize, seed: u64) -> Self {
        let order = speakers.into_iter().unique().sorted_by_key(|name| xxh3_64_with_seed(name.as_bytes(), seed));
        Self(order.enumerate().map(|(turn, speaker)| (speaker.to_owned(), turn % max_folds)).collect())
    }

    /// `None` for a speaker who was not trained on.
    pub fn of(&self, speaker: &str) -> Option<usize> {
        self.0.get(speaker).copied()
    }

    /// The number of folds, which is lower than was asked for where speakers are few.
    pub fn count(&self) -> usize {
        self.0.values().max().map_or(0, |last| last + 1)
    }

    pub fn speaker_count(&self) -> usize {
        self.0.len()
    }
}

/// A model fitted on all training speakers, and one fitted without each fold of them.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CrossFitted<M> {
    pub general: M,
    /// By fold. It may be empty, and then the general model stands in.
    pub held_out: Vec<M>,
}

impl<M: Send> CrossFitted<M> {
    /// Fits all models in parallel. `fit` is given the fold to leave out, as in [`left_out`].
    pub fn fit(folds: usize, fit: impl Fn(Option<usize>) -> Result<M> + Sync) -> Result<Self> {
        let (general, held_out) = rayon::join(|| fit(None), || fit_held_out(folds, |fold| fit(Some(fold))));
        Ok(Self { general: general?, held_out: held_out? })
    }
}

impl<M> CrossFitted<M> {
    /// The model that did not see a fold's speakers. A new speaker has no fold.
    pub fn for_fold(&self, fold: Option<usize>) -> &M {
        fold.and_then(|fold| self.held_out.get(fold)).unwrap_or(&self.general)
    }

    /// Drops the models that only the training speakers need.
    pub fn for_new_speakers(self) -> Self {
        Self { held_out: Vec::new(), ..self }
    }
}

/// The fold that each model of a [`CrossFitted`] leaves out: none for the general one, then each in turn.
pub fn left_out(folds: usize) -> impl Iterator<Item = Option<usize>> {
    std::iter::once(None).chain((0..folds).map(Some))
}

/// Fits one model without each fold, in parallel. `fit` is given the fold to leave out.
pub fn fit_held_out<M: Send>(folds: usize, fit: impl Fn(usize) -> Result<M> + Sync) -> Result<Vec<M>> {
    (0..folds).into_par_iter().with_max_len(1).map(&fit).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn balanced_folds_put_the_heaviest_speaker_alone() {
        let folds = SpeakerFolds::balanced([("ann", 30), ("bo", 50), ("cy", 20), ("di", 20), ("ann", 60)], 2);
        assert_eq!(["ann", "bo", "cy", "di", "new"].map(|it| folds.of(it)), [Some(0), Some(1), Some(1), Some(1), None]);
        assert_eq!(SpeakerFolds::balanced([("ann", 0), ("bo", 0)], 3).count(), 2);
    }

    #[test]
    fn shuffled_folds_are_even_and_follow_the_seed_alone() {
        let names: Vec<String> = (0..20).map(|number| format!("speaker {number}")).collect();
        let names = || names.iter().map(String::as_str);
        let folds = SpeakerFolds::shuffled(names(), 4, 7);
        assert!(names().counts_by(|name| folds.of(name)).values().eq(&[5; 4]));
        assert_eq!(folds, SpeakerFolds::shuffled(names().rev().chain(names()), 4, 7));
        assert_ne!(folds, SpeakerFolds::shuffled(names(), 4, 8));
    }

    #[test]
    fn a_fold_gets_the_model_that_left_it_out() {
        let models = CrossFitted::fit(3, Ok).unwrap();
        assert!(left_out(3).all(|fold| *models.for_fold(fold) == fold));
        assert_eq!(*models.for_new_speakers().for_fold(Some(1)), None);
    }
}
