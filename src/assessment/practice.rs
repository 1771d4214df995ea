//! What a learner should practise first, gathered over their utterances.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Assessment, Feedback, Verdict};
use crate::phonology::{Pack, Tone};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    Phone(String),
    Tone(Tone),
    /// A phone that was added.
    Extra(String),
    /// A whole syllable or word that was left out.
    Unit(String),
}

impl Target {
    /// As a learner knows it: `zh [ʈʂ]`, `tone 3`.
    pub fn label(&self, pack: &Pack) -> String {
        let phone = |name: &str| match pack.phone_named(name).map(|id| pack.phone(id)) {
            // One spelling may stand for several sounds, as i does in xi, si and shi.
            Some(phone)
                if phone.ipa == phone.spelled || pack.phones.iter().filter(|it| it.spelled == name).count() > 1 =>
            {
                phone.spelled.clone()
            }
            Some(phone) => format!("{} [{}]", phone.spelled, phone.ipa),
            None => name.to_owned(),
        };
        match self {
            Self::Phone(name) => phone(name),
            Self::Tone(5) => "neutral tone".into(),
            Self::Tone(tone) => format!("tone {tone}"),
            Self::Extra(name) => format!("extra {}", phone(name)),
            Self::Unit(text) => text.clone(),
        }
    }
}

/// One sound or tone that went wrong.
#[derive(Debug, Clone, PartialEq)]
pub struct Practice {
    pub target: Target,
    pub attempts: usize,
    pub wrong: usize,
    /// The commonest outcome: `sounded like z [ts]`, `left out`.
    pub outcome: String,
    /// The words in which it went wrong.
    pub words: Vec<String>,
    /// Movements, each with how far off it was, from the clearest case of the commonest outcome.
    pub advice: Vec<(String, Option<String>)>,
    priority: f64,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Learner {
    pub name: String,
    pub recordings: usize,
    /// Recordings to make again, with the reason. They count for nothing else.
    pub rejected: Vec<(String, String)>,
    /// Right, and attempted.
    pub phones: (usize, usize),
    pub tones: (usize, usize),
    /// Most important first.
    pub practice: Vec<Practice>,
}

struct Attempt<'a> {
    unit: usize,
    word: &'a str,
    /// Absent where the attempt was right.
    slip: Option<Slip<'a>>,
}

impl<'a> Attempt<'a> {
    fn new(assessment: &'a Assessment, unit: usize, slip: Option<Slip<'a>>) -> Self {
        Self { unit, word: assessment.units.get(unit).map_or("", |it| &it.text), slip }
    }
}

struct Slip<'a> {
    outcome: Outcome,
    score: f64,
    feedback: &'a [Feedback],
    hint: Option<&'a str>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Outcome {
    Unclear,
    Omitted,
    Added,
    Heard(Target),
}

/// A score for an insertion, which has none: it ranks under any confident error.
const INSERTION_SCORE: f64 = 0.5;

/// One summary per speaker, by name.
pub fn learners(pack: &Pack, assessments: &[Assessment]) -> Vec<Learner> {
    let groups = assessments.iter().into_group_map_by(|assessment| assessment.speaker.as_str());
    groups.into_iter().sorted_by_key(|(name, _)| *name).map(|(name, own)| Learner::new(pack, name, &own)).collect()
}

impl Learner {
    pub fn new(pack: &Pack, name: &str, assessments: &[&Assessment]) -> Self {
        let mut learner = Self { name: name.to_owned(), recordings: assessments.len(), ..Self::default() };
        let mut attempts: BTreeMap<Target, Vec<Attempt>> = BTreeMap::new();
        for assessment in assessments {
            if let Some(reason) = &assessment.reason {
                learner.rejected.push((assessment.utterance.clone(), reason.to_string()));
                continue;
            }
            let skipped = skipped_units(assessment);
            for (target, attempt) in attempts_in(assessment) {
                if !matches!(target, Target::Extra(_)) {
                    let tally =
                        if matches!(target, Target::Tone(_)) { &mut learner.tones } else { &mut learner.phones };
                    *tally = (tally.0 + usize::from(attempt.slip.is_none()), tally.1 + 1);
                }
                if !skipped.contains(&attempt.unit) {
                    attempts.entry(target).or_default().push(attempt);
                }
            }
            for unit in skipped {
                let slip = Slip {
                    outcome: Outcome::Omitted,
                    score: 1.0,
                    feedback: &[],
                    hint: Some("Slow down, and say all of it."),
                };
                let attempt = Attempt::new(assessment, unit, Some(slip));
                attempts.entry(Target::Unit(attempt.word.to_owned())).or_default().push(attempt);
            }
        }
        learner.practice = attempts.into_iter().filter_map(|(target, all)| Practice::new(pack, target, &all)).collect();
        learner.practice.sort_by(|a, b| b.priority.total_cmp(&a.priority));
        learner
    }

