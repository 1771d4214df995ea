//! A learner's feedback as plain text.

use itertools::Itertools;

use super::{Assessment, ClassWork, Finding, Learner, Recording, Text, Word};
use crate::phonology::Pack;

/// How many things a learner's summary asks them to practise.
const SUMMARY_LENGTH: usize = 3;

/// The prompt with what was off in brackets, then what to change, most important first.
pub fn render(pack: &Pack, assessment: &Assessment) -> String {
    let recording = Recording::new(pack, assessment);
    let prompt = recording.words.iter().map(|word| bracketed(word.written())).join(" ");
    let mut lines = vec![format!("{}: {prompt}", recording.name)];
    lines.extend(recording.rejection.iter().map(|reason| format!("Not assessed: {reason}")));
    lines.extend(recording.notes.iter().chain(&recording.reading_slips).cloned());
    if recording.rejection.is_none() {
        lines.extend(recording.rated().map(|rated| rated + &weakest(&recording)));
        lines.push(format!("{}.", recording.tally));
    }
    lines.extend(list(&recording.findings));
    lines.extend(recording.doubts.iter().map(bracketed));
    lines.join("\n  ")
}

/// What each learner should practise first.
pub fn render_class(learners: &[Learner]) -> String {
    let summary = |learner: &Learner| {
        let rating = learner.rating().map(|rating| format!("rated {rating} out of 100; ")).unwrap_or_default();
        let mut lines = vec![format!("{}: {rating}{}", learner.name, learner.tally)];
        lines.extend(list(learner.first(SUMMARY_LENGTH)));
        lines.extend(learner.later(SUMMARY_LENGTH).iter().map(bracketed));
        let again = learner.rejected().map(|recording| &recording.name).collect_vec();
        lines.extend((!again.is_empty()).then(|| format!("To record again: {}", again.iter().format(", "))));
        lines.join("\n  ")
    };
    learners.iter().map(summary).join("\n\n")
}

/// A line for each assignment that somebody has not handed in.
pub fn render_missing(class: &ClassWork) -> Vec<String> {
    let line = |(assignment, learners): (&str, Vec<&str>)| {
        let separator = if learners.iter().any(|name| name.contains(',')) { "; " } else { ", " };
        format!("{}: {}", class.title_of(assignment), learners.join(separator))
    };
    class.missing().into_iter().map(line).collect()
}

fn bracketed(text: &Text) -> String {
    text.pieces.iter().map(|it| if it.is_marked { format!("«{}»", it.text) } else { it.text.clone() }).collect()
}

fn weakest(recording: &Recording) -> String {
    let rated = |(word, rating): (&Word, u8)| {
        format!("{} {rating}", word.written().pieces.iter().map(|piece| &piece.text).format(""))
    };
    let words = recording.weakest().map(rated).join(", ");
    if words.is_empty() { words } else { format!(" Lowest: {words}.") }
}

fn list(findings: &[Finding]) -> Vec<String> {
    let mut lines = Vec::new();
    for (finding, number) in findings.iter().zip(1..) {
        let habit = finding.habit().map(|habit| format!("({habit})"));
        let heading = [finding.target.label()].into_iter().chain(finding.target.example()).chain(habit).join(" ");
        let number = format!("{number}. ");
        lines.push(format!("{number}{heading}"));
        let body = [bracketed(&finding.account)].into_iter().chain(finding.movement.clone());
        lines.extend(body.map(|line| format!("{}{line}", " ".repeat(number.len()))));
    }
    lines
}
