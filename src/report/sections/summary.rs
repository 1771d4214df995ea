//! What a reader should know first, in sentences computed from the results.

use super::{method, papers};
use crate::Result;
use crate::corpus::Split;
use crate::error::counted;
use crate::evaluation::{Estimate, MIN_SPEAKERS, decimal, percent};
use crate::report::columns::{AUC, DETECTOR, F1, FAR, FLAGGED, FRR, MISSED};
use crate::report::document::{Block, Section};
use crate::report::metrics::{Evaluation, Metrics};
use crate::report::table::{Table, thousands};

/// With fewer, a single error moves a rate by several points.
const FEW_ERRORS: usize = 30;

pub fn section(evaluation: &Evaluation) -> Result<Option<Section>> {
    let sentences = [
        verdict(evaluation),
        best(evaluation),
        papers::li_sentence(evaluation),
        papers::xu_sentence(evaluation),
        method::borrowing_sentence(evaluation),
    ];
    let mut blocks: Vec<Block> = notices(evaluation).into_iter().map(Block::Notice).collect();
    blocks.push(Block::List(sentences.into_iter().flatten().collect()));
    Ok(Some(Section::new("summary", "Summary", blocks)))
}

/// What limits the meaning of every figure.
pub fn notices(evaluation: &Evaluation) -> Vec<String> {
    let test = &evaluation.test;
    let few_speakers = (evaluation.is_labelled() && test.speakers < MIN_SPEAKERS)
        .then(|| format!("Intervals need {MIN_SPEAKERS} test speakers, and the project has {}.", test.speakers));
    let edits = (evaluation.edited > 0).then(|| {
        let count = thousands(evaluation.edited);
        format!("Test labels edited since the import: {count}. The report also measures on the original ones.")
    });
    let unscored = [Split::Test, Split::Train].map(|split| unscored(evaluation, split));
    unscored.into_iter().chain([simulation(evaluation), scarcity(evaluation), few_speakers, edits]).flatten().collect()
}

fn unscored(evaluation: &Evaluation, split: Split) -> Option<String> {
    let groups: Vec<_> = evaluation.unscored.iter().filter(|group| group.split == split).collect();
    let cause = &groups.first()?.cause;
    let (noun, left_out_of) = match split {
        Split::Test => ("test utterance", "every result"),
        Split::Train => ("training utterance", "training"),
    };
    let utterances = counted(groups.iter().map(|group| group.utterances.len()).sum(), noun);
    let segments = counted(groups.iter().map(|group| group.segments).sum(), "segment");
    let heading = if groups.len() > 1 { "The commonest cause" } else { "The cause" };
    Some(format!("Not scored, and left out of {left_out_of}: {utterances} with {segments}. {heading}: {cause}."))
}

fn simulation(evaluation: &Evaluation) -> Option<String> {
    let (test, rows) = (&evaluation.test, evaluation.experiment.rows);
    let simulated = test.labelled().filter(|&(it, is_error)| is_error && rows.simulated[it.row].is_some()).count();
    let amount = if simulated == test.errors() { "All".into() } else { format!("{} of the", thousands(simulated)) };
    (simulated > 0).then(|| {
        format!(
            "{amount} {} test errors are simulated: the prompt was changed and the sound was not. \
             A learner's real errors are harder to find.",
            thousands(test.errors())
        )
    })
}

fn scarcity(evaluation: &Evaluation) -> Option<String> {
    let (labelled, errors) = (evaluation.test.labelled().count(), evaluation.test.errors());
    let has_test_speaker = evaluation.experiment.rows.split.contains(&Split::Test);
    Some(match errors {
        _ if !has_test_speaker => "The project has no test speaker, so nothing is measured.".into(),
        _ if evaluation.test.segments.is_empty() => "No test segment could be scored, so nothing is measured.".into(),
        _ if labelled == 0 => "No test segment has a label, so the report shows what was flagged but not whether that \
                               is right. Label some with `articula open`."
            .into(),
        0 => "No test segment is labelled as an error, so only false flags are measured.".into(),
        _ if errors == labelled => "No test segment is labelled as correct, so only misses are measured.".into(),
        1..FEW_ERRORS => format!("The test speakers have few labelled errors ({errors}), so the rates are rough."),
        _ => return None,
    })
}

/// The table that the command prints: the detectors, then the verdict and what it consists of.
pub fn headline(evaluation: &Evaluation) -> String {
    if evaluation.test.segments.is_empty() {
        return String::new();
    }
    let row = |metrics: &Metrics| {
        let name = DETECTOR.of(metrics.detector.name);
        if !evaluation.is_labelled() {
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
    let table = Table::new("headline", "", evaluation.overall.iter().chain([&evaluation.rule]).map(row));
    format!("{}\nThe verdict is what learners get: a phone is wrong {}.", table.text(), evaluation.verdicts.condition())
}

fn verdict(evaluation: &Evaluation) -> Option<String> {
    let rule = &evaluation.rule;
    let missed = rule.far.value.map(|_| format!("lets {} of errors through", with_interval(&rule.far)));
    let false_flags = rule.frr.value.map(|_| format!("flags {} of correct phones", with_interval(&rule.frr)));
    let mut results: Vec<String> = missed.into_iter().chain(false_flags).collect();
    if results.is_empty() {
        results.push(format!("flags {} of all segments", percent(Some(rule.flagged?))));
    }
    let condition = evaluation.verdicts.condition();
    Some(format!("Learners are told that a phone is wrong {condition}. This verdict {}.", results.join(" and ")))
}

fn with_interval(estimate: &Estimate) -> String {
    let interval = |(low, high)| format!(" (95% interval {} to {})", percent(Some(low)), percent(Some(high)));
    percent(estimate.value) + &estimate.interval().map(interval).unwrap_or_default()
}

fn best(evaluation: &Evaluation) -> Option<String> {
    let measured = evaluation.overall.iter().filter(|metrics| metrics.missed.value.is_some());
    let best = measured.reduce(|best, next| if next.missed.value < best.missed.value { next } else { best })?;
    let baseline = evaluation.baseline().filter(|it| it.detector.name != best.detector.name).map(|baseline| {
        let is_unclear = best.missed.minus(&baseline.missed).interval().is_some_and(|(_, high)| high >= 0.0);
        let caveat = if is_unclear { ", a difference that chance could explain" } else { "" };
        format!(" The {} baseline misses {}{caveat}.", baseline.detector.name, percent(baseline.missed.value))
    });
    Some(format!(
        "With 7.8% of correct phones flagged, {} misses the fewest errors: {}, with an AUC of {}.{}",
        best.detector.name,
        with_interval(&best.missed),
        decimal(best.auc.value),
        baseline.unwrap_or_default()
    ))
}