    /// At most `count` things to practise.
    pub fn first(&self, count: usize) -> &[Practice] {
        &self.practice[..self.practice.len().min(count)]
    }

    /// `41 of 44 sounds and 20 of 22 tones right`
    pub fn tally(&self) -> String {
        let part = |(right, all), what| (all > 0).then(|| format!("{right} of {all} {what}"));
        let parts = [part(self.phones, "sounds"), part(self.tones, "tones")].into_iter().flatten().join(" and ");
        if parts.is_empty() { "nothing could be assessed".into() } else { parts + " right" }
    }
}

/// The units of which no phone was said.
fn skipped_units(assessment: &Assessment) -> Vec<usize> {
    let units = assessment.phones.chunk_by(|a, b| a.unit == b.unit);
    units.filter(|phones| phones.iter().all(|phone| phone.omitted)).map(|phones| phones[0].unit).collect()
}

fn attempts_in(assessment: &Assessment) -> impl Iterator<Item = (Target, Attempt<'_>)> {
    let outcome =
        |target: &Target, heard: Target| if heard == *target { Outcome::Unclear } else { Outcome::Heard(heard) };
    let phones = assessment.phones.iter().map(move |phone| {
        let target = Target::Phone(phone.phone.clone());
        let outcome =
            if phone.omitted { Outcome::Omitted } else { outcome(&target, Target::Phone(phone.heard.clone())) };
        let slip = Slip { outcome, score: phone.score, feedback: &phone.feedback, hint: None };
        (target, Attempt::new(assessment, phone.unit, (phone.verdict == Verdict::Incorrect).then_some(slip)))
    });
    let tones = assessment.tones.iter().map(move |tone| {
        let target = Target::Tone(tone.tone);
        let outcome = outcome(&target, Target::Tone(tone.heard));
        let slip = Slip { outcome, score: tone.score, feedback: &[], hint: tone.advice.as_deref() };
        (target, Attempt::new(assessment, tone.unit, (tone.verdict == Verdict::Incorrect).then_some(slip)))
    });
    let insertions = assessment.insertions.iter().map(move |insertion| {
        let slip = Slip { outcome: Outcome::Added, score: INSERTION_SCORE, feedback: &[], hint: None };
        (Target::Extra(insertion.heard.clone()), Attempt::new(assessment, insertion.unit, Some(slip)))
    });
    phones.chain(tones).chain(insertions)
}

impl Practice {
    fn new(pack: &Pack, target: Target, attempts: &[Attempt]) -> Option<Self> {
        let slips: Vec<&Slip> = attempts.iter().filter_map(|attempt| attempt.slip.as_ref()).collect();
        let counts = slips.iter().map(|slip| &slip.outcome).counts();
        let rank = |slip: &Slip| (counts[&slip.outcome], slip.score);
        let typical = slips.iter().copied().reduce(|best, slip| if rank(slip) > rank(best) { slip } else { best })?;
        let (outcome, hint) = match &typical.outcome {
            Outcome::Unclear => ("was unclear".to_owned(), typical.hint),
            Outcome::Omitted => {
                ("was left out".to_owned(), typical.hint.or(Some("Slow down, and give this sound its full length.")))
            }
            Outcome::Added => ("was added".to_owned(), Some("Go straight on to the next sound.")),
            Outcome::Heard(heard) => (format!("sounded like {}", heard.label(pack)), typical.hint),
        };
        let advice = match hint {
            Some(hint) => vec![(hint.to_owned(), None)],
            None => typical.feedback.iter().map(|it| (it.advice.clone(), Some(it.finding()))).collect(),
        };
        let wrong_words = attempts.iter().filter(|attempt| attempt.slip.is_some()).map(|attempt| attempt.word);
        // Errors count for more where they are a habit: three in four attempts before four in forty.
        let habit = slips.len() as f64 / (attempts.len() + 1) as f64;
        Some(Self {
            target,
            attempts: attempts.len(),
            wrong: slips.len(),
            outcome: if counts.len() > 1 { format!("most often {outcome}") } else { outcome },
            words: wrong_words.unique().map(str::to_owned).collect(),
            advice,
            priority: slips.iter().map(|slip| slip.score).sum::<f64>() * habit.sqrt(),
        })
    }

    /// `sounded like z [ts] in 这, 中 (3 of 4 times)`
    pub fn account(&self) -> String {
        const MAX_WORDS: usize = 6;
        let more = if self.words.len() > MAX_WORDS { ", …" } else { "" };
        let place = match self.target {
            Target::Unit(_) => String::new(),
            _ => format!(" in {}{more}", self.words.iter().take(MAX_WORDS).join(", ")),
        };
        let times = match self.target {
            _ if self.attempts == 1 => String::new(),
            Target::Extra(_) | Target::Unit(_) => format!(" ({} times)", self.wrong),
            _ => format!(" ({} of {} times)", self.wrong, self.attempts),
        };
        format!("{}{place}{times}", self.outcome)
    }
}
