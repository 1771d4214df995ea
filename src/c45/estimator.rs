//! linfa's traits: on a [`Table`], which has nominal columns too, and on the usual array of numbers.

use linfa::dataset::{AsSingleTargets, Records};
use linfa::traits::{Fit, PredictInplace};
use linfa::{DatasetBase, Error, Float};
use ndarray::{Array1, ArrayBase, Data, Ix2};

use super::params::C45ValidParams;
use super::table::{Classes, Column, MAX_ROWS, Sample, Table, Values};
use super::tree::C45Tree;

impl Records for Table {
    type Elem = f64;

    fn nsamples(&self) -> usize {
        self.rows()
    }

    fn nfeatures(&self) -> usize {
        self.columns().len()
    }
}

/// Rows weigh what [`Classes`] says, in 64 bits, and the dataset's own 32-bit weights must be empty.
impl Fit<Table, Classes, Error> for C45ValidParams {
    type Object = C45Tree;

    fn fit(&self, dataset: &DatasetBase<Table, Classes>) -> Result<C45Tree, Error> {
        if !dataset.weights.is_empty() {
            return Err(Error::Parameters("weights: those of a table belong in its classes".into()));
        }
        Ok(self.tree(&Sample::new(&dataset.records, &dataset.targets)?))
    }
}

/// Classes count from 0.
impl Fit<Table, Array1<usize>, Error> for C45ValidParams {
    type Object = C45Tree;

    fn fit(&self, dataset: &DatasetBase<Table, Array1<usize>>) -> Result<C45Tree, Error> {
        Ok(self.tree(&Sample::new(&dataset.records, &numbered_classes(dataset)?)?))
    }
}

/// NaN is a missing value, and classes count from 0.
impl<F: Float, D: Data<Elem = F>, T: AsSingleTargets<Elem = usize>> Fit<ArrayBase<D, Ix2>, T, Error>
    for C45ValidParams
{
    type Object = C45Tree;

    fn fit(&self, dataset: &DatasetBase<ArrayBase<D, Ix2>, T>) -> Result<C45Tree, Error> {
        let classes = numbered_classes(dataset)?;
        let columns = dataset.records.columns().into_iter().enumerate().map(|(place, values)| Column {
            name: place.to_string(),
            values: Values::Numeric(values.iter().map(|&value| widened(value)).collect()),
        });
        Ok(self.tree(&Sample::new(&Table::new(columns.collect(), dataset.records.nrows())?, &classes)?))
    }
}

fn numbered_classes<R: Records, T: AsSingleTargets<Elem = usize>>(
    dataset: &DatasetBase<R, T>,
) -> Result<Classes, Error> {
    let targets = dataset.targets.as_single_targets();
    let highest = *targets.iter().max().ok_or(Error::NotEnoughSamples)?;
    if highest >= MAX_ROWS {
        return Err(Error::Parameters(format!("class {highest}: number the classes from 0")));
    }
    Ok(Classes {
        names: (0..=highest).map(|class| class.to_string()).collect(),
        codes: targets.iter().map(|&class| class as u32).collect(),
        weights: dataset.weights().map(|weights| weights.iter().map(|&weight| weight.into()).collect()),
    })
}

fn widened<F: Float>(value: F) -> f64 {
    value.to_f64().unwrap_or(f64::NAN)
}

impl PredictInplace<Table, Array1<usize>> for C45Tree {
    fn predict_inplace(&self, table: &Table, classes: &mut Array1<usize>) {
        for (row, class) in classes.iter_mut().enumerate() {
            *class = self.classify(|column| table.columns()[column].value(row));
        }
    }

    fn default_target(&self, table: &Table) -> Array1<usize> {
        Array1::zeros(table.rows())
    }
}

impl<F: Float, D: Data<Elem = F>> PredictInplace<ArrayBase<D, Ix2>, Array1<usize>> for C45Tree {
    fn predict_inplace(&self, records: &ArrayBase<D, Ix2>, classes: &mut Array1<usize>) {
        for (row, class) in records.rows().into_iter().zip(classes) {
            *class = self.classify(|column| widened(row[column]));
        }
    }

    fn default_target(&self, records: &ArrayBase<D, Ix2>) -> Array1<usize> {
        Array1::zeros(records.nrows())
    }
}
