//! Whether another take of a line went better.
//!
//! Ratings vary from take to take without any learning, and the more so the shorter the line. A change of the total
//! counts only beyond [`margin`]. A word counts as mended only if it had a sure finding and now has not even a doubt.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Assessment, UnitStatus, Verdict};

/// Two totals of one learner differed by less than this over the root of the number of units in four cases of five:
/// 34 for 13 training speakers of speechocean762, and 36 for eight speakers of OMPAL. Those were different sentences,
/// since neither corpus has retakes, which presumably differ less.
const MARGIN_OF_ONE_UNIT: f64 = 35.0;

/// What is remembered of a take.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub total: u8,
    pub words: Vec<WordStanding>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WordStanding {
    pub text: String,
    pub rating: u8,
    pub state: WordState,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WordState {
    Right,
    Doubtful,
    Wrong,
}

impl Standing {
    /// `None` for a take that was rejected.
    pub fn of(assessment: &Assessment) -> Option<Self> {
        let total = assessment.ratings.filter(|_| assessment.accepted)?.total;
        let state = |verdict, doubtful| match (verdict, doubtful) {
            (Verdict::Incorrect, _) => WordState::Wrong,
            (Verdict::Correct, true) => WordState::Doubtful,
            (Verdict::Correct, false) => WordState::Right,
        };
        let mut words = Vec::new();
        for unit in &assessment.units {
            let stress = unit.stress.as_ref().map_or(WordState::Right, |it| state(it.verdict, it.doubtful));
            let state = if unit.status == UnitStatus::Skipped { WordState::Wrong } else { stress };
            words.push(WordStanding { text: unit.text.clone(), rating: unit.rating, state });
        }
        let phones = assessment.phones.iter().map(|it| (it.unit, state(it.verdict, it.doubtful)));
        let tones = assessment.tones.iter().map(|it| (it.unit, state(it.verdict, it.doubtful)));
        let insertions = assessment.insertions.iter().map(|it| (it.unit, WordState::Wrong));
        for (unit, state) in phones.chain(tones).chain(insertions) {
            words[unit].state = words[unit].state.max(state);
        }
        Some(Self { total, words })
    }

    /// A number may be worded in another way in each take.
    fn has_words_of(&self, other: &Self) -> bool {
        self.words.iter().map(|it| &it.text).eq(other.words.iter().map(|it| &it.text))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    Better,
    Same,
    Worse,
}

/// The newest take against the one before it and the best of all before it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Comparison {
    pub change: Change,
    /// The answer in a few words.
    pub headline: String,
    pub details: Vec<String>,
    /// Empty where the takes have different words.
    pub words: Vec<WordComparison>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct WordComparison {
    pub text: String,
    pub now: u8,
    pub last: u8,
    pub best: u8,
    pub change: Change,
}

fn margin(units: usize) -> f64 {
    MARGIN_OF_ONE_UNIT / (units.max(1) as f64).sqrt()
}

impl Comparison {
    /// `takes` are of one line, in order. `None` for fewer than two.
    pub fn of(takes: &[Standing]) -> Option<Self> {
        let (now, earlier) = takes.split_last()?;
        let (last, best) = (earlier.last()?, earlier.iter().map(|it| it.total).max()?);
        let words = if now.has_words_of(last) { compare_words(now, last, earlier) } else { Vec::new() };
        let gain = f64::from(now.total) - f64::from(last.total);
        let change = match gain.abs() > margin(now.words.len()) {
            true if gain > 0.0 => Change::Better,
            true => Change::Worse,
            false => Change::Same,
        };
        let verdict = match change {
            Change::Better => "Better",
            Change::Same => "About the same rating",
            Change::Worse => "Not as good",
        };
        let named = |start: &str, change: Change| {
            let list = words.iter().filter(|it| it.change == change).map(|it| &it.text).unique().join(", ");
            (!list.is_empty()).then(|| format!("{start}: {list}."))
        };
        let details = [
            named("Right this time", Change::Better),
            named("Right last time, but not now", Change::Worse),
            (earlier.len() > 1).then(|| format!("Your best before this take was {best}.")),
        ];
        let headline = format!("{verdict}: {}, after {} last time.", now.total, last.total);
        Some(Self { change, headline, details: details.into_iter().flatten().collect(), words })
    }
}

fn compare_words(now: &Standing, last: &Standing, earlier: &[Standing]) -> Vec<WordComparison> {
    let alike = earlier.iter().filter(|take| take.has_words_of(now)).collect_vec();
    let compare = |(index, (now, last)): (usize, (&WordStanding, &WordStanding))| WordComparison {
        text: now.text.clone(),
        now: now.rating,
        last: last.rating,
        best: alike.iter().map(|take| take.words[index].rating).max().unwrap_or(last.rating),
        change: match (last.state, now.state) {
            (WordState::Wrong, WordState::Right) => Change::Better,
            (WordState::Right, WordState::Wrong) => Change::Worse,
            _ => Change::Same,
        },
    };
    now.words.iter().zip(&last.words).enumerate().map(compare).collect()
}
