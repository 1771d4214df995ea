//! Forced alignment of a prompt to frames.

use std::ops::Range;

use ndarray::Array2;

use super::states::{SILENCE, States};
use super::viterbi::{Graph, START};
use crate::corpus::{Annotation, Span, Utterance};
use crate::learning::rows::RowSlices;
use crate::phonology::{PhoneId, Unit};

/// What a departure from the prompt costs, in log likelihood. Infinity forbids it.
#[derive(Debug, Clone, Copy)]
pub struct Costs {
    /// For leaving out a whole unit, and for each of its phones.
    pub omit_unit: (f32, f32),
    pub omit_phone: f32,
    /// For starting a stretch of speech between units that the prompt does not have.
    pub insert: f32,
}

impl Costs {
    pub const STRICT: Self = Self { omit_unit: (f32::INFINITY, 0.0), omit_phone: f32::INFINITY, insert: f32::INFINITY };
}

/// Per frame of inserted speech, below the likeliest phone.
const INSERTED_FRAME: f32 = 2.0;
pub const MIN_INSERTION_FRAMES: usize = 3;
/// Keeps the first reading unless another is clearly better.
const OTHER_READING: f32 = 1.5;
/// Per frame that disagrees with a supplied time: decisive, yet a path always remains.
const AGAINST_SUPPLIED: f32 = 100.0;

#[derive(Debug, Clone, PartialEq)]
pub struct AlignedPhone {
    pub unit: usize,
    pub phone: PhoneId,
    /// Empty where the phone was left out.
    pub frames: Range<usize>,
}

#[derive(Debug, Clone)]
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
}

/// What an emitting node stands for.
#[derive(Clone, Copy)]
enum Role {
    Pause,
    Inserted { before_unit: usize },
    Part { unit: usize, reading: usize, index: usize, state: usize },
}

fn readings(unit: &Unit) -> impl Iterator<Item = &Vec<PhoneId>> {
    std::iter::once(&unit.phones).chain(&unit.alternatives)
}

struct AlignmentGraph {
    graph: Graph,
    roles: Vec<Role>,
}

impl AlignmentGraph {
    fn new(states: &States, units: &[Unit], costs: Costs) -> Self {
        let mut network = Self { graph: Graph::new(), roles: Vec::new() };
        let mut reached = network.gap(START, 0, costs);
        for (unit, written) in units.iter().enumerate() {
            let mut ends = Vec::new();
            for (reading, phones) in readings(written).enumerate() {
                let mut last = reached;
                for (index, &phone) in phones.iter().enumerate() {
                    let entry = last;
                    for state in states.of(phone) {
                        last = network.emitting(&[(last, 0.0)], Role::Part { unit, reading, index, state });
                    }
                    if costs.omit_phone.is_finite() {
                        last = network.graph.junction(&[(last, 0.0), (entry, costs.omit_phone)]);
                    }
                }
                ends.push((last, if reading == 0 { 0.0 } else { OTHER_READING }));
            }
            ends.push((reached, costs.omit_unit.0 + costs.omit_unit.1 * written.phones.len() as f32));
            let spoken = network.graph.junction(&ends);
            reached = network.gap(spoken, unit + 1, costs);
        }
        network
    }

    fn emitting(&mut self, arcs: &[(usize, f32)], role: Role) -> usize {
        let node = self.graph.emitting(arcs);
        self.roles.resize(node + 1, role);
        node
    }

