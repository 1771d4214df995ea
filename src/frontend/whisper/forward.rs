//! One window of a recording on its way through the layers.

use std::ops::Range;

use rayon::prelude::*;

use super::ENCODER_WIDTH;
use super::attention::{HEADS, Head};
use super::int8::{Levels, Write, multiply};
use super::kernels::TILE_ROWS;
use super::pointwise::{Row, gelu, normalise, rotate};
use super::weights::{Dense, Layer, Weights};
use crate::frontend::MEL_BANDS;
use crate::learning::linalg::{Packed, View, pieces, vectorised};

/// The most frames whose rows stay in a core's own cache beside the weights.
const BLOCK: usize = 126;

#[derive(Clone, Copy, PartialEq)]
pub enum Threads {
    One,
    All,
}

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
    levels: [Levels; 2],
    scores: Vec<f32>,
}

impl<'a> Pass<'a> {
    /// Runs the convolutions over log-mel rows.
    pub fn new(weights: &'a Weights, first_convolution: &Packed, bands: &[f32], threads: Threads) -> Self {
        let frames = (bands.len() / MEL_BANDS).div_ceil(2);
        let count = frames.div_ceil(BLOCK).next_multiple_of(threads.count());
        let size = frames.div_ceil(count).next_multiple_of(TILE_ROWS).max(4 * TILE_ROWS);
        let mut blocks: Vec<Block> = pieces(frames, size).map(|frames| Block { frames, ..Block::default() }).collect();
        let padded = [&[0.0; 2 * MEL_BANDS][..], bands, &[0.0; 2 * MEL_BANDS]].concat();
        threads.each(&mut blocks, |(_, block)| block.convolve(weights, first_convolution, &padded));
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
        threads.each(heads, |(index, head)| head.remember(index, &keys, &values));
        threads.each(blocks, |(_, block)| block.attend_and_feed_forward(layer, heads));
    }

    pub fn append_normalised(&self, frames: Range<usize>, output: &mut Vec<f32>) {
        vectorised(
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
    fn convolve(&mut self, weights: &Weights, first_convolution: &Packed, padded: &[f32]) {
        let (first, count) = (self.frames.start, self.frames.len());
        let rows = || vec![[0.0; ENCODER_WIDTH]; count + 1];
        (self.state, self.projected) = (rows(), [rows(), rows(), rows()]);
        // The second convolution has stride 2: frame t hears the first one's frames 2t - 1, 2t and 2t + 1.
        let [between, centres] = &mut self.levels;
        for (levels, parity) in [(&mut *between, 0), (&mut *centres, 1)] {
            let heard = &mut self.projected[0][..count + 1 - parity];
            let taps = &padded[(2 * first + parity) * MEL_BANDS..];
            heard.fill(weights.first_bias);
            let taps = View::strided(heard.len(), 3 * MEL_BANDS, 2 * MEL_BANDS, taps);
            first_convolution.apply_into(heard.as_flattened_mut(), taps, 1.0);
            let inside = 1..=padded.len() / MEL_BANDS - 4;
            for edge in [0, heard.len() - 1] {
                if !inside.contains(&(2 * (first + edge) + parity)) {
                    heard[edge].fill(0.0);
                }
            }
            prepare(heard, Before::Gelu, &weights.second_convolution.emphasis, levels);
        }
        self.projected.iter_mut().chain([&mut self.state]).for_each(|rows| rows.truncate(count));
        let taps = [(&*between, 0), (&*centres, 0), (&*between, 1)];
        for (dense, (levels, shift)) in weights.second_convolution.parts.iter().zip(taps) {
            let out = self.state.as_flattened_mut();
            multiply(levels, shift..count + shift, dense.panels(), out, ENCODER_WIDTH, Write::Add);
        }
        vectorised(
            #[inline(always)]
            || {
                for row in &mut self.state {
                    gelu(row);
                }
            },
        );
    }

    fn project(&mut self, layer: &Layer) {
        let [levels, _] = &mut self.levels;
        prepare(&self.state, Before::Normalise, &layer.attention.emphasis, levels);
        for (dense, out) in layer.attention.parts.iter().zip(&mut self.projected) {
            apply(dense, levels, out, Write::Over);
        }
    }

    fn attend_and_feed_forward(&mut self, layer: &Layer, heads: &[Head]) {
        let ([levels, hidden_levels], [rows, ..]) = (&mut self.levels, &mut self.projected);
        for head in heads {
            head.attend(rows, levels, &mut self.scores);
        }
        prepare(rows, Before::Nothing, &layer.merge.emphasis, levels);
        apply(&layer.merge.parts[0], levels, &mut self.state, Write::Add);

        // A quarter of the hidden units at a time.
        prepare(&self.state, Before::Normalise, &layer.widen.emphasis, levels);
        for (widen, narrow) in layer.widen.parts.iter().zip(&layer.narrow) {
            apply(widen, levels, rows, Write::Over);
            prepare(rows, Before::Gelu, &narrow.emphasis, hidden_levels);
            apply(&narrow.parts[0], hidden_levels, &mut self.state, Write::Add);
        }
    }
}

#[derive(Clone, Copy)]
enum Before {
    Nothing,
    Normalise,
    Gelu,
}

/// Makes rows the left factor for a projection with this emphasis.
fn prepare(rows: &[Row], before: Before, emphasis: &Row, levels: &mut Levels) {
    #[repr(align(64))]
    struct Aligned(Row);

    levels.reset(rows.len(), ENCODER_WIDTH);
    vectorised(
        #[inline(always)]
        || {
            for (index, row) in rows.iter().enumerate() {
                let row = &mut Aligned(*row).0;
                match before {
                    Before::Nothing => {}
                    Before::Normalise => normalise(row),
                    Before::Gelu => gelu(row),
                }
                for (value, emphasis) in row.iter_mut().zip(emphasis) {
                    *value *= emphasis;
                }
                rotate(row);
                levels.set(index, row);
            }
        },
    );
}

fn apply(dense: &Dense, levels: &Levels, out: &mut [Row], write: Write) {
    multiply(levels, 0..out.len(), dense.panels(), out.as_flattened_mut(), ENCODER_WIDTH, write);
}
