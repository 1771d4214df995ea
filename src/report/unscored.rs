//! The utterances that could not be scored. They are no result, so the report counts them apart.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::experiment::Experiment;
use crate::Result;
use crate::corpus::{Split, Utterance};
use crate::segments::schema::{Column, Status};

const UNKNOWN_CAUSE: &str = "not scored yet";

/// The unscored utterances of one split that share a cause.
pub struct Unscored {
    pub split: Split,
    pub cause: String,
    pub utterances: Vec<String>,
    pub segments: usize,
}

/// The largest group comes first.
pub fn by_cause(experiment: &Experiment) -> Result<Vec<Unscored>> {
    let (rows, reasons) = (experiment.rows, experiment.segments.text(Column::Rejection)?);
    let sources: HashMap<&str, &Utterance> = experiment.corpus.utterances.iter().map(|it| (&*it.id, it)).collect();
    let mut groups: BTreeMap<(&str, &str), Unscored> = BTreeMap::new();
    for (name, range) in experiment.segments.utterance_rows()? {
        if rows.status[range.start] != Status::Unscored {
            continue;
        }
        let split = rows.split[range.start];
        let cause = without_path(reasons.get(range.start).unwrap_or(UNKNOWN_CAUSE), sources.get(name).copied());
        let empty = || Unscored { split, cause: cause.to_owned(), utterances: Vec::new(), segments: 0 };
        let group = groups.entry((split.name(), cause)).or_insert_with(empty);
        group.utterances.push(name.to_owned());
        group.segments += range.len();
    }
    Ok(groups.into_values().sorted_by_key(|group| Reverse(group.utterances.len())).collect())
}

/// A reason may begin with the recording's path, which a published page must not show, and end with a remedy.
fn without_path<'a>(reason: &'a str, utterance: Option<&Utterance>) -> &'a str {
    let file_name = utterance.and_then(|it| it.recording.as_ref()?.path.file_name()?.to_str());
    let after_path = file_name.and_then(|name| reason.rsplit_once(&format!("{name}: ")));
    after_path.map_or(reason, |(_, cause)| cause).lines().next().unwrap_or_default()
}
