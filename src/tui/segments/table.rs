//! The list of segments. Only the rows in view are formatted, so scrolling costs the same at any size.

use itertools::Itertools;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::marks;
use crate::corpus::Label;
use crate::editing::{Field, Source, Values};
use crate::tui::canvas::Canvas;
use crate::tui::cursor::Motion;
use crate::tui::text::{self, span};
use crate::tui::{Workbench, style};

/// So many rows, spread over the project, set the width of a column of names.
const SAMPLE: usize = 200;

struct Column {
    field: Field,
    width: usize,
    /// Columns of a higher rank are the first to go when the screen is narrow.
    rank: usize,
    title: String,
}

impl Workbench {
    fn columns(&self, room: usize) -> Vec<Column> {
        let (view, table) = (self.view(), &self.view().table);
        let sampled =
            |value: &dyn Fn(usize) -> usize| (0..table.len()).step_by(table.len() / SAMPLE + 1).map(value).max();
        let fitted = |field: &Field, most: usize| match field.values(view) {
            Values::Text(value) => sampled(&|row| text::width(value(row))).unwrap_or(0).min(most),
            Values::Number(_) => most,
        };
        let order = self.segments.list.order.as_ref();
        let sorted = order.map(|order| &order.field);
        let columns = self.fields().into_iter().filter_map(|field| {
            let (place, rank, width) = match field.plain() {
                Field::Utterance => (0, 1, fitted(&field, 13)),
                Field::Speaker => (1, 5, fitted(&field, 8)),
                Field::Split => (2, 6, 5),
                Field::Word => (3, 0, fitted(&field, 10)),
                Field::Phone => (4, 0, fitted(&field, 8)),
                Field::Tone => (5, 2, 3),
                Field::Label => (6, 0, 10),
                Field::Heard => (7, 4, 5),
                Field::Marks if table.has_marks() => (8, 3, fitted(&field, 8)),
                Field::Verdict(_) => (9, 2, 9),
                Field::Score(_) => (10, 1, 5),
                Field::Duration => (12, 8, 4),
                Field::Note => (13, 9, 4),
                Field::HeardTone | Field::Edited | Field::Sound if Some(&field) != sorted => return None,
                _ if self.segments.list.named_fields().contains(&field) => {
                    (11, 1, if matches!(field.values(view), Values::Text(_)) { fitted(&field, 12) } else { 7 })
                }
                _ => return None,
            };
            let is_sorted = Some(&field) == sorted;
            let arrow = order.filter(|_| is_sorted).map_or("", |order| if order.is_descending { "▼" } else { "▲" });
            let title = format!("{}{arrow}", field.name());
            let width = width.max(text::width(&title));
            Some((place, Column { rank: if is_sorted { 0 } else { rank }, width, field, title }))
        });
        let mut columns: Vec<_> = columns.sorted_by_key(|(place, _)| *place).map(|(_, column)| column).collect();
        let used = |columns: &[Column]| columns.iter().map(|column| column.width + 1).sum::<usize>();
        while let Some(last) =
            columns.iter().position_max_by_key(|column| column.rank).filter(|_| used(&columns) > room)
        {
            columns.remove(last);
        }
        let spare = room - used(&columns);
        columns.iter_mut().filter(|column| column.field == Field::Note).for_each(|column| column.width += spare);
        columns
    }

