//! What the edits in force say about each phone of one utterance.

use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};

use itertools::Itertools;
use jiff::Timestamp;

use super::entry::{Change, Edit};
use super::history::{EditNumber, History};
use super::place::PhoneSequence;
use crate::corpus::{Label, Span};
use crate::phonology::Tone;

/// The outer `None` of a field leaves the source's value; the inner one clears it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct PhoneEdits {
    /// Unsure while annotators differ, which keeps the segment out of training and results.
    pub label: Option<Option<Label>>,
    /// The heard phone, the kind of error, the insertions and what is said of the word. Each is cleared while
    /// annotators differ, as is the tone.
    pub details: Vec<Change>,
    /// The same for every phone of a unit.
    pub tone: Option<Option<Tone>>,
    /// Where annotators differ, the later one stands.
    pub span: Option<Option<Span>>,
    pub note: String,
    /// The labels that nobody has replaced: one, or several after a merge.
    pub votes: Vec<Vote>,
    /// Who set what, in the details and tones that nobody has replaced. A tone is listed on its unit's first phone.
    pub said: Vec<(String, Change)>,
    /// The same for the details, tones and boundaries on which annotators differ.
    pub disputes: Vec<(String, Change)>,
    /// How many times the phone was labelled in the journal.
    pub labellings: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Vote {
    pub by: String,
    pub at: Timestamp,
    pub label: Option<Label>,
}

impl PhoneEdits {
    /// Whether annotators differ on the label, a detail or the heard tone.
    pub fn is_conflict(&self) -> bool {
        self.labels_differ() || self.disputes.iter().any(|(_, change)| !change.moves_phones())
    }

    pub fn labels_differ(&self) -> bool {
        !self.votes.iter().map(|vote| vote.label).all_equal()
    }
}

/// An edit in force.
#[derive(Clone, Copy)]
struct Version<'a> {
    entry: usize,
    /// Among the entry's edits.
    index: usize,
    edit: &'a Edit,
    /// From [`super::identity::Match`].
    shift: i64,
}

/// The edits in force on one utterance, oldest first.
pub struct Revision<'a> {
    history: &'a History,
    versions: Vec<Version<'a>>,
}

/// A phone or a tone that several people judged, none knowing what the others said.
pub struct IndependentlyJudged<'a> {
    pub position: usize,
    /// Each one's name, and their judgements from the oldest on.
    pub raters: Vec<(String, Vec<&'a Change>)>,
}

/// A phone's position, and which of its fields is meant.
type Cell = (usize, Discriminant<Change>);

impl<'a> Revision<'a> {
    /// Each edit comes with the shift of its times.
    pub fn new(history: &'a History, edits: impl Iterator<Item = (EditNumber, i64)>) -> Self {
        let in_force = edits.filter(|&(number, _)| !history.is_undone(number)).sorted();
        let versions =
            in_force.map(|((entry, index), shift)| Version { entry, index, edit: history.edit((entry, index)), shift });
        Self { history, versions: versions.collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.versions.is_empty()
    }

    fn by_cell(&self, phones: &PhoneSequence) -> HashMap<Cell, Vec<Version<'a>>> {
        self.placed(phones).map(|(position, it)| ((position, discriminant(&it.edit.change)), it)).into_group_map()
    }

    /// Each version with the position of its phone. That of a tone is its unit's first.
    fn placed(&self, phones: &PhoneSequence) -> impl Iterator<Item = (usize, Version<'a>)> {
        self.versions.iter().filter_map(|&version| {
            let position = version.edit.position(phones)?;
            Some((if version.is_tone() { phones.unit_around(position).start } else { position }, version))
        })
    }

    /// The versions that no later author had seen, in order of time.
    fn standing(&self, versions: Vec<Version<'a>>) -> Vec<Version<'a>> {
        let mut standing: Vec<Version> = Vec::new();
        for version in versions {
            let saw = if version.edit.change.is_judgement() { History::knew } else { History::saw };
            standing.retain(|earlier| !saw(self.history, version.entry, earlier.entry));
            standing.push(version);
        }
        standing.sort_by_key(|version| self.history.entry(version.entry).order());
        standing
    }

    fn are_independent(&self, a: &Version, b: &Version) -> bool {
        !self.history.knew(a.entry, b.entry) && !self.history.knew(b.entry, a.entry)
    }

    fn author(&self, version: &Version) -> &'a str {
        &self.history.entry(version.entry).by
    }

