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
    /// The true gain may be lower by up to this.
    pub(super) doubt: f64,
    /// The rows on the two sides of a cut. Their values lie anywhere in memory, so only a chosen cut gets its threshold.
    pub(super) between: [u32; 2],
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
        let best = self.best(subset, false).or_else(|| self.best(subset, true))??;
        Some(self.test_of(&best))
    }

    /// `None` where the doubts could change the choice.
    fn best(&self, subset: &mut Subset, is_exact: bool) -> Option<Option<Candidate>> {
        let mut candidates = self.candidates(subset, is_exact);
        candidates.retain(|candidate| subset.depth >= self.sample.least_depths[candidate.test.column()]);
        let counted = candidates.iter().filter(|candidate| self.is_in_mean[candidate.test.column()]);
        let (sum, count) = counted.fold((0.0, 0), |(sum, count), candidate| (sum + candidate.gain, count + 1));
        let min_gain = if count > 0 { sum / f64::from(count) - MEAN_GAIN_SLACK } else { f64::INFINITY };
        let eligible = || candidates.iter().copied().filter(|candidate| candidate.gain >= min_gain);
        let (best, doubt) = (highest_ratio(eligible()), candidates.iter().map(|it| it.doubt).fold(0.0, f64::max));
        let is_clear = |best: Candidate| {
            let least_ratio = best.gain_ratio * (1.0 - best.doubt / best.gain);
            let others = eligible().filter(|it| it.test != best.test).map(|it| it.gain_ratio);
            beats(least_ratio, others.fold(0.0, f64::max))
                && candidates.iter().all(|it| beats((it.gain - min_gain).abs(), doubt))
        };
        (doubt == 0.0 || best.is_some_and(is_clear)).then_some(best)
    }

    /// In column order, and without thresholds.
    pub fn candidates(&self, subset: &mut Subset, is_exact: bool) -> Vec<Candidate> {
        let mut lists = std::mem::take(&mut subset.lists);
        let mut found = match subset.is_weighted {
            true => self.candidates_on(RowWeights(&subset.cases), subset, &mut lists, is_exact),
            false => self.candidates_on(UnitWeights(&self.sample.table.n_log_n), subset, &mut lists, is_exact),
        };
        lists.retain(|list| !list.is_spent);
        subset.lists = lists;
        found.sort_unstable_by_key(|candidate| candidate.test.column());
        found
    }

    fn candidates_on<S: Weighting>(
        &self,
        weighting: S,
        subset: &Subset,
        lists: &mut [List],
        is_exact: bool,
    ) -> Vec<Candidate> {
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
                            found.extend(scanner.best_cut(list.column, list.entries(), is_exact));
                        }
                    }
                },
            );
            found
        }));
        found
    }

    /// A cut's threshold is the highest value in the sample that is at most halfway between its two sides.
    pub fn test_of(&self, candidate: &Candidate) -> Test {
        let Test::AtMost { column, .. } = candidate.test else { return candidate.test };
        let value = |row: usize| self.sample.table.columns()[column].value(row);
        let [lower, upper] = candidate.between.map(|row| value(row as usize));
        let middle = Some(lower.midpoint(upper)).filter(|&middle| middle < upper).unwrap_or(lower);
        let highest = self.sample.table.down_from(column, middle).find(|&row| self.sample.included[row]);
        Test::AtMost { column, threshold: highest.map_or(lower, value) }
    }
}

/// The first of equals wins, and a ratio of 0 never does.
pub fn highest_ratio(candidates: impl Iterator<Item = Candidate>) -> Option<Candidate> {
    candidates.fold(None, |best: Option<Candidate>, next| {
        if beats(next.gain_ratio, best.as_ref().map_or(0.0, |best| best.gain_ratio)) { Some(next) } else { best }
    })
}

#[cfg(test)]
mod tests {
    use linfa::ParamGuard;

    use super::*;
    use crate::c45::{C45Tree, Classes, Column, Table, Values};

    /// The columns tell the same, but are crowded to different degrees, so that their numbers of gaps decide.
    #[test]
    fn a_choice_with_doubts_is_the_exact_choice_or_none() {
        let (mut clear, mut unclear, rows) = (0, 0, 12_000);
        for seed in 0..60 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (signal, blur): (Vec<f64>, _) = ((0..rows).map(|_| rng.f64()).collect(), rng.f64().powi(8));
            let column = |_| {
                let scale = 0.01 + 0.1 * rng.f64();
                let values = signal.iter().map(|x| scale * (x + blur * rng.f64())).collect();
                Column { name: String::new(), values: Values::Numeric(values) }
            };
            let table = Table::new((0..3).map(column).collect(), rows).unwrap();
            let codes = signal.iter().map(|&x| u32::from(x + 0.2 * rng.f64() > 0.6)).collect();
            let classes = Classes { names: vec![String::new(); 2], codes, weights: None };
            let (sample, params) = (Sample::new(&table, &classes).unwrap(), C45Tree::params().check_unwrap());
            let best = |is_exact| {
                let selector = Selector::new(&params, &sample);
                let best = selector.best(&mut Subset::root(&sample, &mut Vec::new()).0, is_exact);
                best.map(|best| selector.test_of(&best.unwrap()))
            };
            let rough = best(false);
            assert!(rough.is_none() || rough == best(true), "seed {seed}");
            *(if rough.is_some() { &mut clear } else { &mut unclear }) += 1;
        }
        assert!(clear > 5 && unclear > 5, "{clear}, {unclear}");
    }
}
