//! Labels from a transcription of what was heard, which may be longer or shorter than the prompt.

use super::options::Context;
use super::{Annotation, Label, Utterance};
use crate::error::Fault;
use crate::phonology::{Pack, PhoneId, Prompt, Script, Unit};

/// Bounds the table that [`pair`] fills.
const MAX_PAIRS: usize = 25_000_000;
/// The cost of leaving an item without a partner.
const GAP: u32 = 4;

/// For each expected item, the heard one that stands for it in the cheapest pairing that keeps their order.
/// Two items are never paired at a cost above twice [`GAP`].
pub fn pair<A, B>(expected: &[A], heard: &[B], cost: impl Fn(&A, &B) -> u32) -> Result<Vec<Option<usize>>, Fault> {
    let width = heard.len() + 1;
    if expected.len() * width > MAX_PAIRS {
        return Err(Fault::new("the transcription is too long to compare").fix("divide it into sentences"));
    }
    // The least cost of pairing what is left after each two places.
    let mut rest = vec![0; (expected.len() + 1) * width];
    let paired = |rest: &[u32], a: usize, b: usize| cost(&expected[a], &heard[b]) + rest[(a + 1) * width + b + 1];
    for a in (0..=expected.len()).rev() {
        for b in (0..width).rev() {
            rest[a * width + b] = if a == expected.len() || b == heard.len() {
                GAP * (expected.len() - a + heard.len() - b) as u32
            } else {
                paired(&rest, a, b).min(GAP + rest[(a + 1) * width + b].min(rest[a * width + b + 1]))
            };
        }
    }
    let (mut partners, mut a, mut b) = (vec![None; expected.len()], 0, 0);
    while a < expected.len() && b < heard.len() {
        if rest[a * width + b] == paired(&rest, a, b) {
            partners[a] = Some(b);
            (a, b) = (a + 1, b + 1);
        } else if rest[a * width + b] == GAP + rest[a * width + b + 1] {
            b += 1;
        } else {
            a += 1;
        }
    }
    Ok(partners)
}

/// Nothing for the same sound, and more the fewer attributes two phones share.
pub fn distance(pack: &Pack, a: PhoneId, b: PhoneId) -> u32 {
    let (first, second) = (pack.phone(a), pack.phone(b));
    if pack.same_sound(a, b) {
        0
    } else if first.class != second.class {
        2 * GAP - 1
    } else {
        let unshared = first.attributes.iter().filter(|it| !second.attributes.contains(it)).count();
        (2 + unshared as u32).min(GAP + 1)
    }
}

/// The annotation of a phone for which `heard` was said, or nothing.
pub fn judged(pack: &Pack, target: PhoneId, heard: Option<PhoneId>) -> Annotation {
    match heard {
        Some(heard) if pack.same_sound(target, heard) => {
            Annotation { label: Some(Label::Correct), ..Annotation::default() }
        }
        _ => Annotation { label: Some(Label::Incorrect), heard, ..Annotation::default() },
    }
}

/// Labels every phone of the utterance by the transcription. Insertions have no phone to label.
pub fn label(pack: &Pack, utterance: &mut Utterance, transcription: &str) -> Result<(), Fault> {
    let heard = pack.read_heard(transcription)?;
    let units = &mut utterance.prompt.units;
    let said: Vec<Vec<Option<PhoneId>>> = if pack.script == Script::Pinyin {
        let partners = pair(units, &heard, |unit, heard| {
            let other_tone = heard.tones.first().is_some_and(|tone| !unit.tones.contains(tone));
            readings(unit).map(|phones| errors(pack, phones, &heard.phones)).min().unwrap_or(0) * 3
                + u32::from(other_tone)
        })?;
        if heard.iter().any(|unit| !unit.tones.is_empty()) {
            utterance.heard_tones = partners.iter().map(|it| heard[(*it)?].tones.first().copied()).collect();
        }
        let said = units.iter_mut().zip(partners).map(|(unit, partner)| {
            let heard = partner.map_or(&[][..], |at| &heard[at].phones);
            prefer(unit, |phones| errors(pack, phones, heard));
            unit.phones.iter().map(|&phone| counterpart(pack, phone, heard)).collect()
        });
        said.collect()
    } else {
        let heard: Vec<PhoneId> = heard.into_iter().flat_map(|unit| unit.phones).collect();
        said_in_words(pack, units, &heard)?
    };
    let phones = utterance.prompt.phones().zip(said.into_iter().flatten());
    utterance.annotations = phones.map(|((_, target), heard)| judged(pack, target, heard)).collect();
    Ok(())
}

