//! How a prompt was read: what was skipped, what was said again, and what was said besides.
//!
//! One search lets the reader jump back or ahead between units, or say something else there. The attempts on its
//! path are then sorted into the one reading that is judged, and speech that is passed over.

mod attempts;

use std::ops::Range;

use ndarray::Array2;

use super::align::{AlignmentGraph, NodeKind, Supplied, best_likelihoods};
use super::band::Band;
use super::states::{SILENCE, States};
use super::viterbi::START;
use crate::learning::statistics::quantile;
use crate::phonology::{PhoneId, Unit};

// The costs are log likelihoods. They were chosen on training speakers' recordings, as they are and with simulated
// slips. Lower ones take words that were said fast or badly for slips.
const BETWEEN_SYLLABLES: SlipCosts = SlipCosts { skip: 12.0, skipped_phone: 2.0, other_speech: 12.0, max_caution: 1.0 };
const BETWEEN_WORDS: SlipCosts = SlipCosts { skip: 13.0, skipped_phone: 1.5, other_speech: 18.0, max_caution: 3.0 };
/// Going back costs this, however far.
const REPEAT_COST: f32 = 17.0;
/// Other speech costs this more at each end that has no pause.
const JOINED_COST: f32 = 10.0;
/// Each of its frames scores this far below the likeliest state, which is worse than a heavy accent does.
pub(super) const OTHER_FRAME_COST: f32 = 2.5;
/// Where a frame of the median unit costs more than this, the costs of slips grow in step.
const CLEAR_FRAME_COST: f32 = 0.35;

// The rest were set by hand.
/// Speech that the prompt has but does not score, such as a foreign word, costs this, and the second for each frame.
/// Lower costs would let it take its neighbours' wrong sounds, and higher ones would leave its own to them.
const UNSCORED_COST: f32 = 2.0;
const UNSCORED_FRAME_COST: f32 = 0.8;
/// In a pause, silence scores within this of the likeliest state for `MIN_PAUSE_FRAMES`.
const MAX_PAUSE_COST: f32 = 2.0;
const MIN_PAUSE_FRAMES: usize = 3;
/// A piece ends at the first pause after this many frames, so that aligning it again takes little time.
pub const PIECE_FRAMES: usize = 1500;

struct SlipCosts {
    /// A run of skipped units costs this, and `skipped_phone` for each of its phones.
    skip: f32,
    skipped_phone: f32,
    other_speech: f32,
    /// A poor fit multiplies the costs by no more than this.
    max_caution: f32,
}

/// Units that were read straight through, and frames that hold them and no other speech.
#[derive(Debug, Clone, PartialEq)]
pub struct Piece {
    pub units: Range<usize>,
    pub frames: Range<usize>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Miscues {
    /// The reading that is judged, in order. A unit that is in no piece was skipped.
    pub pieces: Vec<Piece>,
    /// The units that were said again, each with the frames of an earlier attempt.
    pub repeats: Vec<(usize, Range<usize>)>,
    /// In order.
    pub extra: Vec<Extra>,
}

/// Speech that is neither the judged reading nor an attempt at one of its units.
#[derive(Debug, PartialEq)]
pub struct Extra {
    pub frames: Range<usize>,
    /// It is another reading of the prompt, or a part of one.
    pub is_reading: bool,
}

/// One unit, said once.
#[derive(Clone)]
struct Token {
    unit: usize,
    frames: Range<usize>,
    /// How far its frames score below their likeliest states, in all.
    cost: f32,
}

/// All that was said, each kind in order.
#[derive(Default)]
struct Heard {
    tokens: Vec<Token>,
    /// The frames of speech that the prompt does not have.
    other: Vec<Range<usize>>,
    /// The frames of what it has but does not score.
    unscored: Vec<Range<usize>>,
}

/// Finds miscues in `likelihoods`, which has a row per frame and a column per state.
pub struct MiscueSearch<'a> {
    pub states: &'a States,
    pub likelihoods: &'a Array2<f32>,
    pub units: &'a [Unit],
    /// Whether a phone is a vowel.
    pub is_vowel: &'a dyn Fn(PhoneId) -> bool,
}

