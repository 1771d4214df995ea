//! The detectors' results side by side, overall and for each phone.

use itertools::Itertools;
use rayon::prelude::*;

use super::{ProjectView, Run, Verdicts};
use crate::Result;
use crate::corpus::{Label, Split};
use crate::evaluation::{Confusion, Point, RocCurve};
use crate::phonology::PhoneId;
use crate::project::Step;

/// Finer than any terminal can draw.
const CURVE_STEP: f64 = 0.001;

#[derive(Debug, Clone, PartialEq)]
pub struct Scope {
    /// Training speakers are measured by their cross-validated scores.
    pub split: Split,
    /// The labels as imported, in place of the edited ones.
    pub has_source_labels: bool,
    /// The name of an earlier run. It is measured on the same labels as the present one.
    pub run: Option<String>,
}

#[derive(Debug, Clone)]
pub struct Comparison {
    /// All phones together, then each phone that has a labelled segment.
    pub groups: Vec<Group>,
    /// Labels of the split that differ from the source's.
    pub edited: usize,
    /// Labels, settings or scores have changed since the detectors were trained.
    pub is_stale: bool,
}

#[derive(Debug, Clone)]
pub struct Group {
    pub phone: Option<PhoneId>,
    pub errors: usize,
    pub correct: usize,
    /// Each detector, followed by its earlier run.
    pub series: Vec<Series>,
}

#[derive(Debug, Clone)]
pub struct Series {
    pub detector: String,
    pub is_earlier: bool,
    pub roc: RocCurve,
    pub curve: Vec<Point>,
    pub auc: Option<f64>,
    /// At the threshold that was set on training speakers.
    pub own: Confusion,
}

impl Comparison {
    pub fn new(view: &ProjectView, scope: &Scope) -> Result<Self> {
        let (table, rows) = (&view.table, &view.table.rows);
        let run = scope.run.as_ref().map(|name| Run::load(view, name)).transpose()?;
        let earlier = |name: &str| run.as_ref()?.all_verdicts.iter().find(|verdicts| verdicts.name == name);
        let all_verdicts: Vec<_> = (view.all_verdicts().iter())
            .flat_map(|now| [(now, false)].into_iter().chain(earlier(&now.name).map(|then| (then, true))))
            .collect();
        // Every series is measured on the same segments: those that all of them scored.
        let is_scored = |row: usize| all_verdicts.iter().all(|(verdicts, _)| !verdicts.scores[row].is_nan());
        let labelled =
            (0..table.len()).filter(|&row| rows.split[row] == scope.split && is_scored(row)).filter_map(|row| {
                let label = if scope.has_source_labels { table.source_label(row) } else { rows.label[row] };
                label.filter(|&label| label != Label::Unsure).map(|label| (row, label == Label::Incorrect))
            });
        let all: Vec<_> = labelled.collect();
        let by_phone = all.iter().copied().into_group_map_by(|&(row, _)| Some(rows.phone[row]));
        let groups: Vec<_> =
            [(None, all)].into_iter().chain(by_phone.into_iter().sorted_by_key(|(phone, _)| *phone)).collect();
        let groups = groups.into_par_iter().map(|(phone, members)| {
            let errors = members.iter().filter(|(_, is_error)| *is_error).count();
            let series =
                all_verdicts.par_iter().map(|&(verdicts, is_earlier)| Series::new(verdicts, is_earlier, &members));
            Group { phone, errors, correct: members.len() - errors, series: series.collect() }
        });
        let is_edited = |&row: &usize| rows.split[row] == scope.split && rows.label[row] != table.source_label(row);
        Ok(Self {
            groups: groups.collect(),
            is_stale: !view.project.is_current(Step::Train)?,
            edited: table.edited_rows().map(|(row, _)| row).filter(is_edited).count(),
        })
    }
}

impl Series {
    fn new(verdicts: &Verdicts, is_earlier: bool, members: &[(usize, bool)]) -> Self {
        let roc = RocCurve::new(members.iter().map(|&(row, is_error)| (verdicts.scores[row].into(), is_error)));
        let flags = members.iter().map(|&(row, is_error)| (verdicts.verdict(row) == Some(Label::Incorrect), is_error));
        Self {
            detector: verdicts.name.clone(),
            is_earlier,
            curve: roc.curve(CURVE_STEP),
            auc: roc.auc(),
            own: Confusion::of(flags),
            roc,
        }
    }
}
