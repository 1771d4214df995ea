//! The best path through a left-to-right graph of states.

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
        let size = self.emits.len();
        let mut choices = vec![REPEAT; (frames + 1) * size];
        let mut before = vec![f32::NEG_INFINITY; size];
        let mut now = before.clone();
        for (time, choices) in choices.chunks_mut(size).enumerate() {
            now[START] = if time == 0 { 0.0 } else { f32::NEG_INFINITY };
            for node in 1..size {
                (now[node], choices[node]) = if !self.emits[node] {
                    self.best_arc(node, &now, (f32::NEG_INFINITY, REPEAT))
                } else {
                    let (score, choice) = self.best_arc(node, &before, (before[node], REPEAT));
                    (if score.is_finite() { score + emission(time - 1, node) } else { score }, choice)
                };
            }
            std::mem::swap(&mut before, &mut now);
        }
        let score = before[size - 1];
        if !score.is_finite() {
            return None;
        }
        let mut nodes = vec![START; frames];
        let (mut time, mut node) = (frames, size - 1);
        while time > 0 {
            let choice = choices[time * size + node];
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
