//! All that a class has handed in, assessed. Sheets and the gradebook are made from it, with or without a project.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use super::{Assessment, Ratings};
use crate::acoustics::verification::Rejection;
use crate::corpus::{self, Class, Enrolled, Recording, SourceData, Utterance};

#[derive(Debug, Clone, Default)]
pub struct ClassWork {
    pub submissions: Vec<Submission>,
    /// Everybody who should have handed work in, by the name that their submissions have. Empty without a roster.
    pub roster: Vec<String>,
    /// A message for each file that belongs to no learner.
    pub left_out: Vec<String>,
    /// The roster's rows, by name.
    pub enrolled: BTreeMap<String, Enrolled>,
    /// The order of the assignments, as far as the sources tell it.
    pub schedule: Vec<String>,
    /// What the assignment without a name is called.
    pub title: String,
}

#[derive(Debug, Clone, Default)]
pub struct Submission {
    pub assessment: Assessment,
    /// Its path opens from the working folder. The assessment's times count from the start of its span.
    pub recording: Option<Recording>,
    /// As it was set. The assessment has the words that were said for a number.
    pub prompt: String,
    /// There is only a place for the work, such as an empty folder.
    pub is_absent: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::VariantArray)]
pub enum MarkStatus {
    HandedIn,
    /// Some prompts count, and another is absent or must be recorded again.
    Incomplete,
    /// Something was handed in, and none of it counts.
    RecordAgain,
    Missing,
}

/// How one learner did in one assignment.
#[derive(Debug, Clone)]
pub struct Mark<'a> {
    pub speaker: &'a str,
    pub assignment: &'a str,
    pub status: MarkStatus,
    /// The means over `counted`. Absent, and never 0, where nothing counts.
    pub ratings: Option<Ratings>,
    /// Of each prompt, the accepted take that was rated highest: trying again never costs a learner anything.
    pub counted: Vec<&'a Submission>,
    /// All that was handed in.
    pub takes: Vec<&'a Submission>,
}

impl MarkStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::HandedIn => "handed in",
            Self::Incomplete => "incomplete",
            Self::RecordAgain => "record again",
            Self::Missing => "missing",
        }
    }
}

impl Submission {
    pub fn new(assessment: Assessment, utterance: &Utterance) -> Self {
        let (recording, prompt) = (utterance.recording.clone(), utterance.prompt.text.clone());
        Self { assessment, recording, prompt, is_absent: false }
    }

    /// The same for all takes of one prompt. It is empty where the prompt is not known.
    fn prompt_key(&self) -> String {
        let units = self.assessment.units.iter().filter(|_| self.prompt.is_empty()).map(|unit| &unit.text);
        units.chain([&self.prompt]).flat_map(|text| text.split_whitespace()).collect()
    }
}

impl ClassWork {
    /// All but the utterances: work that gave none is rejected.
    pub fn unassessed(class: Class) -> Self {
        let rejected = class.unusable.into_iter().map(|work| Submission {
            assessment: Assessment {
                utterance: work.name,
                speaker: work.speaker,
                assignment: work.assignment,
                reason: Some(Rejection::Unreadable(work.reason)),
                ..Assessment::default()
            },
            is_absent: work.is_absent,
            ..Submission::default()
        });
        Self {
            submissions: rejected.collect(),
            roster: class.roster.iter().map(|learner| learner.name.clone()).collect(),
            left_out: class.left_out,
            enrolled: class.roster.into_iter().map(|learner| (learner.name.clone(), learner)).collect(),
            schedule: class.assignments,
            title: class.title,
        }
    }

    /// Who has handed in what, before any of it is assessed.
    pub fn expected(data: &SourceData) -> Self {
        let mut class = Self::unassessed(data.class());
        let pairs = data.corpus.utterances.iter().map(|it| (&it.speaker, it.assignment())).unique();
        class.submissions.extend(pairs.map(|(speaker, assignment)| Submission {
            assessment: Assessment { speaker: speaker.clone(), assignment: assignment.into(), ..Assessment::default() },
            ..Submission::default()
        }));
        class
    }

    /// In the order of time. Work whose source tells no assignments apart has the empty name.
    pub fn assignments(&self) -> Vec<&str> {
        let names = self.submissions.iter().map(|it| it.assessment.assignment.as_str()).unique().collect();
        let place = |name: &&str| self.schedule.iter().position(|it| it == name).unwrap_or(usize::MAX);
        corpus::in_order_of_time(names).into_iter().sorted_by_key(place).collect()
    }

    /// What to call an assignment, which may have no name.
    pub fn title_of<'a>(&'a self, assignment: &'a str) -> &'a str {
        if assignment.is_empty() { &self.title } else { assignment }
    }

