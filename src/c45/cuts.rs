//! The best cut of one numeric column at one node.
//!
//! Most of the list is only counted, a block at a time. The class weights at a block's two ends bound what any cut
//! inside it can save, and only blocks that could hold the winner are visited row by row.

use std::f64::consts::{E, LOG2_E};

use pulp::Arch;

use super::entry::{Entry, Pattern};
use super::math::{TOLERANCE, Weighting, at_least, ratio};
use super::order::has_gap;
use super::params::C45ValidParams;
use super::select::Candidate;
use super::subset::Subset;
use super::table::{Column, Sample};
use super::tree::Test;

/// Covers the rounding by which a block's bound may fall short of a cut inside it, in bits.
const ROUNDING: f64 = 1e-3;

/// J48 asks each side of a cut for this share of the known weight per class, within `-M` and the next number.
const MIN_SIDE_SHARE: f64 = 0.1;
const MAX_MIN_SIDE: f64 = 25.0;
/// Blocks of about the root of a list's length balance counting against visiting. This affects only speed.
const MIN_BLOCK: usize = 16;
const MAX_BLOCK: usize = 128;
/// Gaps are looked for and confirmed in runs of this many entries.
const GAP_RUN: usize = 32;
/// In a list this long the exact number of gaps seldom matters, and takes long to find.
const MIN_ROUGH_LIST: usize = 1 << 13;

/// What the scans of one node's columns have in common, and their scratch space.
pub struct CutScanner<'a, S: Weighting> {
    arch: Arch,
    weighting: S,
    subset: &'a Subset<'a>,
    sample: &'a Sample<'a>,
    params: &'a C45ValidParams,
    class_bits: u32,
    weight: f64,
    /// Class weights among the rows whose value is known.
    known: Vec<S::Amount>,
    /// Class weights left of each block's start, and of the last one's end.
    boundaries: Vec<S::Amount>,
    /// No cut in a block saves more bits than this.
    ceilings: Vec<f64>,
    left: Vec<S::Amount>,
    /// For each class, n·log n of its weight on the left plus that of its weight on the right.
    terms: Vec<f64>,
}

/// The cuts after entries `first..end`, in runs of `length`.
#[derive(Clone, Copy)]
struct Blocks {
    first: usize,
    end: usize,
    length: usize,
}

impl Blocks {
    #[inline]
    fn count(self) -> usize {
        (self.end - self.first).div_ceil(self.length)
    }

