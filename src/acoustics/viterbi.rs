//! The best path through a graph of states.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::band::{BLOCK_FRAMES, Band};
use crate::learning::gemm::chunk_ranges;

/// Nodes are added in path order. An emitting node takes one frame per visit and may repeat; a junction takes none.
#[derive(Debug)]
pub struct Graph {
    nodes: Vec<Node>,
    /// The node that an arc comes from, and its cost.
    arcs: Vec<(u32, f32)>,
    /// The unit of the nodes that are added next, by which a [`Band`] admits them.
    pub unit: usize,
}

#[derive(Debug)]
struct Node {
    emits: bool,
    unit: u32,
    /// Its range in `arcs`.
    arcs: Range<u32>,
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

/// Consecutive times at which the same nodes are searched. Time 0 is before the first frame.
struct Block {
    times: Range<usize>,
    /// Runs of nodes, in order.
    nodes: Vec<Range<usize>>,
}

/// What the way back needs of a block.
enum Trace {
    /// For each time, the arc that each of the block's nodes took.
    Choices(Vec<u8>),
    /// The scores before the block, from which its choices follow again.
    Scores(Vec<f32>),
}

impl Block {
    fn width(&self) -> usize {
        self.nodes.iter().map(Range::len).sum()
    }

    /// Where the node's choice at a time is kept.
    fn index(&self, time: usize, node: usize) -> usize {
        let earlier: usize = self.nodes.iter().map(|run| node.clamp(run.start, run.end) - run.start).sum();
        (time - self.times.start) * self.width() + earlier
    }
}

impl Graph {
    pub fn new() -> Self {
        Self { nodes: vec![Node { emits: false, unit: 0, arcs: 0..0 }], arcs: Vec::new(), unit: 0 }
    }

    pub fn emitting(&mut self, arcs: &[(usize, f32)]) -> usize {
        self.add(true, arcs)
    }

    pub fn junction(&mut self, arcs: &[(usize, f32)]) -> usize {
        self.add(false, arcs)
    }

    /// An arc of infinite cost is left out.
    fn add(&mut self, emits: bool, arcs: &[(usize, f32)]) -> usize {
        let (first, arcs) = (self.arcs.len() as u32, arcs.iter().filter(|(_, cost)| cost.is_finite()));
        self.arcs.extend(arcs.take(REPEAT.into()).map(|&(from, cost)| (from as u32, cost)));
        self.nodes.push(Node { emits, unit: self.unit as u32, arcs: first..self.arcs.len() as u32 });
        self.nodes.len() - 1
    }

    /// Makes an emitting node's last arc come from another node, which may be a later one.
    pub fn redirect_last_arc(&mut self, node: usize, from: usize) {
        self.arcs[self.nodes[node].arcs.end as usize - 1].0 = from as u32;
    }

    /// From [`START`] to the node added last, in exactly `frames` frames. `None` where no path is that short.
    /// It keeps within the `band`, if any path does.
    pub fn best_path(
        &self,
        frames: usize,
        band: Option<&Band>,
        emission: impl Fn(usize, usize) -> f32,
    ) -> Option<Path> {
        let banded = band.and_then(|band| self.search(&self.banded_blocks(frames, band), MAX_CHOICES, &emission));
        let times = (MAX_CHOICES / 4 / self.nodes.len()).max(1);
        banded.or_else(|| self.search(&self.full_blocks(frames, times), MAX_CHOICES, &emission))
    }

    fn full_blocks(&self, frames: usize, times: usize) -> Vec<Block> {
        let all = || std::iter::once(START + 1..self.nodes.len()).collect();
        chunk_ranges(frames + 1, times).map(|times| Block { times, nodes: all() }).collect()
    }

    fn banded_blocks(&self, frames: usize, band: &Band) -> Vec<Block> {
        let block = |(frames, units): (Range<usize>, &Range<usize>)| {
            let mut nodes: Vec<Range<usize>> = Vec::new();
            for node in (START + 1..self.nodes.len()).filter(|&it| units.contains(&(self.nodes[it].unit as usize))) {
                let start = nodes.pop_if(|run| run.end == node).map_or(node, |run| run.start);
                nodes.push(start..node + 1);
            }
            Block { times: frames.start + usize::from(frames.start > 0)..frames.end + 1, nodes }
        };
        chunk_ranges(frames, BLOCK_FRAMES).zip(&band.0).map(block).collect()
    }

