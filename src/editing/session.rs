//! One person at work on a project. Every edit is in the journal before the view shows it.

use std::sync::Arc;

use super::ProjectView;
use crate::Result;
use crate::corpus::{Label, Span};
use crate::error::Fault;
use crate::phonology::{PhoneId, Tone};
use crate::project::{Change, Edit, Entry, Journal, PhoneSequence, Project};

/// Seconds: one frame of the encoder.
pub const MIN_PHONE_SECONDS: f64 = 0.02;
/// Boundaries nearer than this, in seconds, are one boundary.
const TOUCHING: f64 = 0.002;

pub struct EditSession {
    pub view: ProjectView,
    pub by: String,
    journal: Journal,
    /// Journal entries that the view shows.
    applied: usize,
    revision: u64,
    is_reshaped: bool,
}

impl EditSession {
    /// Starts with the [outline](ProjectView::outline) of the project.
    pub fn open(project: &Project, by: &str) -> Result<Self> {
        let journal = project.journal()?;
        let view = ProjectView::outline(project, &journal)?;
        let is_reshaped = view.awaits_rescore;
        Ok(Self { view, by: by.to_owned(), applied: journal.len(), journal, revision: 0, is_reshaped })
    }

    /// Reads the [whole](ProjectView::whole) project, for [`Self::replace`]; the number is of the entries applied.
    pub fn reload(project: &Project) -> Result<(ProjectView, usize)> {
        let journal = project.journal()?;
        Ok((ProjectView::whole(project, &journal)?, journal.len()))
    }

    /// Takes a newer view, lays the edits made meanwhile over it, and returns the old one.
    pub fn replace(&mut self, (view, applied): (ProjectView, usize)) -> Result<ProjectView> {
        let old = std::mem::replace(&mut self.view, view);
        self.applied = applied;
        self.revision += 1;
        self.refresh()?;

        Ok(old)
    }

    /// Rises whenever the view changes.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Whether a prompt or boundary changed since the last call, so that the view needs rescoring and rereading.
    pub fn take_reshaped(&mut self) -> bool {
        std::mem::take(&mut self.is_reshaped)
    }

    /// Takes in all entries that the view lacks, other workbenches' included.
    pub fn refresh(&mut self) -> Result<()> {
        self.journal.refresh()?;
        if self.applied < self.journal.len() {
            self.is_reshaped |= Arc::make_mut(&mut self.view.table).update(&self.journal);
            self.applied = self.journal.len();
            self.revision += 1;
        }
        Ok(())
    }

    /// Records changes to rows of one utterance as one step.
    fn record(&mut self, changes: Vec<(usize, Change)>) -> Result<()> {
        let Some(&(first, _)) = changes.first() else { return Ok(()) };
        let (table, utterance) = (&self.view.table, self.view.table.shown(first));
        let phones = PhoneSequence::of_prompt(self.view.pack(), &utterance.prompt);
        let edit = |(row, change)| Edit::new(utterance, &phones, table.position(row), change);
        let edits = changes.into_iter().map(edit).collect();
        self.journal.append(&self.by, edits)?;
        self.refresh()
    }

    /// A phone that is not incorrect has no other phone heard in its place.
    pub fn label(&mut self, row: usize, label: Option<Label>) -> Result<()> {
        let mut changes = vec![(row, Change::Label(label))];
        let disputes = self.view.table.phone_edits(row).into_iter().flat_map(|edits| &edits.disputes);
        let is_heard = self.view.table.rows.heard[row].is_some()
            || disputes.into_iter().any(|it| matches!(it.1, Change::Heard(_)));
        if label == Some(Label::Correct) && is_heard {
            changes.push((row, Change::Heard(None)));
        }
        self.record(changes)
    }

    /// UtteranceScores another phone makes the row incorrect, and hearing its own makes it correct.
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

    pub fn hear_tone(&mut self, row: usize, tone: Option<Tone>) -> Result<()> {
        self.record(vec![(row, Change::Tone(tone))])
    }

