//! Grows the full tree, handing large subtrees to other threads.

use std::sync::{Mutex, PoisonError};

use super::division::Division;
use super::params::C45ValidParams;
use super::prune::{GrownNode, UnprunedTree};
use super::select::{Candidate, Selector};
use super::subset::{Subset, can_split};
use super::table::Sample;
use super::tree::C45Tree;
use super::work::MIN_PARALLEL_CELLS;

impl C45ValidParams {
    /// Grows, collapses and prunes.
    pub fn tree(&self, sample: &Sample) -> C45Tree {
        self.grow(sample).finish(self)
    }

    /// Grows a tree that can then be finished under several settings of pruning.
    pub fn grow<'a>(&self, sample: &Sample<'a>) -> UnprunedTree<'a> {
        let mut space = Vec::new();
        let (root, counts) = Subset::root(sample, &mut space);
        if !can_split(&counts, self.min_leaf) {
            return UnprunedTree::new(sample.table, vec![GrownNode::leaf(counts, root.cases)]);
        }
        let nodes = Mutex::new(vec![GrownNode::leaf(counts, Vec::new())]);
        let grower = Grower { selector: Selector::new(self, sample), sample, min_leaf: self.min_leaf, nodes };
        rayon::scope(|scope| grower.grow(scope, 0, root));
        UnprunedTree::new(sample.table, grower.nodes.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    /// The best valid test of each column on the whole sample, from the highest gain ratio down.
    pub fn candidates(&self, sample: &Sample) -> Vec<Candidate> {
        let (selector, mut space) = (Selector::new(self, sample), Vec::new());
        let mut candidates = selector.candidates(&mut Subset::root(sample, &mut space).0, true);
        candidates.iter_mut().for_each(|found| found.test = selector.test_of(found));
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
        let columns = self.sample.table.columns();
        let lock = || self.nodes.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut waiting, mut division, mut leaves) = (vec![(place, subset)], Division::default(), Vec::new());
        while let Some((place, mut subset)) = waiting.pop() {
            let Some(test) = self.selector.choose(&mut subset) else {
                lock()[place].cases = subset.cases;
                continue;
            };
            division.fill(&subset.cases, test, &columns[test.column()]);
            let open = subset.divide(self.sample, &division, self.min_leaf, &mut leaves);
            let mut nodes = lock();
            let first = nodes.len();
            (nodes[place].node.test, nodes[place].node.children) = (Some(test), first..first + leaves.len());
            nodes.append(&mut leaves);
            drop(nodes);

            for (rank, part) in open.into_iter().enumerate() {
                let child = first + part.branch;
                if rank > 0 && part.cases.len() * columns.len() >= MIN_PARALLEL_CELLS / 4 {
                    scope.spawn(move |scope| self.grow(scope, child, part));
                } else {
                    waiting.push((child, part));
                }
            }
        }
    }
}
