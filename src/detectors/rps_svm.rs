//! Xu's restricted pronunciation space: a support vector machine per phone on the vector of its RLPP scores.

use linfa::Dataset;
use linfa::traits::Fit as _;
use linfa_svm::Svm;
use ndarray::{Array1, Array2};
use serde::{Deserialize, Serialize};

use super::calibration::signed_log;
use super::gop::Gop;
use super::lpp::{OpenRlpp, Rlpp};
use super::model_set::ModelSet;
use super::per_phone::{self, PhoneModel};
use super::rivals::lacks_phone_scores;
use super::{
    Citation, Description, Detector, FitOutput, Fitted, Predictions, Published, ScoreColumns, Thresholds, Training,
};
use crate::phonology::PhoneId;
use crate::progress::Progress;
use crate::segments::training::{Example, Origin};
use crate::{Error, Result};

/// linfa-svm holds a kernel value for every pair of rows, so each class gives at most this many.
pub const MAX_PER_CLASS: usize = 300;
/// Borrowed errors only make up this number: they are plainer than real ones, and pull the boundary away from them.
/// It was chosen by cross-validation on training speakers.
const MAX_WITH_BORROWED: usize = 60;
/// With fewer examples of a class, there is no SVM. It was set by hand.
const MIN_PER_CLASS: usize = 5;
/// The price of a margin violation, at LIBSVM's default.
pub const C: f32 = 1.0;
/// The kernel is exp(-|x - y|² / (WIDTH · dimensions)). It was chosen by cross-validation on training speakers.
pub const WIDTH: f32 = 8.0;
/// The solver's stopping tolerance.
const TOLERANCE: f32 = 1e-2;

pub struct RpsSvm;

/// A support vector machine with a Gaussian kernel, in which both classes weigh the same.
#[derive(Serialize, Deserialize)]
pub struct RbfSvm {
    /// For each dimension, its value in every support vector.
    support: Vec<Vec<f32>>,
    weights: Vec<f32>,
    bias: f32,
}

impl RbfSvm {
    /// Learns from the first rows of each class; `None` if one has too few.
    pub fn learn(rows: impl Iterator<Item = (Vec<f32>, bool)>) -> Result<Option<Self>> {
        let (mut vectors, mut classes, mut counts) = (Vec::new(), Vec::new(), [0, 0]);
        for (vector, class) in rows {
            let count = &mut counts[usize::from(class)];
            if *count < MAX_PER_CLASS && !vector.iter().any(|it| it.is_nan()) {
                *count += 1;
                vectors.push(vector);
                classes.push(class);
            }
        }
        if counts.iter().any(|&count| count < MIN_PER_CLASS) {
            return Ok(None);
        }
        let dimensions = vectors[0].len();
        let records = Array2::from_shape_vec((vectors.len(), dimensions), vectors.concat()).map_err(Error::internal)?;
        let [negative, positive] = counts.map(|count| C * vectors.len() as f32 / (2 * count) as f32);
        let params = Svm::<f32, bool>::params().gaussian_kernel(WIDTH * dimensions as f32).eps(TOLERANCE);
        let dataset = Dataset::new(records, Array1::from(classes));
        let svm = params.pos_neg_weights(positive, negative).fit(&dataset).map_err(Error::internal)?;
        let (vectors, weights): (Vec<_>, _) = vectors.iter().zip(svm.alpha).filter(|&(_, alpha)| alpha != 0.0).unzip();
        let support = (0..dimensions).map(|at| vectors.iter().map(|vector| vector[at]).collect()).collect();
        Ok(Some(Self { support, weights, bias: -svm.rho }))
    }

    /// Positive on the side of the class `true`.
    pub fn decide(&self, vector: &[f32]) -> f32 {
        let mut distances = vec![0.0; self.weights.len()];
        for (&value, support) in vector.iter().zip(&self.support) {
            distances.iter_mut().zip(support).for_each(|(sum, other)| *sum += (value - other) * (value - other));
        }
        let scale = -1.0 / (WIDTH * vector.len() as f32);
        self.bias + distances.iter().zip(&self.weights).map(|(far, weight)| weight * (scale * far).exp()).sum::<f32>()
    }
}

#[derive(Serialize, Deserialize)]
struct PhoneSvm {
    space: ModelSet,
    #[serde(rename = "machine")]
    svm: Option<RbfSvm>,
}

/// Xu's vector holds each model's ratio to the best one. These are ratios to the target, and the set is open.
fn vector(space: &ModelSet, columns: &ScoreColumns, row: usize) -> Vec<f32> {
    space.log_ratios(columns, row).map(signed_log).collect()
}

/// A phone's space as a function from rows to vectors, for measuring other solvers on the same problem.
#[cfg(feature = "internals")]
pub fn vectors<'a>(
    training: &'a Training,
    phone: PhoneId,
    examples: &[Example],
) -> impl Fn(usize) -> Vec<f32> + use<'a> {
    let (space, columns): (_, &ScoreColumns<'a>) = (ModelSet::open(training, phone, examples), &training.input.columns);
    move |row| vector(&space, columns, row)
}

impl PhoneSvm {
    fn fit(training: &Training, phone: PhoneId, examples: &[Example]) -> Result<Self> {
        let space = ModelSet::open(training, phone, examples);
        let errors = examples.iter().filter(|it| it.origin == Origin::Error).count();
        let own = examples.iter().filter(|it| it.origin != Origin::Borrowed);
        let borrowed = examples.iter().filter(|it| it.origin == Origin::Borrowed);
        let taken = own.chain(borrowed.take(MAX_WITH_BORROWED.saturating_sub(errors)));
        let svm = RbfSvm::learn(taken.map(|it| (vector(&space, &training.input.columns, it.row), it.is_error())))?;
        Ok(Self { space, svm })
    }
}

impl PhoneModel for PhoneSvm {
    fn raw_score(&self, columns: &ScoreColumns, row: usize) -> f32 {
        let decision = self.svm.as_ref().map(|svm| svm.decide(&vector(&self.space, columns, row)));
        decision.filter(|decision| !decision.is_nan()).unwrap_or_else(|| self.space.raw_score(columns, row))
    }

    fn fallback(&self) -> Option<String> {
        let too_few = self.svm.is_none().then(|| "too few examples for an SVM, so it is scored as by rlpp-open".into());
        too_few.or_else(|| self.space.fallback())
    }
}

impl Detector for RpsSvm {
    fn name(&self) -> &'static str {
        "rps-svm"
    }

    fn description(&self) -> Description {
        Description {
            method: "A support vector machine per phone, on the scores of its likely confusions and of the best other \
                     phone"
                .into(),
            citation: Some(Citation::Xu("section 4")),
            published: Some(Published::Xu { missed: [0.175, 0.216, 0.264] }),
            borrows: true,
            compared_with: vec![&Rlpp, &OpenRlpp, &Gop],
            verdict_rank: Some(3),
            ..Description::default()
        }
    }

    fn lacks(&self, training: &Training) -> Option<String> {
        lacks_phone_scores(training)
    }

    fn fit(&self, training: &Training, _earlier: &Predictions, progress: &dyn Progress) -> Result<FitOutput> {
        per_phone::fit(training, Thresholds::PerPhone, progress, |phone, examples| {
            PhoneSvm::fit(training, phone, examples)
        })
    }

    fn load(&self, bytes: &[u8]) -> Result<Box<dyn Fitted>> {
        per_phone::load::<PhoneSvm>(bytes)
    }
}
