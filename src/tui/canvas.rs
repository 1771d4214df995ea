//! The screen being drawn, with what a click on each part of it does.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::text::{Line, Span};

use super::{Workbench, style, text};
use crate::Result;

pub type Click = Box<dyn Fn(&mut Workbench, Position) -> Result<()>>;

pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    /// Later ones lie on top.
    pub targets: Vec<(Rect, Click)>,
    /// Where typing goes, and so where an input method opens.
    pub caret: Option<Position>,
    pub has_colour: bool,
}

impl Canvas<'_> {
    pub fn on_click(&mut self, area: Rect, click: impl Fn(&mut Workbench, Position) -> Result<()> + 'static) {
        self.targets.push((area, Box::new(click)));
    }

    /// Draws lines from the top of `area`, leaving out what does not fit.
    pub fn put<'a>(&mut self, area: Rect, lines: impl IntoIterator<Item = Line<'a>>) {
        text::put(self.buffer, area, lines);
    }

    /// Draws spans at the start of `rest`, moves `rest` past them and returns the cells that they took.
    pub fn append(&mut self, rest: &mut Rect, spans: Vec<Span>) -> Rect {
        let width = spans.iter().map(|span| text::width(&span.content)).sum::<usize>().min(rest.width.into()) as u16;
        let taken = Rect { width, ..*rest };
        self.put(taken, [Line::from(spans)]);
        *rest = Rect { x: rest.x + width, width: rest.width - width, ..*rest };
        taken
    }

    /// Draws a rule with a title across the top of `area`, and returns what is left below it.
    pub fn heading(&mut self, area: Rect, title: Vec<Span>) -> Rect {
        let rule = text::span(format!(" {}", "─".repeat(area.width.into())), style::FAINT);
        self.put(area, [Line::from_iter([text::span("─ ", style::FAINT)].into_iter().chain(title).chain([rule]))]);
        text::below(area, 1)
    }

    /// A sentence in place of a pane's content.
    pub fn notice(&mut self, area: Rect, sentence: &str) {
        let area = text::below(area, area.height / 4).inner(ratatui::layout::Margin::new(2, 0));
        self.put(area, text::paragraph(sentence, area.width, style::PLAIN));
    }

    /// Marks a line as chosen, in one colour so that it reads as one bar.
    pub fn choose(&mut self, line: Rect) {
        self.buffer.set_style(line, style::CHOSEN);
    }
}
