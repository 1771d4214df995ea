//! Which of a prompt's wordings was said: 八点三十 or 八点半.
//!
//! One search holds every wording as a branch, so its cost grows with their sum and not with their product. All later
//! steps see only the prompt in the wording that it finds.

use ndarray::Array2;

use super::align::{AlignmentGraph, Costs, NodeKind, best_likelihoods};
use super::aligner::{Aligner, LENIENT};
use super::band::Band;
use super::miscues::OTHER_FRAME_COST;
use super::viterbi::START;
use crate::corpus::{Annotation, Utterance};
use crate::phonology::{Prompt, Unit};

// The costs are log likelihoods. They were set by hand.
/// This keeps the usual wording unless another is clearly better.
const OTHER_WORDING_COST: f32 = 3.0;
/// A word's further readings hardly tell wordings apart, and would multiply the work.
const MAX_ALTERNATIVES: usize = 2;

/// Whether the sound is to choose the wording. Labels and times belong to the phones that a person saw.
pub fn is_open(utterance: &Utterance) -> bool {
    !utterance.prompt.choices.is_empty()
        && utterance.annotations.iter().all(|annotation| *annotation == Annotation::default())
        && utterance.heard_tones.is_empty()
        && utterance.ratings.words.is_empty()
}

/// An [open](is_open) utterance with the wording of this index for each of its choices.
pub fn worded(utterance: &Utterance, chosen: &[usize]) -> Utterance {
    let prompt = utterance.prompt.worded(chosen);
    Utterance { annotations: vec![Annotation::default(); prompt.phones().count()], prompt, ..utterance.clone() }
}

/// The index of the wording that fits best, for each choice. `likelihoods` has a row per frame and a column per state.
pub fn choose(aligner: &Aligner, likelihoods: &Array2<f32>, prompt: &Prompt) -> Vec<usize> {
    let mut lattice = Lattice { aligner, graph: AlignmentGraph::empty(), owners: Vec::new() };
    let mut reached = lattice.graph.gap(START, 0, LENIENT);
    for (index, fixed) in prompt.between_choices().enumerate() {
        for unit in fixed {
            let said = lattice.unit(reached, unit, None);
            lattice.graph.graph.unit += 1;
            reached = lattice.gap(&[(said, 0.0), (reached, LENIENT.of_omitting(std::slice::from_ref(unit)))], LENIENT);
        }
        let Some(choice) = prompt.choices.get(index) else { break };
        // What is left out whole counts as the usual wording.
        let mut ends = vec![(reached, LENIENT.of_omitting(&prompt.units[choice.units.clone()]))];
        for (wording, units) in prompt.wordings(choice).enumerate() {
            let mut last = reached;
            for (place, unit) in units.iter().enumerate() {
                // A reader may pause inside a wording, but other speech there would let any wording pass.
                last = if place == 0 { last } else { lattice.gap(&[(last, 0.0)], Costs::STRICT) };
                last = lattice.unit(last, unit, Some((index, wording)));
            }
            ends.push((last, if wording == 0 { 0.0 } else { OTHER_WORDING_COST }));
        }
        lattice.graph.graph.unit = choice.units.end;
        reached = lattice.gap(&ends, LENIENT);
    }

    let tolerant = aligner.tolerant(likelihoods);
    let best = best_likelihoods(&tolerant);
    let band = Band::of(&aligner.states, &tolerant, &prompt.units).map(Band::forward_only);
    let path =
        lattice.graph.best_path(&tolerant, &[], &[], band.as_ref(), |frame, _, _| best[frame] - OTHER_FRAME_COST);
    let silent = |choice| prompt.wordings(choice).position(<[Unit]>::is_empty).unwrap_or(0);
    let mut chosen: Vec<usize> = prompt.choices.iter().map(silent).collect();
    for node in path.into_iter().flat_map(|path| path.nodes) {
        if let NodeKind::Phone { unit, .. } = lattice.graph.kind(node)
            && let Some((choice, wording)) = lattice.owners[unit]
        {
            chosen[choice] = wording;
        }
    }
    chosen
}

struct Lattice<'a> {
    aligner: &'a Aligner,
    graph: AlignmentGraph,
    /// The choice and wording of each unit in the graph.
    owners: Vec<Option<(usize, usize)>>,
}

impl Lattice<'_> {
    /// Adds a unit after the node `from`, and returns the node after it.
    fn unit(&mut self, from: usize, unit: &Unit, owner: Option<(usize, usize)>) -> usize {
        // A project scores only readings of the first one's length, so no other may win for its wording.
        let alike = unit.alternatives.iter().filter(|reading| reading.len() == unit.phones.len());
        let alternatives = alike.take(MAX_ALTERNATIVES).cloned().collect();
        let plain = Unit { phones: unit.phones.clone(), alternatives, ..Unit::default() };
        let added = self.graph.readings(&self.aligner.states, self.owners.len(), &plain, &[(from, 0.0)], None);
        self.owners.push(owner);
        self.graph.graph.junction(&added.ends)
    }

    fn gap(&mut self, arcs: &[(usize, f32)], costs: Costs) -> usize {
        let from = self.graph.graph.junction(arcs);
        self.graph.gap(from, self.owners.len(), costs)
    }
}
