//! The keys that write to the journal.

use itertools::Itertools;

use crate::corpus::Label;
use crate::editing::Verdicts;
use crate::error::Fault;
use crate::project::Change;
use crate::tui::cursor::Motion;
use crate::tui::{Tab, Workbench};
use crate::{Error, Result};

impl Workbench {
    pub(in crate::tui) fn name_row(&self, row: usize) -> String {
        let table = &self.view().table;
        format!("{} in {} ({})", self.view().phone_name(row), table.word(row), table.utterance(row))
    }

    pub(super) fn label(&mut self, label: Option<Label>) -> Result<()> {
        let row = self.row()?;
        self.session.label(row, label)?;
        let state = &mut self.segments;
        let is_last = state.aside.is_none() && state.cursor.index + 1 == state.rows.len();
        if label.is_some() {
            state.go(Motion::Lines(state.aside.is_none().into()));
        }
        let end = if is_last { " That was the last in this list." } else { "" };
        self.say(format!(
            "Saved: {} is {}. u undoes.{end}",
            self.name_row(row),
            label.map_or("unlabelled", Label::name)
        ))
    }

    pub(in crate::tui) fn suggesting(&self) -> Result<&Verdicts> {
        self.verdicts().ok_or_else(|| match self.options.is_blind {
            true => Error::unavailable("Suggestions are hidden. B shows them."),
            false => Error::unavailable("There are no detectors yet. T trains them."),
        })
    }

    pub(super) fn accept(&mut self) -> Result<()> {
        let verdict = self.suggesting()?.verdict(self.row()?);
        self.label(Some(
            verdict.ok_or_else(|| Error::unavailable("This segment has no verdict yet. T trains the detectors."))?,
        ))
    }

    pub(super) fn ask_heard(&mut self) -> Result<()> {
        let (row, pack) = (self.row()?, self.view().pack());
        let usual =
            pack.confusions(self.view().table.rows.phone[row]).into_iter().map(|it| &pack.phone(it).name).join(" ");
        let usual = if usual.is_empty() { usual } else { format!("Often: {usual}. ") };
        let guide = format!("{usual}Another phone labels it incorrect; nothing removes the heard phone.");
        self.ask(&format!("Heard in place of {}", self.name_row(row)), "", &guide, |it, name| {
            let (row, pack) = (it.row()?, it.view().pack());
            let heard = (!name.is_empty()).then(|| pack.read_phone(name)).transpose()?;
            it.session.hear(row, heard)?;
            it.say("Saved.")
        })
    }

    pub(super) fn ask_tone(&mut self) -> Result<()> {
        let row = self.row()?;
        let expected = self.view().table.tone(row).ok_or_else(|| Error::unavailable("This word has no tone."))?;
        let title = format!("Tone heard in {}, where {expected} is expected", self.view().table.word(row));
        self.ask(&title, "", "1 to 4, or 5 for the neutral tone; nothing removes the heard tone.", |it, digit| {
            let tone = digit.parse().ok().filter(|tone| it.view().pack().tone(*tone).is_some());
            if tone.is_none() && !digit.is_empty() {
                return Err(Fault::new(format!("\"{digit}\" is not a tone")).fix("type 1, 2, 3, 4 or 5").into());
            }
            it.session.hear_tone(it.row()?, tone)?;
            it.say("Saved.")
        })
    }

    pub(super) fn ask_note(&mut self) -> Result<()> {
        let row = self.row()?;
        let note = self.view().table.note(row).to_owned();
        self.ask(&format!("Note on {}", self.name_row(row)), &note, "", |it, note| {
            it.session.note(it.row()?, note)?;
            it.say("Saved.")
        })
    }

    pub(super) fn ask_prompt(&mut self) -> Result<()> {
        let row = self.row()?;
        let (title, prompt) =
            (format!("Prompt of {}", self.view().table.utterance(row)), self.session.prompt(row)?.to_owned());
        let guide = "Words that stay keep their labels. The utterance is aligned and scored again.";
        self.ask(&title, &prompt, guide, |it, text| {
            it.session.fix_prompt(it.row()?, text)?;
            it.say("Saved.")
        })
    }

    pub(in crate::tui) fn undo_or_redo(&mut self, is_undo: bool) -> Result<()> {
        if is_undo && self.tab == Tab::Trees && self.undo_setting()? {
            return Ok(());
        }
        let Some((step, row)) = self.session.undo_or_redo(is_undo)? else {
            return self.say(format!("{} has nothing to {}.", self.session.by, if is_undo { "undo" } else { "redo" }));
        };
        let what = match step.edits() {
            [first, rest @ ..] if rest.len() < 3 => match &first.change {
                Change::Label(label) => format!("the label {}", label.map_or("removal", Label::name)),
                Change::Heard(_) => "the heard phone".to_owned(),
                Change::Tone(_) => "the heard tone".to_owned(),
                Change::Note(_) => "the note".to_owned(),
                Change::Span(_) => "the boundary".to_owned(),
                Change::Prompt(_) => "the prompt".to_owned(),
            },
            edits => format!("{} edits, the first", edits.len()),
        };
        let place = row.map_or("an utterance that is gone".to_owned(), |row| self.name_row(row));
        row.into_iter().for_each(|row| self.segments.look_at(row));
        self.say(format!("{} {what} at {place}.", if is_undo { "Undid" } else { "Redid" }))
    }
}
