//! The best test of each column at a node, and the choice among them.

use rayon::prelude::*;

use super::cuts::{CutScanner, SortedColumn};
use super::math::{RowWeights, UnitWeights, Weighting, at_least, beats, bits, gain_ratio};
use super::params::C45ValidParams;
use super::subset::Subset;
use super::table::{MISSING, Sample, Values};
use super::tree::Test;

/// As in J48, a nominal column with this many values per row is left out of the mean gain, which it would inflate.
const MANY_VALUES_PER_ROW: f64 = 0.3;
/// As in J48, a gain this close under the mean still reaches it.
const MEAN_GAIN_SLACK: f64 = 1e-3;

/// A valid test, with its merit on the rows of one node.
#[derive(Debug, Clone, PartialEq)]
pub struct Candidate {
    pub test: Test,
    /// In bits per row, after the MDL correction.
    pub gain: f64,
    pub gain_ratio: f64,
}

pub struct Selector<'a> {
    params: &'a C45ValidParams,
    sample: &'a Sample<'a>,
    /// Per column of the table: whether its gain counts towards the mean that a test must reach.
    is_in_mean: Vec<bool>,
}

impl<'a> Selector<'a> {
    pub fn new(params: &'a C45ValidParams, sample: &'a Sample<'a>) -> Self {
        let rows = sample.included.iter().filter(|&&included| included).count();
        let is_few = |values: usize| values == 0 || beats(MANY_VALUES_PER_ROW * rows as f64, values as f64);
        let mut is_in_mean: Vec<bool> = sample.table.columns().iter().map(|it| is_few(it.labels().len())).collect();
        if !is_in_mean.contains(&true) {
            is_in_mean.fill(true);
        }
        Self { params, sample, is_in_mean }
    }

    /// The test with the highest gain ratio among those of at least average gain.
    pub fn choose(&self, subset: &Subset) -> Option<Test> {
        let mut candidates = self.candidates(subset);
        candidates.retain(|candidate| subset.depth >= self.sample.least_depths[candidate.test.column()]);
        let counted = candidates.iter().filter(|candidate| self.is_in_mean[candidate.test.column()]);
        let (sum, count) = counted.fold((0.0, 0), |(sum, count), candidate| (sum + candidate.gain, count + 1));
        let min_gain = (count > 0).then(|| sum / f64::from(count) - MEAN_GAIN_SLACK)?;
        let eligible = candidates.into_iter().filter(|candidate| candidate.gain >= min_gain);
        Some(self.on_a_value(highest_ratio(eligible)?.test))
    }

    /// In column order. Numeric thresholds lie halfway between their neighbours.
    pub fn candidates(&self, subset: &Subset) -> Vec<Candidate> {
        match &subset.weights {
            Some(weights) => self.candidates_on(RowWeights(weights), subset),
            None => self.candidates_on(UnitWeights(&self.sample.table.n_log_n), subset),
        }
    }

    fn candidates_on<S: Weighting + Sync>(&self, weighting: S, subset: &Subset) -> Vec<Candidate> {
        let (params, table) = (self.params, self.sample.table);
        let declared = self.sample.classes.names.len();
        let weight = subset.weight();
        let scratch = || {
            (
                CutScanner::new(weighting, subset, params.min_leaf, declared, params.mdl_correction),
                ContingencyTable::default(),
            )
        };
        let candidate = |(scanner, contingency): &mut (CutScanner<S>, ContingencyTable), column: usize| match &table
            .columns()[column]
            .values
        {
            Values::Numeric(values) => {
                let crowded = table.orders[column].crowded;
                let cut = scanner.best_cut(&SortedColumn { list: &subset.lists[column], values, crowded })?;
                let (lower, upper) = cut.neighbours;
                let threshold = Some(lower.midpoint(upper)).filter(|&middle| middle < upper).unwrap_or(lower);
                let gain_ratio = gain_ratio(cut.gain, &cut.sides, weight);
                Some(Candidate { test: Test::AtMost { column, threshold }, gain: cut.gain, gain_ratio })
            }
            Values::Nominal { labels, codes } => {
                contingency.fill(subset, codes, labels.len());
                if params.binary {
                    contingency.one_against_rest(weighting, column, weight, params.min_leaf)
                } else {
                    contingency.every_value(weighting, column, weight, params.min_leaf)
                }
            }
        };
        let columns = (0..table.columns().len()).into_par_iter().with_min_len(subset.columns_per_task());
        let found: Vec<_> = columns.map_init(scratch, candidate).collect();
        found.into_iter().flatten().collect()
    }

