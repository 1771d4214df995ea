//! Waveform, spectrogram, pitch and phones on one time axis.

use itertools::Itertools;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Color;
use ratatui::text::Line;

use crate::Result;
use crate::acoustics::front_end::spectrogram;
use crate::acoustics::sound::RATE;
use crate::corpus::Span;
use crate::tui::canvas::Canvas;
use crate::tui::dots::Dots;
use crate::tui::{Workbench, style, text};
use crate::workflow::annotate::Clip;

/// Seconds in a column at each zoom.
const ZOOMS: [f64; 6] = [0.0025, 0.005, 0.01, 0.02, 0.04, 0.16];
pub const USUAL_ZOOM: usize = 2;
/// From quiet to loud. Both halves of a cell are painted, so the terminal's background does not matter.
const RAMP: [u8; 16] = [16, 16, 232, 17, 53, 54, 90, 126, 162, 168, 204, 210, 216, 222, 229, 231];
const SHADES: [char; 8] = [' ', ' ', ' ', '░', '░', '▒', '▓', '█'];
const SCALE_WIDTH: u16 = 4;

/// The stretch of time that an area shows.
#[derive(Clone, Copy)]
struct Axis {
    span: Span,
    area: Rect,
}

impl Axis {
    fn share(&self, moment: f64) -> f64 {
        (moment - self.span.start) / (self.span.end - self.span.start)
    }

    /// Moments outside the stretch give the nearer end.
    fn x(&self, moment: f64) -> u16 {
        self.area.x + (self.share(moment).clamp(0.0, 1.0) * f64::from(self.area.width)).round() as u16
    }

    fn moment(&self, x: u16) -> f64 {
        self.span.start + f64::from(x - self.area.x) / f64::from(self.area.width) * (self.span.end - self.span.start)
    }
}

impl Workbench {
    pub(super) fn zoom(&mut self, steps: isize) -> Result<()> {
        self.segments.zoom = self.segments.zoom.saturating_add_signed(steps).min(ZOOMS.len() - 1);
        Ok(())
    }

    /// Centred on the word where that fits, so that the picture stands still from phone to phone.
    fn window(&self, row: usize, clip: &Clip, columns: u16) -> Span {
        let (sheet, whole) = (&self.study().sheet, clip.span());
        let Some(phone) = sheet.span(row).or(sheet.gap(row)) else { return whole };
        // A narrow pane gets more time to a column, or it would never hold a word.
        let seconds = ZOOMS[self.segments.zoom] * f64::from(columns.max(80));
        let seconds = seconds.max(1.3 * (phone.end - phone.start)).min(whole.end - whole.start);
        let focus = sheet.span_of(sheet.unit_rows(row)).filter(|word| word.end - word.start < seconds).unwrap_or(phone);
        let start = (f64::midpoint(focus.start, focus.end) - seconds / 2.0).min(whole.end - seconds).max(whole.start);
        Span { start, end: start + seconds }
    }

