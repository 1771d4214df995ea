//! One window of a recording on its way through the layers.

use std::ops::Range;

use ndarray::{ArrayView2, ShapeBuilder, aview_mut2};
use rayon::prelude::*;

use super::ENCODER_WIDTH;
use super::attention::{HEADS, Head};
use super::int8::{QuantizedRows, Write, multiply};
use super::kernels::TILE_ROWS;
use super::pointwise::{Row, dispatch, gelu, normalise, rotate};
use super::weights::{Dense, Layer, Weights};
use crate::frontend::{MEL_BANDS, Threads};
use crate::learning::gemm::{PackedMatrix, chunk_ranges};

/// The most frames whose rows stay in a core's own cache beside the weights.
const MAX_BLOCK_FRAMES: usize = 126;

impl Threads {
    fn count(self) -> usize {
        if self == Self::One { 1 } else { rayon::current_num_threads() }
    }

    fn each<T: Send>(self, items: &mut [T], work: impl Fn((usize, &mut T)) + Sync + Send) {
        match self {
            Self::One => items.iter_mut().enumerate().for_each(work),
            Self::All => items.par_iter_mut().enumerate().for_each(work),
        }
    }
}

pub struct Pass<'a> {
    weights: &'a Weights,
    threads: Threads,
    blocks: Vec<Block>,
    heads: [Head; HEADS],
}

/// Consecutive frames. Only attention looks beyond a block.
#[derive(Default)]
struct Block {
    frames: Range<usize>,
    state: Vec<Row>,
    /// Queries, keys and values. Once used, they serve as scratch space.
    projected: [Vec<Row>; 3],
    quantized: [QuantizedRows; 2],
    scores: Vec<f32>,
}

impl<'a> Pass<'a> {
    /// Runs the convolutions over log-mel rows.
    pub fn new(weights: &'a Weights, conv1: &PackedMatrix, bands: &[f32], threads: Threads) -> Self {
        let frames = (bands.len() / MEL_BANDS).div_ceil(2);
        let count = frames.div_ceil(MAX_BLOCK_FRAMES).next_multiple_of(threads.count());
        let size = frames.div_ceil(count).next_multiple_of(TILE_ROWS).max(4 * TILE_ROWS);
        let mut blocks: Vec<Block> =
            chunk_ranges(frames, size).map(|frames| Block { frames, ..Block::default() }).collect();
        let padded = [&[0.0; 2 * MEL_BANDS][..], bands, &[0.0; 2 * MEL_BANDS]].concat();
        threads.each(&mut blocks, |(_, block)| block.convolve(weights, conv1, &padded));
        Self { weights, threads, blocks, heads: Default::default() }
    }

    /// Layers are counted from 0 here.
    pub fn apply_layer(&mut self, index: usize) {
        let Self { weights, threads, blocks, heads } = self;
        let layer = &weights.layers[index];
        threads.each(blocks, |(_, block)| {
            if index == 0 {
                let positions = weights.positions[block.frames.clone()].as_flattened();
                block.state.as_flattened_mut().iter_mut().zip(positions).for_each(|(value, place)| *value += place);
            }
            block.project(layer);
        });
        let [keys, values] =
            [1, 2].map(|part| blocks.iter().flat_map(|block| &block.projected[part]).collect::<Vec<&Row>>());
        threads.each(heads, |(index, head)| head.set_keys_and_values(index, &keys, &values));
        threads.each(blocks, |(_, block)| block.attend_and_feed_forward(layer, heads));
    }

    pub fn append_normalised(&self, frames: Range<usize>, output: &mut Vec<f32>) {
        dispatch(
            #[inline(always)]
            || {
                for row in self.blocks.iter().flat_map(|block| &block.state).take(frames.end).skip(frames.start) {
                    let mut row = *row;
                    normalise(&mut row);
                    output.extend_from_slice(&row);
                }
            },
        );
    }
}

