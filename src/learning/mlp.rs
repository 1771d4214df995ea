//! A small feed-forward network, trained by AdamW on one thread.

use std::sync::OnceLock;

use fastrand::Rng;
use rten_simd::SimdOp;
use serde::{Deserialize, Serialize};

use super::gemm::{Matrix, PackedMatrix, matmul, matmul_into, vectorised};
use crate::Result;
use crate::progress::Progress;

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
    pub batch: usize,
    /// The peak: the rate rises to it, then falls to zero.
    pub rate: f32,
    pub weight_decay: f32,
    pub input_dropout: f32,
    pub hidden_dropout: f32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Mlp {
    /// Inputs are standardised: `(input - mean) × scale`.
    mean: Vec<f32>,
    scale: Vec<f32>,
    layers: Vec<Layer>,
    #[serde(skip)]
    packed: OnceLock<Vec<PackedMatrix>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Layer {
    weights: Matrix,
    bias: Vec<f32>,
}

impl Layer {
    fn activate(&self, sums: &mut Matrix, rectify: bool) {
        let floor = if rectify { 0.0 } else { f32::NEG_INFINITY };
        for row in sums.iter_rows_mut() {
            row.iter_mut().zip(&self.bias).for_each(|(sum, bias)| *sum = (*sum + bias).max(floor));
        }
    }
}

impl Mlp {
    /// Advances `progress` by one for each example in each epoch.
    pub fn train(examples: &dyn Dataset, config: MlpConfig, seed: u64, progress: &dyn Progress) -> Result<Self> {
        let mut random = Rng::with_seed(seed);
        let mut network = Self::untrained(examples, config.hidden, &mut random);
        let mut moments: Vec<_> = network
            .layers
            .iter()
            .map(|it| (Moments::new(it.weights.data.len()), Moments::new(it.bias.len())))
            .collect();
        let mut order: Vec<u32> = (0..examples.count() as u32).collect();
        let steps = config.epochs * order.len().div_ceil(config.batch);
        let mut step = 0;
        let mut weight_gradient = Vec::new();
        for _ in 0..config.epochs {
            random.shuffle(&mut order);
            for batch in order.chunks(config.batch) {
                step += 1;
                let update = Update::at(step, steps, config.rate, batch.len());
                let mut activations = network.forward_with_dropout(examples, batch, config, &mut random);
                let mut gradient = activations.pop().expect("the outputs");
                for (row, &example) in gradient.iter_rows_mut().zip(batch) {
                    examples.gradient(example as usize, row);
                }
                for (index, input) in activations.iter().enumerate().rev() {
                    let layer = &mut network.layers[index];
                    weight_gradient.resize(layer.weights.data.len(), 0.0);
                    matmul_into(&mut weight_gradient, input.t(), &gradient, 0.0);
                    let bias_gradient = column_sums(&gradient);
                    if index > 0 {
                        gradient = matmul(&gradient, layer.weights.t());
                        let kept = 1.0 / (1.0 - config.hidden_dropout);
                        let pairs = gradient.data.iter_mut().zip(&input.data);
                        pairs.for_each(|(slope, &active)| *slope *= if active > 0.0 { kept } else { 0.0 });
                    }
                    moments[index].0.descend(&mut layer.weights.data, &weight_gradient, update, config.weight_decay);
                    moments[index].1.descend(&mut layer.bias, &bias_gradient, update, 0.0);
                }
                progress.advance(batch.len() as u64)?;
            }
        }
        // Eight significant bits lose nothing measurable and halve the stored model.
        let weights = network.layers.iter_mut().flat_map(|layer| &mut layer.weights.data);
        weights.for_each(|weight| *weight = half::bf16::from_f32(*weight).to_f32());
        Ok(network)
    }

    fn untrained(examples: &dyn Dataset, hidden: &[usize], random: &mut Rng) -> Self {
        let mut sample = Matrix::zeros(examples.count().min(4096), examples.inputs());
        sample.iter_rows_mut().for_each(|row| examples.write_input(random.usize(..examples.count()), row));
        let size = sample.rows.max(1) as f32;
        let mean: Vec<f32> = column_sums(&sample).iter().map(|sum| sum / size).collect();
        for row in sample.iter_rows_mut() {
            row.iter_mut().zip(&mean).for_each(|(value, mean)| *value = (*value - mean).powi(2));
        }
        // The floor keeps a rare indicator from becoming a huge input.
        let scale = column_sums(&sample).iter().map(|sum| 1.0 / (sum / size + 0.003).sqrt()).collect();
        let sizes = [&[examples.inputs()], hidden, &[examples.outputs()]].concat();
        let layers = sizes.windows(2).map(|pair| {
            let bound = (1.0 / pair[0] as f32).sqrt();
            let weights = Matrix::from_fn(pair[0], pair[1], |_, _| (2.0 * random.f32() - 1.0) * bound);
            Layer { weights, bias: vec![0.0; pair[1]] }
        });
        Self { mean, scale, layers: layers.collect(), packed: OnceLock::new() }
    }

    fn standardise(&self, inputs: &mut Matrix) {
        for row in inputs.iter_rows_mut() {
            let terms = row.iter_mut().zip(&self.mean).zip(&self.scale);
            terms.for_each(|((value, mean), scale)| *value = (*value - mean) * scale);
        }
    }

    /// Every layer's input, then the outputs.
    fn forward_with_dropout(
        &self,
        examples: &dyn Dataset,
        batch: &[u32],
        config: MlpConfig,
        random: &mut Rng,
    ) -> Vec<Matrix> {
        let mut inputs = Matrix::zeros(batch.len(), examples.inputs());
        inputs.iter_rows_mut().zip(batch).for_each(|(row, &example)| examples.write_input(example as usize, row));
        self.standardise(&mut inputs);
        let mut activations = vec![inputs];
        for (index, layer) in self.layers.iter().enumerate() {
            let input = &mut activations[index];
            drop_out(&mut input.data, if index == 0 { config.input_dropout } else { config.hidden_dropout }, random);
            let mut sums = matmul(&*input, &layer.weights);
            layer.activate(&mut sums, index + 1 < self.layers.len());
            activations.push(sums);
        }
        activations
    }

    /// A row of outputs for each row of inputs.
    pub fn apply(&self, mut inputs: Matrix) -> Matrix {
        self.standardise(&mut inputs);
        let packed =
            self.packed.get_or_init(|| self.layers.iter().map(|layer| PackedMatrix::new(&layer.weights)).collect());
        self.layers.iter().zip(packed).enumerate().fold(inputs, |input, (index, (layer, weights))| {
            let mut sums = weights.apply(&input);
            layer.activate(&mut sums, index + 1 < self.layers.len());
            sums
        })
    }
}

fn column_sums(matrix: &Matrix) -> Vec<f32> {
    let mut sums = vec![0.0; matrix.cols];
    matrix.iter_rows().for_each(|row| sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value));
    sums
}

