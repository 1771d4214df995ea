//! The best test of each column at a node, and the choice among them.

use pulp::Arch;

use super::cuts::CutScanner;
use super::list::List;
use super::math::{RowWeights, UnitWeights, Weighting, beats};
use super::nominal::{LANES, NominalScanner};
use super::params::C45ValidParams;
use super::subset::Subset;
use super::table::Sample;
use super::tree::Test;
use super::work::{in_tasks, per_task, vectorized};

/// As in J48, a nominal column with this many values per row is left out of the mean gain, which it would inflate.
const MANY_VALUES_PER_ROW: f64 = 0.3;
/// As in J48, a gain this close under the mean still reaches it.
const MEAN_GAIN_SLACK: f64 = 1e-3;

/// A valid test, with its merit on the rows of one node.
#[derive(Debug, Clone, Copy, PartialEq)]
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
    pub fn choose(&self, subset: &mut Subset) -> Option<Test> {
        let mut candidates = self.candidates(subset);
        candidates.retain(|candidate| subset.depth >= self.sample.least_depths[candidate.test.column()]);
        let counted = candidates.iter().filter(|candidate| self.is_in_mean[candidate.test.column()]);
        let (sum, count) = counted.fold((0.0, 0), |(sum, count), candidate| (sum + candidate.gain, count + 1));
        let min_gain = (count > 0).then(|| sum / f64::from(count) - MEAN_GAIN_SLACK)?;
        let eligible = candidates.into_iter().filter(|candidate| candidate.gain >= min_gain);
        Some(self.on_a_value(highest_ratio(eligible)?.test))
    }

    /// In column order. Numeric thresholds lie halfway between their neighbours.
    pub fn candidates(&self, subset: &mut Subset) -> Vec<Candidate> {
        let mut lists = std::mem::take(&mut subset.lists);
        let mut found = match subset.is_weighted {
            true => self.candidates_on(RowWeights(&subset.cases), subset, &mut lists),
            false => self.candidates_on(UnitWeights(&self.sample.table.n_log_n), subset, &mut lists),
        };
        lists.retain(|list| !list.is_spent);
        subset.lists = lists;
        found.sort_unstable_by_key(|candidate| candidate.test.column());
        found
    }

    fn candidates_on<S: Weighting>(&self, weighting: S, subset: &Subset, lists: &mut [List]) -> Vec<Candidate> {
        let (arch, params, table, rows) = (Arch::new(), self.params, self.sample.table, subset.cases.len());
        let (panels, single) = table.nominals();
        let nominal = NominalScanner { weighting, subset, params };
        let mut found = in_tasks(panels.chunks(per_task(panels.len(), rows * LANES / 4)), &|panels| {
            let mut found = Vec::with_capacity(panels.len() * LANES);
            for panel in panels {
                vectorized(
                    arch,
                    #[inline(always)]
                    || nominal.scan_panel(panel, &mut found),
                );
            }
            found
        });
        found.extend(in_tasks(single.chunks(per_task(single.len(), rows)), &|columns| {
            let (mut found, mut places) = (Vec::with_capacity(columns.len()), Vec::new());
            columns.iter().for_each(|&at| nominal.scan_column(at, &table.columns()[at], &mut places, &mut found));
            found
        }));
        found.extend(in_tasks(lists.chunks_mut(per_task(lists.len(), rows)), &|lists| {
            let (mut scanner, mut found) = (CutScanner::new(arch, weighting, subset, self.sample, params), Vec::new());
            vectorized(
                arch,
                #[inline(always)]
                || {
                    for list in lists {
                        list.is_spent = !scanner.may_have_cut(list.entries());
                        if !list.is_spent {
                            found.extend(scanner.best_cut(list.column, list.entries()));
                        }
                    }
                },
            );
            found
        }));
        found
    }

    /// Lowers a threshold to the nearest value in the sample.
    pub fn on_a_value(&self, mut test: Test) -> Test {
        if let Test::AtMost { column, threshold } = &mut test
            && let Some(row) = self.sample.table.down_from(*column, *threshold).find(|&row| self.sample.included[row])
        {
            *threshold = self.sample.table.columns()[*column].value(row);
        }
        test
    }
}

/// The first of equals wins, and a ratio of 0 never does.
pub fn highest_ratio(candidates: impl Iterator<Item = Candidate>) -> Option<Candidate> {
    candidates.fold(None, |best: Option<Candidate>, next| {
        if beats(next.gain_ratio, best.as_ref().map_or(0.0, |best| best.gain_ratio)) { Some(next) } else { best }
    })
}
