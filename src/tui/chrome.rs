//! What surrounds every view: the tabs, the status line and the key hints.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Color;
use ratatui::text::Line;

use super::canvas::Canvas;
use super::jobs::Lane;
use super::text::{self, span};
use super::{Tab, Workbench, segments, style};
use crate::error::counted;

const MIN_SIZE: (u16, u16) = (50, 14);
const BAR: usize = 12;

impl Workbench {
    pub fn draw(&mut self, frame: &mut Frame) {
        let (area, has_colour) = (frame.area(), self.options.has_colour);
        self.height = area.height;
        let mut canvas = Canvas { buffer: frame.buffer_mut(), targets: Vec::new(), caret: None, has_colour };
        if area.width < MIN_SIZE.0 || area.height < MIN_SIZE.1 {
            let sentence =
                format!("The workbench needs {} × {}. Enlarge the window, or press q.", MIN_SIZE.0, MIN_SIZE.1);
            canvas.put(area, text::paragraph(&sentence, area.width, style::PLAIN));
        } else {
            self.draw_all(&mut canvas, area);
        }
        let Canvas { buffer, targets, caret, .. } = canvas;
        if !has_colour {
            buffer.content.iter_mut().for_each(|cell| (cell.fg, cell.bg) = (Color::Reset, Color::Reset));
        }
        self.targets = targets;
        if let Some(caret) = caret {
            frame.set_cursor_position(caret);
        }
    }

    fn draw_all(&mut self, canvas: &mut Canvas, area: Rect) {
        let line = Constraint::Length(1);
        let [tabs, body, status, hints] = Layout::vertical([line, Constraint::Fill(1), line, line]).areas(area);
        self.draw_tabs(canvas, tabs);
        match self.tab {
            Tab::Segments => self.draw_segments(canvas, body),
            Tab::Trees => self.draw_trees(canvas, body),
            Tab::Compare => self.draw_comparison(canvas, body),
        }
        self.draw_status(canvas, status, body);
        match &mut self.popup {
            Some(popup) => popup.draw(canvas, area),
            None => self.draw_hints(canvas, hints),
        }
    }

    fn draw_tabs(&self, canvas: &mut Canvas, mut rest: Rect) {
        for (number, tab) in (1..).zip(Tab::ALL) {
            let look = if tab == self.tab { style::KEY.reversed() } else { style::PLAIN };
            // While labelling or reviewing, no digit leads to a tab.
            let number = if self.is_labelling() || self.is_reviewing() { " ".to_owned() } else { number.to_string() };
            let area = canvas.append(&mut rest, vec![span(format!(" {number} {tab:?} "), look)]);
            canvas.on_click(area, move |it, _| it.show(tab));
        }
        let view = self.view();
        if !view.notices.is_empty() {
            let count = span(format!(" {} ", counted(view.notices.len(), "notice")), style::DOUBT);
            let area = canvas.append(&mut rest, vec![span("  !", style::KEY), count]);
            canvas.on_click(area, |it, _| it.show_notices());
        }
        let folder = view.project.root().file_name().unwrap_or_default().to_string_lossy();
        let blind = self.is_blind().then_some("blind");
        let simulated = view.table.has_simulated_errors.then_some("simulated errors");
        let facts = [Some(&*folder), simulated, Some(&self.session.by), blind];
        let facts = facts.into_iter().flatten().map(str::to_owned).chain(self.segments.playback.manner());
        let facts = itertools::join(facts, " · ");
        let room = usize::from(rest.width).saturating_sub(1);
        canvas.put(rest, [Line::styled(text::right(&text::tail(&facts, room), room), style::FAINT)]);
    }

    /// A message too long for the line grows upwards over the view.
    fn draw_status(&self, canvas: &mut Canvas, mut rest: Rect, body: Rect) {
        let running = self.jobs.progress().find_map(|(lane, progress)| Some((lane, progress.status()?)));
        if let Some((lane, (step, share, left))) = &running {
            let mut spans = vec![span(format!(" {} ", text::cut(step, usize::from(rest.width) / 2)), style::ACCENT)];
            if let Some(left) = left {
                let done = (share * BAR as f64) as usize;
                spans.extend([span("━".repeat(done), style::ACCENT), span("─".repeat(BAR - done), style::FAINT)]);
                spans.push(span(format!(" {} s left ", left.as_secs() + 1), style::PLAIN));
            }
            if matches!(lane, Lane::Step | Lane::Rescore) {
                spans.extend([span("Esc", style::KEY), span(" cancels ", style::PLAIN)]);
            }
            canvas.append(&mut rest, spans);
        }
        let Some((message, look)) = &self.message else { return };
        let lines = text::wrap(message, usize::from(rest.width.max(2)) - 1);
        let extra = if running.is_some() { 0 } else { (lines.len() as u16 - 1).min(body.height / 3) };
        let padded = lines
            .iter()
            .map(|line| Line::styled(text::left(&format!(" {line}"), rest.width.into()), style::CLEAN.patch(*look)));
        canvas.put(Rect { y: rest.y - extra, height: extra + 1, ..rest }, padded);
    }

    fn draw_hints(&self, canvas: &mut Canvas, mut rest: Rect) {
        let (table, findings) = (self.bindings()[0], segments::FINDINGS);
        let is_offered = self.segments.is_unlabelled && !self.is_blind() && std::ptr::eq(table, segments::KEYS);
        let own = is_offered.then_some(&findings).into_iter().chain(table).filter(|binding| !binding.hint.is_empty());
        let last = [("?", "help"), ("q", "quit")];
        let cells = |(key, hint): &(&str, &str)| text::width(key) + text::width(hint) + 3;
        let mut room = (usize::from(rest.width) + 1).saturating_sub(last.iter().map(cells).sum());
        let fitting = own.map(|binding| (binding.first_key(), binding.hint)).map_while(|hint| {
            room = room.checked_sub(cells(&hint))?;
            Some(hint)
        });
        for (key, hint) in fitting.chain(last) {
            let spans = vec![span(format!(" {key}"), style::KEY), span(format!(" {hint} "), style::PLAIN)];
            let area = canvas.append(&mut rest, spans);
            canvas.on_click(area, move |it, _| it.press(key));
        }
    }
}
