//! The rows that reach one node, kept sorted by every numeric column while they are divided among its branches.

use std::cmp::Reverse;

use super::division::{Case, Division, class_weights};
use super::entry::{Entry, Route};
use super::list::List;
use super::math::{at_least, errors};
use super::prune::GrownNode;
use super::table::{MISSING, Sample};
use super::work::{in_tasks, per_task};

/// Rows and classes are numbered afresh in each subset, so that a small node's arrays are small.
#[derive(Debug, Default)]
pub struct Subset<'a> {
    /// The number of tests above.
    pub depth: usize,
    /// A case's place here is its id.
    pub cases: Vec<Case>,
    /// False if all cases weigh 1.
    pub is_weighted: bool,
    /// For each of the table's classes, its number here.
    pub numbers: Vec<u32>,
    /// The weight of each class, by its number.
    pub counts: Vec<f64>,
    /// One for each numeric column that may still have a cut.
    pub lists: Vec<List<'a>>,
    /// The branch that leads here.
    pub branch: usize,
    /// So many cases lacked the value tested above. They come first, as do their classes, and so have the same
    /// numbers in every branch.
    shared: usize,
}

/// Whether these class weights are heavy and mixed enough to look for a test.
#[inline]
pub fn can_split(counts: &[f64], min_leaf: f64) -> bool {
    at_least(counts.iter().sum(), 2.0 * min_leaf) && !at_least(0.0, errors(counts))
}

impl<'a> Subset<'a> {
    /// With the weight of each of the table's classes. The lists are laid out in `space`, where those of all nodes
    /// below will lie too.
    pub fn root(sample: &Sample, space: &'a mut Vec<Vec<Entry>>) -> (Self, Vec<f64>) {
        let (table, classes) = (sample.table, sample.classes);
        let is_weighted = classes.weights.iter().flatten().any(|&weight| weight != 1.0);
        let case = |row: usize| Case { row: row as u32, class: classes.codes[row], weight: classes.weight(row) };
        let mut cases = Vec::with_capacity(table.rows());
        cases.extend(sample.rows().map(case));
        let counts = class_weights(&cases, classes.names.len(), is_weighted);
        let mut root = Self::new(cases, 0, &counts, is_weighted);

        let mut routes = vec![Route::default(); table.rows()];
        for (id, case) in root.cases.iter().enumerate() {
            routes[case.row as usize] = Route::new(id, root.class(case), classes.bits(), [true, false]);
        }
        space.resize(table.orders.len(), Vec::new());
        let size = per_task(space.len(), table.rows());
        root.lists = in_tasks(space.chunks_mut(size).zip(table.orders.chunks(size)), &|(spaces, orders)| {
            let mut scratch = vec![Entry::default(); table.rows()];
            let columns = spaces.iter_mut().zip(orders);
            columns.map(|(space, (column, order))| List::select(*column, order, &routes, space, &mut scratch)).collect()
        });
        (root, counts)
    }

    fn new(cases: Vec<Case>, shared: usize, weights: &[f64], is_weighted: bool) -> Self {
        let (mut numbers, mut counts) = (vec![MISSING; weights.len()], Vec::with_capacity(weights.len()));
        let present = (0..weights.len()).filter(|&class| weights[class] > 0.0);
        cases[..shared].iter().map(|case| case.class as usize).chain(present).for_each(|class| {
            if numbers[class] == MISSING {
                numbers[class] = counts.len() as u32;
                counts.push(weights[class]);
            }
        });
        // A case of another class weighs nothing, so any number will do.
        numbers.iter_mut().filter(|number| **number == MISSING).for_each(|number| *number = 0);
        counts.resize(counts.len().max(1), 0.0);
        Self { cases, is_weighted, numbers, counts, shared, ..Self::default() }
    }

    #[inline]
    pub fn class(&self, case: &Case) -> u32 {
        self.numbers[case.class as usize]
    }

    #[inline]
    pub fn weight(&self) -> f64 {
        self.counts.iter().sum()
    }

    /// Appends a leaf for each branch, and returns the subsets of those that can split, the largest first. These
    /// keep their cases.
    pub fn divide(self, sample: &Sample, division: &Division, min_leaf: f64, leaves: &mut Vec<GrownNode>) -> Vec<Self> {
        let mut open = Vec::new();
        for branch in 0..division.branches() {
            let (mut cases, shared) = (Vec::new(), division.shared(branch).len());
            division.send(&self.cases, branch, &mut cases);
            let is_weighted = self.is_weighted || shared > 0;
            let counts = class_weights(&cases, self.numbers.len(), is_weighted);
            if can_split(&counts, min_leaf) {
                let part = Self::new(std::mem::take(&mut cases), shared, &counts, is_weighted);
                open.push(Self { depth: self.depth + 1, branch, ..part });
            }
            leaves.push(GrownNode::leaf(counts, cases));
        }
        open.sort_by_key(|part| Reverse(part.cases.len()));
        if !self.lists.is_empty() && !open.is_empty() {
            let (mut routes, class_bits) = (vec![Route::default(); self.cases.len()], sample.classes.bits());
            drop(self.cases);
            let shared = open.iter().map(|part| division.shared(part.branch)).max_by_key(|ids| ids.len());
            let ids = shared.into_iter().chain(open.iter().map(|part| division.known(part.branch))).flatten();
            ids.zip(routes_to_halves(&open, class_bits)).for_each(|(&id, route)| routes[id as usize] = route);
            hand_down(self.lists, &routes, &mut open, class_bits);
        }
        open
    }
}

/// Sifts the lists into those of two halves of the parts, and so on until each part has its own.
fn hand_down<'a>(mut lists: Vec<List<'a>>, routes: &[Route], parts: &mut [Subset<'a>], class_bits: u32) {
    let size = per_task(lists.len(), routes.len());
    let sifted = in_tasks(lists.chunks_mut(size), &|lists| {
        let mut scratch = vec![Entry::default(); routes.len()];
        lists.iter_mut().map(|list| list.sift(routes, class_bits, &mut scratch)).collect()
    });
    let (first, second) = parts.split_at_mut(parts.len().div_ceil(2));
    for (half, lists) in [(first, lists), (second, sifted)] {
        match half {
            [] => {}
            [part] => part.lists = lists,
            _ => hand_down(lists, &routes_to_halves(half, class_bits), half, class_bits),
        }
    }
}

/// Several parts number their cases as one would: first those that they share, then the others of each in turn.
/// For each case in this order, the route to its id in the first or second half of the parts.
fn routes_to_halves(parts: &[Subset], class_bits: u32) -> Vec<Route> {
    let halves: [&[Subset]; 2] = parts.split_at(parts.len().div_ceil(2)).into();
    let shared = halves.map(|half| half.iter().map(|part| part.shared).max().unwrap_or(0));
    let mut routes = Vec::with_capacity(parts.iter().map(|part| part.cases.len()).sum());
    let mut add = |part: &Subset, cases: &[Case], first_id: usize, sides: [bool; 2]| {
        let route = |(id, case)| Route::new(first_id + id, part.class(case), class_bits, sides);
        routes.extend(cases.iter().enumerate().map(route));
    };
    if let Some(part) = parts.iter().find(|part| part.shared > 0) {
        add(part, &part.cases[..part.shared], 0, shared.map(|count| count > 0));
    }
    for (side, half) in halves.into_iter().enumerate() {
        let mut id = shared[side];
        for part in half {
            add(part, &part.cases[part.shared..], id, [side == 0, side == 1]);
            id += part.cases.len() - part.shared;
        }
    }
    routes
}