    /// Keeps the choices of as many blocks as fit in `room` bytes.
    fn search(&self, blocks: &[Block], mut room: usize, emission: &impl Fn(usize, usize) -> f32) -> Option<Path> {
        let (mut scores, mut traces) = (vec![f32::NEG_INFINITY; self.nodes.len()], Vec::new());
        for block in blocks {
            let (choices, after) = self.cross(block, &scores, emission);
            let before = std::mem::replace(&mut scores, after);
            room = room.saturating_sub(choices.len());
            traces.push(if room > 0 { Trace::Choices(choices) } else { Trace::Scores(before) });
        }
        let (mut time, mut node) = (blocks.last()?.times.end - 1, self.nodes.len() - 1);
        let score = Some(scores[node]).filter(|score| score.is_finite())?;
        let mut nodes = vec![START; time];
        for (block, trace) in blocks.iter().zip(traces).rev() {
            let choices = match trace {
                Trace::Choices(choices) => choices,
                Trace::Scores(before) => self.cross(block, &before, emission).0,
            };
            while time >= block.times.start.max(1) {
                let (choice, Node { emits, arcs, .. }) = (choices[block.index(time, node)], &self.nodes[node]);
                if *emits {
                    time -= 1;
                    nodes[time] = node;
                }
                if choice != REPEAT {
                    node = self.arcs[arcs.start as usize + usize::from(choice)].0 as usize;
                }
            }
        }
        Some(Path { nodes, score })
    }

    /// A block's choices, and the scores after it. No path is left at a node outside it.
    fn cross(&self, block: &Block, scores: &[f32], emission: &impl Fn(usize, usize) -> f32) -> (Vec<u8>, Vec<f32>) {
        let mut now = vec![f32::NEG_INFINITY; scores.len()];
        let mut before = now.clone();
        before[START] = scores[START];
        block.nodes.iter().for_each(|run| before[run.clone()].copy_from_slice(&scores[run.clone()]));
        let mut choices = vec![REPEAT; block.times.len() * block.width()];
        for time in block.times.clone() {
            now[START] = if time == 0 { 0.0 } else { f32::NEG_INFINITY };
            for run in &block.nodes {
                let choices = &mut choices[block.index(time, run.start)..];
                for ((index, node), choice) in run.clone().zip(&self.nodes[run.clone()]).zip(choices) {
                    (now[index], *choice) = if node.emits {
                        let (score, choice) = self.best_arc(node, &before, before[index]);
                        (if score > f32::NEG_INFINITY { score + emission(time - 1, index) } else { score }, choice)
                    } else {
                        self.best_arc(node, &now, f32::NEG_INFINITY)
                    };
                }
            }
            std::mem::swap(&mut before, &mut now);
        }
        (choices, before)
    }

    #[inline(always)]
    fn best_arc(&self, node: &Node, scores: &[f32], staying: f32) -> (f32, u8) {
        let (mut best, mut choice) = (staying, REPEAT);
        for (index, &(from, cost)) in self.arcs[node.arcs.start as usize..node.arcs.end as usize].iter().enumerate() {
            let score = scores[from as usize] - cost;
            choice = select_unpredictable(score > best, index as u8, choice);
            best = if score > best { score } else { best };
        }
        (best, choice)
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
            let path = graph.best_path(scores.len(), None, |frame, node| scores[frame][state(node)]).unwrap();
            let walked: f32 = path.nodes.iter().zip(&scores).map(|(&node, row)| row[state(node)]).sum();
            let paid = if path.nodes.contains(&middle) { 0.0 } else { skip_cost };
            assert!((path.score - exhaustive(&scores, skip_cost)).abs() < 1e-4);
            assert!((path.score - (walked - paid)).abs() < 1e-4);
            for block in 1..5 {
                let emission = |frame: usize, node| scores[frame][state(node)];
                let blocks = graph.full_blocks(scores.len(), block);
                assert_eq!(graph.search(&blocks, random.usize(..40), &emission).unwrap().nodes, path.nodes);
            }
        }
    }

    #[test]
    fn too_few_frames_give_no_path() {
        let mut graph = Graph::new();
        let first = graph.emitting(&[(START, 0.0)]);
        graph.emitting(&[(first, 0.0)]);
        assert!(graph.best_path(1, None, |_, _| 0.0).is_none());
    }
}
