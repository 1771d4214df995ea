//! The sounds that the listener tells apart, and which of them are right for a phone.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use safetensors::SafeTensors;
use serde::{Deserialize, Serialize};

use super::WEIGHTS;
use crate::learning::statistics::highest;
use crate::phonology::{AttributeId, Pack, PhoneId, Stress, Unit};

// These were chosen on training speakers whom the listener has not heard, with the development sets in view.
/// A sound that is none of the phone's usual confusions has to win by this much more.
const UNUSUAL_COST: f32 = 1.0;
const OMISSION_COST: f32 = 1.0;
/// The frame classifier knows the words, so it may speak for the right phone by no more than this.
const MAX_FRAMEWISE_EXCUSE: f32 = 3.0;

const OMITTED: &str = "-";

static LANGUAGES: LazyLock<BTreeMap<String, Language>> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../datasets/listener/sounds.toml")).expect("a test reads the table")
});
/// The names of each language's outputs.
static OUTPUTS: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
    SafeTensors::read_metadata(WEIGHTS).ok().and_then(|(_, header)| header.metadata().clone()).unwrap_or_default()
});

/// One language of `sounds.toml`, which explains the keys.
#[derive(Deserialize)]
struct Language {
    lines: Lines,
    framewise_share: f32,
    sounds: Vec<FurtherSound>,
    also_right: BTreeMap<String, Vec<String>>,
    slips: Vec<Slip>,
}

/// The margins above which a phone is doubtful, and surely wrong.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Lines {
    pub doubtful: f32,
    pub sure: f32,
}

#[derive(Deserialize)]
struct FurtherSound {
    name: String,
    of: Option<String>,
    #[serde(default)]
    schwa: bool,
    onset: Option<Onset>,
}

#[derive(Deserialize)]
struct Onset {
    between: Vec<String>,
    not_after: Vec<String>,
}

/// An error that the pack's phones cannot name.
#[derive(Deserialize)]
pub struct Slip {
    targets: Vec<String>,
    heard: Vec<String>,
    pub attribute: String,
    pub advice: String,
}

pub(super) struct Category {
    pub outputs: Range<usize>,
    /// For each output, the pack's attribute of that name.
    pub attributes: Vec<Option<AttributeId>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Right,
    /// Only the listener can tell it from the target.
    Slip,
    /// A rival, with its cost.
    Wrong(f32),
    Impossible,
}

/// The pack's phones in their order, then allophones and foreign sounds, then the omission.
pub struct Sounds {
    language: &'static Language,
    names: Vec<&'static str>,
    /// The phone of which each sound is a form.
    phones: Vec<Option<PhoneId>>,
    /// By target, then by the sound that was heard.
    standings: Vec<Vec<Standing>>,
    pub(super) categories: Vec<Category>,
    pub lines: Lines,
}

impl Sounds {
    /// `None` unless the pack has a built-in one's name and phones.
    pub fn of(pack: &Pack) -> Option<Self> {
        let (language, outputs) = (LANGUAGES.get(&pack.name)?, OUTPUTS.get(&pack.name)?.split(' ').collect_vec());
        let names = outputs.iter().filter_map(|it| it.strip_prefix("sound:")).collect_vec();
        let further = language.sounds.iter().map(|sound| sound.name.as_str()).chain([OMITTED]);
        if !names.iter().copied().eq(pack.phones.iter().map(|phone| phone.name.as_str()).chain(further)) {
            return None;
        }
        let forms = language.sounds.iter().map(|sound| pack.phone_named(sound.of.as_deref()?));
        let phones = pack.phone_ids().map(Some).chain(forms).chain([None]).collect();
        let categories = categories(pack, &outputs);
        let mut sounds = Self { language, names, phones, standings: Vec::new(), categories, lines: language.lines };
        sounds.standings = (0..sounds.names.len()).map(|target| sounds.standings_for(pack, target)).collect();
        Some(sounds)
    }

    #[cfg(feature = "internals")]
    pub fn name(&self, sound: usize) -> &str {
        self.names[sound]
    }

