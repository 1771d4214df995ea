//! How a prompt was read: what was skipped, what was said again, and what was said besides.
//!
//! One search lets the reader jump back or ahead between units, or say something else there. The attempts on its
//! path are then sorted into the one reading that is judged, and speech that is passed over.

use std::ops::Range;

use itertools::Itertools;
use ndarray::Array2;

use super::align::{AlignmentGraph, NodeKind, Supplied, best_likelihoods};
use super::states::{SILENCE, States};
use super::viterbi::START;
use crate::phonology::{PhoneId, Unit};

// The costs are log likelihoods. They were chosen on training speakers' recordings, as they are and with simulated
// slips. Lower ones take words that were said fast or badly for slips.
/// A run of skipped units costs this, and `SKIPPED_PHONE_COST` for each of its phones.
const SKIP_COST: f32 = 12.0;
const SKIPPED_PHONE_COST: f32 = 2.0;
/// Going back costs this, however far.
const REPEAT_COST: f32 = 20.0;
/// Other speech costs this, and `JOINED_COST` at each end that has no pause.
const OTHER_SPEECH_COST: f32 = 12.0;
const JOINED_COST: f32 = 10.0;
/// Each of its frames scores this far below the likeliest state, which is worse than a heavy accent does.
const OTHER_FRAME_COST: f32 = 2.5;
/// An attempt whose frames cost more than this on average is other speech that fits by chance.
const MAX_ATTEMPT_COST: f32 = 1.5;

// The rest were set by hand.
/// In a pause, silence scores within this of the likeliest state for `MIN_PAUSE_FRAMES`.
const MAX_PAUSE_COST: f32 = 2.0;
const MIN_PAUSE_FRAMES: usize = 3;
/// A later reading replaces an earlier one if it has this share of its phones.
const MIN_WHOLE_SHARE: f32 = 0.75;
/// Speech that is joined to a unit belongs to it if it is this short, or if this share of it goes on as the unit does.
const MAX_JOINED_FRAMES: usize = 8;
const MIN_DRAWN_OUT_SHARE: f32 = 0.8;
/// A piece ends at the first pause after this many frames, so that aligning it again takes little time.
pub const PIECE_FRAMES: usize = 1500;

/// Units that were read straight through, and frames that hold them and no other speech.
#[derive(Debug, Clone, PartialEq)]
pub struct Piece {
    pub units: Range<usize>,
    pub frames: Range<usize>,
}

#[derive(Debug, Default)]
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
#[derive(Debug, Clone)]
struct Token {
    unit: usize,
    frames: Range<usize>,
    /// How far its frames score below their likeliest states, in all.
    cost: f32,
}

