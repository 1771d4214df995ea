//! The best cut of one numeric column at one node.
//!
//! Most of the list is only counted, a block at a time. The class weights at a block's two ends bound what any cut
//! inside it can save, and only blocks that could hold the winner are visited row by row.

use super::list::Entry;
use super::math::{TOLERANCE, Weighting, at_least};
use super::subset::Subset;
use super::table::{Key, has_gap};

/// Covers the rounding by which a block's bound may fall short of a cut inside it, in bits.
const ROUNDING: f64 = 1e-7;

/// J48 asks each side of a cut for this share of the known weight per class, within `-M` and the next number.
const MIN_SIDE_SHARE: f64 = 0.1;
const MAX_MIN_SIDE: f64 = 25.0;
/// Blocks of about the root of a list's length balance counting against visiting. This affects only speed.
const MIN_BLOCK: usize = 16;
const MAX_BLOCK: usize = 256;

pub struct Cut {
    /// The values on either side.
    pub neighbours: (f64, f64),
    /// The weights on either side.
    pub sides: [f64; 2],
    /// After the MDL correction.
    pub gain: f64,
}

/// What the scans of one node's columns have in common, and their scratch space.
pub struct CutScanner<'a, S: Weighting> {
    weighting: S,
    subset: &'a Subset<'a>,
    class_bits: u32,
    weight: f64,
    min_leaf: f64,
    declared_classes: usize,
    mdl_correction: bool,
    /// Class weights among the rows whose value is known.
    known: Vec<S::Amount>,
    /// Class weights left of each block's start, and of the last one's end.
    boundaries: Vec<S::Amount>,
    /// The bits of the left and the right side at each boundary.
    costs: Vec<[f64; 2]>,
    left: Vec<S::Amount>,
    terms: Vec<f64>,
}

/// One column at the node.
pub struct SortedColumn<'a> {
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
/// is looked at. A cut that beats the floor and all cuts before it by the tolerance is best whatever came before.
struct BestCut {
    /// A cut that saves no more bits than this changes nothing.
    to_beat: f64,
    tolerance: f64,
    /// False until it is known which cut would be best had none been skipped.
    is_certain: bool,
    /// The last entry on the left, the weight on the left, and the bits saved.
    cut: Option<(usize, f64, f64)>,
}

impl BestCut {
    fn above(floor: f64, tolerance: f64) -> Self {
        Self { to_beat: floor.max(tolerance), tolerance, is_certain: floor <= tolerance, cut: None }
    }

    fn offer(&mut self, at: usize, left: f64, saving: f64) {
        self.is_certain |= saving > self.to_beat + self.tolerance;
        self.to_beat = saving;
        if self.is_certain {
            self.to_beat += self.tolerance;
            self.cut = Some((at, left, saving));
        }
    }
}

impl<'a, S: Weighting> CutScanner<'a, S> {
    pub fn new(
        weighting: S,
        subset: &'a Subset<'a>,
        min_leaf: f64,
        declared_classes: usize,
        mdl_correction: bool,
    ) -> Self {
        Self {
            weighting,
            subset,
            class_bits: subset.class_bits(),
            weight: subset.weight(),
            min_leaf,
            declared_classes,
            mdl_correction,
            known: Vec::new(),
            boundaries: Vec::new(),
            costs: Vec::new(),
            left: Vec::new(),
            terms: Vec::new(),
        }
    }