    #[inline]
    fn get(self, block: usize) -> (usize, usize) {
        let start = self.first + block * self.length;
        (start, self.end.min(start + self.length))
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
    #[inline]
    fn above(floor: f64, tolerance: f64) -> Self {
        Self { to_beat: floor.max(tolerance), tolerance, is_certain: floor <= tolerance, cut: None }
    }

    #[inline]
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
    pub fn new(arch: Arch, weighting: S, subset: &'a Subset, sample: &'a Sample, params: &'a C45ValidParams) -> Self {
        let classes = subset.counts.len();
        Self {
            arch,
            weighting,
            subset,
            sample,
            params,
            class_bits: sample.classes.bits(),
            weight: subset.weight(),
            known: vec![S::Amount::default(); classes],
            boundaries: Vec::new(),
            ceilings: Vec::new(),
            left: vec![S::Amount::default(); classes],
            terms: vec![0.0; classes],
        }
    }

    /// It has no threshold yet. Unless `is_exact`, its gain may have a doubt.
    #[inline(always)]
    pub fn best_cut(&mut self, place: usize, list: &mut [Entry], is_exact: bool) -> Option<Candidate> {
        let (column, classes) = (&self.sample.table.columns()[place], self.known.len());
        self.weigh_known(list);
        let known: S::Amount = self.known.iter().copied().sum();
        let (first, end) = self.allowed(list, known.into())?;
        // Only a cut that pays for the sure gaps makes it worth while to look at the others.
        let least_penalty = self.penalty(&list[first..=end], Pattern::SURE_GAP);
        let whole = self.weighting.bits(self.known.iter().copied());
        if whole <= least_penalty {
            return None;
        }
        let length = (((end - first) as f32).sqrt() as usize).clamp(MIN_BLOCK, MAX_BLOCK).max(2 * classes);
        let blocks = Blocks { first, end, length: length.next_multiple_of(MIN_BLOCK) };
        // The usual case gets a copy of the loop without the inner ones.
        let reached = match classes {
            2 => self.bound_blocks(list, blocks, whole, 2),
            _ => self.bound_blocks(list, blocks, whole, classes),
        };
        let tolerance = TOLERANCE * self.weight;
        let floor = reached.max(least_penalty) - 8.0 * tolerance;
        let mut best = self.run(column, list, blocks, whole, BestCut::above(floor, tolerance));
        if !best.is_certain && best.to_beat > least_penalty {
            best = self.run(column, list, blocks, whole, BestCut::above(0.0, tolerance));
        }
        let (at, left, saving) = best.cut.filter(|&(.., saving)| saving > least_penalty)?;
        let (is_rough, allowed) = (!is_exact && list.len() >= MIN_ROUGH_LIST, &mut list[first..=end]);
        let most_penalty = is_rough.then(|| self.penalty(allowed, Pattern::MAYBE_GAP));
        let doubt = most_penalty.filter(|most| saving - most > 2.0 * tolerance).map(|most| most - least_penalty);
        let is_changed = doubt.is_none() && self.params.mdl_correction && self.confirm_gaps(column, allowed);
        let saving = saving - if is_changed { self.penalty(allowed, Pattern::SURE_GAP) } else { least_penalty };
        let gain = saving / self.weight;
        if gain < TOLERANCE {
            return None;
        }
        let between = [list[at], list[at + 1]].map(|entry| self.row(entry));
        let left = S::amount(left);
        let split = self.weighting.bits([left, known - left, S::amount(self.weight) - known].into_iter());
        let (test, doubt) = (Test::AtMost { column: place, threshold: 0.0 }, doubt.unwrap_or(0.0) / self.weight);
        Some(Candidate { test, gain, gain_ratio: ratio(saving, split), doubt, between })
    }

    /// False if the list has no cut, here or at any node below.
    #[inline(always)]
    pub fn may_have_cut(&self, list: &[Entry]) -> bool {
        for run in list.get(1..).unwrap_or_default().chunks(GAP_RUN) {
            if Pattern::MAYBE_GAP.count(self.arch, run) > 0 {
                return true;
            }
        }
        false
    }

    #[inline]
    fn row(&self, entry: Entry) -> u32 {
        self.subset.cases[entry.id(self.class_bits)].row
    }

    #[inline]
    fn value(&self, column: &Column, entry: Entry) -> f64 {
        column.value(self.row(entry) as usize)
    }

    #[inline]
    fn is_cut(&self, column: &Column, lower: Entry, upper: Entry) -> bool {
        upper.fits(Pattern::SURE_GAP)
            || upper.fits(Pattern::MAYBE_GAP) && has_gap(self.value(column, lower), self.value(column, upper))
    }

    /// The bits that it takes to name one of the gaps of this kind between these entries.
    #[inline(always)]
    fn penalty(&self, entries: &[Entry], gaps: Pattern) -> f64 {
        if !self.params.mdl_correction {
            return 0.0;
        }
        f64::from(gaps.count(self.arch, &entries[1..]).max(1)).log2()
    }

    /// Marks every gap between these entries as sure, which holds at the nodes below too. False if all were.
    #[inline(always)]
    fn confirm_gaps(&self, column: &Column, entries: &mut [Entry]) -> bool {
        let (mut is_changed, mut unsure, mut count) = (false, [0; 4 * GAP_RUN], 0);
        for start in (1..entries.len()).step_by(GAP_RUN) {
            let end = entries.len().min(start + GAP_RUN);
            if Pattern::UNSURE_GAP.count(self.arch, &entries[start..end]) > 0 {
                for (at, entry) in (start..end).zip(&entries[start..end]) {
                    unsure[count] = at;
                    count += usize::from(entry.fits(Pattern::UNSURE_GAP));
                }
                is_changed = true;
            }
            // Values lie anywhere in memory. Many are fetched at once, with no jump between them.
            if count >= unsure.len() - GAP_RUN || end == entries.len() {
                for &at in &unsure[..std::mem::take(&mut count)] {
                    let (lower, upper) = (self.value(column, entries[at - 1]), self.value(column, entries[at]));
                    entries[at].confirm_gap(has_gap(lower, upper));
                }
            }
        }
        is_changed
    }

    #[inline(always)]
    fn weigh_known(&mut self, list: &[Entry]) {
        if list.len() == self.subset.cases.len() {
            self.known.iter_mut().zip(&self.subset.counts).for_each(|(known, &all)| *known = S::amount(all));
        } else {
            self.known.fill(S::Amount::default());
            self.weighting.add(self.arch, self.class_bits, list, &mut self.known);
        }
    }

    /// The entries after which a cut leaves enough weight on both sides.
    #[inline(always)]
    fn allowed(&self, list: &[Entry], known: f64) -> Option<(usize, usize)> {
        let (share, min_leaf) = (MIN_SIDE_SHARE * known / self.sample.classes.names.len() as f64, self.params.min_leaf);
        let min_side = if at_least(min_leaf, share) { min_leaf } else { share.min(MAX_MIN_SIDE) };
        if !at_least(list.len() as f64, 2.0 * min_side) {
            return None;
        }
        let ids = || list.iter().map(|entry| entry.id(self.class_bits));
        let first = self.weighting.reaching(min_side, ids())?;
        let end = list.len() - 1 - self.weighting.reaching(min_side, ids().rev())?;
        (first < end).then_some((first, end))
    }

    /// Fills `boundaries` and `ceilings`, and returns the most that a sure cut at the end of a block saves.
    ///
    /// A cut saves `whole` plus one term for each class, less one for the two sides. All are convex, so within a block
    /// those of the classes lie under their chords, and that of the sides sags below its chord by a known amount at
    /// most. What remains is linear in the weight that each class has moved.
    #[inline(always)]
    fn bound_blocks(&mut self, list: &[Entry], blocks: Blocks, whole: f64, classes: usize) -> f64 {
        let (weighting, count, none) = (self.weighting, blocks.count(), S::Amount::default());
        self.ceilings.resize(count, 0.0);
        self.boundaries.resize((count + 1) * classes, none);
        let (known, terms) = (&self.known[..classes], &mut self.terms[..classes]);
        let (mut before, later) = self.boundaries.split_at_mut(classes);
        before.fill(none);
        weighting.add(self.arch, self.class_bits, &list[..blocks.first], before);
        if count == 1 {
            self.ceilings[0] = f64::INFINITY;
            return 0.0;
        }
        let (total, mut side): (S::Amount, S::Amount) = (known.iter().copied().sum(), before.iter().copied().sum());
        (0..classes).for_each(|class| terms[class] = weighting.both_sides(before[class], known[class]));
        let mut sides = weighting.both_sides(side, total);
        let (mut saving, mut best) = (whole + terms.iter().sum::<f64>() - sides, 0.0);
        for (block, (after, ceiling)) in later.chunks_exact_mut(classes).zip(&mut self.ceilings).enumerate() {
            let (start, end) = blocks.get(block);
            after.copy_from_slice(before);
            weighting.add(self.arch, self.class_bits, &list[start..end], after);
            let width: S::Amount = (0..classes).map(|class| after[class] - before[class]).sum();
            let next_side: S::Amount = after.iter().copied().sum();
            let next_sides = weighting.both_sides(next_side, total);
            let slope = (next_sides - sides) / width.into();
            let mut highest = saving + sag(side.into(), width.into(), (total - next_side).into());
            saving = whole - next_sides;
            for class in 0..classes {
                let term = weighting.both_sides(after[class], known[class]);
                let rise = term - terms[class] - slope * (after[class] - before[class]).into();
                // The positive part, without a jump that could not be predicted.
                highest += 0.5 * (rise + rise.abs());
                (terms[class], saving) = (term, saving + term);
            }
            *ceiling = highest;
            let reached = saving * f64::from(list[end].fits(Pattern::SURE_GAP));
            best = if reached > best { reached } else { best };
            (before, side, sides) = (after, next_side, next_sides);
        }
        best
    }

    #[inline(always)]
    fn run(&mut self, column: &Column, list: &[Entry], blocks: Blocks, whole: f64, mut best: BestCut) -> BestCut {
        for block in 0..self.ceilings.len() {
            let (start, end) = blocks.get(block);
            if self.ceilings[block] + ROUNDING <= best.to_beat || !self.may_have_cut(&list[start..=end]) {
                continue;
            }
            let classes = self.left.len();
            self.left.copy_from_slice(&self.boundaries[block * classes..][..classes]);
            self.visit(column, &list[start..=end], start, whole, &mut best);
        }
        best
    }

    /// Tries each cut between these entries. The first is the list's entry `start`, and `left` weighs those before it.
    fn visit(&mut self, column: &Column, entries: &[Entry], start: usize, whole: f64, best: &mut BestCut) {
        let (weighting, class_bits) = (self.weighting, self.class_bits);
        let (mut own_left, mut own_terms) = (std::mem::take(&mut self.left), std::mem::take(&mut self.terms));
        let known = self.known.as_slice();
        let (left, terms) = (&mut own_left[..known.len()], &mut own_terms[..known.len()]);
        (0..known.len()).for_each(|class| terms[class] = weighting.both_sides(left[class], known[class]));
        let (total, mut side): (S::Amount, S::Amount) = (known.iter().copied().sum(), left.iter().copied().sum());
        let mut base = whole + terms.iter().sum::<f64>();
        for (at, pair) in entries.windows(2).enumerate() {
            let (class, weight) = (pair[0].class(class_bits), weighting.weight(pair[0].id(class_bits)));
            left[class] = left[class] + weight;
            side = side + weight;
            let moved = weighting.both_sides(left[class], known[class]);
            base += moved - std::mem::replace(&mut terms[class], moved);
            let saving = base - weighting.both_sides(side, total);
            if saving > best.to_beat && self.is_cut(column, pair[0], pair[1]) {
                best.offer(start + at, side.into(), saving);
            }
        }
        (self.left, self.terms) = (own_left, own_terms);
    }
}

/// How far n·log n of the two sides can lie under its chord, across a block of this width between these weights.
/// From `a` to `a + width`, x·ln x sags by at most `width² / (8a + e·width)`.
#[inline(always)]
fn sag(before: f64, width: f64, after: f64) -> f64 {
    let (left, right) = (8.0 * before + E * width, 8.0 * after + E * width);
    LOG2_E * width * width * (left + right) / (left * right)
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
