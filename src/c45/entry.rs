//! A row in a sorted list, and the two loops over such lists that take most of the time.
//!
//! An entry holds no value, only two flags about the step up from the entry before it. Where entries leave a list,
//! the next one that stays takes over their flags, and two possible gaps make a sure one.
//! Each loop has a twin for AVX-512, which gives the same result.

use pulp::Arch;

/// The step may be wide enough for a cut. Without this flag it is not. Any two such steps together are.
const MAYBE_GAP: u32 = 1;
/// The step is known to be wide enough.
const SURE_GAP: u32 = 2;
const FLAGS: u32 = MAYBE_GAP | SURE_GAP;
const FLAG_BITS: u32 = 2;
/// Routes are looked up this many at a time. A plain loop does that quicker than a gathering instruction.
const BATCH: usize = 128;

/// From the top: the row's id, its class, and the flags.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[repr(transparent)]
pub struct Entry(u32);

impl Entry {
    /// An entry without bits for a class.
    #[inline]
    pub fn new(id: u32, may_follow_gap: bool) -> Self {
        Self(id << FLAG_BITS | u32::from(may_follow_gap))
    }

    #[inline]
    pub fn id(self, class_bits: u32) -> usize {
        (u64::from(self.0) >> (FLAG_BITS + class_bits)) as usize
    }

    #[inline]
    pub fn class(self, class_bits: u32) -> usize {
        (self.0 >> FLAG_BITS & ((1 << class_bits) - 1)) as usize
    }

    #[inline]
    pub fn confirm_gap(&mut self, has_gap: bool) {
        self.0 |= u32::from(has_gap) * FLAGS;
    }

    #[inline]
    pub fn fits(self, pattern: Pattern) -> bool {
        self.0 & pattern.mask == pattern.bits
    }
}

/// A kind of entry.
#[derive(Clone, Copy)]
pub struct Pattern {
    mask: u32,
    bits: u32,
}

impl Pattern {
    pub const MAYBE_GAP: Self = Self { mask: MAYBE_GAP, bits: MAYBE_GAP };
    pub const SURE_GAP: Self = Self { mask: SURE_GAP, bits: SURE_GAP };
    pub const UNSURE_GAP: Self = Self { mask: FLAGS, bits: MAYBE_GAP };

    #[inline]
    pub fn class(class: usize, class_bits: u32) -> Self {
        Self { mask: ((1 << class_bits) - 1) << FLAG_BITS, bits: (class as u32) << FLAG_BITS }
    }

    #[inline(always)]
    pub fn count(self, arch: Arch, entries: &[Entry]) -> u32 {
        match arch {
            // SAFETY: the processor has the instructions of this variant.
            #[cfg(target_arch = "x86_64")]
            Arch::V4(_) => unsafe { avx512::count(self, entries) },
            _ => entries.iter().map(|entry| u32::from(entry.fits(self))).sum(),
        }
    }
}

/// A row's new entry, with one bit for each of two sides in place of the flags.
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Route(u32);

impl Route {
    #[inline]
    pub fn new(id: usize, class: u32, class_bits: u32, sides: [bool; 2]) -> Self {
        Self(((id as u32) << class_bits | class) << FLAG_BITS | u32::from(sides[1]) << 1 | u32::from(sides[0]))
    }
}

/// How far one side of a sifting has come.
#[derive(Clone, Copy, Default)]
struct Side {
    length: usize,
    /// Those of the entries that have passed this side by since it last took one.
    flags: u32,
}

