//! Forced alignment of a prompt to frames.

use std::ops::Range;

use ndarray::Array2;

use super::band::Band;
use super::states::{SILENCE, States};
use super::viterbi::{Graph, Path, START};
use crate::audio::Span;
use crate::corpus::{Annotation, Utterance};
use crate::learning::rows::RowSlices;
use crate::learning::statistics::highest_in;
use crate::phonology::{PhoneId, Unit};

/// What a departure from the prompt costs, in log likelihood. Infinity forbids it.
#[derive(Debug, Clone, Copy)]
pub struct Costs {
    /// Leaving out a whole unit costs this, and `omit_unit_phone` for each of its phones.
    pub omit_unit: f32,
    pub omit_unit_phone: f32,
    pub omit_phone: f32,
    /// Starting a stretch of speech between units that the prompt does not have costs this.
    pub insert: f32,
}

impl Costs {
    pub const STRICT: Self =
        Self { omit_unit: f32::INFINITY, omit_unit_phone: 0.0, omit_phone: f32::INFINITY, insert: f32::INFINITY };

    pub(super) fn of_omitting(&self, units: &[Unit]) -> f32 {
        units.iter().map(|unit| self.omit_unit + self.omit_unit_phone * unit.phones.len() as f32).sum()
    }
}

// These costs were set by hand.
/// A frame of inserted speech scores this far below the likeliest state.
const INSERTED_FRAME_COST: f32 = 2.0;
const MIN_INSERTION_FRAMES: usize = 3;
/// This keeps the first reading unless another is clearly better.
const OTHER_READING_COST: f32 = 1.5;
/// A reading that must run into its neighbour costs this beside a pause. It is decisive, yet a path always remains.
const UNJOINED_COST: f32 = 40.0;
/// A frame that disagrees with a supplied time costs this. It is decisive, yet a path always remains.
const SUPPLIED_TIME_COST: f32 = 100.0;

#[derive(Debug, Clone, PartialEq)]
pub struct AlignedPhone {
    pub unit: usize,
    pub phone: PhoneId,
    /// Empty where the phone was left out.
    pub frames: Range<usize>,
}

#[derive(Debug, Clone, Default)]
pub struct Alignment {
    /// The phones of the reading that fits each unit best.
    pub phones: Vec<AlignedPhone>,
    /// Each frame's state; `None` inside inserted speech.
    pub states: Vec<Option<usize>>,
    /// Inserted speech, with the number of units before it.
    pub insertions: Vec<(usize, Range<usize>)>,
    pub score: f32,
}

impl Alignment {
    /// How many phones have frames.
    pub fn spoken(&self) -> usize {
        self.phones.iter().filter(|aligned| !aligned.frames.is_empty()).count()
    }

    /// Gives each phone the exact frames that a person gave it.
    pub(super) fn keep_supplied(&mut self, supplied: &[Option<Supplied>]) {
        for (aligned, supplied) in self.phones.iter_mut().zip(supplied) {
            if let Some(Supplied::Exactly(frames)) = supplied {
                aligned.frames = frames.clone();
            }
        }
    }
}

/// Frames that a person gave a phone.
#[derive(Debug, Clone, PartialEq)]
pub enum Supplied {
    Exactly(Range<usize>),
    /// Only its word was timed.
    Within(Range<usize>),
}

impl Supplied {
    fn frames(&self) -> Range<usize> {
        let (Self::Exactly(frames) | Self::Within(frames)) = self;
        frames.clone()
    }

    /// What lies inside `part`, counted from its start.
    pub(super) fn inside(&self, part: &Range<usize>) -> Self {
        let at = |frame: usize| frame.clamp(part.start, part.end) - part.start;
        match self {
            Self::Exactly(frames) => Self::Exactly(at(frames.start)..at(frames.end)),
            Self::Within(frames) => Self::Within(at(frames.start)..at(frames.end)),
        }
    }
}

/// What an emitting node stands for.
#[derive(Clone, Copy)]
pub(super) enum NodeKind {
    Pause,
    /// Speech that the prompt does not have. Its edges may be scored apart.
    Inserted {
        before_unit: usize,
        is_edge: bool,
    },
    Phone {
        unit: usize,
        reading: usize,
        index: usize,
        state: usize,
    },
}

/// An arc's source and cost.
type Arc = (usize, f32);