    /// Whoever labelled a phone by themselves and noted no insertion beside it heard none.
    fn dissenters(&self, insertions: &[Version], labels: Option<&Vec<Version<'a>>>) -> Vec<&'a str> {
        let labels = self.standing(labels.cloned().unwrap_or_default());
        let dissents = |label: &&Version| {
            label.label().flatten().is_some() && insertions.iter().all(|it| self.are_independent(it, label))
        };
        labels.iter().filter(dissents).map(|label| self.author(label)).collect()
    }

    /// One for each of `phones`.
    pub fn phone_edits(&self, phones: &PhoneSequence) -> Vec<PhoneEdits> {
        let (mut all, cells) = (vec![PhoneEdits::default(); phones.len()], self.by_cell(phones));
        for (&(position, _), versions) in cells.iter().sorted_by_key(|(_, it)| (it[0].entry, it[0].index)) {
            let (count, standing) = (versions.len(), self.standing(versions.clone()));
            let Some(last) = standing.last() else { continue };
            let (phone, change) = (&mut all[position], &last.edit.change);
            let mut said = standing.iter().map(|it| (self.author(it), it.edit.change.clone())).collect_vec();
            let owned =
                |said: &[(&str, Change)]| said.iter().map(|(by, it)| (by.to_string(), it.clone())).collect_vec();
            if change.is_judgement() && last.label().is_none() {
                phone.said.extend(owned(&said));
            }
            if change.is_insertion() {
                let labels = cells.get(&(position, discriminant(&Change::Label(None))));
                said.extend(self.dissenters(&standing, labels).into_iter().map(|by| (by, change.cleared())));
            }
            let is_agreed = said.iter().map(|(_, change)| change).all_equal();
            if !is_agreed && !matches!(change, Change::Label(_) | Change::Note(_)) {
                phone.disputes.extend(owned(&said));
            }
            let entry = |version: &Version| self.history.entry(version.entry);
            match change {
                Change::Label(label) => {
                    phone.label = Some(if is_agreed { *label } else { Some(Label::Unsure) });
                    let vote =
                        |it: &Version| Some(Vote { by: entry(it).by.clone(), at: entry(it).at, label: it.label()? });
                    (phone.votes, phone.labellings) = (standing.iter().filter_map(vote).collect(), count);
                }
                Change::Heard(_)
                | Change::Error(_)
                | Change::InsertedBefore(_)
                | Change::InsertedAfter(_)
                | Change::Stress(_)
                | Change::Optional(_) => {
                    phone.details.push(if is_agreed { change.clone() } else { change.cleared() });
                }
                Change::Span(span) => phone.span = Some(span.map(|span| shifted(span, last.shift))),
                Change::Note(_) => phone.note = standing.iter().filter_map(Version::note).unique().join(" / "),
                Change::Tone(tone) => {
                    let unit = &mut all[phones.unit_around(position)];
                    unit.iter_mut().for_each(|phone| phone.tone = Some(tone.filter(|_| is_agreed)));
                }
                Change::Prompt(_) => {}
            }
        }
        all
    }

    /// The texts that stand in place of the source's prompt, the one in force last.
    pub fn prompts(&self) -> Vec<&'a str> {
        let prompts = self.versions.iter().copied().filter(|version| version.prompt().is_some());
        self.standing(prompts.collect()).iter().filter_map(Version::prompt).dedup().collect()
    }

    /// How many edits find no place in `phones` because the source changed. Those that an annotator's own correction
    /// of the prompt left behind do not count.
    pub fn unplaced(&self, phones: &PhoneSequence) -> usize {
        let since_prompt = self.versions.iter().rev().take_while(|version| version.prompt().is_none());
        since_prompt.filter(|version| version.edit.position(phones).is_none()).count()
    }

    /// In order of position.
    pub fn independent_judgements(&self, phones: &PhoneSequence) -> Vec<IndependentlyJudged<'a>> {
        let judgements = self.placed(phones).filter(|(_, version)| version.edit.change.is_judgement());
        let items = judgements.map(|(position, version)| ((position, version.is_tone()), version)).into_group_map();
        let items = items
            .into_iter()
            .sorted_by_key(|(item, _)| *item)
            .map(|((position, _), versions)| IndependentlyJudged { position, raters: self.raters(&versions) });
        items.filter(|item| item.raters.len() > 1).collect()
    }

    /// Leaves out what everybody had before they began, and what was said in the knowledge of another rating.
    fn raters(&self, versions: &[Version<'a>]) -> Vec<(String, Vec<&'a Change>)> {
        let parallel = versions.iter().filter(|a| versions.iter().any(|b| self.are_independent(a, b))).collect_vec();
        let is_swayed = |a: &Version| {
            parallel.iter().any(|b| self.author(a) != self.author(b) && self.history.knew(a.entry, b.entry))
        };
        let by_name = parallel.iter().copied().filter(|it| !is_swayed(it)).into_group_map_by(|it| self.author(it));
        let mut raters = Vec::new();
        for (name, own) in by_name.into_iter().sorted_by_key(|(name, _)| *name) {
            // Two people may have worked under one login name, each in a copy.
            let is_shared = own.iter().tuple_combinations().any(|(a, b)| self.are_independent(a, b));
            let copies = own.into_iter().into_group_map_by(|it| is_shared.then(|| self.history.chain(it.entry)));
            for (number, (_, copy)) in (1..).zip(copies.into_iter().sorted_by_key(|(chain, _)| *chain)) {
                let name = if number == 1 { name.to_owned() } else { format!("{name} ({number})") };
                raters.push((name, copy.iter().map(|it| &it.edit.change).collect()));
            }
        }
        raters
    }
}

impl<'a> Version<'a> {
    fn is_tone(&self) -> bool {
        matches!(self.edit.change, Change::Tone(_))
    }

    fn label(&self) -> Option<Option<Label>> {
        if let Change::Label(label) = self.edit.change { Some(label) } else { None }
    }

    fn note(&self) -> Option<&'a str> {
        if let Change::Note(note) = &self.edit.change
            && !note.is_empty()
        {
            Some(note)
        } else {
            None
        }
    }

    fn prompt(&self) -> Option<&'a str> {
        if let Change::Prompt(text) = &self.edit.change { Some(text) } else { None }
    }
}

fn shifted(span: Span, milliseconds: i64) -> Span {
    let shift = |seconds: f64| (seconds + milliseconds as f64 / 1000.0).max(0.0);
    Span { start: shift(span.start), end: shift(span.end) }
}
