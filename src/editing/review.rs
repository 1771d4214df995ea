//! A teacher's way through one assignment's findings, learner by learner.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;

use crate::Result;
use crate::assessment::{
    Assessment, ClassWork, Corrections, Draft, Drafter, Finding, Recording, Subject, UnitStatus, Verdict, Word,
};
use crate::corpus::{Label, Span};
use crate::detectors::certainty::Certainty;
use crate::phonology::OTHER_TONE;
use crate::progress::Progress;
use crate::project::journal::entry::read_inserted;
use crate::project::{Change, ClassDrafts, Edit, EditedCorpus, Homework, PhoneSequence};

/// Seconds played on each side of a word, so that neither end is cut off.
const MARGIN: f64 = 0.06;

pub struct Review {
    pub assignment: String,
    /// All that have recordings, in the order of time.
    pub assignments: Vec<String>,
    /// Those that articula gave, and those that corrections have added. One that is dismissed keeps its place.
    pub findings: Vec<ListedFinding>,
    /// The least certainty that is listed.
    least: Certainty,
    /// As it was when the drafts were made.
    drafted: EditedCorpus,
    drafter: Drafter,
    learners: Vec<LearnerWork>,
}

struct LearnerWork {
    homework: Homework,
    /// Without any correction.
    found: ClassWork,
    corrections: Vec<Corrections>,
    corrected: Vec<Draft>,
    now: ClassWork,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ListedFinding {
    pub learner: usize,
    /// Among the learner's recordings.
    take: usize,
    pub subject: Subject,
    pub standing: Standing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Open,
    /// It passes, but articula is not sure of it.
    Doubt,
    Labelled(Label),
    /// Corrections have taken away the habit that made it a finding, or have made another take the better one.
    Lapsed,
}

impl ListedFinding {
    pub fn is_open(&self) -> bool {
        matches!(self.standing, Standing::Open | Standing::Doubt)
    }

    /// What it is about, whatever has become of it.
    pub fn key(&self) -> (usize, usize, Subject) {
        (self.learner, self.take, self.subject)
    }
}

fn certainty(assessment: &Assessment, subject: Subject) -> Certainty {
    let Assessment { phones, tones, units, insertions, .. } = assessment;
    let verdict = match subject {
        Subject::Phone(index) => Some((phones[index].verdict, phones[index].doubtful)),
        Subject::Tone(unit) => {
            tones.binary_search_by_key(&unit, |it| it.unit).ok().map(|at| (tones[at].verdict, tones[at].doubtful))
        }
        Subject::Stress(unit) => units[unit].stress.as_ref().map(|it| (it.verdict, it.doubtful)),
        Subject::Added(unit) => Some((Verdict::of(insertions.iter().any(|it| it.unit == unit)), false)),
    };
    verdict.map_or(Certainty::Right, |(verdict, doubtful)| verdict.certainty(doubtful))
}

/// All that a sheet may call wrong, in the order of reading.
fn subjects(assessment: &Assessment) -> Vec<Subject> {
    let phones = (0..assessment.phones.len()).map(Subject::Phone);
    let of_units =
        (0..assessment.units.len()).flat_map(|it| [Subject::Tone(it), Subject::Stress(it), Subject::Added(it)]);
    let is_told = |subject: &Subject| {
        matches!(subject, Subject::Added(_)) || assessment.units[subject.unit(assessment)].status != UnitStatus::Skipped
    };
    phones.chain(of_units).filter(is_told).sorted_by_key(|subject| subject.unit(assessment)).collect()
}

/// The assessment with this one thing wrong in it.
fn alone(assessment: &Assessment, subject: Subject) -> Assessment {
    let (mut alone, verdict) = (assessment.clone(), |own: Subject| (Verdict::of(own == subject), false));
    alone.phones.iter_mut().zip(0..).for_each(|(it, index)| (it.verdict, it.doubtful) = verdict(Subject::Phone(index)));
    alone.tones.iter_mut().for_each(|it| (it.verdict, it.doubtful) = verdict(Subject::Tone(it.unit)));
    for (unit, stress) in alone.units.iter_mut().enumerate().filter_map(|(at, it)| Some((at, it.stress.as_mut()?))) {
        (stress.verdict, stress.doubtful) = verdict(Subject::Stress(unit));
    }
    alone.insertions.retain(|it| Subject::Added(it.unit) == subject);
    alone
}

impl Review {
    /// Assesses an assignment, or else the latest. That may take seconds.
    pub fn load(corpus: &EditedCorpus, assignment: Option<&str>, progress: &dyn Progress) -> Result<Self> {
        let is_recorded = |name: &&str| corpus.imported().utterances.iter().any(|it| it.assignment() == *name);
        let outline = corpus.class_outline()?;
        let assignments = outline.assignments().into_iter().filter(is_recorded).map(String::from).collect_vec();
        let named = assignments.iter().find(|name| Some(name.as_str()) == assignment);
        let assignment = named.or(assignments.last()).cloned().unwrap_or_default();
        let ClassDrafts { drafter, homework } = corpus.drafts(&|_, name| name == assignment, progress)?;
        let learner = |homework: Homework| {
            let submissions = homework.submissions(drafter.settle(homework.drafts.clone()));
            let found = ClassWork { submissions, ..ClassWork::default() };
            LearnerWork { homework, now: found.clone(), found, corrections: Vec::new(), corrected: Vec::new() }
        };
        let places: HashMap<&str, usize> = outline.learners().into_iter().zip(0..).collect();
        let place = |homework: &Homework| places.get(corpus.source(homework.indices[0]).speaker.as_str());
        let learners = homework.into_iter().sorted_by_key(place).map(learner).collect();
        let (findings, least, drafted) = (Vec::new(), Certainty::Sure, corpus.clone());
        let mut review = Self { assignment, assignments, findings, least, drafted, drafter, learners };
        review.follow(corpus);
        Ok(review)
    }

