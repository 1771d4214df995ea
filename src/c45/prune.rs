//! Collapsing, error-based pruning and subtree raising.

use super::math::{ErrorEstimator, at_least, errors};
use super::params::C45ValidParams;
use super::subset::shares;
use super::table::{Classes, Table};
use super::tree::{C45Tree, Node};

/// As in J48, a subtree is collapsed unless it saves more training errors than this.
const COLLAPSE_SLACK: f64 = 1e-3;
/// As in J48, the simpler of two trees wins unless it is worse by more estimated errors than this.
const PRUNING_SLACK: f64 = 0.1;
/// Raising is first tried on a sample where more cases than this would move. Both numbers affect only speed.
const MAX_UNSAMPLED_CASES: usize = 256;
const SAMPLE_ONE_IN: usize = 4;

/// A row, or the part of it that took one branch.
#[derive(Debug, Clone, Copy)]
pub(super) struct Case {
    pub row: u32,
    pub weight: f64,
}

#[derive(Debug, Clone, Default)]
pub(super) struct GrownNode {
    pub node: Node,
    /// Only leaves hold cases, so memory does not grow with depth.
    pub cases: Vec<Case>,
    /// The pessimistic errors of the subtree, once it has been pruned with the cases that it has now.
    pub estimate: Option<f64>,
}

/// A full tree with the rows in its leaves.
#[derive(Debug, Clone)]
pub struct UnprunedTree<'a> {
    table: &'a Table,
    classes: &'a Classes,
    nodes: Vec<GrownNode>,
    /// If no tested value is missing, rows do not affect each other's paths, and raising need only move the rows
    /// of the branches that go.
    is_complete: bool,
}

/// A node's class weights after more rows have been sent through it, and those rows if it is a leaf.
struct Redistribution {
    place: usize,
    counts: Vec<f64>,
    cases: Vec<Case>,
}

impl<'a> UnprunedTree<'a> {
    pub(super) fn new(table: &'a Table, classes: &'a Classes, nodes: Vec<GrownNode>) -> Self {
        let mut tested: Vec<usize> = nodes.iter().filter_map(|grown| Some(grown.node.test?.column())).collect();
        tested.sort_unstable();
        tested.dedup();
        Self { table, classes, nodes, is_complete: !tested.into_iter().any(|column| table.has_missing(column)) }
    }

