//! Which speakers are trained on, and which are held out for testing.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::Split;
use super::words::folded;
use crate::storage;

/// Where the source does not say who is held out, about one speaker in this many is: the customary 80 to 20.
const TEST_ONE_IN: u64 = 5;

/// What the sources say of a speaker's split.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Stated {
    #[default]
    Nothing,
    One(Split),
    /// Some utterances are listed for training and others for testing.
    Both,
}

impl Stated {
    pub fn and(self, split: Option<Split>) -> Self {
        match (self, split) {
            (Self::Nothing, Some(split)) => Self::One(split),
            (Self::One(first), Some(next)) if first != next => Self::Both,
            _ => self,
        }
    }
}

/// What a speaker's split rests on, from the weakest ground to the firmest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ground {
    Draw,
    Earlier,
    Source,
}

struct Placement {
    split: Split,
    ground: Ground,
    /// The speaker's random number. The lowest are held out.
    draw: u64,
}

/// One split for each speaker. Adding a speaker moves no other, unless a split would else be empty and no newcomer
/// can fill it.
pub fn assign<'a>(
    stated: &BTreeMap<&'a str, Stated>,
    earlier: &BTreeMap<String, Split>,
    seed: u64,
) -> BTreeMap<&'a str, Split> {
    // A speaker's name is spelled as most of their utterances have it, which new utterances can change.
    let earlier: HashMap<String, Split> = earlier.iter().map(|(name, &split)| (folded(name), split)).collect();
    // With nobody else to train on, the source's split was by utterance and says nothing of speakers.
    let splits_by_speaker = stated.values().contains(&Stated::One(Split::Train));
    let place = |(name, &said): (&&str, &Stated)| {
        let name = folded(name);
        let draw = storage::fingerprint(&(seed, &name));
        let is_drawn = draw < u64::MAX / TEST_ONE_IN && stated.len() > 1;
        let (split, ground) = match (said, earlier.get(&name)) {
            (Stated::One(split), _) => (split, Ground::Source),
            (_, Some(&split)) => (split, Ground::Earlier),
            (Stated::Both, None) if splits_by_speaker => (Split::Test, Ground::Source),
            (_, None) => (if is_drawn { Split::Test } else { Split::Train }, Ground::Draw),
        };
        Placement { split, ground, draw }
    };
    let mut placements = stated.iter().map(place).collect_vec();
    fill_empty_split(&mut placements);
    stated.keys().zip(placements).map(|(&name, placement)| (name, placement.split)).collect()
}

/// Where all of several speakers are in one split, moves the one whose draw came nearest to the other.
fn fill_empty_split(placements: &mut [Placement]) {
    let Ok(full) = placements.iter().map(|placement| placement.split).all_equal_value() else { return };
    if placements.len() < 2 {
        return;
    }
    let empty = if full == Split::Train { Split::Test } else { Split::Train };
    let distance = |draw: u64| if empty == Split::Test { draw } else { u64::MAX - draw };
    let movable = placements.iter_mut().filter(|placement| placement.ground != Ground::Source);
    if let Some(moved) = movable.min_by_key(|placement| (placement.ground, distance(placement.draw))) {
        moved.split = empty;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unstated(names: &[String]) -> BTreeMap<&str, Stated> {
        names.iter().map(|name| (name.as_str(), Stated::Nothing)).collect()
    }

    fn owned(splits: BTreeMap<&str, Split>) -> BTreeMap<String, Split> {
        splits.into_iter().map(|(name, split)| (name.to_owned(), split)).collect()
    }

    #[test]
    fn a_growing_class_moves_nobody_and_fills_both_splits() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut names, mut before) = (Vec::new(), BTreeMap::new());
            while names.len() < 25 {
                names.extend((0..random.usize(1..4)).map(|_| format!("s{}", random.u64(..))));
                let after = owned(assign(&unstated(&names), &before, seed));
                assert!(before.iter().all(|(name, split)| after[name] == *split), "seed {seed}");
                assert!(after.values().contains(&Split::Train), "seed {seed}");
                assert_eq!(after.values().contains(&Split::Test), names.len() > 1, "seed {seed}");
                before = after;
            }
        }
    }

    #[test]
    fn without_a_history_the_seed_and_the_name_decide() {
        let names = (0..2000).map(|number| format!("s{number}")).collect_vec();
        let splits = |count: usize, seed| assign(&unstated(&names[..count]), &BTreeMap::new(), seed);
        let all = splits(2000, 0);
        // The count is binomial, with a mean of 400 and a standard deviation of 18.
        assert!((340..460).contains(&all.values().filter(|&&split| split == Split::Test).count()));
        assert_ne!(all, splits(2000, 1));
        for count in 2..60 {
            let moved = splits(count, 0).into_iter().filter(|(name, split)| all[name] != *split).count();
            let lacks_a_split = names[..count].iter().map(|name| all[name.as_str()]).all_equal();
            assert_eq!(moved, usize::from(lacks_a_split), "{count} speakers");
        }
    }

    #[test]
    fn the_source_goes_before_the_history_and_is_never_overruled() {
        let earlier = owned([("Ann", Split::Test), ("bo", Split::Test)].into());
        let train = Stated::One(Split::Train);
        let splits = |ann, bo| assign(&[("ann", ann), ("bo", bo)].into(), &earlier, 0).into_values().collect_vec();
        assert_eq!(splits(train, train), [Split::Train, Split::Train]);
        assert_eq!(splits(Stated::Nothing, train), [Split::Test, Split::Train]);
        assert_eq!(splits(Stated::Nothing, Stated::One(Split::Test)), [Split::Train, Split::Test]);
    }
}
