//! How well a tree predicts rows that it has not seen.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::params::C45ValidParams;
use super::prune::UnprunedTree;
use super::table::{Classes, Column, Sample};
use super::tree::C45Tree;
use crate::Result;
use crate::error::Fault;
use crate::progress::Progress;

/// Above this many cells, folds take turns and share the threads, so that memory does not grow with their number.
const MAX_CONCURRENT_FOLD_CELLS: usize = 1 << 20;

/// The weight of rows by their true and their predicted class.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ConfusionMatrix(BTreeMap<(usize, usize), f64>);

impl ConfusionMatrix {
    pub fn get(&self, actual: usize, predicted: usize) -> f64 {
        self.0.get(&(actual, predicted)).copied().unwrap_or_default()
    }

    pub fn total(&self) -> f64 {
        self.0.values().fold(0.0, |sum, weight| sum + weight)
    }

    pub fn right(&self) -> f64 {
        self.0.iter().filter(|((actual, predicted), _)| actual == predicted).fold(0.0, |sum, (_, weight)| sum + weight)
    }

    fn add(&mut self, cell: (usize, usize), weight: f64) {
        *self.0.entry(cell).or_default() += weight;
    }
}

impl C45Tree {
    /// Classifies some rows, which must have a class, of columns laid out like those that the tree grew on.
    pub fn confusion(&self, columns: &[Column], classes: &Classes, rows: &[usize]) -> ConfusionMatrix {
        let classify = |&row: &usize| self.classify(|column| columns[column].value(row));
        let predicted: Vec<usize> = rows.par_iter().with_min_len(1024).map(classify).collect();
        let mut confusion = ConfusionMatrix::default();
        for (&row, predicted) in rows.iter().zip(predicted) {
            confusion.add((classes.codes[row] as usize, predicted), classes.weight(row));
        }
        confusion
    }
}

impl C45ValidParams {
    /// Stratified cross-validation. Each finished fold is one unit of progress.
    pub fn cross_validate(
        &self,
        sample: &Sample,
        folds: usize,
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<ConfusionMatrix> {
        let mut rows: Vec<usize> = sample.rows().collect();
        if !(2..=rows.len()).contains(&folds) {
            let count = rows.len();
            return Err(crate::Error::Setting(Fault::new(format!(
                "cannot make {folds} folds of {count} rows that have a class"
            ))));
        }
        fastrand::Rng::with_seed(seed).shuffle(&mut rows);
        rows.sort_by_key(|&row| sample.classes.codes[row]);
        let mut fold_of = vec![u32::MAX; sample.table.rows()];
        for (place, &row) in rows.iter().enumerate() {
            fold_of[row] = (place % folds) as u32;
        }
        let grow = |fold: u32| self.grow(&sample.with_rows(|row| fold_of[row] != fold));
        let test = |fold: u32, grown: UnprunedTree| {
            let held_out: Vec<usize> = sample.rows().filter(|&row| fold_of[row] == fold).collect();
            let confusion = grown.finish(self).confusion(sample.table.columns(), sample.classes, &held_out);
            progress.advance(1).map(|()| confusion)
        };
        let folds = folds as u32;
        let mut confusions = Vec::new();
        if rows.len() * sample.table.columns().len() <= MAX_CONCURRENT_FOLD_CELLS {
            confusions = (0..folds).into_par_iter().map(|fold| test(fold, grow(fold))).collect::<Result<_>>()?;
        } else {
            // Pruning takes one thread, so the next fold grows meanwhile.
            let mut next = Some(grow(0));
            while let Some(grown) = next {
                let fold = confusions.len() as u32;
                let (following, confusion) =
                    rayon::join(|| (fold + 1 < folds).then(|| grow(fold + 1)), || test(fold, grown));
                confusions.push(confusion?);
                next = following;
            }
        }
        let mut all = ConfusionMatrix::default();
        for confusion in confusions {
            confusion.0.into_iter().for_each(|(cell, weight)| all.add(cell, weight));
        }
        Ok(all)
    }
}
