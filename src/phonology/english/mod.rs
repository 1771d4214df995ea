//! Prompts made of words: looked up in the lexicons and, for English, in CMUdict or guessed.

mod letters;
mod numbers;
mod spelling;

use std::cell::Cell;

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub use self::letters::letters_of_phones;
use super::connected::Neighbours;
use super::dictionary::ENGLISH;
use super::lexicon::{self, Lexicons};
use super::{Form, Pack, Script, Unit};
use crate::error::Fault;

pub const PHONES: &str =
    "AA AE AH AO AW AY B CH D DH EH ER EY F G HH IH IY JH K L M N NG OW OY P R S SH T TH UH UW V W Y Z ZH";
const MAX_WORD_LETTERS: usize = 100;

pub fn read(pack: &Pack, text: &str, lexicons: Lexicons) -> Result<Vec<Unit>, Fault> {
    let words = words(pack, text, lexicons)?;
    let unit = |(index, word): (usize, &Word)| {
        let previous = index.checked_sub(1).filter(|_| !word.starts_phrase).map(|index| &words[index]);
        let next = words.get(index + 1).filter(|next| !next.starts_phrase);
        let [previous, next] = [previous, next].map(|neighbour| neighbour.map(|it| &it.forms[0]));
        let mut forms = word.forms.clone();
        if word.origin != Origin::User {
            pack.connected.add_forms(&mut forms, &lexicon::key(word.text), Neighbours { previous, next });
        }
        Unit { guessed: word.is_guessed, ..Unit::of_forms(word.text, forms) }
    };
    Ok(words.iter().enumerate().map(unit).collect())
}

/// A word of the prompt as it is said alone.
struct Word<'a> {
    text: &'a str,
    /// There is at least one.
    forms: Vec<Form>,
    origin: Origin,
    is_guessed: bool,
    starts_phrase: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// Phones that a user wrote are meant as written.
    User,
    Language,
}

fn words<'a>(pack: &Pack, text: &'a str, lexicons: Lexicons) -> Result<Vec<Word<'a>>, Fault> {
    let (mut words, mut rest, mut starts_phrase) = (Vec::new(), text, true);
    while let Some(first) = rest.chars().next() {
        let length = word_length(rest);
        if length == 0 {
            // Remarks such as [noise] and <unk> are not said.
            let remark = enclosed(rest, '[', ']').or(enclosed(rest, '<', '>')).filter(|it| !it.contains(' '));
            rest = &rest[remark.map_or(first.len_utf8(), |remark| remark.len() + 2)..];
            starts_phrase |= !first.is_whitespace() && !"'’".contains(first);
            continue;
        }
        let text = &rest[..length];
        rest = &rest[length..];
        let given = enclosed(rest, '[', ']');
        rest = &rest[given.map_or(0, |given| given.len() + 2)..];
        let origin = Cell::new(if given.is_some() { Origin::User } else { Origin::Language });
        let supplied = |key: &str| {
            let readings = lexicon::look_up(lexicons, key)?;
            // Without CMUdict, the pack's lexicon is the language's dictionary.
            if pack.script == Script::English || lexicon::look_up([lexicons[0]; 2], key).is_some() {
                origin.set(Origin::User);
            }
            Some(readings.to_vec())
        };
        let (readings, is_guessed) = match given {
            Some(given) => (vec![given.to_owned()], false),
            None => pronounce(pack, text, &supplied)?,
        };
        let mut forms = Vec::new();
        for reading in &readings {
            forms.extend(with_listed_stress(pack, text, pack.read_form(reading)?));
        }
        let forms = forms.into_iter().filter(|form| !form.phones.is_empty()).unique().collect_vec();
        if forms.is_empty() {
            return Err(unknown(text));
        }
        words.push(Word { text, forms, origin: origin.get(), is_guessed, starts_phrase });
        starts_phrase = false;
    }
    Ok(words)
}

