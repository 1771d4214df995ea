//! Which segments most deserve a second look.

use itertools::Itertools;

use super::ProjectView;
use super::order::sorted_by_number;
use crate::Error;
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

    pub fn why_empty(self, view: &ProjectView) -> Error {
        Error::unavailable(match self {
            Self::Contradicted | Self::Unplaced if view.detectors.is_none() => return view.why_no_detectors(),
            Self::Contradicted => "No label is left to review.",
            Self::Disputed if !view.table.has_marks() => "This corpus has no marks of single experts.",
            Self::Disputed => "No disagreement is left to settle.",
            Self::Unlabelled => "Every segment has a label.",
            Self::Unplaced => "Every phone that is labelled correct has its place in the sound.",
            Self::Unsure => "Nothing is marked unsure.",
            Self::Conflicts => "There are no conflicts. `articula merge` brings in another annotator's journal.",
        })
    }

    /// A label that someone has already looked at again leaves the first two queues.
    fn members(self, view: &ProjectView) -> Vec<u32> {
        let (table, rows, rule) = (&view.table, &view.table.rows, view.rule_verdicts());
        let labellings = |row: usize| usize::from(table.edit_state(row).labellings);
        let is_reviewed = |row: usize| labellings(row) + usize::from(table.source_label(row).is_some()) > 1;
        let labels_differ = |row: usize| table.phone_edits(row).is_some_and(|edits| edits.labels_differ());
        let score = |row: usize| rule?.score(row);
        // A phone without sound gets the worst score by rule, which says more of the alignment than of the label.
        let is_unplaced = |row: usize, score: f32| {
            score >= 1.0 && rows.label[row] == Some(Label::Correct) && table.span(row).is_none()
        };
        match self {
            Self::Contradicted => table.rows_where(|row| {
                rows.is_error(row).is_some() && !is_reviewed(row) && score(row).is_some_and(|it| !is_unplaced(row, it))
            }),
            Self::Disputed => table
                .rows_where(|row| labellings(row) == 0 && table.marks(row).is_some_and(|it| !it.bytes().all_equal())),
            Self::Unlabelled => table.rows_where(|row| rows.label[row].is_none()),
            Self::Unplaced => table.rows_where(|row| score(row).is_some_and(|score| is_unplaced(row, score))),
            Self::Unsure => table.rows_where(|row| rows.label[row] == Some(Label::Unsure) && !labels_differ(row)),
            Self::Conflicts => table.rows_where(|row| table.edit_state(row).is_conflict),
        }
    }

    pub fn size(self, view: &ProjectView) -> usize {
        self.members(view).len()
    }

    /// The most urgent first.
    pub fn rows(self, view: &ProjectView) -> Vec<u32> {
        let (members, table, rule) = (self.members(view), &view.table, view.rule_verdicts());
        match self {
            // The rule's score may be a tree's, which learns from borrowed errors and so overstates the chance of one.
            Self::Contradicted => {
                sorted_by_number(&members, true, |row| Some(doubt(rule?.main_scores()[row], table.rows.label[row])))
            }
            Self::Disputed => sorted_by_number(&members, true, |row| table.marks(row).map(spread)),
            Self::Unlabelled => sorted_by_number(&members, false, |row| rule?.margin(row)),
            Self::Unplaced | Self::Unsure | Self::Conflicts => members,
        }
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