    /// Collapses and prunes as `params` say; their settings for growing play no part.
    pub fn finish(mut self, params: &C45ValidParams) -> C45Tree {
        if params.collapsing {
            self.collapse();
        }
        if let Some(confidence) = params.confidence {
            self.prune(ErrorEstimator::new(confidence), params.raising);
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

    fn prune(&mut self, estimator: ErrorEstimator, raising: bool) {
        let mut waiting = vec![0];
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
                // Raising a leaf gives the node as one leaf.
                let raised = (raising && self.nodes[heaviest].node.test.is_some())
                    .then(|| self.try_raising(place, heaviest, estimator, as_tree + 2.0 * PRUNING_SLACK))
                    .flatten();
                let as_raised = raised.as_ref().map_or(f64::INFINITY, |(estimate, _)| *estimate);
                if at_least(as_tree + PRUNING_SLACK, as_leaf) && at_least(as_raised + PRUNING_SLACK, as_leaf) {
                    self.make_leaf(place);
                } else if let Some((_, redistributions)) =
                    raised.filter(|_| at_least(as_tree + PRUNING_SLACK, as_raised))
                {
                    self.raise(place, heaviest, redistributions);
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

    /// The leaves below `roots`.
    fn leaves(&self, mut roots: Vec<usize>) -> Vec<usize> {
        let mut leaves = Vec::new();
        while let Some(place) = roots.pop() {
            let children = self.nodes[place].node.children.clone();
            leaves.extend(children.is_empty().then_some(place));
            roots.extend(children);
        }
        leaves
    }

    /// Joins the parts of each row.
    fn joined(&self, mut cases: Vec<Case>) -> Vec<Case> {
        if !self.is_complete {
            cases.sort_by_key(|case| case.row);
            cases.dedup_by(|part, kept| {
                let is_same = part.row == kept.row;
                kept.weight += if is_same { part.weight } else { 0.0 };
                is_same
            });
        }
        cases
    }

    fn make_leaf(&mut self, place: usize) {
        let leaves = self.leaves(vec![place]);
        let mut leaf_cases: Vec<_> =
            leaves.into_iter().map(|leaf| std::mem::take(&mut self.nodes[leaf].cases)).collect();
        leaf_cases.sort_by_key(Vec::len);
        let mut cases = leaf_cases.pop().unwrap_or_default();
        cases.extend(leaf_cases.into_iter().flatten());
        self.nodes[place].cases = self.joined(cases);
        self.nodes[place].node.cut();
    }

    /// The pessimistic errors of the heaviest branch if it took all the node's rows, and what would change in it.
    /// `None` if they are above `limit`.
    fn try_raising(
        &self,
        place: usize,
        heaviest: usize,
        estimator: ErrorEstimator,
        limit: f64,
    ) -> Option<(f64, Vec<Redistribution>)> {
        let moving = self.nodes[place].node.children.clone().filter(|&child| !self.is_complete || child != heaviest);
        let leaves = self.leaves(moving.collect());
        let cases = || leaves.iter().flat_map(|&leaf| &self.nodes[leaf].cases).copied();
        // A leaf's estimate never falls when it gains a row, so a sample of the rows is often enough to give up.
        if self.is_complete && cases().nth(MAX_UNSAMPLED_CASES).is_some() {
            self.send(cases().step_by(SAMPLE_ONE_IN).collect(), heaviest, estimator, limit)?;
        }
        self.send(self.joined(cases().collect()), heaviest, estimator, limit)
    }

    fn send(
        &self,
        cases: Vec<Case>,
        root: usize,
        estimator: ErrorEstimator,
        limit: f64,
    ) -> Option<(f64, Vec<Redistribution>)> {
        let kept = |grown: &GrownNode| grown.estimate.filter(|_| self.is_complete).unwrap_or_default();
        let mut waiting = vec![(root, cases)];
        let mut estimate = kept(&self.nodes[root]);
        let mut redistributions = Vec::new();
        while let Some((place, mut cases)) = waiting.pop() {
            let grown = &self.nodes[place];
            let mut counts = grown.node.counts.clone();
            if !self.is_complete {
                counts.fill(0.0);
            }
            for case in &cases {
                counts[self.classes.codes[case.row as usize] as usize] += case.weight;
            }
            if grown.node.test.is_some() {
                let parts = grown.node.children.clone().zip(self.route(&grown.node, std::mem::take(&mut cases)));
                waiting.extend(parts.filter(|(_, part)| !self.is_complete || !part.is_empty()));
            } else {
                estimate += estimator.errors(&counts) - kept(grown);
                if estimate > limit {
                    return None;
                }
            }
            redistributions.push(Redistribution { place, counts, cases });
        }
        Some((estimate, redistributions))
    }

    fn route(&self, node: &Node, cases: Vec<Case>) -> Vec<Vec<Case>> {
        let Some(test) = node.test else { return Vec::new() };
        let column = &self.table.columns()[test.column()];
        let (mut parts, mut unknown) = (vec![Vec::new(); node.children.len()], Vec::new());
        for case in cases {
            test.branch(column.value(case.row as usize)).map_or(&mut unknown, |branch| &mut parts[branch]).push(case);
        }
        if !unknown.is_empty() {
            let known: Vec<f64> = parts.iter().map(|part| part.iter().map(|case| case.weight).sum()).collect();
            for (part, share) in parts.iter_mut().zip(shares(&known)).filter(|&(_, share)| share > 0.0) {
                part.extend(unknown.iter().map(|case| Case { weight: case.weight * share, ..*case }));
            }
        }
        parts
    }

    fn raise(&mut self, place: usize, heaviest: usize, redistributions: Vec<Redistribution>) {
        for Redistribution { place, counts, cases } in redistributions {
            let grown = &mut self.nodes[place];
            if !self.is_complete {
                grown.cases.clear();
            }
            grown.cases.extend(cases);
            grown.node.counts = counts;
            grown.estimate = None;
        }
        self.nodes[place] = std::mem::take(&mut self.nodes[heaviest]);
    }
}
