//! A small feed-forward network, trained by AdamW on one thread.

mod adamw;
#[cfg(test)]
pub mod gradient_check;
mod stored;

use std::sync::OnceLock;

use fastrand::Rng;
use ndarray::Array2;
use pulp::Arch;
use rten_simd::SimdOp;
use serde::{Deserialize, Serialize};

use self::adamw::{AdamW, Step};
use super::gemm::{PackedMatrix, matmul};
use super::rows::{RowSlices, from_rows};
use crate::Result;
use crate::progress::Progress;

/// The inputs' means and variances are estimated from at most this many examples.
const MAX_STANDARDISATION_EXAMPLES: usize = 4096;
/// Added to each input's variance, so that a rare indicator does not become a huge input. Set by hand.
const VARIANCE_FLOOR: f32 = 0.003;
/// Products with a smaller posterior would reach the slow subnormal range.
const MIN_POSTERIOR: f32 = 1e-12;

/// What a network learns from.
pub trait Dataset {
    fn count(&self) -> usize;
    fn inputs(&self) -> usize;
    fn outputs(&self) -> usize;
    fn write_input(&self, example: usize, input: &mut [f32]);
    /// Replaces the network's outputs by the gradient of the example's loss with respect to them.
    fn gradient(&self, example: usize, outputs: &mut [f32]);
}

#[derive(Debug, Clone, Copy)]
pub struct MlpConfig {
    /// The sizes of the hidden layers.
    pub hidden: &'static [usize],
    pub epochs: usize,
    pub batch_size: usize,
    /// The rate rises to this peak, then falls to zero.
    pub learning_rate: f32,
    pub weight_decay: f32,
    pub input_dropout: f32,
    pub hidden_dropout: f32,
}

/// A multilayer perceptron with rectified hidden units.
#[derive(Clone, Serialize, Deserialize)]
pub struct Mlp {
    /// Inputs are standardised: `(input - mean) × scale`.
    mean: Vec<f32>,
    scale: Vec<f32>,
    layers: Vec<Layer>,
    #[serde(skip)]
    packed: OnceLock<Vec<PackedMatrix>>,
}

/// A layer's parameters, or their gradients.
#[derive(Clone, Serialize, Deserialize)]
struct Layer {
    /// There is a row per input and a column per output.
    #[serde(with = "stored")]
    weights: Array2<f32>,
    bias: Vec<f32>,
}

impl Layer {
    fn random(inputs: usize, outputs: usize, random: &mut Rng) -> Self {
        let bound = (1.0 / inputs as f32).sqrt();
        let weights = Array2::from_shape_simple_fn((inputs, outputs), || (2.0 * random.f32() - 1.0) * bound);
        Self { weights, bias: vec![0.0; outputs] }
    }
}

impl Mlp {
    /// Advances `progress` by one for each example in each epoch.
    pub fn train(dataset: &dyn Dataset, config: MlpConfig, seed: u64, progress: &dyn Progress) -> Result<Self> {
        let mut random = Rng::with_seed(seed);
        let mut network = Self::untrained(dataset, config.hidden, &mut random);
        let optimisers_of =
            |layer: &Layer| [AdamW::new(layer.weights.len(), config.weight_decay), AdamW::new(layer.bias.len(), 0.0)];
        let mut optimisers: Vec<_> = network.layers.iter().map(optimisers_of).collect();
        let mut order: Vec<u32> = (0..dataset.count() as u32).collect();
        let total_steps = config.epochs * order.len().div_ceil(config.batch_size);
        let mut steps_taken = 0;
        for _ in 0..config.epochs {
            random.shuffle(&mut order);
            for batch in order.chunks(config.batch_size) {
                steps_taken += 1;
                let step = Step::new(steps_taken, total_steps, config.learning_rate, batch.len());
                let activations = network.forward_with_dropout(dataset, batch, config, &mut random);
                let gradients = network.backward(dataset, batch, activations, config);
                for (layer, gradient, [weights, bias]) in
                    itertools::izip!(&mut network.layers, gradients, &mut optimisers)
                {
                    weights.update(layer.weights.values_mut(), gradient.weights.values(), step);
                    bias.update(&mut layer.bias, &gradient.bias, step);
                }
                progress.advance(batch.len() as u64)?;
            }
        }
        // Eight significant bits lose nothing measurable and halve the stored model.
        for layer in &mut network.layers {
            layer.weights.mapv_inplace(|weight| half::bf16::from_f32(weight).to_f32());
        }
        Ok(network)
    }

