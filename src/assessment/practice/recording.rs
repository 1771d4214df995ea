//! What a learner is told of one recording.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::attempts::{Attempt, Attempts, Target};
use super::findings::{self, Count, Finding, Tally};
use super::text::Text;
use crate::acoustics::notes::{Note, NoteKind};
use crate::assessment::{AssessedUnit, Assessment, Ratings, UnitStatus};
use crate::detectors::certainty::Certainty;
use crate::phonology::{Pack, Spelling};

// These numbers were set by hand, to keep each remark to a line.
const MAX_DOUBTS: usize = 4;
const MAX_WEAK_WORDS: usize = 3;
/// A word that is rated lower may be named among the weakest.
const GOOD_RATING: u8 = 70;
const FAIR_RATING: u8 = 50;
/// A longer stretch is shown by its two ends.
const MAX_STRETCH_UNITS: usize = 8;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Recording {
    pub name: String,
    /// Why it must be made again. It then has no findings, doubts or ratings.
    pub rejection: Option<String>,
    pub words: Vec<Word>,
    pub ratings: Option<Ratings>,
    pub tally: Tally,
    /// For each sound and tone that was attempted.
    pub counts: BTreeMap<Target, Count>,
    /// The most important comes first.
    pub findings: Vec<Finding>,
    /// One sentence on all that is doubtful.
    pub doubts: Option<Text>,
    /// A sentence for each stretch that was skipped or repeated, in order.
    pub reading_slips: Vec<String>,
    /// Those that no finding has told.
    pub notes: Vec<String>,
}

/// A unit of the prompt.
#[derive(Debug, Clone, PartialEq)]
pub struct Word {
    /// The characters, marked if anything in them was wrong.
    pub characters: Option<Text>,
    /// The word or its pinyin.
    pub letters: Text,
    pub is_skipped: bool,
    pub rating: Option<u8>,
    /// Something in it is worth a second listen.
    pub is_doubtful: bool,
    /// A finding is about it.
    pub has_fault: bool,
}

/// A rating as a learner sees it at a glance.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Band {
    Poor,
    Fair,
    Good,
}

impl Band {
    pub fn of(rating: u8) -> Self {
        match rating {
            GOOD_RATING.. => Self::Good,
            FAIR_RATING.. => Self::Fair,
            _ => Self::Poor,
        }
    }
}

impl Recording {
    pub fn new(pack: &Pack, assessment: &Assessment) -> Self {
        Self::with_attempts(pack, assessment).0
    }

    pub(super) fn with_attempts(pack: &Pack, assessment: &Assessment) -> (Self, Attempts) {
        let mut attempts = Attempts::of(pack, assessment);
        let is_assessed = assessment.reason.is_none();
        attempts.all.retain(|_| is_assessed);
        let ratings = assessment.ratings.filter(|_| is_assessed);
        let (tally, findings) = findings::gather([&attempts]);
        let with =
            |certainty| attempts.all.iter().filter(move |it| it.certainty == certainty && it.target != Target::Pitch);
        let faults = with(Certainty::Sure).into_group_map_by(|it| it.unit);
        let doubted = with(Certainty::Doubtful).counts_by(|it| it.unit);
        let faulted = findings.iter().flat_map(|it| &it.slips).counts_by(|it| it.unit);
        let word = |(index, (unit, spelling)): (usize, (&AssessedUnit, &Spelling))| {
            let is_skipped = is_assessed && unit.status == UnitStatus::Skipped;
            let rating = ratings.filter(|_| !is_skipped).map(|_| unit.rating);
            let (is_doubtful, has_fault) = (doubted.contains_key(&index), faulted.contains_key(&index));
            Word {
                is_skipped,
                rating,
                is_doubtful,
                has_fault,
                ..Word::marked(spelling, faults.get(&index).map_or(&[], Vec::as_slice))
            }
        };
        let has_told_pitch = findings.iter().any(|finding| finding.target == Target::Pitch);
        let is_untold = |note: &&Note| !(has_told_pitch && note.kind == NoteKind::FlatPitch);
        let recording = Self {
            name: assessment.utterance.clone(),
            rejection: assessment.reason.as_ref().map(ToString::to_string),
            words: assessment.units.iter().zip(&attempts.spellings).enumerate().map(word).collect(),
            ratings,
            tally,
            counts: counts(assessment, &attempts),
            doubts: doubts(with(Certainty::Doubtful), &attempts.spellings),
            reading_slips: if is_assessed { reading_slips(assessment, &attempts.spellings) } else { Vec::new() },
            notes: assessment.notes.iter().filter(is_untold).map(|note| note.text.clone()).collect(),
            findings,
        };
        (recording, attempts)
    }

