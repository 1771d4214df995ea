//! Which letters of a word spell each of its phones.

use std::ops::Range;

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use super::MAX_WORD_LETTERS;
use crate::phonology::{Pack, PhoneClass, PhoneId};

// The costs were set by hand. A spelling that the pack lists costs nothing.
const SILENT_LETTER_COST: u32 = 2;
const UNLISTED_LETTER_COST: u32 = 3;
/// A vowel letter for a consonant, or the reverse.
const WRONG_CLASS_COST: u32 = 6;
/// A vowel is more often left unwritten, as in "table".
const UNSPELLED_VOWEL_COST: u32 = 3;
const UNSPELLED_CONSONANT_COST: u32 = 4;

/// The cheapest way to spell the first phones with the first letters.
#[derive(Clone, Copy)]
struct Cell {
    cost: u32,
    step: Step,
}

#[derive(Clone, Copy)]
enum Step {
    SilentLetter,
    /// A phone takes so many letters.
    Phone(usize),
}

/// The bytes of `word` for each phone. In a number, an abbreviation or the like, each phone gets the whole word.
pub fn letters_of_phones(pack: &Pack, word: &str, phones: &[PhoneId]) -> Vec<Range<usize>> {
    let plain = |letter: char| letter.to_lowercase().nfkd().next().unwrap_or(letter);
    let letters = word.chars().map(plain).collect_vec();
    let is_spelled_out = letters.iter().any(|it| it.is_numeric()) || phones.len() > letters.len() + 1;
    if is_spelled_out || letters.is_empty() || letters.len() > MAX_WORD_LETTERS {
        return vec![0..word.len(); phones.len()];
    }
    let offsets = word.char_indices().map(|(offset, _)| offset).chain([word.len()]).collect_vec();
    let table = cheapest_spellings(pack, &letters, phones);
    let (mut spans, mut phone, mut end) = (Vec::new(), phones.len(), letters.len());
    while let Some(Cell { step, .. }) = table[phone][end].filter(|_| phone > 0) {
        match step {
            Step::SilentLetter => end -= 1,
            Step::Phone(0) => {
                // It shares a letter: the x of "six", or else the next one, as in "cute" and "table".
                let follows = end == letters.len() || end > 0 && is_listed(pack, phones[phone - 1], letters[end - 1]);
                let shared = end - usize::from(follows);
                spans.push(offsets[shared]..offsets[shared + 1]);
                phone -= 1;
            }
            Step::Phone(length) => {
                spans.push(offsets[end - length]..offsets[end]);
                (phone, end) = (phone - 1, end - length);
            }
        }
    }
    spans.reverse();
    spans
}

fn listed(pack: &Pack, phone: PhoneId) -> &[String] {
    pack.spellings.get(&phone).map_or(std::slice::from_ref(&pack.phone(phone).spelled), |it| &it.letters)
}

fn is_listed(pack: &Pack, phone: PhoneId, letter: char) -> bool {
    listed(pack, phone).iter().any(|spelling| spelling.to_lowercase().chars().eq([letter]))
}

/// There is a row for each number of phones, and a column for each number of letters.
fn cheapest_spellings(pack: &Pack, letters: &[char], phones: &[PhoneId]) -> Vec<Vec<Option<Cell>>> {
    let mut table = vec![vec![None::<Cell>; letters.len() + 1]; phones.len() + 1];
    table[0][0] = Some(Cell { cost: 0, step: Step::SilentLetter });
    for (row, start) in (0..=phones.len()).cartesian_product(0..=letters.len()) {
        let Some(Cell { cost, .. }) = table[row][start] else { continue };
        let mut offer = |row: usize, end: usize, more: u32, step| {
            if let Some(cell) = table[row].get_mut(end).filter(|it| it.is_none_or(|it| cost + more < it.cost)) {
                *cell = Some(Cell { cost: cost + more, step });
            }
        };
        offer(row, start + 1, SILENT_LETTER_COST, Step::SilentLetter);
        let Some(&phone) = phones.get(row) else { continue };
        for spelling in listed(pack, phone).iter().map(|it| it.to_lowercase().chars().collect_vec()) {
            if letters[start..].starts_with(&spelling) {
                offer(row + 1, start + spelling.len(), 0, Step::Phone(spelling.len()));
            }
        }
        let is_vowel_letter = letters.get(start).is_some_and(|&letter| "aeiouy".contains(letter));
        let is_vowel = pack.phone(phone).class == PhoneClass::Vowel;
        let suits = is_vowel_letter == is_vowel;
        offer(row + 1, start + 1, if suits { UNLISTED_LETTER_COST } else { WRONG_CLASS_COST }, Step::Phone(1));
        offer(row + 1, start, if is_vowel { UNSPELLED_VOWEL_COST } else { UNSPELLED_CONSONANT_COST }, Step::Phone(0));
    }
    table
}
