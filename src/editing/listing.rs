//! Sorts and searches a list of rows. Nothing here uses the thread pool, which training may be filling.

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
        Self { is_descending: matches!(field, Field::Score(_)), field }
    }

    /// Rows without a value come last, and ties keep the corpus's order.
    pub fn apply(&self, view: &ProjectView, rows: &mut [u32]) {
        let keys = match self.field.values(view) {
            Values::Number(value) => rows.iter().map(|&row| value(row as usize)).collect(),
            Values::Text(value) => ranks(rows.iter().map(|&row| value(row as usize))),
        };
        sort_by_keys(rows, keys.into_iter().map(|key| if self.is_descending { -key } else { key }));
    }
}

/// Least first, NaN last.
pub(super) fn sort_by_keys(rows: &mut [u32], keys: impl Iterator<Item = f32>) {
    let ordered_bits = |key: f32| match (key + 0.0).to_bits() {
        _ if key.is_nan() => u32::MAX,
        bits if bits >> 31 == 1 => !bits,
        bits => bits | 1 << 31,
    };
    let mut packed: Vec<u64> =
        keys.zip(&*rows).map(|(key, &row)| u64::from(ordered_bits(key)) << 32 | u64::from(row)).collect();
    packed.sort_unstable();
    rows.iter_mut().zip(packed).for_each(|(row, packed)| *row = packed as u32);
}

/// Each text's place among the distinct ones, so that only those are compared as text.
fn ranks<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<f32> {
    let (mut numbers, mut last) = (PlHashMap::<&str, u32>::new(), None);
    let number = |text| match last {
        Some((same, number)) if same == text => number,
        _ => {
            let next = numbers.len() as u32;
            last.insert((text, *numbers.entry(text).or_insert(next))).1
        }
    };
    let numbered: Vec<u32> = texts.map(number).collect();
    let mut distinct: Vec<_> = numbers.into_iter().collect();
    distinct.sort_unstable();
    let mut rank_of = vec![0.0; distinct.len()];
    for (rank, (text, number)) in distinct.into_iter().enumerate() {
        rank_of[number as usize] = if text.is_empty() { f32::NAN } else { rank as f32 };
    }
    numbered.into_iter().map(|number| rank_of[number as usize]).collect()
}

/// The index of the next row, going round the ends, that begins a match of `text` in its word, utterance or
/// speaker, or has it in its note. Letter case does not count.
pub fn search(view: &ProjectView, rows: &[u32], from: usize, is_forward: bool, text: &str) -> Option<usize> {
    let (table, wanted) = (&view.table, text.to_lowercase());
    let holds = |value: &str| match value.is_ascii() {
        true => value.as_bytes().windows(wanted.len().max(1)).any(|part| part.eq_ignore_ascii_case(wanted.as_bytes())),
        false => value.to_lowercase().contains(&wanted),
    };
    let speakers: Vec<bool> = table.rows.speakers.iter().map(|name| holds(name)).collect();
    let is_hit = |&index: &usize| {
        let (row, above) = (rows[index] as usize, index.checked_sub(1).map(|above| rows[above] as usize));
        let is_new_utterance = above.is_none_or(|above| table.utterance_number(above) != table.utterance_number(row));
        let is_named = || speakers[table.rows.speaker[row] as usize] || holds(table.utterance(row));
        (is_new_utterance && is_named())
            || (holds(table.word(row)) && above.is_none_or(|above| !table.unit_rows(row).contains(&above)))
            || holds(table.note(row))
    };
    let count = rows.len();
    (1..=count).map(|step| if is_forward { (from + step) % count } else { (from + count - step) % count }).find(is_hit)
}