impl MiscueSearch<'_> {
    /// `supplied` is as for [`super::align::align`]. There is at least one frame.
    pub fn run(&self, supplied: &[Option<Supplied>]) -> Option<Miscues> {
        self.run_within(supplied, Band::of(self.states, self.likelihoods, self.units).as_ref())
    }

    fn run_within(&self, supplied: &[Option<Supplied>], band: Option<&Band>) -> Option<Miscues> {
        let heard = self.search(supplied, band, 1.0)?;
        let Heard { tokens, other, .. } = &heard;
        let is_plain = other.is_empty() && tokens.iter().map(|token| token.unit).eq(0..self.units.len());
        // An accented word fits its own phones badly, and so passes for a slip more easily.
        let costs: Vec<f32> = tokens.iter().map(|token| token.cost / token.frames.len() as f32).collect();
        let caution = if costs.is_empty() {
            1.0
        } else {
            (quantile(&costs, 0.5) / CLEAR_FRAME_COST).min(self.costs().max_caution)
        };
        let heard = if is_plain || caution <= 1.0 { heard } else { self.search(supplied, band, caution)? };
        Some(self.sort(&heard))
    }

    /// Words vary more in how they are said than syllables with tones do.
    fn costs(&self) -> SlipCosts {
        if self.units.first().is_some_and(|unit| !unit.tones.is_empty()) { BETWEEN_SYLLABLES } else { BETWEEN_WORDS }
    }

    /// `unit` may be one past the last.
    fn has_unscored_before(&self, unit: usize) -> bool {
        self.units.get(unit).is_some_and(|it| it.unscored.before)
            || self.units[..unit].last().is_some_and(|it| it.unscored.after)
    }

    /// `caution` multiplies the cost of every slip.
    fn search(&self, supplied: &[Option<Supplied>], band: Option<&Band>, caution: f32) -> Option<Heard> {
        let (graph, best) = (self.graph(caution), best_likelihoods(self.likelihoods));
        let silence = self.likelihoods.column(SILENCE);
        let is_quiet: Vec<bool> = best.iter().zip(silence).map(|(best, it)| best - it <= MAX_PAUSE_COST).collect();
        let mut is_pause: Vec<bool> = (is_quiet.chunk_by(|a, b| a == b))
            .flat_map(|run| std::iter::repeat_n(run[0] && run.len() >= MIN_PAUSE_FRAMES, run.len()))
            .collect();
        (is_pause[0], is_pause[best.len() - 1]) = (true, true);
        let is_unscored: Vec<bool> = (0..=self.units.len()).map(|unit| self.has_unscored_before(unit)).collect();
        let path = graph.best_path(self.likelihoods, self.units, supplied, band, |frame, before_unit, is_edge| {
            if is_unscored[before_unit] {
                return silence[frame].max(best[frame] - UNSCORED_FRAME_COST);
            }
            let joined = if is_edge && !is_pause[frame] { JOINED_COST } else { 0.0 };
            silence[frame].max(best[frame] - OTHER_FRAME_COST) - joined
        })?;

        let Heard { mut tokens, mut other, mut unscored } = Heard::default();
        // The unit, reading and node of the frame before, if it was a phone's.
        let mut before = None;
        let mut is_in_other = false;
        for (frame, &node) in path.nodes.iter().enumerate() {
            match graph.kind(node) {
                NodeKind::Phone { unit, reading, state, .. } => {
                    if !before.is_some_and(|(it, at)| it == (unit, reading) && at <= node) {
                        tokens.push(Token { unit, frames: frame..frame, cost: 0.0 });
                    }
                    let token = tokens.last_mut()?;
                    token.frames.end = frame + 1;
                    token.cost += best[frame] - self.likelihoods[[frame, state]];
                    (before, is_in_other) = (Some(((unit, reading), node)), false);
                }
                NodeKind::Inserted { before_unit, .. } if !is_quiet[frame] => {
                    let other = if is_unscored[before_unit] { &mut unscored } else { &mut other };
                    let start = other.pop_if(|_| is_in_other).map_or(frame, |it| it.start);
                    other.push(start..frame + 1);
                    (before, is_in_other) = (None, true);
                }
                _ => before = None,
            }
        }
        Some(Heard { tokens, other, unscored })
    }

    /// Between two units lies a pause, a skip or other speech. A skip beside other speech would be a word said badly.
    fn graph(&self, caution: f32) -> AlignmentGraph {
        let mut prompt = AlignmentGraph::empty();
        // Where each unit may start, and the nodes of its first states.
        let (mut starts, mut entries) = (Vec::new(), Vec::new());
        let (mut said, mut running, mut skipped) = (START, None, prompt.graph.junction(&[]));
        for before_unit in 0..=self.units.len() {
            prompt.graph.unit = before_unit;
            let pause = prompt.emitting(&[(said, 0.0), (skipped, 0.0)], NodeKind::Pause);
            let is_unscored = self.has_unscored_before(before_unit);
            let mut other = (said, if is_unscored { UNSCORED_COST } else { caution * self.costs().other_speech });
            for is_edge in [true, false, true] {
                other = (prompt.emitting(&[other], NodeKind::Inserted { before_unit, is_edge }), 0.0);
            }
            let start = prompt.graph.junction(&[(said, 0.0), (skipped, 0.0), (pause, 0.0), other]);
            starts.push(start);
            let Some(unit) = self.units.get(before_unit) else { break };
            let cost = caution * self.costs().skipped_phone * unit.readings().map(Vec::len).min().unwrap_or(0) as f32;
            skipped = prompt.graph.junction(&[(skipped, cost), (said, caution * self.costs().skip + cost)]);
            // The second arc is the way back, whose source does not exist yet.
            let added = prompt.readings(
                self.states,
                before_unit,
                unit,
                &[(start, 0.0), (START, caution * REPEAT_COST)],
                running,
            );
            (said, running) = (prompt.graph.junction(&added.ends), added.running);
            entries.push(added.firsts);
        }
        let end = starts[self.units.len()];
        let mut later = end;
        for (unit, firsts) in entries.iter().enumerate().rev() {
            prompt.graph.unit = unit;
            later = prompt.graph.junction(&[(starts[unit + 1], 0.0), (later, 0.0)]);
            firsts.iter().for_each(|&first| prompt.graph.redirect_last_arc(first, later));
        }
        prompt.graph.unit = self.units.len();
        prompt.graph.junction(&[(end, 0.0)]);
        prompt
    }
}

#[cfg(test)]
mod tests;
