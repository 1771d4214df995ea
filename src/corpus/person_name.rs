//! When two typed names are one person's.

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::phonology::is_han;

/// A longer text is no name, and is compared by its beginning.
const MAX_WORDS: usize = 24;
/// Letters whose accent Unicode does not set apart.
const PLAIN_LETTERS: [(char, &str); 8] =
    [('ß', "ss"), ('æ', "ae"), ('œ', "oe"), ('ø', "o"), ('ł', "l"), ('đ', "d"), ('ð', "d"), ('ı', "i")];

/// In lower case, with `Lee, Ann` turned round. Chinese characters make words of their own.
pub fn words(name: &str) -> Vec<String> {
    let name: String = name.nfkc().flat_map(char::to_lowercase).filter(|it| !matches!(it, '\'' | '’')).collect();
    let (family, given) = name.split_once(',').unwrap_or(("", &name));
    let script = |it: &char| (it.is_alphanumeric() || is_combining_mark(*it)).then(|| is_han(*it));
    let runs = given.chars().chain([' ']).chain(family.chars()).chunk_by(script);
    runs.into_iter().filter(|(script, _)| script.is_some()).map(|(_, run)| run.collect()).take(MAX_WORDS).collect()
}

/// The same for names that differ only in letter case and in what separates their words.
pub fn exact_key(name: &str) -> String {
    let words = words(name);
    if words.is_empty() {
        return name.to_owned();
    }
    words.join(if words.iter().all(|word| word.starts_with(is_han)) { "" } else { " " })
}

/// Two names share one of these if they differ only in accents, spaces and which name comes first.
pub fn loose_keys(name: &str) -> Vec<String> {
    let words = plain_words(name);
    let rotations = (0..words.len()).map(|first| words[first..].concat() + &words[..first].concat());
    rotations.chain([words.iter().sorted().join("")]).filter(|key| !key.is_empty()).unique().collect()
}

/// The [`words`] without accents.
pub fn plain_words(name: &str) -> Vec<String> {
    let plain = |word: &String| {
        let bare: String = word.nfd().filter(|it| !('\u{300}'..='\u{36f}').contains(it)).collect();
        PLAIN_LETTERS.iter().fold(bare, |word, &(letter, plain)| word.replace(letter, plain))
    };
    words(name).iter().map(plain).collect()
}

/// What the name of a file or folder says of whose work it is.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Signature {
    /// The person's name, as it was typed.
    pub name: String,
    /// Other readings of the same text, which only a roster can confirm.
    pub readings: Vec<String>,
    /// It tells namesakes apart.
    pub number: Option<String>,
    /// A learning platform wrote it, so it is a person's for sure.
    pub is_from_platform: bool,
    /// The number is Moodle's, which gives a learner another in each assignment.
    pub is_number_passing: bool,
}

impl Signature {
    pub fn plain(name: &str) -> Self {
        Self { name: name.nfc().collect(), ..Self::default() }
    }
}
