//! Sorts rows. On a million of them, polars' stable `arg_sort` takes several times as long, which is too long for a key.

use polars::prelude::{InitHashMaps, PlHashMap};

use super::{Field, ProjectView, Values};

#[derive(Debug, Clone, PartialEq)]
pub struct Order {
    pub field: Field,
    pub is_descending: bool,
}

impl Order {
    /// Scores start with the worst, and all else with the least.
    pub fn by(field: Field) -> Self {
        Self { is_descending: matches!(field, Field::Score(_) | Field::DetectorScore(_)), field }
    }

    pub(super) fn apply(&self, view: &ProjectView, rows: &[u32]) -> Vec<u32> {
        match self.field.values(view) {
            Values::Number(value) => sorted_by_number(rows, self.is_descending, value),
            Values::Text(value) => {
                sorted(rows, self.is_descending, ranks(rows.iter().map(|&row| value(row as usize))).into_iter())
            }
        }
    }
}

pub(super) fn sorted_by_number(rows: &[u32], is_descending: bool, key: impl Fn(usize) -> Option<f32>) -> Vec<u32> {
    sorted(rows, is_descending, rows.iter().map(|&row| key(row as usize)))
}

/// Rows without a key come last, and ties keep the corpus's order.
fn sorted(rows: &[u32], is_descending: bool, keys: impl Iterator<Item = Option<f32>>) -> Vec<u32> {
    let bits = keys.map(|key| key.map_or(u32::MAX, |key| ordered_bits(if is_descending { -key } else { key })));
    let mut packed: Vec<u64> = bits.zip(rows).map(|(bits, &row)| u64::from(bits) << 32 | u64::from(row)).collect();
    packed.sort_unstable();
    packed.into_iter().map(|packed| packed as u32).collect()
}

/// Whole numbers that are in the same order as the keys. Adding 0 makes one number of -0 and 0.
fn ordered_bits(key: f32) -> u32 {
    let bits = (key + 0.0).to_bits();
    if bits >> 31 == 1 { !bits } else { bits | 1 << 31 }
}

/// Each text's place among the distinct ones, so that only those are compared as text. An empty one has none.
fn ranks<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<Option<f32>> {
    let (mut numbers, mut numbered) = (PlHashMap::<&str, u32>::new(), Vec::new());
    let mut last = None;
    for text in texts {
        let next = numbers.len() as u32;
        let number = match last {
            Some((same, number)) if same == text => number,
            _ => *numbers.entry(text).or_insert(next),
        };
        last = Some((text, number));
        numbered.push(number);
    }
    let mut distinct: Vec<_> = numbers.into_iter().collect();
    distinct.sort_unstable();
    let mut rank_of = vec![None; distinct.len()];
    for (rank, (text, number)) in distinct.into_iter().enumerate() {
        rank_of[number as usize] = (!text.is_empty()).then_some(rank as f32);
    }
    numbered.into_iter().map(|number| rank_of[number as usize]).collect()
}
