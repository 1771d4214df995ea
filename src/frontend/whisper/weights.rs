//! The encoder's weights as the products want them, and their conversion from the published file.

use half::f16;
use safetensors::{Dtype, SafeTensors};
use xxhash_rust::xxh3::Xxh3;

use super::int8::{Panels, pack};
use super::kernels::{Columns, PANEL, PackedLine};
use super::pointwise::{ROTATION_GAIN, Row, butterflies, rotate};
use super::tuning::Tuning;
use super::{ENCODER_LAYERS, ENCODER_WIDTH as WIDTH, POSITIONS};
use crate::error::Fault;
use crate::frontend::MEL_BANDS;

/// Raised when the layout or the conversion changes.
pub const LAYOUT: u32 = 1;
/// Of the encoder's values at half precision, so that a copy saved again by another program still passes.
const CHECKSUM: u64 = 0xb3e5_52c7_7a0b_4da0;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Weights {
    /// One row per tap and band. This small product stays in `f32`.
    pub conv1: [Row; 3 * MEL_BANDS],
    pub conv1_bias: Row,
    /// One part per tap.
    pub conv2: Projection<3>,
    pub positions: [Row; POSITIONS],
    pub layers: [Layer; ENCODER_LAYERS],
}

// SAFETY: `repr(C)` arrays of 4-byte numbers, each a multiple of 64 bytes long: no padding, and all bits are valid.
unsafe impl bytemuck::Zeroable for Weights {}
// SAFETY: as above.
unsafe impl bytemuck::Pod for Weights {}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Layer {
    /// Queries, keys and values.
    pub attention: Projection<3>,
    pub out_proj: Projection<1>,
    pub fc1: Projection<4>,
    pub fc2: [Projection<1>; 4],
}

/// Square matrices that take the same input.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Projection<const PARTS: usize> {
    /// Multiplies the input before it is rotated and rounded: a layer norm's gain, and more precision for the inputs
    /// that have large weights.
    pub input_scale: Row,
    pub parts: [Dense; PARTS],
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Dense {
    lines: [PackedLine; WIDTH / PANEL * WIDTH / 4],
    columns: [Columns; WIDTH / PANEL],
}

impl Dense {
    pub fn panels(&self) -> Panels<'_> {
        Panels { lines: &self.lines, columns: &self.columns }
    }
}

/// An affine map in full precision, with a row of weights per output.
#[derive(Default)]
struct Affine {
    weights: Vec<Row>,
    bias: Vec<f32>,
}

struct Norm {
    gain: Vec<f32>,
    shift: Vec<f32>,
}

impl Weights {
    pub fn convert(&mut self, safetensors: &[u8], tuning: Option<&Tuning>) -> Result<(), Fault> {
        let tensors = SafeTensors::deserialize(safetensors)
            .map_err(|cause| Fault::new(format!("not a whole safetensors file ({cause})")))?;
        let mut source = Source { tensors, tuning, checksum: Xxh3::new() };

        let taps = source.values("conv1.weight", WIDTH * MEL_BANDS * 3)?;
        for (at, row) in self.conv1.iter_mut().enumerate() {
            *row = std::array::from_fn(|output| taps[(output * MEL_BANDS + at % MEL_BANDS) * 3 + at / MEL_BANDS]);
        }
        self.conv1_bias.copy_from_slice(&source.values("conv1.bias", WIDTH)?);
        let taps = source.values("conv2.weight", WIDTH * WIDTH * 3)?;
        let row = |at: usize| std::array::from_fn(|input| taps[(at % WIDTH * WIDTH + input) * 3 + at / WIDTH]);
        let bias = source.values("conv2.bias", WIDTH)?;
        self.conv2.fill(Affine { weights: (0..3 * WIDTH).map(row).collect(), bias }, None);
        self.positions.as_flattened_mut().copy_from_slice(&source.values("embed_positions.weight", POSITIONS * WIDTH)?);

        for (index, layer) in self.layers.iter_mut().enumerate() {
            layer.convert(&mut source, &format!("layers.{index}"))?;
        }
        if source.checksum.digest() != CHECKSUM {
            return Err(Fault::new("the encoder's weights are damaged, or are not those of openai/whisper-base"));
        }
        Ok(())
    }
}

impl Layer {
    fn convert(&mut self, source: &mut Source, name: &str) -> Result<(), Fault> {
        let mut queries = source.affine(&format!("{name}.self_attn.q_proj"), WIDTH)?;
        // Keys have no bias.
        let weights = source.rows(&format!("{name}.self_attn.k_proj.weight"), WIDTH)?;
        let mut keys = Affine { weights, bias: vec![0.0; WIDTH] };
        let values = source.affine(&format!("{name}.self_attn.v_proj"), WIDTH)?;
        // Scores come out in base 2, divided by the root of a head's width.
        queries.rotate_heads(std::f32::consts::LOG2_E / (PANEL as f32).sqrt());
        keys.rotate_heads(1.0);
        let mut all = Affine::default();
        for part in [queries, keys, values] {
            all.weights.extend(part.weights);
            all.bias.extend(part.bias);
        }
        self.attention.fill(all, Some(source.norm(&format!("{name}.self_attn_layer_norm"))?));
        self.out_proj.fill(source.affine(&format!("{name}.self_attn.out_proj"), WIDTH)?, None);

        let norm = source.norm(&format!("{name}.final_layer_norm"))?;
        self.fc1.fill(source.affine(&format!("{name}.fc1"), 4 * WIDTH)?, Some(norm));
        let quarters = source.rows(&format!("{name}.fc2.weight"), 4 * WIDTH)?;
        let mut bias = source.values(&format!("{name}.fc2.bias"), WIDTH)?;
        for (quarter, fc2) in self.fc2.iter_mut().enumerate() {
            let weights = quarters.iter().skip(quarter).step_by(4).copied().collect();
            fc2.fill(Affine { weights, bias: std::mem::take(&mut bias) }, None);
        }
        Ok(())
    }
}

