//! One window of a recording on its way through the layers.

use std::cell::Cell;

use ndarray::{ArrayView2, ShapeBuilder, aview_mut2};

use super::ENCODER_WIDTH;
use super::attention::{HEADS, Head};
use super::int8::{QuantizedRows, multiply};
use super::kernels::{TILE_ROWS, Write};
use super::pointwise::{GROUP, Row, dispatch, gelu, normalise, rotate, scale};
use super::weights::{Dense, Layer, Weights};
use crate::frontend::{MEL_BANDS, Threads};
use crate::learning::gemm::{PackedMatrix, chunk_ranges};

/// The most frames whose rows stay in a core's own cache beside the weights.
const MAX_BLOCK_FRAMES: usize = 126;

thread_local! {
    /// The buffers of the thread's last pass. New ones would have to be cleared, and are in no cache.
    static SPARE: Cell<(Vec<Block>, [Head; HEADS])> = Cell::default();
}

pub struct Pass<'a> {
    weights: &'a Weights,
    threads: Threads,
    blocks: Vec<Block>,
    heads: [Head; HEADS],
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        SPARE.set((std::mem::take(&mut self.blocks), std::mem::take(&mut self.heads)));
    }
}

/// Consecutive frames. Only attention looks beyond a block.
#[derive(Default)]
struct Block {
    /// The frame of each row of `state` that is in use.
    frames: Vec<usize>,
    state: Vec<Row>,
    /// How many frames it began with. All of them have keys and values.
    heard: usize,
    /// Queries, keys and values. Once used, they serve as scratch space. Each has rows to spare.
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
        let (mut blocks, heads) = SPARE.take();
        blocks.resize_with(frames.div_ceil(size), Block::default);
        blocks.iter_mut().zip(chunk_ranges(frames, size)).for_each(|(block, frames)| block.frames = frames.collect());
        let padded = [&[0.0; 2 * MEL_BANDS][..], bands, &[0.0; 2 * MEL_BANDS]].concat();
        threads.each(&mut blocks, |(_, block)| block.convolve(weights, conv1, &padded));
        Self { weights, threads, blocks, heads }
    }

    /// Layers are counted from 0 here. The last one goes on only with the frames for which `is_given`.
    pub fn apply_layer(&mut self, index: usize, is_given: Option<&[bool]>) {
        let Self { weights, threads, blocks, heads } = self;
        let layer = &weights.layers[index];
        threads.each(blocks, |(_, block)| {
            if index == 0 {
                let positions = weights.positions[block.frames[0]..].as_flattened();
                block.state[..block.heard]
                    .as_flattened_mut()
                    .iter_mut()
                    .zip(positions)
                    .for_each(|(value, place)| *value += place);
            }
            block.project(layer, is_given);
        });
        let [keys, values] = [1, 2]
            .map(|part| blocks.iter().flat_map(|block| &block.projected[part][..block.heard]).collect::<Vec<&Row>>());
        threads.each(heads, |(index, head)| head.set_keys_and_values(index, &keys, &values));
        threads.each(blocks, |(_, block)| block.attend_and_feed_forward(layer, heads));
    }

    /// Hands over each frame for which `is_given`, layer-normalised.
    pub fn give_normalised(&self, is_given: &[bool], give: &mut dyn FnMut(usize, &Row)) {
        dispatch(
            #[inline(always)]
            || {
                let mut normalised = [[0.0; ENCODER_WIDTH]];
                for block in &self.blocks {
                    for (row, &frame) in block.frames.iter().enumerate().filter(|(_, frame)| is_given[**frame]) {
                        normalise(&block.state[row..=row], &mut normalised);
                        give(frame, &normalised[0]);
                    }
                }
            },
        );
    }
}