    pub(super) fn draw_sound(&self, canvas: &mut Canvas, area: Rect, row: usize, clip: &Clip) {
        let [scale, plot] = Layout::horizontal([Constraint::Length(SCALE_WIDTH), Constraint::Fill(1)]).areas(area);
        let axis = Axis { span: self.window(row, clip, plot.width), area: plot };
        let (sheet, samples) = (&self.study().sheet, clip.during(axis.span));
        if samples.is_empty() || plot.is_empty() {
            return canvas.notice(area, "The recording is empty here.");
        }
        let is_tall = area.height >= 14;
        let pitch_lines = if sheet.has_tones() || is_tall { (area.height / 6).max(2) } else { 0 };
        let lines = [(area.height / 5).max(2), 0, pitch_lines, 1, is_tall.into(), 1].map(Constraint::Length);
        let [wave, spectrum, pitch, phones, words, times] =
            Layout::vertical([lines[0], Constraint::Fill(1), lines[2], lines[3], lines[4], lines[5]]).areas(plot);

        let moved = self.segments.draft.map(|draft| self.desk.spans_after_move(row, draft.span)).unwrap_or_default();
        let span_of = |other: usize| moved.iter().find(|it| it.0 == other).map(|it| it.1).or(sheet.span(other));
        let placed = sheet.utterance_rows(row).filter_map(|other| Some((other, span_of(other)?)));
        let placed: Vec<_> = placed.filter(|(_, it)| it.end > axis.span.start && it.start < axis.span.end).collect();
        let chosen = span_of(row).map_or(0..0, |span| axis.x(span.start)..axis.x(span.end).max(axis.x(span.start) + 1));
        let look = |x| if chosen.contains(&x) { style::KEY } else { style::PLAIN };

        let label = |canvas: &mut Canvas, y: u16, name: &str| {
            canvas.put(
                Rect { y, height: 1, ..scale },
                [Line::styled(text::right(name, usize::from(SCALE_WIDTH) - 1), style::FAINT)],
            );
        };
        for x in placed
            .iter()
            .flat_map(|(_, span)| [span.start, span.end])
            .filter(|&it| (0.0..1.0).contains(&axis.share(it)))
            .map(|it| axis.x(it))
        {
            for part in [wave, pitch, phones] {
                canvas.put(
                    Rect { x, width: 1, ..part }.intersection(plot),
                    std::iter::repeat(Line::styled("▏", style::FAINT)),
                );
            }
        }
        draw_wave(wave, samples).draw(canvas.buffer, None, 0, look);
        draw_spectrum(canvas, spectrum, samples);
        if spectrum.height > 1 {
            label(canvas, spectrum.y, &format!("{}k", RATE / 2000));
            label(canvas, spectrum.bottom() - 1, "0");
        }
        if let Some((dots, low, high)) = draw_pitch(pitch, axis, clip).filter(|_| !pitch.is_empty()) {
            dots.draw(canvas.buffer, None, 0, |x| if chosen.contains(&x) { style::KEY } else { style::GOOD });
            label(canvas, if pitch.height > 2 { pitch.y + pitch.height / 2 } else { phones.y }, "Hz");
            label(canvas, pitch.y, &format!("{high:.0}"));
            label(canvas, pitch.bottom() - 1, &format!("{low:.0}"));
        }
        if let Some(span) = span_of(row) {
            for moment in [span.start, span.end].into_iter().filter(|&it| (0.0..=1.0).contains(&axis.share(it))) {
                let is_moving = self.segments.draft.is_some_and(|draft| draft.edge() == moment);
                let (x, bottom) =
                    (axis.x(moment).min(plot.right() - 1), if is_moving { phones.y } else { spectrum.bottom() });
                let mark =
                    Line::styled(if is_moving { "▌" } else { "▏" }, style::CLEAN.bg(Color::Reset).patch(style::EDGE));
                let top = if is_moving { plot.y } else { spectrum.y };
                for y in top..bottom {
                    let behind = canvas.buffer[(x, y)].bg;
                    canvas.put(Rect::new(x, y, 1, 1), [mark.clone()]);
                    canvas.buffer[(x, y)].bg = behind;
                }
            }
        }

        let tier = |canvas: &mut Canvas, line: Rect, span: Span, name: &str, look| {
            let (left, right) = (axis.x(span.start), axis.x(span.end));
            let cell = Rect { x: left, width: (right - left).max(1), ..line }.intersection(line);
            let (room, width) = (usize::from(cell.width), text::width(name));
            let edge = if room > width && span.start >= axis.span.start { "▏" } else { "" };
            let padding = " ".repeat((room.saturating_sub(width).div_ceil(2)).saturating_sub(text::width(edge)));
            canvas.put(
                cell,
                [Line::styled(text::left(&format!("{edge}{padding}{name}"), room), style::CLEAN.patch(look))],
            );
            cell
        };
        for &(other, span) in placed.iter().sorted_by_key(|(other, _)| *other == row) {
            let look = if other == row { style::KEY.reversed() } else { self.phone_style(other) };
            let name = self.study().phone_name(other);
            // Without room for a rule between them, neighbours differ in weight.
            let is_tight = usize::from(axis.x(span.end) - axis.x(span.start)) <= name.len();
            tier(
                canvas,
                phones,
                span,
                name,
                if is_tight && other != row && other % 2 == 0 { look.dim() } else { look },
            );
            let column = Rect { x: axis.x(span.start), width: axis.x(span.end) - axis.x(span.start), ..plot };
            canvas.on_click(column, move |it, _| it.look_aside(other));
        }
        for rows in placed.iter().map(|(other, _)| sheet.unit_rows(*other)).dedup() {
            if let Some(span) = span_of_all(rows.clone(), &span_of) {
                let tone = sheet.tone(rows.start).map(|tone| format!(" {tone}")).unwrap_or_default();
                tier(canvas, words, span, &format!("{}{tone}", sheet.word(rows.start)), style::PLAIN);
            }
        }
        let (first, last) = (format!("{:.2} s", axis.span.start), format!("{:.2} s", axis.span.end));
        let last = text::right(&last, usize::from(times.width).saturating_sub(first.len()));
        canvas.put(times, [Line::styled(first + &last, style::FAINT)]);
        if self.segments.draft.is_some() {
            canvas.on_click(plot, move |it, position| it.drag_edge(axis.moment(position.x)));
        }
    }
}