/// Moves the entries of the first side to the front, copies those of the second to `others`, and returns how many
/// each has. There is a route for each id, and `others` is at least as long as `entries`.
pub fn sift(arch: Arch, entries: &mut [Entry], routes: &[Route], class_bits: u32, others: &mut [Entry]) -> [usize; 2] {
    assert!(others.len() >= entries.len());
    let (mut sides, mut batch) = ([Side::default(); 2], [Route::default(); BATCH]);
    for start in (0..entries.len()).step_by(BATCH) {
        let batch = &mut batch[..BATCH.min(entries.len() - start)];
        look_up(&entries[start..][..batch.len()], routes, class_bits, batch);
        sides = match arch {
            // SAFETY: the processor has the instructions of this variant. Both slices reach to the batch's end, and
            // no side is longer than `start`.
            #[cfg(target_arch = "x86_64")]
            Arch::V4(_) => unsafe { avx512::deal(entries, start, batch, others, sides) },
            _ => deal(entries, start, batch, others, sides),
        };
    }
    sides.map(|side| side.length)
}

#[inline(always)]
fn look_up(entries: &[Entry], routes: &[Route], class_bits: u32, found: &mut [Route]) {
    let route = |entry: Entry| routes[entry.id(class_bits)];
    // The compiler does not unroll a loop that may panic.
    let ((eights, rest), (found_eights, found_rest)) = (entries.as_chunks::<8>(), found.as_chunks_mut::<8>());
    for (entries, found) in eights.iter().zip(found_eights) {
        (0..8).for_each(|at| found[at] = route(entries[at]));
    }
    rest.iter().zip(found_rest).for_each(|(&entry, found)| *found = route(entry));
}

/// Writes each entry to both sides and moves their ends by its route, as a jump on the route could not be predicted.
#[inline]
fn deal(
    entries: &mut [Entry],
    start: usize,
    routes: &[Route],
    others: &mut [Entry],
    mut sides: [Side; 2],
) -> [Side; 2] {
    for (at, route) in (start..).zip(routes) {
        let flags = entries[at].0 & FLAGS;
        for (bit, list) in [&mut *entries, &mut *others].into_iter().enumerate() {
            let (side, takes) = (&mut sides[bit], route.0 >> bit & 1);
            let flags = side.flags | flags | ((side.flags & flags & MAYBE_GAP) * SURE_GAP);
            list[side.length] = Entry(route.0 & !FLAGS | flags);
            side.length += takes as usize;
            side.flags = flags & takes.wrapping_sub(1);
        }
    }
    sides
}

#[cfg(target_arch = "x86_64")]
mod avx512 {
    use std::arch::x86_64::*;

    use super::{Entry, FLAGS, MAYBE_GAP, Pattern, Route, SURE_GAP, Side};

    const LANES: usize = 16;

    #[inline]
    #[target_feature(enable = "bmi2")]
    fn first_lanes(count: usize) -> u16 {
        _bzhi_u32(u32::MAX, count.min(LANES) as u32) as u16
    }

    #[inline]
    #[target_feature(enable = "avx512f,bmi2,popcnt")]
    pub fn count(pattern: Pattern, entries: &[Entry]) -> u32 {
        let (mask, bits) = (_mm512_set1_epi32(pattern.mask as i32), _mm512_set1_epi32(pattern.bits as i32));
        let fitting = |entries: &[Entry]| {
            let lanes = first_lanes(entries.len());
            // SAFETY: only lanes within the slice are read.
            let words = unsafe { _mm512_maskz_loadu_epi32(lanes, entries.as_ptr().cast()) };
            _mm512_mask_cmpeq_epi32_mask(lanes, _mm512_and_si512(words, mask), bits).count_ones()
        };
        let (whole, rest) = entries.as_chunks::<LANES>();
        let mut count = if rest.is_empty() { 0 } else { fitting(rest) };
        for entries in whole {
            count += fitting(entries);
        }
        count
    }

