//! Which segments most deserve a second look.

use itertools::Itertools;

use super::{ProjectView, sort_by_keys};
use crate::corpus::Label;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Queue {
    Contradicted,
    Disputed,
    Unlabelled,
    Unplaced,
    Unsure,
    Conflicts,
}

impl Queue {
    pub const ALL: [Self; 6] =
        [Self::Contradicted, Self::Disputed, Self::Unlabelled, Self::Unplaced, Self::Unsure, Self::Conflicts];

    pub fn title(self) -> &'static str {
        match self {
            Self::Contradicted => "Doubtful labels",
            Self::Disputed => "Experts disagree",
            Self::Unlabelled => "Unlabelled",
            Self::Unplaced => "Not aligned",
            Self::Unsure => "Marked unsure",
            Self::Conflicts => "Conflicts",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Contradicted => "the most firmly contradicted first",
            Self::Disputed => "the widest spread of marks first",
            Self::Unlabelled => "the least certain verdicts first",
            Self::Unplaced => "labelled correct, but not found in the sound",
            Self::Unsure => "left out of training until settled",
            Self::Conflicts => "between merged journals",
        }
    }

    pub fn why_empty(self, view: &ProjectView) -> &'static str {
        match self {
            Self::Contradicted | Self::Unplaced if view.all_verdicts().is_empty() => {
                "There are no detectors yet. T trains them."
            }
            Self::Contradicted => "No label is left to review.",
            Self::Disputed if !view.table.has_marks() => "This corpus has no marks of single experts.",
            Self::Disputed => "No disagreement is left to settle.",
            Self::Unlabelled => "Every segment has a label.",
            Self::Unplaced => "Every phone that is labelled correct has its place in the sound.",
            Self::Unsure => "Nothing is marked unsure.",
            Self::Conflicts => "There are no conflicts. `articula merge` brings in another annotator's journal.",
        }
    }

    /// A label that someone has already looked at again leaves the first two queues.
    fn members(self, view: &ProjectView) -> Vec<u32> {
        let (table, rows) = (&view.table, &view.table.rows);
        let (mut labellings, mut conflicts) = (vec![0u8; table.len()], Vec::new());
        for (row, edits) in table.edited_rows() {
            labellings[row] = edits.labellings.min(2) as u8;
            conflicts.extend(edits.is_conflict().then_some(row as u32));
        }
        let all = |holds: &dyn Fn(usize) -> bool| (0..table.len() as u32).filter(|&row| holds(row as usize)).collect();
        let is_reviewed = |row: usize| labellings[row] + u8::from(table.source_label(row).is_some()) > 1;
        // A phone without sound gets the worst score by rule, which says more of the alignment than of the label.
        let best = view.rule_verdicts();
        let is_unplaced = |row: usize| {
            best.is_some_and(|best| best.scores[row] >= 1.0)
                && rows.label[row] == Some(Label::Correct)
                && table.span(row).is_none()
        };
        match self {
            Self::Contradicted if best.is_none() => Vec::new(),
            Self::Unplaced => all(&is_unplaced),
            Self::Contradicted => all(&|row| rows.is_error(row).is_some() && !is_reviewed(row) && !is_unplaced(row)),
            Self::Disputed => {
                all(&|row| labellings[row] == 0 && table.marks(row).is_some_and(|marks| !marks.bytes().all_equal()))
            }
            Self::Unlabelled => all(&|row| rows.label[row].is_none()),
            Self::Unsure => {
                all(&|row| rows.label[row] == Some(Label::Unsure) && conflicts.binary_search(&(row as u32)).is_err())
            }
            Self::Conflicts => conflicts,
        }
    }

    pub fn size(self, view: &ProjectView) -> usize {
        self.members(view).len()
    }

    /// The most urgent first.
    pub fn rows(self, view: &ProjectView) -> Vec<u32> {
        let (mut members, table) = (self.members(view), &view.table);
        let best = view.rule_verdicts();
        let urgency = |row: usize| match (self, best) {
            (Self::Contradicted, Some(best)) => doubt(best.scores[row], table.rows.label[row]),
            (Self::Unlabelled, Some(best)) => -(best.scores[row] - best.threshold).abs(),
            (Self::Disputed, _) => table.marks(row).map_or(0.0, spread),
            _ => 0.0,
        };
        let keys: Vec<f32> = members.iter().map(|&row| -urgency(row as usize)).collect();
        sort_by_keys(&mut members, keys.into_iter());
        members
    }
}

fn doubt(chance_of_error: f32, label: Option<Label>) -> f32 {
    if label == Some(Label::Incorrect) { 1.0 - chance_of_error } else { chance_of_error }
}

/// The variance of the experts' marks.
fn spread(marks: &str) -> f32 {
    let marks = marks.bytes().filter(u8::is_ascii_digit).map(|digit| u32::from(digit - b'0'));
    let (count, sum, squares) =
        marks.fold((0, 0, 0), |(count, sum, squares), mark| (count + 1, sum + mark, squares + mark * mark));
    (count * squares - sum * sum) as f32 / (count * count).max(1) as f32
}