impl Block {
    /// `padded` has two rows of zeros at each end.
    fn convolve(&mut self, weights: &Weights, conv1: &PackedMatrix, padded: &[f32]) {
        let (first, count) = (self.frames[0], self.frames.len());
        self.heard = count;
        for rows in self.projected.iter_mut().chain([&mut self.state]) {
            rows.resize(rows.len().max(count + 1), [0.0; ENCODER_WIDTH]);
        }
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
        let taps = [(&*between, 0, Write::Over), (&*centres, 0, Write::Add), (&*between, 1, Write::Add)];
        for (dense, (quantized, shift, write)) in weights.conv2.parts.iter().zip(taps) {
            let out = self.projected[0].as_flattened_mut();
            multiply(quantized, shift..count + shift, dense.panels(), out, ENCODER_WIDTH, write);
        }
        dispatch(
            #[inline(always)]
            || {
                for (row, out) in self.state[..count].iter_mut().enumerate() {
                    gelu(&self.projected[0][row], out);
                }
            },
        );
    }

    fn project(&mut self, layer: &Layer, is_given: Option<&[bool]>) {
        let ([quantized, _], [queries, keys, values]) = (&mut self.quantized, &mut self.projected);
        let [to_queries, to_keys, to_values] = &layer.attention.parts;
        quantize(&self.state[..self.heard], Preprocessing::Normalise, &layer.attention.input_scale, quantized);
        apply(to_keys, quantized, &mut keys[..self.heard], Write::Over);
        apply(to_values, quantized, &mut values[..self.heard], Write::Over);
        if let Some(is_given) = is_given {
            let first = self.frames[0];
            self.frames.retain(|&frame| is_given[frame]);
            for (row, frame) in self.frames.iter().enumerate().filter(|&(row, frame)| row != frame - first) {
                self.state[row] = self.state[frame - first];
                quantized.copy_row(frame - first, row);
            }
        }
        apply(to_queries, quantized, &mut queries[..self.frames.len()], Write::Over);
    }

    fn attend_and_feed_forward(&mut self, layer: &Layer, heads: &[Head]) {
        let [quantized, hidden] = &mut self.quantized;
        let (state, rows) = (&mut self.state[..self.frames.len()], &mut self.projected[0][..self.frames.len()]);
        for head in heads {
            head.attend(rows, quantized, &mut self.scores);
        }
        quantize(rows, Preprocessing::None, &layer.out_proj.input_scale, quantized);
        apply(&layer.out_proj.parts[0], quantized, state, Write::Add);

        // A quarter of the hidden units at a time.
        quantize(state, Preprocessing::Normalise, &layer.fc1.input_scale, quantized);
        for (fc1, fc2) in layer.fc1.parts.iter().zip(&layer.fc2) {
            apply(fc1, quantized, rows, Write::Over);
            quantize(rows, Preprocessing::Gelu, &fc2.input_scale, hidden);
            apply(&fc2.parts[0], hidden, state, Write::Add);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Preprocessing {
    None,
    Normalise,
    Gelu,
}

/// Makes rows the 8-bit left factor for a projection with this input scale.
fn quantize(rows: &[Row], preprocessing: Preprocessing, input_scale: &Row, quantized: &mut QuantizedRows) {
    #[repr(align(64))]
    struct Aligned([Row; GROUP]);

    quantized.reset(rows.len(), ENCODER_WIDTH);
    dispatch(
        #[inline(always)]
        || {
            let Aligned(group) = &mut Aligned([[0.0; ENCODER_WIDTH]; GROUP]);
            for (index, rows) in rows.chunks(GROUP).enumerate() {
                if preprocessing == Preprocessing::Normalise {
                    normalise(rows, group);
                }
                for (row, out) in group[..rows.len()].iter_mut().enumerate() {
                    match preprocessing {
                        Preprocessing::None => *out = rows[row],
                        Preprocessing::Normalise => {}
                        Preprocessing::Gelu => gelu(&rows[row], out),
                    }
                    scale(out, input_scale);
                    rotate(out);
                }
                quantized.quantize(index * GROUP, group[..rows.len()].iter());
            }
        },
    );
}

fn apply(dense: &Dense, quantized: &QuantizedRows, out: &mut [Row], write: Write) {
    multiply(quantized, 0..out.len(), dense.panels(), out.as_flattened_mut(), ENCODER_WIDTH, write);
}
