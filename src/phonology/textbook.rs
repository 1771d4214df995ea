//! Words and sounds as a learner's textbook writes them.

use std::ops::Range;

use super::pinyin::Syllable;
use super::{Pack, PhoneId, Script, Tone, Unit, english};

/// A unit in letters.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Spelling {
    /// What the prompt wrote, where the letters are its pinyin.
    pub characters: Option<String>,
    pub letters: String,
    /// The bytes of `letters` that spell each phone.
    pub phones: Vec<Range<usize>>,
}

/// A sound's symbol, and a word that has it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SoundName {
    pub symbol: String,
    pub key_word: Option<String>,
}

const THIRD_TONE: Tone = 3;
/// Chinese characters and their radicals start here.
const FIRST_CHARACTER: char = '\u{2e80}';
const FULL_WIDTH_LETTERS: Range<char> = '\u{ff00}'..'\u{fff0}';

#[doc(hidden)]
impl Pack {
    /// `unit` as it was read with `phones` and `tone`.
    pub fn spelling(&self, unit: &Unit, phones: &[PhoneId], tone: Option<Tone>) -> Spelling {
        // A simulated error leaves its reading in brackets.
        let word = unit.text.split('[').next().unwrap_or_default();
        if self.script != Script::Pinyin {
            let phones = english::letters_of_phones(self, word, phones);
            return Spelling { characters: None, letters: word.to_owned(), phones };
        }
        let Some(syllable) = Syllable::of(self, phones) else {
            return Spelling { characters: None, letters: word.to_owned(), phones: vec![0..word.len(); phones.len()] };
        };
        // Textbooks print the changed tones of 一 and 不, but leave a third tone as it is.
        let third = unit.right_tones(phones, Some(0.0)).changed_from.filter(|&written| written == THIRD_TONE);
        let (initial, rime) = syllable.marked(third.or(tone));
        let parts = [0..initial.len(), initial.len()..initial.len() + rime.len()];
        let is_character = |it: char| it >= FIRST_CHARACTER && !FULL_WIDTH_LETTERS.contains(&it);
        Spelling {
            characters: word.contains(is_character).then(|| word.to_owned()),
            letters: format!("{initial}{rime}{}", if unit.rhotic { "r" } else { "" }),
            phones: parts.into_iter().filter(|part| !part.is_empty()).collect(),
        }
    }

    /// Pinyin, or else the IPA.
    pub fn sound_name(&self, phone: PhoneId) -> SoundName {
        let symbol = match self.script {
            Script::Pinyin => super::pinyin::textbook_name(&self.phone(phone).spelled),
            Script::English | Script::Words => format!("/{}/", self.phone(phone).ipa),
        };
        SoundName { symbol, key_word: self.spellings.get(&phone).map(|it| it.key_word.clone()) }
    }

    pub fn schwa_name(&self) -> SoundName {
        SoundName { symbol: "/ə/".into(), key_word: self.stress.as_ref().and_then(|it| it.schwa_key_word.clone()) }
    }
}