    /// # Safety
    /// Both lists must have `start + routes.len()` entries, and no side may be longer than `start`.
    #[target_feature(enable = "avx512f,avx512bw,avx512dq,bmi1,bmi2,popcnt")]
    pub unsafe fn deal(
        entries: &mut [Entry],
        start: usize,
        routes: &[Route],
        others: &mut [Entry],
        sides: [Side; 2],
    ) -> [Side; 2] {
        let (lists, flags) = ([entries.as_mut_ptr(), others.as_mut_ptr()], [MAYBE_GAP, SURE_GAP]);
        let mut lengths = sides.map(|side| side.length);
        let mut carries = sides.map(|side| flags.map(|flag| u32::from(side.flags & flag != 0)));
        let having = |words, bit: u32| u32::from(_mm512_test_epi32_mask(words, _mm512_set1_epi32(bit as i32)));
        for (at, routes) in (start..).step_by(LANES).zip(routes.chunks(LANES)) {
            let lanes = first_lanes(routes.len());
            // SAFETY: only lanes within the slices are read.
            let old = unsafe { _mm512_maskz_loadu_epi32(lanes, lists[0].add(at).cast()) };
            let routes = unsafe { _mm512_maskz_loadu_epi32(lanes, routes.as_ptr().cast()) };
            for side in 0..2 {
                let taken = having(routes, 1 << side);
                let (passed, count) = (taken ^ u32::from(u16::MAX), taken.count_ones() as usize);
                let mut new = _mm512_and_si512(routes, _mm512_set1_epi32(!FLAGS as i32));
                let mut twice = 0;
                for (carry, flag) in carries[side].iter_mut().zip(flags) {
                    // The addition carries a flag through the lanes that are passed, up to the next that is taken.
                    let own = having(old, flag) | twice;
                    let sum = (own & passed) + passed + *carry;
                    (*carry, twice) = (sum >> LANES, sum & own);
                    new = _mm512_mask_or_epi32(new, (sum | own) as u16, new, _mm512_set1_epi32(flag as i32));
                }
                let packed = _mm512_maskz_compress_epi32(taken as u16, new);
                // SAFETY: a side has never taken more entries than were read.
                unsafe { _mm512_mask_storeu_epi32(lists[side].add(lengths[side]).cast(), first_lanes(count), packed) };
                lengths[side] += count;
            }
        }
        [0, 1].map(|side| Side {
            length: lengths[side],
            flags: carries[side][0] * flags[0] + carries[side][1] * flags[1],
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_processor_hands_flags_on_to_the_next_entry_of_each_side() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let (length, odds) = (rng.usize(..400), rng.f64().powi(3));
            let sides: Vec<[bool; 2]> = (0..length).map(|_| [rng.f64() > odds, rng.f64() < 1.5 * odds]).collect();
            let routes: Vec<Route> = (0..length).map(|id| Route::new(id, 1, 1, sides[id])).collect();
            let flags: Vec<u32> =
                (0..length).map(|_| [MAYBE_GAP, FLAGS].get(rng.usize(..9)).map_or(0, |&it| it)).collect();
            let expected = |side: usize| -> Vec<Entry> {
                let ids = (0..length).filter(|&id| sides[id][side]);
                let passed = |from: &mut usize, id| Some((id, &flags[std::mem::replace(from, id + 1)..=id]));
                let joined = |flags: &[u32]| [0, MAYBE_GAP, FLAGS][(flags.iter().sum::<u32>() as usize).min(2)];
                let entry = |(id, flags): (usize, &[u32])| (id as u32) << 3 | 4 | joined(flags);
                ids.scan(0, passed).map(entry).map(Entry).collect()
            };
            for arch in [Arch::Scalar, Arch::new()] {
                let mut entries: Vec<Entry> = (0..length).map(|id| Entry((id as u32) << 3 | flags[id])).collect();
                let unsure = flags.iter().filter(|&&it| it == MAYBE_GAP).count();
                assert_eq!(Pattern::UNSURE_GAP.count(arch, &entries) as usize, unsure);
                let mut others = entries.clone();
                let [kept, gone] = sift(arch, &mut entries, &routes, 1, &mut others);
                assert_eq!([&entries[..kept], &others[..gone]], [expected(0), expected(1)]);
            }
        }
    }
}
