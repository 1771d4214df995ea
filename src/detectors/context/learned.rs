//! Small networks that learn the label and the experts' grade together.
//!
//! One is trained without each group of folds. A training row is scored by the one that did not see it, and any
//! other row by their mean.

use std::ops::Range;

use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::describe::Describer;
use crate::Result;
use crate::corpus::BEST_GRADE;
use crate::detectors::calibration::probability;
use crate::detectors::{Input, Scores, Training};
use crate::learning::mlp::{Dataset, Mlp, MlpConfig};
use crate::learning::rows::RowSlices;
use crate::phonology::PhoneId;
use crate::progress::Silent;

const NETWORKS: usize = 5;
const NETWORK: MlpConfig = MlpConfig {
    hidden: &[64],
    epochs: 6,
    batch_size: 256,
    learning_rate: 0.006,
    weight_decay: 0.1,
    input_dropout: 0.1,
    hidden_dropout: 0.15,
};
/// More rows than this add time and nothing else.
const MAX_EXAMPLES: usize = 200_000;
const MIN_GRADES: usize = 500;

#[derive(Serialize, Deserialize)]
pub struct Networks {
    networks: Vec<Mlp>,
    predicts_grades: bool,
}

struct Example {
    input: Vec<f32>,
    group: usize,
    /// Whether it is an error, and the share of the best grade that it lost. NaN where unknown.
    targets: [f32; 2],
}

struct TrainingSet<'a>(Vec<&'a Example>);

impl Dataset for TrainingSet<'_> {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn inputs(&self) -> usize {
        self.0[0].input.len()
    }

    fn outputs(&self) -> usize {
        2
    }

    fn write_input(&self, example: usize, input: &mut [f32]) {
        input.copy_from_slice(&self.0[example].input);
    }

    fn gradient(&self, example: usize, outputs: &mut [f32]) {
        for (output, target) in outputs.iter_mut().zip(self.0[example].targets) {
            *output = if target.is_nan() { 0.0 } else { probability((*output).into()) - target };
        }
    }
}

fn group_of(training: &Training, row: usize) -> Option<usize> {
    Some(training.folds().of(row)? % NETWORKS)
}

fn examples(training: &Training, describer: &Describer) -> Vec<Example> {
    let rows = &training.input.rows;
    let is_taught = |utterance: &&Range<usize>| (*utterance).clone().any(|row| training.is_error(row).is_some());
    let utterances: Vec<_> = rows.utterances.iter().filter(is_taught).collect();
    let stride = utterances.iter().map(|rows| rows.len()).sum::<usize>().div_ceil(MAX_EXAMPLES).max(1);
    let of_utterance = |utterance: &&Range<usize>| {
        let inputs = describer.describe((*utterance).clone());
        let example = |(row, input): (usize, &[f32])| {
            let targets = [f32::from(training.is_error(row)?), 1.0 - rows.grade[row] / BEST_GRADE];
            Some(Example { input: input.to_vec(), group: group_of(training, row)?, targets })
        };
        (*utterance).clone().zip(inputs.row_slices()).filter_map(example).collect::<Vec<_>>()
    };
    utterances.par_iter().step_by(stride).flat_map_iter(of_utterance).collect()
}

impl Networks {
    /// With the held-out scores of every row.
    pub fn fit(training: &Training, rivals: &[Vec<PhoneId>]) -> Result<(Self, Scores)> {
        let examples = examples(training, &Describer::new(&training.input, rivals));
        let train = |group: usize| {
            let mut seen: Vec<&Example> = examples.iter().filter(|example| example.group != group).collect();
            if seen.is_empty() {
                seen = examples.iter().collect();
            }
            // A small corpus needs as many steps as a large one.
            let epochs = (NETWORK.epochs * 30_000 / seen.len()).clamp(NETWORK.epochs, 40);
            Mlp::train(&TrainingSet(seen), MlpConfig { epochs, ..NETWORK }, training.seed + group as u64, &Silent)
        };
        let networks = (0..NETWORKS).into_par_iter().map(train).collect::<Result<_>>()?;
        let predicts_grades = examples.iter().filter(|example| !example.targets[1].is_nan()).count() >= MIN_GRADES;
        let fitted = Self { networks, predicts_grades };
        let scores = fitted.scores(&training.input, rivals, |row| group_of(training, row));
        Ok((fitted, scores))
    }

    /// `group` names the network that did not see a row, where the others did.
    pub fn scores(
        &self,
        input: &Input,
        rivals: &[Vec<PhoneId>],
        group: impl Fn(usize) -> Option<usize> + Sync,
    ) -> Scores {
        let describer = Describer::new(input, rivals);
        let of_utterance = |rows: &Range<usize>| {
            let inputs = describer.describe(rows.clone());
            let networks = group(rows.start).map_or(&self.networks[..], |group| &self.networks[group..=group]);
            let mut mean = Array2::zeros((rows.len(), 2));
            for outputs in networks.iter().map(|network| network.apply(inputs.clone())) {
                mean.iter_mut().zip(outputs).for_each(|(mean, output)| *mean += output / networks.len() as f32);
            }
            let judged = rows.clone().zip(mean.row_slices()).map(|(row, logits)| match input.columns.is_silent(row) {
                true => (1.0, 0.0),
                false => (probability(logits[0].into()), BEST_GRADE * (1.0 - probability(logits[1].into()))),
            });
            judged.collect::<Vec<_>>()
        };
        let (scores, grades): (_, Vec<f32>) = input.rows.utterances.par_iter().flat_map_iter(of_utterance).unzip();
        Scores { scores, grades: self.predicts_grades.then_some(grades) }
    }
}
