//! The rows that reach one node, kept sorted by every numeric column while they are divided among its branches.

use rayon::prelude::*;

use super::list::{Entry, List, Route};
use super::math::{at_least, beats, errors};
use super::table::Sample;
use super::tree::Test;

/// Work on fewer cells than this is not worth handing to another thread.
pub const MIN_PARALLEL_CELLS: usize = 1 << 14;

/// Rows and classes are numbered afresh in each subset, so that the arrays of a small node stay in the cache.
#[derive(Debug, Default)]
pub struct Subset<'a> {
    /// The number of tests above.
    pub depth: usize,
    /// The table's row for each id.
    pub rows: Vec<u32>,
    /// The class of each id.
    pub classes: Vec<u32>,
    /// The weight of each id; `None` if all are 1.
    pub weights: Option<Vec<f64>>,
    /// The table's code for each class.
    pub codes: Vec<u32>,
    /// The weight of each class.
    pub counts: Vec<f64>,
    /// For each column, the rows with a known value in ascending order. Empty for a nominal
    /// column, and for one that has a single value left.
    pub lists: Vec<List<'a>>,
}

/// Where a test sends the rows of a subset.
struct Division {
    /// The branch of each id; `None` where the value is missing.
    branches: Vec<Option<u32>>,
    /// The tag of each id in its new subset.
    tags: Vec<u32>,
    /// Whether each branch takes a share of the rows without a value.
    shares_unknown: Vec<bool>,
    /// The branches that can split again.
    open: Vec<usize>,
}

impl<'a> Subset<'a> {
    /// The lists are laid out in `space`, where those of all nodes below will lie too.
    pub fn root(sample: &Sample, space: &'a mut Vec<Vec<Entry>>) -> Self {
        let classes = sample.classes;
        let is_weighted = classes.weights.iter().flatten().any(|&weight| weight != 1.0);
        let mut root = Self::empty((0..classes.names.len() as u32).collect(), is_weighted);
        let mut routes = vec![Route::new(0, false, false); sample.table.rows()];
        for row in sample.rows() {
            routes[row] = Route::new(root.push(row as u32, classes.codes[row], classes.weight(row)), true, false);
        }
        space.resize(sample.table.orders.len(), Vec::new());
        let columns = space.par_iter_mut().zip(&sample.table.orders).with_min_len(root.columns_per_task());
        let room = root.rows.len();
        root.lists = columns.map(|(space, order)| List::select(order, &routes, room, space)).collect();
        root
    }

    fn empty(codes: Vec<u32>, is_weighted: bool) -> Self {
        Self { counts: vec![0.0; codes.len()], codes, weights: is_weighted.then(Vec::new), ..Self::default() }
    }

    /// Adds a row and returns its tag.
    #[inline(always)]
    fn push(&mut self, row: u32, class: u32, weight: f64) -> u32 {
        let tag = (self.rows.len() as u32) << self.class_bits() | class;
        self.rows.push(row);
        self.classes.push(class);
        self.counts[class as usize] += weight;
        if let Some(weights) = &mut self.weights {
            weights.push(weight);
        }
        tag
    }

    pub fn class_bits(&self) -> u32 {
        usize::BITS - (self.codes.len() - 1).leading_zeros()
    }

