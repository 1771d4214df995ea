//! The annotator's view: a list of segments, and all that is known about the chosen one.

mod advice;
mod boundaries;
mod detail;
mod edit;
mod histogram;
mod keys;
mod labelling;
mod list;
mod listen;
mod marks;
mod review;
mod sound;
mod table;
mod utterance;
mod verdicts;

use ratatui::layout::{Constraint, Layout, Rect};

pub use self::boundaries::BOUNDARY_KEYS;
pub use self::histogram::Histogram;
pub use self::keys::{FINDINGS, KEYS, REVIEW_KEYS, UTTERANCE_KEYS};
use self::labelling::Labelling;
use self::listen::Playback;
use self::review::Reviewing;
use super::canvas::Canvas;
use super::cursor::{Cursor, Motion};
use super::{Tab, Workbench};
use crate::editing::{BoundaryDraft, Field, ProjectView, SegmentList, Verdicts};
use crate::{Error, Result};

/// From this width on, the list stands beside the segment instead of above it.
const WIDE: u16 = 160;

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
    pub playback: Playback,
    /// Set while labelling by utterance.
    pub labelling: Option<Labelling>,
    /// Set while reviewing a class's findings.
    reviewing: Option<Reviewing>,
    /// The source has no labels, so the project may well be a class's.
    pub is_unlabelled: bool,
    /// That of the last histogram.
    histogram_field: Option<Field>,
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
            labelling: None,
            reviewing: None,
            is_unlabelled: view.table.rows.source_label.iter().all(Option::is_none),
            histogram_field: None,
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
    /// The chosen segment.
    pub fn row(&self) -> Result<usize> {
        self.segments.chosen().ok_or_else(|| Error::unavailable("No segment is listed. Esc widens the list."))
    }

    pub(super) fn is_labelling(&self) -> bool {
        self.tab == Tab::Segments && self.segments.labelling.is_some()
    }

    pub(super) fn is_reviewing(&self) -> bool {
        self.tab == Tab::Segments && self.segments.reviewing.is_some()
    }

    /// The verdicts that are suggested; none in blind work.
    fn verdicts(&self) -> Option<&Verdicts> {
        let view = self.view();
        let chosen = self.segments.detector.as_ref().and_then(|name| view.verdicts(name));
        chosen.or(view.rule_verdicts()).filter(|_| !self.is_blind())
    }

    pub(super) fn draw_segments(&mut self, canvas: &mut Canvas, area: Rect) {
        if self.is_reviewing() {
            return self.draw_review(canvas, area);
        }
        if let Some(row) = self.segments.chosen().filter(|_| self.is_labelling()) {
            return self.draw_utterance(canvas, area, row);
        }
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