    /// Lowers a threshold to the nearest value in the sample.
    pub fn on_a_value(&self, mut test: Test) -> Test {
        if let Test::AtMost { column, threshold } = &mut test
            && let Values::Numeric(values) = &self.sample.table.columns()[*column].values
            && let Some(row) =
                self.sample.table.orders[*column].down_from(*threshold, values).find(|&row| self.sample.included[row])
        {
            *threshold = values[row];
        }
        test
    }
}

/// The first of equals wins, and a ratio of 0 never does.
fn highest_ratio(candidates: impl Iterator<Item = Candidate>) -> Option<Candidate> {
    candidates.fold(None, |best: Option<Candidate>, next| {
        if beats(next.gain_ratio, best.as_ref().map_or(0.0, |best| best.gain_ratio)) { Some(next) } else { best }
    })
}

/// Class weights for each value of a nominal column that occurs at the node. Values that do not occur cost nothing.
#[derive(Default)]
struct ContingencyTable {
    classes: usize,
    /// The values that occur.
    values: Vec<u32>,
    /// For each declared value, its place in `values` or [`MISSING`].
    places: Vec<u32>,
    /// By place, then by class.
    weights: Vec<f64>,
    known: Vec<f64>,
}

impl ContingencyTable {
    fn fill(&mut self, subset: &Subset, codes: &[u32], declared: usize) {
        for value in self.values.drain(..) {
            self.places[value as usize] = MISSING;
        }
        self.places.resize(self.places.len().max(declared), MISSING);
        self.classes = subset.counts.len();
        self.weights.clear();
        for (id, (&row, &class)) in subset.rows.iter().zip(&subset.classes).enumerate() {
            let value = codes[row as usize];
            let Some(place) = self.places.get_mut(value as usize) else { continue };
            if *place == MISSING {
                *place = self.values.len() as u32;
                self.values.push(value);
                self.weights.resize(self.weights.len() + self.classes, 0.0);
            }
            self.weights[*place as usize * self.classes + class as usize] += subset.weight_of(id);
        }
        self.known.clear();
        self.known.extend((0..self.classes).map(|at| self.weights.iter().skip(at).step_by(self.classes).sum::<f64>()));
    }

    fn every_value<S: Weighting>(&self, weighting: S, column: usize, weight: f64, min_leaf: f64) -> Option<Candidate> {
        let sizes = || self.weights.chunks(self.classes).map(|counts| counts.iter().sum::<f64>());
        sizes().filter(|&size| at_least(size, min_leaf)).nth(1)?;
        let bits = |counts: &[f64]| weighting.bits(counts.iter().map(|&count| S::amount(count)));
        let gain = (bits(&self.known) - self.weights.chunks(self.classes).map(bits).sum::<f64>()) / weight;
        let gain_ratio = gain_ratio(gain, &sizes().collect::<Vec<_>>(), weight);
        Some(Candidate { test: Test::Value { column }, gain, gain_ratio })
    }

    fn one_against_rest<S: Weighting>(
        &mut self,
        weighting: S,
        column: usize,
        weight: f64,
        min_leaf: f64,
    ) -> Option<Candidate> {
        self.values.sort_unstable();
        let (known, whole) = (self.known.iter().sum::<f64>(), bits(self.known.iter().copied()));
        let candidate = |&value: &u32| {
            let one = &self.weights[self.places[value as usize] as usize * self.classes..][..self.classes];
            let size: f64 = one.iter().sum();
            if !at_least(size, min_leaf) || !at_least(known - size, min_leaf) {
                return None;
            }
            let bits_of_one = weighting.bits(one.iter().map(|&count| S::amount(count)));
            let bits_of_rest = weighting.bits(self.known.iter().zip(one).map(|(known, one)| S::amount(known - one)));
            let gain = (whole - bits_of_one - bits_of_rest) / weight;
            let gain_ratio = gain_ratio(gain, &[size, known - size], weight);
            Some(Candidate { test: Test::Equals { column, value }, gain, gain_ratio })
        };
        let mut valid = self.values.iter().filter_map(candidate).peekable();
        // A test without gain still counts towards the mean.
        let first = valid.peek()?.clone();
        highest_ratio(valid).or(Some(first))
    }
}
