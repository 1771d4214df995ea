//! The workbench's state, and what each event does to it.

use std::time::{Duration, Instant};

use crossterm::event::{Event, KeyCode, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;

use super::canvas::Click;
use super::cursor::Motion;
use super::jobs::{Jobs, Lane};
use super::keys::{self, Binding};
use super::popup::Popup;
use super::{compare, segments, style, trees};
use crate::editing::{EditSession, ProjectView};
use crate::project::{self, Project};
use crate::{Error, Result};

/// How long a cancelled job gets to tidy up when the workbench closes.
const CLOSING: Duration = Duration::from_millis(200);

#[derive(Debug, Clone)]
pub struct Options {
    /// Signs the edits.
    pub annotator: String,
    /// Starts without the detectors' suggestions and other people's labels.
    pub is_blind: bool,
    pub has_colour: bool,
    /// A command that plays the WAV file named after it; without one, the usual players are tried.
    pub player: Option<String>,
}

impl Options {
    /// Reads `ARTICULA_ANNOTATOR`, `ARTICULA_PLAYER` and `NO_COLOR`.
    pub fn from_environment() -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
        Self {
            annotator: project::annotator(None),
            is_blind: false,
            has_colour: variable("NO_COLOR").is_none(),
            player: variable("ARTICULA_PLAYER"),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Tab {
    Segments,
    Trees,
    Compare,
}

impl Tab {
    pub const ALL: [Self; 3] = [Self::Segments, Self::Trees, Self::Compare];

    pub fn after(self, steps: usize) -> Self {
        Self::ALL[(self as usize + steps) % Self::ALL.len()]
    }

    pub fn keys(self) -> &'static [Binding] {
        match self {
            Self::Segments => segments::KEYS,
            Self::Trees => trees::KEYS,
            Self::Compare => compare::KEYS,
        }
    }
}

pub struct Workbench {
    pub(super) session: EditSession,
    pub(super) options: Options,
    pub(super) tab: Tab,
    pub(super) segments: segments::State,
    pub(super) trees: trees::State,
    pub(super) compare: compare::State,
    pub(super) popup: Option<Popup>,
    pub(super) jobs: Jobs,
    pub(super) message: Option<(String, Style)>,
    pub(super) targets: Vec<(Rect, Click)>,
    /// Of the screen, when it was last drawn.
    pub(super) height: u16,
    /// No key has been pressed yet.
    pub(super) is_untouched: bool,
    is_closed: bool,
}

impl Workbench {
    /// Reads enough for a first screen, and the rest in the background.
    pub fn new(project: &Project, options: Options) -> Result<Self> {
        let mut session = EditSession::open(project, &options.annotator)?;
        session.set_blind(options.is_blind);
        let mut workbench = Self {
            segments: segments::State::new(&session.view),
            trees: trees::State::default(),
            compare: compare::State::default(),
            session,
            options,
            tab: Tab::Segments,
            popup: None,
            jobs: Jobs::default(),
            message: None,
            targets: Vec::new(),
            height: 0,
            is_untouched: true,
            is_closed: false,
        };
        workbench.reload();
        workbench.conclude(Ok(()));
        Ok(workbench)
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    pub fn is_busy(&self) -> bool {
        !self.jobs.is_idle()
    }

    /// Returns whether the screen needs drawing again.
    pub fn handle(&mut self, event: Event) -> bool {
        let outcome = match event {
            Event::Key(key) if key.kind == KeyEventKind::Release => return false,
            // Escape and a quick next key arrive as one key with Alt, which nothing is bound to.
            Event::Key(key) if key.modifiers - KeyModifiers::SHIFT == KeyModifiers::ALT => {
                self.handle(Event::Key(KeyCode::Esc.into()));
                return self.handle(Event::Key(key.code.into()));
            }
            Event::Key(_) | Event::Paste(_) if self.popup.is_some() => self.touched().answer_popup(&event),
            Event::Key(key) => self.touched().press(&keys::name(key)),
            Event::Mouse(MouseEvent { kind, column, row, .. }) => match kind {
                MouseEventKind::Down(MouseButton::Left) => self.touched().click(Position::new(column, row)),
                MouseEventKind::Drag(MouseButton::Left) if self.segments.draft.is_some() => {
                    self.click(Position::new(column, row))
                }
                MouseEventKind::ScrollDown => self.touched().go(Motion::Lines(3)),
                MouseEventKind::ScrollUp => self.touched().go(Motion::Lines(-3)),
                _ => return false,
            },
            Event::Resize(..) => Ok(()),
            _ => return false,
        };
        self.conclude(outcome);
        true
    }

    /// Takes in finished jobs, waiting at most `patience` for the rest. Returns whether any finished.
    pub fn settle(&mut self, patience: Duration) -> bool {
        let (began, mut has_news) = (Instant::now(), false);
        while self.is_busy() {
            let Some((lane, outcome)) = self.jobs.next(patience.saturating_sub(began.elapsed())) else { break };
            let outcome = match outcome {
                Err(Error::Cancelled) if lane == Lane::Play => Ok(()),
                outcome => outcome.and_then(|finish| finish(self)),
            };
            self.conclude(outcome);
            has_news = true;
        }
        has_news
    }

    /// Looks for what other processes have done to the project. Returns whether the screen needs drawing again.
    pub fn tick(&mut self) -> bool {
        let before = self.session.revision();
        let outcome = self.session.refresh();
        if !self.jobs.is_busy(Lane::Load) && !self.jobs.is_busy(Lane::Step) && self.session.view.notice_newer_steps() {
            self.reload();
        }
        let has_news = outcome.is_err() || self.session.revision() != before;
        self.conclude(outcome);
        has_news || self.is_busy()
    }

    /// Stops the player and any running step.
    pub fn close(mut self) {
        let began = Instant::now();
        self.jobs.cancel(Lane::Play);
        self.jobs.cancel(Lane::Step);
        while self.jobs.is_busy(Lane::Play) || self.jobs.is_busy(Lane::Step) {
            if self.jobs.next(CLOSING.saturating_sub(began.elapsed())).is_none() {
                break;
            }
        }
    }

    fn touched(&mut self) -> &mut Self {
        (self.is_untouched, self.message) = (false, None);
        self
    }

    /// Shows a failure, and starts whatever the view now lacks.
    fn conclude(&mut self, outcome: Result<()>) {
        if self.session.take_reshaped() {
            self.rescore();
        }
        let followed = match self.tab {
            Tab::Segments => self.follow_segment(),
            Tab::Trees => self.follow_phone(),
            Tab::Compare => self.follow_comparison(),
        };
        match outcome.and(followed) {
            Ok(()) => {}
            Err(Error::Cancelled) => self.message = Some(("Cancelled.".to_owned(), style::PLAIN)),
            Err(error) => self.message = Some((super::text::one_line(&error), style::BAD)),
        }
    }

    /// The key tables in force, the most particular first.
    pub(super) fn bindings(&self) -> Vec<&'static [Binding]> {
        match self.tab {
            Tab::Segments if self.segments.draft.is_some() => vec![segments::BOUNDARY_KEYS],
            Tab::Segments if self.is_reviewing() => vec![segments::REVIEW_KEYS],
            Tab::Segments if self.is_labelling() => vec![segments::UTTERANCE_KEYS],
            Tab::Compare => vec![self.compare.keys(), keys::MOVING, keys::EVERYWHERE],
            tab => vec![tab.keys(), keys::MOVING, keys::EVERYWHERE],
        }
    }

    pub(super) fn press(&mut self, key: &str) -> Result<()> {
        if let Some(outcome) = self.answer_labelling(key) {
            return outcome;
        }
        keys::find(&self.bindings(), key).map_or(Ok(()), |binding| (binding.action)(self))
    }

    fn click(&mut self, position: Position) -> Result<()> {
        let Some(index) = self.targets.iter().rposition(|(area, _)| area.contains(position)) else { return Ok(()) };
        // A target was made for the picture that it was drawn in, and a click changes the picture.
        let (_, click) = std::mem::take(&mut self.targets).swap_remove(index);
        click(self, position)
    }

    pub(super) fn view(&self) -> &ProjectView {
        &self.session.view
    }

    pub(super) fn is_blind(&self) -> bool {
        self.session.blind().is_some()
    }

    pub(super) fn say(&mut self, text: impl Into<String>) -> Result<()> {
        self.message = Some((text.into(), style::PLAIN));
        Ok(())
    }

    pub(super) fn go(&mut self, motion: Motion) -> Result<()> {
        let is_reviewing = self.is_reviewing();
        match (&mut self.popup, self.tab) {
            (Some(popup), _) => popup.go(motion),
            (None, Tab::Segments) if is_reviewing => self.go_in_review(motion),
            (None, Tab::Segments) if self.segments.labelling.is_some() => return self.go_by_utterance(motion),
            (None, Tab::Segments) => self.segments.go(motion),
            (None, Tab::Trees) => self.go_in_trees(motion),
            (None, Tab::Compare) => self.go_in_comparison(motion),
        }
        Ok(())
    }

    pub(super) fn show(&mut self, tab: Tab) -> Result<()> {
        if tab != self.tab && self.segments.playback.is_looping {
            self.jobs.cancel(Lane::Play);
        }
        (self.tab, self.segments.draft) = (tab, None);
        Ok(())
    }

    pub(super) fn escape(&mut self) -> Result<()> {
        if [Lane::Step, Lane::Rescore].into_iter().any(|lane| self.jobs.cancel(lane)) {
            return self.say("Cancelling…");
        }
        if self.jobs.cancel(Lane::Play) && self.segments.playback.is_looping {
            return Ok(());
        }
        match self.tab {
            Tab::Segments => self.leave_list(),
            Tab::Trees => self.leave_path(),
            Tab::Compare => Ok(()),
        }
    }

    pub(super) fn help(&mut self) -> Result<()> {
        self.popup = Some(Popup::help(self.bindings()));
        Ok(())
    }

    pub(super) fn show_notices(&mut self) -> Result<()> {
        if self.view().notices.is_empty() {
            return self.say("There are no notices.");
        }
        self.popup = Some(Popup::notices(&self.view().notices));
        Ok(())
    }

    pub(super) fn quit(&mut self) -> Result<()> {
        if self.trees.changes.is_empty() {
            self.is_closed = true;
            return Ok(());
        }
        let items = ["Keep them and quit", "Drop them and quit"].map(str::to_owned).to_vec();
        self.choose("Tree settings are not kept yet", items, 0, |it, choice| {
            if choice == 0 {
                it.keep_settings()?;
            }
            it.is_closed = true;
            Ok(())
        })
    }
}