impl Affine {
    /// Turns each head's outputs by a Hadamard matrix. That evens their sizes and leaves query · key as it was.
    fn rotate_heads(&mut self, factor: f32) {
        let turn = |outputs: &mut [f32]| {
            butterflies::<1>(outputs);
            butterflies::<4>(outputs);
            butterflies::<16>(outputs);
            outputs.iter_mut().for_each(|value| *value *= factor / 8.0);
        };
        turn(&mut self.bias);
        for input in 0..WIDTH {
            let mut column: Row = std::array::from_fn(|output| self.weights[output][input]);
            turn(&mut column);
            self.weights.iter_mut().zip(column).for_each(|(row, value)| row[input] = value);
        }
    }
}

impl<const PARTS: usize> Projection<PARTS> {
    /// Outputs past the end of the map's bias have none.
    fn fill(&mut self, Affine { mut weights, mut bias }: Affine, norm: Option<Norm>) {
        bias.resize(weights.len(), 0.0);
        let mut squares = [1e-6; WIDTH];
        for row in &weights {
            squares.iter_mut().zip(row).for_each(|(sum, weight)| *sum += weight * weight);
        }
        let moved = squares.map(|sum: f32| sum.sqrt().sqrt());
        self.input_scale = moved;
        if let Some(Norm { gain, shift }) = norm {
            self.input_scale.iter_mut().zip(gain).for_each(|(input_scale, gain)| *input_scale *= gain);
            for (bias, row) in bias.iter_mut().zip(&weights) {
                *bias += row.iter().zip(&shift).map(|(weight, shift)| weight * shift).sum::<f32>();
            }
        }
        for row in &mut weights {
            row.iter_mut().zip(&moved).for_each(|(weight, moved)| *weight /= moved * ROTATION_GAIN);
            rotate(row);
        }
        let panels = self.parts.iter_mut().flat_map(|dense| dense.lines.chunks_mut(WIDTH / 4).zip(&mut dense.columns));
        for ((lines, columns), (outputs, bias)) in panels.zip(weights.chunks(PANEL).zip(bias.chunks(PANEL))) {
            let transposed: Vec<_> = (0..WIDTH).map(|input| std::array::from_fn(|at| outputs[at][input])).collect();
            *columns = pack(&transposed, lines);
            columns.bias.copy_from_slice(bias);
        }
    }
}

struct Source<'a> {
    tensors: SafeTensors<'a>,
    tuning: Option<&'a Tuning<'a>>,
    /// Of all that has been read, before any tuning.
    checksum: Xxh3,
}

impl Source<'_> {
    fn values(&mut self, name: &str, count: usize) -> Result<Vec<f32>, Fault> {
        let other = |what: &str| Fault::new(format!("not Whisper-base: the encoder's {name} {what}"));
        let found = ["model.encoder", "encoder"].map(|prefix| self.tensors.tensor(&format!("{prefix}.{name}")));
        let tensor = found.into_iter().flatten().next().ok_or_else(|| other("is missing"))?;
        let halves: Vec<f16> = match tensor.dtype() {
            Dtype::F32 => tensor.data().as_chunks().0.iter().map(|b| f16::from_f32(f32::from_le_bytes(*b))).collect(),
            Dtype::F16 => tensor.data().as_chunks().0.iter().map(|bytes| f16::from_le_bytes(*bytes)).collect(),
            kind => return Err(other(&format!("is stored as {kind:?}"))),
        };
        if halves.len() != count {
            return Err(other(&format!("has the shape {:?}", tensor.shape())));
        }
        self.checksum.update(bytemuck::cast_slice(&halves));
        let mut values = half::slice::HalfFloatSliceExt::to_f32_vec(halves.as_slice());
        self.tuning.inspect(|tuning| tuning.apply(name, &mut values));
        Ok(values)
    }

    fn rows(&mut self, name: &str, count: usize) -> Result<Vec<Row>, Fault> {
        Ok(self.values(name, count * WIDTH)?.as_chunks().0.to_vec())
    }

    fn affine(&mut self, name: &str, outputs: usize) -> Result<Affine, Fault> {
        let weights = self.rows(&format!("{name}.weight"), outputs)?;
        Ok(Affine { weights, bias: self.values(&format!("{name}.bias"), outputs)? })
    }

    fn norm(&mut self, name: &str) -> Result<Norm, Fault> {
        let gain = self.values(&format!("{name}.weight"), WIDTH)?;
        Ok(Norm { gain, shift: self.values(&format!("{name}.bias"), WIDTH)? })
    }
}
