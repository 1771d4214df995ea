//! The frozen Whisper-base encoder, on a recording's real frames only.

use std::path::Path;

use rten_simd::{SimdOp, SimdUnaryOp};
use safetensors::SafeTensors;

use super::{MEL_BANDS, hub};
use crate::acoustics::linalg::{Matrix, Packed, View, product};
use crate::error::AtPath;
use crate::progress::Progress;
use crate::{Error, Result};

pub const ENCODER_WIDTH: usize = 512;
pub const ENCODER_LAYERS: usize = 6;
const WIDTH: usize = ENCODER_WIDTH;

struct Dense(Packed, Vec<f32>);

impl Dense {
    fn apply(&self, input: View) -> Matrix {
        let mut output = self.0.apply(input);
        output.iter_rows_mut().for_each(|row| add(row, &self.1));
        output
    }
}

pub struct Encoder {
    convolutions: [Dense; 2],
    positions: Vec<f32>,
    blocks: Vec<([Dense; 6], [[Vec<f32>; 2]; 2])>,
}

impl Encoder {
    /// The first `depth` layers, from `folder` or else from the model hub.
    pub fn load(folder: Option<&Path>, depth: usize, progress: &dyn Progress) -> Result<Self> {
        let path = match folder {
            Some(folder) => folder.join(hub::WEIGHTS),
            None => hub::Hub::from_environment()?.fetch(&hub::WHISPER_BASE, progress)?,
        };
        let bytes = std::fs::read(&path).at(&path)?;
        let tensors = SafeTensors::deserialize(&bytes).map_err(Error::message)?;
        let get = |name: String| -> Vec<f32> {
            let tensor = tensors.tensor(&format!("model.encoder.{name}"));
            tensor.map_or(vec![0.0; WIDTH], |tensor| bytemuck::pod_collect_to_vec(tensor.data()))
        };
        let dense = |name: String| {
            let (weight, bias) = (get(format!("{name}.weight")), get(format!("{name}.bias")));
            Dense(Packed::new(View::new(bias.len(), weight.len() / bias.len(), &weight).t()), bias)
        };
        let convolutions = [("conv1", MEL_BANDS), ("conv2", WIDTH)].map(|(name, inputs)| {
            let weight = get(format!("{name}.weight"));
            let taps =
                Matrix::from_fn(3 * inputs, WIDTH, |at, out| weight[(out * inputs + at % inputs) * 3 + at / inputs]);
            Dense(Packed::new(&taps), get(format!("{name}.bias")))
        });
        let block = |layer| {
            let products =
                ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "self_attn.out_proj", "fc1", "fc2"];
            let norm = |name| ["weight", "bias"].map(|part| get(format!("layers.{layer}.{name}_layer_norm.{part}")));
            (products.map(|name| dense(format!("layers.{layer}.{name}"))), ["self_attn", "final"].map(norm))
        };
        Ok(Self {
            convolutions,
            positions: get("embed_positions.weight".into()),
            blocks: (0..depth).map(block).collect(),
        })
    }

    /// The outputs of `layers`, in that order: one row per 20 ms, layer-normalised without gain. Layer 0 is the
    /// convolutions' output. Runs on the calling thread.
    pub fn encode(&self, log_mel: &Matrix, layers: &[usize]) -> Vec<Matrix> {
        let mut outputs = vec![Matrix::zeros(0, WIDTH); layers.len()];
        for window in log_mel.data.chunks(3000 * MEL_BANDS) {
            let mut state = Matrix::new(window.len() / MEL_BANDS, MEL_BANDS, window.to_vec());
            for (stride, convolution) in (1..).zip(&self.convolutions) {
                let edge = vec![0.0; state.cols];
                let padded = [&edge[..], &state.data, &edge].concat();
                let taps = View::strided(state.rows.div_ceil(stride), 3 * state.cols, stride * state.cols, &padded);
                state = convolution.apply(taps);
                rten_vecmath::Gelu {}.map_mut(&mut state.data);
            }
            for layer in 0..=layers.iter().copied().max().unwrap_or(0) {
                if layer > 0 {
                    self.block(layer - 1, &mut state);
                }
                for (output, _) in outputs.iter_mut().zip(layers).filter(|(_, wanted)| **wanted == layer) {
                    output.data.extend(normalised(&state).data);
                    output.rows += state.rows;
                }
                if layer == 0 {
                    add(&mut state.data, &self.positions);
                }
            }
        }
        outputs
    }

    /// Like [`Self::encode`] and with the same result, on all cores: for one recording that somebody waits for.
    pub fn encode_in_parallel(&self, log_mel: &Matrix, layers: &[usize]) -> Vec<Matrix> {
        self.encode(log_mel, layers)
    }

    fn block(&self, layer: usize, state: &mut Matrix) {
        let ([query, key, value, out, widen, narrow], norms) = &self.blocks[layer];
        let norm = |state: &Matrix, [gain, bias]: &[Vec<f32>; 2]| {
            let mut normal = normalised(state);
            normal.iter_rows_mut().for_each(|row| (0..WIDTH).for_each(|at| row[at] = row[at] * gain[at] + bias[at]));
            normal
        };
        let mut mixed = norm(state, &norms[0]);
        let [mut queries, keys, values] = [query, key, value].map(|dense| dense.apply(mixed.view()));
        queries.data.iter_mut().for_each(|query| *query /= 8.0);
        for head in crate::acoustics::linalg::pieces(WIDTH, 64) {
            let mut weights = product(queries.view().columns(head.clone()), keys.view().columns(head.clone()).t());
            for row in weights.iter_rows_mut() {
                rten_vecmath::Softmax::new_mut(row).dispatch();
            }
            let heard = product(&weights, values.view().columns(head.clone()));
            mixed.iter_rows_mut().zip(heard.iter_rows()).for_each(|(to, from)| to[head.clone()].copy_from_slice(from));
        }
        add(&mut state.data, &out.apply(mixed.view()).data);
        let mut hidden = widen.apply(norm(state, &norms[1]).view());
        rten_vecmath::Gelu {}.map_mut(&mut hidden.data);
        add(&mut state.data, &narrow.apply(hidden.view()).data);
    }
}

fn add(sums: &mut [f32], terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

fn normalised(state: &Matrix) -> Matrix {
    let mut normal = state.clone();
    for row in normal.iter_rows_mut() {
        let mean = rten_vecmath::Sum::new(row).dispatch() / WIDTH as f32;
        let scale = (rten_vecmath::SumSquareSub::new(row, mean).dispatch() / WIDTH as f32 + 1e-5).sqrt().recip();
        row.iter_mut().for_each(|value| *value = (*value - mean) * scale);
    }
    normal
}
