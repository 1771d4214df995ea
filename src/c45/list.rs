//! A node's rows in the order of one numeric column.
//!
//! The loops here write each entry to every place where it could belong and move the ends by its route, because a
//! jump on the route could not be predicted.

use std::ops::Deref;

use super::table::{Key, Order};

#[derive(Debug, Clone, Copy, Default)]
#[repr(align(8))]
pub struct Entry {
    pub key: Key,
    /// `id << class_bits | class`
    pub tag: u32,
}

/// A row's new tag, and whether it stays in a list, leaves it, or both.
#[derive(Clone, Copy)]
pub struct Route(u32);

impl Route {
    pub fn new(tag: u32, stays: bool, leaves: bool) -> Self {
        Self(tag << 2 | u32::from(leaves) << 1 | u32::from(stays))
    }

    fn entry(self, key: Key) -> Entry {
        Entry { key, tag: self.0 >> 2 }
    }

    fn stays(self) -> usize {
        (self.0 & 1) as usize
    }

    fn leaves(self) -> usize {
        (self.0 >> 1 & 1) as usize
    }
}

#[derive(Debug)]
pub enum List<'a> {
    /// A stretch of the root's list.
    Part(&'a mut [Entry]),
    /// Where rows without a value went down several branches, the lists no longer fit in their parent's.
    Own(Vec<Entry>),
}

impl Deref for List<'_> {
    type Target = [Entry];

    fn deref(&self) -> &[Entry] {
        match self {
            Self::Part(entries) => entries,
            Self::Own(entries) => entries,
        }
    }
}

impl<'a> List<'a> {
    /// The rows that stay, which are at most `room`, by a route for each row of the table.
    pub fn select(order: &Order, routes: &[Route], room: usize, space: &'a mut Vec<Entry>) -> Self {
        space.resize(order.len().min(room) + 1, Entry::default());
        let (entries, mut kept) = (space.as_mut_slice(), 0);
        for (row, key) in order.keyed() {
            entries[kept] = routes[row].entry(key);
            kept += routes[row].stays();
        }
        let kept = useful(&entries[..kept]);
        Self::Part(&mut entries[..kept])
    }

    /// Keeps the entries that stay and returns those that leave, which must be fewer than `scratch` holds.
    pub fn sift(&mut self, routes: &[Route], class_bits: u32, scratch: &mut [Entry]) -> Self {
        let entries = match self {
            Self::Part(entries) => &mut **entries,
            Self::Own(entries) => entries.as_mut_slice(),
        };
        let (mut kept, mut gone) = (0, 0);
        for at in 0..entries.len() {
            let Entry { key, tag } = entries[at];
            let route = routes[(tag >> class_bits) as usize];
            entries[kept] = route.entry(key);
            scratch[gone] = route.entry(key);
            kept += route.stays();
            gone += route.leaves();
        }
        let (kept, leavers) = (useful(&entries[..kept]), &scratch[..useful(&scratch[..gone])]);
        match self {
            Self::Part(entries) => {
                let (front, back) = std::mem::take(entries).split_at_mut(kept);
                *entries = front;
                if let Some(back) = back.get_mut(..leavers.len()) {
                    back.copy_from_slice(leavers);
                    return Self::Part(back);
                }
            }
            Self::Own(entries) => entries.truncate(kept),
        }
        Self::Own(leavers.to_vec())
    }
}

/// A list with one value has no cut at this node or below, and need not be kept.
fn useful(entries: &[Entry]) -> usize {
    if entries.first().map(|it| it.key) == entries.last().map(|it| it.key) { 0 } else { entries.len() }
}
