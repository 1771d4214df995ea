//! Grows the full tree, handing large subtrees to other threads.

use std::sync::{Mutex, PoisonError};

use super::params::C45ValidParams;
use super::portion::{PARALLEL_CELLS, Portion};
use super::prune::{Bud, Case, Grown};
use super::select::{Candidate, Selector};
use super::table::Sample;
use super::tree::{C45Tree, Node};

impl C45ValidParams {
    /// Grows, collapses and prunes.
    pub fn tree(&self, sample: &Sample) -> C45Tree {
        self.grow(sample).finish(self)
    }

    /// Grows a tree that can then be finished under several settings of pruning.
    pub fn grow<'a>(&self, sample: &Sample<'a>) -> Grown<'a> {
        let buds = Mutex::new(vec![Bud::default()]);
        let grower = Grower { selector: Selector::new(self, sample), sample, min_leaf: self.min_leaf, buds };
        let mut space = Vec::new();
        let root = Portion::root(sample, &mut space);
        rayon::scope(|scope| grower.grow(scope, 0, root));
        let buds = grower.buds.into_inner().unwrap_or_else(PoisonError::into_inner);
        Grown::new(sample.table, sample.classes, buds)
    }

    /// The best valid test of each column on the whole sample, from the highest gain ratio down.
    pub fn candidates(&self, sample: &Sample) -> Vec<Candidate> {
        let selector = Selector::new(self, sample);
        let on_a_value = |found: Candidate| Candidate { test: selector.on_a_value(found.test), ..found };
        let mut candidates: Vec<_> =
            selector.candidates(&Portion::root(sample, &mut Vec::new())).into_iter().map(on_a_value).collect();
        candidates.sort_by(|a, b| b.gain_ratio.total_cmp(&a.gain_ratio));
        candidates
    }
}

struct Grower<'a> {
    selector: Selector<'a>,
    sample: &'a Sample<'a>,
    min_leaf: f64,
    /// Children lie after their parent. Their order depends on the threads, until the tree is finished.
    buds: Mutex<Vec<Bud>>,
}

impl Grower<'_> {
    fn grow<'s>(&'s self, scope: &rayon::Scope<'s>, place: usize, portion: Portion<'s>) {
        let mut waiting = vec![(place, portion)];
        while let Some((place, portion)) = waiting.pop() {
            let mut counts = vec![0.0; self.sample.classes.names.len()];
            for (&code, &weight) in portion.codes.iter().zip(&portion.counts) {
                counts[code as usize] = weight;
            }
            let test = portion.can_split(self.min_leaf).then(|| self.selector.choose(&portion)).flatten();
            let (cases, parts) = match &test {
                Some(test) => (Vec::new(), portion.divide(self.sample, test, self.min_leaf)),
                None => {
                    let case = |(id, &row)| Case { row, weight: portion.weight_of(id) };
                    (portion.rows.iter().enumerate().map(case).collect(), Vec::new())
                }
            };
            let mut buds = self.buds.lock().unwrap_or_else(PoisonError::into_inner);
            let children = buds.len()..buds.len() + parts.len();
            buds.resize_with(children.end, Bud::default);
            buds[place] = Bud { node: Node { test, children: children.clone(), counts }, cases, estimate: None };
            drop(buds);

            let largest = children.clone().zip(&parts).max_by_key(|(_, part)| part.cells()).map(|(child, _)| child);
            for (child, part) in children.zip(parts) {
                if Some(child) != largest && part.cells() >= PARALLEL_CELLS / 4 {
                    scope.spawn(move |scope| self.grow(scope, child, part));
                } else {
                    waiting.push((child, part));
                }
            }
        }
    }
}
