//! What people said about a segment, and what each detector says.

use itertools::Itertools;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::marks::{self, tone_name};
use crate::corpus::{Annotation, Label};
use crate::detectors::certainty::Certainty;
use crate::editing::Verdicts;
use crate::phonology::Pack;
use crate::project::Change;
use crate::tui::text::{self, span};
use crate::tui::{Workbench, style};

const NAME: usize = 8;
/// The cells that stand around a detector's name.
const MARK_AND_SCORE: usize = 8;
const MAX_BAR_WIDTH: usize = 20;

/// A name, its value and the value's style.
type Fact<'a> = (&'a str, String, Style);

fn labelled<'a>(name: &'a str, label: Option<Label>, more: &str) -> Fact<'a> {
    (name, format!("{}{more}", label.map_or("unlabelled", Label::name)), style::of_label(label))
}

/// One side of a dispute.
fn heard_by_one(pack: &Pack, said: &[&Change]) -> String {
    let details = Annotation { label: Some(Label::Incorrect), ..Change::annotation(said.iter().copied(), pack) };
    let mut words = marks::in_words(pack, &details);
    let is_plain = words.is_empty();
    words.extend(said.iter().filter_map(|change| match change {
        Change::Tone(Some(tone)) => Some(format!("heard {}", tone_name(*tone))),
        Change::Tone(None) => Some("heard no other tone".to_owned()),
        change if change.is_insertion() => is_plain.then(|| "heard nothing added".to_owned()),
        _ => is_plain.then(|| "heard no other phone".to_owned()),
    }));
    words.iter().unique().join(", ")
}

fn fact_lines((name, value, look): Fact, width: u16) -> Vec<Line<'static>> {
    let lines = text::wrap(&value, usize::from(width).saturating_sub(NAME + 1).max(1));
    let line = |(name, line)| Line::from(vec![span(text::left(name, NAME) + " ", style::FAINT), span(line, look)]);
    [name].into_iter().chain(std::iter::repeat("")).zip(lines).map(line).collect()
}

impl Workbench {
    /// `is_alone` adds the gist of the advice, whose own page is out of view.
    pub(super) fn verdict_lines(&self, row: usize, area: Rect, is_alone: bool) -> Vec<Line<'static>> {
        if self.is_blind() {
            let own = labelled(&self.session.by, self.view().table.label(row, self.session.blind()), "");
            let hidden = "Suggestions and other people's labels are hidden. B shows them.";
            let facts = [own].into_iter().chain(self.heard_facts(row)).filter(|(_, value, _)| !value.is_empty());
            let lines = facts.flat_map(|fact| fact_lines(fact, area.width));
            return lines.chain(text::paragraph(hidden, area.width, style::FAINT)).collect();
        }
        let mut lines: Vec<_> = self.facts(row).into_iter().flat_map(|fact| fact_lines(fact, area.width)).collect();
        if self.view().why_unscored(row).is_some() {
            return lines;
        }
        let gist = if is_alone { self.gist_lines(row, area.width) } else { Vec::new() };
        let is_roomy = lines.len() + self.view().all_verdicts().len() + gist.len() < area.height.into();
        lines.extend(is_roomy.then(Line::default));
        lines.extend(self.detector_lines(row, if is_roomy { 1 } else { 2 }, area.width));
        lines.extend(gist);
        lines
    }

    fn heard_facts(&self, row: usize) -> [Fact<'_>; 2] {
        let (pack, table, blind) = (self.view().pack(), &self.view().table, self.session.blind());
        let mut said = table.judgement(row, blind).into_owned();
        let phone = said.heard.take().map(|phone| pack.phone(phone).name.clone());
        let heard = phone.into_iter().chain(table.heard_tone(row, blind).map(tone_name)).join(", ");
        [("heard", heard, style::PLAIN), ("error", marks::in_words(pack, &said).join(", "), style::PLAIN)]
    }

    fn facts(&self, row: usize) -> Vec<Fact<'_>> {
        let (view, table) = (self.view(), &self.view().table);
        let votes = table.phone_edits(row).map_or(&[][..], |edits| &edits.votes);
        let edits = votes.iter().map(|it| labelled(&it.by, it.label, &it.at.strftime(" %b %d %H:%MZ").to_string()));
        let simulated = table.rows.simulated[row].map_or("", |_| ", simulated");
        let source = labelled(if votes.is_empty() { "label" } else { "source" }, table.source_label(row), simulated);

        let mean = Some(table.rows.grade[row]).filter(|it| !it.is_nan()).map(|grade| format!("mean {grade:.1} of 2"));
        let marks = table.marks(row).map(|marks| marks.chars().join(" "));
        let (status, reason) = match view.why_unscored(row) {
            Some(reason) => ("unscored", Some(reason)),
            None => ("rejected", table.rejection(row)),
        };
        let sides = table.disputes(row).map(|(by, change)| (by.as_str(), change)).into_group_map().into_iter();
        let disputes =
            sides.sorted_by_key(|(by, _)| *by).map(|(by, said)| (by, heard_by_one(view.pack(), &said), style::DOUBT));
        let others = [
            ("experts", marks.into_iter().chain(mean).join(", "), style::PLAIN),
            ("note", table.note(row).to_owned(), style::PLAIN),
            (status, reason.map(|reason| text::one_line(&reason)).unwrap_or_default(), style::DOUBT),
        ];
        edits
            .chain(disputes)
            .chain([source])
            .chain(self.heard_facts(row).into_iter().chain(others).filter(|(_, value, _)| !value.is_empty()))
            .collect()
    }

    /// The verdict first, then each detector's own. A single column has room for bars.
    fn detector_lines(&self, row: usize, columns: usize, width: u16) -> Vec<Line<'static>> {
        let all: Vec<_> = self.view().all_verdicts().iter().rev().collect();
        let longest =
            |column: usize| all.iter().skip(column).step_by(columns).map(|it| it.name.len()).max().unwrap_or(0);
        let room = usize::from(width + 1).saturating_sub(columns * MARK_AND_SCORE);
        let first = longest(0).min(if columns == 1 { room } else { room.saturating_sub(longest(1)).max(room / 2) });
        let (widths, bar_room) = match columns {
            1 => ([first, 0], (room - first).saturating_sub(1).min(MAX_BAR_WIDTH)),
            _ => ([first, longest(1).min(room - first)], 0),
        };
        let line = |line: &[&Verdicts]| {
            Line::from_iter(
                line.iter().zip(widths).flat_map(|(it, width)| self.detector_cell(it, row, width, bar_room)),
            )
        };
        all.chunks(columns).map(line).collect()
    }

    fn detector_cell(&self, verdicts: &Verdicts, row: usize, name_width: usize, bar_room: usize) -> [Span<'static>; 4] {
        let is_chosen = self.verdicts().is_some_and(|chosen| chosen.name == verdicts.name);
        let decision = if is_chosen { verdicts.decision(row) } else { verdicts.measured(row) };
        let (mark, look) = match decision {
            Some(it) if it.certainty() == Certainty::Sure => ("✗ ", style::BAD),
            Some(it) if verdicts.is_doubt(it) => ("? ", style::DOUBT),
            Some(_) => ("✓ ", style::GOOD),
            None => ("· ", style::FAINT),
        };
        let name = span(text::left(&verdicts.name, name_width), if is_chosen { style::STRONG } else { style::PLAIN });
        let figure = decision.map_or(" ".repeat(6), |decision| format!(" {:.2} ", decision.score));
        let bar = text::bar(decision.map_or(0.0, |decision| decision.score), bar_room);
        [span(mark, look), name, span(figure, style::PLAIN), span(bar, look)]
    }
}
