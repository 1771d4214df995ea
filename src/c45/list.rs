//! A node's rows in the order of one numeric column.

use pulp::Arch;

use super::entry::{Entry, Route, sift};

/// The rows that have a value, from the lowest up.
#[derive(Debug)]
pub struct List<'a> {
    pub column: usize,
    /// Its values are too close for any cut, so no node below needs it.
    pub is_spent: bool,
    store: Store<'a>,
}

#[derive(Debug)]
enum Store<'a> {
    /// A stretch of the root's list.
    Part(&'a mut [Entry]),
    /// Where rows without a value went down several branches, the lists no longer fit in their parent's.
    Own(Vec<Entry>),
}

impl<'a> List<'a> {
    /// The rows of a column's `order` that take the first side, by a route for each row of the table.
    pub fn select(
        column: usize,
        order: &[Entry],
        routes: &[Route],
        space: &'a mut Vec<Entry>,
        scratch: &mut [Entry],
    ) -> Self {
        order.clone_into(space);
        let [kept, _] = sift(Arch::new(), space, routes, 0, scratch);
        Self { column, is_spent: false, store: Store::Part(&mut space[..kept]) }
    }

    #[inline]
    pub fn entries(&mut self) -> &mut [Entry] {
        match &mut self.store {
            Store::Part(entries) => entries,
            Store::Own(entries) => entries,
        }
    }

    /// Keeps the entries of the first side and returns those of the second.
    pub fn sift(&mut self, routes: &[Route], class_bits: u32, scratch: &mut [Entry]) -> Self {
        let [kept, gone] = sift(Arch::new(), self.entries(), routes, class_bits, scratch);
        let (column, leavers) = (self.column, &scratch[..gone]);
        match &mut self.store {
            Store::Part(entries) => {
                let (front, back) = std::mem::take(entries).split_at_mut(kept);
                *entries = front;
                if let Some(back) = back.get_mut(..gone) {
                    back.copy_from_slice(leavers);
                    return Self { column, is_spent: false, store: Store::Part(back) };
                }
            }
            Store::Own(entries) => entries.truncate(kept),
        }
        Self { column, is_spent: false, store: Store::Own(leavers.to_vec()) }
    }
}
