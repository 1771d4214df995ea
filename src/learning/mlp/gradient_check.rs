//! Compares back-propagation with finite differences. Each dataset's tests write out its loss and call this.

use super::*;

const STEP: f32 = 1e-3;

/// Panics unless every parameter's gradient is that of `loss(example, outputs)`, summed over the examples.
pub fn assert_gradients_match(dataset: &dyn Dataset, loss: impl Fn(usize, &[f64]) -> f64) {
    let config = MlpConfig {
        hidden: &[5, 4],
        epochs: 1,
        batch_size: dataset.count(),
        learning_rate: 0.0,
        weight_decay: 0.0,
        input_dropout: 0.125,
        hidden_dropout: 0.25,
    };
    let batch: Vec<u32> = (0..dataset.count() as u32).collect();
    let mut random = Rng::with_seed(1);
    let mut network = Mlp::untrained(dataset, config.hidden, &mut random);
    // With a bias of 0, a unit whose inputs were all dropped would sit on the rectifier's kink.
    network.layers.iter_mut().flat_map(|layer| &mut layer.bias).for_each(|bias| *bias = 0.1 + 0.2 * random.f32());
    // The same seed drops the same units in every pass.
    let forward = |network: &Mlp| network.forward_with_dropout(dataset, &batch, config, &mut Rng::with_seed(2));
    let total_loss = |network: &Mlp| -> f64 {
        let outputs = forward(network).pop().unwrap().mapv(f64::from);
        outputs.rows().into_iter().enumerate().map(|(example, row)| loss(example, &row.to_vec())).sum()
    };
    let gradients = network.backward(dataset, &batch, forward(&network), config);
    for (index, gradient) in gradients.iter().enumerate() {
        let analytic: Vec<f32> = gradient.weights.iter().chain(&gradient.bias).copied().collect();
        assert!(analytic.iter().any(|slope| slope.abs() > 0.02), "layer {index} has no gradient to check");
        for (parameter, &slope) in analytic.iter().enumerate() {
            let [below, here, above] = [-STEP, 0.0, STEP].map(|change| {
                let mut moved = network.clone();
                let Layer { weights, bias } = &mut moved.layers[index];
                *weights.iter_mut().chain(bias).nth(parameter).unwrap() += change;
                total_loss(&moved)
            });
            // A step to one side may cross a kink.
            let slopes = [(above - below) / 2.0, above - here, here - below].map(|rise| rise as f32 / STEP);
            let agrees = slopes.iter().any(|numeric| (numeric - slope).abs() < 2e-3 + 0.01 * slope.abs());
            assert!(agrees, "layer {index}, parameter {parameter}: {slope} against {slopes:?}");
        }
    }
}

/// The log loss of a logit against a probability.
pub fn binary_cross_entropy(logit: f64, target: f64) -> f64 {
    logit.exp().ln_1p() - target * logit
}