/// Where a unit's readings begin and end in a graph.
#[derive(Default)]
pub(super) struct UnitNodes {
    pub firsts: Vec<usize>,
    /// The arcs into the gap after the unit.
    pub ends: Vec<Arc>,
    /// The node from which the next unit follows at once, where readings may depend on that.
    pub running: Option<usize>,
}

pub(super) struct AlignmentGraph {
    pub graph: Graph,
    kinds: Vec<NodeKind>,
    omit_phone: f32,
}

impl AlignmentGraph {
    pub fn empty() -> Self {
        Self { graph: Graph::new(), kinds: Vec::new(), omit_phone: f32::INFINITY }
    }

    fn new(states: &States, units: &[Unit], costs: Costs) -> Self {
        let mut prompt = Self { omit_phone: costs.omit_phone, ..Self::empty() };
        let (mut reached, mut running) = (prompt.gap(START, 0, costs), None);
        for (unit, written) in units.iter().enumerate() {
            let mut added = prompt.readings(states, unit, written, &[(reached, 0.0)], running);
            added.ends.push((reached, costs.of_omitting(std::slice::from_ref(written))));
            let spoken = prompt.graph.junction(&added.ends);
            (reached, running) = (prompt.gap(spoken, unit + 1, costs), added.running);
        }
        prompt
    }

    /// Adds a unit's readings. They are entered by the arcs `into`, the first of which leaves the gap before the
    /// unit, or straight from the `running` end of the unit before.
    pub fn readings(
        &mut self,
        states: &States,
        unit: usize,
        written: &Unit,
        into: &[Arc],
        running: Option<usize>,
    ) -> UnitNodes {
        let cost_if = |must_join: bool| if must_join { UNJOINED_COST } else { 0.0 };
        let (mut added, mut all_ends) = (UnitNodes::default(), Vec::new());
        for (reading, phones) in written.readings().enumerate() {
            let joins = written.joins(phones);
            let from_gap = into.iter().map(|&(from, cost)| (from, cost + cost_if(joins.previous)));
            let entries: Vec<Arc> = running.map(|from| (from, 0.0)).into_iter().chain(from_gap).collect();
            let mut last = into[0].0;
            for (index, &phone) in phones.iter().enumerate() {
                let entry = last;
                for state in states.of(phone) {
                    let kind = NodeKind::Phone { unit, reading, index, state };
                    if last == into[0].0 {
                        last = self.emitting(&entries, kind);
                        added.firsts.push(last);
                    } else {
                        last = self.emitting(&[(last, 0.0)], kind);
                    }
                }
                if self.omit_phone.is_finite() {
                    last = self.graph.junction(&[(last, 0.0), (entry, self.omit_phone)]);
                }
            }
            let cost = if reading == 0 { 0.0 } else { OTHER_READING_COST };
            all_ends.push((last, cost));
            added.ends.push((last, cost + cost_if(joins.next)));
        }
        added.running = (!written.forms.is_empty()).then(|| self.graph.junction(&all_ends));
        added
    }

    pub fn emitting(&mut self, arcs: &[Arc], kind: NodeKind) -> usize {
        let node = self.graph.emitting(arcs);
        self.kinds.resize(node + 1, kind);
        node
    }

    pub fn kind(&self, node: usize) -> NodeKind {
        self.kinds[node]
    }

    /// `inserted` scores a frame of inserted speech, given the unit that it precedes and whether it is at an edge.
    /// The `band` is for a search without supplied times, which may lie anywhere. The rest is as for [`align`].
    pub fn best_path(
        &self,
        likelihoods: &Array2<f32>,
        units: &[Unit],
        supplied: &[Option<Supplied>],
        band: Option<&Band>,
        inserted: impl Fn(usize, usize, bool) -> f32,
    ) -> Option<Path> {
        let (frames, width, values) = (likelihoods.nrows(), likelihoods.ncols(), likelihoods.values());
        let score = |frame: usize, node: usize| match self.kinds[node] {
            NodeKind::Pause => values[frame * width + SILENCE],
            NodeKind::Inserted { before_unit, is_edge } => inserted(frame, before_unit, is_edge),
            NodeKind::Phone { state, .. } => values[frame * width + state],
        };
        if supplied.iter().all(Option::is_none) {
            return self.graph.best_path(frames, band, score);
        }
        let first_position = first_positions(units);
        let mut is_supplied = vec![false; frames];
        supplied.iter().flatten().for_each(|it| is_supplied[it.frames()].fill(true));
        self.graph.best_path(frames, None, |frame, node| {
            let own_frames = match self.kinds[node] {
                NodeKind::Phone { unit, index, .. } => {
                    supplied.get(first_position[unit] + index).and_then(Option::as_ref)
                }
                _ => None,
            };
            let agrees = own_frames.map_or(!is_supplied[frame], |it| it.frames().contains(&frame));
            score(frame, node) - if agrees { 0.0 } else { SUPPLIED_TIME_COST }
        })
    }