    /// A network that was trained elsewhere, from each layer's weights, with a row per output, and its bias.
    pub fn from_layers(layers: impl IntoIterator<Item = (Array2<f32>, Vec<f32>)>) -> Self {
        let layers: Vec<Layer> =
            layers.into_iter().map(|(weights, bias)| Layer { weights: weights.reversed_axes(), bias }).collect();
        let inputs = layers.first().map_or(0, |layer| layer.weights.nrows());
        Self { mean: vec![0.0; inputs], scale: vec![1.0; inputs], layers, packed: OnceLock::new() }
    }

    /// A row of outputs for each row of inputs.
    pub fn apply(&self, mut inputs: Array2<f32>) -> Array2<f32> {
        self.standardise(&mut inputs);
        let pack = || self.layers.iter().map(|layer| PackedMatrix::new(layer.weights.view())).collect();
        let mut activations = inputs;
        for (index, weights) in self.packed.get_or_init(pack).iter().enumerate() {
            activations = self.activate(index, weights.apply(activations.view()));
        }
        activations
    }

    fn untrained(dataset: &dyn Dataset, hidden: &[usize], random: &mut Rng) -> Self {
        let sample_size = dataset.count().min(MAX_STANDARDISATION_EXAMPLES);
        let draw = |_, row: &mut [f32]| dataset.write_input(random.usize(..dataset.count()), row);
        let mut sample = from_rows(sample_size, dataset.inputs(), draw);
        let count = sample_size.max(1) as f32;
        let mean: Vec<f32> = column_sums(&sample).iter().map(|sum| sum / count).collect();
        for row in sample.row_slices_mut() {
            row.iter_mut().zip(&mean).for_each(|(value, mean)| *value = (*value - mean).powi(2));
        }
        let scale = column_sums(&sample).iter().map(|sum| 1.0 / (sum / count + VARIANCE_FLOOR).sqrt()).collect();
        let sizes = [&[dataset.inputs()], hidden, &[dataset.outputs()]].concat();
        let layers = sizes.windows(2).map(|pair| Layer::random(pair[0], pair[1], random)).collect();
        Self { mean, scale, layers, packed: OnceLock::new() }
    }

    fn standardise(&self, inputs: &mut Array2<f32>) {
        for row in inputs.row_slices_mut() {
            let terms = row.iter_mut().zip(&self.mean).zip(&self.scale);
            terms.for_each(|((value, mean), scale)| *value = (*value - mean) * scale);
        }
    }

    /// Adds a layer's bias to its weighted sums, and rectifies them unless it is the last layer.
    fn activate(&self, layer: usize, mut sums: Array2<f32>) -> Array2<f32> {
        let floor = if layer + 1 < self.layers.len() { 0.0 } else { f32::NEG_INFINITY };
        for row in sums.row_slices_mut() {
            row.iter_mut().zip(&self.layers[layer].bias).for_each(|(sum, bias)| *sum = (*sum + bias).max(floor));
        }
        sums
    }

    /// Returns every layer's input, then the outputs.
    fn forward_with_dropout(
        &self,
        dataset: &dyn Dataset,
        batch: &[u32],
        config: MlpConfig,
        random: &mut Rng,
    ) -> Vec<Array2<f32>> {
        let mut inputs =
            from_rows(batch.len(), dataset.inputs(), |at, row| dataset.write_input(batch[at] as usize, row));
        self.standardise(&mut inputs);
        let mut activations = vec![inputs];
        for (index, layer) in self.layers.iter().enumerate() {
            let dropout = if index == 0 { config.input_dropout } else { config.hidden_dropout };
            drop_out(activations[index].values_mut(), dropout, random);
            let sums = matmul(activations[index].view(), layer.weights.view());
            activations.push(self.activate(index, sums));
        }
        activations
    }

    /// Returns each layer's gradients, summed over the batch.
    fn backward(
        &self,
        dataset: &dyn Dataset,
        batch: &[u32],
        mut activations: Vec<Array2<f32>>,
        config: MlpConfig,
    ) -> Vec<Layer> {
        let mut deltas = activations.pop().expect("the last activations are the outputs");
        for (outputs, &example) in deltas.row_slices_mut().zip(batch) {
            dataset.gradient(example as usize, outputs);
        }
        let dropout_gain = 1.0 / (1.0 - config.hidden_dropout);
        let mut gradients = Vec::new();
        for (index, inputs) in activations.iter().enumerate().rev() {
            gradients.push(Layer { weights: matmul(inputs.t(), deltas.view()), bias: column_sums(&deltas) });
            if index > 0 {
                deltas = matmul(deltas.view(), self.layers[index].weights.t());
                deltas.zip_mut_with(inputs, |delta, &input| *delta *= if input > 0.0 { dropout_gain } else { 0.0 });
            }
        }
        gradients.reverse();
        gradients
    }
}

