//! What a reader should know first, in sentences computed from the results.

use itertools::Itertools;

use crate::Result;
use crate::evaluation::{Estimate, MIN_SPEAKERS, decimal, percent};
use crate::report::columns::{AUC, DETECTOR, F1, FAR, FLAGGED, FRR, MISSED};
use crate::report::document::{Block, Section};
use crate::report::metrics::{Evaluation, Metrics};
use crate::report::table::{Table, thousands};

/// With fewer, a single error moves a rate by several points.
const FEW_ERRORS: usize = 30;

pub fn section(evaluation: &Evaluation) -> Result<Option<Section>> {
    let sentences =
        [best(evaluation), trees(evaluation), xus_order(evaluation), super::method::borrowing_sentence(evaluation)];
    let mut blocks: Vec<Block> = notices(evaluation).into_iter().map(Block::Notice).collect();
    blocks.push(Block::List(sentences.into_iter().flatten().collect()));
    Ok(Some(Section::new("summary", "Summary", blocks)))
}

/// What limits the meaning of every figure.
pub fn notices(evaluation: &Evaluation) -> Vec<String> {
    let (test, rows) = (&evaluation.test, evaluation.experiment.rows);
    let (labelled, errors) = (test.labelled().count(), test.errors());
    let simulated =
        test.labelled().filter(|&(segment, is_error)| is_error && rows.simulated[segment.row].is_some()).count();
    let scarcity = match errors {
        _ if test.segments.is_empty() => Some("The project has no test speaker, so nothing is measured.".into()),
        _ if labelled == 0 => Some(
            "No test segment has a label, so the report shows what was flagged but not whether that is right. \
             Label some with `articula open`."
                .into(),
        ),
        0 => Some("No test segment is labelled as an error, so only false flags are measured.".into()),
        _ if errors == labelled => Some("No test segment is labelled as correct, so only misses are measured.".into()),
        1..FEW_ERRORS => {
            Some(format!("The test speakers have few labelled errors ({errors}), so the rates are rough."))
        }
        _ => None,
    };
    let simulation = (simulated > 0).then(|| {
        let amount = if simulated == errors { "All".into() } else { format!("{} of the", thousands(simulated)) };
        format!(
            "{amount} {} test errors are simulated: the prompt was changed and the sound was not. \
             A learner's real errors are harder to find.",
            thousands(errors)
        )
    });
    let few_speakers = (labelled > 0 && test.speakers < MIN_SPEAKERS)
        .then(|| format!("Intervals need {MIN_SPEAKERS} test speakers, and the project has {}.", test.speakers));
    let edits = (evaluation.edited > 0).then(|| {
        format!(
            "Test labels edited since the import: {}. The report also measures on the original ones.",
            thousands(evaluation.edited)
        )
    });
    [simulation, scarcity, few_speakers, edits].into_iter().flatten().collect()
}

/// The table that the command prints.
pub fn headline(evaluation: &Evaluation) -> Table {
    let row = |metrics: &Metrics| {
        let name = DETECTOR.of(metrics.detector.name);
        if evaluation.test.labelled().next().is_none() {
            return vec![name, FLAGGED.of(metrics.flagged)];
        }
        vec![
            name,
            AUC.of(&metrics.auc),
            MISSED.renamed("missed", "Missed at 7.8% FRR").of(&metrics.missed),
            FAR.renamed("far", "FAR (missed)").of(&metrics.far),
            FRR.renamed("frr", "FRR (false flags)").of(&metrics.frr),
            F1.of(&metrics.f1),
        ]
    };
    Table::new("headline", "", evaluation.overall.iter().filter(|metrics| metrics.segments > 0).map(row))
}

fn with_interval(estimate: &Estimate) -> String {
    let interval = |(low, high)| format!(" (95% interval {} to {})", percent(Some(low)), percent(Some(high)));
    percent(estimate.value) + &estimate.interval().map(interval).unwrap_or_default()
}

fn best(evaluation: &Evaluation) -> Option<String> {
    let measured = evaluation.overall.iter().filter(|metrics| metrics.missed.value.is_some());
    let best = measured.reduce(|best, next| if next.missed.value < best.missed.value { next } else { best })?;
    let baseline = evaluation.of("gop").filter(|gop| gop.detector.name != best.detector.name).map(|gop| {
        let is_unclear = best.missed.minus(&gop.missed).interval().is_some_and(|(_, high)| high >= 0.0);
        let caveat = if is_unclear { ", a difference that chance could explain" } else { "" };
        format!(" The gop baseline misses {}{caveat}.", percent(gop.missed.value))
    });
    Some(format!(
        "With 7.8% of correct phones flagged, {} misses the fewest errors: {}, with an AUC of {}.{}",
        best.detector.name,
        with_interval(&best.missed),
        decimal(best.auc.value),
        baseline.unwrap_or_default()
    ))
}

fn trees(evaluation: &Evaluation) -> Option<String> {
    let trees = evaluation.overall.iter().filter(|it| evaluation.experiment.trained.forest(it.detector.name).is_some());
    let rates = |it: &Metrics| format!("{} {} and {}", it.detector.name, percent(it.far.value), percent(it.frr.value));
    let listed = Some(trees.map(rates).join("; ")).filter(|listed| !listed.is_empty() && evaluation.can_compare())?;
    Some(format!(
        "Errors let through (FAR) and correct phones flagged (FRR) by the trees at their own thresholds: {listed}. \
         Li et al. report 17.7% and 7.8% for the knowledge-guided tree, on another corpus."
    ))
}

fn xus_order(evaluation: &Evaluation) -> Option<String> {
    let missed = |name| evaluation.of(name)?.missed_xu[0].value;
    let (svm, rlpp, lpp) = (missed("rps-svm")?, missed("rlpp")?, missed("lpp")?);
    Some(format!(
        "Xu et al.'s order, rps-svm before rlpp before lpp, {} here: with 5% of correct phones flagged they miss {}, {} and {}.",
        if svm < rlpp && rlpp < lpp { "holds" } else { "does not hold" },
        percent(Some(svm)),
        percent(Some(rlpp)),
        percent(Some(lpp))
    ))
}
