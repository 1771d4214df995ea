//! All detectors on all test segments.

use rayon::prelude::*;

use super::papers::PUBLISHED;
use crate::Result;
use crate::evaluation::Estimate;
use crate::report::columns::{self, AUC, DETECTOR, F1, FAR, FLAGGED, FRR, MISSED, PRECISION, RECALL};
use crate::report::document::{Block, Section};
use crate::report::figures::{Curves, Intervals, Picture, Strip};
use crate::report::metrics::{Evaluation, Metrics};
use crate::report::table::{Better, Column, Format, Layout, Table};

const WITHIN: Column =
    Column::new("auc_within_utterances", "Within", "AUC within utterances", Format::Decimal).better(Better::Higher);
const CORRELATION: Column =
    Column::new("grade_correlation", "r", "with experts' grades", Format::Decimal).better(Better::Higher);

const METHODS: [(&str, &str); 9] = [
    ("gop", "Goodness of pronunciation: the log posterior of the phone that the prompt asks for."),
    ("lpp", "The phone's likelihood against the best of all phones (Xu, Eq. 1)."),
    ("rlpp", "The same, against the phone's likely confusions only (Xu, Eq. 2)."),
    ("rps-svm", "A support vector machine per phone, on the scores of its likely confusions (Xu, section 4)."),
    ("cart", "A CART tree per phone, as a second opinion on the C4.5 trees."),
    ("kg-tree", "Li's knowledge-guided C4.5 tree per phone, which tests the phone's own attributes."),
    ("dd-tree", "Li's data-driven C4.5 tree per phone, which may test any attribute."),
    ("combined-tree", "A C4.5 tree per phone that may also test contrasts of attributes and the phone as a whole."),
    ("context", "A model that also sees the neighbouring phones and the whole utterance, and predicts a grade."),
];

/// The comparisons that the papers make, and each family against the baseline. They are fixed in advance.
const PAIRS: [(&str, &str); 10] = [
    ("rlpp", "lpp"),
    ("rps-svm", "rlpp"),
    ("dd-tree", "kg-tree"),
    ("cart", "dd-tree"),
    ("combined-tree", "kg-tree"),
    ("rps-svm", "gop"),
    ("kg-tree", "gop"),
    ("combined-tree", "gop"),
    ("context", "gop"),
    ("context", "combined-tree"),
];

pub fn section(evaluation: &Evaluation) -> Result<Option<Section>> {
    if evaluation.test.segments.is_empty() {
        return Ok(None);
    }
    let within: Vec<Estimate> =
        evaluation.detectors.par_iter().map(|&it| evaluation.auc_within_utterances(it)).collect();
    let methods =
        evaluation.detectors.iter().filter_map(|detector| METHODS.iter().find(|(name, _)| *name == detector.name));
    let methods = methods.map(|&(name, method)| vec![DETECTOR.of(name), columns::text("method", "Method").of(method)]);
    let mut blocks = vec![
        Block::Table(Table::new("methods", "The detectors.", methods)),
        Block::text(
            "FAR, FRR, precision, recall and F1 are taken at each detector's own threshold, which was set on the \
             training speakers. \"Missed\" compares all detectors at one point of their curves, Li's. AUC within \
             utterances pairs each error only with correct phones of the same recording, so it gives no credit for \
             telling weak speakers from strong ones. Small figures are 95% intervals.",
        ),
        Block::Table(detectors(evaluation, &within)),
    ];
    if evaluation.can_compare() {
        let curves =
            Curves { curves: evaluation.overall.iter().map(Metrics::curve).collect(), published: PUBLISHED.into() };
        let caption = evaluation.caption(
            "FA/FR curves; lower left is better. The right chart stretches small rates. Dots are the detectors' own \
             thresholds, and crosses the papers' results on their own corpora.",
        );
        blocks.push(Block::Picture(Picture::new("figures/curves", caption, &curves)?));
        blocks.push(Block::Picture(intervals(evaluation, &within)?));
        blocks.push(Block::Table(differences(evaluation)));
    }
    Ok(Some(Section::new("detectors", "Detectors", blocks)))
}

fn detectors(evaluation: &Evaluation, within: &[Estimate]) -> Table {
    let is_graded =
        evaluation.test.segments.iter().any(|segment| !evaluation.experiment.rows.grade[segment.row].is_nan());
    let is_labelled = evaluation.test.labelled().next().is_some();
    let row = |(metrics, within): (&Metrics, &Estimate)| {
        let mut row = vec![
            DETECTOR.of(metrics.detector.name),
            AUC.of(&metrics.auc),
            WITHIN.of(within),
            MISSED.of(&metrics.missed),
            FAR.of(&metrics.far),
            FRR.of(&metrics.frr),
            PRECISION.of(&metrics.precision),
            RECALL.of(&metrics.recall),
            F1.of(&metrics.f1),
        ];
        row.extend(is_graded.then(|| CORRELATION.of(&evaluation.grade_correlation(metrics.detector))));
        row.extend((!is_labelled).then(|| FLAGGED.of(metrics.flagged)));
        row
    };
    let grades = if is_graded { " r uses the predicted grade where there is one, and else the score." } else { "" };
    let caption = evaluation.caption(&format!("Results on the test speakers.{grades}"));
    Table::new("detectors", caption, evaluation.overall.iter().zip(within).map(row)).laid_out(Layout::MarkBest)
}

fn intervals(evaluation: &Evaluation, within: &[Estimate]) -> Result<Picture> {
    let all = || evaluation.overall.iter();
    let figure = Intervals {
        names: evaluation.detectors.iter().map(|detector| (detector.name, detector.colour())).collect(),
        strips: vec![
            Strip {
                title: "Errors missed at 7.8% FRR",
                percent: true,
                estimates: all().map(|it| &it.missed).collect(),
            },
            Strip { title: "AUC", percent: false, estimates: all().map(|it| &it.auc).collect() },
            Strip { title: "AUC within utterances", percent: false, estimates: within.iter().collect() },
        ],
    };
    let caption = "Estimates with 95% intervals. Two intervals can overlap although the paired difference is clear.";
    Picture::new("figures/intervals", evaluation.caption(caption), &figure)
}

fn differences(evaluation: &Evaluation) -> Table {
    let row = |(first, second): (&str, &str)| {
        let (a, b) = (evaluation.of(first)?, evaluation.of(second)?);
        let missed = a.missed.minus(&b.missed);
        let verdict = match missed.interval() {
            Some((_, high)) if high < 0.0 => first,
            Some((low, _)) if low > 0.0 => second,
            Some(_) => "not clear",
            None => "no interval",
        };
        Some(vec![
            DETECTOR.of(first),
            columns::text("against", "Against").of(second),
            Column::new("auc", "AUC", "difference", Format::Signed).of(&a.auc.minus(&b.auc)),
            Column::new("missed", "Missed", "difference in points, at 7.8% FRR", Format::Points).of(&missed),
            columns::text("misses_fewer", "Misses fewer").of(verdict),
        ])
    };
    let caption = "Paired differences, from the same draws of speakers. The intervals are not widened for the number \
                   of comparisons.";
    Table::new("differences", evaluation.caption(caption), PAIRS.into_iter().filter_map(row))
}
