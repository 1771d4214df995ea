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
    /// Cleared while annotators differ, as is the tone.
    pub heard: Option<Option<String>>,
    /// The same for every phone of a unit.
    pub tone: Option<Option<Tone>>,
    /// Where annotators differ, the later one stands.
    pub span: Option<Option<Span>>,
    pub note: String,
    /// The labels that nobody has replaced: one, or several after a merge.
    pub votes: Vec<Vote>,
    /// Who set what, in the other fields on which annotators differ. A tone's is listed on its unit's first phone.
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
    /// Whether annotators differ on the label, the heard phone or the heard tone.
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
    edit: &'a Edit,
    /// From [`super::identity::Match`].
    shift: i64,
}

/// The edits in force on one utterance, oldest first.
pub struct Revision<'a> {
    history: &'a History,
    versions: Vec<Version<'a>>,
}

/// A phone's position, and which of its fields is meant.
type Cell = (usize, Discriminant<Change>);

impl<'a> Revision<'a> {
    /// Each edit comes with the shift of its times.
    pub fn new(history: &'a History, edits: impl Iterator<Item = (EditNumber, i64)>) -> Self {
        let in_force = edits.filter(|&(number, _)| !history.is_undone(number)).sorted();
        let versions = in_force.map(|(number, shift)| Version { entry: number.0, edit: history.edit(number), shift });
        Self { history, versions: versions.collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.versions.is_empty()
    }

    fn by_cell(&self, phones: &PhoneSequence) -> HashMap<Cell, Vec<Version<'a>>> {
        let placed = self.versions.iter().filter_map(|&version| {
            let (position, change) = (version.edit.position(phones)?, &version.edit.change);
            let position =
                if matches!(change, Change::Tone(_)) { phones.unit_around(position).start } else { position };
            Some(((position, discriminant(change)), version))
        });
        placed.into_group_map()
    }

    /// The versions that no later author had seen, in order of time.
    fn standing(&self, versions: Vec<Version<'a>>) -> Vec<Version<'a>> {
        let mut standing: Vec<Version> = Vec::new();
        for version in versions {
            standing.retain(|earlier| !self.history.saw(version.entry, earlier.entry));
            standing.push(version);
        }
        standing.sort_by_key(|version| self.history.entry(version.entry).order());
        standing
    }

    /// One for each of `phones`.
    pub fn phone_edits(&self, phones: &PhoneSequence) -> Vec<PhoneEdits> {
        let mut all = vec![PhoneEdits::default(); phones.len()];
        for ((position, _), versions) in self.by_cell(phones).into_iter().sorted_by_key(|(_, it)| it[0].entry) {
            let count = versions.len();
            let standing = self.standing(versions);
            let Some(last) = standing.last() else { continue };
            let is_agreed = standing.iter().map(|it| &it.edit.change).all_equal();
            let entry = |version: &Version| self.history.entry(version.entry);
            let phone = &mut all[position];
            if !is_agreed && !matches!(last.edit.change, Change::Label(_) | Change::Note(_)) {
                phone.disputes.extend(standing.iter().map(|it| (entry(it).by.clone(), it.edit.change.clone())));
            }
            match &last.edit.change {
                Change::Label(label) => {
                    phone.label = Some(if is_agreed { *label } else { Some(Label::Unsure) });
                    let vote =
                        |it: &Version| Some(Vote { by: entry(it).by.clone(), at: entry(it).at, label: it.label()? });
                    (phone.votes, phone.labellings) = (standing.iter().filter_map(vote).collect(), count);
                }
                Change::Heard(heard) => phone.heard = Some(heard.clone().filter(|_| is_agreed)),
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

    /// For each phone that two people labelled without seeing each other's work, their last such labels.
    /// One of the two comes from `other`, which has been merged into this history.
    pub fn independent_labels(&self, phones: &PhoneSequence, other: &History) -> Vec<(Label, Label)> {
        let pair = |(later, earlier): (&Version, &Version)| {
            let [first, second] = [earlier, later].map(|version| self.history.entry(version.entry));
            let labels = (earlier.label()??, later.label()??);
            let is_independent = !self.history.saw(later.entry, earlier.entry) && other.has(second);
            // Each person stays on one side of the table, whichever journal had their label first.
            is_independent.then_some(if first.by > second.by { (labels.1, labels.0) } else { labels })
        };
        let cells = self.by_cell(phones).into_iter().sorted_by_key(|((position, _), _)| *position);
        cells.filter_map(|(_, versions)| versions.iter().rev().tuple_combinations().find_map(pair)).collect()
    }
}

impl<'a> Version<'a> {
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