    /// `Rated 86 out of 100: accuracy 84, fluency 91, prosody 80.`
    pub fn rated(&self) -> Option<String> {
        let Ratings { total, accuracy, fluency, prosody, completeness } = self.ratings?;
        let gaps = if completeness < 100 { format!(", completeness {completeness}") } else { String::new() };
        Some(format!("Rated {total} out of 100: accuracy {accuracy}, fluency {fluency}, prosody {prosody}{gaps}."))
    }

    /// The words that were rated lowest, if any was rated low. The lowest comes first.
    pub fn weakest(&self) -> impl Iterator<Item = (&Word, u8)> {
        let rated = self.words.iter().filter_map(|word| Some((word, word.rating.filter(|&it| it < GOOD_RATING)?)));
        rated.sorted_by_key(|&(_, rating)| rating).take(MAX_WEAK_WORDS)
    }
}

impl Word {
    fn marked(spelling: &Spelling, faults: &[&Attempt]) -> Self {
        let whole = |text: &str| (!faults.is_empty()).then_some(0..text.len());
        let marks =
            faults.iter().filter_map(|it| it.letters.clone().or_else(|| whole(&spelling.letters))).collect_vec();
        Self {
            characters: spelling.characters.as_ref().map(|text| Text::marked(text, whole(text).as_slice())),
            letters: Text::marked(&spelling.letters, &marks),
            is_skipped: false,
            rating: None,
            is_doubtful: false,
            has_fault: false,
        }
    }

    /// A word with a sure fault is never shown as good.
    pub fn band(&self) -> Option<Band> {
        Some(Band::of(self.rating?).min(if self.has_fault { Band::Fair } else { Band::Good }))
    }

    /// As the prompt has it.
    pub fn written(&self) -> &Text {
        self.characters.as_ref().unwrap_or(&self.letters)
    }
}

fn counts(assessment: &Assessment, attempts: &Attempts) -> BTreeMap<Target, Count> {
    let tones: BTreeMap<_, _> = assessment.tones.iter().map(|it| (it.unit, it.tone)).collect();
    let mut counts = BTreeMap::<Target, Count>::new();
    for attempt in &attempts.all {
        let target = match &attempt.target {
            Target::Extra(_) => continue,
            Target::Pitch => Target::Tone(tones[&attempt.unit]),
            other => other.clone(),
        };
        let count = counts.entry(target).or_default();
        *count = count.plus(Count { right: usize::from(attempt.certainty != Certainty::Sure), all: 1 });
    }
    counts
}

fn doubts<'a>(doubtful: impl Iterator<Item = &'a Attempt>, spellings: &[Spelling]) -> Option<Text> {
    let name = |attempt: &Attempt| {
        let word = |marks| Text::word(&spellings[attempt.unit], marks);
        match attempt.target {
            Target::Tone(_) => Text::from("the tone of ").then(word(&[])),
            Target::Stress => Text::from("the stress of ").then(word(&[])),
            _ => Text::word(&spellings[attempt.unit], attempt.letters.as_slice()),
        }
    };
    let names = doubtful.sorted_by(|a, b| b.score.total_cmp(&a.score)).map(name).unique().collect_vec();
    (!names.is_empty()).then(|| Text::from("Worth a second listen: ").then(Text::list(names, MAX_DOUBTS)).then("."))
}

fn reading_slips(assessment: &Assessment, spellings: &[Spelling]) -> Vec<String> {
    let is_cut_short = assessment.notes.iter().any(|note| note.kind == NoteKind::CutShort);
    let (mut slips, mut start) = (Vec::new(), 0);
    for (length, status) in assessment.units.iter().map(|unit| unit.status).dedup_with_count() {
        let stretch = || stretch(&spellings[start..start + length]);
        slips.extend(match status {
            UnitStatus::Spoken => None,
            UnitStatus::Skipped if is_cut_short && (start == 0 || start + length == spellings.len()) => {
                Some(format!("The recording lacks “{}”.", stretch()))
            }
            UnitStatus::Skipped => Some(format!("You skipped “{}”.", stretch())),
            UnitStatus::Repeated => Some(format!("You repeated “{}”; the last time counts.", stretch())),
        });
        start += length;
    }
    slips
}

fn stretch(spellings: &[Spelling]) -> String {
    if spellings.len() > MAX_STRETCH_UNITS {
        let end = MAX_STRETCH_UNITS / 2 - 1;
        return format!("{} … {}", stretch(&spellings[..end]), stretch(&spellings[spellings.len() - end..]));
    }
    let separator = if spellings.iter().all(|it| it.characters.is_some()) { "" } else { " " };
    spellings.iter().map(|it| it.characters.as_ref().unwrap_or(&it.letters)).join(separator)
}
