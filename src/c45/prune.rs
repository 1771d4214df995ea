//! Collapsing and error-based pruning.

use super::division::Case;
use super::math::{ErrorEstimator, at_least, errors};
use super::params::C45ValidParams;
use super::raise::Raiser;
use super::table::Table;
use super::tree::{C45Tree, Node};

/// As in J48, a subtree is collapsed unless it saves more training errors than this.
const COLLAPSE_SLACK: f64 = 1e-3;
/// As in J48, the simpler of two trees wins unless it is worse by more estimated errors than this.
const PRUNING_SLACK: f64 = 0.1;

#[derive(Debug, Clone, Default)]
pub(super) struct GrownNode {
    pub node: Node,
    /// Only leaves hold cases, so memory does not grow with depth.
    pub cases: Vec<Case>,
    /// The pessimistic errors of the subtree, once it has been pruned with the cases that it has now.
    pub estimate: Option<f64>,
}

impl GrownNode {
    #[inline]
    pub fn leaf(counts: Vec<f64>, cases: Vec<Case>) -> Self {
        Self { node: Node { counts, ..Node::default() }, cases, estimate: None }
    }
}

/// A full tree with the rows in its leaves.
#[derive(Debug, Clone)]
pub struct UnprunedTree<'a> {
    table: &'a Table,
    nodes: Vec<GrownNode>,
    /// If no tested value is missing, rows do not affect each other's paths, and raising need only move the rows
    /// of the branches that go.
    is_complete: bool,
}

impl<'a> UnprunedTree<'a> {
    pub(super) fn new(table: &'a Table, nodes: Vec<GrownNode>) -> Self {
        let is_complete = !nodes.iter().filter_map(|grown| grown.node.test).any(|it| table.has_missing[it.column()]);
        Self { table, nodes, is_complete }
    }

    /// Collapses and prunes as `params` say; their settings for growing play no part.
    pub fn finish(mut self, params: &C45ValidParams) -> C45Tree {
        if params.collapsing {
            self.collapse();
        }
        if let Some(confidence) = params.confidence {
            self.prune(&mut ErrorEstimator::new(confidence), params.raising);
        }
        C45Tree::gather(|place| std::mem::take(&mut self.nodes[place].node), params.binary)
    }

    fn collapse(&mut self) {
        let mut wrong = vec![0.0; self.nodes.len()];
        for (place, GrownNode { node, .. }) in self.nodes.iter().enumerate().rev() {
            wrong[place] =
                if node.test.is_none() { errors(&node.counts) } else { wrong[node.children.clone()].iter().sum() };
        }
        let mut waiting = vec![0];
        while let Some(place) = waiting.pop() {
            let node = &self.nodes[place].node;
            if node.test.is_some() && wrong[place] >= errors(&node.counts) - COLLAPSE_SLACK {
                self.make_leaf(place);
            } else {
                waiting.extend(node.children.clone());
            }
        }
    }

    fn prune(&mut self, estimator: &mut ErrorEstimator, raising: bool) {
        let (mut waiting, mut raiser) = (vec![0], Raiser::new(self.table, self.nodes.len(), self.is_complete));
        let mut moving = Vec::new();
        while let Some(&place) = waiting.last() {
            let children = self.nodes[place].node.children.clone();
            let before = waiting.len();
            waiting.extend(children.clone().filter(|&child| self.nodes[child].estimate.is_none()));
            if waiting.len() > before {
                continue;
            }
            let as_leaf = estimator.errors(&self.nodes[place].node.counts);
            let mut estimate = as_leaf;
            if !children.is_empty() {
                let as_tree: f64 = children.filter_map(|child| self.nodes[child].estimate).sum();
                let heaviest = self.heaviest(place);
                let mut as_raised = f64::INFINITY;
                // Raising a leaf gives the node as one leaf.
                if raising && self.nodes[heaviest].node.test.is_some() {
                    self.collect_cases(place, self.is_complete.then_some(heaviest), &mut moving);
                    let limit = as_tree.min(as_leaf) + 2.0 * PRUNING_SLACK;
                    as_raised = raiser.estimate(&self.nodes, heaviest, &moving, estimator, limit);
                }
                if at_least(as_tree + PRUNING_SLACK, as_leaf) && at_least(as_raised + PRUNING_SLACK, as_leaf) {
                    self.make_leaf(place);
                } else if at_least(as_tree + PRUNING_SLACK, as_raised) {
                    raiser.settle(&mut self.nodes, heaviest, &moving);
                    let raised = std::mem::take(&mut self.nodes[heaviest]);
                    self.discard_below(place);
                    self.nodes[place] = raised;
                    continue;
                } else {
                    estimate = as_tree;
                }
            }
            self.nodes[place].estimate = Some(estimate);
            waiting.pop();
        }
    }

    /// The last of equals wins.
    fn heaviest(&self, place: usize) -> usize {
        let weight = |child: usize| self.nodes[child].node.weight();
        let heavier = |best, next| if at_least(weight(next), weight(best)) { next } else { best };
        self.nodes[place].node.children.clone().reduce(heavier).unwrap_or(place)
    }

    /// The cases of the leaves below a node, outside one of its branches. The parts of each row are joined.
    fn collect_cases(&self, place: usize, except: Option<usize>, cases: &mut Vec<Case>) {
        cases.clear();
        let mut waiting = Vec::with_capacity(32);
        waiting.push(place);
        while let Some(place) = waiting.pop() {
            if Some(place) != except {
                cases.extend_from_slice(&self.nodes[place].cases);
                waiting.extend(self.nodes[place].node.children.clone());
            }
        }
        if !self.is_complete {
            cases.sort_by_key(|case| case.row);
            cases.dedup_by(|part, kept| {
                let is_same = part.row == kept.row;
                kept.weight += if is_same { part.weight } else { 0.0 };
                is_same
            });
        }
    }

    fn make_leaf(&mut self, place: usize) {
        let mut cases = Vec::with_capacity(self.nodes[place].node.weight().min(self.table.rows() as f64) as usize);
        self.collect_cases(place, None, &mut cases);
        self.discard_below(place);
        self.nodes[place].cases = cases;
    }

    /// Frees the nodes below one, so that memory does not grow with depth.
    fn discard_below(&mut self, place: usize) {
        let mut waiting = vec![self.nodes[place].node.children.clone()];
        while let Some(children) = waiting.pop() {
            let below = self.nodes[children].iter_mut().map(|child| std::mem::take(child).node.children);
            waiting.extend(below.filter(|children| !children.is_empty()));
        }
        self.nodes[place].node.cut();
    }
}
