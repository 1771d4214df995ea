//! predictions.csv: one row per test segment and detector. Programs read it, so names are exactly the project's.

use std::io::{self, Write};

use super::experiment::Experiment;
use crate::assessment::Verdict;
use crate::corpus::Split;
use crate::segments::schema::Column;

const HEADER: [&str; 9] =
    ["utterance", "speaker", "position", "phone", "label", "verdict", "detector", "score", "grade"];

pub fn write_predictions(experiment: &Experiment, sink: impl Write) -> io::Result<()> {
    let (rows, detectors) = (experiment.rows, experiment.detectors());
    let names = experiment.segments.text(Column::Utterance).map_err(io::Error::other)?;
    let mut writer = csv::Writer::from_writer(sink);
    writer.write_record(HEADER)?;
    for utterance in rows.utterances.iter().filter(|utterance| rows.split[utterance.start] == Split::Test) {
        let name = names.get(utterance.start).unwrap_or_default();
        for (position, row) in utterance.clone().enumerate() {
            let (speaker, phone) =
                (&rows.speakers[rows.speaker[row] as usize], &experiment.pack.phone(rows.phone[row]).name);
            let label = rows.is_error(row).map(|is_error| Verdict::of(is_error).name());
            for detector in &detectors {
                let verdict = Verdict::of(detector.flags(row)).name();
                let grade = detector.grades.map(|grades| grades[row]).filter(|grade| grade.is_finite());
                writer.serialize((
                    name,
                    speaker,
                    position,
                    phone,
                    label,
                    verdict,
                    detector.name,
                    detector.scores[row],
                    grade,
                ))?;
            }
        }
    }
    writer.flush()
}