fn drop_out(values: &mut [f32], share: f32, random: &mut Rng) {
    if share > 0.0 {
        let mut draws = vec![0; values.len()];
        random.fill(&mut draws);
        let (limit, kept) = ((share * 256.0) as u8, 1.0 / (1.0 - share));
        let pairs = values.iter_mut().zip(&draws);
        vectorised(
            #[inline(always)]
            || pairs.for_each(|(value, &draw)| *value *= if draw < limit { 0.0 } else { kept }),
        );
    }
}

const BETAS: (f32, f32) = (0.9, 0.99);

#[derive(Clone, Copy)]
struct Update {
    rate: f32,
    /// Undoes the moments' start from zero.
    correction: f32,
    per_example: f32,
}

impl Update {
    fn at(step: usize, steps: usize, peak: f32, batch: usize) -> Self {
        let done = step as f32 / (steps + 1) as f32;
        let correction = (1.0 - BETAS.1.powf(step as f32)).sqrt() / (1.0 - BETAS.0.powf(step as f32));
        Self { rate: peak * (20.0 * done).min(1.0 - done), correction, per_example: 1.0 / batch as f32 }
    }
}

struct Moments {
    first: Vec<f32>,
    second: Vec<f32>,
}

impl Moments {
    fn new(size: usize) -> Self {
        Self { first: vec![0.0; size], second: vec![0.0; size] }
    }

    fn descend(&mut self, weights: &mut [f32], gradients: &[f32], update: Update, decay: f32) {
        let (shrink, stride) = (1.0 - update.rate * decay, update.rate * update.correction);
        let terms = weights.iter_mut().zip(gradients).zip(self.first.iter_mut().zip(&mut self.second));
        vectorised(
            #[inline(always)]
            || {
                for ((weight, gradient), (first, second)) in terms {
                    // The offset keeps a dead unit's moments out of the slow subnormal range.
                    let gradient = gradient * update.per_example + 1e-15;
                    *first = BETAS.0 * *first + (1.0 - BETAS.0) * gradient;
                    *second = BETAS.1 * *second + (1.0 - BETAS.1) * gradient * gradient;
                    *weight = *weight * shrink - stride * *first / (second.sqrt() + 1e-8);
                }
            },
        );
    }
}

/// Turns a classifier's outputs into posteriors, none so small that products with it slow down.
pub fn softmax(outputs: &mut [f32]) {
    rten_vecmath::Softmax::new_mut(outputs).dispatch();
    outputs.iter_mut().for_each(|posterior| *posterior = posterior.max(1e-12));
}

/// [`Dataset::gradient`] for the cross-entropy of a classifier.
pub fn cross_entropy_gradient(outputs: &mut [f32], class: usize) {
    softmax(outputs);
    outputs[class] -= 1.0;
}

/// Rows of inputs, each with its class.
pub struct ClassificationSet {
    pub inputs: Matrix,
    pub classes: Vec<usize>,
    pub class_count: usize,
}

impl Dataset for ClassificationSet {
    fn count(&self) -> usize {
        self.classes.len()
    }

    fn inputs(&self) -> usize {
        self.inputs.cols
    }

    fn outputs(&self) -> usize {
        self.class_count
    }

    fn write_input(&self, example: usize, input: &mut [f32]) {
        input.copy_from_slice(self.inputs.row(example));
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
        let inputs = Matrix::from_fn(600, 2, |_, _| 40.0 + 20.0 * random.f32());
        let classes = inputs.iter_rows().map(|point| usize::from((point[0] > 50.0) == (point[1] > 50.0))).collect();
        ClassificationSet { inputs, classes, class_count: 2 }
    }

    #[test]
    fn learns_what_no_line_separates_and_survives_storage() {
        let config = MlpConfig {
            hidden: &[16, 16],
            epochs: 20,
            batch: 32,
            rate: 0.02,
            weight_decay: 0.01,
            input_dropout: 0.0,
            hidden_dropout: 0.1,
        };
        let trained = Mlp::train(&quadrants(1), config, 0, &Silent).unwrap();
        let stored: Mlp = crate::storage::decode(&crate::storage::encode(&trained).unwrap()).unwrap();
        let unseen = quadrants(2);
        let outputs = stored.apply(unseen.inputs.clone());
        assert_eq!(outputs, trained.apply(unseen.inputs));
        let right = outputs.iter_rows().zip(&unseen.classes).filter(|(row, class)| row[**class] > row[1 - **class]);
        assert!(right.count() > 570);
    }
}