    fn cell(&self, column: &Column, values: &Values, row: usize) -> Span<'static> {
        let Column { field, width, .. } = column;
        let table = &self.view().table;
        let (shown, look) = match (values, field.plain()) {
            (_, Field::Tone) => {
                self.tone_mark(row).map(|it| (format!(" {}", it.content), it.style)).unwrap_or_default()
            }
            (_, Field::Heard) => {
                (marks::of_errors(self.view().pack(), &table.judgement(row, self.session.blind()), ""), style::PLAIN)
            }
            (Values::Number(value), field) => {
                let is_whole = field.is_whole_number(self.view()) || matches!(field, Field::Measure(_));
                let decimals = if is_whole { 0 } else { 2 };
                let figure = value(row).map(|value| format!("{value:.decimals$}")).unwrap_or_default();
                (text::right(&figure, *width), style::PLAIN)
            }
            (Values::Text(value), Field::Label) => {
                let edits = table.phone_edits(row).filter(|_| *field == Field::Label);
                let name = match value(row) {
                    _ if edits.is_some_and(|it| it.is_conflict()) => "conflict",
                    "" => "·",
                    name => name,
                };
                let mark = if edits.is_some_and(|it| it.label.is_some()) { "*" } else { "" };
                (format!("{name}{mark}"), style::of_label(Label::named(value(row))))
            }
            (Values::Text(_), Field::Verdict(_)) if self.view().why_unscored(row).is_some() => {
                ("unscored".to_owned(), style::DOUBT)
            }
            (Values::Text(value), Field::Verdict(name))
                if self
                    .view()
                    .verdicts(name)
                    .is_some_and(|it| it.decision(row).is_some_and(|one| it.is_doubt(one))) =>
            {
                (format!("{}?", value(row)), style::DOUBT)
            }
            (Values::Text(value), Field::Verdict(_)) => {
                let is_flagged = Label::named(value(row)) == Some(Label::Incorrect);
                (value(row).to_owned(), if is_flagged { style::BAD } else { style::FAINT })
            }
            (Values::Text(value), Field::Utterance) => (text::tail(value(row), *width), style::PLAIN),
            (Values::Text(value), Field::Phone) => (value(row).to_owned(), style::STRONG),
            (Values::Text(value), Field::Speaker | Field::Split) => (value(row).to_owned(), style::FAINT),
            (Values::Text(value), _) => (value(row).to_owned(), style::PLAIN),
        };
        span(format!(" {}", text::left(&shown, *width)), look)
    }

    pub(super) fn draw_table(&mut self, canvas: &mut Canvas, area: Rect) {
        let body = canvas.heading(area, self.list_title());
        let window = self.segments.cursor.window(self.segments.list.rows.len(), body.height.saturating_sub(1));
        let state = &self.segments;
        if state.list.rows.is_empty() {
            let is_bare = self.view().table.is_empty();
            return canvas.notice(
                body,
                if is_bare {
                    "The project has no segments."
                } else {
                    "Nothing matches. f changes the filter, Esc drops it."
                },
            );
        }
        let columns = self.columns(body.width.into());
        let values: Vec<_> = columns.iter().map(|column| column.field.values(self.view())).collect();
        let mut rest = text::line_of(body, 0);
        for (Column { field, width, title, .. }, values) in columns.iter().zip(&values) {
            let name = if matches!(values, Values::Number(_)) {
                text::right(title, *width)
            } else {
                text::left(title, *width)
            };
            let header = canvas.append(&mut rest, vec![span(format!(" {name}"), style::STRONG)]);
            let field = field.clone();
            canvas.on_click(header, move |it, _| it.sort_by(field.clone()));
        }
        for (line, index) in window.enumerate() {
            let (line, row) = (text::line_of(body, line + 1), state.list.rows[index] as usize);
            let cells = columns.iter().zip(&values).map(|(column, values)| self.cell(column, values, row));
            canvas.put(line, [Line::from_iter(cells)]);
            match state.aside {
                None if index == state.cursor.index => canvas.choose(line),
                Some(_) if index == state.cursor.index => canvas.buffer.set_style(line, style::PLAIN.underlined()),
                _ => {}
            }
            canvas.on_click(line, move |it, _| it.go(Motion::To(index)));
        }
    }

    fn list_title(&self) -> Vec<Span<'static>> {
        let state = &self.segments;
        let place = (state.cursor.index + 1).min(state.list.rows.len());
        let place = format!(" {} of {}", text::count(place), text::count(state.list.rows.len()));
        let mut title = vec![span(state.list.title(), style::STRONG), span(place, style::PLAIN)];
        if !state.list.filter.is_empty() {
            title.push(span(format!("  {}", state.list.filter.text), style::ACCENT));
        }
        match &state.list.source {
            _ if !state.list.filter.is_empty() => title.push(span("  Esc drops the filter", style::FAINT)),
            Source::All => {}
            _ => title.push(span("  Esc goes back", style::FAINT)),
        }
        title
    }
}
