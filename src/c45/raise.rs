//! Subtree raising: what becomes of a branch that takes all the cases of its parent.

use super::division::{Case, Division, class_weights};
use super::math::ErrorEstimator;
use super::prune::GrownNode;
use super::table::{MISSING, Table};
use super::tree::Node;

/// Cases are added in this many batches of at least this size, in the hope of giving up early.
const BATCHES: usize = 8;
const MIN_BATCH: usize = 16;
/// So many cases descend side by side, so that none waits for memory.
const SIDE_BY_SIDE: usize = 256;

/// In a complete tree, it is given the cases that the branch lacks, and each takes one path. In another it is given
/// all, and divides them afresh.
pub struct Raiser<'a> {
    table: &'a Table,
    is_complete: bool,
    /// The leaves that have gained cases.
    gainers: Vec<Gainer>,
    /// For each node, its place among the gainers or [`MISSING`].
    places: Vec<u32>,
    /// The class weights of each gainer.
    counts: Vec<f64>,
    /// The places of the gainers whose estimates are out of date.
    changed: Vec<usize>,
}

struct Gainer {
    leaf: usize,
    estimate: f64,
    is_changed: bool,
}

impl<'a> Raiser<'a> {
    pub fn new(table: &'a Table, nodes: usize, is_complete: bool) -> Self {
        let places = vec![MISSING; nodes];
        Self { table, is_complete, gainers: Vec::new(), places, counts: Vec::new(), changed: Vec::new() }
    }

    /// The pessimistic errors of the pruned subtree at `root` with these cases, or any amount above `limit`.
    pub fn estimate(
        &mut self,
        nodes: &[GrownNode],
        root: usize,
        cases: &[Case],
        estimator: &mut ErrorEstimator,
        limit: f64,
    ) -> f64 {
        if !self.is_complete {
            let (mut flow, mut estimate) = (Flow::new(root, cases), 0.0);
            while estimate <= limit
                && let Some((place, cases)) = flow.next(self.table, nodes)
            {
                let Node { test, counts, .. } = &nodes[place].node;
                if test.is_none() {
                    estimate += estimator.errors(&class_weights(cases, counts.len(), true));
                }
            }
            return estimate;
        }
        self.gainers.drain(..).for_each(|gainer| self.places[gainer.leaf] = MISSING);
        self.counts.clear();
        let (mut estimate, classes) = (nodes[root].estimate.unwrap_or_default(), nodes[root].node.counts.len());
        // A leaf's estimate never falls when it gains a row, so some of the rows are often enough to give up.
        for batch in cases.chunks(MIN_BATCH.max(cases.len().div_ceil(BATCHES))) {
            batch.chunks(SIDE_BY_SIDE).for_each(|cases| self.add(nodes, root, cases));
            for place in self.changed.drain(..) {
                let (gainer, new) =
                    (&mut self.gainers[place], estimator.errors(&self.counts[place * classes..][..classes]));
                estimate += new - gainer.estimate;
                (gainer.estimate, gainer.is_changed) = (new, false);
            }
            if estimate > limit {
                break;
            }
        }
        estimate
    }

    /// Adds cases to the counts of their leaves.
    fn add(&mut self, nodes: &[GrownNode], root: usize, cases: &[Case]) {
        let (mut reached, mut moving) =
            ([root as u32; SIDE_BY_SIDE], std::array::from_fn::<_, SIDE_BY_SIDE, _>(|id| id as u8));
        let mut count = cases.len();
        while count > 0 {
            for at in 0..std::mem::take(&mut count) {
                let id = usize::from(moving[at]);
                let child = self.child(&nodes[reached[id] as usize].node, &cases[id]).unwrap_or(root);
                (reached[id], moving[count]) = (child as u32, id as u8);
                count += usize::from(!nodes[child].node.children.is_empty());
            }
        }
        for (case, leaf) in cases.iter().zip(reached.iter().map(|&leaf| leaf as usize)) {
            let GrownNode { node, estimate, .. } = &nodes[leaf];
            if self.places[leaf] == MISSING {
                self.places[leaf] = self.gainers.len() as u32;
                self.gainers.push(Gainer { leaf, estimate: estimate.unwrap_or_default(), is_changed: false });
                self.counts.extend(node.counts.iter().copied());
            }
            let place = self.places[leaf] as usize;
            self.counts[place * node.counts.len() + case.class as usize] += case.weight;
            if !std::mem::replace(&mut self.gainers[place].is_changed, true) {
                self.changed.push(place);
            }
        }
    }

    /// Where a case goes next in a complete tree; `None` at a leaf.
    #[inline(always)]
    fn child(&self, node: &Node, case: &Case) -> Option<usize> {
        let test = node.test.as_ref()?;
        let value = self.table.columns()[test.column()].value(case.row as usize);
        Some(node.children.start + test.branch(value).expect("no tested value is missing"))
    }

    /// Gives the cases to the subtree at `root`. The nodes that change must be pruned again.
    pub fn settle(&self, nodes: &mut [GrownNode], root: usize, cases: &[Case]) {
        nodes[root].estimate = None;
        if !self.is_complete {
            let mut flow = Flow::new(root, cases);
            while let Some((place, cases)) = flow.next(self.table, nodes) {
                let grown = &mut nodes[place];
                (grown.node.counts, grown.estimate) = (class_weights(cases, grown.node.counts.len(), true), None);
                if grown.node.test.is_none() {
                    cases.clone_into(&mut grown.cases);
                }
            }
            return;
        }
        for case in cases {
            let mut next = Some(root);
            while let Some(grown) = next.map(|place| &mut nodes[place]) {
                grown.node.counts[case.class as usize] += case.weight;
                grown.estimate = None;
                next = self.child(&grown.node, case);
                grown.cases.extend(next.is_none().then_some(case));
            }
        }
    }
}

/// Cases on their way down a subtree.
struct Flow {
    /// Nodes to come, each with the start of its cases in `stack`.
    waiting: Vec<(usize, usize)>,
    stack: Vec<Case>,
    current: Vec<Case>,
    division: Division,
}

impl Flow {
    fn new(root: usize, cases: &[Case]) -> Self {
        Self { waiting: vec![(root, 0)], stack: cases.into(), current: Vec::new(), division: Division::default() }
    }

    /// Another node of the subtree, with the cases that reach it.
    fn next(&mut self, table: &Table, nodes: &[GrownNode]) -> Option<(usize, &[Case])> {
        let (place, start) = self.waiting.pop()?;
        self.stack[start..].clone_into(&mut self.current);
        self.stack.truncate(start);
        if let Node { test: Some(test), children, .. } = &nodes[place].node {
            self.division.fill(&self.current, *test, &table.columns()[test.column()]);
            for (branch, child) in children.clone().enumerate() {
                self.waiting.push((child, self.stack.len()));
                self.division.send(&self.current, branch, &mut self.stack);
            }
        }
        Some((place, &self.current))
    }
}
