//! One person at work on a project. Every edit is in the journal before the view shows it.

use std::sync::Arc;

use super::{BoundaryDraft, ProjectView};
use crate::corpus::{Label, Span};
use crate::error::Fault;
use crate::phonology::PhoneId;
use crate::project::{Change, Edit, Entry, Journal, PhoneSequence, Project};
use crate::{Error, Result};

pub struct EditSession {
    pub view: ProjectView,
    pub by: String,
    journal: Journal,
    revision: u64,
    is_reshaped: bool,
}

impl EditSession {
    /// Starts with a view that has no acoustic scores, which is quick to read.
    pub fn open(project: &Project, by: &str) -> Result<Self> {
        let (view, journal) = ProjectView::without_scores(project)?;
        let is_reshaped = view.awaits_rescore;
        Ok(Self { view, by: by.to_owned(), journal, revision: 0, is_reshaped })
    }

    /// Takes a newer view and returns the old one. [`Self::refresh`] adds the edits that were made meanwhile.
    pub fn replace(&mut self, view: ProjectView) -> ProjectView {
        self.revision += 1;
        std::mem::replace(&mut self.view, view)
    }

    /// Rises whenever the view changes.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Whether a prompt or boundary changed since the last call, so that the view needs rescoring and reloading.
    pub fn take_reshaped(&mut self) -> bool {
        std::mem::take(&mut self.is_reshaped)
    }

    /// Takes in all entries that the view lacks, other workbenches' included.
    pub fn refresh(&mut self) -> Result<()> {
        self.journal.refresh()?;
        if self.view.applied < self.journal.len() {
            self.is_reshaped |= Arc::make_mut(&mut self.view.table).update(&self.journal);
            self.view.applied = self.journal.len();
            self.revision += 1;
        }
        Ok(())
    }

    /// Records changes to rows of one utterance as one step.
    fn record(&mut self, changes: Vec<(usize, Change)>) -> Result<()> {
        let Some(&(first, _)) = changes.first() else { return Ok(()) };
        let (table, utterance) = (&self.view.table, self.view.table.utterance(first));
        let phones = PhoneSequence::of_prompt(self.view.pack(), &utterance.prompt);
        let edit = |(row, change)| Edit::new(utterance, &phones, table.position(row), change);
        let edits = changes.into_iter().map(edit).collect();
        self.journal.append(&self.by, edits)?;
        self.refresh()
    }

    /// A phone that is not incorrect has no other phone heard in its place.
    pub fn label(&mut self, row: usize, label: Option<Label>) -> Result<()> {
        let mut changes = vec![(row, Change::Label(label))];
        let is_disputed = self.view.table.disputes(row).any(|(_, change)| matches!(change, Change::Heard(_)));
        let is_heard = self.view.table.rows.heard[row].is_some() || is_disputed;
        if label == Some(Label::Correct) && is_heard {
            changes.push((row, Change::Heard(None)));
        }
        self.record(changes)
    }

    /// Hearing another phone makes the row incorrect, and hearing its own makes it correct.
    pub fn hear(&mut self, row: usize, heard: Option<PhoneId>) -> Result<()> {
        let pack = self.view.pack();
        match heard {
            Some(phone) if pack.same_sound(phone, self.view.table.rows.phone[row]) => {
                self.label(row, Some(Label::Correct))
            }
            Some(phone) => {
                let heard = Change::Heard(Some(pack.phone(phone).name.clone()));
                self.record(vec![(row, Change::Label(Some(Label::Incorrect))), (row, heard)])
            }
            None => self.record(vec![(row, Change::Heard(None))]),
        }
    }

    /// `digit` is as typed. An empty one removes the heard tone.
    pub fn hear_tone(&mut self, row: usize, digit: &str) -> Result<()> {
        let tone = digit.parse().ok().filter(|&tone| self.view.pack().tone(tone).is_some());
        if tone.is_none() && !digit.is_empty() {
            return Err(Fault::new(format!("\"{digit}\" is not a tone")).fix("type 1, 2, 3, 4 or 5").into());
        }
        self.record(vec![(row, Change::Tone(tone))])
    }

    pub fn note(&mut self, row: usize, text: &str) -> Result<()> {
        if text.trim() == self.view.table.note(row) {
            return Ok(());
        }
        self.record(vec![(row, Change::Note(text.trim().to_owned()))])
    }

    pub fn move_boundaries(&mut self, draft: &BoundaryDraft) -> Result<()> {
        let tidy = |seconds: f64| (seconds * 1e4).round() / 1e4;
        let change = |span: Span| Change::Span(Some(Span { start: tidy(span.start), end: tidy(span.end) }));
        self.record(draft.changes(&self.view.table).into_iter().map(|(row, span)| (row, change(span))).collect())
    }

    /// The prompt as it reads now.
    pub fn prompt(&self, row: usize) -> &str {
        &self.view.table.corpus().utterance(self.view.table.index(row)).prompt.text
    }

    pub fn fix_prompt(&mut self, row: usize, text: &str) -> Result<()> {
        let text = text.trim();
        if text == self.prompt(row).trim() {
            return Ok(());
        }
        if self.view.project.read_prompt(text)?.phones().next().is_none() {
            return Err(Fault::new("a prompt needs at least one word").into());
        }
        self.journal.append(&self.by, vec![Edit::prompt(self.view.table.utterance(row), text)])?;
        self.refresh()
    }

    /// Takes back this person's last step, and returns it.
    pub fn undo(&mut self) -> Result<Entry> {
        let step = self.journal.undo(&self.by)?;
        self.refresh()?;
        step.ok_or_else(|| Error::unavailable(format!("{} has nothing to undo.", self.by)))
    }

    pub fn redo(&mut self) -> Result<Entry> {
        let step = self.journal.redo(&self.by)?;
        self.refresh()?;
        step.ok_or_else(|| Error::unavailable(format!("{} has nothing to redo.", self.by)))
    }

    /// The row that a step is about; `None` if its utterance is gone.
    pub fn row_of(&self, step: &Entry) -> Option<usize> {
        let (table, edit) = (&self.view.table, step.edits().first()?);
        let first = table.rows_of(table.corpus().index_of(&edit.identity())?)?.start;
        let phones = PhoneSequence::of_prompt(self.view.pack(), &table.utterance(first).prompt);
        Some(first + edit.position(&phones).unwrap_or(0))
    }
}
