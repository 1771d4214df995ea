//! The annotator's view: a list of segments, and all that is known about the chosen one.

mod advice;
mod boundaries;
mod detail;
mod edit;
mod list;
mod listen;
mod sound;
mod table;
mod verdicts;

use ratatui::layout::{Constraint, Layout, Rect};

pub use self::boundaries::BOUNDARY_KEYS;
use self::listen::Playback;
use super::canvas::Canvas;
use super::cursor::{Cursor, Motion};
use super::keys::{Binding, bind};
use super::{Tab, Workbench};
use crate::corpus::Label;
use crate::editing::{BoundaryDraft, Extent, ProjectView, SegmentList, Verdicts};
use crate::{Error, Result};

/// From this width on, the list stands beside the segment instead of above it.
const WIDE: u16 = 160;

pub static KEYS: &[Binding] = &[
    bind("c", "correct", "label it correct and move on", |it| it.label(Some(Label::Correct))),
    bind("x i", "incorrect", "label it incorrect and move on", |it| it.label(Some(Label::Incorrect))),
    bind("m", "unsure", "label it unsure (maybe) and move on", |it| it.label(Some(Label::Unsure))),
    bind("p Space", "play", "play the phone", |it| it.play(Extent::Phone)),
    bind("f", "filter", "filter, as in phone:zh split:train score>0.8", Workbench::ask_filter),
    bind("r", "review", "choose a review queue", Workbench::choose_queue),
    bind("w", "word", "play its word", |it| it.play(Extent::Word)),
    bind("P", "utterance", "play the utterance", Workbench::play_utterance),
    bind("e", "example", "play a correct example; again for another", Workbench::play_example),
    bind("Enter", "path", "show its path in the phone's trees", Workbench::show_path),
    bind("a", "accept", "accept the verdict and move on", Workbench::accept),
    bind("s", "sort", "sort; the same column again reverses", Workbench::choose_order),
    bind("/", "search", "search words, utterances, speakers and notes", Workbench::ask_search),
    bind("H", "heard", "name the phone heard instead and move on", Workbench::ask_heard),
    bind("o", "note", "write a note", Workbench::ask_note),
    bind("b", "boundaries", "move its boundaries", Workbench::begin_draft),
    bind("E", "prompt", "fix the prompt", Workbench::ask_prompt),
    bind("A", "", "play each segment's word on reaching it", Workbench::toggle_autoplay),
    bind("t", "", "name the tone heard", Workbench::ask_tone),
    bind("Delete Backspace", "", "remove the label", |it| it.label(None)),
    bind("h ←", "", "the phone before it in the utterance", |it| it.step_aside(-1)),
    bind("l →", "", "the phone after it in the utterance", |it| it.step_aside(1)),
    bind("n", "", "next match", |it| it.find(true)),
    bind("N", "", "previous match", |it| it.find(false)),
    bind("=", "", "filter to this phone", Workbench::filter_phone),
    bind("+", "", "zoom in", |it| it.zoom(-1)),
    bind("-", "", "zoom out", |it| it.zoom(1)),
    bind("v", "", "turn the page: verdicts, attributes, advice", Workbench::turn_page),
    bind("d", "", "suggest by the verdict or by one detector", Workbench::choose_detector),
    bind("B", "", "blind: hide suggestions and others' labels", Workbench::toggle_blind),
];

pub struct State {
    list: SegmentList,
    /// Where the listed rows were picked. Escape returns there.
    picked_in: Option<Tab>,
    cursor: Cursor,
    /// A phone of the same utterance that is looked at in place of the cursor's row.
    aside: Option<usize>,
    search: String,
    /// `None` for the decision rule.
    detector: Option<String>,
    playback: Playback,
    zoom: usize,
    page: usize,
    pub draft: Option<BoundaryDraft>,
}

impl State {
    pub fn new(view: &ProjectView) -> Self {
        let mut list = SegmentList::default();
        list.renew(view);
        Self {
            list,
            picked_in: None,
            cursor: Cursor::default(),
            aside: None,
            search: String::new(),
            detector: None,
            playback: Playback::default(),
            zoom: sound::USUAL_ZOOM,
            page: 0,
            draft: None,
        }
    }

    pub fn go(&mut self, motion: Motion) {
        if self.draft.is_none() {
            self.cursor.go(motion, self.list.rows.len());
            self.aside = None;
        }
    }

    fn chosen(&self) -> Option<usize> {
        self.aside.or(self.list.rows.get(self.cursor.index).map(|&row| row as usize))
    }

    /// Moves the cursor to the row, or looks at it aside if the list lacks it.
    fn look_at(&mut self, row: usize) {
        match self.list.rows.iter().position(|&listed| listed as usize == row) {
            Some(index) => self.go(Motion::To(index)),
            None => self.aside = Some(row),
        }
    }
}

impl Workbench {
    pub(super) fn row(&self) -> Result<usize> {
        self.segments.chosen().ok_or_else(|| Error::unavailable("No segment is listed. Esc widens the list."))
    }

    /// The verdicts that are suggested; none in blind work.
    fn verdicts(&self) -> Option<&Verdicts> {
        let view = self.view();
        let chosen = self.segments.detector.as_ref().and_then(|name| view.verdicts(name));
        chosen.or(view.rule_verdicts()).filter(|_| !self.options.is_blind)
    }

    pub(super) fn draw_segments(&mut self, canvas: &mut Canvas, area: Rect) {
        let [list, detail] = if area.width >= WIDE {
            Layout::horizontal([Constraint::Percentage(42), Constraint::Fill(1)]).spacing(2).areas(area)
        } else {
            Layout::vertical([Constraint::Length((area.height / 3).max(8).min(area.height / 2)), Constraint::Fill(1)])
                .areas(area)
        };
        self.draw_table(canvas, list);
        if let Some(row) = self.segments.chosen() {
            self.draw_detail(canvas, detail, row);
        }
    }
}
