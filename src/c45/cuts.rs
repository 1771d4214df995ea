//! The best cut of one numeric column at one node.
//!
//! Most of the list is only counted, a block at a time. The class weights at a block's two ends bound what any cut
//! inside it can save, and only blocks that could hold the winner are visited row by row.

use super::math::{Scale, TOLERANCE, at_least};
use super::portion::{Entry, Portion};
use super::table::{Key, has_gap};

/// Covers the rounding by which a block's bound may fall short of a cut inside it, in bits.
const ROUNDING: f64 = 1e-7;

pub struct Cut {
    /// The values on either side.
    pub neighbours: (f64, f64),
    /// The weights on either side.
    pub sides: [f64; 2],
    /// After the MDL correction.
    pub gain: f64,
}

/// What the scans of one node's columns have in common, and their scratch space.
pub struct Scanner<'a, S: Scale> {
    scale: S,
    portion: &'a Portion,
    class_bits: u32,
    weight: f64,
    min_leaf: f64,
    declared_classes: usize,
    mdl_correction: bool,
    /// Class weights among the rows whose value is known.
    known: Vec<S::Amount>,
    /// Class weights left of each block's start, and of the last one's end.
    marks: Vec<S::Amount>,
    /// The bits of the left and the right side at each mark.
    costs: Vec<[f64; 2]>,
    left: Vec<S::Amount>,
    terms: Vec<f64>,
}

/// One column at the node.
pub struct Sorted<'a> {
    pub list: &'a [Entry],
    pub values: &'a [f64],
    pub crowded: Option<(Key, Key)>,
}

/// The cuts after entries `first..end`, in runs of `length`.
#[derive(Clone, Copy)]
struct Blocks {
    first: usize,
    end: usize,
    length: usize,
}

impl Blocks {
    fn iter(self) -> impl Iterator<Item = (usize, usize)> {
        (self.first..self.end).step_by(self.length).map(move |start| (start, self.end.min(start + self.length)))
    }
}

/// Follows J48's rule that a later cut must beat the best so far by the tolerance, from a floor below which no cut
/// is looked at. A cut that beats the floor and all cuts before it by the tolerance leads whatever came before.
struct Race {
    /// A cut that saves no more bits than this changes nothing.
    bar: f64,
    tolerance: f64,
    /// False until it is known which cut would lead had none been skipped.
    is_certain: bool,
    /// The last entry on the left, the weight on the left, and the bits saved.
    leader: Option<(usize, f64, f64)>,
}

impl Race {
    fn above(floor: f64, tolerance: f64) -> Self {
        Self { bar: floor.max(tolerance), tolerance, is_certain: floor <= tolerance, leader: None }
    }

    fn enter(&mut self, at: usize, left: f64, saving: f64) {
        self.is_certain |= saving > self.bar + self.tolerance;
        self.bar = saving;
        if self.is_certain {
            self.bar += self.tolerance;
            self.leader = Some((at, left, saving));
        }
    }
}

impl<'a, S: Scale> Scanner<'a, S> {
    pub fn new(scale: S, portion: &'a Portion, min_leaf: f64, declared_classes: usize, mdl_correction: bool) -> Self {
        Self {
            scale,
            portion,
            class_bits: portion.class_bits(),
            weight: portion.weight(),
            min_leaf,
            declared_classes,
            mdl_correction,
            known: Vec::new(),
            marks: Vec::new(),
            costs: Vec::new(),
            left: Vec::new(),
            terms: Vec::new(),
        }
    }

