//! A finding as the teacher sees it: whose it is, the sentence, and what the learner will read.

use std::ops::RangeInclusive;

use itertools::Itertools;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{FINISHED, Reviewing};
use crate::assessment::{Text, Word};
use crate::corpus::Label;
use crate::editing::{ListedFinding, Review, Standing};
use crate::error::counted;
use crate::tui::canvas::Canvas;
use crate::tui::cursor::Motion;
use crate::tui::text::{self, span};
use crate::tui::{Workbench, style};

/// From this width on, the list stands beside the finding.
const WIDE: u16 = 110;
const LIST_WIDTH: u16 = 38;
const SOUND_LINES: RangeInclusive<u16> = 7..=22;
/// What the words need beside the sentence, unless the advice is long.
const TEXT_LINES: u16 = 8;

/// A sign for the list, words for the finding, and their style.
fn looks(standing: Standing) -> (&'static str, &'static str, Style) {
    match standing {
        Standing::Open => ("·", "", style::PLAIN),
        Standing::Doubt => ("?", "only a doubt", style::DOUBT),
        Standing::Labelled(Label::Incorrect) => ("✗", "confirmed", style::BAD),
        Standing::Labelled(Label::Correct) => ("✓", "dismissed", style::GOOD),
        Standing::Labelled(Label::Unsure) => ("?", "marked unsure", style::DOUBT),
        Standing::Lapsed => ("-", "lapsed: no longer a finding", style::FAINT),
    }
}

fn plain(text: &Text) -> String {
    text.pieces.iter().map(|piece| piece.text.as_str()).collect()
}

/// A word's cell in each line of the sentence, all of one width. Brackets mark the chosen word without colour.
fn cells(word: &Word, is_chosen: bool, has_characters: bool) -> Vec<Vec<Span<'static>>> {
    let empty = Text::default();
    let texts = has_characters.then(|| word.characters.as_ref().unwrap_or(&empty)).into_iter().chain([&word.letters]);
    let width = texts.clone().map(|it| text::width(&plain(it))).max().unwrap_or(0);
    let (open, close) = if is_chosen { ("«", "»") } else { ("", "") };
    let look = |is_marked: bool| match is_chosen {
        true if is_marked => style::BAD.bold().underlined(),
        true => style::STRONG,
        false if word.is_skipped => style::FAINT,
        false => style::PLAIN,
    };
    let cell = |shown: &Text| {
        let pieces = shown.pieces.iter().map(|it| span(text::cut(&it.text, usize::MAX), look(it.is_marked)));
        let padding = " ".repeat(width + 1 - text::width(&plain(shown)));
        let end = [span(close, style::KEY), span(padding, style::PLAIN)];
        [span(open, style::KEY)].into_iter().chain(pieces).chain(end).collect_vec()
    };
    texts.map(cell).collect()
}

fn sentence_lines(area: Rect) -> u16 {
    (area.height / 8).clamp(2, 6)
}

/// As much of the sentence around the word `chosen` as has room.
fn sentence(words: &[Word], chosen: usize, area: Rect) -> Vec<Line<'static>> {
    let has_characters = words.iter().any(|word| word.characters.is_some());
    let (room, most) =
        (usize::from(area.width), usize::from(sentence_lines(area)) / if has_characters { 2 } else { 1 });
    let (mut bands, mut own) = (Vec::<Vec<Line>>::new(), 0);
    for (index, word) in words.iter().enumerate() {
        let cells = cells(word, index == chosen, has_characters);
        let width: usize = cells[0].iter().map(Span::width).sum();
        if bands.last().is_none_or(|band| band[0].width() + width > room) {
            bands.push(vec![Line::default(); cells.len()]);
        }
        own = if index == chosen { bands.len() - 1 } else { own };
        bands.last_mut().into_iter().flatten().zip(cells).for_each(|(line, cell)| line.extend(cell));
    }
    let first = own.saturating_sub(most / 2).min(bands.len().saturating_sub(most));
    bands.into_iter().skip(first).take(most).flatten().collect()
}

fn title(review: &Review, index: usize) -> Vec<Span<'static>> {
    let (count, open) = (review.findings.len(), review.findings.iter().filter(|it| it.is_open()).count());
    let place =
        if count == 0 { String::new() } else { format!(" {} of {}", text::count(index + 1), text::count(count)) };
    let left = if open == 0 { "all reviewed".to_owned() } else { format!("{} to go", text::count(open)) };
    let mut title = vec![span("Finding", style::STRONG), span(format!("{place} · {left}"), style::PLAIN)];
    if !review.assignment.is_empty() {
        title.extend([span(" · ", style::PLAIN), span(text::cut(&review.assignment, 30), style::ACCENT)]);
    }
    if review.assignments.len() > 1 {
        title.extend([span("  a", style::KEY), span(" another", style::FAINT)]);
    }
    title
}