    /// Whether the corpus still has the recordings, prompts and boundaries that were assessed.
    pub fn suits(&self, corpus: &EditedCorpus) -> bool {
        let is_alike = |&index: &usize| {
            let (now, then) = (corpus.utterance(index), self.drafted.utterance(index));
            std::ptr::eq(now, then) || now.has_shape_of(then)
        };
        Arc::ptr_eq(corpus.imported(), self.drafted.imported())
            && self.learners.iter().flat_map(|it| &it.homework.indices).all(is_alike)
    }

    /// Takes in the corrections of a corpus that it [suits](Self::suits).
    pub fn follow(&mut self, corpus: &EditedCorpus) {
        let mut changed = Vec::new();
        for (number, learner) in self.learners.iter_mut().enumerate() {
            let corrections = learner.homework.indices.iter().map(|&index| corpus.corrections(index)).collect_vec();
            if corrections != learner.corrections {
                let drafts = learner.homework.drafts.iter().zip(&corrections);
                learner.corrected = drafts.map(|(draft, said)| draft.clone().corrected(corpus.pack(), said)).collect();
                learner.now.submissions = learner.homework.submissions(self.drafter.settle(learner.corrected.clone()));
                learner.corrections = corrections;
                changed.push(number);
            }
        }
        changed.into_iter().for_each(|learner| self.relist(learner));
    }

    fn relist(&mut self, learner: usize) {
        let (work, mut listed) = (&self.learners[learner], Vec::new());
        let counted = [&work.found, &work.now].map(|it| it.marks().pop().map(|mark| mark.counted).unwrap_or_default());
        for (take, (found, now)) in work.found.submissions.iter().zip(&work.now.submissions).enumerate() {
            // Of a prompt that was read twice, a sheet tells of the better take alone.
            let takes = [(found, &counted[0]), (now, &counted[1])];
            let takes = takes.map(|(own, counted)| counted.iter().copied().find(|&it| std::ptr::eq(it, own)));
            for subject in subjects(&now.assessment) {
                let [was, is] = takes.map(|it| it.map_or(Certainty::Right, |it| certainty(&it.assessment, subject)));
                let standing = match (work.corrected[take].label(subject), is) {
                    (Some(label), _) => Standing::Labelled(label),
                    (None, Certainty::Sure) => Standing::Open,
                    (None, is) if is >= self.least => Standing::Doubt,
                    (None, _) => Standing::Lapsed,
                };
                listed.extend((was.max(is) >= self.least).then_some(ListedFinding {
                    learner,
                    take,
                    subject,
                    standing,
                }));
            }
        }
        let end = |learners: usize| self.findings.partition_point(|it| it.learner < learners);
        let own = end(learner)..end(learner + 1);
        self.findings.splice(own, listed);
    }

