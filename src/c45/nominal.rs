//! The best test of nominal columns at one node.
//!
//! Columns with few values are counted and judged side by side, one in each lane of a vector. Any other column is a
//! single lane, and only its values that occur at the node cost time.

use std::array::from_fn;

use super::math::{Weighting, at_least, ratio};
use super::params::C45ValidParams;
use super::select::{Candidate, highest_ratio};
use super::subset::Subset;
use super::table::{Column, MISSING};
use super::tree::Test;

pub const LANES: usize = 32;
/// A row of a panel takes one step for each value, which is about what half a column takes on its own.
const MAX_PANEL_VALUES: usize = 32;
const MAX_VALUES_PER_COLUMN: usize = 2;

/// Nominal columns, row by row.
#[derive(Debug, Clone)]
pub struct Panel {
    columns: Vec<usize>,
    /// The most that one of them declares.
    values: usize,
    /// A missing value is a code beyond all others.
    rows: Vec<[u8; LANES]>,
}

/// Panels of the nominal columns that gain by them, and the places of the others.
pub fn panels(columns: &[Column], rows: usize) -> (Vec<Panel>, Vec<usize>) {
    let values = |place: &usize| columns[*place].labels().len();
    let nominal = (0..columns.len()).filter(|place| values(place) > 1);
    let (mut few, mut single): (Vec<_>, Vec<_>) = nominal.partition(|place| values(place) <= MAX_PANEL_VALUES);
    few.sort_by_key(values);
    let mut panels = Vec::new();
    for places in few.chunks(LANES) {
        let pays = |last: usize| values(&places[last]) <= MAX_VALUES_PER_COLUMN * last;
        let (together, apart) = places.split_at((0..places.len()).rfind(|&last| pays(last)).map_or(0, |last| last + 1));
        single.extend(apart);
        let Some(values) = together.last().map(values) else { continue };
        let mut panel = Panel { columns: together.into(), values, rows: vec![[u8::MAX; LANES]; rows] };
        for (lane, &place) in together.iter().enumerate() {
            panel.rows.iter_mut().zip(columns[place].codes()).for_each(|(row, &code)| row[lane] = code as u8);
        }
        panels.push(panel);
    }
    (panels, single)
}

/// On a cache line's edge, a vector is stored in one step.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Aligned<T>(T);

pub struct NominalScanner<'a, S: Weighting> {
    pub weighting: S,
    pub subset: &'a Subset<'a>,
    pub params: &'a C45ValidParams,
}

