//! Alignment from nothing: an even split, refined by Gaussians that share one covariance.

use linfa_linalg::cholesky::SolveC;
use ndarray::{Array1, Array2};
use rayon::prelude::*;

use super::align::{AlignedPhone, Alignment, Costs, align, supplied_frames};
use super::states::{SILENCE, States};
use super::take::TrainingUtterance;
use crate::frontend::features::FRAME_SECONDS;
use crate::learning::gemm::PackedMatrix;
use crate::learning::rows::RowSlices;
use crate::learning::statistics::quantile;
use crate::phonology::Unit;
use crate::progress::Progress;
use crate::{Error, Result};

const CEPSTRAL_ROUNDS: usize = 5;
const ENCODER_ROUNDS: usize = 3;
/// Sums are taken over groups of this size in a fixed order, so that threads do not change them.
const GROUP: usize = 128;
/// Enough frames for a covariance of a few hundred dimensions.
const COVARIANCE_FRAMES: usize = 100_000;

/// Spreads the states evenly over the loud part.
pub fn even_split(states: &States, units: &[Unit], loudness: &[f32]) -> Alignment {
    let (quiet, loud) = (quantile(loudness, 0.1), quantile(loudness, 0.95));
    let is_loud = |level: &f32| *level >= (quiet + loud) / 2.0;
    let first = loudness.iter().position(is_loud).unwrap_or(0);
    let length = loudness.iter().rposition(is_loud).unwrap_or(first) + 1 - first;
    let prompt = units.iter().enumerate().flat_map(|(unit, it)| it.phones.iter().map(move |&phone| (unit, phone)));
    let total: usize = prompt.clone().map(|(_, phone)| states.of(phone).len()).sum();
    let edge = |done: usize| first + length * done / total;
    let mut alignment = Alignment {
        phones: Vec::new(),
        states: vec![Some(SILENCE); loudness.len()],
        insertions: Vec::new(),
        score: 0.0,
    };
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

/// Realigns the takes in rounds: on cepstra, then with the encoder's features beside them.
pub fn refine(
    states: &States,
    takes: &mut [TrainingUtterance],
    alignment_width: usize,
    progress: &dyn Progress,
) -> Result<()> {
    let encoder_rounds = if alignment_width > 0 { ENCODER_ROUNDS } else { 0 };
    progress.start("Aligning from a flat start", (CEPSTRAL_ROUNDS + ENCODER_ROUNDS) as u64);
    for (rounds, added) in [(CEPSTRAL_ROUNDS + ENCODER_ROUNDS - encoder_rounds, 0), (encoder_rounds, alignment_width)] {
        for _ in 0..rounds {
            let gaussians = Gaussians::fit(states, takes, added)?;
            takes.par_iter_mut().for_each(|take| {
                let likelihoods = gaussians.likelihoods(&observations(take, added));
                let supplied = supplied_frames(take.utterance, likelihoods.nrows(), FRAME_SECONDS);
                if let Some(alignment) = align(states, &likelihoods, &take.units, &supplied, Costs::STRICT) {
                    take.alignment = alignment;
                }
            });
            progress.advance(1)?;
        }
    }
    Ok(())
}

/// Cepstra, and the deepest layer that is read: the others add little to alignment.
fn observations(take: &TrainingUtterance, added: usize) -> Array2<f32> {
    let (cepstra, main) = (&take.plain.cepstra, &take.features.main);
    let mut matrix = Array2::zeros((take.features.frames(), cepstra.width() + added));
    let mut encoded = vec![0.0; main.width()];
    for (frame, row) in matrix.row_slices_mut().enumerate() {
        let (left, right) = row.split_at_mut(cepstra.width());
        cepstra.write(frame, left);
        if added > 0 {
            main.write(frame, &mut encoded);
            right.copy_from_slice(&encoded[encoded.len() - added..]);
        }
    }
    matrix
}

/// With one covariance, each state's log likelihood is linear in the frame, up to a term that all share.
struct Gaussians {
    weights: PackedMatrix,
    offsets: Vec<f32>,
}

impl Gaussians {
    fn fit(states: &States, takes: &[TrainingUtterance], added: usize) -> Result<Self> {
        let width = observations(&takes[0], added).ncols();
        let sum_groups = |shape: (usize, usize), add: &(dyn Fn(usize, &TrainingUtterance, &mut Array2<f32>) + Sync)| {
            let group_sum = |group: &[TrainingUtterance]| {
                let mut sums = Array2::zeros((shape.0, shape.1));
                group.iter().enumerate().for_each(|(index, take)| add(index, take, &mut sums));
                sums
            };
            let groups: Vec<Array2<f32>> = takes.par_chunks(GROUP).map(group_sum).collect();
            Array2::from_shape_fn(shape, |(row, col)| groups.iter().map(|it| f64::from(it[[row, col]])).sum::<f64>())
        };
        // The last column counts the frames.
        let sums = sum_groups((states.count(), width + 1), &|_, take, sums| {
            for (frame, state) in observations(take, added).row_slices().zip(&take.alignment.states) {
                let sum = sums.row_slice_mut(state.unwrap_or(SILENCE));
                sum.iter_mut().zip(frame).for_each(|(sum, value)| *sum += value);
                sum[width] += 1.0;
            }
        });
        let means = Array2::from_shape_fn((width, states.count()), |(col, state)| {
            sums[(state, col)] / sums[(state, width)].max(1.0)
        });
        let centres = Array2::from_shape_fn((states.count(), width), |(state, col)| means[(col, state)] as f32);

        let stride = (sums.column(width).sum() as usize).div_ceil(COVARIANCE_FRAMES).clamp(1, GROUP);
        let sampled = takes.chunks(GROUP).flat_map(|group| group.iter().step_by(stride));
        let frames: usize = sampled.map(|take| take.features.frames()).sum();
        let mut covariance = sum_groups((width, width), &|index, take, sums| {
            if index % stride == 0 {
                let mut residuals = observations(take, added);
                for (frame, state) in residuals.row_slices_mut().zip(&take.alignment.states) {
                    frame
                        .iter_mut()
                        .zip(centres.row_slice(state.unwrap_or(SILENCE)))
                        .for_each(|(value, mean)| *value -= mean);
                }
                PackedMatrix::new(residuals.view()).add_product(residuals.t(), sums.view_mut());
            }
        }) / frames as f64;
        // Shrinking towards the diagonal keeps a small corpus's covariance invertible.
        covariance.diag_mut().mapv_inplace(|variance| 1.05 * variance + 1e-6);
        let weights = covariance.solvec(&means).map_err(Error::internal)?;
        let offsets: Array1<f64> = (&weights * &means).sum_axis(ndarray::Axis(0)) * -0.5;
        Ok(Self {
            weights: PackedMatrix::new(weights.mapv(|weight| weight as f32).view()),
            offsets: offsets.iter().map(|&offset| offset as f32).collect(),
        })
    }

    fn likelihoods(&self, observations: &Array2<f32>) -> Array2<f32> {
        let mut scores = self.weights.apply(observations.view());
        for row in scores.row_slices_mut() {
            row.iter_mut().zip(&self.offsets).for_each(|(score, offset)| *score += offset);
        }
        scores
    }
}