    /// Those on the roster in its order, then the others by name.
    pub fn learners(&self) -> Vec<&str> {
        self.roster.iter().map(String::as_str).chain(self.speakers()).unique().collect()
    }

    /// Those who handed in and are not on the roster, if there is one.
    pub fn strangers(&self) -> Vec<&str> {
        let listed: HashSet<&str> = self.roster.iter().map(String::as_str).collect();
        self.speakers().filter(|name| !listed.is_empty() && !listed.contains(name)).collect()
    }

    /// Each assignment that somebody has not handed in, with who they are.
    pub fn missing(&self) -> Vec<(&str, Vec<&str>)> {
        let handed_in = self.submissions.iter().filter(|it| !it.is_absent);
        let handed_in: HashSet<(&str, &str)> =
            handed_in.map(|it| (&*it.assessment.speaker, &*it.assessment.assignment)).collect();
        let (learners, strangers) = (self.learners(), self.strangers().into_iter().collect::<HashSet<_>>());
        let is_missed =
            |speaker, assignment| !handed_in.contains(&(speaker, assignment)) && !strangers.contains(speaker);
        let missed =
            |assignment| (assignment, learners.iter().copied().filter(|it| is_missed(*it, assignment)).collect_vec());
        self.assignments().into_iter().map(missed).filter(|(_, learners)| !learners.is_empty()).collect()
    }

    fn speakers(&self) -> impl Iterator<Item = &str> {
        self.submissions.iter().map(|it| it.assessment.speaker.as_str()).unique().sorted()
    }

    /// One for each learner and assignment, in their orders, also where nothing was handed in.
    pub fn marks(&self) -> Vec<Mark<'_>> {
        let handed_in = self.submissions.iter().filter(|it| !it.is_absent);
        let mut takes = handed_in.into_group_map_by(|it| (&*it.assessment.speaker, &*it.assessment.assignment));
        let set = set_prompts(&takes);
        let mark = |(speaker, assignment)| {
            let own = takes.remove(&(speaker, assignment)).unwrap_or_default();
            Mark::new(speaker, assignment, own, set.get(assignment).map_or(&[], Vec::as_slice))
        };
        self.learners().into_iter().cartesian_product(self.assignments()).map(mark).collect()
    }
}

/// For each assignment, the prompts that most of those who handed in have read.
fn set_prompts<'a>(takes: &HashMap<(&str, &'a str), Vec<&Submission>>) -> HashMap<&'a str, Vec<String>> {
    let learners = takes.keys().map(|&(_, assignment)| assignment).counts();
    let read = takes.iter().flat_map(|(&(_, assignment), own)| prompts(own).map(move |prompt| (assignment, prompt)));
    let shared = read.counts().into_iter().filter(|((assignment, _), readers)| readers * 2 > learners[assignment]);
    shared.map(|(pair, _)| pair).into_group_map()
}

fn prompts(takes: &[&Submission]) -> impl Iterator<Item = String> {
    takes.iter().map(|take| take.prompt_key()).filter(|prompt| !prompt.is_empty()).unique()
}

impl<'a> Mark<'a> {
    fn new(speaker: &'a str, assignment: &'a str, takes: Vec<&'a Submission>, set: &[String]) -> Self {
        let accepted = takes.iter().copied().enumerate().filter(|(_, take)| take.assessment.reason.is_none());
        let best_first = accepted.sorted_by_key(|(_, take)| Reverse(take.assessment.ratings.map(|it| it.total)));
        let best = best_first.unique_by(|(_, take)| take.prompt_key()).sorted_by_key(|&(place, _)| place);
        let counted = best.map(|(_, take)| take).collect_vec();
        let done: HashSet<String> = prompts(&counted).collect();
        let is_whole = prompts(&takes).chain(set.iter().cloned()).all(|prompt| done.contains(&prompt));
        let status = match () {
            () if takes.is_empty() => MarkStatus::Missing,
            () if counted.is_empty() => MarkStatus::RecordAgain,
            () if is_whole => MarkStatus::HandedIn,
            () => MarkStatus::Incomplete,
        };
        let ratings = mean(&counted.iter().filter_map(|take| take.assessment.ratings).collect_vec());
        Self { speaker, assignment, status, ratings, counted, takes }
    }
}

fn mean(all: &[Ratings]) -> Option<Ratings> {
    let of = |aspect: fn(&Ratings) -> u8| {
        let sum: usize = all.iter().map(|ratings| usize::from(aspect(ratings))).sum();
        (sum + all.len() / 2).checked_div(all.len()).map(|mean| mean as u8)
    };
    Some(Ratings {
        total: of(|it| it.total)?,
        accuracy: of(|it| it.accuracy)?,
        fluency: of(|it| it.fluency)?,
        prosody: of(|it| it.prosody)?,
        completeness: of(|it| it.completeness)?,
    })
}
