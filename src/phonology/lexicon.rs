//! Pronunciations that a user or a pack supplies.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::{Pack, Script, mandarin};
use crate::error::Fault;

/// Readings of words that override a pack's. [`AssessorOptions::lexicon`](crate::AssessorOptions::lexicon) takes one.
///
/// ```
/// use articula::{Lexicon, Pack};
///
/// let pack = Pack::load("english")?;
/// Lexicon::parse("read R EH D", &pack)?;
/// let fault = Lexicon::parse("read R EH D\nlead L Q D", &pack).unwrap_err();
/// assert_eq!(fault.line, Some(2));
/// # Ok::<(), articula::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Lexicon {
    /// Each word's pronunciations as written, the usual one first.
    entries: BTreeMap<String, Vec<String>>,
    /// In characters.
    longest: usize,
}

/// The user's lexicon, then the pack's.
pub(super) type Lexicons<'a> = [&'a Lexicon; 2];

pub(super) fn key(word: &str) -> String {
    word.nfkc().flat_map(char::to_lowercase).map(|it| if it == '’' { '\'' } else { it }).collect()
}

pub(super) fn look_up<'a>(lexicons: Lexicons<'a>, key: &str) -> Option<&'a [String]> {
    lexicons.iter().find_map(|lexicon| lexicon.entries.get(key)).map(Vec::as_slice)
}

pub(super) fn longest_word(lexicons: Lexicons) -> usize {
    lexicons[0].longest.max(lexicons[1].longest)
}

fn is_separator(character: char) -> bool {
    character.is_whitespace() || ",;，；".contains(character)
}

impl Lexicon {
    /// A word and its pronunciation on each line. A word on several lines has several right pronunciations.
    pub fn parse(text: &str, pack: &Pack) -> Result<Self, Fault> {
        let mut lexicon = Self::default();
        for (index, line) in text.split_inclusive('\n').flat_map(|line| line.trim_end().split('\r')).enumerate() {
            let mut fields = line.split(is_separator).map(|it| it.trim_matches('"')).filter(|it| !it.is_empty());
            let Some(word) = fields.next().filter(|word| !word.starts_with('#') && !line.starts_with(";;;")) else {
                continue;
            };
            // The Montreal Forced Aligner puts probabilities before the phones.
            let symbols = fields.take_while(|it| *it != "#").skip_while(|it| *it == "=" || it.contains('.'));
            let reading = itertools::join(symbols, " ");
            let is_header = ["pronunciation", "phones", "pinyin", "reading", "拼音"].contains(&key(&reading).as_str());
            if !is_header {
                lexicon.add(word, reading, pack).map_err(|fault| fault.at_line(index + 1))?;
            }
        }
        Ok(lexicon)
    }

    /// A word that both have takes the pronunciations of `other`.
    pub fn extend(&mut self, other: Self) {
        self.entries.extend(other.entries);
        self.longest = self.longest.max(other.longest);
    }

    fn add(&mut self, word: &str, reading: String, pack: &Pack) -> Result<(), Fault> {
        // CMUdict numbers a word's further pronunciations: read(2).
        let word = key(word.strip_suffix(')').and_then(|it| it.rsplit_once('(')).map_or(word, |(word, _)| word));
        let length = match pack.script {
            Script::Pinyin => mandarin::entry(&word, &reading)?.len(),
            Script::English | Script::Words => pack.read_phones(&reading)?.len(),
        };
        if length == 0 {
            // Kaldi's lexicons list noises, such as "<unk> spn".
            if !reading.is_empty() {
                return Ok(());
            }
            return Err(Fault::new(format!("\"{word}\" has no pronunciation")).fix("write it after the word"));
        }
        self.longest = self.longest.max(word.chars().count());
        self.entries.entry(word).or_default().push(reading);
        Ok(())
    }
}