impl<S: Weighting> NominalScanner<'_, S> {
    #[inline(always)]
    pub fn scan_panel(&self, panel: &Panel, found: &mut Vec<Candidate>) {
        let (subset, none) = (self.subset, S::Amount::default());
        let mut cells = vec![Aligned([none; LANES]); subset.counts.len() * panel.values];
        for (id, case) in subset.cases.iter().enumerate() {
            let (codes, weight) = (panel.rows[case.row as usize], self.weighting.weight(id));
            let of_class = &mut cells[subset.class(case) as usize * panel.values..][..panel.values];
            for (value, Aligned(cell)) in of_class.iter_mut().enumerate() {
                for lane in 0..LANES {
                    cell[lane] = cell[lane] + if codes[lane] == value as u8 { weight } else { none };
                }
            }
        }
        let cell = |value: usize, class: usize| &cells[class * panel.values + value].0;
        self.judge(&panel.columns, panel.values, |value| value as u32, cell, found);
    }

    /// `places` is scratch space that is all [`MISSING`], before and after.
    pub fn scan_column(&self, place: usize, column: &Column, places: &mut Vec<u32>, found: &mut Vec<Candidate>) {
        let (subset, codes, classes) = (self.subset, column.codes(), self.subset.counts.len());
        places.resize(places.len().max(column.labels().len()), MISSING);
        let most = column.labels().len().min(subset.cases.len());
        let (mut values, mut cells) = (Vec::with_capacity(most), vec![[S::Amount::default()]; most * classes]);
        for (id, case) in subset.cases.iter().enumerate() {
            let value = codes[case.row as usize];
            let Some(place) = places.get_mut(value as usize) else { continue };
            if *place == MISSING {
                *place = values.len() as u32;
                values.push(value);
            }
            let [cell] = &mut cells[*place as usize * classes + subset.class(case) as usize];
            *cell = *cell + self.weighting.weight(id);
        }
        if self.params.binary {
            values.sort_unstable();
        }
        let cell = |value: usize, class: usize| &cells[places[values[value] as usize] as usize * classes + class];
        self.judge(&[place], values.len(), |value| values[value], cell, found);
        values.iter().for_each(|&value| places[value as usize] = MISSING);
    }

    /// `cell` gives the weight of a value and a class in each column, and `code` the code of a value.
    #[inline(always)]
    fn judge<'c, const N: usize>(
        &self,
        columns: &[usize],
        values: usize,
        code: impl Fn(usize) -> u32,
        cell: impl Fn(usize, usize) -> &'c [S::Amount; N],
        found: &mut Vec<Candidate>,
    ) where
        S::Amount: 'c,
    {
        if !self.params.binary {
            return self.every_value(columns, values, cell, found);
        }
        for (lane, &column) in columns.iter().enumerate() {
            found.extend(self.one_against_rest(column, values, &code, &|value, class| cell(value, class)[lane]));
        }
    }

    #[inline(always)]
    fn every_value<'c, const N: usize>(
        &self,
        columns: &[usize],
        values: usize,
        cell: impl Fn(usize, usize) -> &'c [S::Amount; N],
        found: &mut Vec<Candidate>,
    ) where
        S::Amount: 'c,
    {
        let (weighting, classes, weight) = (self.weighting, self.subset.counts.len(), self.subset.weight());
        let (none, lanes) = ([S::Amount::default(); N], columns.len().min(N));
        let add = |sums: &mut [S::Amount; N], cell: &[S::Amount; N]| *sums = from_fn(|lane| sums[lane] + cell[lane]);
        let add_terms = |terms: &mut [f64; N], cell: &[S::Amount; N]| {
            (0..lanes).for_each(|lane| terms[lane] += weighting.x_log_x(cell[lane]));
        };
        // The sums of n·log n over the cells, the values and the classes.
        let (mut of_cells, mut of_values, mut of_classes) = ([0.0; N], [0.0; N], [0.0; N]);
        let (mut known, mut heavy) = (none, [0_u32; N]);
        for value in 0..values {
            let mut sizes = none;
            for class in 0..classes {
                add(&mut sizes, cell(value, class));
                add_terms(&mut of_cells, cell(value, class));
            }
            add(&mut known, &sizes);
            add_terms(&mut of_values, &sizes);
            heavy = from_fn(|lane| heavy[lane] + u32::from(at_least(sizes[lane].into(), self.params.min_leaf)));
        }
        for class in 0..classes {
            let mut sizes = none;
            (0..values).for_each(|value| add(&mut sizes, cell(value, class)));
            add_terms(&mut of_classes, &sizes);
        }
        let all = S::amount(weight);
        let of_all = weighting.x_log_x(all);
        for lane in (0..lanes).filter(|&lane| heavy[lane] >= 2) {
            let saving = (weighting.x_log_x(known[lane]) - of_classes[lane]) - (of_values[lane] - of_cells[lane]);
            let split = of_all - of_values[lane] - weighting.x_log_x(all - known[lane]);
            let test = Test::Value { column: columns[lane] };
            found.push(Candidate {
                test,
                gain: saving / weight,
                gain_ratio: ratio(saving, split),
                doubt: 0.0,
                between: [0; 2],
            });
        }
    }

    fn one_against_rest(
        &self,
        column: usize,
        values: usize,
        code: &impl Fn(usize) -> u32,
        cell: &impl Fn(usize, usize) -> S::Amount,
    ) -> Option<Candidate> {
        let (weighting, classes, weight) = (self.weighting, 0..self.subset.counts.len(), self.subset.weight());
        let known: Vec<S::Amount> = classes.clone().map(|class| (0..values).map(|it| cell(it, class)).sum()).collect();
        let (total, whole) = (known.iter().copied().sum::<S::Amount>(), weighting.bits(known.iter().copied()));
        let candidate = |value: usize| {
            let one = || classes.clone().map(|class| cell(value, class));
            let size: S::Amount = one().sum();
            if [size, total - size].iter().any(|&side| !at_least(side.into(), self.params.min_leaf)) {
                return None;
            }
            let rest = known.iter().zip(one()).map(|(&known, one)| known - one);
            let saving = whole - weighting.bits(one()) - weighting.bits(rest);
            let split = weighting.bits([size, total - size, S::amount(weight) - total].into_iter());
            let test = Test::Equals { column, value: code(value) };
            Some(Candidate {
                test,
                gain: saving / weight,
                gain_ratio: ratio(saving, split),
                doubt: 0.0,
                between: [0; 2],
            })
        };
        let mut valid = (0..values).filter_map(candidate).peekable();
        // A test without gain still counts towards the mean.
        let first = *valid.peek()?;
        highest_ratio(valid).or(Some(first))
    }
}