    pub fn best_cut(&mut self, column: &Sorted) -> Option<Cut> {
        let list = column.list;
        if list.is_empty() {
            return None;
        }
        self.weigh_known(list);
        let known: f64 = self.known.iter().copied().sum::<S::Amount>().into();
        let (first, end) = self.allowed(list, known)?;
        let cuts = self.count_cuts(column, &list[first..=end]);
        if cuts == 0 {
            return None;
        }
        let penalty = if self.mdl_correction { f64::from(cuts).log2() } else { 0.0 };
        let whole = self.scale.bits(self.known.iter().copied());
        if whole <= penalty {
            return None;
        }
        let length = (end - first).isqrt().clamp(16, 256).max(3 * self.known.len()).next_multiple_of(8);
        let blocks = Blocks { first, end, length };
        let reached = self.mark(column, blocks, whole).max(penalty);
        let tolerance = TOLERANCE * self.weight;
        let mut race = self.run(column, blocks, whole, Race::above(reached - 8.0 * tolerance, tolerance));
        if !race.is_certain && race.bar > penalty {
            race = self.run(column, blocks, whole, Race::above(0.0, tolerance));
        }
        let (at, left, saving) = race.leader?;
        let gain = (saving - penalty) / self.weight;
        (gain >= TOLERANCE).then(|| Cut {
            neighbours: (self.value(column, list[at]), self.value(column, list[at + 1])),
            sides: [left, known - left],
            gain,
        })
    }

    fn value(&self, column: &Sorted, entry: Entry) -> f64 {
        column.values[self.portion.rows[(entry.tag >> self.class_bits) as usize] as usize]
    }

    fn is_cut(&self, column: &Sorted, lower: Entry, upper: Entry) -> bool {
        lower.key.is_clear_of(upper.key)
            && (!lower.key.is_crowded() || has_gap(self.value(column, lower), self.value(column, upper)))
    }

    fn weigh_known(&mut self, list: &[Entry]) {
        self.known.clear();
        if list.len() == self.portion.rows.len() {
            self.known.extend(self.portion.counts.iter().map(|&weight| S::amount(weight)));
        } else {
            self.known.resize(self.portion.counts.len(), S::Amount::default());
            add(self.scale, self.class_bits, list, &mut self.known);
        }
    }

    /// The entries after which a cut leaves enough weight on both sides.
    fn allowed(&self, list: &[Entry], known: f64) -> Option<(usize, usize)> {
        let tenth = 0.1 * known / self.declared_classes as f64;
        let least = if at_least(self.min_leaf, tenth) { self.min_leaf } else { tenth.min(25.0) };
        if !at_least(list.len() as f64, 2.0 * least) {
            return None;
        }
        let fills = || {
            let mut side = 0.0;
            move |entry: &Entry| {
                side += self.scale.weight(entry.tag >> self.class_bits).into();
                at_least(side, least)
            }
        };
        let (first, end) = (list.iter().position(fills())?, list.iter().rposition(fills())?);
        (first < end).then_some((first, end))
    }

    fn count_cuts(&self, column: &Sorted, list: &[Entry]) -> u32 {
        let by_keys = |run: &[Entry]| -> u32 {
            run.iter().zip(&run[1..]).map(|(lower, upper)| u32::from(lower.key.is_clear_of(upper.key))).sum()
        };
        let Some((low, high)) = column.crowded else { return by_keys(list) };
        let lowers = &list[..list.len() - 1];
        let (start, end) = (lowers.partition_point(|it| it.key < low), lowers.partition_point(|it| it.key <= high));
        let in_crowd = list[start..=end].windows(2).filter(|pair| self.is_cut(column, pair[0], pair[1])).count();
        by_keys(&list[..=start]) + in_crowd as u32 + by_keys(&list[end..])
    }

