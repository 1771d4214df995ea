//! Where a test sends rows, in growing and in pruning alike.

use super::math::beats;
use super::table::Column;
use super::tree::Test;

/// A row, or the part of it that took one branch.
#[derive(Debug, Clone, Copy)]
pub struct Case {
    pub row: u32,
    pub class: u32,
    pub weight: f64,
}

/// Some cases by the branch that they take. A case's id is its place among them. One value serves many nodes in turn.
#[derive(Default)]
pub struct Division {
    /// The ids of each branch, and last those without a value.
    ids: Vec<u32>,
    /// Where each of these groups starts, and where the last ends.
    starts: Vec<u32>,
    /// The group of each id.
    groups: Vec<u32>,
    /// How much of a case without a value goes down each branch. Empty if all have one.
    shares: Vec<f64>,
}

impl Division {
    pub fn fill(&mut self, cases: &[Case], test: Test, column: &Column) {
        let branches = test.branches(column);
        let rows = cases.iter().map(|case| case.row as usize);
        self.groups.clear();
        match test {
            Test::Value { .. } => self.groups.extend(rows.map(|row| column.codes()[row].min(branches as u32))),
            _ => self.groups.extend(rows.map(|row| test.branch(column.value(row)).unwrap_or(branches) as u32)),
        }
        self.starts.clear();
        self.starts.resize(branches + 2, 0);
        self.ids.resize(cases.len(), 0);
        let (starts, ids) = (self.starts.as_mut_slice(), self.ids.as_mut_slice());
        self.groups.iter().for_each(|&group| starts[group as usize] += 1);
        (1..starts.len()).for_each(|group| starts[group] += starts[group - 1]);
        for (id, &group) in self.groups.iter().enumerate().rev() {
            starts[group as usize] -= 1;
            ids[starts[group as usize] as usize] = id as u32;
        }
        self.shares.clear();
        if !self.known(branches).is_empty() {
            let weight = |branch| self.known(branch).iter().map(|&id| cases[id as usize].weight).sum();
            self.shares = shares(&(0..branches).map(weight).collect::<Vec<f64>>());
        }
    }

    #[inline]
    pub fn branches(&self) -> usize {
        self.starts.len() - 2
    }

    /// The ids whose value leads down a branch.
    #[inline]
    pub fn known(&self, branch: usize) -> &[u32] {
        &self.ids[self.starts[branch] as usize..self.starts[branch + 1] as usize]
    }

    /// The ids without a value, if the branch takes a share of them.
    #[inline]
    pub fn shared(&self, branch: usize) -> &[u32] {
        if self.shares.get(branch).is_some_and(|&share| share > 0.0) { self.known(self.branches()) } else { &[] }
    }

    /// Appends what goes down a branch, with the shared cases first.
    #[inline]
    pub fn send(&self, cases: &[Case], branch: usize, part: &mut Vec<Case>) {
        let (shared, known) = (self.shared(branch), self.known(branch));
        let share = |case: Case| Case { weight: case.weight * self.shares[branch], ..case };
        part.reserve(shared.len() + known.len());
        part.extend(shared.iter().map(|&id| share(cases[id as usize])));
        part.extend(known.iter().map(|&id| cases[id as usize]));
    }
}

fn shares(known: &[f64]) -> Vec<f64> {
    let total: f64 = known.iter().sum();
    let share = |weight: &f64| if beats(total, 0.0) { weight / total } else { 1.0 / known.len() as f64 };
    known.iter().map(share).map(|share| if beats(share, 0.0) { share } else { 0.0 }).collect()
}

/// The weight of each of so many classes.
#[inline]
pub fn class_weights(cases: &[Case], classes: usize, is_weighted: bool) -> Vec<f64> {
    if is_weighted {
        let mut weights = vec![0.0; classes];
        cases.iter().for_each(|case| weights[case.class as usize] += case.weight);
        return weights;
    }
    // An addition of integers need not wait as long for the one before.
    let mut counts = vec![0_i64; classes];
    cases.iter().for_each(|case| counts[case.class as usize] += 1);
    counts.into_iter().map(|count| count as f64).collect()
}
