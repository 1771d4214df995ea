//! The AdamW optimiser, with a learning rate that warms up and then falls linearly to zero.

use pulp::Arch;

/// The decay of the first moment, as in Adam's paper.
const BETA1: f32 = 0.9;
/// The decay of the second moment, set by hand.
const BETA2: f32 = 0.99;
const EPSILON: f32 = 1e-8;
/// The rate rises for one part in this many of the steps. Set by hand.
const WARM_UP_PARTS: f32 = 20.0;
/// This offset keeps a dead unit's moments out of the slow subnormal range.
const GRADIENT_OFFSET: f32 = 1e-15;

/// What the updates of all parameters share in one step.
#[derive(Clone, Copy)]
pub struct Step {
    rate: f32,
    bias_correction: f32,
    per_example: f32,
}

impl Step {
    /// Step `number` of `total`, counted from 1.
    pub fn new(number: usize, total: usize, peak_rate: f32, batch_size: usize) -> Self {
        let done = number as f32 / (total + 1) as f32;
        Self {
            rate: peak_rate * (WARM_UP_PARTS * done).min(1.0 - done),
            bias_correction: (1.0 - BETA2.powf(number as f32)).sqrt() / (1.0 - BETA1.powf(number as f32)),
            per_example: 1.0 / batch_size as f32,
        }
    }
}

/// The optimiser's state for one array of parameters.
pub struct AdamW {
    first_moments: Vec<f32>,
    second_moments: Vec<f32>,
    weight_decay: f32,
}

impl AdamW {
    pub fn new(size: usize, weight_decay: f32) -> Self {
        Self { first_moments: vec![0.0; size], second_moments: vec![0.0; size], weight_decay }
    }

    /// `gradients` are sums over the batch.
    pub fn update(&mut self, parameters: &mut [f32], gradients: &[f32], step: Step) {
        let (shrink, stride) = (1.0 - step.rate * self.weight_decay, step.rate * step.bias_correction);
        let moments = self.first_moments.iter_mut().zip(&mut self.second_moments);
        let terms = parameters.iter_mut().zip(gradients).zip(moments);
        Arch::new().dispatch(
            #[inline(always)]
            move || {
                for ((parameter, gradient), (first, second)) in terms {
                    let gradient = gradient * step.per_example + GRADIENT_OFFSET;
                    *first = BETA1 * *first + (1.0 - BETA1) * gradient;
                    *second = BETA2 * *second + (1.0 - BETA2) * gradient * gradient;
                    *parameter = *parameter * shrink - stride * *first / (second.sqrt() + EPSILON);
                }
            },
        );
    }
}