    /// An optional pause, which may hold inserted speech.
    fn gap(&mut self, from: usize, before_unit: usize, costs: Costs) -> usize {
        let pause = self.emitting(&[(from, 0.0)], Role::Pause);
        let mut exits = vec![(from, 0.0), (pause, 0.0)];
        if costs.insert.is_finite() {
            let role = Role::Inserted { before_unit };
            let mut last = self.emitting(&[(from, costs.insert), (pause, costs.insert)], role);
            for _ in 1..MIN_INSERTION_FRAMES {
                last = self.emitting(&[(last, 0.0)], role);
            }
            exits.extend([(last, 0.0), (self.emitting(&[(last, 0.0)], Role::Pause), 0.0)]);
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
    let network = AlignmentGraph::new(states, units, costs);
    let first_position: Vec<usize> =
        units.iter().scan(0, |next, unit| Some(std::mem::replace(next, *next + unit.phones.len()))).collect();
    let supplied_for = |unit: usize, index: usize| supplied.get(first_position[unit] + index)?.as_ref();
    let mut taken = vec![false; likelihoods.nrows()];
    supplied.iter().flatten().for_each(|it| taken[it.frames()].fill(true));
    let inserted: Vec<f32> = (0..if costs.insert.is_finite() { likelihoods.nrows() } else { 0 })
        .map(|frame| likelihoods.row_slice(frame).iter().copied().fold(f32::MIN, f32::max) - INSERTED_FRAME)
        .collect();

    let path = network.graph.best_path(likelihoods.nrows(), |frame, node| {
        let (score, own_frames) = match network.roles[node] {
            Role::Pause => (likelihoods[[frame, SILENCE]], None),
            Role::Inserted { .. } => (inserted[frame], None),
            Role::Part { unit, index, state, .. } => (likelihoods[[frame, state]], supplied_for(unit, index)),
        };
        let agrees = own_frames.map_or(!taken[frame], |it| it.frames().contains(&frame));
        if agrees { score } else { score - AGAINST_SUPPLIED }
    })?;

    let roles: Vec<Role> = path.nodes.iter().map(|&node| network.roles[node]).collect();
    let mut alignment = trace(units, &roles, path.score);
    for (aligned, supplied) in alignment.phones.iter_mut().zip(supplied) {
        if let Some(Supplied::Exactly(frames)) = supplied {
            aligned.frames = frames.clone();
        }
    }
    Some(alignment)
}

fn trace(units: &[Unit], roles: &[Role], score: f32) -> Alignment {
    let mut chosen = vec![0; units.len()];
    let mut visited: Vec<Vec<Range<usize>>> = vec![Vec::new(); units.len()];
    let mut insertions: Vec<(usize, Range<usize>)> = Vec::new();
    for (frame, role) in roles.iter().enumerate() {
        match *role {
            Role::Pause => {}
            Role::Inserted { before_unit } => match insertions.last_mut() {
                Some((unit, frames)) if *unit == before_unit => frames.end = frame + 1,
                _ => insertions.push((before_unit, frame..frame + 1)),
            },
            Role::Part { unit, reading, index, .. } => {
                chosen[unit] = reading;
                visited[unit].resize(index + 1, frame..frame);
                visited[unit][index].end = frame + 1;
            }
        }
    }
    let mut phones: Vec<AlignedPhone> = Vec::new();
    for (unit, written) in units.iter().enumerate() {
        for (index, &phone) in readings(written).nth(chosen[unit]).into_iter().flatten().enumerate() {
            let end = phones.last().map_or(0, |last| last.frames.end);
            phones.push(AlignedPhone { unit, phone, frames: visited[unit].get(index).cloned().unwrap_or(end..end) });
        }
    }
    let state = |role: &Role| match *role {
        Role::Pause => Some(SILENCE),
        Role::Inserted { .. } => None,
        Role::Part { state, .. } => Some(state),
    };
    Alignment { phones, states: roles.iter().map(state).collect(), insertions, score }
}

/// For each prompt phone, the frames that cover the times a person gave it.
pub fn supplied_frames(utterance: &Utterance, frames: usize, frame_seconds: f64) -> Vec<Option<Supplied>> {
    let nearest = |seconds: f64| (seconds / frame_seconds).round() as usize;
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

    const LENIENT: Costs = Costs { omit_unit: (2.0, 4.0), omit_phone: 5.0, insert: 8.0 };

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
    fn keeps_supplied_times_against_the_sound() {
        let exact = [Some(Supplied::Exactly(0..7)), None];
        assert_eq!(aligned("sea", "S IY IY", &exact, Costs::STRICT).0, "S0..7 IY7..12");
        let word = [Some(Supplied::Within(2..10)), Some(Supplied::Within(2..10))];
        assert_eq!(aligned("sea", "S IY IY", &word, Costs::STRICT).0, "S2..4 IY4..10");
    }
}