impl Block {
    /// `padded` has two rows of zeros at each end.
    fn convolve(&mut self, weights: &Weights, conv1: &PackedMatrix, padded: &[f32]) {
        let (first, count) = (self.frames.start, self.frames.len());
        let rows = || vec![[0.0; ENCODER_WIDTH]; count + 1];
        (self.state, self.projected) = (rows(), [rows(), rows(), rows()]);
        // The second convolution has stride 2: frame t reads the first one's frames 2t - 1, 2t and 2t + 1.
        let [between, centres] = &mut self.quantized;
        for (quantized, parity) in [(&mut *between, 0), (&mut *centres, 1)] {
            let context = &mut self.projected[0][..count + 1 - parity];
            let taps = &padded[(2 * first + parity) * MEL_BANDS..];
            context.fill(weights.conv1_bias);
            // Overlapping rows stack each frame with its neighbours.
            let shape = (context.len(), 3 * MEL_BANDS).strides((2 * MEL_BANDS, 1));
            let taps = ArrayView2::from_shape(shape, taps).expect("the padding covers the last frame's taps");
            conv1.add_product(taps, aview_mut2(context));
            let inside = 1..=padded.len() / MEL_BANDS - 4;
            for edge in [0, context.len() - 1] {
                if !inside.contains(&(2 * (first + edge) + parity)) {
                    context[edge].fill(0.0);
                }
            }
            quantize(context, Preprocessing::Gelu, &weights.conv2.input_scale, quantized);
        }
        self.projected.iter_mut().chain([&mut self.state]).for_each(|rows| rows.truncate(count));
        let taps = [(&*between, 0), (&*centres, 0), (&*between, 1)];
        for (dense, (quantized, shift)) in weights.conv2.parts.iter().zip(taps) {
            let out = self.state.as_flattened_mut();
            multiply(quantized, shift..count + shift, dense.panels(), out, ENCODER_WIDTH, Write::Add);
        }
        dispatch(
            #[inline(always)]
            || {
                for row in &mut self.state {
                    gelu(row);
                }
            },
        );
    }

    fn project(&mut self, layer: &Layer) {
        let [quantized, _] = &mut self.quantized;
        quantize(&self.state, Preprocessing::Normalise, &layer.attention.input_scale, quantized);
        for (dense, out) in layer.attention.parts.iter().zip(&mut self.projected) {
            apply(dense, quantized, out, Write::Over);
        }
    }

    fn attend_and_feed_forward(&mut self, layer: &Layer, heads: &[Head]) {
        let ([quantized, hidden], [rows, ..]) = (&mut self.quantized, &mut self.projected);
        for head in heads {
            head.attend(rows, quantized, &mut self.scores);
        }
        quantize(rows, Preprocessing::None, &layer.out_proj.input_scale, quantized);
        apply(&layer.out_proj.parts[0], quantized, &mut self.state, Write::Add);

        // A quarter of the hidden units at a time.
        quantize(&self.state, Preprocessing::Normalise, &layer.fc1.input_scale, quantized);
        for (fc1, fc2) in layer.fc1.parts.iter().zip(&layer.fc2) {
            apply(fc1, quantized, rows, Write::Over);
            quantize(rows, Preprocessing::Gelu, &fc2.input_scale, hidden);
            apply(&fc2.parts[0], hidden, &mut self.state, Write::Add);
        }
    }
}

#[derive(Clone, Copy)]
enum Preprocessing {
    None,
    Normalise,
    Gelu,
}

/// Makes rows the 8-bit left factor for a projection with this input scale.
fn quantize(rows: &[Row], preprocessing: Preprocessing, input_scale: &Row, quantized: &mut QuantizedRows) {
    #[repr(align(64))]
    struct Aligned(Row);

    quantized.reset(rows.len(), ENCODER_WIDTH);
    dispatch(
        #[inline(always)]
        || {
            for (index, row) in rows.iter().enumerate() {
                let row = &mut Aligned(*row).0;
                match preprocessing {
                    Preprocessing::None => {}
                    Preprocessing::Normalise => normalise(row),
                    Preprocessing::Gelu => gelu(row),
                }
                for (value, input_scale) in row.iter_mut().zip(input_scale) {
                    *value *= input_scale;
                }
                rotate(row);
                quantized.quantize(index, row);
            }
        },
    );
}

fn apply(dense: &Dense, quantized: &QuantizedRows, out: &mut [Row], write: Write) {
    multiply(quantized, 0..out.len(), dense.panels(), out.as_flattened_mut(), ENCODER_WIDTH, write);
}
