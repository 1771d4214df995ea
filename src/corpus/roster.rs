//! Who is in the class, and which of them a name or an id means.

mod read;

use std::collections::HashMap;

use itertools::Itertools;

use super::Enrolled;
use super::person_name::{Signature, exact_key, loose_keys, plain_words, words};
use crate::phonology::is_han;
pub use read::{read_roster, take_rosters};

/// A shorter number inside a name may count weeks or takes.
const MIN_ID_LENGTH: usize = 5;
/// A name is suggested from this share of letters in common. It was set by hand, and matches nobody.
const MIN_LIKENESS: f64 = 0.65;
const MAX_LIKENESSES: usize = 3;

#[derive(Default)]
pub struct Roster {
    learners: Vec<Enrolled>,
    by_name: Index,
    by_loose_name: Index,
    by_id: Index,
}

type Index = HashMap<String, Vec<usize>>;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Match {
    pub row: usize,
    pub is_by_id: bool,
}

/// A spreadsheet drops the zeros before a number.
fn id_key(id: &str) -> String {
    exact_key(id).trim_start_matches('0').to_owned()
}

fn rows(index: &Index, keys: impl IntoIterator<Item = String>) -> Vec<usize> {
    keys.into_iter().filter_map(|key| index.get(&key)).flatten().copied().unique().collect()
}

impl Roster {
    pub fn new(learners: Vec<Enrolled>) -> Self {
        let (mut by_name, mut by_loose_name, mut by_id) = (Index::new(), Index::new(), Index::new());
        for (row, learner) in learners.iter().enumerate() {
            let enter = |index: &mut Index, key: String| index.entry(key).or_default().push(row);
            for name in learner.names.iter().chain([&learner.name]) {
                enter(&mut by_name, exact_key(name));
                loose_keys(name).into_iter().for_each(|key| enter(&mut by_loose_name, key));
            }
            let keys = learner.ids.iter().map(|id| id_key(id)).filter(|key| !key.is_empty());
            keys.for_each(|key| enter(&mut by_id, key));
        }
        Self { learners, by_name, by_loose_name, by_id }
    }

    pub fn is_empty(&self) -> bool {
        self.learners.is_empty()
    }

    pub fn learners(&self) -> &[Enrolled] {
        &self.learners
    }

    /// The one learner who is meant. There is none where two could be, or where the name and the id disagree.
    pub fn find(&self, signature: &Signature) -> Option<Match> {
        if self.is_empty() {
            return None;
        }
        let texts = || [&signature.name].into_iter().chain(&signature.readings);
        let own_number = signature.number.iter().filter(|_| !signature.is_number_passing).cloned();
        let is_id = |word: &String| word.len() >= MIN_ID_LENGTH && word.contains(|it: char| it.is_ascii_digit());
        let ids = texts().flat_map(|text| words(text)).filter(is_id).chain(own_number);
        let by_id = rows(&self.by_id, ids.map(|id| id_key(&id)));
        let named = self.named(&signature.name);
        let named =
            if named.is_empty() { texts().skip(1).flat_map(|it| self.named(it)).unique().collect() } else { named };
        match (&by_id[..], &named[..]) {
            (&[row], _) => (named.is_empty() || named.contains(&row)).then_some(Match { row, is_by_id: true }),
            ([], &[row]) => Some(Match { row, is_by_id: false }),
            _ => {
                // Moodle's grading worksheet has the numbers of its download.
                let numbered = rows(&self.by_id, signature.number.iter().map(|number| id_key(number)));
                let both = named.into_iter().filter(|row| numbered.contains(row) || by_id.contains(row));
                both.exactly_one().ok().map(|row| Match { row, is_by_id: true })
            }
        }
    }

    /// Those whose name is nearest to the whole text, or else whose id or address it is.
    fn named(&self, text: &str) -> Vec<usize> {
        let tiers = [
            (&self.by_name, vec![exact_key(text)]),
            (&self.by_loose_name, loose_keys(text)),
            (&self.by_id, vec![id_key(text)]),
        ];
        tiers.into_iter().map(|(index, keys)| rows(index, keys)).find(|rows| !rows.is_empty()).unwrap_or_default()
    }

    /// The names that this one may be a part or a misspelling of.
    pub fn likenesses(&self, name: &str) -> Vec<&str> {
        let (keys, own) = (loose_keys(name), plain_words(name));
        let holds = |whole: &[String], part: &[String]| {
            let has =
                |word: &String| whole.iter().any(|it| it == word || word.starts_with(is_han) && it.contains(word));
            !part.is_empty() && part.iter().all(has)
        };
        let likeness = |listed: &String| {
            let words = plain_words(listed);
            let spelled = keys.iter().map(|key| strsim::normalized_damerau_levenshtein(key, &words.concat()));
            spelled.fold(if holds(&words, &own) || holds(&own, &words) { MIN_LIKENESS } else { 0.0 }, f64::max)
        };
        let rated =
            self.learners.iter().map(|it| (it.names.iter().map(likeness).fold(0.0, f64::max), it.name.as_str()));
        let likely = rated.filter(|it| it.0 >= MIN_LIKENESS).sorted_by(|a, b| b.0.total_cmp(&a.0));
        likely.take(MAX_LIKENESSES).map(|(_, name)| name).collect()
    }
}