    fn standings_for(&self, pack: &Pack, target: usize) -> Vec<Standing> {
        let confusions = self.phones[target].map(|phone| pack.confusions(phone)).unwrap_or_default();
        let also_right = self.language.also_right.get(self.names[target]).map_or(&[][..], Vec::as_slice);
        let standing = |heard: usize| match self.phones[heard] {
            _ if heard == target || also_right.iter().any(|it| it == self.names[heard]) => Standing::Right,
            _ if self.slip(target, heard).is_some() => Standing::Slip,
            Some(phone) if confusions.contains(&phone) => Standing::Wrong(0.0),
            Some(_) => Standing::Wrong(UNUSUAL_COST),
            None if self.names[heard] == OMITTED => Standing::Wrong(OMISSION_COST),
            None => Standing::Impossible,
        };
        (0..self.names.len()).map(standing).collect()
    }

    /// What the learner did, where that is a listed slip for the target.
    pub fn slip(&self, target: usize, heard: usize) -> Option<&'static Slip> {
        let has = |list: &[String], sound: usize| list.iter().any(|it| self.names.get(sound) == Some(&it.as_str()));
        self.language.slips.iter().find(|slip| has(&slip.targets, target) && has(&slip.heard, heard))
    }

    /// The sound that is asked for at this index of a unit's reading.
    pub fn target(&self, pack: &Pack, unit: &Unit, reading: &[PhoneId], index: usize) -> usize {
        // Some corpora mark the only vowel of "but" or "up" as unstressed.
        let is_stressed = |at| unit.stress_at(reading, at) == Some(Stress::Primary);
        let is_here = |sound: &FurtherSound| match &sound.onset {
            Some(onset) => onset.is_at(pack, unit, reading, index),
            None => sound.schwa && unit.is_schwa(pack, reading, index) && (0..reading.len()).any(is_stressed),
        };
        let mut further = self.language.sounds.iter().zip(pack.phones.len()..);
        let allophone = further.find(|&(sound, at)| self.phones[at] == Some(reading[index]) && is_here(sound));
        allophone.map_or(reading[index].index(), |(_, at)| at)
    }

    /// The sounds that the unit's other readings have at this index, where they differ from `reading` in nothing else.
    /// Alignment chose among those by the frame classifier, with which the listener need not agree.
    pub(super) fn other_targets(&self, pack: &Pack, unit: &Unit, reading: &[PhoneId], index: usize) -> Vec<usize> {
        let differs_here = |other: &&Vec<PhoneId>| {
            other.len() == reading.len() && other.iter().zip(reading).positions(|(a, b)| a != b).eq([index])
        };
        unit.readings().filter(differs_here).map(|other| self.target(pack, unit, other, index)).collect()
    }

    /// The wrong sound that leads the right ones by most, and its lead. `own` has the listener's log likelihood of each
    /// sound, and `framewise` the frame classifier's of each phone.
    pub(super) fn best_rival(
        &self,
        target: usize,
        other_targets: &[usize],
        own: &[f32],
        framewise: &[f32],
    ) -> (usize, f32) {
        let mut standings = self.standings[target].clone();
        for other in
            other_targets.iter().flat_map(|&it| self.standings[it].iter().positions(|&it| it == Standing::Right))
        {
            standings[other] = Standing::Right;
        }
        let right = || standings.iter().positions(|&it| it == Standing::Right);
        let of_phone = |sound: usize| self.phones[sound].map(|phone| framewise[phone.index()]);
        let (own_right, framewise_right) = (highest(right().map(|it| own[it])), highest(right().filter_map(of_phone)));
        let lead = |(sound, standing): (usize, &Standing)| {
            let own_lead = own[sound] - own_right;
            let framewise_lead =
                of_phone(sound).unwrap_or_else(|| highest(framewise.iter().copied())) - framewise_right;
            let blend =
                own_lead + self.language.framewise_share * (framewise_lead.max(-MAX_FRAMEWISE_EXCUSE) - own_lead);
            match *standing {
                Standing::Right | Standing::Impossible => None,
                Standing::Slip => Some((sound, own_lead.max(blend))),
                Standing::Wrong(cost) => Some((sound, blend - cost)),
            }
        };
        standings.iter().enumerate().filter_map(lead).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or((target, f32::NAN))
    }

    pub(super) fn omission(&self) -> usize {
        self.names.len() - 1
    }

    /// The phone that a rival counts as: the target's own for a foreign sound, and `None` for an omission.
    pub fn phone_heard(&self, target: PhoneId, rival: usize) -> Option<PhoneId> {
        (*self.names.get(rival)? != OMITTED).then(|| self.phones[rival].unwrap_or(target))
    }
}

