//! What the edits in force say about each phone of an utterance.

use std::collections::HashMap;
use std::mem::{Discriminant, discriminant};

use itertools::Itertools;
use jiff::Timestamp;

use crate::corpus::{Label, Span};
use crate::phonology::Tone;
use crate::project::{Change, History, PhoneSequence};

/// The outer `None` of a field leaves the source's value; the inner one clears it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct PhoneEdits {
    /// Unsure while annotators conflict, which keeps the segment out of training and results.
    pub label: Option<Option<Label>>,
    pub heard: Option<Option<String>>,
    /// The same for every phone of a unit.
    pub tone: Option<Option<Tone>>,
    pub span: Option<Option<Span>>,
    pub note: String,
    /// The labels that nobody has replaced: one, or several after a merge.
    pub votes: Vec<Vote>,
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
    pub fn is_conflict(&self) -> bool {
        !self.votes.iter().map(|opinion| opinion.label).all_equal()
    }
}

/// Changes to one field of one phone with their entries' numbers, oldest first.
type Versions<'a> = Vec<(usize, &'a Change)>;

impl History {
    fn versions(
        &self,
        utterance: &str,
        reading: &PhoneSequence,
    ) -> HashMap<(usize, Discriminant<Change>), Versions<'_>> {
        let placed = self.edits(utterance).filter_map(|(entry, edit)| {
            let position = edit.position(reading)?;
            let is_tone = matches!(edit.change, Change::Tone(_));
            let position = if is_tone { reading.unit_around(position).start } else { position };
            Some(((position, discriminant(&edit.change)), (entry, &edit.change)))
        });
        placed.into_group_map()
    }

    /// The versions that no later author had seen, in order of time.
    fn standing<'a>(&self, versions: Versions<'a>) -> Versions<'a> {
        let mut standing = Versions::new();
        for version in versions {
            standing.retain(|&(earlier, _)| !self.saw(version.0, earlier));
            standing.push(version);
        }
        standing.sort_by_key(|&(entry, _)| (self.entry(entry).at, &self.entry(entry).id));
        standing
    }

    /// One for each phone of `reading`.
    pub fn amendments(&self, utterance: &str, reading: &PhoneSequence) -> Vec<PhoneEdits> {
        let mut amendments = vec![PhoneEdits::default(); reading.phones()];
        for ((position, _), versions) in self.versions(utterance, reading) {
            amendments[position].labellings += versions.iter().filter(|it| matches!(it.1, Change::Label(_))).count();
            for (entry, change) in self.standing(versions) {
                let amendment = &mut amendments[position];
                match change {
                    Change::Label(label) => {
                        let entry = self.entry(entry);
                        amendment.votes.push(Vote { by: entry.by.clone(), at: entry.at, label: *label });
                        amendment.label = Some(if amendment.is_conflict() { Some(Label::Unsure) } else { *label });
                    }
                    Change::Heard(phone) => amendment.heard = Some(phone.clone()),
                    Change::Span(span) => amendment.span = Some(*span),
                    Change::Note(note) => {
                        amendment.note = [&amendment.note, note].iter().filter(|note| !note.is_empty()).join(" / ");
                    }
                    Change::Tone(tone) => {
                        amendments[reading.unit_around(position)].iter_mut().for_each(|it| it.tone = Some(*tone));
                    }
                    Change::Prompt(_) => {}
                }
            }
        }
        amendments
    }

    /// How many edits find no phone because the source changed. `reading` is `None` if the utterance is gone.
    pub fn resting(&self, utterance: &str, reading: Option<&PhoneSequence>) -> usize {
        match reading {
            Some(_) if self.prompt(utterance).is_some() => 0,
            Some(reading) => self.edits(utterance).filter(|(_, edit)| edit.position(reading).is_none()).count(),
            None => self.edits(utterance).count(),
        }
    }

    /// The text that replaces the source's prompt, if any.
    pub fn prompt(&self, utterance: &str) -> Option<&str> {
        let changes = self.edits(utterance).map(|(entry, edit)| (entry, &edit.change));
        match self.standing(changes.filter(|(_, change)| matches!(change, Change::Prompt(_))).collect()).pop()? {
            (_, Change::Prompt(text)) => Some(text),
            _ => None,
        }
    }

    /// For each phone that two people labelled without seeing each other's work, their last such labels.
    /// One of the two comes from `other`, which has been merged into this history.
    pub fn independent_labels(&self, utterance: &str, reading: &PhoneSequence, other: &History) -> Vec<(Label, Label)> {
        let by_position = self.versions(utterance, reading).into_iter().sorted_by_key(|((position, _), _)| *position);
        let pairs = by_position.filter_map(|(_, versions)| {
            versions.iter().rev().tuple_combinations().find_map(|(&(second, theirs), &(first, ours))| {
                let (Change::Label(Some(ours)), Change::Label(Some(theirs))) = (ours, theirs) else { return None };
                let is_pair = !self.saw(second, first) && other.has(self.entry(second));
                // Each person stays on one side of the table, whichever journal had their label first.
                let is_swapped = self.entry(first).by > self.entry(second).by;
                is_pair.then_some(if is_swapped { (*theirs, *ours) } else { (*ours, *theirs) })
            })
        });
        pairs.collect()
    }
}
