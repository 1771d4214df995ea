//! Waveform, spectrogram, pitch and phones on one time axis.

use itertools::Itertools;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style};
use ratatui::text::Line;

use crate::Result;
use crate::audio::sound::RATE;
use crate::audio::spectrum::spectrogram;
use crate::corpus::Span;
use crate::editing::Waveform;
use crate::tui::canvas::Canvas;
use crate::tui::dots::Dots;
use crate::tui::{Workbench, style, text};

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

    /// The columns of `area` that a span covers, at least one.
    fn cells(&self, span: Span, area: Rect) -> Rect {
        let x = self.x(span.start);
        Rect { x, width: self.x(span.end).saturating_sub(x).max(1), ..area }.intersection(area)
    }

    /// Those ends of a span that are in view.
    fn edges(self, span: Span) -> impl Iterator<Item = f64> {
        [span.start, span.end].into_iter().filter(move |&moment| (0.0..=1.0).contains(&self.share(moment)))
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
    fn window(&self, row: usize, waveform: &Waveform, columns: u16) -> Span {
        let (table, whole) = (&self.view().table, waveform.span());
        let Some(phone) = table.span(row).or(table.gap(row)) else { return whole };
        // A narrow pane gets more time to a column, or it would never hold a word.
        let seconds = ZOOMS[self.segments.zoom] * f64::from(columns.max(80));
        let seconds = seconds.max(1.3 * (phone.end - phone.start)).min(whole.end - whole.start);
        let focus = table.span_of(table.unit_rows(row)).filter(|word| word.end - word.start < seconds).unwrap_or(phone);
        let start = (f64::midpoint(focus.start, focus.end) - seconds / 2.0).min(whole.end - seconds).max(whole.start);
        Span { start, end: start + seconds }
    }

    pub(super) fn draw_sound(&self, canvas: &mut Canvas, area: Rect, row: usize, waveform: &Waveform) {
        let plot = Rect { x: area.x + SCALE_WIDTH, width: area.width.saturating_sub(SCALE_WIDTH), ..area };
        let axis = Axis { span: self.window(row, waveform, plot.width), area: plot };
        let samples = waveform.during(axis.span);
        if samples.is_empty() || plot.is_empty() {
            return canvas.notice(area, "The recording is empty here.");
        }
        let is_tall = area.height >= 14;
        let pitch_lines = if self.view().table.has_tones() || is_tall { (area.height / 6).max(2) } else { 0 };
        let rest = [pitch_lines, 1, is_tall.into(), 1].map(Constraint::Length);
        let lines = [Constraint::Length((area.height / 5).max(2)), Constraint::Fill(1)].into_iter().chain(rest);
        let [wave, spectrum, pitch, phones, words, times] = Layout::vertical(lines).areas(plot);

        let placed = self.placed_phones(row, axis.span);
        for x in placed.iter().flat_map(|(_, span)| axis.edges(*span)).map(|moment| axis.x(moment)) {
            [wave, pitch, phones].into_iter().for_each(|part| draw_rule(canvas, part, x, '▏', style::FAINT));
        }
        let chosen = placed.iter().find(|(other, _)| *other == row).map(|(_, span)| *span);
        let columns = chosen.map_or(Rect::ZERO, |span| axis.cells(span, plot));
        let look = |usual| move |x| if (columns.left()..columns.right()).contains(&x) { style::KEY } else { usual };
        draw_wave(wave, samples).draw(canvas.buffer, None, 0, look(style::PLAIN));
        draw_spectrum(canvas, spectrum, samples);
        draw_scale(canvas, spectrum, "0", &format!("{}k", RATE / 2000));
        if let Some((dots, low, high)) = draw_pitch(pitch, axis, waveform).filter(|_| !pitch.is_empty()) {
            dots.draw(canvas.buffer, None, 0, look(style::GOOD));
            draw_scale(
                canvas,
                Rect { height: if pitch.height > 2 { pitch.height / 2 + 1 } else { 3 }, ..pitch },
                "Hz",
                "",
            );
            draw_scale(canvas, pitch, &format!("{low:.0}"), &format!("{high:.0}"));
        }
        for moment in chosen.into_iter().flat_map(|span| axis.edges(span)) {
            let is_moving = self.segments.draft.is_some_and(|draft| draft.edge() == moment);
            let (part, mark) = if is_moving { (wave.union(spectrum).union(pitch), '▌') } else { (spectrum, '▏') };
            draw_rule(canvas, part, axis.x(moment).min(plot.right() - 1), mark, style::EDGE);
        }
        self.draw_tiers(canvas, axis, [phones, words], row, &placed);
        let (first, last) = (format!("{:.2} s", axis.span.start), format!("{:.2} s", axis.span.end));
        let last = text::right(&last, usize::from(times.width).saturating_sub(first.len()));
        canvas.put(times, [Line::styled(first + &last, style::FAINT)]);
        if self.segments.draft.is_some() {
            canvas.on_click(plot, move |it, position| it.drag_edge(axis.moment(position.x)));
        }
    }

    /// The utterance's phones that reach into `window`, with any boundary that is being moved.
    fn placed_phones(&self, row: usize, window: Span) -> Vec<(usize, Span)> {
        let table = &self.view().table;
        let moved = self.segments.draft.map(|draft| draft.changes(table)).unwrap_or_default();
        let place = |other| moved.iter().copied().find(|it| it.0 == other).or(table.span(other).map(|it| (other, it)));
        let placed = table.utterance_rows(row).filter_map(place);
        placed.filter(|(_, span)| span.end > window.start && span.start < window.end).collect()
    }

    fn draw_tiers(
        &self,
        canvas: &mut Canvas,
        axis: Axis,
        [phones, words]: [Rect; 2],
        row: usize,
        placed: &[(usize, Span)],
    ) {
        let table = &self.view().table;
        for &(other, span) in placed.iter().sorted_by_key(|(other, _)| *other == row) {
            let name = self.view().phone_name(other);
            let is_tight = usize::from(axis.cells(span, phones).width) <= name.len();
            let look = match self.phone_style(other) {
                _ if other == row => style::KEY.reversed(),
                // Without room for a rule between them, neighbours differ in weight.
                look if is_tight && other % 2 == 0 => look.dim(),
                look => look,
            };
            draw_interval(canvas, axis, phones, span, name, look);
            canvas.on_click(axis.cells(span, axis.area), move |it, _| it.look_aside(other));
        }
        for word in placed.chunk_by(|a, b| table.unit(a.0) == table.unit(b.0)) {
            let (first, span) = (word[0].0, Span { end: word[word.len() - 1].1.end, ..word[0].1 });
            let tone = table.tone(first).map(|tone| tone.to_string()).filter(|tone| !table.word(first).ends_with(tone));
            let tone = tone.map(|tone| format!(" {tone}")).unwrap_or_default();
            draw_interval(canvas, axis, words, span, &format!("{}{tone}", table.word(first)), style::PLAIN);
        }
    }
}

