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
use crate::detectors::{Input, Scores, Training};
use crate::learning::calibration::probability;
use crate::learning::folds::fit_held_out;
use crate::learning::mlp::{Dataset, Mlp, MlpConfig};
use crate::learning::rows::RowSlices;
use crate::phonology::PhoneId;
use crate::progress::Silent;

// The numbers in this file were set by hand.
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
/// A smaller set is gone through more often, for as many steps as this many rows would take.
const USUAL_EXAMPLES: usize = 30_000;
const MAX_EPOCHS: usize = 40;

/// The networks' outputs are the logits of an error, and of the share of the best grade that is lost.
const ERROR_OUTPUT: usize = 0;
const GRADE_OUTPUT: usize = 1;
const OUTPUTS: usize = 2;

#[derive(Serialize, Deserialize)]
pub struct Networks {
    networks: Vec<Mlp>,
    predicts_grades: bool,
}

struct Example {
    input: Vec<f32>,
    group: usize,
    is_error: bool,
    grade: Option<f32>,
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
        OUTPUTS
    }

    fn write_input(&self, example: usize, input: &mut [f32]) {
        input.copy_from_slice(&self.0[example].input);
    }

    fn gradient(&self, example: usize, outputs: &mut [f32]) {
        let Example { is_error, grade, .. } = *self.0[example];
        let slope = |logit: f32, target: f32| probability(logit.into()) - target;
        outputs[ERROR_OUTPUT] = slope(outputs[ERROR_OUTPUT], f32::from(is_error));
        outputs[GRADE_OUTPUT] = grade.map_or(0.0, |grade| slope(outputs[GRADE_OUTPUT], 1.0 - grade / BEST_GRADE));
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
    utterances.par_iter().step_by(stride).flat_map_iter(|&rows| examples_in(training, describer, rows)).collect()
}

fn examples_in(training: &Training, describer: &Describer, utterance: &Range<usize>) -> Vec<Example> {
    let mut examples = Vec::new();
    for (row, input) in utterance.clone().zip(describer.describe(utterance.clone()).row_slices()) {
        if let (Some(is_error), Some(group)) = (training.is_error(row), group_of(training, row)) {
            let grade = training.input.rows.token(row).standing_grade();
            examples.push(Example { input: input.to_vec(), group, is_error, grade });
        }
    }
    examples
}

impl Networks {
    /// Also returns the held-out scores of every row.
    pub fn fit(training: &Training, rivals: &[Vec<PhoneId>]) -> Result<(Self, Scores)> {
        let examples = examples(training, &Describer::new(&training.input, rivals));
        let train = |group: usize| {
            let mut seen: Vec<&Example> = examples.iter().filter(|example| example.group != group).collect();
            if seen.is_empty() {
                seen = examples.iter().collect();
            }
            let epochs = (NETWORK.epochs * USUAL_EXAMPLES / seen.len()).clamp(NETWORK.epochs, MAX_EPOCHS);
            Mlp::train(&TrainingSet(seen), MlpConfig { epochs, ..NETWORK }, training.seed + group as u64, &Silent)
        };
        let networks = fit_held_out(NETWORKS, train)?;
        let predicts_grades = examples.iter().filter(|example| example.grade.is_some()).count() >= MIN_GRADES;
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
            let logits = self.logits(describer.describe(rows.clone()), group(rows.start));
            let score_and_grade = |(row, logits): (usize, &[f32])| {
                if input.columns.is_silent(row) {
                    return (1.0, 0.0);
                }
                let lost_share = probability(logits[GRADE_OUTPUT].into());
                (probability(logits[ERROR_OUTPUT].into()), BEST_GRADE * (1.0 - lost_share))
            };
            rows.clone().zip(logits.row_slices()).map(score_and_grade).collect::<Vec<_>>()
        };
        let (scores, grades): (_, Vec<f32>) = input.rows.utterances.par_iter().flat_map_iter(of_utterance).unzip();
        Scores { scores, grades: self.predicts_grades.then_some(grades) }
    }

    /// The outputs of the network without a group, or the mean of all.
    fn logits(&self, inputs: Array2<f32>, group: Option<usize>) -> Array2<f32> {
        let networks = group.map_or(&self.networks[..], |group| &self.networks[group..=group]);
        let mut mean = Array2::zeros((inputs.nrows(), OUTPUTS));
        for network in networks {
            mean += &(network.apply(inputs.clone()) / networks.len() as f32);
        }
        mean
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::corpus::{Annotation, Label, Split, Utterance};
    use crate::detectors::Settings;
    use crate::learning::mlp::gradient_check::{assert_gradients_match, binary_cross_entropy};
    use crate::phonology::{Lexicon, Pack};
    use crate::segments::{Rows, measured};

    #[test]
    fn a_relabelled_phone_teaches_its_new_label_and_not_its_old_grade() {
        let pack = Pack::load("english").unwrap();
        let prompt = pack.read_prompt("sea", &Lexicon::default()).unwrap();
        let error = Annotation { label: Some(Label::Incorrect), grade: Some(0.2), ..Annotation::default() };
        let utterance = Utterance { id: "1".into(), prompt, annotations: vec![error; 2], ..Utterance::default() };
        let mut posteriors = Vec::new();
        for (_, said) in utterance.prompt.phones() {
            posteriors.extend(pack.phone_ids().map(|phone| f32::from(phone == said)).collect::<Vec<_>>().repeat(5));
        }
        let segments =
            measured::from_posteriors(&pack, &[(&utterance, Split::Train)], |_| Ok(posteriors.clone()), 0.02).unwrap();
        let mut rows = Rows::new(&segments, &pack).unwrap();
        rows.label[0] = Some(Label::Correct);
        let training = Training::new(&pack, &segments, rows, Settings::default(), 0).unwrap();
        let rivals = vec![Vec::new(); pack.phones.len()];
        let examples = examples(&training, &Describer::new(&training.input, &rivals));
        let targets: Vec<_> = examples.iter().map(|it| (it.is_error, it.grade)).collect();
        assert_eq!(targets, [(false, None), (true, Some(0.2))]);
    }

    #[test]
    fn gradients_equal_finite_differences_of_both_log_losses() {
        let mut random = fastrand::Rng::with_seed(1);
        let targets = [(false, Some(2.0)), (true, Some(0.4)), (true, None), (false, None), (false, Some(1.6))];
        let examples = targets.map(|(is_error, grade)| Example {
            input: vec![random.f32(), random.f32()],
            group: 0,
            is_error,
            grade,
        });
        assert_gradients_match(&TrainingSet(examples.iter().collect()), |example, logits| {
            let (is_error, grade) = targets[example];
            let grade_loss = grade.map_or(0.0, |grade| binary_cross_entropy(logits[1], 1.0 - f64::from(grade) / 2.0));
            binary_cross_entropy(logits[0], f64::from(is_error)) + grade_loss
        });
    }
}
