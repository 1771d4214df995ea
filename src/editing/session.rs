//! One person at work on a project. Every edit is in the journal before the view shows it.

use std::sync::Arc;

use super::{BoundaryDraft, ListedFinding, Mistake, ProjectView, Review};
use crate::corpus::{ErrorKind, Label, Span};
use crate::error::Fault;
use crate::phonology::Tone;
use crate::project::journal::entry::read_inserted;
use crate::project::{Change, Edit, Entry, Journal, PhoneSequence, Project};
use crate::{Error, Result};

/// Where a sound was added, seen from a phone of the prompt.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Side {
    Before,
    After,
}

pub struct EditSession {
    pub view: ProjectView,
    pub by: String,
    /// Whether other people's judgements are hidden.
    is_blind: bool,
    journal: Journal,
    revision: u64,
    is_reshaped: bool,
}

impl EditSession {
    /// Starts with a view that has no acoustic scores, which is quick to read.
    pub fn open(project: &Project, by: &str) -> Result<Self> {
        let (view, journal) = ProjectView::without_scores(project)?;
        let is_reshaped = view.awaits_rescore;
        Ok(Self { view, by: by.to_owned(), is_blind: false, journal, revision: 0, is_reshaped })
    }

    /// The annotator, while they are shown only their own judgements.
    pub fn blind(&self) -> Option<&str> {
        self.is_blind.then_some(&self.by)
    }

    pub fn set_blind(&mut self, is_blind: bool) {
        self.is_blind = is_blind;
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
        self.journal.append_as(&self.by, self.is_blind, edits)?;
        self.refresh()
    }

    pub fn label(&mut self, row: usize, label: Option<Label>) -> Result<()> {
        self.record(self.labelling(row, label))
    }

    /// A phone that is correct or unlabelled has no heard phone and no kind of error.
    fn labelling(&self, row: usize, label: Option<Label>) -> Vec<(usize, Change)> {
        let (table, mut changes) = (&self.view.table, vec![Change::Label(label)]);
        let now = table.judgement(row, None);
        let is_disputed = table.disputes(row).any(|(_, it)| matches!(it, Change::Heard(_) | Change::Error(_)));
        if matches!(label, Some(Label::Correct) | None) && (now.heard.is_some() || now.error.is_some() || is_disputed) {
            changes.extend([Change::Heard(None), Change::Error(None)]);
        }
        changes.into_iter().map(|change| (row, change)).collect()
    }

    /// Labels the row incorrect, unless the phone that was heard is its own. Both the phone and the kind are always
    /// set, so that any other mistake in a merged journal conflicts with this one.
    pub fn mark(&mut self, row: usize, mistake: Mistake) -> Result<()> {
        let pack = self.view.pack();
        let (heard, kind) = match mistake {
            Mistake::Substitution(phone) if pack.same_sound(phone, self.view.table.rows.phone[row]) => {
                return self.label(row, Some(Label::Correct));
            }
            Mistake::Substitution(phone) => (Some(pack.phone(phone).name.clone()), ErrorKind::Substitution),
            Mistake::Deletion => (None, ErrorKind::Deletion),
            Mistake::Distortion => (None, ErrorKind::Distortion),
        };
        let changes = [Change::Label(Some(Label::Incorrect)), Change::Heard(heard), Change::Error(Some(kind))];
        self.record(changes.map(|change| (row, change)).into())
    }

    /// Removes the heard phone and the kind of error, and leaves the label.
    pub fn unmark(&mut self, row: usize) -> Result<()> {
        self.record(vec![(row, Change::Heard(None)), (row, Change::Error(None))])
    }

    /// `phones` are as typed. None removes the insertion. The row's own label stays.
    pub fn insert(&mut self, row: usize, side: Side, phones: &str) -> Result<()> {
        let phones = Some(read_inserted(self.view.pack(), phones)?).filter(|phones| !phones.is_empty());
        let change = if side == Side::Before { Change::InsertedBefore } else { Change::InsertedAfter };
        self.record(vec![(row, change(phones))])
    }

    pub fn hear_tone(&mut self, row: usize, tone: Option<Tone>) -> Result<()> {
        self.record(vec![(row, Change::Tone(tone))])
    }

    /// Calls all that is still open in the row's utterance correct, in one step. Returns how many phones and tones.
    pub fn confirm_rest(&mut self, row: usize) -> Result<(usize, usize)> {
        let (table, blind) = (&self.view.table, self.blind());
        let phones: Vec<_> = table.utterance_rows(row).filter(|&row| table.label(row, blind).is_none()).collect();
        let is_tone_open = |&row: &usize| table.unit_rows(row).start == row && table.is_tone_open(row, blind);
        let tones: Vec<_> = table.utterance_rows(row).filter(is_tone_open).collect();
        let labels = phones.iter().flat_map(|&row| self.labelling(row, Some(Label::Correct)));
        self.record(labels.chain(tones.iter().map(|&row| (row, Change::Tone(table.tone(row))))).collect())?;
        Ok((phones.len(), tones.len()))
    }

    /// Confirms or dismisses findings, in one step.
    pub fn judge(&mut self, review: &Review, findings: &[ListedFinding], is_confirmed: bool) -> Result<()> {
        let mut edits = Vec::new();
        for &finding in findings {
            edits.extend(review.edits(self.view.table.corpus(), finding, is_confirmed)?);
        }
        if !edits.is_empty() {
            self.journal.append(&self.by, edits)?;
        }
        self.refresh()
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