impl Onset {
    fn is_at(&self, pack: &Pack, unit: &Unit, reading: &[PhoneId], index: usize) -> bool {
        let is_among =
            |at: usize, names: &[String]| reading.get(at).is_some_and(|&it| names.contains(&pack.phone(it).name));
        let vowel = index + 1 + usize::from(is_among(index + 1, &self.between));
        let is_stressed = matches!(unit.stress_at(reading, vowel), Some(Stress::Primary | Stress::Secondary));
        is_stressed && !is_among(index.wrapping_sub(1), &self.not_after)
    }
}

fn categories(pack: &Pack, outputs: &[&str]) -> Vec<Category> {
    let attributes =
        outputs.iter().enumerate().filter_map(|(at, it)| Some((at, it.strip_prefix("attribute:")?.split_once(':')?)));
    let by_category = attributes.chunk_by(|(_, (category, _))| *category);
    let category = |members: Vec<(usize, (&str, &str))>| Category {
        outputs: members[0].0..members[0].0 + members.len(),
        attributes: members.iter().map(|(_, (_, name))| pack.attribute_named(name)).collect(),
    };
    by_category.into_iter().map(|(_, members)| category(members.collect())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::phonology::Lexicon;

    fn load(language: &str) -> (Pack, Sounds) {
        let pack = Pack::load(language).unwrap();
        let sounds = Sounds::of(&pack).unwrap();
        (pack, sounds)
    }

    #[test]
    fn the_table_names_only_sounds_and_the_network_knows_every_attribute() {
        for (pack, sounds) in LANGUAGES.keys().map(|language| load(language)) {
            let Language { also_right, slips, .. } = sounds.language;
            let slips = slips.iter().flat_map(|slip| slip.targets.iter().chain(&slip.heard));
            for name in also_right.keys().chain(also_right.values().flatten()).chain(slips) {
                assert!(sounds.names.contains(&name.as_str()), "{name}");
            }
            let known = sounds.categories.iter().flat_map(|category| category.attributes.iter().flatten());
            assert!(known.copied().eq(pack.attribute_ids()));
        }
    }

    #[test]
    fn aspiration_and_schwa_are_asked_for_where_english_has_them() {
        let (pack, sounds) = load("english");
        let units = pack.read_prompt("potato spin please atlas cup but[B AH0 T]", &Lexicon::default()).unwrap().units;
        let targets = |unit: &Unit| {
            (0..unit.phones.len()).map(|index| sounds.names[sounds.target(&pack, unit, &unit.phones, index)]).join(" ")
        };
        let found = units.iter().map(targets).collect_vec();
        assert!(found[0].starts_with("P ə tʰ EY"), "{found:?}");
        assert_eq!(found[1..], ["S P IH N", "pʰ L IY Z", "AE T L ə S", "kʰ AH P", "B AH T"]);
    }

    #[test]
    fn another_readings_sound_is_right_only_in_its_own_place() {
        let (pack, sounds) = load("english");
        let either = pack.read_prompt("either", &Lexicon::default()).unwrap().units.remove(0);
        let others = |index| sounds.other_targets(&pack, &either, &either.phones, index);
        assert_eq!(others(0).iter().map(|&it| sounds.names[it]).collect_vec(), ["AY"]);
        assert!(others(1).is_empty());
        let said: Vec<f32> = sounds.names.iter().map(|&name| if name == "AY" { 0.0 } else { -8.0 }).collect();
        let margin =
            |others: &[usize]| sounds.best_rival(either.phones[0].index(), others, &said, &said[..pack.phones.len()]).1;
        assert!(margin(&others(0)) < 0.0 && margin(&[]) > sounds.lines.sure);
    }

    #[test]
    fn the_frame_classifier_cannot_excuse_the_vowel_of_xi_in_si() {
        let (pack, sounds) = load("mandarin");
        let index = |name| pack.phone_named(name).unwrap().index();
        let only = |name, count| (0..count).map(|at| if at == index(name) { 0.0 } else { -8.0 }).collect_vec();
        let judge = |target, own, framewise| {
            sounds.best_rival(index(target), &[], &only(own, sounds.names.len()), &only(framewise, pack.phones.len()))
        };
        assert_eq!(judge("ii", "i", "ii"), (index("i"), 8.0));
        assert!(judge("ii", "iii", "ii").1 < 0.0);
        let (rival, margin) = judge("sh", "s", "sh");
        assert!(rival == index("s") && margin > sounds.lines.doubtful && margin < judge("sh", "s", "s").1);
    }
}