    pub fn note(&mut self, row: usize, text: &str) -> Result<()> {
        self.record(vec![(row, Change::Note(text.trim().to_owned()))])
    }

    /// The nearest phones before and after that have a place in the sound.
    fn neighbours(&self, row: usize) -> [Option<(usize, Span)>; 2] {
        let table = &self.view.table;
        let (all, placed) = (table.utterance_rows(row), |other| Some((other, table.span(other)?)));
        [(all.start..row).rev().find_map(placed), (row + 1..all.end).find_map(placed)]
    }

    /// How far the row's boundaries can move, in a recording of `seconds`, before a neighbour would vanish.
    pub fn room(&self, row: usize, seconds: f64) -> Span {
        let [before, after] = self.neighbours(row);
        Span {
            start: before.map_or(0.0, |(_, span)| (span.start + MIN_PHONE_SECONDS).min(span.end)),
            end: after.map_or(seconds, |(_, span)| (span.end - MIN_PHONE_SECONDS).max(span.start)),
        }
    }

    /// The spans that change if the row gets `span`: its own, and those of neighbours that it touches.
    pub fn spans_after_move(&self, row: usize, span: Span) -> Vec<(usize, Span)> {
        let ([before, after], old) = (self.neighbours(row), self.view.table.span(row).unwrap_or(span));
        let before = before.filter(|(_, it)| it.end + TOUCHING > old.start.min(span.start));
        let after = after.filter(|(_, it)| it.start - TOUCHING < old.end.max(span.end));
        let before = before.map(|(row, it)| (row, Span { end: span.start, ..it }));
        let after = after.map(|(row, it)| (row, Span { start: span.end, ..it }));
        let is_moved = |&(row, new): &(usize, Span)| {
            let apart = |old: Span| (old.start - new.start).abs().max((old.end - new.end).abs());
            self.view.table.span(row).is_none_or(|old| apart(old) > TOUCHING)
        };
        [before, Some((row, span)), after].into_iter().flatten().filter(is_moved).collect()
    }

    pub fn move_boundaries(&mut self, row: usize, span: Span) -> Result<()> {
        let tidy = |seconds: f64| (seconds * 1e4).round() / 1e4;
        let change = |span: Span| Change::Span(Some(Span { start: tidy(span.start), end: tidy(span.end) }));
        self.record(self.spans_after_move(row, span).into_iter().map(|(row, span)| (row, change(span))).collect())
    }

    /// The prompt as it reads now.
    pub fn prompt(&self, row: usize) -> Result<&str> {
        Ok(&self.view.table.corpus().utterance(self.view.table.index(row)).prompt.text)
    }

    pub fn fix_prompt(&mut self, row: usize, text: &str) -> Result<()> {
        let text = text.trim();
        if text == self.prompt(row)?.trim() {
            return Ok(());
        }
        if self.view.project.read_prompt(text)?.phones().next().is_none() {
            return Err(Fault::new("a prompt needs at least one word").into());
        }
        self.journal.append(&self.by, vec![Edit::prompt(self.view.table.shown(row), text)])?;
        self.refresh()
    }

    /// Undoes this person's last step, or redoes one. Returns it, with the row that it is about.
    pub fn undo_or_redo(&mut self, is_undo: bool) -> Result<Option<(Entry, Option<usize>)>> {
        let step = if is_undo { self.journal.undo(&self.by)? } else { self.journal.redo(&self.by)? };
        self.refresh()?;
        let table = &self.view.table;
        let row = |edit: &Edit| {
            let first = table.rows_of(table.corpus().index_of(&edit.identity())?)?.start;
            let phones = PhoneSequence::of_prompt(self.view.pack(), &table.shown(first).prompt);
            Some(first + edit.position(&phones).unwrap_or(0))
        };
        Ok(step.map(|step| {
            let row = step.edits().first().and_then(row);
            (step, row)
        }))
    }
}