    pub fn best_cut(&mut self, column: &SortedColumn) -> Option<Cut> {
        // What is inlined here is compiled for the processor's vector instructions too.
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || self.scan(column),
        )
    }

    #[inline(always)]
    fn scan(&mut self, column: &SortedColumn) -> Option<Cut> {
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
        let whole = self.weighting.bits(self.known.iter().copied());
        if whole <= penalty {
            return None;
        }
        let length = (end - first).isqrt().clamp(MIN_BLOCK, MAX_BLOCK).max(3 * self.known.len()).next_multiple_of(8);
        let blocks = Blocks { first, end, length };
        let reached = self.count_blocks(column, blocks, whole).max(penalty);
        let tolerance = TOLERANCE * self.weight;
        let mut best = self.run(column, blocks, whole, BestCut::above(reached - 8.0 * tolerance, tolerance));
        if !best.is_certain && best.to_beat > penalty {
            best = self.run(column, blocks, whole, BestCut::above(0.0, tolerance));
        }
        let (at, left, saving) = best.cut?;
        let gain = (saving - penalty) / self.weight;
        (gain >= TOLERANCE).then(|| Cut {
            neighbours: (self.value(column, list[at]), self.value(column, list[at + 1])),
            sides: [left, known - left],
            gain,
        })
    }

    fn value(&self, column: &SortedColumn, entry: Entry) -> f64 {
        column.values[self.subset.rows[(entry.tag >> self.class_bits) as usize] as usize]
    }

    fn is_cut(&self, column: &SortedColumn, lower: Entry, upper: Entry) -> bool {
        lower.key.is_clear_of(upper.key)
            && (!lower.key.is_crowded() || has_gap(self.value(column, lower), self.value(column, upper)))
    }

    #[inline(always)]
    fn weigh_known(&mut self, list: &[Entry]) {
        self.known.clear();
        if list.len() == self.subset.rows.len() {
            self.known.extend(self.subset.counts.iter().map(|&weight| S::amount(weight)));
        } else {
            self.known.resize(self.subset.counts.len(), S::Amount::default());
            add(self.weighting, self.class_bits, list, &mut self.known);
        }
    }

    /// The entries after which a cut leaves enough weight on both sides.
    fn allowed(&self, list: &[Entry], known: f64) -> Option<(usize, usize)> {
        let share = MIN_SIDE_SHARE * known / self.declared_classes as f64;
        let min_side = if at_least(self.min_leaf, share) { self.min_leaf } else { share.min(MAX_MIN_SIDE) };
        if !at_least(list.len() as f64, 2.0 * min_side) {
            return None;
        }
        let fills = || {
            let mut side = 0.0;
            move |entry: &Entry| {
                side += self.weighting.weight(entry.tag >> self.class_bits).into();
                at_least(side, min_side)
            }
        };
        let (first, end) = (list.iter().position(fills())?, list.iter().rposition(fills())?);
        (first < end).then_some((first, end))
    }

    #[inline(always)]
    fn count_cuts(&self, column: &SortedColumn, list: &[Entry]) -> u32 {
        let Some((low, high)) = column.crowded else { return by_keys(list) };
        let lowers = &list[..list.len() - 1];
        let (start, end) = (lowers.partition_point(|it| it.key < low), lowers.partition_point(|it| it.key <= high));
        let in_crowd = list[start..=end].windows(2).filter(|pair| self.is_cut(column, pair[0], pair[1])).count();
        by_keys(&list[..=start]) + in_crowd as u32 + by_keys(&list[end..])
    }

    /// Fills `boundaries` and `costs`, and returns the most that a cut at the end of a block saves.
    #[inline(always)]
    fn count_blocks(&mut self, column: &SortedColumn, blocks: Blocks, whole: f64) -> f64 {
        let (list, classes) = (column.list, self.known.len());
        self.costs.clear();
        self.boundaries.clear();
        self.boundaries.resize(classes, S::Amount::default());
        add(self.weighting, self.class_bits, &list[..blocks.first], &mut self.boundaries);
        if blocks.end - blocks.first <= blocks.length {
            return 0.0;
        }
        self.costs.push(self.cost(&self.boundaries));
        let mut best = 0.0_f64;
        for (start, end) in blocks.iter() {
            let at = self.boundaries.len();
            self.boundaries.extend_from_within(at - classes..);
            add(self.weighting, self.class_bits, &list[start..end], &mut self.boundaries[at..]);
            let [left, right] = self.cost(&self.boundaries[at..]);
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
        [self.weighting.bits(left.iter().copied()), self.weighting.bits(right)]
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
        let boundaries = &self.boundaries[2 * block..2 * block + 4];
        let is_under = |[left, right]: [f64; 2]| left + right < limit;
        is_under(start)
            || is_under(end)
            || is_under(self.cost(&[boundaries[0], boundaries[3]]))
            || is_under(self.cost(&[boundaries[2], boundaries[1]]))
    }

    fn run(&mut self, column: &SortedColumn, blocks: Blocks, whole: f64, mut best: BestCut) -> BestCut {
        let (weighting, list, classes) = (self.weighting, column.list, self.known.len());
        let (mut left, mut terms) = (std::mem::take(&mut self.left), std::mem::take(&mut self.terms));
        let known: S::Amount = self.known.iter().copied().sum();
        let term =
            |class: usize, left: S::Amount| weighting.x_log_x(left) + weighting.x_log_x(self.known[class] - left);
        for (block, (start, end)) in blocks.iter().enumerate() {
            if list[start].key == list[end].key || !self.may_undercut(block, whole - best.to_beat + ROUNDING) {
                continue;
            }
            left.clear();
            left.extend_from_slice(&self.boundaries[block * classes..][..classes]);
            terms.clear();
            terms.extend(left.iter().enumerate().map(|(class, &left)| term(class, left)));
            let (mut side, mut base) = (left.iter().copied().sum::<S::Amount>(), whole + terms.iter().sum::<f64>());
            for (at, &entry) in (start..).zip(&list[start..end]) {
                let class = (entry.tag & ((1 << self.class_bits) - 1)) as usize;
                let weight = weighting.weight(entry.tag >> self.class_bits);
                left[class] = left[class] + weight;
                side = side + weight;
                let moved = term(class, left[class]);
                base += moved - std::mem::replace(&mut terms[class], moved);
                let saving = base - weighting.x_log_x(side) - weighting.x_log_x(known - side);
                if saving > best.to_beat && self.is_cut(column, entry, list[at + 1]) {
                    best.offer(at, side.into(), saving);
                }
            }
        }
        (self.left, self.terms) = (left, terms);
        best
    }
}

