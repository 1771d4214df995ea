//! The one sorting of a numeric column.

use super::entry::Entry;
use super::table::MAX_ROWS;

/// As in J48, a cut lies only between values that are further apart than this.
const MIN_GAP: f64 = 1e-5;

#[inline]
pub fn has_gap(lower: f64, upper: f64) -> bool {
    lower + MIN_GAP < upper
}

/// The rows that have a value, from the lowest value up.
pub fn order(values: &[f64]) -> Vec<Entry> {
    // No cut fits anywhere within a run of values that all lie close to its first.
    let (mut first_of_run, mut previous) = (f64::NEG_INFINITY, f64::NEG_INFINITY);
    let entry = |row: u32| {
        let value = values[row as usize];
        let starts_run = has_gap(first_of_run, value);
        first_of_run = std::hint::select_unpredictable(starts_run, value, first_of_run);
        let mut entry = Entry::new(row, starts_run);
        entry.confirm_gap(has_gap(std::mem::replace(&mut previous, value), value));
        entry
    };
    sorted_rows(values).into_iter().map(entry).collect()
}

/// Sorts plain integers, made of a value's leading 40 bits and its row, then settles the ties that this leaves.
fn sorted_rows(values: &[f64]) -> Vec<u32> {
    const ROW: u64 = MAX_ROWS as u64 - 1;
    let ordered = |bits: u64| bits ^ ((bits as i64 >> 63) as u64 | 1 << 63);
    let known = values.iter().zip(0..).filter(|(value, _)| !value.is_nan());
    let mut packed = Vec::with_capacity(values.len());
    packed.extend(known.map(|(value, row)| ordered(value.to_bits()) & !ROW | row));
    packed.sort_unstable();
    for tie in packed.chunk_by_mut(|a, b| a ^ b <= ROW).filter(|tie| tie.len() > 1) {
        tie.sort_by_key(|word| ordered(values[(word & ROW) as usize].to_bits()));
    }
    packed.iter().map(|word| (word & ROW) as u32).collect()
}