fn readings(unit: &Unit) -> impl Iterator<Item = &Vec<PhoneId>> {
    std::iter::once(&unit.phones).chain(&unit.alternatives)
}

/// Makes the cheapest of the unit's right readings its only one: it is the one that the speaker aimed at.
fn prefer(unit: &mut Unit, cost: impl Fn(&[PhoneId]) -> u32) {
    unit.phones = readings(unit).min_by_key(|phones| cost(phones)).cloned().unwrap_or_default();
    unit.alternatives.clear();
}

/// The heard syllable's initial for an initial, and its final for a final.
fn counterpart(pack: &Pack, phone: PhoneId, heard: &[PhoneId]) -> Option<PhoneId> {
    heard.iter().copied().find(|&other| pack.phone(other).class == pack.phone(phone).class)
}

fn errors(pack: &Pack, syllable: &[PhoneId], heard: &[PhoneId]) -> u32 {
    let is_wrong = |&&phone: &&PhoneId| counterpart(pack, phone, heard).is_none_or(|it| !pack.same_sound(phone, it));
    (syllable.iter().filter(is_wrong).count() + heard.len().saturating_sub(syllable.len())) as u32
}

/// The heard phones that belong to each word: from its first partner to the next word's.
pub fn divide_among<'a>(pack: &Pack, words: &[Unit], heard: &'a [PhoneId]) -> Result<Vec<&'a [PhoneId]>, Fault> {
    let expected: Vec<PhoneId> = words.iter().flat_map(|word| word.phones.iter().copied()).collect();
    let mut partners = pair(&expected, heard, |&a, &b| distance(pack, a, b))?;
    let (mut shares, mut end) = (Vec::new(), heard.len());
    for (index, word) in words.iter().enumerate().rev() {
        let own = partners.split_off(partners.len() - word.phones.len());
        let start = if index == 0 { 0 } else { own.into_iter().flatten().next().unwrap_or(end) };
        shares.push(&heard[start..end]);
        end = start;
    }
    shares.reverse();
    Ok(shares)
}

fn said_in_words(pack: &Pack, words: &mut [Unit], heard: &[PhoneId]) -> Result<Vec<Vec<Option<PhoneId>>>, Fault> {
    let shares = divide_among(pack, words, heard)?;
    let said = |(word, heard): (&mut Unit, &[PhoneId])| {
        let partners = |phones: &[PhoneId]| pair(phones, heard, |&a, &b| distance(pack, a, b));
        prefer(word, |phones| {
            let said = partners(phones).unwrap_or_default().into_iter().zip(phones);
            let right = said.filter(|(at, phone)| at.is_some_and(|at| pack.same_sound(heard[at], **phone))).count();
            (phones.len().max(heard.len()) - right) as u32
        });
        Ok(partners(&word.phones)?.into_iter().map(|at| at.map(|at| heard[at])).collect())
    };
    words.iter_mut().zip(shares).map(said).collect()
}

/// The prompt of phones that a source supplies, divided among the words of its text if it has one.
pub fn prompt_of_phones(context: Context, text: Option<&str>, phones: &[PhoneId]) -> Result<Prompt, Fault> {
    let pack = context.pack;
    if phones.is_empty() {
        return context.prompt(text.unwrap_or_default());
    }
    let Some(text) = text else {
        let unit = Unit { text: pack.names(phones), phones: phones.to_vec(), ..Unit::default() };
        return Ok(Prompt { text: unit.text.clone(), units: vec![unit] });
    };
    let words = context.prompt(text)?.units;
    let shares = divide_among(pack, &words, phones)?;
    let unit = |(word, phones): (Unit, &[PhoneId])| Unit {
        phones: phones.to_vec(),
        alternatives: Vec::new(),
        guessed: false,
        ..word
    };
    let units = words.into_iter().zip(shares).filter(|(_, phones)| !phones.is_empty()).map(unit).collect();
    Ok(Prompt { text: text.to_owned(), units })
}
