//! The best path through a graph of states.

/// Nodes are added in path order. An emitting node takes one frame per visit and may repeat; a junction takes none.
#[derive(Debug)]
pub struct Graph {
    emits: Vec<bool>,
    /// Each node's range in `arcs`.
    bounds: Vec<usize>,
    /// The node that an arc comes from, and its cost.
    arcs: Vec<(usize, f32)>,
}

pub const START: usize = 0;
const REPEAT: u8 = u8::MAX;
/// A search keeps this many bytes of choices. A larger one keeps its scores at intervals, and goes over each again.
const MAX_CHOICES: usize = 64 << 20;

pub struct Path {
    /// The emitting node of each frame.
    pub nodes: Vec<usize>,
    pub score: f32,
}

impl Graph {
    pub fn new() -> Self {
        Self { emits: vec![false], bounds: vec![0, 0], arcs: Vec::new() }
    }

    pub fn emitting(&mut self, arcs: &[(usize, f32)]) -> usize {
        self.add(true, arcs)
    }

    pub fn junction(&mut self, arcs: &[(usize, f32)]) -> usize {
        self.add(false, arcs)
    }

    /// An arc of infinite cost is left out.
    fn add(&mut self, emits: bool, arcs: &[(usize, f32)]) -> usize {
        self.arcs.extend(arcs.iter().filter(|(_, cost)| cost.is_finite()).take(REPEAT.into()));
        self.bounds.push(self.arcs.len());
        self.emits.push(emits);
        self.emits.len() - 1
    }

    /// Makes an emitting node's last arc come from another node, which may be a later one.
    pub fn redirect_last_arc(&mut self, node: usize, from: usize) {
        self.arcs[self.bounds[node + 1] - 1].0 = from;
    }

    fn arcs_into(&self, node: usize) -> &[(usize, f32)] {
        &self.arcs[self.bounds[node]..self.bounds[node + 1]]
    }

    fn best_arc(&self, node: usize, scores: &[f32], mut best: (f32, u8)) -> (f32, u8) {
        for (index, &(from, cost)) in self.arcs_into(node).iter().enumerate() {
            if scores[from] - cost > best.0 {
                best = (scores[from] - cost, index as u8);
            }
        }
        best
    }

    /// From [`START`] to the node added last, in exactly `frames` frames. `None` where no path is that short.
    pub fn best_path(&self, frames: usize, emission: impl Fn(usize, usize) -> f32) -> Option<Path> {
        self.best_path_in_blocks(frames, (MAX_CHOICES / self.emits.len()).max(1), emission)
    }

    /// Holds the choices of `block` times at once. Time 0 is before the first frame.
    fn best_path_in_blocks(&self, frames: usize, block: usize, emission: impl Fn(usize, usize) -> f32) -> Option<Path> {
        let size = self.emits.len();
        let mut choices = vec![REPEAT; block.min(frames + 1) * size];
        let search = |first: usize, mut before: Vec<f32>, choices: &mut [u8]| {
            let mut now = before.clone();
            for (time, choices) in (first..=frames).zip(choices.chunks_mut(size)) {
                self.advance(time, &before, &mut now, choices, &emission);
                std::mem::swap(&mut before, &mut now);
            }
            before
        };
        let (mut checkpoints, mut scores) = (Vec::new(), vec![f32::NEG_INFINITY; size]);
        for first in (0..=frames).step_by(block) {
            checkpoints.push(scores.clone());
            scores = search(first, scores, &mut choices);
        }
        let score = Some(scores[size - 1]).filter(|score| score.is_finite())?;
        // The last block's choices are still at hand.
        checkpoints.pop();
        let mut nodes = vec![START; frames];
        let (mut time, mut node) = (frames, size - 1);
        while time > 0 {
            if time < checkpoints.len() * block {
                let before = checkpoints.pop()?;
                search(checkpoints.len() * block, before, &mut choices);
            }
            let choice = choices[time % block * size + node];
            if self.emits[node] {
                time -= 1;
                nodes[time] = node;
            }
            if choice != REPEAT {
                node = self.arcs_into(node)[usize::from(choice)].0;
            }
        }
        Some(Path { nodes, score })
    }

    fn advance(
        &self,
        time: usize,
        before: &[f32],
        now: &mut [f32],
        choices: &mut [u8],
        emission: &impl Fn(usize, usize) -> f32,
    ) {
        now[START] = if time == 0 { 0.0 } else { f32::NEG_INFINITY };
        for node in 1..now.len() {
            (now[node], choices[node]) = if !self.emits[node] {
                self.best_arc(node, now, (f32::NEG_INFINITY, REPEAT))
            } else {
                let (score, choice) = self.best_arc(node, before, (before[node], REPEAT));
                (if score.is_finite() { score + emission(time - 1, node) } else { score }, choice)
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The best score of all ways to cut `frames` into one run per state, the middle state being optional at a cost.
    fn exhaustive(scores: &[[f32; 3]], skip_cost: f32) -> f32 {
        let frames = scores.len();
        let cuts = (1..frames).flat_map(|a| (a..frames).map(move |b| (a, b)));
        cuts.map(|(a, b)| {
            let total: f32 = (0..frames).map(|t| scores[t][usize::from(t >= a) + usize::from(t >= b)]).sum();
            if a == b { total - skip_cost } else { total }
        })
        .fold(f32::NEG_INFINITY, f32::max)
    }

    #[test]
    fn equals_exhaustive_search() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let scores: Vec<[f32; 3]> = (0..random.usize(2..9)).map(|_| [0; 3].map(|_| -5.0 * random.f32())).collect();
            let skip_cost = 2.0 * random.f32();
            let mut graph = Graph::new();
            let first = graph.emitting(&[(START, 0.0)]);
            let middle = graph.emitting(&[(first, 0.0)]);
            let joined = graph.junction(&[(middle, 0.0), (first, skip_cost)]);
            let last = graph.emitting(&[(joined, 0.0)]);
            let state = |node| [first, middle, last].iter().position(|&it| it == node).unwrap();
            let path = graph.best_path(scores.len(), |frame, node| scores[frame][state(node)]).unwrap();
            let walked: f32 = path.nodes.iter().zip(&scores).map(|(&node, row)| row[state(node)]).sum();
            let paid = if path.nodes.contains(&middle) { 0.0 } else { skip_cost };
            assert!((path.score - exhaustive(&scores, skip_cost)).abs() < 1e-4);
            assert!((path.score - (walked - paid)).abs() < 1e-4);
            for block in 1..5 {
                let emission = |frame: usize, node| scores[frame][state(node)];
                assert_eq!(graph.best_path_in_blocks(scores.len(), block, emission).unwrap().nodes, path.nodes);
            }
        }
    }

    #[test]
    fn too_few_frames_give_no_path() {
        let mut graph = Graph::new();
        let first = graph.emitting(&[(START, 0.0)]);
        graph.emitting(&[(first, 0.0)]);
        assert!(graph.best_path(1, |_, _| 0.0).is_none());
    }
}
