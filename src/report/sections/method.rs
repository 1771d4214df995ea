//! What borrowing, pooling and edited labels do to the results.

use crate::Result;
use crate::corpus::Label;
use crate::evaluation::percent;
use crate::report::columns::{self, AUC, DETECTOR, ERRORS, F1, FAR, FRR, MISSED};
use crate::report::document::{Block, Section};
use crate::report::figures::{Curve, Curves, Picture};
use crate::report::results::{Findings, Results, measure};
use crate::report::study::{Sample, Scored, Token};
use crate::report::table::{Column, Format, Layout, Row, Table, thousands};

fn without_borrowing<'a>(findings: &Findings<'a>, detector: Scored<'a>) -> Option<Scored<'a>> {
    Some(Scored {
        scores: findings.study.predictions.unborrowed(detector.name)?,
        threshold: findings.study.trained.model(detector.name)?.unborrowed_threshold?,
        ..detector
    })
}

pub fn borrowing_sentence(findings: &Findings) -> Option<String> {
    let on = findings.of("kg-tree").filter(|_| findings.can_compare())?;
    let off = Results::new(without_borrowing(findings, on.detector)?, &Sample::plain(findings.test.tokens.clone()));
    let [on, off] = [on, &off].map(|results| percent(results.missed.value));
    Some(format!(
        "With 7.8% of correct phones flagged, kg-tree misses {on} of errors with borrowing and {off} without."
    ))
}

fn condition_row(column: Column, condition: &str, results: &Results) -> Row {
    vec![
        DETECTOR.of(results.detector.name),
        column.of(condition),
        AUC.of(&results.auc),
        MISSED.of(&results.missed),
        FAR.of(&results.far),
        FRR.of(&results.frr),
        F1.of(&results.f1),
    ]
}

pub fn section(findings: &Findings) -> Result<Option<Section>> {
    let mut blocks = borrowing(findings)?;
    blocks.extend(pooling(findings).into_iter().flatten());
    Ok((!blocks.is_empty()).then(|| Section::new("method", "Borrowing and pooling", blocks)))
}

fn borrowing(findings: &Findings) -> Result<Vec<Block>> {
    let unborrowed: Vec<Scored> = findings.detectors.iter().filter_map(|&it| without_borrowing(findings, it)).collect();
    if unborrowed.is_empty() || !findings.can_compare() {
        return Ok(Vec::new());
    }
    let off = measure(&unborrowed, &findings.test);
    let pairs = || off.iter().filter_map(|off| Some([(findings.of(off.detector.name)?, "on"), (off, "off")]));
    let rows = pairs().flat_map(|pair| {
        let change = Column::new("missed_against_off", "Change", "in missed, points against off", Format::Points);
        pair.map(|(results, state)| {
            let mut row = condition_row(columns::text("borrowing", "Borrowing"), state, results);
            let difference = results.missed.minus(&pair[1].0.missed);
            row.insert(4, change.clone().of(&if state == "on" { difference } else { Default::default() }));
            row
        })
    });
    let curves = pairs().flatten().map(|(results, state)| Curve {
        name: format!("{}, {state}", results.detector.name),
        dashed: state == "off",
        ..results.curve()
    });
    let figure = Curves { curves: curves.collect(), published: Vec::new() };
    let caption = findings.caption("FA/FR curves with borrowing on and off. Dots are the thresholds.");
    Ok(vec![
        Block::text(
            "Real errors are scarce, so a tree borrows correct segments of other phones as examples of its own phone \
             going wrong (Li, section 4.3). Borrowed segments are used in training only.",
        ),
        Block::Table(Table::new("borrowing", findings.caption("The same detectors with borrowing on and off."), rows)),
        Block::Picture(Picture::new("figures/borrowing", caption, &figure)?),
    ])
}

fn pooling(findings: &Findings) -> Option<[Block; 2]> {
    let trained = findings.study.trained;
    let rows = trained.poolings.iter().map(|trial| {
        vec![
            columns::text("pooling", "Pooling").of(trial.pooling.name()),
            AUC.of(trial.auc),
            MISSED.of(trial.missed),
            columns::text("used", "Used").of(if trial.pooling == trained.pooling { "yes" } else { "no" }),
        ]
    });
    let text = "Pooling turns a segment's frames into one attribute score: \"mean\" over all frames (Li, Eq. 1), \"dp\" \
                over the core that dynamic programming finds, \"landmark\" around the burst, the vowel onset or the coda. \
                Unless the settings name one, the best AUC on the training speakers decides.";
    let caption = findings.caption("kg-tree under each pooling, cross-validated on the training speakers.");
    let table = Table::new("pooling", caption, rows).laid_out(Layout::MarkBest);
    trained.poolings.iter().any(|trial| trial.auc.is_some()).then(|| [Block::text(text), Block::Table(table)])
}

pub fn edited_labels(findings: &Findings) -> Result<Option<Section>> {
    if findings.edited == 0 {
        return Ok(None);
    }
    let is_error = |label: Option<Label>| label.filter(|&it| it != Label::Unsure).map(|it| it == Label::Incorrect);
    let tokens = findings.test.tokens.iter().zip(&findings.source_labels);
    let tokens = tokens.map(|(&token, &label)| Token { is_error: is_error(label), ..token });
    let original = measure(&findings.detectors, &findings.study.resampled(tokens));
    let rows = findings.overall.iter().zip(&original).flat_map(|(edited, original)| {
        [(edited, "edited"), (original, "original")].map(|(results, labels)| {
            let mut row = condition_row(columns::text("labels", "Labels"), labels, results);
            row.insert(2, ERRORS.of(results.counts.errors() as usize));
            row
        })
    });
    let text = format!(
        "Test labels edited since the import: {}. All other sections use the edited labels. Correcting only the labels \
         that a detector disputes flatters that detector, so here are the same scores against the source's labels.",
        thousands(findings.edited)
    );
    let table =
        Table::new("edited_labels", findings.caption("Results on the edited and the original test labels."), rows);
    Ok(Some(Section::new("edits", "Edited labels", [Block::Text(text), Block::Table(table)])))
}
