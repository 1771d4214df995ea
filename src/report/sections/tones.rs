//! The tones heard, against the tones said.

use std::collections::HashMap;

use itertools::Itertools;

use crate::Result;
use crate::corpus::Split;
use crate::evaluation::share;
use crate::phonology::Tone;
use crate::report::columns;
use crate::report::document::{Block, Section};
use crate::report::results::Findings;
use crate::report::study::Token;
use crate::report::table::{Column, Format, Table};
use crate::segments::schema;

struct Syllable {
    row: usize,
    said: Tone,
    heard: Tone,
    is_right: bool,
}

pub fn section(findings: &Findings) -> Result<Option<Section>> {
    let study = findings.study;
    let posteriors = (1..=9).filter_map(|tone| Some((tone, study.segments.scores(&schema::tone(tone))?))).collect_vec();
    let syllables = if posteriors.is_empty() { Vec::new() } else { syllables(findings, &posteriors)? };
    if syllables.is_empty() {
        return Ok(None);
    }
    let row = |name: String, syllables: Vec<&Syllable>| {
        let sample =
            study.resampled(syllables.iter().map(|it| Token { row: it.row, is_error: Some(!it.is_right), speaker: 0 }));
        let right = sample.rate(sample.labelled().map(|(token, is_error)| (token.speaker, !is_error)));
        let mut row = vec![
            columns::text("tone", "Tone said").of(name),
            Column::new("syllables", "Syllables", "", Format::Count).of(syllables.len()),
            Column::new("heard_right", "Heard right", "", Format::Percent).of(&right),
        ];
        row.extend(posteriors.iter().map(|&(tone, _)| {
            let heard = syllables.iter().filter(|syllable| syllable.heard == tone).count();
            let column =
                Column::new("", "", "", Format::Percent).renamed(&format!("heard_as_{tone}"), &format!("As {tone}"));
            column.of(share(heard as f64, syllables.len() as f64))
        }));
        row
    };
    let by_tone = syllables.iter().into_group_map_by(|it| it.said).into_iter().sorted_by_key(|(tone, _)| *tone);
    let rows = by_tone.map(|(tone, syllables)| row(tone.to_string(), syllables));
    let text = "The tone said is the one that an annotator heard or, without that, the prompt's after sandhi. Where a \
                prompt allows two tones, either counts as right. Tone 5 is the neutral tone.";
    let table = Table::new(
        "tones",
        "The tones heard in the test speakers' syllables.",
        rows.chain([row("all".into(), syllables.iter().collect())]),
    );
    Ok(Some(Section::new("tones", "Tones", [Block::text(text), Block::Table(table)])))
}

fn syllables(findings: &Findings, posteriors: &[(Tone, &[f32])]) -> Result<Vec<Syllable>> {
    let study = findings.study;
    let utterances: HashMap<&str, _> = study.corpus.utterances.iter().map(|it| (it.id.as_str(), it)).collect();
    let units = study.segments.frame().column(schema::UNIT)?.u32()?;
    let mut syllables = Vec::new();
    for (name, rows) in study.segments.utterance_rows()? {
        let Some(utterance) = utterances.get(name).filter(|_| study.rows.split[rows.start] == Split::Test) else {
            continue;
        };
        syllables.extend(rows.dedup_by(|&a, &b| units.get(a) == units.get(b)).filter_map(|row| {
            let unit = units.get(row)? as usize;
            let annotated = utterance.heard_tones.get(unit).and_then(Option::as_ref).map(std::slice::from_ref);
            let allowed = annotated.unwrap_or(&utterance.prompt.units.get(unit)?.tones);
            let scored = posteriors.iter().filter(|(_, scores)| !scores[row].is_nan());
            let heard = scored.max_by(|a, b| a.1[row].total_cmp(&b.1[row]))?.0;
            Some(Syllable { row, said: *allowed.first()?, heard, is_right: allowed.contains(&heard) })
        }));
    }
    Ok(syllables)
}