/// A reading without digits takes each stress that CMUdict gives the same phones of the word.
pub fn with_listed_stress(pack: &Pack, word: &str, form: Form) -> Vec<Form> {
    if pack.script != Script::English || !pack.has_stress() || form.stress.iter().any(Option::is_some) {
        return vec![form];
    }
    let listed = ENGLISH.get(&lexicon::key(word)).into_iter().flatten().filter_map(|it| pack.read_form(it).ok());
    let alike = listed.filter(|listed| listed.phones == form.phones).collect_vec();
    if alike.is_empty() { vec![form] } else { alike }
}

fn enclosed(text: &str, open: char, close: char) -> Option<&str> {
    let inside = text.strip_prefix(open)?;
    inside.char_indices().take(4 * MAX_WORD_LETTERS).find(|&(_, it)| it == close).map(|(end, _)| &inside[..end])
}

/// The length of the word at the start of the text, such as `o'clock`, `well-known`, `U.S.A` or `$1,200.50`.
fn word_length(text: &str) -> usize {
    let mut characters = text.char_indices().peekable();
    let (mut previous, mut letters_since_dot) = (None, 0);
    while let Some((at, character)) = characters.next() {
        let next = characters.peek().map(|&(_, next)| next);
        let is_digit = |it: Option<char>| it.is_some_and(|it| it.is_ascii_digit());
        let inside = previous.is_some_and(|it: char| it.is_alphanumeric() || is_combining_mark(it))
            && next.is_some_and(char::is_alphanumeric);
        let belongs = match character {
            '\'' | '’' | '-' => inside,
            '.' => {
                let initials =
                    letters_since_dot == 1 && !text[at + 1..].chars().nth(1).is_some_and(char::is_alphabetic);
                inside && (initials || is_digit(previous) && is_digit(next))
            }
            ',' | ':' => is_digit(previous) && is_digit(next),
            '$' => at == 0 && is_digit(next),
            '%' => is_digit(previous),
            '&' => true,
            _ => character.is_alphanumeric() || previous.is_some() && is_combining_mark(character),
        };
        if !belongs {
            return at;
        }
        letters_since_dot = if character == '.' { 0 } else { letters_since_dot + 1 };
        previous = Some(character);
    }
    text.len()
}

fn unknown(word: &str) -> Fault {
    Fault::new(format!("the pronunciation of \"{word}\" is unknown")).fix("check --language, or give it in a lexicon")
}

/// A word's pronunciations, and whether they are guesses.
fn pronounce(
    pack: &Pack,
    word: &str,
    supplied: &dyn Fn(&str) -> Option<Vec<String>>,
) -> Result<(Vec<String>, bool), Fault> {
    let key = lexicon::key(word);
    if let Some(readings) = supplied(&key) {
        return Ok((readings, false));
    }
    let key: String = key.nfkd().filter(|&it| !is_combining_mark(it)).collect();
    if pack.script != Script::English || !key.is_ascii() || key.len() > MAX_WORD_LETTERS {
        return Err(unknown(word));
    }
    let known = |word: &str| -> Option<Vec<String>> {
        supplied(word).or_else(|| Some(ENGLISH.get(word)?.map(String::from).collect()))
    };
    if let Some(readings) = known(&key).or_else(|| key.contains('.').then(|| known(&format!("{key}.")))?) {
        return Ok((readings, false));
    }
    let first = |word: &str| known(word)?.into_iter().next();
    let parts: Option<Vec<String>> = key.split('-').map(first).collect();
    if let Some(parts) = parts {
        return Ok((vec![parts.join(" ")], false));
    }
    let said =
        |words: String| words.split(' ').map(|it| first(it).unwrap_or_else(|| spelling::guess(it, &first))).join(" ");
    let mut readings: Vec<String> = numbers::spell(&key.replace('&', "-and-")).into_iter().map(said).collect();
    if key.len() <= 4 && word.chars().all(|it| it.is_ascii_uppercase())
        || !key.contains(|it| "aeiouy0123456789&".contains(it))
    {
        let letters = key.chars().filter_map(|letter| first(&format!("{letter}."))).join(" ");
        readings.insert(usize::from(key.len() == 4 && key.contains(|it| "aeiouy".contains(it))), letters);
    }
    Ok((readings, true))
}
