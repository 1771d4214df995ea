//! How often the first advice is right.

use rayon::prelude::*;

use crate::Result;
use crate::assessment::{Diagnosis, Evidence, advising_forest, commonest_advice};
use crate::evaluation::{Estimate, mean};
use crate::phonology::PhoneId;
use crate::report::columns::DETECTOR;
use crate::report::document::{Block, Section};
use crate::report::experiment::DetectorScores;
use crate::report::metrics::Evaluation;
use crate::report::table::{Column, Format, Row, Table};

struct Case {
    speaker: u32,
    diagnosis: Diagnosis,
    /// With the advice that the path gives when the likeliest rival is not consulted.
    by_path: Diagnosis,
    rival: Option<PhoneId>,
}

/// The errors that a detector flags and whose heard phone is known.
pub struct Diagnoses<'a> {
    evaluation: &'a Evaluation<'a>,
    cases: Vec<Case>,
}

impl<'a> Diagnoses<'a> {
    pub fn new(evaluation: &'a Evaluation<'a>, detector: DetectorScores) -> Self {
        let experiment = evaluation.experiment;
        let evidence = Evidence::new(experiment.pack, experiment.segments);
        let forest = experiment.trained.forest(detector.name).or(advising_forest(experiment.trained));
        let found = evaluation.test.labelled().filter(|&(segment, is_error)| is_error && detector.flags(segment.row));
        let cases = found.filter_map(|(segment, _)| {
            let (row, target) = (segment.row, experiment.rows.phone[segment.row]);
            let heard = experiment.rows.heard[row].filter(|&heard| !experiment.pack.same_sound(heard, target))?;
            let rival = evidence.rival(row, target);
            let [diagnosis, by_path] = [rival, None].map(|rival| Diagnosis {
                target,
                heard,
                advice: evidence.advise(row, target, rival, forest).first().map(|it| it.id),
            });
            Some(Case { speaker: segment.speaker, diagnosis, by_path, rival })
        });
        Self { evaluation, cases: cases.collect() }
    }

    /// From one outcome per case.
    fn rate(&self, outcomes: impl Iterator<Item = bool>) -> Estimate {
        self.evaluation.test.rate(self.cases.iter().map(|case| case.speaker).zip(outcomes))
    }

    pub fn accuracy(&self) -> Estimate {
        self.rate(self.cases.iter().map(|case| case.diagnosis.is_right(self.evaluation.experiment.pack)))
    }

    pub fn accuracy_for(&self, phone: PhoneId) -> Option<f64> {
        let own = self.cases.iter().filter(|case| case.diagnosis.target == phone);
        mean(own.map(|case| Some(case.diagnosis.is_right(self.evaluation.experiment.pack).into())))
    }

    fn row(&self, detector: DetectorScores) -> Row {
        let pack = self.evaluation.experiment.pack;
        let baseline = commonest_advice(&self.cases.iter().map(|case| case.diagnosis).collect::<Vec<_>>());
        let is_heard = |case: &Case| case.rival.is_some_and(|rival| pack.same_sound(rival, case.diagnosis.heard));
        let has_rivals = self.cases.iter().any(|case| case.rival.is_some());
        let rate = |key, heading, meaning| Column::new(key, heading, meaning, Format::Percent);
        vec![
            DETECTOR.of(detector.name),
            Column::new("errors", "Errors", "flagged, heard phone known", Format::Count).of(self.cases.len()),
            rate("da", "DA", "first advice is right").of(&self.accuracy()),
            rate("da_by_path", "Path alone", "DA without the likeliest rival")
                .of(&self.rate(self.cases.iter().map(|case| case.by_path.is_right(pack)))),
            rate("da_baseline", "Baseline", "DA of the commonest advice per phone")
                .of(&self.rate(baseline.iter().map(|diagnosis| diagnosis.is_right(pack)))),
            rate("heard_right", "Heard", "the likeliest rival is the heard phone")
                .of(&self.rate(self.cases.iter().filter(|_| has_rivals).map(is_heard))),
        ]
    }
}

pub fn section(evaluation: &Evaluation) -> Result<Option<Section>> {
    if evaluation.test.errors() == 0 {
        return Ok(None);
    }
    let mut blocks = vec![Block::text(
        "Diagnostic accuracy (DA) looks at the flagged errors whose heard phone is known. It is the share whose first \
         advice names an attribute in which the target and the heard phone differ. This is looser than Li's measure, \
         which compares the advice with annotators' own. Advice follows the failed tests of the phone's tree from the \
         root down, kept to those that separate the target from its likeliest rival.",
    )];
    if evaluation
        .test
        .labelled()
        .any(|(segment, is_error)| is_error && evaluation.experiment.rows.heard[segment.row].is_some())
    {
        let rows: Vec<Row> =
            evaluation.detectors.par_iter().map(|&it| Diagnoses::new(evaluation, it).row(it)).collect();
        let borrowed = advising_forest(evaluation.experiment.trained)
            .map(|forest| format!(" A detector without C4.5 trees takes its advice from {}.", forest.kind.name()));
        let caption = evaluation.caption(&format!("Diagnostic accuracy.{}", borrowed.unwrap_or_default()));
        blocks.push(Block::Table(Table::new("advice", caption, rows)));
    } else {
        blocks.push(Block::text("The labels of this project do not say which phone was heard, so DA is undefined."));
    }
    Ok(Some(Section::new("advice", "Advice", blocks)))
}
