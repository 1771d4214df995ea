//! A prompt's phones by name, and how a phone is found again after the prompt has changed.

use std::borrow::Cow;
use std::ops::Range;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::phonology::{Pack, Prompt, Unit};

/// Units kept on each side of an edited phone, so that an hour-long utterance does not fill the journal.
const CONTEXT: usize = 20;
/// Past this many pairs of units, two stretches are taken to have nothing in common.
const MAX_PAIRS: usize = 16_000_000;

/// A phone's name, or `AH~IY` where scoring may choose among right readings. Any one of them matches.
#[derive(Debug, Clone)]
struct Names<'a>(Cow<'a, str>);

impl PartialEq for Names<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || self.0.split('~').any(|name| other.0.split('~').contains(&name))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct PhoneSequence<'a> {
    units: Vec<Vec<Names<'a>>>,
    /// The position of each unit's first phone, then the number of phones.
    starts: Vec<usize>,
}

/// One phone, with the phones around it at the time of the edit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(in crate::project) struct Place {
    pub position: usize,
    /// `zh e|sh ii`
    reading: String,
    /// Phones of the prompt before `reading`.
    #[serde(default, skip_serializing_if = "is_zero")]
    skipped: usize,
}

/// What a phone may have become when a prompt or a lexicon changes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Matching {
    SamePhone,
    /// Also another phone that took its place in a unit of the same length.
    SameSlot,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl<'a> PhoneSequence<'a> {
    fn new(units: impl IntoIterator<Item = Vec<Names<'a>>>) -> Self {
        let units: Vec<_> = units.into_iter().filter(|unit| !unit.is_empty()).collect();
        let mut starts = vec![0];
        for unit in &units {
            starts.push(starts[starts.len() - 1] + unit.len());
        }
        Self { units, starts }
    }

    pub fn of_prompt(pack: &'a Pack, prompt: &Prompt) -> Self {
        let names = |unit: &Unit, index: usize| {
            let others = unit.alternatives.iter().filter(|phones| phones.len() == unit.phones.len());
            let phones = [&unit.phones].into_iter().chain(others).map(|phones| phones[index]).unique();
            Names(phones.map(|phone| &pack.phone(phone).name).join("~").into())
        };
        Self::new(prompt.units.iter().map(|unit| (0..unit.phones.len()).map(|index| names(unit, index)).collect()))
    }

    pub(in crate::project) fn parse(text: &'a str) -> Self {
        Self::new(text.split('|').map(|unit| unit.split_whitespace().map(|name| Names(name.into())).collect()))
    }

    pub(in crate::project) fn len(&self) -> usize {
        self.starts[self.units.len()]
    }

    fn unit_of(&self, position: usize) -> usize {
        self.starts.partition_point(|&start| start <= position) - 1
    }

    /// The positions of the unit that holds `position`.
    pub(in crate::project) fn unit_around(&self, position: usize) -> Range<usize> {
        let unit = self.unit_of(position);
        self.starts[unit]..self.starts[unit + 1]
    }

    fn clamped(&self, first: usize, count: usize) -> Range<usize> {
        first.min(self.units.len())..(first + count).min(self.units.len())
    }

    pub(in crate::project) fn place(&self, position: usize) -> Place {
        let window = self.clamped(self.unit_of(position).saturating_sub(CONTEXT), 2 * CONTEXT + 1);
        let reading = self.units[window.clone()].iter().map(|unit| unit.iter().map(|it| &it.0).join(" ")).join("|");
        Place { position, reading, skipped: self.starts[window.start] }
    }

    /// Where the phone is now; `None` if the prompt no longer has it.
    pub(super) fn find(&self, place: &Place, matching: Matching) -> Option<usize> {
        let then = PhoneSequence::parse(&place.reading);
        let offset = place.position.checked_sub(place.skipped).filter(|&offset| offset < then.len())?;
        let (first, count) = (self.unit_of(place.skipped), then.units.len());
        let is_at = |unit: usize| self.units[self.clamped(unit, count)] == then.units[..];
        if is_at(first) {
            return Some(self.starts[first] + offset);
        }
        if let Some(unit) = (0..self.units.len()).filter(|&unit| is_at(unit)).min_by_key(|unit| unit.abs_diff(first)) {
            return Some(self.starts[unit] + offset);
        }
        let near = self.clamped(first.saturating_sub(CONTEXT), count + 2 * CONTEXT);
        let now = PhoneSequence::new(self.units[near.clone()].iter().cloned());
        Some(self.starts[near.start] + then.carry_by(&now, matching)[offset]?)
    }

    /// For each phone, its position in `other`. Whole units are matched first, so that a phone never
    /// jumps to a like phone of another word; a unit that was replaced keeps its unchanged phones.
    pub fn carry(&self, other: &PhoneSequence) -> Vec<Option<usize>> {
        self.carry_by(other, Matching::SamePhone)
    }

    fn carry_by(&self, other: &PhoneSequence, matching: Matching) -> Vec<Option<usize>> {
        let mut positions = vec![None; self.len()];
        let mut match_ends = |old: Range<usize>, new: Range<usize>| {
            let (from, to) = (self.units[old.clone()].concat(), other.units[new.clone()].concat());
            for (a, b) in counterparts(&from, &to, old.len() == 1 && new.len() == 1, matching) {
                positions[self.starts[old.start] + a] = Some(other.starts[new.start] + b);
            }
        };
        let (mut old, mut new) = (0, 0);
        for (a, b) in common_items(&self.units, &other.units).into_iter().chain([(self.units.len(), other.units.len())])
        {
            if a - old == b - new {
                (old..a).zip(new..b).for_each(|(a, b)| match_ends(a..a + 1, b..b + 1));
            } else {
                match_ends(old..a, new..b);
            }
            match_ends(self.clamped(a, 1), other.clamped(b, 1));
            (old, new) = (a + 1, b + 1);
        }
        positions
    }
}

