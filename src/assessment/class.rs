//! The lines of `assess --json`, with what concerns a whole class.

use serde::Serialize;

use super::{Assessment, ClassWork};
use crate::corpus::Remark;
use crate::{Error, Result};

/// A line of `assess --json`.
#[derive(Serialize)]
pub struct JsonLine<'a> {
    #[serde(flatten)]
    assessment: &'a Assessment,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    left_out: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    remarks: &'a [Remark],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    missing: Vec<Absence<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_on_roster: Vec<&'a str>,
}

#[derive(Serialize)]
struct Absence<'a> {
    speaker: &'a str,
    assignment: &'a str,
}

impl<'a> JsonLine<'a> {
    pub fn new(assessment: &'a Assessment) -> Self {
        Self { assessment, left_out: &[], remarks: &[], missing: Vec::new(), not_on_roster: Vec::new() }
    }

    /// Adds what concerns the whole source. Every line stays an utterance's, so one of them has to carry it.
    pub fn with(self, class: &'a ClassWork, remarks: &'a [Remark]) -> Self {
        let absences = class.missing().into_iter().flat_map(|(assignment, learners)| {
            learners.into_iter().map(|speaker| Absence { speaker, assignment: class.title_of(assignment) })
        });
        Self {
            left_out: &class.left_out,
            remarks,
            missing: absences.collect(),
            not_on_roster: class.strangers(),
            ..self
        }
    }

    pub fn text(&self) -> Result<String> {
        serde_json::to_string(self).map_err(Error::internal)
    }
}