    /// An optional pause, which may hold inserted speech.
    pub fn gap(&mut self, from: usize, before_unit: usize, costs: Costs) -> usize {
        let pause = self.emitting(&[(from, 0.0)], NodeKind::Pause);
        let mut exits = vec![(from, 0.0), (pause, 0.0)];
        if costs.insert.is_finite() {
            let kind = NodeKind::Inserted { before_unit, is_edge: false };
            let mut last = self.emitting(&[(from, costs.insert), (pause, costs.insert)], kind);
            for _ in 1..MIN_INSERTION_FRAMES {
                last = self.emitting(&[(last, 0.0)], kind);
            }
            exits.extend([(last, 0.0), (self.emitting(&[(last, 0.0)], NodeKind::Pause), 0.0)]);
        }
        self.graph.junction(&exits)
    }
}

/// Aligns `units` to `likelihoods`, which has a row per frame and a column per state.
///
/// `supplied` is empty, or holds for each prompt phone the frames that a person gave it; those are kept.
/// `None` where the frames are too few for the prompt.
pub fn align(
    states: &States,
    likelihoods: &Array2<f32>,
    units: &[Unit],
    supplied: &[Option<Supplied>],
    costs: Costs,
) -> Option<Alignment> {
    let prompt = AlignmentGraph::new(states, units, costs);
    let best = if costs.insert.is_finite() { best_likelihoods(likelihoods) } else { Vec::new() };
    let path = prompt.best_path(likelihoods, units, supplied, None, |frame, _, _| best[frame] - INSERTED_FRAME_COST)?;
    let kinds: Vec<NodeKind> = path.nodes.iter().map(|&node| prompt.kinds[node]).collect();
    let mut alignment = read_path(units, &kinds, path.score);
    alignment.keep_supplied(supplied);
    Some(alignment)
}

/// The likelihood of each frame's likeliest state.
pub(super) fn best_likelihoods(likelihoods: &Array2<f32>) -> Vec<f32> {
    likelihoods.row_slices().map(highest_in).collect()
}

