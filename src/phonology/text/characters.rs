//! A prompt's characters in their plain forms, and the classes of those that are no part of a word.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// What a character is where no word and no rule takes it.
#[derive(Clone, Copy)]
pub enum Class {
    /// Nobody says it, so it needs no note.
    Punctuation,
    Picture,
    /// Damage, or a font's private character. What was meant cannot be told.
    Unreadable,
    /// A reader may have a word for it.
    Sign,
}

/// The first class that has a character is its own.
const CLASSES: [(Class, &str); 4] = [
    (Class::Sign, r"[%‰‱٪&@#§¶′]"),
    (Class::Punctuation, r"[\p{P}~|^®©™℠●○■□▪▲△▶►◆◇★☆\u{2500}-\u{257f}]"),
    (Class::Picture, r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}\p{M}]"),
    (Class::Unreadable, r"[\p{Cc}\p{Co}\u{fffd}]"),
];

pub fn class_of(character: char) -> Class {
    static SETS: LazyLock<[(Class, Regex); 4]> =
        LazyLock::new(|| CLASSES.map(|(class, set)| (class, Regex::new(set).expect("the classes are valid"))));
    let found = SETS.iter().find(|(_, set)| set.is_match(character.encode_utf8(&mut [0; 4])));
    found.map_or(Class::Sign, |(class, _)| *class)
}

pub fn is_han(character: char) -> bool {
    matches!(character, '〇' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
        && !matches!(character, '\u{4dc0}'..='\u{4dff}')
}

/// A letter of any script but Chinese, or an accent on one.
pub fn is_letter(character: char) -> bool {
    !is_han(character) && (character.is_alphabetic() || is_combining_mark(character))
}

/// Soft hyphens, zero-width spaces and joiners, marks of direction, byte order marks and selectors of variants.
pub fn is_invisible(character: char) -> bool {
    matches!(character, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}')
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}')
        || matches!(character, '\u{e0000}'..='\u{e0fff}')
}

pub fn is_apostrophe(character: char) -> bool {
    "'’‘ʼ´`＇｀".contains(character)
}

/// Appends a character's compatibility form (NFKC), except where that would change what is said.
fn fold(character: char, is_between_letters: bool, folded: &mut String) {
    match character {
        _ if is_apostrophe(character) => folded.push('\''),
        // Between letters, a dash parts two words where a hyphen would join them.
        '‐' | '‑' | '‒' | '–' | '−' if !is_between_letters => folded.push('-'),
        '〜' | '∼' => folded.push('~'),
        'º' | '˚' => folded.push('°'),
        '∶' => folded.push(':'),
        '∕' => folded.push('/'),
        // 1½ is not 11/2.
        '¼'..='¾' | '⅐'..='⅞' => folded.extend([' '].into_iter().chain(character.nfkc())),
        // 5² is not 52, ①2 is not 12, Ⅰ is no pronoun, ™ is no word, and this comma never parts thousands.
        '²' | '³' | '¹' | '⁰'..='₎' | '①'..='⑳' | '⓪' | '㉑'..='㉟' | '㊀'..='㊉' | '㊱'..='㊿' | 'Ⅰ'..='ⅻ' =>
        {
            folded.push(character);
        }
        '™' | '℠' | '，' => folded.push(character),
        _ if character.is_ascii() => folded.push(character),
        // An accent that stands alone would become a space with a mark.
        _ if !character.is_whitespace() && character.nfkc().next() == Some(' ') => folded.push(character),
        _ => folded.extend(character.nfkc()),
    }
}

/// A text with its characters in their plain forms, which rules are matched against.
pub struct Folded {
    pub text: String,
    /// Without what is invisible.
    written: String,
    /// Where each written character starts in `text` and in `written`, and then their ends.
    starts: Vec<(usize, usize)>,
}

impl Folded {
    pub fn new(text: &str) -> Self {
        let written: String = text.chars().filter(|&it| !is_invisible(it)).collect();
        let (mut text, mut starts) = (String::new(), Vec::new());
        for (offset, character) in written.char_indices() {
            starts.push((text.len(), offset));
            let is_between_letters =
                text.ends_with(is_letter) && written[offset..].chars().nth(1).is_some_and(is_letter);
            fold(character, is_between_letters, &mut text);
        }
        starts.push((text.len(), written.len()));
        Self { text, written, starts }
    }

    /// How a part of the text was written. A part of one character, such as the C of ℃, stays in its plain form.
    pub fn written(&self, part: Range<usize>) -> &str {
        let place = |at: usize| Some(self.starts[self.starts.binary_search_by_key(&at, |it| it.0).ok()?].1);
        place(part.start).zip(place(part.end)).map_or(&self.text[part], |(start, end)| &self.written[start..end])
    }
}