/// A vertical line that keeps the colours behind it.
fn draw_rule(canvas: &mut Canvas, area: Rect, x: u16, mark: char, look: Style) {
    for position in (Rect { x, width: 1, ..area }).intersection(area).positions() {
        canvas.buffer[position].set_char(mark).set_style(Style::new().not_dim().patch(look));
    }
}

/// Writes to the left of the area's last and first line.
fn draw_scale(canvas: &mut Canvas, area: Rect, bottom: &str, top: &str) {
    let scale = Rect { x: area.x - SCALE_WIDTH, width: SCALE_WIDTH - 1, ..area };
    for (line, name) in [(usize::from(area.height.saturating_sub(1)), bottom), (0, top)] {
        canvas.put(text::line_of(scale, line), [Line::styled(text::right(name, scale.width.into()), style::FAINT)]);
    }
}

/// A name in the middle of its stretch of a tier.
fn draw_interval(canvas: &mut Canvas, axis: Axis, tier: Rect, span: Span, name: &str, look: Style) {
    let cells = axis.cells(span, tier);
    let (room, width) = (usize::from(cells.width), text::width(name));
    let edge = if room > width && span.start >= axis.span.start { "▏" } else { "" };
    let padding = " ".repeat(room.saturating_sub(width).div_ceil(2).saturating_sub(text::width(edge)));
    canvas.put(cells, [Line::styled(text::left(&format!("{edge}{padding}{name}"), room), style::CLEAN.patch(look))]);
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
        let (bands, band) = (&cells[usize::from(position.x - area.x)], 2 * usize::from(area.bottom() - 1 - position.y));
        let (lower, upper, cell) = (bands[band], bands[band + 1], &mut canvas.buffer[position]);
        if canvas.has_colour {
            let colour = |level| Color::Indexed(RAMP[step(level, RAMP.len())]);
            cell.set_char('▀').set_fg(colour(upper)).set_bg(colour(lower));
        } else {
            cell.set_char(SHADES[step(f32::midpoint(lower, upper), SHADES.len())]);
        }
    }
}

/// On a logarithmic scale over the speaker's range in the waveform, which is returned with it.
fn draw_pitch(area: Rect, axis: Axis, waveform: &Waveform) -> Option<(Dots, f32, f32)> {
    let (low, high) = waveform.pitch_range()?;
    let mut dots = Dots::new(area);
    let point =
        |moment, hertz: f32| (axis.share(moment), f64::from(((hertz / low).ln() / (high / low).ln()).clamp(0.0, 1.0)));
    for ((from, before), (to, after)) in waveform.pitch().tuple_windows() {
        if let Some((before, after)) = before.zip(after).filter(|_| to >= axis.span.start && from <= axis.span.end) {
            dots.line(point(from, before), point(to, after));
        }
    }
    Some((dots, low, high))
}