/// The cuts between neighbours, where no key is crowded.
#[inline(always)]
fn by_keys(run: &[Entry]) -> u32 {
    let mut cuts = 0;
    for (lower, upper) in run.iter().zip(&run[1..]) {
        cuts += u32::from(lower.key.is_clear_of(upper.key));
    }
    cuts
}

/// Adds the entries' weights to their classes.
#[inline(always)]
fn add<S: Weighting>(weighting: S, class_bits: u32, entries: &[Entry], counts: &mut [S::Amount]) {
    if let [zeros, ones] = counts {
        let added = weighting.two_classes(entries.iter().map(|entry| entry.tag));
        (*zeros, *ones) = (*zeros + added[0], *ones + added[1]);
        return;
    }
    for entry in entries {
        let count = &mut counts[(entry.tag & ((1 << class_bits) - 1)) as usize];
        *count = *count + weighting.weight(entry.tag >> class_bits);
    }
}

#[cfg(test)]
mod tests {
    use linfa::ParamGuard;

    use crate::c45::math::bits;
    use crate::c45::{C45Tree, Classes, Column, Sample, Table, Test, Values};

    /// Tries every cut, as J48 does. Gives the lower neighbour and the gain.
    fn plain_scan(mut rows: Vec<(f64, usize, f64)>, classes: usize) -> Option<(f64, f64)> {
        let total: f64 = rows.iter().map(|row| row.2).sum();
        rows.retain(|row| !row.0.is_nan());
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut left, mut right) = (vec![0.0; classes], vec![0.0; classes]);
        rows.iter().for_each(|&(_, class, weight)| right[class] += weight);
        let (whole, min_side) =
            (bits(right.clone()), (0.1 * right.iter().sum::<f64>() / classes as f64).clamp(2.0, 25.0));
        let (mut cuts, mut best) = (0.0_f64, (f64::NAN, 0.0));
        for pair in rows.windows(2) {
            let (value, class, weight) = pair[0];
            left[class] += weight;
            right[class] -= weight;
            if value + 1e-5 < pair[1].0 && [&left, &right].iter().all(|side| side.iter().sum::<f64>() > min_side - 1e-6)
            {
                cuts += 1.0;
                let gain = (whole - bits(left.clone()) - bits(right.clone())) / total;
                best = if gain - best.1 > 1e-6 { (value, gain) } else { best };
            }
        }
        Some((best.0, best.1 - cuts.log2() / total)).filter(|&(_, gain)| cuts > 0.0 && gain >= 1e-6)
    }

    #[test]
    fn skipping_blocks_finds_the_cut_that_a_plain_scan_finds() {
        let mut valid = 0;
        for seed in 0..300 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (count, classes) =
                (if seed % 30 == 0 { 60_000 } else { rng.usize(4..2000) }, [2, 2, 3, 9][rng.usize(..4)]);
            let (is_weighted, missing, signal) = (rng.bool(), [0.0, 0.2][rng.usize(..2)], rng.f64().powi(2));
            let shapes: [fn(f64) -> f64; 4] =
                [|x| x - 0.5, |x| (x * 20.0).round(), |x| x.powi(8) * 0.01, |x| (x * 900.0).round() * 1e-5];
            let shape = shapes[rng.usize(..4)];
            let row = |_| {
                let x = rng.f64();
                let class = if rng.f64() < signal { (x * 3.0) as usize % classes } else { rng.usize(..classes) };
                let weight = if is_weighted { 2.0 * rng.f64() } else { 1.0 };
                (if rng.f64() < missing { f64::NAN } else { shape(x) }, class, weight)
            };
            let rows: Vec<_> = (0..count).map(row).collect();
            let column = Column { name: "x".into(), values: Values::Numeric(rows.iter().map(|row| row.0).collect()) };
            let table = Table::new(vec![column], count).unwrap();
            let labels = Classes {
                names: vec![String::new(); classes],
                codes: rows.iter().map(|row| row.1 as u32).collect(),
                weights: Some(rows.iter().map(|row| row.2).collect()),
            };
            // A sparse sample puts far-apart rows of a crowded column side by side.
            let step = [1, 1, 150][rng.usize(..3)].min(count / 20 + 1);
            let sample = Sample::new(&table, &labels).unwrap().with_rows(|row| row % step == 0);
            let found = C45Tree::params().check_unwrap().candidates(&sample).pop();
            let expected = plain_scan(rows.into_iter().step_by(step).collect(), classes);
            let test = expected.map(|(threshold, _)| Test::AtMost { column: 0, threshold });
            assert_eq!(found.as_ref().map(|found| found.test), test, "seed {seed}");
            if let Some((found, (_, gain))) = found.zip(expected) {
                assert!((found.gain - gain).abs() < 1e-9, "seed {seed}");
                valid += 1;
            }
        }
        assert!(valid > 100, "{valid}");
    }
}
