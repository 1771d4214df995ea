//! One optional change of a phone in its context, written as phonologists do: `T > - / N _ vowel0`.

use std::collections::HashMap;

use itertools::Itertools;

use super::Neighbours;
use crate::error::Fault;
use crate::phonology::definition::Word;
use crate::phonology::{Form, Pack, PhoneClass, PhoneId, Stress};

/// Phones by the name of their set.
pub struct Sets(HashMap<String, Vec<PhoneId>>);

impl Sets {
    pub fn of_classes(pack: &Pack) -> Self {
        let members = |class| pack.phone_ids().filter(|&phone| pack.phone(phone).class == class).collect();
        let classes = [("consonant", PhoneClass::Consonant), ("vowel", PhoneClass::Vowel)];
        Self(classes.map(|(name, class)| (name.to_owned(), members(class))).into())
    }

    pub fn insert(&mut self, name: &str, phones: Vec<PhoneId>) {
        self.0.insert(name.to_owned(), phones);
    }
}

/// What stands at one place of a phrase.
#[derive(Clone, Copy)]
enum Symbol {
    Phone(PhoneId, Option<Stress>),
    WordBoundary,
}

#[derive(Debug, Clone)]
enum Matcher {
    /// `S|Z`, `vowel0`. A phone without a stress matches with any.
    AnyOf(Vec<(PhoneId, Option<Stress>)>),
    /// `!R`, which the end of a word or phrase matches too.
    Not(Box<Self>),
    /// `#`, between two words of a phrase.
    WordBoundary,
    /// `=`, the phone that changes.
    Same,
}

#[derive(Debug, Clone)]
pub struct Change {
    target: Matcher,
    /// `None` where the phone is lost. Without a stress of its own, a vowel keeps the target's.
    result: Option<(PhoneId, Option<Stress>)>,
    gives_vowel: bool,
    /// Each side runs outwards from the target.
    before: Vec<Matcher>,
    after: Vec<Matcher>,
}

impl Matcher {
    fn parse(pack: &Pack, sets: &Sets, at: &Word, text: &str) -> Result<Self, Fault> {
        let (names, is_negated) = text.strip_prefix('!').map_or((text, false), |names| (names, true));
        let matcher = match names {
            "#" => Self::WordBoundary,
            "=" => Self::Same,
            _ => {
                let mut members = Vec::new();
                for symbol in names.split('|') {
                    let (name, stress) = split_stress(pack, symbol);
                    match sets.0.get(name) {
                        Some(phones) => members.extend(phones.iter().map(|&phone| (phone, stress))),
                        None => members.push((pack.known_phone(at, name)?, stress)),
                    }
                }
                Self::AnyOf(members)
            }
        };
        Ok(if is_negated { Self::Not(matcher.into()) } else { matcher })
    }

    /// There is no symbol beyond the phrase.
    fn matches(&self, symbol: Option<Symbol>, target: PhoneId) -> bool {
        match (self, symbol) {
            (Self::Not(matcher), _) => !matcher.matches(symbol, target),
            (Self::AnyOf(members), Some(Symbol::Phone(phone, stress))) => {
                members.iter().any(|&(member, wanted)| member == phone && (wanted.is_none() || wanted == stress))
            }
            (Self::Same, Some(Symbol::Phone(phone, _))) => phone == target,
            (Self::WordBoundary, Some(Symbol::WordBoundary)) => true,
            _ => false,
        }
    }
}

/// A phone's own name may end in a digit.
fn split_stress<'a>(pack: &Pack, symbol: &'a str) -> (&'a str, Option<Stress>) {
    if pack.phone_named(symbol).is_some() { (symbol, None) } else { Stress::split_from(symbol) }
}

fn symbols(form: &Form) -> impl Iterator<Item = Symbol> {
    form.phones.iter().zip(&form.stress).map(|(&phone, &stress)| Symbol::Phone(phone, stress))
}

impl Change {
    pub fn parse(pack: &Pack, sets: &Sets, text: &Word) -> Result<Self, Fault> {
        let malformed = || {
            let fault = pack.fault(text, format!("\"{}\" is not a change", text.get_ref()));
            fault.fix("write \"a > b / before _ after\" with spaces between the parts, and - for b where a is lost")
        };
        let parts = text.get_ref().split_whitespace().collect_vec();
        let (target, result, context) = match parts[..] {
            [target, ">", result] => (target, result, &["_"][..]),
            [target, ">", result, "/", ref context @ ..] => (target, result, context),
            _ => return Err(malformed()),
        };
        let (before, after) = context.split(|&part| part == "_").collect_tuple().ok_or_else(malformed)?;
        let matcher = |part: &&str| Matcher::parse(pack, sets, text, part);
        let (name, stress) = split_stress(pack, result);
        let phone = (name != "-").then(|| pack.known_phone(text, name)).transpose()?;
        Ok(Self {
            target: matcher(&target)?,
            result: phone.map(|phone| (phone, stress.filter(|_| pack.has_stress()))),
            gives_vowel: phone.is_some_and(|phone| pack.phone(phone).class == PhoneClass::Vowel),
            before: before.iter().rev().map(matcher).try_collect()?,
            after: after.iter().map(matcher).try_collect()?,
        })
    }

    /// The form with the change made, once for each place where it may be. A word never loses its last phone.
    pub fn apply(&self, form: &Form, neighbours: Neighbours) -> Vec<Form> {
        let is_target = |(symbol, &phone)| self.target.matches(Some(symbol), phone);
        let places = symbols(form).zip(&form.phones).positions(is_target).collect_vec();
        if places.is_empty() || self.result.is_none() && form.phones.len() == 1 {
            return Vec::new();
        }
        let mut phrase = Vec::new();
        phrase.extend(neighbours.previous.into_iter().flat_map(|it| symbols(it).chain([Symbol::WordBoundary])));
        let start = phrase.len();
        phrase.extend(symbols(form));
        phrase.extend(neighbours.next.into_iter().flat_map(|it| [Symbol::WordBoundary].into_iter().chain(symbols(it))));
        let fits = |&index: &usize| {
            let (before, after) = (&phrase[..start + index], &phrase[start + index + 1..]);
            side_matches(&self.before, before.iter().rev(), form.phones[index])
                && side_matches(&self.after, after.iter(), form.phones[index])
        };
        places.into_iter().filter(fits).map(|index| self.made_at(form, index)).collect()
    }

    fn made_at(&self, form: &Form, index: usize) -> Form {
        let mut changed = form.clone();
        if let Some((phone, stress)) = self.result {
            changed.phones[index] = phone;
            changed.stress[index] = stress.or(form.stress[index]).filter(|_| self.gives_vowel);
        } else {
            changed.phones.remove(index);
            changed.stress.remove(index);
        }
        let crosses = |side: &[Matcher]| side.iter().any(|matcher| matches!(matcher, Matcher::WordBoundary));
        changed.joins.previous |= crosses(&self.before);
        changed.joins.next |= crosses(&self.after);
        changed
    }
}

fn side_matches<'a>(matchers: &[Matcher], mut outwards: impl Iterator<Item = &'a Symbol>, target: PhoneId) -> bool {
    matchers.iter().all(|matcher| matcher.matches(outwards.next().copied(), target))
}