    pub fn lists_doubts(&self) -> bool {
        self.least == Certainty::Doubtful
    }

    pub fn list_doubts(&mut self, lists_doubts: bool) {
        self.least = if lists_doubts { Certainty::Doubtful } else { Certainty::Sure };
        (0..self.learners.len()).for_each(|learner| self.relist(learner));
    }

    pub fn learners(&self) -> usize {
        self.learners.len()
    }

    /// The first open finding from `index` on, going round the end.
    pub fn next_open(&self, index: usize) -> Option<usize> {
        let count = self.findings.len();
        (index.min(count)..count).chain(0..index.min(count)).find(|&at| self.findings[at].is_open())
    }

    /// The learner's mark without any correction, and as it now stands.
    pub fn marks(&self, learner: usize) -> [Option<u8>; 2] {
        let LearnerWork { found, now, .. } = &self.learners[learner];
        [found, now].map(|work| Some(work.marks().first()?.ratings?.total))
    }

    /// The finding's recording as it is assessed now, or as it was while the finding stood.
    pub fn assessment(&self, finding: ListedFinding) -> &Assessment {
        let LearnerWork { found, now, .. } = &self.learners[finding.learner];
        let [found, now] = [found, now].map(|work| &work.submissions[finding.take].assessment);
        if certainty(now, finding.subject) == Certainty::Right { found } else { now }
    }

    /// The sentence with this one fault marked, and the words in which a sheet tells it.
    pub fn told(&self, finding: ListedFinding) -> (Vec<Word>, Option<Finding>) {
        let recording = Recording::new(self.drafted.pack(), &alone(self.assessment(finding), finding.subject));
        (recording.words, recording.findings.into_iter().next())
    }

    /// What should have been said, and what was: `zh` and `z`. The first is the same throughout one finding of a sheet.
    pub fn gist(&self, finding: ListedFinding) -> (String, Option<String>) {
        let Assessment { phones, tones, insertions, .. } = self.assessment(finding);
        match finding.subject {
            Subject::Phone(index) => {
                let phone = &phones[index];
                (phone.phone.clone(), Some(phone.heard.clone()).filter(|it| *it != phone.phone && !phone.omitted))
            }
            Subject::Tone(unit) => {
                let tone = &tones[tones.partition_point(|it| it.unit < unit)];
                let heard = Some(tone.heard).filter(|it| ![tone.tone, OTHER_TONE].contains(it));
                (format!("tone {}", tone.tone), heard.map(|heard| heard.to_string()))
            }
            Subject::Stress(_) => ("stress".into(), None),
            Subject::Added(unit) => (
                format!("extra {}", insertions.iter().filter(|it| it.unit == unit).map(|it| &it.heard).format(" ")),
                None,
            ),
        }
    }

    /// The finding, and the learner's other open ones about the same sound or tone.
    pub fn alike(&self, finding: ListedFinding) -> Vec<ListedFinding> {
        let target = self.gist(finding).0;
        let is_alike = |it: &ListedFinding| it.learner == finding.learner && it.is_open() && self.gist(*it).0 == target;
        self.findings.iter().copied().filter(|it| *it == finding || is_alike(it)).collect()
    }

    /// The word, with any sound that was added to it.
    pub fn span_to_play(&self, finding: ListedFinding) -> Span {
        let assessment = self.assessment(finding);
        let unit = finding.subject.unit(assessment);
        let word = (assessment.units[unit].start, assessment.units[unit].end);
        let added = assessment.insertions.iter().filter(|it| it.unit == unit);
        let (start, end) = added.fold(word, |(start, end), it| (start.min(it.start), end.max(it.end)));
        Span { start: start - MARGIN, end: end + MARGIN }
    }

