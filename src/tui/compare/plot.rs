//! The FA/FR curves.

use itertools::Itertools;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::ZOOMS;
use crate::editing::{Group, Series};
use crate::evaluation::Confusion;
use crate::tui::canvas::Canvas;
use crate::tui::dots::Dots;
use crate::tui::text::{self, span};
use crate::tui::{Workbench, style};

const TICKS: u32 = 4;

/// A series' style and the mark that stands for it. An earlier run is drawn as small dots of the same colour.
pub fn look(colour: usize, series: &Series) -> (Style, char) {
    let (colour, mark) = style::SERIES[colour % style::SERIES.len()];
    (Style::new().fg(colour), if series.is_earlier { '·' } else { mark })
}

impl Workbench {
    pub(super) fn draw_curves(&self, canvas: &mut Canvas, area: Rect, group: &Group) {
        let name = group.phone.map_or("All phones", |phone| &self.view().pack().phone(phone).name);
        let area =
            canvas.heading(area, vec![span(name, style::STRONG), span(": errors let through (FAR)", style::PLAIN)]);
        if group.errors == 0 || group.correct == 0 {
            return canvas.notice(
                area,
                "A curve needs both errors and correct segments among these speakers. s switches speakers.",
            );
        }
        let line = Constraint::Length(1);
        let [area, ticks, caption] = Layout::vertical([Constraint::Fill(1), line, line]).areas(area);
        let [scale, plot] = Layout::horizontal([Constraint::Length(5), Constraint::Fill(1)]).areas(area);
        if plot.width < 8 || plot.height < 2 {
            return;
        }
        let edge = ZOOMS[self.compare.zoom];
        let column =
            |thousandths: u32| plot.x + ((2 * thousandths * u32::from(plot.width - 1) + edge) / (2 * edge)) as u16;
        canvas.put(scale, std::iter::repeat(Line::styled("    │", style::FAINT)));
        for tick in 0..=TICKS {
            let y = ((2 * (TICKS - tick) * u32::from(plot.height - 1) + TICKS) / (2 * TICKS)) as usize;
            canvas.put(text::line_of(scale, y), [Line::styled(format!("{:>3}%┤", 100 * tick / TICKS), style::FAINT)]);
            let name = format!("{}%", f64::from(edge * tick / TICKS) / 10.0);
            let x = (column(edge * tick / TICKS) - name.len() as u16 / 2).min(ticks.right() - name.len() as u16);
            canvas.put(Rect { x, width: name.len() as u16, ..ticks }, [Line::styled(name, style::FAINT)]);
        }
        let words = "correct phones flagged (FRR)";
        let indent = usize::from(caption.width + scale.width).saturating_sub(words.len()) / 2;
        canvas.put(caption, [Line::raw(format!("{}{words}", " ".repeat(indent)))]);

        let cursor = Rect { x: column(self.compare.cursor), width: 1, ..plot };
        canvas.put(cursor, std::iter::repeat(Line::raw("│")));
        let place = |counts: &Confusion| Some((counts.frr()? * 1000.0 / f64::from(edge), counts.far()?));
        for (below, (colour, series)) in (0..).zip(self.shown_series(group)) {
            let mut dots = Dots::new(plot);
            let points = series.curve.iter().filter_map(|point| place(&point.counts)).tuple_windows();
            points.take_while(|(from, _)| from.0 <= 1.0).for_each(|(from, to)| dots.line(from, to));
            let (look, mark) = look(colour, series);
            dots.draw(canvas.buffer, (series.is_earlier || !canvas.has_colour).then_some(mark), below, |_| look);
        }
        canvas.on_click(plot, move |it, position| {
            it.compare.cursor = u32::from(position.x - plot.x) * edge / u32::from(plot.width - 1);
            Ok(())
        });
    }
}