fn span_of_all(rows: std::ops::Range<usize>, span_of: &impl Fn(usize) -> Option<Span>) -> Option<Span> {
    rows.filter_map(span_of).reduce(|first, last| Span { end: last.end, ..first })
}

fn draw_wave(area: Rect, samples: &[f32]) -> Dots {
    let mut dots = Dots::new(area);
    let (across, peak) = (dots.across(), samples.iter().fold(1e-3, |peak: f32, sample| peak.max(sample.abs())));
    for column in 0..across {
        let part = &samples[column * samples.len() / across..(column + 1) * samples.len() / across];
        if let Some((low, high)) = part.iter().minmax().into_option() {
            let point = |sample: &f32| (column as f64 / (across - 1) as f64, f64::from(0.5 + 0.5 * sample / peak));
            dots.line(point(low), point(high));
        }
    }
    dots
}

fn draw_spectrum(canvas: &mut Canvas, area: Rect, samples: &[f32]) {
    if area.is_empty() {
        return;
    }
    let cells = spectrogram(samples, area.width.into(), 2 * usize::from(area.height));
    let step = |level: f32, steps: usize| ((level * steps as f32) as usize).min(steps - 1);
    for position in area.positions() {
        let (bands, band) = (cells.row((position.x - area.x).into()), 2 * usize::from(area.bottom() - 1 - position.y));
        let (lower, upper, cell) = (bands[band], bands[band + 1], &mut canvas.buffer[position]);
        if canvas.has_colour {
            let colour = |level| Color::Indexed(RAMP[step(level, RAMP.len())]);
            cell.set_char('▀').set_fg(colour(upper)).set_bg(colour(lower));
        } else {
            cell.set_char(SHADES[step(f32::midpoint(lower, upper), SHADES.len())]);
        }
    }
}

/// On a logarithmic scale over the speaker's range in the clip, which is returned with it.
fn draw_pitch(area: Rect, axis: Axis, clip: &Clip) -> Option<(Dots, f32, f32)> {
    let (low, high) = clip.pitch_range()?;
    let mut dots = Dots::new(area);
    let point =
        |moment, hertz: f32| (axis.share(moment), f64::from(((hertz / low).ln() / (high / low).ln()).clamp(0.0, 1.0)));
    for ((from, before), (to, after)) in clip.pitch().tuple_windows() {
        if let Some((before, after)) = before.zip(after).filter(|_| to >= axis.span.start && from <= axis.span.end) {
            dots.line(point(from, before), point(to, after));
        }
    }
    Some((dots, low, high))
}
