//! Alignment from nothing: an even split, refined by Gaussians that share one covariance.

use linfa_linalg::cholesky::SolveC;
use ndarray::{Array2, Axis};
use rayon::prelude::*;

use super::align::{AlignedPhone, Alignment, Costs, align, supplied_frames};
use super::states::{SILENCE, States};
use super::training::TrainingUtterance;
use crate::frontend::features::FRAME_SECONDS;
use crate::learning::gemm::PackedMatrix;
use crate::learning::rows::{RowSlices, from_rows};
use crate::learning::statistics::quantile;
use crate::phonology::Unit;
use crate::progress::Progress;
use crate::{Error, Result};

// The numbers in this file were set by hand.
const ROUNDS: usize = 8;
/// The first rounds read cepstra alone.
const CEPSTRAL_ROUNDS: usize = 5;
/// Speech is first taken to be whatever lies above the midpoint of these quantiles of the level.
const QUIET_QUANTILE: f32 = 0.1;
const LOUD_QUANTILE: f32 = 0.95;
/// Sums are taken over groups of this many utterances in a fixed order, so that threads do not change them.
const GROUP_SIZE: usize = 128;
/// This many frames are enough for a covariance of a few hundred dimensions.
const COVARIANCE_FRAMES: usize = 100_000;
/// Larger variances shrink the covariance towards its diagonal, which keeps a small corpus's invertible.
const VARIANCE_GAIN: f64 = 1.05;
const VARIANCE_FLOOR: f64 = 1e-6;

/// Spreads the states evenly over the loud part.
pub fn even_split(states: &States, units: &[Unit], loudness: &[f32]) -> Alignment {
    let (quiet, loud) = (quantile(loudness, QUIET_QUANTILE), quantile(loudness, LOUD_QUANTILE));
    let is_loud = |level: &f32| *level >= (quiet + loud) / 2.0;
    let first = loudness.iter().position(is_loud).unwrap_or(0);
    let length = loudness.iter().rposition(is_loud).unwrap_or(first) + 1 - first;
    let prompt = units.iter().enumerate().flat_map(|(unit, it)| it.phones.iter().map(move |&phone| (unit, phone)));
    let total: usize = prompt.clone().map(|(_, phone)| states.of(phone).len()).sum();
    let edge = |done: usize| first + length * done / total;
    let mut alignment = Alignment { states: vec![Some(SILENCE); loudness.len()], ..Alignment::default() };
    let mut done = 0;
    for (unit, phone) in prompt {
        let start = edge(done);
        for state in states.of(phone) {
            alignment.states[edge(done)..edge(done + 1)].fill(Some(state));
            done += 1;
        }
        alignment.phones.push(AlignedPhone { unit, phone, frames: start..edge(done) });
    }
    alignment
}

/// Realigns the utterances by Viterbi training. The last rounds read `feature_width` of the front end's features too.
pub fn refine(
    states: &States,
    utterances: &mut [TrainingUtterance],
    feature_width: usize,
    progress: &dyn Progress,
) -> Result<()> {
    progress.start("Aligning from a flat start", ROUNDS as u64);
    for round in 0..ROUNDS {
        let feature_width = if round < CEPSTRAL_ROUNDS { 0 } else { feature_width };
        let gaussians = Gaussians::fit(states, utterances, feature_width)?;
        utterances.par_iter_mut().for_each(|utterance| {
            let likelihoods = gaussians.likelihoods(utterance);
            let supplied =
                supplied_frames(utterance.record, utterance.features.start, likelihoods.nrows(), FRAME_SECONDS);
            if let Some(alignment) = align(states, &likelihoods, &utterance.units, &supplied, Costs::STRICT) {
                utterance.alignment = alignment;
            }
        });
        progress.advance(1)?;
    }
    Ok(())
}

/// Each frame's cepstra, then the last `feature_width` of its features.
fn observations(utterance: &TrainingUtterance, feature_width: usize) -> Array2<f32> {
    let (cepstra, features) = (&utterance.spectral.cepstra, &utterance.features.main);
    let mut all_features = vec![0.0; features.width()];
    let features = (feature_width > 0).then(|| features.in_memory());
    from_rows(utterance.features.frames(), cepstra.width() + feature_width, |frame, row| {
        let (left, right) = row.split_at_mut(cepstra.width());
        cepstra.write(frame, left);
        if let Some(features) = &features {
            features.write(frame, &mut all_features);
            right.copy_from_slice(&all_features[all_features.len() - feature_width..]);
        }
    })
}

