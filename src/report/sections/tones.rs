//! The tones heard and flagged, against the tones said.

use std::collections::HashMap;

use itertools::Itertools;

use crate::Result;
use crate::acoustics::tones::{ToneVerdict, judge};
use crate::corpus::Split;
use crate::evaluation::{Estimate, share};
use crate::phonology::{Pack, Tone};
use crate::report::columns::{self, AUC, ERRORS, F1, FAR, FRR};
use crate::report::document::{Block, Section};
use crate::report::experiment::{DetectorScores, Experiment, TestSegment};
use crate::report::metrics::{Evaluation, Metrics};
use crate::report::table::{Column, Format, Row, Table};
use crate::segments::schema::{self, Score};

const SYLLABLES: Column = Column::new("syllables", "Syllables", "", Format::Count);

struct Syllable<'a> {
    row: usize,
    /// The prompt's tone after sandhi, then others that are also right.
    right: &'a [Tone],
    annotated: Option<Tone>,
    log_posteriors: Vec<f32>,
    verdict: ToneVerdict,
}

impl Syllable<'_> {
    /// Without an annotation, the prompt is taken as said.
    fn said(&self) -> &[Tone] {
        self.annotated.as_ref().map_or(self.right, std::slice::from_ref)
    }

    fn is_flagged_as(&self, pack: &Pack, right: &[Tone]) -> bool {
        judge(pack, right, &self.log_posteriors).is_some_and(|verdict| verdict.is_wrong)
    }
}

pub fn section(evaluation: &Evaluation) -> Result<Option<Section>> {
    let experiment = evaluation.experiment;
    let syllables = syllables(experiment)?;
    let text = "The tone said is the one that an annotator heard or, without that, the prompt's after sandhi; where a \
                prompt allows two, either counts. A simulated tone error keeps the sound and asks for another tone, each \
                in turn. Tone 5 is the neutral tone.";
    let blocks = || {
        [
            Block::text(text),
            Block::Table(heard(experiment, &syllables)),
            Block::Table(annotated(experiment, &syllables)),
        ]
    };
    Ok((!syllables.is_empty()).then(|| Section::new("tones", "Tones", blocks())))
}

fn syllables<'a>(experiment: &Experiment<'a>) -> Result<Vec<Syllable<'a>>> {
    let columns: Option<Vec<_>> =
        experiment.pack.tones.iter().map(|tone| experiment.segments.find_score(Score::Tone(tone.number))).collect();
    let Some(columns) = columns else { return Ok(Vec::new()) };
    let utterances: HashMap<&str, _> = experiment.corpus.utterances.iter().map(|it| (it.id.as_str(), it)).collect();
    let units = experiment.segments.u32(schema::Column::Unit)?;
    let mut syllables = Vec::new();
    for (name, rows) in experiment.segments.utterance_rows()? {
        let Some(&utterance) = utterances.get(name).filter(|_| experiment.rows.split[rows.start] == Split::Test) else {
            continue;
        };
        syllables.extend(rows.dedup_by(|&a, &b| units.get(a) == units.get(b)).filter_map(|row| {
            let unit = units.get(row)? as usize;
            let right = &utterance.prompt.units.get(unit)?.tones;
            let log_posteriors = columns.iter().map(|column| column[row]).collect_vec();
            let verdict = judge(experiment.pack, right, &log_posteriors)?;
            Some(Syllable {
                row,
                right,
                annotated: utterance.heard_tones.get(unit).copied().flatten(),
                log_posteriors,
                verdict,
            })
        }));
    }
    Ok(syllables)
}

fn heard(experiment: &Experiment, syllables: &[Syllable]) -> Table {
    let pack = experiment.pack;
    let row = |name: String, syllables: Vec<&Syllable>| -> Row {
        let sample =
            experiment.resampled(syllables.iter().map(|it| TestSegment { row: it.row, is_error: None, speaker: 0 }));
        let rate = |outcomes: &dyn Fn(&Syllable) -> Vec<bool>| -> Estimate {
            let each = sample.segments.iter().zip(&syllables);
            sample.rate(
                each.flat_map(|(segment, syllable)| outcomes(syllable).into_iter().map(|it| (segment.speaker, it))),
            )
        };
        let changed = |syllable: &Syllable| {
            let others = pack.tones.iter().filter(|tone| !syllable.said().contains(&tone.number));
            others.map(|tone| !syllable.is_flagged_as(pack, &[tone.number])).collect()
        };
        let percent = |key, heading, meaning| Column::new(key, heading, meaning, Format::Percent);
        let measures = [
            columns::text("tone", "Tone said").of(name),
            SYLLABLES.of(syllables.len()),
            percent("heard_right", "Heard right", "").of(&rate(&|it| vec![it.said().contains(&it.verdict.heard)])),
            percent("frr", "FRR", "right tones flagged").of(&rate(&|it| vec![it.is_flagged_as(pack, it.said())])),
            percent("simulated_far", "FAR", "simulated errors let through").of(&rate(&changed)),
        ];
        let confusions = pack.tones.iter().map(|tone| {
            let heard = syllables.iter().filter(|it| it.verdict.heard == tone.number).count();
            let column = FAR.renamed(&format!("heard_as_{}", tone.number), &format!("Heard as {}", tone.number));
            column.of(share(heard as f64, syllables.len() as f64))
        });
        measures.into_iter().chain(confusions).collect()
    };
    // An annotator may mark a tone as wrong without naming what was said.
    let named = syllables.iter().filter(|it| pack.tone(it.said()[0]).is_some()).collect_vec();
    let by_tone =
        named.iter().copied().into_group_map_by(|it| it.said()[0]).into_iter().sorted_by_key(|(tone, _)| *tone);
    let rows =
        by_tone.map(|(tone, syllables)| row(tone.to_string(), syllables)).chain([row("all".into(), named.clone())]);
    Table::new("tones", "The tones of the test speakers' syllables.", rows)
}

fn annotated(experiment: &Experiment, syllables: &[Syllable]) -> Table {
    let segment = |it: &Syllable| {
        Some(TestSegment { row: it.row, is_error: Some(!it.right.contains(&it.annotated?)), speaker: 0 })
    };
    let sample = experiment.resampled(syllables.iter().filter_map(segment));
    let row = (sample.errors() > 0).then(|| {
        // The verdict is no plain threshold on the score, so flagged syllables are lifted above all others.
        let mut scores = vec![0.0; experiment.rows.len()];
        syllables.iter().for_each(|it| scores[it.row] = it.verdict.score + 2.0 * f32::from(it.verdict.is_wrong));
        let metrics =
            Metrics::new(DetectorScores { name: "tones", scores: &scores, threshold: 1.5, grades: None }, &sample);
        vec![
            SYLLABLES.of(metrics.segments),
            ERRORS.of(sample.errors()),
            AUC.of(&metrics.auc),
            FAR.of(&metrics.far),
            FRR.of(&metrics.frr),
            F1.of(&metrics.f1),
        ]
    });
    Table::new("tone_errors", "Real tone errors, in the syllables whose tone an annotator heard.", row)
}