    /// The utterance's index in the corpus, and the position of the phone that holds what is said of the finding.
    pub fn place(&self, finding: ListedFinding) -> (usize, usize) {
        let index = self.learners[finding.learner].homework.indices[finding.take];
        let through = &self.drafted.utterance(index).prompt.units[..=finding.subject.unit(self.assessment(finding))];
        let last = through.iter().map(|unit| unit.phones.len()).sum::<usize>().saturating_sub(1);
        (index, self.own_position(finding).unwrap_or(last))
    }

    /// `None` unless the finding is about a phone of the prompt.
    pub fn own_position(&self, finding: ListedFinding) -> Option<usize> {
        let Subject::Phone(phone) = finding.subject else { return None };
        self.learners[finding.learner].homework.drafts[finding.take].position(phone)
    }

    /// The edits that confirm or dismiss a finding. A confirmation does not name what was heard, which is only
    /// articula's guess.
    pub fn edits(&self, corpus: &EditedCorpus, finding: ListedFinding, is_confirmed: bool) -> Result<Vec<Edit>> {
        let ((index, position), assessment) = (self.place(finding), self.assessment(finding));
        let (utterance, label) =
            (corpus.utterance(index), Some(if is_confirmed { Label::Incorrect } else { Label::Correct }));
        let is_as_asked = finding.standing == Standing::Labelled(Label::Incorrect) && is_confirmed;
        let mut changes = match finding.subject {
            // It may name what was heard, which must stay.
            _ if is_as_asked => Vec::new(),
            Subject::Phone(_) if self.own_position(finding).is_none() => vec![(position, Change::Optional(label))],
            Subject::Phone(_) => vec![(position, Change::Label(label))],
            Subject::Tone(unit) => {
                let expected = assessment.tones.iter().find(|it| it.unit == unit).map(|it| it.tone);
                vec![(position, Change::Tone(if is_confirmed { Some(OTHER_TONE) } else { expected }))]
            }
            Subject::Stress(_) => vec![(position, Change::Stress(label))],
            Subject::Added(unit) => {
                let heard = assessment.insertions.iter().filter(|it| it.unit == unit).map(|it| &it.heard).join(" ");
                vec![(
                    position,
                    Change::InsertedAfter(is_confirmed.then(|| read_inserted(corpus.pack(), &heard)).transpose()?),
                )]
            }
        };
        if !is_confirmed {
            changes.extend(self.retractions(corpus, finding));
        }
        let phones = PhoneSequence::of_prompt(corpus.pack(), &utterance.prompt);
        Ok(changes.into_iter().map(|(position, change)| Edit::new(utterance, &phones, position, change)).collect())
    }

    /// Takes back what an annotator has said was heard, since a dismissal denies it.
    fn retractions(&self, corpus: &EditedCorpus, finding: ListedFinding) -> Vec<(usize, Change)> {
        let ((index, last), mut changes) = (self.place(finding), Vec::new());
        let utterance = corpus.utterance(index);
        if let Some(position) = self.own_position(finding) {
            let said = &utterance.annotations[position];
            if said.heard.is_some() || said.error.is_some() {
                changes.extend([(position, Change::Heard(None)), (position, Change::Error(None))]);
            }
        } else if let Subject::Added(unit) = finding.subject {
            let first = last + 1 - utterance.prompt.units[unit].phones.len().min(last + 1);
            for (position, said) in utterance.annotations.iter().enumerate().take(last + 2).skip(first) {
                let follows = (position > first || position == 0) && said.inserted_before.is_some();
                changes.extend(follows.then_some((position, Change::InsertedBefore(None))));
                let lies_in = position < last && said.inserted_after.is_some();
                changes.extend(lies_in.then_some((position, Change::InsertedAfter(None))));
            }
        }
        changes
    }
}