/// Adds the rows in their order. `ndarray`'s own sum chooses its order by the shape, and so rounds otherwise.
fn column_sums(matrix: &Array2<f32>) -> Vec<f32> {
    let mut sums = vec![0.0; matrix.ncols()];
    matrix.row_slices().for_each(|row| sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value));
    sums
}

fn drop_out(values: &mut [f32], share: f32, random: &mut Rng) {
    if share > 0.0 {
        let mut draws = vec![0; values.len()];
        random.fill(&mut draws);
        let (limit, gain) = ((share * 256.0) as u8, 1.0 / (1.0 - share));
        let pairs = values.iter_mut().zip(&draws);
        Arch::new().dispatch(
            #[inline(always)]
            move || pairs.for_each(|(value, &draw)| *value *= if draw < limit { 0.0 } else { gain }),
        );
    }
}

/// Turns a classifier's logits into posteriors.
pub fn softmax(outputs: &mut [f32]) {
    rten_vecmath::Softmax::new_mut(outputs).dispatch();
    outputs.iter_mut().for_each(|posterior| *posterior = posterior.max(MIN_POSTERIOR));
}

/// [`Dataset::gradient`] for the cross-entropy of a classifier.
pub fn cross_entropy_gradient(outputs: &mut [f32], class: usize) {
    softmax(outputs);
    outputs[class] -= 1.0;
}

/// Rows of inputs, each with its class.
pub struct ClassificationSet {
    pub inputs: Array2<f32>,
    pub classes: Vec<usize>,
    pub class_count: usize,
}

impl Dataset for ClassificationSet {
    fn count(&self) -> usize {
        self.classes.len()
    }

    fn inputs(&self) -> usize {
        self.inputs.ncols()
    }

    fn outputs(&self) -> usize {
        self.class_count
    }

    fn write_input(&self, example: usize, input: &mut [f32]) {
        input.copy_from_slice(self.inputs.row_slice(example));
    }

    fn gradient(&self, example: usize, outputs: &mut [f32]) {
        cross_entropy_gradient(outputs, self.classes[example]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::progress::Silent;

    /// Points far from the origin, classed by whether their coordinates agree in sign about the centre.
    fn quadrants(seed: u64) -> ClassificationSet {
        let mut random = Rng::with_seed(seed);
        let inputs = Array2::from_shape_simple_fn((600, 2), || 40.0 + 20.0 * random.f32());
        let classes = inputs.row_slices().map(|point| usize::from((point[0] > 50.0) == (point[1] > 50.0))).collect();
        ClassificationSet { inputs, classes, class_count: 2 }
    }

    #[test]
    fn gradients_equal_finite_differences_of_the_cross_entropy() {
        let mut random = Rng::with_seed(3);
        let inputs = Array2::from_shape_simple_fn((7, 3), || random.f32());
        let dataset = ClassificationSet { inputs, classes: vec![0, 1, 2, 2, 1, 0, 0], class_count: 3 };
        gradient_check::assert_gradients_match(&dataset, |example, logits| {
            logits.iter().map(|logit| logit.exp()).sum::<f64>().ln() - logits[dataset.classes[example]]
        });
    }

    #[test]
    fn learns_what_no_line_separates_and_survives_storage() {
        let config = MlpConfig {
            hidden: &[16, 16],
            epochs: 20,
            batch_size: 32,
            learning_rate: 0.02,
            weight_decay: 0.01,
            input_dropout: 0.0,
            hidden_dropout: 0.1,
        };
        let trained = Mlp::train(&quadrants(1), config, 0, &Silent).unwrap();
        let stored: Mlp = crate::storage::decode(&crate::storage::encode(&trained).unwrap()).unwrap();
        let unseen = quadrants(2);
        let outputs = stored.apply(unseen.inputs.clone());
        assert_eq!(outputs, trained.apply(unseen.inputs));
        let right = outputs.row_slices().zip(&unseen.classes).filter(|(row, class)| row[**class] > row[1 - **class]);
        assert!(right.count() > 570);
    }
}