/// The position of each unit's first phone, and then the number of phones.
pub(super) fn first_positions(units: &[Unit]) -> Vec<usize> {
    let ends = units.iter().scan(0, |end, unit| {
        *end += unit.phones.len();
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

fn read_path(units: &[Unit], kinds: &[NodeKind], score: f32) -> Alignment {
    let mut chosen_reading = vec![0; units.len()];
    let mut visited: Vec<Vec<Range<usize>>> = vec![Vec::new(); units.len()];
    let mut insertions: Vec<(usize, Range<usize>)> = Vec::new();
    for (frame, kind) in kinds.iter().enumerate() {
        match *kind {
            NodeKind::Pause => {}
            NodeKind::Inserted { before_unit, .. } => match insertions.last_mut() {
                Some((unit, frames)) if *unit == before_unit => frames.end = frame + 1,
                _ => insertions.push((before_unit, frame..frame + 1)),
            },
            NodeKind::Phone { unit, reading, index, .. } => {
                chosen_reading[unit] = reading;
                visited[unit].resize(index + 1, frame..frame);
                visited[unit][index].end = frame + 1;
            }
        }
    }
    let mut phones: Vec<AlignedPhone> = Vec::new();
    for (unit, written) in units.iter().enumerate() {
        for (index, &phone) in written.readings().nth(chosen_reading[unit]).into_iter().flatten().enumerate() {
            let end = phones.last().map_or(0, |last| last.frames.end);
            phones.push(AlignedPhone { unit, phone, frames: visited[unit].get(index).cloned().unwrap_or(end..end) });
        }
    }
    let state = |kind: &NodeKind| match *kind {
        NodeKind::Pause => Some(SILENCE),
        NodeKind::Inserted { .. } => None,
        NodeKind::Phone { state, .. } => Some(state),
    };
    Alignment { phones, states: kinds.iter().map(state).collect(), insertions, score }
}

/// From the first to the last of the times that a person gave.
pub fn supplied_span(utterance: &Utterance) -> Option<Span> {
    let spans = utterance.annotations.iter().filter_map(|it| it.span.or(it.word_span));
    spans.reduce(|all, it| Span { start: all.start.min(it.start), end: all.end.max(it.end) })
}

/// For each prompt phone, the frames that cover the times a person gave it. The first frame is at `start` seconds.
pub fn supplied_frames(utterance: &Utterance, start: f64, frames: usize, frame_seconds: f64) -> Vec<Option<Supplied>> {
    let nearest = |seconds: f64| ((seconds - start) / frame_seconds).round() as usize;
    let covering = |span: Span| {
        let start = nearest(span.start).min(frames.saturating_sub(1));
        start..nearest(span.end).max(start + 1).min(frames)
    };
    let supplied = |it: &Annotation| {
        it.span.map(covering).map(Supplied::Exactly).or(it.word_span.map(covering).map(Supplied::Within))
    };
    utterance.annotations.iter().map(supplied).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::phonology::{Lexicon, Pack};

    /// Aligns `prompt` to frames that plainly are the phones of `said`, four frames each; `-` is silence.
    fn aligned(prompt: &str, said: &str, supplied: &[Option<Supplied>], costs: Costs) -> (String, Alignment) {
        let pack = Pack::load("english").unwrap();
        let states = States::new(&pack);
        let said: Vec<_> = said.split(' ').map(|name| pack.phone_named(name)).collect();
        let likelihoods = Array2::from_shape_fn((4 * said.len(), states.count()), |(frame, state)| {
            if states.phone_of(state) == said[frame / 4] { 0.0 } else { -9.0 }
        });
        let units = pack.read_prompt(prompt, &Lexicon::default()).unwrap().units;
        let alignment = align(&states, &likelihoods, &units, supplied, costs).unwrap();
        let shown = alignment.phones.iter().map(|it| format!("{}{:?}", pack.phone(it.phone).name, it.frames));
        (shown.collect::<Vec<_>>().join(" "), alignment)
    }

    const LENIENT: Costs = Costs { omit_unit: 2.0, omit_unit_phone: 4.0, omit_phone: 5.0, insert: 8.0 };

    #[test]
    fn finds_pauses_and_the_reading_that_was_said() {
        assert_eq!(aligned("the sea", "- DH IY - S IY", &[], Costs::STRICT).0, "DH4..8 IY8..12 S16..20 IY20..24");
        assert_eq!(aligned("the sea", "DH AH S IY -", &[], Costs::STRICT).0, "DH0..4 AH4..8 S8..12 IY12..16");
    }

    #[test]
    fn tells_what_was_left_out_and_what_was_added() {
        assert_eq!(aligned("big sea", "B IH S IY", &[], LENIENT).0, "B0..4 IH4..8 G8..8 S8..12 IY12..16");
        assert_eq!(aligned("big sea", "S IY", &[], LENIENT).0, "B0..0 IH0..0 G0..0 S0..4 IY4..8");
        assert_eq!(aligned("big sea", "B IH G UW S IY", &[], LENIENT).1.insertions, [(1, 12..16)]);
    }

    #[test]
    fn a_sound_is_elided_only_where_the_words_run_together() {
        assert_eq!(aligned("first man", "F ER S M AE N", &[], Costs::STRICT).1.phones.len(), 6);
        assert_eq!(aligned("first man", "F ER S - - - M AE N", &[], Costs::STRICT).1.phones.len(), 7);
    }

    #[test]
    fn keeps_supplied_times_against_the_sound() {
        let exact = [Some(Supplied::Exactly(0..7)), None];
        assert_eq!(aligned("sea", "S IY IY", &exact, Costs::STRICT).0, "S0..7 IY7..12");
        let word = [Some(Supplied::Within(2..10)), Some(Supplied::Within(2..10))];
        assert_eq!(aligned("sea", "S IY IY", &word, Costs::STRICT).0, "S2..4 IY4..10");
    }
}