    pub fn weight_of(&self, id: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[id])
    }

    pub fn weight(&self) -> f64 {
        self.counts.iter().sum()
    }

    pub fn cells(&self) -> usize {
        self.rows.len() * self.lists.len()
    }

    pub fn columns_per_task(&self) -> usize {
        MIN_PARALLEL_CELLS.div_ceil(self.rows.len().max(1))
    }

    /// Whether it is heavy and mixed enough to look for a test.
    pub fn can_split(&self, min_leaf: f64) -> bool {
        at_least(self.weight(), 2.0 * min_leaf) && !at_least(0.0, errors(&self.counts))
    }

    /// One subset per branch. Those that cannot split get no lists.
    pub fn divide(self, sample: &Sample, test: &Test, min_leaf: f64) -> Vec<Self> {
        let column = &sample.table.columns()[test.column()];
        let branches: Vec<_> =
            self.rows.iter().map(|&row| test.branch(column.value(row as usize)).map(|it| it as u32)).collect();
        let (mut parts, tags, shares_unknown) = self.divide_rows(&branches, test.branches(column));
        let open: Vec<usize> = (0..parts.len()).filter(|&part| parts[part].can_split(min_leaf)).collect();
        let division = Division { branches, tags, shares_unknown, open };
        if division.open.len() > 2 {
            self.copy_lists(&division, &mut parts);
        } else {
            self.sift_lists(&division, &mut parts);
        }
        parts
    }

    /// Gives each open part lists of its own.
    fn copy_lists(self, division: &Division, parts: &mut [Self]) {
        let Division { branches, tags, shares_unknown, open } = division;
        let (bits, per_task) = (self.class_bits(), self.columns_per_task());
        let spread = |list: List| {
            let mut outs: Vec<Vec<Entry>> = vec![Vec::new(); if list.is_empty() { 0 } else { parts.len() }];
            for &Entry { key, tag } in list.iter() {
                let id = (tag >> bits) as usize;
                let entry = Entry { key, tag: tags[id] };
                match branches[id] {
                    Some(branch) => outs[branch as usize].push(entry),
                    None => open.iter().filter(|&&part| shares_unknown[part]).for_each(|&part| outs[part].push(entry)),
                }
            }
            outs
        };
        let mut spreads: Vec<_> = self.lists.into_par_iter().with_min_len(per_task).map(spread).collect();
        for &part in open {
            let list =
                |outs: &mut Vec<Vec<Entry>>| List::Own(outs.get_mut(part).map(std::mem::take).unwrap_or_default());
            parts[part].lists = spreads.iter_mut().map(list).collect();
        }
    }

    /// With at most two open parts, the larger keeps the lists in place and the other's entries are sifted out.
    fn sift_lists(mut self, division: &Division, parts: &mut [Self]) {
        let Division { branches, tags, shares_unknown, open } = division;
        let Some(&largest) = open.iter().max_by_key(|&&part| parts[part].rows.len()) else { return };
        let other = open.iter().copied().find(|&part| part != largest);
        let goes_to =
            |id: usize, part: usize| branches[id].map_or(shares_unknown[part], |branch| branch as usize == part);
        let route = |(id, &tag)| Route::new(tag, goes_to(id, largest), other.is_some_and(|other| goes_to(id, other)));
        let routes: Vec<Route> = tags.iter().enumerate().map(route).collect();
        let (bits, per_task) = (self.class_bits(), self.columns_per_task());
        let scratch = || vec![Entry::default(); other.map_or(0, |other| parts[other].rows.len()) + 1];
        let sift = |scratch: &mut Vec<Entry>, list: &mut List<'a>| list.sift(&routes, bits, scratch);
        let sifted = self.lists.par_iter_mut().with_min_len(per_task).map_init(scratch, sift).collect();
        parts[largest].lists = self.lists;
        if let Some(other) = other {
            parts[other].lists = sifted;
        }
    }

    /// The parts without their lists, each id's new tag, and which parts share the rows that lack a value.
    /// Those rows come first, so that they have the same tag in every part.
    fn divide_rows(&self, branches: &[Option<u32>], count: usize) -> (Vec<Self>, Vec<u32>, Vec<bool>) {
        let (mut known, mut sizes, mut unknown) = (vec![0.0; count], vec![0; count], Vec::new());
        let mut is_present = vec![false; self.codes.len()];
        for (id, branch) in branches.iter().enumerate() {
            is_present[self.classes[id] as usize] = true;
            match *branch {
                Some(branch) => {
                    known[branch as usize] += self.weight_of(id);
                    sizes[branch as usize] += 1;
                }
                None => unknown.push(id),
            }
        }
        let mut codes = Vec::new();
        let renumber = |(&code, is_present): (&u32, bool)| {
            let class = codes.len() as u32;
            codes.extend(is_present.then_some(code));
            class
        };
        let classes: Vec<u32> = self.codes.iter().zip(is_present).map(renumber).collect();
        let class = |id: usize| classes[self.classes[id] as usize];

        let shares = shares(&known);
        let mut tags = vec![0; branches.len()];
        let mut parts = Vec::with_capacity(count);
        for (&share, size) in shares.iter().zip(sizes) {
            let mut part = Self::empty(codes.clone(), self.weights.is_some() || !unknown.is_empty());
            let unknown = if share > 0.0 { unknown.as_slice() } else { &[] };
            part.rows.reserve_exact(size + unknown.len());
            part.classes.reserve_exact(size + unknown.len());
            for &id in unknown {
                tags[id] = part.push(self.rows[id], class(id), self.weight_of(id) * share);
            }
            parts.push(Self { depth: self.depth + 1, ..part });
        }
        for (id, branch) in branches.iter().enumerate() {
            if let Some(branch) = *branch {
                tags[id] = parts[branch as usize].push(self.rows[id], class(id), self.weight_of(id));
            }
        }
        (parts, tags, shares.iter().map(|&share| share > 0.0).collect())
    }
}

/// How much of a row that lacks the tested value goes down each branch, given the branches' known weights.
pub fn shares(known: &[f64]) -> Vec<f64> {
    let total: f64 = known.iter().sum();
    let share = |weight: &f64| if beats(total, 0.0) { weight / total } else { 1.0 / known.len() as f64 };
    known.iter().map(share).map(|share| if beats(share, 0.0) { share } else { 0.0 }).collect()
}
