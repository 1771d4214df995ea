//! The detectors' results side by side, overall and for each phone.

use itertools::Itertools;
use rayon::prelude::*;

use super::{Judgement, ProjectView, Run};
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
    pub ranking: RocCurve,
    pub curve: Vec<Point>,
    pub auc: Option<f64>,
    /// At the threshold that was set on training speakers.
    pub own: Confusion,
}

impl Comparison {
    pub fn new(study: &ProjectView, scope: &Scope) -> Result<Self> {
        let (sheet, rows) = (&study.sheet, &study.sheet.rows);
        let run = scope.run.as_ref().map(|name| Run::load(study, name)).transpose()?;
        let earlier = |name: &str| run.as_ref()?.judgements.iter().find(|judgement| judgement.name == name);
        let judgements: Vec<_> = (study.judgements().iter())
            .flat_map(|now| [(now, false)].into_iter().chain(earlier(&now.name).map(|then| (then, true))))
            .collect();
        // Every series is measured on the same segments: those that all of them scored.
        let is_scored = |row: usize| judgements.iter().all(|(judgement, _)| !judgement.scores[row].is_nan());
        let labelled =
            (0..sheet.len()).filter(|&row| rows.split[row] == scope.split && is_scored(row)).filter_map(|row| {
                let label = if scope.has_source_labels { sheet.source_label(row) } else { rows.label[row] };
                label.filter(|&label| label != Label::Unsure).map(|label| (row, label == Label::Incorrect))
            });
        let all: Vec<_> = labelled.collect();
        let by_phone = all.iter().copied().into_group_map_by(|&(row, _)| Some(rows.phone[row]));
        let groups: Vec<_> =
            [(None, all)].into_iter().chain(by_phone.into_iter().sorted_by_key(|(phone, _)| *phone)).collect();
        let groups = groups.into_par_iter().map(|(phone, members)| {
            let errors = members.iter().filter(|(_, is_error)| *is_error).count();
            let series =
                judgements.par_iter().map(|&(judgement, is_earlier)| Series::new(judgement, is_earlier, &members));
            Group { phone, errors, correct: members.len() - errors, series: series.collect() }
        });
        let is_edited = |&row: &usize| rows.split[row] == scope.split && rows.label[row] != sheet.source_label(row);
        Ok(Self {
            groups: groups.collect(),
            is_stale: !study.project.is_current(Step::Train)?,
            edited: sheet.amendments().map(|(row, _)| row).filter(is_edited).count(),
        })
    }
}

impl Series {
    fn new(judgement: &Judgement, is_earlier: bool, members: &[(usize, bool)]) -> Self {
        let ranking = RocCurve::new(members.iter().map(|&(row, is_error)| (judgement.scores[row].into(), is_error)));
        let verdicts =
            members.iter().map(|&(row, is_error)| (judgement.verdict(row) == Some(Label::Incorrect), is_error));
        Self {
            detector: judgement.name.clone(),
            is_earlier,
            curve: ranking.curve(CURVE_STEP),
            auc: ranking.auc(),
            own: Confusion::of(verdicts),
            ranking,
        }
    }
}
