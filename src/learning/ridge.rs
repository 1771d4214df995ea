//! Linear regression with a penalty on the squared weights.

use linfa_linalg::cholesky::SolveC;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::gemm::matmul;
use super::rows::{RowSlices, from_rows};
use super::statistics::mean_row;
use crate::{Error, Result};

/// An input that varies less than this is constant but for rounding, and gets no weight.
const MIN_DEVIATION: f32 = 1e-4;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Ridge {
    input_means: Vec<f32>,
    target_means: Vec<f32>,
    /// For each target, a weight per input.
    weights: Vec<Vec<f32>>,
}

impl Ridge {
    /// There is at least one example of inputs and targets. `penalty` is positive, and applies to inputs of unit variance.
    pub fn fit(examples: &[(&[f32], &[f32])], penalty: f32) -> Result<Self> {
        let mut inputs = from_rows(examples.len(), examples[0].0.len(), |at, row| row.copy_from_slice(examples[at].0));
        let mut targets = from_rows(examples.len(), examples[0].1.len(), |at, row| row.copy_from_slice(examples[at].1));
        let (input_means, target_means) = (centre(&mut inputs), centre(&mut targets));
        let products = matmul(inputs.t(), inputs.view());
        let scale = |squares: &f32| {
            let deviation = (squares / inputs.nrows() as f32).sqrt();
            if deviation > MIN_DEVIATION { deviation.recip() } else { 0.0 }
        };
        let scales: Vec<f32> = products.diag().iter().map(scale).collect();
        let scaled = |matrix: &Array2<f32>, at: (usize, usize)| f64::from(matrix[at] * scales[at.0]);
        let mut normal = Array2::from_shape_fn(products.dim(), |at| scaled(&products, at) * f64::from(scales[at.1]));
        normal.diag_mut().mapv_inplace(|sum| sum + f64::from(penalty));
        let moments = matmul(inputs.t(), targets.view());
        let moments = Array2::from_shape_fn(moments.dim(), |at| scaled(&moments, at));
        let solved = normal.solvec(&moments).map_err(Error::internal)?;
        let unscaled =
            |target| solved.column(target).iter().zip(&scales).map(|(&it, scale)| it as f32 * scale).collect();
        Ok(Self { input_means, weights: (0..target_means.len()).map(unscaled).collect(), target_means })
    }

    /// A value for each target.
    pub fn predict(&self, input: &[f32]) -> Vec<f32> {
        let centred = || input.iter().zip(&self.input_means).map(|(value, mean)| value - mean);
        let sum = |weights: &[f32]| centred().zip(weights).map(|(value, weight)| value * weight).sum::<f32>();
        self.weights.iter().zip(&self.target_means).map(|(weights, mean)| mean + sum(weights)).collect()
    }
}

/// Takes each column's mean away, and returns the means.
fn centre(matrix: &mut Array2<f32>) -> Vec<f32> {
    let means = mean_row(matrix, 0..matrix.nrows());
    matrix.row_slices_mut().for_each(|row| row.iter_mut().zip(&means).for_each(|(value, mean)| *value -= mean));
    means
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_penalty_of_the_number_of_examples_halves_the_slope_in_any_unit() {
        // The second input is constant, and the targets are 3 + x / 100 and its negative.
        let inputs = [[900.0, 7.0], [1100.0, 7.0]];
        let targets = [[12.0, -12.0], [14.0, -14.0]];
        let examples: Vec<(&[f32], &[f32])> = inputs.iter().zip(&targets).map(|(x, y)| (&x[..], &y[..])).collect();
        let predicted = Ridge::fit(&examples, 2.0).unwrap().predict(&[1200.0, -50.0]);
        assert!((predicted[0] - 14.0).abs() < 1e-4 && (predicted[1] + 14.0).abs() < 1e-4, "{predicted:?}");
    }
}
