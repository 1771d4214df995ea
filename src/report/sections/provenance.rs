//! The data, settings and seed that made the report, and where training departed from the usual method.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::Result;
use crate::corpus::{Label, Split};
use crate::evaluation::DRAWS;
use crate::report::columns::{self, DETECTOR, ERRORS, PHONE, SEGMENTS, SPEAKERS};
use crate::report::document::{Block, Section};
use crate::report::metrics::Evaluation;
use crate::report::table::{Column, Format, Table, thousands};
use crate::segments::schema;

const PAPERS: [&str; 2] = [
    "W. Li, K. Li, S. M. Siniscalchi, N. F. Chen and C.-H. Lee (2016). Detecting mispronunciations of L2 learners and \
     providing corrective feedback using knowledge-guided and data-driven decision trees.",
    "S. Xu, J. Jiang, Z. Chen and B. Xu (2009). Automatic pronunciation error detection based on linguistic knowledge \
     and pronunciation space.",
];

pub fn subtitle(evaluation: &Evaluation) -> String {
    let test = &evaluation.test;
    let sources = evaluation.experiment.settings.get("import").and_then(|import| import.get("sources")?.as_array());
    let sources = sources.into_iter().flatten().filter_map(|source| source.as_str()).join(", ");
    format!(
        "{sources}{}{} segments from {} test speaker{}, {} labelled as errors",
        if sources.is_empty() { "" } else { ": " },
        thousands(test.segments.len()),
        thousands(test.speakers),
        if test.speakers == 1 { "" } else { "s" },
        thousands(test.errors()),
    )
}

pub fn section(evaluation: &Evaluation) -> Result<Option<Section>> {
    let (experiment, trained) = (evaluation.experiment, evaluation.experiment.trained);
    let left_out = trained
        .left_out
        .iter()
        .map(|(name, reason)| vec![DETECTOR.of(name.as_str()), columns::text("reason", "Reason").of(reason.as_str())]);
    let thresholds = evaluation.detectors.iter().map(|detector| {
        let threshold =
            Column::new("threshold", "Threshold", "", Format::Decimal).of(Some(f64::from(detector.threshold)));
        vec![DETECTOR.of(detector.name), threshold]
    });
    let blocks = [
        Block::Table(data(evaluation)?),
        Block::Text(format!(
            "Detectors and thresholds come from the training speakers alone. Segments marked unsure are left out of \
             all results. An interval holds the middle 95% of {} draws of the test speakers with replacement. It shows \
             how results vary with the test speakers, not with the training data. A dash marks a measure that is \
             undefined.",
            thousands(DRAWS),
        )),
        Block::List(trained.notes.clone()),
        Block::Table(Table::new("left_out", "Detectors that were left out.", left_out)),
        Block::Table(fallbacks(evaluation)),
        Block::Table(mined(evaluation)),
        Block::Table(Table::new("thresholds", "A score above the threshold is flagged.", thresholds)),
        Block::Text(format!(
            "Made by articula {} with seed {} and these settings:",
            env!("CARGO_PKG_VERSION"),
            experiment.seed
        )),
        Block::Verbatim(experiment.settings.to_string()),
        Block::text("The two papers:"),
        Block::List(PAPERS.map(String::from).into()),
    ];
    Ok(Some(Section::new("data", "Data and settings", blocks)))
}

fn data(evaluation: &Evaluation) -> Result<Table> {
    let (segments, rows) = (evaluation.experiment.segments, evaluation.experiment.rows);
    let rejections = segments.text(schema::Column::Rejection)?;
    let row = |split: Split| {
        let utterances = || rows.utterances.iter().filter(move |range| rows.split[range.start] == split);
        let count = |wanted: &dyn Fn(usize) -> bool| utterances().cloned().flatten().filter(|&row| wanted(row)).count();
        let column = |key, heading, meaning| Column::new(key, heading, meaning, Format::Count);
        vec![
            columns::text("split", "Split").of(split.name()),
            SPEAKERS.of(utterances().map(|range| rows.speaker[range.start]).unique().count()),
            column("utterances", "Utterances", "").of(utterances().count()),
            column("rejected", "Rejected", "utterances, still counted")
                .of(utterances().filter(|range| rejections.get(range.start).is_some()).count()),
            SEGMENTS.of(count(&|_| true)),
            ERRORS.of(count(&|row| rows.is_error(row) == Some(true))),
            column("simulated", "Simulated", "errors").of(count(&|row| rows.simulated[row].is_some())),
            column("unsure", "Unsure", "").of(count(&|row| rows.label[row] == Some(Label::Unsure))),
            column("unlabelled", "Unlabelled", "").of(count(&|row| rows.label[row].is_none())),
            column("edited", "Edited", "test labels").of((split == Split::Test).then_some(evaluation.edited as f64)),
        ]
    };
    Ok(Table::new("data", "The data.", [Split::Train, Split::Test].map(row)))
}

fn fallbacks(evaluation: &Evaluation) -> Table {
    let pack = evaluation.experiment.pack;
    let rows = evaluation.experiment.trained.models.iter().flat_map(|model| {
        let mut by_reason: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for (phone, reason) in model.fitted.fallbacks() {
            by_reason.entry(reason).or_default().push(&pack.phone(phone).name);
        }
        by_reason.into_iter().map(|(reason, phones)| {
            let phones = columns::text("phones", "Phones").of(phones.join(" "));
            vec![DETECTOR.of(model.name), phones, columns::text("fallback", "What was done").of(reason)]
        })
    });
    Table::new("fallbacks", "Phones with too little training data for the usual method.", rows)
}

fn mined(evaluation: &Evaluation) -> Table {
    let pack = evaluation.experiment.pack;
    let mined =
        pack.phones.iter().zip(&evaluation.experiment.trained.rivals).filter(|(_, rivals)| !rivals.mined.is_empty());
    let rows = mined.map(|(phone, rivals)| {
        vec![
            PHONE.of(phone.name.as_str()),
            columns::text("known", "From the pack").of(pack.names(&rivals.known)),
            columns::text("mined", "From training errors").of(pack.names(&rivals.mined)),
        ]
    });
    Table::new("rivals", "The rivals in rlpp and rps-svm, for the phones where training errors added some.", rows)
}
