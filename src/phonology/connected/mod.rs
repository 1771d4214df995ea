//! The forms that words take in connected speech, from a pack's weak forms and rules.

mod change;

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use serde::Deserialize;

use self::change::{Change, Sets};
use super::definition::Word;
use super::{Form, Pack, lexicon};
use crate::error::Fault;

/// Each reading costs time in alignment, and is one more way for an error to pass.
const MAX_READINGS: usize = 8;
/// This stops rules that change only stress.
const MAX_FORMS: usize = 4 * MAX_READINGS;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ConnectedSpeechEntry {
    sets: BTreeMap<String, Word>,
    weak_forms: BTreeMap<String, Vec<Word>>,
    rules: Vec<RuleEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleEntry {
    /// For the reader of the pack.
    #[serde(rename = "name")]
    _name: String,
    words: Option<String>,
    changes: Vec<Word>,
}

#[derive(Debug, Clone, Default)]
pub struct ConnectedSpeech {
    weak_forms: HashMap<String, Vec<Form>>,
    rules: Vec<Rule>,
}

#[derive(Debug, Clone)]
struct Rule {
    /// `None` for every word.
    words: Option<HashSet<String>>,
    changes: Vec<Change>,
}

/// The usual forms of the words on either side, within the phrase.
#[derive(Clone, Copy)]
pub struct Neighbours<'a> {
    pub previous: Option<&'a Form>,
    pub next: Option<&'a Form>,
}

impl ConnectedSpeech {
    pub fn new(pack: &Pack, entry: &ConnectedSpeechEntry) -> Result<Self, Fault> {
        let mut sets = Sets::of_classes(pack);
        for (name, members) in &entry.sets {
            let phones = members.get_ref().split_whitespace().map(|member| pack.known_phone(members, member));
            sets.insert(name, phones.try_collect()?);
        }
        let mut speech = Self::default();
        for (word, readings) in &entry.weak_forms {
            let form = |reading: &Word| match pack.read_form(reading.get_ref()) {
                Ok(form) if form.phones.is_empty() => Err(pack.fault(reading, "a weak form needs a phone")),
                other => other.map_err(|fault| pack.fault(reading, fault.cause)),
            };
            speech.weak_forms.insert(lexicon::key(word), readings.iter().map(form).try_collect()?);
        }
        for rule in &entry.rules {
            let words = rule.words.as_ref().map(|words| words.split_whitespace().map(lexicon::key).collect());
            let changes = rule.changes.iter().map(|text| Change::parse(pack, &sets, text)).try_collect()?;
            speech.rules.push(Rule { words, changes });
        }
        Ok(speech)
    }

    /// Adds the word's weak forms, then what one change makes of each form, then two, while there is room.
    pub fn add_forms(&self, forms: &mut Vec<Form>, word: &str, neighbours: Neighbours) {
        let weak = self.weak_forms.get(word).into_iter().flatten().filter(|form| !forms.contains(form));
        forms.extend(weak.cloned().collect_vec());
        let rules = self.rules.iter().filter(|rule| rule.words.as_ref().is_none_or(|words| words.contains(word)));
        let changes = rules.flat_map(|rule| &rule.changes).collect_vec();
        let mut readings = forms.iter().map(|form| &form.phones).unique().count();
        let mut newest = 0..forms.len();
        while !newest.is_empty() {
            for (change, source) in changes.iter().cartesian_product(newest.clone()) {
                for form in change.apply(&forms[source], neighbours) {
                    let is_new_reading = forms.iter().all(|known| known.phones != form.phones);
                    let is_known = forms.iter().any(|known| known.phones == form.phones && known.stress == form.stress);
                    // A further stress of a known reading takes no room, so that each right stress stays right.
                    if !is_known && (readings < MAX_READINGS || !is_new_reading) && forms.len() < MAX_FORMS {
                        readings += usize::from(is_new_reading);
                        forms.push(form);
                    }
                }
            }
            newest = newest.end..forms.len();
        }
    }
}
