//! What went wrong for sure, gathered by sound and ranked, with a tally that agrees.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::attempts::{Attempt, Attempts, Outcome, Target};
use super::mouths::Mouths;
use super::text::Text;
use crate::detectors::certainty::Certainty;
use crate::phonology::{NEUTRAL_TONE, Spelling};

// These numbers were set by hand, and change only the wording.
const MAX_WORDS: usize = 5;
/// A slip is called a habit from this many times, if they are at least one attempt in [`HABIT_ATTEMPTS_PER_SLIP`].
const MIN_HABIT_SLIPS: usize = 3;
const HABIT_ATTEMPTS_PER_SLIP: usize = 3;

/// One thing to practise.
#[derive(Debug, Clone, PartialEq)]
pub struct Finding {
    pub target: Target,
    pub attempts: usize,
    pub wrong: usize,
    pub is_habit: bool,
    /// Where it went wrong and how, in sentences.
    pub account: Text,
    /// The one thing to change, from the clearest case of the commonest outcome.
    pub movement: Option<String>,
    /// The other sound or tone that it was heard as in that case.
    pub heard: Option<Target>,
    /// Each time that it went wrong, with that case first.
    pub slips: Vec<Slip>,
}

/// One attempt that surely went wrong.
#[derive(Debug, Clone, PartialEq)]
pub struct Slip {
    /// Among the recordings that the finding is about.
    pub recording: usize,
    pub unit: usize,
    /// As a sentence names it, with the letters at fault.
    pub word: Text,
    /// The other sound or tone of the language that it was heard as.
    pub heard: Option<Target>,
    pub is_omitted: bool,
    pub movement: Option<String>,
    pub mouths: Option<Mouths>,
}

/// How many were right, of how many.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Count {
    pub right: usize,
    pub all: usize,
}

/// Each fault in it is in one finding. What is doubtful passes, and what was skipped is left out.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Tally {
    pub sounds: Count,
    pub tones: Count,
    pub wrong_stresses: usize,
    pub added_sounds: usize,
}

/// An attempt, its word, and the number of its recording.
type Case<'a> = (&'a Attempt, &'a Spelling, usize);

impl Slip {
    fn new(&(attempt, spelling, recording): &Case) -> Self {
        Self {
            recording,
            unit: attempt.unit,
            word: Text::word(spelling, attempt.letters.as_slice()),
            heard: if let Outcome::Heard(heard) = &attempt.outcome { Some(heard.clone()) } else { None },
            is_omitted: attempt.outcome == Outcome::Omitted,
            movement: attempt.movement.clone(),
            mouths: attempt.mouths,
        }
    }
}

impl Count {
    pub fn plus(self, other: Self) -> Self {
        Self { right: self.right + other.right, all: self.all + other.all }
    }
}

/// The most important finding comes first.
pub(super) fn gather<'a>(recordings: impl IntoIterator<Item = &'a Attempts>) -> (Tally, Vec<Finding>) {
    let (mut tally, mut by_target) = (Tally::default(), BTreeMap::<&Target, Vec<Case>>::new());
    for (number, recording) in recordings.into_iter().enumerate() {
        for attempt in &recording.all {
            tally.add(attempt);
            by_target.entry(&attempt.target).or_default().push((attempt, &recording.spellings[attempt.unit], number));
        }
    }
    let ranked = by_target.values().filter_map(|cases| Finding::new(cases)).sorted_by(|a, b| b.1.total_cmp(&a.1));
    (tally, ranked.map(|(finding, _)| finding).collect())
}

impl Tally {
    fn add(&mut self, attempt: &Attempt) {
        let wrong = usize::from(attempt.certainty == Certainty::Sure);
        let counted = |count: Count| Count { right: count.right + 1 - wrong, all: count.all + 1 };
        match attempt.target {
            Target::Sound(_) => self.sounds = counted(self.sounds),
            Target::Tone(_) | Target::Pitch => self.tones = counted(self.tones),
            Target::Stress => self.wrong_stresses += wrong,
            Target::Extra(_) => self.added_sounds += wrong,
        }
    }
}