fn learner_line(review: &Review, finding: ListedFinding, room: usize) -> Line<'static> {
    let assessment = review.assessment(finding);
    let mark = match review.marks(finding.learner) {
        [Some(was), Some(is)] if was != is => format!("mark {is}, was {was}"),
        [_, Some(is)] => format!("mark {is}"),
        [_, None] => "no mark".to_owned(),
    };
    let facts = format!("  {mark} · learner {} of {} · ", finding.learner + 1, review.learners());
    let name = text::cut(&assessment.speaker, room / 3);
    let recording = text::tail(&assessment.utterance, room.saturating_sub(text::width(&name) + text::width(&facts)));
    Line::from(vec![span(name, style::KEY), span(facts, style::PLAIN), span(recording, style::FAINT)])
}

fn finding_lines(review: &Review, finding: ListedFinding, area: Rect) -> Vec<Line<'static>> {
    let ((words, told), room) = (review.told(finding), usize::from(area.width));
    let unit = finding.subject.unit(review.assessment(finding));
    let mut lines = vec![learner_line(review, finding, room), Line::default()];
    lines.extend(sentence(&words, unit, area));
    lines.push(Line::default());
    let Some(told) = told else { return lines };
    let (sign, standing, look) = looks(finding.standing);
    let mut heading =
        vec![span([told.target.label()].into_iter().chain(told.target.example()).join(" "), style::STRONG)];
    heading.extend((!standing.is_empty()).then(|| span(format!("  {sign} {standing}"), look)));
    if let others @ 1.. = review.alike(finding).len() - 1 {
        heading.push(span(format!("  and {others} more like it: Y confirms all, N dismisses all"), style::FAINT));
    }
    lines.push(heading.into());
    lines.extend(text::paragraph(&plain(&told.account), area.width, style::PLAIN));
    lines.extend(told.movement.iter().flat_map(|advice| text::paragraph(advice, area.width, style::ACCENT)));
    lines
}

fn draw_list(canvas: &mut Canvas, area: Rect, reviewing: &mut Reviewing) {
    let Some(review) = &reviewing.review else { return };
    let window = reviewing.cursor.window(review.findings.len(), area.height);
    for (line, index) in window.clone().enumerate() {
        let (finding, line) = (review.findings[index], text::line_of(area, line));
        let (assessment, (target, heard), (sign, _, look)) =
            (review.assessment(finding), review.gist(finding), looks(finding.standing));
        let is_first = index == window.start || review.findings[index - 1].learner != finding.learner;
        let spans = vec![
            span(text::left(if is_first { &assessment.speaker } else { "" }, 12), style::STRONG),
            span(format!(" {sign} "), look),
            span(text::left(&assessment.units[finding.subject.unit(assessment)].text, 10), style::PLAIN),
            span(format!(" {}", [target].into_iter().chain(heard).join(" → ")), style::PLAIN),
        ];
        canvas.put(line, [spans.into()]);
        if index == reviewing.cursor.index {
            canvas.choose(line);
        }
        canvas.on_click(line, move |it, _| it.go(Motion::To(index)));
    }
}

impl Workbench {
    pub(in crate::tui::segments) fn draw_review(&mut self, canvas: &mut Canvas, area: Rect) {
        let reviewing = self.reviewing();
        let Some(review) = &reviewing.review else {
            let area = canvas.heading(area, vec![span("Findings", style::STRONG)]);
            return canvas
                .notice(area, "Assessing the recordings. Each is heard only once, so this is quick next time.");
        };
        let mut area = canvas.heading(area, title(review, reviewing.cursor.index));
        if review.findings.is_empty() {
            let learners = counted(review.learners(), "learner");
            return canvas
                .notice(area, &format!("Nothing was found in the work of {learners}. d lists the doubts. {FINISHED}"));
        }
        if area.width >= WIDE {
            let [list, rest] =
                Layout::horizontal([Constraint::Length(LIST_WIDTH), Constraint::Fill(1)]).spacing(1).areas(area);
            draw_list(canvas, list.inner(Margin::new(1, 0)), reviewing);
            area = rest;
        }
        let Ok((review, finding)) = self.finding() else { return };
        let inside = area.inner(Margin::new(1, 0));
        let mut lines = finding_lines(review, finding, inside);
        if review.next_open(0).is_none() && self.message.is_none() {
            lines.extend([Line::default(), Line::styled(FINISHED, style::GOOD)]);
        }
        // The picture keeps its place from finding to finding, unless the advice is long.
        let rest = text::below(area, (lines.len() as u16 + 1).max(TEXT_LINES + sentence_lines(area)));
        let rest = Rect { height: rest.height.min(*SOUND_LINES.end()), ..rest };
        canvas.put(inside, lines);
        if let Some(row) = self.segments.chosen().filter(|_| SOUND_LINES.contains(&rest.height)) {
            match self.waveform(row) {
                Ok(waveform) => self.draw_sound(canvas, rest, row, waveform),
                Err(reason) => canvas.notice(rest, reason),
            }
        }
    }
}