/// The pairs of positions at which two stretches of phones correspond.
fn counterparts(from: &[Names], to: &[Names], is_one_unit: bool, matching: Matching) -> Vec<(usize, usize)> {
    if is_one_unit && from.len() == to.len() {
        return (0..from.len())
            .filter(|&at| matching == Matching::SameSlot || from[at] == to[at])
            .map(|at| (at, at))
            .collect();
    }
    let (head, tail) = common_ends(from, to);
    (0..head).zip(0..).chain((from.len() - tail..from.len()).zip(to.len() - tail..)).collect()
}

/// How many items agree at the start and then at the end.
fn common_ends<T: PartialEq>(a: &[T], b: &[T]) -> (usize, usize) {
    let head = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    (head, a[head..].iter().rev().zip(b[head..].iter().rev()).take_while(|(a, b)| a == b).count())
}

/// The index pairs of a longest common subsequence.
pub(in crate::project) fn common_items<T: PartialEq>(a: &[T], b: &[T]) -> Vec<(usize, usize)> {
    let (head, tail) = common_ends(a, b);
    let (left, right) = (&a[head..a.len() - tail], &b[head..b.len() - tail]);
    let mut pairs: Vec<_> = (0..head).zip(0..).collect();
    if left.len() * right.len() <= MAX_PAIRS {
        let mut longest = vec![vec![0u16; right.len() + 1]; left.len() + 1];
        for (i, j) in (0..left.len()).rev().cartesian_product((0..right.len()).rev()) {
            let skipping = longest[i + 1][j].max(longest[i][j + 1]);
            longest[i][j] = if left[i] == right[j] { longest[i + 1][j + 1] + 1 } else { skipping };
        }
        let (mut i, mut j) = (0, 0);
        while i < left.len() && j < right.len() {
            if left[i] == right[j] {
                pairs.push((head + i, head + j));
                (i, j) = (i + 1, j + 1);
            } else if longest[i + 1][j] >= longest[i][j + 1] {
                i += 1;
            } else {
                j += 1;
            }
        }
    }
    pairs.extend((a.len() - tail..a.len()).zip(b.len() - tail..));
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phone_is_found_in_a_changed_prompt_or_not_at_all() {
        let before = PhoneSequence::parse("DH AH|K AE T|S AO|DH AH|D AO G");
        for (now, position, expected) in [
            ("DH AH|K AE T|S AO|DH AH|D AO G", 7, Some(7)),
            ("S OW|DH AH|K AE T|S AO|DH AH|D AO G", 0, Some(2)),
            ("K AE T|S AO|DH AH|D AO G", 0, None),
            ("K AE T|S AO|DH AH|D AO G", 7, Some(5)),
            ("DH AH|K AE P|S AO|DH AH|D AO G", 3, Some(3)),
            ("DH AH|K AE P|S AO|DH AH|D AO G", 4, None),
            ("DH AH|K AE T S|S AO|DH AH|D AO G", 5, Some(6)),
            ("DH AH~IY|K AE T|S AO|DH AH|D AO G", 1, Some(1)),
            ("DH IY|K AE T|S AO|DH AH|D AO G", 1, None),
            ("DH AH|B AE P|S AO|DH AH|D AO G", 3, Some(3)),
            ("G OW|T UW|B EH D", 4, None),
            ("", 4, None),
        ] {
            assert_eq!(
                PhoneSequence::parse(now).find(&before.place(position), Matching::SamePhone),
                expected,
                "{position} in {now}"
            );
        }
    }

    #[test]
    fn places_in_a_long_utterance_are_short_and_follow_an_insertion() {
        let mut random = fastrand::Rng::with_seed(1);
        let units: Vec<String> = (0..3000).map(|_| format!("c{} v{}", random.u8(..20), random.u8(..30))).collect();
        let before = units.join("|");
        let after = format!("{}|x y z|{}", units[..1500].join("|"), units[1500..].join("|"));
        let (before, after) = (PhoneSequence::parse(&before), PhoneSequence::parse(&after));
        for position in (0..6000).step_by(7) {
            let place = before.place(position);
            assert!(place.reading.len() < 400);
            assert_eq!(
                after.find(&place, Matching::SamePhone),
                Some(if position < 3000 { position } else { position + 3 })
            );
        }
    }

    #[test]
    fn carried_phones_keep_their_name_and_order() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut prompt = || {
            let units = 0..random.usize(0..7);
            units.map(|_| (0..random.usize(1..4)).map(|_| random.char('a'..='c')).join(" ")).join("|")
        };
        for _ in 0..2000 {
            let (old, new) = (prompt(), prompt());
            let (old, new) = (PhoneSequence::parse(&old), PhoneSequence::parse(&new));
            let carried = old.carry(&new);
            assert!(carried.iter().flatten().tuple_windows().all(|(a, b)| a < b));
            for (from, to) in carried.into_iter().enumerate() {
                assert!(to.is_none_or(|to| old.units.concat()[from] == new.units.concat()[to]));
            }
        }
    }
}
