//! Common words to practise with, and the pairs among them.
//!
//! The embedded lexicons cannot tell which words a beginner knows, or which give offence, so `datasets/practice` lists
//! the words. Their readings come from the lexicons, as those of any prompt do.

use itertools::Itertools;
use serde::Deserialize;

use super::{Lexicon, NEUTRAL_TONE, Pack, PhoneId, Script, Tone, Unit};

static MANDARIN: &str = include_str!("../../datasets/practice/mandarin.toml");
static ENGLISH: &str = include_str!("../../datasets/practice/english.toml");

#[derive(Default, Deserialize)]
struct Listed {
    starters: Vec<String>,
    words: String,
}

/// It is empty for a language that has no list.
pub struct Vocabulary {
    /// Sentences for a learner who has no lesson.
    pub starters: Vec<String>,
    /// Those of one unit.
    words: Vec<Word>,
    /// Words of two syllables, with their tones.
    tone_pairs: Vec<(String, [Tone; 2])>,
    separator: &'static str,
}

struct Word {
    unit: Unit,
    sounds: Vec<PhoneId>,
}

/// The first of the phones that are spelled alike stands for them all: sī and shī differ in one sound.
fn sound(pack: &Pack, phone: PhoneId) -> PhoneId {
    pack.phone_ids().find(|&other| pack.same_sound(other, phone)).unwrap_or(phone)
}

fn sounds(pack: &Pack, phones: &[PhoneId]) -> Vec<PhoneId> {
    phones.iter().map(|&phone| sound(pack, phone)).collect()
}

impl Word {
    /// The one place in which the two differ, unless a right way to say one is also the other.
    fn contrast(&self, other: &Self) -> Option<usize> {
        if self.sounds.len() != other.sounds.len() || self.unit.tones != other.unit.tones {
            return None;
        }
        let place = self.sounds.iter().zip(&other.sounds).positions(|(a, b)| a != b).exactly_one().ok()?;
        (!self.unit.readings().any(|own| other.unit.readings().contains(own))).then_some(place)
    }

    /// Lower is more like the word that went wrong: that word, then its other tones, then those with the sound
    /// at the same end.
    fn distance(&self, place: usize, like: &Unit, target: PhoneId) -> u8 {
        let is_at_same_end = (place == 0) == (like.phones.first() == Some(&target));
        let has_same_phones = self.unit.phones == like.phones;
        let is_same = has_same_phones && self.unit.tones.first() == like.tones.first();
        [is_at_same_end, has_same_phones, is_same].into_iter().map(|is_alike| u8::from(!is_alike)).sum()
    }
}

impl Vocabulary {
    pub fn new(pack: &Pack, lexicon: &Lexicon) -> Self {
        let parse = |text| toml::from_str(text).expect("an embedded list is valid");
        let (listed, separator) = match pack.script {
            Script::Pinyin => (parse(MANDARIN), "，"),
            Script::English => (parse(ENGLISH), ", "),
            Script::Words => (Listed::default(), ", "),
        };
        let (mut words, mut tone_pairs) = (Vec::new(), Vec::new());
        for text in listed.words.split_whitespace().unique() {
            let units = pack.read_prompt(text, lexicon).unwrap_or_default().units;
            // A character with several readings would be right in a tone that the drill does not ask for.
            let is_plain = |it: &Unit| it.tones.is_empty() || it.tones.len() == 1 && it.alternatives.is_empty();
            match &units[..] {
                [unit] if is_plain(unit) => words.push(Word { sounds: sounds(pack, &unit.phones), unit: unit.clone() }),
                [first, second] => {
                    let tones = first.tones.first().zip(second.tones.first());
                    tone_pairs.extend(tones.map(|(&first, &second)| (text.to_owned(), [first, second])));
                }
                _ => {}
            }
        }
        Self { starters: listed.starters, words, tone_pairs, separator }
    }

    /// Commas make each word a phrase of its own, so that no tone changes and a pause costs nothing.
    fn prompt<'a>(&self, words: impl IntoIterator<Item = &'a Word>) -> String {
        words.into_iter().map(|word| &word.unit.text).join(self.separator)
    }

    /// Prompts of two words that differ only in that the first has `target` where the second has `heard`. Those that
    /// are most `like` the word that went wrong come first.
    pub fn minimal_pairs(&self, pack: &Pack, target: PhoneId, heard: PhoneId, like: &Unit) -> Vec<String> {
        let (target, heard) = (sound(pack, target), sound(pack, heard));
        let mut pairs = Vec::new();
        for word in self.words.iter().filter(|word| word.sounds.contains(&target)) {
            let is_wanted = |other: &Word, place: usize| (word.sounds[place], other.sounds[place]) == (target, heard);
            let mut others = self.words.iter().filter_map(|other| Some((other, word.contrast(other)?)));
            if let Some((other, place)) = others.find(|&(other, place)| is_wanted(other, place)) {
                pairs.push((word.distance(place, like, target), word, other));
            }
        }
        pairs.sort_by_key(|&(distance, ..)| distance);
        pairs.into_iter().unique_by(|(_, word, _)| &word.sounds).map(|(_, a, b)| self.prompt([a, b])).collect()
    }

    /// A prompt of up to `count` words that have the sound.
    pub fn words_with(&self, pack: &Pack, target: PhoneId, like: &Unit, count: usize) -> Option<String> {
        let target = sound(pack, target);
        let distance =
            |word: &Word| Some(word.distance(word.sounds.iter().position(|&it| it == target)?, like, target));
        let words = self.words.iter().filter(|word| distance(word).is_some()).sorted_by_key(|word| distance(word));
        Some(self.prompt(words.unique_by(|word| &word.sounds).take(count))).filter(|prompt| !prompt.is_empty())
    }

    /// A prompt of one syllable in each of `tones`: the syllable `like`, if there are such words.
    pub fn tone_contrast(&self, pack: &Pack, tones: &[Tone], like: &[PhoneId]) -> Option<String> {
        let like = sounds(pack, like);
        let in_each_tone = |sounds: &Vec<PhoneId>| {
            let in_tone = |&tone| self.words.iter().find(|it| it.sounds == *sounds && it.unit.tones == [tone]);
            tones.iter().map(in_tone).collect::<Option<Vec<_>>>()
        };
        let mut syllables = std::iter::once(&like).chain(self.words.iter().map(|word| &word.sounds));
        (!tones.contains(&NEUTRAL_TONE)).then(|| syllables.find_map(in_each_tone))?.map(|words| self.prompt(words))
    }

    /// A prompt of up to `count` words whose two syllables have these tones.
    pub fn tone_pair(&self, tones: [Tone; 2], count: usize) -> Option<String> {
        let words = self.tone_pairs.iter().filter(|(_, own)| *own == tones).map(|(text, _)| text);
        Some(words.take(count).join(self.separator)).filter(|prompt| !prompt.is_empty())
    }
}
