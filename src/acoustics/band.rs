//! Roughly where in a long prompt the reader is at each moment, so that a search need not try every unit at every frame.
//!
//! A coarse search comes first. It has one state for each phone, takes two frames at a step and may jump anywhere at one
//! cost, so it runs in vectors, some fifty times as fast. It still weighs the whole recording against the whole
//! prompt, so neither a skipped paragraph nor a refrain misleads it as they would a beam.

use std::hint::select_unpredictable;
use std::ops::Range;

use itertools::Itertools;
use ndarray::Array2;

use super::miscues::{OTHER_FRAME_COST, PIECE_FRAMES};
use super::states::{SILENCE, States};
use crate::learning::rows::RowSlices;
use crate::learning::statistics::highest_in;
use crate::phonology::Unit;

// The numbers in this file were set by hand.
/// The band is the same for this many frames.
pub const BLOCK_FRAMES: usize = 100;
const STEP_FRAMES: usize = 2;
/// The band reaches this many units beyond the coarse path, which passes over short slips.
const MARGIN_UNITS: usize = 20;
/// In log likelihood. A second of speech that fits elsewhere is worth about as much.
const JUMP_COST: f32 = 100.0;

/// For each block of frames, the units that may be said in it. The end of the prompt counts as one more unit.
pub struct Band(pub Vec<Range<usize>>);

impl Band {
    /// `likelihoods` has a row per frame and a column per state. `None` where a full search is quick enough.
    pub fn of(states: &States, likelihoods: &Array2<f32>, units: &[Unit]) -> Option<Self> {
        if likelihoods.nrows() <= 2 * PIECE_FRAMES || units.len() <= 4 * MARGIN_UNITS {
            return None;
        }
        let phones = units.iter().enumerate().flat_map(|(unit, it)| it.phones.iter().map(move |phone| (unit, phone.0)));
        let (unit_of, phones): (Vec<usize>, Vec<u16>) = phones.unzip();
        let places = (!phones.is_empty()).then(|| coarse_path(states, likelihoods, &phones))?;
        let edges = [0].into_iter().chain(places.iter().map(|&it| unit_of[it])).chain([units.len()]).collect_vec();
        let around = |block: usize| {
            let near = &edges[block.saturating_sub(1)..edges.len().min(block + 3)];
            let (first, last) = near.iter().minmax().into_option()?;
            Some(first.saturating_sub(MARGIN_UNITS)..last + 1 + MARGIN_UNITS)
        };
        (0..places.len()).map(around).collect::<Option<_>>().map(Self)
    }

    /// For a search that cannot go back: it waits where it is while the reader does.
    pub fn forward_only(mut self) -> Self {
        for block in 1..self.0.len() {
            self.0[block].end = self.0[block].end.max(self.0[block - 1].end);
        }
        self
    }
}

/// The best paths that end in each phone of the prompt. A first entry that no path reaches precedes the first phone.
#[derive(Clone)]
struct Paths {
    scores: Vec<f32>,
    /// Where each was when the block began.
    origins: Vec<u32>,
}

/// The place among `phones` that the reader has reached at the end of each block.
fn coarse_path(states: &States, likelihoods: &Array2<f32>, phones: &[u16]) -> Vec<usize> {
    let mut before = Paths { scores: vec![f32::NEG_INFINITY; phones.len() + 1], origins: vec![0; phones.len() + 1] };
    before.scores[1] = 0.0;
    let (mut now, mut origins_by_block, mut emissions) = (before.clone(), Vec::new(), vec![0.0; phones.len()]);
    let mut best = 1;
    for block in likelihoods.values().chunks(BLOCK_FRAMES * likelihoods.ncols()) {
        before.origins.iter_mut().zip(0..).for_each(|(origin, place)| *origin = place);
        for step in block.chunks(STEP_FRAMES * likelihoods.ncols()) {
            let by_phone = phone_scores(states, step);
            emissions.iter_mut().zip(phones).for_each(|(emission, &phone)| *emission = by_phone[usize::from(phone)]);
            best = pulp::Arch::new().dispatch(
                #[inline(always)]
                || advance(&before, best, &emissions, &mut now),
            );
            std::mem::swap(&mut before, &mut now);
        }
        origins_by_block.push(before.origins.clone());
    }
    let ends_well = before.scores[phones.len()] >= before.scores[best] - JUMP_COST;
    let mut place = if ends_well { phones.len() } else { best };
    let mut places = vec![0; origins_by_block.len()];
    for (reached, origins) in places.iter_mut().zip(&origins_by_block).rev() {
        (*reached, place) = (place - 1, origins[place] as usize);
    }
    places
}

/// How far each phone scores below the likeliest states of a few frames. A pause or other speech may stand in for it.
fn phone_scores(states: &States, frames: &[f32]) -> Vec<f32> {
    let mut scores = vec![0.0; states.phones().count()];
    for row in frames.chunks(states.count()) {
        let best = highest_in(row);
        let floor = row[SILENCE].max(best - OTHER_FRAME_COST);
        for (score, own) in scores.iter_mut().zip(states.phones()) {
            *score += row[own].iter().copied().fold(floor, f32::max) - best;
        }
    }
    scores
}

/// Each path stays, takes the next phone, or gives way to a jump from the `best` one. Returns the new best.
#[inline(always)]
fn advance(before: &Paths, best: usize, emissions: &[f32], now: &mut Paths) -> usize {
    let count = emissions.len();
    let (top, jump_origin) = (before.scores[best], before.origins[best]);
    let (scores, origins) = (&before.scores[..=count], &before.origins[..=count]);
    let (new_scores, new_origins) = (&mut now.scores[1..=count], &mut now.origins[1..=count]);
    // Counted from below the top, every score is negative, so the best has the least bits. Integers compare in vectors.
    let mut least_bits = u32::MAX;
    for at in 0..count {
        let moves = scores[at] > scores[at + 1];
        let score = select_unpredictable(moves, scores[at], scores[at + 1]) - top;
        let origin = select_unpredictable(moves, origins[at], origins[at + 1]);
        let jumps = score < -JUMP_COST;
        new_scores[at] = select_unpredictable(jumps, -JUMP_COST, score) + emissions[at] - 1.0;
        new_origins[at] = select_unpredictable(jumps, jump_origin, origin);
        least_bits = least_bits.min(new_scores[at].to_bits());
    }
    1 + new_scores.iter().position(|score| score.to_bits() == least_bits).unwrap_or(0)
}
