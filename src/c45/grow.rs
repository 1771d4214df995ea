//! Grows the full tree, handing large subtrees to other threads.

use std::sync::{Mutex, PoisonError};

use super::params::C45ValidParams;
use super::prune::{Case, GrownNode, UnprunedTree};
use super::select::{Candidate, Selector};
use super::subset::{MIN_PARALLEL_CELLS, Subset};
use super::table::Sample;
use super::tree::{C45Tree, Node};

impl C45ValidParams {
    /// Grows, collapses and prunes.
    pub fn tree(&self, sample: &Sample) -> C45Tree {
        self.grow(sample).finish(self)
    }

    /// Grows a tree that can then be finished under several settings of pruning.
    pub fn grow<'a>(&self, sample: &Sample<'a>) -> UnprunedTree<'a> {
        let nodes = Mutex::new(vec![GrownNode::default()]);
        let grower = Grower { selector: Selector::new(self, sample), sample, min_leaf: self.min_leaf, nodes };
        let mut space = Vec::new();
        let root = Subset::root(sample, &mut space);
        rayon::scope(|scope| grower.grow(scope, 0, root));
        let nodes = grower.nodes.into_inner().unwrap_or_else(PoisonError::into_inner);
        UnprunedTree::new(sample.table, sample.classes, nodes)
    }

    /// The best valid test of each column on the whole sample, from the highest gain ratio down.
    pub fn candidates(&self, sample: &Sample) -> Vec<Candidate> {
        let selector = Selector::new(self, sample);
        let on_a_value = |found: Candidate| Candidate { test: selector.on_a_value(found.test), ..found };
        let mut candidates: Vec<_> =
            selector.candidates(&Subset::root(sample, &mut Vec::new())).into_iter().map(on_a_value).collect();
        candidates.sort_by(|a, b| b.gain_ratio.total_cmp(&a.gain_ratio));
        candidates
    }
}

struct Grower<'a> {
    selector: Selector<'a>,
    sample: &'a Sample<'a>,
    min_leaf: f64,
    /// Children lie after their parent. Their order depends on the threads, until the tree is finished.
    nodes: Mutex<Vec<GrownNode>>,
}

impl Grower<'_> {
    fn grow<'s>(&'s self, scope: &rayon::Scope<'s>, place: usize, subset: Subset<'s>) {
        let mut waiting = vec![(place, subset)];
        while let Some((place, subset)) = waiting.pop() {
            let mut counts = vec![0.0; self.sample.classes.names.len()];
            for (&code, &weight) in subset.codes.iter().zip(&subset.counts) {
                counts[code as usize] = weight;
            }
            let test = subset.can_split(self.min_leaf).then(|| self.selector.choose(&subset)).flatten();
            let (cases, parts) = match &test {
                Some(test) => (Vec::new(), subset.divide(self.sample, test, self.min_leaf)),
                None => {
                    let case = |(id, &row)| Case { row, weight: subset.weight_of(id) };
                    (subset.rows.iter().enumerate().map(case).collect(), Vec::new())
                }
            };
            let mut nodes = self.nodes.lock().unwrap_or_else(PoisonError::into_inner);
            let children = nodes.len()..nodes.len() + parts.len();
            nodes.resize_with(children.end, GrownNode::default);
            nodes[place] = GrownNode { node: Node { test, children: children.clone(), counts }, cases, estimate: None };
            drop(nodes);

            let largest = children.clone().zip(&parts).max_by_key(|(_, part)| part.cells()).map(|(child, _)| child);
            for (child, part) in children.zip(parts) {
                if Some(child) != largest && part.cells() >= MIN_PARALLEL_CELLS / 4 {
                    scope.spawn(move |scope| self.grow(scope, child, part));
                } else {
                    waiting.push((child, part));
                }
            }
        }
    }
}