/// `41 of 44 sounds and 20 of 22 tones right, 1 sound added`
impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        let shares = [(self.sounds, "sound"), (self.tones, "tone")].into_iter().filter(|(count, _)| count.all > 0);
        let shares =
            shares.map(|(count, noun)| format!("{} of {}", count.right, counted(count.all, noun))).join(" and ");
        if shares.is_empty() {
            return f.write_str("nothing could be assessed");
        }
        write!(f, "{shares} right")?;
        let others = [(self.wrong_stresses, "word", "wrongly stressed"), (self.added_sounds, "sound", "added")];
        let mut others = others.into_iter().filter(|&(count, ..)| count > 0);
        others.try_for_each(|(count, noun, fault)| write!(f, ", {} {fault}", counted(count, noun)))
    }
}

impl Finding {
    /// With its priority. `cases` have one target; `None` if all of them pass.
    fn new(cases: &[Case]) -> Option<(Self, f64)> {
        let slips = cases.iter().copied().filter(|(it, ..)| it.certainty == Certainty::Sure).collect_vec();
        let counts = slips.iter().map(|(it, ..)| &it.outcome).counts();
        let rank = |slip: &Attempt| (counts[&slip.outcome], slip.movement.is_some(), slip.score);
        let typical = slips.iter().map(|it| it.0).reduce(|best, it| if rank(it) > rank(best) { it } else { best })?;
        let (alike, others): (Vec<Case>, Vec<Case>) = slips.iter().partition(|it| it.0.outcome == typical.outcome);
        let mut account = sentence(&typical.outcome, &alike);
        if !others.is_empty() && typical.target != Target::Pitch {
            account = account.then(" It was also off in ").then(words(&others)).then(".");
        }
        let is_frequent = alike.len() >= MIN_HABIT_SLIPS && HABIT_ATTEMPTS_PER_SLIP * alike.len() >= cases.len();
        let listed = slips.iter().sorted_by_key(|it| !std::ptr::eq(it.0, typical)).map(Slip::new).collect_vec();
        let finding = Self {
            target: typical.target.clone(),
            attempts: cases.len(),
            wrong: slips.len(),
            is_habit: is_frequent && typical.target != Target::Pitch,
            account,
            movement: typical.movement.clone(),
            heard: listed[0].heard.clone(),
            slips: listed,
        };
        // Errors count for more where they are a habit: three in four attempts before four in forty.
        let share = slips.len() as f64 / (cases.len() + 1) as f64;
        Some((finding, slips.iter().map(|(it, ..)| it.score).sum::<f64>() * share.sqrt()))
    }

    /// `a habit: 6 of 8 times`
    pub fn habit(&self) -> Option<String> {
        self.is_habit.then(|| match self.target {
            Target::Extra(_) => format!("a habit: {} times", self.wrong),
            _ => format!("a habit: {} of {} times", self.wrong, self.attempts),
        })
    }
}

fn sentence(outcome: &Outcome, cases: &[Case]) -> Text {
    let what = match outcome {
        Outcome::Flat(note) => return note.as_str().into(),
        Outcome::Added => return Text::from("It was added after ").then(words(cases)).then("."),
        Outcome::Off => "it was not quite right".into(),
        Outcome::Omitted => "it was missing".into(),
        Outcome::StressedElsewhere => "the stress belongs on the marked syllable, but fell on another".into(),
        Outcome::Heard(Target::Tone(NEUTRAL_TONE)) => "it sounded like the neutral tone".into(),
        Outcome::Heard(heard) => {
            format!("it sounded like {}", [heard.label()].into_iter().chain(heard.example()).join(" "))
        }
    };
    Text::from("In ").then(words(cases)).then(format!(", {what}."))
}

/// Each word once, in the order in which they came, with how often it went wrong.
fn words(cases: &[Case]) -> Text {
    listed(&cases.iter().map(|(it, spelling, _)| Text::word(spelling, it.letters.as_slice())).collect_vec())
}

pub(super) fn listed(named: &[Text]) -> Text {
    let counts = named.iter().counts();
    let counted = |word: &Text| match counts[word] {
        1 => word.clone(),
        2 => word.clone().then(" (twice)"),
        times => word.clone().then(format!(" ({times} times)")),
    };
    Text::list(named.iter().unique().map(counted).collect(), MAX_WORDS)
}