    /// Fills `marks` and `costs`, and returns the most that a cut at the end of a block saves.
    fn mark(&mut self, column: &Sorted, blocks: Blocks, whole: f64) -> f64 {
        let (list, classes) = (column.list, self.known.len());
        self.costs.clear();
        self.marks.clear();
        self.marks.resize(classes, S::Amount::default());
        add(self.scale, self.class_bits, &list[..blocks.first], &mut self.marks);
        if blocks.end - blocks.first <= blocks.length {
            return 0.0;
        }
        self.costs.push(self.cost(&self.marks));
        let mut best = 0.0_f64;
        for (start, end) in blocks.iter() {
            let at = self.marks.len();
            self.marks.extend_from_within(at - classes..);
            add(self.scale, self.class_bits, &list[start..end], &mut self.marks[at..]);
            let [left, right] = self.cost(&self.marks[at..]);
            self.costs.push([left, right]);
            if whole - left - right > best && self.is_cut(column, list[end - 1], list[end]) {
                best = whole - left - right;
            }
        }
        best
    }

    #[inline(always)]
    fn cost(&self, left: &[S::Amount]) -> [f64; 2] {
        let right = self.known.iter().zip(left).map(|(&known, &left)| known - left);
        [self.scale.bits(left.iter().copied()), self.scale.bits(right)]
    }

    /// Whether some cut in the block may cost less than `limit`.
    fn may_undercut(&self, block: usize, limit: f64) -> bool {
        let Some(&[start, end]) = self.costs.get(block..block + 2) else { return true };
        // A side's bits never fall when it gains a row.
        if start[0] + end[1] >= limit {
            return false;
        }
        if self.known.len() != 2 {
            return true;
        }
        // The cost is concave in the two class weights, so it is lowest at a corner of the box that they span.
        let marks = &self.marks[2 * block..2 * block + 4];
        let is_under = |[left, right]: [f64; 2]| left + right < limit;
        is_under(start)
            || is_under(end)
            || is_under(self.cost(&[marks[0], marks[3]]))
            || is_under(self.cost(&[marks[2], marks[1]]))
    }

    fn run(&mut self, column: &Sorted, blocks: Blocks, whole: f64, mut race: Race) -> Race {
        let (scale, list, classes) = (self.scale, column.list, self.known.len());
        let (mut left, mut terms) = (std::mem::take(&mut self.left), std::mem::take(&mut self.terms));
        let known: S::Amount = self.known.iter().copied().sum();
        let term = |class: usize, left: S::Amount| scale.x_log_x(left) + scale.x_log_x(self.known[class] - left);
        for (block, (start, end)) in blocks.iter().enumerate() {
            if list[start].key == list[end].key || !self.may_undercut(block, whole - race.bar + ROUNDING) {
                continue;
            }
            left.clear();
            left.extend_from_slice(&self.marks[block * classes..][..classes]);
            terms.clear();
            terms.extend(left.iter().enumerate().map(|(class, &left)| term(class, left)));
            let (mut side, mut base) = (left.iter().copied().sum::<S::Amount>(), whole + terms.iter().sum::<f64>());
            for (at, &entry) in (start..).zip(&list[start..end]) {
                let class = (entry.tag & ((1 << self.class_bits) - 1)) as usize;
                let weight = scale.weight(entry.tag >> self.class_bits);
                left[class] = left[class] + weight;
                side = side + weight;
                let moved = term(class, left[class]);
                base += moved - std::mem::replace(&mut terms[class], moved);
                let saving = base - scale.x_log_x(side) - scale.x_log_x(known - side);
                if saving > race.bar && self.is_cut(column, entry, list[at + 1]) {
                    race.enter(at, side.into(), saving);
                }
            }
        }
        (self.left, self.terms) = (left, terms);
        race
    }
}

/// Adds the entries' weights to their classes.
#[inline(always)]
fn add<S: Scale>(scale: S, class_bits: u32, entries: &[Entry], counts: &mut [S::Amount]) {
    if let [zeros, ones] = counts {
        let added = scale.two_classes(entries.iter().map(|entry| entry.tag));
        (*zeros, *ones) = (*zeros + added[0], *ones + added[1]);
        return;
    }
    for entry in entries {
        let count = &mut counts[(entry.tag & ((1 << class_bits) - 1)) as usize];
        *count = *count + scale.weight(entry.tag >> class_bits);
    }
}
