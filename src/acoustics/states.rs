//! The states that alignment and the frame classifier share: silence, then each phone's parts in order.

use std::ops::Range;

use crate::phonology::{Pack, PhoneClass, PhoneId};

pub const SILENCE: usize = 0;

#[derive(Debug, Clone)]
pub struct States {
    /// Each phone's first state, and one past the last phone's.
    first: Vec<usize>,
}

impl States {
    pub fn new(pack: &Pack) -> Self {
        let mut first = vec![SILENCE + 1];
        for phone in &pack.phones {
            // A final can hold a glide, a vowel and a coda.
            let parts = if phone.class == PhoneClass::Final { 3 } else { 2 };
            first.push(first[first.len() - 1] + parts);
        }
        Self { first }
    }

    #[inline]
    pub fn of(&self, phone: PhoneId) -> Range<usize> {
        self.first[phone.index()]..self.first[phone.index() + 1]
    }

    /// The states of each phone in turn.
    #[inline]
    pub fn phones(&self) -> impl Iterator<Item = Range<usize>> {
        self.first.array_windows().map(|&[first, next]| first..next)
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.first[self.first.len() - 1]
    }

    /// `None` for silence.
    pub fn phone_of(&self, state: usize) -> Option<PhoneId> {
        self.first.partition_point(|&first| first <= state).checked_sub(1).map(|index| PhoneId(index as u16))
    }
}