/// With one covariance, each state's log likelihood is linear in the frame, up to a term that all share.
pub struct Gaussians {
    feature_width: usize,
    weights: PackedMatrix,
    offsets: Vec<f32>,
}

impl Gaussians {
    /// Estimates them from the utterances' present alignments.
    pub fn fit(states: &States, utterances: &[TrainingUtterance], feature_width: usize) -> Result<Self> {
        let means = state_means(states, utterances, feature_width);
        let mut covariance = pooled_covariance(&means, utterances, feature_width);
        covariance.diag_mut().mapv_inplace(|variance| VARIANCE_GAIN * variance + VARIANCE_FLOOR);
        let means = means.t().as_standard_layout().into_owned();
        let weights = covariance.solvec(&means).map_err(Error::internal)?;
        let offsets = (&weights * &means).sum_axis(Axis(0)) * -0.5;
        Ok(Self {
            feature_width,
            weights: PackedMatrix::new(weights.mapv(|weight| weight as f32).view()),
            offsets: offsets.iter().map(|&offset| offset as f32).collect(),
        })
    }

    /// The log likelihoods, with a row per frame and a column per state.
    pub fn likelihoods(&self, utterance: &TrainingUtterance) -> Array2<f32> {
        self.weights.apply(observations(utterance, self.feature_width).view()) + ndarray::aview1(&self.offsets)
    }
}

/// A row for each state.
fn state_means(states: &States, utterances: &[TrainingUtterance], feature_width: usize) -> Array2<f64> {
    let width = utterances[0].spectral.cepstra.width() + feature_width;
    // The last column counts the frames.
    let sums = accumulate(utterances, 1, (states.count(), width + 1), |utterance, sums| {
        for (frame, state) in observations(utterance, feature_width).row_slices().zip(&utterance.alignment.states) {
            let sum = sums.row_slice_mut(state.unwrap_or(SILENCE));
            sum.iter_mut().zip(frame).for_each(|(sum, value)| *sum += value);
            sum[width] += 1.0;
        }
    });
    Array2::from_shape_fn((states.count(), width), |(state, at)| sums[[state, at]] / sums[[state, width]].max(1.0))
}

/// The covariance of frames about their own state's mean, from a sample of the utterances.
fn pooled_covariance(means: &Array2<f64>, utterances: &[TrainingUtterance], feature_width: usize) -> Array2<f64> {
    let means = means.mapv(|mean| mean as f32);
    let all_frames: usize = utterances.iter().map(|it| it.features.frames()).sum();
    let stride = all_frames.div_ceil(COVARIANCE_FRAMES).clamp(1, GROUP_SIZE);
    let sample = utterances.chunks(GROUP_SIZE).flat_map(|group| group.iter().step_by(stride));
    let frames: usize = sample.map(|it| it.features.frames()).sum();
    let scatter = accumulate(utterances, stride, (means.ncols(), means.ncols()), |utterance, sums| {
        let mut residuals = observations(utterance, feature_width);
        for (frame, state) in residuals.row_slices_mut().zip(&utterance.alignment.states) {
            let mean = means.row_slice(state.unwrap_or(SILENCE));
            frame.iter_mut().zip(mean).for_each(|(value, mean)| *value -= mean);
        }
        PackedMatrix::new(residuals.view()).add_product(residuals.t(), sums.view_mut());
    });
    scatter / frames as f64
}

/// Sums what `add` contributes for every `stride`th utterance of each group.
fn accumulate(
    utterances: &[TrainingUtterance],
    stride: usize,
    shape: (usize, usize),
    add: impl Fn(&TrainingUtterance, &mut Array2<f32>) + Sync,
) -> Array2<f64> {
    let sum_group = |group: &[TrainingUtterance]| {
        let mut sums = Array2::zeros(shape);
        group.iter().step_by(stride).for_each(|utterance| add(utterance, &mut sums));
        sums
    };
    let groups: Vec<Array2<f32>> = utterances.par_chunks(GROUP_SIZE).map(sum_group).collect();
    groups.iter().fold(Array2::zeros(shape), |total, sums| total + sums.mapv(f64::from))
}