/// What a token is, if it is not judged.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    Attempt,
    /// The prompt was read to its end, and then from its start again.
    WholeReading,
    /// Other speech that is somewhat like the unit.
    Chance,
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
        let (graph, best) = (self.graph(), best_likelihoods(self.likelihoods));
        let silence = self.likelihoods.column(SILENCE);
        let is_quiet: Vec<bool> = best.iter().zip(silence).map(|(best, it)| best - it <= MAX_PAUSE_COST).collect();
        let mut is_pause: Vec<bool> = (is_quiet.chunk_by(|a, b| a == b))
            .flat_map(|run| std::iter::repeat_n(run[0] && run.len() >= MIN_PAUSE_FRAMES, run.len()))
            .collect();
        (is_pause[0], is_pause[best.len() - 1]) = (true, true);
        let path = graph.best_path(self.likelihoods, self.units, supplied, |frame, is_edge| {
            let joined = if is_edge && !is_pause[frame] { JOINED_COST } else { 0.0 };
            silence[frame].max(best[frame] - OTHER_FRAME_COST) - joined
        })?;

        let (mut tokens, mut other): (Vec<Token>, Vec<Range<usize>>) = Default::default();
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
                NodeKind::Inserted { .. } if !is_quiet[frame] => {
                    let start = other.pop_if(|_| is_in_other).map_or(frame, |it| it.start);
                    other.push(start..frame + 1);
                    (before, is_in_other) = (None, true);
                }
                _ => before = None,
            }
        }
        Some(self.sort(&tokens, other))
    }

    /// Between two units lies a pause, a skip or other speech. A skip beside other speech would be a word said badly.
    fn graph(&self) -> AlignmentGraph {
        let mut prompt = AlignmentGraph::empty();
        // Where each unit may start, and the nodes of its first states.
        let (mut starts, mut entries) = (Vec::new(), Vec::new());
        let (mut said, mut running, mut skipped) = (START, None, prompt.graph.junction(&[]));
        for before_unit in 0..=self.units.len() {
            let pause = prompt.emitting(&[(said, 0.0), (skipped, 0.0)], NodeKind::Pause);
            let mut other = (said, OTHER_SPEECH_COST);
            for is_edge in [true, false, true] {
                other = (prompt.emitting(&[other], NodeKind::Inserted { before_unit, is_edge }), 0.0);
            }
            let start = prompt.graph.junction(&[(said, 0.0), (skipped, 0.0), (pause, 0.0), other]);
            starts.push(start);
            let Some(unit) = self.units.get(before_unit) else { break };
            let cost = SKIPPED_PHONE_COST * unit.readings().map(Vec::len).min().unwrap_or(0) as f32;
            skipped = prompt.graph.junction(&[(skipped, cost), (said, SKIP_COST + cost)]);
            // The second arc is the way back, whose source does not exist yet.
            let added = prompt.readings(self.states, before_unit, unit, &[(start, 0.0), (START, REPEAT_COST)], running);
            (said, running) = (prompt.graph.junction(&added.ends), added.running);
            entries.push(added.firsts);
        }
        let end = starts[self.units.len()];
        let mut later = end;
        for (unit, firsts) in entries.iter().enumerate().rev() {
            later = prompt.graph.junction(&[(starts[unit + 1], 0.0), (later, 0.0)]);
            firsts.iter().for_each(|&first| prompt.graph.redirect_last_arc(first, later));
        }
        prompt.graph.junction(&[(end, 0.0)]);
        prompt
    }

    /// Tells the tokens that are judged from repeats and from other speech.
    fn sort(&self, tokens: &[Token], other: Vec<Range<usize>>) -> Miscues {
        let (judged, roles) = self.last_whole_reading(tokens);
        let mut miscues = Miscues::default();
        for (index, token) in tokens.iter().enumerate().filter(|(index, _)| judged.binary_search(index).is_err()) {
            let again = judged.binary_search_by_key(&token.unit, |&it| tokens[it].unit);
            match again.is_ok_and(|at| judged[at] > index) && roles[index] == Role::Attempt {
                true => miscues.repeats.push((token.unit, token.frames.clone())),
                false => {
                    miscues.extra.push(Extra { frames: token.frames.clone(), is_reading: roles[index] != Role::Chance })
                }
            }
        }
        let judged = judged.iter().map(|&index| &tokens[index]).collect_vec();
        let (joined, apart): (Vec<_>, Vec<_>) = other.into_iter().partition(|it| self.is_part_of_unit(it, &judged));
        miscues.extra.extend(apart.into_iter().map(|frames| Extra { frames, is_reading: false }));
        miscues.extra.sort_by_key(|it| it.frames.start);
        let repeats = miscues.repeats.iter().map(|(_, frames)| frames);
        let extra = miscues.extra.iter().map(|it| &it.frames);
        let passed_over = repeats.chain(extra).sorted_by_key(|frames| frames.start).collect_vec();
        miscues.pieces = pieces(&judged, &passed_over, &joined, self.likelihoods.nrows());
        miscues
    }

    /// The indices of its tokens, and the role of every token.
    fn last_whole_reading(&self, tokens: &[Token]) -> (Vec<usize>, Vec<Role>) {
        let phones =
            |reading: &[usize]| reading.iter().map(|&it| self.units[tokens[it].unit].phones.len()).sum::<usize>();
        let reach = |reading: &[usize]| reading.last().map(|&it| tokens[it].unit);
        let (mut current, mut judged): (Vec<usize>, Vec<usize>) = Default::default();
        let (mut roles, mut next) = (vec![Role::Attempt; tokens.len()], 0);
        for attempt in tokens.chunk_by(|a, b| a.unit < b.unit) {
            let indices = next..next + attempt.len();
            next = indices.end;
            let frames: usize = attempt.iter().map(|token| token.frames.len()).sum();
            let fits = attempt.iter().map(|token| token.cost).sum::<f32>() <= MAX_ATTEMPT_COST * frames as f32;
            let goes_further = Some(attempt[attempt.len() - 1].unit) > reach(&judged);
            roles[indices.clone()].fill(if fits { Role::Attempt } else { Role::Chance });
            if !fits && !goes_further {
                continue;
            }
            let kept = current.partition_point(|&it| tokens[it].unit < attempt[0].unit);
            if kept == 0 && reach(&current) == Some(self.units.len() - 1) {
                current.iter().for_each(|&it| roles[it] = Role::WholeReading);
            }
            current.splice(kept.., indices);
            let is_whole = phones(&current) as f32 >= MIN_WHOLE_SHARE * phones(&judged) as f32;
            if is_whole && reach(&current) >= reach(&judged) || phones(&current) > phones(&judged) {
                judged.clone_from(&current);
            }
        }
        (judged, roles)
    }

    /// A wrong sound that is drawn out fits its phone worse than other speech would, and must still be judged.
    fn is_part_of_unit(&self, frames: &Range<usize>, judged: &[&Token]) -> bool {
        let next = judged.partition_point(|token| token.frames.start < frames.start);
        let before = judged[..next].last().filter(|token| frames.start < token.frames.end + MIN_PAUSE_FRAMES);
        let after = judged.get(next).filter(|token| token.frames.start < frames.end + MIN_PAUSE_FRAMES);
        let touching = [
            before.and_then(|token| self.units[token.unit].phones.last()),
            after.and_then(|token| self.units[token.unit].phones.first()),
        ];
        let heard = frames.clone().filter_map(|frame| self.states.phone_of(self.likeliest_state(frame))).collect_vec();
        touching.into_iter().flatten().any(|&phone| {
            let alike = heard.iter().filter(|&&it| (self.is_vowel)(it) == (self.is_vowel)(phone)).count();
            frames.len() <= MAX_JOINED_FRAMES || alike as f32 >= MIN_DRAWN_OUT_SHARE * frames.len() as f32
        })
    }

    fn likeliest_state(&self, frame: usize) -> usize {
        self.likelihoods.row(frame).into_iter().position_max_by(|a, b| a.total_cmp(b)).unwrap_or(SILENCE)
    }
}

/// Divides `frames` among the judged tokens. No piece holds what is `passed_over`, and none ends in what is `joined`.
fn pieces(judged: &[&Token], passed_over: &[&Range<usize>], joined: &[Range<usize>], frames: usize) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    let mut said_until = 0;
    for token in judged {
        let next = passed_over.partition_point(|it| it.start < token.frames.start);
        let free =
            passed_over[..next].last().map_or(0, |it| it.end)..passed_over.get(next).map_or(frames, |it| it.start);
        let mut piece = Piece { units: token.unit..token.unit + 1, frames: free };
        if let Some(last) = pieces.last_mut().filter(|last| last.frames.end == piece.frames.end) {
            let gap = said_until..token.frames.start;
            let is_pause = || !gap.is_empty() && !joined.iter().any(|it| gap.contains(&it.start));
            if last.units.end == token.unit && (said_until - last.frames.start < PIECE_FRAMES || !is_pause()) {
                (last.units.end, said_until) = (token.unit + 1, token.frames.end);
                continue;
            }
            last.frames.end = said_until.midpoint(token.frames.start);
            piece.frames.start = last.frames.end;
        }
        said_until = token.frames.end;
        pieces.push(piece);
    }
    pieces
}

#[cfg(test)]
mod tests;
